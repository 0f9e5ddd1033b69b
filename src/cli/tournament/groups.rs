//! `--group A B --group C D`. clap's derive would merge the groups into one list.

use clap::{Arg, ArgAction, ArgMatches, Command, Error, FromArgMatches};

pub struct Groups(pub Vec<Vec<String>>);

impl clap::Args for Groups {
    fn augment_args(command: Command) -> Command {
        let group =
            Arg::new("group").long("group").value_name("FOLDER|ZIP|AGENT").conflicts_with("agents");
        let help = "The entrants of one group; repeat it, and the groups' champions play a final";
        command.arg(group.num_args(1..).action(ArgAction::Append).help(help))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Groups {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let groups = matches.get_occurrences::<String>("group").into_iter().flatten();
        Ok(Self(groups.map(|group| group.cloned().collect()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|groups| *self = groups)
    }
}
