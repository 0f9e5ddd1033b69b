//! The place of our own operations in burn's autodiff, on the CPU.

use std::fmt::Debug;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Tensor, TensorData};

/// A function from `N` matrices to another.
pub(super) trait Operation<const N: usize>: Debug + Send + 'static {
    fn forward(&self, inputs: [Matrix<'_>; N]) -> TensorData;
    /// The gradient of the input of this `index`, from that of the output.
    fn backward(&self, inputs: [Matrix<'_>; N], index: usize, of_output: Matrix<'_>) -> Vec<f32>;
}

/// Applies `operation`, and records it if an input is tracked.
pub(super) fn run<const N: usize>(
    operation: impl Operation<N>,
    inputs: [Tensor<2>; N],
) -> Tensor<2> {
    let forward = |inputs: &[FlexTensor; N]| {
        FlexTensor::from_data(operation.forward(inputs.each_ref().map(Matrix::of)))
    };
    if !inputs.iter().any(Tensor::is_autodiff) {
        let plain =
            |input: Tensor<2>| input.try_into_primitive::<Flex>().expect("it is on the CPU");
        return Tensor::from_primitive::<Flex>(forward(&inputs.map(plain).map(in_rows)));
    }
    let tracked = inputs.map(|input| {
        let input = if input.is_autodiff() { input } else { Tensor::from_inner(input) };
        input.try_into_primitive::<Autodiff<Flex>>().expect("it is on the CPU")
    });
    let inputs = tracked.each_ref().map(|input| in_rows(input.primitive().clone()));
    let output = forward(&inputs);
    let parents = tracked.each_ref().map(|input| input.node());
    let node = Node { operation, inputs }.prepare::<NoCheckpointing>(parents);
    Tensor::from_primitive::<Autodiff<Flex>>(node.compute_bound().stateless(output))
}

#[derive(Debug)]
struct Node<O, const N: usize> {
    operation: O,
    inputs: [FlexTensor; N],
}

impl<O: Operation<N>, const N: usize> Backward<Flex, N> for Node<O, N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_output = in_rows(gradients.consume::<Flex>(&ops.node));
        let inputs = self.inputs.each_ref().map(Matrix::of);
        for (index, parent) in ops.parents.into_iter().enumerate() {
            // An input that needs no gradient has no parent.
            let Some(parent) = parent else { continue };
            let of_input = self.operation.backward(inputs, index, Matrix::of(&of_output));
            let of_input = TensorData::new(of_input, self.inputs[index].layout().shape().clone());
            gradients.register::<Flex>(parent.id, FlexTensor::from_data(of_input));
        }
    }
}

/// Rows of `width` numbers that begin `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    numbers: &'a [f32],
    pub(super) rows: usize,
    pub(super) width: usize,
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
    pub(super) fn row(self, row: usize) -> &'a [f32] {
        &self.numbers[row * self.stride..][..self.width]
    }

    #[inline(always)]
    pub(super) fn block<const N: usize>(self, row: usize, column: usize) -> &'a [f32; N] {
        let start = row * self.stride + column;
        self.numbers[start..start + N].try_into().expect("the length is N")
    }
}

/// `tensor`, copied only if the numbers of a row do not lie side by side.
fn in_rows(tensor: FlexTensor) -> FlexTensor {
    if matches!(tensor.layout().strides(), [(0..), 1]) { tensor } else { tensor.to_contiguous() }
}
