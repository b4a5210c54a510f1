//! Watches a run instruction by instruction, with the whole state in view.
//!
//! Inspectors are called through a trait object, so the executor is compiled once for all of them.

pub mod accesses;
mod bits;
pub mod cache;
pub mod dependence;
mod shadow;
mod shadow_ram;
mod site;

use std::ops::Range;

use crate::image::Image;
use crate::inst::{Indexing, Inst, NONE, Op, Reg};
use crate::lanes::{Lanes, Word, lanes_where};
use crate::machine::{Machine, State};
use crate::memory::Memory;
use crate::observer::Observer;

/// An instruction that `lanes` are about to run.
pub struct Moment<'a> {
    pub inst: &'a Inst,
    pub pc: u32,
    /// The IT state; zero outside an IT block.
    pub it: u8,
    pub lanes: Lanes,
    pub state: &'a State,
    pub memory: &'a Memory,
}

impl Moment<'_> {
    /// The lanes that an IT block lets execute the instruction.
    #[inline(always)]
    fn passing(&self) -> Lanes {
        let registers = &self.state.registers;
        self.lanes & if self.it == 0 { Lanes::MAX } else { registers.passing(self.it >> 4) }
    }

    /// The lanes that are being recorded, and whose count of recorded cycles is in `cycles`.
    #[inline(always)]
    fn within(&self, cycles: &Range<u32>) -> Lanes {
        let open = self.lanes & self.state.window.open;
        if *cycles == (0..u32::MAX) {
            return open;
        }
        open & lanes_where(|lane| cycles.contains(&self.state.cycles.get(lane)))
    }

    #[inline(always)]
    fn register(&self, register: Reg) -> &Word {
        &self.state.registers.r[usize::from(register)]
    }

    /// The memory that the instruction reads or writes, in the lanes where it executes.
    #[inline(always)]
    fn span(&self) -> Option<Span> {
        let span = |n, m, shift: u8, offset: u32, bytes, store| {
            let (base, index) = (self.register(n), self.register(m));
            let start = |lane: usize| base[lane].wrapping_add(index[lane] << shift);
            Span { starts: Word::each(|lane| start(lane).wrapping_add(offset)), bytes, store }
        };
        let (address, bytes, store) = match self.inst.op {
            Op::Load { width, address, .. } | Op::TableBranch { width, address } => {
                (address, width as u32, false)
            }
            Op::Store { width, address, .. } => (address, width as u32, true),
            Op::Dual { load, address, .. } => (address, 8, !load),
            Op::Multiple { load, n, list, descending, .. } => {
                let bytes = 4 * list.count_ones();
                let offset = if descending { bytes.wrapping_neg() } else { 0 };
                return Some(span(n, NONE, 0, offset, bytes, !load));
            }
            _ => return None,
        };
        let offset = if address.indexing == Indexing::Post { 0 } else { address.offset };
        Some(span(address.n, address.m, address.shift, offset, bytes, store))
    }
}

struct Span {
    starts: Word,
    bytes: u32,
    store: bool,
}

pub trait Inspector {
    fn before(&mut self, moment: &Moment);
}

struct Inspecting<'a>(&'a mut dyn Inspector);

impl Observer for Inspecting<'_> {
    #[inline(always)]
    fn inspect(&mut self, moment: &Moment) {
        self.0.before(moment);
    }
}

impl Machine {
    /// Runs every lane to its end under `inspector`.
    pub fn inspect(&mut self, image: &Image, inspector: &mut dyn Inspector) {
        self.run(image, &mut Inspecting(inspector));
    }
}
