//! A game that is chosen at run time.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::battlesnake::Mode;
use crate::{
    BattlesnakeRules, DuelRules, Error, Judged, Position, RandomStarts, RingStarts, SavedStarts,
    Scene, Seat, SoloRules, Starts,
};

/// One of the three games, which settings and models can name.
pub trait AnyGame: Judged + Default + fmt::Debug + fmt::Display {
    /// Which it is.
    const GAME: GameKind;

    /// The template of games by `rules`.
    fn of_rules(rules: AnyRules) -> Result<Self, Error>;

    /// The numbers that it is played by.
    fn any_rules(&self) -> AnyRules;

    /// Everything that a picture of it shows.
    fn picture(&self) -> Scene;

    /// Its random starts, its ring starts and those in `folder`, if it has such starts.
    fn chosen_starts(&self, _folder: Option<&Path>) -> Result<Vec<Arc<dyn Starts<Self>>>, Error> {
        Ok(Vec::new())
    }
}

impl<P: Position> AnyGame for P {
    const GAME: GameKind = P::KIND;

    fn of_rules(rules: AnyRules) -> Result<Self, Error> {
        P::new(rules.try_into()?)
    }

    fn any_rules(&self) -> AnyRules {
        (*self.rules()).into()
    }

    fn picture(&self) -> Scene {
        self.scene()
    }

    fn chosen_starts(&self, folder: Option<&Path>) -> Result<Vec<Arc<dyn Starts<P>>>, Error> {
        let mut starts: Vec<Arc<dyn Starts<P>>> =
            vec![Arc::new(RandomStarts), Arc::new(RingStarts)];
        if let Some(folder) = folder {
            starts.push(Arc::new(SavedStarts::read(folder, self)?));
        }
        Ok(starts)
    }
}

/// The name of a game.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GameKind {
    /// [`crate::Duel`].
    #[default]
    Duel,
    /// [`crate::Solo`].
    Solo,
    /// [`crate::Battlesnake`].
    Battlesnake,
}

impl GameKind {
    /// Whether a snake plays against others.
    pub fn has_opponents(self) -> bool {
        self != Self::Solo
    }

    /// The seats of the duel or of solo. Battlesnake's are not of this type.
    #[inline]
    pub const fn seats(self) -> &'static [Seat] {
        match self {
            Self::Duel => &Seat::BOTH,
            Self::Solo => &[Seat::White],
            Self::Battlesnake => &[],
        }
    }

    /// How many actions there are.
    #[inline]
    pub const fn actions(self) -> usize {
        match self {
            Self::Duel => 8,
            Self::Solo | Self::Battlesnake => 4,
        }
    }
}

impl fmt::Display for GameKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["duel", "solo", "battlesnake"][*self as usize])
    }
}

impl FromStr for GameKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.trim().to_lowercase().as_str() {
            "duel" => Ok(Self::Duel),
            "solo" => Ok(Self::Solo),
            "battlesnake" => Ok(Self::Battlesnake),
            _ => Err(Error::Invalid(format!(
                "there is no game `{name}`; use duel, solo or battlesnake"
            ))),
        }
    }
}

/// The rules of a game that is chosen at run time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AnyRules {
    /// The duel's.
    Duel(DuelRules),
    /// Solo's.
    Solo(SoloRules),
    /// Battlesnake's.
    Battlesnake(BattlesnakeRules),
}

impl AnyRules {
    /// The default rules of `kind`.
    pub fn standard(kind: GameKind) -> Self {
        match kind {
            GameKind::Duel => DuelRules::default().into(),
            GameKind::Solo => SoloRules::default().into(),
            GameKind::Battlesnake => BattlesnakeRules::default().into(),
        }
    }

    /// The rules of a game's name, of `duel-v2`, or of a mode such as `battlesnake-royale`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let lower = name.trim().to_lowercase();
        let is_named = |mode: &Mode| lower.strip_prefix("battlesnake-") == Some(mode.name());
        match Mode::ALL.into_iter().find(is_named) {
            Some(mode) => Ok(BattlesnakeRules::default().with_mode(mode).into()),
            None if lower == "duel-v2" => Ok(DuelRules::second_framework().into()),
            None => name.parse().map(Self::standard).map_err(|_| {
                let known = "duel, duel-v2, solo, battlesnake, battlesnake-royale or battlesnake-constrictor";
                Error::Invalid(format!("there is no game `{name}`; use {known}"))
            }),
        }
    }

    /// The board's rows and columns.
    pub fn size(&self) -> (usize, usize) {
        match self {
            Self::Duel(rules) => (rules.rows, rules.columns),
            Self::Solo(rules) => (rules.rows, rules.columns),
            Self::Battlesnake(rules) => (rules.size, rules.size),
        }
    }

    fn not_of(&self, game: GameKind) -> Error {
        Error::Invalid(format!("these are rules of {}, not of {game}", self.kind()))
    }

    /// Which game they are for.
    pub fn kind(&self) -> GameKind {
        match self {
            Self::Duel(_) => GameKind::Duel,
            Self::Solo(_) => GameKind::Solo,
            Self::Battlesnake(_) => GameKind::Battlesnake,
        }
    }
}

macro_rules! rules_of {
    ($($game:ident: $rules:ty),*) => {$(
        impl From<$rules> for AnyRules {
            fn from(rules: $rules) -> Self {
                Self::$game(rules)
            }
        }

        impl TryFrom<AnyRules> for $rules {
            type Error = Error;

            fn try_from(rules: AnyRules) -> Result<Self, Error> {
                match rules {
                    AnyRules::$game(rules) => Ok(rules),
                    other => Err(other.not_of(GameKind::$game)),
                }
            }
        }
    )*};
}

rules_of!(Duel: DuelRules, Solo: SoloRules, Battlesnake: BattlesnakeRules);

/// Runs generic code for a game chosen at run time: `with_game!(rules, |template| body)` gives
/// `body` a [`crate::Duel`] or a [`crate::Solo`] made from [`AnyRules`]. It returns early, by `?`,
/// if the rules are impossible, or are Battlesnake's.
#[macro_export]
macro_rules! with_game {
    ($rules:expr, |$template:ident| $body:expr) => {
        match $rules {
            $crate::AnyRules::Duel(rules) => {
                let $template = <$crate::Duel as $crate::Position>::new(rules)?;
                $body
            }
            $crate::AnyRules::Solo(rules) => {
                let $template = <$crate::Solo as $crate::Position>::new(rules)?;
                $body
            }
            $crate::AnyRules::Battlesnake(_) => Err($crate::Error::Invalid(
                "this takes the duel or solo, but not Battlesnake".into(),
            ))?,
        }
    };
}

/// Like [`with_game!`], for all three games.
#[macro_export]
macro_rules! with_any_game {
    ($rules:expr, |$template:ident| $body:expr) => {
        match $rules {
            $crate::AnyRules::Battlesnake(rules) => {
                let $template = $crate::Battlesnake::new(rules)?;
                $body
            }
            rules => $crate::with_game!(rules, |$template| $body),
        }
    };
}
