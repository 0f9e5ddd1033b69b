//! Matches and their statistics.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use snake_agents::{Agent, AgentStyle, Forfeit, Greedy, Noisy, Random};
use snake_env::{
    Direction, Duel, DuelRules, Ending, Error, Position, Rng, Seat, Solo, derive_seed,
};
use snake_eval::{GameRow, Match, PairedScores, PlayedGame, Summary, play_games, spreadsheet_text};

/// Plays at random in the given style, and forfeits from the given round on.
#[derive(Clone)]
struct Quitter(AgentStyle, u32);

impl Agent<Duel> for Quitter {
    fn choose(&mut self, duel: &Duel, rng: &mut Rng) -> Result<Direction, Forfeit> {
        if duel.round() < self.1 { Random.choose(duel, rng) } else { Err(Forfeit::new("=tired")) }
    }

    fn style(&self) -> AgentStyle {
        self.0
    }

    fn take_output(&mut self) -> String {
        "bye".into()
    }
}

fn small_duel() -> Duel {
    let mut rules = DuelRules::default();
    (rules.rows, rules.columns, rules.food_per_level, rules.obstacles) = (8, 9, 2, 3);
    (rules.target, rules.idle_limit) = (4, 20);
    Duel::new(rules).unwrap()
}

/// What a match gives on so many threads, without the timings.
fn played<P: Position>(
    series: &Match<'_, P>,
    threads: usize,
) -> (Summary, Vec<(Seat, PlayedGame)>) {
    let mut games = Vec::new();
    let keep = |seat, game: &PlayedGame| {
        let mut game = game.clone();
        game.thinking = Default::default();
        games.push((seat, game));
        ControlFlow::Continue(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let mut summary = pool.install(|| series.play(keep)).unwrap();
    (summary.seconds_per_move, summary.opponent_seconds_per_move) = (0.0, 0.0);
    (summary, games)
}

#[test]
fn neither_threads_nor_an_agents_style_change_a_match() {
    let duel = small_duel();
    let run = |style, threads| {
        played(&Match::new(&duel, &Quitter(style, 30)).against(&Greedy).games(301), threads)
    };
    let expected = run(AgentStyle::Plain, 1);
    assert!(run(AgentStyle::Plain, 3) == expected);
    assert!(run(AgentStyle::Outside, 2) == expected);
    assert_eq!(run(AgentStyle::Batched, 3).0, expected.0);
}

#[test]
fn each_seed_is_played_from_both_seats_and_an_odd_one_as_white() {
    let duel = small_duel();
    for count in [1, 2, 63, 64, 65, 129] {
        let (summary, games) =
            played(&Match::new(&duel, &Greedy).against(&Random).games(count).seed(3), 2);
        let expected =
            (0..count).map(|game| (Seat::BOTH[game as usize % 2], derive_seed(3, game / 2)));
        assert!(games.iter().map(|(seat, game)| (*seat, game.seed)).eq(expected));
        assert_eq!((summary.games, summary.as_pink.games()), (count, count / 2));
        let total: f64 = games.iter().map(|(seat, game)| game.score(*seat)).sum();
        assert_eq!(summary.score, total / count as f64);
        assert_eq!(summary.endings.values().map(|results| results.games()).sum::<u64>(), count);
    }
}

#[test]
fn a_deterministic_bot_scores_exactly_half_against_itself() {
    let summary = Match::new(&small_duel(), &Greedy).against(&Greedy).games(200).summary().unwrap();
    assert_eq!((summary.score, summary.mean_food), (0.5, summary.opponent_mean_food));
    assert!(summary.score_high < 0.53, "the pairing removes the deal's luck");
}

#[test]
fn long_games_count_like_short_ones() {
    let solo = Solo::default();
    let (summary, games) = played(&Match::new(&solo, &Greedy).games(100), 3);
    for (index, (_, game)) in (0..).zip(&games) {
        assert_eq!(
            game.moves,
            play_games(&solo, &[&Greedy], &[derive_seed(0, index)]).unwrap()[0].moves
        );
    }
    let moves: usize = games.iter().map(|(_, game)| game.moves.len()).sum();
    assert_eq!(summary.mean_moves, moves as f64 / 100.0);
}

#[test]
fn forfeits_are_counted_for_the_right_side_and_one_sided_intervals_have_width() {
    let (duel, quitter) = (Duel::default(), Quitter(AgentStyle::Plain, 3));
    let (lost, games) = played(&Match::new(&duel, &quitter).against(&Greedy).games(20), 1);
    assert_eq!((lost.forfeits, lost.opponent_forfeits, lost.mean_moves), (20, 0, 2.0));
    assert!(lost.score == 0.0 && lost.score_low == 0.0 && lost.score_high > 0.25);
    assert_eq!(lost.first_forfeit.as_deref(), Some("=tired"));
    let won = Match::new(&duel, &Greedy).against(&quitter).games(20).summary().unwrap();
    assert_eq!((won.forfeits, won.opponent_forfeits), (0, 20));
    assert!(won.score == 1.0 && won.score_high == 1.0 && won.score_low < 0.75);

    let (seat, game) = &games[1];
    assert_eq!(game.output, ["", "bye"]);
    let row = serde_json::to_value(GameRow::new(1, ["=a", "b"], *seat, game)).unwrap();
    assert_eq!([&row["agent"], &row["forfeit"], &row["seat"]], ["'=a", "'=tired", "pink"]);
}

#[test]
fn a_played_game_replays_from_its_seed_and_moves() {
    let (duel, quitter) = (small_duel(), Quitter(AgentStyle::Batched, 25));
    let (summary, games) = played(&Match::new(&duel, &quitter).against(&Greedy).games(100), 1);
    assert!(summary.endings.contains_key(&Ending::Forfeit) && summary.endings.len() > 2);
    for (_, game) in games {
        let result = game.record(&duel, ["a", "b"]).result();
        assert_eq!(
            (result.winner, result.ending),
            (game.outcome.winner, Some(game.outcome.ending))
        );
        assert_eq!((result.food, result.rounds), (game.food, game.rounds));
    }
}

#[test]
fn an_early_stop_sums_up_the_games_shown() {
    let (duel, mut shown) = (small_duel(), 0);
    let series = || Match::new(&duel, &Random).against(&Random);
    let stopped = series().games(1_000_000_000).play(|_, _| {
        shown += 1;
        if shown == 77 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let [stopped, whole] = [stopped, series().games(77).summary()].map(Result::unwrap);
    assert_eq!((stopped.results, stopped.score_low), (whole.results, whole.score_low));
}

#[test]
fn impossible_matches_are_refused() {
    assert!(Match::new(&Duel::default(), &Greedy).summary().is_err());
    let two: [&(dyn Agent<Solo> + 'static); 2] = [&Greedy, &Random];
    assert!(Match::new(&Solo::default(), &Greedy).against_all(two).summary().is_err());
    assert!(Match::new(&Solo::default(), &Greedy).games(0).summary().is_err());
}

#[test]
fn intervals_between_equal_bots_cover_a_half() {
    let (duel, bot) = (small_duel(), Noisy::new(Box::new(Greedy), 0.1).unwrap());
    let covers = |&seed: &u64| {
        let summary =
            Match::new(&duel, &bot).against(&bot).games(300).seed(seed).summary().unwrap();
        (summary.score_low..=summary.score_high).contains(&0.5)
    };
    let covered = (0..500).filter(covers).count();
    println!("{covered} of 500");
    assert!((460..=492).contains(&covered), "{covered} of 500");
}

#[test]
fn intervals_cover_the_truth_however_pairs_are_correlated() {
    let mut rng = Rng::new(0);
    for (truth, alike, opposed) in
        [(0.5, 0.0, 0.0), (0.7, 0.9, 0.0), (0.95, 0.5, 0.0), (0.5, 0.0, 0.6)]
    {
        let mut covers = || {
            let mut scores = PairedScores::default();
            for _ in 0..300 {
                let first = rng.chance(truth);
                let second = match rng.unit() {
                    luck if luck < alike => first,
                    luck if luck < opposed => !first,
                    _ => rng.chance(truth),
                };
                scores.add(&[first, second].map(f64::from));
            }
            let interval = scores.interval();
            (interval.low..=interval.high).contains(&truth)
        };
        let covered = (0..2000).filter(|_| covers()).count();
        println!("{covered} of 2000 for {truth}");
        assert!((1870..=1960).contains(&covered), "{covered} of 2000 for {truth}");
    }
}

#[test]
fn formulas_stay_text_in_a_spreadsheet() {
    for formula in ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "  =1"] {
        assert_eq!(spreadsheet_text(formula), format!("'{formula}"));
    }
    for text in ["", "greedy", "a=b", "25"] {
        assert_eq!(spreadsheet_text(text), text);
    }
}

#[test]
fn a_summary_says_who_forfeited_and_why() {
    let (duel, quitter) = (small_duel(), Quitter(AgentStyle::Plain, 0));
    let note = |agent, opponent| {
        Match::new(&duel, agent).against(opponent).games(4).summary().unwrap().forfeit_note()
    };
    assert_eq!(note(&Greedy, &Random), None);
    assert_eq!(note(&Greedy, &quitter).unwrap(), "the opponent forfeited 4 of 4 games (=tired)");
    assert_eq!(
        note(&quitter, &quitter).unwrap(),
        "the agent forfeited 2 of 4 games (=tired); the opponent forfeited 2 of 4 games (=tired)"
    );
}

/// A bot that the machine cannot run.
#[derive(Clone)]
struct Unlucky;

impl Agent<Duel> for Unlucky {
    fn choose(&mut self, _: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        Err(Forfeit::machine("no files"))
    }
}

#[test]
fn a_failure_of_the_machine_is_no_game() {
    let played = Match::new(&small_duel(), &Greedy).against(&Unlucky).play(|_, _| panic!("a game"));
    assert_eq!(played, Err(Error::Machine("no files".into())));
}

#[test]
fn a_stopped_match_sums_up_its_first_games() {
    let duel = small_duel();
    let series = |games| Match::new(&duel, &Greedy).against(&Random).games(games);
    assert_eq!(played(&series(100).stop_when(&|| true), 2).0.games, 0);

    let polls = AtomicU64::new(0);
    let should_stop = || polls.fetch_add(1, Ordering::Relaxed) > 20_000;
    let stopped = played(&series(1_000_000_000).stop_when(&should_stop), 1);
    assert!(stopped == played(&series(stopped.0.games), 1));
}

#[test]
fn a_solo_lead_is_that_of_the_same_deals_and_its_interval_covers_the_truth() {
    let (solo, noisy) = (Solo::default(), Noisy::new(Box::new(Greedy), 0.3).unwrap());
    let pair = |seed, games| {
        Match::new(&solo, &Greedy).against(&noisy).seed(seed).games(games).summary().unwrap()
    };
    let (both, alone) = (pair(0, 20_000), Match::new(&solo, &noisy).games(20_000));
    let truth = both.lead.unwrap().food.value;
    assert_eq!(both.opponent_mean_food, alone.summary().unwrap().mean_food);
    assert!((both.mean_food - both.opponent_mean_food - truth).abs() < 1e-9);
    let covers = |&seed: &u64| {
        let food = pair(seed, 20).lead.unwrap().food;
        (food.low..=food.high).contains(&truth)
    };
    let covered = (1..=600).filter(covers).count();
    assert!((555..=588).contains(&covered), "{covered} of 600");
    let same = Match::new(&solo, &Greedy).against(&Greedy).games(50).summary().unwrap();
    assert_eq!(same.lead.map(|lead| (lead.food.value, lead.food.sign())), Some((0.0, None)));
}
