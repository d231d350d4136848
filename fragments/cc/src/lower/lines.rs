//! Between spans and the IR's line numbers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spu_codegen::ir::Line;
use spu_source::{SourceId, SourceMap, Span};

#[derive(Default)]
pub struct Lines {
    /// In the order of [`Line::file`].
    names: Vec<Arc<str>>,
    indices: FxHashMap<Arc<str>, u32>,
    /// The reading that each file and line number was first met in.
    sources: FxHashMap<(u32, u32), SourceId>,
}

impl Lines {
    /// The user's line that code from `at` is credited to.
    pub fn line(&mut self, at: Span, map: &SourceMap) -> Line {
        let at = map.outermost_call(at);
        let Some((name, number)) = map.user_line(at) else { return Line::NONE };
        let file = self.indices.get(name).copied().unwrap_or_else(|| {
            self.indices.insert(name.clone(), self.names.len() as u32);
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        });
        self.sources.entry((file, number)).or_insert(at.source);
        Line { file, number, scope: 0 }
    }

    /// The whole of a line.
    pub fn span(&self, line: Line, map: &SourceMap) -> Option<Span> {
        let source = *self.sources.get(&(line.file, line.number))?;
        Some(Span::new(source, map.file(source).line_range(line.number)?))
    }

    pub fn file_names(&self) -> Vec<String> {
        self.names.iter().map(|name| name.to_string()).collect()
    }
}
