//! A trained network, asked about observations.

use std::collections::BTreeMap;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use snake_arena::Roster;
use snake_arena::env::input::suggest;
use snake_arena::env::{Direction, Error, Form, GameKind, Moves, Observe, Observer, with_any_game};
use snake_arena::train::config::Schedule;
use snake_arena::train::{Config, Device, Model, NeuralAgent, Prediction};

use crate::arrays::{Array, array, vector};
use crate::error::Result;
use crate::{settings, training};

/// Observations valued at once, which bounds the memory of a convolution's planes.
const CHUNK: usize = 256;

/// Gives `None` for observations that the network cannot read.
type Predict = dyn Fn(&[f32], &[Moves]) -> Option<Vec<Prediction>> + Send + Sync;

/// A model, ready to run on the CPU.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct Network {
    pub model: Model,
    observer: Observer,
    predict: Box<Predict>,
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
                    .model_with_opponents(game.unwrap_or_default())?
            }
        };
        let info = model.info();
        if let Some(game) = game.filter(|&game| game != info.rules.kind()) {
            let problem = format!("is {game}, but the model plays {}", info.rules.kind());
            return Err(Error::setting("game", problem).into());
        }
        Self::of(model)
    }

    /// The network that a run with these settings starts from.
    #[staticmethod]
    fn untrained(preset: Option<&str>, settings: &str) -> Result<Self> {
        let run = training::config(preset, settings)?;
        // Only what shapes the network is kept, so that the model names no aid of that run.
        let mut config = Config::new(run.game).with_rules(run.rules()?).with_seed(run.seed);
        (config.algorithm, config.gamma, config.env) = (run.algorithm, run.gamma, run.env);
        config.advantage_learning = run.advantage_learning;
        (config.network, config.dqn.replay) = (run.network, config.games_at_once * 64);
        (config.env.early_ending.share, config.shaping) = (0.0, Schedule::constant(0.0));
        with_any_game!(config.rules()?, |template| {
            Self::of(Roster::default().trainer(&config, &template)?.build()?.model())
        })
    }

    /// Each tensor with its name, in the order of the layers.
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&str, Array<'py>)>> {
        let tensors = self.model.tensors();
        tensors.map(|(name, shape, numbers)| Ok((name, array(py, shape, numbers)?))).collect()
    }

    /// The same network with other `float32` weights.
    fn with_weights(&self, weights: BTreeMap<String, Array<'_>>) -> Result<Self> {
        let names = || self.model.tensors().map(|tensor| tensor.0);
        if let Some(stranger) = weights.keys().find(|&key| names().all(|name| name != key)) {
            let problem = format!("is no tensor of this network; {}", suggest(stranger, names()));
            return Err(Error::setting(stranger, problem).into());
        }
        let read = |name: &str, shape: &[usize]| {
            let tensor = weights.get(name).ok_or_else(|| Error::setting(name, "is missing"))?;
            let unreadable = |cause| Error::setting(name, format!("cannot be read: {cause}"));
            let buffer = PyBuffer::<f32>::get(tensor).map_err(unreadable)?;
            if buffer.shape() != shape {
                let problem = format!("has the shape {:?}, not {shape:?}", buffer.shape());
                return Err(Error::setting(name, problem));
            }
            buffer.to_vec(tensor.py()).map_err(unreadable)
        };
        Self::of(Model::from_tensors(self.model.info().clone(), read)?)
    }

    #[getter]
    fn observation_shape(&self) -> Vec<usize> {
        self.observer.shape().to_vec()
    }

    #[getter]
    fn actions(&self) -> usize {
        self.model.info().rules.kind().actions()
    }

    /// The score of each action and the value of each position, from `float32` observations and
    /// `uint8` masks.
    fn predict<'py>(
        &self,
        observations: &Array<'py>,
        masks: &Array<'py>,
    ) -> Result<(Array<'py>, Array<'py>)> {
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
        let chunks: Option<Vec<_>> = py.detach(|| {
            let chunks = floats.chunks(CHUNK * len).zip(masks.chunks(CHUNK));
            chunks.map(|(floats, masks)| (self.predict)(floats, masks)).collect()
        });
        let problem = "must hold whole numbers within the bounds of the observation space";
        let predictions = chunks.ok_or(Error::setting("observations", problem))?.concat();
        let scores = |seen: &Prediction| Direction::ALL.map(|action| seen.score(action));
        let scores: Vec<f32> =
            predictions.iter().flat_map(|seen| scores(seen).into_iter().take(actions)).collect();
        let values = vector(py, predictions.iter().map(Prediction::value))?;
        Ok((array(py, &[masks.len(), actions], &scores)?, values))
    }

    /// The contents of its file.
    fn to_bytes(&self) -> Vec<u8> {
        self.model.to_bytes()
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.to_bytes(),)
    }
}

impl Network {
    fn of(model: Model) -> Result<Self> {
        with_any_game!(model.info().rules, |template| Self::for_games_like(&template, model))
    }

    fn for_games_like(template: &impl Observe, model: Model) -> Result<Self> {
        let info = model.info();
        let observer = Observer::new(template, info.observation, info.window_radius)?;
        let agent = NeuralAgent::new(&model, template, &Device::default())?;
        let has_indices = matches!(observer.form(), Form::Indices(_));
        let predict = move |floats: &[f32], masks: &[Moves]| {
            let are_whole = !has_indices || floats.iter().all(|index| index.fract() == 0.0);
            (are_whole && agent.can_read(floats)).then(|| agent.predict_observed(floats, masks))
        };
        Ok(Self { model, observer, predict: Box::new(predict) })
    }
}
