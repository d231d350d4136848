//! Advice on what it costs to start an update type's jobs.

use spu_sim::profile::{Bound, StagePart};

use super::Draft;
use super::subject::{ONE_BATCH, Subject, relief};
use crate::figures::{count, grouped, mean};

/// Fewer bytes than this are not worth shrinking.
const SMALL_UPLOAD: u64 = 2048;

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
    // Its streams' first get and last put take about as long as dispatch does.
    (2 * part.causes[Bound::Dispatch] + part.causes[Bound::Uploads]) / part.jobs.max(1)
}

/// The job size at which more jobs would cost as much as their shorter tail saves, if the last job's
/// instances are as dear as the longest job's were. `runs` is how often the stage ran.
pub fn balanced_batch(part: &StagePart, runs: u64, spus: u64) -> u64 {
    let instances = part.instances.div_ceil(runs.max(1));
    let dearest = part.longest_job as f64 / part.longest_job_instances.max(1) as f64;
    let batch = ((instances * job_cost(part)) as f64 / (spus as f64 * dearest)).sqrt();
    let rounds = (instances as f64 / (batch.max(1.0) * spus as f64)).round().max(1.0);
    instances.div_ceil(spus * rounds as u64).max(1)
}

/// More jobs than SPUs to run them.
pub fn too_many(subject: &Subject<'_>) -> Option<Draft> {
    let &Subject { runs, groups, instances, spus, .. } = subject;
    let jobs = subject.program.jobs;
    if instances == 0 || subject.main_part.has_whole_groups {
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
    let rounds = in_stage.div_ceil(spus * subject.main_part.most_instances.max(1));
    let mut batch = in_stage.div_ceil(spus * rounds);
    let longest = subject.main_part.longest_job.saturating_sub(2 * job_cost(subject.main_part));
    if longest > 2 * subject.causes.total() / jobs {
        // Some instances are far dearer than others, so one job for each SPU would end unevenly.
        batch = batch.min(balanced_batch(subject.main_part, runs, spus));
    } else if batch > 128 {
        // Packed streams are cut best between whole quadwords.
        batch = batch.next_multiple_of(16);
    }
    let jobs_each = in_stage.div_ceil(batch);
    let fewest = runs * jobs_each;
    if 4 * jobs <= 5 * fewest {
        // It has as few as can keep the SPUs busy, so only being no job at all would help.
        let is_mostly_overhead = 2 * fixed > subject.causes.total();
        return is_mostly_overhead.then(|| Draft {
            change:
                "Do this work in another update of the same instances, or only every few frames."
                    .into(),
            most_saved: subject.most_saved(fixed),
            ..draft
        });
    }
    let merge = if groups > runs {
        format!("Join its {} groups into one, and give", mean(groups, runs))
    } else {
        "Give".into()
    };
    let starting = subject.causes.sum(&[Bound::Dispatch, Bound::Uploads]);
    let kept = starting as f64 * fewest as f64 / jobs as f64;
    Some(Draft {
        change: format!(
            "{merge} the update type `.batch({batch})`, which makes {} for the {}.",
            count(jobs_each, "job"),
            count(spus, "SPU")
        ),
        most_saved: subject.most_saved_with_same_traffic(fixed - kept as u64),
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
