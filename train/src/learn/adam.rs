//! Adam in one pass, where burn's makes a dozen.

use multiversion::multiversion;

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
pub(super) const EPSILON: f32 = 1e-7;

/// The numbers that one update applies to every weight.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub(super) learning_rate: f64,
    /// Its number, from 1.
    pub(super) number: u64,
    /// What clipping multiplies the gradient by.
    pub(super) gradient_scale: f32,
    /// What weight decay multiplies the weights by.
    pub(super) weight_scale: f32,
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn step(
    weights: &mut [f32],
    gradients: &[f32],
    first: &mut [f32],
    second: &mut [f32],
    update: Update,
) {
    // The moments start at 0, which makes them too small at first.
    let warmed = |beta: f32| 1.0 - f64::from(beta).powf(update.number as f64);
    let rate = (update.learning_rate * warmed(BETA_2).sqrt() / warmed(BETA_1)) as f32;
    for (((weight, gradient), first), second) in
        weights.iter_mut().zip(gradients).zip(first).zip(second)
    {
        let gradient = gradient * update.gradient_scale;
        *first = flushed(BETA_1 * *first + (1.0 - BETA_1) * gradient);
        *second = flushed(BETA_2 * *second + (1.0 - BETA_2) * gradient * gradient);
        *weight =
            flushed(update.weight_scale * *weight) - rate * *first / (second.sqrt() + EPSILON);
    }
}

/// The moments and weights of a dead unit would decay into subnormal numbers, which are very slow.
#[inline(always)]
pub(super) fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}
