//! The built-in dense and board networks as plain loops, forwards and backwards.
//!
//! burn's operations each allocate and take a lock, and give a gradient for every row of a table.
//! This runs a short list of operations on a few observations at a time, which stay in the cache.
//! The modules in `built_in.rs` define the networks, and `agreement.rs` holds this to them.

use std::ops::Range;

use snake_env::{Form, Moves};

use super::bags::Bags;
use super::built_in::Value;
use super::{Inputs, TensorSpec, kernels};
use crate::{Derivatives, Gradients, Prediction};

/// The observations that go through the network together.
const CHUNK: usize = 32;

/// A network as a list of operations on numbered nodes. Node 0 is the first, and holds a flat input.
#[derive(Debug, Default)]
pub(crate) struct Fused {
    nodes: Vec<Shape>,
    operations: Vec<Operation>,
    is_dueling: bool,
    has_critic: bool,
}

/// A node has a row of `width` numbers for each observation, or for each token.
#[derive(Debug, Clone, Copy)]
struct Shape {
    width: usize,
    is_per_token: bool,
}

/// Each adds to the node `to`, which starts as zeros. A range is a place among the weights.
#[derive(Debug)]
enum Operation {
    Embed {
        table: Range<usize>,
        to: usize,
    },
    Linear {
        from: usize,
        matrix: Range<usize>,
        to: usize,
    },
    Bias {
        bias: Range<usize>,
        to: usize,
    },
    Relu(usize),
    /// From tokens to their observation.
    Pool {
        from: usize,
        to: usize,
    },
    /// From an observation to its tokens.
    Spread {
        from: usize,
        to: usize,
    },
}

/// One chunk on its way through the network.
struct Pass {
    values: Vec<Vec<f32>>,
    gradients: Vec<Vec<f32>>,
    /// The features of each observation and of each token, unless the input is flat.
    bags: Option<[Bags; 2]>,
    /// The tokens of each observation.
    owners: Vec<Range<usize>>,
}

impl Fused {
    /// The network that has these tensors.
    pub(super) fn new(specs: &[TensorSpec], form: &Form, value: Value) -> Self {
        let find = |name: &str| -> Option<Place> {
            let index = specs.iter().position(|spec| spec.name == name)?;
            let start: usize = specs[..index].iter().map(TensorSpec::len).sum();
            Some((start..start + specs[index].len(), *specs[index].shape.last()?))
        };
        let layer = |name: &str| find(&format!("{name}.weight")).zip(find(&format!("{name}.bias")));
        let (is_dueling, has_critic) = (value == Value::Dueling, value == Value::Critic);
        let mut net = Self { is_dueling, has_critic, ..Self::default() };

        let mut parts = match find("embedding.features") {
            Some(table) => vec![net.embed(table, false)],
            None => vec![net.node(form.len(), false)],
        };
        let tokens = find("embedding.tokens").map(|table| net.embed(table, true));
        if let Some(pooled) = tokens.map(|tokens| net.pool(tokens)) {
            match find("embedding.pooled") {
                Some((matrix, _)) => net.linear(&[pooled], matrix, 0),
                None => parts.push(pooled),
            }
        }
        net.operations.extend(matches!(form, Form::Indices(_)).then_some(Operation::Relu(0)));
        if let (Some(tokens), Some((own, width)), Some(context)) =
            (tokens, find("messages.own"), layer("messages.context"))
        {
            let (from, to) = (net.dense(&parts, context), net.node(width, true));
            net.linear(&[tokens], own, to);
            net.operations.push(Operation::Spread { from, to });
            parts.push(net.pool(to));
        }
        for hidden in (0..).map_while(|index| layer(&format!("dense.{index}"))) {
            parts = vec![net.dense(&parts, hidden)];
            net.operations.push(Operation::Relu(parts[0]));
        }
        net.dense(&parts, layer("output").expect("every built-in network has an output"));
        net
    }

    fn node(&mut self, width: usize, is_per_token: bool) -> usize {
        self.nodes.push(Shape { width, is_per_token });
        self.nodes.len() - 1
    }

    fn embed(&mut self, (table, width): Place, is_per_token: bool) -> usize {
        let to = self.node(width, is_per_token);
        self.operations.push(Operation::Embed { table, to });
        to
    }

    fn pool(&mut self, from: usize) -> usize {
        let to = self.node(2 * self.nodes[from].width, false);
        self.operations.extend([Operation::Relu(from), Operation::Pool { from, to }]);
        to
    }

    /// Adds the product of `parts`, side by side, and `matrix`.
    fn linear(&mut self, parts: &[usize], matrix: Range<usize>, to: usize) {
        let mut start = matrix.start;
        for &from in parts {
            let end = start + self.nodes[from].width * self.nodes[to].width;
            self.operations.push(Operation::Linear { from, matrix: start..end, to });
            start = end;
        }
    }

    fn dense(&mut self, parts: &[usize], (matrix, bias): (Place, Place)) -> usize {
        let to = self.node(matrix.1, false);
        self.linear(parts, matrix.0, to);
        self.operations.push(Operation::Bias { bias: bias.0, to });
        to
    }

    pub(crate) fn predict(&self, weights: &[f32], inputs: &Inputs<'_>) -> Vec<Prediction> {
        let (mut pass, mut predictions) = (self.pass(), Vec::with_capacity(inputs.len()));
        for (_, chunk) in chunks(inputs) {
            self.forward(weights, &chunk, &mut pass);
            let outputs = pass.values[self.nodes.len() - 1].chunks_exact(self.output_width());
            predictions.extend(outputs.zip(chunk.masks()).map(|(row, mask)| self.read(row, mask)));
        }
        predictions
    }

    /// For each operation, the transpose of its matrix if the backward pass needs that.
    pub(crate) fn transposes(&self, weights: &[f32]) -> Vec<Vec<f32>> {
        let has_flat_input = !matches!(self.operations[0], Operation::Embed { .. });
        let transpose = |operation: &Operation| match *operation {
            Operation::Linear { from, ref matrix, to } if from > 0 || !has_flat_input => {
                let (matrix, width) = (&weights[matrix.clone()], self.nodes[to].width);
                let mut columns = Vec::with_capacity(matrix.len());
                (0..width).for_each(|column| {
                    columns.extend(matrix.chunks_exact(width).map(|row| row[column]))
                });
                columns
            }
            _ => Vec::new(),
        };
        self.operations.iter().map(transpose).collect()
    }

    /// Adds to `gradients` what follows from the derivatives that `loss` gives for each observation.
    pub(crate) fn backpropagate(
        &self,
        (weights, transposes): (&[f32], &[Vec<f32>]),
        inputs: &Inputs<'_>,
        gradients: &mut Gradients,
        loss: &mut dyn FnMut(usize, &Prediction) -> Derivatives,
    ) {
        let (mut pass, last, width) = (self.pass(), self.nodes.len() - 1, self.output_width());
        for (first, chunk) in chunks(inputs) {
            self.forward(weights, &chunk, &mut pass);
            for (gradients, values) in pass.gradients.iter_mut().zip(&pass.values) {
                gradients.clear();
                gradients.resize(values.len(), 0.0);
            }
            let rows = pass.values[last].chunks_exact(width).zip(chunk.masks());
            let of_rows = (first..).zip(pass.gradients[last].chunks_exact_mut(width));
            for ((row, mask), (index, of_row)) in rows.zip(of_rows) {
                self.read_backward(of_row, mask, loss(index, &self.read(row, mask)));
            }
            self.backward(transposes, &mut pass, gradients);
        }
    }

    fn output_width(&self) -> usize {
        self.nodes[self.nodes.len() - 1].width
    }

    fn pass(&self) -> Pass {
        let nodes = vec![Vec::new(); self.nodes.len()];
        Pass { values: nodes.clone(), gradients: nodes, bags: None, owners: Vec::new() }
    }

    /// What a row of the last node means. A value comes after the scores.
    fn read(&self, row: &[f32], mask: Moves) -> Prediction {
        let value = row[row.len() - 1];
        if !self.is_dueling {
            return Prediction::new(row, mask, self.has_critic.then_some(value));
        }
        let share = 1.0 / mask.len() as f32;
        let mean: f32 = mask.iter().map(|action| row[action.index()] * share).sum();
        let mut scores = [0.0; 8];
        mask.iter()
            .for_each(|action| scores[action.index()] = row[action.index()] + (value - mean));
        Prediction::new(&scores, mask, None)
    }

    fn read_backward(&self, of_row: &mut [f32], mask: Moves, by: Derivatives) {
        let total = if self.is_dueling { by.scores.iter().sum() } else { 0.0 };
        for action in mask.iter() {
            of_row[action.index()] = by.scores[action.index()] - total / mask.len() as f32;
        }
        if self.is_dueling || self.has_critic {
            of_row[of_row.len() - 1] = total + by.value;
        }
    }

    fn forward(&self, weights: &[f32], inputs: &Inputs<'_>, pass: &mut Pass) {
        let Pass { values, bags, owners, .. } = pass;
        if let Form::Indices(layout) = inputs.form() {
            let [features, tokens] = inputs.bags();
            let (tokens, owned) = tokens.into_tokens(layout.token_len.max(1));
            (*bags, *owners) = (Some([features, tokens]), owned);
        }
        let counts = [inputs.len(), owners.last().map_or(0, |last| last.end)];
        for (values, shape) in values.iter_mut().zip(&self.nodes) {
            values.clear();
            values.resize(counts[usize::from(shape.is_per_token)] * shape.width, 0.0);
        }
        if bags.is_none() {
            inputs.expand(&mut values[0]);
        }

        let width = |node: usize| self.nodes[node].width;
        for operation in &self.operations {
            match *operation {
                Operation::Embed { ref table, to } => {
                    let bags = self.bags_of(to, bags);
                    kernels::embed(&weights[table.clone()], width(to), bags, &mut values[to]);
                }
                Operation::Linear { from, ref matrix, to } => {
                    let [inputs, outputs] = pair(values, from, to);
                    kernels::linear(&weights[matrix.clone()], width(to), inputs, outputs);
                }
                Operation::Bias { ref bias, to } => {
                    let (bias, everyone) = (&weights[bias.clone()], 0..counts[0]);
                    kernels::spread(
                        bias,
                        width(to),
                        std::slice::from_ref(&everyone),
                        &mut values[to],
                    );
                }
                Operation::Relu(node) => kernels::relu(&mut values[node]),
                Operation::Pool { from, to } => {
                    let [tokens, pooled] = pair(values, from, to);
                    kernels::pool(tokens, width(from), owners, pooled);
                }
                Operation::Spread { from, to } => {
                    let [rows, tokens] = pair(values, from, to);
                    kernels::spread(rows, width(to), owners, tokens);
                }
            }
        }
    }

    fn backward(&self, transposes: &[Vec<f32>], pass: &mut Pass, of_weights: &mut Gradients) {
        let Pass { values, gradients, bags, owners } = pass;
        let width = |node: usize| self.nodes[node].width;
        for (operation, transpose) in self.operations.iter().zip(transposes).rev() {
            match *operation {
                Operation::Embed { ref table, to } => {
                    let bags = self.bags_of(to, bags);
                    let of_table = match self.nodes[to].is_per_token {
                        // Nearly all rows of this small table are used by any batch.
                        true => of_weights.touch(table.clone()),
                        false => of_weights.touch_rows(table.clone(), width(to), &bags.rows),
                    };
                    kernels::embed_backward(of_table, width(to), bags, &gradients[to]);
                }
                Operation::Linear { from, ref matrix, to } => {
                    let ([of_inputs, of_outputs], inputs) =
                        (pair(gradients, from, to), &values[from]);
                    let of_matrix = of_weights.touch(matrix.clone());
                    kernels::linear_backward(of_matrix, width(to), inputs, of_outputs);
                    if !transpose.is_empty() {
                        kernels::linear(transpose, width(from), of_outputs, of_inputs);
                    }
                }
                Operation::Bias { ref bias, to } => {
                    let everyone = 0..gradients[to].len() / width(to);
                    let of_bias = of_weights.touch(bias.clone());
                    kernels::collect(
                        of_bias,
                        width(to),
                        std::slice::from_ref(&everyone),
                        &gradients[to],
                    );
                }
                Operation::Relu(node) => {
                    kernels::relu_backward(&values[node], &mut gradients[node])
                }
                Operation::Pool { from, to } => {
                    let [of_tokens, of_pooled] = pair(gradients, from, to);
                    let (tokens, pooled) = (
                        (&values[from][..], &mut of_tokens[..]),
                        (&values[to][..], &of_pooled[..]),
                    );
                    kernels::pool_backward(tokens, width(from), owners, pooled);
                }
                Operation::Spread { from, to } => {
                    let [of_rows, of_tokens] = pair(gradients, from, to);
                    kernels::collect(of_rows, width(to), owners, of_tokens);
                }
            }
        }
    }

    fn bags_of<'a>(&self, node: usize, bags: &'a Option<[Bags; 2]>) -> &'a Bags {
        &bags.as_ref().expect("embeddings read indices")[usize::from(self.nodes[node].is_per_token)]
    }
}

/// A tensor's place among the weights, and its number of columns.
type Place = (Range<usize>, usize);

/// Each chunk of `inputs`, after the number of its first observation.
fn chunks<'a>(inputs: &Inputs<'a>) -> impl Iterator<Item = (usize, Inputs<'a>)> {
    let chunk = |first: usize| (first, inputs.part(first..inputs.len().min(first + CHUNK)));
    (0..inputs.len()).step_by(CHUNK).map(chunk)
}

fn pair(nodes: &mut [Vec<f32>], from: usize, to: usize) -> [&mut Vec<f32>; 2] {
    nodes.get_disjoint_mut([from, to]).expect("an operation has two nodes")
}
