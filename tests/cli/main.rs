//! The program, run as users run it.

mod program;
mod train;
