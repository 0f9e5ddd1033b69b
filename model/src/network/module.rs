//! Any network behind one type.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Gradients, Tensor};
use snake_env::Error;

use super::{Inputs, Layers, Network, Outputs};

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

/// A [`Network`] as a trait object, which burn's `Module` cannot be. Its parameters come in the
/// order of its fields, each as a matrix with a row for each index of its first axis.
pub(crate) trait DynNetwork: Debug + Send + Sync {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs;
    /// The same weights, with their operations recorded for a backward pass.
    fn tracked(&self) -> Box<dyn DynNetwork>;
    /// Its parameters, or else their part of `gradients`.
    fn matrices(&self, gradients: Option<Gradients>) -> Vec<Tensor<2>>;
    fn with_parameters(&self, matrices: Vec<Tensor<2>>) -> Arc<dyn DynNetwork>;
}

impl<N: Network> DynNetwork for N {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        Network::forward(self, inputs)
    }

    fn tracked(&self) -> Box<dyn DynNetwork> {
        Box::new(self.clone().train())
    }

    fn matrices(&self, gradients: Option<Gradients>) -> Vec<Tensor<2>> {
        let mut visitor = Matrices { gradients, found: Vec::new() };
        self.visit(&mut visitor);
        visitor.found
    }

    fn with_parameters(&self, matrices: Vec<Tensor<2>>) -> Arc<dyn DynNetwork> {
        Arc::new(self.clone().map(&mut Replace(matrices.into_iter())))
    }
}

/// A new network, and the name and shape of each of its tensors.
pub(crate) type Built = (Arc<dyn DynNetwork>, Vec<TensorSpec>);

/// Builds a network. `rename` turns the path of a field into its name in a model file.
pub(crate) fn build<N: Network>(
    layers: &mut Layers,
    new: impl FnOnce(&mut Layers) -> N,
    rename: fn(String) -> String,
) -> Result<Built, Error> {
    // burn's own layers draw from one stream for the whole process, when they are first visited.
    static BURNS_STREAM: Mutex<()> = Mutex::new(());
    let _alone = BURNS_STREAM.lock().unwrap_or_else(PoisonError::into_inner);
    let seed = layers.next_seed();
    layers.device().seed(seed);
    let module = new(layers);
    layers.check_size()?;

    let mut names = Names::default();
    module.visit(&mut names);
    let renamed = |TensorSpec { name, shape }| TensorSpec { name: rename(name), shape };
    Ok((Arc::new(module), names.specs.into_iter().map(renamed).collect()))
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

struct Matrices {
    gradients: Option<Gradients>,
    found: Vec<Tensor<2>>,
}

impl ModuleVisitor for Matrices {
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
        let rows = tensor.dims()[0] as i32;
        self.found.push(tensor.reshape([rows, -1]));
    }
}

struct Replace(std::vec::IntoIter<Tensor<2>>);

impl ModuleMapper for Replace {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|old| self.0.next().expect("each parameter has a matrix").reshape(old.dims()))
    }
}
