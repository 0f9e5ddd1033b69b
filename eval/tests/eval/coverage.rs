//! Intervals and error rates, checked by simulation against a known truth.

use snake_agents::Greedy;
use snake_env::{Rng, Solo};
use snake_eval::{Interval, Match, Ratings, Sprt, Verdict, expected_score};

/// The two scores of one deal, for a lead of `elo`. With chance `alike` the second repeats the first.
fn pair(elo: f64, alike: f64, rng: &mut Rng) -> [f64; 2] {
    let mut game = || f64::from(rng.chance(expected_score(elo)));
    let (first, second) = (game(), game());
    [first, if rng.chance(alike) { first } else { second }]
}

fn rate(truth: &[f64], deals: usize, alike: f64, rng: &mut Rng) -> Vec<Interval> {
    let mut ratings = Ratings::new(truth.len());
    for a in 0..truth.len() {
        for b in 0..a {
            (0..deals)
                .for_each(|_| ratings.add_pair([a, b], pair(truth[a] - truth[b], alike, rng)));
        }
    }
    ratings.elo()
}

#[test]
fn elo_intervals_cover_the_truth() {
    let ladder: Vec<f64> = (-17..=17).map(|step| f64::from(step) * 25.0).collect();
    let fields: [(&[f64], usize, f64, usize); 6] = [
        (&[0.0; 2], 100, 0.0, 2000),
        (&[0.0; 8], 1, 0.0, 400),
        (&[0.0; 4], 50, 0.8, 600),
        (&[-300.0, -100.0, 100.0, 300.0], 20, 0.0, 600),
        (&[-400.0, 180.0, 220.0], 20, 0.0, 800),
        (&ladder, 1, 0.0, 60),
    ];
    let mut rng = Rng::new(0);
    for (truth, deals, alike, repeats) in fields {
        let rated =
            (0..repeats).flat_map(|_| rate(truth, deals, alike, &mut rng).into_iter().zip(truth));
        let covered = rated.filter(|(elo, truth)| (elo.low..=elo.high).contains(truth)).count();
        let share = covered as f64 / (repeats * truth.len()) as f64;
        println!("{share:.3} for {} players and {deals} deals", truth.len());
        assert!((0.92..0.98).contains(&share), "{share} for {truth:?}");
    }
}

#[test]
fn one_sided_ratings_are_finite_lopsided_and_grow_with_the_evidence() {
    let mut least = f64::MIN;
    for deals in [1, 5, 50, 500_000] {
        let mut ratings = Ratings::new(2);
        (0..deals).for_each(|_| ratings.add_pair([0, 1], [1.0, 1.0]));
        let [winner, loser] = ratings.elo()[..] else { panic!("two players have two ratings") };
        assert!(winner.high < 3000.0 && winner.high - winner.value > winner.value - winner.low);
        assert!((winner.low + loser.high).abs() < 1.0, "{winner:?} mirrors {loser:?}");
        assert_eq!(winner.low > 0.0, deals > 1, "two wins prove nothing, but ten do");
        assert!(winner.low > least);
        least = winner.low;
    }
}

#[test]
fn a_score_of_three_quarters_is_a_lead_of_191_elo() {
    let mut ratings = Ratings::new(2);
    (0..10_000).for_each(|_| ratings.add_pair([1, 0], [1.0, 0.5]));
    let elo = ratings.elo();
    assert!((elo[1].value - elo[0].value - 400.0 * 3f64.log10()).abs() < 0.1);
}

#[test]
fn the_sequential_test_errs_as_often_as_it_says() {
    let mut rng = Rng::new(0);
    for (elo, alike, right) in [
        (0.0, 0.0, Verdict::Even),
        (0.0, 0.8, Verdict::Even),
        (60.0, 0.0, Verdict::Stronger),
        (-60.0, 0.8, Verdict::Weaker),
    ] {
        let mut errs = || {
            let mut test = Sprt::new(60.0, 0.05).unwrap();
            while test.add_pair(pair(elo, alike, &mut rng)) == Verdict::Undecided {}
            test.verdict != right
        };
        let errors = (0..1500).filter(|_| errs()).count();
        println!("{errors} errors in 1500 at {elo} Elo");
        assert!((40..=95).contains(&errors), "{errors} errors in 1500 at {elo} Elo");
    }
}

#[test]
fn the_sequential_test_decides_results_that_never_vary() {
    for (scores, right) in [
        ([1.0, 1.0], Verdict::Stronger),
        ([0.0, 0.0], Verdict::Weaker),
        ([1.0, 0.0], Verdict::Even),
    ] {
        let mut test = Sprt::new(20.0, 0.05).unwrap();
        let pairs = (1..100).find(|_| test.add_pair(scores) != Verdict::Undecided);
        assert!(pairs > Some(5) && test.verdict == right, "{test:?}");
        assert!(test.llr_stronger.is_finite() && test.llr_weaker.is_finite());
    }
}

#[test]
fn food_intervals_cover_the_truth_with_few_games() {
    // The mean of the original program that `Greedy` copies.
    const TRUTH: f64 = 16.32;
    let solo = Solo::default();
    let summary =
        |games, seed| Match::new(&solo, &Greedy).games(games).seed(seed).summary().unwrap();
    assert_eq!((summary(1, 0).mean_food_low, summary(1, 0).mean_food_high), (0.0, 95.0));
    for games in [2, 3, 10] {
        let intervals = (0..1000).map(|seed| summary(games, seed));
        let covered =
            intervals.filter(|of| (of.mean_food_low..=of.mean_food_high).contains(&TRUTH)).count();
        println!("{covered} of 1000 with {games} games");
        assert!(covered >= 930 && (games == 2 || covered <= 975), "{covered} with {games} games");
    }
}
