//! The progress of a long run, on the terminal that util-linux's `script` provides.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use crate::common::{Desk, skip};

#[test]
fn a_terminal_shows_progress_until_ctrl_c() {
    if !cfg!(target_os = "linux") || Command::new("script").arg("--version").output().is_err() {
        return skip("util-linux's script");
    }
    let desk = Desk::new(&[("spin.s", "_start: br _start")]);
    // Without progress, `timeout` ends the run and the test fails.
    let spu = format!("exec timeout --foreground 60 '{}'", env!("CARGO_BIN_EXE_spu"));
    for (arguments, progress) in [
        ("run spin.s", " cycles, "),
        ("demo truck --frames 9000000 --threads 1", " of 9,000,000 frames, "),
    ] {
        let mut script = Command::new("script");
        script.args(["-qec", &format!("{spu} {arguments}"), "/dev/null"]);
        script.current_dir(desk.path("")).env("TERM", "xterm").env("SHELL", "/bin/sh");
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut screen, mut piece) = (String::new(), [0; 256]);
        while !screen.contains(progress) {
            let length = child.stdout.as_mut().unwrap().read(&mut piece).unwrap();
            assert!(length > 0, "no progress in {screen:?}");
            screen += &String::from_utf8_lossy(&piece[..length]);
        }
        child.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
        child.stdout.take().unwrap().read_to_string(&mut screen).unwrap();
        child.wait().unwrap();
        let after_erasing = screen.rsplit("\x1b[2K").next().unwrap();
        assert!(
            after_erasing.contains("interrupted") && !after_erasing.contains(progress),
            "{screen:?}"
        );
    }
}
