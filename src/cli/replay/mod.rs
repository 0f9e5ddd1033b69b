//! `replay`: a recorded game in the terminal, or exported.

mod battlesnake;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use snake_env::battlesnake::Recording;
use snake_env::{Error, GameKind, Record, RecordResult, with_game};

use super::interrupt::{self, Interrupted};
use super::options::RosterArgs;
use super::output::{note, print, print_json, progress_bar};
use super::outputs::{self, Kind};
use super::start::moves_before;
use crate::view::review::ValueDrop;
use crate::view::ring::Ring;
use crate::view::study::Study;
use crate::view::terminal::{self, Exit, Playback, View};
use crate::view::timeline::Timeline;
use crate::view::wording::{self, Verdict};
use crate::view::{animation, page};
use crate::{AgentSpec, render};

/// The side of a cell in a PNG, in pixels.
const CELL_SIZE: usize = 24;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("position").multiple(true))]
pub struct Args {
    /// A game record: ours (.snake), the course's (.rec) or Battlesnake's (.jsonl), or a saved request (.json)
    file: PathBuf,
    /// Print the result as JSON, with the --model's numbers for the position at --round
    #[arg(long, group = "position")]
    json: bool,
    /// Write a self-contained web page that plays the game
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the game as an animated GIF
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    /// Write the record again, in the format of FILE's extension: .snake or .rec, or .jsonl for Battlesnake
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write one position as a picture, with the --model's numbers for its moves
    #[arg(long, value_name = "FILE", group = "position")]
    png: Option<PathBuf>,
    /// Write one position as a text board or a Battlesnake request, which `eval --from` and `play --from` take
    #[arg(long, value_name = "FILE", group = "position")]
    board: Option<PathBuf>,
    /// That position is the start of this round [default: the last position]
    #[arg(long, value_name = "N", requires = "position")]
    round: Option<u32>,
    /// In Battlesnake, the name or id of the snake that is `you` in the request of --board
    #[arg(long, value_name = "NAME", requires = "board")]
    snake: Option<String>,
    /// Show what this model thinks of each move, and where its value of the game fell most
    #[arg(long, value_name = "AGENT")]
    model: Option<String>,
    /// Rounds a second
    #[arg(long, value_name = "N", default_value_t = page::USUAL_SPEED, value_parser = speed)]
    speed: f64,
    /// Start paused in the terminal
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    result: RecordResult,
    rings: &'a [Ring],
    #[serde(skip_serializing_if = "Option::is_none")]
    drops: Option<&'a [ValueDrop]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Study<'a>>,
}

pub fn run(args: Args) -> Result<()> {
    let model: Option<AgentSpec> = args.model.as_deref().map(str::parse).transpose()?;
    if let Some(game) = Recording::read(&args.file)? {
        return battlesnake::run(&args, &game, model.as_ref());
    }
    let record = Record::read(&args.file)?;
    check_exports(&args, model.as_ref(), [Kind::record("--out"), Kind::BOARD])?;
    let timeline = with_game!(record.rules(), |template| {
        let model = match &model {
            Some(spec) => Some((spec.label(), args.roster.roster()?.network(spec, &template)?)),
            None => None,
        };
        Timeline::new(&record, template, model)?
    });
    let moves = args.round.map_or(Ok(timeline.last), |round| moves_before(&record, round));
    let moves = moves.map_err(|cause| Error::file(&args.file, cause))?;
    write_exports(&args, &timeline, moves)?;
    let drops = ValueDrop::sharpest_in(&timeline);
    if args.json {
        let drops = model.is_some().then_some(&drops[..]);
        let (result, frame) = (record.result(), timeline.frame(moves));
        let position = Study::of(&frame);
        return print_json(&Json { result, rings: &timeline.rings, drops, position });
    }
    if !args.exports_anything() && terminal::is_available() {
        let save = |moves| save_position(&args.file, &timeline, moves);
        watch(&mut Playback::new(&timeline, &drops, args.speed, args.paused, &save))?;
    }
    let [white, pink] = wording::names(&record);
    let players = match record.rules().kind() {
        GameKind::Duel => format!("{white} (white) against {pink} (pink)"),
        _ => format!("{white} in solo"),
    };
    print(format!("{players}\n{}", Verdict::of(&record, &timeline.frame(timeline.last))))?;
    timeline.rings.iter().try_for_each(print)?;
    drops.iter().try_for_each(print)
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
    fn exports(&self) -> [&Option<PathBuf>; 5] {
        [&self.html, &self.gif, &self.out, &self.png, &self.board]
    }

    fn exports_anything(&self) -> bool {
        self.exports().into_iter().any(Option::is_some)
    }
}

/// The kinds of `record` and of `board` depend on the game.
fn check_exports(
    args: &Args,
    model: Option<&AgentSpec>,
    [record, board]: [Kind; 2],
) -> Result<(), Error> {
    let mut taken = model.map(AgentSpec::inputs).unwrap_or_default();
    taken.push(args.file.clone());
    for (path, kind) in
        args.exports().into_iter().zip([Kind::PAGE, Kind::GIF, record, Kind::PNG, board])
    {
        let Some(path) = path else { continue };
        outputs::check_apart(path, &taken)?;
        kind.check(path)?;
        taken.push(path.clone());
    }
    Ok(())
}

fn write_exports(args: &Args, timeline: &Timeline, moves: usize) -> Result<()> {
    if let Some(path) = &args.png {
        outputs::write(path, png(timeline, moves)?)?;
    }
    if let Some(path) = &args.board {
        outputs::write(path, timeline.board(moves))?;
    }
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
    args.exports().into_iter().flatten().for_each(|path| note(written(timeline.record, path)));
    Ok(())
}

/// Says that `record` was written to `path`, and what was lost in that.
pub fn written(record: &Record, path: &Path) -> String {
    let is_course = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("rec"));
    let loss = match record.forfeit().filter(|_| is_course) {
        Some(_) => {
            "\nwarning: this game ended in a forfeit, which a .rec file cannot hold, so it \
                    reads back as unfinished; a .snake file keeps the result"
        }
        None => "",
    };
    format!("wrote {}{loss}", path.display())
}

/// Saves a position in the working folder in both forms, and says where.
fn save_position(record: &Path, timeline: &Timeline, moves: usize) -> Result<String> {
    let game = record.file_stem().unwrap_or_default().display();
    let name = format!("{game}-round-{}-move-{moves}", timeline.frame(moves).scene.round);
    let free = |extension| outputs::free_name(&Path::new(&name).with_added_extension(extension));
    let (picture, text) = (free("png")?, free("txt")?);
    outputs::write(&picture, png(timeline, moves)?)?;
    outputs::write(&text, timeline.board(moves))?;
    Ok(format!("Saved {} and {}.", picture.display(), text.display()))
}

fn png(timeline: &Timeline, moves: usize) -> Result<Vec<u8>> {
    let frame = timeline.frame(moves);
    let image = match Study::of(&frame) {
        Some(study) => study.picture(CELL_SIZE),
        None => render(&frame.scene, CELL_SIZE)?,
    };
    Ok(image.to_png()?)
}

fn gif(timeline: &Timeline, speed: f64) -> Result<Vec<u8>> {
    let (mut gif, progress) = (Vec::new(), progress_bar(timeline.last as u64, "moves drawn"));
    animation::write(timeline, speed, &mut gif, || progress.inc(1))?;
    Ok(gif)
}
