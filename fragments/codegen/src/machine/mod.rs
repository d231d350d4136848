//! The code generator: machine instructions, first on virtual registers and then on real ones.

mod allocate;
mod body;
mod coalesce;
mod constant;
mod convention;
mod counts;
mod frame;
mod hint;
mod layout;
mod liveness;
mod marks;
mod notes;
mod output;
mod position;
mod remarks;
mod schedule;
mod select;
mod translate;
mod zones;

use smallvec::SmallVec;
use spu_asm::debug::Body;
use spu_isa::checks::{Check, Effect, Note};
use spu_isa::{Class, Opcode};

pub use body::Names;
use marks::Marks;
use notes::Rigour;
pub use output::Output;

use super::analysis::alias::Place;
use super::{Error, OptLevel};
use crate::ir::{Function, Line, Op, Remark, Routine, Symbol};

/// One of the 128 registers, or, from there up, a virtual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Reg(u32);

impl Reg {
    const LINK: Reg = Reg(0);
    const STACK: Reg = Reg(1);
    /// Holds the stack pointer as the prologue left it, in functions that move that later.
    const FRAME: Reg = Reg(127);
    /// These are never allocated: spill code and the prologue use them.
    const SCRATCH: [Reg; 4] = [Reg(75), Reg(76), Reg(77), Reg(78)];
    /// Holds an offset that is too large for an immediate.
    const FAR: Reg = Reg(79);
    const FIRST_SAVED: Reg = Reg(80);
    const FIRST_VIRTUAL: Reg = Reg(128);

    /// The register of an argument or result.
    fn argument(index: usize) -> Reg {
        Reg(3 + index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether its bit is set.
    fn is_among(self, registers: u128) -> bool {
        registers >> self.0 & 1 != 0
    }

    fn is_virtual(self) -> bool {
        self >= Reg::FIRST_VIRTUAL
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Spu(Opcode),
    /// A copy, which vanishes if both ends get one register.
    Move,
    /// Leaves its register as it is.
    Undefined,
    /// Gives the caller's stack pointer, once the frame's size is known.
    EntryStack,
    /// Inline assembly, in pieces between which a unique number goes.
    Asm(Vec<String>),
    /// A step of the memory checker, which takes no room and no time. Its registers are those of
    /// `defs` and `uses`.
    Check(Check),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Immediate {
    Number(i32),
    Symbol(Symbol, i32),
    Routine(Routine),
    /// The address of a quadword with these bits.
    Pooled(u128),
    /// The address of the jump table at the end of a block.
    Table(usize),
    Block(usize),
}

#[derive(Clone, Debug)]
struct Instr {
    kind: Kind,
    /// `rt`; or, for calls and inline assembly, every result.
    defs: SmallVec<[Reg; 2]>,
    /// Those read of `ra`, `rb`, `rc` and `rt`, and then any that a callee or the caller reads.
    uses: SmallVec<[Reg; 4]>,
    immediate: Immediate,
    /// What a load or store touches, if that is known.
    place: Option<Place>,
    volatile: bool,
    /// Only [counters](counts) need it, so it is a check and no instruction.
    is_free: bool,
    /// A label that a hinted branch has, and that its hint names.
    mark: Option<u32>,
    line: Line,
    marks: Marks,
    /// What its marks come to, once the code is finished.
    notes: Vec<Note>,
}

impl Instr {
    fn new(kind: Kind, def: Option<Reg>, uses: &[Reg], line: Line) -> Instr {
        let (defs, uses) = (def.into_iter().collect(), SmallVec::from_slice(uses));
        let immediate = Immediate::Number(0);
        Instr {
            kind,
            defs,
            uses,
            immediate,
            place: None,
            volatile: false,
            is_free: false,
            mark: None,
            line,
            marks: Marks::default(),
            notes: Vec::new(),
        }
    }

    fn spu(
        opcode: Opcode,
        def: Option<Reg>,
        uses: &[Reg],
        immediate: Immediate,
        line: Line,
    ) -> Instr {
        Instr { immediate, ..Instr::new(Kind::Spu(opcode), def, uses, line) }
    }

    fn opcode(&self) -> Option<Opcode> {
        match self.kind {
            Kind::Spu(opcode) => Some(opcode),
            _ => None,
        }
    }

    fn class(&self) -> Class {
        self.opcode().map_or(Class::Fixed, Opcode::class)
    }

    fn is_call(&self) -> bool {
        matches!(self.opcode(), Some(Opcode::Brsl | Opcode::Bisl))
    }

    fn is_asm(&self) -> bool {
        matches!(self.kind, Kind::Asm(_))
    }

    fn is_check(&self) -> bool {
        self.is_free || matches!(self.kind, Kind::Check(_))
    }

    /// Whether it is a check that must come after the loads and stores before it.
    fn follows_accesses(&self) -> bool {
        match self.kind {
            Kind::Check(Check::Effect(effect, _)) => effect.pointers() == 0,
            Kind::Check(check) => matches!(check, Check::End(_) | Check::Send(..)),
            _ => false,
        }
    }

    fn is_store(&self) -> bool {
        self.class() == Class::LoadStore && self.defs.is_empty()
    }

    /// Whether no load or store may pass it.
    fn is_barrier(&self) -> bool {
        self.opcode().is_some_and(|opcode| {
            opcode.class() != Class::LoadStore && Op::Spu(opcode, 0).is_barrier()
        })
    }

    /// Whether no instruction at all may pass it.
    fn ends_region(&self) -> bool {
        self.class() == Class::Branch
            || self.is_asm()
            || matches!(self.kind, Kind::Check(Check::Effect(Effect::Alloca, _)))
            || self.is_check() && self.volatile
            || matches!(self.opcode(), Some(Opcode::Fscrrd | Opcode::Fscrwr))
    }

    fn registers_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        self.defs.iter_mut().chain(&mut self.uses)
    }
}

/// A block. Until layout its last instruction is a branch that stands for all of its edges.
#[derive(Clone, Debug, Default)]
struct Block {
    instrs: Vec<Instr>,
    /// Where it may go and how likely that is. A conditional branch takes the first.
    successors: Vec<(usize, f32)>,
    /// The successor for each entry of its jump table.
    table: Vec<u32>,
    frequency: f32,
    /// The innermost loop that it is in, if that contains no other.
    inner_loop: Option<usize>,
    /// Whether it only passes the arguments of one edge.
    is_landing: bool,
    /// What there is to say of the loop that it ends.
    remarks: Vec<Remark>,
}

/// A function in machine instructions.
#[derive(Default)]
struct Code {
    /// The entry is first.
    blocks: Vec<Block>,
    /// How many registers there are, virtual ones included.
    registers: usize,
    frame: frame::Frame,
}

impl Code {
    fn instrs_mut(&mut self) -> impl Iterator<Item = &mut Instr> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instrs)
    }

    /// The position, as liveness counts, at which each block starts.
    fn block_starts(&self) -> Vec<u32> {
        let lengths = self.blocks.iter().map(|block| 2 * block.instrs.len() as u32);
        lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect()
    }

    /// Renames every register, and drops the moves that this makes idle.
    fn rename(&mut self, mut new_name: impl FnMut(Reg) -> Reg) {
        self.instrs_mut().flat_map(Instr::registers_mut).for_each(|reg| *reg = new_name(*reg));
        for block in &mut self.blocks {
            block.instrs.retain(|instr| instr.kind != Kind::Move || instr.defs[0] != instr.uses[0]);
        }
    }
}

/// Adds the code of an optimised function to `output`, and says where its scopes and variables are.
pub fn compile(
    output: &mut Output,
    names: Names,
    symbol: Symbol,
    mut function: Function,
    level: OptLevel,
) -> Result<Body, Error> {
    let reorders = level != OptLevel::None;
    let mut code = translate::translate(&mut function, names.program, level)?;
    counts::set_free(&mut code);
    coalesce::coalesce(&mut code);
    if level.is_for_speed() {
        schedule::reorder(&mut code);
    }
    allocate::allocate(&mut code, names.program.reserved_registers);
    if code.frame.base().is_among(names.program.reserved_registers) {
        let message = "`alloca` and variable-length arrays need register 127, which is reserved";
        return Err(Error { line: function.line, message: message.into() });
    }
    frame::build_frame(&mut code, function.line);
    let order = layout::lay_out(&mut code, level.is_for_speed());
    let mut timetable = schedule::timetable(&mut code, reorders);
    if reorders {
        hint::add_hints(&code, &order, &mut timetable, level.is_for_speed());
    }
    notes::add_notes(&code, &order, &mut timetable, rigour(&function));
    let stretches = output.function(symbol, &code, &order, timetable, level.is_for_speed());
    output.add_zones(&function.scopes, &stretches);
    Ok(body::describe(names, symbol, &function, &code.frame, stretches))
}

fn rigour(function: &Function) -> Rigour {
    let declares = |op: Op| matches!(op, Op::Effect(effect) if effect.pointers() > 0);
    if !function.is_unchecked {
        Rigour::Checked
    } else if function.placed().any(|inst| declares(inst.op)) {
        Rigour::Declared
    } else {
        Rigour::Unchecked
    }
}
