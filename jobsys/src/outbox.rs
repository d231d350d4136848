//! Where a job puts its command buffer. Each job has its own outbox, so jobs never meet there.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use spu_sim::{Refusal, SERVICE_WINDOW};

/// Its effective address, which is the same for every job.
pub(crate) const OUTBOX: u32 = SERVICE_WINDOW.start;
/// The most that one job can send.
const OUTBOX_SIZE: u32 = 16 << 20;

/// One host thread fills it, and the PPU's empties it when the job has ended.
#[derive(Default)]
pub(crate) struct Outbox(Mutex<Vec<u8>>);

impl Outbox {
    pub fn admit(offsets: Range<u32>) -> Result<(), Refusal> {
        if offsets.end <= OUTBOX_SIZE {
            return Ok(());
        }
        Err(Refusal {
            cause: format!("the job has sent its {} MiB of commands", OUTBOX_SIZE >> 20),
            help: "look for an endless loop, or make the jobs smaller",
        })
    }

    pub fn put(&self, offset: u32, bytes: &[u8]) {
        let mut contents = self.contents();
        let place = offset as usize..offset as usize + bytes.len();
        if contents.len() < place.end {
            contents.resize(place.end, 0);
        }
        contents[place].copy_from_slice(bytes);
    }

    pub fn contents(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
