//! Both games written as plainly as possible, sharing no logic with the library.
//!
//! A reference game is a loop that asks a [`Table`] for each move and each dealt cell.

use snake_env::{DuelRules, Ending, Item, SoloRules};

pub type Point = (usize, usize);
/// The winner's seat and the cause.
pub type End = (Option<usize>, Ending);

const STEPS: [(isize, isize); 8] =
    [(1, 0), (0, 1), (0, -1), (-1, 0), (1, 1), (-1, 1), (-1, -1), (1, -1)];

pub trait Table {
    fn choose(&mut self, state: &State, safe: Vec<usize>) -> usize;
    fn deal(&mut self, item: Item, free: Vec<Point>) -> Point;
}

#[derive(Debug, Default)]
pub struct State {
    pub size: Point,
    pub snakes: Vec<Vec<Point>>,
    pub items: Vec<(Item, Point)>,
    pub scores: [u32; 2],
    pub stars: [bool; 2],
    pub speed_holder: Option<usize>,
    pub speed_counter: u32,
    pub mover: usize,
    pub round: u32,
    pub level: u32,
    pub idle: u32,
}

fn shifted((row, column): Point, (down, right): (isize, isize)) -> Point {
    (row.strict_add_signed(down), column.strict_add_signed(right))
}

impl State {
    fn has_food(&self) -> bool {
        self.items.iter().any(|item| item.0 == Item::Food)
    }

    fn is_blocked(&self, point: Point, tail_blocks: bool) -> bool {
        let is_wall = point.0 < 1 || point.0 > self.size.0 || point.1 < 1 || point.1 > self.size.1;
        let is_snake = self.snakes.iter().any(|snake| snake.contains(&point));
        let is_own_tail = self.snakes[self.mover].last() == Some(&point);
        is_wall
            || self.items.contains(&(Item::Obstacle, point))
            || is_snake && (tail_blocks || !is_own_tail)
    }

    fn is_fatal(&self, action: usize, tail_blocks: bool) -> bool {
        let (snake, (down, right)) = (&self.snakes[self.mover], STEPS[action]);
        let blocked = |step| self.is_blocked(shifted(snake[0], step), tail_blocks);
        let reverses = snake.get(1) == Some(&shifted(snake[0], (down, right)));
        reverses
            || blocked((down, right))
            || action >= 4 && blocked((down, 0)) && blocked((0, right))
    }

    /// Deals as many as fit, leaving `margin` rings of the board alone.
    fn deal(&mut self, item: Item, count: usize, margin: usize, table: &mut impl Table) {
        for _ in 0..count {
            let mut free = Vec::new();
            for row in 1 + margin..=self.size.0 - margin {
                free.extend((1 + margin..=self.size.1 - margin).map(|column| (row, column)));
            }
            for taken in self.items.iter().map(|item| &item.1).chain(self.snakes.iter().flatten()) {
                if let Ok(index) = free.binary_search(taken) {
                    free.remove(index);
                }
            }
            if !free.is_empty() {
                self.items.push((item, table.deal(item, free)));
            }
        }
    }

    /// Asks the mover for a move and makes it. Returns whether it survived.
    fn make_move(&mut self, tail_blocks: bool, table: &mut impl Table) -> bool {
        let actions = if self.stars[self.mover] { 8 } else { 4 };
        let safe = (0..actions).filter(|&action| !self.is_fatal(action, tail_blocks)).collect();
        let action = match table.choose(self, safe) {
            4 | 5 if actions == 4 => 1,
            6 | 7 if actions == 4 => 2,
            action => action,
        };
        if self.is_fatal(action, tail_blocks) {
            return false;
        }
        let target = shifted(self.snakes[self.mover][0], STEPS[action]);
        let found = self.items.iter().position(|item| item.1 == target);
        let eaten = found.map(|index| self.items.remove(index).0);
        self.snakes[self.mover].insert(0, target);
        match eaten {
            Some(Item::Food) => {
                (self.scores[self.mover], self.idle) = (self.scores[self.mover] + 1, 0)
            }
            Some(Item::Speed) => (self.speed_holder, self.speed_counter) = (Some(self.mover), 0),
            Some(Item::Star) => self.stars[self.mover] = true,
            _ => {}
        }
        if eaten != Some(Item::Food) {
            self.snakes[self.mover].pop();
        }
        true
    }
}

fn duel_start(rules: DuelRules) -> State {
    let white =
        (rules.columns - rules.start_length..rules.columns).map(|column| (rules.rows, column));
    let pink = (1..=rules.start_length).rev().map(|column| (1, column));
    let snakes = vec![white.collect(), pink.collect()];
    State { size: (rules.rows, rules.columns), snakes, ..State::default() }
}

pub fn duel(rules: DuelRules, table: &mut impl Table) -> (State, End) {
    let mut state = duel_start(rules);
    let mut obstacles_dealt = false;
    loop {
        state.round += 1;
        state.idle += 1;
        if state.speed_holder.is_some() {
            state.speed_counter += 1;
            if state.speed_counter > rules.speed_rounds {
                state.speed_holder = None;
            }
        }
        if !state.has_food() {
            state.level += 1;
            state.deal(Item::Food, rules.food_per_level, 1, table);
        }
        let doubled = state.speed_holder;
        for seat in [0, 1] {
            state.mover = seat;
            for _ in 0..if doubled == Some(seat) { 2 } else { 1 } {
                if !state.make_move(false, table) {
                    return (state, (Some(1 - seat), Ending::Death));
                } else if state.scores[seat] == rules.target {
                    return (state, (Some(seat), Ending::Target));
                } else if state.idle >= rules.idle_limit {
                    let leader = (0..2).find(|&seat| state.scores[seat] > state.scores[1 - seat]);
                    return (state, (leader, Ending::Timeout));
                }
            }
        }
        if !state.has_food() && !obstacles_dealt {
            obstacles_dealt = true;
            state.deal(Item::Obstacle, rules.obstacles, 1, table);
            state.deal(Item::Speed, rules.speed_props, 1, table);
            state.deal(Item::Star, rules.stars, 1, table);
        }
    }
}

/// The duel by the framework's second version. `state.idle` counts rounds, as scenes do.
pub fn second_duel(rules: DuelRules, table: &mut impl Table) -> (State, End) {
    let mut state = duel_start(rules);
    let (mut idle_turns, mut obstacles_dealt) = (0, false);
    state.level = 1;
    state.deal(Item::Food, rules.food_per_level, 1, table);
    loop {
        state.round += 1;
        state.idle += 1;
        for seat in [0, 1] {
            state.mover = seat;
            idle_turns += 1;
            state.speed_counter += u32::from(state.speed_holder.is_some());
            state.speed_holder.take_if(|_| state.speed_counter > 2 * rules.speed_rounds);
            for _ in 0..if state.speed_holder == Some(seat) { 2 } else { 1 } {
                let score = state.scores[seat];
                if !state.make_move(false, table) {
                    return (state, (Some(1 - seat), Ending::Death));
                } else if state.scores[seat] == rules.target {
                    return (state, (Some(seat), Ending::Target));
                } else if state.scores[seat] > score {
                    idle_turns = 0;
                } else if idle_turns >= rules.idle_limit {
                    let leader = (0..2).find(|&seat| state.scores[seat] > state.scores[1 - seat]);
                    return (state, (leader, Ending::Timeout));
                }
                if !state.has_food() {
                    state.level += 1;
                    state.deal(Item::Food, rules.food_per_level, 1, table);
                }
            }
            if state.level > 1 && !std::mem::replace(&mut obstacles_dealt, true) {
                state.deal(Item::Obstacle, rules.obstacles, 1, table);
                state.deal(Item::Speed, rules.speed_props, 1, table);
                state.deal(Item::Star, rules.stars, 1, table);
            }
        }
    }
}

pub fn solo(rules: SoloRules, table: &mut impl Table) -> (State, End) {
    let snakes = vec![(1..=rules.start_length).rev().map(|column| (1, column)).collect()];
    let mut state =
        State { size: (rules.rows, rules.columns), snakes, level: 1, ..State::default() };
    let cells = rules.rows * rules.columns;
    state.deal(Item::Food, 1, 0, table);
    loop {
        state.round += 1;
        if !state.make_move(!rules.follow_tail, table) {
            return (state, (None, Ending::Death));
        } else if state.snakes[0].len() == cells {
            return (state, (Some(0), Ending::Target));
        } else if state.has_food() {
            state.idle += 1;
        } else {
            state.deal(Item::Food, 1, 0, table);
        }
        if state.idle >= rules.starvation_limit.unwrap_or(2 * cells as u32) {
            return (state, (None, Ending::Starved));
        }
    }
}
