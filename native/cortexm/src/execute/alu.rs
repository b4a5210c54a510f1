//! Addition, logic and the barrel shifter.

use super::Step;
use crate::inst::{Alu, Operand, Reg, Shift, with_shift};
use crate::lanes::Word;
use crate::observer::{Bus, Observer};

/// `value` shifted by 0 to 255 places, and the carry that leaves it.
#[inline(always)]
pub(crate) fn shift_lane(shift: Shift, value: u32, amount: u32, carry: u32) -> (u32, u32) {
    let left = |places: u32| if places < 32 { value << places } else { 0 };
    let right = |places: u32| if places < 32 { value >> places } else { 0 };
    let signed = |places: u32| (value as i32 >> places.min(31)) as u32;
    let last = amount.wrapping_sub(1);
    let (result, out) = match shift {
        Shift::Lsl => (left(amount), left(last) >> 31),
        Shift::Lsr => (right(amount), right(last) & 1),
        Shift::Asr => (signed(amount), signed(last) & 1),
        Shift::Ror => (value.rotate_right(amount), value.rotate_right(amount) >> 31),
        Shift::Rrx => (value >> 1 | carry << 31, value & 1),
    };
    (result, if amount == 0 { carry } else { out })
}

#[inline(always)]
fn shift_all(shift: Shift, value: &mut Word, amounts: &Word, carry: &mut Word) {
    with_shift!(shift, KIND => for i in 0..crate::lanes::LANES {
        (value[i], carry[i]) = shift_lane(KIND, value[i], amounts[i], carry[i]);
    });
}

impl<O: Observer, const ALL: bool> Step<'_, O, ALL> {
    #[inline(always)]
    pub(super) fn alu(&mut self, alu: Alu, d: Reg, n: Reg, operand: Operand, set_flags: bool) {
        // The second operand, and the shifter's carry if it gives one.
        let mut carry = None;
        let (first, mut y, shifter) = match operand {
            Operand::Imm { value, rotated } => {
                if rotated {
                    carry = Some(Word::splat(value >> 31));
                }
                (n, Word::splat(value), None)
            }
            Operand::Shifted { m, amount: 0, .. } => (n, *self.reg(m), None),
            Operand::Shifted { m, shift, .. } => (n, *self.reg(m), Some(shift)),
            Operand::ShiftedBy { m, shift, by } => (m, *self.reg(by), Some(shift)),
        };
        self.drive(Bus::A, first);
        self.observer.bus(Bus::B, &y, &self.mask);
        if let Some(shift) = shifter {
            let amounts = if let Operand::Shifted { amount, .. } = operand {
                Word::splat(amount.into())
            } else {
                let amounts = Word::each(|lane| y[lane] & 0xFF);
                y = *self.reg(first);
                amounts
            };
            shift_all(shift, &mut y, &amounts, carry.insert(self.state.registers.c));
        }

        let (flags, mask) = (&mut self.state.registers, &*self.mask);
        let x = &flags.r[usize::from(n)];
        let invert = |yes: bool| if yes { u32::MAX } else { 0 };
        let flip_y = invert(matches!(alu, Alu::Bic | Alu::Orn | Alu::Sub | Alu::Sbc));
        let result = match alu {
            Alu::And | Alu::Bic => Word::each(|i| x[i] & (y[i] ^ flip_y)),
            Alu::Orr | Alu::Orn => Word::each(|i| x[i] | (y[i] ^ flip_y)),
            Alu::Eor => Word::each(|i| x[i] ^ y[i]),
            _ => {
                let flip_x = invert(alu == Alu::Rsb);
                let use_carry = invert(matches!(alu, Alu::Adc | Alu::Sbc));
                let one = u32::from(matches!(alu, Alu::Sub | Alu::Rsb));
                let (a, b) = (|i| x[i] ^ flip_x, |i| y[i] ^ flip_y);
                let carry_in = |i| flags.c[i] & use_carry | one;
                let sum = Word::each(|i| a(i).wrapping_add(b(i)).wrapping_add(carry_in(i)));
                if set_flags {
                    carry = Some(Word::each(|i| (a(i) & b(i) | (a(i) | b(i)) & !sum[i]) >> 31));
                    flags.v.blend(&Word::each(|i| (a(i) ^ sum[i]) & (b(i) ^ sum[i])), mask);
                }
                sum
            }
        };
        if let (true, Some(carry)) = (set_flags, &carry) {
            flags.c.blend(carry, mask);
        }
        self.finish(d, &result, set_flags);
        self.cycles(self.lanes, 1);
    }

    /// Delivers a result to a register, and to the N and Z flags if asked.
    #[inline(always)]
    pub(super) fn finish(&mut self, d: Reg, result: &Word, set_flags: bool) {
        if set_flags {
            self.state.registers.n.blend(result, &self.mask);
            self.state.registers.z.blend(result, &self.mask);
        }
        self.observer.result(result, &self.mask);
        self.write(d, result);
    }
}
