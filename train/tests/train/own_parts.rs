//! A user's own encoder, reward, network and learner get all that the built-in ones get.

use std::ops::ControlFlow;
use std::path::Path;

use snake_env::{AnyRules, Direction, Duel, Game, Position, Rng, Seat, Symmetry};
use snake_train::burn::module::Module;
use snake_train::burn::nn::{Linear, LinearConfig};
use snake_train::*;

use crate::support::{DUEL, agent, config, curve, last_model, trained, weights};

struct Safety;

impl Encoder<Duel> for Safety {
    fn name(&self) -> String {
        "safety-v1".into()
    }

    fn form(&self) -> Form {
        Form::Tensor(vec![8])
    }

    fn encode(&self, duel: &Duel, seat: Seat, compact: &mut [u8]) -> Symmetry {
        let symmetry = Symmetry::facing_up(duel.snake(seat));
        let safe = symmetry.apply_moves(duel.safe_moves_of(seat));
        compact
            .copy_from_slice(&Direction::ALL.map(|action| 255 * u8::from(safe.contains(action))));
        symmetry
    }
}

/// Pays 1 for going straight on.
struct Straight;

impl Reward<Duel> for Straight {
    fn name(&self) -> String {
        "straight".into()
    }

    fn reward(&self, step: &Transition<'_, Duel>) -> f32 {
        f32::from(step.direction == step.before.snake(step.seat).heading())
    }
}

#[derive(Module, Debug)]
struct OneLayer {
    layer: Linear,
}

impl Network for OneLayer {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        Outputs::new(self.layer.forward(inputs.flat()))
    }
}

/// Learns each move's own reward, and counts its calls.
struct Bandit(Vec<Rollout>, u64);

impl Learner for Bandit {
    fn name(&self) -> String {
        "bandit".into()
    }

    fn scores(&self) -> Scores {
        Scores::ActionValues
    }

    fn metrics(&self) -> &[&'static str] {
        &["calls"]
    }

    fn advance(&mut self, training: &mut Training<'_>) -> Result<(), Error> {
        self.1 += 1;
        training.record("calls", self.1 as f64);
        let gradients = training.map_shards(&mut self.0, |policy, games, rollout| {
            rollout.collect(policy, games, 1, |seen, rng| seen.epsilon_greedy(0.5, rng))?;
            let (observations, steps) = rollout.minibatch(0, 1);
            let batch = policy.track(&observations);
            let scores = batch.scores_of(&steps.iter().map(|step| step.action).collect::<Vec<_>>());
            Ok(batch.backward(
                (scores - batch.column(steps.iter().map(|step| step.reward))).square().mean(),
            ))
        })?;
        training.update(gradients)
    }

    fn save<'a>(&'a self, parts: &mut Parts<'a>) {
        parts.add("calls", 3, &self.1);
    }

    fn load(
        &mut self,
        checkpoint: &Checkpoint<'_>,
        _: &Training<'_>,
    ) -> Result<(), snake_env::Error> {
        checkpoint.part("calls", 3).map(|calls| self.1 = calls)
    }
}

fn duel() -> Duel {
    let Ok(AnyRules::Duel(rules)) = config(DUEL).rules() else { panic!("the game is the duel") };
    Duel::new(rules).unwrap()
}

fn builder(changes: &str, outputs: usize) -> TrainerBuilder<'static, Duel> {
    Trainer::builder(config(&format!("{DUEL} optimizer.learning_rate=0.05 {changes}")), duel())
        .agents(agent)
        .encoder(Safety)
        .reward(Straight)
        .network("one-layer", move |layers| OneLayer {
            layer: LinearConfig::new(8, outputs).init(layers.device()),
        })
}

fn run_until(path: &Path, stop_at: u64) {
    let with_league = builder("league={self_play=1,refresh_every=100}", 8);
    let trainer = with_league
        .learner(|config| Bandit(vec![Rollout::default(); config.shards], 0))
        .build()
        .unwrap();
    let folder = RunFolder::create(path, trainer.config())
        .or_else(|_| RunFolder::open(path).map(|run| run.0));
    let observe = |event: Event<'_>| match event {
        Event::Stepped(step) if step >= stop_at => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    trainer.run(&folder.unwrap(), observe).unwrap();
}

#[test]
fn own_parts_learn_log_resume_and_play() {
    let (whole, pieces) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    run_until(whole.path(), u64::MAX);
    [333, u64::MAX].into_iter().for_each(|stop_at| run_until(pieces.path(), stop_at));
    let model = last_model(pieces.path());
    assert_eq!(model.to_bytes(), last_model(whole.path()).to_bytes());
    assert_eq!(curve(pieces.path(), "calls"), curve(whole.path(), "calls"));
    assert_eq!(curve(whole.path(), "calls")[0], 15.0);

    let refusal = NeuralAgent::new(&model, &duel(), &Device::default()).unwrap_err().to_string();
    assert!(refusal.contains("encoder `safety-v1`"), "{refusal}");
    let (agent, game) = (builder("", 8).agent(&model).unwrap(), Game::start(duel(), 1));
    assert_eq!(
        agent.predict(&[game.position()])[0].best(),
        Direction::Left,
        "white starts heading left"
    );
}

/// All that it knows of the board has been through its tokens, and through a layer on those.
#[derive(Module, Debug)]
struct OnlyTokens {
    board: BoardEmbedding,
    inserted: Linear,
    output: Linear,
}

impl Network for OnlyTokens {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        let board = self.board.forward_with(inputs, |tokens| self.inserted.forward(tokens));
        Outputs::new(self.output.forward(board.narrow(1, 1, 32)))
    }
}

#[test]
fn a_layer_inserted_before_the_pooling_learns() {
    // Only the inserted layer has a gradient, so it alone can find the way to the food.
    let network = |layers: &mut Layers| OnlyTokens {
        board: BoardEmbedding::joined(layers, 1, 16).no_grad(),
        inserted: layers.linear(16, 16),
        output: layers.linear(32, 8).no_grad(),
    };
    let settings = "algorithm=pqn env={observation='board',rewards={food=1}} gamma=0.7 games_at_once=64 \
        shards=2 pqn.batch=128 optimizer.learning_rate=0.005 exploration={start=0.1,end=0.1}";
    let builder = Trainer::builder(config(&format!("{DUEL} {settings}")), duel()).agents(agent);
    let mut trainer = builder.network("only-tokens", network).build().unwrap();
    let food = |trainer: &Trainer<Duel>| {
        let (duel, agent) = (duel(), trainer.agent());
        let games = snake_eval::Match::new(&duel, &agent).against(&snake_agents::Random).games(400);
        games.summary().unwrap().mean_food
    };
    let (first, before) = (trainer.model(), food(&trainer));
    while trainer.advance().unwrap() < 200_000 {}
    for ((name, _, old), (.., new)) in first.tensors().zip(trainer.model().tensors()) {
        assert_eq!(old != new, name.starts_with("inserted."), "{name}");
    }
    let after = food(&trainer);
    assert!(after > 1.5 * before, "{before} food a game, then {after}");
}

#[test]
fn a_network_of_the_wrong_shape_is_refused() {
    let refusal = |changes, outputs| builder(changes, outputs).build().err().unwrap().to_string();
    assert!(refusal("", 4).contains("[2, 4] where [2, 8] is needed"));
    assert!(refusal("algorithm=ppo", 8).contains("with_values"));
}

#[test]
fn advancing_learns_what_a_whole_run_learns() {
    let source = trained(&format!("{DUEL} seed=5"));
    let changes = format!(
        "{DUEL} league={{self_play=1,refresh_every=100,focus=1}} init={}",
        source.path().display()
    );
    let mut trainer = Trainer::builder(config(&changes), duel()).agents(agent).build().unwrap();
    assert_eq!(weights(&trainer.model()), weights(&Model::load(source.path()).unwrap()));
    while trainer.advance().unwrap() < 1500 {}
    assert_eq!(trainer.model().to_bytes(), last_model(trained(&changes).path()).to_bytes());
    assert!(Config::default().validate().is_ok());
}

#[test]
fn a_policy_samples_from_the_games_own_stream() {
    use snake_agents::Agent;
    let agent = Trainer::builder(config(&format!("{DUEL} algorithm=ppo")), duel())
        .agents(agent)
        .build()
        .unwrap()
        .agent();
    let game = Game::start(duel(), 1);
    let moves = |temperature| {
        let mut agent = agent.clone().with_temperature(temperature).unwrap();
        (0..40)
            .map(|seed| agent.choose(game.position(), &mut Rng::new(seed)).unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(moves(1.0), moves(1.0));
    assert_eq!(snake_env::Moves::from_iter(moves(1.0)), game.position().safe_moves());
    assert_eq!(snake_env::Moves::from_iter(moves(0.0)).len(), 1);
}
