//! Model files: safetensors that describe themselves.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use snake_env::input::read_bytes;
use snake_env::{AnyRules, Error, Observation, Observer, with_game};

use crate::Architecture;
use crate::network::Blueprint;

const FORMAT_VERSION: u32 = 1;
/// One key holds it all, because the order of several would differ from run to run.
const METADATA_KEY: &str = "snake_arena";
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A network's weights with all that is needed to play them.
#[derive(Debug, Clone)]
pub struct Model {
    info: ModelInfo,
    pub(crate) blueprint: Arc<Blueprint>,
    pub(crate) weights: Vec<f32>,
}

/// What a model file says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The game and the rules that it was trained on.
    pub rules: AnyRules,
    /// What it looks at.
    pub observation: Observation,
    /// The radius of that, if it is `window`.
    pub window_radius: usize,
    /// Its layers.
    pub architecture: Architecture,
    /// The discount that its values assume.
    pub gamma: f64,
    /// The rewards that its values assume.
    pub rewards: snake_env::Rewards,
    /// The steps of its run when it was saved.
    pub steps: u64,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    format: u32,
    program: String,
    game: snake_env::GameKind,
    #[serde(flatten)]
    info: ModelInfo,
    weights_crc32: u32,
}

impl ModelInfo {
    pub(crate) fn blueprint(&self) -> Result<Arc<Blueprint>, Error> {
        let observer = with_game!(self.rules, |template| Observer::new(
            &template,
            self.observation,
            self.window_radius
        )?);
        Blueprint::new(self.architecture.clone(), observer, self.rules.kind().actions())
            .map(Arc::new)
    }
}

impl Model {
    pub(crate) fn new(info: ModelInfo, blueprint: Arc<Blueprint>, weights: Vec<f32>) -> Self {
        Self { info, blueprint, weights }
    }

    /// Reads a model file, or the best model of a run folder.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() { &path.join(crate::run::BEST_MODEL) } else { path };
        Self::from_bytes(&read_bytes(path, MAX_FILE_BYTES)?)
            .map_err(|error| Error::file(path, error))
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let Metadata { info, weights_crc32, .. } = read_metadata(bytes)?;
        let blueprint = info.blueprint().map_err(damaged)?;
        let mut weights = Vec::new();
        for spec in &blueprint.tensors {
            let tensor = tensors.tensor(&spec.name).map_err(damaged)?;
            if tensor.dtype() != Dtype::F32 || tensor.shape() != spec.shape {
                return Err(damaged(format!(
                    "`{}` is not f32 of shape {:?}",
                    spec.name, spec.shape
                )));
            }
            weights
                .extend(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
        }
        if crc32fast::hash(&little_endian(&weights)) != weights_crc32 {
            return Err(damaged("its weights do not match their checksum"));
        }
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(damaged("some weights are not finite"));
        }
        Ok(Self { info, blueprint, weights })
    }

    /// The contents of its file. Equal models give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes = little_endian(&self.weights);
        let metadata = Metadata {
            format: FORMAT_VERSION,
            program: env!("CARGO_PKG_VERSION").into(),
            game: self.info.rules.kind(),
            info: self.info.clone(),
            weights_crc32: crc32fast::hash(&bytes),
        };
        let metadata = serde_json::to_string(&metadata).expect("the metadata is plain data");
        let tensors = self.blueprint.tensors.iter().map(|spec| {
            let view = TensorView::new(
                Dtype::F32,
                spec.shape.clone(),
                &bytes[4 * spec.range.start..4 * spec.range.end],
            );
            (&spec.name, view.expect("the range fits the shape"))
        });
        safetensors::serialize(tensors, Some(HashMap::from([(METADATA_KEY.into(), metadata)])))
            .expect("the tensors are consistent")
    }

    /// What it says of itself.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }
}

fn read_metadata(bytes: &[u8]) -> Result<Metadata, Error> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let text = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
    let text = text.ok_or_else(|| damaged(format!("it has no `{METADATA_KEY}` metadata")))?;
    let json: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    match json["format"].as_u64() {
        Some(format) if format > FORMAT_VERSION.into() => Err(Error::Invalid(format!(
            "the model has format {format}, which needs a newer snake-arena"
        ))),
        _ => serde_json::from_value(json).map_err(damaged),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "damaged, or not a snake-arena model ({cause}); copy it again from its run folder"
    ))
}

fn little_endian(weights: &[f32]) -> Vec<u8> {
    weights.iter().flat_map(|weight| weight.to_le_bytes()).collect()
}
