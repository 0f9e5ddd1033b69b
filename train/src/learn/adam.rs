//! Adam over a flat list of weights. One fused pass replaces the dozen tensor operations a layer
//! of burn's own, which would take a large part of a small network's update.

use multiversion::multiversion;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-7;
/// The weights that one thread takes. It is fixed so that sums keep their order.
const CHUNK: usize = 1 << 16;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Adam {
    pub(super) updates: u64,
    /// The running mean of each slope, and of its square.
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Adam {
    pub(super) fn new(weights: usize) -> Self {
        Self { updates: 0, means: vec![0.0; weights], squares: vec![0.0; weights] }
    }

    pub(super) fn fits(&self, weights: usize) -> bool {
        self.means.len() == weights && self.squares.len() == weights
    }

    /// Moves `weights` against `slopes` times `scale`.
    pub(super) fn step(
        &mut self,
        weights: &mut [f32],
        slopes: &[f32],
        scale: f32,
        learning_rate: f64,
    ) {
        self.updates += 1;
        let warmed = |beta: f32| 1.0 - f64::from(beta).powf(self.updates as f64);
        let rate = (learning_rate * warmed(BETA_2).sqrt() / warmed(BETA_1)) as f32;
        let moments = self.means.par_chunks_mut(CHUNK).zip(self.squares.par_chunks_mut(CHUNK));
        (weights.par_chunks_mut(CHUNK), slopes.par_chunks(CHUNK), moments)
            .into_par_iter()
            .for_each(|(weights, slopes, (means, squares))| {
                update(weights, slopes, means, squares, scale, rate)
            });
    }
}

/// Adds `others` to `sum` in order, and returns the length of the result.
pub(super) fn accumulate(sum: &mut [f32], others: &[&[f32]]) -> f64 {
    let add_chunk = |(index, sum): (usize, &mut [f32])| {
        others.iter().for_each(|other| add(sum, &other[index * CHUNK..]));
        squared_length(sum)
    };
    let squares: Vec<f64> = sum.par_chunks_mut(CHUNK).enumerate().map(add_chunk).collect();
    squares.iter().sum::<f64>().sqrt()
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add(sum: &mut [f32], other: &[f32]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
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
    slopes: &[f32],
    means: &mut [f32],
    squares: &mut [f32],
    scale: f32,
    rate: f32,
) {
    // The moments of a dead unit would decay into subnormal numbers, which are very slow.
    let flushed = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
    for (((weight, slope), mean), square) in weights.iter_mut().zip(slopes).zip(means).zip(squares)
    {
        let slope = slope * scale;
        *mean = flushed(BETA_1 * *mean + (1.0 - BETA_1) * slope);
        *square = flushed(BETA_2 * *square + (1.0 - BETA_2) * slope * slope);
        *weight -= rate * *mean / (square.sqrt() + EPSILON);
    }
}

#[cfg(test)]
mod tests {
    use burn::optim::{AdamConfig, Optimizer};
    use burn::tensor::{Device, Tensor};

    use super::*;

    #[test]
    fn agrees_with_burns_adam() {
        let (device, reference) = (Device::flex(), AdamConfig::new().with_epsilon(EPSILON).build());
        let mut weights = [1.0, -2.0, 0.5];
        let (mut expected, mut state) = (Tensor::<1>::from_floats(weights, &device), None);
        let mut adam = Adam::new(3);
        for step in 0..50 {
            let slopes = [0.3, (step as f32).sin(), -4.0 / (1 + step) as f32];
            adam.step(&mut weights, &slopes, 1.0, 0.01);
            (expected, state) =
                reference.step(0.01, expected, Tensor::from_floats(slopes, &device), state);
        }
        for (ours, theirs) in weights.iter().zip(expected.into_data().iter::<f32>()) {
            assert!((ours - theirs).abs() < 1e-4, "{ours} against {theirs}");
        }
    }

    #[test]
    fn accumulating_gives_the_sum_and_its_length() {
        let mut sum = vec![1.0; CHUNK + 33];
        let length = accumulate(&mut sum, &[&vec![2.0; CHUNK + 33], &vec![-1.0; CHUNK + 33]]);
        assert!(sum.iter().all(|&value| value == 2.0));
        assert!((length - 2.0 * ((CHUNK + 33) as f64).sqrt()).abs() < 1e-6);
    }
}
