//! Which files belong to a run, a sweep or a tournament, so that no output replaces them.

use std::path::{Path, PathBuf};

/// A kind of folder. The lists hold names, between spaces.
pub struct Layout {
    what: &'static str,
    /// A folder that holds `marks_needed` of these is of this kind.
    marks: &'static str,
    marks_needed: usize,
    /// What it holds or will hold, where `*` stands for anything. Other names are free for the user.
    files: &'static str,
}

/// One mark is not enough, since users have a `config.toml` or a `train.csv` of their own.
pub const RUN: Layout = Layout {
    what: "run",
    marks: "config.toml train.csv checkpoint.bin last.safetensors result.json run-id.json .lock",
    marks_needed: 2,
    files: "config.toml checkpoint.bin *.safetensors *.json train.csv eval.csv opponents.csv \
            *.latest.csv ladder.csv ladder.svg ladder-matrix.csv ladder-matrix.svg curve.svg \
            error.txt events.out.tfevents.* .lock",
};
const SWEEP: Layout = Layout {
    what: "sweep",
    marks: "sweep.json",
    marks_needed: 1,
    files: "*.json summary.csv ladder.svg ladder-matrix.csv ladder-matrix.svg curve.svg .lock",
};
const TOURNAMENT: Layout = Layout {
    what: "tournament",
    marks: "tournament.json battlesnake-tournament.json",
    marks_needed: 1,
    files: "*.json journal.jsonl standings.csv cross-table.csv games.csv grades.csv index.html \
            students.csv site/* records/* rec/* replays/* errors/* earlier/* .unpacked/* .lock",
};

impl Layout {
    /// Those of its files that lie directly in `folder`.
    pub fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| self.owns(folder, path)).collect()
    }

    fn is_of(&self, folder: &Path) -> bool {
        self.marks.split(' ').filter(|mark| folder.join(mark).exists()).count() >= self.marks_needed
    }

    fn owns(&self, folder: &Path, file: &Path) -> bool {
        let Ok(name) = file.strip_prefix(folder) else { return false };
        // Windows and macOS ignore letter case.
        let name = name.to_string_lossy().to_lowercase().replace('\\', "/");
        self.files.split(' ').any(|own| match own.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == own,
        })
    }
}

/// The folder that `file`, a path without links, belongs to, and what that folder holds.
pub fn owner_of(file: &Path) -> Option<(&Path, &'static str)> {
    file.ancestors().skip(1).find_map(|folder| {
        let mut layouts = [SWEEP, TOURNAMENT, RUN].into_iter();
        let layout = layouts.find(|layout| layout.owns(folder, file) && layout.is_of(folder))?;
        Some((folder, layout.what))
    })
}
