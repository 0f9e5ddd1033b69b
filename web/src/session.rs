//! One game, which can go on from any of its positions.

use std::collections::HashMap;

use serde_json::{Value, json};
use snake_env::{
    Direction, Error, Game, GameKind, Record, Rewards, Rng, Seat, TurnBased, derive_seed,
};
use snake_model::{Device, HasAgents, NeuralAgent};

use crate::frame::{Frame, steer};
use crate::players::{Bot, Models};
use crate::wording::{self, Verdict};

/// Hides which game it is. The methods are those of [`crate::Request`].
pub trait AnySession {
    fn latest(&self) -> Value;
    fn play(&mut self, at: usize, key: Option<Direction>) -> Result<Value, Error>;
    fn think(&mut self, at: usize, model: &str, models: &Models) -> Result<Value, Error>;
    fn record(&self, at: usize) -> Record;
}

pub struct Session<P: HasAgents + TurnBased> {
    template: P,
    seed: u64,
    names: [String; 2],
    /// The first state, and the one after each move.
    states: Vec<State<P>>,
    moves: Vec<Direction>,
    /// The networks that have been asked for their thoughts.
    thinkers: HashMap<String, NeuralAgent<P>>,
}

/// All that a move changes: a bot may keep notes, and draws from a stream of its own.
#[derive(Clone)]
struct State<P> {
    game: Game<P>,
    bots: Vec<Option<(Bot<P>, Rng)>>,
}

impl<P: HasAgents + TurnBased> Session<P> {
    /// The game that `snake-arena play --seed` gives these players.
    pub fn start(template: P, seed: u64, names: &[String], models: &Models) -> Result<Self, Error> {
        let names = [0, 1].map(|seat| names.get(seat).cloned().unwrap_or_default());
        let seated = |seat: &Seat| {
            let bot = models.player(&names[seat.index()], &template)?;
            Ok(bot.map(|bot| (bot, Rng::new(derive_seed(seed, seat.index() as u64)))))
        };
        let bots = P::KIND.seats().iter().map(seated).collect::<Result<_, Error>>()?;
        let states = vec![State { game: Game::start(template.clone(), seed), bots }];
        Ok(Self { template, seed, names, states, moves: Vec::new(), thinkers: HashMap::new() })
    }
}

impl<P: HasAgents + TurnBased> AnySession for Session<P> {
    fn latest(&self) -> Value {
        let position = self.states[self.moves.len()].game.position();
        let frame = Frame::new(position, self.moves.last().copied(), None);
        let ringed = Seat::BOTH.into_iter().flat_map(|seat| position.ringed_food(seat));
        let rings: Vec<_> =
            ringed.map(|food| json!({ "food": [food.row(), food.column()] })).collect();
        json!({
            "scene": frame.scene,
            "rings": rings,
            "crash": frame.crash(),
            "progress": wording::progress(&frame.scene),
            "verdict": position.outcome().map(|_| Verdict::new(&frame, &self.names, None, None)),
        })
    }

    fn play(&mut self, at: usize, key: Option<Direction>) -> Result<Value, Error> {
        let mut state = self.states[at].clone();
        let position = state.game.position();
        let direction = match &mut state.bots[position.mover().index()] {
            Some((bot, rng)) => (bot.choose(position, rng))
                .map_err(|forfeit| Error::Machine(format!("a bot failed: {forfeit}")))?,
            None => steer(position, key),
        };
        state.game.play(direction);
        self.states.splice(at + 1.., [state]);
        self.moves.splice(at.., [direction]);
        Ok(self.latest())
    }

    fn think(&mut self, at: usize, name: &str, models: &Models) -> Result<Value, Error> {
        let model = models.get(P::KIND, name)?;
        if !self.thinkers.contains_key(name) {
            let network = NeuralAgent::new(model, &self.template, &Device::default())?;
            self.thinkers.insert(name.into(), network);
        }
        let (network, position) = (&self.thinkers[name], self.states[at].game.position());
        let value = f64::from(network.predict(&[position])[0].value());
        // Solo's values are mostly food, and nothing is known of a user's own reward.
        let Rewards { win, loss, .. } = model.info().rewards;
        let is_about_winning =
            P::KIND == GameKind::Duel && win > loss && model.info().own_reward.is_none();
        Ok(json!({
            "moves": network.move_values(position),
            "hasChances": network.scores().has_value(),
            "value": value,
            "winning": is_about_winning.then(|| ((value - loss) / (win - loss)).clamp(0.0, 1.0)),
        }))
    }

    fn record(&self, at: usize) -> Record {
        Record::of_game(&self.template, self.seed, &self.moves[..at], None)
            .with_players(self.names.clone())
    }
}
