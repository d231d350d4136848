//! Lists finished code and data as the assembler's items, with a section for each symbol.

use std::collections::BTreeSet;

use spu_asm::debug::Stretch;
use spu_asm::object::SectionKind;
use spu_asm::{Address, Item, checks};
use spu_isa::checks::{Note, Object};
use spu_isa::{Instruction, Opcode, Operand};

use super::body::Stretches;
use super::remarks::loop_note;
use super::schedule::{Timetable, issues_alone, pipe};
use super::translate::LONGEST_WIDE_TABLE;
use super::{Block, Code, Immediate, Instr, Kind, Reg, zones};
use crate::ir::{Data, Line, Linkage, Mark, Module, Remark, Scope, Symbol};
use crate::program::Program;

/// Code starts on an instruction pair, and data on a quadword.
const PAIR: u32 = 8;
const QUADWORD: u32 = 16;

pub struct Output<'p> {
    program: &'p Program,
    items: Vec<Item>,
    /// The constants that code loads, which go at the end.
    pool: BTreeSet<u128>,
    /// The number of the function being written, which its labels carry.
    function: u32,
    line: Option<Line>,
    asm_statements: u32,
    stretches: Stretches,
    checks: checks::Unit,
    /// The object that stands for every slot without a name.
    temporary: u32,
}

/// A block's label, or an instruction.
enum Placed {
    Label(usize),
    Instr(Box<Instr>),
}

impl<'p> Output<'p> {
    pub fn new(
        program: &'p Program,
        files: &[String],
        assembly: Vec<String>,
        mut objects: Vec<Object>,
        marks: Vec<Mark>,
    ) -> Output<'p> {
        let temporary = objects.len() as u32;
        objects.push(Object { name: "a temporary".into(), is_dense: false });
        let mut items = Vec::new();
        for (number, name) in (1..).zip(files) {
            items.push(Item::File { number, name: name.clone() });
        }
        for text in assembly {
            let kind = SectionKind::Code;
            items.push(Item::Section { name: kind.name().into(), kind, retained: false });
            items.push(Item::Text(text));
        }
        Output {
            program,
            items,
            pool: BTreeSet::new(),
            function: 0,
            line: None,
            asm_statements: 0,
            stretches: Stretches::default(),
            checks: checks::Unit { objects, files: files.to_vec(), marks, ..Default::default() },
            temporary,
        }
    }

    pub fn finish(mut self) -> (Vec<Item>, checks::Unit) {
        for bits in std::mem::take(&mut self.pool) {
            self.start_constant(&format!("{bits:032x}"), pool_label(bits));
            self.items.push(Item::Quadword(bits));
        }
        (self.items, self.checks)
    }

    fn name(&self, symbol: Symbol) -> String {
        self.program[symbol].name.clone()
    }

    fn linkage(&mut self, symbol: Symbol) {
        match self.program[symbol].linkage {
            Linkage::External => self.items.push(Item::Global(self.name(symbol))),
            Linkage::Weak | Linkage::Shared { .. } => {
                self.items.push(Item::Weak(self.name(symbol)))
            }
            Linkage::Internal | Linkage::InlineOnly => {}
        }
    }

    /// Starts a symbol's section, which is named after it unless the source names another.
    fn start(&mut self, symbol: Symbol, kind: SectionKind) {
        let data = &self.program[symbol];
        let is_function = kind == SectionKind::Code;
        let name = data.section.clone().unwrap_or_else(|| format!("{}.{}", kind.name(), data.name));
        let least_alignment = if is_function { PAIR } else { QUADWORD };
        self.items.push(Item::Section { name, kind, retained: data.keep });
        self.items.push(Item::Align(data.align.max(least_alignment).ilog2()));
        self.linkage(symbol);
        self.items.push(Item::Type { name: self.name(symbol), is_function });
        self.items.push(Item::Label(self.name(symbol)));
    }

    /// Starts the section of a pooled constant or a jump table.
    fn start_constant(&mut self, suffix: &str, label: String) {
        let kind = SectionKind::ReadOnly;
        let name = format!("{}.{suffix}", kind.name());
        self.items.push(Item::Section { name, kind, retained: false });
        self.items.push(Item::Align(QUADWORD.ilog2()));
        self.items.push(Item::Label(label));
    }

    /// Mentions a symbol that is defined elsewhere.
    pub fn declaration(&mut self, symbol: Symbol) {
        if self.program[symbol].linkage == Linkage::Weak {
            self.linkage(symbol);
        }
    }

    pub fn alias(&mut self, symbol: Symbol, target: Symbol) {
        self.linkage(symbol);
        self.items.push(Item::Alias { name: self.name(symbol), target: self.name(target) });
    }

    pub fn data(&mut self, symbol: Symbol, data: &Data) {
        if self.program[symbol].is_common {
            let alignment = self.program[symbol].align.max(QUADWORD);
            self.items.push(Item::Common { name: self.name(symbol), size: data.size, alignment });
        } else {
            self.contents(symbol, data);
        }
        // Code may walk from one object to the next in a section that the source has named.
        if self.program[symbol].section.is_none() && data.size > 0 {
            let object = self.checks.objects.len() as u32;
            self.checks.objects.push(Object { name: data.description.clone(), is_dense: false });
            self.checks.statics.push(checks::Static {
                label: self.name(symbol),
                size: data.size,
                object,
            });
        }
    }

    /// Adds an object, padded so that no other shares its last quadword.
    fn contents(&mut self, symbol: Symbol, data: &Data) {
        let is_zero = data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let kind = match (data.read_only, is_zero) {
            (true, _) => SectionKind::ReadOnly,
            (false, true) => SectionKind::Zeros,
            (false, false) => SectionKind::Data,
        };
        self.start(symbol, kind);
        let mut done = 0;
        for relocation in &data.relocations {
            self.bytes(data, done, relocation.offset);
            let symbol = self.name(relocation.symbol);
            self.items.push(Item::Pointer(Address { symbol, offset: relocation.addend }));
            done = relocation.offset + 4;
        }
        // The linker joins sections such as `.init_array` into tables, and pads them itself.
        let is_table =
            self.program[symbol].section.as_ref().is_some_and(|name| name.ends_with("_array"));
        let end = if is_table { data.size } else { data.size.max(1).saturating_add(15) & !15 };
        self.bytes(data, done, end);
        self.items.push(Item::Size { name: self.name(symbol), bytes: Some(data.size) });
    }

    fn bytes(&mut self, data: &Data, start: u32, end: u32) {
        let given =
            data.bytes.get(start as usize..data.bytes.len().min(end as usize)).unwrap_or(&[]);
        let length = given.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        if length > 0 {
            self.items.push(Item::Bytes(given[..length].to_vec()));
        }
        let zeros = end.saturating_sub(start) - length as u32;
        if zeros > 0 {
            self.items.push(Item::Zeros(zeros));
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
        self.start(symbol, SectionKind::Code);
        self.count_from(self.name(symbol));
        for placed in arrange(order, timetable, pairs) {
            match placed {
                Placed::Label(block) => {
                    self.items.push(Item::Label(self.block_label(block)));
                    self.add_remarks(&code.blocks[block].remarks);
                }
                Placed::Instr(instr) => self.instruction(&instr),
            }
        }
        self.items.push(Item::Size { name: self.name(symbol), bytes: None });
        for &index in order.iter().filter(|&&index| !code.blocks[index].table.is_empty()) {
            self.jump_table(symbol, index, &code.blocks[index]);
        }
        std::mem::take(&mut self.stretches.list)
    }

    /// Lists the zones of the function that has just been written.
    pub(super) fn add_zones(&mut self, scopes: &[Scope], stretches: &[Stretch]) {
        zones::add_zones(&mut self.checks, scopes, stretches);
    }

    fn jump_table(&mut self, function: Symbol, index: usize, block: &Block) {
        let suffix = format!("{}.table{index}", self.program[function].name);
        self.start_constant(&suffix, self.table_label(index));
        for &edge in &block.table {
            let target = self.block_label(block.successors[edge as usize].0);
            self.items.push(Item::Pointer(target.into()));
            if block.table.len() <= LONGEST_WIDE_TABLE {
                self.items.push(Item::Zeros(QUADWORD - 4));
            }
        }
    }

    fn locate(&mut self, line: Line) {
        self.stretches.add_instruction(line);
        let line = Line { scope: 0, ..line };
        let previous = self.line.replace(line).unwrap_or(Line::NONE);
        if line != previous {
            self.items.push(Item::Line { file: line.file + 1, line: line.number });
        }
    }

    fn instruction(&mut self, instr: &Instr) {
        self.locate(instr.line);
        if let Kind::Asm(pieces) = &instr.kind {
            return self.inline_assembly(pieces);
        }
        let instruction = as_instruction(instr);
        self.add_notes(&instr.notes);
        let mut hinted = instr.mark.map(|mark| format!(".LH{}_{mark}", self.function));
        if let Some(label) = hinted.take_if(|_| instruction.opcode.is_branch()) {
            self.items.push(Item::Label(label));
        }
        let address = match instr.immediate {
            Immediate::Number(_) => None,
            Immediate::Symbol(symbol, offset) => {
                Some(Address { symbol: self.name(symbol), offset })
            }
            Immediate::Routine(routine) => Some(routine.0.to_owned().into()),
            Immediate::Pooled(bits) => {
                self.pool.insert(bits);
                Some(pool_label(bits).into())
            }
            Immediate::Table(block) => Some(self.table_label(block).into()),
            Immediate::Block(block) => Some(self.block_label(block).into()),
        };
        self.items.push(Item::Instruction { instruction, address, hinted });
    }

    /// Its size is not known here, so what follows is aligned again, and counted from a new label.
    fn inline_assembly(&mut self, pieces: &[String]) {
        self.asm_statements += 1;
        let number = self.asm_statements.to_string();
        let after = format!(".LA{number}");
        self.items.push(Item::Text(pieces.join(&number)));
        self.items.push(Item::Align(PAIR.ilog2()));
        self.items.push(Item::Label(after.clone()));
        self.count_from(after);
    }

    /// Goes on from a label, where the size of what came before is unknown.
    fn count_from(&mut self, label: String) {
        self.checks.pieces.push(checks::Piece { label: label.clone(), ..Default::default() });
        self.stretches.count_from(label);
    }

    /// Adds the notes of the next instruction to the side table.
    fn add_notes(&mut self, notes: &[Note]) {
        let piece = self.checks.pieces.last_mut().expect("a function starts a piece");
        for mut note in notes.iter().cloned() {
            if let Some(object) = note.check.object_mut().filter(|it| **it == Module::TEMPORARY) {
                *object = self.temporary;
            }
            piece.notes.push(Note { address: piece.size, ..note });
        }
        piece.size += 4;
    }

    /// Adds what there is to say of the loop that the next instruction is in.
    fn add_remarks(&mut self, remarks: &[Remark]) {
        let checks::Unit { pieces, files, .. } = &mut self.checks;
        if let Some(piece) = pieces.last_mut().filter(|_| !remarks.is_empty()) {
            piece.loops.push(loop_note(remarks, files, piece.size));
        }
    }

    fn block_label(&self, block: usize) -> String {
        format!(".L{}_{block}", self.function)
    }

    fn table_label(&self, block: usize) -> String {
        format!(".LT{}_{block}", self.function)
    }
}

fn pool_label(bits: u128) -> String {
    format!(".LC{bits:032x}")
}

/// An instruction with the registers of `instr` in their fields, and its immediate if that is a number.
pub(super) fn as_instruction(instr: &Instr) -> Instruction {
    use Operand::{ByteOffset, QuadOffset, Ra, Rb, Rc, Rt};
    let number = |reg: Reg| reg.0 as u8;
    // A copy is `ori` with 0.
    let opcode = instr.opcode().unwrap_or(Opcode::Ori);
    let mut instruction = Instruction::new(opcode);
    if let Immediate::Number(number) = instr.immediate {
        instruction.imm = number;
    }
    for operand in opcode.operands() {
        match operand {
            Rt if opcode.writes_rt() => instruction.rt = number(instr.defs[0]),
            Rt if opcode.reads_rt() => {
                let is_source = |it: &&Operand| matches!(it, Ra | Rb | QuadOffset | ByteOffset);
                let other_sources = opcode.operands().iter().filter(is_source).count();
                instruction.rt = number(instr.uses[other_sources]);
            }
            Ra | QuadOffset | ByteOffset => instruction.ra = number(instr.uses[0]),
            Rb => instruction.rb = number(instr.uses[1]),
            Rc => instruction.rc = number(instr.uses[2]),
            _ => {}
        }
    }
    instruction
}

/// Lists the labels and instructions. With `pairs`, those that are to issue together are put at an
/// 8-byte boundary, by giving the lone instruction before them a no-op to issue with.
fn arrange(order: &[usize], mut timetable: Timetable, pairs: bool) -> Vec<Placed> {
    let mut placed = Vec::new();
    // Where the last instruction is, if it starts a pair that has no second word yet.
    let mut unpaired: Option<usize> = None;
    for &block in order {
        placed.extend((block != 0).then_some(Placed::Label(block)));
        for cycle in std::mem::take(&mut timetable[block]) {
            if pairs
                && cycle.iter().all(Option::is_some)
                && let Some(at) = unpaired.take()
                && let Placed::Instr(lone) = &placed[at]
            {
                let goes_first = pipe(lone) == 1 || issues_alone(lone);
                let (opcode, at) =
                    if goes_first { (Opcode::Nop, at) } else { (Opcode::Lnop, at + 1) };
                let filler = Instr::new(Kind::Spu(opcode), None, &[], lone.line);
                placed.insert(at, Placed::Instr(Box::new(filler)));
            }
            for instr in cycle.into_iter().flatten() {
                unpaired = (unpaired.is_none() && !instr.is_asm()).then_some(placed.len());
                placed.push(Placed::Instr(instr));
            }
        }
    }
    placed
}
