//! Which jobs there are, and the results that have come in.

use std::collections::BTreeMap;

use snake_env::Error;

use super::{GameResult, Job, JobResult, Plan, Table};

/// The state of a tournament. The order in which results arrive makes no difference to it.
#[derive(Debug, Clone)]
pub struct Ledger {
    plan: Plan,
    checksum: u32,
    /// The entrants of each round robin that has begun.
    stages: Vec<Vec<usize>>,
    jobs: Vec<Job>,
    results: BTreeMap<usize, Vec<GameResult>>,
}

impl Ledger {
    /// Nothing played yet.
    pub fn new(plan: Plan) -> Result<Self, Error> {
        plan.validate()?;
        let (checksum, groups) = (plan.checksum(), plan.groups.len());
        let mut ledger =
            Self { plan, checksum, stages: Vec::new(), jobs: Vec::new(), results: BTreeMap::new() };
        for group in 0..groups {
            ledger.begin_stage(ledger.plan.members(group).collect());
        }
        Ok(ledger)
    }

    /// What is being played.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The jobs that can be played now; none once the tournament is over. The final's jobs appear
    /// when every group is complete.
    pub fn pending(&self) -> Vec<Job> {
        self.jobs.iter().filter(|job| !self.results.contains_key(&job.number)).copied().collect()
    }

    /// Whether `result` is still wanted. One that does not belong here is an error.
    pub fn wants(&self, result: &JobResult) -> Result<bool, Error> {
        let job = &result.job;
        let belongs = result.plan == self.checksum
            && self.jobs.get(job.number) == Some(job)
            && result.games.len() as u64 == job.games;
        if belongs { Ok(!self.results.contains_key(&job.number)) } else { Err(job.is_foreign()) }
    }

    /// Counts `result`, unless its job has one already. Returns whether it was counted.
    pub fn accept(&mut self, result: JobResult) -> Result<bool, Error> {
        if !self.wants(&result)? {
            return Ok(false);
        }
        self.results.insert(result.job.number, result.games);
        let groups = self.plan.groups.len();
        if groups > 1 && self.stages.len() == groups && self.results.len() == self.jobs.len() {
            let champions = self.tables().iter().flat_map(Table::champions).collect();
            self.begin_stage(champions);
        }
        Ok(true)
    }

    /// The games counted so far in order, each with its stage, its number, and white's and pink's
    /// entrant.
    pub fn games(&self) -> impl Iterator<Item = (usize, u64, [usize; 2], &GameResult)> {
        self.results.iter().flat_map(|(&number, games)| {
            let job = &self.jobs[number];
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
        for (index, &a) in members.iter().enumerate() {
            for &b in &members[index + 1..] {
                for played in (0..of_pair).step_by(games_per_job as usize) {
                    self.jobs.push(Job {
                        number: self.jobs.len(),
                        stage,
                        entrants: [a, b],
                        first_game: self.jobs.last().map_or(1, |last| last.first_game + last.games),
                        games: games_per_job.min(of_pair - played),
                    });
                }
            }
        }
        self.stages.push(members);
    }
}
