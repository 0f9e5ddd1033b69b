//! Networks: burn modules that turn a batch of observations into a score for each action.

mod architecture;
mod bags;
mod built_in;
mod embedding;
mod inputs;
mod layers;
mod module;
mod ops;

use burn::module::Module;
use burn::tensor::{Tensor, TensorData};
use serde::{Deserialize, Serialize};

pub use architecture::{Architecture, Readout};
pub(crate) use built_in::built_in;
pub use embedding::BoardEmbedding;
pub use inputs::{ActionRows, Inputs, Observed};
pub(crate) use inputs::{Decoder, Source};
pub use layers::Layers;
pub use module::TensorSpec;
pub(crate) use module::{Built, DynNetwork, build};
pub use ops::convolve;

use crate::Device;

/// A burn module that scores actions. It knows nothing of losses: the learner decides what the
/// scores mean.
///
/// ```
/// use snake_model::burn::{self, module::Module, nn::Linear};
/// use snake_model::{Inputs, Layers, Network, Outputs};
///
/// #[derive(Module, Debug)]
/// struct OneLayer {
///     scores: Linear,
/// }
///
/// impl Network for OneLayer {
///     fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
///         Outputs::new(self.scores.forward(inputs.flat()))
///     }
/// }
///
/// fn build(layers: &mut Layers) -> OneLayer {
///     OneLayer { scores: layers.output(layers.form().len(), layers.actions()) }
/// }
/// ```
pub trait Network: Module + Sync + 'static {
    /// The outputs for a batch. Each observation's must not depend on the others, or on chance.
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs;
}

/// What a [`Network`] says of a batch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outputs {
    /// A number for each observation and action. Those outside the mask must be finite, and are ignored.
    pub scores: Tensor<2>,
    /// The value of each position, which all [`Scores`] but action values need.
    pub values: Option<Tensor<1>>,
}

impl Outputs {
    /// Scores without values.
    pub fn new(scores: Tensor<2>) -> Self {
        Self { scores, values: None }
    }

    /// Adds the value of each position.
    #[must_use]
    pub fn with_values(self, values: Tensor<1>) -> Self {
        Self { values: Some(values), ..self }
    }
}

/// What a network's scores mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scores {
    /// Each is the action's value, as in Q-learning.
    #[default]
    ActionValues,
    /// Their softmax is a policy, and the position's value is a separate output.
    Logits,
    /// Each is the action's advantage, as advantage learning stretches it. The position's value is
    /// a separate output.
    Advantages,
}

impl Scores {
    /// Whether the position's value is a separate output.
    pub fn has_value(self) -> bool {
        self != Self::ActionValues
    }

    /// What they are divided by for their softmax to be a sound policy.
    pub fn temperature(self) -> f32 {
        match self {
            Self::ActionValues => 0.02,
            Self::Logits => 1.0,
            Self::Advantages => 0.1,
        }
    }
}

/// A product of two square matrices to run again and again: a benchmark of what `device` can do.
#[doc(hidden)]
pub fn matrix_product(side: usize, device: &Device) -> impl Fn() -> Vec<f32> + use<> {
    let matrix = Tensor::<2>::ones([side, side], &device.burn);
    move || to_host(matrix.clone().matmul(matrix.clone()))
}

pub(crate) fn to_host<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("the tensor holds f32")
}

pub(crate) fn to_device<const D: usize>(
    floats: Vec<f32>,
    shape: [usize; D],
    device: &burn::tensor::Device,
) -> Tensor<D> {
    Tensor::from_data(TensorData::new(floats, shape), device)
}
