//! `replay`: a recorded game in the terminal, or exported.

use std::path::PathBuf;

use anyhow::Result;
use snake_env::{Error, GameKind, Record, with_game};

use super::interrupt::{self, Interrupted};
use super::options::RosterArgs;
use super::output::{note, print, print_json, progress_bar};
use super::outputs::{self, Kind};
use crate::view::terminal::{self, Exit, Playback, View};
use crate::view::timeline::Timeline;
use crate::view::wording::{self, Verdict};
use crate::view::{animation, page};
use crate::{AgentSpec, Playable};

#[derive(clap::Args)]
pub struct Args {
    /// A game record: ours (.snake) or the course's (.rec)
    file: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Write a self-contained web page that plays the game
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the game as an animated GIF
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    /// Write the record again, in the format of FILE's extension: .snake or .rec
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Show this model's value for each move, in the terminal and the page
    #[arg(long, value_name = "AGENT")]
    model: Option<String>,
    /// Rounds a second
    #[arg(long, value_name = "N", default_value = "15", value_parser = speed)]
    speed: f64,
    /// Start paused in the terminal
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    let record = Record::read(&args.file)?;
    let model: Option<AgentSpec> = args.model.as_deref().map(str::parse).transpose()?;
    check_exports(&args, model.as_ref())?;
    let timeline =
        with_game!(record.rules(), |template| timeline(&args, &record, template, model.as_ref())?);
    write_exports(&args, &timeline)?;
    if args.json {
        return print_json(&record.result());
    }
    if args.exports().next().is_none() && terminal::is_available() {
        watch(&mut Playback::new(&timeline, args.speed, args.paused))?;
    }
    let [white, pink] = wording::names(&record);
    let players = match record.rules().kind() {
        GameKind::Duel => format!("{white} (white) against {pink} (pink)"),
        GameKind::Solo => format!("{white} in solo"),
    };
    print(format!("{players}\n{}", Verdict::new(&timeline.frame(timeline.last), record.forfeit())))
}

/// Fills the terminal with `view` until the user quits or a signal comes.
pub fn watch(view: &mut impl View) -> Result<()> {
    interrupt::catch();
    match terminal::show(view, interrupt::is_requested)? {
        Exit::Quit => Ok(()),
        Exit::Interrupted => Err(Interrupted.into()),
    }
}

/// Parses a number of rounds a second.
pub fn speed(text: &str) -> Result<f64, &'static str> {
    let speed = text.parse().ok().filter(|speed| (0.1..=1000.0).contains(speed));
    speed.ok_or("use a number from 0.1 to 1000")
}

impl Args {
    fn exports(&self) -> impl Iterator<Item = (&PathBuf, Kind)> {
        let all =
            [(&self.html, Kind::PAGE), (&self.gif, Kind::GIF), (&self.out, Kind::record("--out"))];
        all.into_iter().filter_map(|(path, kind)| Some((path.as_ref()?, kind)))
    }
}

fn check_exports(args: &Args, model: Option<&AgentSpec>) -> Result<(), Error> {
    let mut taken = model.map(AgentSpec::inputs).unwrap_or_default();
    taken.push(args.file.clone());
    for (path, kind) in args.exports() {
        outputs::check_apart(path, &taken)?;
        kind.check(path)?;
        taken.push(path.clone());
    }
    Ok(())
}

fn timeline<'a, P: Playable>(
    args: &Args,
    record: &'a Record,
    template: P,
    model: Option<&'a AgentSpec>,
) -> Result<Timeline<'a>, Error> {
    let load = |spec: &'a AgentSpec| -> Result<_, Error> {
        Ok((spec.label(), args.roster.roster()?.network(spec, &template)?))
    };
    let model = model.map(load).transpose()?;
    Timeline::new(record, template, model)
}

fn write_exports(args: &Args, timeline: &Timeline) -> Result<()> {
    if let Some(path) = &args.out {
        outputs::write(path, timeline.record.text_for(path)?)?;
    }
    if let Some(path) = &args.html {
        outputs::write(path, page::html(timeline, args.speed))?;
    }
    if let Some(path) = &args.gif {
        outputs::write(path, gif(timeline, args.speed)?)?;
        outputs::warn_of_missing_letters(&animation::words(timeline), "a page with --html");
    }
    args.exports().for_each(|(path, _)| note(format!("wrote {}", path.display())));
    Ok(())
}

fn gif(timeline: &Timeline, speed: f64) -> Result<Vec<u8>> {
    let (mut gif, progress) = (Vec::new(), progress_bar(timeline.last as u64, "moves drawn"));
    animation::write(timeline, speed, &mut gif, || progress.inc(1))?;
    Ok(gif)
}
