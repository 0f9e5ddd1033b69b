//! Our own operations: summing rows of a table, pooling tokens, and a 3×3 convolution.
//!
//! Each is defined here in burn's operations, which a GPU runs. Those copy every row or cell before
//! they add, so the CPU runs the loops of `rows.rs` and `convolution.rs` instead.

mod convolution;
mod cpu;
mod rows;

use std::ops::Range;

use burn::nn::PaddingConfig2d;
use burn::nn::conv::Conv2d;
use burn::tensor::activation::relu;
use burn::tensor::{Device, Int, Tensor, TensorData};

use super::bags::Bags;
use super::to_device;

/// Keeps the sum over tokens about as large as their maximum.
const SUM_SCALE: f32 = 0.25;

/// For each bag, the sum of its rows of `table`.
pub(super) fn sum_rows(table: Tensor<2>, bags: Bags) -> Tensor<2> {
    if is_on_cpu(&table) {
        cpu::run(rows::SumRows(bags), [table])
    } else {
        plain_sum_rows(table, &bags)
    }
}

/// For each owner, the maximum of the ReLU of its rows of `tokens`, beside their scaled sum.
pub(super) fn pool(tokens: Tensor<2>, owners: Vec<Range<usize>>) -> Tensor<2> {
    if is_on_cpu(&tokens) {
        cpu::run(rows::Pool(owners), [tokens])
    } else {
        plain_pool(tokens, &owners)
    }
}

/// `layer.forward(planes)`, but several times as fast on the CPU for a layer from
/// [`super::Layers::convolution`].
pub fn convolve(layer: &Conv2d, planes: Tensor<4>) -> Tensor<4> {
    let ([samples, inputs, rows, columns], kernels) = (planes.dims(), layer.weight.val());
    let outputs = kernels.dims()[0];
    let keeps_size = (layer.stride, layer.dilation) == ([1, 1], [1, 1])
        && layer.padding == PaddingConfig2d::Same
        && kernels.dims() == [outputs, inputs, 3, 3];
    let Some(biases) = layer.bias.as_ref().filter(|_| keeps_size && is_on_cpu(&planes)) else {
        return layer.forward(planes);
    };
    let inputs = [planes.flatten(1, 3), kernels.flatten(1, 3), biases.val().unsqueeze()];
    cpu::run(convolution::Convolution { rows, columns }, inputs)
        .reshape([samples, outputs, rows, columns])
}

fn plain_sum_rows(table: Tensor<2>, bags: &Bags) -> Tensor<2> {
    let lists = bags.iter().map(|rows| rows.iter().map(|&row| row.into()));
    gather(table, lists.collect()).sum_dim(1).squeeze_dim(1)
}

fn plain_pool(tokens: Tensor<2>, owners: &[Range<usize>]) -> Tensor<2> {
    let tokens = gather(relu(tokens), owners.to_vec());
    Tensor::cat(vec![tokens.clone().max_dim(1), tokens.sum_dim(1) * SUM_SCALE], 2).squeeze_dim(1)
}

/// The rows of `matrix` that each list names, padded with rows of zeros to the longest list.
fn gather(matrix: Tensor<2>, lists: Vec<impl ExactSizeIterator<Item = usize>>) -> Tensor<3> {
    let (count, longest) = (lists.len(), lists.iter().map(|list| list.len()).fold(1, usize::max));
    let padded = lists.into_iter().flat_map(|list| {
        list.map(|row| (row as i32, 1.0)).chain(std::iter::repeat((0, 0.0))).take(longest)
    });
    let ((rows, is_real), device): ((Vec<_>, Vec<_>), _) = (padded.unzip(), matrix.device());
    let rows = Tensor::<1, Int>::from_data(TensorData::new(rows, [count * longest]), &device);
    let rows = matrix.select(0, rows) * to_device(is_real, [count * longest, 1], &device);
    rows.reshape([count as i32, longest as i32, -1])
}

fn is_on_cpu<const D: usize>(tensor: &Tensor<D>) -> bool {
    tensor.device().without_autodiff() == Device::flex()
}

#[cfg(test)]
mod tests {
    use burn::module::{Param, ParamId};
    use burn::nn::conv::Conv2dConfig;
    use snake_env::Rng;

    use super::*;
    use crate::network::to_host;

    /// Widths that fill each size of block, and leave some over.
    const WIDTHS: [usize; 5] = [1, 12, 64, 107, 203];

    /// The output of `op` on `input`, and the gradient of a random weighted sum of that.
    fn output_and_gradient(
        input: &Tensor<2>,
        op: impl Fn(Tensor<2>) -> Tensor<2>,
    ) -> [Vec<f32>; 2] {
        let input = Tensor::from_inner(input.clone()).require_grad();
        let output = op(input.clone());
        let weights = Tensor::from_inner(random(output.dims(), 2));
        let gradient = input.grad(&(output.clone() * weights).sum().backward()).unwrap();
        [to_host(output.without_autodiff()), to_host(gradient)]
    }

    fn random(shape: [usize; 2], seed: u64) -> Tensor<2> {
        let mut rng = Rng::new(seed);
        let numbers = (0..shape[0] * shape[1]).map(|_| rng.unit() as f32 - 0.5).collect();
        to_device(numbers, shape, &Device::flex())
    }

    fn assert_agree(
        input: Tensor<2>,
        plain: impl Fn(Tensor<2>) -> Tensor<2>,
        fast: impl Fn(Tensor<2>) -> Tensor<2>,
    ) {
        let found = output_and_gradient(&input, &fast);
        assert_eq!(to_host(fast(input.clone())), found[0], "play differs from training");
        for (expected, found) in output_and_gradient(&input, plain).into_iter().zip(found) {
            assert!(expected.len() == found.len() && expected.iter().any(|&number| number != 0.0));
            assert!(expected.iter().zip(found).all(|(plain, fast)| (plain - fast).abs() < 1e-5));
        }
    }

    #[test]
    fn sums_of_rows_agree_with_their_plain_version() {
        let mut bags = Bags::new(0, 0);
        for list in [&[3, 1, 8][..], &[], &[2, 2, 5, 3, 0, 0], &[8]] {
            bags.push(list, |&row| row);
        }
        for width in WIDTHS {
            let plain = |table| plain_sum_rows(table, &bags);
            assert_agree(random([9, width], 1), plain, |table| sum_rows(table, bags.clone()));
        }
    }

    #[test]
    fn pooling_agrees_with_its_plain_version() {
        // The second has no token, and the last token has no owner.
        let owners = vec![0..5, 5..5, 5..6, 6..9];
        for width in WIDTHS {
            let plain = |tokens| plain_pool(tokens, &owners);
            assert_agree(random([10, width], 1), plain, |tokens| pool(tokens, owners.clone()));
        }
    }

    #[test]
    fn a_convolution_agrees_with_burns_own() {
        // Channels that leave a block partly filled, and samples for one line and for several.
        for [samples, inputs, outputs, rows, columns] in
            [[1, 1, 1, 1, 1], [3, 5, 16, 10, 10], [19, 3, 11, 7, 9], [2, 9, 3, 28, 38]]
        {
            let area = rows * columns;
            // The first plane is empty, and so skipped, unless it is the only one.
            let planes = random([samples, inputs * area], 1)
                .slice_fill([0..samples, 0..area], if inputs > 1 { 0.0 } else { 1.0 });
            let parts =
                [planes * 0.1, random([outputs, 9 * inputs], 3), random([1, outputs], 4) * 0.1];
            for varied in 0..3 {
                let through = |apply: fn(&Conv2d, Tensor<4>) -> Tensor<4>, part: Tensor<2>| {
                    let mut parts = parts.clone().map(|it| match part.is_autodiff() {
                        true => Tensor::from_inner(it),
                        false => it,
                    });
                    parts[varied] = part;
                    let [planes, kernels, biases] = parts;
                    let config = Conv2dConfig::new([inputs, outputs], [3, 3]);
                    let layer = Conv2d {
                        weight: Param::initialized(
                            ParamId::new(),
                            kernels.reshape([outputs, inputs, 3, 3]),
                        ),
                        bias: Some(Param::initialized(ParamId::new(), biases.reshape([outputs]))),
                        ..config.with_padding(PaddingConfig2d::Same).init(&Device::flex())
                    };
                    let planes = planes.reshape([samples, inputs, rows, columns]);
                    apply(&layer, planes).flatten::<2>(1, 3) * 0.1
                };
                let plain = |part| through(Conv2d::forward, part);
                assert_agree(parts[varied].clone(), plain, |part| through(convolve, part));
            }
        }
    }

    #[test]
    fn equal_tokens_get_the_gradient_of_their_maximum_only_once() {
        let twice = |token: Tensor<2>| token.repeat_dim(0, 2);
        let owners = [0..2, 2..2];
        let plain = |token| plain_pool(twice(token), &owners);
        assert_agree(random([1, 107], 1), plain, |token| pool(twice(token), owners.to_vec()));
    }
}
