//! Intervals for means.
//!
//! - **Score.** We add about two won and two lost deals to the results, as Agresti and Coull do,
//!   and then take the usual normal interval. So even an agent that wins every game gets an
//!   interval with a width.
//! - **Food.** We use Student's t-interval. We add a little to the variance, as if one game had
//!   differed by one food, so that a few equal results do not look certain. After a single deal,
//!   the interval is the whole possible range. A few games cannot reveal a rare disaster, so give
//!   some hundreds of games to a bot that nearly always fills the board.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use serde::Serialize;

/// The normal quantile of a 95% interval.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

/// An estimate with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// On which side of 0 it lies, unless it holds 0.
    pub fn sign(&self) -> Option<Ordering> {
        (self.low > 0.0 || self.high < 0.0).then(|| self.value.total_cmp(&0.0))
    }

    /// Rounded to tenths, which hides the last bits in which machines differ.
    #[must_use]
    pub fn in_tenths(self) -> Self {
        // Adding 0 turns -0 into 0.
        let tenths = |number: f64| (10.0 * number).round() / 10.0 + 0.0;
        Self { value: tenths(self.value), low: tenths(self.low), high: tenths(self.high) }
    }
}

/// Weighted running sums, for a mean and its standard error.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub(crate) count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    pub(crate) fn add(&mut self, value: f64, weight: f64) {
        self.count += weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    pub(crate) fn mean(&self) -> f64 {
        if self.count > 0.0 { self.sum / self.count } else { 0.0 }
    }

    pub(crate) fn variance(&self) -> f64 {
        if self.count > 0.0 {
            (self.squares / self.count - self.mean().powi(2)).max(0.0)
        } else {
            0.0
        }
    }

    /// Student's interval for the mean of whole numbers in `range`. One value tells nothing
    /// of the spread, so its interval is that whole range.
    pub(crate) fn interval(&self, range: RangeInclusive<f64>) -> Interval {
        let (value, freedom, (least, most)) = (self.mean(), self.count - 1.0, range.into_inner());
        // One unit of scatter is added, so that values which happen to agree claim no certainty.
        let margin = match freedom {
            1.0.. => student(freedom) * ((self.variance() + 1.0 / self.count) / freedom).sqrt(),
            _ => most - least,
        };
        Interval { value, low: (value - margin).max(least), high: (value + margin).min(most) }
    }
}

/// The quantile of a 95% interval in Student's t-distribution with so many degrees of `freedom`.
pub(crate) fn student(freedom: f64) -> f64 {
    distrs::StudentsT::ppf(0.975, freedom)
}

/// Scores from 0 to 1 that come in groups: the games of one seed, which share their luck.
#[derive(Debug, Clone, Copy, Default)]
pub struct PairedScores {
    groups: Moments,
    games: Moments,
}

impl PairedScores {
    /// Adds the games of one seed.
    pub fn add(&mut self, scores: &[f64]) {
        if !scores.is_empty() {
            self.groups.add(scores.iter().sum::<f64>() / scores.len() as f64, 1.0);
            scores.iter().for_each(|&score| self.games.add(score, 1.0));
        }
    }

    /// The mean score, with an interval that takes each seed as one observation.
    ///
    /// As in Agresti and Coull's interval, about two won and two lost seeds are added, so that
    /// one-sided results still get an honest width.
    pub fn interval(&self) -> Interval {
        let mut padded = self.groups;
        padded.add(0.0, Z * Z / 2.0);
        padded.add(1.0, Z * Z / 2.0);
        let (value, margin) = (self.games.mean(), Z * (padded.variance() / padded.count).sqrt());
        Interval {
            value,
            low: (padded.mean() - margin).clamp(0.0, value),
            high: (padded.mean() + margin).clamp(value, 1.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Z, student};

    #[test]
    fn students_quantile_agrees_with_the_tables() {
        for (freedom, tabled) in
            [(1.0, 12.7062), (3.0, 3.1824), (6.0, 2.4469), (30.0, 2.0423), (1e9, Z)]
        {
            assert!((student(freedom) - tabled).abs() < 1e-4, "{freedom}: {}", student(freedom));
        }
    }
}
