//! The settings of the built-in networks.

use serde::{Deserialize, Serialize};
use snake_env::input::check_range;
use snake_env::{Error, Form, Observation};

/// The layers of a built-in network. On `moves`, one such network scores each row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Architecture {
    /// The channels of each 3×3 convolution, for `planes`, `grid` and `window`.
    pub channels: Vec<usize>,
    /// Residual blocks of two convolutions each, after those.
    pub blocks: usize,
    /// What the dense layers get: every cell, or for `grid` each plane at the head and its mean.
    pub readout: Readout,
    /// The width of the summed embeddings, for `board`.
    pub embedding: usize,
    /// The width of each item's token, for the duel's `board`. 0 leaves the tokens out.
    pub token: usize,
    /// Whether the pooled tokens go straight to the first dense layer, beside the summed
    /// embeddings. Otherwise a linear map adds them to those.
    pub join_tokens: bool,
    /// The width of a second round of tokens, in which each hears of all the others. 0 has none.
    pub messages: usize,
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
            embedding: 128,
            token: 64,
            join_tokens: false,
            messages: 0,
            hidden: vec![128, 64],
            layer_norm: false,
            dueling: false,
        }
    }
}

impl Architecture {
    /// Refuses sizes that no input could use.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        for (key, sizes, largest) in
            [("channels", &self.channels, 1024), ("hidden", &self.hidden, 16_384)]
        {
            if sizes.len() > 32 {
                return Err(Error::setting(key, "has more than 32 layers"));
            }
            sizes.iter().try_for_each(|&size| check_range(key, size, 1..=largest))?;
        }
        check_range("blocks", self.blocks, 0..=64)?;
        check_range("embedding", self.embedding, 1..=4096)?;
        check_range("token", self.token, 0..=4096)?;
        check_range("messages", self.messages, 0..=4096)?;
        if self.blocks > 0 && self.channels.is_empty() {
            return Err(Error::setting("blocks", "needs at least one entry in `channels`"));
        }
        Ok(())
    }

    /// Refuses layers that cannot read `observation`.
    pub fn validate_for(&self, observation: Observation) -> Result<(), Error> {
        self.validate()?;
        let has_planes = matches!(
            observation,
            Observation::Planes | Observation::Territory | Observation::Grid | Observation::Window
        );
        if !has_planes && !self.channels.is_empty() {
            let name = observation.to_string().replace("-v1", "");
            return Err(Error::setting(
                "channels",
                format!("must be [] for `{name}`, which has no planes"),
            ));
        }
        let finds_head = matches!(observation, Observation::Grid) && !self.channels.is_empty();
        if self.readout == Readout::Head && !finds_head {
            return Err(Error::setting(
                "readout",
                "can be `head` only for `grid`, with `channels`",
            ));
        }
        Ok(())
    }

    /// Roughly the floats that the layers put out, and need for their work, for one observation.
    pub fn activations(&self, form: &Form) -> usize {
        let dense: usize = self.hidden.iter().sum();
        if let (Form::Sparse { slots, .. }, []) = (form, &self.channels[..]) {
            return slots + dense;
        }
        form.len()
            + match (form, &form.shape()[..]) {
                (Form::ActionRows { actions, .. }, _) => dense * actions,
                (Form::Indices(layout), _) => {
                    dense + 3 * self.embedding + layout.tokens * (self.token + self.messages)
                }
                (_, &[planes, rows, columns]) if !self.channels.is_empty() => {
                    let in_blocks = 2 * self.blocks * self.channels.last().unwrap_or(&0);
                    // A convolution copies each cell once for each of its nine neighbours.
                    let unfolded =
                        9 * self.channels.iter().fold(planes, |most, &size| most.max(size));
                    let channels = self.channels.iter().sum::<usize>() + in_blocks + unfolded;
                    dense + rows * columns * channels
                }
                _ => dense,
            }
    }
}
