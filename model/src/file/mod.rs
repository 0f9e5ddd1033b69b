//! Model files: safetensors that describe themselves.

mod info;

use std::collections::HashMap;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use snake_env::input::read_bytes;
use snake_env::{Error, with_any_game};

pub use info::{Aids, ModelInfo, plain_name};

use crate::network::TensorSpec;
use crate::{Device, OwnParts, Policy};

/// The model that a run's folder stands for.
pub const BEST_MODEL: &str = "best.safetensors";
const FORMAT_VERSION: u32 = 1;
/// One key holds it all, because the order of several would differ from run to run.
const METADATA_KEY: &str = "snake_arena";
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A network's weights with all that is needed to play them.
///
/// # Its file
///
/// It is a safetensors file, whose metadata key `snake_arena` holds [`ModelInfo`] as JSON.
///
/// | tensor, all `f32` | shape |
/// |---|---|
/// | `embedding.features`, `embedding.tokens` | indices, width |
/// | `embedding.pooled` | 2 × token width, width |
/// | `messages.own`, `messages.context.weight` | in, out |
/// | `conv.N.weight`, `block.N.0.weight`, `block.N.1.weight` | out, in, 3, 3 |
/// | `dense.N.weight`, `output.weight` | in, out |
/// | `norm.N.weight`, and each layer's `.bias` | out |
///
/// Every layer but `output` ends in a ReLU; a block is `relu(x + conv(relu(conv(x))))`. In the
/// `board` network a token is the ReLU of the sum of its rows. The tokens' maximum and a quarter of
/// their sum are joined, multiplied by `embedding.pooled` and added to the sum of the features'
/// rows. With `join_tokens` they follow that sum instead. A second-round token is the ReLU of the
/// first times `messages.own`, plus `messages.context` of all that came before. Those are pooled in
/// the same way, and follow too.
///
/// The last output of any network but one of plain action values is the position's value; on
/// `moves` that is averaged over the safe moves' rows.
///
/// The key `weights_crc32` is the CRC-32 of all weights as little-endian `f32`, tensor after
/// tensor: the embeddings or the convolutions and blocks, each dense layer followed by its norm,
/// and the output, with each weight before its bias.
#[derive(Debug, Clone)]
pub struct Model {
    info: ModelInfo,
    specs: Vec<TensorSpec>,
    /// Tensor after tensor.
    weights: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    format: u32,
    program: String,
    game: snake_env::GameKind,
    #[serde(flatten)]
    info: ModelInfo,
    weights_crc32: u32,
    /// The order of the tensors, where it does not follow from `info`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tensors: Option<Vec<String>>,
}

impl Model {
    /// The weights of `policy`, which `info` must describe.
    pub fn new(info: ModelInfo, policy: &Policy) -> Self {
        Self { info, specs: policy.specs().to_vec(), weights: policy.weights().to_vec() }
    }

    /// A model of a built-in network from weights that were trained elsewhere, which it says.
    /// `tensor` is asked for each tensor's numbers, in row-major order, by its name and shape.
    pub fn from_tensors(
        mut info: ModelInfo,
        tensor: impl FnMut(&str, &[usize]) -> Result<Vec<f32>, Error>,
    ) -> Result<Self, Error> {
        info.aids = info.aids.with(Aids::NOT_KNOWN, true);
        Self::of_built_in_network(info, tensor)
    }

    fn of_built_in_network(
        info: ModelInfo,
        tensor: impl FnMut(&str, &[usize]) -> Result<Vec<f32>, Error>,
    ) -> Result<Self, Error> {
        info.check_own_parts((None, None))?;
        info.architecture
            .validate_for(info.observation)
            .map_err(|error| error.within("network"))?;
        let specs = with_any_game!(info.rules, |template| {
            let untrained =
                OwnParts::default().untrained(&info, &template, &Device::default(), 0)?;
            untrained.policy().specs().to_vec()
        });
        Self::assemble(info, specs, tensor)
    }

    fn assemble(
        info: ModelInfo,
        specs: Vec<TensorSpec>,
        mut tensor: impl FnMut(&str, &[usize]) -> Result<Vec<f32>, Error>,
    ) -> Result<Self, Error> {
        let mut weights = Vec::new();
        for spec @ TensorSpec { name, shape } in &specs {
            let numbers = tensor(name, shape)?;
            if numbers.len() != spec.len() || !numbers.iter().all(|weight| weight.is_finite()) {
                return Err(Error::Invalid(format!(
                    "`{name}` is not finite numbers of shape {shape:?}"
                )));
            }
            weights.extend(numbers);
        }
        Ok(Self { info, specs, weights })
    }

    /// Reads a model file, or the best model of a run folder.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() { &path.join(BEST_MODEL) } else { path };
        Self::from_bytes(&read_bytes(path, MAX_FILE_BYTES)?)
            .map_err(|error| Error::file(path, error))
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let Metadata { info, weights_crc32, tensors: order, .. } = read_metadata(bytes)?;
        let find =
            |name: &str| tensors.tensor(name).map_err(|cause| Error::Invalid(cause.to_string()));
        let read = |name: &str, shape: &[usize]| match find(name)? {
            tensor if tensor.dtype() == Dtype::F32 && tensor.shape() == shape => {
                Ok(tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
            }
            _ => Err(Error::Invalid(format!("`{name}` is not f32 of shape {shape:?}"))),
        };
        let spec = |name: String| Ok(TensorSpec { shape: find(&name)?.shape().into(), name });
        let model = match order {
            None => Self::of_built_in_network(info, read),
            Some(names) => (names.into_iter().map(spec).collect::<Result<_, _>>())
                .and_then(|specs| Self::assemble(info, specs, read)),
        }
        .map_err(damaged)?;
        if crc32fast::hash(&little_endian(&model.weights)) != weights_crc32 {
            return Err(damaged("its weights do not match their checksum"));
        }
        Ok(model)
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
            tensors: (self.info.own_encoder.is_some() || self.info.own_network.is_some())
                .then(|| self.specs.iter().map(|spec| spec.name.clone()).collect()),
        };
        let metadata = serde_json::to_string(&metadata).expect("the metadata is plain data");
        let mut rest = &bytes[..];
        let tensors = self.specs.iter().map(|spec| {
            let bytes = rest.split_off(..4 * spec.len()).unwrap_or_default();
            let view = TensorView::new(Dtype::F32, spec.shape.clone(), bytes);
            (&spec.name, view.expect("the weights fit the shape"))
        });
        safetensors::serialize(tensors, Some(HashMap::from([(METADATA_KEY.into(), metadata)])))
            .expect("the tensors are consistent")
    }

    /// What it says of itself.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// The same model, which now knows that it trained against these agents.
    #[must_use]
    pub fn with_opponents(mut self, names: Vec<String>) -> Self {
        self.info.add_opponents(names);
        self
    }

    /// Each tensor's name, shape and numbers, in the order of the layers.
    pub fn tensors(&self) -> impl Iterator<Item = (&str, &[usize], &[f32])> {
        let mut rest = &self.weights[..];
        self.specs.iter().map(move |spec| {
            (spec.name.as_str(), &spec.shape[..], rest.split_off(..spec.len()).unwrap_or_default())
        })
    }

    /// The network of `policy` with these weights.
    pub fn load_into(&self, policy: &Policy) -> Result<Policy, Error> {
        if self.specs != policy.specs() {
            return Err(Error::Invalid("the model's weights do not fit the network".into()));
        }
        Ok(policy.with_weights(&self.weights))
    }
}

fn read_metadata(bytes: &[u8]) -> Result<Metadata, Error> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let text = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
    let text = text.ok_or_else(|| damaged(format!("it has no `{METADATA_KEY}` metadata")))?;
    let json: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT_VERSION.into()) {
        let problem = format!("the model has format {format}, which needs a newer snake-arena");
        return Err(Error::Invalid(problem));
    }
    let mut metadata = Metadata::deserialize(&json).map_err(damaged)?;
    if json.get("aids").is_none() {
        metadata.info.aids = Aids::implied_by(&metadata.info);
    }
    metadata.info.aids = metadata.info.aids.with_plain_names();
    Ok(metadata)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "damaged, or not a snake-arena model ({cause}); copy it again from its run folder"
    ))
}

fn little_endian(weights: &[f32]) -> Vec<u8> {
    weights.iter().flat_map(|weight| weight.to_le_bytes()).collect()
}
