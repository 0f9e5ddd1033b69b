//! Python's warnings, issued on behalf of whoever called the package.

use std::ffi::CString;

use pyo3::PyTypeInfo;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

pyo3::create_exception!(
    snake_arena,
    ForfeitWarning,
    PyUserWarning,
    "An agent lost a game because it failed to answer."
);

/// Labels and what bots print must not steer the terminal, so control characters are dropped.
pub fn warn<Category: PyTypeInfo>(py: Python<'_>, message: &str) -> PyResult<()> {
    let message = CString::new(message.replace(char::is_control, " "))?;
    PyErr::warn(py, &py.get_type::<Category>(), &message, 2)
}
