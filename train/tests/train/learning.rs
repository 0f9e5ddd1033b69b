//! The learners on a game small enough to solve exactly.

use std::collections::BTreeMap;

use snake_env::{
    Cell, Dealer, Direction, Ending, Item, Position, Seat, Solo, SoloRules, Vacancies,
};
use snake_train::{Device, Model, NeuralAgent};

use crate::support::{config, train};

const GAMMA: f64 = 0.8;
/// Starving after three moves would change many values if it were learned as an ending.
const PROBLEM: &str = "game=solo rules={rows=2,columns=3,start_length=3,starvation_limit=3} gamma=0.8 \
    env.rewards={food=0.5} games_at_once=32 shards=2 steps=60000 log_every=1e6 eval.every=1e6 network.hidden=[48] \
    exploration={start=1,end=0.3,steps=10000} optimizer={learning_rate=0.01,decay_steps=60000,decay_to=0.01} \
    dqn={replay=20000,batch=64,update_every=32,target_every=20,n_step=1} pqn={rollout=8,batch=32}";

/// Deals the `n`th vacancy, and notes how many there were.
struct Nth(usize, usize);

impl Dealer for Nth {
    fn deal(&mut self, _: Item, vacancies: &Vacancies<'_>) -> Option<Cell> {
        self.1 = vacancies.cells().count();
        vacancies.cells().nth(self.0)
    }
}

/// The equally likely results of `change`.
fn outcomes(solo: &Solo, change: impl Fn(&mut Solo, &mut Nth)) -> Vec<Solo> {
    let mut counter = Nth(0, 1);
    change(&mut solo.clone(), &mut counter);
    let deal = |n| {
        let mut next = solo.clone();
        change(&mut next, &mut Nth(n, 0));
        next
    };
    (0..counter.1).map(deal).collect()
}

fn board(solo: &Solo) -> String {
    solo.to_string().lines().take(2).collect()
}

/// The optimal value of a move, by expectimax over `depth` more moves.
fn exact_value(
    solo: &Solo,
    action: Direction,
    depth: u32,
    known: &mut BTreeMap<(String, u32), f64>,
) -> f64 {
    let results = outcomes(solo, |solo, dealer| solo.play(action, dealer));
    let value = |next: &Solo| {
        0.5 * f64::from(next.score(Seat::White) - solo.score(Seat::White))
            + match next.outcome().map(|outcome| outcome.ending) {
                Some(Ending::Target) => 1.0,
                Some(_) => -1.0,
                None if depth == 0 => 0.0,
                None => {
                    let key = (board(next), depth);
                    if !known.contains_key(&key) {
                        let values = next
                            .mask(Seat::White)
                            .iter()
                            .map(|action| exact_value(next, action, depth - 1, known));
                        let best = values.fold(f64::MIN, f64::max);
                        known.insert(key.clone(), best);
                    }
                    GAMMA * known[&key]
                }
            }
    };
    results.iter().map(value).sum::<f64>() / results.len() as f64
}

/// The largest error of the learned values over the first two moves of every game.
fn largest_error(changes: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    train(folder.path(), &config(&format!("{PROBLEM} {changes}")));
    let mut rules = SoloRules::default();
    (rules.rows, rules.columns, rules.start_length, rules.starvation_limit) = (2, 3, 3, Some(1000));
    let template = Solo::new(rules).unwrap();
    let model = Model::load(&folder.path().join("last.safetensors")).unwrap();
    let agent = NeuralAgent::new(&model, &template, &Device::default()).unwrap();

    let starts = outcomes(&template, |solo, dealer| solo.restart(dealer));
    let seconds = starts
        .iter()
        .flat_map(|start| outcomes(start, |solo, dealer| solo.play(Direction::Down, dealer)));
    let (mut known, mut largest) = (BTreeMap::new(), 0.0f64);
    for solo in starts.iter().cloned().chain(seconds) {
        for action in solo.mask(Seat::White).iter() {
            let learned = f64::from(agent.move_values(&solo)[action.index()].unwrap());
            largest = largest.max((learned - exact_value(&solo, action, 30, &mut known)).abs());
        }
    }
    largest
}

macro_rules! learns_the_exact_values {
    ($($name:ident: $changes:literal,)*) => {$(
        #[test]
        fn $name() {
            let error = largest_error($changes);
            assert!(error < 0.06, "a value is off by {error}");
        }
    )*};
}

learns_the_exact_values! {
    plain_dqn: "env.observation=grid dqn.double=false",
    double_dueling_dqn_on_moves: "network.dueling=true",
    n_step_dqn: "env.observation=grid dqn.n_step=3 exploration.end=0.01",
    prioritized_dqn: "env.observation=window env.window_radius=2 dqn.prioritized=true dqn.importance_exponent=1",
    dueling_residual_dqn: "env.observation=grid network={channels=[6],blocks=1,readout='head',dueling=true} dqn.update_every=64",
    pqn: "algorithm=pqn",
    normalised_pqn_on_the_grid: "algorithm=pqn env.observation=grid network.layer_norm=true",
}
