//! One error type for the engine's errors and Python's, so that `?` takes both.

use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use snake_arena::env::Error;
use snake_arena::train;

pub type Result<T, E = Exception> = std::result::Result<T, E>;

/// An exception on its way to Python.
pub struct Exception(PyErr);

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Machine(cause) => PyOSError::new_err(cause),
            bad_input => PyValueError::new_err(bad_input.to_string()),
        })
    }
}

impl From<train::Error> for Exception {
    fn from(error: train::Error) -> Self {
        match error {
            train::Error::Input(error) => error.into(),
            train::Error::Write { .. } => Self(PyOSError::new_err(error.to_string())),
            _ => Self(PyRuntimeError::new_err(error.to_string())),
        }
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}
