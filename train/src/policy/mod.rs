//! A network on its device, as learners and agents use it.

mod prediction;
mod tracked;

use std::fmt;
use std::sync::Arc;

use burn::tensor::Tensor;
use snake_env::Direction;

pub use prediction::Prediction;
pub use tracked::{Gradients, Tracked};

use crate::Device;
use crate::network::{
    AnyNetwork, Decoder, Inputs, Observed, Scores, Source, TensorSpec, to_device, to_host,
};

/// A network on its device, ready for compact observations. A clone is cheap and keeps the weights
/// that it was made with, so it serves as a target network.
#[derive(Clone)]
pub struct Policy {
    pub(crate) network: AnyNetwork,
    decoder: Arc<dyn Decoder>,
    actions: usize,
    scores: Scores,
    pub(crate) device: Device,
}

impl Policy {
    pub(crate) fn new(
        network: AnyNetwork,
        decoder: Arc<dyn Decoder>,
        actions: usize,
        scores: Scores,
        device: Device,
    ) -> Self {
        Self { network, decoder, actions, scores, device }
    }

    /// What its scores mean.
    pub fn scores(&self) -> Scores {
        self.scores
    }

    /// What the network says of each observation.
    pub fn predict(&self, observations: &[Observed<'_>]) -> Vec<Prediction> {
        self.predict_from(self.inputs(Source::Compact(observations), None))
    }

    /// The score of one action of each observation. Some networks give it faster than all scores.
    pub fn predict_actions(
        &self,
        observations: &[Observed<'_>],
        actions: &[Direction],
    ) -> Vec<f32> {
        let predictions =
            self.predict_from(self.inputs(Source::Compact(observations), Some(actions)));
        predictions
            .iter()
            .zip(actions)
            .map(|(prediction, &action)| prediction.score(action))
            .collect()
    }

    /// Runs the network so that a loss on its outputs can be differentiated.
    ///
    /// # Panics
    ///
    /// If there is no observation.
    pub fn track<'a>(&'a self, observations: &'a [Observed<'a>]) -> Tracked<'a> {
        Tracked::new(self, self.inputs(Source::Compact(observations), None))
    }

    /// Like [`Policy::track`], for a loss that uses only the scores of `actions`.
    pub fn track_actions<'a>(
        &'a self,
        observations: &'a [Observed<'a>],
        actions: &'a [Direction],
    ) -> Tracked<'a> {
        Tracked::new(self, self.inputs(Source::Compact(observations), Some(actions)))
    }

    /// All its weights, tensor after tensor.
    pub fn weights(&self) -> Vec<f32> {
        self.network.weights().into_iter().flat_map(to_host).collect()
    }

    /// The same network with other weights, in the order of [`Policy::weights`].
    ///
    /// # Panics
    ///
    /// Unless there are [`Policy::weight_count`] of them.
    #[must_use]
    pub fn with_weights(&self, weights: &[f32]) -> Self {
        let (mut copy, mut tensors) = (self.clone(), self.split(weights).into_iter());
        copy.network.map_weights(|old| tensors.next().unwrap_or(old));
        copy
    }

    /// How many weights it has.
    pub fn weight_count(&self) -> usize {
        self.specs().iter().map(TensorSpec::len).sum()
    }

    pub(crate) fn specs(&self) -> &[TensorSpec] {
        &self.network.specs
    }

    /// A flat tensor on the device for each weight tensor, from a number for each weight.
    pub(crate) fn split(&self, mut numbers: &[f32]) -> Vec<Tensor<1>> {
        assert_eq!(numbers.len(), self.weight_count(), "each weight needs one number");
        let tensor = |spec: &TensorSpec| {
            let part = numbers.split_off(..spec.len()).unwrap_or_default();
            to_device(part.to_vec(), [part.len()], &self.device.burn)
        };
        self.specs().iter().map(tensor).collect()
    }

    pub(crate) fn inputs<'a>(
        &'a self,
        source: Source<'a>,
        asked: Option<&'a [Direction]>,
    ) -> Inputs<'a> {
        Inputs {
            source,
            asked,
            decoder: &*self.decoder,
            actions: self.actions,
            device: self.device.burn.clone(),
            is_on_gpu: self.device.is_gpu(),
        }
    }

    pub(crate) fn predict_from(&self, inputs: Inputs<'_>) -> Vec<Prediction> {
        if inputs.len() == 0 {
            return Vec::new();
        }
        let outputs = self.network.forward(&inputs);
        let values = outputs.values.filter(|_| self.scores == Scores::Logits).map(to_host);
        let scores = to_host(outputs.scores);
        let predict = |(index, (scores, mask))| {
            Prediction::new(scores, mask, values.as_ref().map(|values: &Vec<f32>| values[index]))
        };
        scores.chunks_exact(self.actions).zip(inputs.masks()).enumerate().map(predict).collect()
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy").field("tensors", &self.specs()).finish_non_exhaustive()
    }
}
