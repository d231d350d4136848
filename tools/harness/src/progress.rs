//! A line on the terminal that shows how far a long run has got.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::figures::grouped;

/// The line appears when nothing has been written to the terminal for this long.
const PATIENCE: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(100);

/// Dropping it removes the line.
pub struct Progress {
    state: Arc<Mutex<State>>,
    /// The thread that draws, which ends when its channel closes.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

struct State {
    /// What is counted, in the plural.
    unit: &'static str,
    done: u64,
    total: Option<u64>,
    started: Instant,
    /// When the last line of text ended. It is `None` in the middle of one.
    quiet_since: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// `total` is where the count will end, if that is known. Unless it `is_shown` it does nothing.
    pub(crate) fn start(unit: &'static str, total: Option<u64>, is_shown: bool) -> Progress {
        let started = Instant::now();
        let state = State { unit, done: 0, total, started, quiet_since: Some(started), bar: None };
        let state = Arc::new(Mutex::new(state));
        let (shared, (stop, stopped)) = (state.clone(), mpsc::channel());
        let paint = move || {
            while stopped.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                lock(&shared).draw();
            }
        };
        let thread = is_shown.then(|| thread::Builder::new().spawn(paint));
        Progress { state, painter: thread.and_then(Result::ok).map(|thread| (stop, thread)) }
    }

    /// Moves the count on to `done`.
    pub fn set(&self, done: u64) {
        lock(&self.state).done = done;
    }

    /// Takes the line away while `write` puts `text` on `stream`, if that is a terminal too.
    pub fn make_way<T>(
        &self,
        stream: &impl IsTerminal,
        text: &[u8],
        write: impl FnOnce() -> T,
    ) -> T {
        if self.painter.is_none() || text.is_empty() || !stream.is_terminal() {
            return write();
        }
        let mut state = lock(&self.state);
        state.erase();
        state.quiet_since = text.ends_with(b"\n").then(Instant::now);
        write()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            let _ = thread.join();
        }
        lock(&self.state).erase();
    }
}

impl State {
    fn draw(&mut self) {
        if self.quiet_since.is_none_or(|since| since.elapsed() < PATIENCE) {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let (bar, template) = match self.total {
                Some(total) => (ProgressBar::new(total), "[{bar:24}] {msg}, {elapsed}"),
                None => (ProgressBar::no_length(), "{msg}, {elapsed}"),
            };
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            bar.with_style(style.progress_chars("#-")).with_elapsed(self.started.elapsed())
        });
        let total = self.total.map(|total| format!(" of {}", grouped(total))).unwrap_or_default();
        bar.set_message(match (self.done, self.total) {
            (0, None) => "running".into(),
            (done, _) => format!("{}{total} {}", grouped(done), self.unit),
        });
        bar.set_position(self.done);
    }

    fn erase(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
