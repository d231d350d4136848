//! A job's part in `bad-value` faults. The simulator checks transfers against the types of the buffers.
//! This tells it of streams, and checks what travels in other ways: common blocks, commands and calls.

use spu_data::{Flaw, ValueCheck};
use spu_sim::{Call, Fault, FaultKind, Overlay};

use crate::services::Job;
use crate::slot::Slot;
use crate::stage::BoundTable;

impl Job {
    /// The elements of the streams whose buffers have another type, such as bytes.
    pub(crate) fn overlaid_elements(&self) -> Vec<Overlay> {
        let streams = self.update().streams.iter().zip(&self.group.streams);
        let mut overlays = Vec::new();
        for ((slot, _), stream) in streams.filter(|(_, stream)| stream.is_overlaid) {
            let elements = self.instances.clone().map(|instance| stream.element(instance));
            let elements = elements.filter(|element| !element.is_empty());
            overlays.extend(elements.map(|it| Overlay { address: it.start, check: slot.check }));
        }
        overlays
    }

    /// Names its instance that has the byte at `address`.
    pub(crate) fn instance_at(&self, address: u32) -> Option<String> {
        self.group.streams.iter().enumerate().find_map(|(index, stream)| {
            let instance =
                self.instances.clone().find(|&it| stream.element(it).contains(&address))?;
            Some(format!("instance {instance} of stream `{}`", self.update().stream_name(index)))
        })
    }

    /// Refuses a NaN in the common blocks and tables, which are the same for all the jobs of a group.
    pub(crate) fn check_handed_commons(&self, call: &Call<'_>) -> Result<(), Box<Fault>> {
        if !call.checks() || self.instances.start != 0 {
            return Ok(());
        }
        let update = self.update();
        let of_apis = update.apis.iter().flat_map(|library| &library.api.commons);
        let slots = update.commons.iter().chain(of_apis.map(|(slot, _)| slot));
        let in_block = |(Slot { name, check, .. }, bytes): (&Slot, &Vec<u8>)| {
            Some(format!("{} of common block `{name}`", not_a_number(check, bytes)?))
        };
        let in_table = |table: &BoundTable| {
            let slot = &update.commons[table.block];
            let contents = slot.contents.as_ref().filter(|it| !it.check.is_empty())?;
            let mut elements = table.bytes.chunks_exact(contents.ty.size()).enumerate();
            elements.find_map(|(index, bytes)| {
                let field = not_a_number(contents.check, bytes)?;
                Some(format!("{field} of element {index} of {}", slot.title()))
            })
        };
        let found = (slots.zip(&self.group.commons).find_map(in_block))
            .or_else(|| self.group.extras.tables.iter().find_map(in_table));
        let Some(place) = found else { return Ok(()) };
        let cause = format!("Rust hands over a NaN in {place}");
        let entry = self.group.linked.image.entry;
        Err(call.fault_at(entry, FaultKind::BadValue, cause, Flaw::HANDED_OVER_HELP))
    }
}

/// Names the first field of a value from Rust that is a NaN.
pub(crate) fn not_a_number(check: &ValueCheck, bytes: &[u8]) -> Option<String> {
    let (field, ..) = check.flaws(bytes).find(|&(_, flaw, _)| flaw == Flaw::NotANumber)?;
    Some(check.name(field))
}

/// Words the first bad field of a value that a fragment has made, and gives the fix.
pub(crate) fn bad_field(check: &ValueCheck, bytes: &[u8]) -> Option<(String, &'static str)> {
    let (field, flaw, value) = check.flaws(bytes).next()?;
    Some((format!("{} is {}", check.name(field), field.explain(value)), flaw.help()))
}
