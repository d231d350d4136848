//! What the process has compiled lately, for the builds that would compile it again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MOST_KEPT: usize = 32;

/// The newest is first.
pub(crate) struct Recent<K, V>(Mutex<Vec<(K, Arc<V>)>>);

impl<K: PartialEq, V> Recent<K, V> {
    pub const fn new() -> Self {
        Recent(Mutex::new(Vec::new()))
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.kept().iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    /// Replaces the value of that key, or else the oldest if there is no room.
    pub fn insert(&self, key: K, value: &Arc<V>) {
        let mut kept = self.kept();
        kept.retain(|(known, _)| *known != key);
        kept.truncate(MOST_KEPT - 1);
        kept.insert(0, (key, value.clone()));
    }

    fn kept(&self) -> MutexGuard<'_, Vec<(K, Arc<V>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
