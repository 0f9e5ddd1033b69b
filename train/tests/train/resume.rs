//! Runs repeat exactly: at any thread count, and across interruptions.

use std::fs;
use std::path::Path;

use snake_train::{Error, Model, RunFolder};

use crate::support::{DUEL, SOLO, config, mangled, train, train_until};

/// The models, and the logs without their timings.
fn results(run: &Path) -> Vec<Vec<u8>> {
    let without_timings = |text: String| {
        let header: Vec<bool> =
            text.lines().next().unwrap().split(',').map(|name| name.contains("second")).collect();
        let cells = text
            .lines()
            .flat_map(|line| line.split(',').zip(&header))
            .filter(|(_, is_timing)| !**is_timing);
        cells.map(|(cell, _)| cell).collect::<Vec<_>>().join(",").into_bytes()
    };
    let logs = ["train.csv", "eval.csv", "opponents.csv"]
        .into_iter()
        .flat_map(|name| fs::read_to_string(run.join(name)));
    let models =
        ["best.safetensors", "last.safetensors"].map(|name| fs::read(run.join(name)).unwrap());
    logs.map(without_timings).chain(models).collect()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn an_interrupted_run_on_other_threads_equals_a_whole_one() {
    let league =
        "league={self_play=1,past=1,snapshots=2,snapshot_every=300,refresh_every=150,focus=1}";
    let aids = "teacher={agent='random',steps=900} rewinds={share=0.7,moves=3}";
    let exploiters = "league={exploiters=1,exploiter_every=390,exploiter_steps=200,\
        exploiter_styles=[{opponents='untrained',gamma=0.5},{}]}";
    let self_play = "league.both_seats=3 starts={random=2,ring=1,cut=9,rules=[{rows=9}]} \
        shaping={start=1,end=0} env.observation=board optimizer={muon=true,average=40} \
        network={embedding=16,hidden=[16],join_tokens=true,messages=4}";
    let cases = [
        format!("{DUEL} {league} dqn.prioritized=true"),
        format!("{DUEL} {league} algorithm=pqn env.observation=window"),
        format!("{DUEL} env.observation=grid"),
        format!("{DUEL} env.observation=planes optimizer.muon=true network.hidden=[16,16]"),
        format!("{SOLO} env.observation=grid network.channels=[2]"),
        format!("{DUEL} {league} {aids} algorithm=ppo env.observation=board rewinds.swap=0.5"),
        format!("{DUEL} {exploiters} {aids} env.observation=board"),
        format!("{SOLO} {aids} algorithm=ppo"),
        format!("{DUEL} {self_play} algorithm=ppo sample_share=0.5 ppo.target_entropy=0.3"),
        format!("{DUEL} {self_play} {aids} advantage_learning=0.9 dqn.prioritized=true"),
    ];
    for case in cases {
        let (whole, pieces) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let config = config(&case);
        on_threads(1, || train(whole.path(), &config));
        for (threads, stop_at) in [(2, 10), (3, 390), (2, 390), (4, 1111)] {
            assert!(
                on_threads(threads, || train_until(pieces.path(), &config, stop_at))
                    .unwrap()
                    .is_none()
            );
            // Whatever was logged after the checkpoint must go.
            fs::write(pieces.path().join("train.csv"), "step;seconds\n1;half a ro").unwrap();
        }
        on_threads(2, || train(pieces.path(), &config));
        assert!(results(whole.path()) == results(pieces.path()), "{case}");
    }
}

#[test]
fn another_seed_gives_other_weights() {
    let [first, second] = [1, 2].map(|seed| {
        let folder = tempfile::tempdir().unwrap();
        train(folder.path(), &config(&format!("{SOLO} seed={seed}")));
        fs::read(folder.path().join("last.safetensors")).unwrap()
    });
    assert!(first != second);
}

#[test]
fn the_weights_depend_neither_on_extending_a_run_nor_on_its_log() {
    let league = "league={self_play=1,past=1,snapshot_every=300,refresh_every=250,focus=1}";
    let (long, extended) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    train(long.path(), &config(&format!("{DUEL} {league} log_every=70")));
    train(extended.path(), &config(&format!("{DUEL} {league} steps=650")));
    assert_eq!(train(extended.path(), &config(&format!("{DUEL} {league}"))).steps, 1505);
    assert!(results(long.path()).last() == results(extended.path()).last());
}

#[test]
fn a_folder_is_never_shared_or_overwritten() {
    let (folder, config) = (tempfile::tempdir().unwrap(), config(SOLO));
    let held = RunFolder::create(folder.path(), &config).unwrap();
    assert!(RunFolder::open(folder.path()).unwrap_err().to_string().contains("another process"));
    drop(held);
    assert!(
        RunFolder::create(folder.path(), &config).unwrap_err().to_string().contains("not empty")
    );
    assert_eq!(RunFolder::open(folder.path()).unwrap().1, config);
}

#[test]
fn a_failed_write_leaves_the_last_checkpoint_whole() {
    let (whole, folder, config) =
        (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), config(SOLO));
    train_until(folder.path(), &config, 300).unwrap();
    let obstacle = folder.path().join("checkpoint.bin.snake-arena-partial");
    fs::create_dir(&obstacle).unwrap();
    assert!(matches!(train_until(folder.path(), &config, 900), Err(Error::Write { .. })));
    fs::remove_dir(&obstacle).unwrap();
    train(folder.path(), &config);
    train(whole.path(), &config);
    assert!(results(whole.path()) == results(folder.path()));
}

#[test]
fn a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_model() {
    let folder = tempfile::tempdir().unwrap();
    let layers = format!("network.hidden=[{}]", ["64"; 24].join(","));
    let reckless =
        config(&format!("{SOLO} {layers} optimizer={{learning_rate=1,max_gradient_norm=1e6}}"));
    assert!(matches!(train_until(folder.path(), &reckless, u64::MAX), Err(Error::Diverged { .. })));
    assert_eq!(Model::load(&folder.path().join("last.safetensors")).unwrap().info().steps, 0);
}

#[test]
fn a_mangled_checkpoint_is_an_error() {
    let (folder, config) = (tempfile::tempdir().unwrap(), config(DUEL));
    train_until(folder.path(), &config, 200).unwrap();
    let path = folder.path().join("checkpoint.bin");
    let good = fs::read(&path).unwrap();
    for bad in mangled(&good, 200, 300).filter(|bad| *bad != good) {
        fs::write(&path, bad).unwrap();
        assert!(
            train_until(folder.path(), &config, 0)
                .unwrap_err()
                .to_string()
                .contains("checkpoint.bin")
        );
    }
}

#[test]
fn a_checkpoint_of_other_settings_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    train_until(folder.path(), &config(DUEL), 200).unwrap();
    for change in [
        "network.hidden=[9]",
        "shards=2",
        "games_at_once=9",
        "dqn.replay=400",
        "rules.target=5",
        "league.past=1",
    ] {
        let error =
            train_until(folder.path(), &config(&format!("{DUEL} {change}")), 0).unwrap_err();
        assert!(matches!(error, Error::Input(_)), "{change}: {error}");
    }
}
