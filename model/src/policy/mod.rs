//! A network with one set of weights, as learners and agents run it.

mod forward_pass;
mod prediction;

use std::fmt;
use std::sync::{Arc, OnceLock};

use burn::tensor::Tensor;
use snake_env::{Direction, Encoder, Error, Form, GameState};

pub use forward_pass::{ForwardPass, Gradients};
pub use prediction::Prediction;

use crate::Device;
use crate::network::{
    Architecture, Built, Decoder, DynNetwork, Inputs, Layers, Observed, Outputs, Scores, Source,
    TensorSpec, built_in, to_device, to_host,
};

/// A network with one set of weights, ready for compact observations. A clone is cheap and keeps
/// the weights that it was made with, so it serves as a target network.
#[derive(Clone)]
pub struct Policy {
    network: Arc<dyn DynNetwork>,
    shared: Arc<Shared>,
    /// Filled only when someone asks, as for a file.
    host_copy: Arc<OnceLock<Vec<f32>>>,
}

/// All that stays the same when the weights change.
struct Shared {
    specs: Vec<TensorSpec>,
    decoder: Box<dyn Decoder>,
    form: Form,
    actions: usize,
    scores: Scores,
    device: Device,
}

impl Policy {
    /// The built-in network for the input of `encoder`, with first weights from `seed`.
    pub fn untrained<P: GameState>(
        encoder: Arc<dyn Encoder<P>>,
        architecture: &Architecture,
        scores: Scores,
        device: &Device,
        seed: u64,
    ) -> Result<Self, Error> {
        Self::new(encoder, |layers| built_in(architecture, layers), scores, device, seed)
    }

    pub(crate) fn new<P: GameState>(
        encoder: Arc<dyn Encoder<P>>,
        build: impl FnOnce(&mut Layers) -> Result<Built, Error>,
        scores: Scores,
        device: &Device,
        seed: u64,
    ) -> Result<Self, Error> {
        let (form, actions, device) = (encoder.form(), P::ACTIONS, device.clone());
        if encoder.compact_len() == 0 || form.shape().is_empty() || form.len() == 0 {
            return Err(Error::Invalid(format!("the encoder `{}` is empty", encoder.name())));
        }
        let (network, specs) =
            build(&mut Layers::new(form.clone(), actions, scores, &device, seed))?;
        let shared = Shared { specs, decoder: Box::new(encoder), form, actions, scores, device };
        Ok(Self { network, shared: Arc::new(shared), host_copy: Arc::default() })
    }

    /// What its scores mean.
    pub fn scores(&self) -> Scores {
        self.shared.scores
    }

    /// The shape of its input.
    pub fn form(&self) -> &Form {
        &self.shared.form
    }

    /// Where its weights are.
    pub fn device(&self) -> &Device {
        &self.shared.device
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

    /// Its tensors in the order of [`Policy::specs`], each as a matrix with a row for each index of
    /// its first axis. They stay on the device.
    pub fn parameters(&self) -> Vec<Tensor<2>> {
        self.network.matrices(None)
    }

    /// The same network with other parameters.
    ///
    /// # Panics
    ///
    /// Unless they have the shapes of [`Policy::parameters`].
    #[must_use]
    pub fn with_parameters(&self, parameters: Vec<Tensor<2>>) -> Self {
        let network = self.network.with_parameters(parameters);
        Self { network, shared: self.shared.clone(), host_copy: Arc::default() }
    }

    /// All its weights as plain numbers, tensor after tensor.
    pub fn weights(&self) -> &[f32] {
        let copy = || self.parameters().into_iter().map(to_host).collect::<Vec<_>>().concat();
        self.host_copy.get_or_init(copy)
    }

    /// The same network with other weights.
    ///
    /// # Panics
    ///
    /// Unless there are as many as [`Policy::weights`] has.
    #[must_use]
    pub fn with_weights(&self, mut weights: &[f32]) -> Self {
        assert_eq!(weights.len(), self.specs().iter().map(TensorSpec::len).sum::<usize>());
        let matrix = |spec: &TensorSpec| {
            let (numbers, rows) =
                (weights.split_off(..spec.len()).unwrap_or_default(), spec.shape[0]);
            to_device(numbers.to_vec(), [rows, spec.len() / rows], &self.device().burn)
        };
        self.with_parameters(self.specs().iter().map(matrix).collect())
    }

    /// The name and shape of each tensor.
    pub fn specs(&self) -> &[TensorSpec] {
        &self.shared.specs
    }

    pub(crate) fn outputs(&self, observations: &[Observed<'_>]) -> Outputs {
        self.network.forward(&self.inputs(Source::Compact(observations), None))
    }

    pub(crate) fn predict_from(
        &self,
        source: Source<'_>,
        asked: Option<&[Direction]>,
    ) -> Vec<Prediction> {
        let inputs = self.inputs(source, asked);
        match inputs.len() {
            0 => Vec::new(),
            _ => predictions(self.network.forward(&inputs), &inputs, self.scores()),
        }
    }

    fn inputs<'a>(&'a self, source: Source<'a>, asked: Option<&'a [Direction]>) -> Inputs<'a> {
        let Shared { decoder, form, actions, device, .. } = &*self.shared;
        Inputs {
            source,
            asked,
            decoder: &**decoder,
            form,
            actions: *actions,
            device: device.burn.clone(),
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
