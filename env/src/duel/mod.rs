//! The two-snake contest, to the letter of `docs/rules.md`.

mod random;
mod ring;
mod rules;
mod text;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

pub use rules::DuelRules;
pub(crate) use rules::MAX_FOOD;
use rules::{MAX_OBSTACLES, MAX_PROPS};

use crate::{
    Bitboard, Cell, Dealer, Direction, Ending, Error, GameKind, Item, Moves, NoDeals, Outcome,
    Position, Rng, Scene, Seat, Snake, Vacancies,
};

/// A position of the two-snake contest.
///
/// ```
/// use snake_env::{Direction, Duel, NoDeals, Position, Seat};
///
/// let mut duel: Duel = ">>P....\n...*.*.\n...W<<.".parse()?;
/// duel.play(Direction::Up, &mut NoDeals);
/// assert_eq!((duel.score(Seat::White), duel.mover()), (1, Seat::Pink));
/// # Ok::<(), snake_env::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duel {
    rules: DuelRules,
    snakes: [Snake; 2],
    mover: Seat,
    /// Who moves twice in this round. It is fixed as the round begins.
    doubled: Option<Seat>,
    is_second_move: bool,
    round: u32,
    level: u32,
    idle: u32,
    speed_holder: Option<Seat>,
    speed_counter: u32,
    has_star: [bool; 2],
    obstacles_dealt: bool,
    outcome: Option<Outcome>,
    blocked: Bitboard,
    /// The cells of the food and the props.
    edible: Bitboard,
    food: Pile<MAX_FOOD>,
    speed_props: Pile<MAX_PROPS>,
    stars: Pile<MAX_PROPS>,
    obstacles: ArrayVec<Cell, MAX_OBSTACLES>,
}

/// Edible items of one kind, in dealing order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Pile<const CAPACITY: usize> {
    left: ArrayVec<Cell, CAPACITY>,
    /// Eaten ones too: the course's C++ interface keeps showing their places.
    dealt: ArrayVec<Cell, CAPACITY>,
}

impl<const CAPACITY: usize> Pile<CAPACITY> {
    fn push(&mut self, cell: Cell) {
        self.left.push(cell);
        self.dealt.push(cell);
    }

    /// Removes the item on `cell`, and tells whether there was one.
    fn take(&mut self, cell: Cell) -> bool {
        let found = self.left.iter().position(|&item| item == cell);
        found.map(|index| self.left.remove(index)).is_some()
    }
}

impl Duel {
    /// The level, from 1.
    pub fn level(&self) -> u32 {
        self.level
    }

    /// The idle counter: rounds begun since food was last eaten, or turns in the second framework.
    pub fn idle(&self) -> u32 {
        self.idle
    }

    /// Rounds begun since food was last eaten.
    fn idle_rounds(&self) -> u32 {
        match self.rules.counts_turns() {
            true => (self.idle + 1 - self.mover.index() as u32) / 2,
            false => self.idle,
        }
    }

    /// Whether `seat` may move diagonally.
    #[inline]
    pub fn has_star(&self, seat: Seat) -> bool {
        self.has_star[seat.index()]
    }

    /// Who holds double speed.
    pub fn speed_holder(&self) -> Option<Seat> {
        self.speed_holder
    }

    /// Rounds begun since the speed prop was eaten. It stops one past the prop's duration.
    pub fn speed_counter(&self) -> u32 {
        self.speed_counter
    }

    /// The holder and the speed counter as the course's framework shows them. The second counts
    /// turns, up to twice as far, which makes the prop last just as long.
    pub fn framework_speed(&self) -> (Option<Seat>, u32) {
        let end = 2 * self.rules.speed_rounds + 1;
        match self.speed_holder {
            holder if !self.rules.counts_turns() => (holder, self.speed_counter),
            None => (None, if self.speed_counter == 0 { 0 } else { end }),
            Some(holder) => {
                let turns = 2 * self.speed_counter + self.mover.index() as u32;
                let turns = turns.saturating_sub(holder.index() as u32);
                ((turns < end).then_some(holder), turns)
            }
        }
    }

    /// How many of the coming rounds `seat` will play at double speed.
    #[inline]
    pub fn speed_rounds_left(&self, seat: Seat) -> u32 {
        if self.speed_holder == Some(seat) {
            self.rules.speed_rounds - self.speed_counter
        } else {
            0
        }
    }

    /// Whether the mover will move again straight after this move.
    #[inline]
    pub fn moves_again(&self) -> bool {
        self.doubled == Some(self.mover) && !self.is_second_move
    }

    /// How many moves in a row `seat` makes in its next turn: for the mover, what is left of this one.
    #[inline]
    pub fn moves_in_turn(&self, seat: Seat) -> u32 {
        1 + u32::from(match seat {
            _ if seat == self.mover => self.moves_again(),
            Seat::Pink => self.doubled == Some(seat),
            Seat::White => self.speed_rounds_left(seat) > 0,
        })
    }

    /// Whether the obstacles and props have been dealt.
    pub fn obstacles_dealt(&self) -> bool {
        self.obstacles_dealt
    }

    /// The items of one kind that are on the board, in dealing order.
    #[inline]
    pub fn items(&self, item: Item) -> &[Cell] {
        match item {
            Item::Food => &self.food.left,
            Item::Obstacle => &self.obstacles,
            Item::Speed => &self.speed_props.left,
            Item::Star => &self.stars.left,
            Item::Hazard => &[],
        }
    }

    /// Like [`Duel::items`], with the eaten ones too. For food, those of this level.
    pub fn dealt(&self, item: Item) -> &[Cell] {
        match item {
            Item::Food => &self.food.dealt,
            Item::Obstacle => &self.obstacles,
            Item::Speed => &self.speed_props.dealt,
            Item::Star => &self.stars.dealt,
            Item::Hazard => &[],
        }
    }

    /// Moves that `seat` needs from `from` to `to` on an empty board.
    #[inline]
    pub fn distance(&self, seat: Seat, from: Cell, to: Cell) -> u32 {
        if self.has_star(seat) { from.chebyshev(to) } else { from.manhattan(to) }
    }

    #[inline]
    fn begin_round(&mut self, dealer: &mut impl Dealer) {
        self.round += 1;
        self.idle += 1;
        if self.speed_holder.is_some() {
            self.speed_counter += 1;
            if self.speed_counter > self.rules.speed_rounds {
                self.speed_holder = None;
            }
        }
        self.refill(dealer);
        self.doubled = self.speed_holder;
        self.mover = Seat::White;
    }

    /// Begins a level if the board has no food.
    #[inline]
    fn refill(&mut self, dealer: &mut impl Dealer) {
        if self.food.left.is_empty() {
            self.level += 1;
            self.food = Pile::default();
            self.deal(Item::Food, self.rules.food_per_level, dealer);
        }
    }

    #[inline]
    fn deal_obstacles_once(&mut self, dealer: &mut impl Dealer) {
        if !std::mem::replace(&mut self.obstacles_dealt, true) {
            self.deal(Item::Obstacle, self.rules.obstacles, dealer);
            self.deal(Item::Speed, self.rules.speed_props, dealer);
            self.deal(Item::Star, self.rules.stars, dealer);
        }
    }

    #[inline]
    fn pass_turn(&mut self, dealer: &mut impl Dealer) {
        self.is_second_move = self.moves_again();
        if self.rules.counts_turns() {
            self.deal_and_count_by_turns(dealer);
        }
        match self.mover {
            _ if self.is_second_move => {}
            Seat::White => self.mover = Seat::Pink,
            Seat::Pink => {
                if self.food.left.is_empty() {
                    self.deal_obstacles_once(dealer);
                }
                self.begin_round(dealer);
            }
        }
    }

    /// What the second framework does after a move, without waiting for the round's end.
    #[cold]
    fn deal_and_count_by_turns(&mut self, dealer: &mut impl Dealer) {
        // A deal that found no room is tried again only with the next round.
        if !self.food.dealt.is_empty() {
            self.refill(dealer);
        }
        if !self.is_second_move {
            if self.level > 1 {
                self.deal_obstacles_once(dealer);
            }
            // Before white's turn, the new round does this.
            if self.mover == Seat::White {
                self.idle += 1;
                if self.speed_holder == Some(Seat::White)
                    && self.speed_counter == self.rules.speed_rounds
                {
                    (self.speed_holder, self.speed_counter) = (None, self.speed_counter + 1);
                }
            }
        }
    }

    #[cold]
    fn deal(&mut self, item: Item, count: usize, dealer: &mut impl Dealer) {
        for _ in 0..count {
            let vacancies = Vacancies {
                taken: [&self.blocked, &self.edible],
                rows: 2..self.rules.rows,
                columns: 2..self.rules.columns,
            };
            match vacancies.offer(item, dealer) {
                Some(cell) => self.place(item, cell),
                None => return,
            }
        }
    }

    fn place(&mut self, item: Item, cell: Cell) {
        match item {
            Item::Food => self.food.push(cell),
            Item::Obstacle => self.obstacles.push(cell),
            Item::Speed => self.speed_props.push(cell),
            Item::Star => self.stars.push(cell),
            Item::Hazard => return,
        }
        if item == Item::Obstacle { self.blocked.insert(cell) } else { self.edible.insert(cell) }
    }

    /// The mover takes the item on `cell`. Returns whether it was food.
    #[cold]
    fn eat(&mut self, cell: Cell) -> bool {
        self.edible.remove(cell);
        if self.speed_props.take(cell) {
            (self.speed_holder, self.speed_counter) = (Some(self.mover), 0);
        } else if self.stars.take(cell) {
            self.has_star[self.mover.index()] = true;
        } else if self.food.take(cell) {
            self.idle = 0;
            return true;
        }
        false
    }

    fn leader(&self) -> Option<Seat> {
        Seat::BOTH.into_iter().find(|&seat| self.score(seat) > self.score(seat.other()))
    }

    fn end(&mut self, winner: Option<Seat>, ending: Ending) {
        self.outcome.get_or_insert(Outcome { winner, ending });
    }

    /// Takes everything off the board, the snakes too.
    fn clear_board(&mut self) {
        self.blocked = Bitboard::walls(self.rules.rows, self.rules.columns);
        self.edible = Bitboard::EMPTY;
        self.food = Pile::default();
        self.speed_props = Pile::default();
        self.stars = Pile::default();
        self.obstacles.clear();
    }
}

impl Default for Duel {
    fn default() -> Self {
        Self::new(DuelRules::default()).expect("the default rules are valid")
    }
}

impl Position for Duel {
    type Rules = DuelRules;
    const KIND: GameKind = GameKind::Duel;

    fn new(rules: DuelRules) -> Result<Self, Error> {
        rules.validate()?;
        let mut duel = Self {
            rules,
            snakes: Seat::BOTH.map(|_| Snake::with_capacity(rules.max_length())),
            mover: Seat::White,
            doubled: None,
            is_second_move: false,
            round: 0,
            level: 0,
            idle: 0,
            speed_holder: None,
            speed_counter: 0,
            has_star: [false; 2],
            obstacles_dealt: false,
            outcome: None,
            blocked: Bitboard::EMPTY,
            edible: Bitboard::EMPTY,
            food: Pile::default(),
            speed_props: Pile::default(),
            stars: Pile::default(),
            obstacles: ArrayVec::new(),
        };
        duel.restart(&mut NoDeals);
        Ok(duel)
    }

    fn parse(text: &str, rules: DuelRules) -> Result<Self, Error> {
        text::parse(text, rules)
    }

    fn restart(&mut self, dealer: &mut impl Dealer) {
        let DuelRules { rows, columns, start_length, .. } = self.rules;
        self.clear_board();
        let [white, pink] = &mut self.snakes;
        white.lay_straight(Cell::new(rows, columns - 1), Direction::Left, start_length);
        pink.lay_straight(Cell::new(1, 1), Direction::Right, start_length);
        white.cells().chain(pink.cells()).for_each(|cell| self.blocked.insert(cell));
        (self.round, self.level, self.idle) = (0, 0, 0);
        (self.speed_holder, self.speed_counter, self.is_second_move) = (None, 0, false);
        (self.has_star, self.obstacles_dealt, self.outcome) = ([false; 2], false, None);
        self.begin_round(dealer);
    }

    fn randomize(&mut self, rng: &mut Rng) {
        if !random::randomize(self, false, rng) {
            self.restart(rng);
        }
    }

    fn randomize_near_ring(&mut self, rng: &mut Rng) {
        if !random::randomize(self, true, rng) {
            self.randomize(rng);
        }
    }

    #[inline(always)]
    fn play(&mut self, direction: Direction, dealer: &mut impl Dealer) {
        if self.outcome.is_some() {
            return;
        }
        let mover = self.mover;
        let direction = if direction.is_diagonal() && !self.has_star(mover) {
            std::hint::cold_path();
            direction.sideways()
        } else {
            direction
        };
        let (head, tail) = (self.snake(mover).head(), self.snake(mover).tail());
        if !self.blocked.is_safe(head, direction, tail) {
            return self.end(Some(mover.other()), Ending::Death);
        }

        let target = head.step(direction);
        let grows = self.edible.contains(target) && self.eat(target);
        let snake = &mut self.snakes[mover.index()];
        if !grows {
            self.blocked.remove(tail);
        }
        snake.advance(direction, grows);
        self.blocked.insert(target);

        if grows && self.score(mover) >= self.rules.target {
            self.end(Some(mover), Ending::Target);
        } else if self.idle >= self.rules.idle_limit {
            self.end(self.leader(), Ending::Timeout);
        } else {
            self.pass_turn(dealer);
        }
    }

    fn forfeit(&mut self) {
        self.end(Some(self.mover.other()), Ending::Forfeit);
    }

    #[inline]
    fn outcome(&self) -> Option<Outcome> {
        self.outcome
    }

    #[inline]
    fn rules(&self) -> &DuelRules {
        &self.rules
    }

    #[inline]
    fn size(&self) -> (usize, usize) {
        (self.rules.rows, self.rules.columns)
    }

    #[inline]
    fn mover(&self) -> Seat {
        self.mover
    }

    #[inline]
    fn round(&self) -> u32 {
        self.round
    }

    #[inline]
    fn snake(&self, seat: Seat) -> &Snake {
        &self.snakes[seat.index()]
    }

    #[inline]
    fn score(&self, seat: Seat) -> u32 {
        (self.snake(seat).len() - self.rules.start_length) as u32
    }

    #[inline]
    fn food(&self) -> &[Cell] {
        &self.food.left
    }

    #[inline]
    fn blocked(&self) -> &Bitboard {
        &self.blocked
    }

    #[inline]
    fn available_moves(&self, seat: Seat) -> Moves {
        if self.has_star(seat) { Moves::ALL } else { Moves::STRAIGHT }
    }

    #[inline]
    fn safe_moves_of(&self, seat: Seat) -> Moves {
        let snake = self.snake(seat);
        let safe = self.blocked.safe_moves(snake.head(), snake.tail());
        Moves::from_bits(safe.bits() & self.available_moves(seat).bits())
    }

    fn scene(&self) -> Scene {
        let mut scene = Scene::basic(self, self.idle_rounds());
        scene.level = self.level;
        for item in [Item::Obstacle, Item::Speed, Item::Star] {
            scene.items.extend(self.items(item).iter().map(|&cell| (item, cell)));
        }
        for (snake, seat) in scene.snakes.iter_mut().zip(Seat::BOTH) {
            snake.has_star = self.has_star(seat);
            snake.speed_rounds = self.speed_rounds_left(seat);
        }
        scene
    }

    #[inline]
    fn has_decided(&self, seat: Seat) -> bool {
        self.is_ahead_by_guarding(seat, self.food().len())
            && self.is_ahead_by_guarding(seat, self.guarded_food(seat))
            && self.can_hold_loop(seat)
    }

    fn ringed_food(&self, seat: Seat) -> Vec<Cell> {
        if self.guarded_food(seat) == 0 {
            return Vec::new();
        }
        let inside = Bitboard::enclosed_by(self.snake(seat).cells());
        self.food().iter().copied().filter(|&food| inside.contains(food)).collect()
    }
}
