//! Tree search over a network's own policy and value, for both snakes.
//!
//! Each safe move gets a tree of its own, with an equal share of the nodes, and each tree grows by
//! PUCT. The network proposes the moves of both snakes, but values only the searcher's own turns: it
//! is trained to expect a weaker opponent from either seat, so the two seats' values do not add up.

use snake_agents::{Agent, AgentStyle, Forfeit};
use snake_env::input::check_range;
use snake_env::{
    Cell, Dealer, Direction, Ending, Error, Item, Outcome, Rewards, Rng, Seat, TurnBased,
    Vacancies, by_seat,
};

use crate::{Model, NeuralAgent, Prediction};

/// How far a move's prior outweighs its value while it has few visits.
const EXPLORATION: f32 = 1.0;
/// What a move must gain in value for each unit of log-probability that it lies below the network's choice.
const TRUST_IN_PRIOR: f32 = 0.02;
/// A ring that decides the game counts as a win this many moves off, so a real end comes first.
const MOVES_TO_TIMEOUT: u32 = 1000;

/// A network with tree search on top. It holds no model of the opponent but the network itself.
///
/// It is told one thing: a ring that decides the game counts as a win. Where items would be dealt,
/// each visit draws other ones. A proven win is always taken. Otherwise the move with the best mean
/// value is played, with a small bonus for the moves that the network itself prefers. The budget is
/// not a time, so games repeat.
#[derive(Debug, Clone)]
pub struct TreeSearch<P: TurnBased> {
    network: NeuralAgent<P>,
    nodes: usize,
    gamma: f32,
    rewards: Rewards,
}

impl<P: TurnBased> TreeSearch<P> {
    /// Searches with `network`, which plays `model`, and asks it about at most `nodes` positions a move.
    pub fn new(model: &Model, network: NeuralAgent<P>, nodes: usize) -> Result<Self, Error> {
        check_range("nodes", nodes, 8..=100_000)?;
        Ok(Self { network, nodes, gamma: model.info().gamma as f32, rewards: model.info().rewards })
    }

    fn priors(&self, prediction: &Prediction) -> [f32; 8] {
        prediction.probabilities(self.network.scores().temperature())
    }
}

impl<P: TurnBased> Agent<P> for TreeSearch<P> {
    fn choose(&mut self, position: &P, rng: &mut Rng) -> Result<Direction, Forfeit> {
        self.choose_many(&mut [(position, rng)]).remove(0)
    }

    /// The trees of all games grow in step, so that the network sees one batch at a time.
    fn choose_many(&mut self, turns: &mut [(&P, &mut Rng)]) -> Vec<Result<Direction, Forfeit>> {
        let roots = self.network.predict(&turns.iter().map(|turn| turn.0).collect::<Vec<_>>());
        let mut forests = Vec::new();
        for ((position, rng), root) in turns.iter_mut().zip(&roots) {
            let (seed, moves) = (rng.next_seed(), root.mask());
            let tree =
                |first| Tree::new(*position, first, ((self.nodes - 1) / moves.len()).max(1), seed);
            forests.push(Vec::from_iter(moves.iter().filter(|_| moves.len() > 1).map(tree)));
        }

        while forests.iter().flatten().any(|tree| tree.budget > 0) {
            let growing = forests.iter_mut().flatten().filter(|tree| tree.budget > 0);
            let leaves: Vec<_> =
                growing.filter_map(|tree| tree.descend(self).map(|leaf| (tree, leaf))).collect();
            let predictions = self
                .network
                .predict(&leaves.iter().map(|(_, leaf)| &*leaf.position).collect::<Vec<_>>());
            for ((tree, leaf), prediction) in leaves.into_iter().zip(predictions) {
                tree.expand(leaf, &prediction, self);
            }
        }

        let choose = |(trees, root): (Vec<Tree<'_, P>>, Prediction)| {
            let priors = self.priors(&root);
            let worth = |tree: &Tree<'_, P>| {
                let first = &tree.edges[0];
                first.mean().unwrap_or(root.value())
                    + TRUST_IN_PRIOR * priors[first.direction.index()].max(1e-9).ln()
            };
            // A value is only a guess, and may exceed the reward for a win.
            let proven = trees.iter().filter_map(|tree| Some((tree.moves_to_win(0)?, tree)));
            let quickest = proven.min_by_key(|&(moves, _)| moves).map(|(_, tree)| tree);
            let best = quickest.or(trees.iter().max_by(|a, b| worth(a).total_cmp(&worth(b))));
            Ok(best.map_or(root.best(), |tree| tree.edges[0].direction))
        };
        forests.into_iter().zip(roots).map(choose).collect()
    }

    fn style(&self) -> AgentStyle {
        AgentStyle::Batched
    }
}

/// The lines that begin with one move. Its first edge is that move.
struct Tree<'a, P> {
    root: &'a P,
    edges: Vec<Edge>,
    budget: usize,
    deals: SampledDeals,
    /// A line that came to a deal on the other snake's turn, and the move that it goes on with.
    pending: Option<(Leaf<P>, Direction)>,
}

/// A move, and the sum of the searcher's returns that were found after it.
struct Edge {
    direction: Direction,
    prior: f32,
    visits: u32,
    total: f32,
    /// The edges of the position that it leads to, once that has been expanded.
    replies: std::ops::Range<usize>,
    /// Whether those are the searcher's own moves.
    has_own_replies: bool,
    /// The moves that are left if this one has won the game for the searcher, whatever is dealt.
    wins_in: Option<u32>,
}

/// Where a descent ended: the edges that it took, each with its reward and the discount of what follows.
struct Leaf<P> {
    /// Boxed, since a leaf is handed on several times.
    position: Box<P>,
    path: Vec<(usize, f32, f32)>,
}

impl Edge {
    fn new(direction: Direction, prior: f32) -> Self {
        Self {
            direction,
            prior,
            visits: 0,
            total: 0.0,
            replies: 0..0,
            has_own_replies: false,
            wins_in: None,
        }
    }

    fn mean(&self) -> Option<f32> {
        (self.visits > 0).then(|| self.total / self.visits as f32)
    }
}

impl<'a, P: TurnBased> Tree<'a, P> {
    fn new(root: &'a P, first: Direction, budget: usize, seed: u64) -> Self {
        let deals = SampledDeals { rng: Rng::new(seed), has_dealt: false };
        Self { root, edges: vec![Edge::new(first, 1.0)], budget, deals, pending: None }
    }

    /// Follows the most promising moves to a position that the network must judge. A line that ends
    /// the game is backed up at once.
    fn descend(&mut self, search: &TreeSearch<P>) -> Option<Leaf<P>> {
        let (me, rewards) = (self.root.mover(), &search.rewards);
        self.budget -= 1;
        self.deals.has_dealt = self.pending.is_some();
        let (mut leaf, mut edge) = match self.pending.take() {
            // That move's edge hangs from no other, so no later descent finds it.
            Some((leaf, direction)) => {
                self.edges.push(Edge::new(direction, 1.0));
                (leaf, self.edges.len() - 1)
            }
            None => {
                (Leaf { position: Box::new(self.root.clone()), path: Vec::with_capacity(16) }, 0)
            }
        };
        loop {
            let (position, direction) = (&mut *leaf.position, self.edges[edge].direction);
            let has_dealt = self.deals.has_dealt;
            let (reward, outcome) =
                imagine(position, Some(direction), &mut self.deals, rewards, me);
            leaf.path.push((edge, reward, if position.mover() == me { search.gamma } else { 1.0 }));
            if let Some(outcome) = outcome {
                // A ring is judged by the food on the board, which this very move may have dealt.
                self.edges[edge].wins_in = match outcome.ending {
                    _ if outcome.winner != Some(me) || has_dealt => None,
                    Ending::Decided => (!self.deals.has_dealt).then_some(MOVES_TO_TIMEOUT),
                    _ => Some(0),
                };
                self.back_up(&leaf, rewards.for_outcome(outcome, me) as f32);
                return None;
            }
            if self.edges[edge].replies.is_empty() {
                return Some(leaf);
            }
            edge = self.select(edge, position.mover(), me);
        }
    }

    /// In how many moves `edge` wins against every reply, if the tree proves that it does.
    fn moves_to_win(&self, edge: usize) -> Option<u32> {
        let edge = &self.edges[edge];
        let mut replies = edge.replies.clone().map(|reply| self.moves_to_win(reply));
        let after = match edge.has_own_replies {
            _ if edge.replies.is_empty() => edge.wins_in,
            true => replies.flatten().min(),
            false => replies.try_fold(0, |most, moves| Some(most.max(moves?))),
        };
        Some(1 + after?)
    }

    /// The reply to `parent` with the highest PUCT score for `mover`.
    fn select(&self, parent: usize, mover: Seat, me: Seat) -> usize {
        let (parent, sign) = (&self.edges[parent], if mover == me { 1.0 } else { -1.0 });
        let reach = EXPLORATION * (parent.visits.max(1) as f32).sqrt();
        let score = |&index: &usize| {
            let edge = &self.edges[index];
            sign * edge.mean().or(parent.mean()).unwrap_or(0.0)
                + reach * edge.prior / (1 + edge.visits) as f32
        };
        parent.replies.clone().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default()
    }

    fn expand(&mut self, leaf: Leaf<P>, prediction: &Prediction, search: &TreeSearch<P>) {
        let is_own_turn = leaf.position.mover() == self.root.mover();
        // After a deal each visit sees other items, so that position stays a leaf and its values are averaged.
        if let (false, Some(&(last, ..))) = (self.deals.has_dealt, leaf.path.last()) {
            let (priors, first) = (search.priors(prediction), self.edges.len());
            self.edges
                .extend(prediction.mask().iter().map(|way| Edge::new(way, priors[way.index()])));
            self.edges[last].replies = first..self.edges.len();
            self.edges[last].has_own_replies = is_own_turn;
        }
        if is_own_turn {
            self.back_up(&leaf, prediction.value());
        } else if self.deals.has_dealt {
            self.pending = Some((leaf, prediction.best()));
        }
    }

    fn back_up(&mut self, leaf: &Leaf<P>, mut value: f32) {
        for &(edge, reward, discount) in leaf.path.iter().rev() {
            value = reward + discount * value;
            self.edges[edge].visits += 1;
            self.edges[edge].total += value;
        }
    }
}

/// Makes the mover's move, or its forfeit. Returns what `me` is paid for the move itself, and the
/// outcome, where a ring that decides the game counts as its end.
pub(crate) fn imagine<P: TurnBased>(
    position: &mut P,
    direction: Option<Direction>,
    dealer: &mut impl Dealer,
    rewards: &Rewards,
    me: Seat,
) -> (f32, Option<Outcome>) {
    let mover = position.mover();
    let bill =
        rewards.before(position, by_seat(position, |seat| direction.filter(|_| seat == mover)));
    match direction {
        Some(direction) => position.play(direction, dealer),
        None => position.forfeit(),
    }
    let reward = bill.settle(position, None)[me];
    let decided = Outcome { winner: Some(mover), ending: Ending::Decided };
    (reward, position.outcome().or(position.has_decided(mover).then_some(decided)))
}

/// Guesses at the deals that the searcher cannot see.
struct SampledDeals {
    rng: Rng,
    has_dealt: bool,
}

impl Dealer for SampledDeals {
    fn deal(&mut self, item: Item, vacancies: &Vacancies<'_>) -> Option<Cell> {
        self.has_dealt = true;
        self.rng.deal(item, vacancies)
    }
}
