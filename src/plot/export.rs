//! A chart as the bytes of an SVG or PNG file.

use anyhow::Result;
use plotters::prelude::{BitMapBackend, SVGBackend};

use super::Chart;
use super::layout::Layout;
use super::surface::SCALE;

impl Chart {
    pub fn to_svg(&self) -> Result<String> {
        let layout = Layout::new(self);
        let ((width, height), mut text) = (layout.size(), String::new());
        let large = (width * SCALE, height * SCALE);
        layout.draw(SVGBackend::with_string(&mut text, large), true)?;
        let size = |(width, height)| format!(r#"width="{width}" height="{height}""#);
        let shown = format!(r#"{} stroke-linejoin="round""#, size((width, height)));
        Ok(text.replacen(&size(large), &shown, 1))
    }

    /// Twice the layout's size, which stays sharp on dense screens.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let layout = Layout::new(self);
        let (width, height) = (layout.size().0 * SCALE, layout.size().1 * SCALE);
        let row = 3 * width as usize;
        let mut large = vec![0; row * height as usize];
        layout.draw(BitMapBackend::with_buffer(&mut large, (width, height)), false)?;
        let halve = |rows: &[u8]| -> Vec<u8> {
            let mean = |at| {
                [0, 3, row, row + 3].map(|by| u16::from(rows[at + by])).iter().sum::<u16>() / 4
            };
            (0..row / 2).map(|index| mean(index / 3 * 6 + index % 3) as u8).collect()
        };
        let rgb = large.chunks(2 * row).flat_map(halve).collect();
        Ok(crate::Image { width: width as usize / 2, height: height as usize / 2, rgb }.to_png()?)
    }
}
