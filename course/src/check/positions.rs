//! Positions that put the rules of a move to the test.

use std::collections::HashSet;
use std::sync::LazyLock;

use snake_agents::{Agent, Greedy};
use snake_env::{Direction, Duel, Game, Item, Position, Rng};

const GAMES: u64 = 1000;
/// Wandering takes the snakes to the walls, and round their own tails.
const WANDER_CHANCE: f64 = 0.3;

/// Positions from real games, no two with the same things round the mover's head.
pub static VARIED: LazyLock<Vec<Duel>> = LazyLock::new(varied);

fn varied() -> Vec<Duel> {
    let (mut seen, mut positions, mut rng) = (HashSet::new(), Vec::new(), Rng::new(0));
    for seed in 0..GAMES {
        let mut game = Game::start(Duel::default(), seed);
        while game.position().outcome().is_none() {
            let position = game.position();
            if seen.insert(surroundings(position)) {
                positions.push(position.clone());
            }
            game.play(match rng.chance(WANDER_CHANCE) {
                true => position.mask(position.mover()).pick(&mut rng),
                false => Greedy.choose(position, &mut rng).expect("it never forfeits"),
            });
        }
    }
    positions
}

/// Whether the mover has a star, and what is true of each cell beside its head.
fn surroundings(duel: &Duel) -> (bool, [[bool; 4]; 8]) {
    let (own, other) = (duel.snake(duel.mover()), duel.snake(duel.mover().other()));
    let describe = |direction| {
        let cell = own.head().step(direction);
        let is_obstacle = duel.items(Item::Obstacle).contains(&cell);
        [duel.blocked().contains(cell), is_obstacle, cell == own.tail(), cell == other.tail()]
    };
    (duel.has_star(duel.mover()), Direction::ALL.map(describe))
}
