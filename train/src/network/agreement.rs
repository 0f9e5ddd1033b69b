//! A GPU's values and gradients against the CPU's. `scripts/check-gpu.sh` runs these.

use std::sync::Arc;

use snake_env::{Duel, DuelRules, Game, Observation, Observer, Position, Rng};

use super::{Architecture, Blueprint, Lesson, Network};
use crate::Device;

/// The largest difference, as a share of the largest of `expected`.
fn difference(expected: &[f32], found: &[f32]) -> f32 {
    assert!(expected.len() == found.len() && found.iter().all(|value| value.is_finite()));
    let errors = expected.iter().zip(found).map(|(expected, found)| (expected - found).abs());
    errors.fold(0.0, f32::max) / expected.iter().fold(f32::MIN_POSITIVE, |top, x| top.max(x.abs()))
}

fn compare(observation: Observation, architecture: &str) {
    let name = std::env::var("SNAKE_TEST_DEVICE").expect("SNAKE_TEST_DEVICE names a GPU");
    let gpu: Device = name.parse().unwrap();
    // Tensor cores round what they multiply to 10 bits.
    let tolerance = if name == "cuda" { 2e-2 } else { 1e-4 };

    // Odd sizes, so that nothing fills a whole vector or tile.
    let mut rules = DuelRules::default();
    (rules.rows, rules.columns, rules.food_per_level, rules.obstacles) = (7, 9, 3, 2);
    let (template, mut rng) = (Duel::new(rules).unwrap(), Rng::new(1));
    let observer = Observer::new(&template, observation, 2).unwrap();
    let seen: Vec<_> = (0..13)
        .map(|seed| {
            let mut game = Game::start(template.clone(), seed);
            for _ in 0..seed % 4 {
                game.play(game.position().mask(game.position().mover()).pick(&mut rng));
            }
            let (position, mut compact) = (game.position(), vec![0u8; observer.compact_len()]);
            observer.write(position, position.mover(), &mut compact);
            (compact, position.mask(position.mover()))
        })
        .collect();
    let lessons: Vec<_> = seen
        .iter()
        .map(|&(ref observation, mask)| {
            let (action, target) = (mask.pick(&mut rng), rng.unit() as f32);
            Lesson { observation, mask, action, target, weight: 0.1 }
        })
        .collect();

    let architecture: Architecture = toml::from_str(architecture).unwrap();
    let blueprint = Arc::new(Blueprint::new(architecture, observer, 8).unwrap());
    // Biases start at 0, which would hide their being left out.
    let mut weights = blueprint.initial_weights(&mut rng);
    weights.iter_mut().for_each(|weight| *weight += 0.1 * (rng.unit() as f32 - 0.5));
    let [(cpu_values, cpu_slopes), (values, slopes)] = [Device::default(), gpu].map(|device| {
        let network = Network::new(&blueprint, &weights, &device);
        let values = network.values(lessons.iter().map(|lesson| (lesson.observation, lesson.mask)));
        let masked_in = values
            .iter()
            .zip(&lessons)
            .flat_map(|(values, lesson)| lesson.mask.iter().map(|action| values.of(action)));
        (masked_in.collect::<Vec<_>>(), network.gradient(&lessons).slopes)
    });

    let of_values = difference(&cpu_values, &values);
    let of_tensors = blueprint
        .tensors
        .iter()
        .map(|spec| difference(&cpu_slopes[spec.range.clone()], &slopes[spec.range.clone()]));
    let of_slopes = of_tensors.fold(0.0, f32::max);
    println!("values differ by {of_values:.1e}, gradients by {of_slopes:.1e}");
    assert!(of_values < tolerance && of_slopes < tolerance);
}

macro_rules! agrees_with_the_cpu {
    ($($name:ident: $observation:ident, $architecture:literal,)*) => {$(
        #[test]
        #[ignore = "needs a GPU"]
        fn $name() {
            compare(Observation::$observation, $architecture);
        }
    )*};
}

agrees_with_the_cpu! {
    dense: Moves, "hidden = [32, 16]",
    dueling: Moves, "hidden = [32, 16] \n dueling = true",
    normalised: Moves, "hidden = [32, 16] \n layer_norm = true",
    convolutional: Window, "channels = [8] \n hidden = [32]",
    residual: Grid, "channels = [8] \n blocks = 2 \n readout = 'head' \n hidden = [32] \n dueling = true",
}
