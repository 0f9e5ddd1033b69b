//! The way back from the threads that play to the Python thread that started them.
//!
//! Games run on many threads, but a callable only ever runs on the calling thread: that is where
//! Ctrl-C arrives, and where contexts such as `torch.no_grad()` hold.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::error::Result;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

/// How things stand, from good to bad. Ctrl-C and `SystemExit` only interrupt, the first time.
const LISTENING: u8 = 0;
const INTERRUPTED: u8 = 1;
const DEAF: u8 = 2;

type Errand = Box<dyn FnOnce(&Bound<'_, PyAny>) -> Result<()> + Send>;

enum Message {
    /// Something to do with the callable of this number, unless things are worse than this.
    Call(usize, u8, Errand),
    Done,
}

/// Python's callables, and the calls to them that wait.
pub struct Caller {
    callables: Vec<Py<PyAny>>,
    sender: Sender<Message>,
    messages: Mutex<Receiver<Message>>,
    /// It listens during [`Caller::attend`], until an exception is raised.
    state: Arc<AtomicU8>,
}

/// One callable of a [`Caller`], for use on any thread.
#[derive(Clone)]
pub struct Callback {
    number: usize,
    sender: Sender<Message>,
    state: Arc<AtomicU8>,
    /// The worst state in which it is still called.
    worst: u8,
}

impl Caller {
    pub fn new() -> Self {
        let (sender, messages) = channel();
        Self {
            callables: Vec::new(),
            sender,
            messages: messages.into(),
            state: Arc::new(DEAF.into()),
        }
    }

    pub fn register(&mut self, callable: &Bound<'_, PyAny>) -> Callback {
        self.callables.push(callable.clone().unbind());
        Callback {
            number: self.callables.len() - 1,
            sender: self.sender.clone(),
            state: self.state.clone(),
            worst: LISTENING,
        }
    }

    pub fn callables(&self) -> &[Py<PyAny>] {
        &self.callables
    }

    /// Whether the work should stop, because a callable or a signal's handler has raised.
    pub fn wants_to_stop(&self) -> bool {
        self.state.load(Relaxed) != LISTENING
    }

    /// Does `work` on `pool`, while this thread runs the callables and looks out for signals. An
    /// exception is returned once `work` has ended. The GIL must be released.
    pub fn attend<R: Send>(&self, pool: &ThreadPool, work: impl FnOnce() -> R + Send) -> Result<R> {
        let mut result = None;
        self.state.store(LISTENING, Relaxed);
        let served = pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _guard = DoneGuard(&self.sender);
                result = Some(work());
            });
            self.serve()
        });
        self.state.store(DEAF, Relaxed);
        served.map(|()| result.expect("the scope waits for the work"))
    }

    fn serve(&self) -> Result<()> {
        let messages = self.messages.lock().expect("no errand panics");
        let mut served = Ok(());
        let mut attempt = |worst, task: Box<dyn FnOnce(Python<'_>) -> Result<()> + '_>| {
            let state = self.state.load(Relaxed);
            Python::attach(|py| {
                let Some(Err(raised)) = (state <= worst).then(|| task(py)) else { return };
                let raised = PyErr::from(raised);
                let interrupts = state == LISTENING && !raised.is_instance_of::<PyException>(py);
                self.state.store(if interrupts { INTERRUPTED } else { DEAF }, Relaxed);
                if state == LISTENING {
                    served = Err(raised.into());
                }
            });
        };
        loop {
            let message = messages.recv_timeout(PATIENCE);
            if let Ok(Message::Done) = message {
                return served;
            }
            attempt(INTERRUPTED, Box::new(|py| Ok(py.check_signals()?)));
            if let Ok(Message::Call(number, worst, errand)) = message {
                attempt(worst, Box::new(|py| errand(self.callables[number].bind(py))));
            }
        }
    }
}

impl Callback {
    /// It is still called after Ctrl-C, so that a run can finish its round and be saved.
    pub fn outlasting_interrupts(self) -> Self {
        Self { worst: INTERRUPTED, ..self }
    }

    /// Waits while the calling thread shows `errand` the callable. It gives `None` if that raises,
    /// or if nobody attends.
    pub fn call<R: Send + 'static>(
        &self,
        errand: impl FnOnce(&Bound<'_, PyAny>) -> Result<R> + Send + 'static,
    ) -> Option<R> {
        if self.state.load(Relaxed) > self.worst {
            return None;
        }
        let (reply, replies) = channel();
        let errand: Errand =
            Box::new(move |callable| errand(callable).map(|answer| _ = reply.send(answer)));
        self.sender.send(Message::Call(self.number, self.worst, errand)).ok()?;
        replies.recv().ok()
    }
}

/// Tells the calling thread that the work is over, even if it panicked.
struct DoneGuard<'a>(&'a Sender<Message>);

impl Drop for DoneGuard<'_> {
    fn drop(&mut self) {
        _ = self.0.send(Message::Done);
    }
}
