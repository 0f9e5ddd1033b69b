//! Asking an agent what it would play in the learner's games.

use std::borrow::Cow;

use snake_agents::{Agent, AgentStyle, Lineup};
use snake_env::{Batch, Direction, Encoder, Error, GameState, Opponent, Rng, Symmetry};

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

impl<P: GameState> Teacher<P> {
    pub(super) fn new(agent: Box<dyn Agent<P>>, rows: usize) -> Self {
        let follows_games = agent.style() == AgentStyle::Outside;
        let mut teacher =
            Self { lineup: Lineup::of(agent), follows_games, answers: 0, forfeits: 0 };
        (0..rows).for_each(|row| teacher.start(row));
        teacher
    }

    pub(super) fn start(&mut self, row: usize) {
        self.lineup.start(row, 0);
    }

    /// Its move in each of these `rows` that has a choice of safe moves, as the rules would take it
    /// and as the learner sees it.
    pub(super) fn ask(
        &mut self,
        batch: &Batch<P, Lineup<P>, u8, impl Encoder<P>>,
        rows: &[usize],
        rng: &mut Rng,
        metrics: &mut Metrics,
    ) -> Result<Vec<Option<Direction>>, Error> {
        let view = |(game, seat, symmetry)| {
            let mut position = Cow::Borrowed(batch.position(game));
            if P::IS_SIMULTANEOUS {
                position.to_mut().show_to(seat);
            }
            (position, seat, symmetry)
        };
        let views: Vec<_> = rows.iter().filter_map(|&row| batch.turn(row)).map(view).collect();
        let mut rngs: Vec<_> = rows.iter().map(|_| Rng::new(rng.next_seed())).collect();
        let turns = views.iter().zip(&mut rngs).enumerate();
        let turns = turns
            .filter(|(_, ((position, seat, _), _))| {
                position.ending().is_none() && position.surviving_moves(*seat).len() > 1
            })
            .map(|(index, ((position, ..), rng))| (rows[index], &**position, rng, index));
        let mut answers = Vec::with_capacity(rows.len());
        self.lineup.ask(turns, |index, answer| answers.push((index, answer)));
        self.lineup.take_failure().map_or(Ok(()), Err)?;

        if !answers.is_empty() {
            let (count, forfeits) =
                (answers.len() as f64, answers.iter().filter(|(_, answer)| answer.is_err()));
            metrics.add(TEACHER_FORFEITS, forfeits.count() as f64 / count, count);
        }
        let mut moves = vec![None; rows.len()];
        for (index, answer) in answers {
            if !self.follows_games || answer.is_err() {
                self.start(rows[index]);
            }
            if self.answers == WATCHED_ANSWERS {
                (self.answers, self.forfeits) = (0, 0);
            }
            self.answers += 1;
            self.forfeits += u32::from(answer.is_err());
            if let (Err(forfeit), MAX_FORFEITS..) = (&answer, self.forfeits) {
                let count = format!("{MAX_FORFEITS} of its last {} moves", self.answers);
                let problem =
                    format!("keeps forfeiting, {count} ({forfeit}); mend it, or name another");
                return Err(Error::setting("teacher.agent", problem));
            }
            let (position, seat, symmetry) = &views[index];
            let Ok(asked) = answer else { continue };
            let taken = Symmetry::IDENTITY.board_move(asked, position.legal_moves(*seat));
            moves[index] =
                position.surviving_moves(*seat).contains(taken).then(|| symmetry.apply(taken));
        }
        Ok(moves)
    }
}
