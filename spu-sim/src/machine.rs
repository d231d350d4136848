//! Timing parameters, with the PS3 as the default.

use std::fmt::Write;

use serde::Deserialize;
use spu_isa::timing::{
    BRANCH_MISS, BRANCH_MISS_HIGH_HALF, CHANNEL_RETRY_WINDOW, DOUBLE_STALL, HINT_LATENCY,
    HINT_STALL_FROM, HINTED_FALL_THROUGH,
};
use spu_source::did_you_mean;

/// The version of the machine file that this release writes and the newest that it reads.
const FORMAT: u32 = 1;

/// A machine file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MachineError {
    /// It is not TOML, or has an unknown key or a value of the wrong type.
    #[error("{0}")]
    Syntax(String),
    /// It was written for a later release.
    #[error("the machine file has format {0}, and this release reads up to format {FORMAT}")]
    Format(u32),
    /// [`Machine::with`] was given an unknown key.
    #[error("there is no timing parameter `{0}`")]
    Key(String),
    /// A value is out of range.
    #[error("`{key}` is {value}, but must be from {low} to {high}")]
    Range {
        /// The parameter, with its section.
        key: &'static str,
        /// Its value.
        value: String,
        /// The least that is allowed.
        low: String,
        /// The most that is allowed.
        high: String,
    },
}

macro_rules! parameters {
    ($($(#[doc = $about:literal])+ $section:ident: $Section:ident {
        $($(#[doc = $doc:literal])+ $name:ident: $type:ty = $default:tt in $low:literal..=$high:literal,)*
    })*) => {
        /// The timing of a Cell. Times are SPU cycles. A machine file gives any of these in TOML.
        ///
        /// "CellGov" is the captures from a retail PS3 in RoyalAce22/CellGov; "cellmark" is
        /// sagemono/cellmark and "SpuTest" is RipleyTom/SpuTest.
        #[derive(Clone, Debug, PartialEq, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Machine {
            format: u32,
            $($(#[doc = $about])+ pub $section: $Section,)*
        }

        impl Default for Machine {
            fn default() -> Self {
                Machine { format: FORMAT, $($section: $Section::default(),)* }
            }
        }

        $(
            $(#[doc = $about])+
            #[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
            #[serde(default, deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $Section {
                $($(#[doc = $doc])+ pub $name: $type,)*
            }

            impl Default for $Section {
                fn default() -> Self {
                    $Section { $($name: $default,)* }
                }
            }
        )*

        impl Machine {
            /// A machine file with every parameter, and its meaning and source as a comment.
            pub fn to_toml(&self) -> String {
                let mut text = format!("format = {FORMAT}\n");
                $(
                    text += concat!("\n", $("#", $about, "\n",)+ "[", stringify!($section), "]\n");
                    $(
                        text += concat!($("#", $doc, "\n"),+);
                        let _ = writeln!(text, "{} = {:?}", stringify!($name), self.$section.$name);
                    )*
                )*
                text
            }

            /// Every parameter, as `section.name`.
            pub const KEYS: &[&str] = &[$($(concat!(stringify!($section), ".", stringify!($name)),)*)*];

            /// This machine with one of the [`KEYS`](Machine::KEYS) set to `value`, such as `900`.
            pub fn with(mut self, key: &str, value: &str) -> Result<Machine, MachineError> {
                match key {
                    $($(concat!(stringify!($section), ".", stringify!($name)) => {
                        self.$section.$name = value.parse().map_err(|_| MachineError::Range {
                            key: concat!(stringify!($section), ".", stringify!($name)),
                            value: format!("`{value}`"),
                            low: $low.to_string(),
                            high: $high.to_string(),
                        })?;
                    })*)*
                    _ => return Err(MachineError::Key(key.into())),
                }
                self.validate().map(|()| self)
            }

            pub(crate) fn validate(&self) -> Result<(), MachineError> {
                $($(
                    if !($low..=$high).contains(&self.$section.$name) {
                        return Err(MachineError::Range {
                            key: concat!(stringify!($section), ".", stringify!($name)),
                            value: self.$section.$name.to_string(),
                            low: $low.to_string(),
                            high: $high.to_string(),
                        });
                    }
                )*)*
                Ok(())
            }
        }
    };
}

parameters! {
    /// Clocks.
    clock: ClockTiming {
        /// The SPU clock in GHz (CellGov).
        ghz: f64 = 3.192 in 0.001..=1000.0,
        /// Cycles to one tick of the decrementer, which runs at 79.8 MHz (CellGov).
        decrementer_tick: u32 = 40 in 1..=1_000_000,
    }
    /// Instruction issue. Pipes and latencies are in the instruction table.
    pipeline: PipelineTiming {
        /// From a missed branch, a sync or a retried channel instruction to the next issue (CellGov).
        branch_miss: u32 = BRANCH_MISS in 1..=1000,
        /// Added to that when the target is in the last 64 bytes of its line (CellGov).
        branch_miss_high_half: u32 = BRANCH_MISS_HIGH_HALF in 0..=1000,
        /// From a hinted branch that falls through to the next issue (CellGov).
        hinted_fall_through: u32 = HINTED_FALL_THROUGH in 1..=1000,
        /// From a hint until its branch can use it (CellGov).
        hint_latency: u32 = HINT_LATENCY in 0..=1000,
        /// A branch this many instructions after its hint, or more, waits for it; a nearer one
        /// misses (IBM's Programming Handbook, as cited by CellGov).
        hint_stall_from: u32 = HINT_STALL_FROM in 0..=1000,
        /// A branch this many instructions after its hint no longer waits (the same).
        hint_stall_until: u32 = 32 in 0..=1000,
        /// Cycles without issue after a double-precision instruction (IBM's tutorial, CellGov).
        double_stall: u32 = DOUBLE_STALL in 0..=1000,
        /// A second use of a channel within this many cycles is retried (CellGov).
        channel_retry_window: u32 = CHANNEL_RETRY_WINDOW in 0..=1000,
        /// Lines of 32 instructions that are fetched ahead of the current one (CellGov).
        fetch_lines_ahead: u32 = 2 in 1..=1000,
        /// Lost when loads, stores and hints leave no cycle to fetch the next line (CellGov).
        fetch_runout: u32 = 14 in 0..=1000,
    }
    /// Channels. CellGov measures 80 cycles for a decrementer read and a wait for no tag
    /// together; the split is an estimate.
    channel: ChannelTiming {
        /// A read of the decrementer.
        decrementer_read: u32 = 34 in 0..=1_000_000,
        /// From a tag status being known until it can be read.
        tag_status: u32 = 42 in 0..=1_000_000,
    }
    /// The MFC and the bus. A line is one bus transfer of up to 128 bytes.
    dma: DmaTiming {
        /// Entries in the command queue (IBM's tutorial).
        queue_depth: u32 = 16 in 1..=32,
        /// Lines that one MFC has in flight (inferred from CellGov's get rates).
        lines_in_flight: u32 = 16 in 1..=256,
        /// Between the starts of two lines in one direction: 25.6 GB/s (Kistler et al., 2006).
        line_interval: f64 = 16.0 in 0.0..=100_000.0,
        /// From the start of a line until it has come from main memory (fitted to CellGov).
        get_latency: f64 = 468.0 in 1.0..=1_000_000.0,
        /// From the start of a line until it has gone to main memory (fitted to CellGov).
        put_latency: f64 = 270.0 in 1.0..=1_000_000.0,
        /// The same between two local stores (an estimate from Kistler et al., 2006).
        local_store_latency: f64 = 250.0 in 1.0..=1_000_000.0,
        /// Between the starts of two list elements (CellGov).
        list_element: f64 = 58.0 in 0.0..=100_000.0,
        /// Before a list's first element (fitted to CellGov).
        list_start: f64 = 12.0 in 0.0..=100_000.0,
        /// An idle MFC wins its first turn only after this share of main memory's backlog, besides
        /// queueing behind it (fitted to CellGov's small gets under contention).
        cold_start: f64 = 0.45 in 0.0..=100.0,
        /// How long a line that is read occupies main memory (fitted to cellmark and CellGov).
        memory_read_line: f64 = 17.5 in 0.0..=100_000.0,
        /// How long a line that is written occupies main memory (CellGov).
        memory_write_line: f64 = 18.1 in 0.0..=100_000.0,
        /// How long a line occupies an SPU's bus port: 23.6 GB/s each way (cellmark).
        port_line: f64 = 17.2 in 0.0..=100_000.0,
        /// How long a line occupies the rings: 115 GB/s in all, for SPUs placed as they come
        /// (cellmark).
        ring_line: f64 = 3.56 in 0.0..=100_000.0,
        /// Between two writes to one line of main memory (SpuTest).
        same_line_write: f64 = 212.0 in 0.0..=1_000_000.0,
        /// Whether a line is sent as two when its offsets within a line differ at the two ends
        /// (reported, not measured).
        split_unlike_offsets: bool = true in false..=true,
        /// Whether queued commands take no time at all. No Cell is like that: it shows what DMA costs.
        instant: bool = false in false..=true,
    }
    /// Atomic commands, from issue until the status can be read.
    atomic: AtomicTiming {
        /// `getllar` or `putllc` of a line that the SPU holds (CellGov).
        own_line: u32 = 170 in 1..=1_000_000,
        /// `putlluc` of a line that the SPU holds (CellGov).
        own_line_unconditional: u32 = 143 in 1..=1_000_000,
        /// Fetching a line that another SPU holds (fitted to cellmark).
        other_spu: u32 = 280 in 1..=1_000_000,
        /// After a store, for each SPU that wants the line, before the next store (fitted to SpuTest).
        line_turn: u32 = 100 in 0..=1_000_000,
    }
    /// Work that is charged for but not simulated. These are estimates.
    system: SystemTiming {
        /// Taking the next job from the shared queue: about one contended atomic update.
        dispatch: u32 = 600 in 0..=100_000_000,
        /// Issuing one of the transfers that load a job (Kistler et al., 2006).
        load_issue: u32 = 10 in 0..=1_000_000,
        /// One call of a host service such as `print`.
        host_call: u32 = 1000 in 0..=100_000_000,
        /// One access of a PPU in Rust to an SPU's registers or local store, or to memory that it has lent.
        ppu_access: u32 = 200 in 1..=100_000_000,
    }
}

impl Machine {
    /// Reads a machine file. Parameters that it leaves out are the PS3's.
    pub fn from_toml(text: &str) -> Result<Machine, MachineError> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<u32>,
        }
        let syntax = |error: toml::de::Error| MachineError::Syntax(error.to_string());
        let header: Header = toml::from_str(text).map_err(syntax)?;
        if let Some(format) = header.format.filter(|&format| format > FORMAT) {
            return Err(MachineError::Format(format));
        }
        let machine: Machine = toml::from_str(text).map_err(|error| {
            unknown_key(text, &error).map_or_else(|| syntax(error), MachineError::Syntax)
        })?;
        machine.validate()?;
        Ok(Machine { format: FORMAT, ..machine })
    }

    /// How long `cycles` take, in milliseconds.
    pub fn milliseconds(&self, cycles: u64) -> f64 {
        cycles as f64 / (self.clock.ghz * 1e6)
    }
}

/// If the error is an unknown key: its message, with the likeliest key for the list of all that fit.
fn unknown_key(text: &str, error: &toml::de::Error) -> Option<String> {
    let whole = error.message().starts_with("unknown field").then(|| error.to_string())?;
    let (report, expected) = whole.rsplit_once(", expected ")?;
    let key = text.get(error.span()?)?.trim_matches(['"', '\'']);
    let here = did_you_mean(key, expected.split('`').skip(1).step_by(2));
    let names = || Machine::KEYS.iter().filter_map(|known| known.split_once('.'));
    let near = did_you_mean(key, names().map(|(_, name)| name));
    let named = |wanted| names().find(|&(_, name)| name == wanted);
    let elsewhere = named(key).or_else(|| named(near?));
    let help = match (here, elsewhere) {
        (Some(near), _) => format!("did you mean `{near}`?"),
        (None, Some((section, near))) => format!("did you mean `{near}`, under `[{section}]`?"),
        (None, None) => "`spu machine` prints every key".to_owned(),
    };
    Some(format!("{report}\n  help: {help}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_written_file_reads_back() {
        let mut machine = Machine::default();
        machine.dma.get_latency = 900.5;
        assert_eq!(Machine::from_toml(&machine.to_toml()).unwrap(), machine);
        assert_eq!(Machine::from_toml("[dma]\nget_latency = 900.5").unwrap(), machine);
    }

    #[test]
    fn mistakes_are_named() {
        let error = |text| Machine::from_toml(text).unwrap_err().to_string();
        assert!(error("[dma]\nget_latncy = 1").contains("unknown field `get_latncy`"));
        assert!(error("[dma]\nqueue_depth = 0").contains("`dma.queue_depth` is 0"));
        assert!(error("[dma]\nget_latency = nan").contains("`dma.get_latency` is NaN"));
        assert!(error("format = 2\n[cache]").contains("format 2"));
    }
}
