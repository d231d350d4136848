//! How a run ended.

use std::process::ExitCode;

use spu_sim::Fault;

/// The exit status of a fault.
pub const FAULTED: u8 = 125;
/// The name of the one good ending.
pub const FINISHED: &str = "finished";

pub enum Ending<'a> {
    Finished,
    /// A demo was asked for no frames.
    NoFrames,
    /// A stand-alone program exited with this status, which is not 0.
    Exited(u8),
    Fault(&'a Fault),
    /// A BIC program's mistake, which counts as a fault, and the text of its line.
    BicError(&'a spu_bic::RunError, Option<&'a str>),
    /// `--verify` found this difference.
    VerifyFailed(String),
    /// The PPU's side could not go on, for this reason.
    Error(String),
    /// A signal came while no SPU was running.
    Interrupted,
    /// The debugger's user gave the run up.
    Killed,
}

impl Ending<'_> {
    /// Its name in statistics.
    pub fn name(&self) -> &'static str {
        match self {
            Ending::Finished => FINISHED,
            Ending::NoFrames => "no-frames",
            Ending::Exited(_) => "exit-status",
            Ending::Fault(_) | Ending::BicError(..) => "fault",
            Ending::VerifyFailed(_) => "verify-failed",
            Ending::Error(_) => "error",
            Ending::Interrupted => "interrupted",
            Ending::Killed => "killed",
        }
    }

    /// Whether the run came to its own end, whatever its status.
    pub fn is_complete(&self) -> bool {
        matches!(self, Ending::Finished | Ending::NoFrames | Ending::Exited(_))
    }

    /// What went wrong, if anything did.
    pub fn message(&self) -> Option<String> {
        match self {
            Ending::Finished | Ending::NoFrames => None,
            Ending::Exited(status) => Some(format!("the program exited with status {status}")),
            Ending::Fault(fault) => Some(fault.to_string()),
            Ending::BicError(error, _) => Some(error.to_string()),
            Ending::VerifyFailed(message) | Ending::Error(message) => Some(message.clone()),
            Ending::Interrupted => Some("interrupted: the run was stopped before its end".into()),
            Ending::Killed => Some("the debugger ended the run".into()),
        }
    }

    /// The command's exit status, unless a signal ends it.
    pub fn status(&self) -> ExitCode {
        match self {
            Ending::Finished | Ending::NoFrames | Ending::Killed => ExitCode::SUCCESS,
            Ending::Exited(status) => (*status).into(),
            Ending::Fault(_) | Ending::BicError(..) => FAULTED.into(),
            Ending::VerifyFailed(_) | Ending::Error(_) | Ending::Interrupted => ExitCode::FAILURE,
        }
    }
}

/// How a run went, beyond what the simulator knows.
pub struct Outcome<'a> {
    pub ending: Ending<'a>,
    /// Each frame's cycles; none for a stand-alone program.
    pub frames: &'a [u64],
    /// False for BIC's internal runner, which has no simulated time.
    pub is_timed: bool,
}

impl<'a> Outcome<'a> {
    pub fn new(ending: Ending<'a>) -> Outcome<'a> {
        Outcome { ending, frames: &[], is_timed: true }
    }
}
