//! A Hamiltonian cycle that can be bent to take a given link.

use snake_env::{Cell, Direction, Moves};

use super::board::{Board, CellMap};

/// A cycle through every cell, without a sense of direction. Pinned links survive reshaping.
#[derive(Debug, Clone)]
pub(super) struct Cycle {
    /// Sets of directions, as in [`Moves`].
    links: CellMap<u8>,
    pins: CellMap<u8>,
}

fn bit(way: Direction) -> u8 {
    1 << way.index()
}

fn ways(bits: u8) -> impl Iterator<Item = Direction> {
    Moves::from_bits(bits).iter()
}

/// The move between two cells that share a side.
pub(super) fn way_between(from: Cell, to: Cell) -> Direction {
    from.direction_to(to).expect("the cells are neighbours")
}

fn toggle(sets: &mut CellMap<u8>, cell: Cell, way: Direction) {
    sets[cell] ^= bit(way);
    sets[cell.step(way)] ^= bit(way.opposite());
}

impl Cycle {
    pub fn zigzag(board: Board) -> Self {
        let (order, mut links) = (board.zigzag(), CellMap::new(board, 0));
        for (&cell, &next) in order.iter().zip(order.iter().cycle().skip(1)) {
            toggle(&mut links, cell, way_between(cell, next));
        }
        Self { links, pins: CellMap::new(board, 0) }
    }

    pub fn has(&self, cell: Cell, way: Direction) -> bool {
        self.links[cell] & bit(way) != 0
    }

    pub fn unpin(&mut self, cell: Cell, way: Direction) {
        toggle(&mut self.pins, cell, way);
    }

    pub fn unpin_all(&mut self) {
        self.pins.fill(0);
    }

    /// The cells after `start`, round and round, setting off away from its neighbour `behind`.
    pub fn walk(&self, start: Cell, behind: Option<Cell>) -> impl Iterator<Item = Cell> {
        let (mut cell, mut back) = (start, behind.map_or(0, |to| bit(way_between(start, to))));
        std::iter::repeat_with(move || {
            let index = (self.links[cell] & !back).trailing_zeros() as usize % 4;
            // Opposite directions lie mirrored in `STRAIGHT`.
            (cell, back) = (cell.step(Direction::STRAIGHT[index]), 8 >> index);
            cell
        })
    }

    fn loose(&self, cell: Cell) -> u8 {
        self.links[cell] & !self.pins[cell]
    }
}

/// Reshapes cycles. It holds only scratch space.
#[derive(Debug, Clone)]
pub(super) struct Splicer {
    /// The links toggled so far, to undo a failure.
    changes: Vec<(Cell, Direction)>,
    queue: Vec<Cell>,
    reached_by: CellMap<Option<Direction>>,
    /// Which loop holds a cell, from 1.
    loops: CellMap<u16>,
    /// The cells outside the first loop.
    strays: Vec<Cell>,
}

impl Splicer {
    pub fn new(board: Board) -> Self {
        Self {
            changes: Vec::new(),
            queue: Vec::new(),
            reached_by: CellMap::new(board, None),
            loops: CellMap::new(board, 0),
            strays: Vec::new(),
        }
    }

    /// Pins the link from `cell` in direction `way`, reshaping `cycle` if it lacks that link. If
    /// no such shape is found, it returns `false` and leaves the cycle as it was.
    pub fn pin(&mut self, cycle: &mut Cycle, cell: Cell, way: Direction) -> bool {
        let present = cycle.has(cell, way);
        toggle(&mut cycle.pins, cell, way);
        self.changes.clear();
        if present || (self.exchange(cycle, cell, way) && self.join_loops(cycle)) {
            return true;
        }
        self.changes.iter().for_each(|&(cell, way)| toggle(&mut cycle.links, cell, way));
        cycle.unpin(cell, way);
        false
    }

    fn change(&mut self, cycle: &mut Cycle, cell: Cell, way: Direction) {
        toggle(&mut cycle.links, cell, way);
        self.changes.push((cell, way));
    }

    /// Adds the link along a shortest ring of links that are added and dropped in turn, as when
    /// augmenting a matching. Every cell keeps two links, but the cycle may fall into loops.
    fn exchange(&mut self, cycle: &mut Cycle, start: Cell, way: Direction) -> bool {
        if !self.find_ring(cycle, start, way) {
            return false;
        }
        let mut cell = start;
        while let Some(way) = self.reached_by[cell].take() {
            cell = cell.step(way.opposite());
            self.change(cycle, cell, way);
        }
        true
    }

    fn find_ring(&mut self, cycle: &Cycle, start: Cell, way: Direction) -> bool {
        self.reached_by.fill(None);
        self.reached_by[start.step(way)] = Some(way);
        self.queue.clear();
        self.queue.push(start.step(way));
        let mut visited = 0;
        while let Some(&crowded) = self.queue.get(visited) {
            visited += 1;
            for dropped in ways(cycle.loose(crowded)) {
                let lacking = crowded.step(dropped);
                if self.reached_by[lacking].is_some() {
                    continue;
                }
                self.reached_by[lacking] = Some(dropped);
                if lacking == start {
                    return true;
                }
                for added in ways(Moves::STRAIGHT.bits() & !cycle.links[lacking]) {
                    let next = lacking.step(added);
                    if cycle.loose(next) != 0 && self.reached_by[next].is_none() {
                        self.reached_by[next] = Some(added);
                        self.queue.push(next);
                    }
                }
            }
        }
        false
    }

    /// Numbers the loops, each of which passes a changed link, and counts them.
    fn number_loops(&mut self, cycle: &Cycle) -> u16 {
        self.loops.fill(0);
        self.strays.clear();
        let mut count = 0;
        for &(start, _) in &self.changes {
            if self.loops[start] != 0 {
                continue;
            }
            count += 1;
            for cell in cycle.walk(start, None) {
                self.loops[cell] = count;
                if count > 1 {
                    self.strays.push(cell);
                }
                if cell == start {
                    break;
                }
            }
        }
        count
    }

    /// Joins loops wherever two run side by side, and tells whether one is left.
    fn join_loops(&mut self, cycle: &mut Cycle) -> bool {
        let mut count = self.number_loops(cycle);
        for index in 0..self.strays.len() {
            let cell = self.strays[index];
            let Some((along, across)) = self.seam(cycle, cell) else { continue };
            let other = cell.step(across);
            for (from, way) in
                [(cell, along), (other, along), (cell, across), (cell.step(along), across)]
            {
                self.change(cycle, from, way);
            }
            count -= 1;
            if count == 1 {
                break;
            }
            let (one, two) = (self.loops[cell], self.loops[other]);
            for &stray in &self.strays {
                if self.loops[stray] == one.max(two) {
                    self.loops[stray] = one.min(two);
                }
            }
        }
        count == 1
    }

    /// A loose link of `cell`, and the side on which another loop has one parallel to it.
    fn seam(&self, cycle: &Cycle, cell: Cell) -> Option<(Direction, Direction)> {
        ways(Moves::STRAIGHT.bits() & !cycle.links[cell]).find_map(|across| {
            let other = cell.step(across);
            let along = ways(cycle.loose(cell) & cycle.loose(other)).next()?;
            (self.loops[other] != self.loops[cell]).then_some((along, across))
        })
    }
}
