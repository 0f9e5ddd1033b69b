//! The learners, run folders, settings and model files.

mod config;
mod fixtures;
mod league;
mod learning;
mod models;
mod resume;
mod support;
