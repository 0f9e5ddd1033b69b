//! What a bot's processes use, where there is no `/proc`.

use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::Usage;

pub(super) fn usage(ids: impl IntoIterator<Item = u32>) -> Usage {
    let ids: Vec<_> = ids.into_iter().map(Pid::from_u32).collect();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), false, wanted);
    let mut total = Usage::default();
    for process in system.processes().values() {
        let cpu = Duration::from_millis(process.accumulated_cpu_time());
        total += Usage { memory: process.memory(), cpu, queued: Duration::ZERO };
    }
    total
}
