//! `bench`. Its figures depend on the machine, so only their presence is checked.

use crate::program::Sandbox;

#[test]
fn every_row_has_a_rate() {
    let report = Sandbox::new().json("bench --json --time 1ms --threads 2");
    let promised =
        ["duel_moves", "heuristic_moves", "solo_grid_steps", "duel_window_steps", "dqn_steps"];
    for row in promised.into_iter().chain(["eval_games_all", "preset_steps", "matmul_flops"]) {
        assert!(report[row].as_f64().is_some_and(|rate| rate > 0.0), "{row} in {report}");
    }
    assert_eq!(report["threads"], 2);
}

#[test]
fn rows_can_be_chosen() {
    let sandbox = Sandbox::new();
    let table = sandbox.ok("bench duel_moves --time 1ms");
    assert_eq!(table.lines().count(), 2, "{table}");
    assert!(table.contains("bare rules"), "{table}");
    sandbox.refuses("bench duel_move", &["duel_move", "duel_moves"]);
}
