//! The gradient of a loss by a network's weights.

use std::ops::Range;

use multiversion::multiversion;

/// The numbers that are marked as touched together.
const PAGE: usize = 64;

/// The gradient of the mean loss of some samples, in the order of the weights.
///
/// A batch touches few rows of an embedding table, so only touched pages are read or cleared.
#[derive(Debug, Clone, Default)]
pub struct Gradients {
    numbers: Vec<f32>,
    is_touched: Vec<bool>,
    samples: usize,
    /// Means over the samples, the loss first.
    metrics: Vec<(&'static str, f32)>,
}

impl Gradients {
    /// From a number for each weight.
    pub fn dense(numbers: Vec<f32>, samples: usize) -> Self {
        let is_touched = vec![true; numbers.len().div_ceil(PAGE)];
        Self { numbers, is_touched, samples, metrics: Vec::new() }
    }

    /// Adds a mean over these samples to the log, under one of the learner's metrics or as `mean_q`.
    #[must_use]
    pub fn with_metric(mut self, name: &'static str, mean: f32) -> Self {
        self.metrics.push((name, mean));
        self
    }

    /// How many samples it is the mean of.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// What goes into the log.
    pub fn metrics(&self) -> &[(&'static str, f32)] {
        &self.metrics
    }

    /// Adds `share` times its numbers from `start` on, which must be a multiple of 64, to `sums`.
    pub fn add_to(&self, sums: &mut [f32], start: usize, share: f32) {
        assert!(start.is_multiple_of(PAGE), "the sums start with a page");
        add_pages(sums, &self.numbers[start..], &self.is_touched[start / PAGE..], share);
    }

    /// Makes it `len` zeros, ready for `samples`.
    pub(super) fn clear(&mut self, len: usize, samples: usize) {
        self.numbers.resize(len, 0.0);
        self.is_touched.resize(len.div_ceil(PAGE), false);
        for (page, is_touched) in self.numbers.chunks_mut(PAGE).zip(&mut self.is_touched) {
            if std::mem::take(is_touched) {
                page.fill(0.0);
            }
        }
        self.samples = samples;
    }

    pub(super) fn set_metrics(&mut self, metrics: impl Iterator<Item = (&'static str, f32)>) {
        self.metrics.clear();
        self.metrics.extend(metrics);
    }

    /// Some of its numbers, to add to.
    pub(crate) fn touch(&mut self, range: Range<usize>) -> &mut [f32] {
        self.is_touched[range.start / PAGE..range.end.div_ceil(PAGE)].fill(true);
        &mut self.numbers[range]
    }

    /// The numbers of a table, of which only `rows` may be added to.
    pub(crate) fn touch_rows(
        &mut self,
        table: Range<usize>,
        width: usize,
        rows: &[u16],
    ) -> &mut [f32] {
        for offset in (0..width).step_by(PAGE).chain([width - 1]) {
            for &row in rows {
                self.is_touched[(table.start + usize::from(row) * width + offset) / PAGE] = true;
            }
        }
        &mut self.numbers[table]
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add_pages(sums: &mut [f32], numbers: &[f32], is_touched: &[bool], share: f32) {
    for ((sums, page), &is_touched) in
        sums.chunks_mut(PAGE).zip(numbers.chunks(PAGE)).zip(is_touched)
    {
        if is_touched {
            sums.iter_mut().zip(page).for_each(|(sum, number)| *sum += share * number);
        }
    }
}
