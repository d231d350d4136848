//! Feeds inputs to one target, and saves those that it fails on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use fastrand::Rng;

/// In a long run, an input that takes this long counts as a hang.
const PATIENCE: Duration = Duration::from_secs(120);
/// A long run goes on after a panic, until it has so many.
const MAX_FAILURES: usize = 12;

pub struct Target<'a> {
    pub name: &'static str,
    /// How many inputs an ordinary test run makes.
    pub rounds: u64,
    pub generate: &'a dyn Fn(&mut Rng) -> Vec<u8>,
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().expect("a whole number"))
}

fn save(name: &str, input: &[u8]) -> PathBuf {
    let hash = xxhash_rust::xxh3::xxh3_64(input) as u32;
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{hash:08x}"));
    fs::write(&path, input).unwrap();
    path
}

/// Ends the process if the latest input that it is sent has no successor in time.
fn watchdog(name: &'static str) -> mpsc::Sender<Vec<u8>> {
    let (sender, inputs) = mpsc::channel();
    thread::spawn(move || {
        let mut latest = Vec::new();
        loop {
            match inputs.recv_timeout(PATIENCE) {
                Ok(input) => latest = input,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    eprintln!("no answer for {}", save(name, &latest).display());
                    process::exit(1);
                }
            }
        }
    });
    sender
}

impl Target<'_> {
    /// `check` says whether the input was accepted. Some must be and some not, or the inputs reach
    /// too little.
    pub fn run(&self, check: impl Fn(&[u8]) -> bool) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/findings");
        for finding in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
            if finding.file_name().to_string_lossy().starts_with(self.name) {
                println!("{}", finding.path().display());
                check(&fs::read(finding.path()).unwrap());
            }
        }

        let (start, seconds) = (Instant::now(), setting("SPU_FUZZ_SECONDS"));
        let watchdog = seconds.map(|_| watchdog(self.name));
        let mut random = Rng::with_seed(setting("SPU_FUZZ_SEED").unwrap_or(0));
        let (mut inputs, mut accepted, mut failures) = (0, 0, Vec::new());
        while failures.len() < MAX_FAILURES
            && seconds.map_or(inputs < self.rounds, |limit| start.elapsed().as_secs() < limit)
        {
            let input = (self.generate)(&mut random);
            watchdog.iter().for_each(|watchdog| watchdog.send(input.clone()).unwrap());
            match catch_unwind(AssertUnwindSafe(|| check(&input))) {
                Ok(was_accepted) => accepted += u64::from(was_accepted),
                Err(_) => failures.push(save(self.name, &input)),
            }
            inputs += 1;
        }
        println!("{}: {inputs} inputs, {accepted} accepted", self.name);
        assert!(failures.is_empty(), "{failures:#?}");
        assert!(0 < accepted && accepted < inputs);
    }
}
