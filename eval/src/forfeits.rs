//! Why one side of a match forfeited.

use std::cmp::Reverse;

use serde::Serialize;
use snake_agents::Forfeit;
use snake_env::Error;

/// How many games in a row show whether an opponent still plays.
pub const WATCHED_GAMES: u64 = 30;

/// Refuses an `opponent` that has forfeited nine in ten of its last `games`, the latest for `reason`.
pub fn check_still_plays(
    opponent: &str,
    forfeits: u64,
    games: u64,
    reason: &str,
) -> Result<(), Error> {
    if 10 * forfeits < 9 * games {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the opponent `{opponent}` forfeited {forfeits} of its last {games} games ({reason}), so \
         there is nothing to learn from it; mend it, or name another"
    )))
}

/// A reason may quote the bot, so there is no end to the different ones.
const MAX_REASONS: usize = 16;

/// One reason for which a side forfeited.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ForfeitReason {
    /// What the bot did.
    pub reason: String,
    /// In how many games.
    pub games: u64,
}

/// Counts the first few different reasons.
#[derive(Debug, Clone, Default)]
pub(crate) struct Reasons(Vec<ForfeitReason>);

impl Reasons {
    pub(crate) fn add(&mut self, forfeit: &Forfeit) {
        let reason = forfeit.to_string();
        if let Some(known) = self.0.iter_mut().find(|known| known.reason == reason) {
            known.games += 1;
        } else if self.0.len() < MAX_REASONS {
            self.0.push(ForfeitReason { reason, games: 1 });
        }
    }

    pub(crate) fn commonest_first(&self) -> Vec<ForfeitReason> {
        let mut reasons = self.0.clone();
        reasons.sort_by_key(|reason| Reverse(reason.games));
        reasons
    }
}

/// Says how often `side` forfeited, and the commonest of its `reasons`.
pub(crate) fn describe(
    side: &str,
    forfeits: u64,
    games: u64,
    reasons: &[ForfeitReason],
) -> Option<String> {
    let commonest = reasons.first()?;
    let share = match commonest.games {
        count if count == forfeits => String::new(),
        count => format!("in {count} of them, "),
    };
    let reason = commonest.reason.replace(char::is_control, " ");
    Some(format!("the {side} forfeited {forfeits} of {games} games ({share}{reason})"))
}
