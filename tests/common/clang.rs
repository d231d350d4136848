//! The Clangs that are installed.

use std::process::Command;
use std::sync::LazyLock;

use spu_fragments::Settings;

/// Each version that is installed, from the oldest, or none after [`skip`](super::skip).
pub fn clangs() -> &'static [String] {
    static FOUND: LazyLock<Vec<String>> = LazyLock::new(|| {
        let runs = |name: &String| Command::new(name).arg("--version").output().is_ok();
        let versions: Vec<_> = (14..=22).map(|it| format!("clang-{it}")).filter(runs).collect();
        if versions.is_empty() {
            ["clang".into()].into_iter().filter(runs).collect()
        } else {
            versions
        }
    });
    if FOUND.is_empty() {
        super::skip("clang");
    }
    &FOUND
}

/// The settings with which C and C++ both go through this Clang.
pub fn through(clang: &str) -> Settings {
    let mut settings = Settings::default();
    settings.clang.program = Some(clang.into());
    settings.clang.compiles_c = true;
    settings
}
