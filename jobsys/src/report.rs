//! What a stage or a graph gives back.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use spu_data::SpuData;

use crate::bytes::bytes_of;
use crate::combine::Changes;
use crate::error::Result;
use crate::frame_check::Unreported;
use crate::update_type::UpdateHandle;

/// How a stage or a graph went.
///
/// If its jobs have changed combining fields, [combine](StageReport::combine) or
/// [discard](StageReport::discard) those. To drop them is an error at the next kick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageReport {
    /// From the kick until the last job or task ended.
    pub cycles: u64,
    /// How many jobs it was cut into.
    pub jobs: usize,
    changes: Vec<Changes>,
    uncombined: Option<Arc<Uncombined>>,
}

/// The changed common blocks that neither a report nor its clones have combined.
#[derive(Debug)]
struct Uncombined {
    /// Each one's type, its place there, and whether that is still so.
    blocks: Vec<(UpdateHandle, usize, AtomicBool)>,
    stage: String,
    frame: u32,
    unreported: Unreported,
}

impl Drop for Uncombined {
    fn drop(&mut self) {
        let lost = self.blocks.iter().find(|(.., is_waiting)| is_waiting.load(Relaxed));
        let Some((update_type, block, _)) = lost else { return };
        let update = update_type.declaration();
        self.unreported.add(format!(
            "the report of stage `{}` in frame {} was dropped, and with it what the jobs of `{}` changed \
             in common block `{}`; call `StageReport::combine` on it, or `discard`",
            self.stage, self.frame, update.name, update.commons[*block].name
        ));
    }
}

impl StageReport {
    pub(crate) fn empty() -> StageReport {
        StageReport { cycles: 0, jobs: 0, changes: Vec::new(), uncombined: None }
    }

    /// Makes it a mistake to drop it with changes that have not been combined.
    pub(crate) fn watch(&mut self, stage: &str, frame: u32, unreported: &Unreported) {
        let blocks = self.changes.iter().flat_map(|changes| {
            changes.changed_blocks().map(|block| (changes.update_type.clone(), block, true.into()))
        });
        let blocks: Vec<_> = blocks.collect();
        self.uncombined = (!blocks.is_empty()).then(|| {
            Arc::new(Uncombined {
                blocks,
                stage: stage.into(),
                frame,
                unreported: unreported.clone(),
            })
        });
    }

    /// Makes in `value` the changes that the jobs of a type made to their copies of the common block
    /// `name`. [`UpdateType::combine`](crate::UpdateType::combine) has an example.
    pub fn combine<T: SpuData>(
        &self,
        update_type: &UpdateHandle,
        name: &str,
        value: &mut T,
    ) -> Result<()> {
        let update = update_type.declaration();
        let block = update.find_common(name, TypeId::of::<T>(), &T::describe());
        let block = block.map_err(|problem| update.error(problem))?;
        if let Some(changes) = self.changes.iter().find(|it| it.update_type == *update_type) {
            let mut bytes = bytes_of(value);
            changes.apply(block, &mut bytes);
            *value = T::read(&bytes);
        }
        self.settle(|changed_type, changed| changed_type == update_type && changed == block);
        Ok(())
    }

    /// Gives up the changes that have not been combined.
    pub fn discard(self) {
        self.settle(|_, _| true);
    }

    fn settle(&self, is_settled: impl Fn(&UpdateHandle, usize) -> bool) {
        for (update_type, block, is_waiting) in self.uncombined.iter().flat_map(|it| &it.blocks) {
            is_waiting.fetch_and(!is_settled(update_type, *block), Relaxed);
        }
    }

    pub(crate) fn changes_of(&mut self, update_type: &UpdateHandle) -> &mut Changes {
        let known = self.changes.iter().position(|it| it.update_type == *update_type);
        let index = known.unwrap_or_else(|| {
            self.changes.push(Changes::new(update_type));
            self.changes.len() - 1
        });
        &mut self.changes[index]
    }
}
