//! The first layer for lists of indices: summed embeddings, with pooled tokens.

use std::fmt;
use std::sync::Arc;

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

use super::kernels::{self, Bags, SUM_SCALE};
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

impl BoardEmbedding {
    /// A layer that gives `width` numbers, from tokens of `token_width`. With 0 it ignores tokens.
    ///
    /// # Panics
    ///
    /// Unless the form is [`Form::Indices`].
    pub fn new(layers: &mut Layers, width: usize, token_width: usize) -> Self {
        let layout = layout_of(layers.form());
        let has_tokens = layout.tokens > 0 && token_width > 0;
        // A row that is seldom on keeps its first weights for long, so they are small.
        Self {
            features: layers.uniform([layout.vocabulary, width], 0.1),
            tokens: has_tokens.then(|| layers.uniform([layout.token_vocabulary, token_width], 0.2)),
            pooled: has_tokens
                .then(|| layers.uniform([2 * token_width, width], (token_width as f64).powf(-0.5))),
        }
    }

    /// A vector for each observation, before any ReLU.
    pub fn forward(&self, inputs: &Inputs<'_>) -> Tensor<2> {
        self.forward_by(inputs, if inputs.is_on_gpu { &PLAIN } else { &FAST })
    }

    fn forward_by(&self, inputs: &Inputs<'_>, method: &Method) -> Tensor<2> {
        let [features, tokens] = inputs.bags();
        let sums = (method.sum)(self.features.val(), features);
        let (Some(table), Some(map)) = (&self.tokens, &self.pooled) else { return sums };
        let pooled = (method.pool)(table.val(), tokens, layout_of(inputs.form()).token_len);
        sums + linear(pooled, map.val(), None)
    }
}

fn layout_of(form: &Form) -> IndexLayout {
    let &Form::Indices(layout) = form else { panic!("the observation has no indices") };
    layout
}

/// A way to work out the layer.
struct Method {
    sum: fn(Tensor<2>, Bags) -> Tensor<2>,
    pool: fn(Tensor<2>, Bags, usize) -> Tensor<2>,
}

/// burn's own operations, which run on any device and are the reference.
const PLAIN: Method = Method {
    sum: |table, bags| look_up(table, &bags, 1).sum_dim(1).squeeze_dim(1),
    pool: |table, bags, token_len| {
        let (rows, width) = (look_up(table.clone(), &bags, token_len), table.dims()[1]);
        let sums =
            rows.reshape([bags.iter().len() as i32, -1, token_len as i32, width as i32]).sum_dim(2);
        let tokens = relu(sums).squeeze_dim::<3>(2);
        Tensor::cat(vec![tokens.clone().max_dim(1), tokens.sum_dim(1) * SUM_SCALE], 2)
            .squeeze_dim(1)
    },
};

/// Each bag's rows, padded with zeros to a common multiple of `unit`.
fn look_up(table: Tensor<2>, bags: &Bags, unit: usize) -> Tensor<3> {
    let (count, device) = (bags.iter().len(), table.device());
    let longest = bags.iter().map(<[u16]>::len).fold(unit, usize::max).next_multiple_of(unit);
    let pad = |rows: &[u16]| {
        rows.iter()
            .map(|&row| i32::from(row))
            .chain([0].repeat(longest - rows.len()))
            .collect::<Vec<_>>()
    };
    let rows: Vec<i32> = bags.iter().flat_map(pad).collect();
    let is_real = rows.iter().map(|&row| f32::from(row != 0)).collect();
    let rows = Tensor::<1, Int>::from_data(TensorData::new(rows, [count * longest]), &device);
    (table.select(0, rows) * to_device(is_real, [count * longest, 1], &device)).reshape([
        count as i32,
        longest as i32,
        -1,
    ])
}

/// Our own operations, for the CPU.
const FAST: Method = Method {
    sum: |table, bags| {
        let width = table.dims()[1];
        on_cpu(table, width, |table| {
            (kernels::sum_bags(table, width, &bags), move |table: &mut [f32], gradients: &[f32]| {
                kernels::sum_bags_backward(table, width, &bags, gradients);
            })
        })
    },
    pool: |table, bags, len| {
        let width = table.dims()[1];
        on_cpu(table, 2 * width, |table| {
            let (pooled, tokens) = kernels::pool_tokens(table, width, len, &bags);
            (pooled, move |table: &mut [f32], gradients: &[f32]| {
                kernels::pool_tokens_backward(table, width, len, &bags, &tokens, gradients);
            })
        })
    },
};

/// Makes a burn operation of `forward`. That reads `table`, and returns rows of `width` with a
/// function that adds up the table's gradient from theirs.
fn on_cpu<B: Fn(&mut [f32], &[f32]) + Send + Sync + 'static>(
    table: Tensor<2>,
    width: usize,
    forward: impl FnOnce(&[f32]) -> (Vec<f32>, B),
) -> Tensor<2> {
    let shape = table.dims();
    let run = |table: &FlexTensor| {
        let (rows, backward) = read(table, forward);
        let count = rows.len() / width;
        (FlexTensor::from_data(TensorData::new(rows, [count, width])), backward)
    };
    if !table.is_autodiff() {
        let table = table.try_into_primitive::<Flex>().expect("the table is on the CPU");
        return Tensor::from_primitive::<Flex>(run(&table).0);
    }
    let table = table.try_into_primitive::<Autodiff<Flex>>().expect("the table is on the CPU");
    let (rows, backward) = run(table.primitive());
    let operation = TableGradient { shape, backward: Arc::new(backward) };
    let node = operation.prepare::<NoCheckpointing>([table.node()]).compute_bound();
    Tensor::from_primitive::<Autodiff<Flex>>(node.stateless(rows))
}

fn read<T>(tensor: &FlexTensor, reader: impl FnOnce(&[f32]) -> T) -> T {
    match tensor.as_slice() {
        Some(floats) => reader(floats),
        None => reader(tensor.to_contiguous().storage()),
    }
}

struct TableGradient<B> {
    shape: [usize; 2],
    backward: Arc<B>,
}

impl<B> fmt::Debug for TableGradient<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TableGradient({:?})", self.shape)
    }
}

impl<B: Fn(&mut [f32], &[f32]) + Send + Sync + 'static> Backward<Flex, 1> for TableGradient<B> {
    type State = ();

    fn backward(self, ops: Ops<(), 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        unary::<Flex, _>(ops.parents, ops.node, gradients, |of_rows| {
            let mut table = vec![0.0; self.shape[0] * self.shape[1]];
            read(&of_rows, |of_rows| (self.backward)(&mut table, of_rows));
            FlexTensor::from_data(TensorData::new(table, self.shape))
        });
    }
}

#[cfg(test)]
mod tests {
    use snake_env::{Observation, Rng};

    use super::*;
    use crate::Device;
    use crate::network::agreement::{difference, sample};
    use crate::network::{Scores, Source, to_host};

    #[test]
    fn the_fast_path_gives_the_values_and_gradients_of_plain_operations() {
        let (sight, samples) = sample(Observation::Board);
        let observed: Vec<_> = samples.iter().map(|sample| sample.observed()).collect();
        let device = Device::default();
        let inputs = Inputs {
            source: Source::Compact(&observed),
            asked: None,
            decoder: &sight,
            actions: 8,
            device: device.burn.clone().autodiff(),
            is_on_gpu: false,
        };
        // One whole block of columns and a part of one.
        let mut layers = Layers::new(inputs.form().clone(), 8, Scores::Logits, &device, 1);
        let layer = BoardEmbedding::new(&mut layers, 70, 67);
        let mut rng = Rng::new(2);
        let pulls: Vec<f32> = (0..observed.len() * 70).map(|_| rng.unit() as f32 - 0.5).collect();

        let [plain, fast] = [PLAIN, FAST].map(|method| {
            let layer = layer.clone().train();
            let outputs = layer.forward_by(&inputs, &method);
            let pulls = to_device(pulls.clone(), outputs.dims(), &inputs.device);
            let gradients = (outputs.clone() * pulls).sum().backward();
            let tables = [layer.features, layer.tokens.unwrap(), layer.pooled.unwrap()];
            let gradients = tables.map(|table| to_host(table.val().grad(&gradients).unwrap()));
            [vec![to_host(outputs)], gradients.into()].concat()
        });
        for (plain, fast) in plain.iter().zip(&fast) {
            assert!(plain.iter().any(|&value| value != 0.0) && difference(plain, fast) < 1e-5);
        }
    }
}
