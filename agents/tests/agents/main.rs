//! The scripted bots, and those in other processes.

mod gym;
mod heuristic;
mod lineup;
mod outside;
mod search;
mod simple_bots;
mod solo_solvers;
