//! `replay`: results, exports, the page in a browser and the view in a terminal.

use std::path::Path;

use serde_json::json;
use snake_arena::env::{
    Direction, Duel, Error, Position, Record, Seat, Solo, SoloRules, with_game,
};

use crate::program::Sandbox;
use crate::tools::{Terminal, browse};

const DUEL: &str = include_str!("../../env/tests/fixtures/duel-v1.snake");
const SOLO: &str = include_str!("../../env/tests/fixtures/solo-v1.snake");
const MARKUP: &str = "</script><script>injected=1</script><!--{{game}}";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("duel.snake", DUEL);
    sandbox.write("solo.snake", SOLO);
    sandbox
}

/// The fixture's duel, in which the next mover forfeits after 300 moves.
fn forfeited_duel(name: &str, reason: &str, output: &str) -> Record {
    let moves: Vec<_> = DUEL.parse::<Record>().unwrap().moves().take(300).collect();
    let record = Record::of_game(&Duel::default(), 1, &moves, Some(reason));
    assert_eq!(record.forfeit(), Some(reason));
    record.with_players([name, "=1+1"]).with_output([output, ""])
}

fn train_a_model(sandbox: &Sandbox) {
    sandbox.ok("train smoke --steps 500 --out run --set eval.games=2 --set eval.final_games=2");
}

#[test]
fn the_contest_record_gives_its_result_and_the_same_bytes() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/contest-2020.rec");
    let Ok(bytes) = std::fs::read(source) else {
        return eprintln!("skipped: the contest's record is absent");
    };
    let sandbox = Sandbox::new();
    sandbox.write("contest.rec", &bytes);
    let result = sandbox.json("replay contest.rec --json --out ours.snake --gif game.gif");
    let keys = ["winner", "ending", "food", "rounds"].map(|key| &result[key]);
    assert_eq!(json!(keys), json!(["white", "target", [35, 26], 390]));
    sandbox.ok("replay ours.snake --out back.rec");
    assert_eq!(sandbox.read("back.rec").as_bytes(), bytes);
    assert!(sandbox.path("game.gif").metadata().unwrap().len() < 600_000);
}

#[test]
fn without_a_terminal_it_prints_the_result_and_its_cause() {
    use Direction::*;
    let (duel, solo, sandbox) = (Duel::default(), Solo::default(), sandbox());
    let cases = [
        (
            Record::of_game(&duel, 1, &[Down], None),
            "pink (0 food) beat white (0 food) in round 1. white ran into the wall.",
        ),
        (Record::of_game(&duel, 1, &[Up, DownLeft], None), "pink ran into itself."),
        (Record::of_game(&duel, 1, &[Up], Some("a\x1b[2Jb")), "pink forfeited: a [2Jb"),
        (Record::of_game(&duel, 1, &[], None), "stopped in round 1. The game is unfinished."),
        (
            Record::of_game(&duel, 1, &[Up, Up], None).with_players(["master", "张三"]),
            "master (0 food) beat 张三 (0 food) in round 1. 张三 ran into the wall.",
        ),
        (
            Record::of_game(&duel, 1, &[Up, Up], None).with_players(["bot", "bot"]),
            "pink bot ran into the wall.",
        ),
        (Record::of_game(&solo, 1, &[Left], None), "Score 0 at move 1. The snake ran into itself."),
    ];
    for (record, words) in cases {
        sandbox.write("game.snake", record.to_string());
        let printed = sandbox.ok("replay game.snake --gif game.gif --html game.html");
        assert!(printed.contains(words), "{printed}");
    }
}

#[test]
fn a_forfeit_that_a_rec_file_drops_is_said() {
    let sandbox = sandbox();
    sandbox.write("game.snake", forfeited_duel("a", "b", "").to_string());
    let warns =
        |arguments| String::from_utf8(sandbox.run(arguments).stderr).unwrap().contains("forfeit");
    assert!(warns("replay game.snake --out game.REC"));
    assert!(
        !warns("replay game.snake --out again.snake") && !warns("replay duel.snake --out duel.rec")
    );
}

#[test]
fn bad_requests_are_refused() {
    let sandbox = sandbox();
    sandbox.refuses("replay missing.rec", &["missing.rec"]);
    sandbox.refuses("replay duel.snake --speed 0", &["0.1 to 1000"]);
    sandbox.refuses("replay duel.snake --model greedy", &["greedy", "no network"]);
    sandbox.refuses("replay duel.snake --gif ./duel.snake", &["named twice"]);
    sandbox.refuses("replay duel.snake --out a.gif", &["--gif"]);
    sandbox.refuses("replay duel.snake --html nowhere/a.html", &["cannot be written"]);
    sandbox.refuses("replay solo.snake --out a.rec", &["a.rec"]);
    assert_eq!(sandbox.read("duel.snake"), DUEL);
}

#[test]
fn the_frames_of_a_gif_add_up_to_the_last_position() {
    let (sandbox, record) = (sandbox(), forfeited_duel("a", "b", ""));
    sandbox.write("game.snake", record.to_string());
    sandbox.ok("replay game.snake --gif game.gif");
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let gif = options.read_info(std::fs::File::open(sandbox.path("game.gif")).unwrap()).unwrap();
    let width = usize::from(gif.width());
    let (mut screen, mut frames) = (vec![[0; 3]; width * usize::from(gif.height())], 0);
    for frame in gif.into_iter().map(Result::unwrap) {
        let [left, top, across] = [frame.left, frame.top, frame.width].map(usize::from);
        for (at, pixel) in frame.buffer.chunks(4).enumerate().filter(|(_, pixel)| pixel[3] > 0) {
            screen[(top + at / across) * width + left + at % across].copy_from_slice(&pixel[..3]);
        }
        frames += 1;
    }
    assert!(frames >= record.result().rounds);
    let board = snake_arena::render(&record.scenes().last().unwrap(), width / 40).unwrap();
    let shown = &screen[36 * width..].as_flattened()[..board.rgb.len()];
    let differences = shown.iter().zip(&board.rgb).filter(|(a, b)| a != b).count();
    // Rounding may shade an edge differently, but a stale cell would be hundreds of bytes.
    assert!(differences < 100, "{differences}");
}

#[test]
fn a_long_game_makes_a_page_of_about_a_byte_a_move() {
    use Direction::*;
    let mut rules = SoloRules::default();
    (rules.start_length, rules.starvation_limit) = (1, Some(100_000));
    let moves = [Right, Down, Left, Up].repeat(25_000);
    let record = Record::of_game(&Solo::new(rules).unwrap(), 1, &moves, None);
    let sandbox = Sandbox::new();
    sandbox.write("long.snake", record.to_string());
    assert!(sandbox.ok("replay long.snake --html a.html").contains("100000 moves without food"));
    assert!(sandbox.read("a.html").len() < 130_000);
}

fn boards(record: &Record) -> Result<Vec<String>, Error> {
    with_game!(record.rules(), |template| {
        let mut replay = record.replay(template)?;
        let first = replay.position().to_string();
        let rest = std::iter::from_fn(|| replay.advance().map(|_| replay.position().to_string()));
        Ok(std::iter::once(first).chain(rest).collect())
    })
}

fn check_page(sandbox: &Sandbox, record: &Record, options: &str, cause: &str) {
    sandbox.write("game.snake", record.to_string());
    sandbox.ok(&format!("replay game.snake --html game.html {options}"));
    let expected = json!({
        "names": record.rules().kind().seats().iter().map(|&seat| record.player(seat)).collect::<Vec<_>>(),
        "output": [record.output(Seat::White)],
        "scenes": record.scenes().collect::<Vec<_>>(),
        "boards": boards(record).unwrap(),
        "cause": cause,
        "hasModel": !options.is_empty(),
    });
    let (page, expected) =
        (sandbox.read("game.html"), expected.to_string().replace('<', "\\u003c"));
    assert!(!page.contains("http") && !page.contains("src="), "the page must stand alone");
    let driver = include_str!("drive_page.js");
    sandbox
        .write("game.html", format!("{page}<script>const expected = {expected};{driver}</script>"));
    if let Some(document) = browse(sandbox, "game.html") {
        assert_eq!(document.split("title>").nth(1), Some("all passed</"));
    }
}

#[test]
fn the_page_of_a_duel_works_and_keeps_names_as_text() {
    let (sandbox, record) = (sandbox(), forfeited_duel(MARKUP, MARKUP, MARKUP));
    train_a_model(&sandbox);
    let loser =
        &["=1+1".into(), format!("{}…", &MARKUP[..32])][record.result().winner.unwrap().index()];
    check_page(&sandbox, &record, "--model run", &format!("{loser} forfeited: {MARKUP}"));
}

#[test]
fn the_page_of_a_game_from_a_position_works() {
    let sandbox = sandbox();
    sandbox.ok("eval heuristic --vs greedy --from duel.snake --round 100 --games 1 --records on");
    let record = Record::read(sandbox.path("on/1-heuristic-vs-greedy.snake")).unwrap();
    let printed = sandbox.ok("replay on/1-heuristic-vs-greedy.snake");
    let cause = printed.lines().nth(1).unwrap().split_once(". ").unwrap().1;
    check_page(&sandbox, &record.with_output(["hello", ""]), "", cause);
}

#[test]
fn the_page_of_a_solo_game_works() {
    check_page(&sandbox(), &SOLO.parse().unwrap(), "", "The snake ran into the wall.");
}

#[test]
fn the_terminal_view_obeys_its_keys() {
    let sandbox = sandbox();
    train_a_model(&sandbox);
    let record = forfeited_duel("<script>\x1b[2J", "took too long", "first\n\x1b[2Jsecond");
    sandbox.write("game.snake", record.to_string());
    let Some(view) = Terminal::open(&sandbox, "replay game.snake --paused --model run") else {
        return;
    };
    view.shows(&["<script> [2J", "paused · 15 rounds/s · 0/300", "next: white left", "[← ", "▄"]);
    view.press("Right Right Right Left").shows(&["round 2 ", " 2/300"]);
    view.press("NPage NPage PPage").shows(&[" 52/300"]);
    view.press("+ + -").shows(&["25 rounds/s"]);
    view.press("End").shows(&["300/300", "forfeited: took too long", "★ diagonals"]);
    view.press("o").shows(&["printed", "first", " [2Jsecond"]);
    view.press("q Home").shows(&["round 1 ", " 0/300"]);
    view.resize(120, 40).shows(&["••", "●"]);
    view.resize(60, 15).shows(&["too small", "78×19"]);
    view.resize(80, 24).press("+ + + + Space").shows(&["1000 rounds/s · 300/300"]);
    view.press("q").exits_restored(0).shows(&["forfeited: took too long"]);
}

#[test]
fn the_terminal_is_restored_after_ctrl_c_and_signals() {
    let sandbox = sandbox();
    for signal in [None, Some("TERM"), Some("INT")] {
        let Some(view) = Terminal::open(&sandbox, "replay solo.snake") else { return };
        view.shows(&["hungry"]);
        match signal {
            Some(name) => assert!(view.signal(name)),
            None => _ = view.press("C-c"),
        }
        view.exits_restored(130);
    }
}
