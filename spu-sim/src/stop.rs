//! Stopping a run from outside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Stops a simulator from any thread, as Ctrl-C should. Clones are the same switch.
///
/// While it is set, a stage or a program ends in an `interrupted` fault that names the line where an
/// SPU was. As after any fault, the trace is valid and the simulator can go on.
///
/// ```
/// use spu_sim::{Config, StopSwitch};
///
/// let switch = StopSwitch::default();
/// let config = Config::default().stop(switch.clone());
/// std::thread::spawn(move || switch.set(true)).join().unwrap();
/// assert!(config.stop.is_set());
/// ```
#[derive(Clone, Debug, Default)]
pub struct StopSwitch(Arc<AtomicBool>);

impl StopSwitch {
    /// Stops what is running and all that follows, or lets later runs go on again.
    pub fn set(&self, stop: bool) {
        self.0.store(stop, Relaxed);
    }

    /// Whether runs are being stopped.
    #[inline]
    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}
