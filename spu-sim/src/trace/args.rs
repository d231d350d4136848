//! The arguments of the Chrome trace's slices and counters, as `docs/tracing.md` lists them.

use serde::Serialize;
use spu_isa::image::SourceLine;

use super::Transfer;
use super::chrome::{Hex, Text};
use crate::fault::Fault;

#[derive(Serialize)]
pub(super) struct Nothing {}

#[derive(Serialize)]
pub(super) struct Work<'a> {
    pub job: &'a str,
}

#[derive(Serialize)]
pub(super) struct Upload {
    pub size: u32,
}

#[derive(Serialize)]
pub(super) struct Faulted<'a> {
    pub message: Text<&'a Fault>,
}

#[derive(Serialize)]
pub(super) struct Moved<'a> {
    size: u32,
    ea: Hex,
    ls: Hex,
    tag: u8,
    elements: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<Text<&'a SourceLine>>,
}

impl<'a> From<&'a Transfer> for Moved<'a> {
    fn from(transfer: &'a Transfer) -> Moved<'a> {
        Moved {
            size: transfer.bytes,
            ea: Hex(transfer.ea.into()),
            ls: Hex(transfer.ls.into()),
            tag: transfer.tag,
            elements: transfer.elements,
            line: transfer.line.as_ref().map(Text),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Wait<'a> {
    pub cause: &'static str,
    pub tags: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<Text<&'a SourceLine>>,
    /// The transfer that ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer: Option<Text<&'a Transfer>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issued_at: Option<Text<&'a SourceLine>>,
}

#[derive(Serialize)]
pub(super) struct Bandwidth {
    #[serde(rename = "GB/s")]
    pub gigabytes_a_second: f64,
}

#[derive(Serialize)]
pub(super) struct QueueDepth {
    pub commands: usize,
}

#[derive(Serialize)]
pub(super) struct Zone<'a> {
    pub line: Text<&'a SourceLine>,
}

#[derive(Serialize)]
pub(super) struct Count {
    pub sum: f64,
}

#[derive(Serialize)]
pub(super) struct Plot {
    pub value: f64,
}
