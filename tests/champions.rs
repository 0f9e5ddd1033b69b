//! The shipped weights still load and win, on small seeded samples.

use snake_arena::Roster;
use snake_arena::env::{Direction, Duel, Position, Rng, Solo};
use snake_arena::eval::Match;

fn duel_score(agent: &str, opponent: &str, games: u64) -> f64 {
    let (duel, roster) = (Duel::default(), Roster::default());
    let [agent, opponent] = [agent, opponent].map(|name| roster.agent(name, &duel).unwrap());
    Match::new(&duel, &*agent).against(&*opponent).games(games).summary().unwrap().score
}

#[test]
fn the_duel_champion_beats_the_baseline_and_a_stranger() {
    assert!(duel_score("champion", "heuristic", 400) > 0.75);
    assert!(duel_score("champion", "territory", 400) > 0.5);
    // The same games tell the baseline apart.
    assert!(duel_score("heuristic", "heuristic", 400) < 0.6);
    assert!(duel_score("heuristic", "territory", 400) < 0.45);
}

#[test]
fn the_champion_with_search_beats_the_baseline() {
    assert!(duel_score("champion-search", "heuristic", 40) > 0.8);
}

#[test]
fn the_duel_master_beats_the_baseline_a_stranger_and_the_champion() {
    assert!(duel_score("master", "heuristic", 400) > 0.8);
    assert!(duel_score("master", "territory", 400) > 0.62);
    assert!(duel_score("master", "champion", 400) > 0.55);
}

#[test]
fn the_master_with_search_beats_the_baseline() {
    assert!(duel_score("master-search", "heuristic", 40) > 0.7);
}

#[test]
fn tree_search_repeats_and_finds_a_kill_that_an_untrained_network_cannot_see() {
    let untrained = concat!(env!("CARGO_MANIFEST_DIR"), "/train/tests/fixtures/duel-run-v1");
    // Pink runs along the wall, and its only way on is the cell above white's head.
    for (board, kill) in [
        ("..>>P.#\n..###W.\n.....^.\n.*...^.", Direction::Up),
        (".*...v.\n.....v.\n..###W.\n..>>P.#", Direction::Down),
    ] {
        let duel: Duel = board.parse().unwrap();
        let mut agent = Roster::default().agent(&format!("{untrained}:nodes=40"), &duel).unwrap();
        assert_eq!(duel.safe_moves().len(), 2);
        assert_eq!(agent.choose(&duel, &mut Rng::new(0)), Ok(kill));
    }
    let score = || duel_score("champion:nodes=16", "heuristic", 10);
    assert_eq!(score(), score());
}

#[test]
fn the_solo_networks_fill_the_board() {
    let solo = Solo::default();
    for name in ["champion", "master"] {
        let agent = Roster::default().agent(name, &solo).unwrap();
        assert!(Match::new(&solo, &*agent).games(64).summary().unwrap().score > 0.9, "{name}");
    }
}

#[test]
fn look_ahead_saves_even_an_untrained_network_from_a_dead_end() {
    let untrained = concat!(env!("CARGO_MANIFEST_DIR"), "/train/tests/fixtures/solo-run-v1");
    // The corner is free, but the body round it will not have moved on in time.
    let boards = [
        (".W....\n>^....\n^.....\n^.*...", Direction::Right),
        ("....W.\n....^<\n.....^\n...*.^", Direction::Left),
    ];
    for (board, way_out) in boards {
        let solo: Solo = board.parse().unwrap();
        assert_eq!(solo.safe_moves().len(), 2);
        let mut agent =
            Roster::default().agent(&format!("{untrained}:lookahead=2"), &solo).unwrap();
        assert_eq!(agent.choose(&solo, &mut Rng::new(0)), Ok(way_out));
    }
}

#[test]
fn wrong_options_and_games_are_named() {
    let error = |name| Roster::default().agent(name, &Duel::default()).err().unwrap().to_string();
    assert!(error("champion:lookahed=3").contains("`lookahead`"));
    assert!(error("champion:expect=greedy").contains("`lookahead` above 0"));
    assert!(error("champion-search:expect=self+gredy").contains("`greedy`"));
    assert!(error("champion-search:expect=self+search:node=0").contains("`nodes`"));
    assert!(error("champion:nodes=50,temperature=1").contains("only one of"));
    assert!(error("solver").contains("does not play duel"));
}
