//! `export`: a model as a header to hand in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use snake_course::{Fidelity, Header, can_replace, framework_of, header_for};
use snake_env::input::read_text;
use snake_env::{Duel, DuelRules, Error, GameKind, Position};
use snake_eval::{MAX_GAMES, Summary};
use snake_train::Config;

use super::options::RosterArgs;
use super::output::{note, print, print_json, quoted};
use super::outputs::{self, Kind};
use crate::{AgentSpec, Roster};

/// Presets whose models can be exported: one that needs no teacher, and one that learns well from any.
const UNTAUGHT: &str = "duel-selfplay";
const TAUGHT: &str = "duel-board-ppo";

#[derive(clap::Args)]
pub struct Args {
    /// A duel model that sees `planes-v1`, `board-v1` or `board-v2`: a run's folder or a model file
    agent: String,
    /// Your number in the class, which ends every name in the header
    #[arg(long, value_name = "N")]
    number: u64,
    /// The header to write [default: machineN.h]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The version of the course's framework that it will play in [default: the model's, usually 1]
    #[arg(long, value_name = "1|2", value_parser = clap::value_parser!(u32).range(1..=2))]
    framework: Option<u32>,
    /// Games in which the compiled header is compared with the model; 0 skips that
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(..=MAX_GAMES))]
    games: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roster: RosterArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (spec, roster): (AgentSpec, _) = (args.agent.parse()?, args.roster.roster()?);
    let entry_name = format!("machine{}.h", args.number);
    let out = args.out.clone().unwrap_or_else(|| entry_name.clone().into());
    Kind::HEADER.check(&out)?;
    outputs::check_apart(&out, &spec.inputs())?;

    let (learned, mut rules) = (spec.own_rules()?, DuelRules::default());
    rules.framework = learned.map_or(1, framework_of);
    let is_usual = learned.is_none_or(|learned| learned == rules.into());
    rules.framework = args.framework.unwrap_or(rules.framework);
    let text = header_of(&spec, &args, rules.framework)?;
    check_replaceable(&out, &text)?;
    outputs::write(&out, &text)?;
    if !args.json {
        print(format!("wrote {} ({:.2} MB)", out.display(), text.len() as f64 / 1e6))?;
    }
    if !out.ends_with(&entry_name) {
        note(format!("warning: hand it in under the name {entry_name}"));
    }
    if !is_usual {
        note("warning: the model learned other rules, but the header plays by the contest's");
    }

    if spec.model(GameKind::Duel)?.info().seed == Some(Config::default().seed) {
        note(format!(
            "warning: the model has the default seed, so a classmate who trained alike has the same \
             network; train yours with --seed {}",
            args.number
        ));
    }

    let fidelity = compare(&out, &spec, &roster, rules, args.games)?;
    if args.json {
        let file = out.to_string_lossy();
        print_json(&serde_json::json!({ "file": file, "bytes": text.len(), "check": fidelity }))?;
    } else if let Some(fidelity) = &fidelity {
        print(describe(fidelity))?;
    }
    if let Some(Fidelity { header, .. }) = fidelity.filter(|it| !it.is_faithful()) {
        let cause = header.first_forfeit.map(|cause| format!(" (it {cause})")).unwrap_or_default();
        bail!("{} does not play as its model does{cause}; do not hand it in", out.display());
    }
    note(format!("before you hand it in, run `snake-arena check {}`", quoted(&out)));
    Ok(())
}

/// A student's own entry has the very name that we write to.
fn check_replaceable(out: &Path, new: &str) -> Result<(), Error> {
    if !out.is_file() || read_text(out, 8 << 20).is_ok_and(|old| can_replace(&old, new)) {
        return Ok(());
    }
    let problem = "exists, and may hold your own work; move it away, or give another --out";
    Err(Error::file(out, problem))
}

/// The header, or else the way to a model that has one.
fn header_of(spec: &AgentSpec, args: &Args, framework: u32) -> Result<String, Error> {
    let refuse = |problem: &dyn std::fmt::Display, can_teach| {
        let teacher = format!("teacher.agent={}", args.agent);
        let (advice, preset) = match can_teach {
            true => ("Teach its play to", format!("{TAUGHT} --set {}", quoted(&teacher))),
            false => ("Train", UNTAUGHT.into()),
        };
        Error::Invalid(format!(
            "cannot export `{0}`: {problem}. {advice} a model that can be exported:\n  \
             snake-arena train {preset} --seed {1} --out runs/entry\n  \
             snake-arena export runs/entry --number {1}",
            spec.label(),
            args.number
        ))
    };
    let plays_duel = spec.own_rules()?.is_none_or(|rules| rules.kind() == GameKind::Duel);
    if !spec.is_network_alone() {
        return Err(refuse(&"a header can hold only a network alone", plays_duel));
    }
    let model = spec.model(GameKind::Duel)?;
    let is_built_in = model.info().own_encoder.is_none() && model.info().own_network.is_none();
    header_for(&model, args.number, framework)
        .map_err(|error| refuse(&error, plays_duel && is_built_in))
}

fn compare(
    out: &Path,
    spec: &AgentSpec,
    roster: &Roster,
    rules: DuelRules,
    games: u64,
) -> Result<Option<Fidelity>> {
    if games == 0 {
        return Ok(None);
    }
    let header =
        Header::read(out)?.bot(rules.into(), roster.limits).map_err(|error| match error {
            Error::Machine(cause) => Error::Machine(format!(
                "{cause}\nso the header is unchecked; to accept that, add `--games 0`"
            )),
            _ => error,
        })?;
    let template = Duel::new(rules)?;
    Ok(Some(Fidelity::measure(&header, &roster.network(spec, &template)?, &template, games)?))
}

fn describe(fidelity: &Fidelity) -> String {
    let Fidelity { positions, agreed, header, model } = fidelity;
    let score =
        |it: &Summary| format!("{:.3} [{:.3}, {:.3}]", it.score, it.score_low, it.score_high);
    format!(
        "it plays the model's move in {agreed} of {positions} positions ({:.2}%)\n\
         it scores {} in {} games against heuristic, and the model {}",
        100.0 * fidelity.agreement(),
        score(header),
        header.games,
        score(model),
    )
}
