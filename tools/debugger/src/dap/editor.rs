//! The connection to an editor, from before the game starts until after it has ended.

use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, thread};

use dapts::{
    Capabilities, ExitedEvent, IEvent, InitializeRequestArguments,
    InitializeRequestArgumentsPathFormat, OutputEvent, OutputEventCategory, Request,
    TerminatedEvent, event,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::wire::{self, Writer};
use crate::console::Console;
use crate::debugger::Interrupter;

/// How long to wait for a request that editors send at once, and that the protocol lets them leave out
/// or put off: `launch` after `initialize`, and `disconnect` after the end.
const PATIENCE: Duration = Duration::from_secs(2);

/// What the editor's launch settings ask for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct LaunchSettings {
    /// More flags for the game.
    pub args: Vec<String>,
    /// The folder to run it in.
    pub cwd: Option<PathBuf>,
    /// Whether to stop at the first line that an SPU runs.
    pub stop_on_entry: bool,
}

/// An editor that speaks the Debug Adapter Protocol, for [`Debugger::editor`](crate::Debugger::editor).
/// Clones are the same.
#[derive(Clone)]
pub struct Editor(Arc<Connection>);

struct Connection {
    writer: Mutex<Writer>,
    inbox: Mutex<Inbox>,
    /// Rung by the reading thread after each request, and after the last.
    doorbell: Interrupter,
    /// The editor's number for a file's first line and column.
    first_line: u32,
    first_column: u32,
    settings: LaunchSettings,
}

struct Inbox {
    /// A request that came in place of `launch`.
    held: Option<Request>,
    requests: Receiver<io::Result<Request>>,
    has_disconnected: bool,
}

/// What the editor has for the debugger.
pub(super) enum Mail {
    Request(Request),
    NoneYet,
    /// It has gone, or its stream cannot be understood.
    NoMore,
}

pub(super) fn arguments<T: DeserializeOwned>(request: &Request) -> Result<T, String> {
    let given = if request.arguments.is_null() { &json!({}) } else { &request.arguments };
    T::deserialize(given).map_err(|error| format!("in `{}`: {error}", request.command))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Editor {
    /// Answers the editor's `initialize` and `launch`. A thread reads `input` from then on.
    pub fn connect(
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<Editor> {
        let doorbell = Interrupter::default();
        let requests = read_on_a_thread(input, doorbell.clone())?;
        let mut writer = Writer::new(output);

        let first = requests.recv().map_err(|_| io::Error::other("it sent no request"))??;
        let client = initialize(&first);
        writer.respond(&first, client.clone().map(|_| json!(capabilities())));
        let client = client.map_err(io::Error::other)?;

        let mut held = requests.recv_timeout(PATIENCE).ok().transpose()?;
        let mut settings = LaunchSettings::default();
        if let Some(launch) = held.take_if(|request| request.command == "launch") {
            let given = arguments(&launch);
            writer.respond(&launch, given.clone().map(|_| Value::Null));
            settings = given.map_err(io::Error::other)?;
        }
        Ok(Editor(Arc::new(Connection {
            writer: Mutex::new(writer),
            inbox: Mutex::new(Inbox { held, requests, has_disconnected: false }),
            doorbell,
            first_line: client.lines_start_at1.unwrap_or(true).into(),
            first_column: client.columns_start_at1.unwrap_or(true).into(),
            settings,
        })))
    }

    /// What its `launch` asked for. The debugger obeys `stop_on_entry`, and the rest is the game's.
    pub fn settings(&self) -> &LaunchSettings {
        &self.0.settings
    }

    /// Shows text that the game has printed.
    pub fn show_output(&self, text: &str) {
        self.show(OutputEventCategory::Stdout, text);
    }

    /// Shows text from the game's standard error.
    pub fn show_errors(&self, text: &str) {
        self.show(OutputEventCategory::Stderr, text);
    }

    /// Says that the game has exited with `status`, and lets the editor take its leave.
    pub fn end(&self, status: u8) {
        self.event::<event::Exited>(ExitedEvent { exit_code: status.into() });
        self.event::<event::Terminated>(TerminatedEvent::default());
        let mut inbox = lock(&self.0.inbox);
        while !inbox.has_disconnected
            && let Some(request) =
                inbox.held.take().or_else(|| inbox.requests.recv_timeout(PATIENCE).ok()?.ok())
        {
            inbox.has_disconnected = request.command == "disconnect";
            let result = match &*request.command {
                "disconnect" | "terminate" => Ok(Value::Null),
                "threads" => Ok(json!({ "threads": [] })),
                _ => Err("the game has ended".into()),
            };
            self.respond(&request, result);
        }
    }

    /// Whether a request may have come since this was last asked.
    #[inline]
    pub(crate) fn has_rung(&self) -> bool {
        self.0.doorbell.take()
    }

    pub(super) fn receive(&self, waits: bool) -> Mail {
        let mut inbox = lock(&self.0.inbox);
        let next = match inbox.held.take() {
            Some(held) => Ok(Ok(held)),
            None if waits => inbox.requests.recv().map_err(TryRecvError::from),
            None => inbox.requests.try_recv(),
        };
        match next {
            Ok(Ok(request)) => {
                inbox.has_disconnected |= request.command == "disconnect";
                Mail::Request(request)
            }
            Ok(Err(error)) => {
                self.show_errors(&format!("error: cannot understand the editor: {error}\n"));
                Mail::NoMore
            }
            Err(TryRecvError::Empty) => Mail::NoneYet,
            Err(TryRecvError::Disconnected) => Mail::NoMore,
        }
    }

    pub(super) fn respond(&self, request: &Request, result: Result<Value, String>) {
        lock(&self.0.writer).respond(request, result);
    }

    pub(super) fn event<E: IEvent>(&self, body: E::Body) {
        lock(&self.0.writer).event(E::EVENT, json!(body));
    }

    /// The editor's number for a line of ours.
    pub(super) fn their_line(&self, line: u32) -> u32 {
        line.saturating_add(self.0.first_line).saturating_sub(1)
    }

    pub(super) fn our_line(&self, line: u32) -> u32 {
        line.saturating_add(1 - self.0.first_line)
    }

    pub(super) fn first_column(&self) -> u32 {
        self.0.first_column
    }

    fn show(&self, category: OutputEventCategory, text: &str) {
        let output = spu_source::printable(text).to_string();
        let category = Some(category);
        self.event::<event::Output>(OutputEvent { category, output, ..OutputEvent::default() });
    }
}

/// What the debugger says goes to the editor's debug console.
pub(crate) struct EditorConsole(pub Editor);

impl Console for EditorConsole {
    fn read(&mut self, _: &str) -> Option<String> {
        None
    }

    fn write(&mut self, text: &str) {
        self.0.show(OutputEventCategory::Console, text);
    }

    fn write_error(&mut self, text: &str) {
        self.0.show_errors(text);
    }
}

impl fmt::Debug for Editor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Editor").field("settings", self.settings()).finish_non_exhaustive()
    }
}

fn read_on_a_thread(
    input: impl Read + Send + 'static,
    doorbell: Interrupter,
) -> io::Result<Receiver<io::Result<Request>>> {
    let (sender, receiver) = mpsc::channel();
    let mut input = BufReader::new(input);
    let read_all = move || {
        while let Some(request) = wire::read(&mut input).transpose() {
            let is_last = request.is_err();
            if sender.send(request).is_err() || is_last {
                break;
            }
            doorbell.interrupt();
        }
        drop(sender);
        doorbell.interrupt();
    };
    thread::Builder::new().name("editor".into()).spawn(read_all)?;
    Ok(receiver)
}

fn initialize(request: &Request) -> Result<InitializeRequestArguments, String> {
    if request.command != "initialize" {
        return Err(format!("the first request must be `initialize`, not `{}`", request.command));
    }
    let client: InitializeRequestArguments = arguments(request)?;
    if client.path_format == Some(InitializeRequestArgumentsPathFormat::Uri) {
        return Err("files must be named by their paths, not by URIs".into());
    }
    Ok(client)
}

fn capabilities() -> Capabilities {
    Capabilities {
        supports_configuration_done_request: Some(true),
        supports_function_breakpoints: Some(true),
        supports_conditional_breakpoints: Some(true),
        supports_hit_conditional_breakpoints: Some(true),
        supports_evaluate_for_hovers: Some(true),
        supports_set_variable: Some(true),
        supports_stepping_granularity: Some(true),
        supports_terminate_request: Some(true),
        ..Capabilities::default()
    }
}
