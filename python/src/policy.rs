//! A Python callable as an agent.
//!
//! Games run on many threads, but the callable only ever runs on the thread that called
//! `evaluate`: that is where Ctrl-C arrives, and where contexts such as `torch.no_grad()` hold.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use pyo3::prelude::*;
use snake_arena::agents::{Agent, AgentStyle, Forfeit};
use snake_arena::env::{Direction, GameKind, Moves, Observe, Observer, Rng};

use crate::arguments;
use crate::arrays::{array, flags};
use crate::error::Result;

/// Sends each turn to whoever receives its questions, and waits.
#[derive(Clone)]
pub struct Policy {
    pub callable: Arc<Py<PyAny>>,
    pub observer: Observer,
    pub questions: Sender<Question>,
}

/// Games that wait for a callable's moves. Dropping it stops their match.
pub struct Question {
    callable: Arc<Py<PyAny>>,
    game: GameKind,
    shape: Vec<usize>,
    observations: Vec<f32>,
    masks: Vec<Moves>,
    answer: Sender<Vec<Direction>>,
}

impl Question {
    pub fn answer(self, py: Python<'_>) -> Result<()> {
        let (count, game) = (self.masks.len(), self.game);
        let observations = array(py, &self.shape, &self.observations)?;
        let masks =
            array(py, &[count, game.actions()], &flags::<bool>(self.masks.into_iter(), game))?;
        let actions = self.callable.bind(py).call1((observations, masks))?;
        _ = self.answer.send(arguments::actions(&actions, count, game)?);
        Ok(())
    }
}

impl<P: Observe> Agent<P> for Policy {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let len = self.observer.len();
        let mut observations = vec![0.0; turns.len() * len];
        for ((position, _), out) in turns.iter().zip(observations.chunks_exact_mut(len)) {
            self.observer.write(*position, position.mover(), out);
        }
        let (answer, answers) = channel();
        _ = self.questions.send(Question {
            callable: Arc::clone(&self.callable),
            game: P::KIND,
            shape: [&[turns.len()], self.observer.shape()].concat(),
            observations,
            masks: turns.iter().map(|(position, _)| position.mask(position.mover())).collect(),
            answer,
        });
        match answers.recv() {
            Ok(actions) => actions.into_iter().map(Ok).collect(),
            Err(_) => vec![Err(Forfeit::machine("the policy failed")); turns.len()],
        }
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}
