//! The engine of the page in `web/page`: it answers requests in JSON, and holds one game.

#[cfg(target_arch = "wasm32")]
mod host;
mod players;
mod session;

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
use snake_env::{Direction, Error, GameKind, with_game};
use snake_model::Model;

use palette::{BOLT, Paint, STAR};
use players::{Models, listing};
use session::{AnySession, Session};

/// What the page asks for. `at` is a position of the game, named by the moves made before it.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Request {
    /// The players of each game, and the look of the board.
    Catalogue,
    /// Keep the model file that comes with the request, and tell its game.
    Load {
        /// What it is called from now on.
        name: String,
    },
    /// Begin a new game, and tell its limits and its first position.
    Start {
        /// Which game.
        game: GameKind,
        /// As text, because a JavaScript number has too few bits.
        seed: String,
        /// By seat. Their models must have been loaded.
        players: Vec<String>,
    },
    /// Forget all that came after a position, make a move there, and tell the new position.
    Play {
        /// The position.
        at: usize,
        /// The direction that a person asks for. Without one, their snake goes straight on.
        action: Option<usize>,
    },
    /// What a network thinks of a position.
    Think {
        /// The position.
        at: usize,
        /// A loaded model.
        model: String,
    },
    /// The text of the game's record.
    Record {
        /// Its last position.
        at: usize,
    },
}

/// The loaded models, and the game in play.
#[derive(Default)]
pub struct Engine {
    models: Models,
    session: Option<Box<dyn AnySession>>,
}

impl Engine {
    /// Does what `request` asks. An error changes nothing.
    pub fn answer(&mut self, request: Request, file: &[u8]) -> Result<Value, Error> {
        let session =
            self.session.as_mut().ok_or_else(|| Error::Invalid("no game has begun".into()));
        match request {
            Request::Catalogue => Ok(json!({
                "players": { "duel": listing(GameKind::Duel), "solo": listing(GameKind::Solo) },
                "palette": Paint::all().map(|(paint, name)| (name, paint.rgb())).collect::<Vec<_>>(),
                "outlines": { "speed": BOLT, "star": STAR },
            })),
            Request::Load { name } => Ok(json!(self.models.add(name, Model::from_bytes(file)?)?)),
            Request::Start { game, seed, players } => self.start(game, &seed, &players),
            Request::Play { at, action } => {
                session?.play(at, action.and_then(Direction::from_index))
            }
            Request::Think { at, model } => session?.think(at, &model, &self.models),
            Request::Record { at } => Ok(session?.record(at).to_string().into()),
        }
    }

    fn start(&mut self, game: GameKind, seed: &str, players: &[String]) -> Result<Value, Error> {
        let seed = seed.trim().parse().map_err(|_| {
            Error::Invalid(format!("the seed must be a whole number from 0 to {}", u64::MAX))
        })?;
        let rules = self.models.rules(game, players)?;
        let session: Box<dyn AnySession> = with_game!(rules, |template| {
            Box::new(Session::start(template, seed, players, &self.models)?)
        });
        let (target, idle_limit) = wording::limits(rules);
        let first = self.session.insert(session).latest();
        Ok(json!({ "target": target, "idleLimit": idle_limit, "first": first }))
    }
}
