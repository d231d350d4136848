//! Writes the puts of a grant's work to main memory, on all host threads.

use std::sync::Arc;

use super::Scope;
use super::puts::Puts;
use crate::memory::{Undo, Writer};
use crate::workers::{Priority, Task, Workers};

/// Fewer bytes than this are not worth handing to another thread.
const SHARE: usize = 1 << 17;

/// Some jobs' puts, each with the first generation that has not been published.
struct Share {
    scope: Arc<Scope>,
    puts: Vec<(Puts, u32)>,
    undo: Option<Undo>,
}

impl Task for Share {
    type Output = Option<Undo>;

    fn run(mut self) -> Option<Undo> {
        let _span = tracing::info_span!("commit").entered();
        let writer = &mut Writer { memory: &self.scope.memory, undo: self.undo.as_mut() };
        for (puts, generation) in self.puts {
            puts.commit(generation, writer);
            self.scope.spares.puts.give_back(puts);
        }
        self.undo
    }
}

/// Writes what has been published, and then `puts` as if in their order. Work that has been checked for
/// races has no byte in two of them, so their order does not matter.
pub(crate) fn commit(
    scope: &Arc<Scope>,
    puts: impl Iterator<Item = (Puts, u32)>,
    mut undo: Option<&mut Undo>,
    workers: &Workers,
) {
    if scope.published().version > 0 {
        let writer = &mut Writer { memory: &scope.memory, undo: undo.as_deref_mut() };
        let recent = scope.published_mut().commit(writer);
        write(scope, recent.into_iter(), true, undo.as_deref_mut(), workers);
    }
    write(scope, puts, scope.config.check, undo, workers);
}

/// Puts that `are_apart` are shared out among the host threads.
fn write(
    scope: &Arc<Scope>,
    puts: impl Iterator<Item = (Puts, u32)>,
    are_apart: bool,
    mut undo: Option<&mut Undo>,
    workers: &Workers,
) {
    let new_share =
        |puts| Share { scope: scope.clone(), puts, undo: undo.is_some().then(Undo::default) };
    let mut pending = Vec::new();
    let mut rest = Vec::new();
    let mut bytes = 0;
    for (puts, generation) in puts {
        bytes += puts.host_bytes();
        rest.push((puts, generation));
        if are_apart && bytes >= SHARE {
            pending.push(workers.submit(new_share(std::mem::take(&mut rest)), Priority::Urgent));
            bytes = 0;
        }
    }
    let last = new_share(rest).run();
    // The workers start with the first.
    for replaced in pending.into_iter().rev().map(|it| workers.take(it)).chain([last]).flatten() {
        if let Some(undo) = &mut undo {
            undo.append(replaced);
        }
    }
}
