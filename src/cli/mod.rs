//! The command line: it parses, calls the libraries and draws.
//!
//! Results go to standard output, and progress and messages to standard error.

mod bench;
mod check;
mod class;
mod eval;
mod exploit;
mod export;
mod game;
mod interrupt;
mod ladder;
mod list;
mod options;
mod output;
mod outputs;
mod play;
mod plot;
mod replay;
mod serve;
mod start;
mod sweep;
mod tournament;
mod train;
mod train_progress;

use std::ffi::OsString;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use interrupt::Interrupted;
use output::note;
pub use output::show_warnings;

const FAILURE: u8 = 1;
const BAD_INPUT: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Train, benchmark and watch bots for Battlesnake, a two-snake contest and solo snake.
#[derive(Parser)]
#[command(name = "snake-arena", bin_name = "snake-arena", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Train a neural bot, or resume a run
    Train(train::Args),
    /// Judge an agent over many games
    Eval(eval::Args),
    /// Train an attacker against an agent, to see how far that agent can be exploited
    Exploit(exploit::Args),
    /// Run an agent as a Battlesnake server
    Serve(serve::Args),
    /// Watch a recorded game, or export it as a web page or a GIF
    Replay(replay::Args),
    /// Play from the keyboard, or watch agents live
    Play(play::Args),
    /// Rank many agents in a double round robin
    Tournament(tournament::Args),
    /// Rate the models that runs have kept, to see whether training climbs or goes in circles
    Ladder(ladder::Args),
    /// Write a model as one C++ header, to hand in to the contest
    Export(export::Args),
    /// Tell what would go wrong with a C++ header in the contest
    Check(check::Args),
    /// Train many settings with many seeds, and rank them
    Sweep(sweep::Args),
    /// Draw learning curves as SVG, PNG or PDF
    Plot(plot::Args),
    /// Measure how fast this machine plays and trains
    Bench(bench::Args),
    /// List the built-in agents
    Agents,
    /// List the presets, or print one
    Presets(list::PresetArgs),
    /// Print a script that completes commands and options in a shell
    Completions {
        /// The shell that will read it
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Train(args) => train::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Exploit(args) => exploit::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Play(args) => play::run(args),
            Self::Tournament(args) => tournament::run(args),
            Self::Ladder(args) => ladder::run(args),
            Self::Export(args) => export::run(args),
            Self::Check(args) => check::run(args),
            Self::Sweep(args) => sweep::run(args),
            Self::Plot(args) => plot::run(args),
            Self::Completions { shell } => completions(shell),
            Self::Bench(args) => bench::run(args),
            Self::Agents => list::agents(),
            Self::Presets(args) => list::presets(args),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "snake-arena", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end())
}

/// Runs the program, and returns its exit code. The first argument is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    show_warnings();
    let has_controls = |word: &OsString| word.to_string_lossy().contains(char::is_control);
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        // clap's own printing would repeat the argument as it is.
        Err(message) if message.use_stderr() && arguments.iter().any(has_controls) => {
            note(message.to_string().trim_end());
            return BAD_INPUT;
        }
        Err(message) => {
            _ = message.print();
            return if message.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.unwrap_or(0).into())
        .stack_size(8 << 20)
        .build();
    match pool.map_err(Into::into).and_then(|pool| pool.install(|| cli.command.run())) {
        Ok(()) => 0,
        Err(error) => report(&error),
    }
}

fn report(error: &anyhow::Error) -> u8 {
    if error.is::<Interrupted>() {
        return INTERRUPTED;
    }
    // A reader such as `head` has seen all that it wants.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    note(format!("error: {error:#}"));
    let input_error = match error.downcast_ref() {
        Some(snake_train::Error::Input(cause)) => Some(cause),
        _ => error.downcast_ref::<snake_env::Error>(),
    };
    let is_bad_input =
        input_error.is_some_and(|cause| !matches!(cause, snake_env::Error::Machine(_)));
    if is_bad_input { BAD_INPUT } else { FAILURE }
}
