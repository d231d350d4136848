//! Transfers of any size and alignment.

use spu_jobs::{Access, Build, Group, SpuData, Stage, UpdateType};

use crate::{configs, on_both_engines, updating};

#[derive(SpuData)]
struct Move {
    from: u32,
    to: u32,
    size: u32,
    /// Where the bytes lie in a quadword of the local store.
    offset: u32,
}

const SIZES: [u32; 23] = [
    0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 33, 127, 129, 2047, 2048, 2049, 4097, 16_383, 16_384,
    16_385, 32_784, 50_001,
];

/// Each copy lands right after the last, so jobs share quadwords of main memory.
fn copies_exactly(transfers: &str) {
    let body = format!(
        "u8 *bytes = self->work_buffer + 16 + move->offset;
        const u32 size = move->size, tag = self->tag;
        memset(bytes - 16, 0xA5, 16), memset(bytes + size, 0x5A, 16);
        mfc_write_tag_mask(0x1234);
        {transfers}
        assert(mfc_read_tag_mask() == 0x1234);
        for (u32 i = 0; i < 16; i++) assert((bytes - 16)[i] == 0xA5 && bytes[size + i] == 0x5A);"
    );
    let mut random = fastrand::Rng::with_seed(1);
    let source: Vec<u8> = (0..51_000).map(|_| random.u8(..)).collect();
    on_both_engines(|system| {
        let copy = UpdateType::new("copy").stream::<Move>("move", Access::Read);
        let copy = system.register(updating(copy, "const Move *move", &body))?;
        let from = system.memory().alloc_from("from", &source)?;
        let mut to = system.memory().alloc::<u8>("to", 8 << 20)?;
        let mut moves = Vec::new();
        let mut expected = Vec::new();
        for size in SIZES {
            // Large copies go through every start in main memory, and small ones through every pair.
            let offsets = |start| if size < 200 { (0..16).collect() } else { vec![start, 5] };
            for (start, offset) in
                (0..16).flat_map(|it| offsets(it).into_iter().map(move |o| (it, o)))
            {
                let from = from.address(start as usize).address();
                moves.push(Move { from, to: to.address(expected.len()).address(), size, offset });
                expected.extend_from_slice(&source[start as usize..][..size as usize]);
            }
        }
        let moves = system.memory().alloc_from("moves", &moves)?;

        let mut stage = Stage::update();
        stage.lend(&from);
        stage.lend_mut(&mut to);
        let stream = stage.add(&moves);
        stage.add(Group::new(&copy).stream("move", stream))?;
        system.run(stage)?;
        expected.resize(to.len(), 0);
        let mut found = vec![0; to.len()];
        to.read_bytes(0, &mut found);
        assert_eq!(found.iter().zip(&expected).position(|(a, b)| a != b), None);
        Ok(())
    });
}

#[test]
fn reads_and_writes_move_exactly_their_bytes() {
    copies_exactly(
        "dma_read(bytes, move->from, size, tag); dma_write(bytes, move->to, size, tag);",
    );
}

#[test]
fn started_transfers_are_done_after_a_wait() {
    copies_exactly(
        "dma_get_any(bytes, move->from, size, tag); dma_wait_tag(tag);
        dma_put_any(bytes, move->to, size, tag); dma_wait_tag(tag);",
    );
}

#[test]
fn a_program_may_have_its_own_function_of_such_a_name() {
    let text = "#include <stdint.h>
        void dma_write(const void *, uint32_t, uint32_t, uint32_t);
        int dma_wait_tag(void) { return 3; }
        void dma_read(void *, uint32_t, uint32_t, uint32_t);
        int main(uint64_t spu, uint64_t ea) {
            char word[5];
            dma_write(\"abcde\", ea + 3, 5, 0);
            dma_read(word, ea + 4, 4, 0);
            return word[3] - 'a' + dma_wait_tag();
        }";
    let program = Build::new().source("a.c", text).program().unwrap();
    for config in configs() {
        let run = spu_sim::run_program(program.image(), config.spus(1), &[0; 16]);
        assert_eq!(run.result.unwrap(), 7);
    }
}
