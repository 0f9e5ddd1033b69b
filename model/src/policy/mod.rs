//! A network with one set of weights, as learners and agents run it.

mod gradients;
mod prediction;
mod tracked;

use std::fmt;
use std::sync::{Arc, OnceLock};

use snake_env::{Direction, Encoder, Form, Position};

pub use gradients::Gradients;
pub use prediction::{Derivatives, Prediction};
pub use tracked::Tracked;

use crate::Device;
use crate::network::{
    AnyNetwork, Decoder, Erased, Inputs, Observed, Outputs, Scores, Source, TensorSpec, to_host,
};

/// A network with one set of weights, ready for compact observations. A clone is cheap and keeps
/// the weights that it was made with, so it serves as a target network.
#[derive(Clone)]
pub struct Policy {
    shared: Arc<Shared>,
    weights: Arc<Vec<f32>>,
    /// The burn module with these weights, made when it is first needed.
    module: OnceLock<Arc<dyn Erased>>,
    /// Likewise, what the fused backward pass needs.
    transposes: OnceLock<Arc<[Vec<f32>]>>,
}

/// All that stays the same when the weights change.
struct Shared {
    network: AnyNetwork,
    decoder: Box<dyn Decoder>,
    form: Form,
    has_levels: bool,
    actions: usize,
    scores: Scores,
    device: Device,
}

impl Policy {
    pub(crate) fn new<P: Position>(
        mut network: AnyNetwork,
        encoder: Arc<dyn Encoder<P>>,
        has_levels: bool,
        scores: Scores,
        device: &Device,
    ) -> Self {
        network.fused.take_if(|_| device.is_gpu());
        let (weights, form) = (Arc::new(network.module.collect(None)), encoder.form());
        let (decoder, actions, device) = (Box::new(encoder), P::KIND.actions(), device.clone());
        let shared = Shared { network, decoder, form, has_levels, actions, scores, device };
        Self {
            shared: Arc::new(shared),
            weights,
            module: OnceLock::new(),
            transposes: OnceLock::new(),
        }
    }

    /// What its scores mean.
    pub fn scores(&self) -> Scores {
        self.shared.scores
    }

    /// The shape of its input.
    pub fn form(&self) -> &Form {
        &self.shared.form
    }

    /// What the network says of each observation.
    pub fn predict(&self, observations: &[Observed<'_>]) -> Vec<Prediction> {
        self.predict_from(Source::Compact(observations), None)
    }

    /// The score of one action of each observation. Some networks give it faster than all scores.
    pub fn predict_actions(
        &self,
        observations: &[Observed<'_>],
        actions: &[Direction],
    ) -> Vec<f32> {
        let predictions = self.predict_from(Source::Compact(observations), Some(actions));
        predictions.iter().zip(actions).map(|(seen, &action)| seen.score(action)).collect()
    }

    /// Makes `gradients` those of the mean loss of `observations`. This is the quick way: `loss`
    /// gets each observation's number and prediction, and returns its derivatives in plain numbers,
    /// with a number for each of `metrics`. The first of those is the loss itself.
    ///
    /// If `asked` is given, the loss uses only the score of that action of each observation.
    pub fn backpropagate<const N: usize>(
        &self,
        observations: &[Observed<'_>],
        asked: Option<&[Direction]>,
        gradients: &mut Gradients,
        metrics: [&'static str; N],
        mut loss: impl FnMut(usize, &Prediction) -> (Derivatives, [f32; N]),
    ) {
        let (share, mut means) = (1.0 / observations.len() as f32, [0.0; N]);
        self.backpropagate_inputs(
            self.inputs(Source::Compact(observations), asked),
            gradients,
            &mut |index, prediction| {
                let (by, measures) = loss(index, prediction);
                means.iter_mut().zip(measures).for_each(|(mean, measure)| *mean += share * measure);
                Derivatives { scores: by.scores.map(|by| share * by), value: share * by.value }
            },
        );
        gradients.set_metrics(metrics.into_iter().zip(means));
    }

    /// Runs the network so that a loss can be written on its outputs with burn's tensors.
    ///
    /// # Panics
    ///
    /// If there is no observation.
    pub fn track<'a>(&'a self, observations: &'a [Observed<'a>]) -> Tracked<'a> {
        Tracked::new(self, self.inputs(Source::Compact(observations), None))
    }

    /// All its weights, tensor after tensor.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The same, to be changed. Clones keep the old ones.
    pub fn weights_mut(&mut self) -> &mut [f32] {
        (self.module, self.transposes) = Default::default();
        Arc::make_mut(&mut self.weights).as_mut_slice()
    }

    /// The same network with other weights.
    ///
    /// # Panics
    ///
    /// Unless there are as many as [`Policy::weights`] has.
    #[must_use]
    pub fn with_weights(&self, weights: &[f32]) -> Self {
        let mut copy = self.clone();
        copy.weights_mut().copy_from_slice(weights);
        copy
    }

    /// The name and shape of each tensor.
    pub fn specs(&self) -> &[TensorSpec] {
        &self.shared.network.specs
    }

    pub(crate) fn outputs(&self, observations: &[Observed<'_>]) -> Outputs {
        self.module().forward(&self.inputs(Source::Compact(observations), None))
    }

    pub(crate) fn predict_from(
        &self,
        source: Source<'_>,
        asked: Option<&[Direction]>,
    ) -> Vec<Prediction> {
        let inputs = self.inputs(source, asked);
        match &self.shared.network.fused {
            Some(fused) => fused.predict(&self.weights, &inputs),
            None if inputs.len() == 0 => Vec::new(),
            None => predictions(self.module().forward(&inputs), &inputs, self.scores()),
        }
    }

    fn backpropagate_inputs(
        &self,
        inputs: Inputs<'_>,
        gradients: &mut Gradients,
        loss: &mut dyn FnMut(usize, &Prediction) -> Derivatives,
    ) {
        if let Some(fused) = &self.shared.network.fused {
            gradients.clear(self.weights.len(), inputs.len());
            let transposes = self.transposes.get_or_init(|| fused.transposes(&self.weights).into());
            return fused.backpropagate((&self.weights, transposes), &inputs, gradients, loss);
        }
        let batch = Tracked::new(self, inputs);
        let predictions = batch.predictions().into_iter().enumerate();
        let derivatives: Vec<_> = predictions.map(|(index, seen)| loss(index, &seen)).collect();
        *gradients = batch.backward_from(&derivatives);
    }

    fn module(&self) -> &dyn Erased {
        &**self.module.get_or_init(|| self.shared.network.module.with_weights(&self.weights))
    }

    fn inputs<'a>(&'a self, source: Source<'a>, asked: Option<&'a [Direction]>) -> Inputs<'a> {
        let Shared { decoder, form, has_levels, actions, device, .. } = &*self.shared;
        Inputs {
            source,
            asked,
            decoder: &**decoder,
            form,
            actions: *actions,
            device: device.burn.clone(),
            is_on_gpu: device.is_gpu(),
            has_levels: *has_levels,
        }
    }
}

fn predictions(outputs: Outputs, inputs: &Inputs<'_>, kind: Scores) -> Vec<Prediction> {
    let values = outputs.values.filter(|_| kind.has_value());
    let values = values.map(|values| to_host(values.without_autodiff()));
    let scores = to_host(outputs.scores.without_autodiff());
    let predict = |(index, (scores, mask))| {
        Prediction::new(scores, mask, values.as_ref().map(|values: &Vec<f32>| values[index]))
    };
    scores.chunks_exact(inputs.actions).zip(inputs.masks()).enumerate().map(predict).collect()
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy").field("tensors", &self.specs()).finish_non_exhaustive()
    }
}
