//! The first layer for lists of indices: summed embeddings, with pooled tokens.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, unary};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::module::{Module, Param};
use burn::tensor::activation::relu;
use burn::tensor::module::linear;
use burn::tensor::{Int, Tensor, TensorData};
use snake_env::{Form, IndexLayout};

use super::bags::Bags;
use super::kernels::{self, SUM_SCALE};
use super::{Inputs, Layers, to_device};

/// Reads [`Form::Indices`], such as `board-v1`, into a vector.
///
/// That vector is the sum of one row of weights for each feature that is on, plus a linear map of
/// the pooled tokens. A token is the ReLU of the sum of its own rows. Tokens are pooled by their
/// maximum and by a quarter of their sum, so their order and number do not matter.
#[derive(Module, Debug)]
pub struct BoardEmbedding {
    features: Param<Tensor<2>>,
    tokens: Option<Param<Tensor<2>>>,
    pooled: Option<Param<Tensor<2>>>,
}

/// Observations, tokens and their numbers. Each observation is padded with tokens of zeros.
pub(super) struct Tokens {
    pub(super) values: Tensor<3>,
    /// 1 for a token and 0 for padding.
    pub(super) is_real: Tensor<3>,
}

impl BoardEmbedding {
    /// A layer that gives `width` numbers, from tokens of `token_width`. With 0 it ignores tokens.
    ///
    /// # Panics
    ///
    /// Unless the form is [`Form::Indices`].
    pub fn new(layers: &mut Layers, width: usize, token_width: usize) -> Self {
        Self::with(layers, width, token_width, false)
    }

    /// If it `joins` them, the pooled tokens follow the sum, and there is no linear map.
    pub(super) fn with(layers: &mut Layers, width: usize, token_width: usize, joins: bool) -> Self {
        let layout = layout_of(layers.form());
        let has_tokens = layout.tokens > 0 && token_width > 0;
        // A row that is seldom on keeps its first weights for long, so they are small.
        Self {
            features: layers.uniform([layout.vocabulary, width], 0.1),
            tokens: has_tokens.then(|| layers.uniform([layout.token_vocabulary, token_width], 0.2)),
            pooled: (has_tokens && !joins)
                .then(|| layers.uniform([2 * token_width, width], (token_width as f64).powf(-0.5))),
        }
    }

    pub(super) fn has_tokens(&self) -> bool {
        self.tokens.is_some()
    }

    /// How many numbers it gives.
    pub(super) fn width(&self) -> usize {
        let joined = self.tokens.as_ref().filter(|_| self.pooled.is_none());
        self.features.val().dims()[1] + joined.map_or(0, |table| 2 * table.val().dims()[1])
    }

    /// A vector for each observation, before any ReLU.
    pub fn forward(&self, inputs: &Inputs<'_>) -> Tensor<2> {
        self.forward_with_tokens(inputs).0
    }

    pub(super) fn forward_with_tokens(&self, inputs: &Inputs<'_>) -> (Tensor<2>, Option<Tokens>) {
        let [features, tokens] = inputs.bags();
        let sum_bags = if inputs.is_on_gpu { sum_bags_anywhere } else { sum_bags_on_cpu };
        let sums = sum_bags(self.features.val(), features);
        let Some(table) = &self.tokens else { return (sums, None) };

        let tokens = tokens.into_padded_tokens(layout_of(inputs.form()).token_len);
        let (count, most) = (inputs.len(), tokens.iter().len() / inputs.len());
        let is_real = tokens.iter().map(|rows| f32::from(!rows.is_empty())).collect();
        let is_real = to_device(is_real, [count, most, 1], &inputs.device);
        let values = relu(sum_bags(table.val(), tokens)).reshape([count as i32, most as i32, -1]);
        let vectors = match &self.pooled {
            Some(map) => sums + linear(pool(values.clone()), map.val(), None),
            None => Tensor::cat(vec![sums, pool(values.clone())], 1),
        };
        (vectors, Some(Tokens { values, is_real }))
    }
}

/// Each observation's maximum over its tokens, beside their scaled sum.
pub(super) fn pool(tokens: Tensor<3>) -> Tensor<2> {
    Tensor::cat(vec![tokens.clone().max_dim(1), tokens.sum_dim(1) * SUM_SCALE], 2).squeeze_dim(1)
}

fn layout_of(form: &Form) -> IndexLayout {
    let &Form::Indices(layout) = form else { panic!("the observation has no indices") };
    layout
}

/// The sum of each bag's rows of `table`, by burn's own operations.
fn sum_bags_anywhere(table: Tensor<2>, bags: Bags) -> Tensor<2> {
    let (count, device) = (bags.iter().len(), table.device());
    let longest = bags.iter().map(<[u16]>::len).fold(1, usize::max);
    let padded =
        bags.iter().flat_map(|rows| rows.iter().chain(std::iter::repeat(&0)).take(longest));
    let rows: Vec<i32> = padded.map(|&row| row.into()).collect();
    let is_real = rows.iter().map(|&row| f32::from(row != 0)).collect();
    let rows = Tensor::<1, Int>::from_data(TensorData::new(rows, [count * longest]), &device);
    let rows = table.select(0, rows) * to_device(is_real, [count * longest, 1], &device);
    rows.reshape([count as i32, longest as i32, -1]).sum_dim(1).squeeze_dim(1)
}

/// The same as an operation of our own. burn has none, and gathering every row before summing them
/// moves many times the memory.
fn sum_bags_on_cpu(table: Tensor<2>, bags: Bags) -> Tensor<2> {
    let (shape, count) = (table.dims(), bags.iter().len());
    let sum = |table: &FlexTensor| {
        let mut sums = vec![0.0; count * shape[1]];
        read(table, |table| kernels::embed(table, shape[1], &bags, &mut sums));
        FlexTensor::from_data(TensorData::new(sums, [count, shape[1]]))
    };
    if !table.is_autodiff() {
        let table = table.try_into_primitive::<Flex>().expect("the table is on the CPU");
        return Tensor::from_primitive::<Flex>(sum(&table));
    }
    let table = table.try_into_primitive::<Autodiff<Flex>>().expect("the table is on the CPU");
    let sums = sum(table.primitive());
    let node = SumBags { shape, bags }.prepare::<NoCheckpointing>([table.node()]).compute_bound();
    Tensor::from_primitive::<Autodiff<Flex>>(node.stateless(sums))
}

fn read<T>(tensor: &FlexTensor, reader: impl FnOnce(&[f32]) -> T) -> T {
    match tensor.as_slice() {
        Some(floats) => reader(floats),
        None => reader(tensor.to_contiguous().storage()),
    }
}

#[derive(Debug)]
struct SumBags {
    shape: [usize; 2],
    bags: Bags,
}

impl Backward<Flex, 1> for SumBags {
    type State = ();

    fn backward(self, ops: Ops<(), 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        unary::<Flex, _>(ops.parents, ops.node, gradients, |of_sums| {
            let ([rows, width], bags) = (self.shape, &self.bags);
            let mut of_table = vec![0.0; rows * width];
            read(&of_sums, |of_sums| kernels::embed_backward(&mut of_table, width, bags, of_sums));
            FlexTensor::from_data(TensorData::new(of_table, self.shape))
        });
    }
}
