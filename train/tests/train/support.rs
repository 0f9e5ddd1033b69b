use std::ops::ControlFlow;
use std::path::Path;

use snake_agents::{Agent, Forfeit, Greedy, Random};
use snake_env::{Direction, Rng, TurnBased, with_game};
use snake_train::config::{overlay, parse_assignment, parse_table};
use snake_train::{Config, Error, Event, Model, Report, RunFolder, Trainer};

/// A run of a fraction of a second.
const TINY: &str = r#"
    steps = 1500
    games_at_once = 7
    shards = 3
    log_every = 200
    optimizer = { decay_steps = 10_000_000 }
    exploration = { steps = 2_000_000 }
    teacher = { steps = 5_000_000 }
    env = { observation = "moves", early_ending = { share = 0.5 } }
    network = { hidden = [8], embedding = 8, token = 4 }
    dqn = { replay = 300, warmup = 50, batch = 10, update_every = 20, target_every = 7 }
    pqn = { rollout = 8, batch = 20 }
    ppo = { rollout = 8, batch = 20 }
    eval = { every = 500, games = 4, final_games = 4 }
"#;
pub const DUEL: &str = "opponents=['greedy','random'] eval.opponents=greedy \
    rules={rows=7,columns=8,food_per_level=3,obstacles=2,target=9,idle_limit=20}";
pub const SOLO: &str = "game=solo rules={rows=4,columns=5,start_length=2,starvation_limit=9}";

/// The tiny run with changes, given as `KEY=VALUE` words.
pub fn try_config(changes: &str) -> Result<Config, snake_env::Error> {
    let mut table = parse_table(TINY)?;
    for change in changes.split_whitespace() {
        overlay(&mut table, parse_assignment(change)?);
    }
    Config::from_table(table)
}

pub fn config(changes: &str) -> Config {
    try_config(changes).unwrap()
}

/// Forfeits every game.
#[derive(Clone)]
struct Dead;

impl<P> Agent<P> for Dead {
    fn choose(&mut self, _: &P, _: &mut Rng) -> Result<Direction, Forfeit> {
        Err(Forfeit::new("never started"))
    }
}

/// Forfeits about every second game.
#[derive(Clone)]
struct Flaky;

impl<P: TurnBased> Agent<P> for Flaky {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        if rng.chance(0.05) { Dead.choose(position, rng) } else { Random.choose(position, rng) }
    }
}

pub fn agent<P: TurnBased>(name: &str) -> Result<Box<dyn Agent<P>>, snake_env::Error> {
    Ok(match name {
        "greedy" => Box::new(Greedy),
        "dead" => Box::new(Dead),
        "flaky" => Box::new(Flaky),
        _ => Box::new(Random),
    })
}

/// The cells of one column of a run's CSV file.
pub fn column(run: &Path, file: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(run.join(file)).unwrap();
    let index = reader.headers().unwrap().iter().position(|column| column == name).unwrap();
    reader.records().map(|row| row.unwrap()[index].to_owned()).collect()
}

/// The numbers of one column of a run's `train.csv`, without its empty cells.
pub fn curve(run: &Path, name: &str) -> Vec<f64> {
    column(run, "train.csv", name).iter().flat_map(|cell| cell.parse()).collect()
}

/// A finished run with these changes.
pub fn trained(changes: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    train(folder.path(), &config(changes));
    folder
}

pub fn last_model(run: &Path) -> Model {
    Model::load(&run.join("last.safetensors")).unwrap()
}

pub fn weights(model: &Model) -> Vec<f32> {
    model.tensors().flat_map(|(.., numbers)| numbers).copied().collect()
}

/// Starts or resumes the run in `path`, and stops it at step `stop_at` if it gets that far.
pub fn train_until(path: &Path, config: &Config, stop_at: u64) -> Result<Option<Report>, Error> {
    let folder = match path.join("config.toml").exists() {
        true => RunFolder::open(path)?.0,
        false => RunFolder::create(path, config)?,
    };
    let observe = |event: Event<'_>| match event {
        Event::Stepped(step) if step >= stop_at => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    with_game!(config.rules()?, |template| {
        Trainer::builder(config.clone(), template).agents(agent).build()?.run(&folder, observe)
    })
}

pub fn train(path: &Path, config: &Config) -> Report {
    train_until(path, config, u64::MAX).unwrap().unwrap()
}

/// Damaged copies of `bytes`, half of them within the first `focus` bytes.
pub fn mangled(bytes: &[u8], copies: usize, focus: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut rng = Rng::new(5);
    (0..copies).map(move |_| {
        let mut copy = bytes.to_vec();
        let span = if rng.chance(0.5) { focus.min(copy.len()) } else { copy.len() };
        let at = rng.below(span);
        match rng.below(4) {
            0 => copy.truncate(at),
            1 => copy[at] ^= 1 << rng.below(8),
            2 => copy[at] = b"09-[{\"e\xff"[rng.below(8)],
            _ => _ = copy.remove(at),
        }
        copy
    })
}
