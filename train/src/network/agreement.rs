//! A GPU's values and gradients against the CPU's. `scripts/check-gpu.sh` runs these.

use std::sync::Arc;

use snake_env::{Duel, DuelRules, Game, Moves, Observation, Observer, Position, Rng};

use super::{Layers, Observed, Scores, built_in, to_host};
use crate::sight::Sight;
use crate::{Device, Policy};

/// The largest difference, as a share of the largest of `expected`.
pub(super) fn difference(expected: &[f32], found: &[f32]) -> f32 {
    assert!(expected.len() == found.len() && found.iter().all(|value| value.is_finite()));
    let errors = expected.iter().zip(found).map(|(expected, found)| (expected - found).abs());
    errors.fold(0.0, f32::max) / expected.iter().fold(f32::MIN_POSITIVE, |top, x| top.max(x.abs()))
}

pub(super) struct Sample(Vec<u8>, Moves);

impl Sample {
    pub(super) fn observed(&self) -> Observed<'_> {
        Observed { compact: &self.0, mask: self.1 }
    }
}

/// Positions from a few games. The sizes are odd, so that nothing fills a whole vector or tile.
pub(super) fn sample(observation: Observation) -> (Sight<Duel>, Vec<Sample>) {
    let mut rules = DuelRules::default();
    (rules.rows, rules.columns, rules.food_per_level, rules.obstacles) = (7, 9, 3, 2);
    let (template, mut rng) = (Duel::new(rules).unwrap(), Rng::new(1));
    let observer = Observer::new(&template, observation, 2).unwrap();
    let sample = |seed| {
        let mut game = Game::start(template.clone(), seed);
        for _ in 0..3 * seed {
            game.play(game.position().mask(game.position().mover()).pick(&mut rng));
        }
        let (position, mut compact) = (game.position(), vec![0u8; observer.compact_len()]);
        observer.write(position, position.mover(), &mut compact);
        Sample(compact, observer.mask(position, position.mover()))
    };
    let samples = (0..13).map(sample).collect();
    (Sight::built_in(observer), samples)
}

fn compare(observation: Observation, scores: Scores, architecture: &str) {
    let name = std::env::var("SNAKE_TEST_DEVICE").expect("SNAKE_TEST_DEVICE names a GPU");
    let gpu: Device = name.parse().unwrap();
    // Tensor cores round what they multiply to 10 bits.
    let tolerance = if name == "cuda" { 2e-2 } else { 1e-4 };

    let ((sight, samples), mut rng) = (sample(observation), Rng::new(2));
    let observed: Vec<_> = samples.iter().map(Sample::observed).collect();
    let actions: Vec<_> = observed.iter().map(|observed| observed.mask.pick(&mut rng)).collect();
    let sight = Arc::new(sight);

    let [cpu, gpu] = [Device::default(), gpu].map(|device| {
        let mut layers = Layers::new(sight.form.clone(), 8, scores, &device, 1);
        let network = built_in(&toml::from_str(architecture).unwrap(), &mut layers).unwrap();
        let policy = Policy::new(network, sight.clone(), 8, scores, device);
        // Biases start at 0, which would hide their being left out.
        let (mut weights, mut rng) = (policy.weights(), Rng::new(3));
        weights.iter_mut().for_each(|weight| *weight += 0.1 * (rng.unit() as f32 - 0.5));
        let policy = policy.with_weights(&weights);

        let batch = policy.track(&observed);
        let loss = match scores {
            Scores::ActionValues => (batch.scores_of(&actions) - 1.0).square(),
            Scores::Logits => batch.values() - batch.pick(batch.log_probabilities(), &actions),
        };
        let gradients = batch.backward(loss.mean()).tensors.into_iter().map(to_host);
        [policy.predict_actions(&observed, &actions)]
            .into_iter()
            .chain(gradients)
            .collect::<Vec<_>>()
    });
    let worst = cpu.iter().zip(&gpu).map(|(cpu, gpu)| difference(cpu, gpu)).fold(0.0, f32::max);
    println!("scores and gradients differ by {worst:.1e}");
    assert!(worst < tolerance);
}

macro_rules! agrees_with_the_cpu {
    ($($name:ident: $observation:ident, $scores:ident, $architecture:literal,)*) => {$(
        #[test]
        #[ignore = "needs a GPU"]
        fn $name() {
            compare(Observation::$observation, Scores::$scores, $architecture);
        }
    )*};
}

agrees_with_the_cpu! {
    dense: Moves, ActionValues, "hidden = [32, 16]",
    dueling: Moves, ActionValues, "hidden = [32, 16] \n dueling = true",
    normalised: Moves, ActionValues, "hidden = [32, 16] \n layer_norm = true",
    convolutional: Window, ActionValues, "channels = [8] \n hidden = [32]",
    residual: Grid, ActionValues, "channels = [8] \n blocks = 2 \n readout = 'head' \n hidden = [32] \n dueling = true",
    board_policy: Board, Logits, "embedding = 24 \n token = 12 \n hidden = [16]",
}
