//! Any moment of a recorded game, on demand.

use std::cell::RefCell;

use snake_env::{Cell, Direction, Ending, Error, Observe, Position, Record, Replay, Scene};
use snake_train::NeuralAgent;

const MAX_BOOKMARKS: usize = 4096;
const MIN_STRIDE: usize = 64;

/// One moment of a game.
pub struct Frame {
    pub scene: Scene,
    /// The move that was made from here, as the rules took it.
    pub next_move: Option<Direction>,
    /// The move that ended the game, if it was fatal.
    pub fatal_move: Option<Direction>,
    /// A model's value of each action, or nothing without a model.
    pub values: Vec<Option<f32>>,
}

impl Frame {
    /// `last_move` and `next_move` are the moves round `position`, as they were asked for.
    pub fn new(
        position: &impl Position,
        last_move: Option<Direction>,
        next_move: Option<Direction>,
    ) -> Self {
        let is_death = position.outcome().is_some_and(|outcome| outcome.ending == Ending::Death);
        Self {
            scene: position.scene(),
            next_move: next_move.map(|asked| as_taken(position, asked)),
            fatal_move: last_move.filter(|_| is_death).map(|asked| as_taken(position, asked)),
            values: Vec::new(),
        }
    }

    /// The cell that the fatal move aimed at.
    pub fn crash(&self) -> Option<Cell> {
        Some(self.scene.snakes[self.scene.mover.index()].cells[0].step(self.fatal_move?))
    }
}

/// Where the mover goes when it asks for `direction`.
pub fn as_taken(position: &impl Position, direction: Direction) -> Direction {
    let is_available = position.available_moves(position.mover()).contains(direction);
    if is_available { direction } else { direction.sideways() }
}

/// A record whose frames can be had in any order. Frame `n` is the game after `n` moves.
pub struct Timeline<'a> {
    pub record: &'a Record,
    /// The number of the last frame.
    pub last: usize,
    /// What the model that values the moves is called.
    pub model: Option<&'a str>,
    frames: Box<dyn Fn(usize) -> Frame + 'a>,
}

impl<'a> Timeline<'a> {
    pub fn new<P: Observe>(
        record: &'a Record,
        template: P,
        model: Option<(&'a str, NeuralAgent<P>)>,
    ) -> Result<Self, Error> {
        let (model, network) = model.unzip();
        let (last, last_move) = (record.moves().count(), record.moves().last());
        let stride = last.div_ceil(MAX_BOOKMARKS).max(MIN_STRIDE);
        let skip = move |from: &Replay<'a, P>, moves| {
            let mut replay = from.clone();
            (0..moves).for_each(|_| _ = replay.advance());
            replay
        };
        let bookmarks: Vec<_> =
            std::iter::successors(Some(record.replay(template)?), |from| Some(skip(from, stride)))
                .take(last / stride + 1)
                .collect();
        // Going on from the latest frame makes a pass through the whole game linear.
        let latest = RefCell::new((0, bookmarks[0].clone()));
        let frames = Box::new(move |index: usize| {
            let (at, replay) = &mut *latest.borrow_mut();
            *replay = match index.checked_sub(*at).filter(|&ahead| ahead < stride) {
                Some(ahead) => skip(replay, ahead),
                None => skip(&bookmarks[index / stride], index % stride),
            };
            *at = index;
            let position = replay.position();
            let mut frame = Frame::new(position, last_move, replay.next_move());
            if let (Some(network), None) = (&network, position.outcome()) {
                frame.values = network.move_values(position);
            }
            frame
        });
        Ok(Self { record, last, model, frames })
    }

    pub fn frame(&self, index: usize) -> Frame {
        (self.frames)(index.min(self.last))
    }
}
