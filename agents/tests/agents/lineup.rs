//! Seating agents at many games.

use std::sync::{Arc, Mutex};

use snake_agents::{Agent, AgentStyle, Forfeit, Greedy, Lineup, Random};
use snake_env::Direction::{self, *};
use snake_env::{Duel, Opponent, Rng};

type Answer = Result<Direction, Forfeit>;

/// Plays actions 0, 1 and 2, then gives up.
#[derive(Clone)]
struct Counter(usize);

impl Agent<Duel> for Counter {
    fn choose(&mut self, _: &Duel, _: &mut Rng) -> Answer {
        self.0 += 1;
        Direction::ALL[..3].get(self.0 - 1).copied().ok_or(Forfeit::new("tired"))
    }
}

/// Notes the size of each batch, and answers at most three games of it.
#[derive(Clone, Default)]
struct Batcher(Arc<Mutex<Vec<usize>>>);

impl Agent<Duel> for Batcher {
    fn choose(&mut self, _: &Duel, _: &mut Rng) -> Answer {
        Err(Forfeit::new("asked alone"))
    }

    fn choose_many(&mut self, turns: &mut [(&Duel, &mut Rng)]) -> Vec<Answer> {
        self.0.lock().unwrap().push(turns.len());
        vec![Ok(Up); turns.len().min(3)]
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}

/// The answers of the first `tables` tables, in order.
fn ask(lineup: &mut Lineup<Duel>, tables: usize) -> Vec<Answer> {
    let (duel, mut rngs) = (Duel::default(), vec![Rng::new(0); tables]);
    let mut answers = vec![Err(Forfeit::new("never answered")); tables];
    let turns = rngs.iter_mut().enumerate().map(|(table, rng)| (table, &duel, rng, table));
    lineup.ask(turns, |table, answer| answers[table] = answer);
    answers
}

fn mix(weights: [f64; 2]) -> Result<Lineup<Duel>, snake_env::Error> {
    Lineup::weighted(vec![(Box::new(Greedy), weights[0]), (Box::new(Random), weights[1])])
}

#[test]
fn members_are_drawn_by_weight() {
    let (mut lineup, mut rng) = (mix([1.0, 3.0]).unwrap(), Rng::new(5));
    let seconds: usize = (0..4000).map(|_| lineup.draw_member(&mut rng)).sum();
    assert!((2900..3100).contains(&seconds), "{seconds}");
    lineup.set_weight(0, 0.0);
    assert!((0..100).all(|_| lineup.draw_member(&mut rng) == 1));
}

#[test]
fn impossible_weights_are_refused() {
    for weights in [[0.0, 0.0], [-1.0, 2.0], [f64::NAN, 1.0], [f64::INFINITY, 1.0]] {
        assert!(mix(weights).is_err(), "{weights:?}");
    }
}

#[test]
fn each_game_has_a_fresh_clone_and_its_own_forfeit() {
    let mut lineup = Lineup::of(Box::new(Counter(0)));
    (0..2).for_each(|table| lineup.start(table, 0));
    assert_eq!(ask(&mut lineup, 2), [Ok(Down), Ok(Down)]);
    assert_eq!(ask(&mut lineup, 2), [Ok(Right), Ok(Right)]);
    lineup.start(1, 0);
    assert_eq!(ask(&mut lineup, 2), [Ok(Left), Ok(Down)]);
    assert_eq!(ask(&mut lineup, 2), [Err(Forfeit::new("tired")), Ok(Right)]);
}

#[test]
fn a_batched_member_gets_one_call_and_forfeits_what_it_leaves_out() {
    let batcher = Batcher::default();
    let mut lineup =
        Lineup::weighted(vec![(Box::new(batcher.clone()), 1.0), (Box::new(Counter(0)), 1.0)])
            .unwrap();
    (0..5).for_each(|table| lineup.start(table, usize::from(table == 1)));
    let answers = ask(&mut lineup, 5);
    assert_eq!(answers[..4], [Ok(Up), Ok(Down), Ok(Up), Ok(Up)]);
    assert_eq!(answers[4], Err(Forfeit::new("gave too few answers")));
    assert_eq!(*batcher.0.lock().unwrap(), [4]);
}
