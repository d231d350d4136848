//! The internal runner: an interpreter on the caller's thread.

mod buffers;
mod execute;
mod machine;
pub(crate) mod maths;

use std::fmt;
use std::time::{Duration, Instant};

use crate::error::{RunError, RunErrorKind};
use crate::program::Program;
use crate::task::{Outcome, Task};
use crate::value::Value;
use execute::{Pause, Position};
use machine::{Failure, Machine};

/// Commands between looks at the clock: a few microseconds' worth.
const COMMANDS_PER_CLOCK_READ: u64 = 2048;

/// Whether a task has more to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Its budget ran out, and the next call goes on from there.
    Paused,
    /// Its program has ended.
    Finished,
}

/// Runs one task on the calling thread, as much at a time as the game can spare.
///
/// After an error, every call that would run it returns that error again.
///
/// ```
/// use spu_bic::{InternalRunner, Program, Status, Task, Value};
///
/// let source = "
///     sinr 0 1
///     rcpi 2 1
/// .again
///     radd 3 1        ; register 3 sums the numbers from port 0 down to 1
///     rcpr 3 0
///     rsub 1 2
///     rcpr 1 0
///     jumppn .again
///     srout 1 3
/// ";
/// let program = Program::compile("sum.bic", source)?;
/// let mut runner = InternalRunner::new(&program, Task::new().port(0, 1000));
/// let mut frames = 1;
/// while runner.run_commands(500)? == Status::Paused {
///     frames += 1;
/// }
/// assert_eq!((frames, runner.port(1)), (11, Some(&Value::Int(500_500))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct InternalRunner {
    program: Program,
    machine: Box<Machine>,
    position: Position,
    error: Option<RunError>,
}

impl InternalRunner {
    /// Stands before the program's first command, with the integer 0 in every register.
    pub fn new(program: &Program, task: Task) -> Self {
        let machine = Box::new(Machine::new(task));
        InternalRunner {
            program: program.clone(),
            machine,
            position: Position::default(),
            error: None,
        }
    }

    /// Runs one command.
    pub fn step(&mut self) -> Result<Status, RunError> {
        self.run_commands(1)
    }

    /// Runs at most `budget` commands.
    pub fn run_commands(&mut self, budget: u64) -> Result<Status, RunError> {
        let until = self.position.executed.saturating_add(budget);
        loop {
            let status = self.advance(until)?;
            if status == Status::Finished || self.position.executed == until {
                return Ok(status);
            }
        }
    }

    /// Runs for about `budget` of the host's time, and always makes some progress. It overruns by
    /// some microseconds, or by the time of one command that goes through a whole buffer.
    pub fn run_for(&mut self, budget: Duration) -> Result<Status, RunError> {
        let start = Instant::now();
        loop {
            let status = self.advance(self.position.executed + COMMANDS_PER_CLOCK_READ)?;
            if status == Status::Finished || start.elapsed() >= budget {
                return Ok(status);
            }
        }
    }

    /// Runs what is left of the program.
    pub fn finish(mut self) -> Result<Outcome, RunError> {
        self.run_commands(u64::MAX)?;
        let ports =
            (0..=u8::MAX).zip(self.machine.ports).filter_map(|(port, value)| Some((port, value?)));
        Ok(Outcome { ports: ports.collect(), commands: self.position.executed })
    }

    /// A port that has been given or written.
    pub fn port(&self, port: u8) -> Option<&Value> {
        self.machine.ports[usize::from(port)].as_ref()
    }

    /// Changes a port between two commands.
    pub fn set_port(&mut self, port: u8, value: impl Into<Value>) {
        self.machine.give_port(port, value.into());
    }

    /// A copy of what a register holds.
    pub fn register(&self, register: u8) -> Value {
        self.machine.value(register)
    }

    /// The line of the next command, unless the program has ended.
    pub fn line(&self) -> Option<u32> {
        self.program.lines().get(self.position.next).copied()
    }

    /// How many commands have run.
    pub fn commands(&self) -> u64 {
        self.position.executed
    }

    /// Runs until `until` commands have been executed, but stops after a whole-buffer command.
    fn advance(&mut self, until: u64) -> Result<Status, RunError> {
        if self.error.is_none() {
            self.error = self.try_advance(until).err().map(|failure| self.explain(failure));
        }
        match &self.error {
            Some(error) => Err(error.clone()),
            None if self.line().is_some() => Ok(Status::Paused),
            None => Ok(Status::Finished),
        }
    }

    fn try_advance(&mut self, until: u64) -> Result<(), Failure> {
        let Self { program, machine, position, .. } = self;
        if let Pause::WholeBuffer = execute::run(machine, program, position, until)? {
            buffers::execute(machine, program, position.next)?;
            position.next += 1;
            position.executed += 1;
        }
        Ok(())
    }

    fn explain(&self, failure: Failure) -> RunError {
        let index = self.position.next;
        let kind = match failure {
            Failure::Other(kind) => *kind,
            Failure::WrongType => {
                let inputs = self.program.commands()[index].typed_inputs().iter();
                let found = inputs.map(|&register| (register, self.machine.type_of(register)));
                RunErrorKind::WrongType { found: found.collect() }
            }
        };
        self.program.error(index, kind)
    }
}

impl fmt::Debug for InternalRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InternalRunner")
            .field("program", &self.program)
            .field("line", &self.line())
            .field("commands", &self.commands())
            .finish_non_exhaustive()
    }
}
