//! Whether a run fits into the machine's memory.

use snake_env::{Error, Observation, Observe};

use crate::config::Algorithm;
use crate::learn::LARGEST_PLAIN;
use crate::{Config, NeuralAgent, Played};

/// The games that one thread of the match runner shows a network at once.
const EVALUATION_BATCH: usize = 32;

/// How many runs that each need `bytes` this machine's memory holds at once. It refuses if not one.
pub fn runs_that_fit(bytes: u64) -> Result<usize, Error> {
    let (needed, installed) = (bytes as f64, installed());
    // Asking for the address space, without touching it, also finds limits such as `ulimit -v`.
    let limit = if needed > installed {
        format!("this machine has {:.1} GB", installed / 1e9)
    } else if std::hint::black_box(Vec::<u8>::new()).try_reserve_exact(needed as usize).is_err() {
        "this process may not have that much".into()
    } else {
        return Ok((installed / needed) as usize);
    };
    Err(Error::Invalid(format!(
        "these settings need about {:.1} GB of memory, and {limit}; lower `dqn.replay`, \
         `games_at_once`, the rollout, the batch or the network's size",
        needed / 1e9
    )))
}

/// Roughly the most bytes that learning by `config` needs, with its largest exploiter.
pub(super) fn needed<P: Observe>(config: &Config, player: &NeuralAgent<P>) -> Result<f64, Error> {
    let league = &config.league;
    let styles = if league.exploiters > 0.0 { league.exploiter_styles.len().max(1) } else { 0 };
    let exploiter = (0..styles as u64).try_fold(0.0, |most: f64, style| {
        config.for_exploiter(style, 0).map(|own| most.max(needed_alone(&own, player)))
    })?;
    Ok(needed_alone(config, player) + exploiter)
}

fn needed_alone<P: Observe>(config: &Config, player: &NeuralAgent<P>) -> f64 {
    let (policy, compact_len) = (player.policy(), player.encoder().compact_len());
    let (games, league) = (config.games_at_once, &config.league);
    // A replay memory compresses the grid, and perhaps a user's observation.
    let is_grid = player.encoder().name() == Observation::Grid.to_string();
    let replayed = if is_grid { compact_len.min(LARGEST_PLAIN) } else { compact_len };
    let played = compact_len + size_of::<Played>() + 8;
    let (remembered, per_step, batch) = match config.algorithm {
        // Resuming holds the checkpoint and the replay memory at once.
        Algorithm::Dqn => (2 * config.dqn.replay, replayed + 32, config.dqn.batch),
        // A list that grows may have twice the room that it needs.
        Algorithm::Pqn => (2 * config.pqn.rollout * games, played, config.pqn.batch),
        Algorithm::Ppo => (2 * config.ppo.rollout * games, played, config.ppo.batch),
    };
    let copies_of_weights = 12 + 4 * config.shards + 3 * (league.snapshots + league.exploiter_pool);
    let at_once = batch.max(games).max(EVALUATION_BATCH * rayon::current_num_threads());
    let products = [
        (remembered, per_step),
        (copies_of_weights * size_of::<f32>(), policy.weights().len()),
        // The backward pass keeps each layer's input, its output and their gradients.
        (at_once * 4 * size_of::<f32>(), config.network.activations(policy.form())),
        (games, compact_len + (48 << 10)),
    ];
    products.iter().map(|&(count, bytes)| count as f64 * bytes as f64).sum::<f64>()
}

fn installed() -> f64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // A container or a batch system limits this process's own control group, and not the root one.
    let own_limits = sysinfo::get_current_pid().ok().and_then(|pid| {
        let only = sysinfo::ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(only, false, sysinfo::ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    let limits = own_limits.into_iter().chain(system.cgroup_limits());
    match limits.map(|limits| limits.total_memory).fold(system.total_memory(), u64::min) {
        // The system does not tell.
        0 => f64::INFINITY,
        bytes => bytes as f64,
    }
}
