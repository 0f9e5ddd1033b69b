//! Callables in the places where settings have an agent's name.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use snake_arena::Roster;
use snake_arena::env::{AnyRules, Error, with_any_game};

use crate::caller::Caller;
use crate::error::Result;
use crate::player::Player;
use crate::settings;

/// What `callable:NAME` stands for: the name, the callable and the keywords of its observation.
pub type Named<'py> = (String, Bound<'py, PyAny>, Bound<'py, PyDict>);

/// Adds `callables` to `roster` for games by the first of `rules`. They play by the others too.
pub fn add(
    roster: &mut Roster,
    callables: &[Named<'_>],
    rules: &[AnyRules],
    caller: &mut Caller,
) -> Result<()> {
    for (name, callable, sight) in callables {
        let (_, sight) = settings::read(rules[0].kind(), false, sight)?;
        let mut player = Player::new(name, callable, caller)?;
        if let Player::Callable { callback, sees_positions } = &mut player {
            *callback = callback.clone().outlasting_interrupts();
            let observer = |&rules| with_any_game!(rules, |template| sight.observer(&template));
            let observers = rules.iter().map(observer).collect::<Result<Vec<_>, Error>>()?;
            if !*sees_positions && observers.iter().any(|it| it.shape() != observers[0].shape()) {
                let problem = format!(
                    "changes the shape of what the policy `{name}` is shown; keep the board's \
                     size, or give it another `observation`"
                );
                return Err(Error::setting("starts.rules", problem).into());
            }
        }
        let mut add = || -> Result<(), Error> {
            with_any_game!(rules[0], |template| {
                roster.add_callable(name, player.build(&template, &sight)?);
                Ok(())
            })
        };
        add()?;
    }
    Ok(())
}
