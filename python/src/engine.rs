//! The games behind every environment of the package.

use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use snake_arena::agents::OutsideBot;
use snake_arena::env::{Direction, Error, GameKind, Seat, derive_seed};
use snake_arena::{VERSION, render};

use crate::arrays::{Array, array, fill, flags, vector};
use crate::error::Result;
use crate::forfeits::Forfeits;
use crate::games::{self, Games};
use crate::infos::{Standing, batched};
use crate::threads::{Workers, thread_count};
use crate::warnings::warn;
use crate::{arguments, settings};

const MAX_GAMES: u64 = 1 << 16;

type Info<'py> = Bound<'py, PyDict>;
/// Rewards, terminations and truncations.
type Results<'py> = (Array<'py>, Array<'py>, Array<'py>);
/// The program's version, the games, and which of them have ended.
type Stored<'py> = (String, Bound<'py, PyBytes>, Vec<bool>);

/// A batch of games. Methods that take `out` write the observations of all games into it.
#[pyclass(module = "snake_arena._native")]
pub struct Engine {
    games: Box<dyn Games>,
    kind: GameKind,
    /// The games that have reported their ending, and wait to be restarted.
    ended: Vec<bool>,
    /// `None` when the calling thread does the work.
    workers: Option<Workers>,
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
    ) -> Result<Self> {
        let py = keywords.py();
        let arguments = (game, opponent, count, threads, keywords).into_pyobject(py)?.unbind();
        let kind: GameKind = game.parse()?;
        let opponents = (!opponent.is_none()).then(|| settings::opponents(opponent)).transpose()?;
        let (rules, settings) = settings::read(kind, opponents.is_some(), keywords)?;
        let count = arguments::whole("num_envs", count, 1..=MAX_GAMES)? as usize;
        let threads = thread_count(threads)?;
        let has_outside_bot = opponents.iter().flatten().any(|(spec, _)| spec.is_outside());
        if has_outside_bot && let Some(hint) = OutsideBot::crowding_hint(count) {
            warn::<PyUserWarning>(py, &format!("{hint} (`num_envs`)"))?;
        }

        // A new batch deals its first games at once, and must not wake rayon's global pool for it.
        let mut workers = Workers::new(threads)?;
        let pool = workers.pool()?;
        let start = || games::start(rules, settings, opponents.as_deref(), count, threads > 1);
        Ok(Self {
            games: py.detach(|| pool.install(start))?,
            kind,
            ended: vec![false; count],
            workers: (threads > 1).then_some(workers),
            has_outside_bot,
            forfeits: Forfeits::new(
                opponents.iter().flatten().map(|(spec, _)| spec.label().into()),
            ),
            needs_reset: None,
            arguments,
        })
    }

    #[getter]
    fn observation_shape(&self) -> Vec<usize> {
        self.games.observation_shape().to_vec()
    }

    #[getter]
    fn actions(&self) -> usize {
        self.kind.actions()
    }

    /// Starts new games, from a seed for all or a list with a seed for each. A game whose seed is
    /// `None` is the next of its stream.
    fn reset(&mut self, seed: &Bound<'_, PyAny>, out: &Array<'_>) -> Result<()> {
        for (game, seed) in self.seeds(seed)?.into_iter().enumerate() {
            if let Some(seed) = seed {
                self.games.reseed(game, seed);
            }
        }
        self.needs_reset = None;
        self.step_or_restart(&vec![None; self.count()], out)
    }

    /// Moves in the only game. Returns each seat's reward, `terminated` and `truncated`.
    fn play(
        &mut self,
        action: &Bound<'_, PyAny>,
        out: &Array<'_>,
    ) -> Result<([f32; 2], bool, bool)> {
        let actions = vec![Some(arguments::action(action, self.kind)?); self.count()];
        self.step_or_restart(&actions, out)?;
        let step = self.games.steps()[0];
        Ok((step.info.rewards, step.terminated, step.truncated))
    }

    /// The seat that moves next in the only game.
    #[getter]
    fn seat(&self) -> usize {
        self.games.seat(0).index()
    }

    /// What a seat sees of the only game.
    fn observe<'py>(&self, py: Python<'py>, seat: usize) -> PyResult<Array<'py>> {
        let mut floats = vec![0.0; self.observation_len()];
        self.games.observe(0, Seat::BOTH[seat % 2], &mut floats);
        array(py, self.games.observation_shape(), &floats)
    }

    /// A seat's `info` of the only game.
    fn info<'py>(&self, py: Python<'py>, seat: usize) -> PyResult<Info<'py>> {
        let outcome = self.games.steps()[0].info.outcome.filter(|_| self.ended[0]);
        Standing { outcome, ..self.games.standing(0, Seat::BOTH[seat % 2]) }.info(
            py,
            self.kind,
            self.forfeits.reason(0),
        )
    }

    /// Moves in every game but those that ended in the last step, which start anew.
    fn step<'py>(&mut self, actions: &Bound<'py, PyAny>, out: &Array<'py>) -> Result<Results<'py>> {
        let actions = arguments::actions(actions, self.count(), self.kind)?.into_iter();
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
        let actions = arguments::actions(actions, self.count(), self.kind)?;
        self.run(out, |games, out| games.step_into(&actions, out))?;
        self.forfeits.report(out.py(), &self.games.forfeited(true))?;
        Ok(self.results(out.py())?)
    }

    /// The `info` of all games.
    fn infos<'py>(&self, py: Python<'py>) -> PyResult<Info<'py>> {
        let mut standings = self.games.standings();
        for ((standing, step), &ended) in
            standings.iter_mut().zip(self.games.steps()).zip(&self.ended)
        {
            standing.outcome = step.info.outcome.filter(|_| ended);
        }
        batched(&standings, &vector(py, standings.iter().map(|_| true))?, self.kind, &self.forfeits)
    }

    /// For the games that `step_and_restart` restarted: their numbers, their last observations, and
    /// an `info` of all games that tells of them alone.
    fn endings<'py>(&self, py: Python<'py>) -> PyResult<(Vec<usize>, Array<'py>, Info<'py>)> {
        let (steps, len) = (self.games.steps(), self.observation_len());
        let ended: Vec<usize> = (0..steps.len()).filter(|&game| steps[game].is_last()).collect();
        let mut floats = vec![0.0; ended.len() * len];
        let mut standings = vec![Standing::BLANK; steps.len()];
        for (&game, out) in ended.iter().zip(floats.chunks_exact_mut(len)) {
            standings[game] = self.games.ending(game, out);
        }
        let shape = [&[ended.len()], self.games.observation_shape()].concat();
        let present = vector(py, steps.iter().map(|step| step.is_last()))?;
        Ok((
            ended,
            array(py, &shape, &floats)?,
            batched(&standings, &present, self.kind, &self.forfeits)?,
        ))
    }

    /// The action masks of all games, as booleans.
    fn masks<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let masks = self.games.standings().into_iter().map(|standing| standing.mask);
        array(py, &[self.count(), self.kind.actions()], &flags::<bool>(masks, self.kind))
    }

    /// Each game as an RGB image.
    fn pictures<'py>(&self, py: Python<'py>, cell_size: usize) -> Result<Vec<Array<'py>>> {
        let picture = |game| {
            let image = render(&self.games.scene(game), cell_size)?;
            Ok(array(py, &[image.height, image.width, 3], &image.rgb)?)
        };
        (0..self.count()).map(picture).collect()
    }

    /// Each game as an ASCII board.
    fn texts(&self) -> Vec<String> {
        (0..self.count()).map(|game| self.games.text(game)).collect()
    }

    /// Ends the processes of outside bots, and with them the games in progress.
    fn close(&mut self, py: Python<'_>) {
        if self.has_outside_bot {
            py.detach(|| self.games.dismiss_opponents());
            self.needs_reset = Some("`close` stopped their opponents".into());
        }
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
        Ok((VERSION.into(), PyBytes::new(py, &self.games.store()), self.ended.clone()))
    }

    fn __setstate__(&mut self, stored: Stored<'_>) -> Result<()> {
        let (version, games, ended) = stored;
        if version != VERSION || ended.len() != self.count() {
            let message =
                format!("snake-arena {version} pickled these games, but this is {VERSION}");
            return Err(Error::Invalid(message).into());
        }
        let pool = self.workers.as_mut().map(Workers::pool).transpose()?;
        let games = games.as_bytes();
        within(pool, || self.games.restore(games))?;
        self.ended = ended;
        Ok(())
    }
}

impl Engine {
    fn count(&self) -> usize {
        self.ended.len()
    }

    fn observation_len(&self) -> usize {
        self.games.observation_shape().iter().product()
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
        work: impl FnOnce(&mut dyn Games, &mut [f32]) + Send,
    ) -> Result<()> {
        if let Some(cause) = &self.needs_reset {
            let message = format!("the games cannot go on, because {cause}; call `reset`");
            return Err(PyRuntimeError::new_err(message).into());
        }
        let len = self.count() * self.observation_len();
        let pool = self.workers.as_mut().map(Workers::pool).transpose()?;
        let games = &mut *self.games;
        fill(out, len, |out| within(pool, || work(games, out)))?;
        let Some(failure) = self.games.take_failure() else { return Ok(()) };
        self.games.dismiss_opponents();
        self.needs_reset = Some(format!("of a failure ({failure})"));
        Err(failure.into())
    }

    fn step_or_restart(&mut self, actions: &[Option<Direction>], out: &Array<'_>) -> Result<()> {
        self.run(out, |games, out| games.step_or_restart(actions, out))?;
        for (ended, step) in self.ended.iter_mut().zip(self.games.steps()) {
            *ended = step.is_last();
        }
        Ok(self.forfeits.report(out.py(), &self.games.forfeited(false))?)
    }

    fn results<'py>(&self, py: Python<'py>) -> PyResult<Results<'py>> {
        let steps = || self.games.steps().iter();
        Ok((
            vector(py, steps().map(|step| step.reward))?,
            vector(py, steps().map(|step| step.terminated))?,
            vector(py, steps().map(|step| step.truncated))?,
        ))
    }
}

fn within<R: Send>(pool: Option<&rayon::ThreadPool>, work: impl FnOnce() -> R + Send) -> R {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
