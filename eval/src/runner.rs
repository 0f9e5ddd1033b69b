//! The one loop that plays games between agents, for matches, tournaments and training alike.

use std::time::{Duration, Instant};

use snake_agents::{Agent, AgentStyle, Forfeit, Lineup};
use snake_env::battlesnake::BattlesnakeRecord;
use snake_env::{
    Answers, AnySeat, Battlesnake, BySeat, Direction, Error, Game, GameState, Opponent, Outcome,
    Position, Record, Rng, Seat, by_seat, derive_seed,
};

use crate::{Judged, LossCause, SeatResult};

/// A finished game. Arrays are indexed by seat.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PlayedGame<S: AnySeat = Seat> {
    /// The seed of its deals: `Game::start(template, seed)` and `moves` play it again.
    pub seed: u64,
    /// It went on from the template's position, so `Game::resume` takes the place of `Game::start`.
    pub is_resumed: bool,
    /// Every move of any seat, in order. Those that are made at once are in the order of the seats.
    pub moves: Vec<Direction>,
    /// The winner and the cause.
    pub outcome: Outcome<S>,
    /// Each seat's result, from 0 for a loss to 1 for a win.
    pub scores: S::Each<f64>,
    /// Why the first loser lost, unless it was a draw or a full board.
    pub loss_cause: Option<LossCause>,
    /// Why each seat lost, if it did.
    pub loss_causes: S::Each<Option<LossCause>>,
    /// The round in which it ended.
    pub rounds: u32,
    /// The food eaten.
    pub food: S::Each<u32>,
    /// The moves made, a fatal one included.
    pub move_counts: S::Each<u32>,
    /// The time spent choosing them.
    pub thinking: S::Each<Duration>,
    /// Why the loser forfeited, if it did.
    pub forfeit: Option<Forfeit>,
    /// What each bot printed.
    pub output: Vec<String>,
    /// How each bot answered, if it is a server.
    pub answers: Vec<Option<Answers>>,
    /// In a solo match of two agents, the other one's game on the same deal.
    pub beside: Option<Box<Self>>,
    pub(crate) seats: &'static [S],
    pub(crate) is_simultaneous: bool,
}

impl<S: AnySeat> PlayedGame<S> {
    /// 1 for a win of `seat` and 0 for a loss. A drawn duel is 0.5.
    pub fn score(&self, seat: S) -> f64 {
        self.scores[seat]
    }

    /// How it went for each seat.
    pub fn results(&self) -> Vec<SeatResult> {
        let of = |&seat: &S| {
            (self.scores[seat], self.loss_causes[seat], self.answers[seat.number()].clone())
        };
        SeatResult::all(self.seats.iter().map(of).collect())
    }
}

impl PlayedGame<snake_env::battlesnake::SnakeId> {
    /// Its record, with a name for each seat.
    pub fn battlesnake_record(&self, template: &Battlesnake, names: &[&str]) -> BattlesnakeRecord {
        BattlesnakeRecord::new(template, self.is_resumed, self.seed, &self.moves, names)
            .with_answers(&self.answers)
    }
}

impl PlayedGame {
    /// Its record, with what the bots printed. `players` are white's and pink's names.
    pub fn record<P: Position>(&self, template: &P, players: [&str; 2]) -> Record {
        let forfeit = self.forfeit.as_ref().map(ToString::to_string);
        let record = if self.is_resumed { Record::of_game_from } else { Record::of_game };
        record(template, self.seed, &self.moves, forfeit.as_deref())
            .with_players(players)
            .with_output([0, 1].map(|seat| self.output.get(seat).cloned().unwrap_or_default()))
    }
}

/// Plays a game of each seed to its end by the real rules, on the calling thread.
///
/// The games go in step when an agent answers many in one call, and otherwise one after another.
/// It fails with an [`Error::Machine`] if we or the machine keep a bot from playing.
///
/// # Panics
///
/// Unless `agents` has one agent for each seat of the game.
pub fn play_games<P: Judged>(
    template: &P,
    agents: &[&(dyn Agent<P> + 'static)],
    seeds: &[u64],
) -> Result<Vec<PlayedGame<P::Seat>>, Error> {
    let played = play_leg(&Opening::usual(template), agents, seeds, 0, &|| false)?;
    Ok(played.expect("nothing asked for a stop"))
}

/// How games begin: anew by the rules of `template`, or from its position as it stands.
pub(crate) struct Opening<'a, P> {
    pub(crate) template: &'a P,
    pub(crate) is_resumed: bool,
}

impl<'a, P: GameState> Opening<'a, P> {
    pub(crate) fn usual(template: &'a P) -> Self {
        Self { template, is_resumed: false }
    }

    fn game(&self, seed: u64) -> Game<P> {
        let begin = if self.is_resumed { Game::resume } else { Game::start };
        begin(self.template.clone(), seed)
    }
}

/// Plays the games of one seed in which `agents` take each other's seats in turn. In game `n`, the
/// first has seat `n`. It gives `None` once `should_stop` is true.
pub fn play_rotations<P: Judged>(
    template: &P,
    agents: &[&(dyn Agent<P> + 'static)],
    seed: u64,
    should_stop: &dyn Fn() -> bool,
) -> Result<Option<Vec<PlayedGame<P::Seat>>>, Error> {
    let leg = |leg: usize| {
        let mut seated = agents.to_vec();
        seated.rotate_right(leg);
        Ok(play_leg(&Opening::usual(template), &seated, &[seed], leg as u64, should_stop)?
            .and_then(|mut games| games.pop()))
    };
    (0..agents.len()).map(leg).collect()
}

/// Like [`play_games`]. Each `leg` of a seed has the same deals but other random streams for
/// the agents; otherwise two copies of a bot would play the very same game from both seats.
/// It gives `None` if it was stopped.
pub(crate) fn play_leg<P: Judged>(
    opening: &Opening<'_, P>,
    agents: &[&(dyn Agent<P> + 'static)],
    seeds: &[u64],
    leg: u64,
    should_stop: &dyn Fn() -> bool,
) -> Result<Option<Vec<PlayedGame<P::Seat>>>, Error> {
    let seats = opening.template.seats();
    assert_eq!(agents.len(), seats.len(), "a game needs one agent for each seat");
    let mut lineups: Vec<_> =
        agents.iter().map(|&agent| Lineup::of(dyn_clone::clone_box(agent))).collect();
    let is_batched = agents.iter().any(|agent| agent.style() == AgentStyle::Batched);
    let at_once = if is_batched { seeds.len().max(1) } else { 1 };
    let mut played = Vec::with_capacity(seeds.len());
    for seeds in seeds.chunks(at_once) {
        let mut tables: Vec<_> =
            seeds.iter().map(|&seed| Table::new(opening.game(seed), seed, leg)).collect();
        for lineup in lineups.iter_mut() {
            (0..tables.len()).for_each(|table| lineup.start(table, 0));
        }
        let mut answers = Vec::with_capacity(tables.len());
        let mut clock = Instant::now();
        while tables.iter().any(|table| table.game.position().ending().is_none()) {
            for (number, (lineup, &seat)) in lineups.iter_mut().zip(seats).enumerate() {
                let waiting = tables.iter_mut().enumerate().filter(|(_, table)| table.awaits(seat));
                let turns = waiting.map(|(index, table)| {
                    (index, table.game.shown_to(seat), &mut table.rngs[number], index)
                });
                lineup.ask_until(turns, |index, answer| answers.push((index, answer)), should_stop);
                lineup.take_failure().map_or(Ok(()), Err)?;
                if should_stop() {
                    return Ok(None);
                }
                // Reading the clock costs more than a move does, so one reading serves two seats.
                let started = std::mem::replace(&mut clock, Instant::now());
                let thinking = (clock - started) / answers.len().max(1) as u32;
                answers
                    .drain(..)
                    .for_each(|(index, answer)| tables[index].answer(seat, answer, thinking));
            }
        }
        for (index, mut table) in tables.into_iter().enumerate() {
            let end = |(lineup, &seat): (&mut Lineup<P>, _)| {
                lineup.end_game(index, table.game.shown_to(seat))
            };
            let answers = lineups.iter_mut().zip(seats).map(end).collect();
            lineups.iter_mut().find_map(Lineup::take_failure).map_or(Ok(()), Err)?;
            let output = lineups.iter_mut().map(|lineup| lineup.finish(index)).collect();
            played.push(table.finish(opening, output, answers));
        }
    }
    Ok(Some(played))
}

/// A game in progress.
struct Table<P: GameState> {
    seed: u64,
    game: Game<P>,
    rngs: Vec<Rng>,
    /// The answers so far of those who move at once, where the inner `None` is a forfeit.
    answers: BySeat<P, Option<Option<Direction>>>,
    moves: Vec<Direction>,
    move_counts: BySeat<P, u32>,
    thinking: BySeat<P, Duration>,
    forfeit: Option<Forfeit>,
}

impl<P: Judged> Table<P> {
    fn new(game: Game<P>, seed: u64, leg: u64) -> Self {
        let seats = game.position().seats().len() as u64;
        let rngs = (0..seats).map(|seat| Rng::new(derive_seed(seed, seats * leg + seat))).collect();
        let (answers, moves, move_counts, thinking, forfeit) = Default::default();
        Self { seed, game, rngs, answers, moves, move_counts, thinking, forfeit }
    }

    fn awaits(&self, seat: P::Seat) -> bool {
        let position = self.game.position();
        position.ending().is_none() && position.is_to_move(seat) && self.answers[seat].is_none()
    }

    /// Notes an answer, and makes the moves once nobody else's is awaited.
    #[inline]
    fn answer(&mut self, seat: P::Seat, answer: Result<Direction, Forfeit>, thinking: Duration) {
        let direction = answer.map_err(|forfeit| self.forfeit = Some(forfeit)).ok();
        self.answers[seat] = Some(direction);
        self.moves.extend(direction);
        self.move_counts[seat] += u32::from(direction.is_some());
        self.thinking[seat] += thinking;
        if !self.game.position().seats().iter().any(|&other| self.awaits(other)) {
            let answers = std::mem::take(&mut self.answers);
            self.game.apply(by_seat(self.game.position(), |seat| answers[seat].flatten()));
        }
    }

    fn finish(
        self,
        opening: &Opening<'_, P>,
        output: Vec<String>,
        answers: Vec<Option<Answers>>,
    ) -> PlayedGame<P::Seat> {
        let Self { seed, game, moves, move_counts, thinking, forfeit, .. } = self;
        let end = game.position();
        let outcome = end.ending().expect("the game was played to its end");
        let loss_causes = by_seat(end, |seat| end.loss_cause(seat, || opening.game(seed), &moves));
        PlayedGame {
            seed,
            is_resumed: opening.is_resumed,
            loss_cause: end.seats().iter().find_map(|&seat| loss_causes[seat]),
            loss_causes,
            moves,
            outcome,
            scores: by_seat(end, |seat| end.result(seat).map_or(outcome.score(seat), f64::from)),
            rounds: end.rounds(),
            food: by_seat(end, |seat| end.food_eaten(seat)),
            move_counts,
            thinking,
            forfeit,
            output,
            answers,
            beside: None,
            seats: end.seats(),
            is_simultaneous: P::IS_SIMULTANEOUS,
        }
    }
}
