//! Options that several commands share.

use std::time::Duration;

use snake_agents::Limits;
use snake_env::{AnyRules, Error, GameKind};
use snake_train::config::{overlay, parse_assignment};
use toml::Table;

use crate::{AgentSpec, Roster, presets};

/// How agents are run.
#[derive(clap::Args)]
#[command(next_help_heading = "Agents")]
pub struct RosterArgs {
    /// Where networks run: cpu, wgpu or cuda
    #[arg(long, default_value = "cpu")]
    device: String,
    /// An outside bot's time for each move, such as 200ms
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = humantime::parse_duration)]
    move_time: Duration,
    /// An outside bot's time to get ready for each game
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = humantime::parse_duration)]
    start_time: Duration,
    /// The time for compiling a C++ header
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = humantime::parse_duration)]
    compile_time: Duration,
    /// The memory that an outside bot may use, in MiB
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().memory_mib)]
    bot_memory: u32,
    /// What an outside bot may print in a game, in MiB
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().output_mib)]
    bot_output: u32,
}

impl RosterArgs {
    pub fn roster(&self) -> Result<Roster, Error> {
        let mut limits = Limits::default();
        limits.move_time = self.move_time;
        limits.start_time = self.start_time;
        limits.compile_time = self.compile_time;
        limits.memory_mib = self.bot_memory;
        limits.output_mib = self.bot_output;
        limits.validate()?;
        Ok(Roster { device: self.device.parse()?, limits })
    }
}

/// Which game is played.
#[derive(clap::Args)]
pub struct GameArgs {
    /// duel, solo, or a settings file with `game` and `[rules]` [default: duel, or the agent's own]
    #[arg(long, value_name = "GAME")]
    game: Option<String>,
}

impl GameArgs {
    /// The rules that the user named; or else those that one of `agents` was made for; or else the duel's.
    pub fn rules(&self, agents: &[&AgentSpec]) -> Result<AnyRules, Error> {
        match &self.game {
            Some(game) => match game.parse() {
                Ok(kind) => Ok(AnyRules::standard(kind)),
                Err(unknown) if !game.contains('.') && !std::path::Path::new(game).exists() => {
                    Err(unknown)
                }
                Err(_) => presets::resolve(Some(game), Table::new())?.rules(),
            },
            None => {
                let own =
                    agents.iter().find_map(|agent| agent.own_rules().transpose()).transpose()?;
                Ok(own.unwrap_or(AnyRules::standard(GameKind::Duel)))
            }
        }
    }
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
    let digits = text.replace('_', "").to_lowercase().replace('k', "e3").replace('m', "e6");
    let scientific = || {
        digits
            .parse::<f64>()
            .ok()
            .filter(|count| count.fract() == 0.0 && (0.0..9e15).contains(count))
    };
    digits
        .parse()
        .ok()
        .or_else(|| scientific().map(|count| count as u64))
        .ok_or_else(|| "use a whole number, such as 2000, 2e6 or 2M".into())
}
