//! Runs whose agents and first weights are known by name.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use snake_agents::Limits;
use snake_env::{Error, GameKind, SavedStarts, with_any_game, with_game};
use snake_train::{
    BuiltIn, Checksums, Config, Device, Event, Model, Report, RunFolder, TimeLimit, Trainer,
    TrainerBuilder, plain_name,
};
use toml::Table;

use super::spec::Source;
use super::{AgentSpec, Playable, Roster, checksum_of};
use crate::files::claim_default_folder;
use crate::{plot, presets};

/// A run that [`Roster::train`] is to begin or go on with.
#[derive(Debug)]
pub struct Run {
    config: Config,
    place: Place,
    /// The preset or the file that it was named by.
    source: Option<String>,
    notes: Vec<String>,
    time: Option<TimeLimit>,
}

#[derive(Debug)]
enum Place {
    Resumed(RunFolder),
    Named(PathBuf),
    /// The first free one of `runs/NAME-N`.
    Numbered(String),
}

impl Run {
    /// A new run in `out`, or else in a folder of `runs/` that is called after the preset or file
    /// `source`, or after the game.
    pub fn new(config: Config, out: Option<&Path>, source: Option<&str>) -> Self {
        let name = source.and_then(|source| Path::new(source).file_stem());
        let name = name.map_or(config.game.to_string(), |name| name.to_string_lossy().into());
        let place = out.map_or(Place::Numbered(name), |path| Place::Named(path.into()));
        Self { config, place, source: source.map(String::from), notes: Vec::new(), time: None }
    }

    /// A new run as `train` begins it: by the preset or file `source`, with `overrides` on top.
    pub fn begin(
        source: Option<&str>,
        overrides: Table,
        out: Option<&Path>,
    ) -> Result<Self, Error> {
        let source = source.or(presets::default_for(&overrides));
        let config = presets::for_run(source, overrides.clone())?;
        let notes = presets::notes(source, overrides, &config)?;
        Ok(Self { notes, ..Self::new(config, out, source) })
    }

    /// Makes it mind the clock.
    #[must_use]
    pub fn with_time(self, time: Option<TimeLimit>) -> Self {
        Self { time, ..self }
    }

    /// Calls its folder after `name`, unless it has one.
    #[must_use]
    pub fn called(mut self, name: &str) -> Self {
        if let Place::Numbered(own) = &mut self.place {
            *own = name.into();
        }
        self
    }

    /// What it trains, such as "duel-grid (DQN on planes-v1)".
    pub fn title(&self) -> String {
        let Config { algorithm, env, game, .. } = &self.config;
        let what = format!("{} on {}", algorithm.to_string().to_uppercase(), env.observation);
        match &self.source {
            Some(source) => format!("{source} ({what})"),
            None => format!("{what}, game {game},"),
        }
    }

    /// What its user should know before it starts.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The rest of the run in `folder`, which `steps` makes longer.
    pub fn resume(folder: &Path, steps: Option<u64>) -> Result<Self, snake_train::Error> {
        let (folder, config) = RunFolder::open(folder)?;
        let steps = steps.unwrap_or(config.steps);
        if steps < config.steps {
            let problem = format!("is {steps}, but cannot shorten a run of {}", config.steps);
            return Err(Error::setting("steps", problem).into());
        }
        let note = (steps > config.steps).then(|| {
            format!(
                "it is extended from {} steps, so its schedules and its learning rate go back to \
                 where they stand in a run of {steps}",
                config.steps
            )
        });
        let (config, place) = (config.with_steps(steps), Place::Resumed(folder));
        Ok(Self { config, place, source: None, notes: Vec::from_iter(note), time: None })
    }

    /// Its settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The limits that its outside bots have played under so far, or the default ones.
    pub fn limits(&self) -> Result<Limits, snake_train::Error> {
        match &self.place {
            Place::Resumed(folder) => Ok(folder.limits()?.unwrap_or_default()),
            _ => Ok(Limits::of_game(self.config.game)),
        }
    }

    /// The device that it has trained on so far, or the CPU.
    pub fn device(&self) -> Result<Device, Error> {
        match &self.place {
            Place::Resumed(folder) => RunFolder::device(folder.path()),
            _ => Ok(Device::default()),
        }
    }
}

/// Where [`Roster::train`] left a run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// Its folder.
    pub folder: PathBuf,
    /// Its closing result; `None` if it was stopped.
    pub report: Option<Report>,
    /// What went wrong without harming the run.
    pub warnings: Vec<String>,
}

impl Roster {
    /// Trains `run` to its end, or until `observe` breaks, and draws its curve. `observe` is told the
    /// run's folder with each event.
    pub fn train(
        &self,
        Run { config, place, time, .. }: Run,
        mut observe: impl FnMut(&Path, Event<'_>) -> ControlFlow<()> + Send,
    ) -> Result<Trained, snake_train::Error> {
        with_any_game!(config.rules()?, |template| {
            let mut builder = self.trainer(&config, &template)?;
            if let Place::Resumed(folder) = &place {
                builder = without_init(builder, &config, folder.path())?;
            }
            let trainer = time.into_iter().fold(builder, TrainerBuilder::time).build()?;
            // The folder is claimed only now, so that a refusal leaves nothing behind.
            let folder = match place {
                Place::Resumed(folder) => folder,
                Place::Named(path) => RunFolder::create(&path, &config)?,
                Place::Numbered(name) => RunFolder::create(&claim_default_folder(&name)?, &config)?,
            };
            folder.write_limits(self.limits)?;
            let report = trainer.run(&folder, |event| observe(folder.path(), event));
            let undrawn = plot::leave_curve(folder.path()).err();
            let mut warnings = folder.stale_curves();
            warnings.extend(undrawn.map(|error| format!("no curve was drawn: {error:#}")));
            Ok(Trained { folder: folder.path().into(), report: report?, warnings })
        })
    }

    /// Begins a trainer whose opponents, teacher and `init` are named as on the command line.
    pub fn trainer<'a, P: Playable>(
        &'a self,
        config: &Config,
        template: &'a P,
    ) -> Result<TrainerBuilder<'a, P>, Error> {
        let builder = Trainer::builder(config.clone(), template.clone())
            .device(self.device.clone())
            .inputs(input_checksums(config))
            .identities(|name| {
                name.parse().map_or_else(|_| plain_name(name), |it: AgentSpec| it.identity())
            })
            .save_often(!self.callables.is_empty())
            .agents(|name| self.agent(name, template));
        // The trainer reports a model that cannot be read, unless a resumed run no longer needs it.
        let read = |name| model_spec(name)?.model_with_opponents(P::GAME);
        Ok(config
            .init
            .as_deref()
            .into_iter()
            .flat_map(read)
            .fold(builder, TrainerBuilder::initial_model))
    }
}

/// A run that has its own copy of the weights that it began with no longer depends on `init`.
fn without_init<'a, P: Playable>(
    builder: TrainerBuilder<'a, P>,
    config: &Config,
    folder: &Path,
) -> Result<TrainerBuilder<'a, P>, Error> {
    let mut others = config.clone();
    others.init = None;
    let builder = builder.inputs(input_checksums(&others));
    Ok(match RunFolder::start_model(folder) {
        Some(copy) => builder.initial_model(Model::load(&copy)?),
        None => builder,
    })
}

/// Of the files and built-in models that `config` names. What cannot be read is left out, and is
/// reported by whatever needs it.
pub(crate) fn input_checksums(config: &Config) -> Checksums {
    let opponents = config.opponents.iter().map(|entry| &entry.agent).chain(&config.eval.opponents);
    let agents = opponents.map(String::as_str).chain(config.teacher.active_agent()).map(str::parse);
    let mut checksums = Checksums::new();
    for spec in agents.chain(config.init.as_deref().map(model_spec)).flatten() {
        if let Source::BuiltIn(agent) = &spec.source
            && let Ok(model) = spec.model(config.game)
        {
            let weights = model.tensors().flat_map(|(.., numbers)| numbers);
            let bytes: Vec<u8> = weights.flat_map(|weight| weight.to_le_bytes()).collect();
            checksums.insert(agent.name.into(), crc32fast::hash(&bytes));
        }
        let files = spec.inputs().into_iter().filter_map(|path| checksum_of(&path));
        checksums.extend(files.map(|(file, checksum)| (file.display().to_string(), checksum)));
    }
    if let Some(folder) = &config.starts.folder {
        let read = || {
            with_game!(config.rules()?, |game| Ok::<_, Error>(
                SavedStarts::read(folder, &game)?.checksum()
            ))
        };
        checksums.extend(read().map(|checksum| (folder.display().to_string(), checksum)));
    }
    checksums
}

fn model_spec(name: &Path) -> Result<AgentSpec, Error> {
    match name.to_str() {
        Some(text) if !name.exists() || BuiltIn::named(text).is_some() => text.parse(),
        _ => Ok(AgentSpec::of_model(name)),
    }
}

/// The model of the agent `name`, and a name for it that holds in any folder. `game` chooses
/// between the models of a built-in agent.
pub(crate) fn initial_model(name: &Path, game: GameKind) -> Result<(Model, PathBuf), Error> {
    let spec = model_spec(name)?;
    let lasting_name = match &spec.source {
        Source::BuiltIn(agent) => agent.name.into(),
        Source::Model(path) => {
            std::path::absolute(path).map_err(|cause| Error::file(path, cause))?
        }
        _ => name.into(),
    };
    Ok((spec.model(game)?, lasting_name))
}
