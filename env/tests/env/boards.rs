//! ASCII boards, written and read back.

use snake_env::*;

use crate::support::*;

fn assert_round_trip<P: Position + std::str::FromStr<Err = Error>>(position: &P) {
    let text = position.to_string();
    let read = P::parse(&text, *position.rules()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!((read.to_string(), read.outcome()), (text.clone(), position.outcome()));
    assert_eq!(text.parse::<P>().unwrap().rules(), position.rules());
    assert_eq!((read.blocked(), read.safe_moves()), (position.blocked(), position.safe_moves()));
    assert_eq!(read.scene().snakes, position.scene().snakes);
}

#[test]
fn boards_read_back() {
    random_positions(random_solo, 25, assert_round_trip);
    random_positions(random_duel, 100, |duel| {
        assert_round_trip(duel);
        if let (None, Ok(read)) = (duel.outcome(), Duel::parse(&duel.to_string(), *duel.rules())) {
            let turns = |duel: &Duel| Seat::BOTH.map(|seat| duel.moves_in_turn(seat));
            assert_eq!(
                (turns(&read), read.obstacles_dealt()),
                (turns(duel), duel.obstacles_dealt())
            );
        }
    });
}

fn assert_mangled_boards_are_refused_or_playable<P: TurnBased>(template: P) {
    let (mut rng, mut counts) = (Rng::new(0), [0; 2]);
    for seed in 0..60 {
        play_hungrily(&template, seed, |position| {
            let read = P::parse(&mangle(&position.to_string(), &mut rng), *template.rules());
            counts[usize::from(read.is_ok())] += 1;
            if let Ok(mut read) = read {
                let observer = Observer::new(&read, Observation::Moves, 5).unwrap();
                for _ in 0..10 {
                    observe(&observer, &read, read.mover());
                    read.play(hungry_move(&read, &mut rng), &mut rng);
                }
            }
        });
    }
    assert!(counts[0] > 100 && counts[1] > 20, "{counts:?}");
}

#[test]
fn mangled_boards_are_refused_or_playable() {
    assert_mangled_boards_are_refused_or_playable(small_duel());
    assert_mangled_boards_are_refused_or_playable(Solo::default());
}

#[test]
fn a_board_may_be_typed_loosely_and_errors_name_the_line() {
    let clean: Duel = ">>P.\n.*..\n>>W.\nturn=pink".parse().unwrap();
    assert_eq!("\u{feff}\r\n > > p . \r\n.*..\r\n\r\n>>w.\r\nTurn=Pink".parse(), Ok(clean));
    for (text, message) in [
        (">>P.\n.?..\n>>W.", "line 2: unknown symbol"),
        (">>P.\n.*.\n>>W.", "line 2: has 3 cells"),
        (">>P.\n.*.>\n>>W.", "line 2: cell (2, 4) belongs to no snake"),
        (">>P.\n.*..\n>>W.\ntrun=pink", "line 4: unknown note `trun`; did you mean `turn`?"),
        (">>P.\n.*..\n>>W.\nrules.targt=5", "line 4: `rules.targt` cannot be read: unknown"),
        (">>P.\n.*..\n>>W.\nrules.target=x", "line 4: `rules.target` cannot be read"),
    ] {
        let error = text.parse::<Duel>().unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_board_notes_only_rules_that_are_not_the_default() {
    let plain = ">>P.\n.*..\n>>W.\nturn=white round=1 level=1 idle=1\n";
    let noted = format!("{plain}rules.idle_limit=9 rules.target=5\n");
    let duel: Duel = noted.parse().unwrap();
    assert_eq!((duel.rules().idle_limit, duel.rules().target), (9, 5));
    assert_eq!(duel.to_string(), noted);
    assert_eq!(AnyRules::noted_on(&noted), Ok(Some((*duel.rules()).into())));
    assert_eq!(AnyRules::noted_on(plain), Ok(None));
    assert_eq!(Duel::parse(&noted, DuelRules::default()).unwrap().to_string(), plain);
}
