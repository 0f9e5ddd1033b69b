//! The engine of the page in `web/page`: it answers requests in JSON, and holds one game.

#[cfg(target_arch = "wasm32")]
mod host;
mod opened;
mod players;
mod session;
mod shown;
mod thoughts;

// The program's own files, so that the page has the colours, words and steering of its viewers.
#[path = "../../src/view/frame.rs"]
#[allow(dead_code)]
mod frame;
#[path = "../../src/view/palette.rs"]
#[allow(dead_code)]
mod palette;
#[path = "../../src/view/wording.rs"]
#[allow(dead_code)]
mod wording;

use serde::Deserialize;
use serde_json::{Value, json};
use snake_env::{AnyRules, Direction, Error, GameKind, with_any_game};
use snake_model::Model;

use opened::Opened;
use palette::{BOLT, Paint, SNAKES, STAR};
use players::{Models, listing};
use session::{AnySession, Session};

/// What the page asks for. `at` is a position of the game, counted from its first.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Request {
    /// The players of each game, and the look of the board.
    Catalogue,
    /// Keep the model file that comes with the request, and tell what it is.
    Load {
        /// What it is called from now on.
        name: String,
    },
    /// Read the game of Battlesnake that comes with the request, and tell its names and frames.
    Open,
    /// Begin a new game, and tell its limits and its first frame.
    Start {
        /// As `--game` names it.
        game: String,
        /// As text, because a JavaScript number has too few bits.
        seed: String,
        /// By seat. Their models must have been loaded.
        players: Vec<String>,
    },
    /// Let the bots choose their moves now, so that a person's key later takes effect at once.
    Ponder {
        /// The position.
        at: usize,
    },
    /// Forget all that came after a position, move on from it, and tell the new frame and how
    /// many of the keys are spent.
    Play {
        /// The position.
        at: usize,
        /// The directions that a person has asked for. The first that turns their snake counts.
        keys: Vec<usize>,
    },
    /// What a network thinks of a snake's move, if it has one to make.
    Think {
        /// The position.
        at: usize,
        /// The snake.
        seat: usize,
        /// A loaded model.
        model: String,
    },
    /// The extension and the text of the game's record.
    Record {
        /// Its last position.
        at: usize,
    },
}

/// The loaded models, and the game on show.
#[derive(Default)]
pub struct Engine {
    models: Models,
    game: Option<OnShow>,
}

enum OnShow {
    Played(Box<dyn AnySession>),
    Opened(Opened),
}

impl Engine {
    /// Does what `request` asks. An error changes nothing.
    pub fn answer(&mut self, request: Request, file: &[u8]) -> Result<Value, Error> {
        match (request, &mut self.game) {
            (Request::Catalogue, _) => Ok(catalogue()),
            (Request::Load { name }, _) => self.models.add(name, Model::from_bytes(file)?),
            (Request::Open, game) => {
                let opened = Opened::read(file)?;
                let contents = opened.contents();
                *game = Some(OnShow::Opened(opened));
                Ok(contents)
            }
            (Request::Start { game, seed, players }, _) => self.start(&game, &seed, players),
            (Request::Ponder { at }, Some(OnShow::Played(game))) => {
                game.ponder(at).map(|()| Value::Null)
            }
            (Request::Play { at, keys }, Some(OnShow::Played(game))) => {
                let keys: Vec<_> = keys.into_iter().filter_map(Direction::from_index).collect();
                let spent = game.play(at, &keys)?;
                Ok(json!({ "frame": game.latest(), "spent": spent }))
            }
            (Request::Think { at, seat, model }, Some(OnShow::Played(game))) => {
                game.think(at, seat, &model, &self.models)
            }
            (Request::Think { at, seat, model }, Some(OnShow::Opened(game))) => {
                game.think(at, seat, &model, &self.models)
            }
            (Request::Record { at }, Some(OnShow::Played(game))) => Ok(json!(game.record(at))),
            _ => Err(Error::Invalid("no game is being played".into())),
        }
    }

    fn start(&mut self, game: &str, seed: &str, players: Vec<String>) -> Result<Value, Error> {
        let seed = seed.trim().parse().map_err(|_| {
            Error::Invalid(format!("the seed must be a whole number from 0 to {}", u64::MAX))
        })?;
        let rules = self.models.rules(AnyRules::named(game)?, &players)?;
        let session: Box<dyn AnySession> = with_any_game!(rules, |template| {
            Box::new(Session::start(template, seed, players, &self.models)?)
        });
        let ((target, idle_limit), first) = (wording::limits(rules), session.latest());
        self.game = Some(OnShow::Played(session));
        Ok(json!({ "target": target, "idleLimit": idle_limit, "frames": [first] }))
    }
}

fn catalogue() -> Value {
    let games = [GameKind::Duel, GameKind::Solo, GameKind::Battlesnake];
    json!({
        "players": games.into_iter().flat_map(listing).collect::<Vec<_>>(),
        "seats": SNAKES.map(|(name, ..)| name),
        "palette": Paint::all().map(|(paint, name)| (name, paint.rgb())).collect::<Vec<_>>(),
        "outlines": { "speed": BOLT, "star": STAR },
    })
}
