//! The opponents of an environment, and why they forfeit.

use snake_arena::Playable;
use snake_arena::agents::{Forfeit, Lineup};
use snake_arena::env::{EnvSettings, Error, Opponent, Position, Rng, Turn};

use crate::player::Player;

/// A [`Lineup`] that keeps the reason for a forfeit with the game that it ended.
#[derive(Clone)]
pub struct Opponents<P> {
    pub lineup: Lineup<P>,
    pub tables: Vec<Table>,
}

#[derive(Clone, Default)]
pub struct Table {
    member: usize,
    /// Of the game at this table.
    pub forfeit: Option<Forfeit>,
    /// Of the game before it. A single step can end a game, start the next and forfeit that too.
    pub previous_forfeit: Option<Forfeit>,
}

impl<P: Playable> Opponents<P> {
    pub fn new(
        members: &[(Player, f64)],
        template: &P,
        settings: &EnvSettings,
    ) -> Result<Self, Error> {
        let build =
            |(player, weight): &(Player, f64)| Ok((player.build(template, settings)?, *weight));
        let lineup = Lineup::weighted(members.iter().map(build).collect::<Result<_, Error>>()?)?;
        Ok(Self { lineup, tables: Vec::new() })
    }

    /// Drops the players of the games in progress, which ends the processes of outside bots.
    pub fn dismiss(&mut self) {
        for (index, table) in self.tables.iter().enumerate() {
            self.lineup.start(index, table.member);
        }
    }
}

impl<P: Position> Opponent<P> for Opponents<P> {
    fn reply<'a>(&mut self, turns: impl Iterator<Item = Turn<'a, P>>) {
        let turns =
            turns.map(|turn| (turn.table, turn.position, turn.rng, (turn.table, turn.answer)));
        self.lineup.ask(turns, |(table, answer), choice| match choice {
            Ok(direction) => *answer = Some(direction),
            Err(forfeit) => self.tables[table].forfeit = Some(forfeit),
        });
    }

    fn draw_member(&self, rng: &mut Rng) -> usize {
        self.lineup.draw_member(rng)
    }

    fn start(&mut self, table: usize, member: usize) {
        self.tables.resize(self.tables.len().max(table + 1), Table::default());
        let previous_forfeit = self.tables[table].forfeit.take();
        self.tables[table] = Table { member, forfeit: None, previous_forfeit };
        self.lineup.start(table, member);
    }
}
