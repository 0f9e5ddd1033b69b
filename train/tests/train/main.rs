//! The learners, run folders, settings and model files.

mod aids;
mod config;
mod fixtures;
mod folders;
mod gpu;
mod league;
mod learning;
mod models;
mod own_parts;
mod resume;
mod self_play;
mod support;
