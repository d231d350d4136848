//! A scripted editor, which speaks the Debug Adapter Protocol. It shares no code with the adapter.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// An adapter that says nothing for this long is stuck.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub adapter: Child,
    messages: Receiver<Value>,
    sent: u64,
    events: VecDeque<Value>,
    /// The text of the `output` events so far.
    pub console: String,
}

/// Anything but a message on the adapter's output is a failure.
fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        (output.read_line(&mut header).unwrap() > 0).then_some(())?;
    }
    let length = header.strip_prefix("Content-Length: ").unwrap_or_else(|| panic!("{header:?}"));
    Some(serde_json::from_reader(output.take(length.trim().parse().unwrap())).unwrap())
}

impl Client {
    /// Starts an adapter, and has it answer `initialize`.
    pub fn start(command: &mut Command) -> Client {
        let mut adapter = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(adapter.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let mut client =
            Client { adapter, messages, sent: 0, events: VecDeque::new(), console: String::new() };
        let capabilities = client.ask("initialize", json!({ "adapterID": "spu" }));
        assert_eq!(capabilities["supportsConfigurationDoneRequest"], true);
        client
    }

    /// The same, up to where it takes breakpoints.
    pub fn launch(command: &mut Command, settings: Value) -> Client {
        let mut client = Client::start(command);
        client.ask("launch", settings);
        client.event("initialized");
        client
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE);
        let message = message.unwrap_or_else(|error| panic!("{error}, after:\n{}", self.console));
        match message["event"].as_str() {
            Some("output") => self.console += message["body"]["output"].as_str().unwrap(),
            Some(_) => self.events.push_back(message.clone()),
            None => {}
        }
        message
    }

    #[track_caller]
    fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.sent += 1;
        let request = json!({ "seq": self.sent, "type": "request", "command": command, "arguments": arguments });
        let text = request.to_string();
        let input = self.adapter.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
        loop {
            let message = self.receive();
            if message["type"] == "response" {
                assert!(message["request_seq"] == self.sent && message["command"] == command);
                return message;
            }
        }
    }

    /// The body of the answer to a request that succeeds.
    #[track_caller]
    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let response = self.request(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].clone()
    }

    /// The message of a request that fails.
    #[track_caller]
    pub fn refusal(&mut self, command: &str, arguments: Value) -> String {
        let response = self.request(command, arguments);
        assert_eq!(response["success"], false, "{response}");
        response["message"].as_str().unwrap().into()
    }

    /// The body of the next event that is no output, which must have this name.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        while self.events.is_empty() {
            self.receive();
        }
        let event = self.events.pop_front().unwrap();
        assert_eq!(event["event"], name, "{event}\n{}", self.console);
        event["body"].clone()
    }

    /// Replaces a file's breakpoints, and gives what has become of the new ones.
    pub fn set_breakpoints(&mut self, path: &Path, breakpoints: Value) -> Value {
        let arguments = json!({ "source": { "path": path }, "breakpoints": breakpoints });
        self.ask("setBreakpoints", arguments)["breakpoints"].clone()
    }

    /// Waits for a stop with this reason.
    #[track_caller]
    pub fn stop(&mut self, reason: &str) -> Stop {
        let event = self.event("stopped");
        assert_eq!(event["reason"], reason);
        let thread = json!({ "threadId": event["threadId"] });
        let frames =
            self.ask("stackTrace", thread.clone())["stackFrames"].as_array().unwrap().clone();
        let frame = frames.iter().find(|it| it["source"].is_object()).unwrap_or(&frames[0]).clone();
        Stop { event, thread, frame }
    }

    /// The variable at a path such as `Locals/enemy/health`.
    #[track_caller]
    pub fn variable(&mut self, stop: &Stop, path: &str) -> Value {
        let mut rows = self.ask("scopes", json!({ "frameId": stop.frame["id"] }))["scopes"].clone();
        let mut names = path.split('/').peekable();
        loop {
            let name = names.next().unwrap();
            let row = rows.as_array().unwrap().iter().find(|row| row["name"] == name);
            let row = row.unwrap_or_else(|| panic!("there is no `{name}` in {rows}")).clone();
            if names.peek().is_none() {
                return row;
            }
            let reference = json!({ "variablesReference": row["variablesReference"] });
            rows = self.ask("variables", reference)["variables"].clone();
        }
    }

    /// Waits for the game's end, and gives its status, which is also the adapter's.
    #[track_caller]
    pub fn end(&mut self) -> i32 {
        let told = self.event("exited")["exitCode"].clone();
        self.event("terminated");
        self.ask("disconnect", json!({}));
        let status = self.adapter.wait().unwrap().code().unwrap();
        assert_eq!(told, status);
        status
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.adapter.kill();
        let _ = self.adapter.wait();
    }
}

pub struct Stop {
    pub event: Value,
    /// The arguments of a request about the thread that has stopped.
    pub thread: Value,
    /// Its innermost frame that has a source.
    pub frame: Value,
}

impl Stop {
    pub fn place(&self) -> (&str, u64) {
        (self.frame["name"].as_str().unwrap(), self.frame["line"].as_u64().unwrap())
    }
}
