//! What the program needs of a game beyond its built-in agents.

use snake_agents::battlesnake::Server;
use snake_agents::{Agent, OutsideBot};
use snake_course::Header;
use snake_env::{Battlesnake, Duel, Error, Seat, Solo, TurnBased};
use snake_eval::PlayedGame;
use snake_train::HasAgents;

use super::spec::Source;
use super::{AgentSpec, Roster};

type Bot<P> = Result<Box<dyn Agent<P>>, Error>;

/// A game that a [`Roster`] makes agents for: any of the three.
pub trait Playable: HasAgents {
    /// The agent of a header, a program or a URL.
    #[doc(hidden)]
    fn outside_bot(&self, spec: &AgentSpec, roster: &Roster) -> Bot<Self>;

    /// The text of the record of a game by these rules, whose seats had the players `names`.
    fn record_text(&self, game: &PlayedGame<Self::Seat>, names: &[&str]) -> String;
}

fn process<P: TurnBased>(template: &P, spec: &AgentSpec, roster: &Roster) -> Bot<P> {
    Ok(match &spec.source {
        Source::Header(path) => {
            Box::new(Header::read(path)?.bot(template.any_rules(), roster.limits)?)
        }
        Source::Program(line) => Box::new(OutsideBot::program(line, template, roster.limits)?),
        _ => return Err(Error::Invalid(format!("a URL plays only battlesnake, not {}", P::KIND))),
    })
}

macro_rules! played_in_turns {
    ($($game:ty),*) => {$(
        impl Playable for $game {
            fn outside_bot(&self, spec: &AgentSpec, roster: &Roster) -> Bot<Self> {
                process(self, spec, roster)
            }

            fn record_text(&self, game: &PlayedGame, names: &[&str]) -> String {
                game.record(self, Seat::BOTH.map(|seat| *names.get(seat.index()).unwrap_or(&""))).to_string()
            }
        }
    )*};
}

played_in_turns!(Duel, Solo);

impl Playable for Battlesnake {
    fn outside_bot(&self, spec: &AgentSpec, roster: &Roster) -> Bot<Self> {
        match &spec.source {
            Source::Server(url) => Ok(Box::new(Server::connect(url, roster.limits, roster.server_requests)?)),
            _ => Err(Error::Invalid(
                "it does not play battlesnake, whose bots are web servers; start yours, and name its URL".into(),
            )),
        }
    }

    fn record_text(&self, game: &PlayedGame<Self::Seat>, names: &[&str]) -> String {
        game.battlesnake_record(self, names).to_string()
    }
}
