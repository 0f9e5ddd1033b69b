//! Summing up a few training runs: the interquartile mean, with a bootstrap interval.

use snake_env::Rng;

use crate::Interval;
use crate::statistics::{Z, student};

const RESAMPLES: usize = 4000;
pub(crate) const FEWEST_FOR_AN_INTERVAL: usize = 3;

/// The mean of `values` without the lowest and the highest quarter, each rounded down to whole
/// values. It is `None` if there are none.
pub fn interquartile_mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| sort_and_trim(&mut values.to_vec()))
}

/// [`interquartile_mean`] with a 95% interval, or `None` for fewer than three values.
///
/// Resampling a handful of values understates their spread. So the percentile interval is widened
/// by the ratio of Student's interval to the normal one, which fades as values are added.
pub fn bootstrap_interval(values: &[f64], seed: u64) -> Option<Interval> {
    if values.len() < FEWEST_FOR_AN_INTERVAL {
        return None;
    }
    let mut values = values.to_vec();
    let value = sort_and_trim(&mut values);
    let (mut rng, mut resample) = (Rng::new(seed), values.clone());
    let mut estimates: Vec<f64> = (0..RESAMPLES)
        .map(|_| {
            resample.fill_with(|| values[rng.below(values.len())]);
            sort_and_trim(&mut resample)
        })
        .collect();
    estimates.sort_by(f64::total_cmp);
    let (count, tail) = (values.len() as f64, RESAMPLES / 40);
    let widening = student(count - 1.0) / Z * (count / (count - 1.0)).sqrt();
    let end = |estimate: f64| value + widening * (estimate - value);
    Some(Interval {
        value,
        low: end(estimates[tail]).min(value),
        high: end(estimates[RESAMPLES - 1 - tail]).max(value),
    })
}

/// Sorts `values`, and gives them without the lowest and the highest quarter.
pub(crate) fn middle_half(values: &mut [f64]) -> &[f64] {
    values.sort_by(f64::total_cmp);
    let quarter = values.len() / 4;
    &values[quarter..values.len() - quarter]
}

fn sort_and_trim(values: &mut [f64]) -> f64 {
    let middle = middle_half(values);
    middle.iter().sum::<f64>() / middle.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outliers_and_order_do_not_count() {
        assert_eq!(interquartile_mean(&[]), None);
        assert_eq!(interquartile_mean(&[1.0, 2.0, 6.0]), Some(3.0));
        assert_eq!(interquartile_mean(&[900.0, 2.0, -50.0, 4.0, 3.0]), Some(3.0));
        assert_eq!(bootstrap_interval(&[1.0, 2.0], 0), None);
        assert_eq!(
            bootstrap_interval(&[1., 2., 6., 7.], 0),
            bootstrap_interval(&[7., 2., 1., 6.], 0)
        );
    }

    #[test]
    fn intervals_of_few_values_cover_the_truth() {
        let mut rng = Rng::new(1);
        for count in [3, 5, 10] {
            let covers = |&seed: &u64| {
                let bell = |_| (0..12).map(|_| rng.unit() - 0.5).sum();
                let values: Vec<f64> = (0..count).map(bell).collect();
                let Interval { low, high, .. } = bootstrap_interval(&values, seed).unwrap();
                (low..=high).contains(&0.0)
            };
            let covered = (0..400).filter(covers).count();
            println!("{count} values: {covered} of 400");
            assert!((364..=398).contains(&covered), "{count} values: {covered} of 400");
        }
    }
}
