//! The fused loops, and a GPU, against burn's plain operations on the CPU.

use std::sync::Arc;

use snake_env::{Duel, DuelRules, Encoder, Game, Moves, Observation, Observer, Position, Rng};

use super::{Layers, Observed, Scores, built_in};
use crate::{Derivatives, Device, Gradients, Policy};

/// The largest difference, as a share of the largest of `expected`.
fn difference(expected: &[f32], found: &[f32]) -> f32 {
    assert!(expected.len() == found.len() && found.iter().all(|value| value.is_finite()));
    assert!(expected.iter().any(|&value| value != 0.0));
    let errors = expected.iter().zip(found).map(|(expected, found)| (expected - found).abs());
    errors.fold(0.0, f32::max) / expected.iter().fold(0.0f32, |top, x| top.max(x.abs()))
}

type Sample = (Vec<u8>, Moves);

/// Positions from a few games. The sizes are odd, so that nothing fills a whole vector or chunk.
fn samples(observation: Observation) -> (Arc<dyn Encoder<Duel>>, Vec<Sample>) {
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
        let (_, mask) = observer.observe(position, position.mover(), &mut compact);
        (compact, mask)
    };
    let samples = (0..45).map(sample).collect();
    (Arc::new(observer), samples)
}

/// Compares the outputs, and each tensor's gradient by both ways to get it.
fn compare(device: Device, observation: Observation, scores: Scores, architecture: &str) {
    // Tensor cores round what they multiply to 10 bits.
    let tolerance = if device.to_string() == "cuda" { 2e-2 } else { 1e-4 };
    let ((encoder, samples), mut rng) = (samples(observation), Rng::new(2));
    let observed: Vec<_> =
        samples.iter().map(|(compact, mask)| Observed { compact, mask: *mask }).collect();
    let actions: Vec<_> = observed.iter().map(|observed| observed.mask.pick(&mut rng)).collect();

    let [expected, found] = [Device::plain(), device].map(|device| {
        let mut layers = Layers::new(encoder.form(), 8, scores, &device, 1);
        let network = built_in(&toml::from_str(architecture).unwrap(), &mut layers).unwrap();
        let is_grid = observation == Observation::Grid;
        let mut policy = Policy::new(network, encoder.clone(), is_grid, scores, &device);
        // Biases start at 0, which would hide their being left out.
        let mut rng = Rng::new(3);
        policy
            .weights_mut()
            .iter_mut()
            .for_each(|weight| *weight += 0.1 * (rng.unit() as f32 - 0.5));

        let batch = policy.track(&observed);
        let mut loss = (batch.scores_of(&actions) - 1.0).square();
        if scores.has_value() {
            loss = loss + batch.values().square();
        }
        // The second pass must start from nothing.
        let mut direct = Gradients::default();
        for count in [observed.len() / 2, observed.len()] {
            policy.backpropagate(&observed[..count], None, &mut direct, ["loss"], |index, seen| {
                let mut by = Derivatives::default();
                by.scores[actions[index].index()] = 2.0 * (seen.score(actions[index]) - 1.0);
                by.value = if scores.has_value() { 2.0 * seen.value() } else { 0.0 };
                (by, [0.0])
            });
        }
        let mut results = vec![policy.predict_actions(&observed, &actions)];
        let both = [batch.backward(loss.mean()), direct].map(|gradients| {
            let mut all = vec![0.0; policy.weights().len()];
            gradients.add_to(&mut all, 0, 1.0);
            all
        });
        assert!(difference(&both[0], &both[1]) < tolerance);
        for mut rest in both.iter().map(Vec::as_slice) {
            let tensors = policy.specs().iter().map(|spec| rest.split_off(..spec.len()).unwrap());
            results.extend(tensors.map(<[f32]>::to_vec));
        }
        results
    });
    for (expected, found) in expected.iter().zip(&found) {
        assert!(difference(expected, found) < tolerance);
    }
}

macro_rules! agrees {
    ($($name:ident: $observation:ident, $scores:ident, $architecture:literal,)*) => {
        mod on_the_cpu {
            use super::*;
            $(
                #[test]
                fn $name() {
                    compare(Device::default(), Observation::$observation, Scores::$scores, $architecture);
                }
            )*
        }

        /// `scripts/check-gpu.sh` runs these.
        mod on_a_gpu {
            use super::*;
            $(
                #[test]
                #[ignore = "needs a GPU"]
                fn $name() {
                    let name = std::env::var("SNAKE_TEST_DEVICE").expect("SNAKE_TEST_DEVICE names a GPU");
                    compare(name.parse().unwrap(), Observation::$observation, Scores::$scores, $architecture);
                }
            )*
        }
    };
}

agrees! {
    rows: Moves, ActionValues, "hidden = [32, 16]",
    dueling_rows: Moves, ActionValues, "hidden = [32, 16] \n dueling = true",
    normalised: Moves, ActionValues, "hidden = [32, 16] \n layer_norm = true",
    flat: Window, ActionValues, "hidden = [107, 16]",
    convolutional: Window, ActionValues, "channels = [8] \n hidden = [32]",
    residual: Grid, ActionValues, "channels = [8] \n blocks = 2 \n readout = 'head' \n hidden = [32] \n dueling = true",
    board_policy: Board, Logits, "embedding = 70 \n token = 107 \n hidden = [16]",
    dueling_board: Board, ActionValues, "embedding = 24 \n token = 0 \n hidden = [] \n dueling = true",
    board_with_messages: Board, Advantages, "embedding = 24 \n token = 12 \n join_tokens = true \n messages = 41 \n hidden = [16, 9]",
}
