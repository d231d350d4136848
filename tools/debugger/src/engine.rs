//! All that the debugger keeps between stops.

use std::collections::BTreeMap;
use std::sync::Arc;

use spu_isa::image::{Image, SourceLine};
use spu_sim::debug::Cell;

use crate::commands::Examination;
use crate::dap::Adapter;
use crate::debugger::Interrupter;
use crate::expression::{Expression, Format, Value};
use crate::input::Input;
use crate::points::watch::Owner;
use crate::points::{Kind, Points};
use crate::stepping::Goal;
use crate::stop::Stop;
use crate::symbols::Program;
use crate::symbols::types::Types;
use crate::thread::Thread;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// No instruction has run.
    Ready,
    Running,
    /// A fault or a program's exit: the SPUs can be looked at, but cannot go on.
    Halted,
    /// The game is over.
    Finished,
    /// The user has left, and the run goes on.
    Detached,
    /// The user has left, or wants a new run, and this one is to end.
    Quitting,
    Restarting,
}

/// An expression that is shown at every stop.
#[derive(Clone)]
pub struct Display {
    pub text: String,
    pub expression: Expression,
    pub format: Format,
}

pub struct Engine {
    pub input: Input,
    /// If there is an editor, it has its say where the console would.
    pub adapter: Option<Adapter>,
    pub interrupter: Interrupter,
    pub phase: Phase,
    pub is_restartable: bool,
    pub has_killed: bool,
    /// A new run is to go on at once, to `goal`.
    pub is_restarted: bool,
    pub types: Types,
    /// The newest comes last.
    pub programs: Vec<Arc<Program>>,
    /// By SPU, its latest job in this stage.
    pub threads: Vec<Option<Thread>>,
    /// The SPU that ran the last instruction.
    pub last_spu: usize,
    pub points: Points,
    pub goal: Option<Goal>,
    /// How many hits on other SPUs have been passed over on the way to the goal.
    pub passed: u64,
    pub displays: BTreeMap<u32, Display>,
    /// The user's own `$names`.
    pub variables: BTreeMap<String, Value>,
    /// How many elements of an array are shown.
    pub most_elements: usize,
    /// The title of the thread that was shown last.
    pub shown_thread: Option<String>,
    /// The call and the function of the frame that was shown last.
    pub shown_call: Option<(u64, Option<usize>)>,
    /// Where a bare `list` or `x` goes on.
    pub listing: Option<SourceLine>,
    pub examination: Examination,
    /// What an empty line means.
    pub repeat: String,
}

impl Engine {
    pub fn new() -> Engine {
        Engine {
            input: Input::new(),
            adapter: None,
            interrupter: Interrupter::default(),
            phase: Phase::Ready,
            is_restartable: false,
            has_killed: false,
            is_restarted: false,
            types: Types::new(),
            programs: Vec::new(),
            threads: Vec::new(),
            last_spu: 0,
            points: Points::new(),
            goal: None,
            passed: 0,
            displays: BTreeMap::new(),
            variables: BTreeMap::new(),
            most_elements: 200,
            shown_thread: None,
            shown_call: None,
            listing: None,
            examination: Examination::default(),
            repeat: String::new(),
        }
    }

    pub fn say(&mut self, line: impl std::fmt::Display) {
        self.input.console.write(&spu_source::printable(&format!("{line}\n")));
    }

    pub fn has_left(&self) -> bool {
        matches!(self.phase, Phase::Detached | Phase::Quitting | Phase::Restarting)
    }

    pub fn thread(&self, spu: usize) -> Option<&Thread> {
        self.threads.get(spu)?.as_ref()
    }

    pub fn program_of(&self, image: &Arc<Image>) -> Option<&Arc<Program>> {
        self.programs.iter().find(|program| Arc::ptr_eq(&program.image, image))
    }

    /// Obeys the commands that are left when the game is over.
    pub fn finish(&mut self, cell: &mut Cell<'_>) {
        if self.has_left() {
            return;
        }
        let remark = if self.phase == Phase::Ready { ", and no SPU was used" } else { "" };
        self.say(format!("[The run has ended{remark}]"));
        let unused = self.points.all.iter().filter_map(|(number, point)| match &point.kind {
            Kind::Break { location, sites } if sites.is_empty() && point.hits == 0 => Some(
                format!("Breakpoint {number} stayed pending: {}", location.absence(&self.programs)),
            ),
            _ => None,
        });
        for note in unused.collect::<Vec<_>>() {
            self.say(note);
        }
        self.phase = Phase::Finished;
        self.goal = None;
        self.threads.clear();
        Stop::new(self, cell, None).converse();
    }

    pub fn restart(&mut self) {
        self.phase = Phase::Ready;
        self.is_restarted = true;
        self.has_killed = false;
        (self.threads, self.programs, self.shown_thread) = Default::default();
        self.points.all.retain(|_, point| {
            point.hits = 0;
            match &mut point.kind {
                Kind::Watch(watch) => {
                    watch.known.clear();
                    !matches!(watch.owner, Owner::Call(..))
                }
                Kind::Break { location, .. } => {
                    location.forget_program();
                    true
                }
            }
        });
    }
}
