//! What a ladder leaves in each run's folder: `ladder.csv` and `ladder.svg`.

use std::path::PathBuf;

use anyhow::Result;

use super::{Anchor, RatedModel, RatedRun, Results};
use crate::files::replace;
use crate::plot::{ANCHOR_COLUMN, Chart, LADDER_CSV, Request};

const FORMAT_VERSION: u32 = 1;

impl Results {
    /// Writes each run's ratings, and a picture of all runs. Returns the paths.
    pub fn save(&self) -> Result<Vec<PathBuf>> {
        let in_each = |name| self.runs.iter().map(|run| run.folder.join(name)).collect::<Vec<_>>();
        let (sheets, pictures) = (in_each(LADDER_CSV), in_each("ladder.svg"));
        for (run, path) in self.runs.iter().zip(&sheets) {
            replace(path, sheet(run, &self.anchors)?)?;
        }
        let picture = Chart::of(&sheets, &Request::default())?.to_svg()?;
        pictures.iter().try_for_each(|path| replace(path, &picture))?;
        Ok([sheets, pictures].concat())
    }
}

/// Each anchor's rating is a column, so that every row is a model.
fn sheet(run: &RatedRun, anchors: &[Anchor]) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    let names: Vec<_> = anchors.iter().map(|one| format!("{ANCHOR_COLUMN}{}", one.name)).collect();
    let levels: Vec<_> = anchors.iter().map(|one| one.rating.elo).collect();
    writer.serialize((["step", "elo", "elo_low", "elo_high"], names, "format"))?;
    for RatedModel { step, rating } in &run.models {
        writer.serialize((step, rating, &levels, FORMAT_VERSION))?;
    }
    Ok(writer.into_inner()?)
}
