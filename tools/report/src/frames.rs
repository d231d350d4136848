//! The length of each frame.

use std::ops::Range;

use serde_json::{Value, json};

use crate::packed::clip;

/// Beyond this many, a bar stands for several frames.
const MAX_BARS: usize = 2048;

#[derive(Clone, Debug)]
pub struct Frame {
    /// How many frames the report had heard of before it.
    pub index: u64,
    name: String,
    pub cycles: Range<u64>,
    usage: Usage,
}

/// Cycles summed over the SPUs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// In jobs, with their waits.
    pub busy: u64,
    pub dma_wait: u64,
}

impl Frame {
    pub fn length(&self) -> u64 {
        self.cycles.end - self.cycles.start
    }

    pub fn to_json(&self) -> Value {
        json!({
            "index": self.index,
            "name": self.name,
            "start": self.cycles.start,
            "end": self.cycles.end,
            "busy": self.usage.busy,
            "dmaWait": self.usage.dma_wait,
        })
    }
}

#[derive(Debug, Default)]
pub struct Frames {
    /// The slowest of each `per_bar` frames.
    bars: Vec<Frame>,
    per_bar: u64,
    pub latest: Option<Frame>,
    pub count: u64,
    total: u64,
    /// In cycles.
    pub budget: f64,
    over_budget: u64,
}

impl Frames {
    pub fn new(budget: f64) -> Frames {
        Frames { per_bar: 1, budget, ..Frames::default() }
    }

    pub fn add(&mut self, name: &str, cycles: Range<u64>, usage: Usage) {
        let frame = Frame { index: self.count, name: clip(name), cycles, usage };
        self.count += 1;
        self.total += frame.length();
        self.over_budget += u64::from(frame.length() as f64 > self.budget);
        if frame.index / self.per_bar == MAX_BARS as u64 {
            self.per_bar *= 2;
            self.bars = self.bars.as_chunks().0.iter().map(|[a, b]| slower(a, b).clone()).collect();
        }
        match self.bars.get_mut((frame.index / self.per_bar) as usize) {
            Some(bar) => *bar = slower(bar, &frame).clone(),
            None => self.bars.push(frame.clone()),
        }
        self.latest = Some(frame);
    }

    pub fn to_json(&self, left_out: &mut Vec<String>) -> Value {
        if self.per_bar > 1 {
            left_out.push(format!("Each bar is the slowest of {} frames.", self.per_bar));
        }
        json!({
            "count": self.count,
            "total": self.total,
            "budget": self.budget,
            "overBudget": self.over_budget,
            "perBar": self.per_bar,
            "bars": self.bars.iter().map(Frame::to_json).collect::<Value>(),
        })
    }
}

fn slower<'a>(first: &'a Frame, second: &'a Frame) -> &'a Frame {
    if second.length() > first.length() { second } else { first }
}
