//! rustc's messages. They are shown as it has written them, unless they are about the generated root.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use spu_source::{Diagnostics, Location, RenderedDiagnostic, Severity};

use super::failure;

/// What rustc calls its standard input.
const ROOT: &str = "<anon>";
/// The codes of a path that leads nowhere, and that of a `mod` with no file.
const UNRESOLVED: [&str; 2] = ["E0432", "E0433"];
const NO_FILE: &str = "E0583";
/// The codes of a method and an operator that a type lacks.
const NO_SUCH_METHOD: [&str; 2] = ["E0599", "E0369"];

const WHAT_IS_THERE: &str = "  = note: a fragment has `core`, `glam`, the data types of `spu_jobs`, `spu_jobs::update`, \
    and the modules of the game that it names, but nothing of `main.rs` or `lib.rs`; mark the host's items `#[cfg(not(spu))]`";

const NO_HEAP: &str = "  = note: a fragment has no heap: use arrays and slices";
const OUR_GLAM: &str =
    "  = note: on an SPU, `glam` and `spu_jobs` have only their usual methods and operators";
/// What `std`'s prelude has of the heap, as rustc quotes it.
const HEAP_NAMES: [&str; 5] = ["`Vec`", "`String`", "`Box`", "`vec`", "`format`"];

#[derive(Deserialize)]
struct Message {
    message: String,
    code: Option<Code>,
    level: String,
    spans: Vec<Span>,
    rendered: String,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    column_start: u32,
    is_primary: bool,
    text: Vec<SpanLine>,
}

#[derive(Deserialize)]
struct SpanLine {
    text: String,
    /// In characters, from 1.
    highlight_start: usize,
    highlight_end: usize,
}

pub struct Messages {
    all: Vec<Message>,
    /// What is no message, as after a crash.
    other: String,
    /// What the names of the crate's files start with.
    prefix: PathBuf,
}

impl Message {
    fn has_code(&self, codes: &[&str]) -> bool {
        self.code.as_ref().is_some_and(|it| codes.contains(&&*it.code))
    }

    /// Why what may compile for the host does not compile here.
    fn note(&self) -> Option<&'static str> {
        let says = |words: &str| self.message.contains(words);
        if says("cannot find") && HEAP_NAMES.into_iter().any(says) {
            Some(NO_HEAP)
        } else if self.has_code(&UNRESOLVED) || says("in crate `spu_") {
            Some(WHAT_IS_THERE)
        } else {
            let has_ours = ["`spu_update::", "`spu_jobs::", "`glam::"].into_iter().any(says);
            (self.has_code(&NO_SUCH_METHOD) && has_ours).then_some(OUR_GLAM)
        }
    }
}

impl Span {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.text.iter().flat_map(|SpanLine { text, highlight_start, highlight_end }| {
            let place = |column: usize| {
                text.char_indices().nth(column.saturating_sub(1)).map_or(text.len(), |it| it.0)
            };
            let marked =
                text.get(place(*highlight_start)..place(*highlight_end)).unwrap_or_default();
            marked.split(|it: char| !it.is_alphanumeric() && it != '_')
        })
    }
}

impl Messages {
    pub fn parse(text: &str, prefix: PathBuf) -> Messages {
        let mut messages = Messages { all: Vec::new(), other: String::new(), prefix };
        for line in text.lines() {
            match (serde_json::from_str::<Message>(line), messages.all.last_mut()) {
                (Ok(note), Some(last)) if note.level == "note" => last.rendered += &note.rendered,
                // These count the others.
                (Ok(it), _)
                    if it.level == "failure-note" || it.message.starts_with("aborting due to") => {}
                (Ok(it), _) if it.level == "warning" && it.spans.is_empty() => {}
                (Ok(message), _) => messages.all.push(message),
                (Err(_), _) => messages.other += &format!("\n{line}"),
            }
        }
        messages
    }

    fn spans(&self, codes: &[&str]) -> impl Iterator<Item = &Span> {
        let spans = self.all.iter().filter(|it| it.has_code(codes)).flat_map(|it| &it.spans);
        spans.filter(|it| it.is_primary && it.file_name != ROOT)
    }

    /// The names in the paths that lead nowhere.
    pub fn unresolved_names(&self) -> Vec<&str> {
        self.spans(&UNRESOLVED).flat_map(Span::words).collect()
    }

    /// The headlines of its errors about names that it cannot find.
    pub fn complaints(&self) -> String {
        let is_about_a_name =
            |it: &&Message| it.has_code(&UNRESOLVED) || it.message.starts_with("cannot find");
        self.all.iter().filter(is_about_a_name).map(|it| &*it.message).collect()
    }

    fn file_of<'a>(&self, span: &'a Span) -> Option<&'a Path> {
        let file = Path::new(&span.file_name).strip_prefix(&self.prefix).ok();
        file.filter(|it| it.is_relative() && *it != Path::new(ROOT))
    }

    /// The crate's files that they are about, and the places of those that are missing.
    pub fn files(&self) -> Vec<PathBuf> {
        let spans = self.all.iter().flat_map(|it| &it.spans);
        let mut files: Vec<PathBuf> =
            spans.filter_map(|it| self.file_of(it)).map(Into::into).collect();
        for span in self.spans(&[NO_FILE]) {
            let (Some(file), Some(name)) =
                (self.file_of(span), span.words().filter(|it| !it.is_empty()).last())
            else {
                continue;
            };
            for module in [file.with_file_name(name), file.with_extension("").join(name)] {
                files.extend([module.with_extension("rs"), module.join("mod.rs")]);
            }
        }
        files
    }

    /// `help` says how to write the function that the root calls.
    pub fn diagnostics(&self, help: &str, has_failed: bool) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        for message in &self.all {
            let severity =
                if message.level == "warning" { Severity::Warning } else { Severity::Error };
            let headline = message.message.trim_start_matches("evaluation panicked: ");
            let primary = message.spans.iter().find(|it| it.is_primary);
            let is_the_users = primary.is_some_and(|it| self.file_of(it).is_some());
            if !is_the_users && message.rendered.contains(ROOT) {
                if severity == Severity::Error {
                    let help = if headline.starts_with("couldn't read") { "" } else { help };
                    diagnostics.append(failure(headline.into(), help));
                }
                continue;
            }
            let mut text = message.rendered.trim_end().to_owned();
            if let Some(note) = message.note() {
                text += &format!("\n{note}");
            }
            let location = primary.map(|it| Location {
                file: it.file_name.as_str().into(),
                line: it.line_start,
                column: it.column_start,
            });
            diagnostics.keep(RenderedDiagnostic::new(severity, headline, location, &text));
        }
        if has_failed && !diagnostics.has_errors() {
            diagnostics.append(failure(format!("rustc has failed{}", self.other), ""));
        }
        diagnostics
    }
}
