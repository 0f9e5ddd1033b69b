//! A model as an entry for the contest: one C++ header.
//!
//! The files in `cpp/` make up that header, with `$` for the entry's number and `@NAME@` for what
//! the model decides. It works out the observation for itself, and a test holds that to the Rust.

mod fidelity;
mod packing;

use snake_env::{AnyRules, Duel, DuelRules, Error, Form, GameKind, Observation, Observe, Observer};
use snake_model::{Architecture, Model, ModelInfo};

pub use fidelity::Fidelity;
use packing::{ALPHABET, Packing, Table};

const TEMPLATE: &str = concat!(
    include_str!("cpp/board.h"),
    "\n",
    include_str!("cpp/observation.h"),
    "\n",
    include_str!("cpp/planes.h"),
    "\n",
    include_str!("cpp/network.h")
);
const MAX_BYTES: usize = 2_000_000;
/// More than the code takes, with any number and any layers.
const CODE_BYTES: usize = 2 * TEMPLATE.len();
const MOVES: usize = GameKind::Duel.actions();
/// How an exported header's last line begins.
const CHECKSUM: &str =
    "// By this checksum, snake-arena export tells whether the file was edited: ";

/// The text of `machineN.h`, where N is `number`: a C++98 header under 2 MB that plays `model` by
/// the contest's rules. The model must be a built-in network that sees the duel as `board-v1`
/// or `board-v2`, or as `planes-v1` with no convolution.
pub fn export_header(model: &Model, number: u64) -> Result<String, Error> {
    header_for(model, number, framework_of(model.info().rules))
}

/// The version of the course's framework that `rules` are for.
pub fn framework_of(rules: AnyRules) -> u32 {
    if let AnyRules::Duel(rules) = rules { rules.framework } else { 1 }
}

/// [`export_header`] for an entry that expects this version of the framework.
pub fn header_for(model: &Model, number: u64, framework: u32) -> Result<String, Error> {
    let info = model.info();
    check_kind(info)?;
    let tables = tables(model);
    let sees_planes = info.observation == Observation::Planes;
    check_layers(&info.architecture, sees_planes, tables.iter().map(|table| table.name))?;
    let weight_count = tables.iter().map(|table| table.weights.len()).sum();
    let packing = Packing::finest(weight_count, MAX_BYTES - CODE_BYTES)?;

    // The header declares its tokens even if it sees planes.
    let board = if sees_planes { Observation::Board } else { info.observation };
    let Some((Form::Indices(layout), _)) = Duel::default().form_of(board, 1) else {
        unreachable!("other observations were refused")
    };
    let rules = DuelRules::default();
    let plan = &info.architecture;
    let (joined, messages) =
        (plan.token * usize::from(plan.join_tokens), plan.messages * usize::from(plan.token > 0));
    let inputs = match sees_planes {
        true => Observer::new(&Duel::default(), info.observation, info.window_radius)?.len(),
        false => plan.embedding + 2 * joined + 2 * messages,
    };
    let widths = [&[inputs][..], &plan.hidden, &[MOVES]].concat();
    let values: [(&str, &dyn ToString); _] = [
        ("STEPS", &info.steps),
        ("START_LENGTH", &rules.start_length),
        ("SPEED_ROUNDS", &rules.speed_rounds),
        ("IDLE_LIMIT", &rules.idle_limit),
        ("COUNTS_TURNS", &(framework == 2)),
        ("TURNS_VIEW", &info.observation.is_turned()),
        ("SEES_RACE", &(info.observation == Observation::BoardV2)),
        ("SEES_PLANES", &sees_planes),
        ("FACT_KINDS", &layout.vocabulary),
        ("TOKEN_FACT_KINDS", &layout.token_vocabulary),
        ("EMBEDDING_WIDTH", &plan.embedding),
        ("TOKEN_WIDTH", &plan.token),
        ("MESSAGE_WIDTH", &messages),
        ("JOINS_TOKENS", &plan.join_tokens),
        ("MOST_TOKENS", &layout.tokens),
        ("LAYERS", &widths.len()),
        ("WIDTHS", &widths.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
        ("WIDEST", &widths.iter().copied().fold(2 * plan.token, usize::max)),
        ("NORMALISES", &plan.layer_norm),
        ("WEIGHT_COUNT", &weight_count),
        ("ALPHABET", &ALPHABET),
        ("DIGITS", &packing.digits()),
        ("MIDDLE", &packing.middle()),
        ("WEIGHTS_PER_LINE", &packing.weights_per_line()),
        ("TABLE_COUNT", &tables.len()),
        ("TABLES", &packing.table_list(&tables)),
        ("WEIGHT_LINES", &packing.weight_lines(&tables)),
    ];
    let numbered = TEMPLATE.replace('\r', "").replace('$', &number.to_string());
    Ok(with_checksum(&values.iter().fold(numbered, |text, (name, value)| {
        text.replace(&format!("@{name}@"), &value.to_string())
    })))
}

/// Whether `export` wrote the header with this `text`.
pub(crate) fn is_exported(text: &str) -> bool {
    text.contains(CHECKSUM)
}

fn with_checksum(code: &str) -> String {
    format!("{code}{CHECKSUM}{:08x}\n", crc32fast::hash(code.as_bytes()))
}

/// Whether nobody's work is lost if the header `new` replaces the text `old`.
pub fn can_replace(old: &str, new: &str) -> bool {
    match old.rsplit_once(CHECKSUM) {
        Some((code, _)) => old == with_checksum(code),
        None => old.is_empty() || with_checksum(old) == new,
    }
}

fn check_kind(info: &ModelInfo) -> Result<(), Error> {
    let problem = if info.rules.kind() != GameKind::Duel {
        format!("the model plays {}, but the contest is the duel", info.rules.kind())
    } else if info.own_encoder.is_some() || info.own_network.is_some() {
        "the model has an encoder or a network of its own, which a header cannot hold".into()
    } else if !info.observation.is_board() && info.observation != Observation::Planes {
        format!(
            "the model sees `{}`, but a header can work out only `planes-v1`, `board-v1` and `board-v2`",
            info.observation
        )
    } else if !info.architecture.channels.is_empty() {
        "the model has convolutions, which a header cannot run; train it with `network.channels = []`"
            .into()
    } else {
        return Ok(());
    };
    Err(Error::Invalid(problem))
}

/// Refuses any tensors but those that `cpp/network.h` takes, in its order, for this `plan`. The
/// header has its own forward pass, which knows nothing of a layer that is added to the module.
fn check_layers<'a>(
    plan: &Architecture,
    sees_planes: bool,
    names: impl Iterator<Item = &'a str>,
) -> Result<(), Error> {
    let layer = |name: &str| ["weight", "bias"].map(|tensor| format!("{name}.{tensor}"));
    let has_tokens = !sees_planes && plan.token > 0;
    let mut known = Vec::from_iter((!sees_planes).then(|| "embedding.features".to_string()));
    known.extend(has_tokens.then(|| "embedding.tokens".into()));
    known.extend((has_tokens && !plan.join_tokens).then(|| "embedding.pooled".into()));
    if has_tokens && plan.messages > 0 {
        known.push("messages.own".into());
        known.extend(layer("messages.context"));
    }
    for index in 0..plan.hidden.len() {
        known.extend(layer(&format!("dense.{index}")));
        known.extend(layer(&format!("norm.{index}")).into_iter().filter(|_| plan.layer_norm));
    }
    known.extend(layer("output"));
    let names: Vec<_> = names.collect();
    if names == known {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the model's network has the tensors {}, but a header knows only {}",
        names.join(", "),
        known.join(", ")
    )))
}

/// The model's tensors, which come in the order that the header takes them.
fn tables(model: &Model) -> Vec<Table<'_>> {
    let table = |(name, shape, weights): (_, &[usize], &[f32])| {
        let width = shape[shape.len() - 1];
        // A critic's or a dueling network's last output is the same for every move.
        let kept = if str::starts_with(name, "output.") { MOVES } else { width };
        Table {
            name,
            weights: weights.chunks(width).flat_map(|row| &row[..kept]).copied().collect(),
        }
    };
    model.tensors().map(table).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_that_the_header_does_not_know_is_refused() {
        let mut plan = Architecture::default();
        (plan.token, plan.hidden) = (0, Vec::new());
        let check = |names: &'static str| check_layers(&plan, false, names.split(' '));
        assert!(check("embedding.features output.weight output.bias").is_ok());
        let refusal =
            check("embedding.features gate.weight output.weight output.bias").unwrap_err();
        assert!(refusal.to_string().contains("gate.weight"));
    }
}
