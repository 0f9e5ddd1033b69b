//! Networks that value moves.
//!
//! Weights live in one flat list on the host, and a [`Network`] is a copy of them on a device.
//! So saving, summing gradients and moving between devices are all plain operations on a slice.

#[cfg(test)]
mod agreement;
mod architecture;
mod inputs;
mod levels;

use std::sync::Arc;

use burn::tensor::activation::relu;
use burn::tensor::module::{conv2d, layer_norm, linear};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Int, Tensor, TensorData};
use snake_env::{Direction, Moves, Observation};

pub(crate) use architecture::Blueprint;
pub use architecture::{Architecture, Readout};
use inputs::Payload;
pub(crate) use inputs::{Inputs, Values};

use crate::Device;

/// The plane of a `grid` that marks the mover's head.
const HEAD_PLANE: usize = 1;

/// Weights on a device, ready to run.
#[derive(Debug, Clone)]
pub(crate) struct Network {
    blueprint: Arc<Blueprint>,
    /// Flat, in the blueprint's order.
    tensors: Vec<Tensor<1>>,
    device: burn::tensor::Device,
    is_on_gpu: bool,
}

/// A move whose value should come closer to a target.
pub(crate) struct Lesson<'a> {
    /// In the compact form.
    pub(crate) observation: &'a [u8],
    pub(crate) mask: Moves,
    pub(crate) action: Direction,
    pub(crate) target: f32,
    /// Its share of the loss.
    pub(crate) weight: f32,
}

/// The gradient of the weighted squared error of some lessons.
pub(crate) struct Gradient {
    pub(crate) slopes: Vec<f32>,
    pub(crate) loss: f32,
    /// What the network says of each lesson's move.
    pub(crate) values: Vec<f32>,
}

impl Network {
    pub(crate) fn new(blueprint: &Arc<Blueprint>, weights: &[f32], device: &Device) -> Self {
        let all = Tensor::<1>::from_data(
            TensorData::new(weights.to_vec(), [weights.len()]),
            &device.burn,
        );
        let tensors =
            blueprint.tensors.iter().map(|spec| all.clone().slice(spec.range.clone())).collect();
        Self {
            blueprint: Arc::clone(blueprint),
            tensors,
            device: device.burn.clone(),
            is_on_gpu: device.is_gpu(),
        }
    }

    pub(crate) fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    /// The values of the masked-in moves of each compact observation.
    pub(crate) fn values<'a>(
        &self,
        observations: impl Iterator<Item = (&'a [u8], Moves)>,
    ) -> Vec<Values> {
        self.evaluate(self.inputs(observations))
    }

    /// The value of one move of each compact observation.
    pub(crate) fn values_of<'a>(
        &self,
        moves: impl Iterator<Item = (&'a [u8], Moves, Direction)> + Clone,
    ) -> Vec<f32> {
        let values = self.values(
            moves
                .clone()
                .map(|(observation, mask, action)| (observation, self.needed(mask, action))),
        );
        values.iter().zip(moves).map(|(values, (.., action))| values.of(action)).collect()
    }

    pub(crate) fn evaluate(&self, inputs: Inputs) -> Vec<Values> {
        let Inputs { payload, masks } = inputs;
        let mut all = vec![Values::NONE; masks.len()];
        if !masks.is_empty() {
            let outputs = to_host(self.forward(payload, &masks));
            for (output, (index, action)) in self.layout(&masks) {
                all[index].0[action.index()] = outputs[output];
            }
        }
        all
    }

    pub(crate) fn gradient(&self, lessons: &[Lesson<'_>]) -> Gradient {
        let asked = lessons
            .iter()
            .map(|lesson| (lesson.observation, self.needed(lesson.mask, lesson.action)));
        let inputs = self.inputs(asked);
        let tracked = Self {
            blueprint: Arc::clone(&self.blueprint),
            tensors: self
                .tensors
                .iter()
                .map(|tensor| tensor.clone().autodiff().require_grad())
                .collect(),
            device: self.device.clone().autodiff(),
            is_on_gpu: self.is_on_gpu,
        };
        let outputs = tracked.forward(inputs.payload, &inputs.masks);

        // Every output has a target and a weight, the weight being 0 for all but the lessons' moves.
        let (mut targets, mut weights) =
            (vec![0.0; outputs.dims()[0]], vec![0.0; outputs.dims()[0]]);
        let taught = self
            .layout(&inputs.masks)
            .filter(|&(_, (index, action))| lessons[index].action == action);
        let taught: Vec<usize> = taught.map(|(output, _)| output).collect();
        for (&output, lesson) in taught.iter().zip(lessons) {
            (targets[output], weights[output]) = (lesson.target, lesson.weight);
        }
        let loss =
            ((outputs.clone() - tracked.vector(targets)).square() * tracked.vector(weights)).sum();

        let mut gradients = loss.backward();
        let slopes = tracked
            .tensors
            .iter()
            .map(|tensor| tensor.grad_remove(&mut gradients).expect("every weight is used"));
        // One transfer from the device brings back all three.
        let mut slopes =
            to_host(Tensor::cat(slopes.chain([loss.inner(), outputs.inner()]).collect(), 0));
        let rest = slopes.split_off(self.blueprint.weight_count());
        Gradient {
            slopes,
            loss: rest[0],
            values: taught.iter().map(|&output| rest[1 + output]).collect(),
        }
    }

    fn inputs<'a>(&self, observations: impl Iterator<Item = (&'a [u8], Moves)>) -> Inputs {
        let observer = &self.blueprint.observer;
        if self.is_on_gpu && observer.observation() == Observation::Grid {
            Inputs::levels(observations)
        } else {
            Inputs::expand(observer, observations)
        }
    }

    /// The moves that must be worked out to value `action`: a dueling head compares it with the rest.
    fn needed(&self, mask: Moves, action: Direction) -> Moves {
        if self.blueprint.architecture.dueling { mask } else { Moves::from_iter([action]) }
    }

    fn scores_rows(&self) -> bool {
        self.blueprint.observer.observation() == Observation::Moves
    }

    /// Where in the result of [`Self::forward`] each masked-in move of each observation is.
    fn layout(&self, masks: &[Moves]) -> impl Iterator<Item = (usize, (usize, Direction))> {
        let is_packed = self.scores_rows() && !self.blueprint.architecture.dueling;
        let moves = masks
            .iter()
            .enumerate()
            .flat_map(|(index, mask)| mask.iter().map(move |action| (index, action)));
        moves.enumerate().map(move |(row, (index, action))| {
            (
                if is_packed { row } else { index * self.blueprint.actions + action.index() },
                (index, action),
            )
        })
    }

    fn forward(&self, payload: Payload, masks: &[Moves]) -> Tensor<1> {
        let Blueprint { architecture, observer, .. } = &*self.blueprint;
        let mut weights = Weights { network: self, next: 0 };
        let input = match payload {
            Payload::Floats(floats) => self.vector(floats),
            Payload::Levels(levels) => levels.upload(&self.device),
        };
        let mut hidden = match *observer.shape() {
            [planes, rows, columns] => {
                self.convolve(input.reshape([masks.len(), planes, rows, columns]), &mut weights)
            }
            _ => input.reshape([-1, observer.shape()[1] as i32]),
        };
        for _ in &architecture.hidden {
            hidden = weights.dense(hidden);
            if architecture.layer_norm {
                hidden = layer_norm(hidden, weights.take(), Some(weights.take()), 1e-5);
            }
            hidden = relu(hidden);
        }
        let outputs = weights.dense(hidden);
        if architecture.dueling { self.duel(outputs, masks) } else { outputs }.reshape([-1])
    }

    fn convolve(&self, input: Tensor<4>, weights: &mut Weights<'_>) -> Tensor<2> {
        let Architecture { channels, blocks, readout, .. } = &self.blueprint.architecture;
        let mut planes = input.clone();
        for _ in channels {
            planes = relu(weights.convolution(planes));
        }
        for _ in 0..*blocks {
            let inner = relu(weights.convolution(planes.clone()));
            planes = relu(planes + weights.convolution(inner));
        }
        match readout {
            Readout::Flatten => planes.flatten(1, 3),
            Readout::Head => {
                let (cells, head) =
                    (planes.flatten::<3>(2, 3), input.narrow(1, HEAD_PLANE, 1).flatten::<3>(2, 3));
                Tensor::cat(vec![(cells.clone() * head).sum_dim(2), cells.mean_dim(2)], 1)
                    .flatten(1, 2)
            }
        }
    }

    /// The position's value plus each move's advantage over the mean of the masked-in moves.
    fn duel(&self, outputs: Tensor<2>, masks: &[Moves]) -> Tensor<2> {
        let (count, actions) = (masks.len(), self.blueprint.actions);
        let (mut shares, mut rows) = (vec![0.0; count * actions], vec![0; count * actions]);
        for (row, (output, (index, _))) in (0..).zip(self.layout(masks)) {
            (shares[output], rows[output]) = (1.0 / masks[index].len() as f32, row);
        }
        let shares = self.vector(shares).reshape([count, actions]);
        let mean = |values: Tensor<2>| (values * shares.clone()).sum_dim(1);
        let (advantages, value) = if self.scores_rows() {
            let rows = Tensor::<1, Int>::from_data(
                TensorData::new::<i32, _>(rows, [count * actions]),
                &self.device,
            );
            let column = |index| {
                outputs
                    .clone()
                    .narrow(1, index, 1)
                    .select(0, rows.clone())
                    .reshape([count, actions])
            };
            (column(0), mean(column(1)))
        } else {
            (outputs.clone().narrow(1, 0, actions), outputs.narrow(1, actions, 1))
        };
        advantages.clone() + (value - mean(advantages))
    }

    fn vector(&self, floats: Vec<f32>) -> Tensor<1> {
        let len = floats.len();
        Tensor::from_data(TensorData::new(floats, [len]), &self.device)
    }
}

/// Hands out a network's tensors in the blueprint's order.
struct Weights<'a> {
    network: &'a Network,
    next: usize,
}

impl Weights<'_> {
    fn take<const RANK: usize>(&mut self) -> Tensor<RANK> {
        let (tensor, spec) =
            (&self.network.tensors[self.next], &self.network.blueprint.tensors[self.next]);
        self.next += 1;
        tensor.clone().reshape(std::array::from_fn::<usize, RANK, _>(|axis| spec.shape[axis]))
    }

    fn dense(&mut self, input: Tensor<2>) -> Tensor<2> {
        linear(input, self.take(), Some(self.take()))
    }

    fn convolution(&mut self, input: Tensor<4>) -> Tensor<4> {
        conv2d(input, self.take(), Some(self.take()), ConvOptions::new([1, 1], [1, 1], [1, 1], 1))
    }
}

/// A product of two square matrices to run again and again: a benchmark of what `device` can do.
#[doc(hidden)]
pub fn matrix_product(side: usize, device: &Device) -> impl Fn() -> Vec<f32> + use<> {
    let matrix = Tensor::<2>::ones([side, side], &device.burn);
    move || to_host(matrix.clone().matmul(matrix.clone()).reshape([-1]))
}

fn to_host(tensor: Tensor<1>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("the tensor holds f32")
}
