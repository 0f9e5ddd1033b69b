//! One game as a learning problem: whose moves the caller makes, and when it is over.

use serde::{Deserialize, Serialize};

use crate::{
    AnySeat, BySeat, Direction, Ending, EnvSettings, Game, GameState, Opponent, Outcome, Rng, Seat,
    StartMix, Turn, by_seat,
};

/// What a step brought, apart from the observation.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Step<S: AnySeat = Seat> {
    /// The reward of the seat that acted, for its move and for the opponent's replies.
    pub reward: f32,
    /// The game reached an end, so nothing follows.
    pub terminated: bool,
    /// The game was cut short, so a learner should bootstrap from its final observation.
    pub truncated: bool,
    /// On an episode's last step, the sum of all its rewards for the seat that acted.
    pub episode_return: Option<f32>,
    /// The details.
    pub info: Info<S>,
}

/// The details of a [`Step`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Info<S: AnySeat = Seat> {
    /// The seat that acted, or one of them.
    pub seat: S,
    /// The seat that sees the next observation, or the final one.
    pub next_seat: S,
    /// This step's reward for each seat. When seats take turns, the one that did not act is paid here.
    pub rewards: S::Each<f32>,
    /// The food that each seat has eaten.
    pub scores: S::Each<u32>,
    /// The winner and the cause, once the game is over.
    pub outcome: Option<Outcome<S>>,
    /// The steps of this episode so far, this one included.
    pub steps: u32,
    /// Which member of the opponent plays this game.
    pub opponent: usize,
    /// Whether the game began from one of the chosen [`crate::Starts`].
    pub has_chosen_start: bool,
}

impl<S: AnySeat> Step<S> {
    /// Whether the episode is over, for either reason.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.terminated || self.truncated
    }
}

const MAY_END_EARLY: u8 = 1;
const HAS_CHOSEN_START: u8 = 2;

/// A game in progress, with the rewards that have not been reported yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Episode<P: GameState> {
    game: Game<P>,
    /// For the seat, the opponent and early endings. The deals have a stream of their own.
    rng: Rng,
    /// `None` when the caller plays every seat.
    pub(crate) learner: Option<P::Seat>,
    pub(crate) member: usize,
    /// One byte, so that the games stored with a `bool` here still open.
    flags: u8,
    outcome: Option<Outcome<P::Seat>>,
    unpaid: BySeat<P, f32>,
    steps: u32,
    /// All that each seat has been paid. A [`crate::BatchState`] stores it apart.
    #[serde(skip)]
    pub(crate) returns: BySeat<P, f32>,
    /// The moves that have been chosen, and not yet made.
    #[serde(skip)]
    moves: BySeat<P, Option<Direction>>,
    /// Whether the caller has been told of its end. The opponent's opening may end a game too, but
    /// the caller learns of that only from its first step.
    #[serde(skip)]
    pub(crate) has_reported_end: bool,
}

impl<P: GameState> Episode<P> {
    /// An episode in which the caller plays every seat, going on from `position`.
    pub(crate) fn new(position: P, seed: u64) -> Self {
        Self {
            outcome: position.ending(),
            game: Game::resume(position, seed),
            rng: Rng::new(!seed),
            learner: None,
            member: 0,
            flags: 0,
            unpaid: Default::default(),
            steps: 0,
            returns: Default::default(),
            moves: Default::default(),
            has_reported_end: false,
        }
    }

    #[inline]
    pub(crate) fn restart(
        &mut self,
        seed: u64,
        settings: &EnvSettings,
        starts: &StartMix<P>,
        opponent: Option<&impl Opponent<P>>,
    ) {
        (self.outcome, self.unpaid, self.steps) = (None, Default::default(), 0);
        (self.flags, self.has_reported_end, self.returns) = (0, false, Default::default());
        if let seats @ [_, _, ..] = starts.common_seats() {
            self.rng = Rng::new(!seed);
            self.draw_early_ending(settings);
            let drawn = self.rng.below(seats.len());
            self.seat_players(seats[settings.seat.map_or(drawn, Seat::index)], None, opponent);
        }
        if opponent.is_none_or(|opponent| opponent.can_resume(self.member)) {
            self.flags |= HAS_CHOSEN_START * u8::from(starts.start(&mut self.game, seed));
        } else {
            self.game = starts.usual(seed);
        }
    }

    pub(crate) fn draw_early_ending(&mut self, settings: &EnvSettings) {
        self.flags = MAY_END_EARLY * u8::from(self.rng.chance(settings.early_ending.share));
    }

    /// Gives the seats that are not the `learner`'s to `member` of `opponent`, or to one that is drawn.
    #[inline]
    pub(crate) fn seat_players(
        &mut self,
        learner: P::Seat,
        member: Option<usize>,
        opponent: Option<&impl Opponent<P>>,
    ) {
        let drawn = opponent.map(|opponent| opponent.draw_member(&mut self.rng));
        self.member = drawn.map_or(0, |drawn| member.unwrap_or(drawn));
        self.learner =
            opponent.filter(|opponent| !opponent.is_caller(self.member)).map(|_| learner);
    }

    #[inline]
    pub(crate) fn position(&self) -> &P {
        self.game.position()
    }

    /// The caller's seat, or the one that it moves next.
    #[inline]
    pub(crate) fn viewer(&self) -> P::Seat {
        self.learner.unwrap_or(self.position().viewer())
    }

    /// The seat that the caller moves in `row` of the game's `rows`, if it has a move to make there.
    #[inline]
    pub(crate) fn seat_in(&self, row: usize, rows: usize) -> Option<P::Seat> {
        match rows {
            1 => Some(self.viewer()),
            _ => self.mover_in(row).filter(|&seat| self.is_callers(seat)),
        }
    }

    /// Shows the opponent how the game has ended for each of its seats, whose tables begin at `first`.
    pub(crate) fn tell_end(&mut self, opponent: &mut impl Opponent<P>, first: usize) {
        let viewer = self.position().viewer();
        for (table, &seat) in (first..).zip(self.position().seats()) {
            opponent.end(table, self.game.shown_to(seat));
        }
        self.game.shown_to(viewer);
    }

    /// Takes the caller's move of `seat`. It is made once all who move with it have chosen theirs.
    #[inline(always)]
    pub(crate) fn act(&mut self, seat: P::Seat, direction: Direction, settings: &EnvSettings) {
        if !self.is_over() {
            self.steps += 1;
            if P::IS_SIMULTANEOUS {
                self.moves[seat] = Some(direction);
            } else {
                let moves = by_seat(self.position(), |it| (it == seat).then_some(direction));
                self.advance(moves, settings);
            }
        }
    }

    /// Makes the moves, and pays each seat for them.
    #[inline(always)]
    fn advance(&mut self, moves: BySeat<P, Option<Direction>>, settings: &EnvSettings) {
        let mover = self.position().viewer();
        let bill = settings.rewards.before(self.position(), moves);
        self.game.apply(moves);
        self.outcome = self.position().ending().or_else(|| self.adjudicate(mover, settings));
        let paid = bill.settle(self.position(), self.outcome);
        self.unpaid = by_seat(self.position(), |seat| self.unpaid[seat] + paid[seat]);
    }

    /// Hands over all that happened since the last report, in which `seat` acted.
    #[inline(always)]
    pub(crate) fn report(
        &mut self,
        seat: P::Seat,
        settings: &EnvSettings,
        starts: &StartMix<P>,
    ) -> Step<P::Seat> {
        let rewards = std::mem::take(&mut self.unpaid);
        let has_chosen_start = self.flags & HAS_CHOSEN_START != 0;
        let truncated = match self.outcome {
            Some(outcome) => {
                outcome.ending == Ending::Starved && settings.rewards.starved.is_none()
                    || outcome.ending == Ending::Cut
            }
            None => has_chosen_start && self.steps >= starts.cut && !self.is_over(),
        };
        let terminated = self.is_over() && !truncated;
        let truncated = truncated || self.steps >= starts.step_limit;
        let had_ended = std::mem::replace(&mut self.has_reported_end, terminated || truncated);
        self.returns = by_seat(self.position(), |seat| self.returns[seat] + rewards[seat]);
        Step {
            reward: rewards[seat],
            episode_return: (self.has_reported_end && !had_ended).then(|| self.returns[seat]),
            terminated,
            truncated,
            info: Info {
                seat,
                next_seat: self.viewer(),
                rewards,
                scores: by_seat(self.position(), |seat| self.position().food_eaten(seat)),
                outcome: self.outcome,
                steps: self.steps,
                opponent: self.member,
                has_chosen_start,
            },
        }
    }

    /// Whether the game has ended, or the caller's only seat is out of it.
    #[inline]
    fn is_over(&self) -> bool {
        self.outcome.is_some()
            || self.learner.is_some_and(|seat| self.position().result(seat).is_some())
    }

    #[inline]
    fn is_callers(&self, seat: P::Seat) -> bool {
        self.learner.is_none_or(|learner| learner == seat)
    }

    #[inline]
    fn mover_in(&self, row: usize) -> Option<P::Seat> {
        let position = self.position();
        let seat = if P::IS_SIMULTANEOUS { *position.seats().get(row)? } else { position.viewer() };
        position.is_to_move(seat).then_some(seat)
    }

    /// Whether it can go on without the caller.
    #[inline]
    fn is_ready(&self) -> bool {
        let seats = if P::IS_SIMULTANEOUS { self.position().seats().len() } else { 1 };
        let mut movers = (0..seats).filter_map(|row| self.mover_in(row));
        !self.is_over() && movers.all(|seat| !self.is_callers(seat) || self.moves[seat].is_some())
    }

    #[inline]
    fn adjudicate(&mut self, mover: P::Seat, settings: &EnvSettings) -> Option<Outcome<P::Seat>> {
        let ends = self.flags & MAY_END_EARLY != 0
            && self.position().is_decided_for(mover)
            && (!self.is_callers(mover) || self.rng.chance(settings.early_ending.win_chance));
        ends.then_some(Outcome { winner: Some(mover), ending: Ending::Decided })
    }
}

/// Plays each of `episodes` on, with the moves of `opponent`, until it waits for the caller or is over.
pub(crate) fn play_on<P: GameState>(
    episodes: &mut [Box<Episode<P>>],
    mut opponent: Option<&mut impl Opponent<P>>,
    settings: &EnvSettings,
    tables: usize,
) {
    while (P::IS_SIMULTANEOUS || opponent.is_some()) && episodes.iter().any(|one| one.is_ready()) {
        for row in 0..tables {
            let ready = episodes.iter_mut().enumerate().filter(|(_, episode)| episode.is_ready());
            let turns = ready.filter_map(|(game, episode)| {
                let seat = episode.mover_in(row).filter(|&seat| !episode.is_callers(seat))?;
                let (table, Episode { game, rng, moves, .. }) =
                    (game * tables + row, &mut **episode);
                Some(Turn { table, position: game.shown_to(seat), rng, answer: &mut moves[seat] })
            });
            if let Some(opponent) = &mut opponent {
                opponent.reply(turns);
            }
        }
        for episode in episodes.iter_mut().filter(|one| one.is_ready()) {
            let moves = std::mem::take(&mut episode.moves);
            episode.advance(moves, settings);
        }
    }
}
