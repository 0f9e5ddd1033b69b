//! A batch of either game.

use std::collections::BTreeMap;

use snake_arena::Playable;
use snake_arena::agents::Lineup;
use snake_arena::env::{AnyRules, Batch, Duel, Error, Observer, Position as _, Seat, Solo, Step};
use snake_arena::train::Config;

use crate::infos::Standing;
use crate::player::Player;
use crate::position::Position;

pub enum Games {
    Duel(Box<Batch<Duel, Lineup<Duel>>>),
    Solo(Box<Batch<Solo, Lineup<Solo>>>),
}

/// Runs `$body` on the batch, whichever game it is of.
macro_rules! with_batch {
    ($games:expr, |$batch:ident| $body:expr) => {
        match $games {
            Games::Duel($batch) => $body,
            Games::Solo($batch) => $body,
        }
    };
}
pub(crate) use with_batch;

impl Games {
    /// `count` games against a weighted mix of `opponents`, or with every seat left to the caller.
    pub fn start(
        config: &Config,
        step_limit: u32,
        opponents: Option<&[(Player, f64)]>,
        count: usize,
    ) -> Result<Self, Error> {
        Ok(match config.rules()? {
            AnyRules::Duel(rules) => {
                Self::Duel(batch(Duel::new(rules)?, config, step_limit, opponents, count)?)
            }
            AnyRules::Solo(rules) => {
                Self::Solo(batch(Solo::new(rules)?, config, step_limit, opponents, count)?)
            }
        })
    }

    pub fn observer(&self) -> &Observer {
        with_batch!(self, |batch| batch.observer())
    }

    pub fn steps(&self) -> &[Step] {
        with_batch!(self, |batch| batch.steps())
    }

    /// A failure of ours or of the machine, which the games have taken for a forfeit. Every group is
    /// asked, so that none keeps its failure beyond the next reset.
    pub fn take_failure(&mut self) -> Option<Error> {
        with_batch!(self, |batch| batch
            .opponents_mut()
            .fold(None, |first, one| first.or(one.take_failure())))
    }

    /// The games that the last step reported as forfeited, which it may have restarted, and why.
    pub fn forfeited(&self, are_restarted: bool) -> BTreeMap<usize, String> {
        let forfeited = |(game, step): (usize, &Step)| {
            with_batch!(self, |batch| {
                let (lineup, table) = batch.opponent(game).filter(|_| step.terminated)?;
                Some((game, lineup.forfeit(table, are_restarted)?.to_string()))
            })
        };
        self.steps().iter().enumerate().filter_map(forfeited).collect()
    }

    pub fn dismiss_opponents(&mut self) {
        with_batch!(self, |batch| batch.opponents_mut().for_each(Lineup::dismiss));
    }

    pub fn standing(&self, game: usize, seat: Seat) -> Standing {
        with_batch!(self, |batch| Standing::of(
            batch.position(game),
            seat,
            batch.observer().mask(batch.position(game), seat)
        ))
    }

    /// How each game stands for the seat that moves next.
    pub fn standings(&self) -> Vec<Standing> {
        with_batch!(self, |batch| {
            let masks = batch.masks().iter().enumerate();
            masks
                .map(|(game, &mask)| Standing::of(batch.position(game), batch.seat(game), mask))
                .collect()
        })
    }

    /// Writes the observation on which a restarted game ended, and tells how it stood then.
    pub fn ending(&self, game: usize, out: &mut [f32]) -> Standing {
        let info = self.steps()[game].info;
        let mask = with_batch!(self, |batch| batch.final_observation(game, out));
        let food = [info.next_seat, info.next_seat.other()].map(|seat| info.scores[seat.index()]);
        Standing { seat: info.next_seat, mask, food, outcome: info.outcome }
    }

    pub fn snapshot(&self, game: usize) -> Position {
        with_batch!(self, |batch| {
            let position = batch.position(game);
            Position::of(position.clone(), batch.observer().symmetry(position, position.mover()))
        })
    }

    /// Replaces a game by `start`, which has the batch's rules. The learner plays `seat`, or else
    /// the snake that is to move.
    pub fn start_from(&mut self, game: usize, start: &Position, seat: Option<Seat>) {
        let seat = seat.unwrap_or(Seat::BOTH[start.mover()]);
        with_batch!(self, |batch| batch.start_from(
            game,
            start.get().cloned().expect("it is of this game"),
            seat,
            None
        ))
        .expect("it has the batch's rules, and any opponent takes over");
    }
}

fn batch<P: Playable>(
    template: P,
    config: &Config,
    step_limit: u32,
    opponents: Option<&[(Player, f64)]>,
    count: usize,
) -> Result<Box<Batch<P, Lineup<P>>>, Error> {
    let build =
        |(player, weight): &(Player, f64)| Ok((player.build(&template, &config.env)?, *weight));
    let lineup =
        |members: &[_]| Lineup::weighted(members.iter().map(build).collect::<Result<_, Error>>()?);
    let (starts, lineup) = (config.start_mix(&template)?, opponents.map(lineup).transpose()?);
    let lineup = lineup.map(Lineup::joining_any_game);
    let mut batch = Batch::with_opponent(template, config.env, count, 0, lineup)?;
    batch.set_starts(starts.with_step_limit(step_limit));
    Ok(Box::new(batch))
}
