//! Finds the branches, addresses and latencies that depend on a secret.
//!
//! Lanes 2i and 2i + 1 are twins: their inputs differ in the secret alone.

use std::ops::Range;

use super::bits::{Bits, Row, all};
use super::shadow::{Shadow, Step};
use super::shadow_ram::Chosen;
pub use super::site::Finding;
use super::site::{Site, absorb};
use super::{Inspector, Moment, Span};
use crate::batch::Inputs;
use crate::image::Image;
use crate::inst::*;
use crate::lanes::{LANES, Lanes, Word, lanes_where, leader, members};
use crate::timing::{Timing, division_cycles, unaligned_cycles};

/// The ways in which an instruction can depend on the secret.
pub const CAUSES: [&str; 7] = [
    "condition",
    "target",
    "index",
    "conditional-access",
    "division",
    "conditional-cost",
    "alignment",
];
const CONDITION: usize = 0;
const TARGET: usize = 1;
const INDEX: usize = 2;
const CONDITIONAL_ACCESS: usize = 3;
const DIVISION: usize = 4;
const CONDITIONAL_COST: usize = 5;
const ALIGNMENT: usize = 6;

const MAX_CHAINS: usize = 16;
const MAX_DEPTH: usize = 256;

pub struct Report {
    pub findings: Vec<Finding>,
    /// The addresses of the instructions that some lane executed.
    pub executed: Vec<u32>,
    /// Each declassification reached: its address, and the most times and bytes in one run.
    pub declassified: Vec<(u32, u32, u32)>,
}

struct Mark {
    pc: u32,
    counts: [u32; LANES],
    bytes: u32,
}

pub struct Dependence<'a> {
    image: &'a Image,
    shadow: Shadow<'a>,
    cycles: Range<u32>,
    marks: Vec<Mark>,
    sites: Vec<Site>,
    /// Per halfword of flash and cause, one more than the index of its site.
    slots: Vec<u32>,
    executed: Vec<bool>,
    /// Per lane: each call in progress with its return address, and a hash of what is declassified.
    calls: [Vec<(u32, u32)>; LANES],
    released: [u32; LANES],
    /// Per lane, the last instruction that set the flags.
    comparisons: Word,
}

fn loads_pc(op: &Op) -> bool {
    matches!(*op, Op::Load { t: PC, .. } | Op::TableBranch { .. })
        || matches!(*op, Op::Multiple { load: true, list, .. } if list >> PC & 1 == 1)
}

fn jumps(op: &Op) -> bool {
    loads_pc(op) || matches!(op, Op::Branch { .. } | Op::Call { .. } | Op::Jump { .. })
}

fn sets_flags(op: &Op, in_it: bool) -> bool {
    let (Op::Alu { flags, .. } | Op::Compute { flags, .. }) = *op else {
        return matches!(op, Op::WriteSpecial { .. });
    };
    flags == SetFlags::Yes || flags == SetFlags::OutsideIt && !in_it
}

/// Whether the rest of the IT block ends in a jump on the flags as they are now.
fn ends_in_jump(image: &Image, moment: &Moment) -> bool {
    let (mut pc, mut inst) = (moment.pc, moment.inst);
    for _ in moment.it.trailing_zeros()..3 {
        pc += u32::from(inst.size);
        match image.fetch(pc) {
            Some(next) if !sets_flags(&inst.op, true) => inst = next,
            _ => return false,
        }
    }
    jumps(&inst.op)
}

impl<'a> Dependence<'a> {
    /// `secret` is one row of inputs with the secret bits set. `marks` are the addresses of the
    /// declassifications. Findings count during the recorded `cycles`.
    pub fn new(image: &'a Image, secret: &Inputs, marks: &[u32], cycles: Range<u32>) -> Self {
        let mut shadow = Shadow::new(image);
        for (register, &taint) in secret.registers.iter().enumerate().take(PC.into()) {
            shadow.set_register(register as Reg, &Word::splat(taint), &Word::splat(u32::MAX));
        }
        for &(address, bytes) in &secret.memory {
            for (at, &byte) in (address..).zip(bytes).filter(|(_, byte)| **byte != 0) {
                (0..LANES).for_each(|lane| shadow.ram.write(lane, at, 1, byte.into()));
            }
        }
        let halfwords = image.flash_size as usize / 2;
        Dependence {
            image,
            shadow,
            cycles,
            marks: marks.iter().map(|&pc| Mark { pc, counts: [0; LANES], bytes: 0 }).collect(),
            sites: Vec::new(),
            slots: vec![0; halfwords * CAUSES.len()],
            executed: vec![false; halfwords],
            calls: std::array::from_fn(|_| Vec::new()),
            released: [0; LANES],
            comparisons: Word::ZERO,
        }
    }

    fn halfword(&self, pc: u32) -> usize {
        (pc - self.image.flash_base) as usize / 2
    }

    /// Notes what an observer of `cause` would see in the `chosen` lanes.
    #[inline(always)]
    fn observe(&mut self, moment: &Moment, cause: usize, chosen: &Chosen, seen: &Row) {
        let slot = self.halfword(moment.pc) * CAUSES.len() + cause;
        if self.slots[slot] == 0 {
            self.sites.push(Site::new(moment.pc, cause));
            self.slots[slot] = self.sites.len() as u32;
        }
        let site = &mut self.sites[self.slots[slot] as usize - 1];
        let tainted = site.observe(chosen, chosen.lanes & moment.within(&self.cycles), seen);
        if tainted == 0 {
            return;
        }
        let finding = &mut site.finding;
        if matches!(cause, CONDITION | CONDITIONAL_COST) && moment.it != 0 {
            finding.comparison = self.comparisons[leader(tainted)];
        }
        if finding.chains.len() < MAX_CHAINS {
            let chain = || self.calls[leader(tainted)].iter().map(|call| call.0);
            if !finding.chains.iter().any(|known| chain().eq(known.iter().copied())) {
                finding.chains.push(chain().collect());
            }
        }
    }

    /// Observes an instruction that an IT block makes conditional.
    #[inline(always)]
    fn conditional(&mut self, moment: &Moment, passing: Lanes, accesses: bool) {
        let (inst, jumps) = (moment.inst, jumps(&moment.inst.op));
        let one_cycle = match inst.op {
            Op::Compute { function: Function::Divide { .. }, .. } => false,
            Op::Alu { .. } | Op::Compute { .. } | Op::Nop => !inst.stalls_next,
            Op::Store { address, status, .. } => address.m == NONE && status == NONE,
            _ => false,
        };
        for (cause, applies) in [
            (CONDITION, jumps),
            (CONDITIONAL_COST, !jumps && !one_cycle),
            (CONDITIONAL_ACCESS, !jumps && accesses),
        ] {
            if applies {
                let seen = Row { value: ones(passing), taint: self.shadow.decides(moment.it >> 4) };
                self.observe(moment, cause, &Chosen::new(moment.lanes), &seen);
            }
        }
    }

    /// Observes the instruction in the lanes that execute it.
    #[inline(always)]
    fn executing(&mut self, moment: &Moment, chosen: &Chosen, access: Option<&(Span, Word)>) {
        let (op, shadow) = (&moment.inst.op, &self.shadow);
        match *op {
            Op::Branch { condition, .. } if condition != ALWAYS => {
                let value = ones(moment.state.registers.passing(condition));
                let decides = shadow.decides(condition);
                let taint = Word::each(|lane| decides[lane] & 1);
                self.observe(moment, CONDITION, chosen, &Row { value, taint });
            }
            Op::CompareBranch { n, .. } => {
                let tested = shadow.register(moment, n);
                let seen = Row::each(|lane| Bits {
                    value: (tested.value[lane] == 0).into(),
                    taint: tested.at(lane).may_be_zero_or_not().into(),
                });
                self.observe(moment, CONDITION, chosen, &seen);
            }
            Op::Compute { function: Function::Divide { signed }, n, m, .. } => {
                let (n, m) = (shadow.register(moment, n), shadow.register(moment, m));
                let seen = Row::each(|lane| Bits {
                    value: division_cycles(n.value[lane], m.value[lane], signed),
                    taint: n.taint[lane] | m.taint[lane],
                });
                self.observe(moment, DIVISION, chosen, &seen);
            }
            _ => {}
        }
        if let Some((span, taint)) = access {
            self.observe(moment, INDEX, chosen, &Row { value: span.starts, taint: *taint });
            let single = !matches!(op, Op::Dual { .. } | Op::Multiple { .. });
            if single && span.bytes > 1 && Timing::of(self.image.core).unaligned {
                let seen = Row::each(|lane| Bits {
                    value: unaligned_cycles(span.starts[lane], span.bytes),
                    taint: taint[lane] & (span.bytes - 1),
                });
                self.observe(moment, ALIGNMENT, chosen, &seen);
            }
        }
        if loads_pc(op) || matches!(op, Op::Jump { .. }) {
            let targets = self.targets(moment, chosen.lanes, access);
            self.observe(moment, TARGET, chosen, &targets);
            for lane in members(chosen.lanes) {
                self.calls[lane].pop_if(|call| call.1 == targets.value[lane] & !1);
            }
        }
        if matches!(op, Op::Call { .. } | Op::Jump { link: true, .. }) {
            for lane in members(chosen.lanes) {
                if self.calls[lane].len() < MAX_DEPTH {
                    self.calls[lane].push((moment.pc, moment.pc + u32::from(moment.inst.size)));
                }
            }
        }
    }

    /// Where a jump through a register or memory goes; for a table branch, the table's entry.
    fn targets(&self, moment: &Moment, lanes: Lanes, access: Option<&(Span, Word)>) -> Row {
        if let Op::Jump { m, .. } = moment.inst.op {
            return self.shadow.register(moment, m);
        }
        let (mut targets, Some((span, address))) = (Row::ZERO, access) else { return Row::ZERO };
        for lane in members(lanes) {
            let (size, mut bytes) = (span.bytes.min(4), [0; 4]);
            let at = span.starts[lane].wrapping_add(span.bytes - size);
            moment.memory.read(self.image, lane, at, &mut bytes[..size as usize]);
            let taint = self.shadow.ram.read(lane, at, size) | all(address[lane] != 0);
            targets.set(lane, Bits { value: u32::from_le_bytes(bytes), taint });
        }
        targets
    }

    /// A mark is a move of a register to itself, or a comparison of an address with a size.
    fn declassify(&mut self, moment: &Moment, index: usize, lane: usize) {
        let (mark, released) = (&mut self.marks[index], &mut self.released[lane]);
        mark.counts[lane] += 1;
        match moment.inst.op {
            Op::Alu { d: NONE, n, operand: Operand::Shifted { m, .. }, .. } => {
                let (start, size) = (moment.register(n)[lane], moment.register(m)[lane]);
                mark.bytes = mark.bytes.max(size);
                if self.image.in_ram(start, size).is_some() {
                    for at in start..start + size {
                        let mut byte = [0];
                        moment.memory.read(self.image, lane, at, &mut byte);
                        *released = absorb(*released, byte[0].into());
                        self.shadow.ram.write(lane, at, 1, 0);
                    }
                }
            }
            Op::Alu { d, .. } => {
                *released = absorb(*released, moment.register(d)[lane]);
                self.shadow.set_register(d, &Word::ZERO, &Word::mask(1 << lane));
            }
            _ => {}
        }
    }

    /// What the run showed, once it has ended.
    pub fn finish(self) -> Report {
        let findings = self.sites.into_iter().filter_map(|site| site.finish(&self.released));
        let addresses = (self.image.flash_base..).step_by(2).zip(self.executed);
        let most = |mark: &Mark| mark.counts.into_iter().max().unwrap_or(0);
        let marks = self.marks.iter().map(|mark| (mark.pc, most(mark), mark.bytes));
        Report {
            findings: findings.collect(),
            executed: addresses.filter_map(|(pc, executed)| executed.then_some(pc)).collect(),
            declassified: marks.filter(|mark| mark.1 > 0).collect(),
        }
    }
}

/// One in `lanes`, zero elsewhere.
#[inline(always)]
fn ones(lanes: Lanes) -> Word {
    let mask = Word::mask(lanes);
    Word::each(|lane| mask[lane] & 1)
}

impl Inspector for Dependence<'_> {
    fn before(&mut self, moment: &Moment) {
        follow(self, moment);
    }
}

leaklab_simd::multiversion! {
    [TIER]
    fn follow(tracker: &mut Dependence, moment: &Moment) {
        let (passing, halfword) = (Chosen::new(moment.passing()), tracker.halfword(moment.pc));
        tracker.executed[halfword] |= passing.lanes != 0;
        let access = match moment.span() {
            Some(span) => Some(&(span, tracker.shadow.address(moment))),
            None => None,
        };
        if moment.it != 0 {
            tracker.conditional(moment, passing.lanes, access.is_some());
        }
        tracker.executing(moment, &passing, access);
        if sets_flags(&moment.inst.op, moment.it != 0) {
            tracker.comparisons.blend(&Word::splat(moment.pc), &passing.mask);
        }
        let (forced, followed);
        // A block that ends in a jump is reported as a branch, and is followed no further than one.
        let step = if moment.it != 0 && !ends_in_jump(tracker.image, moment) {
            forced = tracker.shadow.decides(moment.it >> 4);
            followed = Chosen::new(passing.lanes | moment.lanes & lanes_where(|i| forced[i] != 0));
            Step { moment, chosen: &followed, forced: &forced }
        } else {
            Step { moment, chosen: &passing, forced: &Word::ZERO }
        };
        tracker.shadow.step(&step, access);
        if let Some(index) = tracker.marks.iter().position(|mark| mark.pc == moment.pc) {
            members(passing.lanes).for_each(|lane| tracker.declassify(moment, index, lane));
        }
    }
}
