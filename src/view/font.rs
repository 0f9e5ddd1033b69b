//! Letters as pixels: from the font that is built in, or else from one of the system's.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use ab_glyph::{Font, FontArc, FontRef, FontVec, PxScale, ScaleFont, point};
use fontdb::{Database, FaceInfo, ID, Style, Weight};

static BUILT_IN: LazyLock<FontArc> =
    LazyLock::new(|| FontArc::try_from_slice(dejavu::sans::regular()).expect("the font is valid"));
/// Searched only once a letter is missing, since that takes a while.
static SYSTEM: LazyLock<Mutex<SystemFonts>> = LazyLock::new(|| SystemFonts::find().into());

/// Writes `text` rightwards from `start`, which is on its baseline. `cover` is given each pixel,
/// and the share of it that is ink.
pub fn draw(start: (f32, f32), size: f32, text: &str, mut cover: impl FnMut(i32, i32, f32)) {
    let mut pen = point(start.0, start.1);
    for letter in text.chars() {
        let (font, scale) = font_and_scale(letter, size);
        let id = font.glyph_id(letter);
        if let Some(outline) = font.outline_glyph(id.with_scale_and_position(scale, pen)) {
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, share| {
                cover(corner.x as i32 + x as i32, corner.y as i32 + y as i32, share)
            });
        }
        pen.x += font.as_scaled(scale).h_advance(id);
    }
}

pub fn text_width(size: f32, text: &str) -> f32 {
    let advance = |letter| {
        let (font, scale) = font_and_scale(letter, size);
        font.as_scaled(scale).h_advance(font.glyph_id(letter))
    };
    text.chars().map(advance).sum()
}

/// `text`, cut short with an ellipsis if it is wider than `width`.
pub fn fit(size: f32, text: &str, width: f32) -> String {
    let mut used = text_width(size, "…");
    let overflow = text.char_indices().find(|(_, letter)| {
        used += text_width(size, letter.encode_utf8(&mut [0; 4]));
        used > width
    });
    overflow.map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// The letters of `text` that no font has, each once. They are drawn as boxes.
pub fn missing_letters(text: &str) -> String {
    let mut missing = String::new();
    for letter in text.chars().filter(|letter| !letter.is_control()) {
        if !missing.contains(letter) && font_with(letter).is_none() {
            missing.push(letter);
        }
    }
    missing
}

/// The size that SVG and PDF give to text whose lines are `size` high.
pub fn em(size: f64) -> f64 {
    size / f64::from(line_in_ems(&BUILT_IN))
}

fn line_in_ems(font: &FontArc) -> f32 {
    font.height_unscaled() / font.units_per_em().unwrap_or(1e3)
}

/// A font, and its number in its file.
#[derive(Clone)]
pub struct Face {
    pub font: FontArc,
    pub index: u32,
}

impl Face {
    /// The one that draws `letter`, if only as a box.
    pub fn of(letter: char) -> Self {
        font_with(letter).unwrap_or_else(Self::built_in)
    }

    fn built_in() -> Self {
        Self { font: BUILT_IN.clone(), index: 0 }
    }
}

impl PartialEq for Face {
    /// Each is loaded only once.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.font.font_data(), other.font.font_data())
    }
}

/// A scale is the height of a line, which fonts pad differently, so it is chosen to match their ems.
fn font_and_scale(letter: char, size: f32) -> (FontArc, PxScale) {
    let font = Face::of(letter).font;
    let scale = size * (line_in_ems(&font) / line_in_ems(&BUILT_IN));
    (font, scale.into())
}

fn font_with(letter: char) -> Option<Face> {
    match has(&*BUILT_IN, letter) {
        true => Some(Face::built_in()),
        false => SYSTEM.lock().expect("no thread panics").font_with(letter),
    }
}

/// A font of coloured bitmaps names its letters, but has no outlines for them.
fn has(font: &impl Font, letter: char) -> bool {
    let id = font.glyph_id(letter);
    id.0 != 0 && (letter.is_ascii() || letter.is_whitespace() || font.outline(id).is_some())
}

struct SystemFonts {
    database: Database,
    /// The most suitable first.
    faces: Vec<ID>,
    loaded: Vec<Face>,
    chosen: HashMap<char, Option<Face>>,
}

impl SystemFonts {
    fn find() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();
        let mut faces: Vec<&FaceInfo> = database.faces().collect();
        faces.sort_by_key(|&face| {
            let name = &face.post_script_name;
            let slant_and_weight =
                (face.style != Style::Normal, face.weight.0.abs_diff(Weight::NORMAL.0));
            // Noto has a face for each region, and `sc` is that of simplified Chinese.
            let is_preferred = (name.contains("Sans"), name.contains("CJKsc"));
            (slant_and_weight, face.monospaced, Reverse(is_preferred), name)
        });
        let faces = faces.iter().map(|face| face.id).collect();
        Self { database, faces, loaded: Vec::new(), chosen: HashMap::new() }
    }

    fn font_with(&mut self, letter: char) -> Option<Face> {
        let load = |data: &[u8], index| {
            has(&FontRef::try_from_slice_and_index(data, index).ok()?, letter).then_some(())?;
            let font = FontVec::try_from_vec_and_index(data.to_vec(), index).ok()?;
            Some(Face { font: FontArc::new(font), index })
        };
        let search = || {
            self.loaded.iter().find(|face| has(&face.font, letter)).cloned().or_else(|| {
                let font =
                    self.faces.iter().find_map(|&id| self.database.with_face_data(id, load)?);
                font.inspect(|font| self.loaded.push(font.clone()))
            })
        };
        self.chosen.entry(letter).or_insert_with(search).clone()
    }
}
