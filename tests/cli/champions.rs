//! The shipped networks score what docs/results.md says, and search adds to them.

use snake_arena::agents::Greedy;
use snake_arena::env::battlesnake::Mode;
use snake_arena::env::{
    Battlesnake, BattlesnakeRules, Direction, Duel, NoDeals, Position, RandomStarts, Rng, Solo,
    Starts,
};
use snake_arena::eval::{Match, Summary, play_games};
use snake_arena::{Roster, presets};

fn duel_summary(agent: &str, opponent: &str, games: u64) -> Summary {
    let (duel, roster) = (Duel::default(), Roster::default());
    let [agent, opponent] = [agent, opponent].map(|name| roster.agent(name, &duel).unwrap());
    Match::new(&duel, &*agent).against(&*opponent).games(games).summary().unwrap()
}

fn duel_score(agent: &str, opponent: &str, games: u64) -> f64 {
    duel_summary(agent, opponent, games).score
}

fn solo_summary(agent: &str) -> Summary {
    let solo = Solo::default();
    let agent = Roster::default().agent(agent, &solo).unwrap();
    Match::new(&solo, &*agent).games(500).summary().unwrap()
}

#[test]
fn the_duel_networks_score_as_documented() {
    for (agent, opponent, documented) in [
        ("champion", "heuristic", 0.819),
        ("champion", "territory", 0.624),
        ("master", "heuristic", 0.870),
        ("master", "territory", 0.752),
        ("champion", "master", 0.354),
        ("grandmaster", "heuristic", 0.849),
        ("grandmaster", "territory", 0.792),
        ("grandmaster", "master", 0.658),
    ] {
        // About three standard errors.
        let score = duel_score(agent, opponent, 1000);
        assert!((score - documented).abs() < 0.04, "{agent} against {opponent}: {score}");
    }
}

#[test]
fn the_battlesnake_grandmaster_beats_the_baseline_and_its_copies_do_not_meet_head_on() {
    let summary = |agent: &str, opponent: &str, rules: BattlesnakeRules, games| {
        let board = Battlesnake::new(rules).unwrap();
        let [agent, opponent] =
            [agent, opponent].map(|name| Roster::default().agent(name, &board).unwrap());
        Match::new(&board, &*agent).against(&*opponent).games(games).summary().unwrap()
    };
    let two = BattlesnakeRules::default();
    for (rules, documented) in [
        (two, 0.967),
        (two.with_snakes(4).with_mode(Mode::Royale), 0.856),
        (two.with_size(7), 0.905),
        (two.with_size(19), 0.794),
    ] {
        // About three standard errors.
        let score = summary("grandmaster", "heuristic", rules, 600).score;
        assert!((score - documented).abs() < 0.05, "{rules:?}: {score}");
    }
    assert!(summary("grandmaster", "grandmaster", two, 400).results.draws < 22);
    assert!(summary("grandmaster-search", "grandmaster", two, 40).score > 0.5);
}

#[test]
fn look_ahead_lifts_the_champion_above_its_own_score() {
    let [alone, searching] =
        ["champion", "champion-search"].map(|agent| duel_score(agent, "heuristic", 100));
    assert!(searching > 0.87 && searching > alone + 0.03, "{searching}, and {alone} alone");
}

#[test]
fn tree_search_lifts_each_network_above_itself() {
    for network in ["master", "grandmaster"] {
        // Without the search, the whole interval would lie above one half in one match of forty.
        let summary = duel_summary(&format!("{network}-search"), network, 200);
        assert!(summary.score_low > 0.5, "{network}: {}", summary.score);
    }
}

#[test]
fn a_short_run_of_each_headline_preset_clearly_beats_its_own_start() {
    for name in ["duel-grid", "duel-dqn", "duel-selfplay"] {
        let (duel, roster) = (Duel::default(), Roster::default());
        let config = presets::resolve(Some(name), toml::toml! { steps = 3_000_000 }).unwrap();
        let mut trainer = roster.trainer(&config, &duel).unwrap().build().unwrap();
        let start = trainer.agent();
        while trainer.advance().unwrap() < config.steps {}
        let [before, after] = [start.clone(), trainer.agent()].map(|agent| {
            Match::new(&duel, &agent).against(&Greedy).games(400).summary().unwrap().score
        });
        assert!(
            after > 0.7 && after > before + 0.3,
            "{name} against greedy: {before}, then {after}"
        );
        let rematch =
            Match::new(&duel, &trainer.agent()).against(&start).games(200).summary().unwrap().score;
        assert!(rematch > 0.9, "{name} against its start: {rematch}");
    }
}

#[test]
fn the_searching_bots_have_their_documented_budgets() {
    let (duel, roster) = (Duel::default(), Roster::default());
    let moves = |name: &str| {
        let [agent, opponent] = [name, "heuristic"].map(|name| roster.agent(name, &duel).unwrap());
        play_games(&duel, &[&*agent, &*opponent], &[1]).unwrap().remove(0).moves
    };
    for (network, budget) in
        [("champion", "lookahead=16"), ("master", "nodes=256"), ("grandmaster", "nodes=320")]
    {
        let played = moves(&format!("{network}-search"));
        assert!(played == moves(&format!("{network}:{budget}")), "{network}");
        assert!(played != moves(network), "{network}");
    }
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
fn tree_search_takes_a_win_at_once_even_if_putting_it_off_would_pay() {
    let mut rules = snake_arena::env::DuelRules::default();
    rules.target = 2;
    let mut rng = Rng::new(1);
    for name in ["master-search", "champion:nodes=16"] {
        let (template, mut wins) = (Duel::new(rules).unwrap(), 0);
        let mut agent = Roster::default().agent(name, &template).unwrap();
        while wins < 100 {
            let duel = RandomStarts.draw(&template, &mut rng);
            let is_win = |direction| {
                let mut next = duel.clone();
                next.play(direction, &mut NoDeals);
                next.outcome().is_some_and(|outcome| outcome.winner == Some(duel.mover()))
            };
            if duel.safe_moves().iter().any(is_win) {
                assert!(is_win(agent.choose(&duel, &mut rng).unwrap()), "{name}:\n{duel}");
                wins += 1;
            }
        }
    }
}

#[test]
fn the_solo_networks_fill_the_board() {
    for name in ["champion", "master"] {
        let summary = solo_summary(name);
        assert!(summary.score > 0.975 && summary.mean_food > 94.3, "{name}: {summary:?}");
    }
}

#[test]
fn the_solo_grandmaster_fills_the_board_quickly() {
    let summary = solo_summary("grandmaster");
    assert!(summary.score > 0.99 && summary.mean_moves_to_win.unwrap() < 1100.0, "{summary:?}");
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
