//! Any moment of a recorded game, on demand.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use snake_env::{Error, Position, Record, Replay, TurnBased};
use snake_train::NeuralAgent;

use super::frame::Frame;
use super::ring::Ring;

const MAX_BOOKMARKS: usize = 4096;
const MIN_STRIDE: usize = 64;

/// A record whose frames can be had in any order. Frame `n` is the game after `n` moves.
pub struct Timeline<'a> {
    pub record: &'a Record,
    /// The number of the last frame.
    pub last: usize,
    /// What the model that values the moves is called.
    pub model: Option<&'a str>,
    pub rings: Vec<Ring>,
    // These two hide which game it is.
    frames: Box<dyn Fn(usize) -> Frame + 'a>,
    boards: Box<dyn Fn(usize) -> String + 'a>,
}

impl<'a> Timeline<'a> {
    pub fn new<P: TurnBased>(
        record: &'a Record,
        template: P,
        model: Option<(&'a str, NeuralAgent<P>)>,
    ) -> Result<Self, Error> {
        let (model, network) = model.unzip();
        let (last, last_move) = (record.moves().count(), record.moves().last());
        let start = record.replay(template)?;
        let bookmarks = Rc::new(Bookmarks::new(start.clone(), last));
        let shared = bookmarks.clone();
        let boards = Box::new(move |index| shared.seek(index).position().to_string());
        let frames = Box::new(move |index| {
            let replay = bookmarks.seek(index);
            let position = replay.position();
            let mut frame = Frame::new(position, last_move, replay.next_move());
            if let (Some(network), None) = (&network, position.outcome()) {
                frame.values = network.move_values(position);
                frame.has_chances = network.scores().has_value();
                frame.value = Some(network.predict(&[position])[0].value());
            }
            frame
        });
        Ok(Self { record, last, model, rings: Ring::all_in(start), frames, boards })
    }

    pub fn frame(&self, index: usize) -> Frame {
        (self.frames)(index.min(self.last))
    }

    /// The position of a frame as a text board.
    pub fn board(&self, index: usize) -> String {
        (self.boards)(index.min(self.last))
    }
}

/// A replay with a copy kept after every `stride` moves.
struct Bookmarks<'a, P> {
    copies: Vec<Replay<'a, P>>,
    stride: usize,
    /// Going on from the latest frame makes a pass through the whole game linear.
    latest: RefCell<(usize, Replay<'a, P>)>,
}

impl<'a, P: Position> Bookmarks<'a, P> {
    fn new(start: Replay<'a, P>, moves: usize) -> Self {
        let stride = moves.div_ceil(MAX_BOOKMARKS).max(MIN_STRIDE);
        let latest = RefCell::new((0, start.clone()));
        let copies = std::iter::successors(Some(start), |from| Some(from.clone().after(stride)));
        Self { copies: copies.take(moves / stride + 1).collect(), stride, latest }
    }

    fn seek(&self, index: usize) -> RefMut<'_, Replay<'a, P>> {
        RefMut::map(self.latest.borrow_mut(), |(at, replay)| {
            match index.checked_sub(*at).filter(|&ahead| ahead < self.stride) {
                Some(ahead) => (0..ahead).for_each(|_| _ = replay.advance()),
                None => {
                    *replay = self.copies[index / self.stride].clone().after(index % self.stride)
                }
            }
            *at = index;
            replay
        })
    }
}
