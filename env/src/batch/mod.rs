//! Many games stepped at once, on all cores, into buffers that are reused.

mod group;

use ndarray::{Array2, ArrayD, ArrayViewD};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::group::Group;
use crate::episode::Episode;
use crate::input::check_range;
use crate::{
    BySeat, Direction, Duel, Element, Encoder, EnvSettings, Error, GameState, IntoOpponent, Moves,
    NoOpponent, Observe, Observer, Opponent, Rewards, Rng, StartMix, Step, Symmetry, derive_seed,
};

/// Games that one thread steps together. It is fixed, so that an opponent is asked about the
/// same groups of games, and gives the same answers, at any thread count.
const GROUP: usize = 64;
const MAX_GAMES: usize = 1 << 16;
const MAX_OBSERVATION_BYTES: usize = 1 << 31;

/// Many games, each like an [`crate::Env`], that restart by themselves. `V` makes their observations.
///
/// When a game ends, its [`Step`] tells of the ending while its observation and mask already
/// belong to the next game. [`Batch::final_observation`] has the one it ended on.
///
/// Masks and actions are turned as the observation is, which matters for `planes-v1` and `board-v1`.
///
/// Observations, masks and actions have a *row* for each game. Where the caller moves several seats
/// at once they have one for each seat, and a row in which the caller has no move to make has an empty mask.
///
/// `E` is `f32` for ordinary tensors and `u8` for the compact form; see [`Element`].
///
/// ```
/// use snake_env::{Batch, Direction, EnvSettings, Solo};
///
/// let mut batch: Batch<Solo> = Batch::new(Solo::default(), EnvSettings::default(), 256, 1)?;
/// let steps = batch.step(&[Direction::Up; 256]);
/// assert!(steps.iter().all(|step| step.terminated));
/// assert_eq!(batch.observations().shape(), [256, 5, 10, 10]);
/// # Ok::<(), snake_env::Error>(())
/// ```
///
/// Each game draws its seeds from a stream of its own, so batches with neighbouring seeds share no
/// games, and the thread count changes nothing. Threads take groups of 64 games. So no game is that
/// of `Env::reset(seed)`, until [`Batch::start`] puts it there.
#[derive(Clone)]
pub struct Batch<P: GameState, O = NoOpponent, E = f32, V = Observer> {
    setup: Setup<P, V>,
    groups: Vec<Group<P, O>>,
    observations: ArrayD<E>,
    masks: Vec<Moves>,
    steps: Vec<Step<P::Seat>>,
    is_parallel: bool,
}

/// What all the games have in common.
#[derive(Clone)]
struct Setup<P, V> {
    settings: EnvSettings,
    encoder: V,
    starts: StartMix<P>,
    /// The most seats that move at once in a game, the caller's rows of it, and the elements of a row.
    tables: usize,
    rows: usize,
    len: usize,
}

/// Where seats take turns, the compiler knows these.
impl<P: GameState, V> Setup<P, V> {
    #[inline(always)]
    fn tables(&self) -> usize {
        if P::IS_SIMULTANEOUS { self.tables } else { 1 }
    }

    #[inline(always)]
    fn rows(&self) -> usize {
        if P::IS_SIMULTANEOUS { self.rows } else { 1 }
    }
}

/// The games in progress of a [`Batch`] and the seeds of those to come, fit to be stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct BatchState<P: GameState> {
    games: StoredGames<P>,
    returns: Vec<BySeat<P, f32>>,
}

/// A [`BatchState`] without the episodes' returns, as checkpoints of versions 1 and 2 hold it.
#[doc(hidden)]
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct StoredGames<P: GameState>(Vec<(Episode<P>, Rng)>);

impl<P: GameState> From<StoredGames<P>> for BatchState<P> {
    fn from(games: StoredGames<P>) -> Self {
        Self { games, returns: Vec::new() }
    }
}

impl<P: Observe, E: Element> Batch<P, NoOpponent, E> {
    /// `games` games by the rules of `template`, in which the caller plays every seat.
    pub fn new(template: P, settings: EnvSettings, games: usize, seed: u64) -> Result<Self, Error> {
        Self::with_opponent(template, settings, games, seed, None)
    }
}

impl<O: Opponent<Duel> + Clone> Batch<Duel, O> {
    /// `games` duels by the rules of `template` against `opponent`, which may be any agent or a
    /// closure. For the compact form, see [`Batch::with_opponent`].
    pub fn against<Kind>(
        template: Duel,
        settings: EnvSettings,
        games: usize,
        seed: u64,
        opponent: impl IntoOpponent<Duel, Kind, Opponent = O>,
    ) -> Result<Self, Error> {
        Self::with_opponent(template, settings, games, seed, Some(opponent.into_opponent()))
    }
}

impl<P: Observe, O: Opponent<P> + Clone, E: Element> Batch<P, O, E> {
    /// Like [`Batch::new`], with the other seat played by clones of `opponent` if there is one.
    pub fn with_opponent(
        template: P,
        settings: EnvSettings,
        games: usize,
        seed: u64,
        opponent: Option<O>,
    ) -> Result<Self, Error> {
        let observer = settings.observer(&template)?;
        Self::with_encoder(StartMix::of(template), settings, observer, games, seed, || {
            opponent.clone()
        })
    }
}

impl<P: GameState, O: Opponent<P>, E: Element, V: Encoder<P>> Batch<P, O, E, V> {
    /// Any game, seen through any `encoder` in place of the settings' observation. `opponent` is
    /// called once for each group of games.
    pub fn with_encoder(
        starts: StartMix<P>,
        settings: EnvSettings,
        encoder: V,
        games: usize,
        seed: u64,
        mut opponent: impl FnMut() -> Option<O>,
    ) -> Result<Self, Error> {
        settings.validate()?;
        let (shape, mut blank) =
            (E::shape(&encoder), Box::new(Episode::new(starts.templates[0].clone(), 0)));
        let mut first = Some(opponent());
        let has_one_seat = first.iter().flatten().any(|opponent| !opponent.has_caller());
        let tables = if P::IS_SIMULTANEOUS { starts.most_seats() } else { 1 };
        let (rows, len) = (if has_one_seat { 1 } else { tables }, shape.iter().product::<usize>());
        check_range(
            "games",
            games,
            1..=MAX_GAMES.min(MAX_OBSERVATION_BYTES / (rows * len * size_of::<E>())),
        )?;

        let group = |before: usize| {
            let (count, opponent) =
                (GROUP.min(games - before), first.take().unwrap_or_else(&mut opponent));
            let (playing, seeds) = (vec![blank.clone(); count], vec![Rng::new(0); count]);
            let symmetries = vec![Symmetry::IDENTITY; count * rows];
            Group { finished: playing.clone(), playing, seeds, symmetries, opponent }
        };
        let mut batch = Self {
            groups: (0..games).step_by(GROUP).map(group).collect(),
            observations: ArrayD::default([&[games * rows], shape.as_slice()].concat()),
            masks: vec![Moves::default(); games * rows],
            steps: vec![blank.report(blank.viewer(), &settings, &starts); games],
            setup: Setup { settings, encoder, starts, tables, rows, len },
            is_parallel: true,
        };
        batch.reset(seed);
        Ok(batch)
    }

    /// Starts every game anew. Each gets its own stream of seeds from `seed`.
    pub fn reset(&mut self, seed: u64) {
        self.reset_each(|game| derive_seed(seed, game as u64));
    }

    /// Like [`Batch::reset`], with the stream of each game started from `seed_of(game)`.
    pub fn reset_each(&mut self, seed_of: impl Fn(usize) -> u64) {
        for game in 0..self.games() {
            self.reseed(game, seed_of(game));
            self.groups[game / GROUP].restart(game % GROUP, None, &self.setup);
        }
        self.advance(Orders::Wait, None);
    }

    /// Starts the stream of one game anew from `seed`. The game in progress goes on.
    pub fn reseed(&mut self, game: usize, seed: u64) {
        self.groups[game / GROUP].seeds[game % GROUP] = Rng::new(seed);
    }

    /// Replaces one game by the game of `seed`, which is the one that `Env::reset(seed)` starts.
    pub fn start(&mut self, game: usize, seed: u64) {
        self.groups[game / GROUP].restart(game % GROUP, Some(seed), &self.setup);
        self.catch_up(game);
    }

    /// Replaces one game by `position`, with new deals. Against an opponent, the caller plays
    /// `seat`, and `member` of the opponent plays the other, or a member drawn anew.
    ///
    /// It is refused if the rules differ, or if that member cannot take over a game in progress.
    pub fn start_from(
        &mut self,
        game: usize,
        position: P,
        seat: P::Seat,
        member: Option<usize>,
    ) -> Result<(), Error> {
        let seed = self.groups[game / GROUP].seeds[game % GROUP].next_seed();
        self.take_over(game, Episode::new(position, seed), seat, member, true)
    }

    pub(crate) fn take_over(
        &mut self,
        game: usize,
        mut episode: Episode<P>,
        seat: P::Seat,
        member: Option<usize>,
        must_resume: bool,
    ) -> Result<(), Error> {
        if !self.setup.starts.has_rules_of(episode.position()) {
            return Err(Error::Invalid("the position has other rules than the environment".into()));
        }
        let group = &mut self.groups[game / GROUP];
        episode.draw_early_ending(&self.setup.settings);
        episode.seat_players(seat, member, group.opponent.as_ref());
        if must_resume && !group.can_resume(&episode) {
            return Err(Error::Invalid("the opponent cannot take over a game".into()));
        }
        *group.playing[game % GROUP] = episode;
        group.tell_opponent(game % GROUP, self.setup.tables());
        self.catch_up(game);
        Ok(())
    }

    /// Makes the move of every row, and returns what each game brought. To read the observations
    /// while those are in hand, use [`Batch::step_and_observe`], or [`Batch::steps`] afterwards.
    ///
    /// # Panics
    ///
    /// Unless there is one action for each row. So do the other ways to step, and unless `out` has
    /// room for all observations.
    pub fn step(&mut self, actions: &[Direction]) -> &[Step<P::Seat>] {
        self.advance(Orders::Play(actions), None)
    }

    /// Like [`Batch::step`], and returns the next observations too, as [`crate::Env::step`] does.
    pub fn step_and_observe(&mut self, actions: &[Direction]) -> Stepped<'_, P, E> {
        self.step(actions);
        (self.observations(), self.steps())
    }

    /// [`Batch::step_and_observe`] by the actions' numbers, each below [`Batch::action_count`].
    pub fn step_indices(&mut self, actions: &[usize]) -> Result<Stepped<'_, P, E>, Error> {
        let (given, rows) = (actions.len(), self.masks.len());
        if given != rows {
            return Err(Error::Invalid(format!("the batch takes {rows} actions, not {given}")));
        }
        let actions: Result<Vec<_>, _> = actions.iter().copied().map(numbered::<P>).collect();
        Ok(self.step_and_observe(&actions?))
    }

    /// Like [`Batch::step`], but the observations go to `out`, and the batch's own are left behind.
    pub fn step_into(&mut self, actions: &[Direction], out: &mut [E]) -> &[Step<P::Seat>] {
        self.advance(Orders::Play(actions), Some(out))
    }

    /// Like [`Batch::step_into`], but a game that ends stays as it ended until its action is
    /// `None`. That starts the next game, with a [`Step`] in which nothing happened.
    pub fn step_or_restart(
        &mut self,
        actions: &[Option<Direction>],
        out: &mut [E],
    ) -> &[Step<P::Seat>] {
        self.advance(Orders::PlayOrRestart(actions), Some(out))
    }

    /// Starts the next game wherever `chosen` is true, and writes all observations to `out`.
    pub fn restart_into(&mut self, chosen: &[bool], out: &mut [E]) {
        assert_eq!(chosen.len(), self.games(), "a batch takes one flag for each game");
        for game in (0..chosen.len()).filter(|&game| chosen[game]) {
            self.groups[game / GROUP].restart(game % GROUP, None, &self.setup);
        }
        self.advance(Orders::Wait, Some(out));
    }

    /// Whether it steps on rayon's threads, as it does at first, or on the calling one alone.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.is_parallel = is_parallel;
    }

    /// Changes where games start, from the next new game on.
    ///
    /// # Panics
    ///
    /// If more seats would move at once than the batch was made for.
    pub fn set_starts(&mut self, starts: StartMix<P>) {
        assert!(!P::IS_SIMULTANEOUS || starts.most_seats() <= self.setup.tables, "too many seats");
        self.setup.starts = starts;
    }

    /// Changes what is paid, from the next move on.
    pub fn set_rewards(&mut self, rewards: Rewards) {
        self.setup.settings.rewards = rewards;
    }

    /// How many games it holds.
    pub fn games(&self) -> usize {
        self.steps.len()
    }

    /// All observations, the first axis counting rows.
    pub fn observations(&self) -> ArrayViewD<'_, E> {
        self.observations.view()
    }

    /// The observation of one row, flattened.
    #[inline]
    pub fn observation(&self, row: usize) -> &[E] {
        let len = self.setup.len;
        &self.observations.as_slice().expect("a new array is contiguous")[row * len..][..len]
    }

    /// The action mask of each row.
    pub fn masks(&self) -> &[Moves] {
        &self.masks
    }

    /// The masks as a flag for each row and action.
    pub fn mask_array(&self) -> Array2<bool> {
        let allows =
            |(row, action): (usize, usize)| self.masks[row].contains(Direction::ALL[action]);
        Array2::from_shape_fn([self.masks.len(), P::ACTIONS], allows)
    }

    /// How many actions the game has.
    pub fn action_count(&self) -> usize {
        P::ACTIONS
    }

    /// The game of a row, the seat that moves there, and how its view is turned.
    #[inline]
    pub fn turn(&self, row: usize) -> Option<(usize, P::Seat, Symmetry)> {
        let rows = self.setup.rows();
        let (game, group) = (row / rows, &self.groups[row / rows / GROUP]);
        Some((
            game,
            self.episode(game).seat_in(row % rows, rows)?,
            group.symmetries[row % (rows * GROUP)],
        ))
    }

    /// What the last [`Batch::step`] returned.
    pub fn steps(&self) -> &[Step<P::Seat>] {
        &self.steps
    }

    /// The position of one game.
    pub fn position(&self, game: usize) -> &P {
        self.episode(game).position()
    }

    /// The seat that the next step moves in one game.
    pub fn seat(&self, game: usize) -> P::Seat {
        self.episode(game).viewer()
    }

    /// Whether the caller plays only one seat of a game, and an opponent the others.
    pub fn has_opponent(&self, game: usize) -> bool {
        self.episode(game).learner.is_some()
    }

    /// Writes the observation on which the game last ended, and returns the mask that goes with it.
    pub fn final_observation(&self, game: usize, out: &mut [E]) -> Moves {
        let (position, seat) = self.final_position(game);
        E::write(&self.setup.encoder, position, seat, out).apply_moves(position.action_mask(seat))
    }

    /// The position on which the game last ended, and the seat that saw it.
    pub fn final_position(&self, game: usize) -> (&P, P::Seat) {
        // A game that waits to be restarted has not been set aside yet.
        let (playing, set_aside) = (self.episode(game), &self.groups[game / GROUP].finished);
        let episode = if playing.has_reported_end { playing } else { &set_aside[game % GROUP] };
        (episode.position(), episode.viewer())
    }

    /// What makes the observations.
    pub fn observer(&self) -> &V {
        &self.setup.encoder
    }

    /// The clone of the opponent that plays `game`, and that game's first table there.
    pub fn opponent(&self, game: usize) -> Option<(&O, usize)> {
        Some((self.groups[game / GROUP].opponent.as_ref()?, game % GROUP * self.setup.tables))
    }

    /// The clones of the opponent, to be changed alike.
    pub fn opponents_mut(&mut self) -> impl Iterator<Item = &mut O> {
        self.groups.iter_mut().filter_map(|group| group.opponent.as_mut())
    }

    /// All that [`Batch::restore`] needs.
    pub fn state(&self) -> BatchState<P> {
        let games = self.groups.iter().flat_map(|group| group.playing.iter().zip(&group.seeds));
        let games = games.map(|(episode, seeds)| ((**episode).clone(), seeds.clone()));
        let returns = (0..self.games()).map(|game| self.episode(game).returns).collect();
        BatchState { games: StoredGames(games.collect()), returns }
    }

    /// Goes on from the state of a batch with the same rules and number of games. A game whose
    /// opponent cannot resume is cut short and replaced by a new one; their numbers are returned.
    pub fn restore(&mut self, state: BatchState<P>) -> Result<Vec<usize>, Error> {
        let opponent =
            self.groups[0].opponent.as_ref().filter(|_| self.position(0).seats().len() > 1);
        let fits = |(episode, _): &(Episode<P>, _)| {
            self.setup.starts.has_rules_of(episode.position())
                && episode.learner.is_some()
                    == opponent.is_some_and(|it| !it.is_caller(episode.member))
        };
        let BatchState { games: StoredGames(games), returns } = state;
        if games.len() != self.games() || !games.iter().all(fits) {
            return Err(Error::Invalid(
                "the stored games have other rules, another number or another opponent".into(),
            ));
        }
        let mut replaced = Vec::new();
        for (game, (mut episode, seeds)) in games.into_iter().enumerate() {
            episode.returns = returns.get(game).copied().unwrap_or_default();
            let (group, index) = (&mut self.groups[game / GROUP], game % GROUP);
            (*group.playing[index], group.seeds[index]) = (episode, seeds);
            if group.can_resume(&group.playing[index]) {
                group.tell_opponent(index, self.setup.tables());
            } else {
                group.playing[index].has_reported_end = true;
                group.restart(index, None, &self.setup);
                replaced.push(game);
            }
        }
        self.advance(Orders::Wait, None);
        Ok(replaced)
    }

    #[inline]
    fn episode(&self, game: usize) -> &Episode<P> {
        &self.groups[game / GROUP].playing[game % GROUP]
    }

    /// Lets the opponent open a new game, and observes that.
    fn catch_up(&mut self, game: usize) {
        let (group, Setup { rows, len, .. }) = (&mut self.groups[game / GROUP], &self.setup);
        group.play_on(&self.setup);
        let all = self.observations.as_slice_mut().expect("a new array is contiguous");
        group.observe(
            game % GROUP,
            &self.setup,
            &mut all[game * rows * len..],
            &mut self.masks[game * rows..],
        );
    }

    /// Carries out `orders`, lets the opponent catch up, and observes.
    pub(crate) fn advance(
        &mut self,
        orders: Orders<'_>,
        out: Option<&mut [E]>,
    ) -> &[Step<P::Seat>] {
        let (setup, rows) = (&self.setup, GROUP * self.setup.rows);
        let run = |(index, (((group, steps), masks), observations)): (usize, Work<'_, P, O, E>)| {
            match orders {
                Orders::Wait => {}
                Orders::Play(actions) => group.play(&actions[index * rows..], steps, setup, true),
                Orders::PlayOrRestart(actions) => {
                    group.play(&actions[index * rows..], steps, setup, false)
                }
            }
            group.play_on(setup);
            let games =
                observations.chunks_mut(setup.rows * setup.len).zip(masks.chunks_mut(setup.rows));
            games
                .enumerate()
                .for_each(|(game, (out, masks))| group.observe(game, setup, out, masks));
        };
        let own = self.observations.as_slice_mut().expect("a new array is contiguous");
        assert!(out.as_ref().is_none_or(|out| out.len() == own.len()), "the buffer does not fit");
        assert!(
            orders.len().is_none_or(|len| len == self.masks.len()),
            "each row takes one action"
        );
        let observations = out.unwrap_or(own);
        let is_parallel =
            self.is_parallel && self.groups.len() > 1 && rayon::current_num_threads() > 1;
        let work = self
            .groups
            .iter_mut()
            .zip(self.steps.chunks_mut(GROUP))
            .zip(self.masks.chunks_mut(rows));
        let work = work.zip(observations.chunks_mut(rows * setup.len)).enumerate();
        match is_parallel {
            true => work.collect::<Vec<_>>().into_par_iter().for_each(run),
            false => work.for_each(run),
        }
        &self.steps
    }
}

impl<P: GameState, O, E, V> std::fmt::Debug for Batch<P, O, E, V> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batch").field("settings", &self.setup.settings).finish_non_exhaustive()
    }
}

/// The observations after a step, and what each game brought.
type Stepped<'a, P, E> = (ArrayViewD<'a, E>, &'a [Step<<P as GameState>::Seat>]);

pub(crate) fn numbered<P: GameState>(action: usize) -> Result<Direction, Error> {
    check_range("action", action, 0..=P::ACTIONS - 1).map(|()| Direction::ALL[action])
}

/// What the games do before they are observed.
#[derive(Clone, Copy)]
pub(crate) enum Orders<'a> {
    Wait,
    Play(&'a [Direction]),
    PlayOrRestart(&'a [Option<Direction>]),
}

impl Orders<'_> {
    fn len(self) -> Option<usize> {
        match self {
            Self::Wait => None,
            Self::Play(actions) => Some(actions.len()),
            Self::PlayOrRestart(actions) => Some(actions.len()),
        }
    }
}

/// A group with its parts of the batch's buffers.
type Work<'a, P, O, E> =
    (((&'a mut Group<P, O>, &'a mut [Step<<P as GameState>::Seat>]), &'a mut [Moves]), &'a mut [E]);
