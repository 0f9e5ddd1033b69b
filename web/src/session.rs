//! One game, which can go on from any of its positions.

use serde_json::Value;
use snake_env::{AnySeat, BySeat, Direction, Error, Game, Rng, derive_seed};

use crate::players::{Bot, Models};
use crate::shown::{File, Shown};
use crate::thoughts::Thinkers;

/// Hides which game it is. The methods are those of [`crate::Request`].
pub trait AnySession {
    fn latest(&self) -> Value;
    fn ponder(&mut self, at: usize) -> Result<(), Error>;
    fn play(&mut self, at: usize, keys: &[Direction]) -> Result<usize, Error>;
    fn think(&mut self, at: usize, seat: usize, model: &str, from: &Models)
    -> Result<Value, Error>;
    fn record(&self, at: usize) -> File;
}

pub struct Session<P: Shown> {
    seed: u64,
    names: Vec<String>,
    states: Vec<State<P>>,
    thinkers: Thinkers<P>,
}

/// All that a move changes: a bot may keep notes, and draws from a stream of its own.
#[derive(Clone)]
struct State<P: Shown> {
    game: Game<P>,
    bots: Vec<Option<(Bot<P>, Rng)>>,
    /// The moves that led here.
    moves: Vec<Direction>,
    /// The next moves, as far as they have been chosen.
    chosen: BySeat<P, Option<Direction>>,
}

impl<P: Shown> State<P> {
    fn undecided(&self) -> Vec<P::Seat> {
        let position = self.game.position();
        let is_undecided =
            |seat: &P::Seat| position.is_to_move(*seat) && self.chosen[*seat].is_none();
        position.seats().iter().copied().filter(is_undecided).collect()
    }
}

impl<P: Shown> Session<P> {
    /// The game that the program gives these players with this seed.
    pub fn start(template: P, seed: u64, names: Vec<String>, from: &Models) -> Result<Self, Error> {
        let seated = |(seat, name): (u64, &String)| {
            let bot = from.player(name, &template)?;
            Ok(bot.map(|bot| (bot, Rng::new(derive_seed(seed, seat)))))
        };
        let bots: Vec<_> = (0..).zip(&names).map(seated).collect::<Result<_, Error>>()?;
        if P::IS_SIMULTANEOUS && bots.iter().filter(|bot| bot.is_none()).count() > 1 {
            return Err(Error::Invalid("all snakes move at once, so only one can be yours".into()));
        }
        let (moves, chosen) = Default::default();
        let states = vec![State { game: Game::start(template, seed), bots, moves, chosen }];
        Ok(Self { seed, names, states, thinkers: Thinkers::new() })
    }
}

impl<P: Shown> AnySession for Session<P> {
    fn latest(&self) -> Value {
        let State { game, moves, .. } = &self.states[self.states.len() - 1];
        game.position().frame(moves.last().copied(), &self.names)
    }

    fn ponder(&mut self, at: usize) -> Result<(), Error> {
        let state = &mut self.states[at];
        for seat in state.undecided() {
            if let Some((bot, rng)) = &mut state.bots[seat.number()] {
                let failed = |forfeit| Error::Machine(format!("a bot failed: {forfeit}"));
                let way = bot.choose(state.game.shown_to(seat), rng).map_err(failed)?;
                state.chosen[seat] = Some(way);
            }
        }
        Ok(())
    }

    fn play(&mut self, at: usize, keys: &[Direction]) -> Result<usize, Error> {
        self.ponder(at)?;
        let (mut state, mut unspent) = (self.states[at].clone(), keys.iter());
        for person in state.undecided() {
            // A key that would not turn the snake must not hold up one that does.
            let position = state.game.shown_to(person);
            let straight = position.steer(None);
            let mut ways = unspent.by_ref().map(|&key| position.steer(Some(key)));
            state.chosen[person] = Some(ways.find(|&way| way != straight).unwrap_or(straight));
        }
        let chosen = std::mem::take(&mut state.chosen);
        state.moves = state.game.position().seats().iter().filter_map(|&one| chosen[one]).collect();
        state.game.apply(chosen);
        self.states.splice(at + 1.., [state]);
        Ok(keys.len() - unspent.len())
    }

    fn think(
        &mut self,
        at: usize,
        seat: usize,
        model: &str,
        from: &Models,
    ) -> Result<Value, Error> {
        let game = &mut self.states[at].game;
        let seat = game.position().seats()[seat];
        match game.position().is_to_move(seat) {
            true => self.thinkers.think(game.shown_to(seat), model, from),
            false => Ok(Value::Null),
        }
    }

    fn record(&self, at: usize) -> File {
        let states = &self.states[..=at];
        let positions: Vec<_> = states.iter().map(|state| state.game.position().clone()).collect();
        let moves: Vec<_> = states.iter().flat_map(|state| &state.moves).copied().collect();
        P::record(self.seed, &positions, &moves, &self.names)
    }
}
