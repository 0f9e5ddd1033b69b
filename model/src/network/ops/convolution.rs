//! A 3×3 convolution that keeps the size of its planes, as loops for the CPU.
//!
//! burn's own copies each cell nine times into a matrix, which takes longer than the product with
//! so few channels. Here the rows of several samples lie in one line for each channel, with zeros
//! between them. A kernel's taps are then nine shifts of that line.

use std::ops::Range;

use burn::tensor::TensorData;
use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::cpu::{Matrix, Operation};

const TAPS: usize = 9;
/// A line has about so many cells, so that those of all channels stay in a core's cache.
const LINE: usize = 1024;
/// A line's length is a multiple of this, and so of every block's.
const WIDEST: usize = 32;

/// Its inputs are a row of planes for each sample, a row of kernels for each output channel, and
/// one row of biases.
#[derive(Debug, Clone, Copy)]
pub(super) struct Convolution {
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl Operation<3> for Convolution {
    fn forward(&self, [planes, kernels, biases]: [Matrix<'_>; 3]) -> TensorData {
        let weight = |output, input, tap| kernels.row(output)[input * TAPS + tap];
        let outputs = correlate(*self, planes, biases.row(0), &weight);
        TensorData::new(outputs, [planes.rows, kernels.rows * self.area()])
    }

    fn backward(&self, inputs: [Matrix<'_>; 3], index: usize, of_output: Matrix<'_>) -> Vec<f32> {
        let [planes, kernels, biases] = inputs;
        match index {
            0 => {
                let flipped =
                    |input, output, tap| kernels.row(output)[input * TAPS + TAPS - 1 - tap];
                correlate(*self, of_output, &vec![0.0; kernels.width / TAPS], &flipped)
            }
            1 => of_kernels(*self, planes, of_output),
            _ => {
                let mut sums = vec![0.0; biases.width * self.area()];
                for sample in 0..of_output.rows {
                    sums.iter_mut().zip(of_output.row(sample)).for_each(|(sum, one)| *sum += one);
                }
                sums.chunks(self.area()).map(|plane| plane.iter().sum()).collect()
            }
        }
    }
}

impl Convolution {
    fn area(self) -> usize {
        self.rows * self.columns
    }

    /// The samples of each line.
    fn groups(self, samples: usize) -> impl Iterator<Item = Range<usize>> {
        let most = LINE.div_ceil(self.place(1, 0));
        (0..samples).step_by(most).map(move |first| first..samples.min(first + most))
    }

    /// Where a row of a sample begins in a line. One zero follows each row, and a row of them each sample.
    fn place(self, sample: usize, row: usize) -> usize {
        (sample * (self.rows + 1) + row) * (self.columns + 1)
    }

    /// How far each row of taps lies from the first.
    fn shifts(self) -> [usize; 3] {
        [0, 1, 2].map(|row| self.place(0, row))
    }
}

/// A line for each channel of some samples, each with a margin of zeros at both ends.
#[derive(Default)]
struct Lines {
    cells: Vec<f32>,
    len: usize,
    margin: usize,
    /// The channels that hold anything but zeros. Half of an observation's planes often do not.
    live: Vec<usize>,
}

impl Lines {
    #[inline(always)]
    fn lay(&mut self, shape: Convolution, planes: Matrix<'_>, samples: Range<usize>) {
        self.len = shape.place(samples.len(), 0).next_multiple_of(WIDEST);
        self.margin = shape.place(0, 1) + 1;
        let stride = self.len + 2 * self.margin;
        self.cells.clear();
        self.cells.resize(planes.width / shape.area() * stride, 0.0);
        self.live.clear();
        for (channel, line) in self.cells.chunks_exact_mut(stride).enumerate() {
            let mut is_live = false;
            for (index, sample) in samples.clone().enumerate() {
                let plane = &planes.row(sample)[channel * shape.area()..][..shape.area()];
                if plane.iter().fold(0, |bits, cell| bits | cell.to_bits()) != 0 {
                    is_live = true;
                    for (row, cells) in plane.chunks_exact(shape.columns).enumerate() {
                        line[self.margin + shape.place(index, row)..][..cells.len()]
                            .copy_from_slice(cells);
                    }
                }
            }
            self.live.extend(is_live.then_some(channel));
        }
    }

    /// With its margins.
    #[inline(always)]
    fn line(&self, channel: usize) -> &[f32] {
        let stride = self.len + 2 * self.margin;
        &self.cells[channel * stride..][..stride]
    }
}

/// The weight from an input channel, the second argument, to an output channel at a tap.
type Weight<'a> = &'a dyn Fn(usize, usize, usize) -> f32;

#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn correlate<'a>(
    shape: Convolution,
    planes: Matrix<'a>,
    biases: &[f32],
    weight: Weight<'a>,
) -> Vec<f32> {
    const FUSES: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    // A block of sums, of so many channels and cells, stays in registers.
    const HAS_ROOM: bool = target_cfg_f!(target_feature = "avx512f");
    const CHANNELS: usize = if HAS_ROOM { 8 } else { 4 };
    const CELLS: usize = if HAS_ROOM { 32 } else { 16 };

    let (inputs, outputs, area) = (planes.width / shape.area(), biases.len(), shape.area());
    let mut kernels = vec![[[0.0; CHANNELS]; TAPS]; outputs.div_ceil(CHANNELS) * inputs];
    for (output, input) in (0..outputs).flat_map(|output| (0..inputs).map(move |it| (output, it))) {
        for (tap, weights) in kernels[output / CHANNELS * inputs + input].iter_mut().enumerate() {
            weights[output % CHANNELS] = weight(output, input, tap);
        }
    }

    let mut result = vec![0.0; planes.rows * outputs * area];
    let (mut lines, mut sums) = (Lines::default(), Vec::new());
    for samples in shape.groups(planes.rows) {
        lines.lay(shape, planes, samples.clone());
        sums.resize(CHANNELS * lines.len, 0.0);
        for (first, kernels) in (0..).step_by(CHANNELS).zip(kernels.chunks_exact(inputs)) {
            for place in (0..lines.len).step_by(CELLS) {
                let mut block = [[0.0; CELLS]; CHANNELS];
                for &input in &lines.live {
                    let rows = shape.shifts().into_iter().zip(kernels[input].as_chunks::<3>().0);
                    for (shift, taps) in rows {
                        let cells = &lines.line(input)[place + shift..][..CELLS + 2];
                        for (column, weights) in taps.iter().enumerate() {
                            let cells: [f32; CELLS] = std::array::from_fn(|it| cells[column + it]);
                            for (sums, &weight) in block.iter_mut().zip(weights) {
                                add_products::<CELLS, FUSES>(sums, &cells, &[weight; CELLS]);
                            }
                        }
                    }
                }
                for (channel, block) in block.iter().enumerate() {
                    let bias = biases.get(first + channel).unwrap_or(&0.0);
                    let line = &mut sums[channel * lines.len + place..][..CELLS];
                    line.copy_from_slice(&block.map(|sum| sum + bias));
                }
            }
            for (output, line) in (first..outputs).zip(sums.chunks_exact(lines.len)) {
                for (index, sample) in samples.clone().enumerate() {
                    let plane = &mut result[(sample * outputs + output) * area..][..area];
                    for (row, cells) in plane.chunks_exact_mut(shape.columns).enumerate() {
                        cells.copy_from_slice(&line[shape.place(index, row)..][..cells.len()]);
                    }
                }
            }
        }
    }
    result
}

/// A weight's gradient is the product of its output's line with its input's, shifted by its tap.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
fn of_kernels<'a>(shape: Convolution, planes: Matrix<'a>, of_output: Matrix<'a>) -> Vec<f32> {
    const FUSES: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    const CELLS: usize = if target_cfg_f!(target_feature = "avx512f") { 16 } else { 8 };
    const CHANNELS: usize = 4;

    let (inputs, outputs) = (planes.width / shape.area(), of_output.width / shape.area());
    let mut result = vec![0.0; outputs * inputs * TAPS];
    let (mut lines, mut of_lines) = (Lines::default(), Lines::default());
    for samples in shape.groups(planes.rows) {
        lines.lay(shape, planes, samples.clone());
        of_lines.lay(shape, of_output, samples);
        for channels in of_lines.live.chunks(CHANNELS) {
            let of_outputs: [_; CHANNELS] = std::array::from_fn(|index| {
                &of_lines.line(channels[index % channels.len()])[of_lines.margin..][..lines.len]
            });
            for &input in &lines.live {
                for (row, shift) in shape.shifts().into_iter().enumerate() {
                    let line = &lines.line(input)[shift..][..lines.len + 2];
                    let block = products::<CELLS, CHANNELS, FUSES>(line, of_outputs);
                    for (&output, taps) in channels.iter().zip(block) {
                        let weights = &mut result[(output * inputs + input) * TAPS + 3 * row..];
                        weights.iter_mut().zip(taps).for_each(|(sum, lanes)| *sum += total(lanes));
                    }
                }
            }
        }
    }
    result
}

/// For each of `others`, the products with `line` at its three shifts, summed in `N` lanes.
#[inline(always)]
fn products<const N: usize, const CHANNELS: usize, const FUSES: bool>(
    line: &[f32],
    others: [&[f32]; CHANNELS],
) -> [[[f32; N]; 3]; CHANNELS] {
    let mut block = [[[0.0; N]; 3]; CHANNELS];
    let at = |line: &[f32], place: usize| -> [f32; N] {
        line[place..place + N].try_into().expect("the length is N")
    };
    for place in (0..line.len() - 2).step_by(N) {
        let shifted = [at(line, place), at(line, place + 1), at(line, place + 2)];
        for (taps, other) in block.iter_mut().zip(others) {
            let other = at(other, place);
            for (sums, cells) in taps.iter_mut().zip(&shifted) {
                add_products::<N, FUSES>(sums, cells, &other);
            }
        }
    }
    block
}

/// Where the CPU cannot fuse a product with a sum, `mul_add` is a slow call.
#[inline(always)]
fn add_products<const N: usize, const FUSES: bool>(
    sums: &mut [f32; N],
    a: &[f32; N],
    b: &[f32; N],
) {
    for lane in 0..N {
        sums[lane] = if FUSES {
            a[lane].mul_add(b[lane], sums[lane])
        } else {
            sums[lane] + a[lane] * b[lane]
        };
    }
}

/// By halves, which takes few steps.
#[inline(always)]
fn total<const N: usize>(mut lanes: [f32; N]) -> f32 {
    for half in [8, 4, 2, 1].into_iter().filter(|&half| half < N) {
        (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
    }
    lanes[0]
}
