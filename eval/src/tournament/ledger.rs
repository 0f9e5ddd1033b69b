//! Which jobs there are, and the results that have come in.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use snake_env::Error;

use super::{GameResult, Job, JobResult, Plan, Table};

/// The state of a tournament. The order in which results arrive makes no difference to it.
///
/// A job is known by the number of its first game, which no later plan gives to another.
#[derive(Debug, Clone)]
pub struct Ledger {
    plan: Plan,
    checksum: u32,
    kept: HashMap<Slot, KeptJob>,
    /// The entrants of each round robin that has begun.
    stages: Vec<Vec<usize>>,
    jobs: BTreeMap<u64, Job>,
    results: HashMap<u64, Vec<GameResult>>,
    /// How many of the jobs have no result.
    unplayed: usize,
    next_game: u64,
}

/// A job of an earlier plan whose games still count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptJob {
    is_final: bool,
    entrants: [usize; 2],
    first_deal: u64,
    first_game: u64,
}

/// What a job is to play: whether in the final, which pair in rising order, and from which deal.
type Slot = (bool, [usize; 2], u64);

impl KeptJob {
    fn slot(&self) -> Slot {
        let [a, b] = self.entrants;
        (self.is_final, [a.min(b), a.max(b)], self.first_deal)
    }
}

impl Ledger {
    /// Nothing played yet.
    pub fn new(plan: Plan) -> Result<Self, Error> {
        Self::keeping(plan, &[])
    }

    /// The ledger of a plan that [`Ledger::revise`] made. The results of the `kept` jobs come in
    /// through [`Ledger::accept`], as they did under the earlier plan.
    pub fn keeping(plan: Plan, kept: &[KeptJob]) -> Result<Self, Error> {
        plan.validate()?;
        let mut ledger = Self {
            checksum: plan.checksum(),
            kept: kept.iter().map(|job| (job.slot(), *job)).collect(),
            stages: Vec::new(),
            jobs: BTreeMap::new(),
            results: HashMap::new(),
            unplayed: 0,
            next_game: plan.earlier_games + 1,
            plan,
        };
        for group in 0..ledger.plan.groups.len() {
            ledger.begin_stage(ledger.plan.members(group).collect());
        }
        Ok(ledger)
    }

    /// Makes `plan`, which has other entrants, follow this one, and returns the jobs that it keeps.
    /// `places` tells where each entrant stands in it, unless that one has left or changed.
    pub fn revise(&self, plan: &mut Plan, places: &[Option<usize>]) -> Vec<KeptJob> {
        (plan.earlier_games, plan.games_per_job) = (self.next_game - 1, self.plan.games_per_job);
        let own = self.jobs.values().map(|job| KeptJob {
            is_final: job.stage == self.plan.groups.len(),
            entrants: job.entrants,
            first_deal: job.first_deal,
            first_game: job.first_game,
        });
        let played = own.chain(self.kept.values().copied());
        let moved =
            played.filter(|job| self.results.contains_key(&job.first_game)).filter_map(|job| {
                let [a, b] = job.entrants.map(|entrant| *places.get(entrant)?);
                Some((job.first_game, KeptJob { entrants: [a?, b?], ..job }))
            });
        moved.collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// What is being played.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The jobs that can be played now; none once the tournament is over. The final's jobs appear
    /// when every group is complete.
    pub fn pending(&self) -> Vec<Job> {
        self.jobs
            .values()
            .filter(|job| !self.results.contains_key(&job.first_game))
            .copied()
            .collect()
    }

    /// Whether `result` is still wanted. One that is not of this plan is an error.
    pub fn wants(&self, result: &JobResult) -> Result<bool, Error> {
        let job = &result.job;
        // The first release's results have no `first_deal`.
        let is_same = |own: &Job| *own == Job { first_deal: own.first_deal, ..*job };
        let belongs = result.plan == self.checksum
            && self.jobs.get(&job.first_game).is_some_and(is_same)
            && result.games.len() as u64 == job.games;
        if belongs {
            Ok(!self.results.contains_key(&job.first_game))
        } else {
            Err(job.is_foreign())
        }
    }

    /// Counts `result`, unless its job has one already. Returns whether it was counted.
    pub fn accept(&mut self, result: JobResult) -> Result<bool, Error> {
        let first_game = result.job.first_game;
        let is_wanted = match first_game <= self.plan.earlier_games {
            true => !self.results.contains_key(&first_game),
            false => self.wants(&result)?,
        };
        if !is_wanted {
            return Ok(false);
        }
        self.results.insert(first_game, result.games);
        self.unplayed -= usize::from(self.jobs.contains_key(&first_game));
        let groups = self.plan.groups.len();
        if groups > 1 && self.stages.len() == groups && self.unplayed == 0 {
            let standings = self.tables().into_iter().flat_map(|table| table.standings);
            let champions = standings.filter(|one| one.rank == 1 && !one.cannot_run);
            self.begin_stage(champions.map(|one| one.entrant).collect());
        }
        Ok(true)
    }

    /// The games counted so far in order, each with its stage, its number, and white's and pink's
    /// entrant.
    pub fn games(&self) -> impl Iterator<Item = (usize, u64, [usize; 2], &GameResult)> {
        self.jobs.values().flat_map(|job| {
            let games = self.results.get(&job.first_game).into_iter().flatten();
            job.seatings().zip(games).map(|((id, seated), game)| (job.stage, id, seated, game))
        })
    }

    /// The standings so far: each group's, then the final's once it has begun.
    pub fn tables(&self) -> Vec<Table> {
        let table = |(stage, members): (usize, &Vec<usize>)| {
            let its_games = self.games().filter(|game| game.0 == stage);
            let games: Vec<_> = its_games.map(|(_, _, seated, game)| (seated, game)).collect();
            Table::new(&self.plan, stage, members, &games)
        };
        self.stages.iter().enumerate().map(table).collect()
    }

    fn begin_stage(&mut self, members: Vec<usize>) {
        let Plan { games: of_pair, games_per_job, .. } = self.plan;
        let stage = self.stages.len();
        let is_final = stage == self.plan.groups.len();
        for (index, &a) in members.iter().enumerate() {
            for &b in &members[index + 1..] {
                for played in (0..of_pair).step_by(games_per_job as usize) {
                    let (first_deal, games) = (played / 2, games_per_job.min(of_pair - played));
                    let new = KeptJob {
                        is_final,
                        entrants: [a, b],
                        first_deal,
                        first_game: self.next_game,
                    };
                    let KeptJob { entrants, first_game, .. } =
                        *self.kept.get(&new.slot()).unwrap_or(&new);
                    self.next_game = self.next_game.max(first_game + games);
                    self.unplayed += usize::from(!self.results.contains_key(&first_game));
                    let number = self.jobs.len();
                    let job = Job { number, stage, entrants, first_game, first_deal, games };
                    self.jobs.insert(first_game, job);
                }
            }
        }
        self.stages.push(members);
    }
}
