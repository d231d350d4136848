//! One stop: what is selected, and what the user is told on arriving.

use std::fmt::Display;
use std::sync::Arc;

use spu_isa::image::SourceLine;
use spu_sim::Fault;
use spu_sim::debug::Cell;

use crate::Result;
use crate::engine::{Engine, Phase};
use crate::expression::Format;
use crate::points::watch::Touch;
use crate::points::{Kind, Life, Points};
use crate::stepping::{self, Goal};
use crate::symbols::Program;
use crate::thread::{Frame, Thread};

/// Why the SPUs have stopped. The numbers are those of points.
pub enum Reason<'a> {
    Hit(u32),
    Touched(u32, Touch),
    Expired(u32),
    /// At the goal.
    Arrived,
    Interrupted,
    /// The job that was being stepped has ended.
    Ended,
    Exit(u32),
    Fault(&'a Fault),
}

/// The debugger and the machine, while that stands still.
pub struct Stop<'a, 'c> {
    pub engine: &'a mut Engine,
    pub cell: &'a mut Cell<'c>,
    /// The selected SPU, which has a thread.
    pub spu: Option<usize>,
    /// Its program or, without one, the one that names were last found in.
    pub program: Option<Arc<Program>>,
    pub frames: Vec<Frame>,
    /// The selected frame.
    pub level: usize,
    /// The point that has caused the stop.
    pub hit: Option<u32>,
}

impl<'a, 'c> Stop<'a, 'c> {
    pub fn new(engine: &'a mut Engine, cell: &'a mut Cell<'c>, spu: Option<usize>) -> Self {
        let program = engine.programs.last().cloned();
        let mut stop =
            Stop { engine, cell, spu: None, program, frames: Vec::new(), level: 0, hit: None };
        if let Some(spu) = spu {
            stop.select(spu);
        }
        stop
    }

    /// Selects an SPU, and its innermost frame in the user's own code.
    pub fn select(&mut self, spu: usize) {
        let Some(thread) = self.engine.thread(spu) else { return };
        self.spu = Some(spu);
        self.program = Some(thread.program.clone());
        self.frames = if thread.has_ended { Vec::new() } else { thread.frames(self.cell) };
        self.level = self.frames.iter().position(|frame| frame.line.is_some()).unwrap_or(0);
    }

    pub fn say(&mut self, line: impl Display) {
        self.engine.say(line);
    }

    pub fn thread(&self) -> Result<&Thread> {
        self.spu.and_then(|spu| self.engine.thread(spu)).ok_or_else(|| match self.engine.phase {
            Phase::Ready => "no SPU has started; use `run` or `start`".into(),
            Phase::Finished => "the run has ended".into(),
            _ => "no SPU is selected; `info spus` lists them".into(),
        })
    }

    pub fn frame(&self) -> Result<&Frame> {
        let thread = self.thread()?;
        self.frames
            .get(self.level)
            .ok_or_else(|| format!("SPU {} has ended, so it has no stack", thread.spu))
    }

    pub fn program(&self) -> Result<Arc<Program>> {
        self.program.clone().ok_or_else(|| "no code has been loaded".into())
    }

    pub fn announce(&mut self, reasons: &[Reason<'_>]) {
        if let Some(adapter) = &mut self.engine.adapter {
            adapter.note_stop(reasons, self.spu);
        }
        let goal = self.engine.goal.take();
        let passed = std::mem::take(&mut self.engine.passed);
        if passed > 0 {
            let hits = if passed == 1 { "hit" } else { "hits" };
            self.say(format!("[{passed} {hits} on other SPUs passed over]"));
        }
        let mut automatic = Vec::new();
        for reason in reasons {
            if let Reason::Hit(number) | Reason::Touched(number, _) = reason {
                self.hit = Some(*number);
                automatic.extend(self.engine.points.all[number].commands.iter().cloned());
            }
        }
        let is_silent = automatic.first().is_some_and(|line| line.text == "silent");
        if !is_silent {
            self.tell(reasons, goal);
        }
        self.engine.input.interpose(&automatic[usize::from(is_silent)..]);
        for reason in reasons {
            match *reason {
                Reason::Hit(number) if self.engine.points.all[&number].life == Life::Lasting => {}
                Reason::Hit(number) | Reason::Expired(number) => self.engine.points.remove(number),
                _ => {}
            }
        }
        self.engine.points.remove(Points::PRIVATE);
        self.engine.listing = None;
    }

    fn tell(&mut self, reasons: &[Reason<'_>], goal: Option<Goal>) {
        if !matches!(reasons, [Reason::Fault(_) | Reason::Exit(_)]) {
            self.show_thread();
        }
        let mut heading = String::new();
        for reason in reasons {
            match reason {
                Reason::Hit(Points::PRIVATE) | Reason::Arrived => {}
                Reason::Hit(number) => {
                    heading += &format!("{} {number}, ", self.engine.points.all[number].noun());
                }
                Reason::Touched(number, touch) => self.show_touch(*number, touch),
                Reason::Expired(number) => {
                    self.say(format!("Watchpoint {number} is deleted: its frame has returned"));
                }
                Reason::Interrupted => heading += "Interrupted, ",
                Reason::Ended if self.thread().is_ok_and(|it| it.job.is_some()) => {
                    self.say("[The job has ended]");
                }
                Reason::Ended => self.say("[The SPU has stopped]"),
                Reason::Exit(status) => {
                    self.say(format!("[The program exited with status {status}]"))
                }
                Reason::Fault(fault) => self.say(format!("Fault: {fault}")),
            }
        }
        if self.frames.is_empty() {
            return;
        }
        let goal = goal.filter(|_| reasons.iter().any(|it| matches!(it, Reason::Arrived)));
        match goal.map(|goal| goal.kind) {
            Some(stepping::Kind::Instruction { .. }) => {
                self.level = 0;
                self.show_frame(&heading);
                self.show_instruction();
            }
            Some(stepping::Kind::Line { .. })
                if heading.is_empty() && self.engine.shown_call == self.call_identity() =>
            {
                self.show_line();
            }
            Some(stepping::Kind::Return { result: Some(result), .. }) => {
                self.show_frame(&heading);
                self.show_result(result);
            }
            _ => self.show_frame(&heading),
        }
        self.show_displays();
    }

    /// What tells the selected frame from any other.
    pub fn call_identity(&self) -> Option<(u64, Option<usize>)> {
        let frame = self.frame().ok()?;
        Some((self.thread().ok()?.calls.list[frame.depth?].serial, frame.function))
    }

    /// Says which job this is, unless the last stop was in it too.
    pub fn show_thread(&mut self) {
        let Ok(thread) = self.thread() else { return };
        let title = thread.title();
        let is_alone = thread.job.is_none() && self.engine.threads.len() == 1;
        if self.engine.shown_thread.replace(title.clone()).as_ref() != Some(&title) && !is_alone {
            self.say(format!("[{title}]"));
        }
    }

    /// The selected frame and its line.
    pub fn show_frame(&mut self, heading: &str) {
        let description = self.describe(self.level);
        self.say(format!("{heading}{description}"));
        self.show_line();
    }

    fn show_line(&mut self) {
        self.engine.shown_call = self.call_identity();
        let (Some(line), Some(program)) =
            (self.frames[self.level].line.clone(), self.program.clone())
        else {
            return;
        };
        let text = program.text(&line).map_or_else(|| format!("in {}", line.file), String::from);
        self.say(numbered(&line, &text));
    }

    /// A frame's function, arguments and place.
    pub fn describe(&mut self, level: usize) -> String {
        let frame = self.frames[level].clone();
        let program = self.program.clone().expect("a frame has a program");
        let Some(function) = frame.function else {
            let name = program.symbol_at(frame.pc).map_or("??", |symbol| &symbol.name);
            let line = frame.line.map(|line| format!(" at {line}")).unwrap_or_default();
            return format!("{:#07x} in {name} (){line}", frame.pc);
        };
        let selected = std::mem::replace(&mut self.level, level);
        let parameters = program.scopes[function].variables.iter().filter(|it| it.is_parameter);
        let arguments: Vec<_> = parameters
            .map(|it| format!("{}={}", it.name, self.variable_text(it, Format::BRIEF)))
            .collect();
        self.level = selected;
        let place = frame.line.map_or(format!("{:#07x}", frame.pc), |line| line.to_string());
        let inlined = if program.scopes[function].parent.is_some() { ", inlined" } else { "" };
        format!(
            "{} ({}) at {place}{inlined}",
            program.function(function).name,
            arguments.join(", ")
        )
    }

    fn show_touch(&mut self, number: u32, touch: &Touch) {
        let point = &self.engine.points.all[&number];
        let Kind::Watch(watch) = &point.kind else { return };
        let heading = format!("{} {number}: {}", point.noun(), watch.text);
        let value = watch.value.clone();
        let cause = match (&touch.transfer, self.thread()) {
            (Some(transfer), _) => {
                format!("the {} issued at {}", transfer.name, self.place(transfer.pc))
            }
            (None, Err(_)) => "the PPU, since the last stage".into(),
            (None, Ok(thread)) => match thread.last {
                Some(last) if last.quadword.is_some() && !(touch.old.is_some() && last.loads()) => {
                    format!(
                        "the {} at {}",
                        if last.loads() { "load" } else { "store" },
                        self.place(last.pc)
                    )
                }
                _ => "the host or another SPU".into(),
            },
        };
        self.say(format!("{heading}, by {cause}"));
        let label = if touch.old.is_some() { "New value" } else { "Value" };
        let old = touch.old.iter().map(|old| ("Old value", old));
        for (label, bytes) in old.chain([(label, &touch.new)]) {
            let value = value.holding(bytes, &self.engine.types);
            let text = self.text_or_error(&value, Format::default());
            self.say(format!("{label} = {text}"));
        }
    }

    /// An instruction's line, or else its address.
    pub fn place(&self, pc: u32) -> String {
        match self.program.as_ref().map(|program| (program.line(pc), program.label(pc))) {
            Some((Some(line), _)) => line.to_string(),
            Some((None, label)) => format!("{pc:#07x}{label}"),
            None => format!("{pc:#07x}"),
        }
    }
}

/// A line of source as it is listed.
pub fn numbered(line: &SourceLine, text: &str) -> String {
    format!("{:<5} {text}", line.line).trim_end().into()
}
