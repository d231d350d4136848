//! Each program's cycles by function, line and instruction, and its local store.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};
use spu_isa::{Instruction, LOCAL_STORE_SIZE, Operand, Pipe};
use spu_sim::profile::{
    CounterProfile, DmaWait, FunctionProfile, InstructionProfile, LineProfile, ProgramProfile,
    ZoneProfile,
};
use spu_sim::{CycleClass, Cycles, Place};

use crate::packed::clip;
use crate::sources::Sources;

const MAX_PROGRAMS: usize = 32;
/// These are for all programs together.
const MAX_FUNCTIONS: usize = 1000;
const MAX_LINES: usize = 4000;
const MAX_INSTRUCTIONS: usize = 10_000;
const MAX_WAITS: usize = 500;
const MAX_MARKS: usize = 500;
/// The largest symbols of each program that its map names.
const MAX_SYMBOLS: usize = 12;

/// Cycles in the order of [`CycleClass::ALL`], without the zeros at the end.
pub fn classes(cycles: &Cycles) -> Value {
    let used = CycleClass::ALL.iter().rposition(|&class| cycles[class] > 0).map_or(0, |it| it + 1);
    CycleClass::ALL[..used].iter().map(|&class| cycles[class]).collect()
}

/// The programs that the page shows, the costliest first. One that has faulted is among them.
pub fn shown<'a>(
    programs: &'a [ProgramProfile],
    faulted: Option<Faulted<'a>>,
    left_out: &mut Vec<String>,
) -> Vec<&'a ProgramProfile> {
    let mut programs: Vec<&ProgramProfile> = programs.iter().collect();
    programs.sort_by_key(|program| Reverse(program.cycles.total()));
    if programs.len() > MAX_PROGRAMS {
        left_out.push(format!(
            "Only the {MAX_PROGRAMS} costliest of {} fragments are shown.",
            programs.len()
        ));
        let rest = programs.split_off(MAX_PROGRAMS);
        programs.extend(rest.into_iter().filter(|it| faulted.is_some_and(|at| at.is_in(it))));
    }
    programs
}

/// The instruction of a fault.
#[derive(Clone, Copy)]
pub struct Faulted<'a> {
    pub program: &'a ProgramProfile,
    pub pc: u32,
}

impl Faulted<'_> {
    pub fn is_in(&self, program: &ProgramProfile) -> bool {
        std::ptr::eq(self.program, program)
    }

    pub fn text(&self) -> String {
        instruction_text(self.program.image_at(self.pc).word_at(self.pc))
    }
}

pub fn to_json<'a>(
    programs: &[&'a ProgramProfile],
    faulted: Option<Faulted<'a>>,
    sources: &mut Sources<'a>,
    left_out: &mut Vec<String>,
) -> Value {
    let mut choice = Choice { programs, left_out };
    let functions = choice.of("functions", MAX_FUNCTIONS, |p| &p.functions, |it| it.cycles.total());
    let lines = choice.of("lines", MAX_LINES, |p| &p.lines, |it| it.cycles.total());
    let code =
        choice.of("instructions", MAX_INSTRUCTIONS, |p| &p.instructions, |it| it.cycles.total());
    let waits = choice.of("DMA waits", MAX_WAITS, |p| &p.dma_waits, |it| it.cycles);
    let zones = choice.of("zones", MAX_MARKS, |p| &p.zones, |it| it.cycles.total());
    let counters = choice.of("counters", MAX_MARKS, |p| &p.counters, |it| it.samples.times);
    let describe = |(index, &program): (usize, &&'a ProgramProfile)| {
        let mut page = Page { program, sources };
        let fault_pc = faulted.filter(|it| it.is_in(program)).map(|it| it.pc);
        json!({
            "name": clip(&program.name),
            "jobs": program.jobs,
            "cycles": classes(&program.cycles),
            "unplaced": program.unplaced.total(),
            "functions": functions[index].iter().map(|it| page.function(it)).collect::<Value>(),
            "lines": lines[index].iter().map(|it| page.line(it)).collect::<Value>(),
            "instructions": page.instructions(&code[index], fault_pc),
            "waits": waits[index].iter().map(|it| page.wait(it)).collect::<Value>(),
            "zones": zones[index].iter().map(|it| page.zone(it)).collect::<Value>(),
            "counters": counters[index].iter().map(|it| page.counter(it)).collect::<Value>(),
            "areas": page.areas(),
            "symbols": page.symbols(),
        })
    };
    programs.iter().enumerate().map(describe).collect()
}

struct Choice<'a, 'b> {
    programs: &'b [&'a ProgramProfile],
    left_out: &'b mut Vec<String>,
}

impl<'a> Choice<'a, '_> {
    /// For each program, those of its `rows` that are among the costliest of all, in their order.
    fn of<T>(
        &mut self,
        what: &str,
        limit: usize,
        rows: fn(&'a ProgramProfile) -> &'a [T],
        cost: fn(&T) -> u64,
    ) -> Vec<Vec<&'a T>> {
        let mut all: Vec<(usize, usize, &T)> = (self.programs.iter().enumerate())
            .flat_map(|(owner, program)| {
                (0..).zip(rows(program)).map(move |(n, it)| (owner, n, it))
            })
            .collect();
        if all.len() > limit {
            self.left_out
                .push(format!("Only the {limit} costliest of {} {what} are shown.", all.len()));
            all.sort_by_key(|&(_, _, row)| Reverse(cost(row)));
            all.truncate(limit);
            all.sort_by_key(|&(_, place, _)| place);
        }
        let mut chosen = vec![Vec::new(); self.programs.len()];
        for (owner, _, row) in all {
            chosen[owner].push(row);
        }
        chosen
    }
}

/// Describes the parts of one program.
struct Page<'a, 'b> {
    program: &'a ProgramProfile,
    sources: &'b mut Sources<'a>,
}

impl<'a> Page<'a, '_> {
    fn function(&self, function: &FunctionProfile) -> Value {
        json!({ "name": function.name.as_deref().map(clip), "cycles": classes(&function.cycles) })
    }

    fn line(&mut self, row: &'a LineProfile) -> Value {
        json!({
            "at": self.sources.cite(Some(&self.program.image.debug), row.line.as_ref()),
            "in": row.function.as_deref().map(clip),
            "cycles": classes(&row.cycles),
            "own": row.own().total(),
        })
    }

    /// The instruction at `fault_pc` is listed too, though it may never have been completed.
    fn instructions(&mut self, rows: &[&InstructionProfile], fault_pc: Option<u32>) -> Value {
        let mut by_address: BTreeMap<u32, _> =
            rows.iter().map(|&it| (it.address, Some(it))).collect();
        if let Some(pc) = fault_pc {
            by_address.insert(pc, self.program.instructions.iter().find(|row| row.address == pc));
        }
        by_address.into_iter().map(|(address, row)| self.instruction(address, row)).collect()
    }

    fn instruction(&mut self, address: u32, row: Option<&InstructionProfile>) -> Value {
        let debug = &self.program.image.debug;
        let image = self.program.image_at(address);
        let word = image.word_at(address);
        let decoded = word.and_then(Instruction::decode);
        json!([
            address,
            instruction_text(word),
            decoded.map(|it| u8::from(it.opcode.class().pipe() == Pipe::Odd)),
            row.map_or(0, |row| row.executions),
            classes(&row.map(|row| row.cycles).unwrap_or_default()),
            self.sources.cite(Some(debug), debug.line(address)),
            image.debug.symbol_at(address).map(|symbol| clip(&symbol.name)),
            decoded.and_then(|it| branch_target(&it, address)),
        ])
    }

    fn wait(&mut self, wait: &'a DmaWait) -> Value {
        let debug = Some(&self.program.image.debug);
        let mut cite = |place: Option<&'a Place>| {
            self.sources.cite(debug, place.and_then(|place| place.line.as_ref()))
        };
        json!({
            "at": cite(Some(&wait.at)),
            "issuedAt": cite(wait.issued_at.as_ref()),
            "command": wait.command,
            "waits": wait.waits,
            "cycles": wait.cycles,
            "bytes": wait.bytes,
        })
    }

    fn zone(&mut self, zone: &'a ZoneProfile) -> Value {
        json!({
            "name": clip(&zone.name),
            "at": self.sources.cite(Some(&self.program.image.debug), Some(&zone.line)),
            "depth": zone.depth,
            "cycles": classes(&zone.cycles),
            "own": zone.own.total(),
        })
    }

    fn counter(&mut self, counter: &'a CounterProfile) -> Value {
        json!({
            "name": clip(&counter.name),
            "at": self.sources.cite(Some(&self.program.image.debug), Some(&counter.line)),
            "isPlot": counter.is_plot,
            "times": counter.samples.times,
            "sum": counter.samples.sum,
            "least": counter.samples.least,
            "most": counter.samples.most,
        })
    }

    fn areas(&self) -> Value {
        let areas = self.program.map.iter();
        areas.map(|it| json!({ "name": it.name, "start": it.addresses.start, "end": it.addresses.end })).collect()
    }

    fn symbols(&self) -> Value {
        let mut symbols: Vec<_> =
            self.program.image.debug.symbols.iter().filter(|it| it.size > 0).collect();
        symbols.sort_by_key(|symbol| Reverse(symbol.size));
        let largest = symbols.into_iter().take(MAX_SYMBOLS);
        largest
            .map(|it| json!({ "name": clip(&it.name), "start": it.address, "end": it.address.saturating_add(it.size) }))
            .collect()
    }
}

fn instruction_text(word: Option<u32>) -> String {
    word.map_or("(loaded while running)".into(), spu_fragments::disassemble)
}

fn branch_target(instruction: &Instruction, address: u32) -> Option<u32> {
    let opcode = instruction.opcode;
    (opcode.is_branch() && opcode.operands().contains(&Operand::Label))
        .then(|| address.wrapping_add_signed(instruction.imm) % LOCAL_STORE_SIZE)
}
