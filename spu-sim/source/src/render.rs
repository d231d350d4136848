//! Draws a diagnostic: source lines, carets, and the macro and include chain.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::diagnostic::{Details, Note, Severity};
use crate::map::{Origin, SourceMap, Span};
use crate::printable::printable;

/// A longer chain shows only this many links at each end.
const CHAIN_END: usize = 4;
/// A line is cut this many bytes after the start of the caret.
const LINE_TAIL: usize = 200;
/// A message that quotes a huge token is cut to this many bytes.
const LONGEST_MESSAGE: usize = 1000;

pub(crate) fn render(map: &SourceMap, details: &Details) -> String {
    let level = match details.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut main = Group::with_title(level.primary_title(shorten(&details.message)));
    let mut places = Vec::new();
    if let Some(span) = details.span {
        main = main.element(snippet(map, span, AnnotationKind::Primary, details.label.as_deref()));
        places = chain(map, span);
    }
    for note in &details.notes {
        match note {
            Note::Plain(text) => main = main.element(Level::NOTE.message(shorten(text))),
            Note::Help(text) => main = main.element(Level::HELP.message(shorten(text))),
            Note::At(span, text) => places.push((*span, text.clone())),
        }
    }
    let mut groups = vec![main];
    groups.extend(places.iter().map(|(span, text)| {
        let place = snippet(map, *span, AnnotationKind::Context, None);
        Level::NOTE.primary_title(shorten(text)).element(place)
    }));
    printable(&Renderer::plain().render(&groups)).into_owned()
}

fn shorten(text: &str) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(LONGEST_MESSAGE));
    format!("{kept}{}", if rest.is_empty() { "" } else { "..." })
}

/// The macro calls and includes that led to a span, innermost first.
fn chain(map: &SourceMap, mut span: Span) -> Vec<(Span, String)> {
    let mut links = Vec::new();
    loop {
        let text;
        (span, text) = match map.origin(span.source) {
            Origin::Root => break,
            Origin::Included(directive) => (*directive, "in the file included here".to_owned()),
            Origin::Expanded { name, call } => (*call, format!("in this expansion of `{name}`")),
        };
        links.push((span, text));
    }
    if links.len() > 2 * CHAIN_END {
        let skipped = links.drain(CHAIN_END..links.len() - CHAIN_END).count();
        let (_, note) = &mut links[CHAIN_END];
        *note += &format!(", by way of {skipped} more");
    }
    links
}

/// The first line of a span, with the span underlined.
fn snippet<'a>(
    map: &'a SourceMap,
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let file = map.file(span.source);
    let line = map.line(span);
    let range = file.line_range(line).unwrap_or_default();
    let text = &file.text()[range.clone()];
    let column =
        |text: &str, at: u32| text.floor_char_boundary((at as usize).saturating_sub(range.start));
    let start = column(text, span.start);
    let text = &text[..text.floor_char_boundary(start + LINE_TAIL)];
    let end = column(text, span.end).max(start);
    Snippet::source(text)
        .line_start(line as usize)
        .path(&**file.name())
        .annotation(kind.span(start..end).label(label))
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, Diagnostics, SourceFile, SourceMap, Span};

    #[test]
    fn an_error_in_a_macro_shows_the_chain_and_belongs_to_the_call() {
        let mut map = SourceMap::new();
        let main = map.add(SourceFile::new("a.c", "#include \"m.h\"\nint x = BAD;\n"));
        let header =
            map.include(SourceFile::new("m.h", "#define BAD 1 @\n"), Span::new(main, 9..14));
        let expansion = map.expand(header, "BAD", Span::new(main, 23..26));
        let error = Diagnostic::error(Span::new(header, 14..15).within(expansion), "stray `@`");
        let diagnostics = Diagnostics::single(&map, error);
        let text = diagnostics.to_string();
        for part in ["error: stray `@`", "m.h:1:15", "expansion of `BAD`", "a.c:2:9", "^"] {
            assert!(text.contains(part), "{part} is not in\n{text}");
        }
        let location = diagnostics.iter().next().unwrap().location.clone();
        assert_eq!(location.unwrap().to_string(), "a.c:2:9");
    }

    #[test]
    fn any_span_of_any_text_renders() {
        for text in ["".to_owned(), "\n\n".into(), "é\t😀\0x".into(), "é😀\t".repeat(60)] {
            let mut map = SourceMap::new();
            let id = map.add(SourceFile::new("a", &text));
            for start in 0..text.len() + 3 {
                for length in [0, 1, 5, 1000] {
                    let error = Diagnostic::error(Span::new(id, start..start + length), "bad");
                    assert!(Diagnostics::single(&map, error).to_string().starts_with("error: bad"));
                }
            }
        }
    }
}
