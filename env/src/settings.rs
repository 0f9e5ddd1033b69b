//! What turns a game into a learning problem: the observation, the rewards and early endings.

use serde::{Deserialize, Serialize};

use crate::input::check_range;
use crate::{Error, Observation, Observe, Observer, Rewards, Seat};

/// The settings of an [`crate::Env`] or a [`crate::Batch`].
///
/// ```
/// use snake_env::{EnvSettings, Observation, Rewards, Seat};
///
/// let settings = EnvSettings::default()
///     .with_observation(Observation::Planes)
///     .with_seat(Seat::Pink)
///     .with_rewards(Rewards::default().with_food(0.5).with_draw(-0.2));
/// assert_eq!((settings.seat, settings.rewards.food), (Some(Seat::Pink), 0.5));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EnvSettings {
    /// What the learner sees.
    pub observation: Observation,
    /// How many cells the `window` observation reaches from the head in each direction.
    pub window_radius: usize,
    /// The learner's seat against an opponent. Unset, each game draws one.
    pub seat: Option<Seat>,
    /// What the learner is paid.
    pub rewards: Rewards,
    /// Ending decided duels early, for training only.
    pub early_ending: EarlyEnding,
}

impl Default for EnvSettings {
    fn default() -> Self {
        Self {
            observation: Observation::Grid,
            window_radius: 5,
            seat: None,
            rewards: Rewards::default(),
            early_ending: EarlyEnding::default(),
        }
    }
}

/// For each field, a method that returns a copy with another value.
macro_rules! builders {
    ($type:ty { $($method:ident => $field:ident: $value:ty,)* }) => {
        impl $type {$(
            #[doc = concat!("Sets [`Self::", stringify!($field), "`].")]
            #[must_use]
            pub fn $method(self, $field: $value) -> Self {
                Self { $field: $field.into(), ..self }
            }
        )*}
    };
}

builders!(EnvSettings {
    with_observation => observation: Observation,
    with_window_radius => window_radius: usize,
    with_seat => seat: Seat,
    with_rewards => rewards: Rewards,
    with_early_ending => early_ending: EarlyEnding,
});

builders!(Rewards {
    with_win => win: f64,
    with_loss => loss: f64,
    with_draw => draw: f64,
    with_starved => starved: f64,
    with_lower_place => lower_place: f64,
    with_food => food: f64,
    with_opponent_food => opponent_food: f64,
    with_step => step: f64,
    with_wrong_way => wrong_way: f64,
});

builders!(EarlyEnding {
    with_share => share: f64,
    with_win_chance => win_chance: f64,
});

impl EnvSettings {
    /// What writes its observation of games like `template`.
    pub fn observer<P: Observe>(&self, template: &P) -> Result<Observer, Error> {
        Observer::new(template, self.observation, self.window_radius)
    }

    /// Refuses values that cannot work.
    pub fn validate(&self) -> Result<(), Error> {
        self.rewards.validate().map_err(|error| error.within("rewards"))?;
        check_range("window_radius", self.window_radius, 1..=crate::observe::MAX_WINDOW_RADIUS)?;
        check_range("early_ending.share", self.early_ending.share, 0.0..=1.0)?;
        check_range("early_ending.win_chance", self.early_ending.win_chance, 0.0..=1.0)
    }
}

/// Ends a duel once a snake that is far enough ahead has encircled a food, since the real result
/// would come 200 rounds too late to learn from.
///
/// The opponent's ring wins at once. A learner's ring wins by chance on each move that keeps it
/// closed, so that the learner also learns to hold it.
///
/// A duel is decided if the ring's snake would still lead after the other ate all the food outside,
/// and each diagonal link has a free cell beside it inside the loop. When the caller plays both
/// seats, both are learners. The ending counts as terminated.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EarlyEnding {
    /// The share of games that may end early. 0 plays every game by the real rules.
    pub share: f64,
    /// The chance that a move which keeps the learner's ring closed wins.
    pub win_chance: f64,
}

impl Default for EarlyEnding {
    fn default() -> Self {
        Self { share: 0.0, win_chance: 0.1 }
    }
}
