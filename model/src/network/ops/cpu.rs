//! The two operations as loops over rows, and their place in burn's autodiff.

use std::fmt::Debug;
use std::ops::Range;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, unary};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Tensor, TensorData};
use multiversion::multiversion;

use super::{Bags, SUM_SCALE};

/// A function from one matrix to another.
pub(super) trait Operation: Debug + Send + 'static {
    fn forward(&self, input: Matrix<'_>) -> TensorData;
    /// The gradient of the input, from that of the output.
    fn backward(&self, input: Matrix<'_>, of_output: Matrix<'_>) -> Vec<f32>;
}

/// Applies `operation`, and records it if `input` is tracked.
pub(super) fn run(operation: impl Operation, input: Tensor<2>) -> Tensor<2> {
    let forward = |input: &FlexTensor| FlexTensor::from_data(operation.forward(Matrix::of(input)));
    if !input.is_autodiff() {
        let input = in_rows(input.try_into_primitive::<Flex>().expect("it is on the CPU"));
        return Tensor::from_primitive::<Flex>(forward(&input));
    }
    let tracked = input.try_into_primitive::<Autodiff<Flex>>().expect("it is on the CPU");
    let input = in_rows(tracked.primitive().clone());
    let output = forward(&input);
    let node = Node { operation, input }.prepare::<NoCheckpointing>([tracked.node()]);
    Tensor::from_primitive::<Autodiff<Flex>>(node.compute_bound().stateless(output))
}

#[derive(Debug)]
struct Node<O> {
    operation: O,
    input: FlexTensor,
}

impl<O: Operation> Backward<Flex, 1> for Node<O> {
    type State = ();

    fn backward(self, ops: Ops<(), 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        unary::<Flex, _>(ops.parents, ops.node, gradients, |of_output| {
            let of_input =
                self.operation.backward(Matrix::of(&self.input), Matrix::of(&in_rows(of_output)));
            FlexTensor::from_data(TensorData::new(of_input, self.input.layout().shape().clone()))
        });
    }
}

#[derive(Debug)]
pub(super) struct SumRows(pub(super) Bags);

impl Operation for SumRows {
    fn forward(&self, table: Matrix<'_>) -> TensorData {
        TensorData::new(sum_rows(table, &self.0), [self.0.iter().len(), table.width])
    }

    fn backward(&self, table: Matrix<'_>, of_sums: Matrix<'_>) -> Vec<f32> {
        sum_rows_backward(table, &self.0, of_sums)
    }
}

#[derive(Debug)]
pub(super) struct Pool(pub(super) Vec<Range<usize>>);

impl Operation for Pool {
    fn forward(&self, tokens: Matrix<'_>) -> TensorData {
        TensorData::new(pool(tokens, &self.0), [self.0.len(), 2 * tokens.width])
    }

    fn backward(&self, tokens: Matrix<'_>, of_pooled: Matrix<'_>) -> Vec<f32> {
        pool_backward(tokens, &self.0, of_pooled)
    }
}

/// Runs `$body` for each block of `$len` columns, which then stays in registers.
macro_rules! for_blocks {
    ($width:expr, |$column:ident, $len:ident| $body:block) => {
        let mut $column = 0;
        for_blocks!(@ $width, $column, $len, $body, 128 64 32 8 1);
    };
    (@ $width:expr, $column:ident, $len:ident, $body:block, $($size:literal)*) => {$(
        while $width - $column >= $size {
            const $len: usize = $size;
            $body
            $column += $size;
        }
    )*};
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sum_rows<'a>(table: Matrix<'a>, bags: &Bags) -> Vec<f32> {
    let mut sums = vec![0.0; bags.iter().len() * table.width];
    for (rows, sums) in bags.iter().zip(sums.chunks_exact_mut(table.width)) {
        for_blocks!(table.width, |column, N| {
            let mut sum = [0.0; N];
            for &row in rows {
                add(&mut sum, table.block(row.into(), column));
            }
            *block_mut(sums, column) = sum;
        });
    }
    sums
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sum_rows_backward<'a>(table: Matrix<'a>, bags: &Bags, of_sums: Matrix<'a>) -> Vec<f32> {
    let mut of_table = vec![0.0; table.rows * table.width];
    for (bag, rows) in bags.iter().enumerate() {
        for_blocks!(table.width, |column, N| {
            let of_sum = *of_sums.block::<N>(bag, column);
            for &row in rows {
                add(block_mut(&mut of_table, usize::from(row) * table.width + column), &of_sum);
            }
        });
    }
    of_table
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn pool<'a>(tokens: Matrix<'a>, owners: &[Range<usize>]) -> Vec<f32> {
    let mut pooled = vec![0.0; owners.len() * 2 * tokens.width];
    for (own, pooled) in owners.iter().zip(pooled.chunks_exact_mut(2 * tokens.width)) {
        for_blocks!(tokens.width, |column, N| {
            let (maxima, sums) = maxima_and_sums::<N>(tokens, own.clone(), column);
            *block_mut(pooled, column) = maxima;
            *block_mut(pooled, tokens.width + column) = sums;
        });
    }
    pooled
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn pool_backward<'a>(
    tokens: Matrix<'a>,
    owners: &[Range<usize>],
    of_pooled: Matrix<'a>,
) -> Vec<f32> {
    let mut of_tokens = vec![0.0; tokens.rows * tokens.width];
    for (owner, own) in owners.iter().enumerate() {
        for_blocks!(tokens.width, |column, N| {
            let (maxima, _) = maxima_and_sums::<N>(tokens, own.clone(), column);
            let mut of_maxima = *of_pooled.block::<N>(owner, column);
            let of_sums = *of_pooled.block::<N>(owner, tokens.width + column);
            for token in own.clone() {
                let (values, mut of_values) = (tokens.block::<N>(token, column), [0.0; N]);
                for lane in 0..N {
                    // The first token that reaches the maximum takes its gradient.
                    let taken = if values[lane] == maxima[lane] { of_maxima[lane] } else { 0.0 };
                    let through = taken + SUM_SCALE * of_sums[lane];
                    of_maxima[lane] -= taken;
                    of_values[lane] = if values[lane] > 0.0 { through } else { 0.0 };
                }
                *block_mut(&mut of_tokens, token * tokens.width + column) = of_values;
            }
        });
    }
    of_tokens
}

#[inline(always)]
fn maxima_and_sums<const N: usize>(
    tokens: Matrix<'_>,
    own: Range<usize>,
    column: usize,
) -> ([f32; N], [f32; N]) {
    let (mut maxima, mut sums) = ([0.0; N], [0.0; N]);
    for token in own {
        let values = tokens.block::<N>(token, column);
        for lane in 0..N {
            // A NaN stays one, so that a run that has diverged is noticed.
            let value = if values[lane] < 0.0 { 0.0 } else { values[lane] };
            maxima[lane] = if value > maxima[lane] { value } else { maxima[lane] };
            sums[lane] += SUM_SCALE * value;
        }
    }
    (maxima, sums)
}

/// Rows of `width` numbers that begin `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    numbers: &'a [f32],
    rows: usize,
    width: usize,
    stride: usize,
}

impl<'a> Matrix<'a> {
    /// `tensor` must have been through [`in_rows`].
    fn of(tensor: &'a FlexTensor) -> Self {
        let layout = tensor.layout();
        let ([rows, width], stride) = (layout.shape().dims(), layout.strides()[0] as usize);
        Self { numbers: &tensor.storage()[layout.start_offset()..], rows, width, stride }
    }

    #[inline(always)]
    fn block<const N: usize>(self, row: usize, column: usize) -> &'a [f32; N] {
        let start = row * self.stride + column;
        self.numbers[start..start + N].try_into().expect("the length is N")
    }
}

/// `tensor`, copied only if the numbers of a row do not lie side by side.
fn in_rows(tensor: FlexTensor) -> FlexTensor {
    if matches!(tensor.layout().strides(), [(0..), 1]) { tensor } else { tensor.to_contiguous() }
}

#[inline(always)]
fn block_mut<const N: usize>(numbers: &mut [f32], start: usize) -> &mut [f32; N] {
    (&mut numbers[start..start + N]).try_into().expect("the length is N")
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [f32; N], values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] += values[lane];
    }
}
