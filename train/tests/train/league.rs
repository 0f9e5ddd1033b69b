//! The mix of training opponents.

use crate::support::{DUEL, config, train};

/// The last share of each opponent.
fn shares(changes: &str) -> Vec<(String, f64)> {
    let folder = tempfile::tempdir().unwrap();
    train(
        folder.path(),
        &config(&format!(
            "{DUEL} steps=30000 log_every=3000 eval.every=1e6 dqn.warmup=1e6 {changes}"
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
        ("snapshot-1", 0.125),
        ("snapshot-2", 0.125),
    ];
    assert_eq!(
        shares("league={self_play=4,past=2,snapshots=2}"),
        expected.map(|(name, share)| (name.to_owned(), share))
    );
}

#[test]
fn with_focus_the_opponent_that_wins_more_is_drawn_more() {
    let shares = shares("league.focus=3");
    assert!(shares[0].0 == "greedy" && shares[0].1 > 0.55, "{shares:?}");
}
