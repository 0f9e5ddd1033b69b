//! What a network says of one position.

use snake_env::{Direction, Moves, Rng, Symmetry};

/// What a network says of one position. Only the moves in its mask count.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prediction {
    scores: [f32; 8],
    mask: Moves,
    critic: Option<f32>,
}

impl Prediction {
    /// From a score for each action of the game, and the value if that is a separate output.
    #[inline]
    pub fn new(all_scores: &[f32], mask: Moves, critic: Option<f32>) -> Self {
        let mut scores = [f32::NEG_INFINITY; 8];
        mask.iter().for_each(|action| scores[action.index()] = all_scores[action.index()]);
        Self { scores, mask, critic }
    }

    /// The moves that count.
    #[inline]
    pub fn mask(&self) -> Moves {
        self.mask
    }

    /// The score of `action`, or minus infinity outside the mask.
    #[inline]
    pub fn score(&self, action: Direction) -> f32 {
        self.scores[action.index()]
    }

    /// The move with the highest score; the first of equals.
    #[inline]
    pub fn best(&self) -> Direction {
        let better = |best, next| if self.score(next) > self.score(best) { next } else { best };
        self.mask.iter().reduce(better).unwrap_or(Direction::Down)
    }

    /// The position's value: the critic's, or else that of the best action.
    #[inline]
    pub fn value(&self) -> f32 {
        self.critic.unwrap_or_else(|| self.score(self.best()))
    }

    /// The chance of each action, by action number: the softmax of the scores over `temperature`.
    /// At 0, the best move is certain.
    pub fn probabilities(&self, temperature: f32) -> [f32; 8] {
        if temperature == 0.0 {
            return Direction::ALL.map(|action| f32::from(action == self.best()));
        }
        let (highest, mut weights) = (self.score(self.best()), [0.0; 8]);
        for action in self.mask.iter() {
            weights[action.index()] = ((self.score(action) - highest) / temperature).exp();
        }
        let total: f32 = weights.iter().sum();
        weights.map(|weight| weight / total)
    }

    /// A move drawn by [`Prediction::probabilities`], and its chance.
    pub fn sample(&self, temperature: f32, rng: &mut Rng) -> (Direction, f32) {
        let (chances, mut left) = (self.probabilities(temperature), rng.unit() as f32);
        let drawn = self.mask.iter().find(|action| {
            left -= chances[action.index()];
            left < 0.0
        });
        let action = drawn.unwrap_or_else(|| self.best());
        (action, chances[action.index()])
    }

    /// The best move, or with the chance `epsilon` a random one.
    pub fn epsilon_greedy(&self, epsilon: f64, rng: &mut Rng) -> Direction {
        if rng.chance(epsilon) { self.mask.pick(rng) } else { self.best() }
    }

    /// Whether even the squares of its numbers are finite, as a loss would need.
    pub fn is_finite(&self) -> bool {
        self.mask.iter().all(|action| self.score(action).powi(2).is_finite())
            && self.value().powi(2).is_finite()
    }

    /// The same in the board's own directions, if it was made of a view turned by `symmetry`.
    pub(crate) fn on_board(self, symmetry: Symmetry) -> Self {
        Self {
            scores: Direction::ALL.map(|direction| self.score(symmetry.apply(direction))),
            mask: self.mask.iter().map(|action| symmetry.undo(action)).collect(),
            ..self
        }
    }
}
