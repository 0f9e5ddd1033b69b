//! Compact grids on their way to a GPU, which turns them into floats itself.
//!
//! That spares the host the conversion, and the bus three quarters of the bytes.

use burn::tensor::{Device, Int, Tensor, TensorData};

/// Where each byte of memory lies in its word.
const SHIFTS: [i32; 4] =
    if cfg!(target_endian = "little") { [0, 8, 16, 24] } else { [24, 16, 8, 0] };

/// Grids one after another. Shaders have no bytes, so four levels travel in each word.
pub(super) struct Levels {
    words: Vec<i32>,
    len: usize,
}

impl Levels {
    pub(super) fn pack(grids: &[&[u8]]) -> Self {
        let len: usize = grids.iter().map(|grid| grid.len()).sum();
        let mut words = vec![0; len.div_ceil(4)];
        let mut rest = bytemuck::cast_slice_mut::<_, u8>(&mut words);
        for grid in grids {
            rest.split_off_mut(..grid.len()).expect("there is room for all").copy_from_slice(grid);
        }
        Self { words, len }
    }

    /// The floats that `Observer::expand` would give.
    pub(super) fn upload(self, device: &Device) -> Tensor<1> {
        let count = self.words.len();
        let words = Tensor::<2, Int>::from_data(TensorData::new(self.words, [count, 1]), device);
        let shifts = Tensor::<2, Int>::from_data([SHIFTS], device).expand([count, 4]);
        let levels = words.expand([count, 4]).bitwise_right_shift(shifts).bitwise_and_scalar(0xff);
        (levels.float() * (1.0 / 255.0)).reshape([-1]).slice(0..self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::to_host;

    #[test]
    fn every_level_arrives_in_its_place_whatever_the_length() {
        let bytes: Vec<u8> = (0..=255).rev().cycle().take(3 * 103).collect();
        for len in 100..=103 {
            let grids: Vec<&[u8]> = bytes.chunks_exact(len).collect();
            let expected: Vec<f32> =
                grids.concat().into_iter().map(|level| f32::from(level) * (1.0 / 255.0)).collect();
            assert_eq!(to_host(Levels::pack(&grids).upload(&Device::flex())), expected);
        }
    }
}
