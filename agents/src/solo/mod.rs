//! Bots that fill the solo board by keeping to a cycle through every cell.

mod board;
mod cycle;
mod hamilton;
mod planner;
mod solver;

pub use hamilton::Hamilton;
pub use solver::Solver;
