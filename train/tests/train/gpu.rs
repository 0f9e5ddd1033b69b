//! Runs on a GPU, and between it and the CPU. `scripts/check-gpu.sh` runs these.
#![cfg(any(feature = "wgpu", feature = "cuda"))]

use std::ops::ControlFlow;
use std::path::Path;

use snake_agents::Random;
use snake_env::{AnyRules, Duel, Game, Position, RandomStarts, Rng, Solo, Starts};
use snake_train::config::parse_table;
use snake_train::{
    Config, Device, Event, Model, NeuralAgent, Observed, Report, RunFolder, Trainer,
};

/// About 120 updates of a small residual network.
const SETTINGS: &str = r#"
    game = "solo"
    rules = { rows = 4, columns = 4, start_length = 2, starvation_limit = 16 }
    steps = 8000
    gamma = 0.8
    games_at_once = 64
    shards = 1
    env = { observation = "grid", rewards = { food = 1 } }
    network = { channels = [8], blocks = 1, readout = "head", hidden = [32], dueling = true }
    optimizer = { learning_rate = 0.01, decay_steps = 8000, decay_to = 0.1 }
    exploration = { start = 1, end = 0.1, steps = 4000 }
    dqn = { replay = 8000, warmup = 256, batch = 64, update_every = 64, target_every = 10, n_step = 2, double = false }
    eval = { every = 1e6, games = 1, final_games = 32 }
"#;

fn gpu() -> Device {
    let built_in = if cfg!(feature = "wgpu") { "wgpu" } else { "cuda" };
    std::env::var("SNAKE_TEST_DEVICE").as_deref().unwrap_or(built_in).parse().unwrap()
}

fn config(steps: u64) -> Config {
    let mut config = Config::from_table(parse_table(SETTINGS).unwrap()).unwrap();
    config.steps = steps;
    config
}

fn template() -> Solo {
    let Ok(AnyRules::Solo(rules)) = config(1).rules() else { panic!("the game is solo") };
    Solo::new(rules).unwrap()
}

/// Starts or resumes the run in `path`, and stops it at step `stop_at` if it gets that far.
fn train(path: &Path, steps: u64, device: Device, stop_at: u64) -> Option<Report> {
    let folder = match path.join("config.toml").exists() {
        true => RunFolder::open(path).unwrap().0,
        false => RunFolder::create(path, &config(steps)).unwrap(),
    };
    let trainer = Trainer::builder(config(steps), template()).device(device).build().unwrap();
    let observe = |event: Event<'_>| match event {
        Event::Stepped(step) if step >= stop_at => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    trainer.run(&folder, observe).unwrap()
}

/// Checks that the run's last model values moves alike on both devices, and returns those values.
fn values_on_both(path: &Path) -> Vec<f32> {
    let model = Model::load(&path.join("last.safetensors")).unwrap();
    let [on_cpu, on_gpu] = [Device::default(), gpu()].map(|device| {
        let agent = NeuralAgent::new(&model, &template(), &device).unwrap();
        let values = |seed| agent.move_values(Game::start(template(), seed).position());
        (0..4).flat_map(values).flatten().collect::<Vec<f32>>()
    });
    let is_close = on_cpu.iter().zip(&on_gpu).all(|(cpu, gpu)| (cpu - gpu).abs() < 1e-2);
    assert!(is_close, "{on_cpu:?} on the CPU, but {on_gpu:?}");
    on_cpu
}

#[test]
fn a_short_run_learns() {
    let food = |steps, device| {
        let folder = tempfile::tempdir().unwrap();
        train(folder.path(), steps, device, u64::MAX).unwrap().results[0].summary.mean_food
    };
    let (before, after) = (food(1, Device::default()), food(8000, gpu()));
    println!("mean food: {before:.2} untrained, {after:.2} trained");
    assert!(after > before + 1.5);
}

#[test]
fn every_learner_trains_the_board_network() {
    for algorithm in ["dqn", "pqn", "ppo"] {
        let board = "env.observation = 'board' \n network = { channels = [], blocks = 0, readout = 'flatten', embedding = 16 }";
        let config =
            config(2048).with_settings(&format!("algorithm = '{algorithm}' \n {board}")).unwrap();
        let mut trainer = Trainer::builder(config, template()).device(gpu()).build().unwrap();
        let before = trainer.policy().weights().to_vec();
        while trainer.advance().unwrap() < 1024 {}
        let after = trainer.policy().weights();
        assert!(after != before && after.iter().all(|weight| weight.is_finite()), "{algorithm}");
    }
}

/// Each tensor's gradient for one loss, and the outputs, on the CPU and on the GPU.
#[test]
fn values_and_gradients_agree_with_the_cpus() {
    // Tensor cores round what they multiply to 10 bits.
    let tolerance = if gpu().to_string() == "cuda" { 2e-2 } else { 1e-4 };
    for settings in [
        "env.observation = 'moves' \n network = { hidden = [32, 16], dueling = true, layer_norm = true }",
        "env.observation = 'window' \n network = { channels = [8], hidden = [32] }",
        "env.observation = 'grid' \n network = { channels = [8], blocks = 2, readout = 'head', hidden = [32] }",
        "env.observation = 'board' \n network = { embedding = 70, token = 107, hidden = [16] }",
        "env.observation = 'board' \n network = { embedding = 24, token = 12, join_tokens = true, messages = 41 }",
    ] {
        let config = Config::default()
            .with_settings("rules = { rows = 7, columns = 9 } \n dqn.replay = 2000")
            .unwrap();
        let config = config.with_settings(settings).unwrap();
        let Ok(AnyRules::Duel(rules)) = config.rules() else { panic!("the game is the duel") };
        let [expected, found] = [Device::default(), gpu()].map(|device| {
            let (duel, mut rng) = (Duel::new(rules).unwrap(), Rng::new(1));
            let builder = Trainer::builder(config.clone(), duel.clone()).device(device);
            let agent = builder.agents(|_| Ok(Box::new(Random))).build().unwrap().agent();
            let sample = |_| {
                let (position, encoder) = (RandomStarts.draw(&duel, &mut rng), agent.encoder());
                let mut compact = vec![0; encoder.compact_len()];
                let (_, mask) = encoder.observe(&position, position.mover(), &mut compact);
                (compact, mask, mask.pick(&mut rng))
            };
            let samples: Vec<_> = (0..45).map(sample).collect();
            let (observed, actions): (Vec<_>, Vec<_>) = samples
                .iter()
                .map(|(compact, mask, action)| (Observed { compact, mask: *mask }, *action))
                .unzip();
            let pass = agent.policy().track(&observed);
            let sums = pass.backward((pass.scores_of(&actions) - 1.0).square().mean()).sums;
            let numbers = sums.into_iter().map(|sum| pass.numbers(&sum.reshape([-1])));
            numbers.chain([agent.policy().predict_actions(&observed, &actions)]).collect::<Vec<_>>()
        });
        for (expected, found) in expected.into_iter().zip(found) {
            let largest = expected.iter().fold(0.0f32, |top, number| top.max(number.abs()));
            let is_close = |(cpu, gpu): (&f32, f32)| (cpu - gpu).abs() < tolerance * largest;
            assert!(expected.iter().zip(found).all(is_close), "{settings}");
        }
    }
}

#[test]
fn runs_and_their_models_move_between_devices() {
    let folder = tempfile::tempdir().unwrap();
    let mut previous = Vec::new();
    for (device, stop_at) in [(Device::default(), 512), (gpu(), 768), (Device::default(), 1024)] {
        assert!(train(folder.path(), 8000, device.clone(), stop_at).is_none());
        assert_eq!(RunFolder::device(folder.path()).unwrap().adapter(), device.adapter());
        let model = Model::load(&folder.path().join("last.safetensors")).unwrap();
        assert_eq!(model.info().steps, stop_at);
        let values = values_on_both(folder.path());
        assert_ne!(values, previous, "each device changes the weights");
        previous = values;
    }
}
