//! A step as Stable-Baselines3 wants it told: a dictionary for each game.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use snake_arena::env::Ending;

use crate::arrays::Array;
use crate::forfeits::Forfeits;
use crate::games::Step;

/// The ending and the score, unless the game was cut, and whether only a limit ended it.
type Kind = (Option<(Ending, f64)>, bool);

/// The `info` of each game, which is empty unless the game ended. `last_observations` has a row for
/// each one that did.
pub fn infos<'py>(
    steps: &[Step],
    last_observations: &Array<'py>,
    forfeits: &Forfeits,
) -> PyResult<Bound<'py, PyList>> {
    let py = last_observations.py();
    let (mut infos, mut rows) = (Vec::new(), last_observations.try_iter()?);
    // Copying a dictionary is much cheaper than filling one, and most endings are alike.
    let mut models: Vec<(Kind, Bound<'py, PyDict>)> = Vec::new();
    for (game, step) in steps.iter().enumerate() {
        if !step.is_last() {
            infos.push(PyDict::new(py));
            continue;
        }
        let result = step.end.map(|end| (end.ending, end.score.into()));
        let kind = (result, !step.terminated);
        let known = models.iter().position(|model| model.0 == kind).unwrap_or(models.len());
        if known == models.len() {
            models.push((kind, model(py, kind)?));
        }
        let info = models[known].1.copy()?;
        info.set_item(intern!(py, "terminal_observation"), rows.next().transpose()?)?;
        info.set_item(intern!(py, "food"), step.food)?;
        if let Some((Ending::Forfeit, _)) = result {
            info.set_item(intern!(py, "forfeit"), forfeits.reason(game))?;
        }
        infos.push(info);
    }
    PyList::new(py, infos)
}

fn model(py: Python<'_>, (result, is_truncated): Kind) -> PyResult<Bound<'_, PyDict>> {
    let info = PyDict::new(py);
    info.set_item(intern!(py, "terminal_observation"), py.None())?;
    info.set_item(intern!(py, "TimeLimit.truncated"), is_truncated)?;
    info.set_item(intern!(py, "food"), 0)?;
    if let Some((ending, score)) = result {
        info.set_item(intern!(py, "score"), score)?;
        info.set_item(intern!(py, "ending"), PyString::new(py, &ending.to_string()))?;
    }
    Ok(info)
}
