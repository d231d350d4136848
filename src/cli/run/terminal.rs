//! A program's text, input and mail, on our own standard streams.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use spu_harness::progress::Progress;
use spu_sim::{Host, KernelCall, Mailbox, SentMail, TextStream};

/// A program that is still running this long after its reader has gone is taken to be endless.
const TIME_WITHOUT_READER: Duration = Duration::from_secs(2);

/// The program's text goes to our own streams, unbuffered beyond a line.
pub struct Terminal {
    progress: Arc<Progress>,
    /// When standard output turned out to be closed.
    closed_at: Option<Instant>,
}

impl Terminal {
    pub fn new(progress: Progress) -> Terminal {
        Terminal { progress: Arc::new(progress), closed_at: None }
    }

    pub fn keyboard(&self) -> Keyboard {
        Keyboard(Arc::downgrade(&self.progress))
    }

    /// Lets the run go on for a while without a reader, since its status still matters.
    fn outlast_closed_pipe(&mut self, written: io::Result<()>) -> io::Result<()> {
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.closed_at.get_or_insert_with(Instant::now);
            }
            written => written?,
        }
        match self.closed_at {
            Some(closed_at) if closed_at.elapsed() > TIME_WITHOUT_READER => {
                Err(ErrorKind::BrokenPipe.into())
            }
            _ => Ok(()),
        }
    }
}

impl Host for Terminal {
    fn print(&mut self, _: usize, stream: TextStream, text: &[u8]) -> io::Result<()> {
        let Terminal { progress, closed_at } = &*self;
        let written = match stream {
            TextStream::Out if closed_at.is_some() => Ok(()),
            TextStream::Out => {
                progress.make_way(&io::stdout(), text, || io::stdout().write_all(text))
            }
            // There is nowhere left to report a failure to write there.
            TextStream::Err => {
                progress.make_way(&io::stderr(), text, || io::stderr().write_all(text)).or(Ok(()))
            }
        };
        self.outlast_closed_pipe(written)
    }

    fn mail(&mut self, _: usize, _: Mailbox, _: u32) -> Option<Vec<u32>> {
        Some(Vec::new())
    }

    fn show_mail(&mut self, mail: SentMail) {
        // The one error, that standard output has been closed for long, comes again with the progress.
        self.print(mail.spu, TextStream::Err, describe(mail).as_bytes()).ok();
    }

    fn progress(&mut self, cycles: u64) -> io::Result<()> {
        self.progress.set(cycles);
        self.outlast_closed_pipe(Ok(()))
    }
}

/// Standard input, which is read only when the program asks for it.
pub struct Keyboard(Weak<Progress>);

impl Read for Keyboard {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        // This shows a prompt that does not end its line. A failure comes up again at the next print.
        io::stdout().flush().ok();
        let mut read = || io::stdin().read(bytes);
        match self.0.upgrade() {
            Some(progress) => progress.make_way(&io::stdin(), b"\n", read),
            None => read(),
        }
    }
}

fn describe(SentMail { spu, mailbox, word, call, .. }: SentMail) -> String {
    let kind = if mailbox == Mailbox::Plain { "mail" } else { "interrupt mail" };
    let mut line = format!("SPU {spu} sent {kind} {word} ({word:#010x})");
    line += &match call {
        None => String::new(),
        Some(KernelCall::SendEvent { port, data: [first, second], .. }) => {
            format!("; to lv2, an event on port {port} with {first} and {second}")
        }
        Some(KernelCall::SetFlagBit { flag, bit, .. }) => {
            format!("; to lv2, bit {bit} of the event flag {flag}")
        }
    };
    if call.is_some_and(KernelCall::is_answered) {
        line += ", whose answer is 0";
    }
    line + "\n"
}
