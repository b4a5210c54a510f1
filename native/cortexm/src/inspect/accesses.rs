//! Lists the loads and stores of each lane.

use std::ops::Range;

use super::{Inspector, Moment};
use crate::lanes::{LANES, members};

/// The recorded cycles so far, the instruction, the address, the bytes, and 1 for a store.
pub type Access = [u32; 5];

pub struct Accesses {
    cycles: Range<u32>,
    addresses: Range<u32>,
    pub rows: [Vec<Access>; LANES],
}

impl Accesses {
    /// Keeps the accesses during `cycles` that touch `addresses`.
    pub fn new(cycles: Range<u32>, addresses: Range<u32>) -> Accesses {
        Accesses { cycles, addresses, rows: std::array::from_fn(|_| Vec::new()) }
    }
}

impl Inspector for Accesses {
    fn before(&mut self, moment: &Moment) {
        let Some(span) = moment.span() else { return };
        for lane in members(moment.passing() & moment.within(&self.cycles)) {
            let start = span.starts[lane];
            if start < self.addresses.end && self.addresses.start < start.saturating_add(span.bytes)
            {
                let cycle = moment.state.cycles.get(lane);
                self.rows[lane].push([cycle, moment.pc, start, span.bytes, span.store.into()]);
            }
        }
    }
}
