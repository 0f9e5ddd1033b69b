//! Sums of rows and pooling, as loops for the CPU.

use std::ops::Range;

use burn::tensor::TensorData;
use multiversion::multiversion;

use super::cpu::{Matrix, Operation};
use super::{Bags, SUM_SCALE};

#[derive(Debug)]
pub(super) struct SumRows(pub(super) Bags);

impl Operation<1> for SumRows {
    fn forward(&self, [table]: [Matrix<'_>; 1]) -> TensorData {
        TensorData::new(sum_rows(table, &self.0), [self.0.iter().len(), table.width])
    }

    fn backward(&self, [table]: [Matrix<'_>; 1], _: usize, of_sums: Matrix<'_>) -> Vec<f32> {
        sum_rows_backward(table, &self.0, of_sums)
    }
}

#[derive(Debug)]
pub(super) struct Pool(pub(super) Vec<Range<usize>>);

impl Operation<1> for Pool {
    fn forward(&self, [tokens]: [Matrix<'_>; 1]) -> TensorData {
        TensorData::new(pool(tokens, &self.0), [self.0.len(), 2 * tokens.width])
    }

    fn backward(&self, [tokens]: [Matrix<'_>; 1], _: usize, of_pooled: Matrix<'_>) -> Vec<f32> {
        pool_backward(tokens, &self.0, of_pooled)
    }
}

/// Runs `$body` for each block of `$len` columns, which then stays in registers.
macro_rules! for_blocks {
    ($width:expr, |$column:ident, $len:ident| $body:block) => {
        let mut $column = 0;
        for_blocks!(@ $width, $column, $len, $body, 128 64 32 8 1);
    };
    (@ $width:expr, $column:ident, $len:ident, $body:block, $($size:literal)*) => {$(
        while $width - $column >= $size {
            const $len: usize = $size;
            $body
            $column += $size;
        }
    )*};
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sum_rows<'a>(table: Matrix<'a>, bags: &Bags) -> Vec<f32> {
    let mut sums = vec![0.0; bags.iter().len() * table.width];
    for (rows, sums) in bags.iter().zip(sums.chunks_exact_mut(table.width)) {
        for_blocks!(table.width, |column, N| {
            let mut sum = [0.0; N];
            for &row in rows {
                add(&mut sum, table.block(row.into(), column));
            }
            *block_mut(sums, column) = sum;
        });
    }
    sums
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn sum_rows_backward<'a>(table: Matrix<'a>, bags: &Bags, of_sums: Matrix<'a>) -> Vec<f32> {
    let mut of_table = vec![0.0; table.rows * table.width];
    for (bag, rows) in bags.iter().enumerate() {
        for_blocks!(table.width, |column, N| {
            let of_sum = *of_sums.block::<N>(bag, column);
            for &row in rows {
                add(block_mut(&mut of_table, usize::from(row) * table.width + column), &of_sum);
            }
        });
    }
    of_table
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn pool<'a>(tokens: Matrix<'a>, owners: &[Range<usize>]) -> Vec<f32> {
    let mut pooled = vec![0.0; owners.len() * 2 * tokens.width];
    for (own, pooled) in owners.iter().zip(pooled.chunks_exact_mut(2 * tokens.width)) {
        for_blocks!(tokens.width, |column, N| {
            let (maxima, sums) = maxima_and_sums::<N>(tokens, own.clone(), column);
            *block_mut(pooled, column) = maxima;
            *block_mut(pooled, tokens.width + column) = sums;
        });
    }
    pooled
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn pool_backward<'a>(
    tokens: Matrix<'a>,
    owners: &[Range<usize>],
    of_pooled: Matrix<'a>,
) -> Vec<f32> {
    let mut of_tokens = vec![0.0; tokens.rows * tokens.width];
    for (owner, own) in owners.iter().enumerate() {
        for_blocks!(tokens.width, |column, N| {
            let (maxima, _) = maxima_and_sums::<N>(tokens, own.clone(), column);
            let mut of_maxima = *of_pooled.block::<N>(owner, column);
            let of_sums = *of_pooled.block::<N>(owner, tokens.width + column);
            for token in own.clone() {
                let (values, mut of_values) = (tokens.block::<N>(token, column), [0.0; N]);
                for lane in 0..N {
                    // The first token that reaches the maximum takes its gradient.
                    let taken = if values[lane] == maxima[lane] { of_maxima[lane] } else { 0.0 };
                    let through = taken + SUM_SCALE * of_sums[lane];
                    of_maxima[lane] -= taken;
                    of_values[lane] = if values[lane] > 0.0 { through } else { 0.0 };
                }
                *block_mut(&mut of_tokens, token * tokens.width + column) = of_values;
            }
        });
    }
    of_tokens
}

#[inline(always)]
fn maxima_and_sums<const N: usize>(
    tokens: Matrix<'_>,
    own: Range<usize>,
    column: usize,
) -> ([f32; N], [f32; N]) {
    let (mut maxima, mut sums) = ([0.0; N], [0.0; N]);
    for token in own {
        let values = tokens.block::<N>(token, column);
        for lane in 0..N {
            // A NaN stays one, so that a run that has diverged is noticed.
            let value = if values[lane] < 0.0 { 0.0 } else { values[lane] };
            maxima[lane] = if value > maxima[lane] { value } else { maxima[lane] };
            sums[lane] += SUM_SCALE * value;
        }
    }
    (maxima, sums)
}

#[inline(always)]
fn block_mut<const N: usize>(numbers: &mut [f32], start: usize) -> &mut [f32; N] {
    (&mut numbers[start..start + N]).try_into().expect("the length is N")
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [f32; N], values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] += values[lane];
    }
}
