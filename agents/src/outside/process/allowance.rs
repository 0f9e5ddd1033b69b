//! The time for one answer. It is CPU time, so that a busy machine costs a process nothing.

use std::ops::AddAssign;
use std::time::{Duration, Instant};

use super::Failure;

/// What some processes hold now, and have used since they began.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Usage {
    /// Resident bytes. Memory is measured, not capped: a cap on address space stops Java, Go and
    /// sanitizers from starting, and shows only as a crash.
    pub(super) memory: u64,
    pub(super) cpu: Duration,
    /// The time spent ready to run but without a core, where the system tells.
    pub(super) queued: Duration,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.memory += other.memory;
        self.cpu += other.cpu;
        self.queued += other.queued;
    }
}

pub(super) struct Allowance {
    cpu: Duration,
    /// The first sample. Most answers come before it, and so cost no system calls.
    first: Option<(Instant, Usage)>,
}

impl Allowance {
    pub(super) fn new(cpu: Duration) -> Self {
        Self { cpu, first: None }
    }

    /// How long to wait between samples. What is used before the first is free.
    pub(super) fn interval(&self) -> Duration {
        (self.cpu / 10).clamp(Duration::from_millis(1), super::CHECK_EVERY)
    }

    /// Takes a sample from the moment `now`, and fails if the time is used up.
    pub(super) fn charge(&mut self, now: Instant, usage: Usage) -> Result<(), Failure> {
        let (began, first) = *self.first.get_or_insert((now, usage));
        let queued = usage.queued.saturating_sub(first.queued);
        if usage.cpu.saturating_sub(first.cpu) > self.cpu {
            Err(Failure::Slow(self.cpu))
        } else if (now - began).saturating_sub(queued) > self.wall_clock() {
            Err(Failure::Asleep(self.wall_clock()))
        } else {
            Ok(())
        }
    }

    /// The limit for a process that sleeps or waits for input, and so uses no CPU time.
    fn wall_clock(&self) -> Duration {
        self.cpu + (9 * self.cpu).clamp(Duration::from_secs(1), Duration::from_secs(10))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a limit of one second, after so many seconds of each kind.
    fn verdict(wall: u64, cpu: u64, queued: u64) -> Result<(), String> {
        let usage = |cpu, queued| {
            let [cpu, queued] = [cpu, queued].map(Duration::from_secs);
            Usage { memory: 0, cpu, queued }
        };
        let (mut allowance, began) = (Allowance::new(Duration::from_secs(1)), Instant::now());
        allowance.charge(began, usage(50, 70)).unwrap();
        let charged =
            allowance.charge(began + Duration::from_secs(wall), usage(50 + cpu, 70 + queued));
        charged.map_err(|failure| failure.to_string())
    }

    #[test]
    fn waiting_for_a_core_is_free_but_thinking_and_sleeping_are_not() {
        assert_eq!(verdict(9, 1, 0), Ok(()));
        assert_eq!(verdict(100, 1, 99), Ok(()));
        assert_eq!(verdict(1, 2, 0).unwrap_err(), "gave no answer within 1s of CPU time");
        assert_eq!(verdict(11, 0, 0).unwrap_err(), "gave no answer within 10s by the wall clock");
    }
}
