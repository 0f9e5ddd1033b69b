//! The games behind every environment of the package.

use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use snake_arena::agents::OutsideBot;
use snake_arena::env::{
    AnyGame, AnyRules, AnySeat, Direction, Error, Form, GameKind, Seat, derive_seed,
};
use snake_arena::{VERSION, render};

use crate::arrays::{Array, array, empty, fill, flags, vector};
use crate::caller::Caller;
use crate::error::Result;
use crate::forfeits::Forfeits;
use crate::games::{Games, Snapshot, Start, Step, highest, with_batch};
use crate::infos::{Standing, batched};
use crate::player::Player;
use crate::threads::{Workers, thread_count};
use crate::warnings::warn;
use crate::{arguments, sb3, settings};

const MAX_GAMES: u64 = 1 << 16;

type Info<'py> = Bound<'py, PyDict>;
/// Rewards, terminations and truncations.
type Results<'py> = (Array<'py>, Array<'py>, Array<'py>);
/// The program's version, the games, which of them have ended, and why they cannot go on.
type Stored<'py> = (String, Bound<'py, PyBytes>, Vec<bool>, Option<String>);

/// A batch of games. Methods that take `out` write the observations of all games into it.
#[pyclass(module = "snake_arena._native")]
pub struct Engine {
    games: Games,
    /// What the last step brought.
    steps: Vec<Step>,
    rules: AnyRules,
    /// The learner's seat, if it is always the same.
    seat: Option<Seat>,
    /// The games that have reported their ending, and wait to be restarted.
    ended: Vec<bool>,
    /// `None` when the calling thread does the work.
    workers: Option<Workers>,
    /// The opponents that are Python callables.
    caller: Caller,
    has_outside_bot: bool,
    forfeits: Forfeits,
    /// Why the games in progress cannot go on.
    needs_reset: Option<String>,
    /// What it was made from, for its copies.
    arguments: Py<PyTuple>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        game: &str,
        opponent: &Bound<'_, PyAny>,
        count: &Bound<'_, PyAny>,
        threads: &Bound<'_, PyAny>,
        keywords: &Bound<'_, PyDict>,
        max_episode_steps: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let py = keywords.py();
        let arguments = (game, opponent, count, threads, keywords, max_episode_steps);
        let arguments = arguments.into_pyobject(py)?.unbind();
        let kind: GameKind = game.parse()?;
        let mut caller = Caller::new();
        let opponents =
            (!opponent.is_none()).then(|| Player::mix(opponent, &mut caller)).transpose()?;
        let (rules, settings) = settings::read(kind, opponents.is_some(), keywords)?;
        let count = arguments::whole("num_envs", count, 1..=MAX_GAMES)? as usize;
        let threads = thread_count(threads)?;
        let config = settings::with_starts(rules, settings, keywords)?;
        let step_limit = match max_episode_steps {
            none if none.is_none() => u32::MAX,
            steps => arguments::whole("max_episode_steps", steps, 1..=u32::MAX.into())? as u32,
        };
        let has_outside_bot = opponents.iter().flatten().any(|(one, _)| one.is_outside());
        if has_outside_bot && let Some(hint) = OutsideBot::crowding_hint(count) {
            warn::<PyUserWarning>(py, &format!("{hint} (`num_envs`)"))?;
        }

        // A new batch deals its first games at once, and must not wake rayon's global pool for it.
        let mut workers = Workers::new(threads)?;
        let pool = workers.pool()?;
        let start = || Games::start(&config, step_limit, opponents.as_deref(), count);
        let mut games = py.detach(|| pool.install(start))?;
        with_batch!(&mut games, |batch| batch.set_parallel(threads > 1));
        // Nobody attends yet, so a callable is not called before the first `reset`.
        let has_callable = !caller.callables().is_empty();
        games.take_failure().filter(|_| !has_callable).map_or(Ok(()), Err)?;
        let labels = opponents.iter().flatten().map(|(one, _)| one.label().unwrap_or_default());
        Ok(Self {
            steps: games.steps(),
            games,
            rules,
            seat: settings.seat,
            ended: vec![false; count],
            workers: (threads > 1 || has_callable).then_some(workers),
            caller,
            has_outside_bot,
            forfeits: Forfeits::new(labels.map(String::from)),
            needs_reset: has_callable.then(|| "they have not begun".into()),
            arguments,
        })
    }

    #[getter]
    fn observation_shape(&self) -> Vec<usize> {
        self.games.observer().shape().to_vec()
    }

    #[getter]
    fn plane_names(&self) -> Vec<&'static str> {
        self.games.observer().plane_names().to_vec()
    }

    /// What no value of an observation exceeds, unless it is a list of indices.
    #[getter]
    fn highest(&self) -> usize {
        highest(self.games.observer())
    }

    /// The fields of `snake_arena.BoardLayout`, if the observation is a list of indices.
    #[getter]
    fn layout(&self) -> Option<[usize; 5]> {
        let Form::Indices(layout) = self.games.observer().form() else { return None };
        Some([
            layout.slots,
            layout.vocabulary,
            layout.tokens,
            layout.token_len,
            layout.token_vocabulary,
        ])
    }

    #[getter]
    fn actions(&self) -> usize {
        self.rules.kind().actions()
    }

    /// Starts new games where `chosen` is true, from a seed for all or a list with a seed for each.
    /// A game whose seed is `None` is the next of its stream. `positions` has the start of each game.
    fn reset(
        &mut self,
        seed: &Bound<'_, PyAny>,
        positions: Option<Vec<Bound<'_, PyAny>>>,
        chosen: Vec<bool>,
        out: &Array<'_>,
    ) -> Result<()> {
        let starts = positions.map(|positions| self.starts(&positions, &chosen)).transpose()?;
        let seeds = self.seeds(seed)?;
        if !chosen.contains(&false) {
            self.needs_reset = None;
        }
        let seat = self.seat;
        self.run(out, |games, out| {
            for (game, seed) in seeds.into_iter().enumerate().filter(|&(game, _)| chosen[game]) {
                seed.into_iter()
                    .for_each(|seed| with_batch!(&mut *games, |batch| batch.reseed(game, seed)));
            }
            starts.iter().flatten().for_each(|(game, start)| games.start_from(*game, start, seat));
            let dealt: Vec<_> = chosen.iter().map(|&one| one && starts.is_none()).collect();
            with_batch!(games, |batch| batch.restart_into(&dealt, out));
        })?;
        self.ended.iter_mut().zip(chosen).for_each(|(ended, is_chosen)| *ended &= !is_chosen);
        Ok(())
    }

    /// The first game that has ended, and waits to be restarted.
    #[getter]
    fn first_ended(&self) -> Option<usize> {
        self.ended.iter().position(|&ended| ended)
    }

    /// What the last step paid to each seat of each game.
    fn seat_rewards<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let rewards: Vec<_> = self.steps.iter().map(|step| step.rewards).collect();
        array(py, &[self.count(), 2], rewards.as_flattened())
    }

    /// Moves in the only game. Returns the mover's reward, both seats', `terminated` and `truncated`.
    fn play(
        &mut self,
        action: &Bound<'_, PyAny>,
        out: &Array<'_>,
    ) -> Result<(f32, [f32; 2], bool, bool)> {
        let actions =
            vec![Some(arguments::action("action", action, self.rules.kind())?); self.count()];
        self.step_or_restart(&actions, out)?;
        let step = self.steps[0];
        Ok((step.reward, step.rewards, step.terminated, step.truncated))
    }

    /// The seat that moves next in the only game.
    #[getter]
    fn seat(&self) -> usize {
        with_batch!(&self.games, |batch| batch.seat(0).number())
    }

    /// What a seat sees of the only game.
    fn observe<'py>(&self, py: Python<'py>, seat: usize) -> PyResult<Array<'py>> {
        let mut floats = vec![0.0; self.observation_len()];
        self.games.observe(seat, &mut floats);
        array(py, self.games.observer().shape(), &floats)
    }

    /// A seat's `info` of the only game.
    fn info<'py>(&self, py: Python<'py>, seat: usize) -> PyResult<Info<'py>> {
        let end = self.steps[0].end.filter(|_| self.ended[0]);
        let standing = Standing { end, ..self.games.standing(seat) };
        standing.info(py, self.rules.kind(), self.forfeits.reason(0))
    }

    /// Moves in every game but those that ended in the last step, which start anew.
    fn step<'py>(&mut self, actions: &Bound<'py, PyAny>, out: &Array<'py>) -> Result<Results<'py>> {
        let actions = arguments::actions(actions, self.count(), self.rules.kind())?.into_iter();
        let actions = actions.zip(&self.ended).map(|(action, &ended)| (!ended).then_some(action));
        self.step_or_restart(&actions.collect::<Vec<_>>(), out)?;
        Ok(self.results(out.py())?)
    }

    /// Moves in every game, and starts those that end anew at once.
    fn step_and_restart<'py>(
        &mut self,
        actions: &Bound<'py, PyAny>,
        out: &Array<'py>,
    ) -> Result<Results<'py>> {
        self.play_and_restart(actions, out)?;
        Ok(self.results(out.py())?)
    }

    /// Like `step_and_restart`, with the rewards, the endings and a list of each game's `info`.
    fn step_for_sb3<'py>(
        &mut self,
        actions: &Bound<'py, PyAny>,
        out: &Array<'py>,
    ) -> Result<(Array<'py>, Array<'py>, Bound<'py, PyList>)> {
        self.play_and_restart(actions, out)?;
        let (py, steps) = (out.py(), &self.steps);
        Ok((
            vector(py, steps.iter().map(|step| step.reward))?,
            vector(py, steps.iter().map(|step| step.is_last()))?,
            sb3::infos(steps, &self.last_observations(py)?.0, &self.forfeits)?,
        ))
    }

    /// The `info` of all games.
    fn infos<'py>(&self, py: Python<'py>) -> PyResult<Info<'py>> {
        let mut standings = self.games.standings();
        for ((standing, step), &ended) in standings.iter_mut().zip(&self.steps).zip(&self.ended) {
            standing.end = step.end.filter(|_| ended);
        }
        let present = vector(py, standings.iter().map(|_| true))?;
        batched(&standings, &present, self.rules.kind(), &self.forfeits)
    }

    /// For the games that `step_and_restart` restarted: their last observations, and an `info` of
    /// all games that tells of them alone.
    fn endings<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py>, Info<'py>)> {
        let (observations, endings) = self.last_observations(py)?;
        let mut standings = vec![Standing::BLANK; self.count()];
        endings.into_iter().for_each(|(game, standing)| standings[game] = standing);
        let present = vector(py, self.steps.iter().map(|step| step.is_last()))?;
        Ok((observations, batched(&standings, &present, self.rules.kind(), &self.forfeits)?))
    }

    /// The action masks of all games, as booleans.
    fn masks<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let masks = self.games.standings().into_iter().map(|standing| standing.mask);
        let flags = flags::<bool>(masks, self.rules.kind());
        array(py, &[self.count(), self.actions()], &flags)
    }

    /// The position of each game.
    fn positions(&self) -> Vec<Snapshot> {
        (0..self.count()).map(|game| self.games.snapshot(game)).collect()
    }

    /// Each game as an RGB image.
    fn pictures<'py>(&self, py: Python<'py>, cell_size: usize) -> Result<Vec<Array<'py>>> {
        let picture = |game| {
            let image = render(
                &with_batch!(&self.games, |batch| batch.position(game).picture()),
                cell_size,
            )?;
            Ok(array(py, &[image.height, image.width, 3], &image.rgb)?)
        };
        (0..self.count()).map(picture).collect()
    }

    /// Each game as an ASCII board.
    fn texts(&self) -> Vec<String> {
        (0..self.count())
            .map(|game| with_batch!(&self.games, |batch| batch.position(game).to_string()))
            .collect()
    }

    /// Ends the processes of outside bots, and with them the games in progress.
    fn close(&mut self, py: Python<'_>) {
        if self.has_outside_bot {
            py.detach(|| self.games.dismiss_opponents());
            self.needs_reset = Some("`close` stopped their opponents".into());
        }
    }

    /// An opponent may be a method of whatever holds the environment, which makes a cycle.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.caller.callables().iter().try_for_each(|callable| visit.call(callable))?;
        visit.call(&self.arguments)
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Py<PyTuple> {
        self.arguments.clone_ref(py)
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Stored<'py>> {
        if self.has_outside_bot {
            return Err(PyTypeError::new_err(
                "a game against an outside bot cannot be copied or pickled; make a new environment",
            ));
        }
        let games = with_batch!(&self.games, |batch| postcard::to_stdvec(&batch.state()));
        let games = PyBytes::new(py, &games.expect("games are plain data"));
        Ok((VERSION.into(), games, self.ended.clone(), self.needs_reset.clone()))
    }

    fn __setstate__(&mut self, stored: Stored<'_>) -> Result<()> {
        let (version, games, ended, needs_reset) = stored;
        if version != VERSION || ended.len() != self.count() {
            let message =
                format!("snake-arena {version} pickled these games, but this is {VERSION}");
            return Err(Error::Invalid(message).into());
        }
        let pool = self.workers.as_mut().map(Workers::pool).transpose()?;
        let games = games.as_bytes();
        let damaged = |cause| Error::Invalid(format!("the stored games are damaged: {cause}"));
        within(pool, || {
            with_batch!(&mut self.games, |batch| batch
                .restore(postcard::from_bytes(games).map_err(damaged)?))
        })?;
        (self.ended, self.needs_reset) = (ended, needs_reset);
        Ok(())
    }
}

impl Engine {
    fn count(&self) -> usize {
        self.ended.len()
    }

    fn observation_len(&self) -> usize {
        self.games.observer().len()
    }

    /// The number and the start of each game that is `chosen`.
    fn starts(
        &self,
        positions: &[Bound<'_, PyAny>],
        chosen: &[bool],
    ) -> Result<Vec<(usize, Start)>> {
        if positions.len() != self.count() {
            let (given, games) = (positions.len(), self.count());
            let problem = format!("lists {given} positions, but there are {games} games");
            return Err(Error::setting("position", problem).into());
        }
        let games = (0..self.count()).filter(|&game| chosen[game]);
        games.map(|game| Ok((game, Games::read_start(&positions[game], self.rules)?))).collect()
    }

    /// What each game that was just restarted ended on, and its number with how it stood then.
    fn last_observations<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Array<'py>, Vec<(usize, Standing)>)> {
        let (games, len) = (&self.games, self.observation_len());
        let steps = &self.steps;
        let ended: Vec<usize> = (0..steps.len()).filter(|&game| steps[game].is_last()).collect();
        let observations = empty(py, &[&[ended.len()], games.observer().shape()].concat())?;
        let standings = fill(&observations, ended.len() * len, |out| {
            let rows = ended.iter().zip(out.chunks_exact_mut(len));
            rows.map(|(&game, out)| (game, games.ending(game, out))).collect()
        })?;
        Ok((observations, standings))
    }

    fn seeds(&self, seed: &Bound<'_, PyAny>) -> Result<Vec<Option<u64>>> {
        let count = self.count();
        let read =
            |seed: &Bound<'_, PyAny>| (!seed.is_none()).then(|| arguments::seed(seed)).transpose();
        let Ok(seeds) = seed.cast::<PyList>() else {
            let seed = read(seed)?;
            return Ok((0..count as u64).map(|game| Some(derive_seed(seed?, game))).collect());
        };
        if seeds.len() != count {
            let problem = format!("lists {} seeds, but there are {count} games", seeds.len());
            return Err(Error::setting("seed", problem).into());
        }
        seeds.iter().map(|seed| read(&seed)).collect()
    }

    /// Does `work` on the engine's threads, with the GIL released. If we or the machine fail, the
    /// games hold a win that nobody earned, so they are never stepped again.
    fn run(
        &mut self,
        out: &Array<'_>,
        work: impl FnOnce(&mut Games, &mut [f32]) + Send,
    ) -> Result<()> {
        if let Some(cause) = &self.needs_reset {
            let message = format!("the games cannot go on, because {cause}; call `reset`");
            return Err(PyRuntimeError::new_err(message).into());
        }
        let len = self.count() * self.observation_len();
        let pool = self.workers.as_mut().map(Workers::pool).transpose()?;
        let (games, caller) = (&mut self.games, &self.caller);
        let attended = fill(out, len, |out| match pool {
            Some(pool) if !caller.callables().is_empty() => {
                caller.attend(pool, || work(games, out))
            }
            _ => {
                within(pool, || work(games, out));
                Ok(())
            }
        })?;
        self.steps = self.games.steps();
        let (cause, exception) = match (attended, self.games.take_failure()) {
            (Ok(()), None) => return Ok(()),
            (Ok(()), Some(failure)) => (format!("of a failure ({failure})"), failure.into()),
            (Err(raised), _) => ("an exception cut a step short".into(), raised),
        };
        self.games.dismiss_opponents();
        self.needs_reset = Some(cause);
        Err(exception)
    }

    fn play_and_restart(&mut self, actions: &Bound<'_, PyAny>, out: &Array<'_>) -> Result<()> {
        let actions = arguments::actions(actions, self.count(), self.rules.kind())?;
        self.run(out, |games, out| with_batch!(games, |batch| _ = batch.step_into(&actions, out)))?;
        self.report_forfeits(out.py(), true)
    }

    fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &Array<'_>) -> Result<()> {
        self.run(out, |games, out| {
            with_batch!(games, |batch| _ = batch.step_or_restart(actions, out))
        })?;
        for (ended, step) in self.ended.iter_mut().zip(&self.steps) {
            *ended = step.is_last();
        }
        self.report_forfeits(out.py(), false)
    }

    fn report_forfeits(&mut self, py: Python<'_>, are_restarted: bool) -> Result<()> {
        let forfeited = self.games.forfeited(are_restarted);
        if let Err(dead) = self.forfeits.count(&self.steps, forfeited) {
            self.games.dismiss_opponents();
            self.needs_reset = Some("an opponent no longer plays".into());
            return Err(dead.into());
        }
        Ok(self.forfeits.warn(py, &self.steps)?)
    }

    fn results<'py>(&self, py: Python<'py>) -> PyResult<Results<'py>> {
        let steps = &self.steps;
        Ok((
            vector(py, steps.iter().map(|step| step.reward))?,
            vector(py, steps.iter().map(|step| step.terminated))?,
            vector(py, steps.iter().map(|step| step.truncated))?,
        ))
    }
}

fn within<R: Send>(pool: Option<&rayon::ThreadPool>, work: impl FnOnce() -> R + Send) -> R {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
