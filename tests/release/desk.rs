//! Runs the command under a shell, among older files that it must not spoil.

use std::fs;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Transfers for ever, and with `-DTALK` prints for ever.
const SPIN: &str = r#"#include <spu_mfcio.h>
#include <stdio.h>
static char line[128] __attribute__((aligned(128)));
int main(unsigned long long spu, unsigned long long ea) {
    for (;;) {
        mfc_get(line, ea, 128, 0, 0, 0), mfc_write_tag_mask(1), mfc_read_tag_status_all();
#ifdef TALK
        puts("still here");
#endif
    }
}
"#;

pub const SIGHUP: i32 = 1;
pub const SIGINT: i32 = 2;
pub const SIGPIPE: i32 = 13;
pub const SIGTERM: i32 = 15;

pub const OLD: &str = "a good file from an earlier run";
const OUTPUTS: [&str; 3] = ["out", "stats.json", "trace.json"];
const SOURCES: [(&str, &str); 4] = [
    ("spin.c", SPIN),
    ("hello.c", "#include <stdio.h>\nint main(void) { printf(\"no newline\"); }"),
    ("spin.bic", "sinr 0 1\nsrout 0 1\n.again jump .again"),
    ("empty.c", "int main(void) {}"),
];

pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        let input = "x".repeat(1 << 16);
        let files = OUTPUTS.map(|name| (name, OLD)).into_iter().chain(SOURCES);
        for (name, text) in files.chain([("in", &*input)]) {
            fs::write(desk.0.path().join(name), text).unwrap();
        }
        desk
    }

    /// Starts `spu ARGUMENTS`, which may have redirections, after the shell has run `setup`.
    pub fn start_after(&self, setup: &str, arguments: &str) -> Process {
        let script = format!("{setup} && exec \"$0\" {arguments}");
        // The tests themselves may have been started with signals ignored.
        let mut shell = Command::new("env");
        shell.args(["--default-signal", "sh"]);
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_spu")]).current_dir(self.0.path());
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Process(shell.spawn().unwrap())
    }

    pub fn start(&self, arguments: &str) -> Process {
        self.start_after("true", arguments)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The sizes of the files that are being written.
    pub fn drafts(&self) -> Vec<u64> {
        let entries = fs::read_dir(self.0.path()).unwrap().flatten();
        let hidden = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with('.'));
        hidden.filter_map(|entry| Some(entry.metadata().ok()?.len())).collect()
    }

    /// Checks that only these outputs have been replaced, and that no draft is left.
    #[track_caller]
    pub fn assert_replaced(&self, names: &[&str]) {
        let replaced = OUTPUTS.into_iter().filter(|name| self.read(name) != OLD.as_bytes());
        assert_eq!((replaced.collect::<Vec<_>>(), self.drafts()), (names.to_vec(), Vec::new()));
    }
}

/// The command, which is killed if its test fails first.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: i32) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Checks how it ends, and gives what it wrote to standard error.
    #[track_caller]
    pub fn ends(self, status: i32, message: &str) -> String {
        self.ends_as(ExitStatus::from_raw(status << 8), message)
    }

    /// The same for a process that a signal ends.
    #[track_caller]
    pub fn dies_of(self, signal: i32, message: &str) -> String {
        self.ends_as(ExitStatus::from_raw(signal), message)
    }

    #[track_caller]
    fn ends_as(mut self, status: ExitStatus, message: &str) -> String {
        wait_until(|| self.0.try_wait().unwrap().is_some());
        let mut text = String::new();
        self.0.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        assert_eq!(self.0.wait().unwrap(), status, "{text}");
        assert!(text.contains(message) && !text.contains("panicked"), "{text}");
        text
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it is stuck");
        std::thread::sleep(Duration::from_millis(5));
    }
}
