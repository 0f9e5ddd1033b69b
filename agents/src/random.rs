//! Bots that move at random, always or now and then.

use snake_env::input::check_range;
use snake_env::{Direction, Error, Position, Rng};

use crate::{Agent, AgentStyle, Forfeit};

/// Picks uniformly among the safe moves.
#[derive(Debug, Clone, Copy, Default)]
pub struct Random;

impl<P: Position> Agent<P> for Random {
    #[inline]
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        Ok(position.safe_moves().pick(rng))
    }
}

/// Another agent whose move is sometimes replaced by a random safe one.
#[derive(Clone)]
pub struct Noisy<P> {
    agent: Box<dyn Agent<P>>,
    noise: f64,
}

impl<P: Position> Noisy<P> {
    /// `noise` is the chance of each move being replaced.
    pub fn new(agent: Box<dyn Agent<P>>, noise: f64) -> Result<Self, Error> {
        check_range("noise", noise, 0.0..=1.0)?;
        Ok(Self { agent, noise })
    }

    fn disturb(&self, choice: Direction, position: &P, rng: &mut Rng) -> Direction {
        if rng.chance(self.noise) { position.safe_moves().pick(rng) } else { choice }
    }
}

impl<P: Position> Agent<P> for Noisy<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        // The agent is always asked, since it may count on seeing every turn.
        let choice = self.agent.choose(position, rng)?;
        Ok(self.disturb(choice, position, rng))
    }

    fn choose_or_stop(
        &mut self,
        position: &P,
        rng: &mut Rng,
        should_stop: &dyn Fn() -> bool,
    ) -> Option<Result<Direction, Forfeit>> {
        let choice = self.agent.choose_or_stop(position, rng, should_stop)?;
        Some(choice.map(|choice| self.disturb(choice, position, rng)))
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let choices = self.agent.choose_many(turns).into_iter().zip(turns);
        choices.map(|(choice, (position, rng))| Ok(self.disturb(choice?, position, rng))).collect()
    }

    fn style(&self) -> AgentStyle {
        self.agent.style()
    }

    fn take_output(&mut self) -> String {
        self.agent.take_output()
    }
}
