//! Any moment of a recorded game, on demand.

use std::cell::{RefCell, RefMut};

use snake_env::{Direction, Error, Observe, Position, Record, Replay};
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
    frames: Box<dyn Frames + 'a>,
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
        let start = record.replay(template)?;
        let bookmarks = std::iter::successors(Some(start.clone()), |from| Some(skip(from, stride)));
        let frames = Box::new(Bookmarked {
            bookmarks: bookmarks.take(last / stride + 1).collect(),
            stride,
            latest: RefCell::new((0, start.clone())),
            last_move,
            network,
        });
        Ok(Self { record, last, model, rings: Ring::all_in(start), frames })
    }

    pub fn frame(&self, index: usize) -> Frame {
        self.frames.frame(index.min(self.last))
    }

    /// The position of a frame as a text board.
    pub fn board(&self, index: usize) -> String {
        self.frames.board(index.min(self.last))
    }
}

/// Hides which game it is.
trait Frames {
    fn frame(&self, index: usize) -> Frame;
    fn board(&self, index: usize) -> String;
}

/// A replay with a copy kept after every `stride` moves.
struct Bookmarked<'a, P: Position> {
    bookmarks: Vec<Replay<'a, P>>,
    stride: usize,
    /// Going on from the latest frame makes a pass through the whole game linear.
    latest: RefCell<(usize, Replay<'a, P>)>,
    last_move: Option<Direction>,
    network: Option<NeuralAgent<P>>,
}

impl<'a, P: Position> Bookmarked<'a, P> {
    fn seek(&self, index: usize) -> RefMut<'_, Replay<'a, P>> {
        RefMut::map(self.latest.borrow_mut(), |(at, replay)| {
            match index.checked_sub(*at).filter(|&ahead| ahead < self.stride) {
                Some(ahead) => (0..ahead).for_each(|_| _ = replay.advance()),
                None => *replay = skip(&self.bookmarks[index / self.stride], index % self.stride),
            }
            *at = index;
            replay
        })
    }
}

impl<P: Observe> Frames for Bookmarked<'_, P> {
    fn frame(&self, index: usize) -> Frame {
        let replay = self.seek(index);
        let position = replay.position();
        let mut frame = Frame::new(position, self.last_move, replay.next_move());
        if let (Some(network), None) = (&self.network, position.outcome()) {
            frame.values = network.move_values(position);
            frame.has_chances = network.scores().has_value();
            frame.value = Some(network.predict(&[position])[0].value());
        }
        frame
    }

    fn board(&self, index: usize) -> String {
        self.seek(index).position().to_string()
    }
}

fn skip<'a, P: Position>(from: &Replay<'a, P>, moves: usize) -> Replay<'a, P> {
    let mut replay = from.clone();
    (0..moves).for_each(|_| _ = replay.advance());
    replay
}
