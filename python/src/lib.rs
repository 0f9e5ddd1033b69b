//! `snake_arena._native`: what the Python package needs of the engine.
//!
//! Its Python types are declared in `snake_arena/_native.pyi`.

#![cfg(feature = "extension")]

mod arguments;
mod arrays;
mod battlesnake;
mod bot;
mod callables;
mod caller;
mod engine;
mod error;
mod evaluate;
mod forfeits;
mod games;
mod infos;
mod ladder;
mod model;
mod player;
mod policy;
mod position;
mod record;
mod sb3;
mod settings;
mod threads;
mod tournament;
mod training;
mod warnings;

// The program's allocator, so that the `snake-arena` script trains as fast as the program does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        battlesnake::{AllSnakes, serve},
        bot::Bot,
        engine::Engine,
        evaluate::Series,
        ladder::ladder,
        model::Network,
        policy::OnPositions,
        position::Position,
        record::{Record, demonstrate},
        tournament::tournament,
        training::Training,
        warnings::ForfeitWarning,
    };

    #[pymodule_export]
    const VERSION: &str = snake_arena::VERSION;

    /// The seed that game `index` of a vector environment gets from `seed`.
    #[pyfunction]
    fn derive_seed(seed: &Bound<'_, PyAny>, index: u64) -> crate::error::Result<u64> {
        Ok(snake_arena::env::derive_seed(crate::arguments::seed(seed)?, index))
    }

    /// The JSON of how the `results` of some runs compare with those of a `base`.
    #[pyfunction]
    fn compare(results: Vec<f64>, base: Vec<f64>) -> String {
        serde_json::json!(snake_arena::eval::Comparison::of(&results, &base)).to_string()
    }

    #[pymodule_init]
    fn init(_: &Bound<'_, PyModule>) -> PyResult<()> {
        snake_arena::cli::show_warnings();
        Ok(())
    }

    /// The files and run folders that the agent `name` is made from.
    #[pyfunction]
    fn agent_inputs(name: &str) -> crate::error::Result<Vec<std::path::PathBuf>> {
        Ok(name.parse::<snake_arena::AgentSpec>()?.inputs())
    }

    /// Runs the program, and returns its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| {
            let code = snake_arena::cli::main(arguments);
            // Only a Rust program flushes this when it ends.
            _ = std::io::stdout().flush();
            code
        })
    }
}
