//! The interpreter's pre-decoded form: one function pointer for each instruction inside a block.

use std::marker::PhantomData;

use spu_isa::semantics::{Fpscr, Operands, Operation, Portable, Simd, Specializer, specialize};
use spu_isa::{Instruction, Opcode, Quad};

use super::local_store::InFlight;
use super::shadow::run_step;
use super::state::{State, Trap};

/// Returns whether the block goes on. It is unsafe only in that it may need the host features of
/// the [`Level`] that it was made for.
type Handler = unsafe fn(&mut State, &Op) -> bool;

/// One step of a block.
#[derive(Clone, Copy)]
pub(super) struct Op {
    handler: Handler,
    rt: u8,
    ra: u8,
    rb: u8,
    rc: u8,
    imm: i32,
}

impl Op {
    const NO_INSTRUCTION: u8 = u8::MAX;

    #[inline(always)]
    pub fn run(&self, state: &mut State) -> bool {
        // SAFETY: handlers for a level are made only from a `Level`, whose variants hold the proof
        // that the host has it.
        unsafe { (self.handler)(state, self) }
    }

    /// The step that follows each write of `$1`.
    pub fn stack_check() -> Op {
        Op { handler: check_stack, rt: Op::NO_INSTRUCTION, ra: 0, rb: 0, rc: 0, imm: 0 }
    }

    /// Runs the memory checker's step of this number.
    pub fn memory_check(number: usize) -> Op {
        let handler: Handler = |state, op| run_step(state, op.imm as usize);
        Op { handler, imm: number as i32, ..Op::stack_check() }
    }

    /// Whether it does the work of its instruction, and is not a check beside that.
    pub fn is_instruction(&self) -> bool {
        self.rt != Op::NO_INSTRUCTION
    }
}

/// The host instructions that the handlers use.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(spu_isa::semantics::Avx2),
}

impl Level {
    pub fn detect() -> Level {
        #[cfg(target_arch = "x86_64")]
        if let Some(proof) =
            spu_isa::semantics::Avx2::detect().filter(|_| !cfg!(feature = "portable"))
        {
            return Level::Avx2(proof);
        }
        Level::Portable
    }

    /// The step for the instruction at `pc`, or `None` if it has no effect inside a block.
    pub fn decode(self, instruction: &Instruction, pc: u32) -> Option<Op> {
        match self {
            Level::Portable => decode(Portable, instruction, pc),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(proof) => decode(proof, instruction, pc),
        }
    }
}

/// A step that depends on the SIMD level.
trait Step {
    fn run<S: Simd>(simd: S, state: &mut State, op: &Op) -> bool;
}

/// A SIMD level that can compile a [`Step`] for itself.
trait Host: Simd {
    fn handler<T: Step>() -> Handler;
}

impl Host for Portable {
    fn handler<T: Step>() -> Handler {
        |state, op| T::run(Portable, state, op)
    }
}

#[cfg(target_arch = "x86_64")]
impl Host for spu_isa::semantics::Avx2 {
    fn handler<T: Step>() -> Handler {
        #[target_feature(enable = "avx2")]
        fn run<T: Step>(state: &mut State, op: &Op) -> bool {
            T::run(spu_isa::semantics::Avx2::assume(), state, op)
        }
        run::<T>
    }
}

fn decode<H: Host>(_: H, instruction: &Instruction, pc: u32) -> Option<Op> {
    use Opcode::*;
    let Instruction { opcode, rt, ra, mut rb, mut rc, mut imm, hinted, .. } = *instruction;
    if matches!(opcode, Lqr | Stqr | Hbrr) {
        imm = imm.wrapping_add_unsigned(pc);
    }
    if matches!(opcode, Hbr | Hbra | Hbrr) {
        [rb, rc] = ((pc.wrapping_add_signed(hinted.into()) / 4) as u16).to_le_bytes();
    }
    let handler: Handler = match opcode {
        Lqd => H::handler::<Load<DISPLACED>>(),
        Lqx => H::handler::<Load<INDEXED>>(),
        Lqa | Lqr => H::handler::<Load<ABSOLUTE>>(),
        Stqd => H::handler::<Store<DISPLACED>>(),
        Stqx => H::handler::<Store<INDEXED>>(),
        Stqa | Stqr => H::handler::<Store<ABSOLUTE>>(),
        Hbr if instruction.is_prefetch() => return None,
        Hbr => hint::<DISPLACED>,
        Hbra | Hbrr => hint::<ABSOLUTE>,
        Heq => |s, op| halt_if(s.preferred(op.ra) == s.preferred(op.rb), s),
        Heqi => |s, op| halt_if(s.preferred(op.ra) as i32 == op.imm, s),
        Hgt => |s, op| halt_if(s.preferred(op.ra) as i32 > s.preferred(op.rb) as i32, s),
        Hgti => |s, op| halt_if(s.preferred(op.ra) as i32 > op.imm, s),
        Hlgt => |s, op| halt_if(s.preferred(op.ra) > s.preferred(op.rb), s),
        Hlgti => |s, op| halt_if(s.preferred(op.ra) > op.imm as u32, s),
        Fscrrd => |s, op| set(s, op.rt, s.fpscr.to_quad()),
        Fscrwr => |s, op| {
            s.fpscr = Fpscr::from_quad(s.register(op.ra));
            true
        },
        Mfspr => |s, op| set(s, op.rt, Quad::ZERO),
        Wrch => |s, op| {
            s.latches.set(op.imm as u8, s.preferred(op.rt));
            true
        },
        _ => specialize::<Compile<H>>(opcode)?,
    };
    Some(Op { handler, rt, ra, rb, rc, imm })
}

#[inline(always)]
fn set(state: &mut State, register: u8, value: Quad) -> bool {
    state.set(register, value);
    true
}

#[cold]
fn trap(state: &mut State, trap: Trap) -> bool {
    state.trap = Some(trap);
    false
}

fn halt_if(condition: bool, state: &mut State) -> bool {
    !condition || trap(state, Trap::Halt)
}

fn check_stack(state: &mut State, _: &Op) -> bool {
    let inside = state.stack.contains(state.preferred(1));
    state.stack.in_use |= inside && state.stack.checked;
    inside || !state.stack.in_use || trap(state, Trap::StackOverflow)
}

const DISPLACED: u8 = 0;
const INDEXED: u8 = 1;
const ABSOLUTE: u8 = 2;

#[inline(always)]
fn address<const MODE: u8>(state: &State, op: &Op) -> u32 {
    match MODE {
        DISPLACED => state.preferred(op.ra).wrapping_add_signed(op.imm),
        INDEXED => state.preferred(op.ra).wrapping_add(state.preferred(op.rb)),
        _ => op.imm as u32,
    }
}

fn hint<const MODE: u8>(state: &mut State, op: &Op) -> bool {
    let branch = u32::from(u16::from_le_bytes([op.rb, op.rc])) * 4;
    state.hint.replace(branch, address::<MODE>(state, op));
    true
}

struct Load<const MODE: u8>;

impl<const MODE: u8> Step for Load<MODE> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, state: &mut State, op: &Op) -> bool {
        let address = address::<MODE>(state, op);
        match state.store.load(address) {
            Ok(bytes) => set(state, op.rt, simd.load(bytes)),
            Err(InFlight) => trap(state, Trap::Load(address)),
        }
    }
}

struct Store<const MODE: u8>;

impl<const MODE: u8> Step for Store<MODE> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, state: &mut State, op: &Op) -> bool {
        let address = address::<MODE>(state, op);
        let bytes = simd.store(state.register(op.rt));
        state.store.try_store(address, bytes) || store_watched(state, address, op.rt)
    }
}

#[cold]
fn store_watched(state: &mut State, address: u32, register: u8) -> bool {
    let bytes = Portable.store(state.register(register));
    if let Some(changed) = state.store.guarded_change(address, bytes) {
        return trap(state, Trap::Guarded(changed));
    }
    match state.store.store_watched(address, bytes) {
        Ok(()) => !state.store.code_stale,
        Err(InFlight) => trap(state, Trap::Store(address)),
    }
}

struct Compute<O>(PhantomData<O>);

impl<O: Operation> Step for Compute<O> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, state: &mut State, op: &Op) -> bool {
        let [a, b, c, t] = [op.ra, op.rb, op.rc, op.rt].map(|number| state.register(number));
        let result = O::apply(Operands { a, b, c, t, imm: op.imm, fpscr: &mut state.fpscr, simd });
        set(state, op.rt, result)
    }
}

struct Compile<H>(PhantomData<H>);

impl<H: Host> Specializer for Compile<H> {
    type Output = Handler;
    fn make<O: Operation>() -> Handler {
        H::handler::<Compute<O>>()
    }
}
