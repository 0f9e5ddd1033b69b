//! The one loop that plays games between agents, for matches, tournaments and training alike.

use std::time::{Duration, Instant};

use snake_agents::{Agent, AgentStyle, Forfeit, Lineup};
use snake_env::{
    Direction, Error, Game, Opponent, Outcome, Position, Record, Rng, Seat, derive_seed,
};

use crate::LossCause;

/// A finished game. Arrays are indexed by seat.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PlayedGame {
    /// The seed of its deals: `Game::start(template, seed)` and `moves` play it again.
    pub seed: u64,
    /// It went on from the template's position, so `Game::resume` takes the place of `Game::start`.
    pub is_resumed: bool,
    /// Every move of either seat, in order.
    pub moves: Vec<Direction>,
    /// The winner and the cause.
    pub outcome: Outcome,
    /// Why the loser lost, unless it was a draw or a full board.
    pub loss_cause: Option<LossCause>,
    /// The round in which it ended.
    pub rounds: u32,
    /// The food eaten.
    pub food: [u32; 2],
    /// The moves made, a fatal one included.
    pub move_counts: [u32; 2],
    /// The time spent choosing them.
    pub thinking: [Duration; 2],
    /// Why the loser forfeited, if it did.
    pub forfeit: Option<Forfeit>,
    /// What each bot printed.
    pub output: [String; 2],
}

impl PlayedGame {
    /// 1 for a win of `seat` and 0 for a loss. A drawn duel is 0.5.
    pub fn score(&self, seat: Seat) -> f64 {
        self.outcome.score(seat)
    }

    /// Its record, with what the bots printed. `players` are white's and pink's names.
    pub fn record<P: Position>(&self, template: &P, players: [&str; 2]) -> Record {
        let forfeit = self.forfeit.as_ref().map(ToString::to_string);
        let record = if self.is_resumed { Record::of_game_from } else { Record::of_game };
        record(template, self.seed, &self.moves, forfeit.as_deref())
            .with_players(players)
            .with_output(self.output.clone())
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
pub fn play_games<P: Position>(
    template: &P,
    agents: &[&(dyn Agent<P> + 'static)],
    seeds: &[u64],
) -> Result<Vec<PlayedGame>, Error> {
    let played = Halt::sort_out(play_leg(&Opening::usual(template), agents, seeds, 0, &|| false))?;
    Ok(played.expect("nothing asked for a stop"))
}

/// How games begin: anew by the rules of `template`, or from its position as it stands.
pub(crate) struct Opening<'a, P> {
    pub(crate) template: &'a P,
    pub(crate) is_resumed: bool,
}

impl<'a, P: Position> Opening<'a, P> {
    pub(crate) fn usual(template: &'a P) -> Self {
        Self { template, is_resumed: false }
    }

    fn game(&self, seed: u64) -> Game<P> {
        let begin = if self.is_resumed { Game::resume } else { Game::start };
        begin(self.template.clone(), seed)
    }
}

/// Why games were not played to their end.
pub(crate) enum Halt {
    Stopped,
    Failed(Error),
}

impl Halt {
    /// A stop is no error, and gives `None`.
    pub(crate) fn sort_out<T>(played: Result<T, Self>) -> Result<Option<T>, Error> {
        match played {
            Ok(played) => Ok(Some(played)),
            Err(Self::Stopped) => Ok(None),
            Err(Self::Failed(failure)) => Err(failure),
        }
    }
}

/// Like [`play_games`]. Each `leg` of a seed has the same deals but other random streams for
/// the agents; otherwise two copies of a bot would play the very same game from both seats.
pub(crate) fn play_leg<P: Position>(
    opening: &Opening<'_, P>,
    agents: &[&(dyn Agent<P> + 'static)],
    seeds: &[u64],
    leg: u64,
    should_stop: &dyn Fn() -> bool,
) -> Result<Vec<PlayedGame>, Halt> {
    assert_eq!(agents.len(), P::KIND.seats().len(), "a game needs one agent for each seat");
    let mut lineups: Vec<_> =
        agents.iter().map(|&agent| Lineup::of(dyn_clone::clone_box(agent))).collect();
    let is_batched = agents.iter().any(|agent| agent.style() == AgentStyle::Batched);
    let at_once = if is_batched { seeds.len().max(1) } else { 1 };
    let tables = |seeds: &[u64]| {
        seeds.iter().map(|&seed| Table::new(opening.game(seed), seed, leg)).collect()
    };
    let mut played = Vec::with_capacity(seeds.len());
    for seeds in seeds.chunks(at_once) {
        played.extend(play_in_step(opening, &mut lineups, tables(seeds), should_stop)?);
    }
    Ok(played)
}

fn play_in_step<P: Position>(
    opening: &Opening<'_, P>,
    lineups: &mut [Lineup<P>],
    mut tables: Vec<Table<P>>,
    should_stop: &dyn Fn() -> bool,
) -> Result<Vec<PlayedGame>, Halt> {
    for lineup in lineups.iter_mut() {
        (0..tables.len()).for_each(|table| lineup.start(table, 0));
    }
    let mut answers = Vec::with_capacity(tables.len());
    let mut clock = Instant::now();
    while tables.iter().any(|table| table.game.position().outcome().is_none()) {
        for (lineup, seat) in lineups.iter_mut().zip(Seat::BOTH) {
            let waiting = tables.iter_mut().enumerate().filter(|(_, table)| table.awaits(seat));
            let turns = waiting.map(|(index, table)| {
                (index, table.game.position(), &mut table.rngs[seat.index()], index)
            });
            lineup.ask_until(turns, |index, answer| answers.push((index, answer)), should_stop);
            if let Some(failure) = lineup.take_failure() {
                return Err(Halt::Failed(failure));
            } else if should_stop() {
                return Err(Halt::Stopped);
            }
            // Reading the clock costs more than a move does, so one reading serves both seats.
            let started = std::mem::replace(&mut clock, Instant::now());
            let thinking = (clock - started) / answers.len().max(1) as u32;
            answers
                .drain(..)
                .for_each(|(index, answer)| tables[index].answer(seat, answer, thinking));
        }
    }
    let finish = |(index, table): (usize, Table<P>)| {
        table.finish(
            opening,
            [0, 1].map(|seat| {
                lineups.get_mut(seat).map(|lineup| lineup.finish(index)).unwrap_or_default()
            }),
        )
    };
    Ok(tables.into_iter().enumerate().map(finish).collect())
}

/// A game in progress.
struct Table<P> {
    seed: u64,
    game: Game<P>,
    rngs: [Rng; 2],
    moves: Vec<Direction>,
    move_counts: [u32; 2],
    thinking: [Duration; 2],
    forfeit: Option<Forfeit>,
}

impl<P: Position> Table<P> {
    fn new(game: Game<P>, seed: u64, leg: u64) -> Self {
        Self {
            seed,
            game,
            rngs: [0, 1].map(|seat| Rng::new(derive_seed(seed, 2 * leg + seat))),
            moves: Vec::new(),
            move_counts: [0; 2],
            thinking: [Duration::ZERO; 2],
            forfeit: None,
        }
    }

    fn awaits(&self, seat: Seat) -> bool {
        let position = self.game.position();
        position.outcome().is_none() && position.mover() == seat
    }

    #[inline]
    fn answer(&mut self, seat: Seat, answer: Result<Direction, Forfeit>, thinking: Duration) {
        self.thinking[seat.index()] += thinking;
        match answer {
            Ok(direction) => {
                self.game.play(direction);
                self.moves.push(direction);
                self.move_counts[seat.index()] += 1;
            }
            Err(forfeit) => {
                self.game.forfeit();
                self.forfeit = Some(forfeit);
            }
        }
    }

    fn finish(self, opening: &Opening<'_, P>, output: [String; 2]) -> PlayedGame {
        let Self { seed, game, moves, move_counts, thinking, forfeit, .. } = self;
        let position = game.position();
        PlayedGame {
            seed,
            is_resumed: opening.is_resumed,
            loss_cause: LossCause::of(|| opening.game(seed), &moves, position),
            moves,
            outcome: position.outcome().expect("the game was played to its end"),
            rounds: position.round(),
            food: Seat::BOTH.map(|seat| position.score(seat)),
            move_counts,
            thinking,
            forfeit,
            output,
        }
    }
}
