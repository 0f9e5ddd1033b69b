//! The folder of compiled bots.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use snake_env::Error;

use snake_agents::outside::process::{SCRATCH_PREFIX, Scratch};

const VARIABLE: &str = "SNAKE_ARENA_CACHE";
/// No build takes this long, so its folder was left by a crash of the system or by Windows.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) fn folder() -> Result<PathBuf, Error> {
    let chosen = env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("snake-arena")));
    let folder = folder.ok_or_else(|| Error::Machine(format!("{VARIABLE} must name a folder")))?;
    std::path::absolute(folder.join("bots")).map_err(|cause| unusable(&folder, cause))
}

pub(crate) fn unusable(cache: &Path, cause: io::Error) -> Error {
    let cache = cache.display();
    Error::Machine(format!("{cache} cannot hold compiled bots ({cause}); set {VARIABLE}"))
}

/// A new folder for one build, with `files` in it.
pub(crate) fn workplace(files: &[(String, String)]) -> Result<Scratch, Error> {
    let cache = folder()?;
    let prepare = || {
        fs::create_dir_all(&cache)?;
        cache.read_dir()?.flatten().filter(is_abandoned).for_each(|left| {
            _ = fs::remove_dir_all(left.path());
        });
        let folder = Scratch::within(&cache)?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Ok(folder)
    };
    prepare().map_err(|cause| unusable(&cache, cause))
}

fn is_abandoned(entry: &fs::DirEntry) -> bool {
    let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX) && age() > Some(ABANDONED_AFTER)
}
