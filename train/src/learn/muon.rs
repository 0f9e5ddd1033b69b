//! Muon: momentum whose step for a matrix is made orthogonal, so that no direction dominates.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayViewMut2};
use snake_model::TensorSpec;

use super::adam::{Update, flushed};

pub(super) const MOMENTUM: f32 = 0.9;
/// The quintic of the Newton-Schulz iteration, which takes every singular value close to 1.
const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 5;

/// Whether it is a hidden matrix: neither a table of embeddings nor a narrow last layer.
pub(super) fn suits(spec: &TensorSpec) -> bool {
    let is_table = spec.name.ends_with(".features") || spec.name.ends_with(".tokens");
    !is_table && matches!(spec.shape[..], [rows, columns] if rows.min(columns) >= 16)
}

/// A step as large as Adam's would be. It works in place, where burn's copies its state.
pub(super) fn step(
    weights: &mut [f32],
    gradients: &[f32],
    velocity: &mut [f32],
    rows: usize,
    update: Update,
) {
    let shape = (rows, weights.len() / rows);
    let nesterov = velocity.iter_mut().zip(gradients).map(|(velocity, gradient)| {
        let gradient = gradient * update.gradient_scale;
        *velocity = flushed(MOMENTUM * *velocity + gradient);
        // Products of very small numbers would be subnormal.
        Some(gradient + MOMENTUM * *velocity).filter(|step| step.abs() > 1e-12).unwrap_or(0.0)
    });
    let mut step = Array2::from_shape_vec(shape, nesterov.collect()).expect("it has that shape");
    let mut weights = ArrayViewMut2::from_shape(shape, weights).expect("they have that shape");
    if shape.0 > shape.1 {
        (step, weights) = (step.reversed_axes(), weights.reversed_axes());
    }

    let [linear, cubic, quintic] = COEFFICIENTS;
    step /= step.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-7);
    for _ in 0..ITERATIONS {
        let gram = step.dot(&step.t());
        let mut factor = &gram * cubic;
        general_mat_mul(quintic, &gram, &gram, 1.0, &mut factor);
        factor.diag_mut().mapv_inplace(|value| value + linear);
        step = factor.dot(&step);
    }
    let rate = (update.learning_rate * 0.2 * (shape.0.max(shape.1) as f64).sqrt()) as f32;
    weights.zip_mut_with(&step, |weight, step| {
        *weight = flushed(update.weight_scale * *weight) - rate * step;
    });
}
