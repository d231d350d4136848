//! How a run ended.

use std::fmt;

use serde::{Deserialize, Serialize};
use spu_sim::{Fault, FaultKind, Place};

/// The ways in which a run can end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// The one good end.
    #[default]
    Finished,
    /// A game was asked for no frames.
    NoFrames,
    /// A stand-alone program exited with a status other than 0.
    ExitStatus,
    /// A guest made a mistake.
    Fault,
    /// `--verify` found a difference.
    VerifyFailed,
    /// The PPU's side could not go on.
    Error,
    /// A signal stopped the run.
    Interrupted,
    /// The debugger's user gave the run up.
    Killed,
}

impl Ending {
    /// Whether the run came to its own end, whatever its status.
    pub fn is_complete(self) -> bool {
        matches!(self, Ending::Finished | Ending::NoFrames | Ending::ExitStatus)
    }
}

/// Its name in statistics.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An [`Ending`] with its details. The default is a run that finished.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The kind of end.
    #[serde(default)]
    pub ending: Ending,
    /// What went wrong, if anything did.
    #[serde(default)]
    pub error: Option<String>,
    /// The status that a stand-alone program exited with.
    #[serde(default)]
    pub exit_status: Option<u32>,
    /// The fault, or whatever else stopped the SPUs.
    pub fault: Option<FaultRecord>,
}

impl Outcome {
    /// A stand-alone program has exited.
    pub fn exited(status: u32) -> Outcome {
        let outcome = match status {
            0 => Outcome::default(),
            _ => Outcome::failed(
                Ending::ExitStatus,
                format_args!("the program exited with status {status}"),
            ),
        };
        Outcome { exit_status: Some(status), ..outcome }
    }

    /// A bad end that no guest is to blame for.
    pub fn failed(ending: Ending, error: impl fmt::Display) -> Outcome {
        let error = error.to_string();
        let was_stopped = matches!(ending, Ending::Interrupted | Ending::Killed);
        let fault = was_stopped.then(|| FaultRecord {
            kind: FaultKind::Interrupted.name().into(),
            message: error.clone(),
            ..FaultRecord::default()
        });
        Outcome { ending, error: Some(error), exit_status: None, fault }
    }

    /// The SPUs were stopped by a guest's mistake, or from outside.
    pub fn faulted(fault: FaultRecord) -> Outcome {
        let error = Some(fault.message.clone());
        let is_interrupted = fault.kind == FaultKind::Interrupted.name();
        let ending = if is_interrupted { Ending::Interrupted } else { Ending::Fault };
        Outcome { ending, error, exit_status: None, fault: Some(fault) }
    }
}

/// A [`Fault`], or a BIC program's mistake.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaultRecord {
    /// Its kind, such as `dma-race`.
    pub kind: String,
    /// The whole report.
    pub message: String,
    /// Which SPU, if it was on one.
    pub spu: Option<usize>,
    /// When.
    pub cycle: Option<u64>,
    /// Which job, if it was in one.
    pub job: Option<String>,
    /// Where.
    #[serde(flatten)]
    pub place: PlaceRecord,
    /// For a race, where the other side was issued.
    pub other: Option<PlaceRecord>,
}

impl From<&Fault> for FaultRecord {
    fn from(fault: &Fault) -> FaultRecord {
        FaultRecord {
            kind: fault.kind.name().into(),
            message: fault.to_string(),
            spu: Some(fault.spu),
            cycle: Some(fault.cycle),
            job: fault.job.clone(),
            place: PlaceRecord::from(&fault.place),
            other: fault.other.as_ref().map(PlaceRecord::from),
        }
    }
}

/// As much as is known of a place in a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlaceRecord {
    /// The instruction's address in the local store.
    pub pc: Option<u32>,
    /// The source file.
    pub file: Option<String>,
    /// The line in it.
    pub line: Option<u32>,
    /// That line's text.
    #[serde(default)]
    pub text: Option<String>,
    /// The function or label around it.
    pub function: Option<String>,
}

impl From<&Place> for PlaceRecord {
    fn from(place: &Place) -> PlaceRecord {
        PlaceRecord {
            pc: Some(place.pc),
            file: place.line.as_ref().map(|line| line.file.to_string()),
            line: place.line.as_ref().map(|line| line.line),
            text: place.text.as_deref().map(|text| text.trim().to_owned()),
            function: place.function.clone(),
        }
    }
}

/// `file:line`, or else the address and the function.
impl fmt::Display for PlaceRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            return write!(f, "{file}:{line}");
        }
        write!(f, "pc {:#07x}", self.pc.unwrap_or(0))?;
        match &self.function {
            Some(function) => write!(f, " in {function}"),
            None => Ok(()),
        }
    }
}
