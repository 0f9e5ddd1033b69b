//! Records in both formats.

use std::path::Path;

use snake_env::*;

use crate::support::*;

const DUEL: &str = include_str!("../fixtures/duel-v1.snake");
const SOLO: &str = include_str!("../fixtures/solo-v1.snake");

fn recorded<P: Position>(template: &P, seed: u64) -> Record {
    Record::of_game(template, seed, &play_hungrily(template, seed, |_| {}), None)
}

/// A default duel that goes past level 1, as a `.rec` file.
fn course_text() -> String {
    let duel: Record = DUEL.parse().unwrap();
    assert!(duel.scenes().last().unwrap().level > 1);
    duel.to_course().unwrap()
}

fn error_of(text: &str) -> String {
    text.parse::<Record>().unwrap_err().to_string()
}

fn assert_records_replay<P: Position + PartialEq>(template: fn(&mut Rng) -> P) {
    for seed in 0..100 {
        let (template, mut positions) = (template(&mut Rng::new(seed)), Vec::new());
        let moves = play_hungrily(&template, seed, |position| positions.push(position.clone()));
        let written = Record::of_game(&template, seed, &moves, None);
        let record: Record = written.to_string().parse().unwrap();
        assert_eq!(record, written);
        assert!(record.scenes().eq(positions.iter().map(P::scene)));
        let mut replay = record.replay(template).unwrap();
        for (index, position) in positions.iter().enumerate() {
            assert_eq!(replay.position(), position);
            assert_eq!(replay.advance(), moves.get(index).copied());
        }
    }
}

#[test]
fn records_replay_every_position() {
    assert_records_replay(random_duel);
    assert_records_replay(random_solo);
}

/// The fixtures are also playthroughs: a change to the rules or the deals shows as a diff.
#[test]
fn seeded_games_are_those_of_the_fixtures() {
    let duel = recorded(&Duel::default(), 1).with_players(["hungry", "machine25.h"]);
    let solo =
        recorded(&Solo::default(), 1).with_players(["hungry", ""]).with_output(["hello\n", ""]);
    for (record, fixture) in [(duel, DUEL), (solo, SOLO)] {
        assert!(record.to_string().lines().eq(fixture.lines()), "it is now:\n{record}");
        assert_eq!(fixture.parse(), Ok(record));
    }
}

#[test]
fn a_forfeit_and_any_text_survive_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let awkward = "\"a\"\r\nrules \0 <script>蛇";
    let record = Record::of_game(&Duel::default(), u64::MAX, &[Direction::Up], Some(awkward))
        .with_players([awkward, "1"])
        .with_output(["", awkward]);
    let [own, course] = ["game.snake", "game.REC"].map(|name| folder.path().join(name));
    record.write(&own).unwrap();
    assert_eq!(Record::read(&own).as_ref(), Ok(&record));
    let outcome = Outcome { winner: Some(Seat::White), ending: Ending::Forfeit };
    assert_eq!(record.scenes().last().unwrap().outcome, Some(outcome));

    record.write(&course).unwrap();
    std::fs::rename(&course, &own).unwrap();
    let read = Record::read(&own).unwrap();
    assert_eq!(Seat::BOTH.map(|seat| read.player(seat)), ["2", "1"]);
    assert_eq!(serde_json::to_value(read.result()).unwrap()["ending"], "unfinished");

    assert!(recorded(&small_duel(), 0).write(&course).is_err() && !course.exists());
    assert!(record.replay(small_duel()).is_err() && record.replay(Solo::default()).is_err());
    std::fs::File::create(&own).unwrap().set_len(Record::MAX_BYTES + 1).unwrap();
    assert!(Record::read(&own).unwrap_err().to_string().contains("larger than the limit"));
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let course = course_text();
    assert!(course.starts_with("1 25\r\n"));
    for clean in [course.as_str(), DUEL] {
        let lines: Vec<&str> = clean.lines().collect();
        for separator in ["\n", "\r\n", " \t\r\n", "\n\n  "] {
            assert_eq!(
                format!("\u{feff}\n{}", lines.join(separator)).parse(),
                clean.parse::<Record>()
            );
        }
    }
}

#[test]
fn a_file_cut_off_anywhere_is_the_start_of_its_game() {
    let course = course_text();
    for (text, first) in
        [(course.trim_end(), 1), (DUEL.trim_end(), DUEL.find("seed 1").unwrap() + 6)]
    {
        for end in first..text.len() {
            let cut: Record = text[..end].parse().unwrap_or_else(|error| panic!("{end}: {error}"));
            assert_eq!(cut.result().ending, None);
            let written = cut.to_course().unwrap();
            assert!(course[6..].starts_with(written.split_once('\n').unwrap().1), "{end}");
        }
    }
}

#[test]
fn a_wrong_file_names_its_line() {
    let course = course_text();
    let with_line = |number: usize, text| {
        let mut lines: Vec<&str> = course.lines().collect();
        lines.insert(number - 1, text);
        error_of(&(lines.join("\n") + "\n"))
    };
    let (first_food, past_the_end) = (course.lines().nth(1).unwrap(), course.lines().count() + 1);
    for (number, text, problem) in [
        (1, "hello", "start of a game record"),
        (3, first_food, "taken or out of bounds"),
        (3, "1 4", "taken or out of bounds"),
        (3, "5 7", "twice its column"),
        (3, "69 10", "twice its column"),
        (3, "2", "the rules deal a food"),
        (13, "5 8", "pink moves here"),
        (13, "8", "0 to 7"),
        (past_the_end, "1", "the game ended"),
    ] {
        let error = with_line(number, text);
        assert!(
            error.starts_with(&format!("line {number}: ")) && error.contains(problem),
            "{error}"
        );
    }
    assert!(error_of(" \n").contains("empty"));
    assert!(error_of(&SOLO.replace("record 1", "record 4")).contains("newer release"));
    assert!(
        error_of(&SOLO.replace("\"rows\":10", "\"rows\":99")).starts_with("line 2: `rows` is 99")
    );
    assert!(error_of(&SOLO.replace("players", "player")).contains("did you mean `players`?"));
}

#[test]
fn mangled_files_are_refused_or_replay() {
    let (mut rng, mut refused) = (Rng::new(0), 0);
    for text in [course_text().as_str(), DUEL, SOLO] {
        for _ in 0..500 {
            match mangle(text, &mut rng).parse::<Record>() {
                Ok(record) => assert_eq!(record.scenes().count(), record.moves().count() + 1),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 1000, "{refused}");
}

#[test]
fn the_contest_match_replays_and_is_written_back() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/contest-2020.rec");
    let Ok(original) = std::fs::read_to_string(&path) else {
        return println!("skipped: the course's contest-2020.rec is absent");
    };
    let record = Record::read(&path).unwrap();
    let expected =
        serde_json::json!({"winner": "white", "ending": "target", "food": [35, 26], "rounds": 390});
    assert_eq!(serde_json::to_value(record.result()).unwrap(), expected);
    assert_eq!(record.to_course().unwrap(), original);
    assert_eq!(record.to_string().parse::<Record>().unwrap().to_course().unwrap(), original);
}

#[test]
fn the_third_version_has_numbers_and_a_game_that_nobody_wins() {
    let text = include_str!("../fixtures/duel-v3.snake");
    let record: Record = text.parse().unwrap();
    assert_eq!(record.to_string(), text);
    assert_eq!(record.result().winner, None);
    assert!(record.to_course().unwrap().starts_with("11 12\r\n"));
    assert!(record.with_annulment(None).result().winner.is_some());
}
