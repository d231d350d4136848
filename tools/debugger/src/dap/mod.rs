//! The Debug Adapter Protocol: an editor in the place of the console.
//!
//! A thread reads the editor's requests, and the SPUs' thread answers them. At a stop it waits for
//! them. While the SPUs run it looks, before each instruction, whether the reader has rung.
//!
//! Each SPU is one of the protocol's threads, and all of them stop together.

mod breakpoints;
mod editor;
mod stack;
mod variables;
mod wire;

use std::collections::BTreeMap;
use std::fs::canonicalize;

use dapts::{
    ContinueResponse, ContinuedEvent, DisconnectArguments, IRequest, NextArguments, Request,
    SteppingGranularity, StoppedEvent, StoppedEventReason, event, request,
};
use serde_json::{Value, json};

pub(crate) use editor::EditorConsole;
pub use editor::{Editor, LaunchSettings};
use editor::{Mail, arguments};

use crate::Result;
use crate::commands::Flow;
use crate::console::Transcript;
use crate::engine::Phase;
use crate::stop::{Reason, Stop};

/// What the debugger keeps for its editor.
pub struct Adapter {
    pub editor: Editor,
    stop_on_entry: bool,
    state: State,
    /// The numbers of the editor's breakpoints, by their file. Those on functions have none.
    breakpoints: BTreeMap<Option<String>, Vec<u32>>,
    /// The text of sources that are not on disk. A reference is an index, plus 1.
    sources: Vec<String>,
    /// What the editor may open until the SPUs go on. A reference is an index, plus 1.
    containers: Vec<variables::Container>,
}

/// What the editor knows of the run.
enum State {
    /// It has yet to be asked for its breakpoints.
    Unconfigured,
    Running,
    /// The SPUs have stopped. It is told once a breakpoint's own commands have left them so.
    Untold(StoppedEvent),
    /// The SPUs have stopped where there is nothing to show, and this command leads on.
    Passing(&'static str),
    Stopped,
}

/// Where in a thread's stack a request looks.
#[derive(Clone, Copy)]
struct FrameId {
    spu: usize,
    level: usize,
}

fn thread_id(spu: usize) -> u64 {
    spu as u64 + 1
}

impl Adapter {
    pub fn new(editor: Editor) -> Adapter {
        Adapter {
            stop_on_entry: editor.settings().stop_on_entry,
            editor,
            state: State::Unconfigured,
            breakpoints: BTreeMap::new(),
            sources: Vec::new(),
            containers: Vec::new(),
        }
    }

    fn ask_for_breakpoints(&mut self) {
        if matches!(self.state, State::Unconfigured) {
            self.editor.event::<event::Initialized>(None);
            self.state = State::Running;
        }
    }

    /// Notes why the SPUs have stopped, with this one selected.
    pub fn note_stop(&mut self, reasons: &[Reason<'_>], spu: Option<usize>) {
        self.ask_for_breakpoints();
        let mut event = stopped(StoppedEventReason::Step, spu.unwrap_or(0));
        for reason in reasons {
            match reason {
                Reason::Hit(number) => {
                    event.reason = StoppedEventReason::Breakpoint;
                    event.hit_breakpoint_ids.get_or_insert_default().push((*number).into());
                }
                Reason::Touched(..) | Reason::Expired(_) => {
                    event.reason = StoppedEventReason::DataBreakpoint;
                }
                Reason::Interrupted => event.reason = StoppedEventReason::Pause,
                Reason::Fault(fault) => {
                    event.reason = StoppedEventReason::Exception;
                    event.description = Some(format!("{} fault", fault.kind.name()));
                    event.text = Some(fault.to_string());
                }
                Reason::Arrived | Reason::Ended | Reason::Exit(_) => {}
            }
        }
        if std::mem::take(&mut self.stop_on_entry) && matches!(reasons, [Reason::Arrived]) {
            event.reason = StoppedEventReason::Entry;
        }
        self.state = match reasons {
            [Reason::Ended] => State::Passing("step"),
            [Reason::Exit(_)] => State::Passing("continue"),
            _ => State::Untold(event),
        };
    }

    /// Notes that the SPUs go on, which is news to the editor if a command of the console did it.
    pub fn note_resumption(&mut self) {
        self.ask_for_breakpoints();
        if matches!(self.state, State::Stopped) {
            let body =
                ContinuedEvent { all_threads_continued: Some(true), thread_id: thread_id(0) };
            self.editor.event::<event::Continued>(body);
        }
        self.state = State::Running;
        self.containers.clear();
    }
}

fn stopped(reason: StoppedEventReason, spu: usize) -> StoppedEvent {
    StoppedEvent {
        reason,
        thread_id: Some(thread_id(spu)),
        all_threads_stopped: Some(true),
        ..StoppedEvent::default()
    }
}

/// The adapter, with the machine that it answers about.
struct Server<'s, 'a, 'c> {
    adapter: &'s mut Adapter,
    stop: &'s mut Stop<'a, 'c>,
    /// What the requests so far have asked for.
    flow: Flow,
    wants_pause: bool,
}

impl Stop<'_, '_> {
    /// Waits for one request of the editor, and answers it.
    pub fn serve_editor(&mut self) -> Flow {
        self.with_server(|server| {
            server.serve_one();
            server.flow
        })
    }

    /// Answers the requests that have come while the SPUs run, and says whether one is for a pause.
    pub fn poll_editor(&mut self) -> bool {
        self.with_server(|server| {
            while !server.stop.engine.has_left() && server.receive(false) {}
            server.wants_pause
        })
    }

    fn with_server<T>(&mut self, act: impl FnOnce(&mut Server<'_, '_, '_>) -> T) -> T {
        let mut adapter = self.engine.adapter.take().expect("there is an editor");
        let result = act(&mut Server {
            adapter: &mut adapter,
            stop: self,
            flow: Flow::Stay,
            wants_pause: false,
        });
        self.engine.adapter = Some(adapter);
        result
    }
}

impl Server<'_, '_, '_> {
    fn serve_one(&mut self) {
        if self.stop.engine.phase == Phase::Finished {
            return self.leave("quit");
        }
        self.adapter.ask_for_breakpoints();
        match std::mem::replace(&mut self.adapter.state, State::Running) {
            State::Passing(command) => {
                // The SPU of a stand-alone program has no next job to step to.
                if self.go(command).is_err() {
                    self.flow = Flow::Resume;
                }
                return;
            }
            State::Untold(event) => {
                self.adapter.editor.event::<event::Stopped>(event);
                self.adapter.state = State::Stopped;
            }
            state => self.adapter.state = state,
        }
        self.receive(true);
    }

    /// Says whether there was a request.
    fn receive(&mut self, waits: bool) -> bool {
        match self.adapter.editor.receive(waits) {
            Mail::Request(request) => {
                let result = self.answer(&request);
                self.adapter.editor.respond(&request, result);
                return true;
            }
            Mail::NoMore => self.leave("quit"),
            Mail::NoneYet => {}
        }
        false
    }

    fn answer(&mut self, request: &Request) -> Result<Value> {
        match &*request.command {
            "launch" => self.launch_late(arguments(request)?),
            "configurationDone" if self.stop.engine.phase == Phase::Ready => {
                self.go(if self.adapter.stop_on_entry { "start" } else { "run" })
            }
            // A fault always stops.
            "configurationDone" | "setExceptionBreakpoints" => Ok(Value::Null),
            "setBreakpoints" => self.call::<request::SetBreakpoints>(request, Self::break_at_lines),
            "setFunctionBreakpoints" => {
                self.call::<request::SetFunctionBreakpoints>(request, Self::break_in_functions)
            }
            "threads" => Ok(json!(self.threads())),
            "source" => self.call::<request::Source>(request, Self::source_text),
            "pause" => {
                self.wants_pause = true;
                Ok(Value::Null)
            }
            "disconnect" | "terminate" => {
                let wishes: DisconnectArguments = arguments(request)?;
                self.leave(if wishes.terminate_debuggee == Some(false) {
                    "detach"
                } else {
                    "quit"
                });
                Ok(Value::Null)
            }
            _ => self.answer_at_a_stop(request),
        }
    }

    fn answer_at_a_stop(&mut self, request: &Request) -> Result<Value> {
        let answer: fn(&mut Self, &Request) -> Result<Value> = match &*request.command {
            "stackTrace" => {
                |it, request| it.call::<request::StackTrace>(request, Self::stack_trace)
            }
            "scopes" => |it, request| it.call::<request::Scopes>(request, Self::scopes),
            "variables" => |it, request| it.call::<request::Variables>(request, Self::variables),
            "setVariable" => {
                |it, request| it.call::<request::SetVariable>(request, Self::set_variable)
            }
            "evaluate" => |it, request| it.call::<request::Evaluate>(request, Self::evaluate),
            "continue" => |it, _| {
                it.go("continue")?;
                Ok(json!(ContinueResponse { all_threads_continued: Some(true) }))
            },
            "next" => |it, request| it.step(request, "next", "nexti"),
            "stepIn" => |it, request| it.step(request, "step", "stepi"),
            "stepOut" => |it, request| it.step(request, "finish", "finish"),
            other => return Err(format!("this debugger has no `{other}` request")),
        };
        match self.adapter.state {
            State::Stopped => answer(self, request),
            _ => Err("the SPUs have not stopped".into()),
        }
    }

    fn call<R: IRequest>(
        &mut self,
        request: &Request,
        handler: fn(&mut Self, R::Arguments) -> Result<R::Response>,
    ) -> Result<Value> {
        handler(self, arguments(request)?).map(|response| json!(response))
    }

    /// The game has started without waiting for it.
    fn launch_late(&mut self, settings: LaunchSettings) -> Result<Value> {
        let is_elsewhere = |folder| canonicalize(folder).ok() != canonicalize(".").ok();
        if !settings.args.is_empty() || settings.cwd.is_some_and(is_elsewhere) {
            let help = "send `launch` straight after `initialize`";
            return Err(format!("`cwd` and `args` come too late: {help}"));
        }
        self.adapter.stop_on_entry = settings.stop_on_entry;
        Ok(Value::Null)
    }

    fn step(&mut self, request: &Request, by_line: &str, by_instruction: &str) -> Result<Value> {
        let NextArguments { thread_id, granularity, .. } = arguments(request)?;
        let spu = self.select_thread(thread_id)?;
        if self.stop.spu != Some(spu) {
            return Err(format!("SPU {spu} is running nothing"));
        }
        let is_by_instruction = granularity == Some(SteppingGranularity::Instruction);
        self.go(if is_by_instruction { by_instruction } else { by_line })?;
        if self.flow == Flow::Stay {
            // It has entered an inlined call, which takes no instruction.
            self.adapter.state = State::Untold(stopped(StoppedEventReason::Step, spu));
        }
        Ok(Value::Null)
    }

    /// Obeys a command that the editor expects to start the SPUs.
    fn go(&mut self, command: &str) -> Result<Value> {
        self.flow = self.stop.obey(command)?;
        self.adapter.state = State::Running;
        Ok(Value::Null)
    }

    fn leave(&mut self, command: &str) {
        self.go(command).expect("the debugger can always be left");
    }

    /// Also gives what the debugger says meanwhile, which the editor's console then does not get.
    fn quietly<T>(&mut self, act: impl FnOnce(&mut Stop<'_, '_>) -> T) -> (T, String) {
        let said = Transcript::default();
        let console =
            std::mem::replace(&mut self.stop.engine.input.console, Box::new(said.clone()));
        let result = act(self.stop);
        self.stop.engine.input.console = console;
        (result, said.text())
    }
}
