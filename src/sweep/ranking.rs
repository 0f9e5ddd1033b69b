//! A sweep's settings, from best to worst.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use snake_eval::{Comparison, bootstrap_interval, interquartile_mean, spreadsheet_text};
use toml::Value;

use super::plan::Setting;
use super::{Outcome, Plan, SweepFolder};

const FORMAT_VERSION: u32 = 1;
const BOOTSTRAP_SEED: u64 = 0;

#[derive(Serialize)]
pub struct Ranking {
    format: u32,
    /// The key of `result.json` that is ranked.
    pub measure: &'static str,
    /// The setting that the others are compared with.
    pub base: String,
    pub settings: Vec<Standing>,
}

#[derive(Serialize)]
pub struct Standing {
    pub rank: Option<usize>,
    pub setting: String,
    pub iqm: Option<f64>,
    pub iqm_low: Option<f64>,
    pub iqm_high: Option<f64>,
    /// With the base, unless this is it or either has no result.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub finished: usize,
    pub failed: usize,
    /// The closing games of its trials that ended in a forfeit.
    pub forfeits: u64,
    /// Like `iqm`, for the trials' last models.
    pub last_iqm: Option<f64>,
    /// Like `iqm`, by opponent.
    scores: BTreeMap<String, f64>,
    /// Those of them that it trained against.
    pub trained_against: BTreeSet<String>,
    /// Its value for each varied key.
    values: BTreeMap<String, Option<Value>>,
    pub trials: Vec<Outcome>,
}

impl Ranking {
    /// `base` counts the settings of `plan`.
    pub fn of(folder: &SweepFolder, plan: &Plan, base: usize) -> Self {
        let outcomes: HashMap<_, _> =
            folder.trials.iter().map(|trial| (&trial.name, trial.outcome())).collect();
        let mut settings = Vec::new();
        for (listing, setting) in folder.manifest.settings.iter().zip(&plan.settings) {
            let trials = listing.trials.iter().map(|name| outcomes[name].clone());
            settings.push(Standing::new(setting, trials.collect()));
        }
        let (base, its_results) = (settings[base].setting.clone(), results(&settings[base].trials));
        for standing in settings.iter_mut().filter(|standing| standing.setting != base) {
            standing.comparison = Comparison::of(&results(&standing.trials), &its_results);
        }
        settings.sort_by(|a, b| b.iqm.unwrap_or(-1.0).total_cmp(&a.iqm.unwrap_or(-1.0)));
        for (standing, rank) in settings.iter_mut().zip(1..) {
            standing.rank = standing.iqm.map(|_| rank);
        }
        Self { format: FORMAT_VERSION, measure: crate::plot::measure(plan.game), base, settings }
    }

    pub fn write_csv(&self, file: impl std::io::Write) -> std::io::Result<()> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        let header = "rank,setting,measure,iqm,iqm_low,iqm_high,min,max,seeds,finished,failed,\
                      format,forfeits,first_forfeit,last_iqm,trained_against,compared_with,\
                      difference,difference_low,difference_high,improvement,improvement_low,\
                      improvement_high";
        let opponents: BTreeSet<_> =
            self.settings.iter().flat_map(|row| row.scores.keys()).collect();
        let scores: Vec<_> = opponents.iter().map(|name| format!("score_against_{name}")).collect();
        let keys: Vec<_> = self.settings.iter().take(1).flat_map(|row| row.values.keys()).collect();
        writer.serialize((Vec::from_iter(header.split(',')), scores, keys))?;
        for row in &self.settings {
            let reason = row.trials.iter().find_map(|trial| trial.first_forfeit.as_deref());
            let comparison = row.comparison.map(|it| {
                let difference = [Some(it.difference), it.difference_low, it.difference_high];
                [difference, [Some(it.improvement), it.improvement_low, it.improvement_high]]
            });
            writer.serialize((
                (row.rank, spreadsheet_text(&row.setting), self.measure),
                (row.iqm, row.iqm_low, row.iqm_high, row.min, row.max),
                (row.trials.len(), row.finished, row.failed, self.format),
                (row.forfeits, reason.map(spreadsheet_text), row.last_iqm),
                spreadsheet_text(&Vec::from_iter(row.trained_against.iter().cloned()).join("; ")),
                (spreadsheet_text(&self.base), comparison.unwrap_or_default()),
                Vec::from_iter(opponents.iter().map(|&name| row.scores.get(name))),
                Vec::from_iter(row.values.values().map(|value| value.as_ref().map(cell))),
            ))?;
        }
        writer.flush()
    }
}

fn cell(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| spreadsheet_text(text).into())
}

fn results(trials: &[Outcome]) -> Vec<f64> {
    trials.iter().filter_map(|trial| trial.result).collect()
}

impl Standing {
    fn new(setting: &Setting, trials: Vec<Outcome>) -> Self {
        let results = results(&trials);
        let interval = bootstrap_interval(&results, BOOTSTRAP_SEED);
        let most = if setting.config.game.has_opponents() { 1.0 } else { f64::INFINITY };
        let iqm_of = |read: &dyn Fn(&Outcome) -> Option<f64>| {
            interquartile_mean(&Vec::from_iter(trials.iter().filter_map(read)))
        };
        let opponents = trials.iter().flat_map(|trial| trial.scores.keys());
        let against =
            |name: &String| Some((name.clone(), iqm_of(&|it| it.scores.get(name).copied())?));
        Self {
            rank: None,
            setting: setting.name.clone(),
            iqm: interquartile_mean(&results),
            iqm_low: interval.map(|interval| interval.low.max(0.0)),
            iqm_high: interval.map(|interval| interval.high.min(most)),
            comparison: None,
            min: results.iter().copied().reduce(f64::min),
            max: results.iter().copied().reduce(f64::max),
            finished: results.len(),
            failed: trials.iter().filter(|trial| trial.error.is_some()).count(),
            forfeits: trials.iter().map(|trial| trial.forfeits).sum(),
            last_iqm: iqm_of(&|trial| trial.last_result),
            scores: opponents.filter_map(against).collect(),
            trained_against: trials.iter().flat_map(|it| it.trained_against.clone()).collect(),
            values: setting.values.clone(),
            trials,
        }
    }
}
