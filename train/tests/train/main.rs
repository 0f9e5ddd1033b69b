//! The learners, run folders, settings and model files.

mod config;
mod learning;
mod models;
mod resume;
mod support;
