//! The text of the source files that the page shows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use spu_isa::image::{DebugInfo, SourceLine};

use crate::packed::clip;

/// Files are kept whole while they fit in this, and as much again is there for parts of the others.
const ROOM: usize = 300_000;
/// What a line takes besides its text.
const LINE_BYTES: usize = 12;
/// The lines on each side of a wanted one.
const CONTEXT: u32 = 2;

/// Texts by file name, for builds that did not keep them.
pub type Supplied = BTreeMap<String, Arc<str>>;

struct File<'a> {
    name: &'a str,
    text: Option<&'a Arc<str>>,
    wanted: BTreeSet<u32>,
}

/// Numbers the files. Two fragments may have different files of one name.
pub struct Sources<'a> {
    supplied: &'a Supplied,
    files: Vec<File<'a>>,
}

impl<'a> Sources<'a> {
    pub fn new(supplied: &'a Supplied) -> Sources<'a> {
        Sources { supplied, files: Vec::new() }
    }

    /// The page's form of a line of the program that `debug` describes: `[file, line]`, or `null`.
    pub fn cite(&mut self, debug: Option<&'a DebugInfo>, line: Option<&'a SourceLine>) -> Value {
        let Some(SourceLine { file: name, line }) = line else { return Value::Null };
        let text = debug.and_then(|debug| debug.sources.get(name)).or(self.supplied.get(&**name));
        let known = self.files.iter().position(|file| *file.name == **name && file.text == text);
        let index = known.unwrap_or_else(|| {
            self.files.push(File { name, text, wanted: BTreeSet::new() });
            self.files.len() - 1
        });
        self.files[index].wanted.insert(*line);
        json!([index, line])
    }

    pub fn to_json(&self, left_out: &mut Vec<String>) -> Value {
        let mut whole_room = ROOM;
        let mut part_room = ROOM;
        let mut cut = 0;
        let mut describe = |file: &File<'_>| {
            let lines = || (1..).zip(file.text.map_or("", |text| text).lines());
            let size = lines().map(|(_, text)| text.len() + LINE_BYTES).sum();
            let is_whole = take(&mut whole_room, size);
            cut += usize::from(!is_whole);
            let is_near = |number: u32| {
                let near = number.saturating_sub(CONTEXT)..=number + CONTEXT;
                file.wanted.range(near).next().is_some()
            };
            let rows = lines()
                .filter(|&(number, _)| is_whole || is_near(number))
                .map(|(number, text)| (number, clip(text)))
                .filter(|(_, text)| is_whole || take(&mut part_room, text.len() + LINE_BYTES));
            json!({ "name": clip(file.name), "lines": rows.map(|row| json!(row)).collect::<Value>() })
        };
        let files = self.files.iter().map(&mut describe).collect();
        if cut > 0 {
            left_out
                .push(format!("{cut} of the source files show only lines near those that ran."));
        }
        files
    }
}

fn take(room: &mut usize, size: usize) -> bool {
    room.checked_sub(size).map(|left| *room = left).is_some()
}
