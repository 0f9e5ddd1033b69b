//! Agents seated at many games at once.

use crate::{Agent, AgentStyle, Answers, Direction, Error, Forfeit, Opponent, Rng, Turn};

/// A weighted mix of agents that plays one seat at any number of tables. It is the
/// [`Opponent`] of an environment, and how the match runner seats an agent.
#[derive(Clone)]
pub struct Lineup<P> {
    members: Vec<Box<dyn Agent<P>>>,
    weights: Vec<f64>,
    caller: Option<usize>,
    joins_any_game: bool,
    tables: Vec<Table<P>>,
    failure: Option<Error>,
}

#[derive(Clone)]
struct Table<P> {
    member: usize,
    /// The member's clone for this game, made at its first move.
    player: Option<Box<dyn Agent<P>>>,
    /// Of this game, and of the one before. A step can end a game, start the next and forfeit that too.
    forfeits: [Option<Forfeit>; 2],
}

impl<P: 'static> Lineup<P> {
    /// One agent for every game.
    pub fn of(agent: Box<dyn Agent<P>>) -> Self {
        Self::new(vec![agent], vec![1.0])
    }

    fn new(members: Vec<Box<dyn Agent<P>>>, weights: Vec<f64>) -> Self {
        let (caller, joins_any_game, tables, failure) = Default::default();
        Self { members, weights, caller, joins_any_game, tables, failure }
    }

    /// A mix from which each game draws an agent in proportion to its weight.
    pub fn weighted(members: Vec<(Box<dyn Agent<P>>, f64)>) -> Result<Self, Error> {
        let (members, weights): (Vec<_>, Vec<f64>) = members.into_iter().unzip();
        let total: f64 = weights.iter().sum();
        if !(weights.iter().all(|&weight| weight >= 0.0) && total > 0.0 && total.is_finite()) {
            return Err(Error::Invalid(
                "the opponents' weights must be 0 or more, and one above 0".into(),
            ));
        }
        Ok(Self::new(members, weights))
    }

    /// Lets outside bots take over games in progress too, though they miss what came before.
    #[must_use]
    pub fn joining_any_game(self) -> Self {
        Self { joins_any_game: true, ..self }
    }

    /// Leaves the games of `member` to the caller of an environment, who plays both their seats.
    pub fn leave_to_caller(&mut self, member: usize) {
        self.caller = Some(member);
    }

    /// Changes how often `member` is drawn from now on.
    pub fn set_weight(&mut self, member: usize, weight: f64) {
        self.weights[member] = weight;
    }

    /// Puts another agent in the place of `member`. A batched one takes over its games at once.
    pub fn replace(&mut self, member: usize, agent: Box<dyn Agent<P>>) {
        self.members[member] = agent;
    }

    /// The first failure of ours or of the machine since the last call. An environment takes it
    /// for a forfeit, so check after each step and reset, and discard what that one gave.
    pub fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    /// Why the game at `table` was forfeited, or the one before it if the table `has_restarted`.
    pub fn forfeit(&self, table: usize, has_restarted: bool) -> Option<&Forfeit> {
        self.tables.get(table)?.forfeits[usize::from(has_restarted)].as_ref()
    }

    /// Drops the players of the games in progress, which ends the processes of outside bots.
    pub fn dismiss(&mut self) {
        self.tables.iter_mut().for_each(|table| table.player = None);
    }

    #[cold]
    fn note(&mut self, table: usize, forfeit: Forfeit) -> Forfeit {
        self.failure = self.failure.take().or(forfeit.failure());
        self.tables[table].forfeits[0].insert(forfeit).clone()
    }

    /// Gets a move for each `(table, position, rng, token)`, and hands it to `deliver` with its token.
    /// Every table must have been started with [`Opponent::start`].
    pub fn ask<'a, T>(
        &mut self,
        turns: impl Iterator<Item = (usize, &'a P, &'a mut Rng, T)>,
        deliver: impl FnMut(T, Result<Direction, Forfeit>),
    ) {
        self.ask_until(turns, deliver, &|| false);
    }

    /// Like [`Lineup::ask`], but once `should_stop` is true, turns may be left unanswered.
    pub fn ask_until<'a, T>(
        &mut self,
        turns: impl Iterator<Item = (usize, &'a P, &'a mut Rng, T)>,
        mut deliver: impl FnMut(T, Result<Direction, Forfeit>),
        should_stop: &dyn Fn() -> bool,
    ) {
        let mut batched = Vec::new();
        for (table, position, rng, token) in turns {
            let Table { member, player, .. } = &mut self.tables[table];
            let agent = &self.members[*member];
            if agent.style() == AgentStyle::Batched {
                batched.push((*member, (position, rng), (table, token)));
            } else {
                let player = player.get_or_insert_with(|| agent.clone());
                match player.choose_or_stop(position, rng, should_stop) {
                    Some(Ok(direction)) => deliver(token, Ok(direction)),
                    Some(Err(forfeit)) => deliver(token, Err(self.note(table, forfeit))),
                    None => return,
                }
            }
        }
        while let Some(&(member, ..)) = batched.first() {
            let its_turns = batched.extract_if(.., |turn| turn.0 == member);
            let (mut turns, tokens): (Vec<_>, Vec<_>) =
                its_turns.map(|(_, turn, token)| (turn, token)).unzip();
            let mut answers = self.members[member].choose_many(&mut turns).into_iter();
            for (table, token) in tokens {
                let answer =
                    answers.next().unwrap_or_else(|| Err(Forfeit::new("gave too few answers")));
                deliver(token, answer.map_err(|forfeit| self.note(table, forfeit)));
            }
        }
    }

    /// Shows the player at `table` the `end` of its game, and returns how it answered if it is a
    /// server. A failure is kept for [`Lineup::take_failure`].
    pub fn end_game(&mut self, table: usize, end: &P) -> Option<Answers> {
        let answers = self.tables[table].player.as_mut()?.end_game(end);
        answers.map_err(|forfeit| self.note(table, forfeit)).ok()?
    }

    /// Ends the game at `table`, and returns what its player printed.
    pub fn finish(&mut self, table: usize) -> String {
        self.tables[table].player.take().map(|mut player| player.take_output()).unwrap_or_default()
    }
}

impl<P: 'static> Opponent<P> for Lineup<P> {
    fn reply<'a>(&mut self, turns: impl Iterator<Item = Turn<'a, P>>) {
        let turns = turns.map(|turn| (turn.table, turn.position, turn.rng, turn.answer));
        self.ask(turns, |answer, choice| *answer = choice.ok());
    }

    fn draw_member(&self, rng: &mut Rng) -> usize {
        rng.weighted(&self.weights)
    }

    fn is_caller(&self, member: usize) -> bool {
        self.caller == Some(member)
    }

    fn has_caller(&self) -> bool {
        self.caller.is_some()
    }

    fn end(&mut self, table: usize, end: &P) {
        self.end_game(table, end);
    }

    fn start(&mut self, table: usize, member: usize) {
        if self.tables.len() <= table {
            self.tables.resize_with(table + 1, || Table {
                member,
                player: None,
                forfeits: [None, None],
            });
        }
        let before = self.tables[table].forfeits[0].take();
        self.tables[table] = Table { member, player: None, forfeits: [None, before] };
    }

    fn can_resume(&self, member: usize) -> bool {
        let is_inside = |agent: &dyn Agent<P>| agent.style() != AgentStyle::Outside;
        self.members.get(member).is_some_and(|agent| self.joins_any_game || is_inside(&**agent))
    }
}
