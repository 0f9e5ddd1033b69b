//! A Python callable as an agent.

use std::sync::Arc;

use pyo3::prelude::*;
use snake_arena::agents::{Agent, AgentStyle, Forfeit};
use snake_arena::env::{Direction, Moves, Observer, Rng, Symmetry};

use crate::arguments;
use crate::arrays::{array, flags};
use crate::caller::Callback;
use crate::games::Shown;

/// A callable that is to be shown positions in place of observations.
#[pyclass(frozen, module = "snake_arena._native")]
pub struct OnPositions(pub Py<PyAny>);

#[pymethods]
impl OnPositions {
    #[new]
    fn new(callable: Py<PyAny>) -> Self {
        Self(callable)
    }
}

/// Shows a callable the observations and masks of its games, and waits for its actions.
#[derive(Clone)]
pub struct Policy {
    pub callback: Callback,
    /// Without one it is shown the positions, and answers with the board's own directions.
    pub observer: Option<Observer>,
}

impl Policy {
    /// Calls the callable with what `show` makes of the games, and with their `masks`.
    fn ask<P: Shown>(
        &self,
        masks: impl ExactSizeIterator<Item = Moves>,
        show: impl Fn(Python<'_>) -> PyResult<Bound<'_, PyAny>> + Send + Sync + 'static,
    ) -> Vec<Result<Direction, Forfeit>> {
        let (count, given) = (masks.len(), Arc::new((flags::<bool>(masks, P::GAME), show)));
        let call = || {
            let given = given.clone();
            self.callback.call(move |callable| {
                let (masks, show) = &*given;
                let masks = array(callable.py(), &[count, P::GAME.actions()], masks)?;
                arguments::actions(&callable.call1((show(callable.py())?, masks))?, count, P::GAME)
            })
        };
        // If Ctrl-C broke into the call, one that outlasts it is made again.
        let actions = call().or_else(call);
        let failures = || vec![Err(Forfeit::machine("the policy failed")); count];
        actions.map_or_else(failures, |actions| actions.into_iter().map(Ok).collect())
    }
}

impl<P: Shown> Agent<P> for Policy {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let positions = || turns.iter().map(|turn| turn.0);
        let Some(observer) = &self.observer else {
            let shown: Vec<_> = positions().cloned().collect();
            let snapshot = |one: &P| one.snapshot(one.viewer(), Symmetry::IDENTITY);
            let masks = positions().map(|one| one.action_mask(one.viewer()));
            return self.ask::<P>(masks, move |py| {
                Vec::from_iter(shown.iter().map(snapshot)).into_pyobject(py)
            });
        };
        let shape = [&[turns.len()], observer.shape()].concat();
        let mut floats = vec![0.0; turns.len() * observer.len()];
        for (position, out) in positions().zip(floats.chunks_exact_mut(observer.len())) {
            observer.write(position, position.viewer(), out);
        }
        let masks = positions().map(|one| observer.mask(one, one.viewer()));
        let actions = self.ask::<P>(masks, move |py| array(py, &shape, &floats));
        let on_board =
            |(one, action): (&P, Result<_, _>)| Ok(observer.board_move(one, one.viewer(), action?));
        positions().zip(actions).map(on_board).collect()
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}
