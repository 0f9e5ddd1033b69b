//! The program, run as users run it.

mod outside;
mod program;
mod train;
