//! Options that several commands share.

use std::time::Duration;

use snake_agents::Limits;
use snake_env::input::parse_count;
use snake_env::{Error, GameKind};
use snake_train::config::{overlay, parse_assignment};
use toml::Table;

use crate::Roster;

/// How agents are run.
#[derive(clap::Args)]
#[command(next_help_heading = "Agents")]
pub struct RosterArgs {
    /// Where networks run: cpu, wgpu, wgpu-software or cuda [default: cpu; a resumed run keeps its own]
    #[arg(long)]
    pub(super) device: Option<String>,
    /// An outside bot's CPU time for each move, such as 200ms, or a server's timeout [default: 1s, or 500ms for a server]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    move_time: Option<Duration>,
    /// An outside bot's CPU time to get ready for each game, or the wait for a server to listen [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    start_time: Option<Duration>,
    /// The time for compiling a C++ header [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    compile_time: Option<Duration>,
    /// The memory that an outside bot may use, in MiB [default: 1024]
    #[arg(long, value_name = "MIB")]
    bot_memory: Option<u32>,
    /// What an outside bot may print in a game, in MiB [default: 16]
    #[arg(long, value_name = "MIB")]
    bot_output: Option<u32>,
    /// The most requests that a Battlesnake server has under way at once; more can make it late
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    server_requests: u16,
}

impl RosterArgs {
    pub fn roster(&self) -> Result<Roster, Error> {
        self.roster_over(Limits::default())
    }

    pub fn roster_for(&self, game: GameKind) -> Result<Roster, Error> {
        self.roster_over(Limits::of_game(game))
    }

    /// A roster with the `stored` limits, apart from those that the user gave.
    pub fn roster_over(&self, stored: Limits) -> Result<Roster, Error> {
        let mut limits = stored;
        limits.move_time = self.move_time.unwrap_or(stored.move_time);
        limits.start_time = self.start_time.unwrap_or(stored.start_time);
        limits.compile_time = self.compile_time.unwrap_or(stored.compile_time);
        limits.memory_mib = self.bot_memory.unwrap_or(stored.memory_mib);
        limits.output_mib = self.bot_output.unwrap_or(stored.output_mib);
        limits.validate()?;
        Ok(Roster {
            device: self.device.as_deref().unwrap_or("cpu").parse()?,
            limits,
            server_requests: self.server_requests.into(),
            ..Roster::default()
        })
    }

    /// A roster with the `stored` limits, which the user may repeat but not change.
    pub fn roster_keeping(&self, stored: Limits) -> Result<Roster, Error> {
        let roster = self.roster_over(stored)?;
        if roster.limits == stored {
            return Ok(roster);
        }
        Err(Error::Invalid(format!(
            "the `limits` on bots stay as they began ({}); leave them out, or start again in \
             another folder",
            limit_options(stored).join(" ")
        )))
    }
}

/// The options that give `limits`.
pub fn limit_options(limits: Limits) -> [String; 5] {
    let time = |time| humantime::format_duration(time).to_string().replace(' ', "");
    [
        format!("--move-time={}", time(limits.move_time)),
        format!("--start-time={}", time(limits.start_time)),
        format!("--compile-time={}", time(limits.compile_time)),
        format!("--bot-memory={}", limits.memory_mib),
        format!("--bot-output={}", limits.output_mib),
    ]
}

/// The table that a list of `--set KEY=VALUE` makes.
pub fn overrides(assignments: &[String]) -> Result<Table, Error> {
    let mut table = Table::new();
    for assignment in assignments {
        overlay(&mut table, parse_assignment(assignment)?);
    }
    Ok(table)
}

/// Parses a count, which may be written as `2000000`, `2_000_000`, `2e6` or `2M`.
pub fn count(text: &str) -> Result<u64, String> {
    parse_count(text).ok_or_else(|| "use a whole number, such as 2000, 2e6 or 2M".into())
}

/// Parses a seed, which may be in hexadecimal as `eval --csv` writes it.
pub fn seed(text: &str) -> Result<u64, &'static str> {
    parse_count(text).ok_or("use a whole number below 2^64, such as 7 or 0x5f0c21aa")
}
