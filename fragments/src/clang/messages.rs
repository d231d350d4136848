//! Turns Clang's messages into ours.

use spu_source::{Diagnostic, Diagnostics, IncludeError, Loader, Severity, SourceMap, Span};

use super::Output;
use super::headers::OURS;

/// Of a list of overloads or of instantiations, only so much is shown.
const MOST_NOTES: usize = 4;

/// Where another compiler says that something is.
pub(crate) struct Place<'a> {
    pub name: &'a str,
    /// Counted from 1; 0 is no line.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: Option<usize>,
}

impl Place<'_> {
    /// The word that starts at the column, or else the line.
    fn span(&self, loader: &Loader, map: &mut SourceMap) -> Option<Span> {
        let file = loader.file_named(self.name)?;
        let line = file.line_range(self.line)?;
        let text = &file.text()[line.clone()];
        let range = match self.column.and_then(|column| text.get(column.checked_sub(1)?..)) {
            Some(rest) => {
                let word =
                    rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
                let start = line.end - rest.len();
                start..start + word.max(rest.chars().next().map_or(0, char::len_utf8))
            }
            None => line.end - text.trim_start().len()..line.end,
        };
        Some(Span::new(map.add(file.clone()), range))
    }

    /// A message that says where it is from, for a place whose text is not at hand.
    fn with_name(&self, message: &str) -> String {
        match (self.name, self.line) {
            ("", _) => message.into(),
            (name, 0) => format!("{name}: {message}"),
            (name, line) => format!("{name}:{line}: {message}"),
        }
    }

    pub fn diagnose(
        &self,
        severity: Severity,
        message: &str,
        loader: &Loader,
        map: &mut SourceMap,
    ) -> Diagnostic {
        let span = self.span(loader, map);
        let message = if span.is_some() { message.into() } else { self.with_name(message) };
        match severity {
            Severity::Error => Diagnostic::error(span, message),
            Severity::Warning => Diagnostic::warning(span, message),
        }
    }
}

/// A line such as `a.cpp:3:5: error: text`, as its place, its kind and its text.
fn parse(line: &str) -> Option<(Place<'_>, &str, &str)> {
    let kinds = ["fatal error", "error", "warning", "note"];
    let (start, kind) = kinds
        .into_iter()
        .filter_map(|kind| Some((line.find(&format!("{kind}: "))?, kind)))
        .min()?;
    let mut parts = line[..start].trim_end_matches(": ").rsplitn(3, ':');
    let (column, number) =
        (parts.next()?.parse().ok(), parts.next().and_then(|it| it.parse().ok()));
    let place = Place { name: parts.next().unwrap_or(""), line: number.unwrap_or(0), column };
    Some((place, kind, &line[start + kind.len() + 2..]))
}

/// The header that Clang has stopped for want of.
pub fn missing_header(messages: &str) -> Option<&str> {
    messages
        .lines()
        .find_map(|line| line.split_once("fatal error: '")?.1.strip_suffix("' file not found"))
}

pub fn translate(
    messages: &str,
    missing: Option<&IncludeError>,
    output: &Output,
    loader: &mut Loader,
) -> Diagnostics {
    let (mut map, mut all, mut notes) = (SourceMap::new(), Vec::new(), 0);
    for (place, kind, text) in messages.lines().filter_map(parse) {
        let name = output.file_name(place.name).unwrap_or_else(|| {
            let name = &place.name[OURS.len()..];
            loader.system_file(name);
            name.into()
        });
        let place = Place { name: &name, ..place };
        match (kind, missing, place.span(loader, &mut map)) {
            // The overloads of the intrinsics have no text to show.
            ("note", _, span) if notes < MOST_NOTES && name != "prelude.h" => {
                let add = |last: Diagnostic| match span {
                    Some(span) => last.note_at(span, text),
                    None => last.note(place.with_name(text)),
                };
                let last = all.pop().map(add);
                all.extend(last);
                notes += 1;
            }
            ("note", ..) => {}
            ("fatal error", Some(error), Some(span)) => all.push(error.at(span)),
            _ => {
                let severity = if kind == "warning" { Severity::Warning } else { Severity::Error };
                all.push(place.diagnose(severity, text, loader, &mut map));
                notes = 0;
            }
        }
    }
    let mut diagnostics = Diagnostics::new();
    all.into_iter().for_each(|diagnostic| diagnostics.push(&map, diagnostic));
    diagnostics
}
