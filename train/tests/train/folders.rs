//! A run's folder never loses results, and never passes a wrong one off as right.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use snake_env::{Duel, GameKind};
use snake_train::{Config, Device, Error, Event, Model, RunFolder, Trainer};

use crate::support::{
    SOLO, agent, column, config, last_model, train, train_until, trained, weights,
};

fn contents(folder: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = files.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
    files.sort();
    files
}

#[test]
fn results_without_a_checkpoint_are_refused_and_left_alone() {
    let (finished, stopped, foreign) =
        (trained(SOLO), tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    train_until(stopped.path(), &config(SOLO), 300).unwrap();
    for run in [&finished, &stopped] {
        fs::remove_file(run.path().join("checkpoint.bin")).unwrap();
    }
    fs::write(foreign.path().join("config.toml"), "steps = 100").unwrap();
    fs::write(foreign.path().join("train.csv"), "epoch,loss\n1,0.5\n").unwrap();
    for folder in [finished, stopped, foreign] {
        let before = contents(folder.path());
        let error = RunFolder::open(folder.path()).unwrap_err();
        assert!(
            matches!(error, Error::Input(_)) && error.to_string().contains("--from"),
            "{error}"
        );
        assert!(contents(folder.path()) == before);
    }
}

#[test]
fn a_run_that_died_before_its_first_checkpoint_starts_again() {
    let (folder, config) = (tempfile::tempdir().unwrap(), config(SOLO));
    let obstacle = folder.path().join("checkpoint.bin.snake-arena-partial");
    drop(RunFolder::create(folder.path(), &config).unwrap());
    fs::create_dir(&obstacle).unwrap();
    train_until(folder.path(), &config, 900).unwrap_err();
    fs::remove_dir(&obstacle).unwrap();
    assert!(column(folder.path(), "train.csv", "step").len() > 2);
    train(folder.path(), &config);
    assert_eq!(weights(&last_model(folder.path())), weights(&last_model(trained(SOLO).path())));
}

#[test]
fn the_checkpoint_of_another_run_is_refused() {
    for change in ["seed=2", "optimizer.learning_rate=0.002"] {
        let (own, other) = (trained(SOLO), trained(&format!("{SOLO} {change}")));
        fs::copy(other.path().join("checkpoint.bin"), own.path().join("checkpoint.bin")).unwrap();
        let before = contents(own.path());
        let error = train_until(own.path(), &config(SOLO), 0).unwrap_err();
        assert!(
            matches!(error, Error::Input(_)) && error.to_string().contains("another run"),
            "{error}"
        );
        assert!(contents(own.path()) == before);
    }
}

#[test]
fn before_the_first_evaluation_the_best_model_is_the_latest() {
    let folder = tempfile::tempdir().unwrap();
    train_until(folder.path(), &config(SOLO), 300).unwrap();
    assert_eq!(
        Model::load(folder.path()).unwrap().to_bytes(),
        last_model(folder.path()).to_bytes()
    );
}

#[test]
fn a_divergence_in_the_last_update_is_noticed() {
    let layers = format!("network.hidden=[{}]", ["128"; 32].join(","));
    let reckless =
        format!("{SOLO} {layers} algorithm=pqn pqn.batch=1000 steps=1 optimizer.learning_rate=1");
    let folder = tempfile::tempdir().unwrap();
    let result = train_until(folder.path(), &config(&reckless), u64::MAX);
    assert!(matches!(result, Err(Error::Diverged { .. })), "{result:?}");
    assert!(!folder.path().join("best.safetensors").exists());
}

#[test]
fn a_run_stops_in_the_middle_of_an_evaluation_and_does_it_on_resuming() {
    let (folder, mut config) =
        (tempfile::tempdir().unwrap(), Config::new(GameKind::Duel).with_steps(1));
    (config.eval.games, config.eval.final_games) = (1_000_000, 2);
    let trainer = Trainer::new(config.clone(), Duel::default(), Device::default(), agent).unwrap();
    let began = Instant::now();
    let stop = |event: Event<'_>| match event {
        Event::Stepped(_) if began.elapsed() > Duration::from_millis(100) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    assert!(
        trainer.run(&RunFolder::create(folder.path(), &config).unwrap(), stop).unwrap().is_none()
    );
    assert!(column(folder.path(), "eval.csv", "games").is_empty());
    config.eval.games = 2;
    train(folder.path(), &config);
    assert_eq!(column(folder.path(), "eval.csv", "games"), ["2"]);
}
