//! Seeded numbers for starting states. They must never change, or every digest would.

use glam::Vec3A;

/// Steele, Lea and Flood's SplitMix64.
pub(crate) struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB) >> 32) as u32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.word()) * limit as u64) >> 32) as usize
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.word() >> 8) as f32 / (1 << 24) as f32
    }

    /// The sine and cosine of an angle in the front half of the circle. The length is taken here, since
    /// glam's `normalize` rounds differently on x86 and on Arm.
    pub fn angle(&mut self, least_cosine: f32) -> (f32, f32) {
        let across = self.between(-1.0, 1.0);
        let ahead = self.between(least_cosine, 1.0);
        let length = (across * across + ahead * ahead).sqrt();
        (across / length, ahead / length)
    }

    /// A point in the box between two corners.
    pub fn point(&mut self, low: [f32; 3], high: [f32; 3]) -> Vec3A {
        Vec3A::from_array([0, 1, 2].map(|axis| self.between(low[axis], high[axis])))
    }

    /// The numbers below `count`, in any order.
    pub fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        for last in (1..count).rev() {
            order.swap(last, self.below(last + 1));
        }
        order
    }
}
