//! Judging the model on games that training never sees, by the real rules.

use snake_agents::{Agent, Random};
use snake_env::{Error as InputError, GameKind, Observe};
use snake_eval::{Match, check_still_plays};

use super::folder::RESULT;
use super::history::Best;
use super::log::{FORMAT_VERSION, rounded};
use super::{EvalRow, Report, RunFolder, Stream, Trainer, Verdict};
use crate::{Error, Policy, write_json};

/// The games that tell whether a model has learned anything.
const GAMES_AGAINST_RANDOM: u64 = 100;

pub(super) type ShouldStop<'a> = &'a (dyn Fn() -> bool + Sync);

impl<P: Observe> Trainer<P> {
    /// Evaluates the current model, logs that, and keeps the model if it is the best so far.
    /// If it is stopped, nothing has happened.
    pub(super) fn evaluate(
        &mut self,
        folder: &RunFolder,
        should_stop: ShouldStop<'_>,
    ) -> Result<Vec<EvalRow>, Error> {
        self.check_finite()?;
        let (step, games) = (self.progress.steps, self.config.eval.games);
        let Some(verdicts) =
            self.judge(self.policy().clone(), games, Stream::Selection, should_stop)?
        else {
            return Ok(Vec::new());
        };
        let measure = |Verdict { summary, .. }: &Verdict| match P::KIND {
            GameKind::Duel => summary.score,
            GameKind::Solo => summary.mean_food,
        };
        let result = verdicts.iter().map(measure).sum();
        if result >= self.history.best.result || !self.config.eval.choose {
            self.history.best = Best { result, step, weights: self.policy().weights().to_vec() };
        }
        self.save_models(folder)?;
        verdicts.iter().map(|verdict| self.history.log_evaluation(folder, step, verdict)).collect()
    }

    /// Plays the best model's closing games, unless it is stopped.
    pub(super) fn conclude(
        &self,
        folder: &RunFolder,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Report>, Error> {
        let (best, games) = (&self.history.best, self.config.eval.final_games);
        let policy = self.policy().with_weights(&best.weights);
        let (Some(results), Some(beats_random)) = (
            self.judge(policy.clone(), games, Stream::Closing, should_stop)?,
            self.beats_random(policy, should_stop)?,
        ) else {
            return Ok(None);
        };
        let report = Report {
            format: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            steps: self.progress.steps,
            seconds: rounded(self.history.seconds),
            best_step: best.step,
            trained_against: self.league.members.iter().map(|member| member.name.clone()).collect(),
            chosen_against: if self.config.eval.choose {
                self.config.eval.opponents.clone()
            } else {
                Vec::new()
            },
            aids: self.info.aids.clone(),
            results,
            beats_random,
        };
        write_json(&folder.path().join(RESULT), &report).map(|()| Some(report))
    }

    fn beats_random(
        &self,
        policy: Policy,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<bool>, Error> {
        let play = |agent: &(dyn Agent<P> + 'static)| {
            let series = Match::new(&self.environment.starts.template, agent)
                .games(GAMES_AGAINST_RANDOM)
                .seed(Stream::Closing.of(&self.config))
                .stop_when(should_stop);
            if P::KIND == GameKind::Duel { series.against(&Random) } else { series }.summary()
        };
        let model = play(&self.player.with_policy(policy))?;
        let is_better = match P::KIND {
            GameKind::Duel => model.score_low > 0.5,
            GameKind::Solo => model.mean_food_low > play(&Random)?.mean_food,
        };
        Ok((!should_stop()).then_some(is_better))
    }

    fn judge(
        &self,
        policy: Policy,
        games: u64,
        stream: Stream,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Vec<Verdict>>, Error> {
        let agent = self.player.with_policy(policy);
        let series = || {
            Match::new(&self.environment.starts.template, &agent)
                .games(games)
                .seed(stream.of(&self.config))
                .stop_when(should_stop)
        };
        let duels = self.config.eval.opponents.iter().zip(&self.eval_opponents);
        let duels = duels.map(|(name, opponent)| (name.clone(), series().against(&**opponent)));
        let solo = (P::KIND == GameKind::Solo).then(|| (String::new(), series()));
        let mut verdicts = Vec::new();
        for (opponent, series) in duels.chain(solo) {
            let summary = series.summary()?;
            if summary.games < games {
                return Ok(None);
            }
            if check_still_plays(&opponent, summary.opponent_forfeits, games, "").is_err() {
                let forfeits = summary.forfeit_note().unwrap_or_default();
                let problem = format!(
                    "has `{opponent}`, which cannot judge a model: {forfeits}; mend it, or name another"
                );
                return Err(InputError::setting("eval.opponents", problem).into());
            }
            verdicts.push(Verdict { opponent, summary });
        }
        Ok(Some(verdicts))
    }
}
