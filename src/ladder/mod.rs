//! The kept models of runs, rated against each other and against anchors.
//!
//! One rating for each model hides circles, and among so many pairs some upsets are luck. So the
//! likeliest upsets are played again on fresh deals, and only those that hold are reported.

mod field;
mod files;

use std::ops::ControlFlow;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use snake_env::input::check_range;
use snake_env::{AnyRules, AnySeat, Error, GameState, derive_seed, with_any_game};
use snake_eval::{Interval, Match, Ratings, Sprt, Summary, Verdict, expected_score};

pub use field::Ladder;
use field::{KeptModels, MAX_PLAYERS};

use crate::Roster;

const MAX_GAMES: u64 = 10_000;
/// About how many games each player gets, unless the user sets those of a pair.
const GAMES_A_PLAYER: u64 = 640;
/// How many pairs of each run are played again. Each may raise a false alarm one time in a hundred.
const REMATCHES: usize = 5;
const REMATCH_ERROR: f64 = 0.02;
/// A score of 0.6.
const REMATCH_MARGIN: f64 = 70.0;
const REMATCH_GAMES: u64 = 1000;

/// How a ladder is played.
pub struct Terms<'a> {
    pub rules: AnyRules,
    pub roster: &'a Roster,
    /// Those of each pair.
    pub games: Option<u64>,
    pub seed: u64,
    /// It is called whenever a pair has played.
    pub tick: &'a (dyn Fn() + Sync),
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

/// The keys of `ladder --json`.
#[derive(Serialize)]
pub struct Results {
    pub anchors: Vec<Anchor>,
    pub runs: Vec<RatedRun>,
    pub matrix: Matrix,
    pub games: u64,
    seed: u64,
    rules: AnyRules,
    #[serde(skip)]
    folders: Vec<PathBuf>,
}

/// The score of each row's player against each column's. Nobody plays itself.
#[derive(Serialize)]
pub struct Matrix {
    players: Vec<String>,
    scores: Vec<Vec<Option<f64>>>,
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

/// Lets two players play so many games from a seed, or until a deal's scores are said to be enough.
type PlayPair<'a> = dyn Fn([usize; 2], u64, u64, &mut dyn FnMut([f64; 2]) -> bool) -> Result<Played, Error>
    + Sync
    + 'a;

impl Ladder {
    /// Lets each pair play, and rates all. It fails if it is stopped.
    pub fn play(&self, terms: &Terms<'_>) -> Result<Results, Error> {
        with_any_game!(terms.rules, |template| {
            if template.seats().len() != 2 {
                let problem = "a ladder is made of duels, or of Battlesnake with --snakes 2; \
                               `plot` shows how a solo run climbs";
                return Err(Error::Invalid(problem.into()));
            }
            let agents = self.players().map(|spec| terms.roster.build(spec, &template));
            let agents = agents.collect::<Result<Vec<_>, _>>()?;
            self.rate(terms, &|[a, b], games, seed, is_enough| {
                // Each pair gets deals of its own, since the ratings take all deals as independent.
                let series = Match::new(&template, &*agents[a])
                    .against(&*agents[b])
                    .games(games)
                    .seed(derive_seed(seed, (a * MAX_PLAYERS + b) as u64))
                    .stop_when(terms.should_stop);
                let (mut deals, mut scores) = (Vec::new(), [0.0; 2]);
                let summary = series.play(|seat, game| {
                    scores[seat.number()] = game.score(seat);
                    // The game in the second seat completes a deal.
                    deals.extend((seat.number() == 1).then_some(scores));
                    match seat.number() == 1 && is_enough(scores) {
                        true => ControlFlow::Break(()),
                        false => ControlFlow::Continue(()),
                    }
                })?;
                match (terms.should_stop)() {
                    true => Err(Error::Machine("the ladder was stopped".into())),
                    false => Ok((deals, summary)),
                }
            })
        })
    }

    fn rate(&self, terms: &Terms<'_>, play_pair: &PlayPair<'_>) -> Result<Results, Error> {
        let (players, rules, seed) = (self.players().count(), terms.rules, terms.seed);
        let usual = GAMES_A_PLAYER.div_ceil(players as u64 - 1).next_multiple_of(2);
        let games = terms.games.unwrap_or(usual);
        check_range("--games", games, 2..=MAX_GAMES)?;
        if games % 2 == 1 {
            let problem = "must be even, since each deal is played from both seats";
            return Err(Error::setting("--games", problem));
        }
        let play = |pair| {
            let played = play_pair(pair, games, derive_seed(seed, 0), &mut |_| false)?;
            (terms.tick)();
            Ok((pair, played))
        };
        let matches: Vec<_> =
            self.pairs().into_par_iter().map(play).collect::<Result<_, Error>>()?;
        let (mut ratings, mut scores) = (Ratings::new(players), vec![vec![None; players]; players]);
        for &([a, b], (ref deals, Summary { score, .. })) in &matches {
            deals.iter().for_each(|&deal| ratings.add_pair([a, b], deal));
            let other = deals.iter().flatten().map(|own| 1.0 - own).sum::<f64>() / games as f64;
            (scores[a][b], scores[b][a]) = (Some(score), Some(other));
        }
        let elo: Vec<_> = ratings.elo_above(0).into_iter().map(Rating::from).collect();
        let anchors = (0..self.anchors.len()).map(|one| self.anchor(one, elo[one], &matches));
        let anchors = anchors.collect::<Result<Vec<_>, _>>()?;

        // A pair's own games reveal a circle, and the ratings a decline.
        let evidence = |[a, b]: [usize; 2]| {
            [scores[a][b].unwrap_or_default(), expected_score(elo[a].elo - elo[b].elo)]
        };
        let (mut runs, mut first) = (Vec::new(), anchors.len());
        for run in &self.runs {
            let upsets = upsets(run, first, evidence, play_pair, derive_seed(seed, 1))?;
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
            runs.push(RatedRun {
                folder: run.folder.clone(),
                run: run.folder.display().to_string(),
                models: models.map(|(&(step, _), &rating)| RatedModel { step, rating }).collect(),
                trend,
                last_is_above: last_is_above.map(|model| run.models[model].0),
                upsets,
            });
            first = own.end;
        }
        let models = runs.iter().flat_map(|RatedRun { run, models, .. }| {
            models.iter().map(move |model| format!("{run}@{}", model.step))
        });
        let players = anchors.iter().map(|anchor| anchor.name.clone()).chain(models).collect();
        let (matrix, folders) = (Matrix { players, scores }, self.folders.clone());
        Ok(Results { anchors, runs, matrix, games, seed, rules, folders })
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
}

/// The upsets among the models of `run`, which are the players from `first` on. `evidence`
/// gives estimates of the earlier one's score in a pair.
fn upsets(
    run: &KeptModels,
    first: usize,
    evidence: impl Fn([usize; 2]) -> [f64; 2],
    play_pair: &PlayPair<'_>,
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
        let mut is_decided = |scores| test.add_pair(scores) != Verdict::Undecided;
        let (_, Summary { score, games, .. }) =
            play_pair(players(pair), REMATCH_GAMES, seed, &mut is_decided)?;
        let [earlier, later] = pair.map(|model| run.models[model].0);
        let holds = test.verdict == Verdict::Stronger;
        Ok(holds.then_some(Upset { earlier, later, score, games }))
    };
    suspects.into_par_iter().map(rematch).filter_map(Result::transpose).collect()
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
