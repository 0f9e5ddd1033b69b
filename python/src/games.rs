//! A batch of either game behind one interface.

use snake_arena::Playable;
use snake_arena::env::{Batch, Direction, Ending, Error, Observer, Scene, Seat, Step, with_game};
use snake_arena::train::Config;

use crate::forfeits::Forfeited;
use crate::infos::Standing;
use crate::opponents::Opponents;
use crate::player::Player;
use crate::position::Position;

/// What Python needs of a [`Batch`]. Each `out` takes the observations of all games.
pub trait Games: Send + Sync {
    fn observer(&self) -> &Observer;
    fn reseed(&mut self, game: usize, seed: u64);
    /// Replaces a game by `start`, which has the batch's rules. The learner plays `seat`, or else
    /// the snake that is to move.
    fn start_from(&mut self, game: usize, start: &Position, seat: Option<Seat>);
    fn restart_into(&mut self, chosen: &[bool], out: &mut [f32]);
    fn step_into(&mut self, actions: &[Direction], out: &mut [f32]);
    fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &mut [f32]);
    fn steps(&self) -> &[Step];
    /// A failure of ours or of the machine, which the games have taken for a forfeit.
    fn take_failure(&mut self) -> Option<Error>;
    /// The games that the last step reported as forfeited, which it may have restarted.
    fn forfeited(&mut self, are_restarted: bool) -> Vec<Forfeited>;
    fn dismiss_opponents(&mut self);
    fn seat(&self, game: usize) -> Seat;
    fn observe(&self, game: usize, seat: Seat, out: &mut [f32]);
    fn standing(&self, game: usize, seat: Seat) -> Standing;
    /// How each game stands for the seat that moves next.
    fn standings(&self) -> Vec<Standing>;
    /// Writes the observation on which a restarted game ended, and tells how it stood then.
    fn ending(&self, game: usize, out: &mut [f32]) -> Standing;
    fn snapshot(&self, game: usize) -> Position;
    fn scene(&self, game: usize) -> Scene;
    fn text(&self, game: usize) -> String;
    fn store(&self) -> Vec<u8>;
    fn restore(&mut self, stored: &[u8]) -> Result<(), Error>;
}

/// `count` games against a weighted mix of `opponents`, or with every seat left to the caller.
pub fn start(
    config: &Config,
    step_limit: u32,
    opponents: Option<&[(Player, f64)]>,
    count: usize,
    is_parallel: bool,
) -> Result<Box<dyn Games>, Error> {
    let settings = config.env;
    with_game!(config.rules()?, |template| {
        let starts = config.start_mix(&template)?.with_step_limit(step_limit);
        let opponents =
            opponents.map(|members| Opponents::new(members, &template, &settings)).transpose()?;
        let mut batch = Batch::with_opponent(template, settings, count, 0, opponents)?;
        batch.set_starts(starts);
        batch.set_parallel(is_parallel);
        Ok(Box::new(batch))
    })
}

impl<P: Playable> Games for Batch<P, Opponents<P>> {
    fn observer(&self) -> &Observer {
        self.observer()
    }

    fn reseed(&mut self, game: usize, seed: u64) {
        self.reseed(game, seed);
    }

    fn start_from(&mut self, game: usize, start: &Position, seat: Option<Seat>) {
        let position: &P = start.get().expect("it is of this game");
        self.start_from(game, position.clone(), seat.unwrap_or(position.mover()), None)
            .expect("it has the batch's rules, and any opponent takes over");
    }

    fn restart_into(&mut self, chosen: &[bool], out: &mut [f32]) {
        self.restart_into(chosen, out);
    }

    fn step_into(&mut self, actions: &[Direction], out: &mut [f32]) {
        self.step_into(actions, out);
    }

    fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &mut [f32]) {
        self.step_or_restart(actions, out);
    }

    fn steps(&self) -> &[Step] {
        self.steps()
    }

    fn take_failure(&mut self) -> Option<Error> {
        // Every group is asked, so that none keeps its failure beyond the next reset.
        self.opponents_mut().fold(None, |first, group| first.or(group.lineup.take_failure()))
    }

    fn forfeited(&mut self, are_restarted: bool) -> Vec<Forfeited> {
        let is_forfeit =
            |step: &Step| step.info.outcome.is_some_and(|end| end.ending == Ending::Forfeit);
        if !self.steps().iter().any(is_forfeit) {
            return Vec::new();
        }
        let steps = self.steps().to_vec();
        let tables = self.opponents_mut().flat_map(|group| &group.tables);
        let ended = tables.zip(steps).enumerate().filter(|(_, (_, step))| is_forfeit(step));
        ended
            .filter_map(|(game, (table, step))| {
                let forfeit = if are_restarted { &table.previous_forfeit } else { &table.forfeit };
                Some(Forfeited { game, member: step.info.opponent, forfeit: forfeit.clone()? })
            })
            .collect()
    }

    fn dismiss_opponents(&mut self) {
        self.opponents_mut().for_each(Opponents::dismiss);
    }

    fn seat(&self, game: usize) -> Seat {
        self.seat(game)
    }

    fn observe(&self, game: usize, seat: Seat, out: &mut [f32]) {
        self.observer().write(self.position(game), seat, out);
    }

    fn standing(&self, game: usize, seat: Seat) -> Standing {
        let position = self.position(game);
        Standing::of(position, seat, self.observer().mask(position, seat))
    }

    fn standings(&self) -> Vec<Standing> {
        let masks = self.masks().iter().enumerate();
        masks
            .map(|(game, &mask)| Standing::of(self.position(game), self.seat(game), mask))
            .collect()
    }

    fn ending(&self, game: usize, out: &mut [f32]) -> Standing {
        let info = self.steps()[game].info;
        let mask = self.final_observation(game, out);
        Standing { seat: info.next_seat, mask, food: info.scores, outcome: info.outcome }
    }

    fn snapshot(&self, game: usize) -> Position {
        let position = self.position(game);
        Position::of(position.clone(), self.observer().symmetry(position, position.mover()))
    }

    fn scene(&self, game: usize) -> Scene {
        self.position(game).scene()
    }

    fn text(&self, game: usize) -> String {
        self.position(game).to_string()
    }

    fn store(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.state()).expect("games are plain data")
    }

    fn restore(&mut self, stored: &[u8]) -> Result<(), Error> {
        let damaged = |cause| Error::Invalid(format!("the stored games are damaged: {cause}"));
        self.restore(postcard::from_bytes(stored).map_err(damaged)?).map(drop)
    }
}
