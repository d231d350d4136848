//! Ctrl-C and SIGTERM. A simulation is stopped, and its trace completed; anything else just ends.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use spu_sim::StopSwitch;

/// How often the watcher looks. Setting a flag is all that a signal handler can do on every host.
const POLL: Duration = Duration::from_millis(20);
/// Signals this close together are one: `timeout` sends both to the process and to its group.
const ECHO: Duration = Duration::from_secs(1);
/// A simulation that has not stopped by then is blocked, as on a pipe that nobody reads.
const PATIENCE: Duration = Duration::from_secs(10);

/// Stops the simulations of this process.
pub static STOP: LazyLock<StopSwitch> = LazyLock::new(StopSwitch::default);

static IS_SIMULATING: AtomicBool = AtomicBool::new(false);
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
/// The exit status that a signal has asked for, or 0.
static STATUS: AtomicU8 = AtomicU8::new(0);
static DIVERSION: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Starts watching for signals. If the host refuses that, they end the process as they otherwise would.
pub fn watch() {
    let arrived = Arc::new(AtomicUsize::new(0));
    let watched = arrived.clone();
    if thread::Builder::new().name("signals".into()).spawn(move || watcher(&watched)).is_ok() {
        for signal in [SIGINT, SIGTERM] {
            let _ = signal_hook::flag::register_usize(signal, arrived.clone(), signal as usize);
        }
    }
    // Past the limit on a file's size, a write then fails as it does on a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// From now on a signal sets [`STOP`], and the caller is to complete its files and exit.
pub fn begin_simulation() {
    HAS_STOPPED.store(false, SeqCst);
    IS_SIMULATING.store(true, SeqCst);
}

/// Completing the files may take as long as it needs, unless a second signal comes.
pub fn end_simulation() {
    HAS_STOPPED.store(true, SeqCst);
}

/// The exit status, if a signal has come: 128 and its number, as shells report it.
pub fn status() -> Option<u8> {
    Some(STATUS.load(SeqCst)).filter(|&status| status != 0)
}

/// Has Ctrl-C call `action`, on another thread, and nothing more.
pub fn divert(action: impl Fn() + Send + Sync + 'static) {
    let _ = DIVERSION.set(Box::new(action));
}

fn watcher(arrived: &AtomicUsize) {
    let take = || {
        thread::sleep(POLL);
        arrived.swap(0, SeqCst) as i32
    };
    let signal = loop {
        match (take(), DIVERSION.get()) {
            (0, _) => {}
            (SIGINT, Some(action)) => action(),
            (signal, _) => break signal,
        }
    };
    STATUS.store(128 + signal as u8, SeqCst);
    if IS_SIMULATING.load(SeqCst) {
        STOP.set(true);
        let start = Instant::now();
        while (take() == 0 || start.elapsed() < ECHO)
            && (HAS_STOPPED.load(SeqCst) || start.elapsed() < PATIENCE)
        {}
    }
    super::output::abandon_drafts_and_exit(128 + signal);
}
