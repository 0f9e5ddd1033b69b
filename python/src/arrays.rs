//! numpy arrays, reached through the buffer protocol.
//!
//! The `numpy` crate would switch on features of burn's dependencies, so that the extension and the
//! program could no longer share one build of burn.

use bytemuck::NoUninit;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyTuple};
use snake_arena::env::{Direction, GameKind, Moves};

pub type Array<'py> = Bound<'py, PyAny>;

static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// A type that numpy has too.
pub trait Scalar: NoUninit {
    fn dtype(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>>;
}

macro_rules! scalars {
    ($($rust:ty: $numpy:literal),*) => {$(
        impl Scalar for $rust {
            fn dtype(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
                static DTYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
                let find = || py.import("numpy")?.call_method1("dtype", ($numpy,)).map(Bound::unbind);
                Ok(DTYPE.get_or_try_init(py, find)?.bind(py))
            }
        }
    )*};
}

scalars!(bool: "bool", i8: "int8", u8: "uint8", i64: "int64", f32: "float32");

/// A new array that holds a copy of `values`.
pub fn array<'py, T: Scalar>(
    py: Python<'py>,
    shape: &[usize],
    values: &[T],
) -> PyResult<Array<'py>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let memory = PyByteArray::new(py, bytemuck::cast_slice(values));
    NDARRAY.import(py, "numpy", "ndarray")?.call1((PyTuple::new(py, shape)?, T::dtype(py)?, memory))
}

/// A new array of floats, to be filled.
pub fn empty<'py>(py: Python<'py>, shape: &[usize]) -> PyResult<Array<'py>> {
    EMPTY.import(py, "numpy", "empty")?.call1((PyTuple::new(py, shape)?, f32::dtype(py)?))
}

/// A new array of one axis.
pub fn vector<T: Scalar>(py: Python<'_>, values: impl Iterator<Item = T>) -> PyResult<Array<'_>> {
    let values: Vec<T> = values.collect();
    array(py, &[values.len()], &values)
}

/// A new array of Python's strings, with `None` in the gaps.
pub fn texts(
    py: Python<'_>,
    texts: impl ExactSizeIterator<Item = Option<impl AsRef<str>>>,
) -> PyResult<Array<'_>> {
    let array = EMPTY.import(py, "numpy", "empty")?.call1((texts.len(), intern!(py, "O")))?;
    for (index, text) in texts.enumerate() {
        if let Some(text) = text {
            array.set_item(index, text.as_ref())?;
        }
    }
    Ok(array)
}

/// For each of `masks`, a flag for each action of `game`.
pub fn flags<T: From<bool> + Copy>(
    masks: impl ExactSizeIterator<Item = Moves>,
    game: GameKind,
) -> Vec<T> {
    fn rows<T: From<bool>, const ACTIONS: usize>(masks: impl Iterator<Item = Moves>) -> Vec<T> {
        let row = |mask: Moves| std::array::from_fn(|at| mask.contains(Direction::ALL[at]).into());
        masks.map(row).collect::<Vec<[T; ACTIONS]>>().into_flattened()
    }
    match game {
        GameKind::Duel => rows::<T, { GameKind::Duel.actions() }>(masks),
        GameKind::Solo | GameKind::Battlesnake => rows::<T, { GameKind::Solo.actions() }>(masks),
    }
}

/// Lets `write` fill the `len` floats of `out`, with the GIL released.
pub fn fill<R: Send>(
    out: &Array<'_>,
    len: usize,
    write: impl FnOnce(&mut [f32]) -> R + Send,
) -> PyResult<R> {
    if len == 0 {
        return Ok(write(&mut []));
    }
    let buffer = PyBuffer::<f32>::get(out)?;
    if buffer.readonly() || !buffer.is_c_contiguous() || buffer.item_count() != len {
        return Err(PyBufferError::new_err("the array cannot take the observations"));
    }
    // SAFETY: the memory is `len` aligned, writable floats, which `buffer` keeps in place. The
    // package passes an array that nobody else holds, or one that the user asked to have
    // overwritten by the call that is under way.
    #[expect(unsafe_code, reason = "a copy would halve the speed of a step")]
    let floats = unsafe { std::slice::from_raw_parts_mut(buffer.buf_ptr().cast(), len) };
    Ok(out.py().detach(|| write(floats)))
}
