//! A trained network, asked about observations.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use snake_arena::env::{Direction, Error, GameKind, Moves, Observer, with_game};
use snake_arena::train::{Device, Model, NeuralAgent};

use crate::arrays::{Array, array};
use crate::error::Result;
use crate::settings;

/// Observations valued at once, which bounds the memory of a convolution's planes.
const CHUNK: usize = 256;

type Values = dyn Fn(&[f32], &[Moves]) -> Vec<f32> + Send + Sync;

/// A model, ready to run on the CPU.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Network {
    pub model: Model,
    observer: Observer,
    values: Box<Values>,
}

#[pymethods]
impl Network {
    /// From the contents of a model file, or from an agent's name.
    #[new]
    #[pyo3(signature = (source, game = None))]
    fn new(source: &Bound<'_, PyAny>, game: Option<&str>) -> Result<Self> {
        let game: Option<GameKind> = game.map(str::parse).transpose()?;
        let model = match source.cast::<PyBytes>() {
            Ok(bytes) => Model::from_bytes(bytes.as_bytes())?,
            Err(_) => {
                settings::agent("source", source, "a model file, a run folder or `champion`")?
                    .model(game.unwrap_or_default())?
            }
        };
        let info = model.info();
        if let Some(game) = game.filter(|&game| game != info.rules.kind()) {
            let problem = format!("is {game}, but the model plays {}", info.rules.kind());
            return Err(Error::setting("game", problem).into());
        }
        with_game!(info.rules, |template| {
            let observer = Observer::new(&template, info.observation, info.window_radius)?;
            let agent = NeuralAgent::new(&model, &template, &Device::default())?;
            let values =
                move |floats: &[f32], masks: &[Moves]| agent.observed_values(floats, masks);
            Ok(Self { model, observer, values: Box::new(values) })
        })
    }

    #[getter]
    fn observation_shape(&self) -> Vec<usize> {
        self.observer.shape().to_vec()
    }

    #[getter]
    fn actions(&self) -> usize {
        self.model.info().rules.kind().actions()
    }

    /// The value of each action, from `float32` observations and `uint8` masks.
    fn values<'py>(&self, observations: &Array<'py>, masks: &Array<'py>) -> Result<Array<'py>> {
        let (py, actions, len) = (observations.py(), self.actions(), self.observer.len());
        let floats = PyBuffer::<f32>::get(observations)?.to_vec(py)?;
        let flags = PyBuffer::<u8>::get(masks)?.to_vec(py)?;
        let moves = |row: &[u8]| {
            Direction::ALL
                .into_iter()
                .zip(row)
                .filter(|pair| *pair.1 != 0)
                .map(|pair| pair.0)
                .collect()
        };
        let masks: Vec<Moves> = flags.chunks_exact(actions).map(moves).collect();
        if floats.len() != masks.len() * len || masks.iter().any(|mask| mask.is_empty()) {
            return Err(Error::setting("masks", "must allow an action for each observation").into());
        }
        let values: Vec<f32> = py.detach(|| {
            let chunks = floats.chunks(CHUNK * len).zip(masks.chunks(CHUNK));
            chunks.flat_map(|(floats, masks)| (self.values)(floats, masks)).collect()
        });
        Ok(array(py, &[masks.len(), actions], &values)?)
    }

    /// The contents of its file.
    fn to_bytes(&self) -> Vec<u8> {
        self.model.to_bytes()
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.to_bytes(),)
    }
}
