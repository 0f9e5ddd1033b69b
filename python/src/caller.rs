//! The way back from the threads that play to the Python thread that started them.
//!
//! Games run on many threads, but a callable only ever runs on the calling thread: that is where
//! Ctrl-C arrives, and where contexts such as `torch.no_grad()` hold.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::error::Result;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

type Errand = Box<dyn FnOnce(&Bound<'_, PyAny>) -> Result<()> + Send>;

enum Message {
    /// Something to do with the callable of this number.
    Call(usize, Errand),
    Done,
}

/// Python's callables, and the calls to them that wait.
pub struct Caller {
    callables: Vec<Py<PyAny>>,
    sender: Sender<Message>,
    messages: Mutex<Receiver<Message>>,
    /// True during [`Caller::attend`], until an exception is raised.
    is_listening: Arc<AtomicBool>,
}

/// One callable of a [`Caller`], for use on any thread.
#[derive(Clone)]
pub struct Callback {
    number: usize,
    sender: Sender<Message>,
    is_listening: Arc<AtomicBool>,
}

impl Caller {
    pub fn new() -> Self {
        let (sender, messages) = channel();
        let (callables, is_listening) = Default::default();
        Self { callables, sender, messages: Mutex::new(messages), is_listening }
    }

    pub fn register(&mut self, callable: &Bound<'_, PyAny>) -> Callback {
        self.callables.push(callable.clone().unbind());
        Callback {
            number: self.callables.len() - 1,
            sender: self.sender.clone(),
            is_listening: self.is_listening.clone(),
        }
    }

    pub fn callables(&self) -> &[Py<PyAny>] {
        &self.callables
    }

    /// Whether the work should stop, because a callable or a signal's handler has raised.
    pub fn wants_to_stop(&self) -> bool {
        !self.is_listening.load(Relaxed)
    }

    /// Does `work` on `pool`, while this thread runs the callables and looks out for signals. An
    /// exception is returned once `work` has ended. The GIL must be released.
    pub fn attend<R: Send>(&self, pool: &ThreadPool, work: impl FnOnce() -> R + Send) -> Result<R> {
        let mut result = None;
        self.is_listening.store(true, Relaxed);
        let served = pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _guard = DoneGuard(&self.sender);
                result = Some(work());
            });
            self.serve()
        });
        self.is_listening.store(false, Relaxed);
        served.map(|()| result.expect("the scope waits for the work"))
    }

    fn serve(&self) -> Result<()> {
        let messages = self.messages.lock().expect("no errand panics");
        let mut served = Ok(());
        loop {
            let call = match messages.recv_timeout(PATIENCE) {
                Ok(Message::Done) => return served,
                Ok(Message::Call(number, errand)) => Some((&self.callables[number], errand)),
                Err(_) => None,
            };
            served = served.and_then(|()| {
                Python::attach(|py| {
                    py.check_signals()?;
                    call.map_or(Ok(()), |(callable, errand)| errand(callable.bind(py)))
                })
            });
            self.is_listening.store(served.is_ok(), Relaxed);
        }
    }
}

impl Callback {
    /// Waits while the calling thread shows `errand` the callable. It gives `None` if that raises,
    /// or if nobody attends.
    pub fn call<R: Send + 'static>(
        &self,
        errand: impl FnOnce(&Bound<'_, PyAny>) -> Result<R> + Send + 'static,
    ) -> Option<R> {
        if !self.is_listening.load(Relaxed) {
            return None;
        }
        let (reply, replies) = channel();
        let errand: Errand =
            Box::new(move |callable| errand(callable).map(|answer| _ = reply.send(answer)));
        self.sender.send(Message::Call(self.number, errand)).ok()?;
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
