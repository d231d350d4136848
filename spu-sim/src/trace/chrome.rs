//! Writes events in Chrome's trace format as they come.
//!
//! The file is a bare JSON array, which viewers load without its closing bracket. Only whole events
//! are handed to the output, so a trace loads wherever its process has ended.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

/// Events are handed to the output once they take this many bytes.
const BUFFER_SIZE: usize = 1 << 16;

/// A row of the viewer: a process id and a thread id.
pub(super) type Track = (u32, u32);

/// A string as a JSON value.
pub(super) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self.0).map_err(|_| fmt::Error)?)
    }
}

/// Whole nanoseconds, written as the format's microseconds.
struct Micros(u64);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// A slice's end of an arrow.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    None,
    Out(u64),
    In(u64),
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Flow::None => Ok(()),
            Flow::Out(id) => write!(f, r#","bind_id":"{id:#x}","flow_out":true"#),
            Flow::In(id) => write!(f, r#","bind_id":"{id:#x}","flow_in":true"#),
        }
    }
}

pub(super) struct Slice<'a> {
    pub track: Track,
    pub category: &'static str,
    pub name: &'a str,
    pub cycles: Range<u64>,
    pub flow: Flow,
    /// Members of the `args` object, each with a comma before it.
    pub args: fmt::Arguments<'a>,
}

pub(super) struct ChromeWriter {
    out: Box<dyn Write + Send>,
    buffer: Vec<u8>,
    /// After the first error nothing more is written.
    status: io::Result<()>,
    ghz: f64,
}

impl ChromeWriter {
    pub fn new(out: Box<dyn Write + Send>, ghz: f64) -> ChromeWriter {
        let clock = format!(
            r#"{{"ph":"M","pid":1,"name":"process_labels","args":{{"labels":"{ghz} GHz"}}}}"#
        );
        ChromeWriter { out, buffer: format!("[\n{clock}").into_bytes(), status: Ok(()), ghz }
    }

    /// Viewers round to nanoseconds. Rounding both ends here keeps slices nested there.
    fn nanoseconds(&self, cycle: u64) -> u64 {
        (cycle as f64 / self.ghz).round() as u64
    }

    fn event(&mut self, members: fmt::Arguments<'_>) {
        if self.status.is_ok() {
            self.status = write!(self.buffer, ",\n{{{members}}}");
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

    /// Names a `"process"` or a `"thread"`. They are listed in the order of their ids.
    pub fn name(&mut self, what: &str, (pid, tid): Track, name: &str) {
        let (name, order) = (Quoted(name), if what == "process" { pid } else { tid });
        let head = format_args!(r#""ph":"M","pid":{pid},"tid":{tid},"name":"{what}"#);
        self.event(format_args!(r#"{head}_name","args":{{"name":{name}}}"#));
        self.event(format_args!(r#"{head}_sort_index","args":{{"sort_index":{order}}}"#));
    }

    pub fn slice(&mut self, slice: Slice<'_>) {
        let Slice { track: (pid, tid), category, name, cycles, flow, args } = slice;
        let (start, end) = (self.nanoseconds(cycles.start), self.nanoseconds(cycles.end));
        self.event(format_args!(
            r#""ph":"X","pid":{pid},"tid":{tid},"cat":"{category}","name":{},"ts":{},"dur":{}{flow},"args":{{"start_cycle":{},"cycles":{}{args}}}"#,
            Quoted(name),
            Micros(start),
            Micros(end - start),
            cycles.start,
            cycles.end - cycles.start,
        ));
    }

    pub fn counter(
        &mut self,
        pid: u32,
        name: &str,
        cycle: u64,
        series: &str,
        value: impl fmt::Display,
    ) {
        let time = Micros(self.nanoseconds(cycle));
        self.event(format_args!(
            r#""ph":"C","pid":{pid},"name":"{name}","ts":{time},"args":{{"{series}":{value}}}"#
        ));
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
