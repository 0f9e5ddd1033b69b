//! Any network behind one type, with its weights as a list of flat tensors.

use std::fmt::Debug;
use std::sync::{Mutex, PoisonError};

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::tensor::Tensor;
use snake_env::Error;

use super::{Inputs, Layers, Network, Outputs};

/// A weight tensor's name and shape.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TensorSpec {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
}

impl TensorSpec {
    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// A [`Network`] of any type. Every list of its tensors has the order of its fields.
#[derive(Debug)]
pub(crate) struct AnyNetwork {
    /// `None` only while its weights are being replaced.
    module: Option<Box<dyn Erased>>,
    pub(crate) specs: std::sync::Arc<[TensorSpec]>,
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
        Ok(Self {
            module: Some(Box::new(module)),
            specs: names.specs.into_iter().map(renamed).collect(),
        })
    }

    pub(crate) fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        self.module().forward(inputs)
    }

    /// A copy whose operations are recorded for a backward pass.
    pub(crate) fn tracked(&self) -> Self {
        Self { module: Some(self.module().tracked()), specs: self.specs.clone() }
    }

    pub(crate) fn weights(&self) -> Vec<Tensor<1>> {
        self.module().collect(None)
    }

    /// The gradient of each tensor of a tracked copy. One that the loss did not use gets zeros.
    pub(crate) fn gradients(&self, loss: &Tensor<1>) -> Vec<Tensor<1>> {
        self.module().collect(Some(loss))
    }

    /// Replaces each tensor. Unless the network has been cloned, `change` is its only owner.
    pub(crate) fn map_weights(&mut self, mut change: impl FnMut(Tensor<1>) -> Tensor<1>) {
        self.module = self.module.take().map(|module| module.map_weights(&mut change));
    }

    fn module(&self) -> &dyn Erased {
        self.module.as_deref().expect("the module is put back")
    }
}

impl Clone for AnyNetwork {
    fn clone(&self) -> Self {
        Self { module: Some(self.module().boxed()), specs: self.specs.clone() }
    }
}

/// burn's `Module` has generic methods, so it cannot be a trait object itself.
trait Erased: Debug + Send + Sync {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs;
    fn boxed(&self) -> Box<dyn Erased>;
    fn tracked(&self) -> Box<dyn Erased>;
    /// The weights, or the gradients of `loss`.
    fn collect(&self, loss: Option<&Tensor<1>>) -> Vec<Tensor<1>>;
    fn map_weights(self: Box<Self>, change: Change<'_>) -> Box<dyn Erased>;
}

type Change<'a> = &'a mut dyn FnMut(Tensor<1>) -> Tensor<1>;

impl<N: Network> Erased for N {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        Network::forward(self, inputs)
    }

    fn boxed(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn tracked(&self) -> Box<dyn Erased> {
        Box::new(self.clone().train())
    }

    fn collect(&self, loss: Option<&Tensor<1>>) -> Vec<Tensor<1>> {
        let mut collector =
            Collector { gradients: loss.map(Tensor::backward), tensors: Vec::new() };
        self.visit(&mut collector);
        collector.tensors
    }

    fn map_weights(self: Box<Self>, change: Change<'_>) -> Box<dyn Erased> {
        Box::new((*self).map(&mut Changer(change)))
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
    tensors: Vec<Tensor<1>>,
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
        self.tensors.push(tensor.reshape([-1]));
    }
}

struct Changer<'a>(Change<'a>);

impl ModuleMapper for Changer<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|tensor| {
            let shape = tensor.dims();
            (self.0)(tensor.reshape([-1])).reshape(shape)
        })
    }
}
