//! What a ladder leaves behind: each run's ratings, and in each named folder the pictures and the
//! matrix of all.

use std::path::PathBuf;

use anyhow::Result;
use snake_eval::spreadsheet_text;

use super::{Anchor, Matrix, RatedModel, RatedRun, Results};
use crate::files::replace;
use crate::plot::{ANCHOR_COLUMN, Chart, Drawing, LADDER_CSV, Request, heat_map};

const FORMAT_VERSION: u32 = 1;

impl Results {
    /// Writes its files, and returns the paths of those in the named folders.
    pub fn save(&self) -> Result<Vec<PathBuf>> {
        for run in &self.runs {
            replace(&run.folder.join(LADDER_CSV), sheet(run, &self.anchors)?)?;
        }
        let is_run = |folder: &&PathBuf| self.runs.iter().any(|run| run.folder == **folder);
        let mut written: Vec<_> =
            self.folders.iter().filter(is_run).map(|run| run.join(LADDER_CSV)).collect();
        let curves = self
            .folders
            .iter()
            .map(|it| if is_run(&it) { it.join(LADDER_CSV) } else { it.clone() });
        let request = Request { columns: vec!["elo".into()], ..Request::default() };
        let mut write = |name: &str, bytes: Vec<u8>| {
            let paths = self.folders.iter().map(|folder| folder.join(name));
            written.extend(paths.clone());
            paths.into_iter().try_for_each(|path| replace(&path, &bytes))
        };
        write("ladder-matrix.csv", self.matrix.to_csv()?)?;
        write("ladder-matrix.svg", self.heat_map().to_svg().into())?;
        write(
            "ladder.svg",
            Chart::of(&Vec::from_iter(curves), &request)?.draw(None)?.to_svg().into(),
        )?;
        Ok(written)
    }

    pub(crate) fn heat_map(&self) -> Drawing {
        let mut first = self.anchors.len();
        let breaks = self.runs.iter().map(|run| {
            first += run.models.len();
            first - run.models.len()
        });
        heat_map(&self.matrix.players, &self.matrix.scores, self.games, &Vec::from_iter(breaks))
    }
}

impl Matrix {
    /// The corner holds the format's version, so that the rest is square.
    fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        let names: Vec<_> = self.players.iter().map(|name| spreadsheet_text(name)).collect();
        writer.serialize((format!("format {FORMAT_VERSION}"), &names))?;
        names.iter().zip(&self.scores).try_for_each(|row| writer.serialize(row))?;
        Ok(writer.into_inner()?)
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
