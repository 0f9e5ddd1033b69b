//! Observations on their way into a network.

use std::sync::Arc;

use burn::nn::Linear;
use burn::tensor::{Device, Int, Tensor, TensorData};
use snake_env::{Direction, Encoder, Form, GameState, Moves};

use super::bags::Bags;
use super::{ops, to_device};

/// One observation in its compact form, with its action mask.
#[derive(Debug, Clone, Copy)]
pub struct Observed<'a> {
    /// What the encoder wrote.
    pub compact: &'a [u8],
    /// The moves worth trying, turned as the observation is.
    pub mask: Moves,
}

/// The half of an encoder that does not depend on the game.
pub(crate) trait Decoder: Send + Sync {
    fn expand(&self, compact: &[u8], out: &mut [f32]);
    fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]);
}

impl<P: GameState> Decoder for Arc<dyn Encoder<P>> {
    fn expand(&self, compact: &[u8], out: &mut [f32]) {
        (**self).expand(compact, out);
    }

    fn expand_row(&self, compact: &[u8], action: Direction, out: &mut [f32]) {
        (**self).expand_row(compact, action, out);
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Compact(&'a [Observed<'a>]),
    /// Expanded observations, one after another, and their masks.
    Floats(&'a [f32], &'a [Moves]),
}

/// A batch of observations. A network asks for it in the form that it reads.
#[derive(Clone)]
pub struct Inputs<'a> {
    pub(crate) source: Source<'a>,
    /// The one action of each observation whose score is wanted, if the others' are not.
    pub(crate) asked: Option<&'a [Direction]>,
    pub(crate) decoder: &'a dyn Decoder,
    pub(crate) form: &'a Form,
    pub(crate) actions: usize,
    pub(crate) device: Device,
}

/// The rows of a batch of [`Form::ActionRows`] that must be scored. Leaving out the rest is most of
/// what makes such a network fast.
#[derive(Debug, Clone)]
pub struct ActionRows {
    features: Tensor<2>,
    /// For each observation and action, its row, or any row if it has none.
    rows: Tensor<1, Int>,
    actions: usize,
}

impl ActionRows {
    /// A row of features for each move.
    pub fn features(&self) -> Tensor<2> {
        self.features.clone()
    }

    /// Turns one column with a number for each row into a number for each observation and action.
    pub fn spread(&self, column: Tensor<2>) -> Tensor<2> {
        column.reshape([-1]).select(0, self.rows.clone()).reshape([-1, self.actions as i32])
    }
}

impl Inputs<'_> {
    /// How many observations there are: at least one.
    #[expect(clippy::len_without_is_empty, reason = "a batch is never empty")]
    pub fn len(&self) -> usize {
        match self.source {
            Source::Compact(observations) => observations.len(),
            Source::Floats(_, masks) => masks.len(),
        }
    }

    /// The shape of one observation.
    pub fn form(&self) -> &Form {
        self.form
    }

    /// All the floats of each observation, as one row.
    pub fn flat(&self) -> Tensor<2> {
        let shape = [self.len(), self.form().len()];
        let floats = match self.source {
            Source::Floats(all, _) => all.to_vec(),
            Source::Compact(all) => {
                prefetch(all);
                let mut floats = vec![0.0; shape[0] * shape[1]];
                let rows = floats.chunks_exact_mut(shape[1]);
                all.iter().zip(rows).for_each(|(one, row)| self.decoder.expand(one.compact, row));
                floats
            }
        };
        to_device(floats, shape, &self.device)
    }

    /// `layer` applied to [`Inputs::flat`]. For [`Form::Sparse`] it skips the zeros, and sums a row
    /// of weights for each thing that is counted.
    pub fn through(&self, layer: &Linear) -> Tensor<2> {
        let (&Form::Sparse { slots, .. }, Source::Compact(observations)) = (self.form, self.source)
        else {
            return layer.forward(self.flat());
        };
        prefetch(observations);
        let mut bags = Bags::new(observations.len(), slots);
        for observed in observations {
            bags.push(observed.compact.as_chunks().0, |&bytes| u16::from_le_bytes(bytes));
        }
        let sums = ops::sum_rows(layer.weight.val(), bags.counted_from_zero());
        layer.bias.iter().fold(sums, |sums, bias| sums + bias.val().unsqueeze())
    }

    /// Observations, planes, rows and columns.
    ///
    /// # Panics
    ///
    /// Unless an observation has three axes.
    pub fn planes(&self) -> Tensor<4> {
        let [planes, rows, columns] = self.form().shape()[..] else {
            panic!("the observation has no planes");
        };
        self.flat().reshape([self.len(), planes, rows, columns])
    }

    /// The rows of the moves whose scores are wanted.
    ///
    /// # Panics
    ///
    /// Unless the form is [`Form::ActionRows`].
    pub fn wanted_rows(&self) -> ActionRows {
        match self.asked {
            Some(asked) => self.rows(asked.iter().map(|&action| Moves::from_iter([action]))),
            None => self.masked_rows(),
        }
    }

    /// The rows of all moves in the masks, for a network that compares them with each other.
    ///
    /// # Panics
    ///
    /// Unless the form is [`Form::ActionRows`].
    pub fn masked_rows(&self) -> ActionRows {
        self.rows(self.masks())
    }

    /// The mean of each row of `scores` over the moves in its mask, as one column.
    pub fn masked_mean(&self, scores: Tensor<2>) -> Tensor<2> {
        (scores * self.by_mask(|mask| 1.0 / mask.len() as f32, 0.0)).sum_dim(1)
    }

    /// A number for each observation and action: `inside` of its mask, or `outside`.
    pub(crate) fn by_mask(&self, inside: impl Fn(Moves) -> f32, outside: f32) -> Tensor<2> {
        let mut numbers = vec![outside; self.len() * self.actions];
        for (row, mask) in numbers.chunks_exact_mut(self.actions).zip(self.masks()) {
            let number = inside(mask);
            mask.iter().for_each(|action| row[action.index()] = number);
        }
        to_device(numbers, [self.len(), self.actions], &self.device)
    }

    pub(crate) fn masks(&self) -> impl Iterator<Item = Moves> + Clone {
        (0..self.len()).map(|index| match self.source {
            Source::Compact(observations) => observations[index].mask,
            Source::Floats(_, masks) => masks[index],
        })
    }

    /// Each observation's features, and the indices of its tokens one after another.
    pub(super) fn bags(&self) -> [Bags; 2] {
        let &Form::Indices(layout) = self.form() else { panic!("the observation has no indices") };
        let (slots, count) = (layout.slots, self.len());
        let mut bags = [slots, layout.tokens * layout.token_len].map(|most| Bags::new(count, most));
        match self.source {
            Source::Compact(observations) => {
                prefetch(observations);
                for observed in observations {
                    let lists = observed.compact.as_chunks().0.split_at(slots);
                    for (bags, list) in bags.iter_mut().zip([lists.0, lists.1]) {
                        bags.push(list, |&bytes| u16::from_le_bytes(bytes));
                    }
                }
            }
            Source::Floats(floats, _) => {
                for observation in floats.chunks_exact(floats.len() / count) {
                    let lists = observation.split_at(slots);
                    for (bags, list) in bags.iter_mut().zip([lists.0, lists.1]) {
                        bags.push(list, |&index| index as u16);
                    }
                }
            }
        }
        bags
    }

    fn rows(&self, moves: impl Iterator<Item = Moves> + Clone) -> ActionRows {
        let &Form::ActionRows { actions, width } = self.form() else {
            panic!("the observation has no row for each action");
        };
        if let Source::Compact(observations) = self.source {
            prefetch(observations);
        }
        let count = moves.clone().map(Moves::len).sum();
        let (mut floats, mut rows) = (vec![0.0; count * width], vec![0; self.len() * actions]);
        let moves = moves
            .enumerate()
            .flat_map(|(index, moves)| moves.iter().map(move |action| (index, action)));
        for ((row, out), (index, action)) in (0..).zip(floats.chunks_exact_mut(width)).zip(moves) {
            let cell = index * actions + action.index();
            rows[cell] = row;
            match self.source {
                Source::Compact(all) => self.decoder.expand_row(all[index].compact, action, out),
                Source::Floats(all, _) => out.copy_from_slice(&all[cell * width..][..width]),
            }
        }
        ActionRows {
            features: to_device(floats, [count, width], &self.device),
            rows: Tensor::from_data(
                TensorData::new::<i32, _>(rows, [self.len() * actions]),
                &self.device,
            ),
            actions,
        }
    }
}

/// Steps from a replay memory are in no cache. Touching them all first lets the misses overlap.
fn prefetch(observations: &[Observed<'_>]) {
    let cache_lines = observations.iter().flat_map(|observed| observed.compact.iter().step_by(64));
    std::hint::black_box(cache_lines.fold(0, |all, byte| all | byte));
}
