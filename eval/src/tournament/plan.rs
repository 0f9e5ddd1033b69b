//! Who plays whom, by which rules and on which deals.

use std::collections::HashSet;
use std::ops::{Not, Range};

use serde::{Deserialize, Serialize};
use snake_env::input::check_range;
use snake_env::{Duel, DuelRules, Error, Position};

/// Enough games for a network to answer in batches.
const GAMES_PER_JOB: u64 = 32;

/// One competitor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entrant {
    /// What results call it. A [`Plan`] makes it unique.
    pub name: String,
    /// How to make its agent again, in the caller's own terms.
    pub agent: String,
    /// A checksum of the file that its agent is made from, if there is one.
    pub checksum: Option<u32>,
    /// What its deals are derived from in place of its name, which a namesake may change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The student's number, for the records.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
}

impl Entrant {
    /// An entrant that is named after its agent.
    pub fn new(agent: impl Into<String>) -> Self {
        let agent = agent.into();
        Self { name: agent.clone(), agent, checksum: None, id: None, number: None }
    }

    /// Its id, or else its name.
    pub fn key(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }
}

/// All that decides a tournament's games, apart from the agents themselves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// Everyone, group after group. Jobs and results name an entrant by its index here.
    pub entrants: Vec<Entrant>,
    /// The size of each group. If there are several, their champions play a final.
    pub groups: Vec<usize>,
    /// The duel's numbers.
    pub rules: DuelRules,
    /// The games of each pair of entrants, half in each seat.
    pub games: u64,
    /// The seed from which all deals are derived.
    pub seed: u64,
    /// The most games of a job, an even number. Slow bots lose less to an interruption with 2.
    pub games_per_job: u64,
    /// A pair's deals follow from the seed and the two entrants' keys. In a plan of the first
    /// release, they follow from the games' numbers.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub deals_by_pair: bool,
    /// The games that earlier plans of this tournament have numbered; see [`Ledger::revise`].
    ///
    /// [`Ledger::revise`]: super::Ledger::revise
    #[serde(default, skip_serializing_if = "is_zero")]
    pub earlier_games: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Plan {
    /// The most entrants in all.
    pub const MAX_ENTRANTS: usize = 1000;
    /// The most entrants of one group.
    pub const MAX_GROUP: usize = 200;
    /// The most groups.
    pub const MAX_GROUPS: usize = 100;
    /// The most games, with one champion from each group in the final.
    pub const MAX_GAMES: u64 = 1_000_000;

    /// A plan in which each pair of a group plays `games` games.
    pub fn new(
        groups: Vec<Vec<Entrant>>,
        rules: DuelRules,
        games: u64,
        seed: u64,
    ) -> Result<Self, Error> {
        let sizes = groups.iter().map(Vec::len).collect();
        let entrants = groups.concat();
        let mut plan = Self {
            entrants,
            groups: sizes,
            rules,
            games,
            seed,
            games_per_job: GAMES_PER_JOB,
            deals_by_pair: true,
            earlier_games: 0,
        };
        plan.validate()?;
        plan.make_names_unique();
        Ok(plan)
    }

    /// Refuses a plan that cannot be played, such as one from a damaged file.
    pub fn validate(&self) -> Result<(), Error> {
        check_range("groups", self.groups.len(), 1..=Self::MAX_GROUPS)?;
        if let Some(size) = self.groups.iter().find(|size| !(2..=Self::MAX_GROUP).contains(size)) {
            return Err(Error::Invalid(format!(
                "a round robin takes from 2 to {} entrants, not {size}",
                Self::MAX_GROUP
            )));
        }
        check_range("entrants", self.entrants.len(), 2..=Self::MAX_ENTRANTS)?;
        if self.groups.iter().sum::<usize>() != self.entrants.len() {
            return Err(Error::setting("groups", "must add up to the number of entrants"));
        }
        for (key, games) in [("games", self.games), ("games_per_job", self.games_per_job)] {
            check_range(key, games, 2..=Self::MAX_GAMES)?;
            if games % 2 == 1 {
                return Err(Error::setting(key, "must be even: half are played in each seat"));
            }
        }
        check_range("earlier_games", self.earlier_games, 0..=u64::from(u32::MAX))?;
        let (total, limit) = (self.total_games(), Self::MAX_GAMES);
        if total > limit {
            let problem =
                format!("that makes {total} games, but the limit is {limit}; lower `games`");
            return Err(Error::Invalid(problem));
        }
        Duel::new(self.rules)?;
        match self.entrants.iter().find(|entrant| entrant.name.contains(char::is_control)) {
            Some(Entrant { name, .. }) => {
                Err(Error::Invalid(format!("the name {name:?} has control characters")))
            }
            None => Ok(()),
        }
    }

    /// The second `greedy` becomes `greedy#2`, unless someone has that name already.
    fn make_names_unique(&mut self) {
        let mut taken: HashSet<_> = self.entrants.iter().map(|one| one.name.clone()).collect();
        let mut seen = HashSet::new();
        for Entrant { name, .. } in &mut self.entrants {
            if !seen.insert(name.clone()) {
                let mut copies = (2..).map(|copy| format!("{name}#{copy}"));
                *name = copies.find(|copy| taken.insert(copy.clone())).unwrap_or_default();
            }
        }
    }

    /// The games in all, if each group sends one champion to the final.
    pub fn total_games(&self) -> u64 {
        let sizes = self.groups.iter().copied().chain([self.groups.len()]);
        sizes.map(|size| (size * size.saturating_sub(1) / 2) as u64 * self.games).sum()
    }

    /// The name of round robin `stage`. The groups count from 0, and the final follows them.
    pub fn stage_name(&self, stage: usize) -> String {
        match self.groups.len() {
            1 => "all".into(),
            groups if stage < groups => format!("group {}", stage + 1),
            _ => "final".into(),
        }
    }

    /// The entrants of `group`.
    pub fn members(&self, group: usize) -> Range<usize> {
        let first = self.groups[..group].iter().sum();
        first..first + self.groups[group]
    }

    /// Tells this plan's results from another's.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&serde_json::to_vec(self).expect("a plan is plain data"))
    }
}
