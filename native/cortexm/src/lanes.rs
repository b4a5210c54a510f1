//! One value per lane. The loops here are shaped so that the compiler vectorises them.

use std::ops::{Index, IndexMut};

/// How many runs share one instruction stream.
pub const LANES: usize = 64;

/// A set of lanes, one bit each.
pub type Lanes = u64;

#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Word(pub [u32; LANES]);

impl Word {
    pub const ZERO: Word = Word([0; LANES]);

    #[inline(always)]
    pub fn splat(value: u32) -> Word {
        Word([value; LANES])
    }

    #[inline(always)]
    pub fn each(mut value: impl FnMut(usize) -> u32) -> Word {
        let mut word = Word::ZERO;
        for lane in 0..LANES {
            word.0[lane] = value(lane);
        }
        word
    }

    /// All ones in `lanes`, zero elsewhere.
    #[inline(always)]
    pub fn mask(lanes: Lanes) -> Word {
        let mut word = Word::ZERO;
        for (half, bits) in [lanes as u32, (lanes >> 32) as u32].into_iter().enumerate() {
            for i in 0..32 {
                word.0[32 * half + i] = if bits & (1 << i) != 0 { u32::MAX } else { 0 };
            }
        }
        word
    }

    /// Takes `new` where `mask` is set.
    #[inline(always)]
    pub fn blend(&mut self, new: &Word, mask: &Word) {
        for lane in 0..LANES {
            self.0[lane] ^= (self.0[lane] ^ new.0[lane]) & mask.0[lane];
        }
    }

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |bits, value| bits | value) != 0
    }

    /// The bits in which some lane under `mask` differs from `value`.
    #[inline(always)]
    pub fn differences(&self, value: u32, mask: &Word) -> u32 {
        (0..LANES).fold(0, |bits, lane| bits | (self.0[lane] ^ value) & mask.0[lane])
    }
}

impl Index<usize> for Word {
    type Output = u32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &u32 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Word {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut u32 {
        &mut self.0[lane]
    }
}

/// The lanes for which `test` holds.
#[inline(always)]
pub fn lanes_where(test: impl Fn(usize) -> bool) -> Lanes {
    let (mut low, mut high) = (0u32, 0u32);
    for i in 0..32 {
        low |= u32::from(test(i)) << i;
        high |= u32::from(test(32 + i)) << i;
    }
    Lanes::from(high) << 32 | Lanes::from(low)
}

/// The first `count` lanes.
pub fn first_lanes(count: usize) -> Lanes {
    if count >= LANES { Lanes::MAX } else { (1 << count) - 1 }
}

/// The lowest lane of a set that is not empty.
#[inline(always)]
pub fn leader(lanes: Lanes) -> usize {
    lanes.trailing_zeros() as usize % LANES
}

/// The members of a set, lowest first.
#[inline(always)]
pub fn members(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| leader(lanes));
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

/// A count per lane that costs one addition while the same lanes keep ticking.
#[derive(Clone)]
pub struct Counter {
    settled: Word,
    lanes: Lanes,
    pending: u32,
}

impl Counter {
    pub const ZERO: Counter = Counter { settled: Word::ZERO, lanes: 0, pending: 0 };

    #[inline(always)]
    pub fn add(&mut self, lanes: Lanes, count: u32) {
        if lanes != self.lanes {
            self.settle();
            self.lanes = lanes;
        }
        self.pending += count;
    }

    fn settle(&mut self) {
        settle(&mut self.settled, self.lanes, std::mem::take(&mut self.pending));
    }

    pub fn totals(&mut self) -> &Word {
        self.settle();
        &self.settled
    }

    pub fn get(&self, lane: usize) -> u32 {
        self.settled[lane] + if self.lanes >> lane & 1 == 1 { self.pending } else { 0 }
    }
}

leaklab_simd::multiversion! {
    [TIER] #[inline(never)] fn settle(totals: &mut Word, lanes: Lanes, count: u32) {
        let mask = Word::mask(lanes);
        *totals = Word::each(|lane| totals[lane] + (count & mask[lane]));
    }
}
