//! The values that are tried for each setting.

use spu_jobsys::tuning::{Settings, TypeUse};

/// One of an update type's settings.
#[derive(Clone, Copy)]
pub enum Setting {
    JobSize,
    StreamBatch,
    Buffers,
}

impl Setting {
    /// Those that a type has, with the one that usually matters most first.
    pub fn of(update_type: &TypeUse) -> impl Iterator<Item = Setting> {
        let all = [Setting::JobSize, Setting::StreamBatch, Setting::Buffers];
        all.into_iter().filter(|setting| match setting {
            Setting::JobSize => !update_type.is_one_job,
            Setting::StreamBatch | Setting::Buffers => update_type.has_stream_helper,
        })
    }

    /// `base`, with each value of this setting that is worth a trial.
    pub fn candidates(self, base: Settings, instances: usize, spus: usize) -> Vec<Settings> {
        match self {
            Setting::JobSize => {
                let sizes = job_sizes(instances, spus).into_iter();
                sizes.map(|size| Settings { batch: Some(size), ..base }).collect()
            }
            Setting::StreamBatch => {
                let sizes = stream_batches(base.batch.unwrap_or(instances).min(instances));
                sizes
                    .into_iter()
                    .map(|size| Settings { stream_batch: Some(size), ..base })
                    .collect()
            }
            Setting::Buffers => {
                let own = base.buffers.unwrap_or(Settings::MOST_BUFFERS);
                let others = (1..=Settings::MOST_BUFFERS).rev().filter(|&count| count != own);
                others.map(|count| Settings { buffers: Some(count), ..base }).collect()
            }
        }
    }
}

/// The sizes that give each SPU the same number of jobs, and those for a group that is best left to a
/// few SPUs while the others run the rest of its stage.
fn job_sizes(instances: usize, spus: usize) -> Vec<usize> {
    let few = [1, 2, 3].into_iter().filter(|&jobs| jobs < spus);
    let rounds = [1, 2, 3, 4, 8, 16, 32].map(|rounds| rounds * spus);
    let size = |jobs: usize| match instances.div_ceil(jobs) {
        // A job that starts within a quadword moves its ends in several transfers.
        size @ 256.. => size.next_multiple_of(16),
        size @ 32.. => size.next_multiple_of(4),
        size => size,
    };
    let mut sizes: Vec<usize> = few.chain(rounds).map(size).collect();
    sizes.dedup();
    sizes
}

/// Powers of two, up to the first that holds a whole job.
fn stream_batches(job_size: usize) -> Vec<usize> {
    let largest = job_size.next_power_of_two().clamp(4, Settings::MOST_STREAM_BATCH);
    (2..=largest.ilog2()).map(|power| 1 << power).collect()
}
