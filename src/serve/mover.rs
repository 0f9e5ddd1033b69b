//! From a request to a move, in time.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use snake_agents::battlesnake::safe_move;
use snake_env::battlesnake::api::Request;
use snake_env::{BattlesnakeRules, Direction, GameState, Rng};

use super::Serving;

/// A request's own timeout counts within these bounds, so that none can keep the machine busy.
const TIMEOUTS: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(5));
/// How long a thread may still wait for a core, for each other thread that shares it.
const TIME_SLICE: Duration = Duration::from_millis(4);
/// Beyond this many moves at once for each core, searches stop at once.
const SEARCHES_PER_CORE: u32 = 8;
const MAX_LATE_ANSWERS: usize = 4096;
const MAX_NOTES: usize = 32;
const MAX_NOTE_CHARS: usize = 200;

pub(super) struct Mover {
    pub(super) serving: Serving,
    cores: u32,
    thinking: AtomicU32,
    /// The latest answers that came late, each by a hash of its game and its snake.
    late: Mutex<VecDeque<u64>>,
    hasher: RandomState,
    notes: Mutex<BTreeSet<String>>,
}

impl Mover {
    pub(super) fn new(serving: Serving) -> Self {
        let (thinking, late, hasher, notes) = Default::default();
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        Self { serving, cores, thinking, late, hasher, notes }
    }

    /// The time within which `request` must be answered. Each late answer in its game takes a fifth
    /// of the timeout off that.
    pub(super) fn time_for(&self, request: &Request) -> Duration {
        let timeout =
            Duration::from_millis(request.game.timeout.into()).clamp(TIMEOUTS.0, TIMEOUTS.1);
        let (snake, mut late) =
            (self.hasher.hash_one((&request.game.id, &request.you.id)), lock(&self.late));
        if request.you.latency.parse().is_ok_and(|took: f64| took >= request.game.timeout.into()) {
            late.truncate(MAX_LATE_ANSWERS - 1);
            late.push_front(snake);
        }
        let extra = timeout / 5 * late.iter().filter(|&&one| one == snake).count() as u32;
        timeout.saturating_sub(self.serving.latency.min(timeout / 2) + extra).max(timeout / 10)
    }

    /// The agent's move, or a safe one where the agent cannot play.
    pub(super) fn choose(&self, request: &Request, deadline: Instant) -> Direction {
        // The official command line asks the winner for one more move.
        if request.board.snakes.len() < 2 {
            return safe_move(request);
        }
        self.ask_agent(request, deadline).unwrap_or_else(|why| {
            self.note(format!("a game gets safe moves that are not the agent's, since {why}"));
            safe_move(request)
        })
    }

    fn ask_agent(&self, request: &Request, deadline: Instant) -> Result<Direction, String> {
        let board = request.position(None).map_err(|why| why.to_string())?;
        let (Serving { trained_for, only_size, .. }, &BattlesnakeRules { mode, size, .. }) =
            (&self.serving, board.rules());
        if let Some(own) = only_size.filter(|&own| own != size) {
            return Err(format!(
                "the agent reads only a board of {own}×{own}, and it has {size}×{size}"
            ));
        }
        let is_trained = trained_for.is_empty()
            || trained_for.iter().any(|rules| (rules.mode, rules.size) == (mode, size));
        let novelty = match request.other_map() {
            Some(map) => Some(format!("the map {map:?}")),
            None => (!is_trained).then(|| format!("{} on {size}×{size}", mode.name())),
        };
        novelty.iter().for_each(|what| {
            self.note(format!("the agent does not know {what}; it plays its best safe move"))
        });

        // A hash with a secret key, so that no rival can tell what the agent will draw.
        let mut rng =
            Rng::new(self.hasher.hash_one((&request.game.id, &request.you.id, request.turn)));
        let slack =
            deadline.saturating_duration_since(Instant::now()) / 25 + Duration::from_millis(2);
        let is_due = || {
            let sharing = (self.thinking.load(Relaxed) - 1) / self.cores;
            // Otherwise the thread that answers, and other searches that are due, wait for whole time slices.
            std::thread::yield_now();
            sharing >= SEARCHES_PER_CORE
                || Instant::now() + slack + TIME_SLICE * sharing >= deadline
        };
        self.thinking.fetch_add(1, Relaxed);
        let choice = self.serving.agent.clone().choose_until(&board, &mut rng, &is_due);
        self.thinking.fetch_sub(1, Relaxed);
        let choice = choice.map_err(|why| format!("the agent failed: {why}"))?.sideways();
        let safe = board.safe_moves(board.viewer());
        Ok(if novelty.is_none() || safe.contains(choice) || safe.is_empty() {
            choice
        } else {
            safe_move(request)
        })
    }

    /// Warns of something once.
    pub(super) fn note(&self, message: String) {
        let (message, mut notes) =
            (message.chars().take(MAX_NOTE_CHARS).collect::<String>(), lock(&self.notes));
        if notes.len() < MAX_NOTES && notes.insert(message.clone()) {
            log::warn!("{message}");
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
