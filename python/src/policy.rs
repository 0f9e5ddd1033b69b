//! A Python callable as an agent.

use pyo3::prelude::*;
use snake_arena::agents::{Agent, AgentStyle, Forfeit};
use snake_arena::env::{Direction, Observe, Observer, Rng};

use crate::arguments;
use crate::arrays::{array, flags};
use crate::caller::Callback;

/// Shows a callable the observations and masks of its games, and waits for its actions.
#[derive(Clone)]
pub struct Policy {
    pub callback: Callback,
    pub observer: Observer,
}

impl<P: Observe> Agent<P> for Policy {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let (observer, count) = (&self.observer, turns.len());
        let positions = || turns.iter().map(|turn| turn.0);
        let mut observations = vec![0.0; count * observer.len()];
        for (position, out) in positions().zip(observations.chunks_exact_mut(observer.len())) {
            observer.write(position, position.mover(), out);
        }
        let shape = [&[count], observer.shape()].concat();
        let masks = positions().map(|position| observer.mask(position, position.mover()));
        let masks = flags::<bool>(masks, P::KIND);

        let actions = self.callback.call(move |callable| {
            let observations = array(callable.py(), &shape, &observations)?;
            let masks = array(callable.py(), &[count, P::KIND.actions()], &masks)?;
            arguments::actions(&callable.call1((observations, masks))?, count, P::KIND)
        });
        let Some(actions) = actions else {
            return vec![Err(Forfeit::machine("the policy failed")); count];
        };
        let on_board = |(position, action): (&P, _)| {
            Ok(observer.board_move(position, position.mover(), action))
        };
        positions().zip(actions).map(on_board).collect()
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}
