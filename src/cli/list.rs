//! `agents` and `presets`.

use anyhow::Result;
use snake_train::BuiltIn;

use super::output::{print, table};
use crate::presets::{self, Preset};

#[derive(clap::Args)]
pub struct PresetArgs {
    /// The preset to print
    name: Option<String>,
    /// Print every setting, with the defaults that the preset leaves alone
    #[arg(long, requires = "name")]
    all: bool,
}

pub fn agents() -> Result<()> {
    let row = |agent: &BuiltIn| {
        let games: Vec<_> = agent.games.iter().map(ToString::to_string).collect();
        vec![agent.name.into(), games.join(", "), agent.description.into()]
    };
    print(table(&["agent", "games", "what it does"], 3, BuiltIn::ALL.iter().map(row)))?;
    print("\nAn agent can also be a run folder, a model file, a C++ header for the course's")?;
    print("interface (machine25.h), a program of the line protocol (\"cmd:python3 bot.py\"), or")?;
    print("the URL of a Battlesnake server (http://127.0.0.1:8000).")?;
    print("It may carry a label and options: timid=heuristic:kill=false,noise=0.05")
}

pub fn presets(args: PresetArgs) -> Result<()> {
    let Some(name) = args.name else {
        let first = presets::to_start_from();
        let header = Vec::from_iter(first[0].iter().map(String::as_str));
        print(table(&header, header.len(), first[1..].iter().cloned()))?;
        print(
            "\nThe minutes are on two cores. † marks an opponent that it trains against, and docs/results.md has more.\n\
             The rest are yardsticks to compare with, and the recipes of the shipped networks.\n",
        )?;
        let rest =
            presets::ALL.iter().filter(|preset| first.iter().all(|row| row[0] != preset.name));
        let row = |preset: &Preset| vec![preset.name.into(), preset.summary().into()];
        return print(table(&["preset", "what it trains"], 2, rest.map(row)));
    };
    let preset = Preset::named(&name)?;
    match args.all {
        true => {
            print(presets::resolve(Some(preset.name), toml::Table::new())?.to_toml()?.trim_end())
        }
        false => print(preset.text.trim_end()),
    }
}
