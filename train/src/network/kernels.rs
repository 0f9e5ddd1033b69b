//! Summing and pooling embeddings on the CPU, forwards and backwards.
//!
//! burn has no embedding bag, and gathering every row before summing them would move many times
//! the memory. Here a block of columns stays in registers while its rows are added.

use multiversion::multiversion;

/// Eight AVX2 registers.
const BLOCK: usize = 64;
/// Keeps the sum over tokens about as large as their maximum.
pub(super) const SUM_SCALE: f32 = 0.25;

/// Lists of row numbers, one for each observation.
#[derive(Debug)]
pub(super) struct Bags {
    pub(super) rows: Vec<u16>,
    /// Where each list starts, and where the last one ends.
    starts: Vec<usize>,
}

impl Bags {
    pub(super) fn new(lists: usize, longest: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self { rows: Vec::with_capacity(lists * longest), starts }
    }

    /// Adds a list, up to its padding.
    #[inline]
    pub(super) fn push<T>(&mut self, padded: &[T], row: impl Fn(&T) -> u16) {
        let len = padded.partition_point(|slot| row(slot) != 0);
        self.rows.extend(padded[..len].iter().map(row));
        self.starts.push(self.rows.len());
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &[u16]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }
}

/// The sum of each bag's rows of `table`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn sum_bags(table: &[f32], width: usize, bags: &Bags) -> Vec<f32> {
    let mut sums = vec![0.0; bags.iter().len() * width];
    for (rows, sum) in bags.iter().zip(sums.chunks_exact_mut(width)) {
        gather(table, rows, sum);
    }
    sums
}

/// Adds to `table` the gradient that follows from the `gradients` of those sums.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn sum_bags_backward(table: &mut [f32], width: usize, bags: &Bags, gradients: &[f32]) {
    for (rows, gradient) in bags.iter().zip(gradients.chunks_exact(width)) {
        scatter(table, rows, gradient);
    }
}

/// Each token is the ReLU of a sum of `token_len` rows. Returns each bag's maximum over its tokens
/// beside their scaled sum, and the tokens themselves.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn pool_tokens(
    table: &[f32],
    width: usize,
    token_len: usize,
    bags: &Bags,
) -> (Vec<f32>, Vec<f32>) {
    let mut pooled = vec![0.0; bags.iter().len() * 2 * width];
    let mut all_tokens = vec![0.0; bags.rows.len() / token_len * width];
    let mut tokens = all_tokens.chunks_exact_mut(width);
    for (rows, pooled) in bags.iter().zip(pooled.chunks_exact_mut(2 * width)) {
        let (maxima, sums) = pooled.split_at_mut(width);
        for (rows, token) in rows.chunks_exact(token_len).zip(&mut tokens) {
            gather(table, rows, token);
            for ((value, maximum), sum) in token.iter_mut().zip(&mut *maxima).zip(&mut *sums) {
                *value = if *value < 0.0 { 0.0 } else { *value };
                *maximum = if *value > *maximum { *value } else { *maximum };
                *sum += SUM_SCALE * *value;
            }
        }
    }
    (pooled, all_tokens)
}

/// Adds to `table` the gradient that follows from the `gradients` of what [`pool_tokens`] returned.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn pool_tokens_backward(
    table: &mut [f32],
    width: usize,
    token_len: usize,
    bags: &Bags,
    all_tokens: &[f32],
    gradients: &[f32],
) {
    let (mut rest, mut maxima, mut gradient) = (all_tokens, vec![0.0; width], vec![0.0; width]);
    for (rows, pooled) in bags.iter().zip(gradients.chunks_exact(2 * width)) {
        let (tokens, later) = rest.split_at(rows.len() / token_len * width);
        rest = later;
        maxima.fill(0.0);
        for token in tokens.chunks_exact(width) {
            for (maximum, &value) in maxima.iter_mut().zip(token) {
                *maximum = if value > *maximum { value } else { *maximum };
            }
        }
        let (of_maxima, of_sums) = pooled.split_at(width);
        for (rows, token) in rows.chunks_exact(token_len).zip(tokens.chunks_exact(width)) {
            let columns = token.iter().zip(&maxima).zip(of_maxima.iter().zip(of_sums));
            for (gradient, ((&value, &maximum), (&of_maximum, &of_sum))) in
                gradient.iter_mut().zip(columns)
            {
                let total = SUM_SCALE * of_sum + if value == maximum { of_maximum } else { 0.0 };
                *gradient = if value > 0.0 { total } else { 0.0 };
            }
            scatter(table, rows, &gradient);
        }
    }
}

/// Writes the sum of `rows` to `sum`, which holds zeros.
#[inline(always)]
fn gather(table: &[f32], rows: &[u16], sum: &mut [f32]) {
    let width = sum.len();
    let (blocks, rest) = sum.as_chunks_mut::<BLOCK>();
    for (column, block) in (0..).step_by(BLOCK).zip(blocks) {
        let mut in_registers = [0.0; BLOCK];
        for &row in rows {
            add(&mut in_registers, &table[usize::from(row) * width + column..][..BLOCK]);
        }
        *block = in_registers;
    }
    if !rest.is_empty() {
        for &row in rows {
            add(rest, &table[(usize::from(row) + 1) * width - rest.len()..]);
        }
    }
}

/// Adds `gradient` to each of `rows`.
#[inline(always)]
fn scatter(table: &mut [f32], rows: &[u16], gradient: &[f32]) {
    let width = gradient.len();
    let (blocks, rest) = gradient.as_chunks::<BLOCK>();
    for (column, &block) in (0..).step_by(BLOCK).zip(blocks) {
        for &row in rows {
            add(&mut table[usize::from(row) * width + column..][..BLOCK], &block);
        }
    }
    if !rest.is_empty() {
        for &row in rows {
            add(&mut table[(usize::from(row) + 1) * width - rest.len()..], rest);
        }
    }
}

#[inline(always)]
fn add(sum: &mut [f32], other: &[f32]) {
    sum.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
}
