//! A model as a player.

use std::fmt;
use std::sync::Arc;

use snake_agents::{Agent, AgentStyle, Forfeit};
use snake_env::input::check_range;
use snake_env::{Direction, Error, Form, Moves, Observe, Rng, Symmetry, with_game};

use crate::design::Design;
use crate::network::{Observed, Scores, Source};
use crate::sight::Sight;
use crate::{Device, Model, Policy, Prediction};

/// Plays the move in the mask that its network scores highest, or samples one.
///
/// ```
/// use snake_env::{Game, GameKind, Solo};
/// use snake_train::{Config, Trainer};
///
/// let agent = Trainer::builder(Config::new(GameKind::Solo), Solo::default()).build()?.agent();
/// let game = Game::start(Solo::default(), 1);
/// // The snake starts in the top row, heading right, so it can go down or right.
/// assert_eq!(agent.move_values(game.position()).iter().flatten().count(), 2);
/// # Ok::<(), snake_train::Error>(())
/// ```
#[derive(Clone)]
pub struct NeuralAgent<P> {
    sight: Arc<Sight<P>>,
    policy: Policy,
    temperature: f32,
}

impl<P: Observe> NeuralAgent<P> {
    /// `model` for games like `template`. Only a `grid` model is tied to one size of board.
    ///
    /// A model with a user's own encoder or network needs [`crate::TrainerBuilder::agent`].
    pub fn new(model: &Model, template: &P, device: &Device) -> Result<Self, Error> {
        Self::by_design(&Design::BUILT_IN, model, template, device)
    }

    pub(crate) fn by_design(
        design: &Design<P>,
        model: &Model,
        template: &P,
        device: &Device,
    ) -> Result<Self, Error> {
        let info = model.info();
        if info.rules.kind() != P::KIND {
            let trained = info.rules.kind();
            return Err(Error::Invalid(format!(
                "the model plays {trained}, not {}; use it with the game `{trained}`",
                P::KIND
            )));
        }
        info.check_own_parts(design.names())?;
        let (sight, policy) = design.build(info, template, device, 0)?;
        let (trained, board) =
            (with_game!(info.rules, |game| snake_env::Position::size(&game)), template.size());
        if sight.grid.is_some() && trained != board {
            return Err(Error::Invalid(format!(
                "the model sees the whole of a {}×{} board, so it cannot play on {}×{}",
                trained.0, trained.1, board.0, board.1
            )));
        }
        Ok(Self::of(sight, model.load_into(&policy)?))
    }

    pub(crate) fn of(sight: Arc<Sight<P>>, policy: Policy) -> Self {
        Self { sight, policy, temperature: 0.0 }
    }

    /// The same network with other weights.
    pub(crate) fn variant(&self, weights: &[f32], temperature: f32) -> Self {
        Self { sight: self.sight.clone(), policy: self.policy.with_weights(weights), temperature }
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
        let (predictions, symmetries) = self.predict_in_view(positions);
        predictions
            .into_iter()
            .zip(symmetries)
            .map(|(seen, symmetry)| seen.on_board(symmetry))
            .collect()
    }

    /// For each action of the mover, the network's value of it, or its probability if the network
    /// is a policy. One outside the mask is `None`.
    pub fn move_values(&self, position: &P) -> Vec<Option<f32>> {
        let prediction = self.predict(&[position])[0];
        let numbers = match self.scores() {
            Scores::ActionValues => Direction::ALL.map(|action| prediction.score(action)),
            Scores::Logits => prediction.probabilities(1.0),
        };
        let actions = Direction::ALL.into_iter().zip(numbers).take(P::KIND.actions());
        actions
            .map(|(action, number)| prediction.mask().contains(action).then_some(number))
            .collect()
    }

    /// The score of each action for observations of the model's kind, with minus infinity for
    /// those outside the mask. Masks and actions are turned as the observations are.
    ///
    /// # Panics
    ///
    /// Unless each observation has a mask that holds some of the game's actions and no others, and
    /// [`NeuralAgent::can_read`] holds.
    pub fn observed_values(&self, observations: &[f32], masks: &[Moves]) -> Vec<f32> {
        let scores =
            |prediction: &Prediction| Direction::ALL.map(|action| prediction.score(action));
        let predictions = self.predict_observed(observations, masks);
        predictions
            .iter()
            .flat_map(|seen| scores(seen).into_iter().take(P::KIND.actions()))
            .collect()
    }

    /// Like [`NeuralAgent::observed_values`], with all that the network says.
    pub fn predict_observed(&self, observations: &[f32], masks: &[Moves]) -> Vec<Prediction> {
        assert_eq!(observations.len(), masks.len() * self.sight.form.len(), "each needs one mask");
        self.policy.predict_from(self.policy.inputs(Source::Floats(observations, masks), None))
    }

    /// Whether every index in `observations` has a meaning, if they are lists of indices.
    pub fn can_read(&self, observations: &[f32]) -> bool {
        let Form::Indices(layout) = self.sight.form else { return true };
        let limit =
            |slot| if slot < layout.slots { layout.vocabulary } else { layout.token_vocabulary };
        let slots = (0..self.sight.form.len()).cycle();
        observations
            .iter()
            .zip(slots)
            .all(|(index, slot)| (0.0..limit(slot) as f32).contains(index))
    }

    fn predict_in_view(&self, positions: &[&P]) -> (Vec<Prediction>, Vec<Symmetry>) {
        if let Some(grid) = &self.sight.grid {
            let mut floats = vec![0.0; positions.len() * grid.len()];
            for (planes, position) in floats.chunks_exact_mut(grid.len()).zip(positions) {
                grid.write(*position, position.mover(), planes);
            }
            let masks: Vec<_> =
                positions.iter().map(|position| position.mask(position.mover())).collect();
            return (self.predict_observed(&floats, &masks), vec![Symmetry::IDENTITY; masks.len()]);
        }
        let mut bytes = vec![0; positions.len() * self.sight.compact_len];
        let (observations, symmetries): (Vec<_>, Vec<_>) = bytes
            .chunks_exact_mut(self.sight.compact_len)
            .zip(positions)
            .map(|(compact, position)| {
                let (symmetry, mask) = self.sight.observe(position, position.mover(), compact);
                (Observed { compact, mask }, symmetry)
            })
            .unzip();
        (self.policy.predict(&observations), symmetries)
    }
}

impl<P: Observe> Agent<P> for NeuralAgent<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let positions: Vec<&P> = turns.iter().map(|turn| turn.0).collect();
        let (predictions, symmetries) = self.predict_in_view(&positions);
        let choose =
            |((prediction, symmetry), (_, rng)): ((Prediction, Symmetry), &mut (_, &mut Rng))| {
                Ok(symmetry.undo(match self.temperature {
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

impl<P> fmt::Debug for NeuralAgent<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NeuralAgent").field("policy", &self.policy).finish_non_exhaustive()
    }
}
