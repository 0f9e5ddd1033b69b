//! Children on Windows.
//!
//! Each is put in a job, which the system kills when its handle closes, at the latest when we end.
//! Anonymous pipes cannot be polled here, so a thread serves each.

use std::io::{self, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use win32job::{ExtendedLimitInfo, Job};

use super::{Inbox, Launch, Usage, family};

/// Keeps the console's Ctrl-C from the child.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const QUEUED_CHUNKS: usize = 16;

enum Event {
    Answers(Vec<u8>),
    Printed(Vec<u8>),
}

pub(super) struct Child {
    leader: std::process::Child,
    job: Option<Job>,
    requests: Sender<Vec<u8>>,
    /// An agent must be `Sync`, which a bare receiver is not.
    events: Mutex<Receiver<Event>>,
}

impl Child {
    pub(super) fn spawn(launch: &Launch, folder: Option<&Path>) -> io::Result<Self> {
        // The linker has set the stack.
        let Launch { words, stack_mib: _stack_mib, .. } = launch;
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).creation_flags(CREATE_NEW_PROCESS_GROUP);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut leader = launch.spawn(&mut command, folder)?;
        job.assign_process(leader.as_raw_handle() as isize).inspect_err(|_| _ = leader.kill())?;

        let (requests, queue) = mpsc::channel::<Vec<u8>>();
        let mut input = leader.stdin.take().expect("it is piped");
        let feed = move || queue.iter().try_for_each(|request| input.write_all(&request));
        thread::Builder::new().spawn(feed)?;
        let (sender, events) = mpsc::sync_channel(QUEUED_CHUNKS);
        forward(leader.stdout.take().expect("it is piped"), Event::Answers, sender.clone())?;
        forward(leader.stderr.take().expect("it is piped"), Event::Printed, sender)?;
        Ok(Self { leader, job: Some(job), requests, events: Mutex::new(events) })
    }

    /// Sends `request`, then waits up to `time` for anything to arrive.
    pub(super) fn exchange(&mut self, request: &mut &[u8], inbox: &mut Inbox, time: Duration) {
        if !request.is_empty() {
            _ = self.requests.send(std::mem::take(request).to_vec());
        }
        self.receive(inbox, time);
    }

    /// Takes what is left in the pipes of a process that has ended.
    pub(super) fn drain(&mut self, inbox: &mut Inbox) {
        _ = (0..2 * QUEUED_CHUNKS).all(|_| self.receive(inbox, Duration::from_millis(10)));
    }

    /// Returns whether anything arrived.
    fn receive(&mut self, inbox: &mut Inbox, time: Duration) -> bool {
        match self.events.get_mut().expect("it is never locked").recv_timeout(time) {
            Ok(Event::Answers(bytes)) if bytes.is_empty() => inbox.is_closed = true,
            Ok(Event::Answers(bytes)) => inbox.answers.extend(bytes),
            Ok(Event::Printed(bytes)) => inbox.printed.push(&bytes),
            Err(_) => return false,
        }
        true
    }

    pub(super) fn status(&mut self) -> Option<ExitStatus> {
        self.leader.try_wait().ok().flatten()
    }

    /// What the process and its descendants use.
    pub(super) fn usage(&self) -> io::Result<Usage> {
        let ids = self.job.iter().flat_map(Job::query_process_id_list).flatten();
        Ok(family::usage(ids.map(|id| id as u32)))
    }

    /// Windows has no fork.
    pub(super) fn is_inherited(&self) -> bool {
        false
    }

    pub(super) fn kill(&mut self) {
        self.job = None;
    }
}

/// An exception that nothing handled ends a process with its code, whose top bits are set.
pub(super) fn signal_name(status: ExitStatus) -> Option<String> {
    let code = status.code()? as u32;
    (code >> 28 == 0xc).then(|| format!("exception {code:#x}"))
}

/// Sends the chunks of `pipe`, and then an empty one.
fn forward(
    mut pipe: impl Read + Send + 'static,
    event: fn(Vec<u8>) -> Event,
    sender: SyncSender<Event>,
) -> io::Result<()> {
    thread::Builder::new().spawn(move || {
        let mut chunk = [0; 16 << 10];
        loop {
            let count = pipe.read(&mut chunk).unwrap_or(0);
            if sender.send(event(chunk[..count].to_vec())).is_err() || count == 0 {
                return;
            }
        }
    })?;
    Ok(())
}
