//! Runs stored in format 1 must open whole in every later release.

use std::fs;
use std::path::Path;

use snake_env::{Game, TurnBased, with_game};
use snake_train::{Device, Model, NeuralAgent, RunFolder};

use crate::support::{curve, last_model, train, train_until, weights};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

#[test]
fn stored_runs_resume_with_their_curves() {
    for name in ["duel-run-v1", "solo-run-v1"] {
        let (stored, copy) = (Path::new(FIXTURES).join(name), tempfile::tempdir().unwrap());
        for file in ["config.toml", "checkpoint.bin"] {
            fs::copy(stored.join(file), copy.path().join(file)).unwrap();
        }
        let mut config = RunFolder::open(copy.path()).unwrap().1;
        config.steps += 20;
        assert_eq!(train(copy.path(), &config).steps, 60);
        for file in ["train.csv", "eval.csv"] {
            let [before, after] =
                [&stored, copy.path()].map(|run| fs::read_to_string(run.join(file)).unwrap());
            // The duel's last model also plays the one that the run had finished with.
            let rows = 4 + usize::from((name, file) == ("duel-run-v1", "eval.csv"));
            assert!(
                after.starts_with(&before) && after.lines().count() == rows,
                "{name}/{file}:\n{after}"
            );
        }
    }
}

fn first_values<P: TurnBased>(model: &Model, template: P) -> Vec<f32> {
    let agent = NeuralAgent::new(model, &template, &Device::default()).unwrap();
    agent.move_values(Game::start(template, 1).position()).into_iter().flatten().collect()
}

#[test]
fn stored_models_keep_their_values() -> Result<(), snake_env::Error> {
    for (name, expected) in
        [("duel-run-v1", [0.067871, 0.06173]), ("solo-run-v1", [-0.011467, -0.006986])]
    {
        let model = Model::load(&Path::new(FIXTURES).join(name))?;
        let values = with_game!(model.info().rules, |template| first_values(&model, template));
        assert_eq!(values.len(), expected.len());
        assert!(
            values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-5),
            "{name}: {values:?}"
        );
    }
    Ok(())
}

/// A copy of the stored run `name`, trained on to `steps`.
fn resumed(name: &str, steps: u64) -> tempfile::TempDir {
    let (stored, copy) = (Path::new(FIXTURES).join(name), tempfile::tempdir().unwrap());
    for file in fs::read_dir(stored).unwrap().flatten() {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    let config = RunFolder::open(copy.path()).unwrap().1.with_steps(steps);
    assert_eq!(train(copy.path(), &config).steps, steps);
    copy
}

/// The release that wrote each run resumed it to `resumed.safetensors`. Without their optimiser's
/// state, the weights would be off by several times the tolerance.
#[test]
fn stored_runs_resume_to_the_weights_that_their_own_releases_reached() {
    for (name, steps) in
        [("league-run-v1", 320), ("muon-ppo-v3", 896), ("grid-dqn-v3", 96), ("grid-dqn-v4", 96)]
    {
        let reached = Path::new(FIXTURES).join(name).join("resumed.safetensors");
        let (expected, found) =
            (Model::load(&reached).unwrap(), last_model(resumed(name, steps).path()));
        let errors =
            weights(&found).into_iter().zip(weights(&expected)).map(|(a, b)| (a - b).abs());
        let largest = errors.fold(0.0, f32::max);
        assert!(largest < 1e-3, "{name}: {largest}");
    }
}

#[test]
fn a_stored_self_play_run_learns_on_from_its_replay_memory() {
    let run = resumed("self-play-dqn-v3", 960);
    let [updates, errors] = ["updates", "td_error"].map(|column| curve(run.path(), column));
    assert_eq!(updates, [16.0, 36.0, 56.0]);
    assert!((errors[2] / errors[1] - 1.0).abs() < 0.5, "{errors:?}");
}

#[test]
fn interrupted_runs_of_the_second_release_go_on_from_their_weights_with_their_schedules() {
    for (name, aid) in [("taught-dqn-v2", "teacher_weight"), ("league-ppo-v2", "rewound_episodes")]
    {
        let (stored, copy) = (Path::new(FIXTURES).join(name), tempfile::tempdir().unwrap());
        for file in ["config.toml", "checkpoint.bin", "run-id.json"] {
            fs::copy(stored.join(file), copy.path().join(file)).unwrap();
        }
        let mut config = RunFolder::open(copy.path()).unwrap().1;
        let snapshot = weights(&last_model(&stored));
        assert!(train_until(copy.path(), &config, 0).unwrap().is_none());
        let moved = weights(&last_model(copy.path())).into_iter().zip(snapshot);
        assert!(moved.map(|(now, then)| (now - then).abs()).all(|change| change < 0.01), "{name}");

        config.steps = 8000;
        assert_eq!(train(copy.path(), &config).steps, 8000);
        for file in ["train.csv", "eval.csv", "opponents.csv"] {
            let [before, after] =
                [&stored, copy.path()].map(|run| fs::read_to_string(run.join(file)).unwrap());
            assert!(after.starts_with(&before) && after.len() > before.len(), "{name}/{file}");
        }
        let [steps, rates, aid] =
            ["step", "learning_rate", aid].map(|column| curve(copy.path(), column));
        assert!(steps.iter().zip(rates).all(|(&step, rate)| (rate == 2e-5) == (step >= 6000.0)));
        assert!(aid[10] > 0.0, "{name}");
    }
}
