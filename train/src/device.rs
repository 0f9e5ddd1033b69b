//! Where networks run.

use std::fmt;
use std::str::FromStr;

use snake_env::Error;
use snake_env::input::suggest;

/// A processor that is known to work. Parse one from `cpu`, `wgpu` or `cuda`.
#[derive(Debug, Clone)]
pub struct Device {
    name: &'static str,
    pub(crate) burn: burn::tensor::Device,
}

impl Default for Device {
    /// The CPU.
    fn default() -> Self {
        Self { name: "cpu", burn: burn::tensor::Device::flex() }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "cpu" => Ok(Self::default()),
            gpu @ ("wgpu" | "cuda") => Err(Error::Invalid(format!(
                "this build has no `{gpu}` device; build with `cargo install --path . --features {gpu}`"
            ))),
            _ => Err(Error::Invalid(format!(
                "there is no device `{name}`; {}",
                suggest(name, ["cpu", "wgpu", "cuda"])
            ))),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
