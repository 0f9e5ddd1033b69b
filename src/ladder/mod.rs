//! The kept models of runs, rated against each other and against anchors.
//!
//! One rating for each model hides circles, and among so many pairs some upsets are luck. So the
//! likeliest upsets are played again on fresh deals, and only those that hold are reported.

mod files;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use snake_agents::Agent;
use snake_env::input::check_range;
use snake_env::{Duel, Error, Seat, derive_seed};
use snake_eval::{Interval, Match, Ratings, Sprt, Summary, Verdict, expected_score};
use snake_train::RunFolder;

use crate::{AgentSpec, Roster};

const MAX_PLAYERS: usize = 500;
/// About how many games each player gets, unless the user sets those of a pair.
const GAMES_A_PLAYER: u64 = 640;
/// How many pairs of each run are played again. Each may raise a false alarm one time in a hundred.
const REMATCHES: usize = 5;
const REMATCH_ERROR: f64 = 0.02;
/// A score of 0.6.
const REMATCH_MARGIN: f64 = 70.0;
const REMATCH_GAMES: u64 = 1000;

/// A run, and the models that it has kept.
pub struct KeptModels {
    folder: PathBuf,
    pub models: Vec<(u64, AgentSpec)>,
}

impl KeptModels {
    pub fn of(folder: &Path) -> Result<Self, Error> {
        let start = RunFolder::start_model(folder).map(|path| (0, path));
        let models = start.into_iter().chain(RunFolder::kept_models(folder));
        let models: Vec<_> =
            models.map(|(step, path)| (step, AgentSpec::of_model(&path))).collect();
        let problem = match (models.is_empty(), folder.join("config.toml").is_file()) {
            (false, _) => return Ok(Self { folder: folder.into(), models }),
            (true, true) => "has kept no models/STEP.safetensors; train with `keep_models` above 0",
            (true, false) => "is not the folder of a run",
        };
        Err(Error::file(folder, problem))
    }
}

/// The players of a ladder: the anchors, and then the models of each run in turn.
pub struct Ladder<'a> {
    template: Duel,
    anchors: &'a [AgentSpec],
    runs: &'a [KeptModels],
    agents: Vec<Box<dyn Agent<Duel>>>,
}

#[derive(Serialize)]
pub struct Results {
    pub anchors: Vec<Anchor>,
    pub runs: Vec<RatedRun>,
}

#[derive(Serialize)]
pub struct Anchor {
    pub name: String,
    #[serde(flatten)]
    pub rating: Rating,
    pub forfeits: u64,
    pub first_forfeit: Option<String>,
}

#[derive(Serialize)]
pub struct RatedRun {
    #[serde(skip)]
    pub folder: PathBuf,
    pub run: String,
    pub models: Vec<RatedModel>,
    pub trend: Trend,
    /// The last model is rated clearly above every one up to this step.
    pub last_is_above: Option<u64>,
    pub upsets: Vec<Upset>,
}

#[derive(Serialize)]
pub struct RatedModel {
    pub step: u64,
    #[serde(flatten)]
    pub rating: Rating,
}

/// Elo above the first anchor, with its 95% interval.
#[derive(Clone, Copy, Serialize)]
pub struct Rating {
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// The last model is clearly above all of the first half.
    Climbs,
    /// It is clearly above only the earliest.
    LevelsOff,
    /// It is not clearly above the first.
    Flat,
    /// An earlier model beats a later one.
    Circles,
}

/// An earlier model that beat a later one in their rematch.
#[derive(Serialize)]
pub struct Upset {
    pub earlier: u64,
    pub later: u64,
    pub score: f64,
    pub games: u64,
}

/// The scores of a match's first player on each deal, and its summary.
type Played = (Vec<[f64; 2]>, Summary);

impl<'a> Ladder<'a> {
    pub fn new(
        template: Duel,
        anchors: &'a [AgentSpec],
        runs: &'a [KeptModels],
        roster: &Roster,
    ) -> Result<Self, Error> {
        let models = runs.iter().flat_map(|run| &run.models).map(|(_, model)| model);
        let players = anchors.iter().chain(models);
        check_range("the number of models and anchors", players.clone().count(), 2..=MAX_PLAYERS)?;
        let agents = players.map(|spec| roster.build(spec, &template)).collect::<Result<_, _>>()?;
        Ok(Self { template, anchors, runs, agents })
    }

    /// Each two players, the earlier first.
    pub fn pairs(&self) -> Vec<[usize; 2]> {
        pairs(self.agents.len()).collect()
    }

    pub fn usual_games(&self) -> u64 {
        GAMES_A_PLAYER.div_ceil(self.agents.len() as u64 - 1).next_multiple_of(2)
    }

    /// Lets each pair play `games`, an even number, and calls `tick` when it has.
    pub fn play(&self, games: u64, seed: u64, tick: impl Fn() + Sync) -> Result<Results, Error> {
        let play = |pair| {
            let played = self.play_pair(pair, games, derive_seed(seed, 0), |_| false)?;
            tick();
            Ok((pair, played))
        };
        let matches: Vec<_> =
            self.pairs().into_par_iter().map(play).collect::<Result<_, Error>>()?;
        let mut ratings = Ratings::new(self.agents.len());
        for (pair, (deals, _)) in &matches {
            deals.iter().for_each(|&scores| ratings.add_pair(*pair, scores));
        }
        let elo: Vec<_> = ratings.elo_above(0).into_iter().map(Rating::from).collect();
        let anchors = (0..self.anchors.len()).map(|one| self.anchor(one, elo[one], &matches));
        let mut results = Results { anchors: anchors.collect::<Result<_, _>>()?, runs: Vec::new() };

        let scores: HashMap<_, _> =
            matches.iter().map(|(pair, (_, summary))| (*pair, summary.score)).collect();
        // A pair's own games reveal a circle, and the ratings a decline.
        let evidence =
            |[a, b]: [usize; 2]| [scores[&[a, b]], expected_score(elo[a].elo - elo[b].elo)];
        let mut first = self.anchors.len();
        for run in self.runs {
            let upsets = self.upsets(run, first, evidence, derive_seed(seed, 1))?;
            let own = first..first + run.models.len();
            let below_last = &ratings.elo_above(own.end - 1)[own.clone()];
            let last_is_above =
                below_last.iter().take_while(|it| it.high < 0.0).count().checked_sub(1);
            let trend = match last_is_above {
                _ if !upsets.is_empty() => Trend::Circles,
                Some(model) if 2 * (model + 1) >= own.len() => Trend::Climbs,
                Some(_) => Trend::LevelsOff,
                None => Trend::Flat,
            };
            let models = run.models.iter().zip(&elo[first..]);
            results.runs.push(RatedRun {
                folder: run.folder.clone(),
                run: run.folder.display().to_string(),
                models: models.map(|(&(step, _), &rating)| RatedModel { step, rating }).collect(),
                trend,
                last_is_above: last_is_above.map(|model| run.models[model].0),
                upsets,
            });
            first = own.end;
        }
        Ok(results)
    }

    fn anchor(
        &self,
        player: usize,
        rating: Rating,
        matches: &[([usize; 2], Played)],
    ) -> Result<Anchor, Error> {
        let name = self.anchors[player].label().into();
        let (mut anchor, mut games) =
            (Anchor { name, rating, forfeits: 0, first_forfeit: None }, 0);
        for (pair, (_, summary)) in matches.iter().filter(|(pair, _)| pair.contains(&player)) {
            let (forfeits, reasons) = match pair[0] == player {
                true => (summary.forfeits, &summary.forfeit_reasons),
                false => (summary.opponent_forfeits, &summary.opponent_forfeit_reasons),
            };
            games += summary.games;
            anchor.forfeits += forfeits;
            let reason = reasons.first().map(|first| first.reason.clone());
            anchor.first_forfeit = anchor.first_forfeit.or(reason);
        }
        match &anchor.first_forfeit {
            Some(reason) if 2 * anchor.forfeits >= games => Err(Error::Invalid(format!(
                "`{}` is no anchor: it forfeited {} of {games} games ({reason}); mend it, or name \
                 another",
                anchor.name, anchor.forfeits
            ))),
            _ => Ok(anchor),
        }
    }

    /// The upsets among the models of `run`, which are the players from `first` on. `evidence`
    /// gives estimates of the earlier one's score in a pair.
    fn upsets(
        &self,
        run: &KeptModels,
        first: usize,
        evidence: impl Fn([usize; 2]) -> [f64; 2],
        seed: u64,
    ) -> Result<Vec<Upset>, Error> {
        let players = |pair: [usize; 2]| pair.map(|model| first + model);
        let suspicion = |&pair: &[usize; 2]| evidence(players(pair)).iter().sum::<f64>();
        let is_suspect = |&pair: &[usize; 2]| evidence(players(pair)).iter().any(|&it| it > 0.5);
        let mut suspects: Vec<_> = pairs(run.models.len()).filter(is_suspect).collect();
        suspects.sort_by(|a, b| suspicion(b).total_cmp(&suspicion(a)));
        suspects.truncate(REMATCHES);
        let rematch = |pair: [usize; 2]| {
            let mut test = Sprt::new(REMATCH_MARGIN, REMATCH_ERROR)?;
            let is_decided = |scores| test.add_pair(scores) != Verdict::Undecided;
            let (_, Summary { score, games, .. }) =
                self.play_pair(players(pair), REMATCH_GAMES, seed, is_decided)?;
            let [earlier, later] = pair.map(|model| run.models[model].0);
            let holds = test.verdict == Verdict::Stronger;
            Ok(holds.then_some(Upset { earlier, later, score, games }))
        };
        suspects.into_par_iter().map(rematch).filter_map(Result::transpose).collect()
    }

    /// Each pair gets deals of its own, since the ratings take all deals as independent.
    fn play_pair(
        &self,
        [a, b]: [usize; 2],
        games: u64,
        seed: u64,
        mut is_enough: impl FnMut([f64; 2]) -> bool,
    ) -> Result<Played, Error> {
        let series = Match::new(&self.template, &*self.agents[a])
            .against(&*self.agents[b])
            .games(games)
            .seed(derive_seed(seed, (a * MAX_PLAYERS + b) as u64));
        let (mut deals, mut scores) = (Vec::new(), [0.0; 2]);
        let summary = series.play(|seat, game| {
            scores[seat.index()] = game.score(seat);
            // The game as pink completes a deal.
            if seat == Seat::Pink {
                deals.push(scores);
                if is_enough(scores) {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok((deals, summary))
    }
}

impl From<Interval> for Rating {
    fn from(interval: Interval) -> Self {
        let Interval { value, low, high } = interval.in_tenths();
        Self { elo: value, elo_low: low, elo_high: high }
    }
}

fn pairs(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count).flat_map(|later| (0..later).map(move |earlier| [earlier, later]))
}
