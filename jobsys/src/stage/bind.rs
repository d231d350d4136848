//! Holds a group against its type and the stage's loans, and finds every element's address.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use spu_sim::{Extent, Loan, Permission, identity};

use super::extras::{Array, Extras};
use super::{Loans, Use, members};
use crate::bytes::bytes_of;
use crate::error::{Error, Result};
use crate::group::{Binding, Common, Group, Stopwatch};
use crate::slot::Slot;
use crate::stream::{Selection, Shape, Source};
use crate::update_type::{Access, Linked, UpdateHandle, UpdateType};
use crate::worklist::Listing;

pub(crate) struct BoundStream {
    /// For each instance, the object that holds its element, or 0 for none.
    pub objects: Vec<u32>,
    pub extent: Extent,
    pub offset: u32,
    pub stride: u32,
    pub size: u32,
    pub access: Access,
    /// The first stream of the group with these very elements.
    pub same_as: usize,
    /// The buffers that its elements are in.
    pub buffers: Vec<u32>,
    /// Some of its elements are in memory that the stage may write.
    pub changeable: bool,
    /// Its type has fields to check, and its buffer's type says nothing of them.
    pub is_overlaid: bool,
}

impl BoundStream {
    /// The bytes of an instance's element.
    #[inline]
    pub fn element(&self, instance: usize) -> Range<u32> {
        match self.objects[instance] {
            0 => 0..0,
            object => object + self.offset..object + self.offset + self.size,
        }
    }
}

pub(crate) struct BoundGroup {
    pub update_type: UpdateHandle,
    /// The type's code, which the kick brings up to date.
    pub linked: Arc<Linked>,
    /// The type's common blocks and, from the kick on, those of its APIs.
    pub commons: Vec<Vec<u8>>,
    /// Its tables and atomics. Their common blocks are filled in with the extras.
    pub(super) arrays: Vec<Array>,
    /// Each with its place among the common blocks.
    pub worklists: Vec<(usize, Listing)>,
    /// Empty until it is cut into jobs.
    pub extras: Extras,
    pub streams: Vec<BoundStream>,
    /// In place of those, while its instances depend on nodes that have not ended.
    pub unbound: Vec<Shape<'static>>,
    /// What any of its jobs may use, besides its own elements and what its node has for all.
    pub uses: Vec<Use>,
    /// The first stream's indices, if the type sends commands or appends.
    pub indices: Vec<u32>,
    /// Set when it has ended well.
    pub ran: Vec<Arc<AtomicBool>>,
    pub stopwatch: Option<Stopwatch>,
}

impl BoundGroup {
    /// The number of its instances or, while it is unbound, the most that it can have.
    pub fn len(&self) -> usize {
        match self.unbound.first() {
            Some(first) => first.len(),
            None => self.streams.first().map_or(1, |first| first.objects.len()),
        }
    }

    /// The object of its first instance in its first stream.
    pub fn first_object(&self) -> Option<u32> {
        self.streams.first()?.objects.first().copied()
    }

    /// The object of an instance in its first stream, or null if it has no stream.
    pub fn object(&self, instance: usize) -> u32 {
        self.streams.first().map_or(0, |first| first.objects[instance])
    }

    /// Takes its code and its APIs' common data as those are now.
    pub fn kick(&mut self) {
        self.linked = self.update_type.0.linked();
        let apis = &self.update_type.declaration().apis;
        self.commons.extend(apis.iter().flat_map(|library| library.commons()));
    }

    /// Finds every element's address. Gives a mistake that only a system with checks refuses.
    pub fn bind(&mut self, mut shapes: Vec<Shape<'_>>, loans: &Loans) -> Result<Option<Error>> {
        let update = self.update_type.declaration();
        read_lists(&mut shapes, loans);
        let mut streams: Vec<BoundStream> = Vec::new();
        for shape in &shapes {
            let binder = Binder { update, earlier: &streams, loans, shape };
            streams.push(
                binder.stream().map_err(|problem| update.stream_error(streams.len(), problem))?,
            );
        }
        let dead_member =
            streams.iter().zip(&shapes).enumerate().find_map(|(index, (stream, shape))| {
                Some(update.stream_error(index, members::check(stream, shape, loans)?))
            });
        self.indices = match shapes.first().map(|first| &first.selection) {
            _ if update.commands.is_empty() && self.worklists.is_empty() => Vec::new(),
            None => vec![0],
            Some(Selection::Range(range)) => (range.start as u32..range.end as u32).collect(),
            Some(Selection::Indices(indices)) => indices.to_vec(),
            Some(_) => (0..streams[0].objects.len() as u32).collect(),
        };
        self.streams = streams;
        Ok(dead_member)
    }
}

/// Puts in place of each list in main memory the values that it has now. Beside a worklist, a direct
/// stream gives no more elements than that has.
fn read_lists(shapes: &mut [Shape<'_>], loans: &Loans) {
    let mut listed = None;
    for shape in shapes.iter_mut() {
        let has_worklist = shape.listings().any(|list| list.has_count);
        if let Source::Listed { addresses, .. } = shape.source {
            let addresses = addresses.read(loans);
            shape.source = Source::Indirect { generations: vec![0; addresses.len()], addresses };
        }
        if let Selection::Listed(indices) = shape.selection {
            shape.selection = Selection::Indices(indices.read(loans).into());
        }
        listed = listed.or(has_worklist.then(|| shape.len()));
    }
    let Some(listed) = listed else { return };
    for shape in shapes.iter_mut().filter(|it| matches!(it.source, Source::Direct { .. })) {
        let len = shape.len().min(listed);
        match &mut shape.selection {
            Selection::All => shape.selection = Selection::Range(0..len),
            Selection::Range(range) => range.end = range.end.min(range.start + len),
            _ => {}
        }
    }
}

/// Holds a group against its type. Gives it without streams, and those in the type's order.
pub(super) fn declare<'g>(
    group: Group<'g>,
    loans: &Loans,
    is_in_graph: bool,
) -> Result<(BoundGroup, Vec<Shape<'g>>)> {
    let update = group.update_type.declaration();
    let common_error = |name: &str, problem: String| {
        let slot = update.commons.iter().find(|slot| slot.name == name);
        let title = slot.map_or_else(|| format!("common block `{name}`"), Slot::title);
        update.error(format!("{title}: {problem}"))
    };
    let is_writable = |list: Listing| loans[&list.buffer].region().permission > Permission::Read;
    let given = in_order(update.commons.iter(), group.commons)
        .map_err(|(name, problem)| common_error(&name, problem))?;
    let mut commons = Vec::new();
    let mut arrays = Vec::new();
    let mut worklists = Vec::new();
    for (block, (slot, common)) in update.commons.iter().zip(given).enumerate() {
        let error = |problem| common_error(&slot.name, problem);
        commons.push(match common {
            Common::Value(bytes) => bytes,
            Common::Array(shape) => {
                arrays.push(Array::new(block, slot, &shape, loans, is_in_graph).map_err(error)?);
                Vec::new()
            }
            Common::Worklist(list) => {
                list.check(loans).map_err(error)?;
                if !list.has_count || !is_writable(list) {
                    return Err(error("give it what adding `&mut worklist` gives".into()));
                }
                worklists.push((block, list));
                bytes_of(&(list.capacity() as u32))
            }
        });
    }

    let shapes = in_order(update.streams.iter().map(|(slot, _)| slot), group.streams)
        .map_err(|(name, problem)| Error::in_stream(&update.name, &name, problem))?;
    for (index, shape) in shapes.iter().enumerate() {
        for list in shape.listings() {
            list.check(loans).map_err(|problem| update.stream_error(index, problem))?;
            if list.has_count && is_writable(list) && !is_in_graph {
                let problem = "its worklist is only being filled in this stage; add it to a later one \
                               with `&`, or use a `Graph`";
                return Err(update.stream_error(index, problem));
            }
        }
    }
    let declared = BoundGroup {
        update_type: group.update_type.clone(),
        linked: group.update_type.0.linked(),
        commons,
        arrays,
        worklists,
        extras: Extras::default(),
        streams: Vec::new(),
        unbound: Vec::new(),
        uses: Vec::new(),
        indices: Vec::new(),
        ran: Vec::from_iter(group.ran),
        stopwatch: group.stopwatch,
    };
    Ok((declared, shapes))
}

/// The loan of a direct stream's buffer, which must have room for its objects.
pub(crate) fn lent_buffer<'a>(
    loans: &'a Loans,
    buffer: u32,
    serial: u64,
    count: usize,
    stride: usize,
) -> Result<&'a Loan<'a>, String> {
    let loan = (loans.get(&buffer))
        .filter(|loan| identity::of_region(loan.region()) == serial)
        .ok_or("its buffer was lent to another stage, and not to this one")?;
    let region = loan.region();
    if count.saturating_mul(stride) > region.size as usize {
        return Err(format!(
            "{count} objects with a stride of {stride} do not fit in `{}`, of {} bytes",
            region.name, region.size
        ));
    }
    Ok(loan)
}

/// Refuses a range that is not one of `count` objects.
pub(super) fn within(range: &Range<usize>, count: usize) -> Result<Range<usize>, String> {
    if range.start > range.end || range.end > count {
        return Err(format!("the range {range:?} is not within its {count} objects"));
    }
    Ok(range.clone())
}

/// The bindings in the order of their slots, or a name and what is wrong with it.
fn in_order<'s, V>(
    slots: impl Iterator<Item = &'s Slot> + Clone,
    mut bindings: Vec<Binding<V>>,
) -> Result<Vec<V>, (String, String)> {
    if let Some(stray) =
        bindings.iter().find(|binding| slots.clone().all(|slot| slot.name != binding.name))
    {
        let names: Vec<String> = slots.map(|slot| format!("`{}`", slot.name)).collect();
        let declared = if names.is_empty() { "none".into() } else { names.join(", ") };
        return Err((
            stray.name.clone(),
            format!("the type does not declare it (it declares {declared})"),
        ));
    }
    let take = |slot: &Slot| {
        let mut found = bindings.extract_if(.., |binding| binding.name == slot.name);
        let problem = match (found.next(), found.next()) {
            (Some(binding), None) if binding.id == slot.id => return Ok(binding.value),
            (Some(binding), None) => format!(
                "it is declared as `{}`, and the group gives `{}`",
                slot.type_name(),
                binding.type_name
            ),
            (Some(_), Some(_)) => "the group sets it twice".into(),
            (None, _) => "the group does not set it".into(),
        };
        Err((slot.name.clone(), problem))
    };
    slots.map(take).collect()
}

/// Binds the stream that comes after `earlier`.
struct Binder<'a> {
    update: &'a UpdateType,
    earlier: &'a [BoundStream],
    loans: &'a Loans,
    shape: &'a Shape<'a>,
}

/// Finds the loan that an address is in. Neighbouring instances are mostly in the same one.
pub(crate) struct Finder<'a> {
    loans: &'a Loans,
    last: Option<&'a Loan<'a>>,
}

impl<'a> Finder<'a> {
    pub fn new(loans: &'a Loans) -> Self {
        Finder { loans, last: None }
    }

    #[inline]
    pub fn find(&mut self, address: u32) -> Option<&'a Loan<'a>> {
        let holds =
            |loan: &&Loan<'_>| address.wrapping_sub(loan.region().address) < loan.region().size;
        self.last = self.last.filter(holds).or_else(|| {
            self.loans.range(..=address).next_back().map(|(_, loan)| loan).filter(holds)
        });
        self.last
    }
}

impl Binder<'_> {
    fn stream(&self) -> Result<BoundStream, String> {
        let ((slot, access), &Shape { stride, offset, .. }) =
            (&self.update.streams[self.earlier.len()], self.shape);
        let name = slot.ty.name();
        let size = slot.ty.size();
        let align = slot.ty.align();
        if offset.saturating_add(size) > stride || u32::try_from(stride).is_err() {
            return Err(format!(
                "a `{name}` of {size} bytes at offset {offset} does not fit in a stride of {stride}"
            ));
        }
        if !stride.is_multiple_of(align) || !offset.is_multiple_of(align) {
            return Err(format!(
                "a `{name}` is aligned to {align} bytes, and the stride is {stride} and the offset {offset}"
            ));
        }
        let objects = self.objects()?;
        if let Some(first) =
            self.earlier.first().filter(|first| first.objects.len() != objects.len())
        {
            let count = first.objects.len();
            let other = self.update.stream_name(0);
            return Err(format!(
                "it has {} instances, and stream `{other}` has {count}",
                objects.len()
            ));
        }
        let offset = offset as u32;
        let stride = stride as u32;
        let size = size as u32;
        let mut stream = BoundStream {
            extent: Extent::of(&objects),
            objects,
            offset,
            stride,
            size,
            access: *access,
            same_as: self.earlier.len(),
            buffers: Vec::new(),
            changeable: false,
            is_overlaid: false,
        };
        stream.buffers = self.check_elements(&stream, align as u32)?;
        let is_writable = |buffer: &u32| self.loans[buffer].region().permission > Permission::Read;
        stream.changeable = stream.buffers.iter().any(is_writable);
        stream.is_overlaid = !slot.check.is_empty() && !self.lies_in_own_type(&stream, slot);
        let same = |other: &BoundStream| {
            (0..stream.objects.len()).all(|i| other.element(i) == stream.element(i))
        };
        stream.same_as = self.earlier.iter().position(same).unwrap_or(stream.same_as);
        // Two views of one element share a copy of it, but each list would have its own.
        let changes_list = |(slot, _): &(Slot, _)| slot.list().is_some_and(|(_, it)| it.writes());
        let mut earlier = self.update.streams.iter().zip(self.earlier);
        if changes_list(&self.update.streams[self.earlier.len()])
            && !stream.objects.is_empty()
            && let Some(((other, _), _)) = earlier
                .find(|(declared, it)| changes_list(declared) && it.same_as == stream.same_as)
        {
            return Err(format!("it writes the same lists as stream `{}`", other.name));
        }
        Ok(stream)
    }

    /// Whether a stream's elements are those of their buffers, or fields of those. The lowest and the
    /// highest stand for the rest.
    fn lies_in_own_type(&self, stream: &BoundStream, slot: &Slot) -> bool {
        let mut finder = Finder::new(self.loans);
        [stream.extent.lowest, stream.extent.highest].into_iter().all(|object| {
            finder.find(object).map(Loan::region).is_none_or(|region| {
                let ty = region.element_type();
                let offset = (object + stream.offset - region.address) as usize;
                ty.has_part(&slot.ty, offset % ty.size())
            })
        })
    }

    fn objects(&self) -> Result<Vec<u32>, String> {
        match &self.shape.source {
            &Source::Direct { buffer, serial, count } => {
                let stride = self.shape.stride;
                lent_buffer(self.loans, buffer, serial, count, stride)?;
                self.select(count, |index| buffer + (index * stride) as u32)
            }
            Source::Indirect { addresses, .. } => {
                let objects = self.select(addresses.len(), |index| addresses[index])?;
                match objects.iter().position(|&object| object == 0) {
                    Some(instance) => Err(format!("the address of instance {instance} is null")),
                    None => Ok(objects),
                }
            }
            Source::Listed { .. } => unreachable!("lists are read before their streams are bound"),
            Source::Follow { stream, element, offset, .. } => {
                let declared = self.update.streams.iter().zip(self.earlier);
                let Some(((slot, _), leader)) =
                    declared.into_iter().find(|((slot, _), _)| slot.name == *stream)
                else {
                    return Err(format!(
                        "it follows `{stream}`, which is not a stream that is declared before it"
                    ));
                };
                if slot.id != *element {
                    return Err(format!(
                        "the field that it follows is not one of `{}`, the elements of `{stream}`",
                        slot.ty.name()
                    ));
                }
                let mut finder = Finder::new(self.loans);
                self.select(leader.objects.len(), |instance| {
                    let element = leader.element(instance);
                    let mut address = [0; 4];
                    if let Some(loan) = finder.find(element.start) {
                        loan.read(element.start + *offset as u32, &mut address);
                    }
                    u32::from_be_bytes(address)
                })
            }
        }
    }

    fn select(
        &self,
        count: usize,
        mut object: impl FnMut(usize) -> u32,
    ) -> Result<Vec<u32>, String> {
        match &self.shape.selection {
            Selection::All => Ok((0..count).map(object).collect()),
            Selection::Range(range) => Ok(within(range, count)?.map(object).collect()),
            Selection::Listed(_) => unreachable!("lists are read before their streams are bound"),
            Selection::Indices(indices) => {
                let is_outside = |index: u32| index as usize >= count;
                let any = indices.iter().copied().max().is_some_and(is_outside);
                match any.then(|| indices.iter().copied().position(is_outside)).flatten() {
                    Some(at) => Err(format!(
                        "instance {at} has index {}, and there are {count} objects",
                        indices[at]
                    )),
                    None => Ok(indices.iter().map(|&index| object(index as usize)).collect()),
                }
            }
        }
    }

    /// Checks that every element is aligned, and lent for the stream's access. Gives their buffers.
    fn check_elements(&self, stream: &BoundStream, align: u32) -> Result<Vec<u32>, String> {
        // If all lie in one loan, the two ends stand for the rest.
        let mut finder = Finder::new(self.loans);
        let mut buffers = BTreeSet::new();
        let mut last_buffer = None;
        let Extent { lowest, highest, bits } = stream.extent;
        if let Some(region) = finder.find(lowest).map(Loan::region) {
            let end = region.address + region.size;
            let writable = region.permission > Permission::Read;
            if u64::from(highest) + u64::from(stream.offset + stream.size.max(1)) <= u64::from(end)
                && bits & (align - 1) == 0
                && (writable || !stream.access.writes())
            {
                return Ok(vec![region.address]);
            }
        }
        for (instance, &object) in
            stream.objects.iter().enumerate().filter(|(_, object)| **object != 0)
        {
            let Some(region) = finder.find(object).map(Loan::region) else {
                return Err(format!(
                    "instance {instance} is at {object:#x}, in no buffer that has been lent to the stage"
                ));
            };
            let name = &region.name;
            let writable = region.permission > Permission::Read;
            let start = u64::from(object) + u64::from(stream.offset);
            if start + u64::from(stream.size) > u64::from(region.address + region.size) {
                return Err(format!(
                    "instance {instance}, at {start:#x}, runs past the end of `{name}`"
                ));
            } else if start & u64::from(align - 1) != 0 {
                return Err(format!(
                    "instance {instance} is at {start:#x}, which is not aligned to {align} bytes"
                ));
            } else if stream.access.writes() && !writable {
                return Err(format!(
                    "it is written, and `{name}` was lent read-only; use `lend_mut`"
                ));
            }
            if last_buffer.replace(region.address) != Some(region.address) {
                buffers.insert(region.address);
            }
        }
        Ok(buffers.into_iter().collect())
    }
}
