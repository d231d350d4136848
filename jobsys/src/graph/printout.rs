//! What a graph's jobs have printed, kept until it can be given in the serial order.

use std::collections::BTreeMap;

/// A graph's text is kept until the graph ends, unless there is more than this.
const MOST_TEXT_KEPT: usize = 16 << 20;

/// A job is given by its node and its number there.
#[derive(Default)]
pub(super) struct Printout {
    by_job: BTreeMap<(usize, usize), Vec<u8>>,
    bytes: usize,
}

impl Printout {
    pub fn add(&mut self, job: (usize, usize), text: Vec<u8>) {
        self.bytes += text.len();
        self.by_job.entry(job).or_default().extend(text);
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MOST_TEXT_KEPT
    }

    /// Takes the first job's text, if that job comes before this one.
    pub fn take_before(&mut self, job: (usize, usize)) -> Option<Vec<u8>> {
        let text = self.by_job.first_entry().filter(|first| *first.key() < job)?.remove();
        self.bytes -= text.len();
        Some(text)
    }

    /// Takes the text of each job of the nodes before this one.
    pub fn take_nodes_before(&mut self, node: usize) -> impl Iterator<Item = Vec<u8>> {
        std::iter::from_fn(move || self.take_before((node, 0)))
    }
}
