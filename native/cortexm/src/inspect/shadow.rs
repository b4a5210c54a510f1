//! Which bits of each lane's registers and flags depend on a secret, from step to step.

use super::bits::{Bits, Row, all};
use super::shadow_ram::{Chosen, ShadowRam};
use super::{Moment, Span};
use crate::execute::extend;
use crate::image::Image;
use crate::inst::*;
use crate::lanes::{Word, members};

const N: u32 = 1;
const Z: u32 = 2;
const C: u32 = 4;
const V: u32 = 8;
/// The Q and GE flags together, and the special registers together. Neither is ever cleared.
const DSP: u32 = 16;
const SPECIAL: u32 = 32;

pub struct Shadow<'a> {
    pub ram: ShadowRam<'a>,
    registers: [Word; NONE as usize + 1],
    flags: Word,
}

/// An instruction, and the lanes in which it is followed.
pub struct Step<'a> {
    pub moment: &'a Moment<'a>,
    pub chosen: &'a Chosen,
    /// All ones where the secret decides whether it executes: all that it would write is then
    /// tainted, whether it does or not.
    pub forced: &'a Word,
}

impl<'a> Shadow<'a> {
    pub fn new(image: &'a Image) -> Self {
        Shadow { ram: ShadowRam::new(image), registers: [Word::ZERO; _], flags: Word::ZERO }
    }

    #[inline(always)]
    pub fn set_register(&mut self, register: Reg, taint: &Word, mask: &Word) {
        if register != NONE {
            self.registers[usize::from(register)].blend(taint, mask);
        }
    }

    #[inline(always)]
    fn taint(&self, register: Reg) -> &Word {
        &self.registers[usize::from(register)]
    }

    #[inline(always)]
    pub fn register(&self, moment: &Moment, register: Reg) -> Row {
        Row { value: *moment.register(register), taint: *self.taint(register) }
    }

    /// All ones where the outcome of a condition code depends on the secret.
    #[inline(always)]
    pub fn decides(&self, condition: u8) -> Word {
        self.any_of([Z, C, N, V, C | Z, N | V, N | V | Z, 0][usize::from(condition >> 1)])
    }

    #[inline(always)]
    fn any_of(&self, flags: u32) -> Word {
        Word::each(|lane| all(self.flags[lane] & flags != 0))
    }

    /// Gives the `flags` the taint that they have in `tainted`.
    #[inline(always)]
    fn set_flags(&mut self, step: &Step, flags: u32, tainted: &Word) {
        self.flags.blend(tainted, &Word::each(|lane| flags & step.chosen.mask[lane]));
    }

    /// Taints the `flags` where `taint` has any bit.
    #[inline(always)]
    fn add_flags(&mut self, step: &Step, flags: u32, taint: &Word) {
        let tainted = Word::each(|lane| self.flags[lane] | all(taint[lane] != 0));
        self.set_flags(step, flags, &tainted);
    }

    /// Sets a register that the instruction writes.
    #[inline(always)]
    fn write(&mut self, step: &Step, register: Reg, taint: &Word) {
        let taint = Word::each(|lane| taint[lane] | step.forced[lane]);
        self.set_register(register, &taint, &step.chosen.mask);
    }

    /// The taint of the sum in `address`, which is also its base register's after a writeback.
    #[inline(always)]
    fn indexed(&self, moment: &Moment, address: Address) -> Word {
        let (base, index) = (self.taint(address.n), self.taint(address.m));
        if Word::each(|lane| base[lane] | index[lane]).any() {
            let (base, index) =
                (self.register(moment, address.n), self.register(moment, address.m));
            let index = |lane| index.at(lane).moved(|word| word << address.shift);
            let offset = Bits::known(address.offset);
            return Word::each(|lane| base.at(lane).plus(index(lane)).plus(offset).taint);
        }
        Word::ZERO
    }

    /// The bits of the instruction's memory addresses that depend on the secret.
    #[inline(always)]
    pub fn address(&self, moment: &Moment) -> Word {
        let (address, several) = match moment.inst.op {
            Op::Load { address, .. }
            | Op::Store { address, .. }
            | Op::TableBranch { address, .. } => (address, false),
            Op::Dual { address, .. } => (address, true),
            Op::Multiple { n, .. } => return spread(self.taint(n)),
            _ => return Word::ZERO,
        };
        let first = match address.indexing {
            Indexing::Post => *self.taint(address.n),
            _ => self.indexed(moment, address),
        };
        if several { spread(&first) } else { first }
    }

    /// Follows an instruction. `access` is its span with the taint of its addresses, if it has one.
    #[inline(always)]
    pub fn step(&mut self, step: &Step, access: Option<&(Span, Word)>) {
        let it = step.moment.it;
        let sets = |flags| flags == SetFlags::Yes || flags == SetFlags::OutsideIt && it == 0;
        match step.moment.inst.op {
            Op::Alu { alu, d, n, operand, flags } => {
                let (result, given, tainted) = self.alu(step.moment, alu, n, operand);
                self.write(step, d, &result.taint);
                if sets(flags) {
                    self.compare(step, &result, given, &tainted);
                }
            }
            Op::Compute { function, d, high, n, m, a, flags } => {
                let taint = self.compute(step, function, [n, m, a, high]);
                self.write(step, d, &taint);
                self.write(step, high, &taint);
                if sets(flags) {
                    self.compare(step, &Row { value: Word::ZERO, taint }, 0, &Word::ZERO);
                }
            }
            Op::Load { .. } | Op::Store { .. } | Op::Dual { .. } | Op::Multiple { .. } => {
                let (span, address) = access.expect("a transfer has a span");
                self.transfer(step, span, address);
            }
            Op::Call { .. } | Op::Jump { link: true, .. } => {
                self.set_register(LR, &Word::ZERO, &step.chosen.mask);
            }
            Op::ReadSpecial { d, special } => {
                let taint = match special {
                    Special::Status { .. } => self.any_of(!SPECIAL),
                    Special::Stack => Word::each(|lane| all(self.taint(SP)[lane] != 0)),
                    _ => self.any_of(SPECIAL),
                };
                self.write(step, d, &taint);
            }
            Op::WriteSpecial { n, special } => {
                let taint = Word::each(|lane| self.taint(n)[lane] | step.forced[lane]);
                match special {
                    Special::Stack => self.write(step, SP, &taint),
                    Special::Status { .. } => self.add_flags(step, N | Z | C | V | DSP, &taint),
                    _ => self.add_flags(step, SPECIAL, &taint),
                }
            }
            _ => {}
        }
    }

    /// Sets N and Z from `result`, and the `given` ones of C and V from `tainted`.
    #[inline(always)]
    fn compare(&mut self, step: &Step, result: &Row, given: u32, tainted: &Word) {
        let flags = Word::each(|lane| {
            let bits = result.at(lane);
            let own = N & all(bits.taint >> 31 != 0) | Z & all(bits.may_be_zero_or_not());
            own | tainted[lane] | step.forced[lane]
        });
        self.set_flags(step, N | Z | given, &flags);
    }

    /// The second operand, whether the shifter gives a carry, and C where that is tainted.
    #[inline(always)]
    fn operand(&self, moment: &Moment, operand: Operand, carry: &Row) -> (Row, bool, Word) {
        let known = |value| Row { value: Word::splat(value), taint: Word::ZERO };
        let (m, shift, amount) = match operand {
            Operand::Imm { value, rotated } => return (known(value), rotated, Word::ZERO),
            Operand::Shifted { m, amount: 0, .. } => {
                return (self.register(moment, m), false, Word::ZERO);
            }
            Operand::Shifted { m, shift, amount } => (m, shift, known(amount.into())),
            Operand::ShiftedBy { m, shift, by } => {
                let by = self.register(moment, by);
                (m, shift, Row::each(|lane| by.at(lane).moved(|word| word & 0xFF)))
            }
        };
        let (word, mut out) = (self.register(moment, m), Word::ZERO);
        let shifted = with_shift!(shift, KIND => Row::each(#[inline(always)] |lane| {
            let (bits, tainted) = word.at(lane).shifted(KIND, amount.at(lane), carry.at(lane));
            out[lane] = C & all(tainted);
            bits
        }));
        (shifted, true, out)
    }

    /// The result, which of C and V the operation gives, and which of them are tainted.
    #[inline(always)]
    fn alu(&self, moment: &Moment, alu: Alu, n: Reg, operand: Operand) -> (Row, u32, Word) {
        let taint = Word::each(|lane| u32::from(self.flags[lane] & C != 0));
        let mut carry = Row { value: moment.state.registers.c, taint };
        let (mut y, shifts, mut flags) = self.operand(moment, operand, &carry);
        let mut x = self.register(moment, n);
        let twice = matches!(operand, Operand::Shifted { m, amount: 0, .. } if m == n);
        if twice && !matches!(alu, Alu::And | Alu::Orr | Alu::Add | Alu::Adc) {
            (x.taint, y.taint) = (Word::ZERO, Word::ZERO); // the register cancels itself
        }
        match alu {
            Alu::Bic | Alu::Orn | Alu::Sub | Alu::Sbc => y = Row::each(|lane| y.at(lane).not()),
            Alu::Rsb => x = Row::each(|lane| x.at(lane).not()),
            _ => {}
        }
        let logical = |result| (result, C & all(shifts), flags);
        match alu {
            Alu::And | Alu::Bic => return logical(Row::each(|lane| x.at(lane).and(y.at(lane)))),
            Alu::Orr | Alu::Orn => return logical(Row::each(|lane| x.at(lane).or(y.at(lane)))),
            Alu::Eor => return logical(Row::each(|lane| x.at(lane).xor(y.at(lane)))),
            Alu::Add => carry = Row::ZERO,
            Alu::Sub | Alu::Rsb => carry = Row { value: Word::splat(1), taint: Word::ZERO },
            Alu::Adc | Alu::Sbc => {}
        }
        let sum = Row::each(
            #[inline(always)]
            |lane| {
                let (sum, out) = x.at(lane).add_with_carry(y.at(lane), carry.at(lane));
                flags[lane] = C & all(out) | V & all(sum.taint >> 31 != 0);
                sum
            },
        );
        (sum, C | V, flags)
    }

    /// Bit moves and short products are followed bit by bit; the rest taint their whole result.
    #[inline(always)]
    fn compute(&mut self, step: &Step, function: Function, [n, m, a, high]: [Reg; 4]) -> Word {
        use Function::*;
        let high = self.taint(if a == NONE { NONE } else { high });
        let moment = step.moment;
        let (n, m, a) =
            (self.register(moment, n), self.register(moment, m), self.register(moment, a));
        let any = Word::each(|i| all(n.taint[i] | m.taint[i] | a.taint[i] | high[i] != 0));
        match function {
            Multiply { subtract } => Word::each(
                #[inline(always)]
                |i| {
                    let start = a.at(i).xor(Bits::known(all(subtract)));
                    start.plus(n.at(i).times(m.at(i))).taint
                },
            ),
            Extend { width, signed, rotate } => {
                let part =
                    |word: u32| extend(word.rotate_right(rotate.into()), 8 * width as u32, signed);
                Word::each(|i| n.at(i).plus(m.at(i).moved(part)).taint)
            }
            Extract { signed, low, bits } => {
                Word::each(|i| extend(n.taint[i] >> low, bits.into(), signed))
            }
            Insert { low, bits } => {
                let field = extend(u32::MAX, bits.into(), false) << low;
                Word::each(|i| n.taint[i] & !field | m.taint[i] << low & field)
            }
            MoveTop { .. } => Word::each(|i| n.taint[i] & 0xFFFF),
            Pack { top: false, amount } => {
                Word::each(|i| n.taint[i] & 0xFFFF | m.taint[i] << amount & 0xFFFF_0000)
            }
            Rev => Word::each(|i| m.taint[i].swap_bytes()),
            Rev16 => Word::each(|i| m.taint[i].swap_bytes().rotate_right(16)),
            Revsh => Word::each(|i| (m.taint[i].swap_bytes() as i32 >> 16) as u32),
            Rbit => Word::each(|i| m.taint[i].reverse_bits()),
            Clz => Word::each(|i| any[i] & 0x3F),
            Select => Word::each(|i| all(self.flags[i] & DSP != 0) | n.taint[i] | m.taint[i]),
            MultiplyLong { .. } | Umaal | Divide { .. } | Pack { .. } => any,
            _ => {
                self.add_flags(step, DSP, &Word::each(|i| any[i] | step.forced[i]));
                any
            }
        }
    }

    #[inline(always)]
    fn transfer(&mut self, step: &Step, span: &Span, address: &Word) {
        let op = step.moment.inst.op;
        let extra = Word::each(|lane| step.forced[lane] | all(address[lane] != 0));
        let writeback = match op {
            Op::Load { address, .. } | Op::Store { address, .. } | Op::Dual { address, .. }
                if address.indexing != Indexing::Offset =>
            {
                Some((address.n, self.indexed(step.moment, address)))
            }
            Op::Multiple { n, writeback: true, .. } => Some((n, *address)),
            _ => None,
        };
        let (named, list, signed) = match op {
            Op::Load { t, signed, .. } => ([Some(t), None], 0, signed),
            Op::Store { t, .. } => ([Some(t), None], 0, false),
            Op::Dual { t, t2, .. } => ([Some(t), Some(t2)], 0, false),
            Op::Multiple { list, .. } => ([None, None], list, false),
            _ => return,
        };
        let (mut at, bytes) = (span.starts, span.bytes.min(4));
        for t in named.into_iter().flatten().chain(members(list.into()).map(|t| t as Reg)) {
            if span.store {
                let taint = Word::each(|lane| self.taint(t)[lane] | extra[lane]);
                self.ram.write_all(step.chosen, &at, bytes, &taint);
            } else {
                let read = self.ram.read_all(step.chosen, &at, bytes);
                let taint = Word::each(|lane| extend(read[lane] | extra[lane], 8 * bytes, signed));
                self.write(step, t, &taint);
            }
            at = Word::each(|lane| at[lane].wrapping_add(bytes));
        }
        if let Op::Store { status, .. } = op {
            self.write(step, status, &Word::ZERO);
        }
        if let Some((base, moved)) = writeback {
            self.write(step, base, &moved);
        }
    }
}

/// Later words of a transfer lie higher, and a carry can reach any bit above.
#[inline(always)]
fn spread(taint: &Word) -> Word {
    Word::each(|lane| taint[lane] | taint[lane].wrapping_neg())
}
