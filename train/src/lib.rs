//! Learners and run folders. All of `snake-model` is re-exported here.
//!
//! A [`Trainer`] runs a [`Config`], step by step or in a [`RunFolder`]. What it learns is a
//! [`Model`], which plays as a [`NeuralAgent`].
//!
//! Five parts of a run can be replaced through [`Trainer::builder`], and the built-in ones use the
//! same traits: an [`Encoder`] makes the input, a [`Network`] scores the actions, a [`Reward`] pays
//! for a step, [`Starts`] say where games begin, and a [`Learner`] improves the weights.

mod atomic;
mod checkpoint;
pub mod config;
mod error;
mod json;
mod learn;
mod play;
mod run;

pub use atomic::{PARTIAL, Replacement, claim_file, write_atomically};
pub use checkpoint::{Checkpoint, Parts};
pub use config::Config;
pub use error::Error;
pub use json::{read_json, write_json};
pub use learn::{Learner, Played, Rollout, Training};
pub use play::{Games, Reward, StreamStep, Transition};
pub use run::{
    Checksums, EvalRow, Event, ParentReport, Provenance, Report, RunFolder, TimeLimit, TrainRow,
    Trainer, TrainerBuilder, Verdict, lock_folder, runs_that_fit,
};
pub use snake_env::{Encoder, Form, Starts};
pub use snake_model::*;
