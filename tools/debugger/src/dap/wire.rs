//! The protocol's messages on a stream: a `Content-Length` header, an empty line, and then JSON.

use std::io::{self, BufRead, Read, Write};

use dapts::{Request, Response};
use serde_json::{Value, json};

/// More than any header needs.
const LONGEST_HEADER: u64 = 1024;

/// The next request, or `None` at the end of the stream.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let mut length = None;
    loop {
        let mut header = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut header)? == 0 {
            return Ok(None);
        }
        match (header.trim_end().split_once(':'), length) {
            (Some((name, value)), _) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok();
            }
            (Some(_), _) => {}
            (None, Some(length)) if header.trim_end().is_empty() => {
                return Ok(Some(serde_json::from_reader(input.take(length))?));
            }
            (None, _) => {
                let problem = format!("expected a Content-Length header, not {header:?}");
                return Err(io::Error::other(problem));
            }
        }
    }
}

/// Numbers the messages that it sends.
pub struct Writer {
    output: Box<dyn Write + Send>,
    sent: u64,
}

impl Writer {
    pub fn new(output: impl Write + Send + 'static) -> Writer {
        Writer { output: Box::new(output), sent: 0 }
    }

    pub fn respond(&mut self, request: &Request, result: Result<Value, String>) {
        let response = Response {
            request_seq: request.seq,
            success: result.is_ok(),
            message: result.as_ref().err().cloned(),
            body: result.ok().filter(|body| !body.is_null()),
        };
        let mut message = json!(response);
        message["command"] = json!(request.command);
        self.send("response", message);
    }

    pub fn event(&mut self, name: &str, body: Value) {
        let mut message = json!({ "event": name });
        if !body.is_null() {
            message["body"] = body;
        }
        self.send("event", message);
    }

    fn send(&mut self, kind: &str, mut message: Value) {
        self.sent += 1;
        message["seq"] = json!(self.sent);
        message["type"] = json!(kind);
        let text = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{text}", text.len());
        // An editor that has gone is noticed where its requests end.
        let _ = self.output.write_all(framed.as_bytes()).and_then(|()| self.output.flush());
    }
}
