//! The games of a batch that one thread plays, restarts and observes together.

use super::Setup;
use crate::episode::{Episode, play_on};
use crate::{Direction, Element, Encoder, GameState, Moves, Opponent, Rng, Step, Symmetry};

/// Up to [`super::GROUP`] games. They are boxed so that a finished one is set aside without copying.
#[derive(Clone)]
pub(super) struct Group<P: GameState, O> {
    pub(super) playing: Vec<Box<Episode<P>>>,
    pub(super) finished: Vec<Box<Episode<P>>>,
    /// For each game, the stream of its seeds.
    pub(super) seeds: Vec<Rng>,
    /// How each row's view is turned.
    pub(super) symmetries: Vec<Symmetry>,
    pub(super) opponent: Option<O>,
}

impl<P: GameState, O: Opponent<P>> Group<P, O> {
    /// A game whose first action is `None` starts anew, and if it `restarts`, so does one that ends.
    pub(super) fn play<V>(
        &mut self,
        actions: &[impl Copy + Into<Option<Direction>>],
        steps: &mut [Step<P::Seat>],
        setup: &Setup<P, V>,
        restarts: bool,
    ) {
        let (Setup { settings, starts, .. }, rows) = (setup, setup.rows());
        let plays = |game: usize| actions[game * rows].into().is_some();
        for (game, step) in steps.iter_mut().enumerate() {
            if !plays(game) {
                self.restart(game, None, setup);
                // What the opponent's opening brings is left for the learner's first step.
                let episode = &mut self.playing[game];
                *step = episode.report(episode.viewer(), settings, starts);
            }
            let episode = &mut self.playing[game];
            for (row, index) in (game * rows..(game + 1) * rows).enumerate() {
                if let (Some(seat), Some(action)) =
                    (episode.seat_in(row, rows), actions[index].into())
                {
                    let direction = self.symmetries[index]
                        .board_move(action, episode.position().legal_moves(seat));
                    episode.act(seat, direction, settings);
                    step.info.seat = seat;
                }
            }
        }
        self.play_on(setup);
        for (game, step) in steps.iter_mut().enumerate().filter(|&(game, _)| plays(game)) {
            *step = self.playing[game].report(step.info.seat, settings, starts);
            if restarts && step.is_last() {
                self.restart(game, None, setup);
            }
        }
    }

    /// Starts the game of `seed`, or the next of its stream. The last is set aside if it has ended.
    #[inline]
    pub(super) fn restart<V>(&mut self, game: usize, seed: Option<u64>, setup: &Setup<P, V>) {
        let episode = &mut self.playing[game];
        if episode.has_reported_end {
            if let Some(opponent) = self.opponent.as_mut().filter(|_| P::IS_SIMULTANEOUS) {
                episode.tell_end(opponent, game * setup.tables());
            }
            std::mem::swap(episode, &mut self.finished[game]);
        }
        let seed = seed.unwrap_or_else(|| self.seeds[game].next_seed());
        episode.restart(seed, &setup.settings, &setup.starts, self.opponent.as_ref());
        self.tell_opponent(game, setup.tables());
    }

    #[inline]
    pub(super) fn tell_opponent(&mut self, game: usize, tables: usize) {
        if let (Some(opponent), episode) = (&mut self.opponent, &self.playing[game]) {
            (game * tables..(game + 1) * tables)
                .for_each(|table| opponent.start(table, episode.member));
        }
    }

    pub(super) fn can_resume(&self, episode: &Episode<P>) -> bool {
        self.opponent.as_ref().is_none_or(|opponent| opponent.can_resume(episode.member))
    }

    pub(super) fn play_on<V>(&mut self, setup: &Setup<P, V>) {
        play_on(&mut self.playing, self.opponent.as_mut(), &setup.settings, setup.tables());
    }

    /// Writes the rows of one game to the start of `out` and `masks`.
    #[inline(always)]
    pub(super) fn observe<E: Element, V: Encoder<P>>(
        &mut self,
        game: usize,
        setup @ Setup { encoder, len, .. }: &Setup<P, V>,
        out: &mut [E],
        masks: &mut [Moves],
    ) {
        let (episode, position) = (&self.playing[game], self.playing[game].position());
        for row in 0..setup.rows() {
            masks[row] = episode.seat_in(row, setup.rows()).map_or(Moves::default(), |seat| {
                let symmetry = E::write(encoder, position, seat, &mut out[row * len..][..*len]);
                self.symmetries[game * setup.rows() + row] = symmetry;
                symmetry.apply_moves(position.action_mask(seat))
            });
        }
    }
}
