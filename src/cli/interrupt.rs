//! Signals that end the command. A simulation is stopped and its files are completed; anything else
//! just ends. Either way no draft is left, and the process dies of the signal: a shell stops a loop
//! or a script only when its command has.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};
use std::{process, thread};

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
/// Windows has no such signal, but its shells know the number.
const BROKEN_PIPE: c_int = 13;

/// Stops the simulations of this process.
pub static STOP: LazyLock<StopSwitch> = LazyLock::new(StopSwitch::default);

/// The last signal to come, or 0. The handlers set it.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_SIMULATING: AtomicBool = AtomicBool::new(false);
static IS_AT_PROMPT: AtomicBool = AtomicBool::new(false);
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
static DIVERSION: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Starts watching for signals. If the host refuses that, they end the process as they otherwise would.
pub fn watch() {
    let has_arrived = Arc::new(AtomicBool::new(false));
    let watched = has_arrived.clone();
    if thread::Builder::new().name("signals".into()).spawn(move || watcher(&watched)).is_ok() {
        for &signal in ENDING_SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
            let _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
            let _ = signal_hook::flag::register(signal, has_arrived.clone());
        }
    }
    // Past the limit on a file's size, a write then fails as it does on a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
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

/// From now on a signal sets [`STOP`], and the caller is to complete its files and return.
pub fn begin_simulation() {
    HAS_STOPPED.store(false, SeqCst);
    IS_SIMULATING.store(true, SeqCst);
}

/// Completing the files may take as long as it needs, unless a second signal comes.
pub fn end_simulation() {
    HAS_STOPPED.store(true, SeqCst);
}

/// Runs `read`, which waits for the user. A simulation cannot stop meanwhile, so a signal does not wait
/// for it to.
pub fn at_prompt<T>(read: impl FnOnce() -> T) -> T {
    IS_AT_PROMPT.store(true, SeqCst);
    let line = read();
    IS_AT_PROMPT.store(false, SeqCst);
    line
}

/// Has Ctrl-C call `action`, on another thread, and nothing more.
pub fn divert(action: impl Fn() + Send + Sync + 'static) {
    let _ = DIVERSION.set(Box::new(action));
}

fn ending_signal() -> Option<c_int> {
    match SIGNAL.load(SeqCst) as c_int {
        0 => None,
        SIGINT if DIVERSION.get().is_some() => None,
        signal => Some(signal),
    }
}

/// Whether a signal has asked for the end.
pub fn has_come() -> bool {
    ending_signal().is_some()
}

/// Ends the process if a signal has asked for that, though the watcher may not have seen it yet.
pub fn end_if_signalled() {
    if let Some(signal) = ending_signal() {
        end_by(signal);
    }
}

/// Ends the process as any command ends whose reader has gone before its work was done.
pub fn end_by_broken_pipe() -> ! {
    end_by(BROKEN_PIPE)
}

fn end_by(signal: c_int) -> ! {
    let _no_more_outputs = spu_source::abandon_drafts();
    #[cfg(unix)]
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    process::exit(128 + signal)
}

fn watcher(has_arrived: &AtomicBool) {
    let another_arrives = || {
        thread::sleep(POLL);
        has_arrived.swap(false, SeqCst)
    };
    let signal = loop {
        if another_arrives() {
            match (ending_signal(), DIVERSION.get()) {
                (Some(signal), _) => break signal,
                (None, Some(action)) => action(),
                (None, None) => {}
            }
        }
    };
    if IS_SIMULATING.load(SeqCst) {
        STOP.set(true);
        let start = Instant::now();
        loop {
            let is_insisted_on = another_arrives() && start.elapsed() >= ECHO;
            let is_blocked = !HAS_STOPPED.load(SeqCst) && start.elapsed() >= PATIENCE;
            if is_insisted_on || is_blocked || IS_AT_PROMPT.load(SeqCst) {
                break;
            }
        }
    }
    end_by(signal);
}
