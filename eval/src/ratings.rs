//! Elo ratings by the Bradley-Terry model.
//!
//! - The Bradley-Terry model predicts a pair's score from the difference of their ratings. We
//!   report the ratings that are most probable under that model, given all the games.
//! - An unbeaten entrant would have an infinite rating. To prevent that, we assume beforehand that
//!   ratings are spread normally, with a standard deviation of 600. This assumption is called the
//!   prior.
//! - To find the 95% interval, we move one entrant's rating away from its best value, and let the
//!   other ratings shift as they would most probably shift with it. The interval ends where the
//!   ratings have become 6.8 times less probable than the best ones, which is a drop of 1.92 in the
//!   logarithm.
//! - An entrant that won every game has a lopsided interval. Its games show how strong it is at
//!   least, but only the prior limits how strong it might be.
//! - The intervals are widened if results vary more than the model expects, as when A beats B, B
//!   beats C and C beats A. They are never narrowed, so they are too wide for near copies of one
//!   bot, which usually win one game each on a deal.
//!
//! An interval is for the distance from the field's mean. An entrant that wins or loses everything
//! makes that mean uncertain, which widens every interval.

use std::collections::BTreeMap;
use std::f64::consts::LN_10;

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use crate::Interval;
use crate::statistics::{Moments, Z};

/// Strengths are natural logarithms of odds.
const ELO_PER_STRENGTH: f64 = 400.0 / LN_10;
/// A normal prior with a deviation of 600 Elo keeps an unbeaten player's rating finite.
const PRIOR_PRECISION: f64 = (ELO_PER_STRENGTH / 600.0) * (ELO_PER_STRENGTH / 600.0);

/// A number for each player.
type Strengths = DVector<f64>;

/// The mean score of a player who leads by `elo`.
pub fn expected_score(elo: f64) -> f64 {
    logistic(elo / ELO_PER_STRENGTH)
}

/// Rates players from pairs of games, one in each seat on the same deals.
#[derive(Debug, Clone)]
pub struct Ratings {
    players: usize,
    /// The first player's total score in each pair of games, from 0 to 2.
    pairings: BTreeMap<[usize; 2], Moments>,
}

impl Ratings {
    /// No games yet between so many players.
    pub fn new(players: usize) -> Self {
        Self { players, pairings: BTreeMap::new() }
    }

    /// Adds a pair of games in which the first of `players` had `scores`.
    ///
    /// # Panics
    ///
    /// Unless they are two different players, counted from 0.
    pub fn add_pair(&mut self, players: [usize; 2], scores: [f64; 2]) {
        assert!(players[0] != players[1] && players.iter().all(|&player| player < self.players));
        self.pairings.entry(players).or_default().add(scores[0] + scores[1], 1.0);
    }

    /// Each player's Elo above the mean of all, with its 95% interval.
    pub fn elo(&self) -> Vec<Interval> {
        self.elo_from(&Strengths::repeat(self.players, 1.0 / self.players as f64))
    }

    /// Each player's Elo above that of `anchor`, with the 95% interval of that lead.
    pub fn elo_above(&self, anchor: usize) -> Vec<Interval> {
        self.elo_from(&self.only(anchor))
    }

    fn only(&self, player: usize) -> Strengths {
        Strengths::from_fn(self.players, |one, _| f64::from(one == player))
    }

    /// Ratings on a scale whose 0 is the mean of the players with the weights `origin`.
    fn elo_from(&self, origin: &Strengths) -> Vec<Interval> {
        let best = self.fit();
        let covariance = self.curvature(&best).inverse();
        let radius = Z * self.dispersion(&best).sqrt();
        let rate = |player: usize| {
            let lead = self.only(player) - origin;
            let deviation = lead.dot(&(&covariance * &lead)).sqrt();
            if deviation == 0.0 {
                return Interval { value: 0.0, low: 0.0, high: 0.0 };
            }
            // How all strengths are likeliest to move as this lead rises by one deviation.
            let path = &covariance * &lead / deviation;
            let [low, high] = [-1.0, 1.0].map(|side| self.reach(&best, &path, side, radius));
            let elo = |steps: f64| (lead.dot(&best) + steps * deviation) * ELO_PER_STRENGTH;
            Interval { value: elo(0.0), low: elo(low), high: elo(high) }
        };
        (0..self.players).map(rate).collect()
    }

    /// The most probable strengths, by Newton's method.
    fn fit(&self) -> Strengths {
        let mut strengths = Strengths::zeros(self.players);
        for _ in 0..200 {
            let step = self.curvature(&strengths).solve(&self.slope(&strengths));
            let longest = step.amax();
            // A long step can overshoot into the flat end of the logistic curve.
            strengths += step / longest.max(1.0);
            if longest < 1e-7 {
                break;
            }
        }
        strengths
    }

    /// The steps along `path`, to one `side`, at which the log-posterior has dropped by
    /// `radius`² / 2. Unlike a standard error, this is lopsided when the results are.
    fn reach(&self, best: &Strengths, path: &Strengths, side: f64, radius: f64) -> f64 {
        let peak = self.log_posterior(best);
        let mut steps = side * radius;
        for _ in 0..30 {
            let drop = (peak - self.log_posterior(&(best + path * steps))).max(1e-9);
            let shortfall = radius / (2.0 * drop).sqrt();
            // Half the correction, since the drop can grow much faster than a parabola does.
            steps *= shortfall.sqrt();
            if (shortfall - 1.0).abs() < 1e-3 {
                break;
            }
        }
        steps
    }

    /// How much more the pairs scatter than independent games would; never less than 1.
    fn dispersion(&self, strengths: &Strengths) -> f64 {
        // Four ordinary pairs are added, so that a handful of games cannot sway it.
        let (mut seen, mut expected) = (2.0, 2.0);
        for (_, pairs, chance) in self.predictions(strengths) {
            seen += pairs.count * (pairs.variance() + (pairs.mean() - 2.0 * chance).powi(2));
            expected += pairs.count * 2.0 * chance * (1.0 - chance);
        }
        f64::max(seen / expected, 1.0)
    }

    fn log_posterior(&self, strengths: &Strengths) -> f64 {
        let of_pairing = |(&[a, b], pairs): (&[usize; 2], &Moments)| {
            let lead = strengths[a] - strengths[b];
            pairs.count * (pairs.mean() * lead - 2.0 * lead.exp().ln_1p())
        };
        let squares = strengths.norm_squared();
        self.pairings.iter().map(of_pairing).sum::<f64>() - PRIOR_PRECISION * squares / 2.0
    }

    fn slope(&self, strengths: &Strengths) -> Strengths {
        let mut slope = strengths * -PRIOR_PRECISION;
        for ([a, b], pairs, chance) in self.predictions(strengths) {
            let surplus = pairs.count * (pairs.mean() - 2.0 * chance);
            slope[a] += surplus;
            slope[b] -= surplus;
        }
        slope
    }

    /// The negated second derivatives of the log-posterior, factored for solving.
    fn curvature(&self, strengths: &Strengths) -> Cholesky<f64, Dyn> {
        let mut matrix =
            DMatrix::from_diagonal_element(self.players, self.players, PRIOR_PRECISION);
        for ([a, b], pairs, chance) in self.predictions(strengths) {
            let information = 2.0 * pairs.count * chance * (1.0 - chance);
            for (one, other) in [(a, b), (b, a)] {
                matrix[(one, one)] += information;
                matrix[(one, other)] -= information;
            }
        }
        matrix.cholesky().expect("the prior makes the matrix positive definite")
    }

    /// Each pairing, with the score that `strengths` predict for its first player.
    fn predictions(
        &self,
        strengths: &Strengths,
    ) -> impl Iterator<Item = ([usize; 2], Moments, f64)> {
        let pairings = self.pairings.iter();
        pairings.map(|(&[a, b], &pairs)| ([a, b], pairs, logistic(strengths[a] - strengths[b])))
    }
}

fn logistic(lead: f64) -> f64 {
    1.0 / (1.0 + (-lead).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_over_an_anchor_has_the_interval_of_their_games() {
        // Three wins in four are a lead of 190.8, with a standard error of 6.3 over 4,000 games.
        let mut ratings = Ratings::new(3);
        for _ in 0..1000 {
            for pair in [[1, 0], [2, 1]] {
                [[1.0, 1.0], [1.0, 0.0]].into_iter().for_each(|deal| ratings.add_pair(pair, deal));
            }
        }
        let [anchor, next, far] = ratings.elo_above(0)[..] else { unreachable!() };
        assert_eq!(anchor, Interval { value: 0.0, low: 0.0, high: 0.0 });
        for (elo, links) in [(next, 1.0), (far, 2.0_f64)] {
            assert!((elo.value - links * 190.8).abs() < 0.5, "{elo:?}");
            assert!((elo.high - elo.low - 2.0 * Z * 6.34 * links.sqrt()).abs() < 0.5, "{elo:?}");
        }
    }
}
