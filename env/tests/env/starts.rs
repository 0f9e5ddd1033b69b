//! Random starts, ring starts and starts from a folder.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use snake_env::*;

use crate::support::*;

fn draws<P: Position>(starts: &impl Starts<P>, template: &P, count: usize) -> Vec<P> {
    let mut rng = Rng::new(5);
    (0..count).map(|_| starts.draw(template, &mut rng)).collect()
}

fn share<P>(positions: &[P], test: impl Fn(&P) -> bool) -> f64 {
    positions.iter().filter(|position| test(position)).count() as f64 / positions.len() as f64
}

#[track_caller]
fn assert_near(share: f64, expected: f64) {
    assert!((share - expected).abs() < 0.04, "{share} is not near {expected}");
}

/// Reading the text back checks the bodies, their lengths and the counters against the rules.
fn assert_playable<P: Position>(start: &P, template: &P) {
    assert_eq!((start.outcome(), start.rules()), (None, template.rules()));
    let read = P::parse(&start.to_string(), *template.rules()).unwrap();
    assert_eq!(read.to_string(), start.to_string());
    assert_eq!(read.blocked(), start.blocked(), "{start}");
    assert_eq!(read.scene().items.len(), start.scene().items.len(), "{start}");
    assert!(!start.food().is_empty(), "{start}");
    for &seat in P::KIND.seats() {
        assert_eq!(read.snake(seat), start.snake(seat));
        assert_eq!(read.snake(seat).heading(), start.snake(seat).heading());
        assert!(!start.safe_moves_of(seat).is_empty(), "{start}");
    }
    let (mut games, mut rng) = ([start.clone(), read].map(|p| Game::resume(p, 1)), Rng::new(2));
    for _ in 0..10 {
        let direction = hungry_move(games[0].position(), &mut rng);
        assert_eq!(games[0].play(direction), games[1].play(direction), "{start}");
    }
    assert_eq!(games[0].position().to_string(), games[1].position().to_string());
}

fn assert_adds_up(duel: &Duel) {
    let rules = duel.rules();
    let eaten = duel.score(Seat::White) + duel.score(Seat::Pink);
    let per_level = rules.food_per_level as u32;
    assert_eq!(duel.level(), 1 + eaten / per_level, "{duel}");
    let (due, food) = (duel.level() * per_level - eaten, duel.food().len() as u32);
    let is_roomy = (rules.rows - 2) * (rules.columns - 2) > 400 + 64;
    assert!(food == due || food < due && !is_roomy, "{duel}");

    let is_inner = |cell: Cell| {
        (2..rules.rows).contains(&cell.row()) && (2..rules.columns).contains(&cell.column())
    };
    assert!(duel.scene().items.iter().all(|item| is_inner(item.1)), "{duel}");
    let is_later = usize::from(duel.level() > 1);
    assert_eq!(duel.obstacles_dealt(), duel.level() > 1);
    let stars_held = Seat::BOTH.iter().filter(|&&seat| duel.has_star(seat)).count();
    let speed_eaten = usize::from(duel.speed_counter() > 0);
    assert!(duel.items(Item::Obstacle).len() <= is_later * rules.obstacles, "{duel}");
    assert!(duel.items(Item::Star).len() + stars_held <= is_later * rules.stars, "{duel}");
    assert!(duel.items(Item::Speed).len() + speed_eaten <= is_later * rules.speed_props, "{duel}");
    let is_running = (1..=rules.speed_rounds).contains(&duel.speed_counter());
    assert_eq!(duel.speed_holder().is_some(), is_running, "{duel}");
    assert!(duel.idle() <= duel.round() && (eaten > 0 || duel.idle() == duel.round()), "{duel}");
    assert!(duel.idle() < rules.idle_limit || duel.mover() == Seat::White, "{duel}");
}

#[test]
fn starts_are_legal_under_any_rules() {
    for seed in 0..400 {
        let rng = &mut Rng::new(seed);
        let (duel, solo) = (random_duel(rng), random_solo(rng));
        for _ in 0..4 {
            for start in [RandomStarts.draw(&duel, rng), RingStarts.draw(&duel, rng)] {
                assert_playable(&start, &duel);
                assert_adds_up(&start);
            }
        }
        for start in [RandomStarts.draw(&solo, rng), RingStarts.draw(&solo, rng)] {
            assert_playable(&start, &solo);
            assert!(start.idle() < solo.rules().moves_to_starve());
        }
    }
}

#[test]
fn a_start_does_not_depend_on_the_state_of_the_template() {
    let mut last = small_duel();
    play_hungrily(&small_duel(), 3, |position| last = position.clone());
    assert!(last.outcome().is_some());
    assert_eq!(draws(&RandomStarts, &last, 50), draws(&RandomStarts, &small_duel(), 50));
}

#[test]
fn random_duels_cover_the_game() {
    let duels = draws(&RandomStarts, &Duel::default(), 3000);
    duels.iter().for_each(assert_adds_up);
    let head = |duel: &Duel, seat| duel.snake(seat).head();
    assert_near(share(&duels, |duel| duel.level() == 1), 0.6);
    assert_near(share(&duels, |duel| duel.idle() < 20), 0.6 + 0.4 * 0.095);
    assert_near(share(&duels, |duel| duel.mover() == Seat::White), 0.5);
    let apart = |duel: &Duel| head(duel, Seat::White).manhattan(head(duel, Seat::Pink));
    assert_near(share(&duels, |duel| apart(duel) <= 8), 0.5 + 0.5 * 0.11);
    let leads = |seat: Seat| share(&duels, |duel| duel.score(seat) > duel.score(seat.other()));
    assert_near(leads(Seat::White), leads(Seat::Pink));
    assert_eq!(BTreeSet::from_iter(duels.iter().map(Duel::level)), (1..=7).collect());
    assert!(share(&duels, Duel::moves_again) > 0.01);
}

/// Finds the rectangle that the leader can walk to a closed ring, and walks it while the other
/// snake moves at random. Returns how many moves were due, and whether the ring then decides.
fn follow_rectangle(start: &Duel, leader: Seat, rng: &mut Rng) -> Option<(usize, bool)> {
    let snake = start.snake(leader);
    let (head, length) = (snake.head(), snake.len());
    let sides = length / 2 + 2;
    let mut best: Option<Vec<Cell>> = None;
    for (height, width) in (3..=sides - 3).map(|height| (height, sides - height)) {
        for up_left in all_cells((height, width)) {
            let (Some(top), Some(left)) = (
                head.row().checked_sub(up_left.row()),
                head.column().checked_sub(up_left.column()),
            ) else {
                continue;
            };
            let (bottom, right) = (top + height, left + width);
            let is_inside = |food: &Cell| {
                (top + 2..bottom).contains(&food.row())
                    && (left + 2..right).contains(&food.column())
            };
            let mut lap: Vec<Cell> = (left + 1..right).map(|c| Cell::new(top + 1, c)).collect();
            lap.extend((top + 1..bottom).map(|row| Cell::new(row, right)));
            lap.extend((left + 2..=right).rev().map(|column| Cell::new(bottom, column)));
            lap.extend((top + 2..=bottom).rev().map(|row| Cell::new(row, left + 1)));
            if !lap.contains(&head) || !start.food().iter().any(is_inside) {
                continue;
            }
            for _ in 0..2 {
                lap.reverse();
                let at = lap.iter().position(|&cell| cell == head).unwrap();
                lap.rotate_left(at);
                let walked = lap.iter().zip(snake.cells()).take_while(|(a, b)| *a == b).count();
                let rest: Vec<Cell> = lap[walked..].iter().rev().copied().collect();
                let is_free =
                    |cell: &Cell| !start.blocked().contains(*cell) && !start.food().contains(cell);
                if rest.iter().all(is_free) && best.as_ref().is_none_or(|b| rest.len() < b.len()) {
                    best = Some(rest);
                }
            }
        }
    }
    let (route, mut duel) = (best?, start.clone());
    for &cell in &route {
        while duel.outcome().is_none() && duel.mover() != leader {
            duel.play(duel.safe_moves().pick(rng), rng);
        }
        let Some(direction) = duel.snake(leader).head().direction_to(cell) else { break };
        duel.play(direction, rng);
    }
    Some((route.len(), duel.outcome().is_none() && duel.has_decided(leader)))
}

#[test]
fn most_ring_starts_lead_to_a_deciding_ring_but_not_all() {
    let mut small = DuelRules::default();
    (small.rows, small.columns, small.food_per_level) = (12, 12, 6);
    for template in [Duel::default(), Duel::new(small).unwrap()] {
        let (duels, rng) = (draws(&RingStarts, &template, 1000), &mut Rng::new(1));
        let (mut decided, mut distances, mut seats) = (0, BTreeSet::new(), HashSet::new());
        for duel in &duels {
            let leads = |seat: &Seat| duel.score(*seat) >= duel.score(seat.other());
            let (leader, (moves, decides)) = (Seat::BOTH.into_iter().filter(leads))
                .find_map(|seat| Some((seat, follow_rectangle(duel, seat, rng)?)))
                .unwrap_or_else(|| panic!("no rectangle in\n{duel}"));
            decided += usize::from(decides);
            seats.insert((leader, duel.mover()));
            if duel.snake(leader).len() == 8 {
                distances.insert(moves);
            }
        }
        assert!((500..900).contains(&decided), "{decided} of 1000 decide");
        assert_eq!((distances, seats.len()), ((1..=7).collect(), 4));
    }
}

#[test]
fn solo_starts_have_every_length_up_to_a_nearly_full_board() {
    let solos = draws(&RandomStarts, &Solo::default(), 3000);
    let length = |solo: &Solo| solo.snake(Seat::White).len();
    let lengths = BTreeSet::from_iter(solos.iter().map(length));
    assert!(lengths.is_superset(&(5..=97).collect()), "{lengths:?}");
    assert_near(share(&solos, |solo| length(solo) > 80), 0.2);
}

fn folder_of(files: &[(&str, String)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn saved_starts_are_the_boards_and_the_unfinished_positions_of_the_records() {
    let template = small_duel();
    let board = RandomStarts.draw(&template, &mut Rng::new(1)).to_string();
    let mut expected = BTreeSet::from([board.clone()]);
    let moves = play_hungrily(&template, 4, |duel| {
        expected.extend(duel.outcome().is_none().then(|| duel.to_string()));
    });
    let record = Record::of_game(&template, 4, &moves, None).to_string();
    let over_at_once = Record::of_game(&template, 5, &[], Some("crashed")).to_string();
    let read = |board: String| {
        let folder = folder_of(&[
            ("a.snake", over_at_once.clone()),
            ("b.snake", record.clone()),
            ("c.TXT", board),
            ("d.snake", over_at_once.clone()),
            ("._c.txt", "\0".into()),
            ("games.csv", "seed".into()),
        ]);
        SavedStarts::read(folder.path(), &template).unwrap()
    };
    let starts = read(board.clone());
    let drawn = draws(&starts, &template, 3000);
    assert_eq!(BTreeSet::from_iter(drawn.iter().map(Duel::to_string)), expected);

    let from_windows = read(format!("\u{feff}{}", board.replace('\n', "\r\n")));
    assert_eq!(from_windows.checksum(), starts.checksum());
    assert_eq!(draws(&from_windows, &template, 3000), drawn);
    assert_ne!(read(board + "round=77").checksum(), starts.checksum());
}

#[test]
fn a_folder_that_cannot_give_starts_is_refused() {
    let refusal = |folder: &std::path::Path| {
        SavedStarts::read(folder, &small_duel()).unwrap_err().to_string()
    };
    let of_solo = Record::of_game(&Solo::default(), 1, &[], None).to_string();
    for (name, text, problem) in [
        ("notes.md", "hello".into(), "holds no position to start from"),
        ("a.txt", "..\n.?".into(), "a.txt: line 2: unknown symbol"),
        ("a.txt", Duel::default().to_string(), "a.txt: is a board of 28 by 38, but `rules.rows`"),
        ("a.snake", of_solo, "a.snake: the record is of another game or has other rules"),
    ] {
        let message = refusal(folder_of(&[(name, text)]).path());
        assert!(message.contains(problem), "{message}");
    }
    let folder = folder_of(&[]);
    assert!(refusal(&folder.path().join("absent")).contains("absent: cannot be read as a folder"));
    let huge = fs::File::create(folder.path().join("a.snake")).unwrap();
    huge.set_len(SavedStarts::<Duel>::MAX_BYTES + 1).unwrap();
    assert!(refusal(folder.path()).contains("the limit of 50000 files and 64 MiB"));
}
