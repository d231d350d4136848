//! What a run has computed, in a form that does not depend on how its groups were cut.
//!
//! That is all that passed between the game and its jobs, and main memory at the end. A collision
//! query's handle names the job that asked, so two handles count as the same if they are of the same
//! query: the nth of each run.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use spu_sim::{Simulator, debug};

use super::Settings;
use crate::abi::{CMD_COMBINE, CMD_SWEPT_SPHERE, FROM_API, OWN_STREAMS_BEGIN};
use crate::collision::OFFSET_TABLE;
use crate::commands;
use crate::services::Job;

/// Memory is kept in pieces of this size, so that those of a sparse buffer can be left out.
const PIECE: usize = 4096;

/// How a run has used the update types of one name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypeUse {
    /// Their name.
    pub name: String,
    /// What they ran with.
    pub settings: Settings,
    /// Whether `stream_batch` and `buffers` can reach their fragments: those are built from sources,
    /// and use the stream helper.
    pub has_stream_helper: bool,
    /// Whether each of their groups is [one job](crate::UpdateType::one_job), whatever `batch` is.
    pub is_one_job: bool,
    /// The instances of their largest group.
    pub most_instances: usize,
}

/// What has passed between the game and its jobs so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    types: Vec<TypeUse>,
    /// Hashes of the groups' common blocks, of the commands and of the queries.
    commons: DefaultHasher,
    commands: DefaultHasher,
    queries: DefaultHasher,
    query_count: u64,
    /// By a job's first handle, the numbers that its queries have among all.
    handles: BTreeMap<u32, std::ops::Range<u64>>,
}

impl Journal {
    /// Notes a job that has ended well. Jobs come in the order of their instances.
    pub fn add(&mut self, job: &Job, outbox: &[u8]) {
        if job.instances.start == 0 {
            self.add_group(job);
        }
        let first_query = self.query_count;
        for (header, payload) in commands::records(outbox) {
            match header.command {
                CMD_SWEPT_SPHERE => {
                    (header.query_flags(), payload).hash(&mut self.queries);
                    self.query_count += 1;
                }
                // Each job sends its own share. What they come to shows in later common blocks.
                CMD_COMBINE => {}
                // These show in the worklist, and in what later groups do.
                _ if header.append().is_some() => {}
                command => {
                    let is_from_api = header.instance & FROM_API != 0;
                    let sender =
                        (!is_from_api).then(|| job.instances.start + header.instance as usize);
                    (command, sender, payload).hash(&mut self.commands);
                }
            }
        }
        if self.query_count > first_query {
            self.handles.insert(job.quota.first(), first_query..self.query_count);
        }
    }

    fn add_group(&mut self, job: &Job) {
        job.group.commons.hash(&mut self.commons);
        let update = job.update();
        if update.is_fixed {
            return;
        }
        let has_stream_helper = update.build_of_sources().is_some()
            && ["streams_begin", OWN_STREAMS_BEGIN]
                .iter()
                .any(|name| job.group.linked.image.debug.symbol(name).is_some());
        match self.types.iter_mut().find(|known| *known.name == *update.name) {
            Some(known) => {
                known.has_stream_helper |= has_stream_helper;
                known.is_one_job &= update.is_one_job;
                known.most_instances = known.most_instances.max(job.group.len());
            }
            None => self.types.push(TypeUse {
                name: update.name.to_string(),
                settings: update.settings,
                has_stream_helper,
                is_one_job: update.is_one_job,
                most_instances: job.group.len(),
            }),
        }
    }

    /// Which of all queries a word is the handle of, if any.
    fn query_of(&self, word: &[u8]) -> Option<u64> {
        let handle = u32::from_be_bytes(word.try_into().ok()?);
        let (first, queries) = self.handles.range(..=handle).next_back()?;
        Some(queries.start + u64::from(handle - first)).filter(|query| queries.contains(query))
    }
}

/// The contents of one buffer.
#[derive(Debug)]
struct Contents {
    size: u32,
    /// `None` stands for zeros.
    pieces: Vec<Option<Box<[u8; PIECE]>>>,
}

/// What a run has computed. [`JobSystem::results`](crate::JobSystem::results) gives it.
#[derive(Debug)]
pub struct Results {
    journal: Journal,
    /// By name, and then in the order of their addresses.
    buffers: BTreeMap<Arc<str>, Vec<Contents>>,
}

impl Results {
    pub(crate) fn new(journal: Journal, simulator: &mut Simulator) -> Results {
        let mut buffers: BTreeMap<Arc<str>, Vec<Contents>> = BTreeMap::new();
        debug::with_idle_cell(simulator, |cell| {
            // The offset table has an entry for each job.
            for buffer in cell.allocations().into_iter().filter(|it| &*it.name != OFFSET_TABLE) {
                let piece = |offset: u32| {
                    let mut bytes = [0; PIECE];
                    let length = PIECE.min((buffer.size - offset) as usize);
                    cell.read_main(None, buffer.address + offset, &mut bytes[..length]);
                    (bytes != [0; PIECE]).then(|| Box::new(bytes))
                };
                let pieces = (0..buffer.size).step_by(PIECE).map(piece).collect();
                buffers
                    .entry(buffer.name)
                    .or_default()
                    .push(Contents { size: buffer.size, pieces });
            }
        });
        Results { journal, buffers }
    }

    /// The types that have run and are not [fixed](crate::UpdateType::fixed), in the order of their
    /// first groups.
    pub fn types(&self) -> &[TypeUse] {
        &self.journal.types
    }

    /// What another run has computed differently, if anything, such as "the commands".
    pub fn difference(&self, other: &Results) -> Option<String> {
        let names = self.buffers.keys().chain(other.buffers.keys());
        if let Some(name) = names.into_iter().find(|name| !self.has_same_buffers(other, name)) {
            return Some(format!("buffer `{name}`"));
        }
        let (ours, theirs) = (&self.journal, &other.journal);
        let hashes = [
            ("the commands", &ours.commands, &theirs.commands),
            ("the collision queries", &ours.queries, &theirs.queries),
            ("the common blocks", &ours.commons, &theirs.commons),
        ];
        let differing =
            hashes.into_iter().find(|(_, ours, theirs)| ours.finish() != theirs.finish());
        differing.map(|(what, ..)| what.into())
    }

    fn has_same_buffers(&self, other: &Results, name: &str) -> bool {
        let (Some(ours), Some(theirs)) = (self.buffers.get(name), other.buffers.get(name)) else {
            return false;
        };
        let is_same = |(ours, theirs): (&Contents, &Contents)| {
            let mut pieces = ours.pieces.iter().zip(&theirs.pieces);
            ours.size == theirs.size
                && pieces.all(|pair| match pair {
                    (Some(ours), Some(theirs)) => self.is_same_piece(other, &**ours, &**theirs),
                    (ours, theirs) => ours == theirs,
                })
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_same)
    }

    fn is_same_piece(&self, other: &Results, ours: &[u8], theirs: &[u8]) -> bool {
        ours.chunks(4).zip(theirs.chunks(4)).filter(|(ours, theirs)| ours != theirs).all(
            |(ours, theirs)| {
                let query = self.journal.query_of(ours);
                query.is_some() && query == other.journal.query_of(theirs)
            },
        )
    }
}
