//! Programs that repeat the published measurements on the simulator.

use spu_fragments::Build;
use spu_sim::{Config, ProgramRun, run_program};

/// `$80` is the SPU's index, `$81` the start of its own MiB of main memory, `$82` a shared line, and
/// `$83` a buffer in its local store.
const PRELUDE: &str = r"
    .macro value register, number
        ilhu \register, (\number)@h
        iohl \register, (\number)@l
    .endm
    .macro command opcode, ls, ea, size, tag=$84
        il $70, \size
        il $71, \opcode
        wrch $MFC_LSA, \ls
        wrch $MFC_EAH, $84
        wrch $MFC_EAL, \ea
        wrch $MFC_Size, $70
        wrch $MFC_TagID, \tag
        wrch $MFC_Cmd, $71
    .endm
    .macro wait mask=$85
        wrch $MFC_WrTagMask, \mask
        wrch $MFC_WrTagUpdate, $86
        rdch $70, $MFC_RdTagStat
    .endm
    .macro atomic opcode
        command \opcode, $83, $82, 128
        rdch $20, $MFC_RdAtomicStat
    .endm
    .global _start
_start:
    rotqbyi $80, $3, 4
    rotqbyi $82, $4, 4
    ai $81, $80, 1
    shli $81, $81, 20
    a $81, $81, $82
    ila $83, 0x10000
    il $84, 0
    il $85, 1
    il $86, 2
";

fn run(spus: usize, body: &str) -> ProgramRun {
    let program = Build::new()
        .source("probe.s", format!("{PRELUDE}\n{body}\nstop 0x2000"))
        .program()
        .unwrap();
    let config = Config::default().spus(spus).threads(1).check(false).max_cycles(1 << 32);
    let run = run_program(program.image(), config, &vec![0; (spus + 1) << 20]);
    assert_eq!(run.result, Ok(0));
    run
}

/// The cycles of one more repetition: what twice as many take, less what `count` take.
fn marginal(spus: usize, count: u32, body: impl Fn(u32) -> String) -> f64 {
    let [once, twice] = [count, 2 * count].map(|count| run(spus, &body(count)).stats.cycles);
    (twice - once) as f64 / f64::from(count)
}

/// Cycles per iteration of a loop at `offset` in its line. `$10` is its counter and `$11` zero.
pub fn iteration(body: &str, offset: u32, hinted: bool) -> f64 {
    marginal(1, 100, |count| {
        let hint = if hinted { "hbrr back, top" } else { "" };
        let padding = (128 + offset - 4 * u32::from(hinted)) / 4;
        format!(
            "il $10, {count}\n.align 7\n.rept {padding}\nlnop\n.endr\n{hint}\ntop: {body}\nout:"
        )
    })
}

/// The mean cycles between two decrementer reads around `timed` on SPU 0, while `others` more SPUs
/// fetch from memory. `before` is not timed.
pub fn stopwatch(before: &str, timed: &str, others: usize) -> f64 {
    const REPEATS: u32 = 32;
    let body = format!(
        "brnz $80, other
         il $30, {REPEATS}
         il $31, 0
     again:
         {before}
         andi $33, $30, 7       # Vary the start against the decrementer's ticks.
     dither:
         ai $33, $33, -1
         cgti $34, $33, -1
         brnz $34, dither
         rdch $32, $SPU_RdDec
         {timed}
         rdch $33, $SPU_RdDec
         sf $32, $33, $32
         a $31, $31, $32
         ai $30, $30, -1
         brnz $30, again
         stqd $31, 0($83)
         stqd $85, 16($83)
         command 0x20, $83, $82, 32
         wait
         stop 0x2000
     other:
         ila $21, 0x20000
         command 0x40, $83, $81, 16384
         command 0x40, $21, $82, 128
         wait
         lqd $20, 16($21)
         brz $20, other"
    );
    let ticks = u32::from_be_bytes(run(1 + others, &body).output[..4].try_into().unwrap());
    f64::from(ticks * 40) / f64::from(REPEATS)
}

/// `count` commands of `size` bytes at `step` apart, from `offset` past a line, and a wait for them.
pub fn transfers(opcode: u32, count: u32, size: u32, step: u32, offset: u32, others: usize) -> f64 {
    let before = format!("ai $21, $83, {offset}; ai $22, $81, {offset}; il $23, {step}");
    let one = format!("command {opcode}, $21, $22, {size}; a $21, $21, $23; a $22, $22, $23\n");
    stopwatch(&before, &(one.repeat(count as usize) + "wait"), others)
}

/// One list of `count` consecutive elements, and a wait for it.
pub fn list(opcode: u32, count: u32, size: u32) -> f64 {
    let pair = |index: u32| {
        let (first, second, at) = (2 * index * size, (2 * index + 1) * size, 16 * index);
        format!("ila $22, {first}; a $22, $22, $81; ila $23, {second}; a $23, $23, $81; selb $22, $22, $23, $26
                 selb $22, $24, $22, $25; stqd $22, {at}($21)\n")
    };
    let pairs: String = (0..count.div_ceil(2)).map(pair).collect();
    let before = format!(
        "ila $21, 0x30000; ila $20, 0x10203; shufb $81, $81, $81, $20; ila $24, {size}; fsmbi $25, 0x0f0f; fsmbi $26, 0x00ff\n{pairs}"
    );
    stopwatch(&before, &format!("command {opcode}, $83, $21, {}; wait", 8 * count), 0)
}

/// Cycles for each of `spus` SPUs to make one more successful `getllar`/`putllc` pair. `change` edits
/// the line's first quadword in `$21`, or goes back to `retry`.
pub fn atomic_updates(spus: usize, change: &str) -> f64 {
    marginal(spus, 500, |count| {
        format!(
            "il $30, {count}
         retry:
             atomic 0xD0
             lqd $21, 0($83)
             {change}
             stqd $21, 0($83)
             atomic 0xB4
             brnz $20, retry
             ai $30, $30, -1
             brnz $30, retry"
        )
    })
}

/// Cycles for each of `spus` SPUs to queue one more 32-byte put to the same address.
pub fn same_line_puts(spus: usize) -> f64 {
    marginal(spus, 1000, |count| {
        format!(
            "il $30, {count}\nagain: command 0x20, $83, $82, 32; ai $30, $30, -1; brnz $30, again; wait"
        )
    })
}

/// Cycles for each streaming SPU to get `size` more bytes with eight gets in flight. `source` sets
/// `$81` to where it reads, or stops it.
pub fn streaming(spus: usize, size: u32, source: &str) -> f64 {
    marginal(spus, 400, |count| {
        format!(
            "{source}
             il $30, {count}
         again:
             andi $21, $30, 7
             shl $22, $85, $21
             wait $22
             shli $23, $21, 14
             a $24, $83, $23
             a $25, $81, $23
             command 0x40, $24, $25, {size}, $21
             ai $30, $30, -1
             brnz $30, again
             il $22, 255
             wait $22"
        )
    })
}
