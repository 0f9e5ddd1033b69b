//! Whether one setting trains better than another, from a few runs of each.
//!
//! The two figures are those of Agarwal and others' `rliable`. Its percentile bootstrap is too
//! narrow for a handful of runs, so the intervals are Yuen's and Newcombe's.

use serde::Serialize;

use crate::bootstrap::{FEWEST_FOR_AN_INTERVAL, middle_half};
use crate::interquartile_mean;
use crate::statistics::{Z, student};

/// The results of one setting's runs beside those of a base. Each interval covers 95%, and needs
/// three runs of both.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// `better` or `worse` if the difference's interval leaves out 0, and otherwise `not clear`.
    pub verdict: &'static str,
    /// Its interquartile mean minus the base's.
    pub difference: f64,
    /// The lower end of that. Runs that all agree have none, since they tell nothing of their spread.
    pub difference_low: Option<f64>,
    /// The upper end of that.
    pub difference_high: Option<f64>,
    /// The chance that one of its runs does better than one of the base's, with a tie as half.
    pub improvement: f64,
    /// The lower end of that.
    pub improvement_low: Option<f64>,
    /// The upper end of that.
    pub improvement_high: Option<f64>,
}

impl Comparison {
    /// `None` unless both have results.
    pub fn of(results: &[f64], base: &[f64]) -> Option<Self> {
        let difference = interquartile_mean(results)? - interquartile_mean(base)?;
        let wins = |&own: &f64| {
            base.iter().map(move |&other| f64::from(own > other) + f64::from(own == other) / 2.0)
        };
        let [own, others] = [results.len(), base.len()].map(|count| count as f64);
        let improvement = results.iter().flat_map(wins).sum::<f64>() / (own * others);
        let has_enough = results.len().min(base.len()) >= FEWEST_FOR_AN_INTERVAL;
        let margin = has_enough.then(|| yuen(results, base)).flatten();
        let end = |limit| has_enough.then(|| newcombe(improvement, limit, own, others));
        Some(Self {
            verdict: match margin {
                Some(margin) if difference > margin => "better",
                Some(margin) if difference < -margin => "worse",
                _ => "not clear",
            },
            difference,
            difference_low: margin.map(|margin| difference - margin),
            difference_high: margin.map(|margin| difference + margin),
            improvement,
            improvement_low: end(0.0),
            improvement_high: end(1.0),
        })
    }
}

/// Half the width of the interval for a difference of trimmed means. It is Welch's where nothing
/// is trimmed.
fn yuen(one: &[f64], other: &[f64]) -> Option<f64> {
    let [(a, a_freedom), (b, b_freedom)] = [one, other].map(|values| {
        let mut sorted = values.to_vec();
        let middle = middle_half(&mut sorted);
        let (least, most, kept) = (middle[0], middle[middle.len() - 1], middle.len() as f64);
        // Measured from the least, values that agree have no scatter from rounding.
        let winsorized = || values.iter().map(|value| value.clamp(least, most) - least);
        let mean = winsorized().sum::<f64>() / values.len() as f64;
        let squares: f64 = winsorized().map(|value| (value - mean).powi(2)).sum();
        (squares / (kept * (kept - 1.0)), kept - 1.0)
    });
    let freedom = (a + b).powi(2) / (a * a / a_freedom + b * b / b_freedom);
    (a + b > 0.0).then(|| student(freedom) * (a + b).sqrt())
}

/// The chance furthest from the `seen` one, towards `limit`, that would still give it plausibly.
fn newcombe(seen: f64, limit: f64, own: f64, others: f64) -> f64 {
    let is_plausible = |p: f64| {
        let overlap = ((own + others) / 2.0 - 1.0) * ((1.0 - p) / (2.0 - p) + p / (1.0 + p));
        // Few runs give few possible results, so half the gap between two of those is allowed for.
        let pairs = own * others;
        (p - seen).abs() - 0.5 / pairs <= Z * (p * (1.0 - p) * (1.0 + overlap) / pairs).sqrt()
    };
    let halve = |(inside, outside): (f64, f64), _| match inside.midpoint(outside) {
        middle if is_plausible(middle) => (middle, outside),
        middle => (inside, middle),
    };
    (0..40).fold((seen, limit), halve).0
}

#[cfg(test)]
mod tests {
    use snake_env::Rng;

    use super::*;

    #[test]
    fn a_small_case_agrees_with_the_textbooks() {
        // Welch's t has 4 degrees of freedom here, and a standard error of the root of 2/3.
        let it = Comparison::of(&[3.0, 4.0, 5.0], &[1.0, 2.0, 3.0]).unwrap();
        assert_eq!((it.difference, it.improvement), (2.0, 8.5 / 9.0));
        assert!((it.difference_high.unwrap() - 2.0 - 2.7764 * (2f64 / 3.0).sqrt()).abs() < 1e-3);
        let clear = [[7.0, 8.0, 9.0], [1.0, 2.0, 3.0]];
        let verdict = |own: usize| Comparison::of(&clear[own], &clear[1 - own]).unwrap().verdict;
        assert_eq!([it.verdict, verdict(0), verdict(1)], ["not clear", "better", "worse"]);
        assert_eq!(Comparison::of(&[1.0], &[]), None);
        assert_eq!(Comparison::of(&[1.0, 2.0], &[0.0; 5]).unwrap().improvement_low, None);
        let alike = Comparison::of(&[0.1; 3], &[0.0; 3]).unwrap();
        assert_eq!((alike.difference_low, alike.improvement_high), (None, Some(1.0)));
        assert!(alike.improvement_low.unwrap() < 0.5);
    }

    #[test]
    fn both_intervals_cover_the_truth() {
        const TRIALS: usize = 4000;
        let mut rng = Rng::new(1);
        let mut bell = move || (0..12).map(|_| rng.unit() - 0.5).sum::<f64>();
        for seeds in [[3, 3], [4, 4], [5, 5], [3, 10], [10, 10], [20, 20]] {
            for (lead, spread) in [(0.0, 1.0), (1.0, 1.0), (1.0, 3.0), (3.0, 1.0)] {
                let chance = distrs::Normal::cdf(lead / f64::hypot(spread, 1.0), 0.0, 1.0);
                let mut covered = [0.0; 2];
                for _ in 0..TRIALS {
                    let own = Vec::from_iter((0..seeds[0]).map(|_| lead + spread * bell()));
                    let base = Vec::from_iter((0..seeds[1]).map(|_| bell()));
                    let it = Comparison::of(&own, &base).unwrap();
                    let holds = |low, truth, high| low <= Some(truth) && Some(truth) <= high;
                    covered[0] += f64::from(holds(it.difference_low, lead, it.difference_high));
                    covered[1] += f64::from(holds(it.improvement_low, chance, it.improvement_high));
                }
                let shares = covered.map(|count| count / TRIALS as f64);
                println!("{seeds:?} seeds, lead {lead}, spread {spread}: {shares:?}");
                assert!((0.93..0.995).contains(&shares[0]) && shares[1] > 0.92, "{shares:?}");
            }
        }
    }
}
