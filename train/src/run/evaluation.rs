//! Judging the model on games that training never sees, by the real rules.

use std::time::Instant;

use snake_agents::{Agent, Random};
use snake_env::input::without_secrets;
use snake_env::{Error as InputError, GameKind, Observe};
use snake_eval::{Match, check_still_plays};

use super::folder::RESULT;
use super::history::Best;
use super::log::{FORMAT_VERSION, rounded};
use super::{EvalRow, ParentReport, Report, RunFolder, Stream, Trainer, Verdict};
use crate::{Error, Policy, write_json};

/// The games that tell whether a model has learned anything.
const GAMES_AGAINST_RANDOM: u64 = 100;

/// Equal results may differ by this much as sums of floats.
const ROUNDING: f64 = 1e-9;

pub(super) type ShouldStop<'a> = &'a (dyn Fn() -> bool + Sync);

impl<P: Observe> Trainer<P> {
    /// Makes the parent the best model, with the result that later ones must reach, unless that is
    /// done. If it is stopped, nothing has happened.
    pub(super) fn evaluate_parent(
        &mut self,
        folder: &RunFolder,
        should_stop: ShouldStop<'_>,
    ) -> Result<Vec<EvalRow>, Error> {
        let Some(parent) = self.parent.as_mut().filter(|parent| parent.result.is_none()) else {
            return Ok(Vec::new());
        };
        let (step, weights) = (parent.step, parent.weights.clone());
        let (policy, games) = (self.policy().with_weights(&weights), self.config.eval.games);
        let Some(verdicts) = self.judge(&policy, games, Stream::Selection, should_stop)? else {
            return Ok(Vec::new());
        };
        let (result, is_logged) = (verdicts.iter().map(measure).sum(), self.history.has_best());
        self.history.best = Best { result, step, weights };
        self.parent.iter_mut().for_each(|parent| parent.result = Some(result));
        self.save_models(folder)?;
        let unlogged = verdicts.iter().filter(|_| !is_logged);
        unlogged.map(|verdict| self.history.log_evaluation(folder, step, verdict)).collect()
    }

    /// Evaluates the current model, logs that, and keeps the model if it is the best so far.
    /// If it is stopped, nothing has happened.
    pub(super) fn evaluate(
        &mut self,
        folder: &RunFolder,
        should_stop: ShouldStop<'_>,
    ) -> Result<Vec<EvalRow>, Error> {
        self.check_finite()?;
        let (step, games, began) = (self.progress.steps, self.config.eval.games, Instant::now());
        let (Some(mut verdicts), against_parent) = (
            self.judge(self.policy(), games, Stream::Selection, should_stop)?,
            self.play_parent(self.policy(), games, Stream::Selection, should_stop)?,
        ) else {
            return Ok(Vec::new());
        };
        if against_parent.as_ref().is_some_and(|verdict| verdict.summary.games < games) {
            return Ok(Vec::new());
        }
        self.clock.seconds_per_game = began.elapsed().as_secs_f64() / games as f64;
        // The parent weighs as much as all other opponents, and would score 0.5 against itself.
        let lead = against_parent.as_ref().map_or(0.0, |verdict| verdict.summary.score - 0.5);
        let result = verdicts.iter().map(|verdict| measure(verdict) + lead).sum();
        let to_reach = match self.config.eval.choose {
            true => Some(self.history.best.result),
            false => self.parent.as_ref().and_then(|parent| parent.result),
        };
        if to_reach.is_none_or(|to_reach| result >= to_reach - ROUNDING) {
            self.history.best = Best { result, step, weights: self.policy().weights().to_vec() };
        }
        self.save_models(folder)?;
        verdicts.extend(against_parent);
        verdicts.iter().map(|verdict| self.history.log_evaluation(folder, step, verdict)).collect()
    }

    /// How the model of a paused run does on fresh games, unless it is untrained or stopped.
    pub(super) fn judge_latest(
        &self,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Vec<Verdict>>, Error> {
        if self.progress.steps == 0 {
            return Ok(None);
        }
        self.judge(self.policy(), self.config.eval.games, Stream::Closing, should_stop)
    }

    /// Plays the best model's closing games, unless it is stopped.
    pub(super) fn conclude(
        &self,
        folder: &RunFolder,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Report>, Error> {
        let (best, games) = (&self.history.best, self.config.eval.final_games);
        let policy = self.policy().with_weights(&best.weights);
        // If the parent is still the best, the news is how far the last model fell short.
        let has_held = self.parent.as_ref().is_some_and(|parent| parent.step == best.step);
        let challenger = if has_held { self.policy() } else { &policy };
        let result = self.play_parent(challenger, games, Stream::Closing, should_stop)?;
        let (Some(results), Some(beats_random)) = (
            self.judge(&policy, games, Stream::Closing, should_stop)?,
            self.beats_random(policy, should_stop)?,
        ) else {
            return Ok(None);
        };
        let report = Report {
            format: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION"),
            steps: self.progress.steps,
            seconds: rounded(self.history.seconds),
            updates: self.progress.optimizer.updates,
            best_step: best.step,
            parent: (self.parent.as_ref()).map(|parent| ParentReport {
                file: parent.file.clone(),
                is_best: has_held,
                result,
            }),
            trained_against: self.league.members.iter().map(|member| member.name.clone()).collect(),
            chosen_against: if self.config.eval.choose || self.parent.is_some() {
                self.config.eval.opponents.iter().map(|name| without_secrets(name)).collect()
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
            if P::GAME.has_opponents() { series.against(&Random) } else { series }.summary()
        };
        let model = play(&self.player.with_policy(policy))?;
        let is_better = match P::GAME {
            GameKind::Duel | GameKind::Battlesnake => model.score_low > 0.5,
            GameKind::Solo => model.mean_food_low > play(&Random)?.mean_food,
        };
        Ok((!should_stop()).then_some(is_better))
    }

    /// `None` unless the run has a parent to play, apart from its `eval.opponents`.
    fn play_parent(
        &self,
        policy: &Policy,
        games: u64,
        stream: Stream,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Verdict>, Error> {
        let settings = &self.config.eval;
        let is_played = settings.parent && P::GAME.has_opponents();
        let parent = self.parent.as_ref();
        let Some(parent) = parent.filter(|it| is_played && !settings.opponents.contains(&it.name))
        else {
            return Ok(None);
        };
        let [agent, opponent] = [policy.clone(), policy.with_weights(&parent.weights)]
            .map(|policy| self.player.with_policy(policy));
        let series = Match::new(&self.environment.starts.template, &agent).against(&opponent);
        let series = series.games(games).seed(stream.of(&self.config)).stop_when(should_stop);
        let (opponent, mut summary) = (parent.name.clone(), series.summary()?);
        summary.name(&["the model", &opponent]);
        Ok(Some(Verdict { is_training_opponent: self.has_met(&opponent), opponent, summary }))
    }

    fn has_met(&self, identity: &String) -> bool {
        self.info.opponents.as_ref().is_some_and(|all| all.contains(identity))
    }

    fn judge(
        &self,
        policy: &Policy,
        games: u64,
        stream: Stream,
        should_stop: ShouldStop<'_>,
    ) -> Result<Option<Vec<Verdict>>, Error> {
        let agent = self.player.with_policy(policy.clone());
        let series = || {
            Match::new(&self.environment.starts.template, &agent)
                .games(games)
                .seed(stream.of(&self.config))
                .stop_when(should_stop)
        };
        let duels = self.config.eval.opponents.iter().zip(&self.eval_opponents);
        let duels =
            duels.map(|(name, opponent)| (without_secrets(name), series().against(&**opponent)));
        let solo = (P::GAME == GameKind::Solo).then(|| (String::new(), series()));
        let mut verdicts = Vec::new();
        for (index, (opponent, series)) in duels.chain(solo).enumerate() {
            let mut summary = series.summary()?;
            summary.name(&["the model", &opponent]);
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
            let is_training_opponent = self.judges.get(index).is_some_and(|it| self.has_met(it));
            verdicts.push(Verdict { opponent, is_training_opponent, summary });
        }
        Ok(Some(verdicts))
    }
}

/// What the best model has most of.
fn measure(Verdict { summary, .. }: &Verdict) -> f64 {
    match summary.game {
        GameKind::Duel | GameKind::Battlesnake => summary.score,
        GameKind::Solo => summary.mean_food,
    }
}
