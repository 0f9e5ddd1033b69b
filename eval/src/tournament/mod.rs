//! Double round robins, in groups with a final if need be.
//!
//! A [`Plan`] fixes every game. Its [`Ledger`] hands out numbered [`Job`]s, which [`Job::play`]
//! turns into [`JobResult`]s in any order, on any thread or machine. The ledger accepts each once,
//! and ranks the entrants in [`Table`]s.
//!
//! ```
//! use snake_agents::{Agent, Heuristic, Random};
//! use snake_env::{Duel, DuelRules};
//! use snake_eval::tournament::{Entrant, Ledger, Plan};
//!
//! let agents: [&dyn Agent<Duel>; 2] = [&Random, &Heuristic::default()];
//! let entrants = vec![Entrant::new("random"), Entrant::new("heuristic")];
//! let mut ledger = Ledger::new(Plan::new(vec![entrants], DuelRules::default(), 10, 0)?)?;
//! while let Some(job) = ledger.pending().pop() {
//!     let result = job.play(ledger.plan(), job.entrants.map(|one| agents[one]), &|| false)?;
//!     ledger.accept(result.expect("nothing asks for a stop"))?;
//! }
//! assert_eq!(ledger.tables()[0].standings[0].name, "heuristic");
//! # Ok::<(), snake_env::Error>(())
//! ```

mod job;
mod ledger;
mod plan;
mod table;

pub use job::{GameResult, Job, JobResult};
pub use ledger::{KeptJob, Ledger};
pub use plan::{Entrant, Plan};
pub use table::{Standing, Table};
