//! The results of a match, from the judged agent's side.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use snake_env::{AnyRules, AnySeat, Ending, Forfeit, GameKind};

use crate::forfeits::{self, ForfeitReason, Reasons};
use crate::lead::Differences;
use crate::statistics::Moments;
use crate::{Lead, LossCause, PairedScores, PlayedGame, Standing, Standings};

/// A count of results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct WinsDrawsLosses {
    /// Games won. In solo, boards filled.
    pub wins: u64,
    /// Games in which it shared the first place.
    pub draws: u64,
    /// All other games.
    pub losses: u64,
}

impl WinsDrawsLosses {
    /// Counts a game with a score of 1, 0.5 or 0.
    pub fn add(&mut self, score: f64) {
        match score {
            1.0 => self.wins += 1,
            0.0 => self.losses += 1,
            _ => self.draws += 1,
        }
    }

    /// All games counted.
    pub fn games(&self) -> u64 {
        self.wins + self.draws + self.losses
    }

    /// A tournament's points: 3 for a win and 1 for a draw.
    pub fn points(&self) -> u64 {
        3 * self.wins + self.draws
    }

    /// The mean score, a draw counting half; 0 without games.
    pub fn score(&self) -> f64 {
        (self.wins as f64 + self.draws as f64 / 2.0) / self.games().max(1) as f64
    }
}

/// How an agent did in a match. Its fields are the keys of `eval --json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Which game was played.
    pub game: GameKind,
    /// How many games.
    pub games: u64,
    /// Their results.
    #[serde(flatten)]
    pub results: WinsDrawsLosses,
    /// Games that the agent forfeited.
    pub forfeits: u64,
    /// Games that its opponent forfeited.
    pub opponent_forfeits: u64,
    /// Solo games cut short by the starvation limit.
    pub truncated: u64,
    /// The moves for which the agent's server was late or invalid, so that it repeated its last one.
    pub late_moves: u64,
    /// The same for its opponents.
    pub opponent_late_moves: u64,
    /// Its mean place, from 1.
    pub mean_place: f64,
    /// The mean share of its rivals that it beat, a draw counting half. In solo, the share of boards filled.
    pub score: f64,
    /// The lower end of the score's 95% interval.
    pub score_low: f64,
    /// The upper end of the score's 95% interval.
    pub score_high: f64,
    /// The food it ate in a game.
    pub mean_food: f64,
    /// The lower end of that mean's 95% interval.
    pub mean_food_low: f64,
    /// The upper end of that mean's 95% interval.
    pub mean_food_high: f64,
    /// The food its opponent ate in a game.
    pub opponent_mean_food: f64,
    /// Its own moves in a game, a fatal one included.
    pub mean_moves: f64,
    /// Its own moves in a game that it won, if it won any.
    pub mean_moves_to_win: Option<f64>,
    /// The rounds of a game.
    pub mean_rounds: f64,
    /// Its time for a move. Only the two timings differ between repeats of a match.
    pub seconds_per_move: f64,
    /// Its opponent's time for a move.
    pub opponent_seconds_per_move: f64,
    /// The results in the white seat, or in Battlesnake's first.
    pub as_white: WinsDrawsLosses,
    /// The results in the pink seat, or in Battlesnake's others.
    pub as_pink: WinsDrawsLosses,
    /// The results by how the games ended.
    pub endings: BTreeMap<Ending, WinsDrawsLosses>,
    /// Its losses by their cause.
    pub loss_causes: BTreeMap<LossCause, u64>,
    /// The reason for the first forfeit of either side.
    pub first_forfeit: Option<String>,
    /// Why the agent forfeited: the first 16 different reasons, the commonest first.
    pub forfeit_reasons: Vec<ForfeitReason>,
    /// The same for its opponent.
    pub opponent_forfeit_reasons: Vec<ForfeitReason>,
    /// In Battlesnake, a row for the agent and for each opponent; see [`Summary::name`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub standings: Vec<Standing>,
    /// In solo, how it compares with the opponent, which has played the same deals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead: Option<Lead>,
}

impl Summary {
    /// Names the rows of its `standings`.
    pub fn name(&mut self, names: &[&str]) {
        self.standings.iter_mut().zip(names).for_each(|(row, &name)| row.name = name.into());
    }

    /// One line that says who forfeited or was late, how often and why. Show it wherever the score is shown.
    pub fn forfeit_note(&self) -> Option<String> {
        let sides = [
            ("agent", self.forfeits, &self.forfeit_reasons),
            ("opponent", self.opponent_forfeits, &self.opponent_forfeit_reasons),
        ];
        let describe = |(side, count, reasons): (_, _, &Vec<_>)| {
            forfeits::describe(side, count, self.games, reasons)
        };
        let late = [("agent", self.late_moves), ("opponent", self.opponent_late_moves)];
        let late = late.into_iter().filter(|&(_, moves)| moves > 0);
        let late = late.map(|(side, moves)| {
            format!("the {side} repeated {moves} moves after a late or invalid answer")
        });
        sides
            .into_iter()
            .filter_map(describe)
            .chain(late)
            .reduce(|first, second| format!("{first}; {second}"))
    }
}

/// Sums games up as they come, in constant memory. The games of one seed must come together.
#[derive(Debug, Clone)]
pub struct Tally {
    rules: AnyRules,
    results: WinsDrawsLosses,
    by_seat: [WinsDrawsLosses; 2],
    endings: BTreeMap<Ending, WinsDrawsLosses>,
    loss_causes: BTreeMap<LossCause, u64>,
    /// The agent's side, then its opponent's.
    sides: [Side; 2],
    moves_to_win: Moments,
    rounds: Moments,
    first_forfeit: Option<String>,
    seeds: BySeed,
    places: Moments,
    opponents: usize,
    /// Only in Battlesnake.
    standings: Option<Standings>,
    /// Only in solo.
    differences: Differences,
}

#[derive(Debug, Clone, Default)]
struct Side {
    food: u64,
    moves: u64,
    thinking: Duration,
    forfeits: u64,
    reasons: Reasons,
    late_moves: u64,
}

impl Side {
    /// Adds what `seat` did in `game`.
    fn add<S: AnySeat>(&mut self, seat: S, game: &PlayedGame<S>) {
        self.food += u64::from(game.food[seat]);
        self.moves += u64::from(game.move_counts[seat]);
        self.thinking += game.thinking[seat];
        self.late_moves +=
            game.answers[seat.number()].as_ref().map_or(0, |it| it.late + it.invalid);
    }

    fn forfeit(&mut self, forfeit: &Forfeit) {
        self.forfeits += 1;
        self.reasons.add(forfeit);
    }
}

/// The statistics that take a seed's games as one observation.
#[derive(Debug, Clone, Default)]
struct BySeed {
    scores: PairedScores,
    food: Moments,
    open_seed: u64,
    open_scores: Vec<f64>,
    open_food: f64,
}

impl BySeed {
    fn add(&mut self, seed: u64, score: f64, food: u32) {
        if std::mem::replace(&mut self.open_seed, seed) != seed {
            self.close();
        }
        self.open_scores.push(score);
        self.open_food += f64::from(food);
    }

    fn close(&mut self) {
        if !self.open_scores.is_empty() {
            self.scores.add(&self.open_scores);
            self.food.add(std::mem::take(&mut self.open_food) / self.open_scores.len() as f64, 1.0);
            self.open_scores.clear();
        }
    }
}

impl Tally {
    /// No games yet by these rules.
    pub fn new(rules: AnyRules) -> Self {
        Self {
            rules,
            results: WinsDrawsLosses::default(),
            by_seat: Default::default(),
            endings: BTreeMap::new(),
            loss_causes: BTreeMap::new(),
            sides: Default::default(),
            moves_to_win: Moments::default(),
            rounds: Moments::default(),
            first_forfeit: None,
            seeds: BySeed::default(),
            places: Moments::default(),
            opponents: 1,
            standings: None,
            differences: Differences::default(),
        }
    }

    /// Says how many different agents play the other seats of Battlesnake, which gives standings.
    #[must_use]
    pub fn with_opponents(self, opponents: usize) -> Self {
        let standings =
            (self.rules.kind() == GameKind::Battlesnake).then(|| Standings::new(1 + opponents));
        Self { opponents, standings, ..self }
    }

    /// Adds a game in which the agent had `seat` and its opponents the next ones.
    pub fn add<S: AnySeat>(&mut self, seat: S, game: &PlayedGame<S>) {
        let (seats, results) = (game.seats, game.results());
        let own = &results[seat.number()];
        self.results.add(own.result);
        self.by_seat[seat.number().min(1)].add(own.result);
        self.endings.entry(game.outcome.ending).or_default().add(own.result);
        self.places.add(own.place, 1.0);
        own.loss_cause
            .into_iter()
            .for_each(|cause| *self.loss_causes.entry(cause).or_default() += 1);
        seats.iter().for_each(|&one| self.sides[usize::from(one != seat)].add(one, game));
        if let Some(other) = &game.beside {
            self.sides[1].add(seat, other);
            other.forfeit.iter().for_each(|forfeit| self.sides[1].forfeit(forfeit));
            self.differences.add(seat, [game, other]);
        }
        if own.result == 1.0 {
            self.moves_to_win.add(game.move_counts[seat].into(), 1.0);
        }
        self.rounds.add(game.rounds.into(), 1.0);
        if let Some(forfeit) = &game.forfeit {
            self.first_forfeit.get_or_insert_with(|| forfeit.to_string());
            self.sides[usize::from(own.result == 1.0)].forfeit(forfeit);
        }
        self.seeds.add(game.seed, own.score, game.food[seat]);
        if let Some(standings) = &mut self.standings {
            let bot = |one: &S| {
                ((one.number() + seats.len() - seat.number()) % seats.len()).min(self.opponents)
            };
            standings.add(game.seed, &seats.iter().map(bot).collect::<Vec<_>>(), &results);
        }
    }

    /// The results so far.
    pub fn summary(&self) -> Summary {
        let mut seeds = self.seeds.clone();
        seeds.close();
        let most_food = match self.rules {
            AnyRules::Duel(rules) => f64::from(rules.target),
            AnyRules::Solo(rules) => (rules.cells() - rules.start_length) as f64,
            AnyRules::Battlesnake(rules) => rules.size.pow(2) as f64,
        };
        let (score, food) = (seeds.scores.interval(), seeds.food.interval(0.0..=most_food));
        let per_game = |total: u64| total as f64 / self.results.games().max(1) as f64;
        let pace = |side: &Side| side.thinking.as_secs_f64() / side.moves.max(1) as f64;
        let ended = |ending| self.endings.get(&ending).copied().unwrap_or_default();
        let [agent, opponent] = &self.sides;
        let mean_food = per_game(agent.food);
        let others = if let AnyRules::Battlesnake(rules) = self.rules {
            rules.snakes as f64 - 1.0
        } else {
            1.0
        };
        Summary {
            game: self.rules.kind(),
            games: self.results.games(),
            results: self.results,
            forfeits: agent.forfeits,
            opponent_forfeits: opponent.forfeits,
            truncated: ended(Ending::Starved).losses,
            late_moves: agent.late_moves,
            opponent_late_moves: opponent.late_moves,
            mean_place: self.places.mean(),
            score: score.value,
            score_low: score.low,
            score_high: score.high,
            mean_food,
            mean_food_low: food.low.min(mean_food),
            mean_food_high: food.high.max(mean_food),
            opponent_mean_food: per_game(opponent.food) / others,
            mean_moves: per_game(agent.moves),
            mean_moves_to_win: (self.results.wins > 0).then(|| self.moves_to_win.mean()),
            mean_rounds: self.rounds.mean(),
            seconds_per_move: pace(agent),
            opponent_seconds_per_move: pace(opponent),
            as_white: self.by_seat[0],
            as_pink: self.by_seat[1],
            endings: self.endings.clone(),
            loss_causes: self.loss_causes.clone(),
            first_forfeit: self.first_forfeit.clone(),
            forfeit_reasons: agent.reasons.commonest_first(),
            opponent_forfeit_reasons: opponent.reasons.commonest_first(),
            standings: self.standings.clone().map(Standings::rows).unwrap_or_default(),
            lead: self.differences.lead(most_food),
        }
    }
}
