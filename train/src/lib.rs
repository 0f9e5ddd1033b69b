//! Networks, learners and run folders, on [burn](https://burn.dev).
//!
//! A [`Trainer`] runs a [`Config`], step by step or in a [`RunFolder`]. What it learns is a
//! [`Model`], which plays as a [`NeuralAgent`].
//!
//! Four parts of a run can be replaced through [`Trainer::builder`], and the built-in ones use the
//! same traits: an [`Encoder`] makes the input, a [`Network`] scores the actions, a [`Reward`] pays
//! for a step, and a [`Learner`] improves the weights.

mod agent;
mod atomic;
mod checkpoint;
pub mod config;
mod design;
mod device;
mod error;
mod learn;
mod lookahead;
mod model;
mod network;
mod play;
mod policy;
mod run;
mod search;
mod sight;

pub use agent::NeuralAgent;
pub use atomic::{PARTIAL, write_atomically};
/// The version of burn that networks must be written for.
pub use burn;
pub use checkpoint::{Checkpoint, Parts};
pub use config::Config;
pub use device::Device;
pub use error::Error;
pub use learn::{Learner, Played, Rollout, Training};
pub use lookahead::Lookahead;
pub use model::{Aids, Model, ModelInfo};
pub use network::{
    ActionRows, Architecture, BoardEmbedding, Inputs, Layers, Network, Observed, Outputs, Readout,
    Scores, matrix_product,
};
pub use play::{Games, Reward, Transition};
pub use policy::{Gradients, Policy, Prediction, Tracked};
pub use run::{EvalRow, Event, Report, RunFolder, TrainRow, Trainer, TrainerBuilder, Verdict};
pub use search::TreeSearch;
pub use snake_env::{Encoder, Form};
