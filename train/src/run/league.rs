//! The mix of training opponents: the named ones, the learner's own copies, and its exploiters.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use snake_agents::{Agent, Lineup};
use snake_env::input::without_secrets;
use snake_env::{Error, Observe};
use snake_eval::{WATCHED_GAMES, check_still_plays};

use super::Trainer;
use crate::play::{EpisodeTotals, Tally};
use crate::{Checkpoint, Config, NeuralAgent, Policy, config};

/// An opponent's recent score forgets a game after about this many more.
const MEMORY_GAMES: f64 = 2000.0;
/// Added to each score, so that no opponent drops out of the mix.
const SCORE_FLOOR: f64 = 0.02;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct League {
    pub(super) members: Vec<Member>,
    snapshots_taken: u64,
    pub(super) exploiters_trained: u64,
    /// It is counted as the run goes, since the steps between exploiters follow the run's length.
    #[serde(skip)]
    pub(super) exploiters_due: u64,
    /// By member: the games since the last refresh, and since the last look at its forfeits.
    recent: Vec<EpisodeTotals>,
    watched: Vec<Tally>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) name: String,
    role: Role,
    /// Its recent score against the learner.
    score: f64,
    /// Empty unless it has the learner's network.
    weights: Vec<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Role {
    Named(usize),
    Latest,
    Past(usize),
    Exploiter(usize),
    /// No opponent: the learner moves for both snakes.
    BothSeats,
}

impl League {
    pub(super) const VERSION: u32 = 2;

    pub(super) fn new(config: &Config, policy: &Policy) -> Self {
        let league = &config.league;
        let named = (0..config.opponents.len()).map(Role::Named);
        let both = (league.both_seats > 0.0).then_some(Role::BothSeats);
        let latest = (league.self_play > 0.0).then_some(Role::Latest);
        let past = (0..league.snapshots).filter(|_| league.past > 0.0).map(Role::Past);
        let exploiters =
            (0..league.exploiter_pool).filter(|_| league.exploiters > 0.0).map(Role::Exploiter);
        let member = |role| {
            let name = match role {
                Role::Named(index) => without_secrets(&config.opponents[index].agent),
                Role::Latest => "self".into(),
                Role::BothSeats => "both-seats".into(),
                Role::Past(_) => "snapshot-0".into(),
                Role::Exploiter(index) => format!("exploiter-{}", index + 1),
            };
            let has_weights = !matches!(role, Role::Named(_) | Role::BothSeats);
            let weights = if has_weights { policy.weights().to_vec() } else { Vec::new() };
            Member { name, role, score: 0.5, weights }
        };
        let roles = named.chain(both).chain(latest).chain(past).chain(exploiters);
        Self::of(roles.map(member).collect(), 0)
    }

    fn of(members: Vec<Member>, snapshots_taken: u64) -> Self {
        let (recent, watched) =
            (vec![EpisodeTotals::default(); members.len()], vec![Tally::default(); members.len()]);
        Self { members, snapshots_taken, exploiters_trained: 0, exploiters_due: 0, recent, watched }
    }

    pub(super) fn load(&mut self, checkpoint: &Checkpoint<'_>) -> Result<(), Error> {
        let shape = |member: &Member| (member.role, member.weights.len());
        let fits = |stored: &[Member]| self.members.iter().map(shape).eq(stored.iter().map(shape));
        *self = if checkpoint.version("league") == Some(1) {
            let (members, snapshots) =
                checkpoint.part_that("league", 1, |part: &(Vec<_>, _)| fits(&part.0))?;
            Self::of(members, snapshots)
        } else {
            checkpoint.part_that("league", Self::VERSION, |stored: &Self| fits(&stored.members))?
        };
        Ok(())
    }

    /// The share of new games that each member gets.
    pub(super) fn shares(&self, config: &Config) -> Vec<f64> {
        let league = &config.league;
        let exploiters = league.exploiter_pool.min(self.exploiters_trained as usize);
        let weight = |member: &Member| {
            let given = match member.role {
                Role::Named(index) => config.opponents[index].weight,
                Role::BothSeats => league.both_seats,
                Role::Latest => league.self_play,
                Role::Past(_) => league.past / league.snapshots as f64,
                Role::Exploiter(index) if index < exploiters => {
                    league.exploiters / exploiters as f64
                }
                Role::Exploiter(_) => 0.0,
            };
            given * (member.score + SCORE_FLOOR).powf(league.focus)
        };
        let total: f64 = self.members.iter().map(weight).sum();
        self.members.iter().map(|member| weight(member) / total).collect()
    }

    /// The opponent for a collector, or `None` in solo.
    pub(super) fn lineup<P: Observe>(
        &self,
        config: &Config,
        learner: &NeuralAgent<P>,
        mut named: impl FnMut(&str) -> Result<Box<dyn Agent<P>>, Error>,
    ) -> Result<Option<Lineup<P>>, Error> {
        let agent = |member: &Member| match member.role {
            Role::Named(index) => named(&config.opponents[index].agent),
            _ => Ok(member.network(learner).unwrap_or_else(|| Box::new(learner.clone()))),
        };
        let agents: Vec<_> = self.members.iter().map(agent).collect::<Result<_, _>>()?;
        if agents.is_empty() {
            return Ok(None);
        }
        let mut lineup = Lineup::weighted(agents.into_iter().zip(self.shares(config)).collect())?;
        let both = self.members.iter().position(|member| member.role == Role::BothSeats);
        both.into_iter().for_each(|member| lineup.leave_to_caller(member));
        Ok(Some(lineup))
    }

    /// Takes in the learner's latest games against `member`. It fails if that one no longer plays.
    pub(super) fn count(&mut self, member: usize, games: &Tally) -> Result<(), Error> {
        let Some(watched) = self.watched.get_mut(member) else { return Ok(()) };
        self.recent[member].add(&games.episodes);
        watched.add(games);
        if watched.episodes.count < WATCHED_GAMES {
            return Ok(());
        }
        let Tally { episodes, forfeits, forfeit_reason, .. } = std::mem::take(watched);
        check_still_plays(&self.members[member].name, forfeits, episodes.count, &forfeit_reason)
    }

    /// Takes the snapshot and makes the refresh that fall within `steps`, and tells if any did.
    pub(super) fn follow(&mut self, config: &Config, policy: &Policy, steps: Range<u64>) -> bool {
        let settings = &config.league;
        let passed = |every: config::Span| {
            steps.end / every.of(config.steps) - steps.start / every.of(config.steps)
        };
        self.exploiters_due += passed(settings.exploiter_every);
        let (takes_snapshot, refreshes) =
            (passed(settings.snapshot_every) > 0, passed(settings.refresh_every) > 0);
        let oldest = Role::Past((self.snapshots_taken % settings.snapshots as u64) as usize);
        self.snapshots_taken += u64::from(takes_snapshot);
        for (member, recent) in self.members.iter_mut().zip(&mut self.recent) {
            if refreshes && let Some(learners_score) = recent.mean(recent.score) {
                let games = std::mem::take(recent).count as f64;
                member.score +=
                    games / (games + MEMORY_GAMES) * (1.0 - learners_score - member.score);
            }
            if takes_snapshot && member.role == oldest {
                member.weights = policy.weights().to_vec();
                member.name = format!("snapshot-{}", steps.end);
            } else if refreshes && member.role == Role::Latest {
                member.weights = policy.weights().to_vec();
            }
        }
        takes_snapshot || refreshes
    }

    /// Puts a newly trained exploiter in the place of the oldest.
    pub(super) fn admit_exploiter(&mut self, settings: &config::League, weights: Vec<f32>) {
        let oldest =
            Role::Exploiter((self.exploiters_trained % settings.exploiter_pool as u64) as usize);
        self.exploiters_trained += 1;
        if let Some(index) = self.members.iter().position(|member| member.role == oldest) {
            (self.members[index].weights, self.members[index].score) = (weights, 0.5);
            self.recent[index] = EpisodeTotals::default();
        }
    }
}

impl<P: Observe> Trainer<P> {
    /// Makes the collectors' lineups match the league.
    pub(super) fn seat_league(&mut self) {
        let members = self.league.members.iter().zip(self.league.shares(&self.config));
        for (index, (member, share)) in members.enumerate() {
            let network = member.network(&self.player);
            for lineup in self.collectors.iter_mut().flat_map(|games| games.batch.opponents_mut()) {
                lineup.set_weight(index, share);
                if let Some(network) = &network {
                    lineup.replace(index, network.clone());
                }
            }
        }
    }
}

impl Member {
    /// The `learner` with this member's weights, if it has some.
    fn network<P: Observe>(&self, learner: &NeuralAgent<P>) -> Option<Box<dyn Agent<P>>> {
        let policy =
            (!self.weights.is_empty()).then(|| learner.policy().with_weights(&self.weights))?;
        Some(sampling(learner.with_policy(policy)))
    }
}

/// `network` as an opponent. A policy samples, as it does in training.
pub(super) fn sampling<P: Observe>(network: NeuralAgent<P>) -> Box<dyn Agent<P>> {
    let scores = network.scores();
    let temperature = if scores.has_value() { scores.temperature() } else { 0.0 };
    Box::new(network.with_temperature(temperature.into()).expect("it is that of training"))
}
