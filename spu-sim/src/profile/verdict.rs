//! What bounds a run, and what usually helps.

use std::cmp::Reverse;
use std::fmt;
use std::ops::{AddAssign, Index, IndexMut};

use crate::stats::{CycleClass, Cycles};

macro_rules! bounds {
    ($($bound:ident $name:literal $phrase:literal $doc:literal;)*) => {
        /// A reason why time passes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Bound {
            $(#[doc = $doc] $bound,)*
        }

        impl Bound {
            /// Every reason.
            pub const ALL: &[Bound] = &[$(Bound::$bound),*];

            /// Its key in statistics files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Bound::$bound => $name,)*
                }
            }
        }

        /// The words that follow "bound by".
        impl fmt::Display for Bound {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Bound::$bound => $phrase,)*
                })
            }
        }
    };
}

bounds! {
    Compute "compute" "compute" "Issuing the program's own instructions, and their stalls other than for branches.";
    Streaming "streaming" "streaming" "The library code that moves streams and pools, its loop over the instances, and loading their addresses.";
    DmaLatency "dma-latency" "DMA latency" "Waiting for a transfer whose first line cannot have arrived yet.";
    DmaBandwidth "dma-bandwidth" "DMA bandwidth" "Waiting for a transfer's other lines, or for its turn on the bus.";
    Branches "branches" "branches" "The program's own missed branches and late hints.";
    Dispatch "dispatch" "dispatch" "What a job costs whatever its size: taking it, the first line of its upload, setting up its streams and pools, and starting and ending their first batch.";
    Uploads "code-uploads" "uploads" "Loading the rest of jobs' code and data.";
    Synchronisation "synchronisation" "synchronisation" "Waiting for atomics, signals, mailboxes and events.";
    HostCalls "host-calls" "host calls" "Host services such as `print`.";
    Imbalance "imbalance" "barrier idling" "SPUs that are idle while others finish a stage, or a node that the rest of a graph waits for.";
    Ppu "ppu" "the PPU" "The PPU's work between stages, during a stage that it outlasts, and in nodes that SPUs wait for.";
}

/// Cycles by reason, summed over the SPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Causes([u64; Bound::ALL.len()]);

impl Causes {
    /// The sum of all reasons.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The sum of these reasons.
    pub fn sum(&self, reasons: &[Bound]) -> u64 {
        reasons.iter().map(|&reason| self[reason]).sum()
    }

    /// Gives up to so many of one reason's cycles to another.
    pub(super) fn reassign(&mut self, from: Bound, to: Bound, cycles: u64) {
        let cycles = cycles.min(self[from]);
        self[from] -= cycles;
        self[to] += cycles;
    }
}

impl AddAssign for Causes {
    fn add_assign(&mut self, other: Causes) {
        for &bound in Bound::ALL {
            self[bound] += other[bound];
        }
    }
}

impl Index<Bound> for Causes {
    type Output = u64;
    fn index(&self, bound: Bound) -> &u64 {
        &self.0[bound as usize]
    }
}

impl IndexMut<Bound> for Causes {
    fn index_mut(&mut self, bound: Bound) -> &mut u64 {
        &mut self.0[bound as usize]
    }
}

/// What bounds a run. [`Profile::hottest_lines`](super::Profile::hottest_lines) says where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The reason with the largest [share](Verdict::share). Against the others, DMA's latency and
    /// bandwidth count together.
    pub bound: Bound,
    /// What usually helps against it, in any program. A run's record has advice for this one.
    pub remedy: &'static str,
    /// Elapsed simulated time, less what the PPU spent between a fault and its wait for that stage.
    pub cycles: u64,
    /// `cycles` on a machine whose transfers take no time. Waits for atomics and for other SPUs
    /// count as long as they really were.
    pub cycles_without_dma_wait: u64,
    /// The fewest cycles that any order of the same work needs: the SPUs' busy cycles shared out evenly,
    /// or the PPU's if those are more.
    pub total_work: u64,
    /// The fewest that any number of SPUs need for the same jobs: the longest chain of jobs and PPU work
    /// that edges and barriers join. It is known where the work has come in [graphs](crate::graph).
    pub critical_path: Option<u64>,
    /// How many frames have ended; none in a stand-alone program.
    pub frames: u64,
    causes: Causes,
}

impl Verdict {
    /// `critical` is the cycles of the jobs that the PPU had to wait for.
    pub(super) fn new(
        causes: Causes,
        critical: &Cycles,
        cycles: u64,
        cycles_without_dma_wait: u64,
        frames: u64,
    ) -> Verdict {
        let weight = |bound| match bound {
            Bound::DmaLatency | Bound::DmaBandwidth => {
                (causes[Bound::DmaLatency] + causes[Bound::DmaBandwidth], causes[bound])
            }
            _ => (causes[bound], 0),
        };
        let largest = Bound::ALL.iter().copied().min_by_key(|&bound| Reverse(weight(bound)));
        let bound = largest.unwrap_or(Bound::Compute);
        let remedy = remedy(bound, critical);
        Verdict {
            bound,
            remedy,
            cycles,
            cycles_without_dma_wait,
            total_work: 0,
            critical_path: None,
            frames,
            causes,
        }
    }

    /// The reasons that have any [share](Verdict::share), the largest first.
    pub fn shares(&self) -> Vec<(Bound, f64)> {
        let mut bounds: Vec<_> = Bound::ALL.iter().filter(|&&it| self.causes[it] > 0).collect();
        bounds.sort_by_key(|&&bound| Reverse(self.causes[bound]));
        bounds.into_iter().map(|&bound| (bound, self.share(bound))).collect()
    }

    /// The part of the elapsed time that is due to `bound`, from 0 to 1. The parts add up to 1.
    pub fn share(&self, bound: Bound) -> f64 {
        self.causes[bound] as f64 / self.causes.total().max(1) as f64
    }
}

fn remedy(bound: Bound, cycles: &Cycles) -> &'static str {
    match bound {
        Bound::Compute => compute_remedy(cycles),
        Bound::DmaLatency => {
            "start each transfer long before its wait: double-buffer, or move many instances at \
             once with a DMA list or `FOR_EACH_INSTANCE`"
        }
        Bound::DmaBandwidth => {
            "move fewer bytes: stream only the fields that are used, put back only what changes, \
             and pack them so that transfers are whole 128-byte lines"
        }
        Bound::Branches => {
            "replace branches with selects (`spu_sel`), inline small calls, unroll short loops, \
             and hint the rest (`__builtin_expect`, `hbr`)"
        }
        Bound::Streaming => {
            "pack each stream in a buffer of its own, and update a whole batch at once with \
             `FOR_EACH_BATCH`"
        }
        Bound::Dispatch => {
            "make jobs larger (`batch`) and fewer, and merge small groups and stages"
        }
        Bound::Uploads => {
            "shrink fragments, their writable data and common blocks, or load them for fewer and \
             larger jobs (`batch`)"
        }
        Bound::Synchronisation => {
            "share less: gather results in the local store, and publish them once at the end"
        }
        Bound::HostCalls => "print less, and call the host once for many instances",
        Bound::Imbalance => {
            "cut the work into more and evener jobs (a smaller `batch`), add the longest groups \
             first, and run the stages as one `Graph`"
        }
        Bound::Ppu => {
            "move PPU work into fragments, or do it between `kick` and `wait` while the SPUs run"
        }
    }
}

fn compute_remedy(cycles: &Cycles) -> &'static str {
    use CycleClass::{Dependency, Double, Fetch, Issue};
    match [Issue, Dependency, Double, Fetch].into_iter().min_by_key(|&it| Reverse(cycles[it])) {
        Some(Dependency) => {
            "instructions wait for each other's results: work on several instances at once, or \
             unroll; `spu timing` shows the stalls"
        }
        Some(Double) => "use `float`: each double-precision instruction blocks both pipes",
        Some(Fetch) => "leave the local store a free cycle to fetch code in: add an `hbrp`",
        _ => "work on four instances at once with vectors; `spu timing` shows the busier pipe",
    }
}
