//! The `spu` command, as a user runs it.

#[path = "../common/mod.rs"]
mod common;
mod perfetto;
mod run;
mod truck;

use std::path::PathBuf;

use common::Output;
use serde_json::Value;

/// A folder to run the command in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(desk.path(name), text).unwrap());
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    #[track_caller]
    fn spu(&self, status: i32, line: &str) -> Output {
        let output = common::spu(self.0.path(), &line.split(' ').collect::<Vec<_>>());
        assert_eq!(output.status, status, "spu {line}\n{}", output.stderr);
        output
    }
}
