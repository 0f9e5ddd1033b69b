//! The settings of where training games start.

use std::path::PathBuf;
use std::sync::Arc;

use snake_env::{Error, GameState, Observe, StartMix, Starts};
use toml::Table;

use super::conditions::SAVED_STARTS;
use super::declare::settings;
use super::{Config, Schedule};

settings! { |run|
    /// Where training games start. Each kind is drawn in proportion to its weight.
    pub struct StartSettings {
        /// The weight of the game's own start.
        pub usual: Schedule = Schedule::constant(1.0), in 0.0..=1e6;
        /// The weight of random positions.
        pub random: Schedule = Schedule::constant(0.0), in 0.0..=1e6;
        /// The weight of random duels in which the leader is on its way round a food.
        pub ring: Schedule = Schedule::constant(0.0), in 0.0..=1e6;
        /// A folder of boards and records, whose positions are starts too.
        pub folder: Option<PathBuf> = None;
        /// The weight of those.
        pub saved: Schedule = Schedule::constant(1.0), in 0.0..=1e6, needs [SAVED_STARTS];
        /// The steps after which a game from any start but the usual one is cut; 0 plays it out.
        pub cut: u32 = 64;
        /// Changes to `[rules]`. The run's own rules and each of these get an equal share of the games.
        pub rules: Vec<Table> = Vec::new(), in 0..=64;
    }
}

/// A kind of start, and its weight over the run.
pub(crate) type WeightedStarts<P> = (Arc<dyn Starts<P>>, Schedule);

/// Where a run's games start, from its first step to its last.
pub(crate) struct StartPlan<P> {
    pub(crate) template: P,
    /// The same game under each of `starts.rules`.
    pub(crate) others: Vec<P>,
    pub(crate) chosen: Vec<WeightedStarts<P>>,
}

impl<P: GameState> StartPlan<P> {
    pub(crate) fn at(&self, config: &Config, step: u64) -> StartMix<P> {
        let weight = |schedule: &Schedule| schedule.at(step, config.steps);
        // Where all seats learn, a game that is cut before one moves again teaches nothing.
        let cut = match config.starts.cut {
            cut @ 1.. if config.league.both_seats > 0.0 => {
                cut.max(self.template.seats().len() as u32)
            }
            cut => cut,
        };
        let mix = StartMix::new(self.template.clone(), weight(&config.starts.usual), cut);
        let mix = self
            .chosen
            .iter()
            .fold(mix, |mix, (starts, own)| mix.with(starts.clone(), weight(own)));
        self.others.iter().cloned().fold(mix, StartMix::with_rules)
    }
}

impl Config {
    /// Its `[starts]` for a [`snake_env::Batch`] outside a run, where no weight can change.
    pub fn start_mix<P: Observe>(&self, template: &P) -> Result<StartMix<P>, Error> {
        self.validate()?;
        let plan = self.start_plan(template, &[], true)?;
        let mut weights = plan.chosen.iter().map(|(_, weight)| weight).chain([&self.starts.usual]);
        match weights.all(|weight| weight.start == weight.end) {
            true => Ok(plan.at(self, 0)),
            false => Err(Error::setting("starts", "takes a schedule only in a run; give numbers")),
        }
    }

    /// The starts that it names and a user's `own`. If the run `observes` by `env.observation`,
    /// that must have one shape under all its rules.
    pub(crate) fn start_plan<P: Observe>(
        &self,
        template: &P,
        own: &[WeightedStarts<P>],
        observes: bool,
    ) -> Result<StartPlan<P>, Error> {
        let settings = &self.starts;
        let starts = template.chosen_starts(settings.folder.as_deref())?.into_iter();
        let mut chosen: Vec<_> =
            starts.zip([settings.random, settings.ring, settings.saved]).collect();
        chosen.extend_from_slice(own);
        chosen.retain(|(_, weight)| !weight.is_zero());

        let other = |changes: &Table| P::of_rules(self.rules_with(changes.clone())?);
        let others: Vec<P> = settings.rules.iter().map(other).collect::<Result<_, _>>()?;
        let form = |game| self.env.observer(game).map(|seen| seen.form().clone());
        if observes && others.iter().any(|other| form(other) != form(template)) {
            let name = self.env.observation;
            let problem =
                format!("changes the shape of `{name}`; keep the board's size, or use `window-v1`");
            return Err(Error::setting("starts.rules", problem));
        }
        Ok(StartPlan { template: template.clone(), others, chosen })
    }
}
