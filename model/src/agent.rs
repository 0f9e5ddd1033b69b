//! A model as a player.

use std::fmt;
use std::sync::Arc;

use snake_agents::{Agent, AgentStyle, Forfeit};
use snake_env::input::check_range;
use snake_env::{Direction, Encoder, Error, Form, GameState, Moves, Observe, Rng, Symmetry};

use crate::network::{Observed, Scores, Source};
use crate::{Device, Model, OwnParts, Policy, Prediction};

/// Plays the move in the mask that its network scores highest, or samples one. Where it must guess
/// a rival's move, a policy always samples, so that it has no fixed answer to exploit.
#[derive(Clone)]
pub struct NeuralAgent<P: GameState> {
    encoder: Arc<dyn Encoder<P>>,
    /// Set for `grid`, whose compact form is rounded. Its models play on the exact floats.
    sees_floats: bool,
    policy: Policy,
    temperature: f32,
}

impl<P: Observe> NeuralAgent<P> {
    /// `model` for games like `template`. Only a `grid` model is tied to one size of board.
    ///
    /// A model with a user's own encoder or network needs [`OwnParts::agent`].
    pub fn new(model: &Model, template: &P, device: &Device) -> Result<Self, Error> {
        OwnParts::default().agent(model, template, device)
    }
}

impl<P: GameState> NeuralAgent<P> {
    pub(crate) fn of(encoder: Arc<dyn Encoder<P>>, sees_floats: bool, policy: Policy) -> Self {
        Self { encoder, sees_floats, policy, temperature: 0.0 }
    }

    /// What makes its inputs.
    pub fn encoder(&self) -> &Arc<dyn Encoder<P>> {
        &self.encoder
    }

    /// Its network, with its weights.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The same player with other weights of the same network.
    #[must_use]
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self { policy, ..self.clone() }
    }

    /// Makes it draw each move from the softmax of its scores over `temperature`, with the game's
    /// own random stream. At 1 a policy plays as it did in training, and at 0 it plays its best move.
    pub fn with_temperature(self, temperature: f64) -> Result<Self, Error> {
        check_range("temperature", temperature, 0.0..=1000.0)?;
        Ok(Self { temperature: temperature as f32, ..self })
    }

    /// What its network's scores mean.
    pub fn scores(&self) -> Scores {
        self.policy.scores()
    }

    /// What the network says for the mover of each position, in the board's own directions.
    pub fn predict(&self, positions: &[&P]) -> Vec<Prediction> {
        self.predict_for(&positions.iter().map(|&one| (one, one.viewer())).collect::<Vec<_>>())
    }

    /// The same for a given seat of each.
    pub fn predict_for(&self, positions: &[(&P, P::Seat)]) -> Vec<Prediction> {
        let (predictions, symmetries) = self.predict_in_view(positions);
        predictions
            .into_iter()
            .zip(symmetries)
            .map(|(seen, symmetry)| seen.on_board(symmetry))
            .collect()
    }

    /// For each action of the mover, the network's value of it, or its probability unless the
    /// scores are action values. One outside the mask is `None`.
    pub fn move_values(&self, position: &P) -> Vec<Option<f32>> {
        let prediction = self.predict(&[position])[0];
        let numbers = match self.scores() {
            Scores::ActionValues => Direction::ALL.map(|action| prediction.score(action)),
            scores => prediction.probabilities(scores.temperature()),
        };
        let actions = Direction::ALL.into_iter().zip(numbers).take(P::ACTIONS);
        actions
            .map(|(action, number)| prediction.mask().contains(action).then_some(number))
            .collect()
    }

    /// What the network says of observations of the model's kind. Masks and actions are turned as
    /// the observations are.
    ///
    /// # Panics
    ///
    /// Unless each observation has a mask that holds some of the game's actions and no others, and
    /// [`NeuralAgent::can_read`] holds.
    pub fn predict_observed(&self, observations: &[f32], masks: &[Moves]) -> Vec<Prediction> {
        assert_eq!(
            observations.len(),
            masks.len() * self.policy.form().len(),
            "each needs one mask"
        );
        self.policy.predict_from(Source::Floats(observations, masks), None)
    }

    /// Whether every index in `observations` has a meaning, if they are lists of indices.
    pub fn can_read(&self, observations: &[f32]) -> bool {
        let Form::Indices(layout) = self.policy.form() else { return true };
        let limit =
            |slot| if slot < layout.slots { layout.vocabulary } else { layout.token_vocabulary };
        let slots = (0..self.policy.form().len()).cycle();
        observations
            .iter()
            .zip(slots)
            .all(|(index, slot)| (0.0..limit(slot) as f32).contains(index))
    }

    /// Tries a user's network on two positions, so that a wrong shape is an error and no panic later.
    pub(crate) fn check_outputs(&self, template: &P) -> Result<(), String> {
        let mut compact = vec![0; self.encoder.compact_len()];
        let (_, mask) = self.encoder.observe(template, template.viewer(), &mut compact);
        let outputs = self.policy.outputs(&[Observed { compact: &compact, mask }; 2]);
        let (shape, expected) = (outputs.scores.dims(), [2, P::ACTIONS]);
        if shape != expected {
            return Err(format!("gives scores of shape {shape:?} where {expected:?} is needed"));
        }
        match outputs.values.map(|values| values.dims()) {
            Some([2]) => Ok(()),
            _ if !self.scores().has_value() => Ok(()),
            _ => Err("must give one value for each position; see `Outputs::with_values`".into()),
        }
    }

    fn predict_in_view(&self, positions: &[(&P, P::Seat)]) -> (Vec<Prediction>, Vec<Symmetry>) {
        if self.sees_floats {
            let len = self.policy.form().len();
            let mut floats = vec![0.0; positions.len() * len];
            for (planes, &(position, seat)) in floats.chunks_exact_mut(len).zip(positions) {
                self.encoder.encode_floats(position, seat, planes);
            }
            let masks: Vec<_> =
                positions.iter().map(|&(position, seat)| position.action_mask(seat)).collect();
            return (self.predict_observed(&floats, &masks), vec![Symmetry::IDENTITY; masks.len()]);
        }
        let len = self.encoder.compact_len();
        let mut bytes = vec![0; positions.len() * len];
        let (observations, symmetries): (Vec<_>, Vec<_>) = bytes
            .chunks_exact_mut(len)
            .zip(positions)
            .map(|(compact, &(position, seat))| {
                let (symmetry, mask) = self.encoder.observe(position, seat, compact);
                (Observed { compact, mask }, symmetry)
            })
            .unzip();
        (self.policy.predict(&observations), symmetries)
    }
}

impl<P: GameState> Agent<P> for NeuralAgent<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let positions: Vec<_> = turns.iter().map(|turn| (turn.0, turn.0.viewer())).collect();
        let (predictions, symmetries) = self.predict_in_view(&positions);
        let choose = |((prediction, symmetry), (position, rng)): (
            (Prediction, Symmetry),
            &mut (&P, &mut Rng),
        )| {
            Ok(symmetry.undo(match self.temperature {
                0.0 if position.must_guess(position.viewer()) && self.scores().has_value() => {
                    prediction.sample(self.scores().temperature(), rng).0
                }
                0.0 => prediction.best(),
                temperature => prediction.sample(temperature, rng).0,
            }))
        };
        predictions.into_iter().zip(symmetries).zip(turns).map(choose).collect()
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}

impl<P: GameState> fmt::Debug for NeuralAgent<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NeuralAgent").field("policy", &self.policy).finish_non_exhaustive()
    }
}
