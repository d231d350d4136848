//! From what ended a run to its [`Outcome`], and from that to the command's exit status.

use std::fmt::Display;
use std::process::ExitCode;

use spu_report::record::{Ending, Outcome};
use spu_sim::Fault;

use crate::verify::Mismatch;

/// The exit status of a fault.
pub(crate) const FAULTED: u8 = 125;

/// The outcome of an error, which `fault` may be the cause of.
pub fn of_error(error: impl Display, fault: Option<&Fault>) -> Outcome {
    match fault {
        Some(fault) => Outcome::faulted(fault.into()),
        None => Outcome::failed(Ending::Error, error),
    }
}

/// The outcome of a game that has played `frames` whole, and then had this failure or none.
pub(crate) fn of_game(failure: Option<&anyhow::Error>, frames: usize) -> Outcome {
    match failure {
        None => Outcome::default(),
        Some(error) if error.is::<Mismatch>() => Outcome::failed(
            Ending::VerifyFailed,
            format_args!("frame {frames} differs from the Rust version: {error:#}"),
        ),
        Some(error) => of_error(format_args!("{error:#}"), fault_in(error)),
    }
}

/// The fault behind a game's error, if there is one.
pub(crate) fn fault_in(error: &anyhow::Error) -> Option<&Fault> {
    error.chain().find_map(|cause| match cause.downcast_ref::<spu_jobsys::Error>() {
        Some(error) => error.fault(),
        None => cause.downcast_ref(),
    })
}

/// The outcome of a signal that came while no SPU was running.
pub fn interrupted() -> Outcome {
    Outcome::failed(Ending::Interrupted, "interrupted: the run was stopped before its end")
}

/// The outcome of a run that the debugger's user gave up.
pub(crate) fn killed() -> Outcome {
    Outcome::failed(Ending::Killed, "the debugger ended the run")
}

/// The command's exit status, unless a signal ends it.
pub fn status(outcome: &Outcome) -> ExitCode {
    match outcome.ending {
        Ending::Finished | Ending::NoFrames | Ending::Killed => ExitCode::SUCCESS,
        // A thread's status has 32 bits, and the low 8 of a failure may be 0.
        Ending::ExitStatus => (outcome.exit_status.unwrap_or(1) as u8).max(1).into(),
        Ending::Fault => FAULTED.into(),
        Ending::VerifyFailed | Ending::Error | Ending::Interrupted => ExitCode::FAILURE,
    }
}
