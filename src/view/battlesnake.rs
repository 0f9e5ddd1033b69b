//! A game of Battlesnake as the viewers show it.

use std::collections::BTreeMap;
use std::io::Write;

use gif::EncodingError;
use serde::Serialize;
use snake_env::battlesnake::Recording;
use snake_env::{Battlesnake, Direction, Error, GameState};
use snake_train::NeuralAgent;

use super::Image;
use super::animation::{FINAL_DELAY, Film, MARGIN, TEXT, pacing};
use super::font::fit;
use super::frame::label;
use super::palette::Paint;
use super::picture::Board;
use super::wording::{self, Verdict};

const BOARD_SIZE: usize = 440;
const MIN_WIDTH: usize = 520;
const LINE: usize = 21;
const DROPS_PER_SNAKE: usize = 2;
const SMALLEST_DROP: f32 = 0.05;

/// A game, and what a model thinks of it.
pub struct Review<'a> {
    pub game: &'a Recording,
    pub names: Vec<String>,
    /// The model's name, and whether its numbers are probabilities.
    pub model: Option<(&'a str, bool)>,
    /// By turn and player.
    pub opinions: Vec<Vec<Option<Opinion>>>,
}

/// A model's numbers for one snake in one turn.
#[derive(Clone, Serialize)]
pub struct Opinion {
    pub value: f32,
    /// By action; a move outside the mask has none.
    pub moves: Vec<Option<f32>>,
}

/// A fall in a model's value for one snake, from one turn to the next.
#[derive(Serialize)]
pub struct ValueDrop {
    #[serde(skip)]
    pub player: usize,
    #[serde(skip)]
    pub at: usize,
    name: String,
    pub round: u32,
    pub before: f32,
    pub after: f32,
}

impl<'a> Review<'a> {
    pub fn new(
        game: &'a Recording,
        model: Option<(&'a str, NeuralAgent<Battlesnake>)>,
    ) -> Result<Self, Error> {
        let names = wording::snake_names(game);
        let mut opinions = vec![vec![None; names.len()]; game.turns.len()];
        if let Some((_, network)) = &model {
            for (request, opinions) in game.turns.iter().zip(&mut opinions) {
                for (player, opinion) in game
                    .players
                    .iter()
                    .zip(opinions)
                    .filter(|(it, _)| request.find(Some(&it.id)).is_ok())
                {
                    let board = request.position(Some(&player.id))?;
                    let of = || Opinion {
                        value: network.predict(&[&board])[0].value(),
                        moves: network.move_values(&board),
                    };
                    *opinion = board.ending().is_none().then(of);
                }
            }
        }
        Ok(Self {
            game,
            names,
            model: model.map(|(name, network)| (name, network.scores().has_value())),
            opinions,
        })
    }

    pub fn last(&self) -> usize {
        self.game.turns.len() - 1
    }

    /// A player's length and health at a turn, or when it went out.
    pub fn status(&self, player: usize, at: usize) -> String {
        let (own, snakes) = (&self.game.players[player], &self.game.turns[at].board.snakes);
        match (snakes.iter().find(|snake| snake.id == own.id), own.out) {
            (Some(snake), _) => format!("length {}, health {}", snake.body.len(), snake.health),
            (None, turn) => format!("out on turn {}", turn.unwrap_or_default()),
        }
    }

    /// The model's value and its number for each move, with the played one in brackets.
    pub fn opinion(&self, player: usize, at: usize) -> Option<(String, String)> {
        let (Opinion { value, moves }, (_, has_chances)) =
            self.opinions[at][player].as_ref().zip(self.model)?;
        let shown = |way: Direction| {
            let text = label(way, moves[way.index()].map(Some)?, has_chances).replace(' ', "");
            Some(if self.game.move_of(player, at) == Some(way) {
                format!("[{text}]")
            } else {
                text
            })
        };
        let ways = [Direction::Left, Direction::Up, Direction::Down, Direction::Right];
        Some((
            format!("value {value:+.2}"),
            ways.into_iter().filter_map(shown).collect::<Vec<_>>().join(" "),
        ))
    }

    /// See [`wording::exits`].
    pub fn exits(&self) -> Vec<(usize, usize, String)> {
        wording::exits(self.game, &self.names)
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of_battlesnake(self.game, &self.names)
    }

    /// The sharpest few of each snake, in the game's order.
    pub fn drops(&self) -> Vec<ValueDrop> {
        let mut all = Vec::new();
        for (player, name) in self.names.iter().enumerate() {
            let value = |at: usize| Some(self.opinions[at][player].as_ref()?.value);
            let drop = |at: usize| {
                let (before, after, round) = (value(at)?, value(at + 1)?, self.game.turns[at].turn);
                (before - after >= SMALLEST_DROP).then(|| ValueDrop {
                    player,
                    at,
                    name: name.clone(),
                    round,
                    before,
                    after,
                })
            };
            let mut own: Vec<_> = (0..self.last()).filter_map(drop).collect();
            own.sort_by(|a, b| (b.before - b.after).total_cmp(&(a.before - a.after)));
            all.extend(own.into_iter().take(DROPS_PER_SNAKE));
        }
        all.sort_by_key(|drop| drop.at);
        all
    }

    /// By name, the model's value for each snake at a turn and its numbers for the moves.
    pub fn study(&self, at: usize) -> serde_json::Value {
        let of = |(player, opinion): (usize, &Option<Opinion>)| {
            let Opinion { value, moves } = opinion.as_ref()?;
            let moves = Direction::STRAIGHT
                .iter()
                .zip(moves)
                .filter_map(|(way, &number)| Some((way.to_string(), number?)));
            let played = self.game.move_of(player, at).map(|way| way.to_string());
            Some(
                serde_json::json!({ "name": self.names[player], "value": value, "moves": BTreeMap::from_iter(moves), "played": played }),
            )
        };
        let numbers =
            if self.model.is_some_and(|model| model.1) { "probabilities" } else { "values" };
        let snakes: Vec<_> = self.opinions[at].iter().enumerate().filter_map(of).collect();
        serde_json::json!({ "round": self.game.turns[at].turn, "numbers": numbers, "snakes": snakes })
    }

    /// One turn as pixels.
    pub fn picture(&self, at: usize) -> Image {
        Image::of(&self.draw(self.backdrop(), at).canvas)
    }

    /// Writes a looping GIF that shows `speed` turns a second.
    pub fn write_gif(&self, speed: f64, to: impl Write) -> Result<(), EncodingError> {
        let (backdrop, (stride, delay)) = (self.backdrop(), pacing(self.last() as u32, speed));
        let mut film = Film::new(to, &backdrop.canvas)?;
        for at in (0..self.last()).step_by(stride as usize) {
            film.add(self.draw(backdrop.clone(), at).canvas, delay)?;
        }
        film.add(self.draw(backdrop, self.last()).canvas, FINAL_DELAY)?;
        film.finish()
    }

    fn backdrop(&self) -> Board {
        let scene = self.game.scene(0);
        let lines = self.names.len() * (1 + usize::from(self.model.is_some())) + 2;
        Board::walled(
            &scene,
            (BOARD_SIZE / (scene.rows.max(scene.columns) + 2)).min(40),
            MIN_WIDTH,
            (0, lines * LINE + 8),
        )
    }

    /// The board, over a line for each snake and a caption.
    fn draw(&self, mut board: Board, at: usize) -> Board {
        board.draw_pieces(&self.game.scene(at));
        let mut lines = Vec::new();
        for (player, name) in self.names.iter().enumerate() {
            lines.push((format!("{name}: {}", self.status(player, at)), Paint::Body(player)));
            let opinion =
                self.opinion(player, at).map(|(value, moves)| format!("    {value}   {moves}"));
            lines.extend(self.model.map(|_| (opinion.unwrap_or_default(), Paint::Muted)));
        }
        let Verdict { result, cause } = match at == self.last() && self.game.is_finished {
            true => self.verdict(),
            false => Verdict {
                result: format!("turn {}", self.game.turns[at].turn),
                cause: String::new(),
            },
        };
        lines.extend([(result, Paint::Text), (cause, Paint::Muted)]);
        let (canvas, count) = (&mut board.canvas, lines.len());
        for (line, (text, paint)) in lines.into_iter().enumerate() {
            let baseline = canvas.height - 12 - (count - 1 - line) * LINE;
            canvas.text(
                (MARGIN, baseline as f32),
                TEXT,
                &fit(TEXT, &text, canvas.width as f32 - 2.0 * MARGIN),
                paint,
            );
        }
        board
    }
}

impl std::fmt::Display for ValueDrop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { name, round, before, after, .. } = self;
        write!(
            f,
            "Turn {round}: {name}'s value fell by {:.2}, from {before:+.2} to {after:+.2}.",
            before - after
        )
    }
}
