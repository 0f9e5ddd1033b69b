//! Asking an agent what it would play in the learner's games.

use snake_agents::{Agent, AgentStyle, Lineup};
use snake_env::{Direction, Error, Opponent, Position, Rng};

/// This many forfeits in a row show that the teacher does not work at all.
const MAX_FORFEITS: u32 = 20;

pub(super) struct Teacher<P> {
    lineup: Lineup<P>,
    /// Any other is cloned afresh for each move: notes of its own would not be in a checkpoint.
    follows_games: bool,
    forfeits_in_a_row: u32,
}

impl<P: Position> Teacher<P> {
    pub(super) fn new(agent: Box<dyn Agent<P>>, games: usize) -> Self {
        let follows_games = agent.style() == AgentStyle::Outside;
        let mut teacher = Self { lineup: Lineup::of(agent), follows_games, forfeits_in_a_row: 0 };
        (0..games).for_each(|game| teacher.start(game));
        teacher
    }

    pub(super) fn start(&mut self, game: usize) {
        self.lineup.start(game, 0);
    }

    /// Its move in each position that has a choice of safe moves, as the rules would take it.
    pub(super) fn advise(
        &mut self,
        positions: &[P],
        rng: &mut Rng,
    ) -> Result<Vec<Option<Direction>>, Error> {
        let mut rngs: Vec<_> = positions.iter().map(|_| Rng::new(rng.next_seed())).collect();
        let turns = positions.iter().zip(&mut rngs).enumerate();
        let turns = turns
            .filter(|(_, (position, _))| {
                position.outcome().is_none() && position.safe_moves().len() > 1
            })
            .map(|(game, (position, rng))| (game, position, rng, game));
        let mut answers = Vec::with_capacity(positions.len());
        self.lineup.ask(turns, |game, answer| answers.push((game, answer)));
        self.lineup.take_failure().map_or(Ok(()), Err)?;

        let mut advice = vec![None; positions.len()];
        for (game, answer) in answers {
            if !self.follows_games || answer.is_err() {
                self.start(game);
            }
            self.forfeits_in_a_row = if answer.is_ok() { 0 } else { self.forfeits_in_a_row + 1 };
            let position = &positions[game];
            advice[game] = match answer {
                Ok(asked) if position.available_moves(position.mover()).contains(asked) => {
                    Some(asked)
                }
                Ok(asked) => Some(asked.sideways()),
                Err(forfeit) if self.forfeits_in_a_row >= MAX_FORFEITS => {
                    return Err(Error::setting(
                        "teacher.agent",
                        format!("keeps forfeiting: {forfeit}"),
                    ));
                }
                Err(_) => None,
            }
            .filter(|&direction| position.safe_moves().contains(direction));
        }
        Ok(advice)
    }
}
