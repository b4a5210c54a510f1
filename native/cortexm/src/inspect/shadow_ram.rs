//! Which bits of each lane's RAM depend on a secret. Flash has none.

use crate::image::Image;
use crate::lanes::{LANES, Lanes, Word, leader, members};

/// The lanes that something is done in, as a set and as a mask.
pub struct Chosen {
    pub lanes: Lanes,
    pub mask: Word,
}

impl Chosen {
    #[inline(always)]
    pub fn new(lanes: Lanes) -> Chosen {
        Chosen {
            lanes,
            mask: if lanes == Lanes::MAX { Word::splat(!0) } else { Word::mask(lanes) },
        }
    }
}

pub struct ShadowRam<'a> {
    image: &'a Image,
    /// Word by word, each with all its lanes.
    cells: Vec<u32>,
}

impl<'a> ShadowRam<'a> {
    pub fn new(image: &'a Image) -> Self {
        ShadowRam { image, cells: vec![0; image.ram.len() * LANES] }
    }

    /// The taint of one to four bytes.
    #[inline(always)]
    pub fn read(&self, lane: usize, address: u32, bytes: u32) -> u32 {
        let Some(start) = self.image.in_ram(address, bytes) else { return 0 };
        let cell = |at: u32| self.cells[at as usize / 4 * LANES + lane];
        let both = u64::from(cell(start + bytes - 1)) << 32 | u64::from(cell(start));
        (both >> (8 * (start & 3))) as u32 & u32::MAX >> (32 - 8 * bytes)
    }

    #[inline(always)]
    pub fn write(&mut self, lane: usize, address: u32, bytes: u32, taint: u32) {
        let Some(start) = self.image.in_ram(address, bytes) else { return };
        for (at, byte) in (start..start + bytes).zip(taint.to_le_bytes()) {
            let (cell, shift) = (&mut self.cells[at as usize / 4 * LANES + lane], 8 * (at & 3));
            *cell = *cell & !(0xFF << shift) | u32::from(byte) << shift;
        }
    }

    /// The first cell and the shift, if all the lanes want the same bytes of one word of RAM.
    #[inline(always)]
    fn shared(&self, chosen: &Chosen, addresses: &Word, bytes: u32) -> Option<(usize, u32)> {
        let first = addresses[leader(chosen.lanes)];
        let start = self.image.in_ram(first, bytes)?;
        (start % 4 + bytes <= 4 && addresses.differences(first, &chosen.mask) == 0)
            .then_some((start as usize / 4 * LANES, 8 * (start % 4)))
    }

    #[inline(always)]
    pub fn read_all(&self, chosen: &Chosen, addresses: &Word, bytes: u32) -> Word {
        if let Some((first, shift)) = self.shared(chosen, addresses, bytes) {
            let cells = &self.cells[first..][..LANES];
            return Word::each(|lane| cells[lane] >> shift & u32::MAX >> (32 - 8 * bytes));
        }
        let mut taints = Word::ZERO;
        for lane in members(chosen.lanes) {
            taints[lane] = self.read(lane, addresses[lane], bytes);
        }
        taints
    }

    #[inline(always)]
    pub fn write_all(&mut self, chosen: &Chosen, addresses: &Word, bytes: u32, taints: &Word) {
        if let Some((first, shift)) = self.shared(chosen, addresses, bytes) {
            let field = u32::MAX >> (32 - 8 * bytes) << shift;
            for (lane, cell) in self.cells[first..][..LANES].iter_mut().enumerate() {
                *cell ^= (*cell ^ taints[lane] << shift) & field & chosen.mask[lane];
            }
            return;
        }
        for lane in members(chosen.lanes) {
            self.write(lane, addresses[lane], bytes, taints[lane]);
        }
    }
}
