//! A job's side on the host: its outbox, Rust functions, read-only common data, and the words of its
//! faults.

use std::ops::Range;
use std::sync::Arc;

use spu_data::{Flaw, SpuData};
use spu_sim::{
    Call, Fault, FaultKind, Guard, Object, Overlay, Refusal, Services, StreamShape, WorkBuffer,
};

use crate::abi::{JobCall, SYSTEM_INFO, SystemInfo};
use crate::api::Body;
use crate::collision::{Age, Given, Handles, Quota};
use crate::combine::Combine;
use crate::commands::{self, Rejection};
use crate::outbox::Outbox;
use crate::preamble::{Block, Preamble};
use crate::stage::BoundGroup;
use crate::update_type::UpdateType;
use crate::{lists, values};

// What `coll_status` gives.
const COLL_PENDING: u32 = 1;
const COLL_EXPIRED: u32 = 3;

pub(crate) struct Job {
    pub group: Arc<BoundGroup>,
    /// Which of its group's.
    pub instances: Range<usize>,
    pub quota: Quota,
    pub outbox: Outbox,
    /// With its graph's own set aside.
    pub handles: Arc<Handles>,
    /// By the jobs of its graph that had ended when it became ready.
    pub given_in_graph: Given,
    pub host_call_cycles: u32,
}

impl Services for Job {
    fn call(&self, call: &mut Call<'_>) -> Result<u32, Box<Fault>> {
        let [request, value] = call.arguments();
        let bytes = request.to_be_bytes();
        let (cause, help) = match JobCall::check(&bytes).map(|()| JobCall::read(&bytes)) {
            Ok(JobCall::Function) => return self.call_function(call),
            Ok(JobCall::QueryStatus) => {
                let status = match self.age(call, value)? {
                    Age::ThisFrame => COLL_PENDING,
                    Age::Expired => COLL_EXPIRED,
                    Age::Unanswered => {
                        let (cause, help) = no_answer(value, Age::Unanswered);
                        return Err(call.fault(FaultKind::BadCall, cause, help));
                    }
                };
                call.set_result(status);
                return Ok(self.host_call_cycles);
            }
            Ok(JobCall::NoAnswer) => no_answer(value, self.age(call, value)?),
            Ok(JobCall::TooManyQueries) => (
                "the job has used all of its query handles".into(),
                "raise the update type's `queries`; a stage has 67 million handles in all",
            ),
            Ok(JobCall::NegativeRadius) => (
                format!("a swept sphere has a radius of {}", f32::from_bits(value)),
                "the radius is the fourth float of the first point; `sweep_sphere` puts it there",
            ),
            Ok(JobCall::QueryOutOfRange) => (
                "a swept sphere has a number above 3.4e38, which the PPU would read as a NaN"
                    .into(),
                "look for an overflow, a division by zero, or a NaN from the game; INFINITY is allowed",
            ),
            Ok(JobCall::UnknownApi) => self.unknown_api(&read_name(call, value)?),
            Ok(JobCall::FreedSlot) => (
                format!("{value:#x} is not a slot that the pool gave out in the last frame"),
                "flip the pool once a frame, and set an address to 0 when its slot is not forwarded",
            ),
            Ok(JobCall::SentSlot) => (
                "the place for a forwarded slot's address is in a slot that has been sent".into(),
                "keep the address in a stream's element, or in a slot of another pool",
            ),
            Ok(JobCall::SmallBuffer) => (
                format!("a pool's writer needs {value} bytes, and its buffer has fewer"),
                "raise the update type's `work_buffer`",
            ),
            Ok(JobCall::OutsideArray) => return Err(self.outside_array(call)),
            Ok(JobCall::LongList) => return Err(self.long_list(call)),
            Ok(JobCall::NoSuchItem) => return Err(lists::no_such_item(call)),
            Err(_) => return Err(unknown_call(call)),
        };
        Err(call.fault(FaultKind::BadCall, cause, help))
    }

    fn guards(&self) -> &[Guard] {
        &self.preamble().guards
    }

    fn objects(&self) -> &[Object] {
        self.group.extras.objects.as_deref().unwrap_or(&self.preamble().objects)
    }

    fn stream(&self, number: usize) -> Option<StreamShape<'_>> {
        let (slot, _) = self.update().streams.get(number)?;
        Some(StreamShape { name: &slot.name, size: slot.ty.size() as u32 })
    }

    fn arrange(&self, buffer: &mut WorkBuffer<'_>, description: u32) {
        if description == self.group.extras.lists.address {
            self.arrange_lists(buffer);
        } else {
            crate::batches::arrange(self.update(), buffer, description);
        }
    }

    fn arranged(&self, number: u32) -> Option<String> {
        self.arranged_list(number as usize)
    }

    fn stream_field(&self, number: usize, offset: usize) -> Option<String> {
        let (slot, _) = self.update().streams.get(number)?;
        slot.ty.field_bytes().get(offset)?.then(|| slot.ty.path_at(&slot.name, offset))
    }

    fn refuse_store(&self, call: &Call<'_>, address: u32) -> Box<Fault> {
        let blocks = &self.preamble().blocks;
        let index = blocks.partition_point(|block| block.address <= address) - 1;
        self.read_only(call, index, (address - blocks[index].address) as usize, "a store changes")
    }

    fn admit_put(&self, offsets: Range<u32>) -> Result<(), Refusal> {
        Outbox::admit(offsets)
    }

    fn put(&self, offset: u32, bytes: &[u8]) {
        self.outbox.put(offset, bytes);
    }

    fn overlays(&self) -> Vec<Overlay> {
        self.overlaid_elements()
    }

    fn owner(&self, address: u32) -> Option<String> {
        self.instance_at(address)
    }

    fn begin(&self, call: &Call<'_>) -> Result<(), Box<Fault>> {
        self.check_handed_commons(call)
    }

    fn finish(&self, call: &Call<'_>) -> Result<(), Box<Fault>> {
        self.check_commons(call)?;
        commands::inspect(&self.outbox.contents(), self, call.checks())
            .map_err(|Rejection { kind, pc, cause, help }| call.fault_at(pc, kind, cause, help))
    }
}

impl Job {
    /// Guards stop stores at their line. This finds what transfers and services have written.
    fn check_commons(&self, call: &Call<'_>) -> Result<(), Box<Fault>> {
        let blocks = self.preamble().blocks.iter().zip(&self.group.commons);
        for (index, (block, old)) in blocks.enumerate() {
            let mut new = call.read(block.address, old.len())?;
            for field in self.update().combining.iter().filter(|field| field.block == index) {
                let (before, after) = (&old[field.bytes.clone()], &mut new[field.bytes.clone()]);
                if let Some(change) = field.lost_change(before, after) {
                    return Err(lost_change(call, block, field.how, change));
                }
                after.copy_from_slice(before);
            }
            if new != *old {
                let offset = new.iter().zip(old).take_while(|(new, old)| new == old).count();
                return Err(self.read_only(call, index, offset, "the job has overwritten"));
            }
        }
        Ok(())
    }

    pub fn update(&self) -> &UpdateType {
        self.group.update_type.declaration()
    }

    pub fn preamble(&self) -> &Preamble {
        &self.group.linked.preamble
    }

    fn call_function(&self, call: &mut Call<'_>) -> Result<u32, Box<Fault>> {
        let [_, api, index, arguments, result_address, command_address] = call.arguments();
        let library = self.update().apis.get(api as usize);
        let entry = library.and_then(|library| library.api.entries.get(index as usize));
        let Some((entry, Body::Function { cycles, function, .. })) = entry.map(|it| (it, &it.body))
        else {
            return Err(unknown_call(call));
        };
        let name = &entry.name;
        let arguments = call.read(arguments, entry.arguments.size())?;
        (entry.check_enums)(&arguments).map_err(|invalid| {
            let cause = format!("in a call of `{name}`, {invalid}");
            call.fault(FaultKind::BadCall, cause, "pass one of the enum's constants")
        })?;
        if call.checks()
            && let Some((problem, help)) = values::bad_field(entry.check_arguments, &arguments)
        {
            let cause = format!("in a call of `{name}`, {problem}");
            return Err(call.fault(FaultKind::BadValue, cause, help));
        }
        let (result, command) = function(&arguments);
        if call.checks()
            && let Some(field) = values::not_a_number(entry.check_result, &result)
        {
            let cause = format!("Rust hands over a NaN in {field} that `{name}` returns");
            return Err(call.fault(FaultKind::BadValue, cause, Flaw::HANDED_OVER_HELP));
        }
        call.write(result_address, &result)?;
        call.set_result(command.is_some().into());
        call.write(command_address, &command.unwrap_or_default())?;
        Ok(*cycles)
    }

    fn age(&self, call: &Call<'_>, handle: u32) -> Result<Age, Box<Fault>> {
        if self.given_in_graph.contains(handle) {
            return Ok(Age::ThisFrame);
        }
        let system = SystemInfo::read(&call.read(SYSTEM_INFO, SystemInfo::SIZE)?);
        Ok(self.handles.age(handle, self.quota.first()..system.next_query))
    }

    fn unknown_api(&self, name: &str) -> (String, &'static str) {
        let known: Vec<String> =
            self.update().apis.iter().map(|library| format!("`{}`", library.api.name)).collect();
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        (
            format!("there is no SPU API `{name}`; the known ones: {known}"),
            "a type has the APIs that were published before it was registered",
        )
    }

    fn read_only(&self, call: &Call<'_>, index: usize, offset: usize, deed: &str) -> Box<Fault> {
        let block = &self.preamble().blocks[index];
        let name = block.ty.path_at(&block.name, offset);
        let cause = format!("{deed} `{name}`, which is read-only common data");
        let help = if index < self.update().commons.len() {
            "each job has its own copy, so the change would be lost: declare the field with `UpdateType::combine`, or send a command"
        } else {
            "each job has its own copy of an API's data, so the change would be lost: send a command"
        };
        call.fault(FaultKind::ReadOnly, cause, help)
    }
}

fn no_answer(handle: u32, age: Age) -> (String, &'static str) {
    let (problem, help) = match age {
        Age::ThisFrame => {
            ("is from this frame", "keep the handle, and get its result in the next frame")
        }
        Age::Unanswered => (
            "was not answered",
            "call `JobSystem::answer_queries` after a frame's last stage, before `end_frame`",
        ),
        Age::Expired => (
            "has expired, or was never made",
            "an answer lasts for the frame after its query: then set the handle to 0, or ask `coll_expired` first",
        ),
    };
    (format!("query {handle:#010x} {problem}"), help)
}

pub(crate) fn unknown_call(call: &Call<'_>) -> Box<Fault> {
    let help = "that `stop` code is the job system's own";
    call.fault(FaultKind::BadCall, "the job made a host call that nothing answers", help)
}

fn lost_change(
    call: &Call<'_>,
    block: &Block,
    how: Combine,
    (offset, old, new): (usize, i128, i128),
) -> Box<Fault> {
    let name = block.ty.path_at(&block.name, offset);
    let cause = format!(
        "the job changed `{name}` from {old} to {new}, which `Combine::{how:?}` would lose"
    );
    let help = "a job may only lower a minimum, raise a maximum, and set bits that are or-ed";
    call.fault(FaultKind::ReadOnly, cause, help)
}

/// The start of the C string at `address`.
fn read_name(call: &Call<'_>, address: u32) -> Result<String, Box<Fault>> {
    let mut name = Vec::new();
    for offset in 0..64 {
        match call.read(address.wrapping_add(offset), 1)?[0] {
            0 => break,
            byte => name.push(byte),
        }
    }
    Ok(name.escape_ascii().to_string())
}
