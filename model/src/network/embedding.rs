//! The first layer for lists of indices: summed embeddings, with pooled tokens.

use std::ops::Range;

use burn::module::{Module, Param};
use burn::tensor::module::linear;
use burn::tensor::{Int, Tensor, TensorData};
use snake_env::{Form, IndexLayout};

use super::{Inputs, Layers, ops};

/// Reads [`Form::Indices`], such as `board-v1`, into a vector.
///
/// That vector is the sum of one row of weights for each feature that is on, plus a linear map of
/// the pooled tokens. A token is the sum of its own rows. After a ReLU, tokens are pooled by their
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
        let joined = Self::joined(layers, width, token_width);
        let map = |_| layers.uniform([2 * token_width, width], (token_width as f64).powf(-0.5));
        Self { pooled: joined.tokens.as_ref().map(map), ..joined }
    }

    /// Like [`BoardEmbedding::new`] without the linear map: the pooled tokens follow the sum.
    pub fn joined(layers: &mut Layers, width: usize, token_width: usize) -> Self {
        let layout = layout_of(layers.form());
        let has_tokens = layout.tokens > 0 && token_width > 0;
        // A row that is seldom on keeps its first weights for long, so they are small.
        Self {
            features: layers.uniform([layout.vocabulary, width], 0.1),
            tokens: has_tokens.then(|| layers.uniform([layout.token_vocabulary, token_width], 0.2)),
            pooled: None,
        }
    }

    /// How many numbers it gives.
    pub fn width(&self) -> usize {
        let joined = self.tokens.as_ref().filter(|_| self.pooled.is_none());
        self.features.dims()[1] + joined.map_or(0, |table| 2 * table.dims()[1])
    }

    /// A vector for each observation, before any ReLU.
    pub fn forward(&self, inputs: &Inputs<'_>) -> Tensor<2> {
        self.forward_with(inputs, |tokens| tokens)
    }

    /// Like [`BoardEmbedding::forward`], with `layer` applied to the tokens before they are pooled.
    /// It gets a row for each token, and must give one of the same width.
    pub fn forward_with(
        &self,
        inputs: &Inputs<'_>,
        layer: impl FnOnce(Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        let (sums, tokens) = self.embed(inputs);
        self.join(sums, tokens.map(|tokens| Tokens { rows: layer(tokens.rows), ..tokens }))
    }

    pub(super) fn has_tokens(&self) -> bool {
        self.tokens.is_some()
    }

    pub(super) fn embed(&self, inputs: &Inputs<'_>) -> (Tensor<2>, Option<Tokens>) {
        let [features, tokens] = inputs.bags();
        let tokens = self.tokens.as_ref().map(|table| {
            let (bags, owners) = tokens.into_tokens(layout_of(inputs.form()).token_len);
            Tokens { rows: ops::sum_rows(table.val(), bags), owners }
        });
        (ops::sum_rows(self.features.val(), features), tokens)
    }

    pub(super) fn join(&self, sums: Tensor<2>, tokens: Option<Tokens>) -> Tensor<2> {
        match (tokens, &self.pooled) {
            (None, _) => sums,
            (Some(tokens), Some(map)) => sums + linear(tokens.pool(), map.val(), None),
            (Some(tokens), None) => Tensor::cat(vec![sums, tokens.pool()], 1),
        }
    }
}

/// The tokens of a batch, before their ReLU.
#[derive(Clone)]
pub(super) struct Tokens {
    pub(super) rows: Tensor<2>,
    /// The rows of each observation.
    pub(super) owners: Vec<Range<usize>>,
}

impl Tokens {
    pub(super) fn pool(self) -> Tensor<2> {
        ops::pool(self.rows, self.owners)
    }

    /// For each token, its observation's row of `vectors`.
    pub(super) fn spread(&self, vectors: Tensor<2>) -> Tensor<2> {
        let (count, device) = (self.rows.dims()[0], vectors.device());
        let mut owner_of = vec![0; count];
        (0..).zip(&self.owners).for_each(|(owner, own)| owner_of[own.clone()].fill(owner));
        let owner_of = TensorData::new::<i32, _>(owner_of, [count]);
        vectors.select(0, Tensor::<1, Int>::from_data(owner_of, &device))
    }
}

fn layout_of(form: &Form) -> IndexLayout {
    let &Form::Indices(layout) = form else { panic!("the observation has no indices") };
    layout
}
