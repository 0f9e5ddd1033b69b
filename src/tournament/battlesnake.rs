//! A tournament of Battlesnake: each set of entrants that fills a game plays the same deals, with
//! every rotation of its seats. Its records are all its state, so it goes on wherever it stopped.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};
use snake_agents::Limits;
use snake_env::battlesnake::BattlesnakeRecord;
use snake_env::input::{check_range, read_text, without_secrets};
use snake_env::{Battlesnake, BattlesnakeRules, Error, Record, derive_seed};
use snake_eval::{SeatResult, Standing, Standings, play_rotations, spreadsheet_text};
use snake_train::lock_folder;

use crate::files::{cannot_write, claim_empty_folder, record_name, replace};
use crate::{AgentSpec, Roster};

const SETUP: &str = "battlesnake-tournament.json";
const RESULTS: &str = "results.json";
const FORMAT: u32 = 1;
const MAX_GAMES: u64 = 1_000_000;

/// All that decides its games.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    format: u32,
    rules: BattlesnakeRules,
    entrants: Vec<Entrant>,
    /// For each set of entrants.
    deals: u64,
    seed: String,
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
struct Entrant {
    name: String,
    /// As the user named it. The folder may be shared, so it is stored without a URL's secrets.
    #[serde(serialize_with = "shareable")]
    agent: String,
    checksum: Option<u32>,
}

fn shareable<S: Serializer>(agent: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&without_secrets(agent))
}

/// Of its model, or of a URL whose secrets are not stored.
fn checksum(spec: &AgentSpec) -> Option<u32> {
    let has_secrets = without_secrets(spec.text()) != spec.text();
    spec.checksum().or(has_secrets.then(|| crc32fast::hash(spec.text().as_bytes())))
}

/// Its fields are the keys of `results.json`.
#[derive(Serialize)]
pub struct Results {
    format: u32,
    rules: BattlesnakeRules,
    pub games: u64,
    /// The best first.
    pub standings: Vec<Standing>,
}

impl Setup {
    /// Each set of entrants plays at least `games`, and as many from each seat.
    pub fn new(
        rules: BattlesnakeRules,
        agents: &[AgentSpec],
        games: u64,
        seed: u64,
        limits: Limits,
    ) -> Result<Self, Error> {
        check_range("games", games, 1..=MAX_GAMES)?;
        let entrant = |spec: &AgentSpec| Entrant {
            name: spec.label().into(),
            agent: spec.text().into(),
            checksum: checksum(spec),
        };
        let (entrants, deals) =
            (agents.iter().map(entrant).collect(), games.div_ceil(rules.snakes as u64));
        let setup =
            Self { format: FORMAT, rules, entrants, deals, seed: format!("{seed:#x}"), limits };
        setup.check().map(|()| setup)
    }

    /// That of the tournament in `folder`, if it is one of Battlesnake.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(SETUP);
        let read = || {
            let setup: Self = serde_json::from_str(&read_text(&path, 1 << 24)?)
                .map_err(|cause| Error::file(&path, cause))?;
            let checked =
                check_range("format", setup.format, 1..=FORMAT).and_then(|()| setup.check());
            checked.map(|()| setup).map_err(|cause| Error::file(&path, cause))
        };
        path.is_file().then(read).transpose()
    }

    fn check(&self) -> Result<(), Error> {
        Battlesnake::new(self.rules)?;
        let (snakes, names) =
            (self.rules.snakes, || self.entrants.iter().map(|entrant| &entrant.name));
        if let Some(twin) = names().find(|&name| names().filter(|&other| other == name).count() > 1)
        {
            return Err(Error::Invalid(format!(
                "two entrants are called `{twin}`; give each a label, as in old={twin}"
            )));
        }
        if self.entrants.len() < snakes {
            return Err(Error::Invalid(format!(
                "games of {snakes} snakes need at least {snakes} entrants"
            )));
        }
        check_range("the number of games in all", self.games(), 1..=MAX_GAMES)
    }

    /// Refuses to play into a `folder` whose finished games of a server would pass for new ones.
    pub fn check_is_fresh(&self, folder: &Path) -> Result<(), Error> {
        let is_server = |it: &&Entrant| it.agent.parse().is_ok_and(|it: AgentSpec| it.is_outside());
        let is_finished = folder.join(SETUP).exists() && folder.join(RESULTS).exists();
        let Some(server) = self.entrants.iter().find(is_server).filter(|_| is_finished) else {
            return Ok(());
        };
        let problem = format!(
            "holds a finished tournament, and `{}` may have changed since; name another folder to \
             play again, or show that one by --resume",
            server.name
        );
        Err(Error::file(folder, problem))
    }

    pub fn games(&self) -> u64 {
        let (entrants, snakes) = (self.entrants.len() as u64, self.rules.snakes as u64);
        let sets = (0..snakes)
            .fold(1, |sets: u64, taken| sets.saturating_mul(entrants - taken) / (taken + 1));
        sets.saturating_mul(self.deals).saturating_mul(snakes)
    }

    /// Builds its agents, and then plays the games that the folder of `claim` lacks. It gives `None`
    /// if it was stopped. `on_games` is told of games, and whether they were there already.
    pub fn play(
        &self,
        roster: &Roster,
        claim: impl FnOnce() -> Result<PathBuf, Error>,
        should_stop: &(dyn Fn() -> bool + Sync),
        on_games: &(dyn Fn(u64, bool) + Sync),
    ) -> Result<(PathBuf, Option<Results>), Error> {
        let template = Battlesnake::new(self.rules)?;
        let build = |entrant: &Entrant| {
            let spec: AgentSpec = entrant.agent.parse()?;
            match checksum(&spec) == entrant.checksum {
                true => roster.build(&spec.with_label(&entrant.name), &template),
                false if spec.is_outside() => Err(Error::Invalid(format!(
                    "the URL of `{}` has a part that is not stored; go on by the first command",
                    entrant.name
                ))),
                false => Err(Error::Invalid(format!(
                    "`{}` has changed since the tournament began; start another",
                    entrant.name
                ))),
            }
        };
        // A finished tournament can be shown again when its servers are gone.
        let agents = std::sync::LazyLock::new(|| {
            self.entrants.iter().map(build).collect::<Result<Vec<_>, Error>>()
        });
        let folder = claim()?;
        if Self::read(&folder)?.is_none() {
            agents.as_ref().map_err(Clone::clone)?;
        }
        let _lock = self.open(&folder)?;
        let seed = snake_env::input::parse_count(&self.seed)
            .ok_or_else(|| Error::setting("seed", "is no number"))?;
        let (snakes, failure) = (self.rules.snakes, std::sync::OnceLock::new());
        let deals: Vec<_> = self
            .sets()
            .into_iter()
            .flat_map(|set| (0..self.deals).map(move |deal| (set.clone(), derive_seed(seed, deal))))
            .collect();
        let play_deal = |(index, (set, seed)): (usize, &(Vec<usize>, u64))| {
            let games = (0..snakes).map(|leg| {
                let mut seated = set.clone();
                seated.rotate_right(leg);
                let names: Vec<_> =
                    seated.iter().map(|&entrant| self.entrants[entrant].name.as_str()).collect();
                let name = record_name((index * snakes + leg + 1) as u64, self.games(), &names);
                (folder.join("records").join(name), seated, names)
            });
            let games: Vec<_> = games.collect();
            let is_kept =
                games.iter().all(|(path, ..)| path.metadata().is_ok_and(|file| file.len() > 0));
            if !is_kept {
                let agents = agents.as_ref().map_err(Clone::clone)?;
                let agents: Vec<_> = set.iter().map(|&entrant| &*agents[entrant]).collect();
                let should_stop = || failure.get().is_some() || should_stop();
                let Some(played) = play_rotations(&template, &agents, *seed, &should_stop)? else {
                    return Ok(None);
                };
                for (game, (path, _, names)) in played.iter().zip(&games) {
                    std::fs::write(path, game.battlesnake_record(&template, names).to_string())
                        .map_err(cannot_write(path))?;
                }
            }
            on_games(snakes as u64, is_kept);
            let results =
                games.into_iter().map(|(path, seated, _)| Ok((*seed, seated, read_result(&path)?)));
            results.collect::<Result<Vec<_>, Error>>().map(Some)
        };
        let played = deals
            .par_iter()
            .enumerate()
            .map(|deal| play_deal(deal).map_err(|cause| failure.set(cause)).ok()?);
        let played: Option<Vec<_>> = played.collect();
        failure.get().cloned().map_or(Ok(()), Err)?;
        let results = played.map(|played| self.sum_up(played.concat(), &folder)).transpose()?;
        Ok((folder, results))
    }

    /// Takes the folder, which must be empty or hold this very tournament.
    fn open(&self, folder: &Path) -> Result<std::fs::File, Error> {
        match Self::read(folder)? {
            None => claim_empty_folder(
                folder,
                &[".lock"],
                "it holds no tournament of Battlesnake, so name another folder",
            )?,
            Some(stored) if serde_json::json!(stored) == serde_json::json!(self) => {}
            Some(stored) => {
                let [stored, own] = [&stored, self].map(|setup| serde_json::json!(setup));
                let keys = ["rules", "entrants", "deals", "seed", "limits"].into_iter();
                let keys = Vec::from_iter(keys.filter(|key| stored[key] != own[key]))
                    .join(", ")
                    .replace("deals", "games");
                let problem = format!(
                    "holds another tournament, which differs in its {keys}; name another folder, or go on with that one by --resume"
                );
                return Err(Error::file(folder, problem));
            }
        }
        let lock =
            lock_folder(folder, "tournament").map_err(|cause| Error::Invalid(cause.to_string()))?;
        write_json(&folder.join(SETUP), self)?;
        std::fs::create_dir_all(folder.join("records")).map_err(cannot_write(folder))?;
        Ok(lock)
    }

    /// Every set of entrants that fills a game.
    fn sets(&self) -> Vec<Vec<usize>> {
        let longer = |set: Vec<usize>| {
            (set.last().map_or(0, |last| last + 1)..self.entrants.len())
                .map(move |next| [&set[..], &[next]].concat())
        };
        (0..self.rules.snakes)
            .fold(vec![Vec::new()], |sets, _| sets.into_iter().flat_map(longer).collect())
    }

    fn sum_up(
        &self,
        mut games: Vec<(u64, Vec<usize>, Vec<SeatResult>)>,
        folder: &Path,
    ) -> Result<Results, Error> {
        let mut totals = Standings::new(self.entrants.len());
        games.sort_by_key(|game| game.0);
        games.iter().for_each(|(seed, seated, results)| totals.add(*seed, seated, results));
        let mut standings = totals.rows();
        standings
            .iter_mut()
            .zip(&self.entrants)
            .for_each(|(row, entrant)| row.name.clone_from(&entrant.name));
        standings.sort_by(|a, b| b.score.value.total_cmp(&a.score.value));
        let results = Results { format: FORMAT, rules: self.rules, games: self.games(), standings };
        write_json(&folder.join(RESULTS), &results)?;
        let path = folder.join("standings.csv");
        replace(&path, sheet(&results.standings).map_err(cannot_write(&path))?).map(|()| results)
    }
}

fn read_result(path: &Path) -> Result<Vec<SeatResult>, Error> {
    let record = read_text(path, Record::MAX_BYTES)?.parse::<BattlesnakeRecord>();
    let advice = |cause| Error::file(path, format!("{cause}; delete it to play its game again"));
    record.and_then(|record| SeatResult::of_record(&record)).map_err(advice)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    replace(path, serde_json::to_string_pretty(value).map_err(cannot_write(path))? + "\n")
}

fn sheet(standings: &[Standing]) -> anyhow::Result<Vec<u8>> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    let header = "name games wins draws score score_low score_high mean_place elo elo_low elo_high late_moves";
    sheet.write_record(header.split(' '))?;
    for Standing { name, games, results, score, mean_place, elo, answers, .. } in standings {
        let late = answers.as_ref().map_or(0, |answers| answers.late + answers.invalid);
        let [score, elo] = [score, elo].map(|it| [it.value, it.low, it.high]);
        sheet.serialize((
            spreadsheet_text(name),
            games,
            results.wins,
            results.draws,
            score,
            mean_place,
            elo,
            late,
        ))?;
    }
    Ok(sheet.into_inner()?)
}
