//! Search on top of any model: each move is judged by playing on from it.

use snake_agents::{Agent, Forfeit};
use snake_env::input::check_range;
use snake_env::{Direction, Error, GameKind, NoDeals, Rewards, Rng, Seat, TurnBased};

use crate::search::imagine;
use crate::{Model, NeuralAgent, Scores};

/// The share of a line's weight that each step passes on to the next. Averaging the values along
/// a line damps the errors of single ones.
const LAMBDA: f32 = 0.93;
/// What another move must gain over the network's own choice, which keeps it from dithering.
const MARGIN: f32 = 0.01;
/// What a policy's first estimate of a move loses for each unit of log-probability below its best.
const DOUBT: f32 = 0.1;

/// Plays each safe move on with the network, against each opponent that it expects, and takes the
/// move whose lines the network values most.
///
/// A line stops where food would be dealt, so nothing is guessed about future deals.
///
/// A line is worth a weighted average of the network's values along it, and also stops where a ring
/// decides the game. An opponent that it expects is predicted exactly, so a score against that one
/// flatters it.
#[derive(Clone)]
pub struct Lookahead<P: TurnBased> {
    network: NeuralAgent<P>,
    expected: Vec<Box<dyn Agent<P>>>,
    depth: usize,
    gamma: f32,
    rewards: Rewards,
}

/// One way the game may go on.
struct Line<P> {
    position: P,
    opponent: usize,
    /// The rewards so far, and what a later one is worth.
    earned: f32,
    discount: f32,
    /// The latest estimate of the whole line, and the λ-weighted average that it is part of.
    latest: f32,
    average: f32,
    latest_weight: f32,
    is_open: bool,
}

impl<P: TurnBased> Lookahead<P> {
    /// Looks `depth` of its own moves ahead with `network`, which plays `model`. The duel needs at
    /// least one `expected` opponent, which may be the network itself and must keep no notes.
    pub fn new(
        model: &Model,
        network: NeuralAgent<P>,
        depth: usize,
        expected: Vec<Box<dyn Agent<P>>>,
    ) -> Result<Self, Error> {
        check_range("lookahead", depth, 1..=1000)?;
        if P::KIND == GameKind::Duel && expected.is_empty() {
            return Err(Error::setting("expect", "needs an opponent"));
        }
        let info = model.info();
        Ok(Self { network, expected, depth, gamma: info.gamma as f32, rewards: info.rewards })
    }

    /// Lets the expected opponents move until each open line is back at `me`.
    fn reply(&mut self, lines: &mut [Line<P>], me: Seat, rng: &mut Rng) {
        for (index, opponent) in self.expected.iter_mut().enumerate() {
            loop {
                let is_waiting = |line: &&mut Line<P>| {
                    line.is_open && line.opponent == index && line.position.mover() != me
                };
                let waiting: Vec<_> = lines.iter_mut().filter(is_waiting).collect();
                if waiting.is_empty() {
                    break;
                }
                // The same luck in every line keeps the comparison fair.
                let mut rngs = vec![Rng::new(rng.next_seed()); waiting.len()];
                let positions = waiting.iter().map(|line| &line.position);
                let mut turns: Vec<_> = positions.zip(&mut rngs).collect();
                let mut answers = opponent.choose_many(&mut turns).into_iter();
                for line in waiting {
                    line.play(answers.next().and_then(Result::ok), me, &self.rewards);
                }
            }
        }
    }

    /// Values each open line, and makes the network's move there.
    fn extend(&self, lines: &mut [Line<P>], me: Seat) {
        let open: Vec<_> = lines.iter_mut().filter(|line| line.is_open).collect();
        let predictions =
            self.network.predict(&open.iter().map(|line| &line.position).collect::<Vec<_>>());
        for (line, prediction) in open.into_iter().zip(predictions) {
            line.discount *= self.gamma;
            line.revise(prediction.value(), LAMBDA);
            line.play(Some(prediction.best()), me, &self.rewards);
        }
    }
}

impl<P: TurnBased> Agent<P> for Lookahead<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        let (me, prediction) = (position.mover(), self.network.predict(&[position])[0]);
        let (moves, opponents) = (position.mask(me), self.expected.len().max(1));
        let own_choice = prediction.best();
        if moves.len() == 1 {
            return Ok(own_choice);
        }

        // A policy has no value for each move. It tells instead how little it trusts one.
        let first_estimate = |first_move| match self.network.scores() {
            Scores::ActionValues => prediction.score(first_move),
            scores => {
                let gap = prediction.score(first_move) - prediction.score(own_choice);
                prediction.value() + DOUBT * gap / scores.temperature()
            }
        };
        // The lines of each first move lie together, one for each opponent.
        let mut lines = Vec::with_capacity(moves.len() * opponents);
        for first_move in moves.iter() {
            for opponent in 0..opponents {
                let mut line = Line::new(position, opponent, first_estimate(first_move));
                line.play(Some(first_move), me, &self.rewards);
                lines.push(line);
            }
        }
        for _ in 0..self.depth {
            self.reply(&mut lines, me, rng);
            self.extend(&mut lines, me);
            if !lines.iter().any(|line| line.is_open) {
                break;
            }
        }

        let worths = moves.iter().zip(lines.chunks(opponents)).map(|(first_move, lines)| {
            let mean = lines.iter().map(|line| line.average).sum::<f32>() / opponents as f32;
            (first_move, mean + if first_move == own_choice { MARGIN } else { 0.0 })
        });
        Ok(worths.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(own_choice, |(best, _)| best))
    }
}

impl<P: TurnBased> Line<P> {
    fn new(position: &P, opponent: usize, value: f32) -> Self {
        Self {
            position: position.clone(),
            opponent,
            earned: 0.0,
            discount: 1.0,
            latest: value,
            average: value,
            latest_weight: 1.0,
            is_open: true,
        }
    }

    /// Takes `value` as the worth of what is still to come, and gives it `share` of the last
    /// estimate's weight.
    fn revise(&mut self, value: f32, share: f32) {
        let estimate = self.earned + self.discount * value;
        self.latest_weight *= share;
        self.average += self.latest_weight * (estimate - self.latest);
        self.latest = estimate;
    }

    /// Makes the mover's move, or its forfeit.
    fn play(&mut self, direction: Option<Direction>, me: Seat, rewards: &Rewards) {
        let (reward, outcome) = imagine(&mut self.position, direction, &mut NoDeals, rewards, me);
        self.earned += self.discount * reward;
        if let Some(outcome) = outcome {
            self.revise(rewards.for_outcome(outcome, me) as f32, 1.0);
            self.is_open = false;
        }
        self.is_open &= !self.position.food().is_empty();
    }
}
