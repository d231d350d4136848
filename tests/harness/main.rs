//! Games on the harness, from their command lines. This program is both the tests and, when they
//! start it again with a game's name in its environment, that game.

#[path = "../common/mod.rs"]
mod common;
mod editor;
mod games;
mod graphs;
mod playing;
mod tuning;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};

use common::{Desk, Output};

const GAME: &str = "SPU_TEST_GAME";

/// A test's name and its body.
type Test = (&'static str, fn());

/// Lists a module's tests. One that is left out is dead code, which the compiler reports.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((stringify!($name), $name)),*];
    };
}
use tests;

fn main() -> ExitCode {
    if let Ok(name) = env::var(GAME) {
        return games::main(&name);
    }
    let mut trials = Vec::new();
    for (module, tests) in [
        ("editor", editor::TESTS),
        ("graphs", graphs::TESTS),
        ("playing", playing::TESTS),
        ("tuning", tuning::TESTS),
    ] {
        for &(name, test) in tests {
            trials.push(Trial::test(format!("{module}::{name}"), move || {
                test();
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The command for a line such as `village --frames 2`.
fn command(desk: &Desk, line: &str) -> Command {
    let words = shlex::split(line).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(GAME, &words[0]).args(&words[1..]).current_dir(desk.path(""));
    command
}

#[track_caller]
fn play(desk: &Desk, status: i32, line: &str) -> Output {
    let output = Output::of(&mut command(desk, line));
    assert_eq!(output.status, status, "{line}\n{}{}", output.stdout, output.stderr);
    output
}
