//! The shape of a network, and the list of weight tensors that follows from it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use snake_env::input::check_range;
use snake_env::{Error, Observation, Observer, Rng};

const MAX_WEIGHTS: usize = 100_000_000;

/// The layers of a network. On `moves`, one such network scores each row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Architecture {
    /// The channels of each 3×3 convolution, for `grid` and `window`.
    pub channels: Vec<usize>,
    /// Residual blocks of two convolutions each, after those.
    pub blocks: usize,
    /// How the last planes become the input of the dense layers.
    pub readout: Readout,
    /// The widths of the dense layers.
    pub hidden: Vec<usize>,
    /// Whether each dense layer is normalised before its ReLU.
    pub layer_norm: bool,
    /// Whether the position's value and each move's advantage have separate outputs.
    pub dueling: bool,
}

/// How planes become a vector.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Readout {
    /// Every cell of every plane.
    Flatten,
    /// Each plane's value at the mover's head, and its mean. It needs `grid`.
    Head,
}

impl Default for Architecture {
    fn default() -> Self {
        Self {
            channels: Vec::new(),
            blocks: 0,
            readout: Readout::Flatten,
            hidden: vec![128, 64],
            layer_norm: false,
            dueling: false,
        }
    }
}

impl Architecture {
    pub(crate) fn validate(&self, observation: Observation) -> Result<(), Error> {
        for (key, sizes, largest) in
            [("channels", &self.channels, 1024), ("hidden", &self.hidden, 16_384)]
        {
            if sizes.len() > 32 {
                return Err(Error::setting(key, "has more than 32 layers"));
            }
            sizes.iter().try_for_each(|&size| check_range(key, size, 1..=largest))?;
        }
        check_range("blocks", self.blocks, 0..=64)?;
        if observation == Observation::Moves && !self.channels.is_empty() {
            return Err(Error::setting("channels", "must be [] for `moves`, which has no planes"));
        }
        if self.blocks > 0 && self.channels.is_empty() {
            return Err(Error::setting("blocks", "needs at least one entry in `channels`"));
        }
        if self.readout == Readout::Head
            && (observation != Observation::Grid || self.channels.is_empty())
        {
            return Err(Error::setting(
                "readout",
                "can be `head` only for `grid`, with `channels`",
            ));
        }
        Ok(())
    }
}

/// An architecture fitted to an observation. All weights lie in one flat list, in the order of `tensors`.
#[derive(Debug, Clone)]
pub(crate) struct Blueprint {
    pub(crate) architecture: Architecture,
    pub(crate) observer: Observer,
    pub(crate) actions: usize,
    pub(crate) tensors: Vec<TensorSpec>,
}

#[derive(Debug, Clone)]
pub(crate) struct TensorSpec {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) range: Range<usize>,
    start: Start,
}

/// A tensor's first values.
#[derive(Debug, Clone, Copy)]
enum Start {
    Constant(f32),
    Uniform { bound: f64 },
}

impl Blueprint {
    pub(crate) fn new(
        architecture: Architecture,
        observer: Observer,
        actions: usize,
    ) -> Result<Self, Error> {
        architecture.validate(observer.observation()).map_err(|error| error.within("network"))?;
        let mut plan =
            Self { architecture: architecture.clone(), observer, actions, tensors: Vec::new() };
        let (mut width, outputs) = match *plan.observer.shape() {
            [planes, rows, columns] => {
                let channels = plan.add_convolutions(&architecture, planes);
                (
                    channels
                        * if architecture.readout == Readout::Head { 2 } else { rows * columns },
                    actions,
                )
            }
            _ => (plan.observer.len() / actions, 1),
        };
        for (index, &size) in architecture.hidden.iter().enumerate() {
            plan.add_layer(&format!("dense.{index}"), vec![width, size], size, 1.0);
            if architecture.layer_norm {
                plan.add(format!("norm.{index}.weight"), vec![size], Start::Constant(1.0));
                plan.add(format!("norm.{index}.bias"), vec![size], Start::Constant(0.0));
            }
            width = size;
        }
        // Small first values keep early targets near zero.
        let outputs = outputs + usize::from(architecture.dueling);
        plan.add_layer("output", vec![width, outputs], outputs, 0.05);
        check_range("the network's number of weights", plan.weight_count(), 1..=MAX_WEIGHTS)?;
        Ok(plan)
    }

    /// Returns the channels that come out.
    fn add_convolutions(&mut self, architecture: &Architecture, mut channels: usize) -> usize {
        for (index, &size) in architecture.channels.iter().enumerate() {
            self.add_layer(&format!("conv.{index}"), vec![size, channels, 3, 3], size, 1.0);
            channels = size;
        }
        for block in 0..architecture.blocks {
            // Each block starts close to doing nothing, so depth needs no normalisation.
            for (index, gain) in [1.0, 0.1].into_iter().enumerate() {
                self.add_layer(
                    &format!("block.{block}.{index}"),
                    vec![channels, channels, 3, 3],
                    channels,
                    gain,
                );
            }
        }
        channels
    }

    /// Adds a weight with He's initialisation times `gain`, and a bias.
    fn add_layer(&mut self, name: &str, shape: Vec<usize>, outputs: usize, gain: f64) {
        let fan_in = shape.iter().product::<usize>() / outputs;
        self.add(
            format!("{name}.weight"),
            shape,
            Start::Uniform { bound: gain * (6.0 / fan_in as f64).sqrt() },
        );
        self.add(format!("{name}.bias"), vec![outputs], Start::Constant(0.0));
    }

    fn add(&mut self, name: String, shape: Vec<usize>, start: Start) {
        let range = self.weight_count()..self.weight_count() + shape.iter().product::<usize>();
        self.tensors.push(TensorSpec { name, shape, range, start });
    }

    pub(crate) fn weight_count(&self) -> usize {
        self.tensors.last().map_or(0, |tensor| tensor.range.end)
    }

    /// Fresh weights from the run's own stream: burn's is shared by the whole process.
    pub(crate) fn initial_weights(&self, rng: &mut Rng) -> Vec<f32> {
        let starts =
            self.tensors.iter().flat_map(|tensor| tensor.range.clone().map(|_| tensor.start));
        let draw = |start| match start {
            Start::Constant(value) => value,
            Start::Uniform { bound } => ((2.0 * rng.unit() - 1.0) * bound) as f32,
        };
        starts.map(draw).collect()
    }

    /// The floats that the layers put out for one observation.
    pub(crate) fn activations(&self) -> usize {
        let Architecture { channels, blocks, hidden, .. } = &self.architecture;
        let dense: usize = hidden.iter().sum();
        self.observer.len()
            + match *self.observer.shape() {
                [_, rows, columns] => {
                    dense
                        + rows
                            * columns
                            * (channels.iter().sum::<usize>()
                                + 2 * blocks * channels.last().unwrap_or(&0))
                }
                _ => dense * self.actions,
            }
    }
}
