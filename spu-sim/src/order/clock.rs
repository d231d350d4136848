//! Vector clocks over puts.

/// The puts that one party makes with one tag, as a place in every [`Clock`].
pub(super) type Stream = usize;

/// Which puts are known to have completed: for each stream, those numbered below its entry.
#[derive(Clone, Default)]
pub(super) struct Clock(Vec<u64>);

impl Clock {
    pub fn knows(&self, stream: Stream, number: u64) -> bool {
        self.0.get(stream).is_some_and(|&below| number < below)
    }

    /// Learns of the stream's puts that are numbered below `below`.
    pub fn advance(&mut self, stream: Stream, below: u64) {
        self.grow(stream + 1);
        self.0[stream] = self.0[stream].max(below);
    }

    /// Learns all that `other` knows.
    pub fn join(&mut self, other: &Clock) {
        self.grow(other.0.len());
        for (ours, &theirs) in self.0.iter_mut().zip(&other.0) {
            *ours = theirs.max(*ours);
        }
    }

    fn grow(&mut self, streams: usize) {
        if self.0.len() < streams {
            self.0.resize(streams, 0);
        }
    }
}
