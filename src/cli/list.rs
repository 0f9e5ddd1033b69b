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
        let row = |preset: &Preset| vec![preset.name.into(), preset.summary().into()];
        let (first, rest) = presets::ALL.split_at(presets::FOR_NEWCOMERS);
        print(table(&["start with", "what it trains"], 2, first.iter().map(row)))?;
        print(
            "\nThe rest are yardsticks to compare with, and the recipes of the shipped networks.",
        )?;
        return print(table(&["preset", "what it trains"], 2, rest.iter().map(row)));
    };
    let preset = Preset::named(&name)?;
    match args.all {
        true => {
            print(presets::resolve(Some(preset.name), toml::Table::new())?.to_toml()?.trim_end())
        }
        false => print(preset.text.trim_end()),
    }
}
