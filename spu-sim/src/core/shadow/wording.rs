//! The words of the memory checker's faults.

use spu_isa::image::SourceLine;
use spu_isa::{LOCAL_STORE_SIZE, Tag};

use super::objects::Id;
use super::poison::{Origin, Sink, Source};
use crate::core::state::State;
use crate::fault::{Fault, FaultKind, Place, Site};

/// An address below this that is outside its pointer's object is taken for null plus an offset.
const NEAR_NULL: u32 = 256;

/// An access outside the object that its pointer came from.
#[derive(Clone, Copy)]
pub(super) struct Stray {
    /// With the object's true bounds.
    pub tag: Tag,
    pub address: u32,
    pub size: u32,
    pub is_store: bool,
    pub is_transfer: bool,
    pub is_dead: bool,
}

impl Stray {
    /// `pointer` is the value of the register that has the tag.
    pub fn new(
        state: &State,
        tag: Tag,
        pointer: u32,
        address: u32,
        size: u32,
        is_store: bool,
    ) -> Stray {
        let is_null = pointer == 0 || address < NEAR_NULL && tag.start > 2 * NEAR_NULL;
        let tag = if is_null || tag.key == 0 { Tag::NOWHERE } else { with_bounds(state, tag) };
        let is_dead = Id::of(&tag) != Id::None && !tag.reaches(state.store.owner(tag.start));
        Stray { tag, address, size, is_store, is_transfer: false, is_dead }
    }

    pub fn has_live_object(&self) -> bool {
        Id::of(&self.tag) != Id::None && !self.is_dead
    }
}

/// The work buffer's tags have no bounds, so they are looked for.
fn with_bounds(state: &State, tag: Tag) -> Tag {
    let id = Id::of(&tag);
    let mut all = (0..LOCAL_STORE_SIZE).step_by(16);
    let owned = all.rfind(|&address| Id::of(state.store.owner(address)) == id);
    match owned.filter(|_| matches!(id, Id::Scratch | Id::Reserved)) {
        Some(address) => {
            let extent = state.store.extent(&tag, address);
            Tag { key: tag.key, ..Tag::new(0, extent.start, extent.len() as u32) }
        }
        None => tag,
    }
}

fn name_of(state: &State, tag: &Tag) -> String {
    let shadow = &state.shadow;
    let name = match Id::of(tag) {
        Id::Listed(index) => shadow.table().objects.get(index as usize).map(|it| it.name.clone()),
        Id::Given(index) => shadow.objects_given().get(index as usize).map(|it| it.name.clone()),
        Id::Stream(index) => {
            let shape = shadow.services.as_ref().and_then(|it| it.stream(index as usize));
            let is_one = |size: u32| tag.end().wrapping_sub(tag.start) == size;
            shape.map(|shape| {
                let part = if is_one(shape.size) { "an instance" } else { "a batch" };
                format!("{part} of the stream `{}`", shape.name)
            })
        }
        Id::Arranged(number) => shadow.services.as_ref().and_then(|it| it.arranged(number)),
        Id::Heap(_) => Some("a block of the heap".into()),
        Id::Alloca => Some("a block on the stack".into()),
        Id::Scratch => Some("the work buffer".into()),
        Id::Reserved => Some("the stream helper's part of the work buffer".into()),
        Id::Resident => Some("the job manager's code".into()),
        Id::None => None,
    };
    name.unwrap_or_else(|| "memory".into())
}

/// Where poison was first read, or else where it is used.
fn place_of(state: &State, origin: &Origin, used_at: Site) -> Place {
    let debug = &state.shadow.images[0].debug;
    let mut place = origin.read_at.unwrap_or(used_at).place(debug);
    if let Some((file, line)) = origin.line
        && let Some(file) = debug.checks.files.get(file as usize)
    {
        let line = SourceLine { file: file.as_str().into(), line };
        place.text = debug.source_text(&line).map(String::from);
        place.line = Some(line);
    }
    place
}

fn bytes(count: u32) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

pub(super) fn strayed(state: &State, stray: &Stray, origin: &Origin) -> Box<Fault> {
    let &Stray { tag, address, size, .. } = stray;
    let verb = match (stray.is_transfer, stray.is_store) {
        (false, false) => "load",
        (false, true) => "store",
        (true, false) => "put",
        (true, true) => "get",
    };
    let access = format!("a {verb} of {}", bytes(size));
    let inside = format!(
        "is at offset {} of {}",
        address.wrapping_sub(tag.start) as i32,
        name_of(state, &tag)
    );
    let length = bytes(tag.end().wrapping_sub(tag.start));
    let (cause, help) = match Id::of(&tag) {
        Id::None if address >= LOCAL_STORE_SIZE => (
            format!("{access} is at {address:#x}, which is beyond the local store"),
            "a main-memory address is no pointer: get the data with DMA, or follow it in a stream",
        ),
        Id::None => (
            format!("{access} goes through a null pointer, at offset {address}"),
            "test the pointer first; a followed stream's element is null where its address is",
        ),
        Id::Heap(_) if stray.is_dead => (
            format!("{access} {inside} of {length}, which has been freed"),
            "free it after its last use, and use the pointer that `realloc` gives",
        ),
        // A load beyond a local may have been moved out of its scope, since nothing stores there.
        Id::Listed(_) | Id::Alloca
            if stray.is_dead && (tag.start..tag.end()).contains(&address) =>
        {
            (
                format!("{access} {inside} of {length}, whose scope has ended"),
                "declare it in the caller or make it static, or copy its value",
            )
        }
        Id::Arranged(_) if stray.is_dead => (
            format!("{access} {inside}, whose update has ended"),
            "copy the items that a later instance needs",
        ),
        Id::Arranged(_) => (
            format!("{access} {inside}, which has {length}"),
            "keep below the list's `count`, or its `capacity` if it is written; `list_push` tests that",
        ),
        Id::Stream(_) => (
            format!("{access} {inside}, which has {length}"),
            "check the index; to reach other instances, use FOR_EACH_BATCH or DMA",
        ),
        Id::Scratch => (
            format!("{access} {inside}, which has {length}"),
            "keep within `buf_size`, or raise the update type's `work_buffer`",
        ),
        _ => (
            format!("{access} {inside}, which has {length}"),
            "check the index or the size, or make the object larger",
        ),
    };
    Fault::new(FaultKind::BadPointer, place_of(state, origin, Site::default()), cause, help)
}

pub(super) fn read_only(state: &State, owner: &Tag, address: u32, origin: &Origin) -> Box<Fault> {
    let place = place_of(state, origin, Site::default());
    let changed = |help: &str| {
        let offset = address.wrapping_sub(owner.start);
        let name = name_of(state, owner);
        let cause = format!("{name} is read-only, and this changes its byte {offset}");
        Fault::new(FaultKind::ReadOnly, place.clone(), cause, help)
    };
    let stream = match Id::of(owner) {
        Id::Stream(stream) => stream,
        Id::Given(_) => {
            return changed(
                "the change would be lost: change a copy, or use atomics or a command for what jobs share",
            );
        }
        Id::Arranged(_) => {
            return changed(
                "the change would be lost: declare the list with `Access::ReadWrite`, or change a copy",
            );
        }
        _ => {
            let cause = format!("a store to {address:#x} changes the job manager's code");
            return Fault::new(FaultKind::BadPointer, place, cause, "look for a null pointer");
        }
    };
    let field = state.shadow.stream_field(stream, address);
    let what = field.map_or_else(|| name_of(state, owner), |field| format!("`{field}`"));
    let cause = format!("a store changes {what}, whose stream is read-only");
    let help =
        "the change would be lost: declare the stream with `Access::ReadWrite`, or change a copy";
    Fault::new(FaultKind::ReadOnly, place, cause, help)
}

/// The fault of using poison. It is placed where the poison was read, and says where it came to matter.
pub(super) fn used(state: &State, origin: Origin, sink: &Sink, site: Site) -> Box<Fault> {
    let (what, help) = match origin.source {
        Source::Outside(stray) => return strayed(state, &stray, &origin),
        Source::Variable(index) => (
            name_of(state, &Id::Listed(index).owner(&(0..0))),
            "give it a value on every path before it is read",
        ),
        Source::Unwritten(owner, address) => unwritten(state, with_bounds(state, owner), address),
    };
    let deed = match sink {
        Sink::Branch => "decides a branch".into(),
        Sink::Address => "is used in an address or a size".into(),
        Sink::Channel => "is written to a channel".into(),
        Sink::Exit => "leaves the program".into(),
        Sink::Put => "is put to main memory".into(),
        Sink::Host => "is printed".into(),
        Sink::Place(place) => format!("ends up in {place}"),
    };
    let place = place_of(state, &origin, site);
    let used_at = site.place(&state.shadow.images[0].debug);
    let is_elsewhere = used_at.line != place.line;
    let elsewhere = if is_elsewhere { format!(" at {used_at}") } else { String::new() };
    let cause =
        format!("{what} is read before anything has written it, and the value {deed}{elsewhere}");
    let mut fault = Fault::new(FaultKind::Uninitialised, place, cause, help);
    fault.other = is_elsewhere.then_some(used_at);
    fault
}

/// What to call an unwritten byte, and how to have it written.
fn unwritten(state: &State, owner: Tag, address: u32) -> (String, &'static str) {
    let name = name_of(state, &owner);
    let offset = address.wrapping_sub(owner.start);
    let is_whole = offset == 0 && owner.end().wrapping_sub(owner.start) <= 8;
    let what = if is_whole { name } else { format!("offset {offset} of {name}") };
    match Id::of(&owner) {
        Id::Stream(stream) => (
            state.shadow.stream_field(stream, address).map_or(what, |field| format!("`{field}`")),
            "a write-only stream is not fetched: declare it with `Access::ReadWrite`, or write the field first",
        ),
        Id::Arranged(_) => (what, "a list has only its first `count` items: keep below that"),
        Id::Scratch => (what, "the work buffer starts each job with nothing in it: fill it first"),
        Id::Heap(_) => (what, "write it first, or use `calloc`"),
        _ => (what, "give it a value on every path before it is read"),
    }
}
