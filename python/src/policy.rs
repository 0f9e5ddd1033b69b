//! A Python callable as an agent.

use pyo3::prelude::*;
use snake_arena::agents::{Agent, AgentStyle, Forfeit};
use snake_arena::env::{Direction, Observe, Observer, Rng};

use crate::arguments;
use crate::arrays::{array, flags};
use crate::caller::Callback;
use crate::position::Position;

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

enum Shown {
    Observations(Vec<usize>, Vec<f32>),
    Positions(Vec<Position>),
}

impl Policy {
    fn show<'a, P: Observe>(&self, positions: impl ExactSizeIterator<Item = &'a P>) -> Shown {
        let Some(observer) = &self.observer else {
            return Shown::Positions(positions.cloned().map(Position::unturned).collect());
        };
        let shape = [&[positions.len()], observer.shape()].concat();
        let mut observations = vec![0.0; positions.len() * observer.len()];
        for (position, out) in positions.zip(observations.chunks_exact_mut(observer.len())) {
            observer.write(position, position.mover(), out);
        }
        Shown::Observations(shape, observations)
    }
}

impl<P: Observe> Agent<P> for Policy {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let (observer, count) = (self.observer.as_ref(), turns.len());
        let positions = || turns.iter().map(|turn| turn.0);
        let mask = |one: &P| {
            observer.map_or_else(|| one.mask(one.mover()), |it| it.mask(one, one.mover()))
        };
        let (shown, masks) =
            (self.show(positions()), flags::<bool>(positions().map(mask), P::KIND));

        let actions = self.callback.call(move |callable| {
            let shown = match shown {
                Shown::Observations(shape, floats) => array(callable.py(), &shape, &floats)?,
                Shown::Positions(positions) => positions.into_pyobject(callable.py())?,
            };
            let masks = array(callable.py(), &[count, P::KIND.actions()], &masks)?;
            arguments::actions(&callable.call1((shown, masks))?, count, P::KIND)
        });
        let Some(actions) = actions else {
            return vec![Err(Forfeit::machine("the policy failed")); count];
        };
        let on_board = |(one, action): (&P, _)| {
            Ok(observer.map_or(action, |it| it.board_move(one, one.mover(), action)))
        };
        positions().zip(actions).map(on_board).collect()
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}
