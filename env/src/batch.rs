//! Many games stepped at once, on all cores, into buffers that are reused.

use ndarray::{ArrayD, ArrayViewD};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::episode::{Episode, let_opponent_reply};
use crate::input::check_range;
use crate::{
    Direction, Element, EnvSettings, Error, Moves, NoOpponent, Observe, Observer, Opponent,
    Rewards, Rng, Seat, StartMix, Step, derive_seed,
};

/// Games that one thread steps together. It is fixed, so that an opponent is asked about the
/// same groups of games, and gives the same answers, at any thread count.
const GROUP: usize = 64;
const MAX_GAMES: usize = 1 << 16;
const MAX_OBSERVATION_BYTES: usize = 1 << 31;

/// Many games, each like an [`crate::Env`], that restart by themselves.
///
/// When a game ends, its [`Step`] tells of the ending while its observation and mask already
/// belong to the next game. [`Batch::final_observation`] has the one it ended on.
///
/// Masks and actions are turned as the observation is, which matters only for `board-v1`.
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
/// games, and the thread count changes nothing. Threads take groups of 64 games.
#[derive(Debug, Clone)]
pub struct Batch<P, O = NoOpponent, E = f32> {
    setup: Setup<P>,
    groups: Vec<Group<P, O>>,
    observations: ArrayD<E>,
    masks: Vec<Moves>,
    steps: Vec<Step>,
    is_parallel: bool,
}

/// What all the games have in common.
#[derive(Debug, Clone)]
struct Setup<P> {
    settings: EnvSettings,
    observer: Observer,
    starts: StartMix<P>,
}

/// Up to [`GROUP`] games. They are boxed so that a finished one is set aside without copying.
#[derive(Debug, Clone)]
struct Group<P, O> {
    playing: Vec<Box<Episode<P>>>,
    finished: Vec<Box<Episode<P>>>,
    /// For each table, the stream of its games' seeds.
    seeds: Vec<Rng>,
    opponent: Option<O>,
}

/// The games in progress of a [`Batch`] and the seeds of those to come, fit to be stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BatchState<P>(Vec<(Episode<P>, Rng)>);

impl<P: Observe, E: Element> Batch<P, NoOpponent, E> {
    /// `games` games by the rules of `template`, in which the caller plays every seat.
    pub fn new(template: P, settings: EnvSettings, games: usize, seed: u64) -> Result<Self, Error> {
        Self::with_opponent(template, settings, games, seed, None)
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
        settings.validate()?;
        let observer = Observer::new(&template, settings.observation, settings.window_radius)?;
        let shape = E::shape(&observer);
        let bytes_per_game = shape.iter().product::<usize>() * size_of::<E>().max(1);
        check_range("games", games, 1..=MAX_GAMES.min(MAX_OBSERVATION_BYTES / bytes_per_game))?;

        let starts = StartMix::new(template.clone(), 1.0, 0);
        let mut blank = Box::new(Episode::new(template, 0));
        let group = |first: usize| {
            let len = GROUP.min(games - first);
            let (playing, seeds) = (vec![blank.clone(); len], vec![Rng::new(0); len]);
            Group { finished: playing.clone(), playing, seeds, opponent: opponent.clone() }
        };
        let mut batch = Self {
            groups: (0..games).step_by(GROUP).map(group).collect(),
            observations: ArrayD::default([&[games], shape.as_slice()].concat()),
            masks: vec![Moves::default(); games],
            steps: vec![blank.report(Seat::White, &settings, &starts); games],
            setup: Setup { settings, observer, starts },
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
        for (first, group) in (0..).step_by(GROUP).zip(&mut self.groups) {
            for table in 0..group.playing.len() {
                group.seeds[table] = Rng::new(seed_of(first + table));
                group.restart(table, &self.setup);
            }
        }
        self.advance(Orders::Wait, None);
    }

    /// Starts the stream of one game anew from `seed`. The game in progress goes on.
    pub fn reseed(&mut self, game: usize, seed: u64) {
        self.groups[game / GROUP].seeds[game % GROUP] = Rng::new(seed);
    }

    /// Makes one move in every game, and returns what each brought.
    ///
    /// # Panics
    ///
    /// Unless there is one action for each game.
    pub fn step(&mut self, actions: &[Direction]) -> &[Step] {
        assert_eq!(actions.len(), self.games(), "a batch takes one action for each game");
        self.advance(Orders::Play(actions), None);
        &self.steps
    }

    /// Like [`Batch::step`], but the observations go to `out`, and the batch's own are left behind.
    ///
    /// # Panics
    ///
    /// Unless there is one action, and room for one observation, for each game.
    pub fn step_into(&mut self, actions: &[Direction], out: &mut [E]) -> &[Step] {
        assert_eq!(actions.len(), self.games(), "a batch takes one action for each game");
        self.advance(Orders::Play(actions), Some(out));
        &self.steps
    }

    /// Like [`Batch::step_into`], but a game that ends stays as it ended until its action is
    /// `None`. That starts the next game, with a [`Step`] in which nothing happened.
    pub fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &mut [E]) -> &[Step] {
        assert_eq!(actions.len(), self.games(), "a batch takes one action for each game");
        self.advance(Orders::PlayOrRestart(actions), Some(out));
        &self.steps
    }

    /// Starts the next game wherever `chosen` is true, and writes all observations to `out`.
    ///
    /// # Panics
    ///
    /// Unless there is one flag, and room for one observation, for each game.
    pub fn restart_into(&mut self, chosen: &[bool], out: &mut [E]) {
        assert_eq!(chosen.len(), self.games(), "a batch takes one flag for each game");
        for game in (0..chosen.len()).filter(|&game| chosen[game]) {
            self.groups[game / GROUP].restart(game % GROUP, &self.setup);
        }
        self.advance(Orders::Wait, Some(out));
    }

    /// Whether it steps on rayon's threads, as it does at first, or on the calling one alone.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.is_parallel = is_parallel;
    }

    /// Changes where games start, from the next new game on.
    pub fn set_starts(&mut self, starts: StartMix<P>) {
        self.setup.starts = starts;
    }

    /// Changes what is paid, from the next move on.
    pub fn set_rewards(&mut self, rewards: Rewards) {
        self.setup.settings.rewards = rewards;
    }

    /// How many games it holds.
    pub fn games(&self) -> usize {
        self.masks.len()
    }

    /// The observations of all games, the first axis counting games.
    pub fn observations(&self) -> ArrayViewD<'_, E> {
        self.observations.view()
    }

    /// The observation of one game, flattened.
    #[inline]
    pub fn observation(&self, game: usize) -> &[E] {
        let len = E::len(&self.setup.observer);
        &self.observations.as_slice().expect("a new array is contiguous")[game * len..][..len]
    }

    /// The action mask of each game.
    pub fn masks(&self) -> &[Moves] {
        &self.masks
    }

    /// What the last [`Batch::step`] returned.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The position of one game.
    pub fn position(&self, game: usize) -> &P {
        self.groups[game / GROUP].playing[game % GROUP].position()
    }

    /// Writes the observation on which the game last ended, and returns the mask that goes with it.
    pub fn final_observation(&self, game: usize, out: &mut [E]) -> Moves {
        let episode = self.groups[game / GROUP].last_ended(game % GROUP);
        self.setup.observer.write(episode.position(), episode.viewer(), out);
        self.setup.observer.mask(episode.position(), episode.viewer())
    }

    /// The position on which the game last ended, and the seat that saw it.
    pub fn final_position(&self, game: usize) -> (&P, Seat) {
        let episode = self.groups[game / GROUP].last_ended(game % GROUP);
        (episode.position(), episode.viewer())
    }

    /// Replaces one game by `position`, with new deals. Against an opponent, the caller plays
    /// `seat`, and `member` of the opponent plays the other, or a member drawn anew.
    ///
    /// It is refused if the rules differ, or if that member cannot take over a game in progress.
    pub fn start_from(
        &mut self,
        game: usize,
        position: P,
        seat: Seat,
        member: Option<usize>,
    ) -> Result<(), Error> {
        if !self.setup.starts.has_rules_of(&position) {
            return Err(Error::Invalid("the position has other rules than the batch".into()));
        }
        let (group, table) = (&mut self.groups[game / GROUP], game % GROUP);
        let mut episode = Episode::new(position, group.seeds[table].next_seed());
        episode.take_over(seat, member, &self.setup.settings, group.opponent.as_ref());
        if let Some(opponent) = &mut group.opponent {
            if !opponent.can_resume(episode.member) {
                return Err(Error::Invalid("the opponent cannot take over a game".into()));
            }
            opponent.start(table, episode.member);
        }
        *group.playing[table] = episode;
        group.let_opponent_reply(&self.setup.settings);
        let len = E::len(&self.setup.observer);
        let all = self.observations.as_slice_mut().expect("a new array is contiguous");
        let (observation, mask) = (&mut all[game * len..][..len], &mut self.masks[game..=game]);
        observe_all(&group.playing[table..=table], &self.setup.observer, observation, mask);
        Ok(())
    }

    /// The seat that the next step moves in one game.
    pub fn seat(&self, game: usize) -> Seat {
        self.groups[game / GROUP].playing[game % GROUP].viewer()
    }

    /// What makes the observations.
    pub fn observer(&self) -> &Observer {
        &self.setup.observer
    }

    /// The clones of the opponent, to be changed alike.
    pub fn opponents_mut(&mut self) -> impl Iterator<Item = &mut O> {
        self.groups.iter_mut().filter_map(|group| group.opponent.as_mut())
    }

    /// All that [`Batch::restore`] needs.
    pub fn state(&self) -> BatchState<P> {
        let tables = self.groups.iter().flat_map(|group| group.playing.iter().zip(&group.seeds));
        BatchState(tables.map(|(episode, seeds)| ((**episode).clone(), seeds.clone())).collect())
    }

    /// Goes on from the state of a batch with the same rules and number of games. A game whose
    /// opponent cannot resume is cut short and replaced by a new one; their numbers are returned.
    pub fn restore(&mut self, state: BatchState<P>) -> Result<Vec<usize>, Error> {
        if state.0.len() != self.games()
            || state.0.iter().any(|table| !self.setup.starts.has_rules_of(table.0.position()))
        {
            return Err(Error::Invalid(
                "the stored games have other rules or another number".into(),
            ));
        }
        let opponent = self.groups[0].opponent.as_ref().filter(|_| P::KIND.seats().len() > 1);
        let has_opponent = |member| opponent.is_some_and(|opponent| !opponent.is_caller(member));
        if state.0.iter().any(|table| table.0.has_opponent() != has_opponent(table.0.member)) {
            return Err(Error::Invalid("only one of the two batches has an opponent".into()));
        }
        let mut replaced = Vec::new();
        for (game, (episode, seeds)) in state.0.into_iter().enumerate() {
            let (group, table, member) =
                (&mut self.groups[game / GROUP], game % GROUP, episode.member);
            (*group.playing[table], group.seeds[table]) = (episode, seeds);
            match &mut group.opponent {
                Some(opponent) if opponent.can_resume(member) => opponent.start(table, member),
                Some(_) => {
                    group.finished[table].clone_from(&group.playing[table]);
                    group.restart(table, &self.setup);
                    replaced.push(game);
                }
                None => {}
            }
        }
        self.advance(Orders::Wait, None);
        Ok(replaced)
    }

    /// Carries out `orders`, lets the opponent catch up, and observes.
    fn advance(&mut self, orders: Orders<'_>, out: Option<&mut [E]>) {
        let setup @ Setup { settings, observer, .. } = &self.setup;
        let run = |(index, (((group, steps), masks), observations)): (usize, Work<'_, P, O, E>)| {
            match orders {
                Orders::Wait => {}
                Orders::Play(actions) => group.play(&actions[index * GROUP..], steps, setup),
                Orders::PlayOrRestart(actions) => {
                    group.play_or_restart(&actions[index * GROUP..], steps, setup);
                }
            }
            group.let_opponent_reply(settings);
            observe_all(&group.playing, observer, observations, masks);
        };
        let chunk = GROUP * E::len(observer);
        let own = self.observations.as_slice_mut().expect("a new array is contiguous");
        assert!(out.as_ref().is_none_or(|out| out.len() == own.len()), "the buffer does not fit");
        let observations = out.unwrap_or(own);
        if !self.is_parallel || self.groups.len() == 1 || rayon::current_num_threads() == 1 {
            let work = self.groups.iter_mut().zip(self.steps.chunks_mut(GROUP));
            work.zip(self.masks.chunks_mut(GROUP))
                .zip(observations.chunks_mut(chunk))
                .enumerate()
                .for_each(run);
        } else {
            let work = self.groups.par_iter_mut().zip(self.steps.par_chunks_mut(GROUP));
            work.zip(self.masks.par_chunks_mut(GROUP))
                .zip(observations.par_chunks_mut(chunk))
                .enumerate()
                .for_each(run);
        }
    }
}

/// What the games do before they are observed.
#[derive(Clone, Copy)]
enum Orders<'a> {
    Wait,
    Play(&'a [Direction]),
    PlayOrRestart(&'a [Option<Direction>]),
}

/// A group with its parts of the batch's buffers.
type Work<'a, P, O, E> = (((&'a mut Group<P, O>, &'a mut [Step]), &'a mut [Moves]), &'a mut [E]);

impl<P: Observe, O: Opponent<P>> Group<P, O> {
    fn play(&mut self, actions: &[Direction], steps: &mut [Step], setup: &Setup<P>) {
        let Setup { settings, observer, starts } = setup;
        for ((episode, &action), step) in self.playing.iter_mut().zip(actions).zip(&mut *steps) {
            step.info.seat = episode.act(action, observer, settings);
        }
        self.let_opponent_reply(settings);
        for (table, step) in steps.iter_mut().enumerate() {
            *step = self.playing[table].report(step.info.seat, settings, starts);
            if step.is_last() {
                self.restart(table, setup);
            }
        }
    }

    fn play_or_restart(
        &mut self,
        actions: &[Option<Direction>],
        steps: &mut [Step],
        setup: &Setup<P>,
    ) {
        let Setup { settings, observer, starts } = setup;
        for (table, (&action, step)) in actions.iter().zip(&mut *steps).enumerate() {
            if let Some(action) = action {
                step.info.seat = self.playing[table].act(action, observer, settings);
            } else {
                self.restart(table, setup);
                // What the opponent's opening brings is left for the learner's first step.
                let seat = self.playing[table].viewer();
                *step = self.playing[table].report(seat, settings, starts);
            }
        }
        self.let_opponent_reply(settings);
        for ((episode, action), step) in self.playing.iter_mut().zip(actions).zip(steps) {
            if action.is_some() {
                *step = episode.report(step.info.seat, settings, starts);
            }
        }
    }

    /// A game that waits to be restarted has not been set aside yet.
    fn last_ended(&self, table: usize) -> &Episode<P> {
        let playing = &self.playing[table];
        if playing.is_over() { playing } else { &self.finished[table] }
    }

    /// Starts the next game, and sets the last one aside if it has ended.
    #[inline]
    fn restart(&mut self, table: usize, Setup { settings, starts, .. }: &Setup<P>) {
        let episode = &mut self.playing[table];
        if episode.is_over() {
            std::mem::swap(episode, &mut self.finished[table]);
        }
        episode.restart(self.seeds[table].next_seed(), settings, starts, self.opponent.as_ref());
        if let Some(opponent) = &mut self.opponent {
            opponent.start(table, episode.member);
        }
    }

    fn let_opponent_reply(&mut self, settings: &EnvSettings) {
        if let Some(opponent) = &mut self.opponent {
            let_opponent_reply(&mut self.playing, opponent, settings);
        }
    }
}

fn observe_all<P: Observe, E: Element>(
    episodes: &[Box<Episode<P>>],
    observer: &Observer,
    observations: &mut [E],
    masks: &mut [Moves],
) {
    let outputs = observations.chunks_exact_mut(E::len(observer)).zip(masks);
    for (episode, (observation, mask)) in episodes.iter().zip(outputs) {
        observer.write(episode.position(), episode.viewer(), observation);
        *mask = observer.mask(episode.position(), episode.viewer());
    }
}
