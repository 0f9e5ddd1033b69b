//! Adam with gradient clipping and decoupled weight decay. The weights and the moments never leave their device.

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::optim::{AdamConfig, AdamState, AdaptiveMomentumState, Optimizer as _};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::adam::{self, EPSILON};
use crate::network::to_host;
use crate::{Gradients, Policy, config};

pub(crate) struct Optimizer {
    updates: u64,
    /// The first and the second moment of each weight tensor.
    moments: Vec<[Tensor<1>; 2]>,
    /// burn's Adam makes a dozen passes over each tensor, so the CPU has one of our own.
    is_fused: bool,
}

/// The numbers that one update applies to every tensor.
#[derive(Clone, Copy)]
struct Update {
    learning_rate: f64,
    gradient_scale: f32,
    weight_scale: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredAdam {
    updates: u64,
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
}

impl StoredAdam {
    pub(super) fn fits(&self, weights: usize) -> bool {
        self.first_moments.len() == weights && self.second_moments.len() == weights
    }
}

impl Optimizer {
    pub(super) fn new(policy: &Policy) -> Self {
        let zeros = vec![0.0; policy.weight_count()];
        Self::restore(
            &StoredAdam { updates: 0, first_moments: zeros.clone(), second_moments: zeros },
            policy,
        )
    }

    pub(super) fn restore(stored: &StoredAdam, policy: &Policy) -> Self {
        let moments = policy
            .split(&stored.first_moments)
            .into_iter()
            .zip(policy.split(&stored.second_moments));
        Self {
            updates: stored.updates,
            moments: moments.map(Into::into).collect(),
            is_fused: !policy.device.is_gpu(),
        }
    }

    pub(super) fn stored(&self) -> StoredAdam {
        let [first_moments, second_moments] = [0, 1].map(|which| {
            self.moments.iter().flat_map(|pair| to_host(pair[which].clone())).collect()
        });
        StoredAdam { updates: self.updates, first_moments, second_moments }
    }

    pub(crate) fn updates(&self) -> u64 {
        self.updates
    }

    /// Moves the weights against the mean of `parts`. Returns false, and does nothing, unless that is finite.
    pub(super) fn step(
        &mut self,
        policy: &mut Policy,
        parts: Vec<Gradients>,
        settings: &config::Optimizer,
        learning_rate: f64,
    ) -> bool {
        let (gradients, norm) = self.average(parts);
        if !norm.is_finite() {
            return false;
        }
        self.updates += 1;
        let update = Update {
            learning_rate,
            gradient_scale: (settings.max_gradient_norm / norm).min(1.0) as f32,
            weight_scale: (1.0 - learning_rate * settings.weight_decay) as f32,
        };
        let mut inputs = gradients.into_iter().zip(std::mem::take(&mut self.moments));
        policy.network.map_weights(|weights| {
            let (gradient, moments) = inputs.next().expect("each tensor has a gradient");
            let step = if self.is_fused { Self::fused_step } else { Self::burns_step };
            let (weights, moments) = step(self, weights, gradient, moments, update);
            self.moments.push(moments);
            weights
        });
        true
    }

    /// The parts' mean, weighted by their samples, and its length.
    fn average(&self, parts: Vec<Gradients>) -> (Vec<Tensor<1>>, f64) {
        let samples = parts.iter().map(|part| part.samples).sum::<usize>() as f32;
        let shares: Vec<f32> = parts.iter().map(|part| part.samples as f32 / samples).collect();
        let mut parts: Vec<_> = parts.into_iter().map(|part| part.tensors.into_iter()).collect();
        let by_tensor = (0..self.moments.len())
            .map(|_| parts.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        if self.is_fused {
            let average = |tensors: Vec<Tensor<1>>| {
                let mut tensors: Vec<_> = tensors.into_iter().map(to_flex).collect();
                let mut mean = tensors.remove(0);
                let others: Vec<&[f32]> = tensors.iter().map(FlexTensor::storage).collect();
                let squared_length = adam::average(mean.storage_mut(), &others, &shares);
                (Tensor::from_primitive::<Flex>(mean), squared_length)
            };
            let (means, squares): (_, Vec<f64>) = by_tensor.map(average).unzip();
            return (means, squares.iter().sum::<f64>().sqrt());
        }
        let average = |tensors: Vec<Tensor<1>>| {
            let shared = tensors.into_iter().zip(&shares).map(|(tensor, &share)| tensor * share);
            shared.reduce(|sum, part| sum + part).expect("there is at least one shard")
        };
        let means: Vec<_> = by_tensor.map(average).collect();
        let squares =
            Tensor::cat(means.iter().map(|mean| mean.clone().square().sum()).collect(), 0);
        (means, to_host(squares).into_iter().map(f64::from).sum::<f64>().sqrt())
    }

    fn fused_step(
        &self,
        weights: Tensor<1>,
        gradient: Tensor<1>,
        moments: [Tensor<1>; 2],
        Update { learning_rate, gradient_scale, weight_scale }: Update,
    ) -> (Tensor<1>, [Tensor<1>; 2]) {
        let (mut weights, mut moments) = (to_flex(weights), moments.map(to_flex));
        let rate = adam::corrected_rate(learning_rate, self.updates);
        let slices = moments.each_mut().map(FlexTensor::storage_mut);
        adam::step(
            weights.storage_mut(),
            to_flex(gradient).storage(),
            slices,
            gradient_scale,
            rate,
            weight_scale,
        );
        (Tensor::from_primitive::<Flex>(weights), moments.map(Tensor::from_primitive::<Flex>))
    }

    fn burns_step(
        &self,
        weights: Tensor<1>,
        gradient: Tensor<1>,
        [first, second]: [Tensor<1>; 2],
        Update { learning_rate, gradient_scale, weight_scale }: Update,
    ) -> (Tensor<1>, [Tensor<1>; 2]) {
        let state =
            AdamState::new(AdaptiveMomentumState::new(self.updates as usize - 1, first, second));
        let adam = AdamConfig::new().with_epsilon(EPSILON).build();
        let (weights, gradient) = (weights * weight_scale, gradient * gradient_scale);
        let (weights, state) = adam.step(learning_rate, weights, gradient, Some(state));
        let moments = state.expect("Adam keeps its moments").momentum;
        (weights, [moments.moment_1, moments.moment_2])
    }
}

/// A tensor whose storage holds just its own numbers, in order.
fn to_flex(tensor: Tensor<1>) -> FlexTensor {
    let len = tensor.dims()[0];
    let flex = tensor.try_into_primitive::<Flex>().expect("the tensor is on the CPU");
    if flex.is_contiguous() && flex.storage::<f32>().len() == len {
        flex
    } else {
        FlexTensor::from_data(flex.into_data())
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use snake_agents::Random;
    use snake_env::{Duel, Observation};

    use super::*;
    use crate::{Config, Trainer};

    fn board_policy() -> Policy {
        let config = Config::default().with_observation(Observation::Board);
        let builder = Trainer::builder(config, Duel::default()).agents(|_| Ok(Box::new(Random)));
        builder.build().unwrap().policy().clone()
    }

    fn settings() -> config::Optimizer {
        config::Optimizer { learning_rate: 0.01, weight_decay: 2.0, ..Default::default() }
    }

    fn part(policy: &Policy, samples: usize, gradient: impl Fn(usize) -> f32) -> Gradients {
        let tensors = policy.split(&(0..policy.weight_count()).map(gradient).collect::<Vec<_>>());
        Gradients { tensors, samples, metrics: Vec::new() }
    }

    /// The board network's weights after some updates from two uneven parts, and the time of one.
    fn weights_after(updates: u32, is_fused: bool) -> (Vec<f32>, Duration) {
        let mut policy = board_policy();
        let mut optimizer = Optimizer { is_fused, ..Optimizer::new(&policy) };
        let settings = config::Optimizer { max_gradient_norm: 100.0, ..settings() };
        let mut time = Duration::ZERO;
        for update in 0..updates {
            // burn corrects epsilon for the moments' start too, which shows only in gradients near 0.
            let wave =
                |phase: usize| (1.1 + (phase as f32 + update as f32).sin()) / (1 + update) as f32;
            let parts = [3, 5].map(|samples| part(&policy, samples, |index| wave(index * samples)));
            let began = Instant::now();
            assert!(optimizer.step(&mut policy, parts.into(), &settings, settings.learning_rate));
            time += began.elapsed();
        }
        (policy.weights(), time / updates)
    }

    #[test]
    fn the_fused_adam_agrees_with_burns() {
        let [(ours, our_time), (burns, burns_time)] =
            [true, false].map(|is_fused| weights_after(10, is_fused));
        println!("an update takes {our_time:?}, and {burns_time:?} with burn's Adam");
        let errors = ours.iter().zip(&burns).map(|(ours, burns)| (ours - burns).abs());
        assert!(errors.fold(0.0, f32::max) < 1e-3);
    }

    #[test]
    fn without_a_gradient_the_weights_only_decay() {
        let mut policy = board_policy();
        let expected: Vec<_> = policy.weights().iter().map(|weight| 0.98 * weight).collect();
        let parts = vec![part(&policy, 1, |_| 0.0)];
        assert!(Optimizer::new(&policy).step(&mut policy, parts, &settings(), 0.01));
        assert!(policy.weights() == expected);
    }
}
