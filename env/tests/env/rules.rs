//! The library against the slow reference, and the dealing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use snake_env::*;

use crate::reference::{self, End, Point, State, Table};
use crate::support::*;

fn point(cell: Cell) -> Point {
    (cell.row(), cell.column())
}

/// Deals at random, and keeps each item with its cell and the cells that were on offer.
struct Witness(Rng, VecDeque<(Item, Point, Vec<Point>)>);

impl Dealer for Witness {
    fn deal(&mut self, item: Item, vacancies: &Vacancies<'_>) -> Option<Cell> {
        let cell = self.0.deal(item, vacancies)?;
        self.1.push_back((item, point(cell), vacancies.cells().map(point).collect()));
        Some(cell)
    }
}

/// Plays the library's game beside the reference's, and compares them at every decision.
struct Shadow<P> {
    position: P,
    witness: Witness,
    seen: BTreeSet<String>,
}

impl<P: Position> Shadow<P> {
    fn compare(&mut self, state: &State) {
        let scene = self.position.scene();
        assert!(self.witness.1.is_empty(), "the library dealt more\n{}", self.position);
        assert_eq!(
            (scene.mover.index(), scene.round, scene.level, scene.idle),
            (state.mover, state.round, state.level, state.idle)
        );
        for (seat, snake) in scene.snakes.iter().enumerate() {
            assert!(
                snake.cells.iter().map(|&cell| point(cell)).eq(state.snakes[seat].iter().copied())
            );
            assert_eq!((snake.score, snake.has_star), (state.scores[seat], state.stars[seat]));
            assert!(snake.speed_rounds == 0 || state.speed_holder == Some(seat));
        }
        let mut items = state.items.clone();
        items.sort_by_key(|item| item.0 as u8);
        assert!(scene.items.iter().map(|&(item, cell)| (item, point(cell))).eq(items));
        if scene.snakes.iter().any(|snake| snake.speed_rounds > 0) {
            self.seen.insert("speed".into());
        }
    }
}

impl<P: Position> Table for Shadow<P> {
    fn choose(&mut self, state: &State, safe: Vec<usize>) -> usize {
        self.compare(state);
        assert_eq!(self.position.outcome(), None);
        assert!(
            self.position.safe_moves().iter().map(Direction::index).eq(safe),
            "{}",
            self.position
        );
        let direction = hungry_move(&self.position, &mut self.witness.0);
        if direction.is_diagonal() {
            self.seen.insert(if state.stars[state.mover] { "diagonal" } else { "sideways" }.into());
        }
        self.position.play(direction, &mut self.witness);
        direction.index()
    }

    fn deal(&mut self, item: Item, free: Vec<Point>) -> Point {
        let (dealt, point, offered) = self.witness.1.pop_front().expect("the library dealt less");
        assert_eq!((dealt, offered), (item, free));
        point
    }
}

/// Returns the kinds of event that occurred.
fn compare_games<P: Position>(
    template: fn(&mut Rng) -> P,
    games: u64,
    reference: impl Fn(P::Rules, &mut Shadow<P>) -> (State, End),
) -> String {
    let mut seen = BTreeSet::new();
    for seed in 0..games {
        let mut witness = Witness(Rng::new(seed), VecDeque::new());
        let mut position = template(&mut witness.0);
        position.restart(&mut witness);
        let mut shadow = Shadow { position, witness, seen };
        let (state, end) = reference(*shadow.position.rules(), &mut shadow);
        shadow.compare(&state);
        let outcome = shadow.position.outcome().expect("the reference has ended");
        assert_eq!((outcome.winner.map(Seat::index), outcome.ending), end);
        seen = shadow.seen;
        seen.insert(outcome.ending.to_string());
    }
    Vec::from_iter(seen).join(" ")
}

#[test]
fn the_duel_agrees_with_the_reference() {
    let seen = compare_games(random_duel, 1500, reference::duel);
    assert_eq!(seen, "death diagonal sideways speed target timeout");
    assert!(
        compare_games(|_| Duel::default(), 30, reference::duel).contains("diagonal sideways speed")
    );
}

fn random_second_duel(rng: &mut Rng) -> Duel {
    let mut rules = DuelRules::second_framework();
    (rules.rows, rules.columns, rules.food_per_level, rules.obstacles) = (12, 12, 3, 3);
    (rules.target, rules.speed_rounds) = (12, rng.below(8) as u32);
    rules.idle_limit = 1 + rng.below(60) as u32;
    Duel::new(rules).unwrap()
}

#[test]
fn the_second_framework_agrees_with_the_reference() {
    let seen = compare_games(random_second_duel, 600, reference::second_duel);
    assert_eq!(seen, "death diagonal sideways speed target timeout");
    crate::support::random_positions(random_second_duel, 50, |duel| {
        let read = Duel::parse(&duel.to_string(), *duel.rules());
        assert!(duel.outcome().is_some() || read.unwrap().idle() == duel.idle(), "{duel}");
    });
}

#[test]
fn rules_are_stored_as_they_were_before_they_had_a_framework() {
    let stored = [28, 38, 3, 10, 35, 20, 1, 2, 50, 200, 1];
    assert_eq!(postcard::from_bytes(&stored), Ok(DuelRules::default()));
    assert_eq!(postcard::to_stdvec(&DuelRules::default()).unwrap(), stored);
    let second = DuelRules::second_framework();
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&second).unwrap()), Ok(second));
    let record = Record::of_game(&Duel::new(second).unwrap(), 0, &[], None);
    assert_eq!(record.to_string().parse::<Record>().unwrap().rules(), second.into());
}

#[test]
fn solo_agrees_with_the_reference() {
    assert_eq!(compare_games(random_solo, 600, reference::solo), "death sideways starved target");
}

/// Pearson's statistic must be within four standard deviations of its mean.
fn assert_uniform(cells: usize, deal: impl Fn(u64) -> Cell) {
    const EACH: f64 = 200.0;
    let mut counts = BTreeMap::new();
    for seed in 0..cells as u64 * EACH as u64 {
        *counts.entry(deal(seed)).or_insert(0.0) += 1.0;
    }
    assert_eq!(counts.len(), cells);
    let statistic: f64 = counts.values().map(|count: &f64| (count - EACH).powi(2) / EACH).sum();
    let freedom = (cells - 1) as f64;
    assert!(statistic < freedom + 4.0 * (2.0 * freedom).sqrt(), "{statistic} for {cells} cells");
}

#[test]
fn dealing_is_uniform_on_open_and_crowded_boards() {
    assert_uniform(26 * 36, |seed| Game::start(Duel::default(), seed).position().food()[9]);
    assert_uniform(95, |seed| Game::start(Solo::default(), seed).position().food()[0]);
    let crowded: Solo = ">>>>v\nv<<<<\n>>>>v\n...*W".parse().unwrap();
    assert_uniform(3, |seed| {
        let mut game = Game::resume(crowded.clone(), seed);
        game.play(Direction::Left);
        game.position().food()[0]
    });
}

#[test]
fn impossible_rules_name_their_setting() {
    for (key, value) in
        [("rows", 63), ("columns", 3), ("start_length", 38), ("target", 0), ("stars", 9)]
    {
        let rules = serde_json::from_str(&format!(r#"{{"{key}": {value}}}"#)).unwrap();
        assert!(
            Duel::new(rules).unwrap_err().to_string().starts_with(&format!("`{key}` is {value}"))
        );
    }
    for (key, value) in
        [("rows", 1), ("columns", 63), ("start_length", 11), ("starvation_limit", 0)]
    {
        let rules = serde_json::from_str(&format!(r#"{{"{key}": {value}}}"#)).unwrap();
        assert!(
            Solo::new(rules).unwrap_err().to_string().starts_with(&format!("`{key}` is {value}"))
        );
    }
}
