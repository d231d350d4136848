//! The long way through a load or store that has failed the short test. Many are right all the same.

use spu_isa::checks::{Access, Cargo, Check, Mode, Part};
use spu_isa::{Instruction, Opcode, Tag};

use super::objects::Id;
use super::poison::{Origin, PREFERRED, Poison, Sink, Source, bits_of, bytes_of};
use super::steps::Step;
use super::wording::{self, Stray};
use crate::core::ADDRESS_MASK;
use crate::core::state::State;
use crate::fault::Fault;

/// Says whether the block goes on as it was.
#[cold]
pub(super) fn examine(state: &mut State, number: usize, access: &Access) -> bool {
    let step = state.shadow.steps[number];
    let address = step.address(state);
    let tag = access.pointer.map_or(Tag::UNKNOWN, |pointer| state.tag(pointer));
    // An access that its condition has turned off goes to the stack, where a callee saves its link.
    if access.pointer.is_some() && tag.key == 0 && address == state.preferred(1).wrapping_add(16) {
        return true;
    }
    let parts = parts_of(state, &step, access);
    let examiner = Examiner { step, access: *access, address, tag, parts };
    // A poisoned address is the mistake, wherever it leads.
    let misused = access.pointer.into_iter().chain(examiner.address_registers());
    let misused =
        misused.filter_map(|it| state.misuse(it, PREFERRED, Sink::Address, step.pc)).next();
    let outcome = match misused {
        Some(fault) => Err(fault),
        None if step.is_store() => examiner.store(state),
        None => examiner.load(state),
    };
    match outcome {
        Ok(()) => state.shadow.incoming.is_none(),
        Err(fault) => state.fail(fault),
    }
}

fn parts_of(state: &State, step: &Step, access: &Access) -> Vec<Part> {
    let table = state.shadow.table_at(step.pc);
    let notes = table.map_or(&[][..], |table| table.notes_at(step.pc..step.pc + 4));
    let note = notes.iter().find(|note| note.check == Check::Access(*access));
    match note.filter(|note| !note.parts.is_empty()) {
        Some(note) => note.parts.clone(),
        None => {
            let cargo = Cargo::Vector;
            vec![Part { offset: 0, size: 16, cargo, is_certain: false, file: 0, line: 0 }]
        }
    }
}

struct Examiner {
    step: Step,
    access: Access,
    address: u32,
    tag: Tag,
    parts: Vec<Part>,
}

impl Examiner {
    fn address_registers(&self) -> impl Iterator<Item = u8> + use<> {
        let Instruction { opcode, ra, rb, .. } = self.step.instruction;
        let is_indexed = matches!(opcode, Opcode::Lqx | Opcode::Stqx);
        [ra, rb].into_iter().filter(move |_| is_indexed)
    }

    fn quadword(&self) -> u32 {
        self.address & !15
    }

    fn start_of(&self, part: &Part) -> u32 {
        self.access.base(self.address).wrapping_add_signed(part.offset.into())
    }

    /// The bytes of the quadword that a part has, for which `is_wanted` holds of their addresses.
    fn bytes_where(&self, part: &Part, is_wanted: impl Fn(u32) -> bool) -> u16 {
        let start = self.start_of(part);
        (0..16).fold(0, |bytes, byte| {
            let address = self.quadword() + byte;
            let is_own = address.wrapping_sub(start) < part.size.into();
            bytes | u16::from(is_own && is_wanted(address)) << byte
        })
    }

    /// Those that are outside the pointer's object. A vector needs only to overlap it.
    fn stray_bytes(&self, state: &State, part: &Part) -> u16 {
        if self.access.pointer.is_none() {
            return 0;
        }
        let is_inside = |address| state.may_reach(&self.tag, address);
        let start = self.start_of(part);
        if part.cargo == Cargo::Vector && (0..16).any(|byte| is_inside(start.wrapping_add(byte))) {
            return 0;
        }
        self.bytes_where(part, |address| !is_inside(address))
    }

    fn stray(&self, state: &State, part: &Part) -> Stray {
        let pointer = self.access.pointer.map_or(1, |pointer| state.preferred(pointer));
        let is_store = self.step.is_store();
        Stray::new(state, self.tag, pointer, self.start_of(part), part.size.into(), is_store)
    }

    fn origin(&self, state: &State, part: &Part, source: Source) -> Origin {
        let is_scalar = part.cargo == Cargo::Scalar;
        let line = (part.line != 0).then_some((part.file, part.line));
        Origin {
            source,
            read_at: Some(state.site(self.step.pc)),
            line,
            is_scalar,
            is_value: false,
            is_computed: false,
        }
    }

    fn refuse(&self, state: &State, part: &Part) -> Box<Fault> {
        let stray = self.stray(state, part);
        wording::strayed(state, &stray, &self.origin(state, part, Source::Outside(stray)))
    }

    fn load(&self, state: &mut State) -> Result<(), Box<Fault>> {
        if self.access.mode == Mode::Spill {
            state.shadow.incoming = state.poison_at(self.quadword(), !0);
            return Ok(());
        }
        let mut incoming: Option<Poison> = None;
        for part in &self.parts {
            let all = self.bytes_where(part, |_| true);
            let stray_bytes = self.stray_bytes(state, part);
            if stray_bytes != 0 {
                let stray = self.stray(state, part);
                // Code may load a word or a vector that reaches past the end, and then not use it.
                let starts_outside = !state.may_reach(&self.tag, self.start_of(part));
                let is_exact = part.cargo != Cargo::Vector && starts_outside;
                if part.is_certain && (is_exact || !stray.has_live_object()) {
                    return Err(self.refuse(state, part));
                }
                let origin = self.origin(state, part, Source::Outside(stray));
                incoming = Some(Poison::new(bits_of(stray_bytes), 0, origin).and(incoming));
            }
            if let Some(held) = state.poison_at(self.quadword(), all & !stray_bytes) {
                let mut read = held;
                read.origin = self.origin_of_read(state, part, held);
                incoming = Some(incoming.map_or(read, |earlier| earlier.and(Some(read))));
            }
        }
        state.shadow.incoming = incoming;
        Ok(())
    }

    /// The first read as a scalar is the one to blame. A copy of bytes only passes them on.
    fn origin_of_read(&self, state: &State, part: &Part, held: Poison) -> Origin {
        if held.origin.is_scalar && held.origin.read_at.is_some() {
            return held.origin;
        }
        let bytes = self.bytes_where(part, |_| true);
        let source = held.origin.source;
        let mut origin = self.origin(state, part, source);
        let is_wholly_unwritten = bits_of(bytes) & !held.bits == 0;
        let may_be_padding = match source {
            Source::Unwritten(owner, _) if let Id::Listed(index) = Id::of(&owner) => {
                !state.is_dense(index)
            }
            Source::Variable(index) => !state.is_dense(index),
            _ => part.size == 1,
        };
        // A struct in a register has no loads to say where a member was read, but the arithmetic does.
        if held.origin.is_computed && matches!(source, Source::Variable(_)) {
            origin.read_at = held.origin.read_at;
            origin.line = held.origin.line;
        }
        origin.is_value =
            held.origin.is_value || origin.is_scalar && is_wholly_unwritten && !may_be_padding;
        origin
    }

    fn store(&self, state: &mut State) -> Result<(), Box<Fault>> {
        let Step { pc, instruction, .. } = self.step;
        let quadword = self.quadword();
        let mut old = [0; 16];
        state.store.read(quadword & ADDRESS_MASK, &mut old);
        let new = state.register(instruction.rt).to_u128();
        let changed = bytes_of(u128::from_be_bytes(old) ^ new);
        let owner = *state.store.owner(quadword);
        let is_read_only = owner.key & Tag::READ_ONLY != 0 && self.access.heeds_read_only();
        // An unaligned vector is stored as two quadwords, the second of which may just be put back.
        let puts_back = |held: Poison| {
            let Source::Outside(stray) = held.origin.source else { return false };
            stray.address & !15 == quadword && held.bits == !0 && changed == 0
        };
        if self.parts.iter().all(|part| part.cargo == Cargo::Vector)
            && state.shadow.poisons.of(instruction.rt).is_some_and(puts_back)
            && state.may_reach(&self.tag, quadword.wrapping_sub(16))
        {
            return Ok(());
        }
        for part in &self.parts {
            // A vector may rewrite its neighbours as they are, and a part that is not certain may be idle.
            let is_meant = |bytes: u16| bytes & if part.is_certain { !0 } else { changed } != 0;
            if is_meant(self.stray_bytes(state, part))
                && !installs_interrupt_vector(state, self.address, new)
            {
                return Err(self.refuse(state, part));
            }
            if is_read_only && is_meant(self.bytes_where(part, |_| true)) {
                let bytes =
                    self.bytes_where(part, |_| true) & if changed == 0 { !0 } else { changed };
                let address = quadword + bytes.trailing_zeros() % 16;
                let origin = self.origin(state, part, Source::Unwritten(owner, address));
                return Err(wording::read_only(state, &owner, address, &origin));
            }
        }

        let bytes = self.access.bytes_at(self.address);
        let mut poison =
            state.shadow.poisons.of(instruction.rt).filter(|it| it.bits & bits_of(bytes) != 0);
        match (&mut poison, self.access.mode) {
            (Some(poison), Mode::Source) => {
                let part = self
                    .parts
                    .iter()
                    .find(|it| poison.bits & bits_of(self.bytes_where(it, |_| true)) != 0);
                if poison.origin.read_at.is_none()
                    && let Some(part) = part
                {
                    poison.origin.line = (part.line != 0).then_some((part.file, part.line));
                }
                *poison = poison.read_by(state, pc).within(bits_of(bytes));
                state.admit_poison(quadword, *poison, pc)?;
            }
            // Foreign loads are not followed. But an exit status is stored as code, and then run.
            (Some(found), Mode::Foreign) => {
                let next = Instruction::decode(state.store.word(pc + 4));
                if next.is_some_and(|it| it.opcode == Opcode::Sync) && found.bits & PREFERRED != 0 {
                    return Err(wording::used(state, found.origin, &Sink::Exit, state.site(pc)));
                }
                poison = None;
            }
            _ => {}
        }
        state.set_poison_at(quadword, bytes, poison);
        Ok(())
    }
}

/// A stand-alone program may put a branch to its interrupt handler at address 0.
pub(super) fn installs_interrupt_vector(state: &State, address: u32, quadword: u128) -> bool {
    let first = Instruction::decode((quadword >> 96) as u32);
    address < 16
        && state.store.owner(0).key == 0
        && first.is_some_and(|it| {
            matches!(it.opcode, Opcode::Br | Opcode::Bra | Opcode::Bi | Opcode::Iret)
        })
}

impl State {
    /// A scalar's store starts with a load of the quadword around it. If that is the load at `pc`, and
    /// the store lies outside its object, this gives the store's fault.
    pub(crate) fn stray_store_of_load(&self, pc: u32) -> Option<Box<Fault>> {
        const FARTHEST: usize = 320;
        let table = self.shadow.table_at(pc)?;
        let step_at = |pc: u32| {
            let instruction = Instruction::decode(self.store.word(pc))?;
            Some(Step { check: Check::Forget([0; 2]), instruction, pc })
        };
        let quadword = step_at(pc)?.address(self) & !15;
        let mut changed = 0u128;
        let later = (pc..).step_by(4).take(FARTHEST).map_while(step_at);
        for step in later.take_while(|step| !step.instruction.opcode.is_branch()) {
            let Instruction { opcode, ra, rb, .. } = step.instruction;
            let terms = 1 << ra | u128::from(opcode == Opcode::Stqx) << rb;
            let address = step.address(self);
            if step.is_store() && changed & terms == 0 && address & !15 == quadword {
                let access = table.notes_at(step.pc..step.pc + 4).iter().find_map(|note| {
                    if let Check::Access(access) = note.check { Some(access) } else { None }
                })?;
                let tag = self.tag(access.pointer.filter(|&pointer| pointer < 128)?);
                let parts = parts_of(self, &step, &access);
                let examiner = Examiner { step, access, address, tag, parts };
                let is_stray =
                    |part: &&Part| part.is_certain && examiner.stray_bytes(self, part) != 0;
                return Some(examiner.refuse(self, examiner.parts.iter().find(is_stray)?));
            }
            changed |= step.instruction.writes().map_or(0, |register| 1 << register);
        }
        None
    }

    fn is_dense(&self, object: u32) -> bool {
        self.shadow.table().objects.get(object as usize).is_some_and(|object| object.is_dense)
    }
}
