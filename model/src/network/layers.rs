//! New layers, with first weights from the run's own random stream.

use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Linear, PaddingConfig2d};
use burn::tensor::{Device as BurnDevice, Tensor};
use snake_env::input::check_range;
use snake_env::{Error, Form, Rng};

use super::{Scores, to_device};
use crate::Device;

const MAX_WEIGHTS: usize = 100_000_000;

/// Tells what a network must fit, and makes its layers from the run's seed.
///
/// Layers from burn's own `init` work too, on [`Layers::device`], and are seeded as well.
#[derive(Debug)]
pub struct Layers {
    form: Form,
    actions: usize,
    scores: Scores,
    device: BurnDevice,
    rng: Rng,
    weight_count: usize,
}

impl Layers {
    pub(crate) fn new(
        form: Form,
        actions: usize,
        scores: Scores,
        device: &Device,
        seed: u64,
    ) -> Self {
        Self {
            form,
            actions,
            scores,
            device: device.burn.clone(),
            rng: Rng::new(seed),
            weight_count: 0,
        }
    }

    /// The shape of one observation.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// How many scores the network must give for each observation.
    pub fn actions(&self) -> usize {
        self.actions
    }

    /// What the learner makes of those scores.
    pub fn scores(&self) -> Scores {
        self.scores
    }

    /// Where the weights belong.
    pub fn device(&self) -> &BurnDevice {
        &self.device
    }

    /// A dense layer with He's initialisation, to be followed by a ReLU.
    pub fn linear(&mut self, inputs: usize, outputs: usize) -> Linear {
        self.scaled_linear(inputs, outputs, 1.0)
    }

    /// A last layer. Its small weights keep the first values near 0 and the first policy even.
    pub fn output(&mut self, inputs: usize, outputs: usize) -> Linear {
        self.scaled_linear(inputs, outputs, 0.05)
    }

    /// A 3×3 convolution that keeps the size of its planes, with He's initialisation times `gain`.
    /// Apply it by [`crate::convolve`].
    pub fn convolution(&mut self, inputs: usize, outputs: usize, gain: f64) -> Conv2d {
        let config =
            Conv2dConfig::new([inputs, outputs], [3, 3]).with_padding(PaddingConfig2d::Same);
        Conv2d {
            weight: self.uniform([outputs, inputs, 3, 3], gain * he_bound(9 * inputs)),
            bias: Some(self.zeros(outputs)),
            ..config.init(&self.device)
        }
    }

    /// Weights drawn evenly from `-bound` to `bound`.
    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f64) -> Param<Tensor<D>> {
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        self.weight_count = self.weight_count.saturating_add(count);
        // Such a network is refused once it is built, so it must not fill the memory first.
        let shape = if self.weight_count > MAX_WEIGHTS { [1; D] } else { shape };
        let draws =
            (0..shape.iter().product()).map(|_| ((2.0 * self.rng.unit() - 1.0) * bound) as f32);
        Param::from_tensor(to_device(draws.collect(), shape, &self.device))
    }

    pub(super) fn next_seed(&mut self) -> u64 {
        self.rng.clone().next_seed()
    }

    pub(super) fn check_size(&self) -> Result<(), Error> {
        check_range("the network's number of weights", self.weight_count, 0..=MAX_WEIGHTS)
    }

    fn scaled_linear(&mut self, inputs: usize, outputs: usize, gain: f64) -> Linear {
        let weight = self.uniform([inputs, outputs], gain * he_bound(inputs));
        Linear { weight, bias: Some(self.zeros(outputs)) }
    }

    fn zeros(&self, len: usize) -> Param<Tensor<1>> {
        Param::from_tensor(Tensor::zeros([len], &self.device))
    }
}

fn he_bound(fan_in: usize) -> f64 {
    (6.0 / fan_in as f64).sqrt()
}
