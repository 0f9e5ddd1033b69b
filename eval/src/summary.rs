//! The results of a match, from the judged agent's side.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use snake_env::{AnyRules, Ending, GameKind, Seat};

use crate::forfeits::{self, ForfeitReason, Reasons};
use crate::statistics::Moments;
use crate::{LossCause, PairedScores, PlayedGame};

/// A count of results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct WinsDrawsLosses {
    /// Games won. In solo, boards filled.
    pub wins: u64,
    /// Duels drawn.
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
    /// The mean score, a draw counting half. In solo, the share of boards filled.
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
    /// The results in the white seat.
    pub as_white: WinsDrawsLosses,
    /// The results in the pink seat.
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
}

impl Summary {
    /// One line that says who forfeited, how often and why. Show it wherever the score is shown.
    pub fn forfeit_note(&self) -> Option<String> {
        let sides = [
            ("agent", self.forfeits, &self.forfeit_reasons),
            ("opponent", self.opponent_forfeits, &self.opponent_forfeit_reasons),
        ];
        let describe = |(side, count, reasons): (_, _, &Vec<_>)| {
            forfeits::describe(side, count, self.games, reasons)
        };
        sides.into_iter().filter_map(describe).reduce(|first, second| format!("{first}; {second}"))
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
}

#[derive(Debug, Clone, Default)]
struct Side {
    food: u64,
    moves: u64,
    thinking: Duration,
    forfeits: Reasons,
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
        }
    }

    /// Adds a game in which the agent had `seat`.
    pub fn add(&mut self, seat: Seat, game: &PlayedGame) {
        let score = game.score(seat);
        self.results.add(score);
        self.by_seat[seat.index()].add(score);
        self.endings.entry(game.outcome.ending).or_default().add(score);
        if let Some(cause) = game.loss_cause.filter(|_| score == 0.0) {
            *self.loss_causes.entry(cause).or_default() += 1;
        }
        for (side, seat) in self.sides.iter_mut().zip([seat.index(), seat.other().index()]) {
            side.food += u64::from(game.food[seat]);
            side.moves += u64::from(game.move_counts[seat]);
            side.thinking += game.thinking[seat];
        }
        if score == 1.0 {
            self.moves_to_win.add(game.move_counts[seat.index()].into(), 1.0);
        }
        self.rounds.add(game.rounds.into(), 1.0);
        if let Some(forfeit) = &game.forfeit {
            self.first_forfeit.get_or_insert_with(|| forfeit.to_string());
            let loser = usize::from(score == 1.0);
            self.sides[loser].forfeits.add(forfeit);
        }
        self.seeds.add(game.seed, score, game.food[seat.index()]);
    }

    /// The results so far.
    pub fn summary(&self) -> Summary {
        let mut seeds = self.seeds.clone();
        seeds.close();
        let most_food = match self.rules {
            AnyRules::Duel(rules) => f64::from(rules.target),
            AnyRules::Solo(rules) => (rules.cells() - rules.start_length) as f64,
        };
        let (score, food) = (seeds.scores.interval(), seeds.food.interval(most_food));
        let per_game = |total: u64| total as f64 / self.results.games().max(1) as f64;
        let pace = |side: &Side| side.thinking.as_secs_f64() / side.moves.max(1) as f64;
        let ended = |ending| self.endings.get(&ending).copied().unwrap_or_default();
        let [agent, opponent] = &self.sides;
        let mean_food = per_game(agent.food);
        Summary {
            game: self.rules.kind(),
            games: self.results.games(),
            results: self.results,
            forfeits: ended(Ending::Forfeit).losses,
            opponent_forfeits: ended(Ending::Forfeit).wins,
            truncated: ended(Ending::Starved).losses,
            score: score.value,
            score_low: score.low,
            score_high: score.high,
            mean_food,
            mean_food_low: food.low.min(mean_food),
            mean_food_high: food.high.max(mean_food),
            opponent_mean_food: per_game(opponent.food),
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
            forfeit_reasons: agent.forfeits.commonest_first(),
            opponent_forfeit_reasons: opponent.forfeits.commonest_first(),
        }
    }
}
