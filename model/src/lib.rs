//! Playing a model: its file, its network on [burn](https://burn.dev), and search on top.
//!
//! A [`Network`] is a burn module, a [`Model`] is its file, and a [`NeuralAgent`] is a player.
//! Inside the player, an [`snake_env::Encoder`] turns a position into an input, and a [`Policy`]
//! runs the network on it with one set of weights.

mod agent;
mod catalogue;
mod device;
mod file;
mod lookahead;
mod network;
mod own_parts;
mod policy;
mod search;
mod simultaneous_search;

pub use agent::NeuralAgent;
/// The version of burn that networks must be written for.
pub use burn;
pub use catalogue::{BuiltIn, HasAgents, Options, Planning};
pub use device::Device;
pub use file::{Aids, BEST_MODEL, Model, ModelInfo, plain_name};
pub use lookahead::Lookahead;
pub use network::{
    ActionRows, Architecture, BoardEmbedding, Inputs, Layers, Network, Observed, Outputs, Readout,
    Scores, TensorSpec, convolve, matrix_product,
};
pub use own_parts::OwnParts;
pub use policy::{ForwardPass, Gradients, Policy, Prediction};
pub use search::TreeSearch;
pub use simultaneous_search::SimultaneousSearch;
