//! Writes events in Chrome's trace format as they come.
//!
//! The file is a bare JSON array, which viewers load without its closing bracket. Only whole events
//! are handed to the output, so a trace loads wherever its process has ended.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// Events are handed to the output once they take this many bytes.
const BUFFER_SIZE: usize = 1 << 16;

/// How far into its slice an arrow's end lies. Perfetto binds that to the last slice to have begun on its
/// track, and then draws the arrow from the end of one slice to the start of the other.
const ARROW_NANOSECOND: f64 = 1.0;

/// A row of the viewer.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Track {
    pub pid: u32,
    pub tid: u32,
}

/// A value that is written as the string that it displays as.
pub(super) struct Text<T>(pub T);

impl<T: fmt::Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&self.0)
    }
}

/// A number that is written as a string of hexadecimal digits.
#[derive(Clone, Copy)]
pub(super) struct Hex(pub u64);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("{:#x}", self.0))
    }
}

/// A slice's end of an arrow.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Flow {
    Out { bind_id: Hex, flow_out: bool },
    In { bind_id: Hex, flow_in: bool },
}

impl Flow {
    /// Perfetto numbers the arrows of [`ChromeWriter::arrow`] from 0, among the ids of these.
    const FIRST_ID: u64 = 1 << 32;

    pub fn leaving(arrow: u64) -> Flow {
        Flow::Out { bind_id: Hex(Flow::FIRST_ID + arrow), flow_out: true }
    }

    pub fn arriving(arrow: u64) -> Flow {
        Flow::In { bind_id: Hex(Flow::FIRST_ID + arrow), flow_in: true }
    }
}

pub(super) struct Slice<'a, A> {
    pub track: Track,
    pub category: &'static str,
    pub name: &'a str,
    pub cycles: Range<u64>,
    pub flow: Option<Flow>,
    /// A struct whose fields join the slice's cycles in `args`.
    pub args: A,
}

/// The format's "complete event". Its times are in microseconds.
#[derive(Serialize)]
struct SliceEvent<'a, A> {
    ph: char,
    #[serde(flatten)]
    track: Track,
    cat: &'static str,
    name: &'a str,
    ts: f64,
    dur: f64,
    #[serde(flatten)]
    flow: Option<Flow>,
    args: SliceArgs<A>,
}

#[derive(Serialize)]
struct SliceArgs<A> {
    start_cycle: u64,
    cycles: u64,
    #[serde(flatten)]
    more: A,
}

pub(super) struct ChromeWriter {
    out: Box<dyn Write + Send>,
    buffer: Vec<u8>,
    /// What comes before the next event.
    separator: &'static [u8],
    /// After the first error nothing more is written.
    status: io::Result<()>,
    ghz: f64,
}

impl ChromeWriter {
    pub fn new(out: Box<dyn Write + Send>, ghz: f64) -> ChromeWriter {
        let mut writer =
            ChromeWriter { out, buffer: Vec::new(), separator: b"[\n", status: Ok(()), ghz };
        let args = json!({ "labels": format!("{ghz} GHz") });
        writer.event(&json!({ "ph": "M", "pid": 1, "name": "process_labels", "args": args }));
        writer
    }

    /// Viewers round to nanoseconds. Rounding both ends here keeps slices nested there.
    fn nanoseconds(&self, cycle: u64) -> f64 {
        (cycle as f64 / self.ghz).round()
    }

    fn event(&mut self, event: &impl Serialize) {
        if self.status.is_ok() {
            self.buffer.extend(std::mem::replace(&mut self.separator, b",\n"));
            self.status = serde_json::to_writer(&mut self.buffer, event).map_err(io::Error::from);
        }
        if self.buffer.len() >= BUFFER_SIZE {
            self.flush();
        }
    }

    /// Hands the events so far to the output.
    pub fn flush(&mut self) {
        if self.status.is_ok() {
            self.status = self.out.write_all(&self.buffer).and_then(|()| self.out.flush());
        }
        self.buffer.clear();
    }

    /// Names a group of tracks. Groups are listed in the order of their ids.
    pub fn name_process(&mut self, pid: u32, name: &str) {
        let track = Track { pid, tid: 0 };
        self.metadata(track, "process_name", json!({ "name": name }));
        self.metadata(track, "process_sort_index", json!({ "sort_index": pid }));
    }

    /// Names a track. Tracks are listed in the order of their ids.
    pub fn name_track(&mut self, track: Track, name: &str) {
        self.metadata(track, "thread_name", json!({ "name": name }));
        self.metadata(track, "thread_sort_index", json!({ "sort_index": track.tid }));
    }

    fn metadata(&mut self, Track { pid, tid }: Track, name: &str, args: Value) {
        self.event(&json!({ "ph": "M", "pid": pid, "tid": tid, "name": name, "args": args }));
    }

    pub fn slice<A: Serialize>(&mut self, slice: Slice<'_, A>) {
        self.slice_after(0.0, slice);
    }

    /// A slice that starts together with the one around it. It is drawn from a little later, to leave room
    /// for the ends of that one's [arrows](ChromeWriter::arrow).
    pub fn first_inner_slice<A: Serialize>(&mut self, slice: Slice<'_, A>) {
        self.slice_after(2.0 * ARROW_NANOSECOND, slice);
    }

    fn slice_after<A: Serialize>(&mut self, nanoseconds: f64, slice: Slice<'_, A>) {
        let Slice { track, category, name, cycles, flow, args } = slice;
        let end = self.nanoseconds(cycles.end);
        let start = (self.nanoseconds(cycles.start) + nanoseconds).min(end);
        self.event(&SliceEvent {
            ph: 'X',
            track,
            cat: category,
            name,
            ts: start / 1000.0,
            dur: (end - start) / 1000.0,
            flow,
            args: SliceArgs {
                start_cycle: cycles.start,
                cycles: cycles.end - cycles.start,
                more: args,
            },
        });
    }

    /// An arrow between two slices that have been written. A slice can have any number of these, and
    /// only one [`Flow`]. One that is too short to hold an end gets none.
    pub fn arrow(
        &mut self,
        id: u64,
        name: &str,
        from: (Track, Range<u64>),
        to: (Track, Range<u64>),
    ) {
        #[derive(Serialize)]
        struct FlowEvent<'a> {
            ph: char,
            #[serde(flatten)]
            track: Track,
            cat: &'static str,
            name: &'a str,
            id: u64,
            bp: char,
            ts: f64,
        }
        let within = |cycles: Range<u64>| {
            let time = self.nanoseconds(cycles.start) + ARROW_NANOSECOND;
            (time < self.nanoseconds(cycles.end)).then_some(time / 1000.0)
        };
        let ((from, from_cycles), (to, to_cycles)) = (from, to);
        if let (Some(start), Some(end)) = (within(from_cycles), within(to_cycles)) {
            for (ph, track, ts) in [('s', from, start), ('f', to, end)] {
                self.event(&FlowEvent { ph, track, cat: "edge", name, id, bp: 'e', ts });
            }
        }
    }

    /// `values` is a struct with a field for each series.
    pub fn counter(&mut self, pid: u32, name: &str, cycle: u64, values: impl Serialize) {
        #[derive(Serialize)]
        struct CounterEvent<'a, A> {
            ph: char,
            pid: u32,
            name: &'a str,
            ts: f64,
            args: A,
        }
        let ts = self.nanoseconds(cycle) / 1000.0;
        self.event(&CounterEvent { ph: 'C', pid, name, ts, args: values });
    }

    pub fn has_failed(&self) -> bool {
        self.status.is_err()
    }

    /// Closes the JSON, and gives the first error if there was one. Nothing is written afterwards.
    pub fn close(&mut self) -> io::Result<()> {
        self.buffer.extend(b"\n]\n");
        self.flush();
        std::mem::replace(&mut self.status, Err(io::ErrorKind::NotConnected.into()))
    }
}

impl Drop for ChromeWriter {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
