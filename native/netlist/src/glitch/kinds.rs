//! Sorts cycles into kinds, each of which covers all that can move in its cycles.

use std::sync::{Arc, OnceLock};

use super::live::Live;
use super::schedule::Schedule;
use super::tally::Tally;
use crate::circuit::Circuit;

const MAX_KINDS: usize = 256;
/// All the kinds together may hold this many changes, unless one alone has more.
const MAX_KEPT: usize = 1 << 26;
/// The states of sources that are remembered, over all cycles.
const MAX_REMEMBERED: usize = 1 << 26;

/// What has been compiled for a kind, as far as it was needed.
pub(super) struct Compiled {
    /// The gates that can move.
    pub gates: Vec<u32>,
    /// Per group of assignments.
    pub tallies: Vec<OnceLock<Tally>>,
    /// Per assignment, a schedule that reads each net's transitions.
    pub followers: Vec<OnceLock<Schedule<u32>>>,
}

impl Compiled {
    fn is_begun(&self) -> bool {
        self.tallies.iter().any(|tally| tally.get().is_some())
    }
}

#[derive(Clone)]
pub(super) struct Kind {
    pub live: Arc<Live>,
    pub compiled: Arc<Compiled>,
    /// The size of the smallest cycle that it stands for.
    least: usize,
    /// At most this many changes, under all the assignments.
    changes: usize,
}

pub(super) struct Kinds {
    /// Per net, the most changes that it has under one assignment.
    changes: Vec<u32>,
    first_gate: usize,
    assignments: usize,
    kinds: Vec<Kind>,
    /// Whether kinds were ever merged for want of room. No large kind is started after that: it
    /// would be compiled at each widening, only to be merged again.
    crowded: bool,
    /// Per cycle, the sources' states when it was last seen, and its kind. Kinds only grow.
    remembered: Vec<(Vec<u8>, usize)>,
}

impl Kinds {
    pub fn new(circuit: &Circuit, changes: Vec<u32>, assignments: usize) -> Kinds {
        let (first_gate, kinds, remembered) = (circuit.first_gate, Vec::new(), Vec::new());
        Kinds { changes, first_gate, assignments, kinds, crowded: false, remembered }
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// The kind that covers a cycle with these `states` of its sources.
    pub fn find(&mut self, circuit: &Circuit, cycle: usize, states: Vec<u8>) -> Kind {
        if let Some((_, index)) = self.remembered.get(cycle).filter(|(old, _)| *old == states) {
            return self.kinds[*index].clone();
        }
        let mut index = self.place(Live::of(circuit, &states));
        while self.kinds.len() > 1 && self.kept() > MAX_KEPT {
            self.remembered.clear();
            self.crowded = true;
            let merged = self.kinds.swap_remove(index);
            index = self.squeeze(&merged.live);
        }
        if cycle < MAX_REMEMBERED / (states.len() + 32) {
            self.remembered.resize(self.remembered.len().max(cycle + 1), (Vec::new(), 0));
            self.remembered[cycle] = (states, index);
        }
        self.kinds[index].clone()
    }

    fn kept(&self) -> usize {
        self.kinds.iter().map(|kind| kind.changes).sum()
    }

    /// Widens the kind that most nearly covers `live`. If none is near, it may make a new one.
    fn place(&mut self, live: Live) -> usize {
        if self.crowded && self.changes_of(&live) > MAX_KEPT / MAX_KINDS {
            return self.squeeze(&live);
        }
        let (kinds, size) = (&self.kinds, live.size());
        let full = kinds.len() >= MAX_KINDS;
        let near = |joint: usize, least: usize| full || joint <= least + least / 8 + 32;
        let best = (0..kinds.len())
            .filter(|&i| near(size.max(kinds[i].live.size()), size.min(kinds[i].least)))
            .map(|i| (kinds[i].live.joint_size(&live), i))
            .filter(|&(joint, i)| near(joint, size.min(kinds[i].least)))
            .min_by_key(|&(joint, i)| {
                let (old, compiled) = (kinds[i].live.size(), kinds[i].compiled.is_begun());
                (!full && joint > old && compiled, 2 * joint - old - size)
            });
        let Some((joint, index)) = best else {
            self.kinds.push(self.kind(live, size));
            return self.kinds.len() - 1;
        };
        self.widen(index, &live, joint)
    }

    /// Widens the kind that has to grow least to cover `live`, and of several the smallest.
    fn squeeze(&mut self, live: &Live) -> usize {
        let each = self.kinds.iter().enumerate().map(|(index, kind)| {
            let joint = kind.live.joint_size(live);
            (joint - kind.live.size(), joint, index)
        });
        let (_, joint, index) = each.min().expect("merging leaves a kind");
        self.widen(index, live, joint)
    }

    fn widen(&mut self, index: usize, live: &Live, joint: usize) -> usize {
        let old = &mut self.kinds[index];
        let (live, least) = (old.live.joined(live), old.least.min(live.size()));
        if joint == old.live.size() {
            old.live = Arc::new(live);
        } else {
            self.kinds[index] = self.kind(live, least);
        }
        index
    }

    fn changes_of(&self, live: &Live) -> usize {
        let moving = self.changes.iter().enumerate().filter(|&(net, _)| live.moves(net));
        self.assignments * moving.map(|(_, &most)| most as usize).sum::<usize>()
    }

    fn kind(&self, live: Live, least: usize) -> Kind {
        let changes = self.changes_of(&live);
        let gates = (self.first_gate..self.changes.len()).filter(|&net| live.moves(net));
        let gates = gates.map(|net| (net - self.first_gate) as u32).collect();
        let tallies = (0..self.assignments).map(|_| OnceLock::new()).collect();
        let followers = (0..self.assignments).map(|_| OnceLock::new()).collect();
        let compiled = Arc::new(Compiled { gates, tallies, followers });
        Kind { live: Arc::new(live), compiled, least, changes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circuit() -> Circuit {
        let gates: Vec<[u32; 4]> = (0..400).map(|i| [i % 5, 2 + i, 3 + i, 4 + i]).collect();
        Circuit::new(500, Vec::new(), &gates).unwrap()
    }

    fn states(cycle: usize) -> Vec<u8> {
        let cycle = cycle as u64;
        let mixed = |net: u64| ((cycle + 1) * (net + 7)).pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (0..500).map(|net| if net < 2 { net as u8 } else { (mixed(net) >> 62) as u8 }).collect()
    }

    #[test]
    fn kinds_cover_their_cycles_within_both_limits() {
        let circuit = circuit();
        for (changes, counts) in [(1, MAX_KINDS..=MAX_KINDS), (1000, 2..=MAX_KINDS / 8)] {
            let mut kinds = Kinds::new(&circuit, vec![changes; circuit.nets()], 16);
            for cycle in (0..280).chain(0..20) {
                let found = kinds.find(&circuit, cycle, states(cycle)).live;
                assert_eq!(found.joint_size(&Live::of(&circuit, &states(cycle))), found.size());
            }
            assert!(counts.contains(&kinds.kinds.len()), "{} kinds", kinds.kinds.len());
            assert!(kinds.kept() <= MAX_KEPT);
        }
    }

    #[test]
    fn cycles_seen_before_need_no_new_kind_when_room_is_short() {
        let circuit = circuit();
        let mut kinds = Kinds::new(&circuit, vec![1000; circuit.nets()], 16);
        for cycle in 0..40 {
            kinds.find(&circuit, cycle, states(cycle));
        }
        let known = kinds.kinds.clone();
        assert!(kinds.crowded);
        for cycle in 0..40 {
            let found = kinds.find(&circuit, cycle + 1000, states(cycle)).compiled;
            assert!(known.iter().any(|kind| Arc::ptr_eq(&kind.compiled, &found)));
        }
    }
}
