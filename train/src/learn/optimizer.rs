//! One step of the weights: the shards' mean gradient, clipping, weight decay, and Adam or Muon.
//!
//! The weights are cut into fixed pieces for the threads, so their number cannot change a sum.

use multiversion::multiversion;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adam::{self, Update};
use super::muon;
use super::shards::side_by_side;
use crate::{Gradients, Policy, config};

/// The weights that a thread takes at a time.
const PIECE: usize = 1 << 13;

#[derive(Serialize, Deserialize)]
pub(crate) struct Optimizer {
    pub(crate) updates: u64,
    /// Muon keeps its velocity here too.
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
    #[serde(skip)]
    gradient: Vec<f32>,
}

impl Optimizer {
    pub(super) fn new(weights: usize) -> Self {
        let (first_moments, second_moments) = (vec![0.0; weights], vec![0.0; weights]);
        Self { updates: 0, first_moments, second_moments, gradient: Vec::new() }
    }

    pub(super) fn fits(&self, weights: usize) -> bool {
        self.first_moments.len() == weights && self.second_moments.len() == weights
    }

    /// Moves the weights against the mean of `parts`, and returns the length of that. It does
    /// nothing unless the length is finite.
    pub(super) fn step(
        &mut self,
        policy: &mut Policy,
        parts: &[&Gradients],
        settings: &config::Optimizer,
        learning_rate: f64,
    ) -> Option<f64> {
        let norm = Some(self.average(parts)).filter(|norm| norm.is_finite())?;
        self.updates += 1;
        let update = Update {
            learning_rate,
            number: self.updates,
            gradient_scale: (settings.max_gradient_norm / norm).min(1.0) as f32,
            weight_scale: (1.0 - learning_rate * settings.weight_decay) as f32,
        };

        // Each piece's length, and its rows if it is a whole matrix for Muon.
        let mut cuts = Vec::new();
        for spec in policy.specs() {
            let (len, starts) = (spec.len(), (0..spec.len()).step_by(PIECE));
            match settings.muon && muon::suits(spec) {
                true => cuts.push((len, Some(spec.shape[0]))),
                false => cuts.extend(starts.map(|start| (PIECE.min(len - start), None))),
            }
        }
        let (first, second) = (&mut self.first_moments[..], &mut self.second_moments[..]);
        let mut rest = [policy.weights_mut(), &mut self.gradient[..], first, second];
        let cut = |(len, rows)| {
            (rest.each_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default()), rows)
        };
        let pieces: Vec<_> = cuts.into_iter().map(cut).collect();
        side_by_side(
            pieces.into_par_iter(),
            |([weights, gradient, first, second], rows)| match rows {
                Some(rows) => muon::step(weights, gradient, first, rows, update),
                None => adam::step(weights, gradient, first, second, update),
            },
        );
        Some(norm)
    }

    /// Makes `self.gradient` the parts' mean, weighted by their samples, and returns its length.
    fn average(&mut self, parts: &[&Gradients]) -> f64 {
        let samples = parts.iter().map(|part| part.samples()).sum::<usize>() as f32;
        self.gradient.resize(self.first_moments.len(), 0.0);
        let squares =
            side_by_side(self.gradient.par_chunks_mut(PIECE).enumerate(), |(index, mean)| {
                mean.fill(0.0);
                for part in parts {
                    part.add_to(mean, index * PIECE, part.samples() as f32 / samples);
                }
                squared_length(mean)
            });
        squares.iter().sum::<f64>().sqrt()
    }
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

#[cfg(test)]
mod tests {
    use snake_agents::Random;
    use snake_env::{Duel, Observation, Rng};

    use super::*;
    use crate::burn::optim::momentum::MomentumConfig;
    use crate::burn::optim::{AdamConfig, AdjustLrFn, MuonConfig, Optimizer as _};
    use crate::burn::tensor::{Device, Tensor, TensorData};
    use crate::{Config, Trainer};

    const RATE: f64 = 0.01;

    fn board_policy() -> Policy {
        let config = Config::default().with_observation(Observation::Board);
        let builder = Trainer::builder(config, Duel::default()).agents(|_| Ok(Box::new(Random)));
        builder.build().unwrap().policy().clone()
    }

    /// The largest gap between the weights after ten updates by us and by burn's optimisers.
    fn gap_to_burn(muon: bool) -> f32 {
        let settings = config::Optimizer {
            weight_decay: 2.0,
            max_gradient_norm: 100.0,
            muon,
            ..Default::default()
        };
        let (first, mut rng) = (board_policy(), Rng::new(1));
        let (mut policy, count) = (first.clone(), first.weights().len());
        let (mut optimizer, mut means) = (Optimizer::new(count), Vec::new());
        for update in 1..=10 {
            // Both signs, and sizes from far above epsilon to far below it. The first ones are clipped.
            let mut draw =
                |index: usize| (rng.unit() as f32 - 0.5) * 0.1f32.powi(index as i32 % 10);
            let [a, b] =
                [(); 2].map(|()| Vec::from_iter((0..count).map(|i| 9.0 / update as f32 * draw(i))));
            let mean = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| 0.375 * a + 0.625 * b));
            let parts = [&Gradients::dense(a, 3), &Gradients::dense(b, 5)];
            let norm = optimizer.step(&mut policy, &parts, &settings, RATE).unwrap();
            let exact = mean.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
            assert!((norm / exact - 1.0).abs() < 1e-5 && (update > 1 || norm > 100.0));
            means.push((mean, (100.0 / exact).min(1.0)));
        }

        let momentum =
            MomentumConfig { momentum: muon::MOMENTUM.into(), dampening: 0.0, nesterov: true };
        let burns_muon = MuonConfig::new()
            .with_momentum(momentum)
            .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW)
            .build();
        let (mut start, mut gap) = (0, 0.0f32);
        for spec in first.specs() {
            let (range, rows) = (start..start + spec.len(), spec.shape[0]);
            let tensor = |all: &[f32]| {
                let data = TensorData::new(all[range.clone()].to_vec(), [rows, spec.len() / rows]);
                Tensor::<2>::from_data(data, &Device::flex())
            };
            let (mut weights, mut of_adam, mut of_muon) = (tensor(first.weights()), None, None);
            for (update, (mean, scale)) in (1..).zip(&means) {
                let (decayed, gradient) = (weights * (1.0 - 2.0 * RATE), tensor(mean) * *scale);
                // burn scales epsilon as it does the second moment, which this undoes.
                let epsilon = adam::EPSILON / (1.0 - 0.999f32.powi(update)).sqrt();
                let adam = AdamConfig::new().with_epsilon(epsilon).build();
                match muon && muon::suits(spec) {
                    true => (weights, of_muon) = burns_muon.step(RATE, decayed, gradient, of_muon),
                    false => (weights, of_adam) = adam.step(RATE, decayed, gradient, of_adam),
                }
            }
            gap = gap.max((weights - tensor(policy.weights())).abs().max().into_scalar::<f32>());
            start = range.end;
        }
        gap
    }

    #[test]
    fn adam_and_muon_agree_with_burns() {
        let gaps = [false, true].map(gap_to_burn);
        assert!(gaps.iter().all(|&gap| gap < 1e-5), "{gaps:?}");
    }

    #[test]
    fn without_a_gradient_the_weights_only_decay() {
        for muon in [false, true] {
            let mut policy = board_policy();
            let expected: Vec<_> = policy.weights().iter().map(|weight| 0.98 * weight).collect();
            let zeros = Gradients::dense(vec![0.0; expected.len()], 1);
            let settings = config::Optimizer { weight_decay: 2.0, muon, ..Default::default() };
            let norm = Optimizer::new(expected.len()).step(&mut policy, &[&zeros], &settings, RATE);
            assert!(norm == Some(0.0) && policy.weights() == expected);
        }
    }
}
