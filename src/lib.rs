#![doc = include_str!("../README.md")]

#[cfg(doctest)]
mod manual;

#[doc(hidden)]
pub use spu_data as __data;
pub use spu_data::{Ea, Field, SpuData, Word, glam};
pub use spu_debugger::Debugger;
pub use spu_fragments::{Build, Fragment, Program};
pub use spu_jobsys::*;
pub use spu_report::{Mark, Report, Scene};
pub use spu_sim::{CycleClass, Engine, Machine, Profile, Simulator, Stats, profile};

/// Structs declared once for Rust, C and assembly.
pub mod data {
    pub use spu_data::{
        CheckedField, DeclarationError, Declarations, Flaw, InvalidValue, Kind, Member, Target,
        Type, ValueCheck, Variant,
    };
}

/// What an update in Rust is given, on an SPU and on the host.
pub mod update {
    pub use spu_update::{Atomics, Context, Dma, LargeTable, List, Query, Transfer, si};
}

/// Small programs that are loaded at run time.
pub mod bic {
    pub use spu_bic::{
        ExternalRunner, FormatError, InternalRunner, OpenError, Outcome, Program, RunError,
        RunErrorKind, Status, Task, Ticket, Type, Value,
    };
}

/// The debugger, and the consoles that it can talk to.
pub mod debugger {
    pub use spu_debugger::{
        Console, Debugger, Editor, Interrupter, LaunchSettings, StandardStreams, Transcript,
    };
}

/// The C compiler, assembler and linker.
pub mod fragments {
    pub use spu_fragments::{
        Build, BuildError, Diagnostics, Fragment, LoadError, Location, OptLevel, Program,
        RenderedDiagnostic, Severity, disassemble,
    };
}

/// A game's command line: statistics, verdict, report, sweeps and the debugger.
#[cfg(feature = "harness")]
pub mod harness {
    pub use spu_harness::{
        Error, Game, GameInfo, Options, Result, Session, SessionFlags, Source, System, Variant,
        clap, main, source, verify,
    };
}

/// The PPU's side of programs that were written for libspe2 or for the PS3's lv2.
pub mod ppu {
    pub use spu_sim::ppu::{
        Condition, EventFlag, EventQueue, GroupEnd, Process, Proxy, QueuedEvent, Stop, Thread,
        ThreadGroup, Wait, local_store,
    };
    pub use spu_sim::{Files, Mailbox, RunError, SignalRegister, Work};
}

/// The machine itself: for stand-alone programs, and for a scheduler of your own.
pub mod sim {
    pub use spu_isa::image::{DebugInfo, Dwarf, Segment, Symbol};
    pub use spu_sim::{
        Arranged, Batch, Buffer, Call, Closed, Config, ConfigError, CycleClass, Cycles, Engine,
        EngineReport, Event, Fault, FaultKind, Files, Grant, GrantId, Guard, Host, Image,
        KernelCall, Launch, Loan, MAX_SPUS, Machine, Mailbox, MainMemory, Object, OutOfMemory,
        Overlay, Permission, Place, Profile, ProgramRun, Refusal, Region, RunError, SERVICE_WINDOW,
        SentMail, Services, SignalRegister, Simulator, SourceLine, SpuStats, Stats, StopSwitch,
        StreamShape, TextStream, Ticket, Until, Work, WorkBuffer, graph, machine, profile,
        run_program,
    };
}
