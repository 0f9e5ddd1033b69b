//! A run's folder never loses results, and never passes a wrong one off as right.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use snake_env::{Duel, GameKind, Position, Solo};
use snake_train::{Config, Error, Event, Model, RunFolder, Trainer};

use crate::support::{
    DUEL, SOLO, agent, column, config, curve, last_model, train, train_until, trained, weights,
};

fn contents(folder: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.is_file());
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
    let trainer = Trainer::builder(config.clone(), Duel::default()).agents(agent).build().unwrap();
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

#[test]
fn a_resumed_run_refuses_another_setting_by_name_and_takes_harmless_ones() {
    let folder = tempfile::tempdir().unwrap();
    train_until(folder.path(), &config(DUEL), 600).unwrap();
    let before = contents(folder.path());
    for (change, named) in [
        ("gamma=0.5", "`gamma` was 0.99 and is now 0.5"),
        ("eval.opponents=random", r#"`eval.opponents` was ["greedy"] and is now ["random"]"#),
        ("opponents=['random','greedy']", "`opponents` was"),
        ("teacher.agent=greedy", "`teacher.agent` was unset"),
        ("optimizer.decay_steps=100%", "`optimizer.decay_steps` was 10000000"),
    ] {
        let error = train_until(folder.path(), &config(&format!("{DUEL} {change}")), 0);
        let message = error.unwrap_err().to_string();
        assert!(message.contains(named) && message.contains("--from"), "{message}");
        assert!(contents(folder.path()) == before);
    }
    let harmless = "steps=2100 optimizer.decay_steps=100% log_every=7 eval.games=2 ppo.clip=0.5";
    assert_eq!(train(folder.path(), &config(&format!("{DUEL} {harmless}"))).steps, 2100);
}

#[test]
fn an_extended_run_takes_its_schedules_up_again() {
    let spans = "optimizer.decay_steps=100% teacher={agent='greedy',steps=75%} log_every=70 \
        algorithm=pqn pqn.rollout=1";
    let run = trained(&format!("{SOLO} {spans} steps=140"));
    train(run.path(), &config(&format!("{SOLO} {spans} steps=560")));
    assert_eq!(curve(run.path(), "learning_rate")[..4], [0.00051, 0.00002, 0.0006325, 0.00051]);
    assert_eq!(curve(run.path(), "teacher_weight")[1..3], [0.0, 0.5]);
}

#[test]
fn evenly_spaced_models_are_kept_across_a_crash_and_an_extension() {
    let folder = tempfile::tempdir().unwrap();
    let run_of =
        |steps| config(&format!("{SOLO} algorithm=pqn pqn.rollout=1 keep_models=4 steps={steps}"));
    let kept = || {
        let step = |entry: std::io::Result<fs::DirEntry>| {
            let path = entry.unwrap().path();
            let step = Model::load(&path).unwrap().info().steps;
            assert!(path.ends_with(format!("{step}.safetensors")));
            step
        };
        let mut steps: Vec<_> =
            fs::read_dir(folder.path().join("models")).unwrap().map(step).collect();
        steps.sort_unstable();
        steps
    };
    let checkpoint = folder.path().join("checkpoint.bin");
    train_until(folder.path(), &run_of(280), 100).unwrap();
    let early = fs::read(&checkpoint).unwrap();
    train_until(folder.path(), &run_of(280), 250).unwrap();
    fs::write(&checkpoint, early).unwrap();
    train_until(folder.path(), &run_of(280), 0).unwrap();
    assert_eq!(kept(), [70]);
    train(folder.path(), &run_of(280));
    assert_eq!(kept(), [70, 140, 210, 280]);
    train_until(folder.path(), &run_of(560), 300).unwrap();
    assert_eq!(kept(), [70, 140, 210, 280]);
    train(folder.path(), &run_of(560));
    assert_eq!(kept(), [140, 280, 420, 560]);
    let last = Model::load(&folder.path().join("models/560.safetensors")).unwrap();
    assert_eq!(last.to_bytes(), last_model(folder.path()).to_bytes());
}

/// A folder in its place fails every write, as a file does that Excel holds.
#[test]
fn a_curve_that_cannot_be_written_for_a_while_loses_no_row() {
    let all = column(trained(SOLO).path(), "train.csv", "step");
    for (free_at, file, warnings) in [(900, "train.csv", 0), (u64::MAX, "train.latest.csv", 1)] {
        let (run, config) = (tempfile::tempdir().unwrap(), config(SOLO));
        let (folder, held) =
            (RunFolder::create(run.path(), &config).unwrap(), run.path().join("train.csv"));
        let excel = |event: Event<'_>| {
            match event {
                Event::Stepped(step) if step >= free_at => _ = fs::remove_dir(&held),
                Event::Stepped(350..) if held.is_file() => {
                    fs::remove_file(&held).and_then(|()| fs::create_dir(&held)).unwrap()
                }
                _ => {}
            }
            ControlFlow::Continue(())
        };
        let snake_env::AnyRules::Solo(rules) = config.rules().unwrap() else { panic!() };
        let trainer = Trainer::builder(config, Solo::new(rules).unwrap()).build().unwrap();
        assert!(trainer.run(&folder, excel).unwrap().is_some());
        assert_eq!(column(run.path(), file, "step"), all);
        assert_eq!(folder.stale_curves().len(), warnings);
    }
}

#[test]
fn fine_tuning_that_does_harm_keeps_the_starting_model_as_its_best() {
    let judged = "eval={games=100,every=100%}";
    let source =
        trained(&format!("{SOLO} {judged} teacher.agent=greedy optimizer.learning_rate=0.02"));
    let harmful = "env.rewards.food=-5 optimizer.learning_rate=0.05 steps=3500";
    let run = trained(&format!("{SOLO} {judged} {harmful} init={}", source.path().display()));
    assert_eq!(column(run.path(), "eval.csv", "step"), ["0", "3500"]);
    let [start, best] = [&source, &run].map(|run| weights(&Model::load(run.path()).unwrap()));
    assert_eq!(start, best);
}

#[test]
fn a_dead_judge_stops_the_run_before_it_scores() {
    let folder = tempfile::tempdir().unwrap();
    let error = train_until(
        folder.path(),
        &config(&format!("{DUEL} eval.opponents=['greedy','dead']")),
        u64::MAX,
    );
    let message = error.unwrap_err().to_string();
    assert!(message.contains("`dead`") && message.contains("never started"), "{message}");
    assert!(column(folder.path(), "eval.csv", "score").is_empty());
    assert!(!folder.path().join("result.json").exists());
}
