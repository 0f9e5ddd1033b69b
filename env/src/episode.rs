//! One game as a learning problem: who is paid what, and when it is over.

use serde::{Deserialize, Serialize};

use crate::{
    Direction, Ending, EnvSettings, Game, GameKind, Observer, Opponent, Outcome, Position, Rng,
    Seat, StartMix, Turn,
};

/// What a step brought, apart from the observation.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The reward of the seat that acted, for its move and for the opponent's replies.
    pub reward: f32,
    /// The game reached an end, so nothing follows.
    pub terminated: bool,
    /// The game was cut short, so a learner should bootstrap from its final observation.
    pub truncated: bool,
    /// The details.
    pub info: Info,
}

/// The details of a [`Step`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The seat that acted.
    pub seat: Seat,
    /// The seat that sees the next observation, or the final one.
    pub next_seat: Seat,
    /// This step's reward for each seat. When seats take turns, the one that did not act is paid here.
    pub rewards: [f32; 2],
    /// The food that each seat has eaten.
    pub scores: [u32; 2],
    /// The winner and the cause, once the game is over.
    pub outcome: Option<Outcome>,
    /// The steps of this episode so far, this one included.
    pub steps: u32,
    /// Which member of the opponent plays this game.
    pub opponent: usize,
    /// Whether the game began from one of the chosen [`crate::Starts`].
    pub has_chosen_start: bool,
}

impl Step {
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
pub(crate) struct Episode<P> {
    game: Game<P>,
    /// For the seat, the opponent and early endings. The deals have a stream of their own.
    rng: Rng,
    /// `None` when the caller plays every seat.
    learner: Option<Seat>,
    pub(crate) member: usize,
    /// One byte, so that the games stored with a `bool` here still open.
    flags: u8,
    outcome: Option<Outcome>,
    unpaid: [f32; 2],
    steps: u32,
    #[serde(skip)]
    answer: Option<Direction>,
    #[serde(skip)]
    has_reported_end: bool,
}

impl<P: Position> Episode<P> {
    /// An episode in which the caller plays every seat, going on from `position`.
    pub(crate) fn new(position: P, seed: u64) -> Self {
        Self {
            outcome: position.outcome(),
            game: Game::resume(position, seed),
            rng: Rng::new(!seed),
            learner: None,
            member: 0,
            flags: 0,
            unpaid: [0.0; 2],
            steps: 0,
            answer: None,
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
        (self.outcome, self.unpaid, self.steps) = (None, [0.0; 2], 0);
        (self.flags, self.has_reported_end) = (0, false);
        if P::KIND == GameKind::Duel {
            self.rng = Rng::new(!seed);
            self.flags = MAY_END_EARLY * u8::from(self.rng.chance(settings.early_ending.share));
            let drawn_seat = Seat::BOTH[self.rng.below(2)];
            self.seat_players(settings.seat.unwrap_or(drawn_seat), None, opponent);
        }
        if opponent.is_none_or(|opponent| opponent.can_resume(self.member)) {
            self.flags |= HAS_CHOSEN_START * u8::from(starts.start(&mut self.game, seed));
        } else {
            self.game = starts.usual(seed);
        }
    }

    /// Does for a game in progress what [`Self::restart`] does for a new one. The seat that is not
    /// the `learner`'s goes to `member` of `opponent`, or to one that is drawn.
    pub(crate) fn take_over(
        &mut self,
        learner: Seat,
        member: Option<usize>,
        settings: &EnvSettings,
        opponent: Option<&impl Opponent<P>>,
    ) {
        self.flags = MAY_END_EARLY * u8::from(self.rng.chance(settings.early_ending.share));
        self.seat_players(learner, member, opponent);
    }

    #[inline]
    fn seat_players(
        &mut self,
        learner: Seat,
        member: Option<usize>,
        opponent: Option<&impl Opponent<P>>,
    ) {
        let drawn = opponent.map(|opponent| opponent.draw_member(&mut self.rng));
        self.member = drawn.map_or(0, |drawn| member.unwrap_or(drawn));
        self.learner =
            opponent.filter(|opponent| !opponent.is_caller(self.member)).map(|_| learner);
    }

    /// Whether it is a duel in which the caller plays one seat only.
    pub(crate) fn has_opponent(&self) -> bool {
        self.learner.is_some()
    }

    #[inline]
    pub(crate) fn position(&self) -> &P {
        self.game.position()
    }

    /// The seat whose side the observation takes.
    #[inline]
    pub(crate) fn viewer(&self) -> Seat {
        self.learner.unwrap_or(self.position().mover())
    }

    /// Makes the move that `action` stands for in the view of `observer`, and returns the seat that made it.
    #[inline(always)]
    pub(crate) fn act(
        &mut self,
        action: Direction,
        observer: &Observer,
        settings: &EnvSettings,
    ) -> Seat {
        let seat = self.viewer();
        if self.outcome.is_none() {
            self.steps += 1;
            self.advance(Some(observer.board_move(self.position(), seat, action)), settings);
        }
        seat
    }

    /// Hands over all that happened since the last report.
    #[inline]
    pub(crate) fn report(
        &mut self,
        seat: Seat,
        settings: &EnvSettings,
        starts: &StartMix<P>,
    ) -> Step {
        let rewards = std::mem::take(&mut self.unpaid);
        let has_chosen_start = self.flags & HAS_CHOSEN_START != 0;
        let truncated = match self.outcome {
            Some(outcome) => {
                outcome.ending == Ending::Starved && settings.rewards.starved.is_none()
            }
            None => has_chosen_start && self.steps >= starts.cut,
        };
        let terminated = self.outcome.is_some() && !truncated;
        let truncated = truncated || self.steps >= starts.step_limit;
        self.has_reported_end = terminated || truncated;
        Step {
            reward: rewards[seat.index()],
            terminated,
            truncated,
            info: Info {
                seat,
                next_seat: self.viewer(),
                rewards,
                scores: Seat::BOTH.map(|seat| self.position().score(seat)),
                outcome: self.outcome,
                steps: self.steps,
                opponent: self.member,
                has_chosen_start,
            },
        }
    }

    /// Whether the caller has been told of its end. The opponent's opening may end a game too, but
    /// the caller learns of that only from its first step.
    pub(crate) fn is_over(&self) -> bool {
        self.has_reported_end
    }

    #[inline]
    fn awaits_opponent(&self) -> bool {
        self.outcome.is_none() && self.viewer() != self.position().mover()
    }

    /// Makes the mover's move, or its forfeit, and pays both seats for it.
    #[inline(always)]
    fn advance(&mut self, action: Option<Direction>, settings: &EnvSettings) {
        let rewards = &settings.rewards;
        let mover = self.position().mover();
        let (head, score) = (self.position().snake(mover).head(), self.position().score(mover));
        match action {
            Some(direction) => _ = self.game.play(direction),
            None => self.game.forfeit(),
        }
        let eaten = self.position().score(mover) - score;
        self.pay(mover, rewards.for_play(action.map(|direction| (head, direction)), eaten, 0));
        if eaten > 0 {
            self.pay(mover.other(), rewards.for_play(None, 0, eaten));
        }
        self.outcome = self.position().outcome().or_else(|| self.adjudicate(mover, settings));
        if let Some(outcome) = self.outcome {
            for &seat in P::KIND.seats() {
                self.pay(seat, rewards.for_outcome(outcome, seat));
            }
        }
    }

    #[inline]
    fn pay(&mut self, seat: Seat, reward: f64) {
        if P::KIND.seats().contains(&seat) {
            self.unpaid[seat.index()] += reward as f32;
        }
    }

    #[inline]
    fn adjudicate(&mut self, mover: Seat, settings: &EnvSettings) -> Option<Outcome> {
        let is_opponent = self.learner == Some(mover.other());
        let ends = self.flags & MAY_END_EARLY != 0
            && self.position().has_decided(mover)
            && (is_opponent || self.rng.chance(settings.early_ending.win_chance));
        ends.then_some(Outcome { winner: Some(mover), ending: Ending::Decided })
    }
}

/// Lets `opponent` move in each of `episodes` until it is the learner's turn or the game is over.
pub(crate) fn let_opponent_reply<P: Position>(
    episodes: &mut [Box<Episode<P>>],
    opponent: &mut impl Opponent<P>,
    settings: &EnvSettings,
) {
    while episodes.iter().any(|episode| episode.awaits_opponent()) {
        let waiting =
            episodes.iter_mut().enumerate().filter(|(_, episode)| episode.awaits_opponent());
        opponent.reply(waiting.map(|(table, episode)| {
            let Episode { game, rng, answer, .. } = &mut **episode;
            Turn { table, position: game.position(), rng, answer }
        }));
        for episode in episodes.iter_mut().filter(|episode| episode.awaits_opponent()) {
            let answer = episode.answer.take();
            episode.advance(answer, settings);
        }
    }
}
