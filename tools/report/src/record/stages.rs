//! The verdict's table: the cycles by stage and update type. All are sums over the whole run.

use serde::{Deserialize, Serialize};
use spu_sim::profile::{Bound, Causes, NodeProfile, PpuWork, Profile, StagePart, StageProfile};

use super::names;

/// All the runs of the stages of one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageRecord {
    /// Their name.
    pub name: String,
    /// How many there were.
    pub runs: u64,
    /// From each kick until the last job ended.
    pub cycles: u64,
    /// The cycles in which SPUs only waited for the last jobs, summed over the SPUs.
    pub idle_cycles: u64,
    /// Their update types, in the order of their first jobs.
    pub parts: Vec<PartRecord>,
    /// Whether any of their nodes has had to wait for another.
    #[serde(default)]
    pub has_edges: bool,
    /// Their nodes by name. Those of a plain stage are its groups.
    #[serde(default)]
    pub nodes: Vec<NodeRecord>,
}

/// All the nodes of one name in one stage or graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeRecord {
    /// Their name.
    pub name: String,
    /// Whether they are tasks of the PPU.
    pub is_ppu: bool,
    /// Their cycles on their graph's critical path.
    pub critical_path_cycles: u64,
    /// The cycles in which SPUs were idle and waited for them, summed over the SPUs.
    pub awaited_cycles: u64,
}

impl From<&NodeProfile> for NodeRecord {
    fn from(node: &NodeProfile) -> NodeRecord {
        NodeRecord {
            name: node.name.to_string(),
            is_ppu: node.is_ppu,
            critical_path_cycles: node.on_critical_path,
            awaited_cycles: node.awaited,
        }
    }
}

impl StageRecord {
    pub(super) fn new(stage: &StageProfile, profile: &Profile) -> StageRecord {
        let part = |part: &StagePart| PartRecord {
            fragment: profile.programs[part.program].name.to_string(),
            jobs: part.jobs,
            instances: part.instances,
            cycles: part.causes.total(),
            causes: part.causes,
        };
        StageRecord {
            name: stage.name.to_string(),
            runs: stage.runs,
            cycles: stage.cycles,
            idle_cycles: stage.idle,
            parts: stage.parts.iter().map(part).collect(),
            has_edges: stage.has_edges,
            nodes: stage.nodes.iter().map(NodeRecord::from).collect(),
        }
    }
}

/// The jobs of one update type in one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartRecord {
    /// The update type's name.
    pub fragment: String,
    /// How many jobs there were.
    pub jobs: u64,
    /// How many instances they updated.
    pub instances: u64,
    /// All their cycles.
    pub cycles: u64,
    /// `cycles` by cause.
    #[serde(with = "names::tally")]
    pub causes: Causes,
}

impl PartRecord {
    /// The table's headings for the parts of `cycles`, each with the causes that it sums.
    pub const COLUMNS: [(&str, &[Bound]); 5] = [
        ("own code", &[Bound::Compute, Bound::Branches, Bound::HostCalls]),
        ("streaming", &[Bound::Streaming]),
        ("waits", &[Bound::DmaLatency, Bound::DmaBandwidth, Bound::Synchronisation]),
        ("dispatch", &[Bound::Dispatch]),
        ("uploads", &[Bound::Uploads]),
    ];

    /// `cycles` by [`PartRecord::COLUMNS`].
    pub fn columns(&self) -> [u64; 5] {
        PartRecord::COLUMNS.map(|(_, causes)| self.causes.sum(causes))
    }
}

/// All the work of one name that the PPU declared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PpuWorkRecord {
    /// Its name.
    pub name: String,
    /// Its cycles between stages, when no SPU had work.
    pub cycles_between_stages: u64,
    /// Its cycles between a stage's kick and the wait for it.
    pub cycles_during_stages: u64,
}

impl PpuWorkRecord {
    /// All its cycles.
    pub fn cycles(&self) -> u64 {
        self.cycles_between_stages + self.cycles_during_stages
    }
}

impl From<&PpuWork> for PpuWorkRecord {
    fn from(work: &PpuWork) -> PpuWorkRecord {
        PpuWorkRecord {
            name: work.name.to_string(),
            cycles_between_stages: work.between_stages,
            cycles_during_stages: work.during_stages,
        }
    }
}
