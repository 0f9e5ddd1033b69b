//! Networks, learners and run folders, on [burn](https://burn.dev).
//!
//! A [`Trainer`] runs a [`Config`] in a [`RunFolder`]. What it saves there is a [`Model`], which
//! plays as a [`NeuralAgent`].

mod agent;
mod atomic;
pub mod config;
mod device;
mod error;
mod learn;
mod lookahead;
mod model;
mod network;
mod run;

pub use agent::NeuralAgent;
pub use atomic::{AtomicFile, write_atomically};
pub use config::Config;
pub use device::Device;
pub use error::Error;
pub use lookahead::Lookahead;
pub use model::{Model, ModelInfo};
pub use network::{Architecture, Readout, matrix_product};
pub use run::{EvalRow, Event, Report, RunFolder, TrainRow, Trainer, Verdict};
