//! `spu build` and `spu disasm`.

use std::fs;

use tempfile::TempDir;

use crate::common::spu;

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn a_built_fragment_disassembles_with_its_source() {
    let folder = folder_with(&[("a.s", ".global f\nf: il $3, N # the answer\nbi $lr")]);
    assert_eq!(spu(folder.path(), &["build", "a.s", "-DN=42", "-o", "a.elf"]).status, 0);
    let listing = spu(folder.path(), &["disasm", "a.elf"]).stdout;
    assert!(listing.contains("$3, 42") && listing.contains("# the answer"), "{listing}");
    assert_eq!(spu(folder.path(), &["disasm", "a.s", "-D", "N=42"]).stdout, listing);
}

#[test]
fn a_failed_build_leaves_the_old_output() {
    let folder = folder_with(&[("a.s", "_start: il $3, 99999"), ("a.elf", "old")]);
    let output = spu(folder.path(), &["build", "--program", "a.s", "-o", "a.elf"]);
    assert_eq!(output.status, 1);
    assert!(output.stderr.starts_with("error: the immediate is out of range"), "{output:?}");
    assert_eq!(fs::read_to_string(folder.path().join("a.elf")).unwrap(), "old");
    let output = spu(folder.path(), &["disasm", "a.elf"]);
    assert_eq!(
        (output.status, &*output.stderr),
        (1, "error: cannot load a.elf: this is not an ELF file\n")
    );
}

#[test]
fn a_source_is_never_overwritten() {
    let folder = folder_with(&[("a.s", "fragment_main: nop")]);
    assert_eq!(spu(folder.path(), &["build", "a.s", "-o", "./a.s"]).status, 1);
    assert_eq!(fs::read_to_string(folder.path().join("a.s")).unwrap(), "fragment_main: nop");
}
