//! How each of several bots does in games of any number of snakes.

use std::collections::BTreeMap;

use serde::Serialize;
use snake_env::battlesnake::BattlesnakeRecord;
use snake_env::{Answers, AnySeat, Error, GameState};

use crate::{Interval, LossCause, PairedScores, Ratings, WinsDrawsLosses, table};

/// How one game went for one seat.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SeatResult {
    /// The share of its rivals that it outlasted, with a tie as half.
    pub score: f64,
    /// From 1. Snakes that tie have the mean of their places.
    pub place: f64,
    /// 1 if it won, 0.5 if it shares the first place, and otherwise 0.
    pub result: f64,
    /// Why it lost, if it did.
    pub loss_cause: Option<LossCause>,
    /// How it answered, if it is a server.
    pub answers: Option<Answers>,
}

impl SeatResult {
    pub(crate) fn all(seats: Vec<(f64, Option<LossCause>, Option<Answers>)>) -> Vec<Self> {
        let (best, rivals) =
            (seats.iter().fold(0.5, |best, seat| seat.0.max(best)), seats.len() - 1);
        let of = |(score, cause, answers): (f64, Option<LossCause>, _)| {
            let result = if score == 1.0 { 1.0 } else { 0.5 * f64::from(score == best) };
            let place = 1.0 + (2.0 * (1.0 - score) * rivals as f64).round() / 2.0;
            Self { score, place, result, loss_cause: cause.filter(|_| result == 0.0), answers }
        };
        seats.into_iter().map(of).collect()
    }

    /// That of each seat of a recorded game.
    pub fn of_record(record: &BattlesnakeRecord) -> Result<Vec<Self>, Error> {
        let end = record.replay(|_| ())?;
        let of = |&snake| {
            let cause = end.snake(snake).out.map(|(_, cause)| LossCause::Eliminated(cause));
            (
                end.result(snake).unwrap_or_default().into(),
                cause,
                record.answers(AnySeat::number(snake)).cloned(),
            )
        };
        Ok(Self::all(end.seats().iter().map(of).collect()))
    }
}

/// One bot's results. Its fields are the keys of a row of `standings` in JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// What it is called.
    pub name: String,
    /// The snakes that it played, in all games.
    pub games: u64,
    /// A draw is a shared first place.
    #[serde(flatten)]
    pub results: WinsDrawsLosses,
    /// The mean share of its rivals that it outlasted.
    pub score: Interval,
    /// From 1.
    pub mean_place: f64,
    /// Its rating above the mean of all, by who outlasted whom.
    pub elo: Interval,
    /// Its losses by their cause.
    pub loss_causes: BTreeMap<LossCause, u64>,
    /// How it answered, if it is a server.
    pub answers: Option<AnswerTimes>,
}

/// How a server answered the requests for its moves.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AnswerTimes {
    /// All of them.
    pub moves: u64,
    /// Those that came after the timeout, or never.
    pub late: u64,
    /// The others that held no move.
    pub invalid: u64,
    /// The median time, in milliseconds.
    pub median_ms: f64,
    /// The longest time, in milliseconds.
    pub slowest_ms: f64,
    /// What it did at the last answer that was late or invalid.
    pub last_miss: Option<String>,
}

impl AnswerTimes {
    fn of(answers: &Answers) -> Option<Self> {
        let (moves, mut seen) = (answers.times.values().sum::<u64>(), 0);
        let (median, _) = answers.times.iter().find(|&(_, count)| {
            seen += count;
            2 * seen >= moves
        })?;
        let [median_ms, slowest_ms] =
            [median, answers.times.keys().last()?].map(|&time| f64::from(time) / 10.0);
        Some(Self {
            moves,
            late: answers.late,
            invalid: answers.invalid,
            median_ms,
            slowest_ms,
            last_miss: Some(answers.last_miss.clone()).filter(|it| !it.is_empty()),
        })
    }
}

/// Sums games up as they come. The games of one seed must come together.
#[derive(Debug, Clone)]
pub struct Standings {
    bots: Vec<Totals>,
    ratings: Ratings,
    open_seed: u64,
    /// For the games of that seed, how often the first of two bots outlasted the second, and met it.
    meetings: BTreeMap<[usize; 2], (f64, f64)>,
}

#[derive(Debug, Clone, Default)]
struct Totals {
    results: WinsDrawsLosses,
    scores: PairedScores,
    open_scores: Vec<f64>,
    places: f64,
    loss_causes: BTreeMap<LossCause, u64>,
    answers: Answers,
}

impl Standings {
    /// No games yet between so many bots.
    pub fn new(bots: usize) -> Self {
        Self {
            bots: vec![Totals::default(); bots],
            ratings: Ratings::new(bots),
            open_seed: 0,
            meetings: BTreeMap::new(),
        }
    }

    /// Adds a game of `seed`, with the number of the bot in each seat.
    pub fn add(&mut self, seed: u64, bots: &[usize], seats: &[SeatResult]) {
        if std::mem::replace(&mut self.open_seed, seed) != seed {
            self.close_seed();
        }
        for (&bot, seat) in bots.iter().zip(seats) {
            let totals = &mut self.bots[bot];
            totals.results.add(seat.result);
            totals.open_scores.push(seat.score);
            totals.places += seat.place;
            seat.loss_cause
                .into_iter()
                .for_each(|cause| *totals.loss_causes.entry(cause).or_default() += 1);
            seat.answers.iter().for_each(|answers| totals.answers.add(answers));
            for (&rival, its) in bots.iter().zip(seats).filter(|&(&rival, _)| rival > bot) {
                let (outlasted, met) = self.meetings.entry([bot, rival]).or_default();
                *outlasted +=
                    if seat.score == its.score { 0.5 } else { f64::from(seat.score > its.score) };
                *met += 1.0;
            }
        }
    }

    /// The games of a seed share their luck, so for two bots they count as one pair of games.
    fn close_seed(&mut self) {
        self.bots.iter_mut().for_each(|bot| bot.scores.add(&std::mem::take(&mut bot.open_scores)));
        for (pair, (outlasted, met)) in std::mem::take(&mut self.meetings) {
            self.ratings.add_pair(pair, [outlasted / met; 2]);
        }
    }

    /// A row for each bot, in their order, as yet without names.
    pub fn rows(mut self) -> Vec<Standing> {
        self.close_seed();
        let row = |(bot, elo): (Totals, Interval)| Standing {
            name: String::new(),
            games: bot.results.games(),
            results: bot.results,
            score: bot.scores.interval(),
            mean_place: bot.places / bot.results.games().max(1) as f64,
            elo: elo.in_tenths(),
            loss_causes: bot.loss_causes,
            answers: AnswerTimes::of(&bot.answers),
        };
        self.bots.into_iter().zip(self.ratings.elo()).map(row).collect()
    }
}

impl Standing {
    /// A table of `rows`, and then a line for each server among them.
    pub fn table(rows: &[Self]) -> String {
        let cells = |Self { name, games, results, score, mean_place, elo, .. }: &Self| {
            vec![
                name.clone(),
                games.to_string(),
                results.wins.to_string(),
                results.draws.to_string(),
                format!("{:.3}", score.value),
                format!("{:.3} to {:.3}", score.low, score.high),
                format!("{mean_place:.2}"),
                format!("{:+.0}", elo.value),
                format!("{:+.0} to {:+.0}", elo.low, elo.high),
            ]
        };
        let header = [
            "",
            "games",
            "wins",
            "draws",
            "score",
            "95% interval",
            "mean place",
            "Elo",
            "95% interval",
        ];
        let server = |row: &Self| {
            let AnswerTimes { moves, late, invalid, median_ms, slowest_ms, last_miss } =
                row.answers.as_ref()?;
            let last = last_miss
                .as_ref()
                .map(|miss| format!("; at the last miss it {miss}"))
                .unwrap_or_default();
            Some(format!(
                "\n{}: {late} late and {invalid} invalid of {moves} answers; median {median_ms:.1} ms, slowest {slowest_ms:.1} ms{last}",
                row.name
            ))
        };
        let servers: String = rows.iter().filter_map(server).collect();
        format!(
            "{}{}{servers}",
            table(&header, 1, rows.iter().map(cells)),
            if servers.is_empty() { "" } else { "\n" }
        )
    }
}
