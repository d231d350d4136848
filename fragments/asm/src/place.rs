//! Turns a line number back into something that a caret can point at.

use spu_isa::image::SourceLine;
use spu_source::{Loader, SourceFile, SourceMap, Span};

/// The span of `word` on `line`, or of the whole line if the word is not there. When the line is
/// unknown, or its file is not part of the build, this is the word's first use in `fallback`.
pub fn point_at(
    map: &mut SourceMap,
    loader: &Loader,
    fallback: &SourceFile,
    line: Option<&SourceLine>,
    word: &str,
) -> Option<Span> {
    let on_line = line.and_then(|line| {
        let file = loader.file_named(&line.file)?;
        Some((file, file.line_range(line.line)?))
    });
    let (file, range) = on_line.clone().unwrap_or((fallback, 0..fallback.text().len()));
    let text = &file.text()[range.clone()];
    let found = match find_word(text, word) {
        Some(at) => range.start + at..range.start + at + word.len(),
        None => on_line.map(|_| range.end - text.trim_start().len()..range.end)?,
    };
    Some(Span::new(map.add(file.clone()), found))
}

/// Where `word` first stands on its own in `text`.
pub fn find_word(text: &str, word: &str) -> Option<usize> {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    let mut places = text.match_indices(word).map(|(at, _)| at);
    places.find(|&at| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}
