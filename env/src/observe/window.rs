//! `window-v1`: a square round the head, one byte a cell and one bit a plane.
//!
//! A square with the own head in the middle and up at the top, the same for both games. Every value
//! is 0 or 1.
//!
//! | plane | 1 on |
//! |---|---|
//! | 0 | obstacles, every cell of either snake, and everything off the board |
//! | 1 | the own snake, head and tail included |
//! | 2 | the own tail |
//! | 3 | the other snake, head included |
//! | 4 | the other head |
//! | 5 | food |
//! | 6 | for each food outside the window, the nearest cell of the window's edge |
//! | 7 | speed props and stars |
//!
//! Planes 3, 4 and 7 are empty in solo. The window has no scores or counters.

use std::hint::select_unpredictable;

use multiversion::multiversion;

use crate::{Bitboard, Cell, Duel, Item, Position, Seat, Snake, Solo};

pub(crate) const MAX_WINDOW_RADIUS: usize = 15;
pub(super) const PLANES: [&str; 8] =
    ["blocked", "own_body", "own_tail", "other_body", "other_head", "food", "far_food", "prop"];

// Plane 0 is the blocked cells.
const OWN_BODY: u8 = 1 << 1;
const OWN_TAIL: u8 = 1 << 2;
const OTHER_BODY: u8 = 1 << 3;
const OTHER_HEAD: u8 = 1 << 4;
const FOOD: u8 = 1 << 5;
/// Food outside the window, shown on the nearest cell of its edge.
const FAR_FOOD: u8 = 1 << 6;
const PROP: u8 = 1 << 7;

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
pub(super) fn expand(compact: &[u8], out: &mut [f32]) {
    for (bit, plane) in out.chunks_exact_mut(compact.len()).enumerate() {
        for (value, &cell) in plane.iter_mut().zip(compact) {
            *value = f32::from(cell >> bit & 1);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+bmi2", "x86_64+avx2+bmi2"))]
pub(super) fn write_duel(duel: &Duel, me: Seat, radius: usize, out: &mut [u8]) {
    let (own, other) = (duel.snake(me), duel.snake(me.other()));
    let mut window = Window::new(duel.blocked(), own, duel.food(), radius, out);
    // No cell of a snake is further from its head than its length.
    if (own.head().chebyshev(other.head()) as usize) < radius + other.len() {
        window.paint::<5>(other.len(), |index| other.cell(index), OTHER_BODY, 0);
        window.paint::<1>(1, |_| other.head(), OTHER_HEAD, 0);
    }
    for prop in [Item::Speed, Item::Star] {
        let cells = duel.items(prop);
        window.paint::<2>(cells.len(), |index| cells[index], PROP, 0);
    }
}

pub(super) fn write_solo(solo: &Solo, radius: usize, out: &mut [u8]) {
    Window::new(solo.blocked(), solo.snake(Seat::White), solo.food(), radius, out);
}

struct Window<'a> {
    cells: &'a mut [u8],
    /// The part of [`PLACES`] for the board's rows and columns.
    rows: &'static [u16],
    columns: &'static [u16],
}

impl<'a> Window<'a> {
    /// Draws what both games have: the blocked cells, the viewer's snake and the food.
    #[inline(always)]
    fn new(
        blocked: &Bitboard,
        own: &Snake,
        food: &[Cell],
        radius: usize,
        cells: &'a mut [u8],
    ) -> Self {
        match radius {
            // The usual size gets loops of known length, which unroll.
            5 => draw_blocked(blocked, own.head(), 5, cells),
            _ => draw_blocked(blocked, own.head(), radius, cells),
        }
        let [rows, columns] = &PLACES[radius];
        let (rows, columns) =
            (&rows[64 - own.head().row()..][..64], &columns[64 - own.head().column()..][..64]);
        let mut window = Self { cells, rows, columns };
        window.paint::<5>(own.len(), |index| own.cell(index), OWN_BODY, 0);
        window.paint::<1>(1, |_| own.tail(), OWN_TAIL, 0);
        window.paint::<5>(food.len(), |index| food[index], FOOD, FAR_FOOD);
        window
    }

    /// Adds `near` to each of `count` cells that is inside the window, and for each other one
    /// `far` to the nearest cell of the edge.
    #[inline(always)]
    fn paint<const AT_ONCE: usize>(
        &mut self,
        count: usize,
        cell: impl Fn(usize) -> Cell,
        near: u8,
        far: u8,
    ) {
        let mut first = 0;
        while first < count {
            // Painting the last cell again does no harm, and spares a branch that is hard to predict.
            let mut places = [0; AT_ONCE];
            for (index, place) in places.iter_mut().enumerate() {
                let cell = cell((first + index).min(count - 1));
                *place = self.rows[cell.row()] + self.columns[cell.column()];
            }
            for place in places {
                self.cells[usize::from(place % OUTSIDE)] |=
                    select_unpredictable(place < OUTSIDE, near, far);
            }
            first += AT_ONCE;
        }
    }
}

/// Added to the place of a row or column beyond the window. It exceeds every index.
const OUTSIDE: u16 = 1 << 10;

/// For each radius, what a row and what a column adds to a cell's index in the window, by its
/// offset from the centre plus 64. Two look-ups take half the time of clamping a cell.
static PLACES: [[[u16; 128]; 2]; MAX_WINDOW_RADIUS + 1] = {
    let mut table = [[[0; 128]; 2]; MAX_WINDOW_RADIUS + 1];
    let mut entry = 0;
    while entry < table.len() * 128 {
        let (radius, offset) = (entry / 128, entry % 128);
        let (line, outside) = match (offset + radius).checked_sub(64) {
            None => (0, OUTSIDE),
            Some(line) if line > 2 * radius => (2 * radius, OUTSIDE),
            Some(line) => (line, 0),
        };
        table[radius][0][offset] = (line * (2 * radius + 1)) as u16 + outside;
        table[radius][1][offset] = line as u16 + outside;
        entry += 1;
    }
    table
};

/// Sets each cell to 1 if it is blocked or off the board, and to 0 otherwise.
#[inline(always)]
fn draw_blocked(blocked: &Bitboard, centre: Cell, radius: usize, out: &mut [u8]) {
    let side = 2 * radius + 1;
    let out = &mut out[..side * side];
    // Columns beyond either end of a row's 64 bits are wall too.
    let beyond = (!(u128::from(u64::MAX) << radius) >> centre.column()) as u64;
    let first_column = (centre.column() + 64 - radius) as u32;
    for index in 0..side {
        let row = (centre.row() + index).saturating_sub(radius).min(63);
        let bits = blocked.row(row).rotate_right(first_column) | beyond;
        for start in (0..side).step_by(8) {
            let bytes = &BITS_AS_BYTES[usize::from((bits >> start) as u8)];
            // Writing all eight is quickest, and the next row overwrites what spills over.
            let target = &mut out[index * side + start..];
            match target.first_chunk_mut() {
                Some(eight) => *eight = *bytes,
                None => target.copy_from_slice(&bytes[..target.len()]),
            }
        }
    }
}

static BITS_AS_BYTES: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = (entry / 8) as u8 >> (entry % 8) & 1;
        entry += 1;
    }
    table
};
