//! Runs work side by side, without letting their threads fall asleep between passes.
//!
//! A pass takes about a millisecond. Rayon parks a thread after a few dozen idle microseconds, and
//! waking it can cost a good part of a pass, most of all on a virtual machine.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rayon::Yield;
use rayon::prelude::*;

/// After this long, a waiting thread is left to sleep.
const PATIENCE: Duration = Duration::from_millis(1);

/// The jobs that only keep a thread awake. One may run inside another, so they must not pile up.
static WAITING: AtomicUsize = AtomicUsize::new(0);

/// What `work` makes of each shard or piece, in their order.
pub(super) fn side_by_side<Shard, Output: Send>(
    shards: impl IndexedParallelIterator<Item = Shard>,
    work: impl Fn(Shard) -> Output + Sync,
) -> Vec<Output> {
    let threads = rayon::current_num_threads().min(shards.len());
    let unfinished = AtomicUsize::new(shards.len());
    let work_and_wait = |shard| {
        let output = work(shard);
        // With more shards to come than threads to run them, this one has better things to do.
        if unfinished.fetch_sub(1, Relaxed) <= threads {
            stay_awake_until(|| unfinished.load(Relaxed) == 0);
        }
        output
    };
    let outputs = shards.with_max_len(1).map(work_and_wait).collect();

    // The others wait for the next pass while this thread prepares it.
    let caller = rayon::current_thread_index();
    for _ in WAITING.load(Relaxed) + 1..threads {
        WAITING.fetch_add(1, Relaxed);
        rayon::spawn(move || {
            stay_awake_until(|| rayon::current_thread_index() == caller);
            WAITING.fetch_sub(1, Relaxed);
        });
    }
    outputs
}

/// Also returns once it has found other work and done it.
fn stay_awake_until(is_ready: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_ready() && began.elapsed() < PATIENCE && rayon::yield_now() == Some(Yield::Idle) {
        std::thread::yield_now();
    }
}
