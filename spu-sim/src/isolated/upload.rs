//! What it costs an SPU to take isolated work. The bytes themselves are in place before it runs ahead.

use std::sync::Arc;

use spu_isa::image::Image;

use crate::address_map::UPLOADS;
use crate::fault::Site;
use crate::machine::SystemTiming;
use crate::mfc::{Command, Element, Elements, Kind};
use crate::profile::Uploaded;
use crate::request::{Entry, Request};
use crate::stats::CycleClass;
use crate::work::{Input, Work};

const LARGEST_TRANSFER: u32 = 16 * 1024;
const UPLOAD_TAG: u8 = 31;

/// What isolated work leaves in a local store for the next.
pub(crate) struct Leftovers {
    image: Arc<Image>,
    constants: Vec<Input>,
}

impl Leftovers {
    pub fn of(work: &Work) -> Leftovers {
        let constants = work.inputs.iter().filter(|input| input.is_constant).cloned().collect();
        Leftovers { image: work.image.clone(), constants }
    }
}

fn needs_code(work: &Work, left: Option<&Leftovers>) -> bool {
    !left.is_some_and(|left| Arc::ptr_eq(&left.image, &work.image))
}

fn needed_inputs<'a>(
    work: &'a Work,
    left: Option<&'a Leftovers>,
) -> impl Iterator<Item = &'a Input> {
    work.inputs.iter().filter(move |input| !left.is_some_and(|it| input.is_left_by(&it.constants)))
}

pub(crate) struct Upload {
    pub with_code: bool,
    pub bytes: u32,
}

impl Upload {
    /// The upload of `work`, and its requests. Code and constant inputs are left out if they are `left`
    /// by the SPU's last work.
    pub fn new(
        work: &Work,
        left: Option<&Leftovers>,
        timing: &SystemTiming,
    ) -> (Upload, Vec<Entry>) {
        let with_code = needs_code(work, left);
        let segments = work.image.segments.iter().filter(|segment| with_code || segment.writable);
        let inputs = needed_inputs(work, left)
            .map(|Input { address, bytes, .. }| *address..address + bytes.len() as u32);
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
            command.elements = Elements::One(element);
            requests.push(Request::Delay(timing.load_issue, CycleClass::Upload));
            requests.push(Request::Issue(command));
        }
        requests.push(Request::Drain);
        (Upload { with_code, bytes }, requests.into_iter().map(Entry::bare).collect())
    }

    /// What such an upload is made of.
    pub fn sizes(work: &Work, left: Option<&Leftovers>) -> Uploaded {
        let size_of_segments = |writable| {
            let segments = work.image.segments.iter().filter(|it| it.writable == writable);
            segments.map(|segment| segment.range().len() as u64).sum()
        };
        let size_of_inputs = |is_constant| -> u64 {
            let inputs = needed_inputs(work, left).filter(|it| it.is_constant == is_constant);
            inputs.map(|input| input.bytes.len() as u64).sum()
        };
        let code: u64 = if needs_code(work, left) { size_of_segments(false) } else { 0 };
        let inputs = size_of_inputs(false);
        let addresses = work.workload.address_bytes.min(inputs);
        Uploaded {
            code: code + size_of_inputs(true),
            data: size_of_segments(true),
            inputs: inputs - addresses,
            addresses,
        }
    }
}
