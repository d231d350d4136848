//! The reference DMA mistakes: each names its fault on its first line and marks its line `FAULT`.

use spu_fragments::Build;

use crate::{LEVELS, assert_none, c_files, common, failures, run};

#[test]
fn each_stops_with_its_kind_at_its_line() {
    let Some(folder) = common::shared("hazards") else { return };
    for path in c_files(&folder) {
        let text = std::fs::read_to_string(&path).unwrap();
        let kind = text.trim_start_matches("/* ").split(':').next().unwrap();
        let line = text.lines().position(|line| line.contains("FAULT")).unwrap() as u32 + 1;
        for level in LEVELS {
            let fault = run(Build::new().file(&path).optimize(level)).unwrap().result.unwrap_err();
            let place = fault.place.line.as_ref().map(|place| (place.file.to_string(), place.line));
            let expected = (kind, Some((path.display().to_string(), line)));
            assert_eq!((fault.kind.name(), place), expected, "at {level:?}: {fault}");
        }
    }
}

#[test]
fn each_corrected_twin_runs_clean() {
    let Some(folder) = common::shared("hazards") else { return };
    for path in c_files(&folder) {
        assert_none(failures(&path.to_string_lossy(), || {
            Build::new().file(&path).define("FIXED", 1)
        }));
    }
}
