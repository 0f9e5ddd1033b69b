//! A bot of your own, judged against the baseline.
//!
//! `cargo run --release -p snake-eval --example my_bot`

use snake_agents::{Agent, Forfeit, Heuristic};
use snake_env::{Direction, Duel, Error, Position, Rng};
use snake_eval::Match;

/// Heads for the nearest food, as long as it can still reach its tail.
#[derive(Clone)]
struct MyBot;

impl Agent<Duel> for MyBot {
    fn choose(&mut self, duel: &Duel, _: &mut Rng) -> Result<Direction, Forfeit> {
        let best = duel.safe_moves().iter().min_by_key(|&way| {
            let after = duel.preview(duel.mover(), way);
            let distance = duel.food().iter().map(|&food| after.head.manhattan(food)).min();
            (!after.reaches_tail(), distance)
        });
        Ok(best.unwrap_or(Direction::Up))
    }
}

fn main() -> Result<(), Error> {
    let (duel, baseline) = (Duel::default(), Heuristic::default());
    let summary = Match::new(&duel, &MyBot).against(&baseline).games(1000).summary()?;
    println!(
        "score {:.3} (95% interval {:.3} to {:.3})",
        summary.score, summary.score_low, summary.score_high
    );
    Ok(())
}
