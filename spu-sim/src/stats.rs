//! Where the cycles went.

use std::fmt;
use std::iter::Sum;
use std::ops::{AddAssign, Index, IndexMut, Sub};

use wide::u32x8;

macro_rules! classes {
    ($($class:ident $name:literal $doc:literal;)*) => {
        /// What an SPU did in a cycle. Every cycle of every SPU is in exactly one class.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum CycleClass {
            $(#[doc = $doc] $class,)*
        }

        impl CycleClass {
            /// Every class.
            pub const ALL: &[CycleClass] = &[$(CycleClass::$class),*];

            /// Its key in statistics files.
            pub fn name(self) -> &'static str {
                match self {
                    $(CycleClass::$class => $name,)*
                }
            }
        }
    };
}

/// Its name in prose.
impl fmt::Display for CycleClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().replace("dma", "DMA").replace('_', " "))
    }
}

// The pipeline's own classes come first: `Cost` has room for those alone.
classes! {
    Issue "issue" "One or two instructions issued.";
    Dependency "dependency" "Waiting for an operand.";
    Double "double" "Blocked behind a double-precision instruction.";
    Branch "branch" "Refetching after a missed branch or a sync, or waiting for a hint.";
    Fetch "fetch" "Out of instructions, because loads and stores kept the local store busy.";
    Channel "channel" "A retried channel instruction, a channel's own latency, or waiting for a mailbox, signal or event.";
    DmaWait "dma_wait" "Waiting for a tag, or for a list to stall.";
    QueueFull "queue_full" "Waiting for room in the MFC's queue.";
    Atomic "atomic" "Waiting for an atomic command's status.";
    Upload "upload" "Taking a job, and loading its code and data.";
    HostCall "host_call" "In a host service such as `print`.";
    Idle "idle" "No work.";
}

/// Cycle counts by [`CycleClass`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles([u64; CycleClass::ALL.len()]);

impl Cycles {
    /// The sum of all classes.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The classes that have any cycles, the largest first.
    pub fn ranked(&self) -> Vec<(CycleClass, u64)> {
        let classes = CycleClass::ALL.iter().map(|&class| (class, self[class]));
        let mut ranked: Vec<_> = classes.filter(|&(_, cycles)| cycles > 0).collect();
        ranked.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        ranked
    }

    /// The cycles of each class that are not among `others`.
    pub(crate) fn saturating_sub(self, others: Cycles) -> Cycles {
        Cycles(std::array::from_fn(|class| self.0[class].saturating_sub(others.0[class])))
    }

    /// Issue, and the stalls of the pipeline and the channels other than for branches.
    pub fn compute(&self) -> u64 {
        use CycleClass::{Channel, Dependency, Double, Fetch, Issue};
        [Issue, Dependency, Double, Fetch, Channel].into_iter().map(|class| self[class]).sum()
    }

    /// Tag waits and full queues.
    pub fn dma_wait(&self) -> u64 {
        self[CycleClass::DmaWait] + self[CycleClass::QueueFull]
    }
}

impl Index<CycleClass> for Cycles {
    type Output = u64;
    fn index(&self, class: CycleClass) -> &u64 {
        &self.0[class as usize]
    }
}

impl IndexMut<CycleClass> for Cycles {
    fn index_mut(&mut self, class: CycleClass) -> &mut u64 {
        &mut self.0[class as usize]
    }
}

impl AddAssign for Cycles {
    fn add_assign(&mut self, other: Cycles) {
        for (sum, cycles) in self.0.iter_mut().zip(other.0) {
            *sum += cycles;
        }
    }
}

/// The cycles since an earlier count.
impl Sub for Cycles {
    type Output = Cycles;
    fn sub(self, earlier: Cycles) -> Cycles {
        Cycles(std::array::from_fn(|class| self.0[class] - earlier.0[class]))
    }
}

impl Sum for Cycles {
    fn sum<I: Iterator<Item = Cycles>>(parts: I) -> Cycles {
        parts.fold(Cycles::default(), |mut sum, part| {
            sum += part;
            sum
        })
    }
}

/// What one SPU, or all of them, have done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpuStats {
    /// Its cycles. For one SPU they add up to the elapsed time.
    pub cycles: Cycles,
    /// Instructions executed.
    pub instructions: u64,
    /// Queued MFC commands completed, a job's loading included. A list counts once.
    pub transfers: u64,
    /// Bytes that those commands moved.
    pub bytes: u64,
}

/// What the machine has done so far.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Elapsed simulated time.
    pub cycles: u64,
    /// Cycles of work that the PPU declared.
    pub ppu_cycles: u64,
    /// Each SPU's share.
    pub spus: Vec<SpuStats>,
}

impl Stats {
    /// The sum over all SPUs.
    pub fn total(&self) -> SpuStats {
        self.spus.iter().fold(SpuStats::default(), |mut sum, spu| {
            sum.cycles += spu.cycles;
            sum.instructions += spu.instructions;
            sum.transfers += spu.transfers;
            sum.bytes += spu.bytes;
            sum
        })
    }
}

/// The pipeline's account of a short run of instructions, sized for one vector add.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost([u32; 8]);

impl Cost {
    /// The pipeline's classes come first.
    const CLASSES: usize = 6;
    const INSTRUCTIONS: usize = 6;
    const CYCLES: usize = 7;

    pub fn charge(&mut self, class: CycleClass, cycles: u32) {
        self.0[..Self::CLASSES][class as usize] += cycles;
        self.0[Self::CYCLES] += cycles;
    }

    /// What instructions cost without timing: the least that they could take.
    pub fn untimed(instructions: usize) -> Cost {
        let mut cost = Cost::default();
        cost.charge(CycleClass::Issue, instructions.div_ceil(2) as u32);
        cost.0[Self::INSTRUCTIONS] = instructions as u32;
        cost
    }

    pub fn count_instruction(&mut self) {
        self.0[Self::INSTRUCTIONS] += 1;
    }

    #[inline(always)]
    pub fn cycles(&self) -> u32 {
        self.0[Self::CYCLES]
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Cost) {
        self.0 = (u32x8::from_array(self.0) + u32x8::from_array(other.0)).to_array();
    }

    /// As compiled code sums it.
    #[cfg(feature = "jit")]
    pub fn to_charge(self) -> spu_jit::Charge {
        spu_jit::Charge(self.0)
    }

    #[cfg(feature = "jit")]
    #[inline(always)]
    pub fn from_charge(charge: spu_jit::Charge) -> Cost {
        Cost(charge.0)
    }

    pub fn instructions(&self) -> u32 {
        self.0[Self::INSTRUCTIONS]
    }

    /// What has been added since `earlier`.
    pub fn since(&self, earlier: &Cost) -> Cost {
        Cost(std::array::from_fn(|i| self.0[i] - earlier.0[i]))
    }

    /// Its cycles, so many times over.
    pub fn times(&self, times: u64) -> Cycles {
        let cycles = &self.0[..Self::CLASSES];
        Cycles(std::array::from_fn(|class| cycles.get(class).map_or(0, |&n| u64::from(n) * times)))
    }

    pub fn add_to(&self, stats: &mut SpuStats) {
        for (sum, &cycles) in stats.cycles.0.iter_mut().zip(&self.0[..Self::CLASSES]) {
            *sum += u64::from(cycles);
        }
        stats.instructions += u64::from(self.0[Self::INSTRUCTIONS]);
    }
}
