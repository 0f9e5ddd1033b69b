//! The networks that the `[network]` settings describe: one for each form of input.

use burn::module::{Module, Param};
use burn::nn::conv::Conv2d;
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use burn::tensor::module::linear;
use snake_env::{Error, Form};

use super::embedding::Tokens;
use super::{
    Architecture, BoardEmbedding, Built, Inputs, Layers, Network, Outputs, Readout, build, convolve,
};

/// The plane of a `grid` that marks the mover's head.
const HEAD_PLANE: usize = 1;

pub(crate) fn built_in(plan: &Architecture, layers: &mut Layers) -> Result<Built, Error> {
    plan.validate().map_err(|error| error.within("network"))?;
    if !plan.channels.is_empty() && layers.form().shape().len() != 3 {
        return Err(Error::setting("network.channels", "must be [] for an input without planes"));
    }
    match *layers.form() {
        Form::ActionRows { width, .. } => {
            let new = |layers: &mut _| RowNetwork { head: Head::new(plan, layers, width, 1) };
            build(layers, new, stored_name)
        }
        Form::Indices(_) => build(layers, |layers| BoardNetwork::new(plan, layers), stored_name),
        _ => build(layers, |layers| PlaneNetwork::new(plan, layers), stored_name),
    }
}

/// A tensor's name in model files, which stays the same however the modules are nested.
fn stored_name(path: String) -> String {
    match path.trim_start_matches("head.").split('.').collect::<Vec<_>>()[..] {
        ["dense", layer, "linear", tensor] => format!("dense.{layer}.{tensor}"),
        ["dense", layer, "norm", "gamma"] => format!("norm.{layer}.weight"),
        ["dense", layer, "norm", "beta"] => format!("norm.{layer}.bias"),
        ref parts => parts.join("."),
    }
}

/// Convolutions and residual blocks, if any, then dense layers.
#[derive(Module, Debug)]
struct PlaneNetwork {
    conv: Vec<Conv2d>,
    block: Vec<[Conv2d; 2]>,
    #[module(skip)]
    readout: Readout,
    head: Head,
}

impl PlaneNetwork {
    fn new(plan: &Architecture, layers: &mut Layers) -> Self {
        let shape = layers.form().shape();
        let (mut channels, cells) = (shape[0], shape[1..].iter().product());
        let mut convolve =
            |&size| layers.convolution(std::mem::replace(&mut channels, size), size, 1.0);
        let conv = plan.channels.iter().map(&mut convolve).collect();
        // Each block starts close to doing nothing, so depth needs no normalisation.
        let block = (0..plan.blocks)
            .map(|_| [1.0, 0.1].map(|gain| layers.convolution(channels, channels, gain)))
            .collect();
        let width = channels * if plan.readout == Readout::Head { 2 } else { cells };
        let head = Head::new(plan, layers, width, layers.actions());
        Self { conv, block, readout: plan.readout, head }
    }

    fn convolve(&self, input: Tensor<4>) -> Tensor<2> {
        let mut planes =
            self.conv.iter().fold(input.clone(), |planes, conv| relu(convolve(conv, planes)));
        for [first, second] in &self.block {
            planes = relu(planes.clone() + convolve(second, relu(convolve(first, planes))));
        }
        match self.readout {
            Readout::Flatten => planes.flatten(1, 3),
            Readout::Head => {
                let (cells, head) =
                    (planes.flatten::<3>(2, 3), input.narrow(1, HEAD_PLANE, 1).flatten::<3>(2, 3));
                Tensor::cat(vec![(cells.clone() * head).sum_dim(2), cells.mean_dim(2)], 1)
                    .flatten(1, 2)
            }
        }
    }
}

impl Network for PlaneNetwork {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        let outputs = match self.conv.is_empty() {
            true => self.head.forward_from(|first| inputs.through(first)),
            false => self.head.forward(self.convolve(inputs.planes())),
        };
        self.head.score_position(outputs, inputs)
    }
}

/// Summed embeddings and pooled tokens, then dense layers.
#[derive(Module, Debug)]
struct BoardNetwork {
    embedding: BoardEmbedding,
    messages: Option<Messages>,
    head: Head,
}

/// A second round of tokens. Each is made of its first round and of a message that sums up the
/// board and all tokens.
#[derive(Module, Debug)]
struct Messages {
    own: Param<Tensor<2>>,
    context: Linear,
}

impl BoardNetwork {
    fn new(plan: &Architecture, layers: &mut Layers) -> Self {
        let new = if plan.join_tokens { BoardEmbedding::joined } else { BoardEmbedding::new };
        let embedding = new(layers, plan.embedding, plan.token);
        let mut width = embedding.width();
        let messages = (embedding.has_tokens() && plan.messages > 0).then(|| Messages {
            own: layers.uniform([plan.token, plan.messages], (6.0 / plan.token as f64).sqrt()),
            context: layers.output(width, plan.messages),
        });
        width += messages.as_ref().map_or(0, |_| 2 * plan.messages);
        Self { embedding, messages, head: Head::new(plan, layers, width, layers.actions()) }
    }
}

impl Network for BoardNetwork {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        let (sums, tokens) = self.embedding.embed(inputs);
        let mut features = relu(self.embedding.join(sums, tokens.clone()));
        if let (Some(messages), Some(first)) = (&self.messages, tokens) {
            let message = first.spread(messages.context.forward(features.clone()));
            let rows = linear(relu(first.rows), messages.own.val(), None) + message;
            features = Tensor::cat(vec![features, Tokens { rows, ..first }.pool()], 1);
        }
        self.head.score_position(self.head.forward(features), inputs)
    }
}

/// Dense layers that score each move from that move's own row.
#[derive(Module, Debug)]
struct RowNetwork {
    head: Head,
}

impl Network for RowNetwork {
    fn forward(&self, inputs: &Inputs<'_>) -> Outputs {
        if self.head.value == Value::None {
            let rows = inputs.wanted_rows();
            return Outputs::new(rows.spread(self.head.forward(rows.features())));
        }
        // Each row has its say on the position's value.
        let rows = inputs.masked_rows();
        let outputs = self.head.forward(rows.features());
        let column = |index| rows.spread(outputs.clone().narrow(1, index, 1));
        self.head.combine(column(0), inputs.masked_mean(column(1)), inputs)
    }
}

/// The dense layers that every built-in network ends in.
#[derive(Module, Debug)]
struct Head {
    dense: Vec<Dense>,
    output: Linear,
    #[module(skip)]
    value: Value,
}

#[derive(Module, Debug)]
struct Dense {
    linear: Linear,
    norm: Option<LayerNorm>,
}

/// What the output after the scores is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Value {
    /// There is no such output.
    None,
    /// It is added to each action's advantage.
    Dueling,
    /// It is the position's value.
    Critic,
}

impl Value {
    fn of(plan: &Architecture, layers: &Layers) -> Self {
        match (layers.scores().has_value(), plan.dueling) {
            (true, _) => Self::Critic,
            (false, true) => Self::Dueling,
            (false, false) => Self::None,
        }
    }
}

impl Head {
    fn new(plan: &Architecture, layers: &mut Layers, mut width: usize, scores: usize) -> Self {
        let value = Value::of(plan, layers);
        let mut layer = |&size| Dense {
            linear: layers.linear(std::mem::replace(&mut width, size), size),
            norm: plan.layer_norm.then(|| LayerNormConfig::new(size).init(layers.device())),
        };
        let dense = plan.hidden.iter().map(&mut layer).collect();
        Self {
            dense,
            output: layers.output(width, scores + usize::from(value != Value::None)),
            value,
        }
    }

    fn forward(&self, features: Tensor<2>) -> Tensor<2> {
        self.forward_from(|first| first.forward(features))
    }

    /// `apply` takes the features through the first linear layer.
    fn forward_from(&self, apply: impl FnOnce(&Linear) -> Tensor<2>) -> Tensor<2> {
        let linear = |index: usize| self.dense.get(index).map_or(&self.output, |it| &it.linear);
        let mut hidden = apply(linear(0));
        for (index, Dense { norm, .. }) in self.dense.iter().enumerate() {
            if let Some(norm) = norm {
                hidden = norm.forward(hidden);
            }
            hidden = linear(index + 1).forward(relu(hidden));
        }
        hidden
    }

    /// What the last layer's `outputs` for each position mean.
    fn score_position(&self, outputs: Tensor<2>, inputs: &Inputs<'_>) -> Outputs {
        let actions = inputs.actions;
        if self.value == Value::None {
            return Outputs::new(outputs);
        }
        self.combine(outputs.clone().narrow(1, 0, actions), outputs.narrow(1, actions, 1), inputs)
    }

    fn combine(&self, scores: Tensor<2>, value: Tensor<2>, inputs: &Inputs<'_>) -> Outputs {
        match self.value {
            Value::Dueling => Outputs::new(scores.clone() + (value - inputs.masked_mean(scores))),
            Value::Critic | Value::None => Outputs::new(scores).with_values(value.reshape([-1])),
        }
    }
}
