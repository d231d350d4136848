//! One SPU's decrementer, whose value is worked out from the time when it is wanted.

use super::NEVER;

pub(super) struct Decrementer {
    /// The cycles in a tick.
    tick: u64,
    /// While it runs, its value at tick 0. Otherwise, its value.
    base: u32,
    is_running: bool,
    /// It raises no event until the program has written it.
    is_loaded: bool,
    /// When its top bit next rises.
    pub due: u64,
}

impl Decrementer {
    pub fn new(tick: u32) -> Decrementer {
        Decrementer { tick: tick.into(), base: 0, is_running: true, is_loaded: false, due: NEVER }
    }

    pub fn value(&self, now: u64) -> u32 {
        let ticks = if self.is_running { now / self.tick } else { 0 };
        self.base.wrapping_sub(ticks as u32)
    }

    /// Says whether its top bit has risen since the last call.
    pub fn catch_up(&mut self, now: u64) -> bool {
        let has_risen = self.due <= now;
        if has_risen {
            self.due += (now - self.due + 1).next_multiple_of(self.tick << 32);
        }
        has_risen
    }

    /// Loads and starts it, and says whether that made its top bit rise.
    pub fn load(&mut self, value: u32, now: u64) -> bool {
        let rises = self.is_loaded && self.value(now) >> 31 < value >> 31;
        let ticks = now / self.tick;
        self.base = value.wrapping_add(ticks as u32);
        self.due = (ticks + u64::from(value) + 1) * self.tick;
        self.is_running = true;
        self.is_loaded = true;
        rises
    }

    pub fn stop(&mut self, now: u64) {
        self.base = self.value(now);
        self.is_running = false;
        self.due = NEVER;
    }
}
