//! Whether a header plays as its model does.

use std::ops::ControlFlow;

use serde::Serialize;
use snake_agents::{Agent, Heuristic};
use snake_env::{Direction, Duel, Error, Game, Position, Seat};
use snake_eval::{Match, PlayedGame, Summary};
use snake_model::NeuralAgent;

/// A header and its model, each against `heuristic` on the same deals.
#[derive(Serialize)]
pub struct Fidelity {
    /// The positions of the header's games in which it had several safe moves.
    pub positions: usize,
    /// Those in which it played the model's move.
    pub agreed: usize,
    /// How the header did.
    pub header: Summary,
    /// How the model did.
    pub model: Summary,
}

impl Fidelity {
    /// Plays so many `games` with each.
    pub fn measure(
        header: &(dyn Agent<Duel> + 'static),
        model: &NeuralAgent<Duel>,
        template: &Duel,
        games: u64,
    ) -> Result<Self, Error> {
        let opponent = Heuristic::default();
        let series = |agent| Match::new(template, agent).against(&opponent).games(games);
        let (mut positions, mut agreed) = (0, 0);
        let header = series(header).play(|seat, game| {
            for (position, played) in choices(template, game, seat) {
                positions += 1;
                agreed += usize::from(model.predict(&[&position])[0].best() == played);
            }
            ControlFlow::Continue(())
        })?;
        Ok(Self { positions, agreed, header, model: series(model).summary()? })
    }

    /// The share of the positions in which they agreed.
    pub fn agreement(&self) -> f64 {
        self.agreed as f64 / self.positions.max(1) as f64
    }

    /// Rounding may tip a close choice, but hardly ever.
    pub fn is_faithful(&self) -> bool {
        self.header.forfeits == 0 && self.agreement() >= 0.99
    }
}

/// Each position in which `seat` had a choice, with the move that it made.
fn choices(
    template: &Duel,
    played: &PlayedGame,
    seat: Seat,
) -> impl Iterator<Item = (Duel, Direction)> {
    let mut game = Game::start(template.clone(), played.seed);
    played.moves.iter().filter_map(move |&direction| {
        let position = game.position().clone();
        game.play(direction);
        (position.mover() == seat && position.safe_moves().len() > 1)
            .then_some((position, direction))
    })
}
