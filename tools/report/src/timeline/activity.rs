//! What each processor did over the whole run, in slices of time that widen as the run grows.

use std::ops::Range;

use serde_json::{Value, json};

use crate::packed::Packed;

/// The slices of all SPUs together.
const SLICES: usize = 1 << 15;

/// A row of sums, one for each slice.
#[derive(Clone, Copy)]
pub enum Row {
    Bytes,
    Ppu,
    /// In a job, with its waits.
    Busy(usize),
    DmaWait(usize),
    OtherWait(usize),
}

impl Row {
    /// Its place in the page's data.
    fn index(self) -> usize {
        match self {
            Row::Bytes => 0,
            Row::Ppu => 1,
            Row::Busy(spu) => 2 + 3 * spu,
            Row::DmaWait(spu) => 3 + 3 * spu,
            Row::OtherWait(spu) => 4 + 3 * spu,
        }
    }
}

#[derive(Debug)]
pub struct Activity {
    origin: u64,
    /// A slice is two to the power of this many cycles.
    shift: u32,
    slices: usize,
    rows: Vec<Vec<u64>>,
}

impl Activity {
    pub fn new(spus: usize, origin: u64) -> Activity {
        let slices = SLICES / spus.max(4).next_power_of_two();
        let rows = vec![vec![0; slices]; Row::Busy(spus).index()];
        Activity { origin, shift: 8, slices, rows }
    }

    pub fn add_cycles(&mut self, row: Row, cycles: &Range<u64>) {
        self.spread(row, cycles, cycles.end - cycles.start);
    }

    /// Shares `amount` out evenly over `cycles`.
    pub fn spread(&mut self, row: Row, cycles: &Range<u64>, mut amount: u64) {
        let [mut from, end] = [cycles.start, cycles.end].map(|it| it.saturating_sub(self.origin));
        self.reach(end);
        let sums = &mut self.rows[row.index()];
        while amount > 0 {
            let slice = from >> self.shift;
            let to = end.min((slice + 1) << self.shift);
            let part =
                (u128::from(amount) * u128::from(to - from)).checked_div((end - from).into());
            let part = part.map_or(amount, |part| part as u64);
            sums[slice as usize] += part;
            from = to;
            amount -= part;
        }
    }

    fn reach(&mut self, time: u64) {
        while time >> self.shift >= self.slices as u64 {
            self.shift += 1;
            for sums in &mut self.rows {
                *sums = sums.chunks(2).map(|pair| pair.iter().sum()).collect();
                sums.resize(self.slices, 0);
            }
        }
    }

    /// The rows up to the cycle `end`: bytes, and then shares of a slice from 0 to 127.
    pub fn to_json(&self, end: u64) -> Value {
        let width = 1 << self.shift;
        let length = end.saturating_sub(self.origin);
        let used = (length.div_ceil(width) as usize).min(self.slices);
        let mut packed = Packed::default();
        for &bytes in self.rows[0][..used].iter() {
            packed.number(bytes);
        }
        for sums in &self.rows[1..] {
            for (slice, &cycles) in (0..).zip(&sums[..used]) {
                let whole = width.min(length - slice * width);
                packed.number(((cycles as f64 / whole as f64).min(1.0) * 127.0).round() as u64);
            }
        }
        json!({ "width": width, "slices": used, "rows": packed.to_base64() })
    }
}
