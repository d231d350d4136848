//! What one SPU is running, and its stack frames.

use std::ops::Range;
use std::sync::Arc;

use spu_isa::image::SourceLine;
use spu_isa::{Class, Instruction, Opcode};
use spu_sim::debug::{Cell, Start};

use crate::calls::Calls;
use crate::symbols::Program;

/// The job that a thread runs.
pub struct Job {
    /// Its place in its stage.
    pub number: usize,
    pub label: String,
}

/// A job, or one SPU's run of a stand-alone program.
pub struct Thread {
    pub spu: usize,
    pub program: Arc<Program>,
    /// The game's frame.
    pub frame: u64,
    /// The job's number in its stage, and its label.
    pub job: Option<Job>,
    /// It runs a second time, only to reach the place of its fault.
    pub is_replay: bool,
    pub has_ended: bool,
    pub calls: Calls,
    /// The instruction that it has been let go to run, until `calls` has taken it into account.
    running: Option<Executed>,
    /// The last that it was let go to run, which may still be waiting.
    pub last: Option<Executed>,
    /// The body of a loop that it has just gone back to the start of.
    pub repeated: Option<Range<u32>>,
    /// Where it is shown to be, if that is not its pc: at an instruction that waits or has failed.
    pub shown_pc: Option<u32>,
    /// How many inlined calls at the pc it is shown as not having entered.
    pub unentered: usize,
}

#[derive(Clone, Copy)]
pub struct Executed {
    pub pc: u32,
    pub instruction: Option<Instruction>,
    /// The quadword that it loads or stores.
    pub quadword: Option<u32>,
    was_interruptible: bool,
}

impl Executed {
    /// Whether it asks something of the MFC or the host.
    pub fn is_external(&self) -> bool {
        self.instruction.is_some_and(|it| {
            it.opcode.class() == Class::Channel || matches!(it.opcode, Opcode::Stop | Opcode::Stopd)
        })
    }

    pub fn loads(&self) -> bool {
        self.quadword.is_some() && self.instruction.is_some_and(|it| it.writes().is_some())
    }
}

/// A call, real or inlined, as a backtrace shows it.
#[derive(Clone)]
pub struct Frame {
    /// The next instruction or, in a caller, the call.
    pub pc: u32,
    pub line: Option<SourceLine>,
    /// The innermost of its own scopes, and the function's.
    pub scope: Option<usize>,
    pub function: Option<usize>,
    /// Its place among the thread's calls, unless they are not known.
    pub depth: Option<usize>,
}

impl Thread {
    pub fn new(spu: usize, program: Arc<Program>, start: &Start<'_>) -> Thread {
        Thread {
            spu,
            program,
            frame: start.frame,
            job: start.job.map(|(number, label)| Job { number, label: label.into() }),
            is_replay: start.again,
            has_ended: false,
            calls: Calls::new(),
            running: None,
            last: None,
            repeated: None,
            shown_pc: None,
            unentered: 0,
        }
    }

    /// Notes that the next instruction is about to run.
    #[inline]
    pub fn let_go(&mut self, cell: &mut Cell<'_>) {
        let (pc, word) = cell.next_instruction(self.spu);
        let instruction = Instruction::decode(word);
        let quadword =
            instruction.filter(|it| it.opcode.class() == Class::LoadStore).and_then(|it| {
                let registers = cell.registers(self.spu);
                it.quadword(pc, |number| registers[usize::from(number)].preferred())
            });
        let (was_interruptible, _) = cell.interrupts(self.spu);
        self.running = Some(Executed { pc, instruction, quadword, was_interruptible });
        self.last = self.running;
        self.unentered = 0;
    }

    /// Brings its calls up to date, and gives its pc.
    #[inline]
    pub fn catch_up(&mut self, cell: &mut Cell<'_>) -> u32 {
        let (pc, _) = cell.next_instruction(self.spu);
        let Some(last) = self.running.take() else { return pc };
        let opcode = last.instruction.map(|it| it.opcode).filter(|it| it.is_branch());
        if opcode.is_none() && pc != 0 {
            return pc;
        }
        let (stack, (enabled, srr0)) =
            (cell.registers(self.spu)[1].preferred(), cell.interrupts(self.spu));
        let enables =
            last.instruction.is_some_and(|it| it.features == Instruction::ENABLE_INTERRUPTS);
        let is_interrupted = pc == 0 && !enabled && (last.was_interruptible || enables);
        let to = if is_interrupted { srr0 } else { pc };
        if let Some(opcode) = opcode {
            self.repeated = self.calls.branch(opcode, (last.pc, to), stack, &self.program);
        }
        if is_interrupted {
            self.calls.enter(srr0, srr0, stack);
        }
        pc
    }

    /// Innermost first, without the start-up code or the job manager beneath the user's own.
    pub fn frames(&self, cell: &mut Cell<'_>) -> Vec<Frame> {
        let (own_pc, _) = cell.next_instruction(self.spu);
        let pc = self.shown_pc.unwrap_or(own_pc);
        let mut frames = Vec::new();
        if pc != own_pc && self.last.is_none_or(|last| last.pc != pc) {
            // A fault that was found after the SPU had gone on. Only its place is known.
            self.add_frames(pc, None, &mut frames);
            return frames;
        }
        let sites = self.calls.list.iter().skip(1).rev().map(|call| call.site);
        for (pc, depth) in [pc].into_iter().chain(sites).zip((0..self.calls.list.len()).rev()) {
            self.add_frames(pc, Some(depth), &mut frames);
        }
        frames.drain(..self.unentered);
        let outermost = frames.iter().rposition(|frame| frame.line.is_some());
        frames.truncate(outermost.map_or(frames.len(), |level| level + 1));
        frames
    }

    fn add_frames(&self, pc: u32, depth: Option<usize>, frames: &mut Vec<Frame>) {
        let program = &*self.program;
        let mut line = program.line(pc).cloned();
        let mut scope = program.scope_at(pc);
        let mut functions = program.functions_at(pc).peekable();
        if functions.peek().is_none() {
            frames.push(Frame { pc, line: line.take(), scope, function: None, depth });
        }
        for function in functions {
            frames.push(Frame { pc, line, scope, function: Some(function), depth });
            line = program.function(function).call.clone();
            scope = program.scopes[function].parent;
        }
    }

    /// Which SPU it is and, for a job, which job.
    pub fn title(&self) -> String {
        match &self.job {
            Some(Job { label, .. }) => format!("SPU {}, {label}", self.spu),
            None => format!("SPU {}", self.spu),
        }
    }
}
