//! What the library, the host and the MFC do to memory as a whole.

use std::ops::Range;

use spu_isa::checks::Effect;
use spu_isa::{LOCAL_STORE_SIZE, Tag};

use super::access::installs_interrupt_vector;
use super::objects::{Id, unwritten};
use super::poison::{Origin, PREFERRED, Poison, Sink, Source, bytes_of};
use super::wording::{self, Stray};
use super::work_buffer::WorkBuffer;
use crate::core::Span;
use crate::core::state::State;
use crate::fault::{Fault, Site};

type Checked = Result<(), Box<Fault>>;

/// Says whether the block goes on.
pub(super) fn apply(state: &mut State, pc: u32, effect: Effect, registers: [u8; 3]) -> bool {
    let [first, second, third] = registers.map(|register| state.preferred(register));
    let block = first..first.saturating_add(second).min(LOCAL_STORE_SIZE).max(first);
    let mut outcome = Ok(());
    match effect {
        Effect::Copy => outcome = state.copy(pc, registers),
        Effect::Fill => {
            outcome = state.check_range(pc, registers[0], registers[1], true);
            state.store.mark_written(first, second);
        }
        Effect::Read => outcome = state.check_range(pc, registers[0], registers[1], false),
        Effect::Allocate => state.allocate(block, third),
        Effect::Free => state.free(first),
        Effect::Alloca => state.store.set_owner(block.clone(), unwritten(Id::Alloca.owner(&block))),
        Effect::Arrange => {
            if let Some(services) = state.shadow.services.clone() {
                services.arrange(&mut WorkBuffer(state), first);
            }
        }
        Effect::Send => {}
    }
    outcome.map_or_else(|fault| state.fail(fault), |()| true)
}

/// The quadwords of some bytes, each with a bit for its part of them.
pub(super) fn quadwords(start: u32, size: u32) -> impl Iterator<Item = (u32, u16)> {
    let end = start.saturating_add(size.min(LOCAL_STORE_SIZE));
    (start & !15..end).step_by(16).map(move |quadword| {
        let below = |address: u32| ((1u32 << address.saturating_sub(quadword).min(16)) - 1) as u16;
        (quadword, below(end) & !below(start))
    })
}

impl State {
    fn origin_at(&self, pc: u32, source: Source) -> Origin {
        Origin {
            source,
            read_at: Some(self.site(pc)),
            line: None,
            is_scalar: false,
            is_value: false,
            is_computed: false,
        }
    }

    /// Holds the bytes that two registers name, a pointer and a size, against the pointer's object.
    fn check_range(&self, pc: u32, pointer: u8, size: u8, is_store: bool) -> Checked {
        if self.shadow.is_following() {
            let misused = [pointer, size].map(|it| self.misuse(it, PREFERRED, Sink::Address, pc));
            if let Some(fault) = misused.into_iter().flatten().next() {
                return Err(fault);
            }
        }
        let tag = self.tag(pointer);
        let (start, size) = (self.preferred(pointer), self.preferred(size));
        if size == 0 || tag.key & Tag::VOUCHED != 0 {
            return Ok(());
        }
        let last = start.saturating_add(size - 1);
        if !self.may_reach(&tag, start) || !self.may_reach(&tag, last) {
            let stray = Stray::new(self, tag, start, start, size, is_store);
            return Err(wording::strayed(
                self,
                &stray,
                &self.origin_at(pc, Source::Outside(stray)),
            ));
        }
        let owner = self.store.owner(start);
        if is_store && owner.key & Tag::READ_ONLY != 0 {
            let origin = self.origin_at(pc, Source::Unwritten(*owner, start));
            return Err(wording::read_only(self, owner, start, &origin));
        }
        Ok(())
    }

    fn copy(&mut self, pc: u32, [target, source, count]: [u8; 3]) -> Checked {
        let [to, from, size] = [target, source, count].map(|register| self.preferred(register));
        self.check_range(pc, source, count, false)?;
        if !installs_interrupt_vector(self, to, u128::from(self.store.word(from)) << 96) {
            self.check_range(pc, target, count, true)?;
        }
        let poisons: Vec<(u32, Poison)> = quadwords(from, size)
            .filter(|&(quadword, bytes)| self.has_unwritten(quadword, bytes))
            .filter_map(|(quadword, bytes)| Some((quadword, self.poison_at(quadword, bytes)?)))
            .collect();
        self.store.mark_written(to, size);
        for (quadword, poison) in poisons {
            // Its bytes land in one quadword, or two.
            let landing = quadword.wrapping_add(to.wrapping_sub(from));
            let shift = 8 * (landing & 15);
            let poison = poison.read_by(self, pc);
            let halves =
                [poison.moved(|it| it >> shift), poison.moved(|it| it.unbounded_shl(128 - shift))];
            for (half, poison) in (0..).zip(halves).filter(|(_, poison)| poison.bits != 0) {
                let quadword = (landing & !15).wrapping_add(16 * half);
                if self.tag(target).key & Tag::VOUCHED == 0 {
                    self.admit_poison(quadword, poison, pc)?;
                }
                self.set_poison_at(quadword, bytes_of(poison.bits), Some(poison));
            }
        }
        Ok(())
    }

    /// Refuses a struct with a field that nothing wrote.
    pub(super) fn send(&self, pc: u32, start: u32, size: u32, fields: u64) -> Checked {
        for (quadword, bytes) in quadwords(start, size.min(64)) {
            let fields = (u128::from(fields) << (start & 15) >> (quadword - (start & !15))) as u16;
            if self.has_unwritten(quadword, bytes & fields)
                && let Some(poison) = self.poison_at(quadword, bytes & fields)
            {
                let sink = Sink::Place("a command".into());
                return Err(wording::used(self, poison.origin, &sink, self.site(pc)));
            }
        }
        Ok(())
    }

    /// Makes a block of the heap, whose first `kept` bytes stay as they are. A block that keeps its place
    /// keeps its id too.
    fn allocate(&mut self, block: Range<u32>, kept: u32) {
        let old = *self.store.owner(block.start);
        let id = match Id::of(&old) {
            id @ Id::Heap(_) if kept > 0 && old.key & Tag::DEAD == 0 => id,
            _ => {
                self.shadow.allocations += 1;
                Id::Heap(self.shadow.allocations)
            }
        };
        let kept = if kept > 0 { kept.min(old.end().saturating_sub(block.start)) } else { 0 };
        let states: Vec<u32> = quadwords(block.start, kept.min(block.len() as u32))
            .map(|(quadword, bytes)| self.store.owner(quadword).state | u32::from(!bytes))
            .collect();
        if kept > 0 {
            self.free(block.start);
        }
        // The header below belongs to nobody, whatever was there before. A block of no bytes has only that.
        let header = block.start.wrapping_sub(16)..block.start;
        self.store.set_owner(header, Tag::UNKNOWN);
        self.store.set_owner(block.clone(), unwritten(id.owner(&block)));
        for (quadword, state) in (block.start..).step_by(16).zip(states) {
            self.store.owner_mut(quadword).state = state;
        }
    }

    fn free(&mut self, start: u32) {
        let owner = *self.store.owner(start);
        if matches!(Id::of(&owner), Id::Heap(_)) && owner.start == start {
            self.store.set_owner(
                start..owner.end(),
                Tag { key: owner.key | Tag::DEAD, state: 0, ..owner },
            );
        }
    }

    /// Holds a transfer against the object that it starts in, and refuses to put a value that nothing wrote.
    pub(crate) fn check_transfer(&self, span: Span, is_get: bool, site: Site) -> Checked {
        if !self.shadow.is_on() {
            return Ok(());
        }
        let owner = *self.store.owner(span.start);
        let is_bounded =
            !matches!(Id::of(&owner), Id::None | Id::Stream(_) | Id::Reserved | Id::Resident);
        let last = self.store.owner(span.end - 1);
        // Whole quadwords must move, so the last may reach beyond the object.
        if is_bounded
            && (owner.key & Tag::DEAD != 0 || (last.key, last.start) != (owner.key, owner.start))
        {
            let stray =
                Stray::new(self, owner, span.start, span.start, span.end - span.start, is_get);
            let stray = Stray { is_transfer: true, ..stray };
            return Err(wording::strayed(
                self,
                &stray,
                &self.origin_at(site.pc, Source::Outside(stray)),
            ));
        }
        if is_get && is_bounded && owner.key & Tag::READ_ONLY != 0 {
            let origin = self.origin_at(site.pc, Source::Unwritten(owner, span.start));
            return Err(wording::read_only(self, &owner, span.start, &origin));
        }
        if is_get || self.shadow.poisons.in_store.is_empty() {
            return Ok(());
        }
        for (quadword, bytes) in quadwords(span.start, span.end - span.start) {
            if self.store.owner(quadword).state & Tag::HAS_POISON != 0
                && let Some(poison) =
                    self.poison_at(quadword, bytes).filter(|it| it.origin.is_value)
            {
                return Err(wording::used(self, poison.origin, &Sink::Put, site));
            }
        }
        Ok(())
    }

    /// Refuses a DMA list with an element whose size or address nothing wrote, up to its first stall.
    pub(crate) fn check_list(&self, start: u32, size: u32, site: Site) -> Checked {
        /// The size's low byte and the address. The size's other bits lie beside reserved ones.
        const USED_BYTES: u16 = 0b1111_1000;
        if !self.shadow.is_on() || Span::wrapping(start, size).all(|it| self.store.is_written(it)) {
            return Ok(());
        }
        for element in (0..size / 8).map(|index| (start & !7).wrapping_add(8 * index)) {
            if let Some(poison) = self.poison_at(element & !15, USED_BYTES << (element & 8)) {
                return Err(wording::used(self, poison.origin, &Sink::Address, site));
            }
            if (self.store.word(element) as i32) < 0 {
                break;
            }
        }
        Ok(())
    }

    /// Holds text that the host reads or writes against the object of the pointer `start`.
    pub(crate) fn check_text(
        &self,
        start: u32,
        bytes: Range<u32>,
        is_store: bool,
        site: Site,
    ) -> Checked {
        if self.check_host_access(start, bytes.clone(), is_store, site)? && !is_store {
            self.check_written(bytes, site)?;
        }
        Ok(())
    }

    /// The same for data that goes to a file. As in a put, padding need not have been written.
    pub(crate) fn check_data(&self, bytes: Range<u32>, site: Site) -> Checked {
        if !self.check_host_access(bytes.start, bytes.clone(), false, site)? {
            return Ok(());
        }
        let value =
            |(quadword, bytes)| self.poison_at(quadword, bytes).filter(|it| it.origin.is_value);
        match quadwords(bytes.start, bytes.len() as u32).find_map(value) {
            Some(poison) => Err(wording::used(self, poison.origin, &Sink::Host, site)),
            None => Ok(()),
        }
    }

    /// Checks the bounds, and says whether the checker knows anything of these bytes.
    fn check_host_access(
        &self,
        start: u32,
        bytes: Range<u32>,
        is_store: bool,
        site: Site,
    ) -> Result<bool, Box<Fault>> {
        if !self.shadow.is_on() || self.shadow.table().described.is_empty() || bytes.is_empty() {
            return Ok(false);
        }
        let tag = self.store.tag_of(start);
        if !self.may_reach(&tag, bytes.end - 1) {
            let stray =
                Stray::new(self, tag, start, start, bytes.end.wrapping_sub(start), is_store);
            return Err(wording::strayed(
                self,
                &stray,
                &self.origin_at(site.pc, Source::Outside(stray)),
            ));
        }
        Ok(true)
    }

    /// Refuses to hand the host bytes that nothing wrote.
    pub(crate) fn check_written(&self, bytes: Range<u32>, site: Site) -> Checked {
        let mut all = quadwords(bytes.start, bytes.len() as u32);
        match all.find_map(|(quadword, bytes)| self.poison_at(quadword, bytes)) {
            Some(poison) => Err(wording::used(self, poison.origin, &Sink::Host, site)),
            None => Ok(()),
        }
    }
}
