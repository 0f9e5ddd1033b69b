//! Keeps `docs/settings.md` true.

use std::collections::BTreeMap;

use snake_arena::presets::resolve;
use snake_arena::train::config::{overlay, parse_assignment, parse_table};
use toml::{Table, Value};

const PAGE: &str = include_str!("../../docs/settings.md");

/// The other cells of each table row, by the key in its first.
fn rows() -> BTreeMap<&'static str, Vec<&'static str>> {
    let cells =
        |line: &'static str| line.split('|').skip(1).map(|cell| cell.trim()).collect::<Vec<_>>();
    let rows = PAGE.lines().filter(|line| line.starts_with("| `")).map(cells);
    rows.map(|cells| (cells[0].trim_matches('`'), cells[1..].to_vec())).collect()
}

fn flatten(prefix: &str, table: Table, into: &mut BTreeMap<String, Value>) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, into),
            value => _ = into.insert(format!("{prefix}{key}"), value),
        }
    }
}

fn settings(preset: &str) -> BTreeMap<String, Value> {
    let mut settings = BTreeMap::new();
    flatten(
        "",
        resolve(Some(preset), Table::new()).unwrap().to_toml().unwrap().parse().unwrap(),
        &mut settings,
    );
    settings
}

#[test]
fn every_setting_is_listed_with_its_value() {
    let set = rows().into_iter().filter(|(_, cells)| cells[0] != "unset");
    let listed: BTreeMap<String, Value> =
        set.map(|(key, cells)| (key.into(), cells[0].trim_matches('`').parse().unwrap())).collect();
    assert_eq!(listed, settings("duel"));
    for key in settings("solo").keys() {
        assert!(PAGE.contains(&format!("{}`", key.trim_start_matches("rules."))), "{key}");
    }
}

#[test]
fn the_listed_ranges_are_the_real_ones() {
    let mut checked = 0;
    for (key, cells) in rows() {
        // "up to" gives the length of a list.
        let range = cells.get(1).filter(|range| !range.starts_with("up to"));
        let Some(highest) =
            range.and_then(|range| range.rsplit_once(" to ")?.1.parse::<f64>().ok())
        else {
            continue;
        };
        let accepts = |value: f64| {
            let mut overrides = parse_assignment(&format!("{key}={value:e}")).unwrap();
            let algorithm = ["dqn", "ppo"].into_iter().find(|name| key.starts_with(name));
            overrides.insert("algorithm".into(), algorithm.unwrap_or("pqn").into());
            if key.starts_with("network") {
                let convolutional = "env.observation = 'window'\nnetwork.channels = [1]";
                let mut base = parse_table(convolutional).unwrap();
                overlay(&mut base, overrides);
                overrides = base;
            }
            resolve(None, overrides).is_ok()
        };
        assert!(!accepts(highest + 1.0), "{key} above {highest}");
        assert!(highest > 1e18 || accepts(highest), "{key} at {highest}");
        checked += 1;
    }
    assert!(checked > 40, "{checked}");
}

#[test]
fn the_meanings_are_the_fields_own_help() {
    let sources = [
        include_str!("../../train/src/config/mod.rs"),
        include_str!("../../train/src/config/sections.rs"),
        include_str!("../../train/src/config/learners.rs"),
        include_str!("../../train/src/config/starts.rs"),
        include_str!("../../model/src/network/architecture.rs"),
        include_str!("../../env/src/settings.rs"),
        include_str!("../../env/src/rewards.rs"),
        include_str!("../../env/src/duel/rules.rs"),
    ]
    .concat()
    .to_lowercase();
    for (key, cells) in rows() {
        let (table, field) = key.rsplit_once('.').unwrap_or(("config", key));
        let name = match table.trim_start_matches("env.") {
            "rules" => "duelrules",
            "env" => "envsettings",
            "early_ending" => "earlyending",
            "starts" => "startsettings",
            "network" => "architecture",
            "eval" => "evaluation",
            name => name,
        };
        let (_, body) = sources.split_once(&format!("pub struct {name} {{")).unwrap();
        let (above, _) = body.split_once(&format!("pub {field}:")).unwrap();
        let lines =
            above.trim_end().lines().rev().map(str::trim).filter(|line| !line.starts_with('#'));
        let mut help: Vec<_> = lines.map_while(|line| line.strip_prefix("/// ")).collect();
        help.reverse();
        assert_eq!(cells[2].to_lowercase(), help.join(" "), "{key}");
    }
}
