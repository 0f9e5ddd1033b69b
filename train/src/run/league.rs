//! The mix of training opponents: the scripted ones, then the learner's own copies.

use serde::{Deserialize, Serialize};
use snake_agents::{Agent, Lineup};
use snake_env::{Error, Observe};

use crate::learn::{Actor, EpisodeTotals, Student};
use crate::{Config, NeuralAgent};

/// An opponent's recent score forgets a game after about this many more.
const MEMORY_GAMES: f64 = 2000.0;
/// Added to each score, so that no opponent drops out of the mix.
const SCORE_FLOOR: f64 = 0.02;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct League {
    pub(super) members: Vec<Member>,
    snapshots_taken: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) name: String,
    role: Role,
    /// Its recent score against the learner.
    score: f64,
    /// Empty unless it is a copy of the learner.
    weights: Vec<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Role {
    Scripted(usize),
    Latest,
    Past(usize),
}

impl League {
    pub(super) fn new(config: &Config, student: &Student) -> Self {
        let league = &config.league;
        let scripted = (0..config.opponents.len()).map(Role::Scripted);
        let past = (0..league.snapshots).filter(|_| league.past > 0.0).map(Role::Past);
        let member = |role| {
            let (name, weights) = match role {
                Role::Scripted(index) => (config.opponents[index].agent.clone(), Vec::new()),
                Role::Latest => ("self".into(), student.weights.clone()),
                Role::Past(index) => (format!("snapshot-{}", index + 1), student.weights.clone()),
            };
            Member { name, role, score: 0.5, weights }
        };
        let roles = scripted.chain((league.self_play > 0.0).then_some(Role::Latest)).chain(past);
        Self { members: roles.map(member).collect(), snapshots_taken: 0 }
    }

    pub(super) fn is_like(&self, stored: &Self) -> bool {
        let shape = |member: &Member| (member.role, member.weights.len());
        self.members.iter().map(shape).eq(stored.members.iter().map(shape))
    }

    /// The share of new games that each member gets.
    pub(super) fn shares(&self, config: &Config) -> Vec<f64> {
        let weight = |member: &Member| {
            let given = match member.role {
                Role::Scripted(index) => config.opponents[index].weight,
                Role::Latest => config.league.self_play,
                Role::Past(_) => config.league.past / config.league.snapshots as f64,
            };
            given * (member.score + SCORE_FLOOR).powf(config.league.focus)
        };
        let total: f64 = self.members.iter().map(weight).sum();
        self.members.iter().map(|member| weight(member) / total).collect()
    }

    /// The opponent for an actor, or `None` in solo.
    pub(super) fn lineup<P: Observe>(
        &self,
        config: &Config,
        student: &Student,
        scripted: &[Box<dyn Agent<P>>],
    ) -> Result<Option<Lineup<P>>, Error> {
        let agent = |member: &Member| match member.role {
            Role::Scripted(index) => scripted[index].clone(),
            _ => member.copy_of_learner(student),
        };
        let members = self.members.iter().map(agent).zip(self.shares(config));
        (!self.members.is_empty()).then(|| Lineup::weighted(members.collect())).transpose()
    }

    /// Takes in the learner's recent `results` against each member, and refreshes its copies.
    pub(super) fn update(&mut self, config: &Config, student: &Student, results: &[EpisodeTotals]) {
        let league = &config.league;
        let is_snapshot_due = student.steps / league.snapshot_every > self.snapshots_taken;
        let oldest = Role::Past((self.snapshots_taken % league.snapshots as u64) as usize);
        self.snapshots_taken += u64::from(is_snapshot_due);
        for (member, totals) in self.members.iter_mut().zip(results) {
            if let Some(learners_score) = totals.mean(totals.score) {
                let pull = totals.count as f64 / (totals.count as f64 + MEMORY_GAMES);
                member.score += pull * (1.0 - learners_score - member.score);
            }
            if member.role == Role::Latest || (is_snapshot_due && member.role == oldest) {
                member.weights.clone_from(&student.weights);
            }
        }
    }

    /// Makes the actors' opponents match the league.
    pub(super) fn seat<P: Observe>(
        &self,
        config: &Config,
        student: &Student,
        actors: &mut [Actor<P>],
    ) {
        for (index, (member, share)) in self.members.iter().zip(self.shares(config)).enumerate() {
            let copy = (!member.weights.is_empty()).then(|| member.copy_of_learner(student));
            for lineup in actors.iter_mut().flat_map(|actor| actor.games.opponents_mut()) {
                lineup.set_weight(index, share);
                if let Some(copy) = &copy {
                    lineup.replace(index, copy.clone());
                }
            }
        }
    }
}

impl Member {
    fn copy_of_learner<P: Observe>(&self, student: &Student) -> Box<dyn Agent<P>> {
        Box::new(NeuralAgent::of(student.network_of(&self.weights)))
    }
}
