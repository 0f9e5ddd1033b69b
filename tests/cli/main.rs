//! The program, run as users run it.

mod eval;
mod outside;
mod play;
mod program;
mod replay;
mod tools;
mod tournament;
mod train;
