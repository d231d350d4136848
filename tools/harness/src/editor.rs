//! `--dap`: an editor on standard input and output.
//!
//! Nothing else may then reach standard output, and a game prints where it likes. So both of the
//! process's output streams lead into pipes meanwhile, whose lines go to the editor's console.

use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use filedescriptor::{FileDescriptor, StdioDescriptor};
use spu_debugger::Editor;

/// The status that Rust gives a process whose main thread panics.
const PANICKED: u8 = 101;

/// Dropping it ends the editor's session.
pub(crate) struct EditorLink {
    pub editor: Editor,
    /// Whether the `args` of the launch settings have joined the command line.
    pub has_used_arguments: bool,
    /// What the editor is told that the game has exited with.
    pub status: u8,
    diversions: Vec<Diversion>,
}

impl EditorLink {
    pub fn connect() -> Result<EditorLink> {
        io::stdout().flush()?;
        let output = FileDescriptor::dup(&io::stdout())?;
        let editor = Editor::connect(io::stdin(), output).context("cannot talk to the editor")?;
        let diversions = vec![
            Diversion::start(StdioDescriptor::Stdout, &editor, Editor::show_output)?,
            Diversion::start(StdioDescriptor::Stderr, &editor, Editor::show_errors)?,
        ];
        Ok(EditorLink { editor, has_used_arguments: false, status: 1, diversions })
    }
}

impl Drop for EditorLink {
    fn drop(&mut self) {
        let _ = io::stdout().flush();
        for diversion in self.diversions.drain(..) {
            diversion.end();
        }
        self.editor.end(if thread::panicking() { PANICKED } else { self.status });
    }
}

/// A standard stream, while it leads to the editor's console.
struct Diversion {
    stream: StdioDescriptor,
    original: FileDescriptor,
    pipe: PipeWriter,
    forwarder: JoinHandle<()>,
}

impl Diversion {
    fn start(
        stream: StdioDescriptor,
        editor: &Editor,
        show: fn(&Editor, &str),
    ) -> Result<Diversion> {
        let (reader, pipe) = io::pipe()?;
        let editor = editor.clone();
        let forward = move || {
            let mut reader = BufReader::new(reader);
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                show(&editor, &String::from_utf8_lossy(&line));
                line.clear();
            }
        };
        let forwarder = thread::Builder::new().name("output".into()).spawn(forward)?;
        let original = FileDescriptor::redirect_stdio(&pipe, stream)?;
        Ok(Diversion { stream, original, pipe, forwarder })
    }

    /// Gives the stream back, and waits until the editor has all that was written to it.
    fn end(self) {
        // The forwarder ends when the last handle on the pipe is closed.
        if let Ok(diverted) = FileDescriptor::redirect_stdio(&self.original, self.stream) {
            drop((diverted, self.pipe));
            let _ = self.forwarder.join();
        }
    }
}
