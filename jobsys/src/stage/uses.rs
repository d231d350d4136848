//! The main memory that a group or a task uses, from which a graph orders its nodes.

use std::collections::BTreeSet;
use std::ops::Range;

use spu_data::SpuData;
use spu_sim::{Permission, Region};

use super::bind::{BoundGroup, Finder, lent_buffer, within};
use super::{Loans, Stage};
use crate::atomic_pool::LentPool;
use crate::stream::{Lent, Selection, Shape, Source, Stream};
use crate::update_type::Access;
use crate::worklist::{LentWorklist, Listing};

/// Some bytes of one lent buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub buffer: u32,
    pub addresses: Range<u32>,
    pub permission: Permission,
}

impl Use {
    /// Bytes that reach the end of their buffer take in the padding that a transfer may have there.
    pub fn new(region: &Region, addresses: Range<u32>, permission: Permission) -> Use {
        let is_last = !addresses.is_empty() && addresses.end >= region.address + region.size;
        let end = if is_last { region.end() } else { addresses.end };
        Use { buffer: region.address, addresses: addresses.start..end, permission }
    }

    pub fn whole(region: &Region, permission: Permission) -> Use {
        Use::new(region, region.address..region.end(), permission)
    }

    /// All that a loan allows.
    pub fn of_loan(region: &Region) -> Use {
        Use::whole(region, region.permission)
    }

    pub fn writes(&self) -> bool {
        self.permission > Permission::Read
    }
}

impl Access {
    pub(crate) fn permission(self) -> Permission {
        if self.writes() { Permission::Write } else { Permission::Read }
    }
}

/// A lent buffer or a range of one, for [`Group::reads`](crate::Group::reads) and its kin.
///
/// A [`Lent`] and a [`LentWorklist`] convert to it, and a [`LentPool`], for this frame's slots. So does a
/// direct [`Stream`], which stands for its [range](Stream::range) if it has one, and otherwise for its whole
/// buffer. With [`Lists`](crate::Lists) go all their items.
#[derive(Clone, Debug)]
pub struct Portion(Option<Direct>);

#[derive(Clone, Debug)]
struct Direct {
    buffer: u32,
    serial: u64,
    count: usize,
    stride: usize,
    objects: Option<Range<usize>>,
}

impl Portion {
    fn of(shape: &Shape<'_>) -> Portion {
        let Source::Direct { buffer, serial, count } = shape.source else { return Portion(None) };
        let objects =
            if let Selection::Range(range) = &shape.selection { Some(range.clone()) } else { None };
        Portion(Some(Direct { buffer, serial, count, stride: shape.stride, objects }))
    }

    pub(crate) fn buffer(&self) -> Option<u32> {
        self.0.as_ref().map(|direct| direct.buffer)
    }

    pub(crate) fn to_use(&self, loans: &Loans, writes: bool) -> Result<Use, String> {
        let Some(Direct { buffer, serial, count, stride, objects }) = self.0.clone() else {
            return Err("it goes by addresses, and so is no one buffer; give the buffer".into());
        };
        let region = lent_buffer(loans, buffer, serial, count, stride)?.region();
        if writes && region.permission == Permission::Read {
            return Err(format!(
                "it is written, and `{}` was lent read-only; use `lend_mut`",
                region.name
            ));
        }
        let permission = if writes { region.permission } else { Permission::Read };
        let Some(objects) = objects else { return Ok(Use::whole(region, permission)) };
        let Range { start, end } = within(&objects, count)?;
        let address = |object: usize| buffer + (object * stride) as u32;
        Ok(Use::new(region, address(start)..address(end), permission))
    }
}

impl<T: SpuData> From<Lent<T>> for Portion {
    fn from(buffer: Lent<T>) -> Portion {
        buffer.stream().into()
    }
}

impl<T> From<Stream<'_, T>> for Portion {
    fn from(stream: Stream<'_, T>) -> Portion {
        Portion::of(&stream.shape)
    }
}

impl<T> From<&Stream<'_, T>> for Portion {
    fn from(stream: &Stream<'_, T>) -> Portion {
        Portion::of(&stream.shape)
    }
}

impl<T> From<LentWorklist<T>> for Portion {
    fn from(list: LentWorklist<T>) -> Portion {
        let Listing { buffer, serial, words, .. } = list.listing;
        Portion(Some(Direct { buffer, serial, count: words, stride: u32::SIZE, objects: None }))
    }
}

impl<T: SpuData> From<LentPool<T>> for Portion {
    fn from(pool: LentPool<T>) -> Portion {
        pool.slots.into()
    }
}

impl Stage<'_> {
    /// The uses of what a group or a task `reads` and `writes`.
    pub(crate) fn uses_of_portions(
        &self,
        portions: &[(Portion, bool)],
    ) -> Result<Vec<Use>, String> {
        let to_use = |(portion, writes): &(Portion, bool)| {
            let method = if *writes { "writes" } else { "reads" };
            portion
                .to_use(&self.loans, *writes)
                .map_err(|problem| format!("what it `{method}`: {problem}"))
        };
        let mut uses = Vec::new();
        for portion in portions {
            let used = to_use(portion)?;
            let access = if used.writes() { Access::ReadWrite } else { Access::Read };
            uses.extend(self.uses_of_items(std::iter::once(used.buffer), access).chain([used]));
        }
        Ok(uses)
    }

    /// Whether an earlier node may change what decides a group's instances, or the room for its lists.
    pub(super) fn must_bind_late(&self, group: &BoundGroup, shapes: &[Shape<'_>]) -> bool {
        let declared = &group.update_type.declaration().streams;
        let may_change = |shape: &Shape<'_>| match shape.source {
            Source::Direct { buffer, .. } => self.written.contains(&buffer),
            _ => !self.written.is_empty(),
        };
        declared.iter().zip(shapes).any(|((slot, _), shape)| {
            let leader = match &shape.source {
                Source::Follow { stream, .. } => {
                    declared.iter().position(|(it, _)| it.name == *stream)
                }
                _ => None,
            };
            shape.listings().any(|list| self.written.contains(&list.buffer))
                || leader.is_some_and(|leader| may_change(&shapes[leader]))
                || slot.list().is_some() && may_change(shape)
        })
    }

    /// All that a stream may come to use, before its instances are known.
    pub(super) fn possible_uses(
        &self,
        shape: &Shape<'_>,
        access: Access,
    ) -> Result<Vec<Use>, String> {
        let whole = |buffer: &u32| Use::whole(self.loans[buffer].region(), access.permission());
        let mut uses = match &shape.source {
            Source::Direct { .. } => {
                let it = Portion::of(shape).to_use(&self.loans, access.writes())?;
                vec![Use { permission: access.permission(), ..it }]
            }
            Source::Indirect { addresses, .. } => {
                let mut finder = Finder::new(&self.loans);
                let found =
                    addresses.iter().filter_map(|&it| Some(finder.find(it)?.region().address));
                found.collect::<BTreeSet<u32>>().iter().map(whole).collect()
            }
            Source::Follow { target, .. } | Source::Listed { target, .. } => {
                self.writable_by_type.get(target).into_iter().flatten().map(whole).collect()
            }
        };
        let lists = shape.listings().map(|list| self.loans[&list.buffer].region());
        uses.extend(lists.map(|region| Use::whole(region, Permission::Read)));
        Ok(uses)
    }

    /// The items of the lists whose headers are in these buffers.
    pub(super) fn uses_of_items(
        &self,
        headers: impl Iterator<Item = u32>,
        access: Access,
    ) -> impl Iterator<Item = Use> {
        let items = headers.filter_map(|buffer| self.list_items.get(&buffer));
        items.map(move |buffer| Use::whole(self.loans[buffer].region(), access.permission()))
    }
}
