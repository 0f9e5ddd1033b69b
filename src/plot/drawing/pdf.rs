//! A drawing as a page of PDF. Its fonts are embedded, so its text can be searched and copied.

use std::collections::BTreeMap;
use std::io::Write;

use ab_glyph::{Font, GlyphId};
use anyhow::{Context, Result};
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;

use super::{Colour, DASH_GAP, Drawing, Mark, Point, SHADE_OPACITY, Text};
use crate::view::font::{Face, em};

const POINTS_PER_PIXEL: f64 = 72.0 / 96.0;
const SHADED: Name = Name(b"Shaded");
/// A letter's code is the number of its glyph.
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

impl Drawing {
    pub(super) fn to_pdf(&self) -> Result<Vec<u8>> {
        let scale = self.zoom * POINTS_PER_PIXEL;
        let [width, height, scale] = [self.size.0, self.size.1, 1.0].map(|it| (it * scale) as f32);
        let mut page = Page { content: Content::new(), fonts: Vec::new() };
        page.content.transform([scale, 0.0, 0.0, -scale, 0.0, height]);
        page.content.set_line_join(LineJoinStyle::RoundJoin);
        self.marks.iter().for_each(|mark| page.draw(mark));

        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        let [catalogue, pages, only, content] = [(); 4].map(|()| next.bump());
        pdf.catalog(catalogue).pages(pages);
        pdf.pages(pages).kids([only]).count(1);
        pdf.stream(content, &deflated(&page.content.finish())?).filter(Filter::FlateDecode);
        let embed = |font: &Subset| Ok((font.name.clone(), font.embed(&mut pdf, &mut next)?));
        let fonts = page.fonts.iter().map(embed).collect::<Result<Vec<_>>>()?;
        let mut only = pdf.page(only);
        only.parent(pages).contents(content).media_box(Rect::new(0.0, 0.0, width, height));
        let mut resources = only.resources();
        resources.fonts().pairs(fonts.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
        resources.ext_g_states().insert(SHADED).dict().pair(Name(b"ca"), SHADE_OPACITY);
        resources.finish();
        only.finish();
        Ok(pdf.finish())
    }
}

struct Page {
    content: Content,
    fonts: Vec<Subset>,
}

impl Page {
    fn draw(&mut self, mark: &Mark) {
        self.content.save_state();
        match mark {
            Mark::Stroke(points, pen) => {
                let [red, green, blue] = shares(pen.colour);
                let dashes = pen.dash.into_iter().flat_map(|on| [on as f32, DASH_GAP as f32]);
                self.content.set_stroke_rgb(red, green, blue).set_line_width(pen.width as f32);
                self.content.set_dash_pattern(dashes, 0.0);
                self.trace(points).stroke();
            }
            Mark::Fill(points, colour) => self.fill(points, *colour),
            Mark::Shade(points, colour) => {
                self.content.set_parameters(SHADED);
                self.fill(points, *colour);
            }
            Mark::Text(text) => self.write(text),
        }
        self.content.restore_state();
    }

    fn trace(&mut self, points: &[Point]) -> &mut Content {
        for (index, &(x, y)) in points.iter().enumerate() {
            let go = if index == 0 { Content::move_to } else { Content::line_to };
            go(&mut self.content, x as f32, y as f32);
        }
        &mut self.content
    }

    fn fill(&mut self, points: &[Point], colour: Colour) {
        let [red, green, blue] = shares(colour);
        self.content.set_fill_rgb(red, green, blue);
        self.trace(points).fill_nonzero();
    }

    fn write(&mut self, text: &Text) {
        let ((x, y), [red, green, blue]) = (text.start(), shares(text.colour));
        // The page is upside down, so the letters are turned over again.
        let [a, b, c, d] =
            if text.runs_up { [0.0, -1.0, -1.0, 0.0] } else { [1.0, 0.0, 0.0, -1.0] };
        let letters: Vec<_> = text.words.chars().map(|letter| self.code_of(letter)).collect();
        self.content.set_fill_rgb(red, green, blue).begin_text();
        self.content.set_text_matrix([a, b, c, d, x as f32, y as f32]);
        for run in letters.chunk_by(|one, next| one.0 == next.0) {
            let codes = Vec::from_iter(run.iter().flat_map(|(_, code)| code.to_be_bytes()));
            let name = Name(self.fonts[run[0].0].name.as_bytes());
            self.content.set_font(name, em(text.size) as f32).show(Str(&codes));
        }
        self.content.end_text();
    }

    /// Which of its fonts has `letter`, and under which code.
    fn code_of(&mut self, letter: char) -> (usize, u16) {
        let face = Face::of(letter);
        let index = self.fonts.iter().position(|font| font.face == face).unwrap_or_else(|| {
            // Six capitals and a plus mark a font as a part of one.
            let name = format!("SUBSET+Font{}", self.fonts.len());
            self.fonts.push(Subset {
                face,
                name,
                glyphs: GlyphRemapper::new(),
                letters: BTreeMap::new(),
            });
            self.fonts.len() - 1
        });
        let Subset { face, glyphs, letters, .. } = &mut self.fonts[index];
        let code = glyphs.remap(face.font.glyph_id(letter).0);
        letters.entry(code).or_insert(letter);
        (index, code)
    }
}

/// The glyphs of one font that the page uses.
struct Subset {
    face: Face,
    name: String,
    glyphs: GlyphRemapper,
    letters: BTreeMap<u16, char>,
}

impl Subset {
    fn embed(&self, pdf: &mut Pdf, next: &mut Ref) -> Result<Ref> {
        let [whole, glyphs, descriptor, file, letters] = [(); 5].map(|()| next.bump());
        let (font, name) = (&self.face.font, Name(self.name.as_bytes()));
        let outlines = subsetter::subset(font.font_data(), self.face.index, &self.glyphs)
            .context("a font of this machine cannot be put into a PDF; write SVG")?;
        let is_cff = outlines.starts_with(b"OTTO");
        let per_mille = |length: f32| 1e3 * length / font.units_per_em().unwrap_or(1e3);
        let [ascent, descent] = [font.ascent_unscaled(), font.descent_unscaled()].map(per_mille);
        let width = |glyph| per_mille(font.h_advance_unscaled(GlyphId(glyph)));

        let mut entry = pdf.type0_font(whole);
        entry.base_font(name).encoding_predefined(Name(b"Identity-H"));
        entry.descendant_font(glyphs).to_unicode(letters);
        entry.finish();

        let mut entry = pdf.cid_font(glyphs);
        match is_cff {
            true => entry.subtype(CidFontType::Type0),
            false => entry.subtype(CidFontType::Type2).cid_to_gid_map_predefined(Name(b"Identity")),
        };
        entry.base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
        entry.widths().consecutive(0, self.glyphs.remapped_gids().map(width));
        entry.finish();

        let mut entry = pdf.font_descriptor(descriptor);
        entry.name(name).flags(FontFlags::SYMBOLIC).bbox(Rect::new(0.0, descent, 1e3, ascent));
        entry.italic_angle(0.0).ascent(ascent).descent(descent).cap_height(ascent).stem_v(80.0);
        if is_cff {
            entry.font_file3(file)
        } else {
            entry.font_file2(file)
        };
        entry.finish();

        let packed = deflated(&outlines)?;
        let kind = is_cff.then_some((Name(b"Subtype"), Name(b"OpenType")));
        pdf.stream(file, &packed).filter(Filter::FlateDecode).pairs(kind);

        let mut map = UnicodeCmap::new(Name(b"Letters"), IDENTITY);
        self.letters.iter().for_each(|(&code, &letter)| map.pair(code, letter));
        pdf.cmap(letters, &map.finish());
        Ok(whole)
    }
}

fn shares(colour: Colour) -> [f32; 3] {
    colour.map(|part| f32::from(part) / 255.0)
}

fn deflated(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}
