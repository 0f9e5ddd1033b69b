//! A sweep's settings, from best to worst.

use std::collections::HashMap;

use serde::Serialize;
use snake_env::GameKind;
use snake_eval::{bootstrap_interval, interquartile_mean, spreadsheet_text};

use super::{State, SweepFolder};

const FORMAT_VERSION: u32 = 1;
const BOOTSTRAP_SEED: u64 = 0;

#[derive(Serialize)]
pub struct Ranking {
    format: u32,
    /// The key of `result.json` that is ranked.
    pub measure: &'static str,
    pub settings: Vec<Standing>,
}

#[derive(Serialize)]
pub struct Standing {
    pub rank: Option<usize>,
    pub setting: String,
    pub iqm: Option<f64>,
    pub iqm_low: Option<f64>,
    pub iqm_high: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub finished: usize,
    pub failed: usize,
    /// The closing games of its trials that ended in a forfeit.
    pub forfeits: u64,
    pub trials: Vec<TrialResult>,
}

#[derive(Clone, Serialize)]
pub struct TrialResult {
    pub folder: String,
    seed: u64,
    result: Option<f64>,
    pub error: Option<String>,
    pub forfeits: u64,
    pub first_forfeit: Option<String>,
}

impl Ranking {
    pub fn of(folder: &SweepFolder, game: GameKind) -> Self {
        let results = folder.trials.iter().map(|trial| {
            let (closing, error) = match trial.state() {
                State::Finished(closing) => (Some(closing), None),
                State::Failed(error) => (None, Some(error)),
                State::Pending => (None, None),
            };
            let (folder, seed) = (trial.name.clone(), trial.config.seed);
            let result = closing.as_ref().map(|closing| closing.result);
            let (forfeits, first_forfeit) =
                closing.map_or((0, None), |closing| (closing.forfeits, closing.first_forfeit));
            (&trial.name, TrialResult { folder, seed, result, error, forfeits, first_forfeit })
        });
        let results: HashMap<_, _> = results.collect();
        let standings = folder.manifest.settings.iter().map(|listing| {
            let trials = listing.trials.iter().map(|name| results[name].clone());
            Standing::new(&listing.name, trials.collect(), game)
        });
        let mut settings: Vec<_> = standings.collect();
        settings.sort_by(|a, b| b.iqm.unwrap_or(-1.0).total_cmp(&a.iqm.unwrap_or(-1.0)));
        for (standing, rank) in settings.iter_mut().zip(1..) {
            standing.rank = standing.iqm.map(|_| rank);
        }
        Self { format: FORMAT_VERSION, measure: crate::plot::measure(game), settings }
    }

    pub fn write_csv(&self, file: impl std::io::Write) -> std::io::Result<()> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        let header = "rank,setting,measure,iqm,iqm_low,iqm_high,min,max,seeds,finished,failed,\
                      format,forfeits,first_forfeit";
        writer.write_record(header.split(','))?;
        for row in &self.settings {
            let reason = row.trials.iter().find_map(|trial| trial.first_forfeit.as_deref());
            writer.serialize((
                (row.rank, spreadsheet_text(&row.setting), self.measure),
                (row.iqm, row.iqm_low, row.iqm_high, row.min, row.max),
                (row.trials.len(), row.finished, row.failed, self.format),
                (row.forfeits, reason.map(spreadsheet_text)),
            ))?;
        }
        writer.flush()
    }
}

impl Standing {
    fn new(name: &str, trials: Vec<TrialResult>, game: GameKind) -> Self {
        let results: Vec<f64> = trials.iter().filter_map(|trial| trial.result).collect();
        let interval = bootstrap_interval(&results, BOOTSTRAP_SEED);
        let most = if game == GameKind::Duel { 1.0 } else { f64::INFINITY };
        Self {
            rank: None,
            setting: name.into(),
            iqm: interquartile_mean(&results),
            iqm_low: interval.map(|interval| interval.low.max(0.0)),
            iqm_high: interval.map(|interval| interval.high.min(most)),
            min: results.iter().copied().reduce(f64::min),
            max: results.iter().copied().reduce(f64::max),
            finished: results.len(),
            failed: trials.iter().filter(|trial| trial.error.is_some()).count(),
            forfeits: trials.iter().map(|trial| trial.forfeits).sum(),
            trials,
        }
    }
}
