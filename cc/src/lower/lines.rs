//! Between spans and the IR's line numbers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_source::{SourceId, SourceMap, Span};

use crate::ir::Line;

#[derive(Default)]
pub struct Lines {
    /// A reading of each file, in the order of [`Line::file`].
    sources: Vec<SourceId>,
    indices: FxHashMap<Arc<str>, u32>,
}

impl Lines {
    /// The user's line that code from `at` is credited to.
    pub fn line(&mut self, at: Span, map: &SourceMap) -> Line {
        let at = map.outermost_call(at);
        let Some((name, number)) = map.user_line(at) else { return Line::NONE };
        let file = self.indices.get(name).copied().unwrap_or_else(|| {
            self.sources.push(at.source);
            self.indices.insert(name.clone(), self.sources.len() as u32 - 1);
            self.sources.len() as u32 - 1
        });
        Line { file, number }
    }

    /// The whole of a line.
    pub fn span(&self, line: Line, map: &SourceMap) -> Option<Span> {
        let source = *self.sources.get(line.file as usize)?;
        Some(Span::new(source, map.file(source).line_range(line.number)?))
    }

    pub fn file_names(&self, map: &SourceMap) -> Vec<String> {
        self.sources.iter().map(|&source| map.file(source).name().to_string()).collect()
    }
}
