//! The program, run as users run it.

mod eval;
mod outside;
mod program;
mod tournament;
mod train;
