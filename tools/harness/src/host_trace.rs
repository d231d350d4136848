//! `--host-trace`: where the host's threads spent their time.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde_json::Value;
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::layer::SubscriberExt;

use super::streamed_file::StreamedFile;

pub struct HostTrace {
    guard: FlushGuard,
    pub file: StreamedFile,
}

impl HostTrace {
    pub fn start(file: StreamedFile) -> Result<HostTrace> {
        let writer = ThreadsFromOne { out: BufWriter::new(file.writer()?), line: Vec::new() };
        let (layer, guard) = ChromeLayerBuilder::new().writer(writer).include_args(true).build();
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer))?;
        Ok(HostTrace { guard, file })
    }

    pub fn commit(self) -> Result<()> {
        drop(self.guard);
        Ok(self.file.commit()?)
    }
}

/// Adds one to each thread's number. `tracing-chrome` counts threads from 0 in process 1, and Perfetto
/// reads thread 0 as the thread with its process's number, so it would show the first two as one.
struct ThreadsFromOne<W: Write> {
    out: W,
    /// The line that is coming in. Each event has a line of its own.
    line: Vec<u8>,
}

impl<W: Write> ThreadsFromOne<W> {
    fn pass_line_on(&mut self) -> io::Result<()> {
        let mut values = serde_json::Deserializer::from_slice(&self.line).into_iter::<Value>();
        let mut rest = &self.line[..];
        if let Some(Ok(mut event)) = values.next()
            && let Some(thread) = event["tid"].as_u64()
        {
            event["tid"] = (thread + 1).into();
            self.out.write_all(event.to_string().as_bytes())?;
            rest = &rest[values.byte_offset()..];
        }
        self.out.write_all(rest)?;
        self.line.clear();
        Ok(())
    }
}

impl<W: Write> Write for ThreadsFromOne<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") {
                self.pass_line_on()?;
            }
        }
        Ok(bytes.len())
    }

    /// The library flushes only between events.
    fn flush(&mut self) -> io::Result<()> {
        self.pass_line_on()?;
        self.out.flush()
    }
}
