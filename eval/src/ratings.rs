//! Elo ratings by the Bradley-Terry model; `docs/tournaments.md` explains the method.

use std::collections::BTreeMap;
use std::f64::consts::LN_10;

use crate::Interval;
use crate::statistics::{Moments, Z};

/// Strengths are natural logarithms of odds.
const ELO_PER_STRENGTH: f64 = 400.0 / LN_10;
/// A normal prior with a deviation of 600 Elo keeps an unbeaten player's rating finite.
const PRIOR_PRECISION: f64 = (ELO_PER_STRENGTH / 600.0) * (ELO_PER_STRENGTH / 600.0);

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
        let best = self.fit();
        let covariance = inverse(self.curvature(&best));
        let radius = Z * self.dispersion(&best).sqrt();
        // Only the prior holds the mean of all strengths, and ratings do not depend on that mean.
        let of_mean = 1.0 / (PRIOR_PRECISION * self.players as f64);
        let rate = |(player, covariances): (usize, &Vec<f64>)| {
            let deviation = (covariances[player] - of_mean).max(1e-12).sqrt();
            let path: Vec<f64> = covariances.iter().map(|c| (c - of_mean) / deviation).collect();
            let [low, high] = [-1.0, 1.0].map(|side| self.reach(&best, &path, side, radius));
            let elo = |steps: f64| (best[player] + steps * deviation) * ELO_PER_STRENGTH;
            Interval { value: elo(0.0), low: elo(low), high: elo(high) }
        };
        covariance.iter().enumerate().map(rate).collect()
    }

    /// The most probable strengths, by Newton's method.
    fn fit(&self) -> Vec<f64> {
        let mut strengths = vec![0.0; self.players];
        for _ in 0..200 {
            let slope = self.slope(&strengths);
            let times_slope = |row: &Vec<f64>| row.iter().zip(&slope).map(|(a, b)| a * b).sum();
            let step: Vec<f64> =
                inverse(self.curvature(&strengths)).iter().map(times_slope).collect();
            let longest = step.iter().fold(0.0, |longest, part| part.abs().max(longest));
            // A long step can overshoot into the flat end of the logistic curve.
            strengths = moved(&strengths, &step, 1.0 / longest.max(1.0));
            if longest < 1e-7 {
                break;
            }
        }
        strengths
    }

    /// The steps along `path`, to one `side`, at which the log-posterior has dropped by
    /// `radius`² / 2. Unlike a standard error, this is lopsided when the results are.
    fn reach(&self, best: &[f64], path: &[f64], side: f64, radius: f64) -> f64 {
        let peak = self.log_posterior(best);
        let mut steps = side * radius;
        for _ in 0..30 {
            let drop = (peak - self.log_posterior(&moved(best, path, steps))).max(1e-9);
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
    fn dispersion(&self, strengths: &[f64]) -> f64 {
        // Four ordinary pairs are added, so that a handful of games cannot sway it.
        let (mut seen, mut expected) = (2.0, 2.0);
        for (_, pairs, chance) in self.predictions(strengths) {
            seen += pairs.count() * (pairs.variance() + (pairs.mean() - 2.0 * chance).powi(2));
            expected += pairs.count() * 2.0 * chance * (1.0 - chance);
        }
        f64::max(seen / expected, 1.0)
    }

    fn log_posterior(&self, strengths: &[f64]) -> f64 {
        let of_pairing = |(&[a, b], pairs): (&[usize; 2], &Moments)| {
            let lead = strengths[a] - strengths[b];
            pairs.count() * (pairs.mean() * lead - 2.0 * lead.exp().ln_1p())
        };
        let squares: f64 = strengths.iter().map(|strength| strength * strength).sum();
        self.pairings.iter().map(of_pairing).sum::<f64>() - PRIOR_PRECISION * squares / 2.0
    }

    fn slope(&self, strengths: &[f64]) -> Vec<f64> {
        let mut slope: Vec<f64> = strengths.iter().map(|own| -PRIOR_PRECISION * own).collect();
        for ([a, b], pairs, chance) in self.predictions(strengths) {
            let surplus = pairs.count() * (pairs.mean() - 2.0 * chance);
            slope[a] += surplus;
            slope[b] -= surplus;
        }
        slope
    }

    fn curvature(&self, strengths: &[f64]) -> Vec<Vec<f64>> {
        let mut matrix = vec![vec![0.0; self.players]; self.players];
        (0..self.players).for_each(|player| matrix[player][player] = PRIOR_PRECISION);
        for ([a, b], pairs, chance) in self.predictions(strengths) {
            let information = 2.0 * pairs.count() * chance * (1.0 - chance);
            for (one, other) in [(a, b), (b, a)] {
                matrix[one][one] += information;
                matrix[one][other] -= information;
            }
        }
        matrix
    }

    /// Each pairing, with the score that `strengths` predict for its first player.
    fn predictions(&self, strengths: &[f64]) -> impl Iterator<Item = ([usize; 2], Moments, f64)> {
        let pairings = self.pairings.iter();
        pairings.map(|(&[a, b], &pairs)| ([a, b], pairs, logistic(strengths[a] - strengths[b])))
    }
}

fn logistic(lead: f64) -> f64 {
    1.0 / (1.0 + (-lead).exp())
}

fn moved(from: &[f64], path: &[f64], steps: f64) -> Vec<f64> {
    from.iter().zip(path).map(|(start, step)| start + steps * step).collect()
}

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
fn inverse(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for index in 0..matrix.len() {
        let mut pivot_row = std::mem::take(&mut matrix[index]);
        let pivot = std::mem::replace(&mut pivot_row[index], 1.0);
        pivot_row.iter_mut().for_each(|cell| *cell /= pivot);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[index]);
            row.iter_mut().zip(&pivot_row).for_each(|(cell, above)| *cell -= factor * above);
        }
        matrix[index] = pivot_row;
    }
    matrix
}
