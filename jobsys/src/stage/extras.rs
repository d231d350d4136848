//! What a group's jobs have in their local store beyond what their type decides: its tables, the caches of
//! its large tables, and the room for its lists. They lie between the work buffer and the stack.

use std::ops::Range;
use std::sync::Arc;

use spu_sim::{Object, Permission, Work};

use super::bind::{BoundGroup, lent_buffer, within};
use super::{Loans, Use};
use crate::arrays::{ArrayInfo, Cache};
use crate::bytes::bytes_of;
use crate::error::Result;
use crate::job;
use crate::lists::ListRoom;
use crate::slot::{Container, Slot};
use crate::stream::{Selection, Shape, Source};
use crate::update_type::UpdateType;

const LINE: usize = 128;
/// A table may not leave so little room for instances' addresses that jobs become tiny.
const LEAST_INSTANCES: usize = 128;

/// Some elements of a lent buffer, side by side.
pub(super) struct Array {
    /// Its place among the type's common blocks.
    block: usize,
    pub used: Use,
    count: usize,
}

impl Array {
    pub fn new(
        block: usize,
        slot: &Slot,
        shape: &Shape<'_>,
        loans: &Loans,
        is_in_graph: bool,
    ) -> Result<Array, String> {
        let size = slot.value_type().size();
        let apart = || {
            "its elements must lie side by side, in a whole buffer or a `range` of one; \
             `Snapshot::capture_field` makes such a copy of a field"
                .to_owned()
        };
        let Source::Direct { buffer, serial, count } = shape.source else { return Err(apart()) };
        if shape.stride != size || shape.offset != 0 {
            return Err(apart());
        }
        let region = lent_buffer(loans, buffer, serial, count, size)?.region();
        let name = &region.name;
        let is_atomic = slot.container() == Some(Container::Atomics);
        if is_atomic {
            if region.permission != Permission::Atomic {
                return Err(format!("`{name}` was not lent for atomics; use `lend_atomic`"));
            }
        } else if region.permission != Permission::Read && !is_in_graph {
            return Err(format!(
                "`{name}` was lent for writing, and a table may not change while its stage runs; add it \
                 with `&`, or read from a `Snapshot` of it"
            ));
        }
        let range = match &shape.selection {
            Selection::All => 0..count,
            Selection::Range(range) => within(range, count)?,
            Selection::Indices(_) | Selection::Listed(_) => return Err(apart()),
        };
        let address = |element: usize| buffer + (element * size) as u32;
        let permission = if is_atomic { Permission::Atomic } else { Permission::Read };
        let used = Use::new(region, address(range.start)..address(range.end), permission);
        Ok(Array { block, used, count: range.len() })
    }
}

pub(crate) struct BoundTable {
    /// Its place among the type's common blocks.
    pub block: usize,
    /// In the local store.
    addresses: Range<u32>,
    /// Empty until its node starts.
    pub bytes: Arc<[u8]>,
}

#[derive(Default)]
pub(crate) struct Extras {
    /// Where they all lie.
    pub addresses: Range<u32>,
    pub tables: Vec<BoundTable>,
    /// The parts of caches that start each job as zeros.
    zeroed: Vec<Range<u32>>,
    pub lists: ListRoom,
    /// If there are tables, those and the type's own objects, for the memory checker.
    pub objects: Option<Vec<Object>>,
    /// The most instances that fit in one job beside them.
    pub capacity: usize,
}

impl Extras {
    /// Gives one of the group's jobs its tables and its empty caches.
    pub fn add_to(&self, mut work: Work) -> Work {
        for table in &self.tables {
            work = work.constant_input(table.addresses.start, table.bytes.clone());
        }
        for part in &self.zeroed {
            work = work.input(part.start, vec![0; part.len()]);
        }
        work.area("tables and lists", self.addresses.clone())
    }
}

/// The local store that can be taken, from the top down.
struct Room {
    bottom: usize,
    top: usize,
}

impl Room {
    /// The most bytes that can be taken with this alignment.
    fn most(&self, align: usize) -> usize {
        let lowest = (self.bottom + LINE).next_multiple_of(align);
        self.top.saturating_sub(lowest + 16) / 16 * 16
    }

    /// Nothing lies right beside what it gives, so that the checker does not take a pointer to that for one
    /// to the end of something else.
    fn take(&mut self, size: usize, align: usize) -> Option<u32> {
        if size.max(1) > self.most(align) {
            return None;
        }
        let address = (self.top - 16 - size) / align * align;
        self.top = address - LINE;
        Some(address as u32)
    }
}

impl BoundGroup {
    /// Lays its extras out, and fills in the common blocks that say where its arrays are.
    pub fn place_extras(&mut self, loans: &Loans) -> Result<()> {
        let update = self.update_type.declaration();
        let linked = &self.linked;
        let end = linked.data_end;
        let kept = self.len().min(LEAST_INSTANCES) * job::bytes_per_instance(update);
        let mut room = Room { bottom: end - linked.free.saturating_sub(kept), top: end };

        let mut extras = Extras::default();
        for array in &self.arrays {
            let title = update.commons[array.block].title();
            let info = (extras.add_array(update, array, &mut room))
                .map_err(|problem| update.error(format!("{title}: {problem}")))?;
            self.commons[array.block] = bytes_of(&info);
        }
        extras.lists = ListRoom::new(update, &self.streams, loans, room.most(LINE))?;
        if extras.lists.size() > 0 {
            extras.lists.address = room.take(extras.lists.size(), LINE).expect("the lists fit");
        }
        let tables = extras.tables.iter().map(|table| Object {
            name: format!("the {}", update.commons[table.block].title()),
            addresses: table.addresses.clone(),
            is_read_only: true,
        });
        let objects = linked.preamble.objects.iter().cloned().chain(tables);
        extras.objects = (!extras.tables.is_empty()).then(|| objects.collect());
        extras.addresses = room.top as u32..end as u32;
        extras.capacity = job::capacity(update, linked.free - (end - room.top));
        if update.is_one_job && self.len() > extras.capacity {
            return Err(update.error(format!(
                "a group of it has {} instances, and its one job has room for the addresses of {}; lower \
                 the type's `work_buffer` or `stack`, or read the instances as a `large_table`",
                self.len(),
                extras.capacity
            )));
        }
        self.extras = extras;
        Ok(())
    }

    /// Copies its tables out of main memory.
    pub fn load_tables(&mut self, loans: &Loans) {
        for array in &self.arrays {
            if let Some(table) = self.extras.tables.iter_mut().find(|it| it.block == array.block) {
                let mut bytes = vec![0; table.addresses.len()];
                loans[&array.used.buffer].read(array.used.addresses.start, &mut bytes);
                table.bytes = bytes.into();
            }
        }
    }

    /// Refuses a table in one of the buffers that its own node writes.
    pub fn check_tables(&self, written: &[u32], loans: &Loans) -> Result<()> {
        let mut tables = self.arrays.iter().filter(|array| !array.used.writes());
        let Some(table) = tables.find(|it| written.binary_search(&it.used.buffer).is_ok()) else {
            return Ok(());
        };
        let update = self.update_type.declaration();
        Err(update.error(format!(
            "{}: its own node writes `{}`, and a table may not change while its group runs; have an \
             earlier group copy what it needs",
            update.commons[table.block].title(),
            loans[&table.used.buffer].region().name
        )))
    }
}

impl Extras {
    fn add_array(
        &mut self,
        update: &UpdateType,
        array: &Array,
        room: &mut Room,
    ) -> Result<ArrayInfo, String> {
        let slot = &update.commons[array.block];
        let element = slot.value_type();
        let align = element.align().max(LINE);
        let most = room.most(align);
        let too_large = |what: String, fix: &str| {
            format!(
                "{what}, and a job has room for {most} beside a work buffer of {} and a stack of {}; {fix}\
                 lower the type's `work_buffer` or `stack`",
                update.work_buffer, update.stack
            )
        };
        let mut info = ArrayInfo {
            m_count: array.count as u32,
            m_address: array.used.addresses.start,
            m_size: element.size() as u32,
            m_cache: 0,
        };
        if slot.container() == Some(Container::Table) {
            let size = array.count * element.size();
            info.m_address = room.take(size, align).ok_or_else(|| {
                let what = format!("its {} elements have {size} bytes", array.count);
                too_large(what, "declare it with `large_table`, or ")
            })?;
            let addresses = info.m_address..info.m_address + size as u32;
            self.tables.push(BoundTable { block: array.block, addresses, bytes: Arc::default() });
        } else if slot.container() == Some(Container::LargeTable) {
            let cache = Cache::of(element);
            let size = cache.elements_size() + cache.lines_size();
            info.m_cache = (room.take(size, align))
                .ok_or_else(|| too_large(format!("its cache has {size} bytes"), ""))?;
            let lines = info.m_cache + cache.elements_size() as u32;
            self.zeroed.push(lines..lines + cache.lines_size() as u32);
        }
        Ok(info)
    }
}
