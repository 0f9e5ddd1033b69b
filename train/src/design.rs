//! The encoder and the network of a model: the built-in ones, or the user's own.

use std::sync::Arc;

use snake_env::{Encoder, Error, Observe, Observer};

use crate::network::{AnyNetwork, Layers, Network, Observed, Scores, Source, built_in};
use crate::sight::Sight;
use crate::{Device, ModelInfo, Policy};

type Build = dyn Fn(&mut Layers) -> Result<AnyNetwork, Error> + Send + Sync;

/// The parts that a user brought in place of the built-in ones.
#[derive(Clone)]
pub(crate) struct Design<P> {
    pub(crate) encoder: Option<Arc<dyn Encoder<P>>>,
    pub(crate) network: Option<(String, Arc<Build>)>,
}

impl<P: Observe> Design<P> {
    pub(crate) const BUILT_IN: Self = Self { encoder: None, network: None };

    pub(crate) fn set_network<N: Network>(
        &mut self,
        name: String,
        build: impl Fn(&mut Layers) -> N + Send + Sync + 'static,
    ) {
        self.network =
            Some((name, Arc::new(move |layers| AnyNetwork::build(layers, &build, |path| path))));
    }

    /// The names of its own encoder and network, as a model records them.
    pub(crate) fn names(&self) -> (Option<String>, Option<String>) {
        let encoder = self.encoder.as_ref().map(|encoder| encoder.name());
        (encoder, self.network.as_ref().map(|(name, _)| name.clone()))
    }

    /// The network that `info` describes, with first weights from `seed`, for games like `template`.
    pub(crate) fn build(
        &self,
        info: &ModelInfo,
        template: &P,
        device: &Device,
        seed: u64,
    ) -> Result<(Arc<Sight<P>>, Policy), Error> {
        let sight = Arc::new(match &self.encoder {
            Some(encoder) => Sight::new(encoder.clone()),
            None => Sight::built_in(Observer::new(template, info.observation, info.window_radius)?),
        });
        if sight.compact_len == 0 || sight.form.shape().is_empty() || sight.form.len() == 0 {
            return Err(Error::Invalid(format!("the encoder `{}` is empty", sight.encoder.name())));
        }
        let actions = P::KIND.actions();
        let mut layers = Layers::new(sight.form.clone(), actions, info.scores, device, seed);
        let network = match &self.network {
            Some((_, build)) => build(&mut layers)?,
            None => built_in(&info.architecture, &mut layers)?,
        };
        let policy = Policy::new(network, sight.clone(), actions, info.scores, device.clone());
        if let Some((name, _)) = &self.network {
            check_outputs(&policy, &sight, template)
                .map_err(|fault| Error::Invalid(format!("the network `{name}` {fault}")))?;
        }
        Ok((sight, policy))
    }
}

/// Tries a user's network on two positions, so that a wrong shape is an error and no panic later.
fn check_outputs<P: Observe>(
    policy: &Policy,
    sight: &Sight<P>,
    template: &P,
) -> Result<(), String> {
    let mut compact = vec![0; sight.compact_len];
    let (_, mask) = sight.observe(template, template.mover(), &mut compact);
    let batch = [Observed { compact: &compact, mask }; 2];
    let outputs = policy.network.forward(&policy.inputs(Source::Compact(&batch), None));
    let (shape, expected) = (outputs.scores.dims(), [2, P::KIND.actions()]);
    if shape != expected {
        return Err(format!("gives scores of shape {shape:?} where {expected:?} is needed"));
    }
    match outputs.values.map(|values| values.dims()) {
        Some([2]) => Ok(()),
        _ if policy.scores() == Scores::ActionValues => Ok(()),
        _ => Err("must give one value for each position; see `Outputs::with_values`".into()),
    }
}
