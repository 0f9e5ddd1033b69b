//! Model files, and runs that start from one.

use std::fs;

use snake_agents::Greedy;
use snake_env::{Duel, Env, EnvSettings, Game, Observation, Position, Solo, SoloRules};
use snake_train::{Device, Model, NeuralAgent};

use crate::support::{DUEL, SOLO, config, mangled, train, train_until};

fn trained(changes: &str) -> Model {
    let folder = tempfile::tempdir().unwrap();
    train(folder.path(), &config(&format!("{changes} steps=100")));
    Model::load(folder.path()).unwrap()
}

#[test]
fn a_model_survives_a_round_trip_and_plays_on_other_boards() {
    let model = trained(DUEL);
    let copy = Model::from_bytes(&model.to_bytes()).unwrap();
    let game = Game::start(Duel::default(), 3);
    let values = |model| {
        NeuralAgent::new(model, game.position(), &Device::default())
            .unwrap()
            .move_values(game.position())
    };
    assert_eq!(values(&model), values(&copy));
    assert_eq!(values(&model).iter().flatten().count(), 2, "white starts against the wall");
}

#[test]
fn a_model_refuses_another_game_and_a_grid_model_another_board() {
    let model = trained(&format!("{SOLO} env.observation=grid"));
    let cpu = Device::default();
    assert!(
        NeuralAgent::new(&model, &Duel::default(), &cpu)
            .unwrap_err()
            .to_string()
            .contains("plays solo")
    );
    let larger = Solo::new(SoloRules::default()).unwrap();
    assert!(NeuralAgent::new(&model, &larger, &cpu).unwrap_err().to_string().contains("4×5"));
}

#[test]
fn a_mangled_model_is_an_error_or_keeps_its_weights() {
    let good = trained(SOLO).to_bytes();
    let weights = &good[good.len() - 1000..];
    let mut refused = 0;
    for bad in mangled(&good, 3000, 900) {
        match Model::from_bytes(&bad) {
            Ok(model) => assert!(model.to_bytes().ends_with(weights)),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 2700, "{refused}");
}

#[test]
fn a_later_format_asks_for_a_newer_program() {
    let bytes = trained(SOLO).to_bytes();
    let at = bytes.windows(10).position(|window| window == br#"format\":1"#).unwrap();
    let later = [&bytes[..at + 9], b"2", &bytes[at + 10..]].concat();
    assert!(Model::from_bytes(&later).unwrap_err().to_string().contains("newer"));
}

#[test]
fn a_run_can_start_from_a_models_weights() {
    let (source, target) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    train(source.path(), &config(SOLO));
    let mut continued = config(&format!("{SOLO} seed=9"));
    continued.init = Some(source.path().into());
    train_until(target.path(), &continued, 1).unwrap();
    let [before, after] =
        [source.path().join("best.safetensors"), target.path().join("last.safetensors")]
            .map(|path| fs::read(path).unwrap());
    assert!(after.ends_with(&before[before.len() - 1000..]));
}

#[test]
fn a_sum_of_rows_equals_a_plain_linear_layer_on_the_planes() {
    for layers in ["[]", "[24,8]"] {
        let model = trained(&format!("{DUEL} env.observation=planes network.hidden={layers}"));
        let agent = NeuralAgent::new(&model, &Duel::default(), &Device::default()).unwrap();
        let settings = EnvSettings::default().with_observation(Observation::Planes);
        let mut env = Env::against(Duel::default(), settings, Greedy).unwrap();
        let mut highest = 0.0f32;
        for _ in 0..60 {
            // A position is read as a list of indices, and floats by a product of matrices.
            let planes = Vec::from_iter(env.observation().iter().copied());
            let plain = agent.predict_observed(&planes, &[env.mask()])[0];
            let summed = agent.move_values(env.position());
            for action in env.mask().iter() {
                let on_board = env.observer().board_move(env.position(), env.seat(), action);
                let difference = summed[on_board.index()].unwrap() - plain.score(action);
                assert!(difference.abs() < 1e-6 && plain.score(action) != 0.0, "{difference}");
            }
            highest = planes.into_iter().fold(highest, f32::max);
            if env.step(plain.best()).1.is_last() {
                env.reset(1);
            }
        }
        assert!(highest > 1.0, "no cell counted two things");
    }
}
