//! Any network behind one type, with its weights as one flat list.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::tensor::Tensor;
use snake_env::Error;

use super::fused::Fused;
use super::{Inputs, Layers, Network, Outputs, to_device, to_host};

/// A weight tensor's name and shape.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TensorSpec {
    /// What model files call it.
    pub name: String,
    /// Its sizes.
    pub shape: Vec<usize>,
}

impl TensorSpec {
    /// How many weights it has.
    #[expect(clippy::len_without_is_empty, reason = "a tensor is never empty")]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// A [`Network`] of any type. Every list of its tensors has the order of its fields.
#[derive(Debug)]
pub(crate) struct AnyNetwork {
    /// It has the first weights.
    pub(crate) module: Arc<dyn Erased>,
    pub(crate) specs: Vec<TensorSpec>,
    /// The same arithmetic as plain loops, if the network has no layer that those lack.
    pub(crate) fused: Option<Fused>,
}

impl AnyNetwork {
    /// Builds a network. `rename` turns the path of a field into its name in a model file.
    pub(crate) fn build<N: Network>(
        layers: &mut Layers,
        build: impl FnOnce(&mut Layers) -> N,
        rename: fn(String) -> String,
    ) -> Result<Self, Error> {
        // burn's own layers draw from one stream for the whole process, when they are first visited.
        static BURNS_STREAM: Mutex<()> = Mutex::new(());
        let _alone = BURNS_STREAM.lock().unwrap_or_else(PoisonError::into_inner);
        let seed = layers.next_seed();
        layers.device().seed(seed);
        let module = build(layers);
        layers.check_size()?;

        let mut names = Names::default();
        module.visit(&mut names);
        let renamed = |TensorSpec { name, shape }| TensorSpec { name: rename(name), shape };
        let specs = names.specs.into_iter().map(renamed).collect();
        Ok(Self { module: Arc::new(module), specs, fused: None })
    }
}

/// burn's `Module` has generic methods, so it cannot be a trait object itself.
pub(crate) trait Erased: Debug + Send + Sync {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs;
    /// A copy whose operations are recorded for a backward pass.
    fn tracked(&self) -> Box<dyn Erased>;
    /// The weights, or the gradient of `loss` for a tracked copy.
    fn collect(&self, loss: Option<&Tensor<1>>) -> Vec<f32>;
    fn with_weights(&self, weights: &[f32]) -> Arc<dyn Erased>;
}

impl<N: Network> Erased for N {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        Network::forward(self, inputs)
    }

    fn tracked(&self) -> Box<dyn Erased> {
        Box::new(self.clone().train())
    }

    fn collect(&self, loss: Option<&Tensor<1>>) -> Vec<f32> {
        let mut collector =
            Collector { gradients: loss.map(Tensor::backward), numbers: Vec::new() };
        self.visit(&mut collector);
        collector.numbers
    }

    fn with_weights(&self, weights: &[f32]) -> Arc<dyn Erased> {
        Arc::new(self.clone().map(&mut Loader(weights)))
    }
}

#[derive(Default)]
struct Names {
    path: Vec<String>,
    specs: Vec<TensorSpec>,
}

impl ModuleVisitor for Names {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.into());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.specs.push(TensorSpec { name: self.path.join("."), shape: param.val().dims().into() });
    }
}

struct Collector {
    gradients: Option<burn::tensor::Gradients>,
    numbers: Vec<f32>,
}

impl ModuleVisitor for Collector {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let weights = param.val();
        let tensor = match &mut self.gradients {
            Some(gradients) => weights
                .is_require_grad()
                .then(|| weights.grad_remove(gradients))
                .flatten()
                .unwrap_or_else(|| weights.without_autodiff().zeros_like()),
            None => weights,
        };
        self.numbers.extend(to_host(tensor));
    }
}

/// The weights that are still to be handed out.
struct Loader<'a>(&'a [f32]);

impl ModuleMapper for Loader<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|old| {
            let numbers = self.0.split_off(..old.dims().iter().product()).unwrap_or_default();
            to_device(numbers.to_vec(), old.dims(), &old.device())
        })
    }
}
