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

/// A processor that is known to work. Parse one from `cpu`, `wgpu`, `wgpu-software` or `cuda`.
#[derive(Debug, Clone)]
pub struct Device {
    name: &'static str,
    adapter: Option<String>,
    pub(crate) burn: BurnDevice,
}

impl Device {
    /// Whether it is anything but `cpu`.
    pub fn is_gpu(&self) -> bool {
        self.adapter.is_some()
    }

    /// What its driver calls the GPU.
    pub fn adapter(&self) -> Option<&str> {
        self.adapter.as_deref()
    }
}

impl Default for Device {
    /// The CPU.
    fn default() -> Self {
        Self { name: "cpu", adapter: None, burn: BurnDevice::flex() }
    }
}

impl FromStr for Device {
    type Err = Error;

    /// A GPU is opened and tried out the first time that it is named.
    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "cpu" => Ok(Self::default()),
            "wgpu" => WGPU.device(),
            "wgpu-software" => WGPU_SOFTWARE.device(),
            "cuda" => CUDA.device(),
            _ => Err(Error::Invalid(format!(
                "there is no device `{name}`; {}",
                suggest(name, ["cpu", "wgpu", "wgpu-software", "cuda"])
            ))),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A device and its adapter's name, or why there is none.
type Opened = Result<(BurnDevice, String), String>;

/// A way to reach a GPU, built in by the Cargo feature that its name begins with.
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
        feature = "wgpu" => Some(|| open_wgpu(false)),
        _ => None,
    },
    opened: OnceLock::new(),
};

/// A driver that runs the GPU's code on the CPU. It is for tests, and far slower than `cpu`.
static WGPU_SOFTWARE: Gpu = Gpu {
    name: "wgpu-software",
    needs: "a software driver (on Debian or Ubuntu, install mesa-vulkan-drivers)",
    open: cfg_select! {
        feature = "wgpu" => Some(|| open_wgpu(true)),
        _ => None,
    },
    opened: OnceLock::new(),
};

#[cfg(feature = "wgpu")]
fn open_wgpu(wants_software: bool) -> Opened {
    use burn::tensor::DeviceKind;

    let kind = if wants_software { DeviceKind::Cpu } else { DeviceKind::DefaultDevice };
    let options = BurnDevice::wgpu_options().device_kind(kind);
    let (device, setup) = options.init_with_setup().map_err(|why| why.to_string())?;
    let adapter = setup.adapter.get_info();
    if adapter.device_type == burn::tensor::wgpu::wgpu::DeviceType::Cpu && !wants_software {
        return Err(format!(
            "its adapter `{}` is software, which is far slower than `cpu`; to test with it all the \
             same, use the device `wgpu-software`",
            adapter.name
        ));
    }
    Ok((device, adapter.name))
}

static CUDA: Gpu = Gpu {
    name: "cuda",
    needs: "an NVIDIA GPU that `nvidia-smi` lists, with its driver and the CUDA toolkit",
    open: cfg_select! {
        feature = "cuda" => Some(|| {
            let found = BurnDevice::enumerate(burn::tensor::DeviceType::Cuda).into_vec();
            let device = found.into_iter().next().ok_or("no driver or no GPU was found")?;
            let adapter = device.identity().ok_or("its driver does not name the GPU")?.name;
            Ok((device, adapter))
        }),
        _ => None,
    },
    opened: OnceLock::new(),
};

impl Gpu {
    fn device(&self) -> Result<Device, Error> {
        let Self { name, needs, .. } = *self;
        let Some(open) = self.open else {
            let feature = name.trim_end_matches("-software");
            return Err(Error::Invalid(format!(
                "this build has no `{name}` device; build with `cargo install --locked --path . --features {feature}`, \
                 or for Python with `MATURIN_PEP517_ARGS='--features extension,{feature}' pip install .`"
            )));
        };
        match self.opened.get_or_init(|| try_out(open, PATIENCE)) {
            Ok((burn, adapter)) => {
                Ok(Device { name, adapter: Some(adapter.clone()), burn: burn.clone() })
            }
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

fn check_arithmetic((device, adapter): (BurnDevice, String)) -> Opened {
    let square = Tensor::<1>::from_data([3.0f32], &device).square();
    let square = square.try_into_data().map_err(|why| why.to_string())?;
    if square.iter::<f32>().eq([9.0]) {
        Ok((device, adapter))
    } else {
        Err("it failed a trial sum".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_that_panics_or_hangs_is_an_error() {
        assert!(try_out(|| Ok((BurnDevice::flex(), "flex".into())), PATIENCE).is_ok());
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
