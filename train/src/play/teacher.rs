//! Asking an agent what it would play in the learner's games.

use snake_agents::{Agent, AgentStyle, Lineup};
use snake_env::{Direction, Error, Opponent, Position, Rng};

use super::Metrics;

/// The column of the share of the teacher's answers that were forfeits.
pub(crate) const TEACHER_FORFEITS: &str = "teacher_forfeits";
/// A teacher that forfeits so often in so many answers would hardly finish a game.
const MAX_FORFEITS: u32 = 20;
const WATCHED_ANSWERS: u32 = 200;

pub(super) struct Teacher<P> {
    lineup: Lineup<P>,
    /// Any other is cloned afresh for each move: notes of its own would not be in a checkpoint.
    follows_games: bool,
    answers: u32,
    forfeits: u32,
}

impl<P: Position> Teacher<P> {
    pub(super) fn new(agent: Box<dyn Agent<P>>, games: usize) -> Self {
        let follows_games = agent.style() == AgentStyle::Outside;
        let mut teacher =
            Self { lineup: Lineup::of(agent), follows_games, answers: 0, forfeits: 0 };
        (0..games).for_each(|game| teacher.start(game));
        teacher
    }

    pub(super) fn start(&mut self, game: usize) {
        self.lineup.start(game, 0);
    }

    /// Its move in each position that has a choice of safe moves, as the rules would take it.
    pub(super) fn ask(
        &mut self,
        positions: &[&P],
        rng: &mut Rng,
        metrics: &mut Metrics,
    ) -> Result<Vec<Option<Direction>>, Error> {
        let mut rngs: Vec<_> = positions.iter().map(|_| Rng::new(rng.next_seed())).collect();
        let turns = positions.iter().copied().zip(&mut rngs).enumerate();
        let turns = turns
            .filter(|(_, (position, _))| {
                position.outcome().is_none() && position.safe_moves().len() > 1
            })
            .map(|(game, (position, rng))| (game, position, rng, game));
        let mut answers = Vec::with_capacity(positions.len());
        self.lineup.ask(turns, |game, answer| answers.push((game, answer)));
        self.lineup.take_failure().map_or(Ok(()), Err)?;

        if !answers.is_empty() {
            let (count, forfeits) =
                (answers.len() as f64, answers.iter().filter(|(_, answer)| answer.is_err()));
            metrics.add(TEACHER_FORFEITS, forfeits.count() as f64 / count, count);
        }
        let mut moves = vec![None; positions.len()];
        for (game, answer) in answers {
            if !self.follows_games || answer.is_err() {
                self.start(game);
            }
            if self.answers == WATCHED_ANSWERS {
                (self.answers, self.forfeits) = (0, 0);
            }
            (self.answers, self.forfeits) =
                (self.answers + 1, self.forfeits + u32::from(answer.is_err()));
            let position = &positions[game];
            moves[game] = match answer {
                Ok(asked) if position.available_moves(position.mover()).contains(asked) => {
                    Some(asked)
                }
                Ok(asked) => Some(asked.sideways()),
                Err(forfeit) if self.forfeits >= MAX_FORFEITS => {
                    return Err(Error::setting(
                        "teacher.agent",
                        format!("keeps forfeiting, {MAX_FORFEITS} of its last {} moves ({forfeit}); mend it, or name another", self.answers),
                    ));
                }
                Err(_) => None,
            }
            .filter(|&direction| position.safe_moves().contains(direction));
        }
        Ok(moves)
    }
}
