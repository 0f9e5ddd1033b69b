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
        while $column + $size <= $width {
            const $len: usize = $size;
            $body
            $column += $size;
        }
    )*};
}

/// Runs `$body` for the place of each number that is not 0, with no branch for each number.
macro_rules! for_nonzero {
    ($numbers:expr, |$index:ident| $body:block) => {
        for (word, numbers) in $numbers.chunks(64).enumerate() {
            let mut bits = nonzero_bits(numbers);
            while bits != 0 {
                let $index = 64 * word + bits.trailing_zeros() as usize;
                $body
                bits &= bits - 1;
            }
        }
    };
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
    for_blocks!(width, |column, N| {
        for (input, output) in inputs.clone().zip(outputs.chunks_exact_mut(width)) {
            let mut total = *block::<N>(output, column);
            for_nonzero!(input, |row| {
                add(&mut total, input[row], block(matrix, row * width + column));
            });
            *block_mut(output, column) = total;
        }
    });
}

/// Adds to the matrix's gradient what follows from that of the outputs.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn linear_backward(
    of_matrix: &mut [f32],
    width: usize,
    inputs: &[f32],
    of_outputs: &[f32],
) {
    let inputs = inputs.chunks_exact(of_matrix.len() / width);
    for_blocks!(width, |column, N| {
        for (input, of_output) in inputs.clone().zip(of_outputs.chunks_exact(width)) {
            let gradient = *block::<N>(of_output, column);
            for_nonzero!(input, |row| {
                add(block_mut(of_matrix, row * width + column), input[row], &gradient);
            });
        }
    });
}

/// Adds to the inputs' gradient what follows from that of the outputs. An input of 0 gets nothing,
/// which is the derivative of the ReLU that made it.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn linear_backward_to_inputs(
    matrix: &[f32],
    width: usize,
    inputs: &[f32],
    of_inputs: &mut [f32],
    of_outputs: &[f32],
) {
    let rows = matrix.len() / width;
    for_blocks!(width, |column, N| {
        let samples = inputs.chunks_exact(rows).zip(of_inputs.chunks_exact_mut(rows));
        for ((input, of_input), of_output) in samples.zip(of_outputs.chunks_exact(width)) {
            let gradient = *block::<N>(of_output, column);
            for_nonzero!(input, |row| {
                of_input[row] += dot(block(matrix, row * width + column), &gradient);
            });
        }
    });
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+bmi1"))]
pub(super) fn relu(values: &mut [f32]) {
    for value in values {
        *value = if *value < 0.0 { 0.0 } else { *value };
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

/// Adds to the tokens' gradient what follows from that of `pooled`. A value of 0 gets nothing.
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
                    if values[lane] > 0.0 { of_maximum + SUM_SCALE * of_sums[lane] } else { 0.0 }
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

/// Eight sums side by side, since one running sum could not use vectors.
#[inline(always)]
fn dot<const N: usize>(first: &[f32; N], second: &[f32; N]) -> f32 {
    if N == 1 {
        return first[0] * second[0];
    }
    let mut sums = [0.0; 8];
    for (first, second) in first.as_chunks::<8>().0.iter().zip(second.as_chunks::<8>().0) {
        for lane in 0..8 {
            sums[lane] += first[lane] * second[lane];
        }
    }
    let halves: [f32; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    (halves[0] + halves[2]) + (halves[1] + halves[3])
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
