//! `serve`: an agent as a Battlesnake server.

use std::time::Duration;

use anyhow::Result;

use super::interrupt;
use super::output::note;
use crate::{AgentSpec, Appearance, Roster, Serving};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in agent, a run folder or a model file
    agent: String,
    /// The address to listen on; 0.0.0.0 opens it to other machines
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 takes any free one
    #[arg(long, env = "PORT", default_value_t = 8000)]
    port: u16,
    /// What is left of each timeout for the network, though never more than half
    #[arg(long, value_name = "DURATION", default_value = "150ms", value_parser = humantime::parse_duration)]
    latency: Duration,
    #[command(flatten)]
    appearance: Appearance,
}

pub fn run(args: Args) -> Result<()> {
    let spec: AgentSpec = args.agent.parse()?;
    let mut serving = Serving::of(&spec, &Roster::default())?;
    (serving.latency, serving.appearance) = (args.latency, args.appearance);
    let server = serving.bind(&args.host, args.port)?;
    interrupt::catch();
    note(format!("serving {} at {}; Ctrl-C stops", spec.label(), server.url()));
    Ok(server.run(interrupt::is_requested)?)
}
