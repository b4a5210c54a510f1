//! Arithmetic on words of which some bits depend on a secret.
//!
//! Every rule keeps one promise: whatever values the tainted bits of the operands take, the
//! untainted bits of the result stay as they are.

use crate::inst::Shift;
use crate::lanes::{LANES, Word};

#[derive(Clone, Copy)]
pub struct Bits {
    pub value: u32,
    pub taint: u32,
}

/// [`Bits`] in every lane. The rules have no branches, so that a loop over the lanes vectorises.
#[derive(Clone, Copy)]
pub struct Row {
    pub value: Word,
    pub taint: Word,
}

impl Row {
    pub const ZERO: Row = Row { value: Word::ZERO, taint: Word::ZERO };

    #[inline(always)]
    pub fn each(mut bits: impl FnMut(usize) -> Bits) -> Row {
        let mut row = Row::ZERO;
        for lane in 0..LANES {
            row.set(lane, bits(lane));
        }
        row
    }

    #[inline(always)]
    pub fn at(&self, lane: usize) -> Bits {
        Bits { value: self.value[lane], taint: self.taint[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, bits: Bits) {
        (self.value[lane], self.taint[lane]) = (bits.value, bits.taint);
    }
}

/// All ones if `yes`.
#[inline(always)]
pub fn all(yes: bool) -> u32 {
    u32::from(yes).wrapping_neg()
}

/// As `saturating_mul`, which does not vectorise.
#[inline(always)]
fn saturating_product(a: u32, b: u32) -> u32 {
    let (small, large) = (a.min(b), a.max(b));
    let high =
        small.wrapping_mul(large >> 16).wrapping_add(small.wrapping_mul(large & 0xFFFF) >> 16);
    a.wrapping_mul(b) | all((small | high) >> 16 != 0)
}

impl Bits {
    #[inline(always)]
    pub fn known(value: u32) -> Bits {
        Bits { value, taint: 0 }
    }

    #[inline(always)]
    fn least(self) -> u32 {
        self.value & !self.taint
    }

    #[inline(always)]
    fn most(self) -> u32 {
        self.value | self.taint
    }

    /// Applies a function that only moves, copies and clears bits.
    #[inline(always)]
    pub fn moved(self, rearrange: impl Fn(u32) -> u32) -> Bits {
        Bits { value: rearrange(self.value), taint: rearrange(self.taint) }
    }

    #[inline(always)]
    pub fn not(self) -> Bits {
        Bits { value: !self.value, ..self }
    }

    #[inline(always)]
    pub fn and(self, other: Bits) -> Bits {
        let taint = (self.taint | other.taint) & self.most() & other.most();
        Bits { value: self.value & other.value, taint }
    }

    #[inline(always)]
    pub fn or(self, other: Bits) -> Bits {
        self.not().and(other.not()).not()
    }

    #[inline(always)]
    pub fn xor(self, other: Bits) -> Bits {
        Bits { value: self.value ^ other.value, taint: self.taint | other.taint }
    }

    /// The sum, and whether its carry is tainted. Carries grow with the operands, so one that is
    /// the same for the least and the most that they can be is fixed.
    #[inline(always)]
    pub fn add_with_carry(self, other: Bits, carry: Bits) -> (Bits, bool) {
        let sum = |a: u32, b: u32, carry: u32| {
            let sum = a.wrapping_add(b).wrapping_add(carry);
            (sum, (a & b | (a | b) & !sum) >> 31)
        };
        let least = sum(self.least(), other.least(), carry.least());
        let most = sum(self.most(), other.most(), carry.most());
        let taint = least.0 ^ most.0 | self.taint | other.taint;
        (Bits { value: sum(self.value, other.value, carry.value).0, taint }, least.1 != most.1)
    }

    #[inline(always)]
    pub fn plus(self, other: Bits) -> Bits {
        self.add_with_carry(other, Bits::known(0)).0
    }

    /// Tainted from the lowest bit that a tainted one can reach, up to the largest product.
    #[inline(always)]
    pub fn times(self, other: Bits) -> Bits {
        let lowest = |word: u32| word & word.wrapping_neg();
        let from = |a: Bits, b: Bits| lowest(a.taint).wrapping_mul(lowest(b.most())).wrapping_neg();
        let largest = saturating_product(self.most(), other.most());
        let up_to = [1, 2, 4, 8, 16].into_iter().fold(largest, |word, by| word | word >> by);
        let taint = (from(self, other) | from(other, self)) & up_to;
        Bits { value: self.value.wrapping_mul(other.value), taint }
    }

    /// Whether being zero depends on the secret.
    #[inline(always)]
    pub fn may_be_zero_or_not(self) -> bool {
        (self.taint != 0) & (self.least() == 0)
    }

    /// The shifted word, and whether the carry that leaves it is tainted.
    #[inline(always)]
    pub fn shifted(self, shift: Shift, amount: Bits, carry: Bits) -> (Bits, bool) {
        let apply = |word, carry| crate::execute::shift_lane(shift, word, amount.value, carry);
        let (value, (taint, out)) =
            (apply(self.value, carry.value).0, apply(self.taint, carry.taint));
        let unknown = amount.taint != 0;
        let taint = if unknown { all(self.most() != 0) } else { taint };
        (Bits { value, taint }, unknown | (out != 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untainted_bits_never_follow_tainted_ones() {
        let mut state = 0x9E37_79B9_7F4A_7C15u64;
        let mut next = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 32) as u32
        };
        let rules: [fn(Bits, Bits) -> Bits; 7] = [
            Bits::and,
            Bits::or,
            Bits::xor,
            Bits::plus,
            Bits::times,
            |a, b| a.add_with_carry(b.not(), Bits::known(1)).0,
            |a, b| a.shifted(Shift::Asr, b.moved(|word| word & 31), Bits::known(0)).0,
        ];
        for _ in 0..100_000 {
            let [(a, other_a), (b, other_b)] = [(); 2].map(|()| {
                let narrow = next() % 32;
                let (value, taint) = (next() >> narrow, (next() & next() & next()) >> narrow);
                (Bits { value, taint }, Bits::known(value ^ next() & taint))
            });
            assert_eq!(saturating_product(a.value, b.value), a.value.saturating_mul(b.value));
            for rule in rules {
                let result = rule(a, b);
                assert_eq!((result.value ^ rule(other_a, other_b).value) & !result.taint, 0);
            }
        }
    }
}
