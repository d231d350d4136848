//! What it costs an SPU to take isolated work. The bytes themselves are in place before it runs ahead.

use crate::address_map::UPLOADS;
use crate::fault::Site;
use crate::machine::SystemTiming;
use crate::mfc::{Command, Element, Kind};
use crate::profile::Uploaded;
use crate::request::{Entry, Request};
use crate::stats::CycleClass;
use crate::work::{Input, Work};

const LARGEST_TRANSFER: u32 = 16 * 1024;
const UPLOAD_TAG: u8 = 31;

pub(crate) struct Upload {
    pub with_code: bool,
    pub bytes: u32,
}

impl Upload {
    /// The upload of `work`, and its requests. Writable data and inputs are loaded every time, and the
    /// rest of the image only `with_code`.
    pub fn new(work: &Work, with_code: bool, timing: &SystemTiming) -> (Upload, Vec<Entry>) {
        let segments = work.image.segments.iter().filter(|segment| with_code || segment.writable);
        let inputs = (work.inputs.iter())
            .map(|Input { address, bytes }| *address..address + bytes.len() as u32);
        let mut elements = Vec::new();
        for range in segments.map(|segment| segment.range()).chain(inputs) {
            for ls in range.clone().step_by(LARGEST_TRANSFER as usize) {
                let size = (range.end - ls).min(LARGEST_TRANSFER).next_multiple_of(16);
                elements.push(Element { ls, ea: UPLOADS + ls, size });
            }
        }
        let bytes = elements.iter().map(|element| element.size).sum();

        let mut requests = vec![Request::Delay(timing.dispatch, CycleClass::Upload)];
        for (element, id) in elements.into_iter().zip(0..) {
            let mut command = Command::new(Kind::get(), id, UPLOAD_TAG, Site::default());
            command.elements.push(element);
            requests.push(Request::Delay(timing.load_issue, CycleClass::Upload));
            requests.push(Request::Issue(command));
        }
        requests.push(Request::Drain);
        (Upload { with_code, bytes }, requests.into_iter().map(Entry::bare).collect())
    }

    /// What such an upload is made of.
    pub fn sizes(work: &Work, with_code: bool) -> Uploaded {
        let size_of_segments = |writable| {
            let segments = work.image.segments.iter().filter(|it| it.writable == writable);
            segments.map(|segment| segment.range().len() as u64).sum()
        };
        let inputs: u64 = work.inputs.iter().map(|input| input.bytes.len() as u64).sum();
        let addresses = work.workload.address_bytes.min(inputs);
        Uploaded {
            code: if with_code { size_of_segments(false) } else { 0 },
            data: size_of_segments(true),
            inputs: inputs - addresses,
            addresses,
        }
    }
}
