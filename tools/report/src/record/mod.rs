//! The record of a run: what `--stats` writes, and what the summary, the page, `compare` and `sweep`
//! are made from.
//!
//! Its JSON is the statistics format, whose keys `docs/command-line.md` lists. A key that was added
//! after the first release has `#[serde(default)]`, so that older files still open.

mod advice;
mod marks;
mod names;
mod outcome;
mod profile;
mod stages;

use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use spu_sim::{Cycles, MainMemory, Profile, Simulator, SpuStats};

pub use advice::Advice;
pub use marks::{CounterRecord, ZoneRecord};
pub use outcome::{Ending, FaultRecord, Outcome, PlaceRecord};
pub use profile::{
    CostlyLine, DmaWaitRecord, FunctionRecord, LineRecord, ProgramRecord, VerdictRecord,
};
pub use stages::{NodeRecord, PartRecord, PpuWorkRecord, StageRecord};

/// All that is known of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    format: Format,
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Elapsed simulated time. A run without timing has none, nor has BIC's internal runner.
    pub cycles: Option<u64>,
    /// `cycles` in milliseconds.
    pub milliseconds: Option<f64>,
    /// Each frame's length. A stand-alone program has no frames, and a run without timing no lengths.
    pub frame_cycles: Vec<u64>,
    /// The work that the PPU declared.
    pub ppu_cycles: u64,
    /// The sum over all SPUs.
    #[serde(flatten)]
    pub total: Counts,
    /// A hash of the allocated main memory at the end, if it was [added](RunRecord::add_digest).
    pub digest: Option<String>,
    /// Where main memory's allocations started, if the file says. Data that holds addresses, and so the
    /// digest, depends on that.
    pub first_address: Option<u32>,
    /// Each SPU's share.
    pub spus: Vec<Counts>,
    /// What bounds the run, if it was profiled.
    pub verdict: Option<VerdictRecord>,
    /// Each program's cycles, if the run was profiled.
    pub profile: Option<Vec<ProgramRecord>>,
}

/// What one SPU did, or all of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// Instructions executed.
    pub instructions: u64,
    /// Cycles of waiting for tags, and for room in the MFC's queue.
    pub dma_wait_cycles: u64,
    /// Queued MFC commands completed.
    pub dma_transfers: u64,
    /// The bytes that they moved.
    pub dma_bytes: u64,
    /// All cycles, by class.
    #[serde(with = "names::tally")]
    pub cycle_classes: Cycles,
}

impl From<&SpuStats> for Counts {
    fn from(spu: &SpuStats) -> Counts {
        Counts {
            instructions: spu.instructions,
            dma_wait_cycles: spu.cycles.dma_wait(),
            dma_transfers: spu.transfers,
            dma_bytes: spu.bytes,
            cycle_classes: spu.cycles,
        }
    }
}

/// The format's version. Keys may be added without changing it; none is removed or changes its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Format(u32);

impl Format {
    const CURRENT: u32 = 1;
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(version: u32) -> Result<Format, String> {
        if version > Format::CURRENT {
            let current = Format::CURRENT;
            return Err(format!(
                "it has format {version}, and this release reads up to format {current}"
            ));
        }
        Ok(Format(version))
    }
}

impl RunRecord {
    /// What a run is told that [`has_undeclared_ppu`](RunRecord::has_undeclared_ppu).
    pub const UNDECLARED_PPU: &str = "The game has declared no PPU work, so all its Rust code counts \
                                      as free. Declare that with `ppu_work(name, cycles)`.";

    /// The record of all that `simulator` has done.
    pub fn new(simulator: &Simulator, outcome: Outcome, frame_cycles: Vec<u64>) -> RunRecord {
        RunRecord::with_profile(simulator, simulator.profile().as_ref(), outcome, frame_cycles)
    }

    /// The same, for a caller that has had the `profile` worked out already.
    pub(crate) fn with_profile(
        simulator: &Simulator,
        profile: Option<&Profile>,
        outcome: Outcome,
        frame_cycles: Vec<u64>,
    ) -> RunRecord {
        let stats = simulator.stats();
        let programs = profile.map(|profile| {
            profile.programs.iter().map(ProgramRecord::from).collect::<Vec<ProgramRecord>>()
        });
        let spus = stats.spus.len() as u64;
        let verdict = profile.zip(programs.as_deref());
        let record = RunRecord {
            format: Format(Format::CURRENT),
            outcome,
            cycles: Some(stats.cycles),
            milliseconds: Some(simulator.config().machine.milliseconds(stats.cycles)),
            frame_cycles,
            ppu_cycles: stats.ppu_cycles,
            total: Counts::from(&stats.total()),
            digest: None,
            first_address: Some(MainMemory::FIRST_ADDRESS),
            spus: stats.spus.iter().map(Counts::from).collect(),
            verdict: verdict.map(|(profile, programs)| VerdictRecord::new(profile, programs, spus)),
            profile: programs,
        };
        if simulator.config().timing { record } else { record.untimed() }
    }

    /// This record without cycles, for a run that has no simulated time, so
    /// that nobody takes it for a fast one.
    #[must_use]
    pub fn untimed(mut self) -> RunRecord {
        self.frame_cycles.clear();
        for counts in self.spus.iter_mut().chain([&mut self.total]) {
            counts.dma_wait_cycles = 0;
            counts.cycle_classes = Cycles::default();
        }
        RunRecord { cycles: None, milliseconds: None, verdict: None, profile: None, ..self }
    }

    /// Fills in [`RunRecord::digest`]. That reads all of `memory`, so it is a step of its own.
    pub fn add_digest(&mut self, memory: &MainMemory) {
        self.digest = Some(format!("{:016x}", memory.digest()));
    }

    /// `cycles` at this run's clock rate.
    pub fn to_milliseconds(&self, cycles: f64) -> f64 {
        match (self.milliseconds, self.cycles) {
            (Some(milliseconds), Some(all @ 1..)) => cycles * milliseconds / all as f64,
            _ => 0.0,
        }
    }

    /// The cycles of the longest frame, if there were frames.
    pub fn worst_frame(&self) -> Option<u64> {
        self.frame_cycles.iter().copied().max()
    }

    /// `total` for the mean frame, or all of it if there were no frames.
    pub fn per_frame(&self, total: u64) -> f64 {
        total as f64 / self.frame_cycles.len().max(1) as f64
    }

    /// Whether this is a game that has declared no PPU work, so that its own code counts as free.
    pub fn has_undeclared_ppu(&self) -> bool {
        let has_instances = self.verdict.as_ref().is_some_and(VerdictRecord::has_instances);
        self.ppu_cycles == 0 && (has_instances || !self.frame_cycles.is_empty())
    }

    /// The statistics file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// Reads a statistics file from any release.
    pub fn from_json(json: impl Read) -> serde_json::Result<RunRecord> {
        #[derive(Deserialize)]
        struct Stored {
            ending: Option<Ending>,
            #[serde(flatten)]
            record: RunRecord,
        }
        let Stored { ending, mut record } = serde_json::from_reader(io::BufReader::new(json))?;
        match ending {
            Some(ending) => record.outcome.ending = ending,
            None => record.infer_ending(),
        }
        Ok(record)
    }

    /// The first release wrote no `ending`. Its other keys tell of a fault, of an error in the middle
    /// of a frame, and of a run in which nothing happened.
    fn infer_ending(&mut self) {
        let in_frames = self.frame_cycles.iter().copied().fold(0, u64::saturating_add);
        if self.outcome.fault.is_some() {
            self.outcome.ending = Ending::Fault;
        } else if !self.frame_cycles.is_empty() && Some(in_frames) < self.cycles {
            self.outcome = Outcome::failed(Ending::Error, "it stopped within a frame");
        } else if self.cycles == Some(0) {
            self.outcome = Outcome::failed(Ending::Error, "it took no simulated time");
        }
    }
}
