//! Bots that move at random, always or now and then.

use snake_env::input::check_range;
use snake_env::{Answers, Direction, Error, GameState, Rng};

use crate::{Agent, AgentStyle, Forfeit};

/// Picks uniformly among the safe moves.
#[derive(Debug, Clone, Copy, Default)]
pub struct Random;

impl<P: GameState> Agent<P> for Random {
    #[inline]
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        Ok(position.surviving_moves(position.viewer()).pick(rng))
    }
}

/// Another agent whose move is sometimes replaced by a random safe one.
#[derive(Clone)]
pub struct Noisy<P> {
    agent: Box<dyn Agent<P>>,
    noise: f64,
}

impl<P: GameState> Noisy<P> {
    /// `noise` is the chance of each move being replaced.
    pub fn new(agent: Box<dyn Agent<P>>, noise: f64) -> Result<Self, Error> {
        check_range("noise", noise, 0.0..=1.0)?;
        Ok(Self { agent, noise })
    }

    fn disturb(&self, choice: Direction, position: &P, rng: &mut Rng) -> Direction {
        if rng.chance(self.noise) {
            position.surviving_moves(position.viewer()).pick(rng)
        } else {
            choice
        }
    }
}

impl<P: GameState> Agent<P> for Noisy<P> {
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

    fn choose_until(
        &mut self,
        position: &P,
        rng: &mut Rng,
        is_due: &dyn Fn() -> bool,
    ) -> Result<Direction, Forfeit> {
        let choice = self.agent.choose_until(position, rng, is_due)?;
        Ok(self.disturb(choice, position, rng))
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

    fn end_game(&mut self, end: &P) -> Result<Option<Answers>, Forfeit> {
        self.agent.end_game(end)
    }
}
