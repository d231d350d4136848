//! For a tuner: other settings for a game's update types, and whether those change its results.

mod results;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use results::Journal;
pub use results::{Results, TypeUse};

use crate::update_type::UpdateType;

/// The settings of an update type that are meant to change only its cycles. `None` is the default.
///
/// It prints as the calls that give a type these settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Settings {
    /// [`UpdateType::batch`].
    pub batch: Option<usize>,
    /// [`UpdateType::stream_batch`].
    pub stream_batch: Option<usize>,
    /// [`UpdateType::buffers`].
    pub buffers: Option<usize>,
}

/// By the names of types, the settings that take the place of their own.
pub type Tuning = BTreeMap<String, Settings>;

impl Settings {
    /// The largest `stream_batch`: `STREAMS_BATCH_MAX` in C.
    pub const MOST_STREAM_BATCH: usize = 128;
    /// The most `buffers`, and the default: `STREAMS_BUFFERS` in C.
    pub const MOST_BUFFERS: usize = 3;

    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.batch == Some(0) {
            return Err("its batch size is 0".into());
        }
        for (name, value, most) in [
            ("stream_batch", self.stream_batch, Self::MOST_STREAM_BATCH),
            ("buffers", self.buffers, Self::MOST_BUFFERS),
        ] {
            if let Some(value) = value.filter(|value| !(1..=most).contains(value)) {
                return Err(format!("its `{name}` is {value}, and must be from 1 to {most}"));
            }
        }
        Ok(())
    }

    /// The macros that tell `spu/stream_helper.h` of them.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let macros =
            [("STREAMS_OWN_BATCH", self.stream_batch), ("STREAMS_OWN_BUFFERS", self.buffers)];
        macros.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { batch, stream_batch, buffers } = self;
        for (name, value) in
            [("batch", batch), ("stream_batch", stream_batch), ("buffers", buffers)]
        {
            if let Some(value) = value {
                write!(f, ".{name}({value})")?;
            }
        }
        Ok(())
    }
}

impl UpdateType {
    /// With the settings that `tuning` has for it, unless it is fixed.
    pub(crate) fn tuned(mut self, tuning: &Tuning) -> UpdateType {
        if let Some(&settings) = tuning.get(&*self.name).filter(|_| !self.is_fixed) {
            self.settings = settings;
        }
        self
    }
}
