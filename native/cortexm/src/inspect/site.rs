//! What an observer has seen at one instruction, over a run of twins.

use super::bits::Row;
use super::shadow_ram::Chosen;
use crate::lanes::{LANES, Lanes, Word, lanes_where, members};

const FIRST_TWINS: Lanes = Lanes::MAX / 3;

/// What is known of one cause at one instruction.
pub struct Finding {
    pub pc: u32,
    pub cause: usize,
    /// The most tainted executions inside the window in one run.
    pub count: u32,
    /// Whether there was a tainted execution outside the window.
    pub outside: bool,
    /// Whether twins were seen to differ here.
    pub differs: bool,
    /// The same, for twins that had declassified the same values.
    pub differs_unexplained: bool,
    /// The tainted bits of the observation, and a value that it had.
    pub bits: u32,
    pub example: u32,
    /// For an instruction in an IT block, the one that set the flags; otherwise zero.
    pub comparison: u32,
    /// Distinct stacks of calls that led here, outermost first.
    pub chains: Vec<Vec<u32>>,
}

pub struct Site {
    pub finding: Finding,
    /// Per lane: executions, tainted executions, and a hash of the observations.
    seen: Word,
    tainted: Word,
    digests: Word,
}

#[inline(always)]
pub fn absorb(digest: u32, value: u32) -> u32 {
    (digest.rotate_left(13) ^ value).wrapping_mul(0x9E37_79B1).wrapping_add(1)
}

impl Site {
    pub fn new(pc: u32, cause: usize) -> Site {
        let finding = Finding {
            pc,
            cause,
            count: 0,
            outside: false,
            differs: false,
            differs_unexplained: false,
            bits: 0,
            example: 0,
            comparison: 0,
            chains: Vec::new(),
        };
        Site { finding, seen: Word::ZERO, tainted: Word::ZERO, digests: Word::ZERO }
    }

    /// Notes one execution in the `chosen` lanes, of which those `inside` the window count. Gives
    /// the ones among them that are tainted.
    #[inline(always)]
    pub fn observe(&mut self, chosen: &Chosen, inside: Lanes, seen: &Row) -> Lanes {
        let finding = &mut self.finding;
        let mask = if inside == chosen.lanes { &chosen.mask } else { &Word::mask(inside) };
        self.seen = Word::each(|lane| self.seen[lane] + (mask[lane] & 1));
        self.digests.blend(&Word::each(|lane| absorb(self.digests[lane], seen.value[lane])), mask);
        if !seen.taint.any() {
            return 0;
        }
        let tainted = chosen.lanes & lanes_where(|lane| seen.taint[lane] != 0);
        finding.outside |= tainted & !inside != 0;
        let tainted = tainted & inside;
        if tainted == 0 {
            return 0;
        }
        self.tainted = Word::each(|i| self.tainted[i] + u32::from(seen.taint[i] & mask[i] != 0));
        finding.bits |= seen.taint.differences(0, mask);
        finding.example = seen.value[tainted.ilog2() as usize];
        let twins = inside & inside >> 1 & (tainted | tainted >> 1) & FIRST_TWINS;
        finding.differs =
            finding.differs || members(twins).any(|lane| seen.value[lane] != seen.value[lane + 1]);
        tainted
    }

    /// The finding, unless it is empty. `released` has a hash of what each lane declassified.
    pub fn finish(self, released: &[u32; LANES]) -> Option<Finding> {
        let Site { mut finding, seen, tainted, digests } = self;
        finding.count = tainted.0.into_iter().max().unwrap_or(0);
        for (a, b) in (0..LANES).step_by(2).map(|lane| (lane, lane + 1)) {
            if digests[a] != digests[b] {
                finding.differs |= seen[a] == seen[b] && tainted[a] + tainted[b] > 0;
                finding.differs_unexplained |= released[a] == released[b];
            }
        }
        (finding.count > 0 || finding.outside || finding.differs_unexplained).then_some(finding)
    }
}
