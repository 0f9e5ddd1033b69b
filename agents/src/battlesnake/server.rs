//! Anyone's Battlesnake server as an agent.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use serde_json::Value;
use snake_env::battlesnake::api::Request;
use snake_env::input::without_secrets;
use snake_env::{Answers, Battlesnake, Direction, Error, GameState, Rng};

use super::client::{Client, Failure};
use crate::{Agent, AgentStyle, Forfeit, Limits};

/// A server that misses this many moves in a row no longer plays. No snake survives as many.
const MAX_MISSES: u32 = 25;
const MAX_SHOUT_CHARS: usize = 256;

/// Keeps our ids apart from those of other processes that play the same server.
static ID_PREFIX: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));

/// A bot at a URL, which gets the requests that the official engine sends.
///
/// After a late or invalid answer its snake repeats its last move. A server that is gone, or that
/// keeps failing, stops the games with a [`Forfeit::machine`].
pub struct Server {
    shared: Arc<Shared>,
    /// The latest request of the game in progress.
    latest: Option<Request>,
    answers: Answers,
}

struct Shared {
    name: String,
    client: Client,
    misses_in_a_row: AtomicU32,
    has_moved: AtomicBool,
    /// The request with which those misses began.
    first_missed: Mutex<String>,
}

impl Server {
    /// Waits for the server at `url` for the `start_time` of `limits`. Their `move_time` is the
    /// timeout that it is told. It never has more than `at_once` of our requests under way.
    pub fn connect(url: &str, limits: Limits, at_once: usize) -> Result<Self, Error> {
        limits.validate()?;
        let client = Client::new(url, limits.move_time, at_once.max(1))?;
        client.greet(limits.start_time)?;
        let (misses_in_a_row, has_moved, first_missed) = Default::default();
        Ok(Self::of(Arc::new(Shared {
            name: without_secrets(url),
            client,
            misses_in_a_row,
            has_moved,
            first_missed,
        })))
    }

    fn of(shared: Arc<Shared>) -> Self {
        Self { shared, latest: None, answers: Answers::default() }
    }

    /// The request for `board`, with what the last one's answer left in `you`.
    fn request(&mut self, board: &Battlesnake) -> Request {
        let mut request = board.request(board.viewer(), &[]);
        request.game.id = format!("{:016x}-{}", *ID_PREFIX, request.game.id);
        request.game.timeout = self.shared.client.timeout.as_millis() as u32;
        let (you, before) = (request.you.id.clone(), self.latest.take().map(|latest| latest.you));
        for snake in request.board.snakes.iter_mut().chain([&mut request.you]) {
            if let Some(before) = before.as_ref().filter(|_| snake.id == you) {
                (snake.latency, snake.shout) = (before.latency.clone(), before.shout.clone());
                if !board.is_living(board.viewer()) {
                    snake.body = [&[snake.head], &before.body[..before.body.len() - 1]].concat();
                    snake.body.resize(snake.length, snake.body[snake.body.len() - 1]);
                }
            }
            snake.id = format!("{}-{}", request.game.id, snake.id);
        }
        request
    }

    fn post(&self, name: &str, request: &Request) -> (Result<Value, Failure>, std::time::Duration) {
        self.shared.client.post(name, &serde_json::to_vec(request).expect("it is plain data"))
    }

    fn failure(&self, what: impl std::fmt::Display) -> Forfeit {
        let request = self.shared.first_missed.lock().unwrap_or_else(PoisonError::into_inner);
        Forfeit::machine(format!(
            "the server {} {what}, so there is no score. That began with this request:\n{request}",
            self.shared.name
        ))
    }

    /// Counts a miss of `request`, and returns how many that makes in a row.
    fn miss(&self, request: &Request) -> u32 {
        let before = self.shared.misses_in_a_row.fetch_add(1, Relaxed);
        if before == 0 {
            *self.shared.first_missed.lock().unwrap_or_else(PoisonError::into_inner) =
                serde_json::json!(request).to_string();
        }
        before + 1
    }
}

impl Agent<Battlesnake> for Server {
    fn choose(&mut self, board: &Battlesnake, _: &mut Rng) -> Result<Direction, Forfeit> {
        let is_first = self.latest.is_none();
        let mut request = self.request(board);
        if is_first {
            _ = self.post("start", &request);
        }
        let ((answer, time), timeout) = (self.post("move", &request), self.shared.client.timeout);
        request.you.latency = time.as_millis().to_string();
        request.you.shout.clear();
        *self.answers.times.entry((time.as_micros() / 100) as u32).or_default() += 1;
        let direction = match answer {
            Err(absent @ Failure::Absent(_)) => {
                self.miss(&request);
                return Err(self.failure(absent));
            }
            _ if time > timeout => Err(format!("took longer than {timeout:?}")),
            Err(bad) => Err(bad.to_string()),
            Ok(answer) => {
                request.you.shout = answer["shout"]
                    .as_str()
                    .unwrap_or_default()
                    .chars()
                    .take(MAX_SHOUT_CHARS)
                    .collect();
                let word = answer["move"].as_str().unwrap_or_default();
                let named = Direction::STRAIGHT
                    .into_iter()
                    .find(|way| way.to_string().eq_ignore_ascii_case(word));
                named.ok_or_else(|| "named no `move` of up, down, left and right".into())
            }
        };
        let misses = if direction.is_ok() { 0 } else { self.miss(&request) };
        self.latest = Some(request);
        match direction {
            Ok(direction) => {
                self.shared.misses_in_a_row.store(0, Relaxed);
                self.shared.has_moved.store(true, Relaxed);
                Ok(direction)
            }
            Err(miss) if misses >= MAX_MISSES => {
                Err(self
                    .failure(format!("has missed {MAX_MISSES} moves in a row (at last it {miss})")))
            }
            Err(miss) => {
                *(if time > timeout {
                    &mut self.answers.late
                } else {
                    &mut self.answers.invalid
                }) += 1;
                self.answers.last_miss = miss;
                Ok(board.snake(board.viewer()).heading)
            }
        }
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Outside
    }

    fn end_game(&mut self, end: &Battlesnake) -> Result<Option<Answers>, Forfeit> {
        if self.latest.is_none() {
            return Ok(None);
        }
        let request = self.request(end);
        _ = self.post("end", &request);
        match self.shared.has_moved.load(Relaxed) {
            true => Ok(Some(std::mem::take(&mut self.answers))),
            false => Err(self
                .failure(format!("has missed every move (at last it {})", self.answers.last_miss))),
        }
    }
}

impl Clone for Server {
    fn clone(&self) -> Self {
        Self::of(self.shared.clone())
    }
}

/// A game that is broken off gets its `/end` too, unless the server has stopped playing.
impl Drop for Server {
    fn drop(&mut self) {
        if let Some(latest) =
            self.latest.as_ref().filter(|_| self.shared.misses_in_a_row.load(Relaxed) < MAX_MISSES)
        {
            _ = self.post("end", latest);
        }
    }
}
