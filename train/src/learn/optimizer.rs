//! One step of the weights: the shards' mean gradient, clipping, and burn's AdamW or Muon.
//!
//! burn's optimisers step one tensor at a time, and one table holds most of the weights. So large
//! tensors are cut into fixed pieces, which fit a core's cache and are stepped side by side.

use std::borrow::Borrow;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use snake_env::Form;

use super::shards::side_by_side;
use super::training::{AVERAGE_EVERY, Progress, Training};
use crate::burn::optim::decay::WeightDecayConfig;
use crate::burn::optim::momentum::{MomentumConfig, MomentumState};
use crate::burn::optim::{
    AdamWConfig, AdamWState, AdaptiveMomentumState, AdjustLrFn, MuonConfig, MuonState,
    Optimizer as _, RecordState, StateSink,
};
use crate::burn::tensor::{Tensor, TensorData};
use crate::{Error, Gradients, Policy, TensorSpec, config};

/// The most weights in a piece on the CPU.
const PIECE: usize = 1 << 14;
/// The weights and moments of a dead unit decay into subnormal numbers, on which many CPUs are very
/// slow. So once in so many updates, those below [`NEGLIGIBLE`] become 0.
const FLUSH_EVERY: u64 = 128;
const NEGLIGIBLE: f32 = 1e-12;

impl Training<'_> {
    /// One step on the mean of the shards' gradients, by the `[optimizer]` settings. It fails, and
    /// leaves the weights alone, if the loss or the gradient is not finite.
    pub fn update(
        &mut self,
        parts: impl IntoIterator<Item = impl Borrow<Gradients>>,
    ) -> Result<(), Error> {
        let parts: Vec<_> = parts.into_iter().collect();
        let parts: Vec<&Gradients> = parts.iter().map(Borrow::borrow).collect();
        let Progress { policy, optimizer, steps, metrics, .. } = self.progress;
        let samples = parts.iter().map(|part| part.samples).sum::<usize>();
        let mut is_finite = true;
        for part in &parts {
            for &(name, mean) in &part.metrics {
                is_finite &= name != "loss" || mean.is_finite();
                metrics.add(name, mean.into(), part.samples as f64 / samples as f64);
            }
        }
        let (settings, rate) = (&self.config.optimizer, self.config.learning_rate_at(*steps));
        let sums: Vec<_> = parts.iter().map(|part| &part.sums[..]).collect();
        let norm = is_finite.then(|| optimizer.step(policy, &sums, samples, rate)).flatten();
        metrics.add("gradient_norm", norm.ok_or(Error::Diverged { step: *steps })?, 1.0);
        if settings.average > 0 && optimizer.updates.is_multiple_of(AVERAGE_EVERY) {
            self.progress.follow_average(settings.average);
        }
        Ok(())
    }
}

pub(crate) struct Optimizer {
    pub(crate) updates: u64,
    settings: config::Optimizer,
    pieces: Vec<Piece>,
}

/// Some rows of one parameter, with their optimiser's state.
struct Piece {
    parameter: usize,
    rows: Range<usize>,
    /// Taken during a step, so that burn can change it in place.
    state: Option<State>,
}

#[expect(clippy::large_enum_variant, reason = "a run has a few dozen")]
enum State {
    Adam(AdamWState<2>),
    Muon(MuonState<2>),
}

/// An optimiser's state as a checkpoint holds it, in the order of the weights. burn's own record
/// names tensors by random ids, which no later process has.
#[derive(Serialize, Deserialize)]
pub(super) struct Moments {
    updates: u64,
    /// Muon keeps its velocity here too.
    first: Vec<f32>,
    second: Vec<f32>,
}

impl Moments {
    pub(super) fn zeros(weights: usize) -> Self {
        Self { updates: 0, first: vec![0.0; weights], second: vec![0.0; weights] }
    }

    pub(super) fn fits(&self, weights: usize) -> bool {
        self.first.len() == weights && self.second.len() == weights
    }
}

impl Optimizer {
    pub(super) fn new(policy: &Policy, settings: &config::Optimizer, moments: &Moments) -> Self {
        let (mut first, mut second, mut pieces) = (&moments.first[..], &moments.second[..], vec![]);
        for (parameter, (spec, matrix)) in
            policy.specs().iter().zip(policy.parameters()).enumerate()
        {
            let [height, width] = matrix.dims();
            let by_muon = settings.muon && suits_muon(spec, policy.form());
            let is_whole = by_muon || policy.device().is_gpu();
            let most = if is_whole { height } else { PIECE.div_ceil(width) };
            for rows in (0..height).step_by(most).map(|start| start..height.min(start + most)) {
                let [first, second] = [&mut first, &mut second].map(|rest| {
                    let numbers = rest.split_off(..rows.len() * width).unwrap_or_default().to_vec();
                    Tensor::from_data(
                        TensorData::new(numbers, [rows.len(), width]),
                        &matrix.device(),
                    )
                });
                let time = moments.updates as usize;
                let state = match by_muon {
                    true => State::Muon(MuonState::new(MomentumState::new(first))),
                    false => State::Adam(AdamWState::new(AdaptiveMomentumState::new(
                        time, first, second,
                    ))),
                };
                pieces.push(Piece { parameter, rows, state: Some(state) });
            }
        }
        Self { updates: moments.updates, settings: settings.clone(), pieces }
    }

    pub(super) fn moments(&self) -> Moments {
        let mut moments = Moments { updates: self.updates, ..Moments::zeros(0) };
        for state in self.pieces.iter().flat_map(|piece| &piece.state) {
            let mut sink = StateSink::default();
            match state {
                State::Adam(state) => state.state_flatten("", &mut sink),
                State::Muon(state) => state.state_flatten("", &mut sink),
            }
            for (all, (_, data)) in
                [&mut moments.first, &mut moments.second].into_iter().zip(sink.tensors)
            {
                all.extend(data.try_into_vec::<f32>().expect("a moment holds f32"));
            }
            moments.second.resize(moments.first.len(), 0.0);
        }
        moments
    }

    /// Moves the weights against the mean gradient of `samples`, whose sum is that of `parts`, and
    /// returns the length of that mean. It does nothing unless the length is finite.
    pub(super) fn step(
        &mut self,
        policy: &mut Policy,
        parts: &[&[Tensor<2>]],
        samples: usize,
        learning_rate: f64,
    ) -> Option<f64> {
        let sums = side_by_side(self.pieces.par_iter(), |piece| {
            let sum = parts.iter().map(|part| piece.of(part)).reduce(Tensor::add);
            sum.map(|sum| (sum.clone(), sum.square().sum())).expect("an update has a gradient")
        });
        let (sums, squares): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        let norm =
            f64::from(Tensor::cat(squares, 0).sum().into_scalar::<f32>()).sqrt() / samples as f64;
        if !norm.is_finite() {
            return None;
        }
        // burn would clip each tensor by itself.
        let scale = (self.settings.max_gradient_norm / norm).min(1.0) / samples as f64;

        let decay = self.settings.weight_decay as f32;
        // Epsilon stands beside the second moment as it is, and burn adds it to the corrected one.
        let epsilon = 1e-7 / (1.0 - 0.999f32.powf(self.updates as f32 + 1.0)).sqrt();
        let adam = AdamWConfig::new().with_epsilon(epsilon).with_weight_decay(decay).build();
        let muon = MuonConfig::new()
            .with_momentum(MomentumConfig { momentum: 0.9, dampening: 0.0, nesterov: true })
            .with_weight_decay(Some(WeightDecayConfig::new(decay)))
            .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW)
            .build();
        let parameters = policy.parameters();
        let stepped = side_by_side(self.pieces.par_iter_mut().zip(sums), |(piece, sum)| {
            let (weights, gradient) = (piece.of(&parameters), sum * scale);
            let (weights, state) = match piece.state.take().expect("each step leaves a state") {
                State::Adam(state) => {
                    let (weights, state) = adam.step(learning_rate, weights, gradient, Some(state));
                    (weights, state.map(State::Adam))
                }
                State::Muon(state) => {
                    let (weights, state) = muon.step(learning_rate, weights, gradient, Some(state));
                    (weights, state.map(State::Muon))
                }
            };
            piece.state = state;
            (piece.parameter, weights)
        });
        let whole = |pieces: &[(_, Tensor<2>)]| {
            Tensor::cat(pieces.iter().map(|(_, rows)| rows.clone()).collect(), 0)
        };
        *policy = policy.with_parameters(stepped.chunk_by(|a, b| a.0 == b.0).map(whole).collect());

        self.updates += 1;
        if self.updates.is_multiple_of(FLUSH_EVERY) && !policy.device().is_gpu() {
            self.flush(policy);
        }
        Some(norm)
    }

    fn flush(&mut self, policy: &mut Policy) {
        let (mut weights, mut moments) = (policy.weights().to_vec(), self.moments());
        let Moments { first, second, .. } = &mut moments;
        for (numbers, least) in
            [(&mut weights, NEGLIGIBLE), (first, NEGLIGIBLE), (second, NEGLIGIBLE.powi(2))]
        {
            numbers.iter_mut().for_each(|number| *number *= f32::from(number.abs() >= least));
        }
        *policy = policy.with_weights(&weights);
        *self = Self::new(policy, &self.settings, &moments);
    }
}

impl Piece {
    fn of(&self, parameters: &[Tensor<2>]) -> Tensor<2> {
        parameters[self.parameter].clone().narrow(0, self.rows.start, self.rows.len())
    }
}

/// Whether it is a hidden matrix: neither a table of embeddings nor a narrow last layer.
fn suits_muon(spec: &TensorSpec, form: &Form) -> bool {
    let is_table = match form {
        Form::Sparse { .. } => spec.shape[0] == form.len(),
        _ => spec.name.ends_with(".features") || spec.name.ends_with(".tokens"),
    };
    !is_table && matches!(spec.shape[..], [rows, columns] if rows.min(columns) >= 16)
}

#[cfg(test)]
mod tests {
    use snake_agents::Random;
    use snake_env::{Duel, Observation, Rng};

    use super::*;
    use crate::{Config, Trainer};

    const RATE: f64 = 0.01;

    fn start(muon: bool) -> (Policy, Optimizer) {
        let config = Config::default().with_observation(Observation::Board);
        let builder = Trainer::builder(config, Duel::default()).agents(|_| Ok(Box::new(Random)));
        let policy = builder.build().unwrap().policy().clone();
        let settings = config::Optimizer {
            weight_decay: 2.0,
            max_gradient_norm: 100.0,
            muon,
            ..Default::default()
        };
        let optimizer = Optimizer::new(&policy, &settings, &Moments::zeros(policy.weights().len()));
        (policy, optimizer)
    }

    /// Steps on two random parts of 3 and 5 samples. Returns their mean, and the length that it found.
    fn step(
        policy: &mut Policy,
        optimizer: &mut Optimizer,
        size: f32,
        rng: &mut Rng,
    ) -> (Vec<f32>, f64) {
        let count = policy.weights().len();
        let [a, b] =
            [(); 2].map(|()| Vec::from_iter((0..count).map(|_| size * (rng.unit() as f32 - 0.5))));
        let parts = [&a, &b].map(|part| policy.with_weights(part).parameters());
        let norm = optimizer.step(policy, &[&parts[0], &parts[1]], 8, RATE).unwrap();
        (a.iter().zip(&b).map(|(a, b)| (a + b) / 8.0).collect(), norm)
    }

    #[test]
    fn the_pieces_make_adamw_on_the_mean_gradient_clipped_as_a_whole() {
        let ((mut policy, mut optimizer), mut rng) = (start(false), Rng::new(1));
        let mut expected =
            Vec::from_iter(policy.weights().iter().map(|&weight| [weight.into(), 0.0, 0.0]));
        for update in 1..=5 {
            let (mean, norm) = step(&mut policy, &mut optimizer, 9.0 / update as f32, &mut rng);
            let exact = mean.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
            assert!((norm / exact - 1.0).abs() < 1e-5 && (update > 1 || norm > 100.0));
            for ([weight, first, second], &mean) in expected.iter_mut().zip(&mean) {
                let gradient = f64::from(mean) * (100.0 / exact).min(1.0);
                (*first, *second) =
                    (0.9 * *first + 0.1 * gradient, 0.999 * *second + 0.001 * gradient.powi(2));
                let size = (second.sqrt() + 1e-7) / (1.0 - 0.999f64.powi(update)).sqrt();
                *weight -= RATE * (2.0 * *weight + *first / (1.0 - 0.9f64.powi(update)) / size);
            }
        }
        let gaps = policy
            .weights()
            .iter()
            .zip(expected)
            .map(|(&found, exact)| f64::from(found) - exact[0]);
        assert!(gaps.map(f64::abs).fold(0.0, f64::max) < 1e-5);
    }

    #[test]
    fn stored_moments_make_the_same_next_step() {
        let ((mut policy, mut optimizer), mut rng) = (start(true), Rng::new(1));
        step(&mut policy, &mut optimizer, 1.0, &mut rng);
        let mut restored =
            (policy.clone(), Optimizer::new(&policy, &optimizer.settings, &optimizer.moments()));
        step(&mut restored.0, &mut restored.1, 1.0, &mut rng.clone());
        step(&mut policy, &mut optimizer, 1.0, &mut rng);
        assert!(policy.weights() == restored.0.weights());
    }

    #[test]
    fn without_a_gradient_the_weights_only_decay() {
        for muon in [false, true] {
            let (mut policy, mut optimizer) = start(muon);
            let expected: Vec<_> = policy.weights().iter().map(|weight| 0.98 * weight).collect();
            let (_, norm) = step(&mut policy, &mut optimizer, 0.0, &mut Rng::new(1));
            assert!(norm == 0.0 && policy.weights() == expected);
        }
    }

    #[test]
    fn what_decays_becomes_zero_before_it_is_subnormal() {
        let (mut policy, mut optimizer) = start(true);
        step(&mut policy, &mut optimizer, 1e-16, &mut Rng::new(1));
        assert!(optimizer.moments().first.iter().any(|&moment| moment != 0.0));
        optimizer.updates = FLUSH_EVERY - 1;
        step(&mut policy, &mut optimizer, 0.0, &mut Rng::new(1));
        let Moments { first, second, .. } = optimizer.moments();
        assert!(first.iter().chain(&second).all(|&moment| moment == 0.0));
    }
}
