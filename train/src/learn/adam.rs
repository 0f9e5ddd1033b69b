//! Adam on the CPU, in one pass over each tensor.

use multiversion::multiversion;
use rayon::prelude::*;

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
pub(super) const EPSILON: f32 = 1e-7;
/// The weights that one thread takes. It is fixed so that sums keep their order.
const CHUNK: usize = 1 << 15;

/// The learning rate of update number `update`, with the correction for moments that start at 0.
pub(super) fn corrected_rate(learning_rate: f64, update: u64) -> f32 {
    let warmed = |beta: f32| 1.0 - f64::from(beta).powf(update as f64);
    (learning_rate * warmed(BETA_2).sqrt() / warmed(BETA_1)) as f32
}

/// Shrinks `weights` to the share `kept`, and moves them against `gradients` times `scale`.
pub(super) fn step(
    weights: &mut [f32],
    gradients: &[f32],
    [first, second]: [&mut [f32]; 2],
    scale: f32,
    rate: f32,
    kept: f32,
) {
    let moments = first.par_chunks_mut(CHUNK).zip(second.par_chunks_mut(CHUNK));
    (weights.par_chunks_mut(CHUNK), gradients.par_chunks(CHUNK), moments).into_par_iter().for_each(
        |(weights, gradients, (first, second))| {
            update(weights, gradients, first, second, scale, rate, kept)
        },
    );
}

/// Makes `first` the mean of itself and `others` by `shares`, and returns its squared length.
pub(super) fn average(first: &mut [f32], others: &[&[f32]], shares: &[f32]) -> f64 {
    let average_chunk = |(index, mean): (usize, &mut [f32])| {
        let mut own_share = shares[0];
        for (other, &share) in others.iter().zip(&shares[1..]) {
            mix(mean, std::mem::replace(&mut own_share, 1.0), &other[index * CHUNK..], share);
        }
        squared_length(mean)
    };
    let squares: Vec<f64> = first.par_chunks_mut(CHUNK).enumerate().map(average_chunk).collect();
    squares.iter().sum()
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn mix(own: &mut [f32], own_share: f32, other: &[f32], share: f32) {
    own.iter_mut().zip(other).for_each(|(own, other)| *own = own_share * *own + share * other);
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn squared_length(values: &[f32]) -> f64 {
    let (blocks, rest) = values.as_chunks::<32>();
    let mut lanes = [0.0f32; 32];
    for block in blocks {
        lanes.iter_mut().zip(block).for_each(|(lane, value)| *lane += value * value);
    }
    lanes.into_iter().chain(rest.iter().map(|value| value * value)).map(f64::from).sum()
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn update(
    weights: &mut [f32],
    gradients: &[f32],
    first: &mut [f32],
    second: &mut [f32],
    scale: f32,
    rate: f32,
    kept: f32,
) {
    // The moments and weights of a dead unit would decay into subnormal numbers, which are very slow.
    let flushed = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
    for (((weight, gradient), first), second) in
        weights.iter_mut().zip(gradients).zip(first).zip(second)
    {
        let gradient = gradient * scale;
        *first = flushed(BETA_1 * *first + (1.0 - BETA_1) * gradient);
        *second = flushed(BETA_2 * *second + (1.0 - BETA_2) * gradient * gradient);
        *weight = flushed(kept * *weight) - rate * *first / (second.sqrt() + EPSILON);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averaging_gives_the_weighted_mean_and_its_squared_length() {
        let mut mean = vec![2.0; CHUNK + 33];
        let others = [&vec![8.0; CHUNK + 33][..], &vec![-4.0; CHUNK + 33]];
        assert_eq!(average(&mut mean, &others, &[0.5, 0.25, 0.25]), 4.0 * (CHUNK + 33) as f64);
        assert!(mean.iter().all(|&value| value == 2.0));
    }
}
