//! Tree search where snakes move at once: decoupled PUCT.
//!
//! At each node every snake picks its move from statistics of its own, with the network's prior and
//! value, so none sees another's choice. Nothing is dealt in the tree, so it sees no future food.

use snake_agents::{Agent, Forfeit};
use snake_env::battlesnake::{MAX_SNAKES, SnakeId};
use snake_env::input::check_range;
use snake_env::{Battlesnake, Direction, Error, GameState, Moves, Rewards, Rng};

use crate::{Model, NeuralAgent};

/// The lines that are followed before the network is asked about their ends.
const BATCH: usize = 16;
const EXPLORATION: f32 = 1.5;
/// The share of each prior that is spread evenly, since a stranger does not play as the network does.
const DOUBT: f32 = 0.1;
/// How much worse than its node a line counts while it waits, which spreads a batch out.
const VIRTUAL_LOSS: f32 = 0.3;
/// Bounds the memory of a search by the clock.
const MAX_EVALUATIONS: usize = 1_000_000;

type JointMove = [Option<Direction>; MAX_SNAKES];

/// A network with a search on top, for Battlesnake.
///
/// It takes a win in one that no rival can stop, and never risks a loss in one that it is sure to
/// avoid. Where it must guess, it draws its move by how often the search chose each.
#[derive(Debug, Clone)]
pub struct SimultaneousSearch {
    network: NeuralAgent<Battlesnake>,
    nodes: usize,
    gamma: f32,
    rewards: Rewards,
}

impl SimultaneousSearch {
    /// Searches with `network`, which plays `model`, and asks it about `nodes` views a move.
    pub fn new(
        model: &Model,
        network: NeuralAgent<Battlesnake>,
        nodes: usize,
    ) -> Result<Self, Error> {
        check_range("nodes", nodes, 8..=100_000)?;
        Ok(Self { network, nodes, gamma: model.info().gamma as f32, rewards: model.info().rewards })
    }

    /// The move of the viewer, and how many views were evaluated until `is_done` said so of that count.
    pub fn search(
        &self,
        root: &Battlesnake,
        rng: &mut Rng,
        is_done: impl Fn(usize) -> bool,
    ) -> (Direction, usize) {
        let (me, candidates) = (root.viewer(), candidates(root));
        if candidates.len() == 1 || root.ending().is_some() || !root.is_living(me) {
            return (candidates.pick(rng), 0);
        }
        let mut tree =
            Tree { search: self, root, nodes: vec![Node::default()], choices: Vec::new() };
        let mut evaluations = tree.grow(1, rng);
        let own = root.living().position(|snake| snake == me).expect("it is living");
        tree.choices[own].keep(candidates);
        while !is_done(evaluations) && evaluations < MAX_EVALUATIONS {
            evaluations += tree.grow(BATCH.min(tree.nodes.len()), rng);
        }
        let own = &tree.choices[own];
        // The prior decides while nothing has been visited.
        let weights =
            [0, 1, 2, 3].map(|action| f64::from(own.visits[action] + own.priors[action]).powi(3));
        let most = (0..4).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or_default();
        (
            Direction::ALL[if root.must_guess(me) { rng.weighted(&weights) } else { most }],
            evaluations,
        )
    }
}

impl Agent<Battlesnake> for SimultaneousSearch {
    fn choose(&mut self, board: &Battlesnake, rng: &mut Rng) -> Result<Direction, Forfeit> {
        Ok(self.search(board, rng, |evaluations| evaluations >= self.nodes).0)
    }

    fn choose_until(
        &mut self,
        board: &Battlesnake,
        rng: &mut Rng,
        is_due: &dyn Fn() -> bool,
    ) -> Result<Direction, Forfeit> {
        Ok(self.search(board, rng, |_| is_due()).0)
    }
}

/// The moves that win whatever the others do; or else those that surely survive; or else all that may.
fn candidates(root: &Battlesnake) -> Moves {
    let (me, mask) = (root.viewer(), root.action_mask(root.viewer()));
    let always = |holds: &dyn Fn(&Battlesnake) -> bool| {
        let is_sure = |&way: &Direction| {
            let mut moves = JointMove::default();
            moves[me] = Some(way);
            holds_after_all(root, moves, root.rivals(me), holds)
        };
        Some(mask.iter().filter(is_sure).collect::<Moves>()).filter(|moves| !moves.is_empty())
    };
    always(&|after| after.living().eq([me]))
        .or_else(|| always(&|after| after.is_living(me)))
        .unwrap_or_else(|| sensible_moves(root, me))
}

/// Whether `holds` after `moves` with every choice of the `undecided` snakes.
fn holds_after_all(
    root: &Battlesnake,
    mut moves: JointMove,
    mut undecided: impl Iterator<Item = SnakeId> + Clone,
    holds: &dyn Fn(&Battlesnake) -> bool,
) -> bool {
    let Some(snake) = undecided.next() else {
        let mut after = root.clone();
        after.play(moves);
        return holds(&after);
    };
    root.action_mask(snake).iter().all(|way| {
        moves[snake] = Some(way);
        holds_after_all(root, moves, undecided.clone(), holds)
    })
}

/// Its safe moves, unless only a rival's death can save it.
fn sensible_moves(board: &Battlesnake, snake: SnakeId) -> Moves {
    Some(board.safe_moves(snake))
        .filter(|safe| !safe.is_empty())
        .unwrap_or_else(|| board.action_mask(snake))
}

struct Tree<'a> {
    search: &'a SimultaneousSearch,
    root: &'a Battlesnake,
    nodes: Vec<Node>,
    choices: Vec<Choice>,
}

/// A link of 0 leads nowhere, since the root is nobody's child.
#[derive(Default)]
struct Node {
    moves: JointMove,
    first_child: usize,
    next_sibling: usize,
    /// Once it is evaluated, where its living snakes' choices begin.
    choices: Option<usize>,
}

/// What one snake knows of its moves at one node. One that it does not consider has a prior of 0.
struct Choice {
    value: f32,
    priors: [f32; 4],
    visits: [f32; 4],
    returns: [f32; 4],
}

/// A way from the root to a node that is new, or where the game is over.
struct Line {
    end: Battlesnake,
    node: usize,
    /// Each choice that was made on it, with its snake, its action and its turn.
    steps: Vec<(usize, SnakeId, usize, u32)>,
}

impl Tree<'_> {
    /// Follows so many `lines`, and returns the views that it spent on them.
    fn grow(&mut self, lines: usize, rng: &mut Rng) -> usize {
        let lines: Vec<_> = (0..lines).map(|_| self.descend(rng)).collect();
        let mut views = Vec::new();
        for line in lines.iter().filter(|line| line.end.ending().is_none()) {
            let first = self.choices.len() + views.len();
            if *self.nodes[line.node].choices.get_or_insert(first) == first {
                views.extend(line.end.living().map(|snake| (&line.end, snake)));
            }
        }
        let network = &self.search.network;
        for (prediction, &(board, snake)) in network.predict_for(&views).iter().zip(&views) {
            let chances = prediction.probabilities(network.scores().temperature());
            let priors = [0, 1, 2, 3].map(|action| (1.0 - DOUBT) * chances[action] + DOUBT / 3.0);
            let mut choice =
                Choice { value: prediction.value(), priors, visits: [0.0; 4], returns: [0.0; 4] };
            choice.keep(sensible_moves(board, snake));
            self.choices.push(choice);
        }
        lines.iter().for_each(|line| self.back_up(line));
        // A line that ends the game costs a little too, or a decided tree would never be done.
        views.len().max(lines.len())
    }

    fn descend(&mut self, rng: &mut Rng) -> Line {
        let mut line = Line { end: self.root.clone(), node: 0, steps: Vec::with_capacity(32) };
        while let Some(first) = self.nodes[line.node].choices {
            let mut moves = JointMove::default();
            for (index, snake) in (first..).zip(line.end.living()) {
                let action = self.choices[index].select(rng);
                line.steps.push((index, snake, action, line.end.turn()));
                moves[snake] = Some(Direction::ALL[action]);
            }
            line.end.play(moves);
            line.node = self.child(line.node, moves);
        }
        line
    }

    fn child(&mut self, parent: usize, moves: JointMove) -> usize {
        let first = self.nodes[parent].first_child;
        let children =
            std::iter::successors(Some(first), |&child| Some(self.nodes[child].next_sibling));
        let known = children
            .take_while(|&child| child != 0)
            .find(|&child| self.nodes[child].moves == moves);
        known.unwrap_or_else(|| {
            self.nodes[parent].first_child = self.nodes.len();
            self.nodes.push(Node { moves, first_child: 0, next_sibling: first, choices: None });
            self.nodes.len() - 1
        })
    }

    fn back_up(&mut self, Line { end, node, steps }: &Line) {
        let mut values = [0.0; MAX_SNAKES];
        for &snake in end.seats() {
            values[snake] = self.search.rewards.for_place(end, snake).unwrap_or_default() as f32;
        }
        if let Some(first) = self.nodes[*node].choices {
            end.living()
                .zip(&self.choices[first..])
                .for_each(|(snake, choice)| values[snake] = choice.value);
        }
        for &(index, snake, action, turn) in steps {
            let last = end.snake(snake).out.map_or(end.turn(), |(turn, _)| turn);
            let choice = &mut self.choices[index];
            choice.returns[action] +=
                self.search.gamma.powi((last - turn) as i32) * values[snake] - choice.pending();
        }
    }
}

impl Choice {
    fn keep(&mut self, moves: Moves) {
        let kept = Direction::STRAIGHT.map(|way| {
            if moves.contains(way) { self.priors[way.index()].max(DOUBT / 3.0) } else { 0.0 }
        });
        self.priors = kept.map(|prior| prior / kept.iter().sum::<f32>());
    }

    /// What a visit counts as until its line has been evaluated.
    fn pending(&self) -> f32 {
        self.value - VIRTUAL_LOSS
    }

    fn select(&mut self, rng: &mut Rng) -> usize {
        let reach = EXPLORATION * (1.0 + self.visits.iter().sum::<f32>()).sqrt();
        // Without chance, rivals would change their moves in step, and so seem to read each other.
        let jitter = rng.next_seed().to_le_bytes().map(|byte| 0.75 + f32::from(byte) / 512.0);
        let worth = [0, 1, 2, 3].map(|action| {
            let visits = self.visits[action];
            let mean = if visits > 0.0 { self.returns[action] / visits } else { self.value };
            mean + jitter[action] * reach * self.priors[action] / (1.0 + visits)
        });
        let considered = (0..4).filter(|&action| self.priors[action] > 0.0);
        let action = considered.max_by(|&a, &b| worth[a].total_cmp(&worth[b])).unwrap_or_default();
        self.visits[action] += 1.0;
        self.returns[action] += self.pending();
        action
    }
}
