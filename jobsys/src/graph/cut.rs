//! Cuts a node into jobs, and finds the main memory that each has to itself.

use std::ops::Range;

use spu_sim::nested::Window;
use spu_sim::{Extent, Permission};

use crate::error::Result;
use crate::job;
use crate::stage::{BoundGroup, BoundStream, Finder, Loans, Node, Use};

/// One job of a node.
pub(super) struct Cut {
    pub group: usize,
    pub instances: Range<usize>,
    /// What it may use besides what its group and its node may.
    pub uses: Vec<Use>,
}

/// The jobs of groups whose streams are bound. `batch` is the system's.
pub(super) fn cut(
    groups: &mut [BoundGroup],
    loans: &Loans,
    batch: Option<usize>,
) -> Result<Vec<Cut>> {
    let mut cuts = Vec::new();
    for (place, group) in groups.iter_mut().enumerate() {
        group.place_extras(loans)?;
        let update = group.update_type.declaration();
        let jobs = if update.is_one_job {
            std::iter::once(0..group.len()).collect()
        } else {
            job::cut(group.len(), update.batch_within(batch), group.extras.capacity)
        };
        cuts.extend(jobs.into_iter().map(|instances| Cut {
            group: place,
            instances,
            uses: Vec::new(),
        }));
    }
    Ok(cuts)
}

/// What some of a stream's instances use of each buffer: all from the lowest object to the highest.
pub(super) fn stream_uses(
    stream: &BoundStream,
    instances: Range<usize>,
    loans: &Loans,
) -> Vec<Use> {
    let permission = stream.access.permission();
    let between = |buffer: u32, lowest: u32, highest: u32| {
        Use::new(loans[&buffer].region(), lowest..highest.saturating_add(stream.stride), permission)
    };
    if let [buffer] = stream.buffers[..] {
        let is_whole = instances.len() == stream.objects.len();
        let Extent { lowest, highest, .. } =
            if is_whole { stream.extent } else { Extent::of(&stream.objects[instances]) };
        return Vec::from_iter((lowest <= highest).then(|| between(buffer, lowest, highest)));
    }
    let mut objects = stream.objects[instances].to_vec();
    objects.retain(|&object| object != 0);
    objects.sort_unstable();
    let mut finder = Finder::new(loans);
    let mut rest = &objects[..];
    let mut uses = Vec::new();
    while let Some(loan) = rest.first().and_then(|&lowest| finder.find(lowest)) {
        let (own, others) = rest.split_at(rest.partition_point(|&it| it < loan.region().end()));
        uses.push(between(loan.region().address, own[0], own[own.len() - 1]));
        rest = others;
    }
    uses
}

/// Gives each job the range that it has of each stream, or its group the whole stream if the jobs'
/// ranges are mixed up. Without `cuts` that goes for all streams. Drops the uses of read-only loans.
pub(super) fn share_out(node: &mut Node, mut cuts: &mut [Cut], loans: &Loans) {
    let is_writable = |it: &Use| {
        !it.addresses.is_empty() && loans[&it.buffer].region().permission > Permission::Read
    };
    let has_several_jobs = cuts.len() > 1;
    node.uses.retain(is_writable);
    for (place, group) in node.groups.iter_mut().enumerate() {
        let count = cuts.partition_point(|cut| cut.group == place);
        let own = cuts.split_off_mut(..count).expect("they were counted there");
        for stream in group.streams.iter().filter(|stream| stream.changeable) {
            let by_job = own.iter().map(|cut| stream_uses(stream, cut.instances.clone(), loans));
            let by_job: Vec<Vec<Use>> = by_job.collect();
            if has_several_jobs && are_apart(&by_job) {
                for (cut, uses) in own.iter_mut().zip(by_job) {
                    cut.uses.extend(uses.into_iter().filter(is_writable));
                }
            } else {
                group.uses.extend(stream_uses(stream, 0..stream.objects.len(), loans));
            }
        }
        group.uses.retain(is_writable);
        if let ([only], true) = (own, has_several_jobs) {
            only.uses.append(&mut group.uses);
        }
    }
}

/// Whether no job's uses reach into another's, but for an object at the edge that both read.
fn are_apart(by_job: &[Vec<Use>]) -> bool {
    let mut all: Vec<&Range<u32>> = by_job.iter().flatten().map(|it| &it.addresses).collect();
    all.sort_unstable_by_key(|addresses| (addresses.start, addresses.end));
    all.array_windows().all(|[first, _, third]| first.end <= third.start)
}

/// What a node's jobs may write.
#[derive(Default)]
pub(super) struct Writes {
    /// In order.
    pub buffers: Vec<u32>,
    /// Those of them in which each job has bytes of its own, which can pass on as soon as it ends.
    pub passed_on: Vec<u32>,
}

impl Writes {
    /// Also widens the node's uses of other buffers to whole quadwords, as fragments may get them.
    pub fn settle(node: &mut Node, cuts: &mut [Cut]) -> Writes {
        let of_groups = node.groups.iter_mut().flat_map(|group| &mut group.uses);
        let shared = node.uses.iter_mut().chain(of_groups).map(|it| (None, it));
        let own = (0..)
            .zip(cuts)
            .flat_map(|(job, cut)| cut.uses.iter_mut().map(move |it| (Some(job), it)));
        let mut uses: Vec<(Option<usize>, &mut Use)> = shared.chain(own).collect();
        uses.sort_by_key(|(_, it)| it.addresses.start);

        let mut writes = Writes::default();
        for uses in uses.chunk_by_mut(|(_, a), (_, b)| a.buffer == b.buffer) {
            let buffer = uses[0].1.buffer;
            if uses.iter().any(|(_, it)| it.writes()) {
                writes.buffers.push(buffer);
                writes.passed_on.extend(is_shared_out(uses).then_some(buffer));
            } else {
                for (_, Use { addresses, .. }) in uses {
                    *addresses = addresses.start & !15..addresses.end.next_multiple_of(16);
                }
            }
        }
        writes
    }

    pub fn passes_on(&self, used: &Use) -> bool {
        used.writes() && self.passed_on.binary_search(&used.buffer).is_ok()
    }

    /// All that a job may use. If it `is_followed` by others, it passes on what it can.
    pub fn windows(&self, shared: [&[Use]; 2], cut: &Cut, is_followed: bool) -> Vec<Window> {
        let window = |it: &Use| Window {
            addresses: it.addresses.clone(),
            permission: it.permission,
            is_passed_on: is_followed && self.passes_on(it),
        };
        cut.uses.iter().chain(shared.into_iter().flatten()).map(window).collect()
    }
}

/// Whether single jobs do all the writing, and no byte has two users. The uses are in address order, each
/// with its job unless it is for several.
fn is_shared_out(uses: &[(Option<usize>, &mut Use)]) -> bool {
    let mut end = 0;
    let mut last_user = None;
    uses.iter().all(|(user, used)| {
        let meets_other = used.addresses.start < end && *user != last_user;
        end = end.max(used.addresses.end);
        last_user = *user;
        !meets_other && (user.is_some() || !used.writes())
    })
}
