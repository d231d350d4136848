//! A temporary folder, and the `spu` command in it.

use std::path::PathBuf;

use serde_json::Value;

use super::Output;

/// A folder to run the command in.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Whoever reads the file meanwhile gets the old text or the new.
    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(".draft"), text).unwrap();
        std::fs::rename(self.path(".draft"), self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    #[track_caller]
    pub fn spu(&self, status: i32, line: &str) -> Output {
        let output = super::spu(self.0.path(), &line.split(' ').collect::<Vec<_>>());
        assert_eq!(output.status, status, "spu {line}\n{}", output.stderr);
        output
    }
}
