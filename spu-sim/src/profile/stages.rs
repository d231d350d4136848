//! The cycles by stage and program, and how much sooner a stage could end if a program did less.

use std::sync::Arc;

use super::recut::{SampleGraph, SampleRun};
use super::verdict::Causes;
use super::workload::{StreamShape, Uploaded, Workload};

/// All the [grants](crate::Grant) of one name. In a game, that is a stage over all frames.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageProfile {
    /// Its name.
    pub name: Arc<str>,
    /// How often it ran.
    pub runs: u64,
    /// From each kick until the last job ended.
    pub cycles: u64,
    /// The cycles in which SPUs had nothing to do but wait for its last jobs, summed over the SPUs.
    pub idle: u64,
    /// The part of `cycles` that the PPU had to wait for, and that evener jobs could have saved.
    pub most_saved_by_balance: u64,
    /// Its programs, in the order of their first runs.
    pub parts: Vec<StagePart>,
    /// If it is a [graph](crate::graph), its nodes by name, in the order of their first runs.
    pub nodes: Vec<NodeProfile>,
    /// Whether any of those has waited for another of them.
    pub has_edges: bool,
    pub(super) sample: SampleRun,
    pub(super) sample_graph: SampleGraph,
}

/// All the nodes of one name in one stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeProfile {
    /// Their name.
    pub name: Arc<str>,
    /// Whether they ran on the PPU.
    pub is_ppu: bool,
    /// Their cycles on their graph's critical path.
    pub on_critical_path: u64,
    /// The cycles in which SPUs were idle and waited for them, summed over the SPUs.
    pub awaited: u64,
}

/// What would have come of running each frame's stages as one graph.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merging {
    /// An estimate, from dealing the same jobs out anew in the order of their edges.
    pub cycles_saved: u64,
    /// The names of the stages. This and the rest are of the frame that would have gained most.
    pub stages: Vec<Arc<str>>,
    /// A node that would have started before the stage in front of its own had ended.
    pub early_node: Arc<str>,
    /// That stage.
    pub overlapped_stage: Arc<str>,
}

/// The jobs of one program in one stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StagePart {
    /// Its place in [`Profile::programs`](super::Profile::programs).
    pub program: usize,
    /// How many groups there were.
    pub groups: u64,
    /// How many jobs they were cut into.
    pub jobs: u64,
    /// How many instances those updated.
    pub instances: u64,
    /// All their cycles.
    pub causes: Causes,
    /// The part of their DMA waits that was for streams.
    pub stream_waits: u64,
    /// What they loaded.
    pub uploaded: Uploaded,
    /// Their streams, each with the dearest layout that a job had.
    pub streams: Vec<StreamShape>,
    /// As in [`Workload`].
    pub most_instances: u64,
    /// Whether each group is always one job.
    pub has_whole_groups: bool,
    /// As in [`Workload`].
    pub largest_common: Option<(String, u32)>,
    /// The cycles of the longest job.
    pub longest_job: u64,
    /// That job's instances.
    pub longest_job_instances: u64,
    /// In a [graph](crate::graph), the cycles in which SPUs were idle and waited for one of these jobs,
    /// summed over the SPUs.
    pub awaited: u64,
    pub(super) leverage: Leverage,
}

/// What limits the time that one program's jobs could save. Each is summed over the runs of its stage
/// that the PPU had to wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Leverage {
    /// Their cycles on the SPU that had most of them.
    pub on_busiest_spu: u64,
    /// Their cycles on the mean SPU.
    pub on_mean_spu: u64,
    /// How long the mean SPU was idle.
    pub idle: u64,
    /// How much longer the stage took than the PPU, and than the longest job of another program.
    pub lead: u64,
    /// The same, if it must also last as long as main memory needs for its jobs' own transfers.
    pub lead_over_memory: u64,
}

impl StagePart {
    /// The most elapsed cycles that the run could save if this `share` of these jobs' cycles went.
    pub fn most_saved(&self, share: f64) -> u64 {
        let Leverage { on_busiest_spu, on_mean_spu, idle, lead, .. } = self.leverage;
        let part = |cycles: u64| (share.min(1.0) * cycles as f64).ceil() as u64;
        part(on_busiest_spu).min(part(on_mean_spu) + idle).min(lead)
    }

    /// The same for a change that leaves the jobs as many bytes of their own to move.
    pub fn most_saved_with_same_traffic(&self, share: f64) -> u64 {
        self.most_saved(share).min(self.leverage.lead_over_memory)
    }

    pub(super) fn begin_job(&mut self, workload: &Workload) {
        if self.jobs == 0 {
            self.streams = workload.streams.clone();
            self.largest_common = workload.largest_common.clone();
            self.most_instances = workload.most_instances;
            self.has_whole_groups = workload.is_whole_group;
        }
        for (known, stream) in self.streams.iter_mut().zip(&workload.streams) {
            if stream.layout > known.layout {
                *known = stream.clone();
            }
        }
        self.groups += u64::from(workload.begins_group);
        self.jobs += 1;
        self.instances += workload.instances;
    }
}

/// All the work of one name that the PPU declared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PpuWork {
    /// Its name.
    pub name: Arc<str>,
    /// Its cycles between stages, when no SPU had work.
    pub between_stages: u64,
    /// Its cycles between a stage's kick and the wait for it.
    pub during_stages: u64,
}
