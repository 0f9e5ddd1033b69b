//! Where networks run.

use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, thread};

use burn::tensor::{Device as BurnDevice, Tensor};
use snake_env::Error;
use snake_env::input::suggest;

/// How long a driver may take to start and answer.
const PATIENCE: Duration = Duration::from_secs(60);

/// A processor that is known to work. Parse one from `cpu`, `wgpu` or `cuda`.
#[derive(Debug, Clone)]
pub struct Device {
    name: &'static str,
    pub(crate) burn: BurnDevice,
}

impl Device {
    pub(crate) fn is_gpu(&self) -> bool {
        self.name != "cpu"
    }
}

#[cfg(test)]
impl Device {
    /// The CPU, held to the plain burn operations that a GPU runs.
    pub(crate) fn plain() -> Self {
        Self { name: "plain", ..Self::default() }
    }
}

impl Default for Device {
    /// The CPU.
    fn default() -> Self {
        Self { name: "cpu", burn: BurnDevice::flex() }
    }
}

impl FromStr for Device {
    type Err = Error;

    /// A GPU is opened and tried out the first time that it is named.
    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "cpu" => Ok(Self::default()),
            "wgpu" => WGPU.device(),
            "cuda" => CUDA.device(),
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

/// A device, or why there is none.
type Opened = Result<BurnDevice, String>;

/// A way to reach a GPU, built in by the Cargo feature of its name.
struct Gpu {
    name: &'static str,
    needs: &'static str,
    open: Option<fn() -> Opened>,
    /// burn lets a process open each device only once.
    opened: OnceLock<Opened>,
}

static WGPU: Gpu = Gpu {
    name: "wgpu",
    needs: "a GPU with a Vulkan, Metal or DirectX 12 driver (on Debian or Ubuntu, install \
            mesa-vulkan-drivers or the maker's own)",
    open: cfg_select! {
        feature = "wgpu" => Some(|| BurnDevice::wgpu_options().init().map_err(|why| why.to_string())),
        _ => None,
    },
    opened: OnceLock::new(),
};

static CUDA: Gpu = Gpu {
    name: "cuda",
    needs: "an NVIDIA GPU that `nvidia-smi` lists, with its driver and the CUDA toolkit",
    open: cfg_select! {
        feature = "cuda" => Some(|| {
            let found = BurnDevice::enumerate(burn::tensor::DeviceType::Cuda).into_vec();
            found.into_iter().next().ok_or_else(|| "no driver or no GPU was found".into())
        }),
        _ => None,
    },
    opened: OnceLock::new(),
};

impl Gpu {
    fn device(&self) -> Result<Device, Error> {
        let Self { name, needs, .. } = *self;
        let Some(open) = self.open else {
            return Err(Error::Invalid(format!(
                "this build has no `{name}` device; build with `cargo install --path . --features {name}`, \
                 or for Python with `MATURIN_PEP517_ARGS='--features extension,{name}' pip install .`"
            )));
        };
        match self.opened.get_or_init(|| try_out(open, PATIENCE)) {
            Ok(burn) => Ok(Device { name, burn: burn.clone() }),
            Err(why) => Err(Error::Invalid(format!(
                "the `{name}` device cannot be used: {why}\nit needs {needs}; or use the device `cpu`"
            ))),
        }
    }
}

/// Opens a device and runs a kernel there, on a thread of its own: with a broken driver burn may
/// panic or never return.
fn try_out(open: fn() -> Opened, patience: Duration) -> Opened {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || _ = sender.send(open().and_then(check_arithmetic)));
    receiver.recv_timeout(patience).map_err(|silence| match silence {
        RecvTimeoutError::Timeout => format!("its driver did not answer in {patience:?}"),
        RecvTimeoutError::Disconnected => "its driver failed".to_string(),
    })?
}

fn check_arithmetic(device: BurnDevice) -> Opened {
    let square = Tensor::<1>::from_data([3.0f32], &device).square();
    let square = square.try_into_data().map_err(|why| why.to_string())?;
    if square.iter::<f32>().eq([9.0]) { Ok(device) } else { Err("it failed a trial sum".into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_that_panics_or_hangs_is_an_error() {
        assert!(try_out(|| Ok(BurnDevice::flex()), PATIENCE).is_ok());
        assert!(try_out(|| panic!("no library"), PATIENCE).unwrap_err().contains("failed"));
        let hang = || loop {
            thread::park();
        };
        assert!(try_out(hang, Duration::from_millis(10)).unwrap_err().contains("did not answer"));
    }

    #[test]
    fn a_gpu_that_is_not_built_in_or_not_there_says_how_to_get_it() {
        let refusal = |open| {
            let gpu = Gpu { name: "cuda", needs: CUDA.needs, open, opened: OnceLock::new() };
            gpu.device().unwrap_err().to_string()
        };
        assert!(refusal(None).contains("--features cuda"));
        let absent = refusal(Some(|| Err("unplugged".into())));
        assert!(absent.contains("unplugged") && absent.contains("nvidia-smi"), "{absent}");
    }
}
