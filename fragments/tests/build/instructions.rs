//! The assembler and the disassembler undo each other.

use spu_fragments::{Build, Listing, disassemble};
use spu_isa::{Instruction, Opcode};

use crate::{assert_has, bytes};

/// Operand bits: none, all, and a spread of patterns.
fn patterns() -> impl Iterator<Item = u32> {
    [0, u32::MAX].into_iter().chain((1..60u32).map(|n| n.wrapping_mul(0x9E37_79B9).rotate_left(n)))
}

#[test]
fn every_row_of_the_table_survives_a_round_trip() {
    for &opcode in Opcode::ALL {
        let base = Instruction::new(opcode).encode();
        let operand_bits = u32::MAX >> opcode.format().opcode_bits();
        let raw = patterns().map(|bits| base & !operand_bits | bits & operand_bits);
        // Each word as it is, and again without the bits that the hardware ignores.
        let tidy = |word| Instruction::decode(word).unwrap().encode();
        let words: Vec<u32> = raw.flat_map(|word| [word, tidy(word)]).chain([base]).collect();
        let lines: Vec<String> = words.iter().map(|&word| disassemble(word)).collect();
        assert!(lines.iter().any(|line| line.starts_with(opcode.mnemonic())), "{lines:?}");
        let again = bytes(&lines.join("\n"));
        assert_eq!(again.len(), 4 * words.len());
        for ((line, word), again) in lines.iter().zip(words).zip(again.chunks(4)) {
            assert_eq!(again, word.to_be_bytes(), "{line}");
        }
    }
}

#[test]
fn a_listing_has_labels_lines_and_targets() {
    let source =
        ".global f\nf: ila $3, table\nagain: brnz $3, again\nbi $lr\n.data\ntable: .long 1";
    let fragment = Build::new().source("f.s", source).fragment().unwrap();
    let listing = Listing::from_elf(&fragment.to_elf()).unwrap();
    let text = listing.render(|line| source.lines().nth(line.line as usize - 1).map(Into::into));
    let parts =
        ["f:\n", "# f.s:4: bi $lr", "00008:  35000000  bi", "# 00004 again", "# 00010 table"];
    assert_has(text, &parts);
}
