//! The loops of the fused network, forwards and backwards. All matrices are in row-major order.
//!
//! An embedding is a sum of rows of a table, and so is a dense layer: one row for each input that
//! is not 0, which after a ReLU is the lesser part. A block of columns stays in registers while its
//! rows are added. Nothing is fused or reordered, so every processor gives the same bits.

use std::ops::Range;

use multiversion::multiversion;

use super::bags::Bags;

/// Keeps the sum over tokens about as large as their maximum.
pub(super) const SUM_SCALE: f32 = 0.25;

/// Runs `$body` for each block of `$width` columns, the widest being eight AVX2 registers.
macro_rules! for_blocks {
    ($width:expr, |$column:ident, $len:ident| $body:block) => {
        let mut $column = 0;
        for_blocks!(@ $width, $column, $len, $body, 64 32 8 1);
    };
    (@ $width:expr, $column:ident, $len:ident, $body:block, $($size:literal)*) => {$(
        while $width - $column >= $size {
            const $len: usize = $size;
            $body
            $column += $size;
        }
    )*};
}

/// Adds each bag's rows of `table` to its row of `sums`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn embed(table: &[f32], width: usize, bags: &Bags, sums: &mut [f32]) {
    for (rows, sum) in bags.iter().zip(sums.chunks_exact_mut(width)) {
        for_blocks!(width, |column, N| {
            let mut total = *block::<N>(sum, column);
            for &row in rows {
                add(&mut total, 1.0, block(table, usize::from(row) * width + column));
            }
            *block_mut(sum, column) = total;
        });
    }
}

/// Adds to the table's gradient what follows from that of the sums.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn embed_backward(of_table: &mut [f32], width: usize, bags: &Bags, of_sums: &[f32]) {
    for (rows, of_sum) in bags.iter().zip(of_sums.chunks_exact(width)) {
        for_blocks!(width, |column, N| {
            let gradient = *block::<N>(of_sum, column);
            for &row in rows {
                add(block_mut(of_table, usize::from(row) * width + column), 1.0, &gradient);
            }
        });
    }
}

/// Adds `inputs` times `matrix`, which has `width` columns, to `outputs`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn linear(matrix: &[f32], width: usize, inputs: &[f32], outputs: &mut [f32]) {
    let inputs = inputs.chunks_exact(matrix.len() / width);
    // All inputs pass one band of rows before the next, so that it stays in the cache.
    for (first, band) in (0..).step_by(64).zip(matrix.chunks(64 * width)) {
        for (input, output) in inputs.clone().zip(outputs.chunks_exact_mut(width)) {
            let input = &input[first..first + band.len() / width];
            let rows = nonzero_bits(input);
            for_blocks!(width, |column, N| {
                let (mut total, mut is_on) = (*block::<N>(output, column), rows);
                while is_on != 0 {
                    let row = is_on.trailing_zeros() as usize;
                    add(&mut total, input[row], block(band, row * width + column));
                    is_on &= is_on - 1;
                }
                *block_mut(output, column) = total;
            });
        }
    }
}

/// Adds to the matrix's gradient what follows from that of the outputs.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn linear_backward(
    of_matrix: &mut [f32],
    width: usize,
    inputs: &[f32],
    of_outputs: &[f32],
) {
    let rows = of_matrix.len() / width;
    // For each row, a bit for each of 32 samples in which its input is not 0.
    let mut samples = vec![0u32; rows];
    for (inputs, of_outputs) in inputs.chunks(32 * rows).zip(of_outputs.chunks(32 * width)) {
        samples.fill(0);
        for (sample, input) in inputs.chunks_exact(rows).enumerate() {
            for (bits, &value) in samples.iter_mut().zip(input) {
                *bits |= u32::from(value != 0.0) << sample;
            }
        }
        for_blocks!(width, |column, N| {
            for (row, mut is_on) in samples.iter().copied().enumerate() {
                let mut total = *block::<N>(of_matrix, row * width + column);
                while is_on != 0 {
                    let sample = is_on.trailing_zeros() as usize;
                    let gradient = block(of_outputs, sample * width + column);
                    add(&mut total, inputs[sample * rows + row], gradient);
                    is_on &= is_on - 1;
                }
                *block_mut(of_matrix, row * width + column) = total;
            }
        });
    }
}

/// The sign bit is tested as an integer's, since a comparison of floats compiles to slow masked stores.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn relu(values: &mut [f32]) {
    for value in values {
        *value = f32::from_bits(value.to_bits().cast_signed().max(0).cast_unsigned());
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn relu_backward(values: &[f32], gradients: &mut [f32]) {
    for (gradient, &value) in gradients.iter_mut().zip(values) {
        *gradient *= f32::from(value > 0.0);
    }
}

/// Adds each of `rows` to all the tokens that it owns.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn spread(rows: &[f32], width: usize, owners: &[Range<usize>], tokens: &mut [f32]) {
    for (row, own) in rows.chunks_exact(width).zip(owners) {
        for token in tokens[own.start * width..own.end * width].chunks_exact_mut(width) {
            token.iter_mut().zip(row).for_each(|(token, value)| *token += value);
        }
    }
}

/// Adds to each of `rows` all the tokens that it owns.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn collect(rows: &mut [f32], width: usize, owners: &[Range<usize>], tokens: &[f32]) {
    for (row, own) in rows.chunks_exact_mut(width).zip(owners) {
        for token in tokens[own.start * width..own.end * width].chunks_exact(width) {
            row.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
    }
}

/// Writes each owner's maximum over its tokens, which are not negative, beside their scaled sum.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn pool(tokens: &[f32], width: usize, owners: &[Range<usize>], pooled: &mut [f32]) {
    for (own, pooled) in owners.iter().zip(pooled.chunks_exact_mut(2 * width)) {
        for_blocks!(width, |column, N| {
            let (mut maxima, mut sums) = ([0.0; N], [0.0; N]);
            for token in own.clone() {
                let values = block::<N>(tokens, token * width + column);
                for (maximum, &value) in maxima.iter_mut().zip(values) {
                    *maximum = if value > *maximum { value } else { *maximum };
                }
                add(&mut sums, SUM_SCALE, values);
            }
            (*block_mut(pooled, column), *block_mut(pooled, width + column)) = (maxima, sums);
        });
    }
}

/// Adds to the tokens' gradient what follows from that of `pooled`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn pool_backward(
    (tokens, of_tokens): (&[f32], &mut [f32]),
    width: usize,
    owners: &[Range<usize>],
    (pooled, of_pooled): (&[f32], &[f32]),
) {
    for (owner, own) in owners.iter().enumerate() {
        for_blocks!(width, |column, N| {
            let at = 2 * owner * width + column;
            let maxima = block::<N>(pooled, at);
            let (of_maxima, of_sums) =
                (block::<N>(of_pooled, at), block::<N>(of_pooled, at + width));
            for token in own.clone() {
                let values = block::<N>(tokens, token * width + column);
                let gradients: [f32; N] = std::array::from_fn(|lane| {
                    let of_maximum =
                        if values[lane] == maxima[lane] { of_maxima[lane] } else { 0.0 };
                    of_maximum + SUM_SCALE * of_sums[lane]
                });
                add(block_mut(of_tokens, token * width + column), 1.0, &gradients);
            }
        });
    }
}

#[inline(always)]
fn block<const N: usize>(numbers: &[f32], start: usize) -> &[f32; N] {
    numbers[start..start + N].try_into().expect("the length is N")
}

#[inline(always)]
fn block_mut<const N: usize>(numbers: &mut [f32], start: usize) -> &mut [f32; N] {
    (&mut numbers[start..start + N]).try_into().expect("the length is N")
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [f32; N], factor: f32, values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] += factor * values[lane];
    }
}

/// A bit for each of up to 64 numbers, set unless it is 0.
#[inline(always)]
fn nonzero_bits(numbers: &[f32]) -> u64 {
    let (halves, rest) = numbers.as_chunks::<32>();
    let mut bits = 0;
    for (half, numbers) in halves.iter().enumerate() {
        let mut half_bits = 0u32;
        for (lane, &number) in numbers.iter().enumerate() {
            half_bits |= u32::from(number != 0.0) << lane;
        }
        bits |= u64::from(half_bits) << (32 * half);
    }
    for (lane, &number) in rest.iter().enumerate() {
        bits |= u64::from(number != 0.0) << (32 * halves.len() + lane);
    }
    bits
}
