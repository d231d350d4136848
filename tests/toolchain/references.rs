//! Our assembler and ELF files against GNU's tools and what they made.

use std::process::Command;

use spu_fragments::{Build, Listing, disassemble};

use crate::common::{shared_table, skip};

fn assemble(lines: &[String]) -> Vec<u32> {
    let program = Build::new().source("a.s", format!("_start: {}", lines.join("\n"))).program();
    let listing = Listing::from_elf(&program.unwrap().to_elf()).unwrap();
    listing.instructions().map(|(_, word)| word).take(lines.len()).collect()
}

#[test]
fn every_line_assembles_as_with_gnu_as() {
    let Some(rows) = shared_table("conformance/encodings.tsv") else { return };
    let lines: Vec<_> = rows.iter().map(|row| row[0].clone()).collect();
    let words = assemble(&lines);
    assert_eq!(words.len(), rows.len());
    for (row, word) in rows.iter().zip(&words) {
        assert_eq!(format!("{word:08x}"), row[1], "{}", row[0]);
    }
    assert_eq!(assemble(&words.iter().map(|&word| disassemble(word)).collect::<Vec<_>>()), words);
}

/// What `readelf` prints for a file, with runs of white space as one space. It must not complain.
pub fn readelf(elf: &[u8], options: &[&str]) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, elf).unwrap();
    let Ok(output) = Command::new("readelf").arg("-W").args(options).arg(file.path()).output()
    else {
        skip("readelf");
        return None;
    };
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    Some(String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn readelf_reads_a_fragment() {
    let source = ".global f\nf: ila $3, x\n\nbi $lr\n.data\n.long 0\nx: .long f";
    let elf = Build::new().source("a.s", source).fragment().unwrap().to_elf();
    let Some(text) = readelf(&elf, &["--all", "--debug-dump=decodedline,info"]) else { return };
    for part in ["Machine: SPU", "R_SPU_ADDR18 00000000 .text + 14", "R_SPU_ADDR32", "a.s 4 0x4"] {
        assert!(text.contains(part), "`{part}` is not in {text}");
    }
}
