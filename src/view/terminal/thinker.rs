//! An agent on a thread of its own, so that the screen stays alive while it thinks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::{Result, bail};
use snake_agents::{Agent, Forfeit};
use snake_env::{Direction, Position, Rng};

const STACK_SIZE: usize = 8 << 20;
/// Long enough that a quick agent answers before the next frame is drawn.
const ANSWER_WAIT: Duration = Duration::from_millis(4);
/// How long an agent may take to wind up: an idle one, and one that is still thinking.
const IDLE_GRACE: Duration = Duration::from_secs(5);
const BUSY_GRACE: Duration = Duration::from_millis(300);

/// One agent's part in one game.
pub struct Thinker<P> {
    questions: Sender<P>,
    answers: Receiver<Result<Direction, Forfeit>>,
    output: Receiver<String>,
    pub is_thinking: bool,
    is_dismissed: Arc<AtomicBool>,
}

impl<P: Position> Thinker<P> {
    pub fn start(mut agent: Box<dyn Agent<P>>, mut rng: Rng) -> Result<Self> {
        let (questions, inbox) = mpsc::channel();
        let (reply, answers) = mpsc::channel();
        let (farewell, output) = mpsc::channel();
        let is_dismissed = Arc::new(AtomicBool::new(false));
        let dismissal = is_dismissed.clone();
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
            let should_stop = || dismissal.load(Ordering::Relaxed);
            for position in inbox {
                if let Some(answer) = agent.choose_or_stop(&position, &mut rng, &should_stop) {
                    _ = reply.send(answer);
                }
            }
            let printed = agent.take_output();
            // An outside bot's process must be gone before the program is told that it may exit.
            drop(agent);
            _ = farewell.send(printed);
        })?;
        Ok(Self { questions, answers, output, is_thinking: false, is_dismissed })
    }

    /// Its answer to `position`. Until there is one, ask again with the same position.
    pub fn answer(&mut self, position: &P) -> Result<Option<Result<Direction, Forfeit>>> {
        if !self.is_thinking {
            _ = self.questions.send(position.clone());
        }
        let answer = match self.answers.recv_timeout(ANSWER_WAIT) {
            Err(RecvTimeoutError::Disconnected) => bail!("the {} agent panicked", position.mover()),
            answer => answer.ok(),
        };
        self.is_thinking = answer.is_none();
        if let Some(Err(forfeit)) = &answer
            && let Some(failure) = forfeit.failure()
        {
            bail!(failure);
        }
        Ok(answer)
    }

    /// Ends its game, and returns what it printed.
    pub fn finish(self) -> String {
        self.is_dismissed.store(true, Ordering::Relaxed);
        drop(self.questions);
        let grace = if self.is_thinking { BUSY_GRACE } else { IDLE_GRACE };
        self.output.recv_timeout(grace).unwrap_or_default()
    }
}
