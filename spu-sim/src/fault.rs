//! A guest's mistake, as a value.

use std::fmt;

use spu_isa::image::{DebugInfo, SourceLine};
use spu_source::printable;

macro_rules! kinds {
    ($($kind:ident $name:literal $doc:literal;)*) => {
        /// What went wrong.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FaultKind {
            $(#[doc = concat!("`", $name, "`: ", $doc)] $kind,)*
        }

        impl FaultKind {
            /// Its name in messages and statistics files.
            pub fn name(self) -> &'static str {
                match self {
                    $(FaultKind::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    DmaRace "dma-race" "memory was used while a transfer to or from it was in flight, or by two jobs.";
    DmaSize "dma-size" "a transfer or list has a size that the MFC refuses.";
    DmaAlignment "dma-alignment" "a transfer or list has an address that the MFC refuses.";
    DmaTag "dma-tag" "a tag is above 31, or a tag status request has no such mode.";
    DmaCommand "dma-command" "an unknown MFC command, or a second atomic before the first one's status.";
    DmaUnfinished "dma-unfinished" "a job ended with a transfer in flight.";
    BadAddress "bad-address" "a transfer reaches main memory that the program may not use so.";
    BadPointer "bad-pointer" "a load or store is outside the object that its pointer came from.";
    Uninitialised "uninitialised" "a value that nothing wrote is used.";
    StackOverflow "stack-overflow" "the stack pointer left the stack.";
    Deadlock "deadlock" "an SPU waits for something that cannot happen.";
    CycleLimit "cycle-limit" "a job or the run used up its cycles.";
    InvalidInstruction "invalid-instruction" "an unassigned opcode, or a channel that cannot be used so.";
    Interrupted "interrupted" "the run was stopped from outside, as by Ctrl-C.";
    Halt "halt" "a halt instruction, a failed assertion or an unknown `stop` code.";
    BadCommand "bad-command" "a job sent the PPU a command that it cannot take.";
    BadCall "bad-call" "a job or a program asked the host for something that it does not have.";
    ReadOnly "read-only" "a job changed data that it may only read.";
    BadValue "bad-value" "a field comes back that its Rust type cannot hold or that Rust would read as another number, or Rust hands over a NaN.";
    TextLimit "text-limit" "a job, or one call of `printf`, made more text than the host keeps.";
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// An instruction, and where the user's code was when it ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Site {
    pub pc: u32,
    /// `pc` itself or, inside library code, the call that led there.
    pub user_pc: u32,
}

impl Site {
    pub fn place(self, debug: &DebugInfo) -> Place {
        let function = debug.symbol_at(self.user_pc).map(|symbol| symbol.name.clone());
        let line = debug.line(self.user_pc);
        let text = line.and_then(|line| debug.source_text(line)).map(String::from);
        Place { pc: self.pc, line: line.cloned(), text, function }
    }
}

/// A place in a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The local-store address of the instruction.
    pub pc: u32,
    /// The user's source line, where known. Inside library code it is the line of the call.
    pub line: Option<SourceLine>,
    /// That line's text, if it is known to be what was built.
    pub text: Option<String>,
    /// The function or label around that line.
    pub function: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.line, &self.function) {
            (Some(line), _) => write!(f, "{line}"),
            (None, Some(function)) => write!(f, "pc {:#07x} in {function}", self.pc),
            (None, None) => write!(f, "pc {:#07x}", self.pc),
        }
    }
}

/// What stopped an SPU. Its `Display` is the whole report: cause, both sides, and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of mistake.
    pub kind: FaultKind,
    /// What happened, in a sentence.
    pub cause: String,
    /// Where.
    pub place: Place,
    /// For a race, where the other side was issued. For an unwritten value, where it came to matter.
    pub other: Option<Place>,
    /// What would fix it.
    pub help: String,
    /// Which SPU.
    pub spu: usize,
    /// When, in simulated time.
    pub cycle: u64,
    /// The [label](crate::Work::label) of the work, if that was isolated, as a job is.
    pub job: Option<String>,
    /// The address of a `bad-address` fault.
    pub address: Option<u64>,
    /// The transfers of a race.
    pub(crate) racers: Vec<RacingTransfer>,
}

/// Tells a transfer of a race from the others in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RacingTransfer {
    /// Its command's number in its work.
    pub id: u64,
    /// The SPU that issued it, unless that is the fault's.
    pub spu: Option<usize>,
    /// About when, unless it is the last with this number before the fault.
    pub cycle: Option<u64>,
}

impl RacingTransfer {
    /// A command of the work that has faulted.
    pub fn own(id: u64) -> RacingTransfer {
        RacingTransfer { id, spu: None, cycle: None }
    }
}

impl Fault {
    /// A fault that is not yet placed on an SPU or in time.
    pub(crate) fn new(
        kind: FaultKind,
        place: Place,
        cause: impl Into<String>,
        help: impl Into<String>,
    ) -> Box<Fault> {
        let (cause, help) = (cause.into(), help.into());
        Box::new(Fault {
            kind,
            cause,
            place,
            other: None,
            help,
            spu: 0,
            cycle: 0,
            job: None,
            address: None,
            racers: Vec::new(),
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Names, and messages such as a failed assertion's, are the guest's own text.
        f.write_str(&printable(&fmt::from_fn(|f| self.report(f)).to_string()))
    }
}

impl Fault {
    fn report(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} at {}: {}", self.kind, self.place, self.cause)?;
        write!(f, "  on SPU {}, cycle {}, pc {:#07x}", self.spu, self.cycle, self.place.pc)?;
        if let Some(function) = &self.place.function {
            write!(f, " in {function}")?;
        }
        if let Some(job) = &self.job {
            write!(f, "; {job}")?;
        }
        if !self.help.is_empty() {
            write!(f, "\n  help: {}", self.help)?;
        }
        Ok(())
    }
}

impl std::error::Error for Fault {}
