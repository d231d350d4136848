//! Writes assembly text, in GNU syntax, with a section for each function and object.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use spu_isa::{Opcode, Operand};

use super::outline::Stretches;
use super::schedule::{Timetable, issues_alone, pipe};
use super::translate::LONGEST_WIDE_TABLE;
use super::{Code, Immediate, Instr, Kind};
use crate::back::program::Program;
use crate::debug::Stretch;
use crate::ir::{Data, Line, Linkage, Symbol};

/// Appends a line. Writing to a string cannot fail.
macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {{
        let _ = writeln!($printer.text, $($format)*);
    }};
}

pub struct Printer<'p> {
    program: &'p Program,
    text: String,
    pool: BTreeSet<u128>,
    /// The number of the function being written, which its labels carry.
    function: u32,
    line: Option<Line>,
    asm_statements: u32,
    stretches: Stretches,
}

/// A label or an instruction.
enum Item {
    Label(usize),
    Instr(Box<Instr>),
}

impl<'p> Printer<'p> {
    pub fn new(program: &'p Program, files: &[String], assembly: &[String]) -> Printer<'p> {
        let mut printer = Printer {
            program,
            text: String::new(),
            pool: BTreeSet::new(),
            function: 0,
            line: None,
            asm_statements: 0,
            stretches: Stretches::default(),
        };
        for (number, name) in (1..).zip(files) {
            emit!(printer, "\t.file\t{number} {}", Quoted(name.as_bytes()));
        }
        assembly.iter().for_each(|text| emit!(printer, "\t.text\n{text}"));
        printer
    }

    pub fn finish(mut self) -> String {
        for bits in std::mem::take(&mut self.pool) {
            emit!(self, "\n\t.section\t.rodata.{bits:032x},\"a\"\n\t.align\t4");
            emit!(self, ".LC{bits:032x}:\n\t.octa\t{bits:#034x}");
        }
        self.text
    }

    fn linkage(&mut self, symbol: Symbol) {
        match self.program[symbol].linkage {
            Linkage::External => emit!(self, "\t.global\t{}", self.program[symbol].name),
            Linkage::Weak => emit!(self, "\t.weak\t{}", self.program[symbol].name),
            Linkage::Internal | Linkage::InlineOnly => {}
        }
    }

    /// Starts a symbol's section, which is named after it unless the source names another.
    fn start(&mut self, symbol: Symbol, prefix: &str, flags: &str, kind: &str, align: u32) {
        let data = &self.program[symbol];
        let (name, keep) = (&data.name, if data.keep { "R" } else { "" });
        match &data.section {
            Some(section) => emit!(self, "\n\t.section\t{section},\"{flags}{keep}\""),
            None => emit!(self, "\n\t.section\t{prefix}.{name},\"{flags}{keep}\""),
        }
        emit!(self, "\t.align\t{}", data.align.max(align).ilog2());
        self.linkage(symbol);
        emit!(self, "\t.type\t{name},@{kind}\n{name}:");
    }

    /// Mentions a symbol that is defined elsewhere, or as another.
    pub fn declaration(&mut self, symbol: Symbol, alias_of: Option<Symbol>) {
        if alias_of.is_some() || self.program[symbol].linkage == Linkage::Weak {
            self.linkage(symbol);
        }
        if let Some(target) = alias_of {
            emit!(self, "\t.set\t{},{}", self.program[symbol].name, self.program[target].name);
        }
    }

    /// Writes an object, padded so that no other shares its last quadword.
    pub fn object(&mut self, symbol: Symbol, data: &Data) {
        let is_zero = data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let (prefix, flags) = match (data.read_only, is_zero) {
            (true, _) => (".rodata", "a"),
            (false, true) => (".bss", "aw"),
            (false, false) => (".data", "aw"),
        };
        self.start(symbol, prefix, flags, "object", 16);
        let mut done = 0;
        for relocation in &data.relocations {
            self.bytes(data, done, relocation.offset);
            emit!(
                self,
                "\t.long\t{}",
                self.show(Immediate::Symbol(relocation.symbol, relocation.addend))
            );
            done = relocation.offset + 4;
        }
        // The linker joins sections such as `.init_array` into tables, and pads them itself.
        let is_table =
            self.program[symbol].section.as_ref().is_some_and(|name| name.ends_with("_array"));
        self.bytes(
            data,
            done,
            if is_table { data.size } else { data.size.max(1).saturating_add(15) & !15 },
        );
        emit!(self, "\t.size\t{},{}", self.program[symbol].name, data.size);
    }

    fn bytes(&mut self, data: &Data, start: u32, end: u32) {
        let given =
            data.bytes.get(start as usize..data.bytes.len().min(end as usize)).unwrap_or(&[]);
        let given = &given[..given.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        given.chunks(32).for_each(|chunk| emit!(self, "\t.ascii\t{}", Quoted(chunk)));
        let zeros = end.saturating_sub(start) - given.len() as u32;
        if zeros > 0 {
            emit!(self, "\t.zero\t{zeros}");
        }
    }

    pub(super) fn function(
        &mut self,
        symbol: Symbol,
        code: &Code,
        order: &[usize],
        timetable: Timetable,
        pairs: bool,
    ) -> Vec<Stretch> {
        self.function += 1;
        self.line = None;
        let name = &self.program[symbol].name;
        self.start(symbol, ".text", "ax", "function", 8);
        self.stretches.count_from(name.clone());
        for item in arrange(order, timetable, pairs) {
            match item {
                Item::Label(block) => emit!(self, "{}:", self.show(Immediate::Block(block))),
                Item::Instr(instr) => self.instruction(&instr),
            }
        }
        emit!(self, "\t.size\t{name},.-{name}");
        for &index in order.iter().filter(|&&index| !code.blocks[index].table.is_empty()) {
            let block = &code.blocks[index];
            emit!(self, "\t.section\t.rodata.{name}.table{index},\"a\"\n\t.align\t4");
            emit!(self, "{}:", self.show(Immediate::Table(index)));
            let padding = if block.table.len() <= LONGEST_WIDE_TABLE { ",0,0,0" } else { "" };
            for &edge in &block.table {
                emit!(
                    self,
                    "\t.long\t{}{padding}",
                    self.show(Immediate::Block(block.successors[edge as usize].0))
                );
            }
        }
        std::mem::take(&mut self.stretches.list)
    }

    fn locate(&mut self, line: Line) {
        self.stretches.add_instruction(line);
        let line = Line { scope: 0, ..line };
        let previous = self.line.replace(line);
        if line != Line::NONE && previous != Some(line) {
            emit!(self, "\t.loc\t{} {}", line.file + 1, line.number);
        } else if line == Line::NONE && previous.is_some_and(|previous| previous != line) {
            emit!(self, "\t.loc\t1 0");
        }
    }

    fn instruction(&mut self, instr: &Instr) {
        self.locate(instr.line);
        let opcode = match &instr.kind {
            Kind::Spu(opcode) => *opcode,
            Kind::Asm(pieces) => {
                self.asm_statements += 1;
                let number = self.asm_statements.to_string();
                emit!(self, "\t{}\n\t.align\t3\n.LA{number}:", pieces.join(&number));
                return self.stretches.count_from(format!(".LA{number}"));
            }
            _ => return emit!(self, "\tlr\t${},${}", instr.defs[0].0, instr.uses[0].0),
        };
        if let Some(mark) = instr.mark.filter(|_| opcode.is_branch()) {
            emit!(self, ".LH{}_{mark}:", self.function);
        }
        if let Immediate::Pooled(bits) = instr.immediate {
            self.pool.insert(bits);
        }
        let operands = if opcode == Opcode::Nop { &[] } else { opcode.operands() };
        let _ = write!(self.text, "\t{}", opcode.mnemonic());
        for (position, &operand) in operands.iter().enumerate() {
            self.text.push(if position == 0 { '\t' } else { ',' });
            let _ = self.operand(instr, opcode, operand);
        }
        self.text.push('\n');
    }

    fn operand(&mut self, instr: &Instr, opcode: Opcode, operand: Operand) -> fmt::Result {
        let (immediate, function) = (self.show(instr.immediate), self.function);
        let is_source = |it: &&Operand| {
            matches!(it, Operand::Ra | Operand::Rb | Operand::QuadOffset | Operand::ByteOffset)
        };
        let register = match operand {
            Operand::Rt if opcode.writes_rt() => instr.defs[0].0,
            Operand::Rt if opcode.reads_rt() => {
                instr.uses[opcode.operands().iter().filter(is_source).count()].0
            }
            Operand::Rt => 0,
            Operand::Ra => instr.uses[0].0,
            Operand::Rb => instr.uses[1].0,
            Operand::Rc => instr.uses[2].0,
            Operand::QuadOffset | Operand::ByteOffset => {
                return write!(self.text, "{immediate}(${})", instr.uses[0].0);
            }
            Operand::Channel => return write!(self.text, "$ch{immediate}"),
            Operand::Spr => return write!(self.text, "$sp{immediate}"),
            Operand::HintedBranch => {
                return write!(self.text, ".LH{function}_{}", instr.mark.unwrap_or(0));
            }
            _ => return write!(self.text, "{immediate}"),
        };
        write!(self.text, "${register}")
    }

    fn show(&self, immediate: Immediate) -> impl fmt::Display + use<'p> {
        let (program, function) = (self.program, self.function);
        fmt::from_fn(move |out| match immediate {
            Immediate::Number(number) => write!(out, "{number}"),
            Immediate::Symbol(symbol, 0) => out.write_str(&program[symbol].name),
            Immediate::Symbol(symbol, offset) => write!(out, "{}{offset:+}", program[symbol].name),
            Immediate::Routine(routine) => out.write_str(routine.0),
            Immediate::Pooled(bits) => write!(out, ".LC{bits:032x}"),
            Immediate::Table(block) => write!(out, ".LT{function}_{block}"),
            Immediate::Block(block) => write!(out, ".L{function}_{block}"),
        })
    }
}

/// Lists the labels and instructions. With `pairs`, those that are to issue together are put at an
/// 8-byte boundary, by giving the lone instruction before them a no-op to issue with.
fn arrange(order: &[usize], mut timetable: Timetable, pairs: bool) -> Vec<Item> {
    let mut items = Vec::new();
    // Where the last instruction is, if it starts a pair that has no second word yet.
    let mut unpaired: Option<usize> = None;
    for &block in order {
        items.extend((block != 0).then_some(Item::Label(block)));
        for cycle in std::mem::take(&mut timetable[block]) {
            if pairs
                && cycle.iter().all(Option::is_some)
                && let Some(at) = unpaired.take()
                && let Item::Instr(lone) = &items[at]
            {
                let goes_first = pipe(lone) == 1 || issues_alone(lone);
                let (opcode, at) =
                    if goes_first { (Opcode::Nop, at) } else { (Opcode::Lnop, at + 1) };
                let filler = Instr::new(Kind::Spu(opcode), None, &[], lone.line);
                items.insert(at, Item::Instr(Box::new(filler)));
            }
            for instr in cycle.into_iter().flatten() {
                unpaired = (unpaired.is_none() && !instr.is_asm()).then_some(items.len());
                items.push(Item::Instr(instr));
            }
        }
    }
    items
}

/// Bytes as a string literal.
struct Quoted<'a>(&'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:03o}")?,
            }
        }
        out.write_char('"')
    }
}
