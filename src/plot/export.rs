//! A chart as the bytes of an SVG or PNG file.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::{BitMapBackend, SVGBackend};
use snake_env::Error;

use super::Chart;
use super::layout::Layout;
use super::surface::{SCALE, Surface};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Svg,
    Png,
}

impl Format {
    /// The one that the extension of `path` names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            _ => Err(Error::file(path, "must end in .svg or .png")),
        }
    }

    pub fn encode(self, chart: &Chart) -> Result<Vec<u8>> {
        let layout = Layout::new(chart);
        match self {
            Self::Svg => svg(&layout).map(String::into_bytes),
            Self::Png => png(&layout),
        }
    }
}

fn svg(layout: &Layout) -> Result<String> {
    let ((width, height), mut text) = (layout.size(), String::new());
    let large = (width * SCALE, height * SCALE);
    Surface::paint(SVGBackend::with_string(&mut text, large), true, |surface| {
        layout.draw(surface)
    })?;
    let size = |(width, height)| format!(r#"width="{width}" height="{height}""#);
    let shown = format!(r#"{} stroke-linejoin="round""#, size((width, height)));
    Ok(text.replacen(&size(large), &shown, 1))
}

/// Twice the layout's size, which stays sharp on dense screens.
fn png(layout: &Layout) -> Result<Vec<u8>> {
    let (width, height) = (layout.size().0 * SCALE, layout.size().1 * SCALE);
    let row = 3 * width as usize;
    let mut large = vec![0; row * height as usize];
    Surface::paint(BitMapBackend::with_buffer(&mut large, (width, height)), false, |surface| {
        layout.draw(surface)
    })?;
    let halve = |rows: &[u8]| -> Vec<u8> {
        let mean =
            |at| [0, 3, row, row + 3].map(|by| u16::from(rows[at + by])).iter().sum::<u16>() / 4;
        (0..row / 2).map(|index| mean(index / 3 * 6 + index % 3) as u8).collect()
    };
    let rgb = large.chunks(2 * row).flat_map(halve).collect();
    Ok(crate::Image { width: width as usize / 2, height: height as usize / 2, rgb }.to_png()?)
}
