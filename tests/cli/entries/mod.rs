//! Entries for the contest: `export` and `check`.

mod check;
mod class;
mod export;

use snake_arena::Roster;
use snake_arena::env::{Duel, Observation, Rng};
use snake_arena::train::{Config, Model, ModelInfo};

/// A `board-v1` model in which every weight matters, the biases and gains too.
fn random_model(change: impl FnOnce(&mut ModelInfo)) -> Model {
    let mut config = Config::default();
    config.env.observation = Observation::Board;
    let (roster, duel) = (Roster::default(), Duel::default());
    let trainer = roster.trainer(&config, &duel).unwrap().build().unwrap();
    let mut info = trainer.model().info().clone();
    change(&mut info);
    let mut rng = Rng::new(1);
    let tensor = |_: &str, shape: &[usize]| {
        Ok((0..shape.iter().product()).map(|_| rng.unit() as f32 - 0.5).collect())
    };
    Model::from_tensors(info, tensor).unwrap()
}
