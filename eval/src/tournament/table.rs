//! The standings of one round robin.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use snake_env::{Ending, Seat};

use super::{GameResult, Plan};
use crate::{Interval, Ratings, WinsDrawsLosses};

/// The top so many percent of a group get this grade.
const GRADES: [(usize, u8); 8] =
    [(10, 100), (20, 90), (30, 80), (50, 70), (70, 60), (80, 50), (90, 40), (100, 30)];

/// A game, with white's and pink's entrant.
type Seated<'a> = ([usize; 2], &'a GameResult);

/// The result of one round robin.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// `all`, `group N` or `final`.
    pub name: String,
    /// Its entrants, best first.
    pub standings: Vec<Standing>,
    /// What each entrant did against each, both in the order of `standings`.
    pub cross_table: Vec<Vec<WinsDrawsLosses>>,
}

/// One entrant's line in a [`Table`].
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// From 1. Entrants that tie on points and food share the better rank.
    pub rank: usize,
    /// Its index in the plan.
    pub entrant: usize,
    /// Its name.
    pub name: String,
    /// 3 for a win and 1 for a draw.
    pub points: u64,
    /// The games it played.
    pub games: u64,
    /// Their results.
    #[serde(flatten)]
    pub results: WinsDrawsLosses,
    /// The food it ate in all.
    pub food: u64,
    /// The games it forfeited.
    pub forfeits: u64,
    /// Why it forfeited the first of them.
    pub first_forfeit: Option<String>,
    /// It forfeited without ever making a move. Such a bot loses every game, even to its like.
    pub cannot_run: bool,
    /// Its rating above the mean of those that ran, if it and another did.
    pub elo: Option<f64>,
    /// The lower end of the rating's 95% interval.
    pub elo_low: Option<f64>,
    /// The upper end of the rating's 95% interval.
    pub elo_high: Option<f64>,
    /// The course's grade. A final gives none.
    pub grade: Option<u8>,
}

impl Table {
    /// The two games of a deal must follow each other in `games`.
    pub(super) fn new(plan: &Plan, stage: usize, members: &[usize], games: &[Seated<'_>]) -> Self {
        let mut against: HashMap<[usize; 2], WinsDrawsLosses> = HashMap::new();
        let mut standings: Vec<_> =
            members.iter().map(|&one| Standing::new(plan, one, games, &mut against)).collect();
        rate(&mut standings, games);
        rank(&mut standings, stage < plan.groups.len());
        let row = |one: &Standing| {
            let results = standings.iter().map(|other| against.get(&[one.entrant, other.entrant]));
            results.map(|results| results.copied().unwrap_or_default()).collect()
        };
        let cross_table = standings.iter().map(row).collect();
        Self { name: plan.stage_name(stage), standings, cross_table }
    }
}

impl Standing {
    /// Sums up the games of `entrant`, here and by opponent in `against`.
    fn new(
        plan: &Plan,
        entrant: usize,
        games: &[Seated<'_>],
        against: &mut HashMap<[usize; 2], WinsDrawsLosses>,
    ) -> Self {
        let own = games.iter().filter_map(|&(seated, game)| {
            let seat = Seat::BOTH.into_iter().find(|seat| seated[seat.index()] == entrant)?;
            Some((seat, seated[seat.other().index()], game))
        });
        let own: Vec<_> = own.collect();
        let not_won = own.iter().filter(|(seat, _, game)| game.outcome.winner != Some(*seat));
        let forfeited = not_won.filter(|(.., game)| game.outcome.ending == Ending::Forfeit);
        let forfeits = forfeited.clone().count();
        let has_moved = own.iter().any(|(seat, _, game)| game.moves[seat.index()] > 0);
        let mut line = Self {
            entrant,
            name: plan.entrants[entrant].name.clone(),
            games: own.len() as u64,
            first_forfeit: forfeited.clone().find_map(|(.., game)| game.forfeit.clone()),
            cannot_run: forfeits > 0 && !has_moved,
            ..Self::default()
        };
        for (seat, opponent, game) in own {
            let score = if line.cannot_run { 0.0 } else { game.outcome.score(seat) };
            line.results.add(score);
            line.food += u64::from(game.food[seat.index()]);
            against.entry([entrant, opponent]).or_default().add(score);
        }
        line.points = line.results.points();
        line.forfeits = if line.cannot_run { line.games } else { forfeits as u64 };
        line
    }
}

/// A win over a bot that cannot run says nothing about strength, so those games are left out.
fn rate(standings: &mut [Standing], games: &[Seated<'_>]) {
    let rated: Vec<_> = standings.iter_mut().filter(|one| !one.cannot_run).collect();
    if rated.len() < 2 {
        return;
    }
    let places: HashMap<_, _> = rated.iter().map(|one| one.entrant).zip(0..).collect();
    let mut ratings = Ratings::new(rated.len());
    for [([a, b], first), (_, second)] in games.as_chunks().0 {
        if let (Some(&a), Some(&b)) = (places.get(a), places.get(b)) {
            let scores = [first.outcome.score(Seat::White), second.outcome.score(Seat::Pink)];
            ratings.add_pair([a, b], scores);
        }
    }
    for (one, elo) in rated.into_iter().zip(ratings.elo().into_iter().map(Interval::in_tenths)) {
        [one.elo, one.elo_low, one.elo_high] = [elo.value, elo.low, elo.high].map(Some);
    }
}

fn rank(standings: &mut [Standing], is_graded: bool) {
    let order = |one: &Standing| (one.cannot_run, Reverse((one.points, one.food)));
    standings.sort_by_key(order);
    let (size, mut ahead) = (standings.len(), 0);
    for tied in standings.chunk_by_mut(|a, b| order(a) == order(b)) {
        let earned = GRADES.iter().find(|(percent, _)| 100 * ahead < percent * size);
        for one in tied.iter_mut() {
            let grade = earned.filter(|_| !one.cannot_run).map_or(0, |&(_, grade)| grade);
            (one.rank, one.grade) = (ahead + 1, is_graded.then_some(grade));
        }
        ahead += tied.len();
    }
}
