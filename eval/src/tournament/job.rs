//! A few games of one pair, which can be played apart from all others.

use serde::{Deserialize, Serialize};
use snake_agents::Agent;
use snake_env::{Duel, Error, Outcome, Position, Record, derive_seed};

use super::Plan;
use crate::PlayedGame;
use crate::runner::{Opening, play_leg};

/// Some games of one pair of entrants, two on each deal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// Its place among the tournament's jobs, from 0.
    pub number: usize,
    /// Its round robin; see [`Plan::stage_name`].
    pub stage: usize,
    /// Who plays. The first is white in the first game of each deal.
    pub entrants: [usize; 2],
    /// The number of its first game in the tournament, from 1.
    pub first_game: u64,
    /// The deals that its pair plays before it.
    #[serde(default)]
    pub first_deal: u64,
    /// How many games it has.
    pub games: u64,
}

/// What [`Job::play`] gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobResult {
    /// A checksum of the plan.
    pub plan: u32,
    /// What was played.
    pub job: Job,
    /// The games, in order.
    pub games: Vec<GameResult>,
    /// Each game's record in the `.snake` format, unless they have been taken out to be stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<String>,
}

/// How one game went. Arrays are indexed by seat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GameResult {
    /// The winner and the cause.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The food eaten.
    pub food: [u32; 2],
    /// The moves made.
    pub moves: [u32; 2],
    /// The round in which it ended.
    pub rounds: u32,
    /// Why the loser forfeited, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forfeit: Option<String>,
}

impl Job {
    /// Plays its games on the calling thread. `agents` are those of [`Job::entrants`].
    /// It gives up and returns `None` once `should_stop` is true.
    /// It fails with an [`Error::Machine`] if we or the machine keep a bot from playing.
    pub fn play(
        &self,
        plan: &Plan,
        agents: [&(dyn Agent<Duel> + 'static); 2],
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<JobResult>, Error> {
        self.check(plan)?;
        let template = Duel::new(plan.rules)?;
        let (seeds, opening) = (self.deals(plan), Opening::usual(&template));
        // A leg has random streams of its own, which must not depend on who was listed first.
        let [a, b] = self.entrants.map(|entrant| plan.entrants[entrant].key());
        let leg = u64::from(plan.deals_by_pair && a > b);
        let play = |agents: [_; 2], leg| play_leg(&opening, &agents, &seeds, leg, should_stop);
        let legs = play(agents, leg)?.zip(play([agents[1], agents[0]], 1 - leg)?);
        let Some((first_legs, second_legs)) = legs else { return Ok(None) };
        let played = first_legs.iter().zip(&second_legs).flat_map(<[_; 2]>::from);
        let report = |(game, (_, seated)): (&PlayedGame, (u64, [usize; 2]))| {
            let seated = seated.map(|entrant| &plan.entrants[entrant]);
            let record = game.record(&template, seated.map(|one| one.name.as_str()));
            let PlayedGame { outcome, food, move_counts: moves, rounds, .. } = *game;
            let forfeit = game.forfeit.as_ref().map(ToString::to_string);
            let result = GameResult { outcome, food, moves, rounds, forfeit };
            (result, record.with_numbers(seated.map(|one| one.number)).to_string())
        };
        let (games, records) = played.zip(self.seatings()).map(report).unzip();
        Ok(Some(JobResult { plan: plan.checksum(), job: *self, games, records }))
    }

    /// The seed of each deal. Pairs have deals of their own, so their results are independent, and
    /// two that meet again in the final get new ones.
    fn deals(&self, plan: &Plan) -> Vec<u64> {
        let (seed, first) = if plan.deals_by_pair {
            let mut keys = self.entrants.map(|entrant| plan.entrants[entrant].key());
            keys.sort_unstable();
            let is_final = self.stage >= plan.groups.len();
            let bytes = keys.join("\0").into_bytes().into_iter().chain([is_final.into()]);
            (bytes.map(u64::from).fold(plan.seed, derive_seed), self.first_deal)
        } else {
            (plan.seed, self.first_game / 2)
        };
        (first..first + self.games / 2).map(|deal| derive_seed(seed, deal)).collect()
    }

    /// Each game's number, with white's and pink's entrant.
    pub fn seatings(&self) -> impl Iterator<Item = (u64, [usize; 2])> + use<> {
        let Self { entrants: [a, b], first_game, games, .. } = *self;
        (first_game..).zip([[a, b], [b, a]].into_iter().cycle()).take(games as usize)
    }

    /// Refuses a job that `plan` cannot have.
    pub fn check(&self, plan: &Plan) -> Result<(), Error> {
        let fits = self.entrants.iter().all(|&entrant| entrant < plan.entrants.len())
            && self.games <= plan.games_per_job
            && self.first_deal <= plan.games
            && self.first_game <= u64::from(u32::MAX);
        fits.then_some(()).ok_or_else(|| self.is_foreign())
    }

    pub(super) fn is_foreign(&self) -> Error {
        Error::Invalid(format!("job {} is not one of this tournament's", self.number))
    }
}

impl JobResult {
    /// Refuses a result whose records are missing, or do not replay to what it says.
    pub fn check_records(&self) -> Result<(), Error> {
        let agrees = |(game, text): (&GameResult, &String)| {
            text.parse::<Record>().map(|record| record.result()).is_ok_and(|end| {
                (end.winner, end.ending) == (game.outcome.winner, Some(game.outcome.ending))
                    && (end.food, end.rounds) == (game.food, game.rounds)
            })
        };
        let is_sound = self.records.len() == self.games.len()
            && self.games.iter().zip(&self.records).all(agrees);
        is_sound.then_some(()).ok_or_else(|| {
            Error::Invalid(format!("the records of job {} do not show its games", self.job.number))
        })
    }
}
