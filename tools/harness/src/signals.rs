//! Signals that end the command. A simulation is stopped and its files are completed; anything else
//! just ends. Either way no draft is left, and the signal then does what it would have done without
//! us: a shell stops a loop or a script only when its command has died of it.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::*;
use spu_sim::StopSwitch;

/// How often the watcher looks. Setting a flag is all that a signal handler can do on every host.
const POLL: Duration = Duration::from_millis(20);
/// Signals this close together are one: `timeout` sends both to the process and to its group.
const ECHO: Duration = Duration::from_secs(1);
/// A simulation that has not stopped by then is blocked, as on a pipe that nobody reads.
const PATIENCE: Duration = Duration::from_secs(10);

#[cfg(unix)]
const ENDING_SIGNALS: &[c_int] =
    &[SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2];
#[cfg(not(unix))]
const ENDING_SIGNALS: &[c_int] = &[SIGINT, SIGTERM];

/// One command's dealings with signals. Clones are the same.
#[derive(Clone, Default)]
pub struct Signals(Arc<State>);

#[derive(Default)]
struct State {
    stop: StopSwitch,
    /// The last signal to come, or 0. The handlers set it.
    signal: Arc<AtomicUsize>,
    is_simulating: AtomicBool,
    is_at_prompt: AtomicBool,
    has_stopped: AtomicBool,
    diversion: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Signals {
    /// Starts watching. If the host refuses that, signals end the process as they otherwise would.
    pub fn watch(&self) {
        let has_arrived = Arc::new(AtomicBool::new(false));
        let watched = has_arrived.clone();
        let signals = self.clone();
        let watcher = move || signals.await_signal(&watched);
        if thread::Builder::new().name("signals".into()).spawn(watcher).is_ok() {
            for &signal in ENDING_SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
                let last = self.0.signal.clone();
                let _ = signal_hook::flag::register_usize(signal, last, signal as usize);
                let _ = signal_hook::flag::register(signal, has_arrived.clone());
            }
        }
        // Past the limit on a file's size, a write then fails as it does on a full disk.
        #[cfg(unix)]
        let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    }

    /// Stops the command's simulations.
    pub fn stop(&self) -> &StopSwitch {
        &self.0.stop
    }

    /// From now on a signal sets [`Signals::stop`], and the caller is to complete its files and return.
    pub fn begin_simulation(&self) {
        self.0.has_stopped.store(false, SeqCst);
        self.0.is_simulating.store(true, SeqCst);
    }

    /// Completing the files may take as long as it needs, unless a second signal comes.
    pub fn end_simulation(&self) {
        self.0.has_stopped.store(true, SeqCst);
    }

    /// Runs `read`, which waits for the user. A simulation cannot stop meanwhile, so a signal does not
    /// wait for it to.
    pub fn at_prompt<T>(&self, read: impl FnOnce() -> T) -> T {
        self.0.is_at_prompt.store(true, SeqCst);
        let line = read();
        self.0.is_at_prompt.store(false, SeqCst);
        line
    }

    /// Has Ctrl-C call `action`, on another thread, and nothing more.
    pub fn divert(&self, action: impl Fn() + Send + Sync + 'static) {
        let _ = self.0.diversion.set(Box::new(action));
    }

    fn ending_signal(&self) -> Option<c_int> {
        match self.0.signal.load(SeqCst) as c_int {
            0 => None,
            SIGINT if self.0.diversion.get().is_some() => None,
            signal => Some(signal),
        }
    }

    /// Whether a signal has asked for the end.
    pub fn has_come(&self) -> bool {
        self.ending_signal().is_some()
    }

    /// The command is over. A signal that has come, even one that the watcher has not seen yet, takes
    /// its course now, and a later one at once.
    pub fn raise_again(&self) {
        self.0.is_simulating.store(false, SeqCst);
        if let Some(signal) = self.ending_signal() {
            raise(signal);
        }
    }

    /// Raises the signal that Rust ignores, and that ends any other command whose reader has gone.
    pub fn raise_broken_pipe() {
        #[cfg(unix)]
        raise(SIGPIPE);
    }

    fn await_signal(&self, has_arrived: &AtomicBool) {
        let state = &*self.0;
        let another_arrives = || {
            thread::sleep(POLL);
            has_arrived.swap(false, SeqCst)
        };
        let signal = loop {
            if another_arrives() {
                match (self.ending_signal(), state.diversion.get()) {
                    (Some(signal), _) => break signal,
                    (None, Some(action)) => action(),
                    (None, None) => {}
                }
            }
        };
        if state.is_simulating.load(SeqCst) {
            state.stop.set(true);
            let start = Instant::now();
            loop {
                let is_insisted_on = another_arrives() && start.elapsed() >= ECHO;
                let is_blocked = !state.has_stopped.load(SeqCst) && start.elapsed() >= PATIENCE;
                if is_insisted_on || is_blocked || state.is_at_prompt.load(SeqCst) {
                    break;
                }
            }
        }
        raise(signal);
    }
}

/// Gives a signal its default effect, once no draft is left.
fn raise(signal: c_int) {
    let _no_more_outputs = spu_source::abandon_drafts();
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Whether our parent wants the signal ignored, as `nohup` and a script's `&` do.
#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Windows keeps an ignored Ctrl-C from the process by itself.
#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}
