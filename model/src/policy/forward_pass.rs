//! A network's outputs as tensors that a loss is written on.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use snake_env::Direction;

use super::{Policy, Prediction};
use crate::network::{DynNetwork, Inputs, Observed, Outputs, Scores, Source, to_device, to_host};

/// Added to the scores outside the mask. It is finite, since 0 × −∞ in an entropy would be NaN.
const MASKED_OUT: f32 = -1e9;

/// A batch that has been through the network, with the operations recorded. Write a loss on its
/// tensors, and call [`ForwardPass::backward`].
pub struct ForwardPass<'a> {
    network: Box<dyn DynNetwork>,
    inputs: Inputs<'a>,
    outputs: Outputs,
    kind: Scores,
}

impl Policy {
    /// Runs the network so that a loss can be written on its outputs with burn's tensors.
    ///
    /// # Panics
    ///
    /// If there is no observation.
    pub fn track<'a>(&'a self, observations: &'a [Observed<'a>]) -> ForwardPass<'a> {
        self.track_only(observations, None)
    }

    /// Like [`Policy::track`]. If there are `actions`, the loss may read only the score of that
    /// action of each observation, which some networks give faster.
    pub fn track_only<'a>(
        &'a self,
        observations: &'a [Observed<'a>],
        actions: Option<&'a [Direction]>,
    ) -> ForwardPass<'a> {
        assert!(!observations.is_empty(), "a batch needs an observation");
        let inputs = self.inputs(Source::Compact(observations), actions);
        let inputs = Inputs { device: inputs.device.clone().autodiff(), ..inputs };
        let network = self.network.tracked();
        ForwardPass { outputs: network.forward(&inputs), network, inputs, kind: self.scores() }
    }
}

impl ForwardPass<'_> {
    /// The outputs as plain numbers.
    pub fn predictions(&self) -> Vec<Prediction> {
        super::predictions(self.outputs.clone(), &self.inputs, self.kind)
    }

    /// A number for each observation and action. Those outside the mask mean nothing.
    pub fn scores(&self) -> Tensor<2> {
        self.outputs.scores.clone()
    }

    /// The score of one action of each observation.
    pub fn scores_of(&self, actions: &[Direction]) -> Tensor<1> {
        self.pick(self.scores(), actions)
    }

    /// The critic's value of each position.
    ///
    /// # Panics
    ///
    /// If the network gives none, which only one of [`Scores::ActionValues`] may do.
    pub fn values(&self) -> Tensor<1> {
        self.outputs.values.clone().expect("the network gives values")
    }

    /// The log-softmax of the scores over each mask. Outside it, the probabilities are exactly 0.
    pub fn log_probabilities(&self) -> Tensor<2> {
        self.masked_log_softmax(self.scores())
    }

    /// [`Prediction::probabilities`] of each observation. No gradient flows through them.
    pub fn probabilities(&self, temperature: f32) -> Tensor<2> {
        let (count, actions) = (self.inputs.len(), self.inputs.actions);
        let rows = self.predictions().into_iter().map(|seen| seen.probabilities(temperature));
        let numbers = rows.flat_map(|row| row.into_iter().take(actions)).collect();
        to_device(numbers, [count, actions], &self.inputs.device)
    }

    /// From a number for each observation and action, that of one action each.
    pub fn pick(&self, numbers: Tensor<2>, actions: &[Direction]) -> Tensor<1> {
        (numbers * self.one_hot(actions.iter().copied().map(Some))).sum_dim(1).reshape([-1])
    }

    /// Plain numbers, one for each observation, as a tensor that can join the loss.
    pub fn column(&self, numbers: impl IntoIterator<Item = f32>) -> Tensor<1> {
        to_device(numbers.into_iter().collect(), [self.inputs.len()], &self.inputs.device)
    }

    /// The mean cross-entropy towards a teacher's moves, where `None` counts as 0.
    pub fn imitation_loss(&self, advice: &[Option<Direction>], temperature: f32) -> Tensor<1> {
        self.cross_entropies(advice, temperature).mean()
    }

    /// For each observation, the cross-entropy towards a teacher's move, or 0 where there is none.
    ///
    /// Action values differ too little to be logits, so they are divided by `temperature` first. The
    /// result is multiplied by it, which keeps the gradient as large as a policy's.
    pub fn cross_entropies(&self, advice: &[Option<Direction>], temperature: f32) -> Tensor<1> {
        let temperature = if self.kind == Scores::Logits { 1.0 } else { temperature };
        let log_probabilities = self.masked_log_softmax(self.scores() / temperature);
        let taught = log_probabilities * self.one_hot(advice.iter().copied());
        taught.sum_dim(1).reshape([-1]) * -temperature
    }

    /// A tensor's numbers, copied from the device.
    pub fn numbers(&self, tensor: &Tensor<1>) -> Vec<f32> {
        to_host(tensor.clone().without_autodiff())
    }

    /// The mean of a tensor's numbers, for the log.
    pub fn mean(&self, tensor: &Tensor<1>) -> f32 {
        self.numbers(tensor).iter().sum::<f32>() / tensor.dims()[0] as f32
    }

    /// Differentiates `loss`, which is the batch's mean loss or each observation's own.
    pub fn backward(&self, loss: Tensor<1>) -> Gradients {
        let loss = loss.mean();
        let (samples, metrics) = (self.inputs.len(), vec![("loss", self.mean(&loss))]);
        let sums = self.network.matrices(Some((loss * samples as f32).backward()));
        Gradients { sums, samples, metrics }
    }

    fn masked_log_softmax(&self, scores: Tensor<2>) -> Tensor<2> {
        log_softmax(scores + self.inputs.by_mask(|_| 0.0, MASKED_OUT), 1)
    }

    fn one_hot(&self, actions: impl Iterator<Item = Option<Direction>>) -> Tensor<2> {
        let shape = [self.inputs.len(), self.inputs.actions];
        let mut ones = vec![0.0; shape[0] * shape[1]];
        for (row, action) in ones.chunks_exact_mut(shape[1]).zip(actions) {
            action.into_iter().for_each(|action| row[action.index()] = 1.0);
        }
        to_device(ones, shape, &self.inputs.device)
    }
}

/// The gradient of a loss by a network's weights, on the network's device.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Gradients {
    /// For each of [`Policy::parameters`], the sum over the samples, so that batches add up.
    pub sums: Vec<Tensor<2>>,
    /// How many samples there were.
    pub samples: usize,
    /// Means over the samples for the log, the loss first.
    pub metrics: Vec<(&'static str, f32)>,
}

impl Gradients {
    /// Adds a mean over these samples to the log, under one of the learner's metrics or as `mean_q`.
    #[must_use]
    pub fn with_metric(mut self, name: &'static str, mean: f32) -> Self {
        self.metrics.push((name, mean));
        self
    }
}
