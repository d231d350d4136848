//! What it costs an SPU to take a task. The bytes themselves are in place before it runs ahead.

use super::Task;
use crate::address_map::TASK_INPUT;
use crate::fault::Site;
use crate::machine::SystemTiming;
use crate::mfc::{Command, Element, Kind};
use crate::request::{Entry, Request};
use crate::stats::CycleClass;

const LARGEST_TRANSFER: u32 = 16 * 1024;
const LOADING_TAG: u8 = 31;

/// The requests that load `task`, and how many bytes they move. Writable data is loaded for every
/// task, and the rest of the image only `with_code`.
pub(super) fn entries(task: &Task, with_code: bool, timing: &SystemTiming) -> (Vec<Entry>, u32) {
    let segments = task.image.segments.iter().filter(|segment| with_code || segment.writable);
    let inputs = task.inputs.iter().map(|(address, bytes)| *address..address + bytes.len() as u32);
    let elements = segments.map(|segment| segment.range()).chain(inputs).flat_map(|range| {
        range.clone().step_by(LARGEST_TRANSFER as usize).map(move |ls| Element {
            ls,
            ea: TASK_INPUT + ls,
            size: (range.end - ls).min(LARGEST_TRANSFER).next_multiple_of(16),
        })
    });
    let (mut requests, mut bytes) = (vec![Request::Delay(timing.dispatch, CycleClass::Upload)], 0);
    for (element, id) in elements.zip(0..) {
        let mut command = Command::new(Kind::get(), id, LOADING_TAG, Site::default());
        command.elements.push(element);
        requests.extend([
            Request::Delay(timing.load_issue, CycleClass::Upload),
            Request::Issue(command),
        ]);
        bytes += element.size;
    }
    (requests.into_iter().chain([Request::Drain]).map(Entry::bare).collect(), bytes)
}
