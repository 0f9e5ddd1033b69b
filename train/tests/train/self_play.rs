//! Both seats learn: a duel small enough to solve, and chosen starts.

use std::collections::{HashMap, HashSet};

use snake_env::{AnyRules, Direction, Duel, Game, NoDeals, Position, Rng, Starts, Symmetry};
use snake_env::{Encoder, Form, Seat};
use snake_train::config::Schedule;
use snake_train::{Device, NeuralAgent, Trainer};

use crate::support::{DUEL, agent, column, config, curve, last_model, trained, weights};

/// The first snake to eat wins, and five rounds without that are a draw.
const RACE: &str = "rules={rows=4,columns=6,food_per_level=1,target=1,idle_limit=5} league.both_seats=1 \
    gamma=1 env={observation='grid',rewards={food=0},early_ending={share=0}} network.hidden=[64,32] \
    games_at_once=32 shards=2 steps=150000 log_every=1e6 eval={every=1e6,opponents='greedy'} \
    optimizer={learning_rate=0.002,decay_to=0.01} exploration={start=1,end=0.01,steps=120000} \
    dqn={replay=30000,batch=64,update_every=32,target_every=20,n_step=1} pqn={rollout=8,batch=64} \
    ppo={rollout=8,batch=64,entropy=0.1,entropy_end=0}";

/// What `direction` is worth to the mover if both play their best.
fn minimax(duel: &Duel, direction: Direction, known: &mut HashMap<String, f32>) -> f32 {
    let mut next = duel.clone();
    next.play(direction, &mut NoDeals);
    match next.outcome() {
        Some(outcome) => 2.0 * outcome.score(duel.mover()) as f32 - 1.0,
        None => -value(&next, known),
    }
}

fn value(duel: &Duel, known: &mut HashMap<String, f32>) -> f32 {
    if !known.contains_key(&duel.to_string()) {
        let values =
            duel.mask(duel.mover()).iter().map(|direction| minimax(duel, direction, known));
        let best = values.fold(-1.0, f32::max);
        known.insert(duel.to_string(), best);
    }
    known[&duel.to_string()]
}

fn duel_of(changes: &str) -> Duel {
    let Ok(AnyRules::Duel(rules)) = config(changes).rules() else { panic!("the game is the duel") };
    Duel::new(rules).unwrap()
}

/// The learner must play a best move, and know its worth, all through its games against itself.
fn reaches_minimax(changes: &str) {
    let (run, template) = (trained(&format!("{RACE} {changes}")), duel_of(RACE));
    let agent = NeuralAgent::new(&last_model(run.path()), &template, &Device::default()).unwrap();
    let (mut known, mut starts) = (HashMap::new(), Vec::new());
    for seed in 0..40 {
        let mut game = Game::start(template.clone(), seed);
        starts.push(value(game.position(), &mut known));
        while game.position().outcome().is_none() {
            let (duel, seen) = (game.position(), agent.predict(&[game.position()])[0]);
            let exact = value(duel, &mut known);
            assert_eq!(minimax(duel, seen.best(), &mut known), exact, "{duel}");
            assert!((seen.value() - exact).abs() < 0.2, "{} for {exact}:\n{duel}", seen.value());
            game.play(seen.best());
        }
    }
    assert!(starts.contains(&1.0) && starts.contains(&-1.0), "each seat must have wins");
}

macro_rules! reaches_the_minimax_values {
    ($($name:ident: $changes:literal,)*) => {$(
        #[test]
        fn $name() {
            reaches_minimax($changes);
        }
    )*};
}

reaches_the_minimax_values! {
    dqn: "",
    dqn_with_advantage_learning: "advantage_learning=0.8 exploration.temperature=0.1 dqn={n_step=2,prioritized=true}",
    pqn: "algorithm=pqn",
    pqn_with_advantage_learning: "algorithm=pqn advantage_learning=0.8 exploration.temperature=0.1",
    ppo: "algorithm=ppo",
    ppo_with_muon_and_thinning: "algorithm=ppo optimizer={muon=true,average=50} sample_share=0.5",
}

#[test]
fn each_seat_is_paid_its_own_rewards() {
    // Neither snake can reach the food in time, so every game is a draw of two moves a seat.
    let draws = "rules={rows=40,columns=40,framework=2,idle_limit=4,food_per_level=1} league.both_seats=1 \
        env={observation='window',rewards={draw=-0.5,food=0,opponent_food=0}} gamma=1 steps=20000 log_every=5000 \
        optimizer.learning_rate=0.003 eval={every=1e6,opponents='greedy'}";
    for algorithm in ["dqn", "pqn", "ppo"] {
        let run = trained(&format!("{draws} algorithm={algorithm}"));
        assert!(curve(run.path(), "episode_return").iter().all(|paid| (paid + 0.5).abs() < 0.02));
        let agent =
            NeuralAgent::new(&last_model(run.path()), &duel_of(draws), &Device::default()).unwrap();
        let mut game = Game::start(duel_of(draws), 1);
        for _ in Seat::BOTH {
            let seen = agent.predict(&[game.position()])[0];
            assert!((seen.value() + 0.5).abs() < 0.1, "{algorithm}: {}", seen.value());
            game.play(seen.best());
        }
    }
    let rules = DUEL.replace("opponents=['greedy','random']", "league.both_seats=1");
    let paying = |pay| {
        weights(&last_model(trained(&format!("{rules} env.rewards.opponent_food={pay}")).path()))
    };
    assert_ne!(paying(0), paying(-5));
}

#[test]
fn the_shortest_rollouts_and_cuts_still_give_steps_to_learn_from() {
    let rules = DUEL.replace("opponents=['greedy','random']", "league.both_seats=1");
    for learner in ["algorithm=ppo ppo.rollout=1", "dqn={n_step=1,replay=28,prioritized=true}"] {
        let run = trained(&format!("{rules} {learner} starts={{usual=0,random=1,cut=1}}"));
        assert!(curve(run.path(), "gradient_norm").iter().all(|&norm| norm > 0.0), "{learner}");
    }
}

#[test]
fn chosen_starts_and_other_rules_reach_neither_the_evaluations_nor_the_logged_means() {
    let frozen = format!("{DUEL} algorithm=ppo optimizer.learning_rate=0 league.both_seats=2");
    let chosen = "starts={usual=0,random=1,ring=1,rules=[{rows=9}]}";
    let [usual, chosen] = ["", chosen].map(|starts| trained(&format!("{frozen} {starts}")));
    for name in ["score", "mean_food", "mean_moves"] {
        assert_eq!(column(usual.path(), "eval.csv", name), column(chosen.path(), "eval.csv", name));
    }
    assert!(curve(usual.path(), "episodes").iter().sum::<f64>() > 10.0);
    assert_eq!(curve(chosen.path(), "episodes"), [0.0; 8]);
    assert!(["episode_score", "died"].iter().all(|name| curve(chosen.path(), name).is_empty()));
}

/// Always the same board, late in a game.
struct Endgame;

impl Starts<Duel> for Endgame {
    fn name(&self) -> String {
        "endgames".into()
    }

    fn draw(&self, template: &Duel, _: &mut Rng) -> Duel {
        let board = format!(">>P.....\n{}...*....\n....W<<.\nround=100", "........\n".repeat(4));
        Duel::parse(&board, *template.rules()).unwrap()
    }
}

/// Notes the round and the seat of all that it is shown.
struct Spy(std::sync::mpsc::Sender<(u32, Seat)>);

impl Encoder<Duel> for Spy {
    fn name(&self) -> String {
        "spy".into()
    }

    fn form(&self) -> Form {
        Form::Tensor(vec![1])
    }

    fn encode(&self, duel: &Duel, seat: Seat, _: &mut [u8]) -> Symmetry {
        self.0.send((duel.round(), seat)).unwrap();
        Symmetry::IDENTITY
    }
}

#[test]
fn own_starts_are_cut_and_fade_by_their_schedule() {
    let rules = DUEL.replace("opponents=['greedy','random']", "league.both_seats=1");
    let config = config(&format!("{rules} starts={{usual={{start=0,end=1,steps=1}},cut=3}}"));
    let weight = Schedule { start: 1e9, end: 0.0, steps: 700.into() };
    let (spy, seen) = std::sync::mpsc::channel();
    let builder = Trainer::builder(config, duel_of(DUEL)).agents(agent).encoder(Spy(spy));
    let mut trainer = builder.starts(Endgame, weight).build().unwrap();
    let mut seen_until = |steps| {
        while trainer.advance().unwrap() < steps {}
        seen.try_iter().collect::<HashSet<_>>()
    };
    let [white, pink] = Seat::BOTH;
    assert_eq!(seen_until(600), [(100, white), (100, pink), (101, white), (101, pink)].into());
    seen_until(800);
    assert!(seen_until(1000).iter().all(|&(round, _)| round < 100));
}
