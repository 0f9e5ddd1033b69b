//! The mix of training opponents.

use crate::support::{DUEL, column, config, curve, last_model, train, train_until, trained};

/// The last share of each opponent.
fn shares(changes: &str) -> Vec<(String, f64)> {
    let folder = tempfile::tempdir().unwrap();
    train(
        folder.path(),
        &config(&format!(
            "{DUEL} steps=30000 log_every=3000 league.refresh_every=3000 eval.every=1e6 dqn.warmup=1e6 {changes}"
        )),
    );
    let text = std::fs::read_to_string(folder.path().join("opponents.csv")).unwrap();
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    let last = rows.iter().filter(|row| row[0] == rows[rows.len() - 1][0]);
    last.map(|row| (row[2].to_owned(), row[5].parse().unwrap())).collect()
}

#[test]
fn a_fixed_mix_follows_the_weights() {
    let expected = [
        ("greedy", 0.125),
        ("random", 0.125),
        ("self", 0.5),
        ("snapshot-21000", 0.125),
        ("snapshot-28000", 0.125),
    ];
    assert_eq!(
        shares(
            "league={self_play=4,past=2,snapshots=2,snapshot_every=7000} algorithm=pqn pqn.rollout=1"
        ),
        expected.map(|(name, share)| (name.to_owned(), share))
    );
}

#[test]
fn with_focus_the_opponent_that_wins_more_is_drawn_more() {
    let shares = shares("league.focus=3");
    assert!(shares[0].0 == "greedy" && shares[0].1 > 0.55, "{shares:?}");
}

#[test]
fn exploiters_join_the_mix_once_they_are_trained() {
    for inherits in [false, true] {
        let run = trained(&format!(
            "{DUEL} league={{exploiters=2,exploiter_every=500,exploiter_steps=100,exploiter_inherits={inherits}}}"
        ));
        let [names, shares, games] =
            ["opponent", "share", "games"].map(|name| column(run.path(), "opponents.csv", name));
        let rows = |name| (0..names.len()).filter(|&row| names[row] == name).collect::<Vec<_>>();
        let mut of_first: Vec<_> =
            rows("exploiter-1").into_iter().map(|row| &shares[row]).collect();
        of_first.dedup();
        assert_eq!(of_first, ["0.0", "0.5", "0.25"]);
        assert!(rows("exploiter-2").into_iter().any(|row| games[row] != "0"));
        assert_eq!(last_model(run.path()).info().steps, 1505, "their steps are not the run's");
    }
}

#[test]
fn a_dead_opponent_stops_the_run_with_its_reason() {
    let folder = tempfile::tempdir().unwrap();
    let error = train_until(
        folder.path(),
        &config(&format!("{DUEL} opponents=['greedy','dead']")),
        u64::MAX,
    );
    let message = error.unwrap_err().to_string();
    assert!(message.contains("`dead` forfeited") && message.contains("never started"), "{message}");
}

#[test]
fn forfeits_are_logged_beside_the_scores() {
    let run = trained(&format!(
        "{DUEL} opponents=dead eval={{opponents='flaky',games=40,final_games=40}} log_every=200 steps=14"
    ));
    assert_eq!(curve(run.path(), "forfeits"), [14.0]);
    for file in ["eval.csv", "opponents.csv"] {
        assert!(column(run.path(), file, "forfeit_reason")[0].contains("never started"));
    }
}
