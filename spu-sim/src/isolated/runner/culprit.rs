//! Finds the store behind a bad value, by running its job again an instruction at a time.
//!
//! Main memory has not changed and the job's answers are known, so it goes the same way. Where it does
//! not, the value is not found where it was, and the put is blamed.

use std::array;
use std::collections::HashMap;

use spu_isa::image::{DebugInfo, SourceLine};
use spu_isa::{Instruction, Opcode};

use super::{Runner, Start};
use crate::core::{ADDRESS_MASK, Core, Exit};
use crate::fault::{Fault, Place, Site};
use crate::isolated::values::Finding;
use crate::isolated::view::Visibility;
use crate::request::{Answer, Entry};
use crate::spu::Spu;

/// How far apart the assignments in one store are looked for.
const MOST_MERGED_LINES: usize = 32;

/// A job that has left a bad value behind, with what it takes to run it again.
pub(crate) struct BadValue {
    pub(super) finding: Finding,
    pub(super) start: Start,
    pub(super) answers: Vec<(Answer, Visibility)>,
    /// How many entries it made.
    pub(super) entries: u64,
}

impl BadValue {
    /// Only the driver calls this, so that what is still kept of published data does not depend on the
    /// host's timing.
    pub fn into_fault(self) -> Box<Fault> {
        let BadValue { finding, start, answers, entries } = self;
        let mut answers = answers.into_iter();
        let mut runner = Runner::new(start);
        let mut watch = Watch::new(finding.value());
        for _ in 0..entries {
            let budget = runner.budget();
            let Runner { spu, view, .. } = &mut *runner;
            let certain = spu.advance_by(|spu| watch.run(spu, budget), view, &mut Entry::blank());
            if spu.mfc.next_id() > finding.command || spu.ending.is_some() {
                break;
            }
            let answer = match certain {
                Some(value) => Answer { value, ..Answer::default() },
                None => {
                    let Some((answer, visibility)) = answers.next() else { break };
                    view.visibility = visibility;
                    answer
                }
            };
            spu.answer(&answer, view);
        }
        let culprit = watch.store_at(finding.ls & ADDRESS_MASK, &runner.spu.core);
        let place = culprit.map(|it| it.place(finding.field_name().as_deref(), runner.spu.debug()));
        let fault = finding.came_back(place, &runner.view.scope, &runner.view.work);
        runner.spu.core.take_counts();
        runner.retire();
        fault
    }
}

/// What is known of a register. The compiler gathers neighbouring assignments in one and stores that
/// once, so only the instruction that inserted a field has that field's line.
#[derive(Clone, Copy, Default)]
struct Register {
    made_by: Option<Opcode>,
    /// For each byte, where it was inserted.
    insertions: [Option<Site>; 16],
}

impl Register {
    fn is_constant(&self) -> bool {
        use Opcode::*;
        matches!(self.made_by, Some(Fsmbi | Il | Ila | Ilh | Ilhu | Iohl | Lqa | Lqr))
    }
}

/// A store of the value, and the instruction that put it in the register if that was another.
#[derive(Clone, Copy)]
struct Culprit {
    store: Site,
    insertion: Site,
}

impl Culprit {
    /// One instruction inserts the constants of several assignments, with the line of the last, and
    /// their store has that of the first. Of the lines between, this takes one that names the `field`.
    fn place(self, field: Option<&str>, debug: &DebugInfo) -> Place {
        let place = self.insertion.place(debug);
        let (Some(field), Some(last), Some(first)) =
            (field, &place.line, debug.line(self.store.user_pc))
        else {
            return place;
        };
        let first = if first.file == last.file { first.line } else { last.line };
        let named = (first..=last.line).rev().take(MOST_MERGED_LINES).find_map(|line| {
            let line = SourceLine { file: last.file.clone(), line };
            let text = debug.source_text(&line)?;
            let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
            words.any(|word| word == field).then(|| (line, text.to_owned()))
        });
        match named {
            Some((line, text)) => Place { line: Some(line), text: Some(text), ..place },
            None => place,
        }
    }
}

/// Notes who stores one value, anywhere in the local store.
struct Watch<'a> {
    value: &'a [u8],
    /// By the address at which it was stored.
    stores: HashMap<u32, Culprit>,
    registers: [Register; 128],
    /// The store behind the copy that library code has just loaded, and may be moving.
    carried: Option<Culprit>,
}

impl<'a> Watch<'a> {
    fn new(value: &'a [u8]) -> Self {
        let registers = [Register::default(); 128];
        Watch { value, stores: HashMap::new(), registers, carried: None }
    }

    fn run(&mut self, spu: &mut Spu, budget: u32) -> Exit {
        let mut progress = None;
        loop {
            let core = &spu.core;
            if let Some(instruction) = Instruction::decode(core.state.store.word(core.pc)) {
                self.see(&instruction, core);
            }
            if let Some(exit) = spu.step(&mut progress, budget) {
                return exit;
            }
        }
    }

    /// The store that has put the value at `address`, if it is there.
    fn store_at(&self, address: u32, core: &Core) -> Option<Culprit> {
        let mut bytes = [0; 8];
        let bytes = &mut bytes[..self.value.len()];
        core.state.store.read(address, bytes);
        self.stores.get(&address).copied().filter(|_| bytes == self.value)
    }

    /// Looks at the instruction that is about to run.
    fn see(&mut self, instruction: &Instruction, core: &Core) {
        let site = core.state.site(core.pc);
        let is_library = site.user_pc != site.pc;
        if !is_library {
            self.carried = None;
        }
        match instruction.quadword(core.pc, |register| core.state.preferred(register)) {
            Some(quad) if instruction.opcode.is_store() => {
                self.see_store(instruction, quad, site, core);
            }
            Some(quad) if is_library => {
                let mut addresses = (quad..quad + 16).step_by(self.value.len());
                self.carried = addresses.find_map(|it| self.store_at(it, core)).or(self.carried);
            }
            _ => {}
        }
        if let Some(target) = instruction.writes() {
            self.registers[usize::from(target)] = self.result(instruction, site, core);
        }
    }

    fn see_store(&mut self, instruction: &Instruction, quad: u32, site: Site, core: &Core) {
        let mut old = [0; 16];
        core.state.store.read(quad, &mut old);
        let new = bytes(instruction.rt, core);
        let insertions = &self.registers[usize::from(instruction.rt)].insertions;
        for offset in (0..16).step_by(self.value.len()) {
            if new[offset..].starts_with(self.value) && !old[offset..].starts_with(self.value) {
                let own = Culprit { store: site, insertion: insertions[offset].unwrap_or(site) };
                self.stores.insert(quad + offset as u32, self.carried.unwrap_or(own));
            }
        }
    }

    /// What will be known of the register that an instruction writes.
    fn result(&self, instruction: &Instruction, site: Site, core: &Core) -> Register {
        use Opcode::*;
        let &Instruction { opcode, ra, rb, rc, imm, .. } = instruction;
        let [a, b, c] = [ra, rb, rc].map(|number| &self.registers[usize::from(number)]);
        let rotated = |by: u32| array::from_fn(|byte| a.insertions[(byte + by as usize % 16) % 16]);
        let insertions = match opcode {
            Ori if imm == 0 => return *a,
            Rotqby => rotated(core.state.preferred(rb)),
            Rotqbyi => rotated(imm as u32),
            // These three insert only under a constant pattern. Otherwise they compute.
            Shufb => {
                let inserts_a =
                    matches!(c.made_by, Some(Cbd | Cbx | Chd | Chx | Cwd | Cwx | Cdd | Cdx));
                let inserts_b = c.is_constant();
                bytes(rc, core).map(|control| match usize::from(control) {
                    0x80.. => inserts_b.then_some(site),
                    pick if pick & 16 == 0 => a.insertions[pick % 16].or(inserts_a.then_some(site)),
                    pick => b.insertions[pick % 16].or(inserts_b.then_some(site)),
                })
            }
            Selb => {
                let mask = bytes(rc, core);
                array::from_fn(|byte| match mask[byte] {
                    0 => a.insertions[byte],
                    _ => b.insertions[byte].or(c.is_constant().then_some(site)),
                })
            }
            And if b.is_constant() => {
                let mask = bytes(rb, core);
                array::from_fn(|byte| if mask[byte] == 0 { Some(site) } else { a.insertions[byte] })
            }
            _ => [None; 16],
        };
        Register { made_by: Some(opcode), insertions }
    }
}

fn bytes(register: u8, core: &Core) -> [u8; 16] {
    core.state.register(register).to_u128().to_be_bytes()
}
