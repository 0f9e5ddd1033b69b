//! The learners on a game small enough to solve exactly.

use std::collections::BTreeMap;

use snake_env::{
    Cell, Dealer, Direction, Ending, Item, Position, Seat, Solo, SoloRules, Vacancies,
};
use snake_train::{Device, Model, NeuralAgent, Scores};

use crate::support::{DUEL, config, curve, train, trained};

const GAMMA: f64 = 0.8;
/// Starving after three moves would change many values if it were learned as an ending.
const PROBLEM: &str = "game=solo rules={rows=2,columns=3,start_length=3,starvation_limit=3} gamma=0.8 \
    env.rewards={food=0.5} games_at_once=32 shards=2 steps=60000 log_every=1e6 eval.every=1e6 network.hidden=[48] \
    exploration={start=1,end=0.3,steps=10000} optimizer={learning_rate=0.01,decay_steps=60000,decay_to=0.01} \
    dqn={replay=20000,batch=64,update_every=32,target_every=20,n_step=1} pqn={rollout=8,batch=32} \
    ppo={rollout=8,batch=64,entropy_end=0} network.embedding=32";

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
        if agent.scores() == Scores::Logits {
            // A policy must choose a best move, and its critic must know what that is worth.
            let prediction = agent.predict(&[&solo])[0];
            let mut exact = |action| exact_value(&solo, action, 30, &mut known);
            let best = solo.mask(Seat::White).iter().map(&mut exact).fold(f64::MIN, f64::max);
            largest = largest
                .max(best - exact(prediction.best()))
                .max((best - f64::from(prediction.value())).abs());
            continue;
        }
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
    dqn_on_the_board: "env.observation=board rules.starvation_limit=1000",
    dqn_from_cut_random_starts: "env.observation=grid starts={random=3,cut=1}",
    pqn: "algorithm=pqn",
    pqn_on_the_board: "algorithm=pqn env.observation=board rules.starvation_limit=1000",
    normalised_pqn_on_the_grid: "algorithm=pqn env.observation=grid network.layer_norm=true",
    ppo_from_cut_random_starts: "algorithm=ppo env.observation=grid starts={random=1,cut=1}",
    ppo_on_moves: "algorithm=ppo",
    ppo_on_the_grid: "algorithm=ppo env.observation=grid",
    ppo_on_the_window: "algorithm=ppo env.observation=window env.window_radius=2",
    ppo_on_the_board: "algorithm=ppo env.observation=board rules.starvation_limit=1000",
}

#[test]
fn ppo_acts_and_learns_with_the_same_masked_policy() {
    for observation in ["moves", "grid", "board"] {
        // With one update for each rollout, every ratio is that of a first minibatch.
        let run =
            trained(&format!("{DUEL} algorithm=ppo env.observation={observation} ppo.batch=1000"));
        assert!(curve(run.path(), "approx_kl").iter().all(|&divergence| divergence.abs() < 1e-6));
        assert!(curve(run.path(), "clip_fraction").iter().all(|&share| share == 0.0));
    }
    // On a board of two rows there are never more than two safe moves, and often just one.
    let run = trained("game=solo rules={rows=2,columns=4,start_length=3} algorithm=ppo");
    let entropies = curve(run.path(), "entropy");
    assert!(
        entropies.len() == 8 && entropies.iter().all(|entropy| (0.05..2f64.ln()).contains(entropy)),
        "{entropies:?}"
    );
}

#[test]
fn ppo_clips_what_many_epochs_would_change() {
    let divergence = |clip| {
        let run = trained(&format!(
            "{DUEL} algorithm=ppo ppo={{epochs=20,clip={clip}}} optimizer.learning_rate=0.003"
        ));
        curve(run.path(), "approx_kl").iter().sum::<f64>()
    };
    assert!(3.0 * divergence(0.02) < divergence(1.0));
}

#[test]
fn the_duel_is_learned_from_the_board_without_a_teacher() {
    let score = |steps| {
        let config = config(&format!(
            "{DUEL} steps={steps} algorithm=ppo env.observation=board games_at_once=64 shards=2 log_every=1e6 \
             network={{embedding=32,token=16,hidden=[32]}} ppo={{rollout=16,batch=256}} \
             optimizer={{learning_rate=0.003,decay_steps={steps}}} eval={{every=1e6,final_games=400}}"
        ));
        train(tempfile::tempdir().unwrap().path(), &config).results[0].summary.score
    };
    let (before, after) = (score(1), score(200_000));
    assert!(before < 0.2 && after > 0.5, "against greedy: {before}, then {after}");
}
