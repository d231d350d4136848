//! Advice on what it costs to start an update type's jobs.

use std::cmp::Reverse;

use spu_sim::profile::{Bound, StagePart};

use super::subject::{ONE_BATCH, Subject, relief};
use super::{Draft, with_margin};
use crate::figures::{count, grouped, mean};

/// Fewer bytes than this are not worth shrinking.
const SMALL_UPLOAD: u64 = 2048;
/// About the cycles that a job waits for its first get and last put.
const STREAM_ENDS: u64 = 1000;

/// The cycles that the jobs would have had even with next to no instances.
fn fixed_cycles(subject: &Subject<'_>) -> u64 {
    let causes = &subject.causes;
    let batches = subject.program.jobs * ONE_BATCH;
    causes.sum(&[Bound::Dispatch, Bound::Uploads])
        + relief(causes[Bound::Streaming], batches, 2 * subject.instances)
        // Nothing hides a job's first get and its last put.
        + subject.stream_waits
}

/// About what one more job would cost.
pub fn job_cost(part: &StagePart) -> u64 {
    STREAM_ENDS + part.causes.sum(&[Bound::Dispatch, Bound::Uploads]) / part.jobs.max(1)
}

/// A job size, and an estimate of the elapsed cycles that it would save.
#[derive(Clone, Copy)]
pub struct Cut {
    pub batch: u64,
    pub saved: u64,
}

/// The sizes that give each SPU the same number of jobs, the largest first. A stage has so many of
/// `part`'s `instances`.
pub fn job_sizes(part: &StagePart, instances: u64, spus: u64) -> Vec<u64> {
    let fewest = instances.div_ceil(spus * part.most_instances.max(1)).max(1);
    let size = |rounds: u64| match instances.div_ceil(spus * fewest * rounds).max(1) {
        // Packed streams are cut best between whole quadwords.
        size @ 129.. => size.next_multiple_of(16),
        size => size,
    };
    let mut sizes = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64].map(size).to_vec();
    sizes.dedup();
    sizes
}

/// More jobs than SPUs to run them.
pub fn too_many(subject: &Subject<'_>) -> Option<Draft> {
    let &Subject { runs, groups, instances, spus, .. } = subject;
    let jobs = subject.program.jobs;
    if instances == 0 || subject.main_part.has_whole_groups || subject.has_ordered_groups() {
        return None;
    }
    let fixed = fixed_cycles(subject);
    let mut causes = subject.ranked(&[Bound::Dispatch, Bound::Uploads]);
    if subject.stream_waits > subject.own_dma_waits() {
        causes.push(Bound::DmaLatency);
    }
    if subject.has_small_jobs() {
        causes.push(Bound::Streaming);
    }
    let finding = format!(
        "{} runs as {} jobs a stage, of {} instances each, and each takes {} cycles to dispatch \
         and load.",
        subject.name(),
        mean(jobs, runs),
        mean(instances, jobs),
        mean(subject.causes.sum(&[Bound::Dispatch, Bound::Uploads]), jobs),
    );
    let draft = Draft { causes, finding, ..Draft::default() };

    let in_stage = instances.div_ceil(runs);
    let sizes = job_sizes(subject.main_part, in_stage, spus);
    let is_fewer = |batch: u64| 5 * runs * in_stage.div_ceil(batch) < 4 * jobs;
    if !is_fewer(sizes[0]) {
        // It has as few as can keep the SPUs busy, so only being no job at all would help.
        let is_mostly_overhead = 2 * fixed > subject.causes.total();
        // The other update's code need not be loaded again either.
        let reloads = relief(
            subject.causes[Bound::Uploads],
            subject.uploaded.code,
            2 * subject.uploaded.total(),
        );
        return is_mostly_overhead.then(|| Draft {
            change:
                "Do this work in another update of the same instances, or only every few frames."
                    .into(),
            most_saved: subject.most_saved(subject.causes.total()) + subject.most_saved(reloads),
            ..draft
        });
    }
    let merge = if groups > runs {
        format!("Join its {} groups into one, and give", mean(groups, runs))
    } else {
        "Give".into()
    };
    let cuts = sizes.into_iter().filter(|&batch| is_fewer(batch));
    let cuts = cuts.map(|batch| Cut { batch, saved: subject.saved_by_batch(batch) });
    let best = cuts.min_by_key(|cut| Reverse(cut.saved))?;
    let batch = best.batch;
    let starting = subject.causes.sum(&[Bound::Dispatch, Bound::Uploads]);
    let kept = starting as f64 * (runs * in_stage.div_ceil(batch)) as f64 / jobs as f64;
    let limit =
        subject.most_saved_with_same_traffic(fixed - kept as u64) + subject.most_saved_by_balance();
    Some(Draft {
        change: format!(
            "{merge} the update type `.batch({batch})`, which makes {} for the {}.",
            count(in_stage.div_ceil(batch), "job"),
            count(spus, "SPU")
        ),
        most_saved: with_margin(best.saved).min(limit),
        batch: Some(batch),
        ..draft
    })
}

/// The most elapsed cycles that loading so many fewer `bytes` could save. Other transfers wait for the
/// same memory.
fn most_saved_without(subject: &Subject<'_>, bytes: u64) -> u64 {
    let cycles = subject.causes.sum(&[Bound::Uploads, Bound::DmaBandwidth]);
    subject.most_saved_with_same_traffic(relief(
        cycles,
        bytes,
        subject.uploaded.without_addresses(),
    ))
}

/// Writable data is loaded for every job.
pub fn writable_data(subject: &Subject<'_>) -> Option<Draft> {
    let image = &subject.program.image;
    let is_writable = |address: u32| {
        image.segments.iter().any(|segment| segment.writable && segment.range().contains(&address))
    };
    let symbols = image.debug.symbols.iter().filter(|symbol| is_writable(symbol.address));
    let largest = symbols.max_by_key(|symbol| symbol.size)?;
    let size = u64::from(largest.size);
    (size >= SMALL_UPLOAD && subject.uploaded.data > 0).then(|| Draft {
        causes: vec![Bound::Uploads],
        finding: format!(
            "Every job of {} loads the {} bytes of `{}`, because that is writable.",
            subject.name(),
            grouped(size),
            largest.name,
        ),
        change: "Make it `const` if it is a table, which an SPU then keeps from job to job. If it \
                 is scratch space, use the work buffer or the stack."
            .into(),
        most_saved: most_saved_without(subject, size * subject.program.jobs),
        ..Draft::default()
    })
}

/// The larger of a common block, which is loaded for every job, and the code.
pub fn large_upload(subject: &Subject<'_>) -> Option<Draft> {
    let jobs = subject.program.jobs;
    let code = subject.uploaded.code;
    let (finding, change, bytes) = match &subject.main_part.largest_common {
        Some((name, size))
            if u64::from(*size) * jobs > code && u64::from(*size) >= SMALL_UPLOAD =>
        {
            (
                format!(
                    "Every job of {} loads the {} bytes of the common block `{name}`.",
                    subject.name(),
                    grouped((*size).into())
                ),
                "Shrink it, or leave it in main memory and fetch only the parts that a job needs, as a \
                 `large_table` does.",
                u64::from(*size) * jobs,
            )
        }
        _ if code >= SMALL_UPLOAD * jobs => (
            format!(
                "The SPUs load {} bytes of the code and constants of {} for each stage, since \
                 other fragments run in between.",
                mean(code, subject.runs),
                subject.name(),
            ),
            "Shrink its tables and unrolled loops, or give it fewer jobs than there are SPUs.",
            code,
        ),
        _ => return None,
    };
    Some(Draft {
        causes: vec![Bound::Uploads],
        finding,
        change: change.into(),
        most_saved: most_saved_without(subject, bytes),
        ..Draft::default()
    })
}
