//! A sum tree, to draw slots in proportion to their priorities.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Priorities {
    /// Node `n` is the sum of nodes `2n` and `2n + 1`. The slots are the second half.
    nodes: Vec<f32>,
    /// Unused, but stored checkpoints hold it.
    _highest: f32,
}

impl Priorities {
    pub(super) fn new(slots: usize) -> Self {
        Self { nodes: vec![0.0; 2 * slots], _highest: 1.0 }
    }

    /// The chance that `slot` is drawn.
    pub(super) fn share(&self, slot: usize) -> f32 {
        self.nodes[self.nodes.len() / 2 + slot] / self.nodes[1]
    }

    pub(super) fn set(&mut self, slot: usize, priority: f32) {
        let mut node = self.nodes.len() / 2 + slot;
        self.nodes[node] = priority;
        // Sums are made anew, since adding differences would let rounding errors pile up.
        while node > 1 {
            node /= 2;
            self.nodes[node] = self.nodes[2 * node] + self.nodes[2 * node + 1];
        }
    }

    /// The slot at `share` of the way through the total. It never has priority 0 unless all do.
    pub(super) fn find(&self, share: f64) -> usize {
        let (mut node, mut left_over) = (1, share as f32 * self.nodes[1]);
        while node < self.nodes.len() / 2 {
            node *= 2;
            if left_over >= self.nodes[node] && self.nodes[node + 1] > 0.0 {
                left_over -= self.nodes[node];
                node += 1;
            }
        }
        node - self.nodes.len() / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_found_in_proportion_to_their_priority() {
        let mut priorities = Priorities::new(5);
        [1.0, 0.0, 3.0, 6.0, 0.0]
            .into_iter()
            .enumerate()
            .for_each(|(slot, priority)| priorities.set(slot, priority));
        let mut found = [0; 5];
        (0..1000).for_each(|draw| found[priorities.find((f64::from(draw) + 0.5) / 1000.0)] += 1);
        assert_eq!(found, [100, 0, 300, 600, 0]);
        assert!(priorities.share(priorities.find(1.0)) > 0.0);
    }
}
