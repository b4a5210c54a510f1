//! A data cache per lane, and an attacker who flushes some lines and later reloads them.

use std::ops::Range;

use super::{Inspector, Moment};
use crate::lanes::{LANES, Lanes, members};

const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Geometry {
    pub line_bytes: u32,
    pub sets: u32,
    pub ways: u32,
}

/// Set-associative, with least-recently-used replacement. Stores allocate as loads do.
struct Cache {
    geometry: Geometry,
    /// The numbers of the lines held, set by set, the most recently used first.
    lines: Vec<u32>,
}

impl Cache {
    fn set(&mut self, line: u32) -> &mut [u32] {
        let Geometry { sets, ways, .. } = self.geometry;
        &mut self.lines[(line % sets * ways) as usize..][..ways as usize]
    }

    fn touch(&mut self, line: u32) {
        let set = self.set(line);
        let way = set.iter().position(|&held| held == line).unwrap_or(set.len() - 1);
        set[..=way].rotate_right(1);
        set[0] = line;
    }

    /// Removes a line, and says whether it was there.
    fn flush(&mut self, line: u32) -> bool {
        let set = self.set(line);
        let Some(way) = set.iter().position(|&held| held == line) else { return false };
        set[way] = EMPTY;
        set[way..].rotate_left(1);
        true
    }
}

/// Probes whenever the window closes, and after every `interval` recorded cycles.
pub struct FlushReload {
    caches: Vec<Cache>,
    watched: Range<u32>,
    cycles: Range<u32>,
    interval: u32,
    due: [u32; LANES],
    open: Lanes,
    /// Per lane, probe after probe, whether each watched line was in the cache.
    hits: [Vec<bool>; LANES],
}

impl FlushReload {
    /// `watched` is in line numbers.
    pub fn new(geometry: Geometry, watched: Range<u32>, cycles: Range<u32>, interval: u32) -> Self {
        let lines = vec![EMPTY; (geometry.sets * geometry.ways) as usize];
        FlushReload {
            caches: (0..LANES).map(|_| Cache { geometry, lines: lines.clone() }).collect(),
            watched,
            due: [cycles.start.saturating_add(interval); LANES],
            cycles,
            interval,
            open: 0,
            hits: std::array::from_fn(|_| Vec::new()),
        }
    }

    fn probe(&mut self, lane: usize) {
        let cache = &mut self.caches[lane];
        self.hits[lane].extend(self.watched.clone().map(|line| cache.flush(line)));
    }

    /// Every lane's probes, once the run has ended.
    pub fn finish(mut self) -> [Vec<bool>; LANES] {
        members(self.open).for_each(|lane| self.probe(lane));
        self.hits
    }
}

impl Inspector for FlushReload {
    fn before(&mut self, moment: &Moment) {
        let (open, passing) = (moment.within(&self.cycles), moment.passing());
        members(self.open & moment.lanes & !open).for_each(|lane| self.probe(lane));
        self.open = self.open & !moment.lanes | open;
        let span = moment.span();
        for lane in members(open) {
            while moment.state.cycles.get(lane) >= self.due[lane] {
                self.due[lane] = self.due[lane].saturating_add(self.interval);
                self.probe(lane);
            }
            if let Some(span) = span.as_ref().filter(|_| passing >> lane & 1 == 1) {
                let (cache, start) = (&mut self.caches[lane], span.starts[lane]);
                let (size, last) = (cache.geometry.line_bytes, span.bytes - 1);
                for line in start / size..=start.saturating_add(last) / size {
                    cache.touch(line);
                }
            }
        }
    }
}
