//! Between the web API's requests and positions.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use super::api::{self, Point, Request};
use super::grid::{SafeArea, Square};
use super::{Battlesnake, BattlesnakeRules, FULL_HEALTH, MAX_SNAKES, Mode, SnakeId, SnakeState};
use crate::input::check_range;
use crate::{AnySeat, Cell, Direction, Error, GameKind, Item, MAX_SIDE, Scene, Seat, SnakeScene};

/// Twice what the largest official map has.
const MAX_SNAKES_IN_REQUEST: usize = 32;

impl Battlesnake {
    /// The position as the official engine would put it to `you`. Snakes are called by `names`,
    /// as far as those go. The body of a snake that is out is not kept, so it lies on its head.
    pub fn request(&self, you: SnakeId, names: &[String]) -> Request {
        let size = self.rules.size as i32;
        let point = |cell: Cell| Point { x: cell.column() as i32 - 1, y: size - cell.row() as i32 };
        let snake = |id: SnakeId| {
            let state = &self.snakes[id];
            let mut body: Vec<_> = self.body(id).map(|(cell, _)| point(cell)).collect();
            body.reverse();
            body.resize(
                state.length.into(),
                point(if body.is_empty() { state.head } else { state.tail }),
            );
            api::Snake {
                id: self.id_of(id),
                name: names
                    .get(id.number())
                    .cloned()
                    .unwrap_or_else(|| format!("snake {}", id.0 + 1)),
                latency: "0".into(),
                health: state.health.into(),
                head: body[0],
                length: body.len(),
                body,
                shout: String::new(),
                squad: String::new(),
                customizations: api::Customizations::default(),
            }
        };
        let mode = self.rules.mode;
        let ruleset = api::Ruleset {
            name: mode.name().into(),
            version: concat!("snake-arena ", env!("CARGO_PKG_VERSION")).into(),
            settings: api::Settings::of(&self.rules),
        };
        let map = if mode == Mode::Royale { mode } else { Mode::Standard }.name().into();
        let game = api::Game {
            id: format!("game-{}", self.game_number),
            ruleset,
            map,
            ..Default::default()
        };
        let board = api::Board {
            height: size,
            width: size,
            snakes: self.living().map(snake).collect(),
            food: self.food.iter().copied().map(point).collect(),
            hazards: self.cells().filter(|&cell| self.is_hazard(cell)).map(point).collect(),
        };
        Request { game, turn: self.turn, board, you: snake(you) }
    }

    /// The same position in a game like `template`, whose other snakes are out.
    pub fn under_rules_of(mut self, template: &Self) -> Result<Self, Error> {
        let (own, rules) = (self.rules, template.rules);
        if (own.mode, own.size) != (rules.mode, rules.size) || own.snakes > rules.snakes {
            let describe = |it: BattlesnakeRules| {
                format!("{} on {1}×{1} with {2} snakes", it.mode.name(), it.size, it.snakes)
            };
            return Err(Error::Invalid(format!(
                "it is {}, but the `rules` are {}",
                describe(own),
                describe(rules)
            )));
        }
        self.snakes[own.snakes..]
            .iter_mut()
            .for_each(|absent| absent.out = Some((0, super::Elimination::Forfeit)));
        Ok(Self { rules, ..self })
    }

    pub(super) fn id_of(&self, snake: SnakeId) -> String {
        format!("snake-{}", snake.0 + 1)
    }
}

impl FromStr for Request {
    type Err = Error;

    /// Reads its JSON, and refuses a board that no mode can have.
    fn from_str(text: &str) -> Result<Self, Error> {
        let unreadable = |cause| Error::Invalid(format!("is no Battlesnake request: {cause}"));
        let request: Self = serde_json::from_str(text).map_err(unreadable)?;
        request.check().map(|()| request)
    }
}

impl Request {
    /// The most bytes of one.
    pub const MAX_BYTES: usize = 1 << 20;

    fn check(&self) -> Result<(), Error> {
        let api::Board { width, height, snakes, food, .. } = &self.board;
        check_range("board.width", *width, 1..=MAX_SIDE as i32)?;
        check_range("board.height", *height, 1..=MAX_SIDE as i32)?;
        check_range("the number of snakes", snakes.len(), 0..=MAX_SNAKES_IN_REQUEST)?;
        if food.iter().any(|&point| self.cell(point).is_none()) {
            return Err(Error::setting("board.food", "has a point off the board"));
        }
        let (mut owners, mut ids) = (HashMap::new(), HashSet::new());
        let may_overlap = self.game.ruleset.name == "squad";
        for (index, api::Snake { id, body, health, .. }) in snakes.iter().enumerate() {
            let key = |key: &str| format!("board.snakes[{index}].{key}");
            check_range(&key("health"), *health, 0..=FULL_HEALTH.into())?;
            check_range(&key("body's length"), body.len(), 1..=(width * height) as usize + 3)?;
            let is_linked =
                |pair: &[Point]| pair[0] == pair[1] || self.way(pair[1], pair[0]).is_some();
            let problem = if body.iter().any(|&point| self.cell(point).is_none()) {
                "has a point off the board"
            } else if !body.windows(2).all(is_linked) {
                "has a gap"
            } else if !may_overlap
                && body.iter().any(|&point| *owners.entry(point).or_insert(index) != index)
            {
                "lies on another snake"
            } else if !ids.insert(id) {
                return Err(Error::setting(key("id"), "is that of another snake too"));
            } else {
                continue;
            };
            return Err(Error::setting(key("body"), problem));
        }
        Ok(())
    }

    /// The place on the board's list of `you`, or of the snake with this id or name.
    pub fn find(&self, snake: Option<&str>) -> Result<usize, Error> {
        let snakes = &self.board.snakes;
        let wanted = snake.unwrap_or(&self.you.id);
        let named = || (0..snakes.len()).filter(|&at| snake.is_some() && snakes[at].name == wanted);
        let found = snakes.iter().position(|one| one.id == wanted);
        found.or(named().next().filter(|_| named().count() == 1)).ok_or_else(|| {
            let names: Vec<_> = snakes
                .iter()
                .map(|one| format!("{:?} with the id {:?}", one.name, one.id))
                .collect();
            let problem = match (snake, named().count()) {
                (None, _) => "`you` is not on the board; name one of its snakes".into(),
                (_, 0) => {
                    format!("no snake on the board of turn {} is called {wanted:?}", self.turn)
                }
                _ => format!("several snakes are called {wanted:?}; give the id of one"),
            };
            Error::Invalid(format!("{problem} (it has {})", names.join(", ")))
        })
    }

    /// Its map, unless that is one of the three modes' own. Food and hazards may come otherwise there.
    pub fn other_map(&self) -> Option<&str> {
        let map = self.game.map.as_str();
        Some(map).filter(|_| !map.is_empty() && Mode::ALL.iter().all(|mode| mode.name() != map))
    }

    /// The position, in which snake 0 is `you`, or the snake with this id or name. It fails if our
    /// rules cannot hold that, and says why.
    pub fn position(&self, snake: Option<&str>) -> Result<Battlesnake, Error> {
        let mut snakes: Vec<_> = self.board.snakes.iter().collect();
        snakes.rotate_left(self.find(snake)?);
        let mut board = Battlesnake::empty(self.rules()?).map_err(|error| error.within("rules"))?;
        let unplayable =
            |what: &str| Error::Invalid(format!("it has {what}, which our rules lack"));
        for (snake, id) in snakes.into_iter().zip(SnakeId::ALL) {
            let mut cells: Vec<Cell> = snake.body.iter().filter_map(|&at| self.cell(at)).collect();
            let (&head, &tail) = cells
                .first()
                .zip(cells.last())
                .ok_or_else(|| unplayable("a snake with no body"))?;
            let stacked = cells.iter().rev().take_while(|&&cell| cell == tail).count() - 1;
            let length = cells.len();
            cells.truncate(length - stacked);
            let heading =
                cells.get(1).and_then(|neck| neck.direction_to(head)).unwrap_or(Direction::Up);
            for (at, &cell) in cells.iter().enumerate() {
                let link = if at == 0 { Some(heading) } else { cell.direction_to(cells[at - 1]) };
                let link = link.filter(|link| !link.is_diagonal() && board.grid[cell].is_free());
                board.grid[cell] = Square::body(
                    id,
                    link.ok_or_else(|| unplayable("a body that jumps or overlaps"))?,
                );
            }
            let (length, stacked) = (length as u16, stacked as u16);
            let health = snake.health.clamp(0, FULL_HEALTH.into()) as u8;
            board.snakes[id] =
                SnakeState { head, tail, length, stacked, health, heading, eaten: 0, out: None };
            board.living |= 1 << id.0;
        }
        if board.rules.mode != Mode::Constrictor {
            self.board
                .food
                .iter()
                .filter_map(|&at| self.cell(at))
                .for_each(|cell| board.lay_food(cell));
        }
        board.safe_area =
            self.safe_area(&board).ok_or_else(|| unplayable("hazards unlike royale's"))?;
        // The official engine has no last turn.
        board.turn = self.turn.min(super::MAX_TURNS - 1);
        Ok(board)
    }

    fn rules(&self) -> Result<BattlesnakeRules, Error> {
        let (api::Game { ruleset, map, .. }, board) = (&self.game, &self.board);
        let named = |name: &str| Mode::ALL.into_iter().find(|mode| mode.name() == name);
        let mode = match ruleset.name.as_str() {
            "" | "standard" => named(map).unwrap_or(Mode::Standard),
            name => named(name).ok_or_else(|| {
                Error::Invalid(format!(
                    "its ruleset {name:?} is not standard, royale or constrictor"
                ))
            })?,
        };
        let (size, snakes) = (board.width as usize, board.snakes.len());
        if board.width != board.height || size.is_multiple_of(2) || !(7..=19).contains(&size) {
            let (width, height) = (board.width, board.height);
            return Err(Error::Invalid(format!(
                "it is on {width}×{height}, where our rules have an odd square from 7×7 to 19×19"
            )));
        }
        if snakes > MAX_SNAKES {
            return Err(Error::Invalid(format!("it has more than {MAX_SNAKES} snakes")));
        }
        let (settings, usual) = (&ruleset.settings, BattlesnakeRules::default());
        Ok(BattlesnakeRules {
            mode,
            size,
            snakes: snakes.max(2),
            food_chance: settings.food_spawn_chance.clamp(0, 100) as u8,
            minimum_food: settings.minimum_food.clamp(0, 255) as u8,
            hazard_damage: settings.hazard_damage_per_turn.clamp(0, 100) as u8,
            shrink_every: match settings.royale.shrink_every_n_turns {
                0 => usual.shrink_every,
                turns => turns.min(super::MAX_TURNS),
            },
        })
    }

    /// The rectangle outside which each cell is listed as a hazard once, if there is one.
    fn safe_area(&self, board: &Battlesnake) -> Option<SafeArea> {
        let listed = &self.board.hazards;
        let hazards: HashSet<Cell> = listed.iter().filter_map(|&at| self.cell(at)).collect();
        let safe = board.cells().filter(|cell| !hazards.contains(cell));
        let (rows, columns) =
            (safe.clone().map(|it| it.row() as u8), safe.map(|it| it.column() as u8));
        let area = SafeArea {
            top: rows.clone().min().unwrap_or(1),
            bottom: rows.max().unwrap_or(0),
            left: columns.clone().min().unwrap_or(1),
            right: columns.max().unwrap_or(0),
        };
        let hurts = listed.is_empty() || self.game.ruleset.settings.hazard_damage_per_turn >= 0;
        (hurts && hazards.len() == listed.len() && !hazards.iter().any(|&cell| area.contains(cell)))
            .then_some(area)
    }

    /// The cell of a point on the board.
    pub fn cell(&self, Point { x, y }: Point) -> Option<Cell> {
        let is_inside = (0..self.board.width).contains(&x) && (0..self.board.height).contains(&y);
        is_inside.then(|| Cell::new((self.board.height - y) as usize, x as usize + 1))
    }

    /// The neighbour of a point, which in a wrapped game is never off the board.
    pub fn step(&self, from: Point, direction: Direction) -> Point {
        let Point { x, y } = from.step(direction);
        match self.game.ruleset.name.starts_with("wrapped") {
            true => Point { x: x.rem_euclid(self.board.width), y: y.rem_euclid(self.board.height) },
            false => Point { x, y },
        }
    }

    /// The move from one point to another, if there is one.
    pub fn way(&self, from: Point, to: Point) -> Option<Direction> {
        Direction::STRAIGHT.into_iter().find(|&way| self.step(from, way) == to)
    }

    /// Its picture, with a snake for each of `ids`. One that is out has no cells.
    pub fn scene(&self, ids: impl Iterator<Item = impl AsRef<str>>) -> Scene {
        let cells =
            |points: &[Point]| points.iter().filter_map(|&at| self.cell(at)).collect::<Vec<_>>();
        let items = |item: Item, points| cells(points).into_iter().map(move |cell| (item, cell));
        let snake = |id: &str| {
            let body = self
                .board
                .snakes
                .iter()
                .find(|snake| snake.id == id)
                .map_or(&[][..], |it| &it.body);
            SnakeScene {
                cells: cells(body),
                score: body.len() as u32,
                has_star: false,
                speed_rounds: 0,
            }
        };
        Scene {
            game: GameKind::Battlesnake,
            rows: self.board.height as usize,
            columns: self.board.width as usize,
            snakes: ids.map(|id| snake(id.as_ref())).collect(),
            items: items(Item::Hazard, &self.board.hazards)
                .chain(items(Item::Food, &self.board.food))
                .collect(),
            mover: Seat::White,
            round: self.turn,
            level: 1,
            idle: 0,
            outcome: None,
        }
    }
}
