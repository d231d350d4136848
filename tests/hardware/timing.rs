//! The published timings, row by row. A row's own text says what to run.

use crate::common::shared_table;
use crate::probes;

const GHZ: f64 = 3.192;

/// The assembly for a loop in the table's notation, such as `4 times (32 lqa; lnop); brnz c,top`.
fn assembly(notation: &str) -> String {
    if let Some((before, rest)) = notation.split_once(" times (") {
        let (inner, after) = rest.split_once("); ").unwrap();
        return assembly(inner).repeat(before.parse().unwrap()) + &assembly(after);
    }
    let statement = |text: &str| {
        let text = text.split(" (").next().unwrap();
        let (count, text) = text
            .split_once(' ')
            .and_then(|(n, rest)| Some((n.parse().ok()?, rest)))
            .unwrap_or((1, text));
        let line = match text {
            "hbrr for the first brnz, to out" => "hbrr first, out",
            "hbrr for the loop branch, to top" | "hbrr for the loop branch" => "hbrr back, top",
            "brnz c,top" => "back: brnz c,top",
            "brnz zero,out" => "first: brnz zero,out",
            "lqa" => "lqa x,0",
            other => other,
        };
        format!("{line}\n").repeat(count)
    };
    notation.split("; ").map(statement).collect()
}

/// The loop's cycles at each address that its row names.
fn loop_cycles(what: &str) -> Vec<f64> {
    let (addresses, body) =
        what.split_once("Loop at address ").unwrap().1.split_once(" mod 128: ").unwrap();
    let offset = |word: &str| {
        word.strip_prefix("0x").map_or(word.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())
    };
    let names = [
        (",c,", ",$10,"),
        (" c,", " $10,"),
        (" zero,", " $11,"),
        (",ch0", ",$ch0"),
        (",x", ",$12"),
        (" x,", " $12,"),
        (",y", ",$13"),
        (" y,", " $13,"),
        (",z", ",$14"),
    ];
    let body =
        names.iter().fold(assembly(body), |text, (name, register)| text.replace(name, register));
    let hinted = what.starts_with("Loop branch hinted");
    addresses
        .split([' ', ')'])
        .filter_map(offset)
        .map(|offset| probes::iteration(&body, offset, hinted))
        .collect()
}

#[test]
fn loops_match_to_the_cycle() {
    let Some(rows) = shared_table("hardware/measurements.tsv") else { return };
    let exact =
        |id: &str| id.starts_with("loop.") && !id.contains("cellmark") && !id.ends_with(".dma");
    let (mut table, mut wrong) =
        (format!("{:<28}{:>10}{:>10}\n", "cycles per iteration", "PS3", "simulated"), 0);
    for row in rows.iter().filter(|row| exact(&row[0])) {
        let (expected, found) = (row[2].parse::<f64>().unwrap(), loop_cycles(&row[1]));
        let shown = found.iter().find(|&&cycles| cycles != expected).unwrap_or(&found[0]);
        table += &format!("{:<28}{expected:>10}{shown:>10}\n", row[0]);
        wrong += usize::from(*shown != expected);
    }
    println!("\n{table}");
    assert!(wrong == 0 && table.lines().count() > 20);
}

/// The row's figure on the simulator, in the row's unit.
fn simulate(id: &str) -> f64 {
    let parts: Vec<&str> = id.split('.').collect();
    let last = parts[parts.len() - 1];
    let (count, size) = last.split_once('x').unwrap_or(("1", last));
    let (count, size) = (count.parse().unwrap_or(1), size.parse().unwrap_or(0));
    let opcode = |name: &str| if name.starts_with("get") { 0x40 } else { 0x20 };
    let step = if size == 16384 { 0 } else { size };
    let milliseconds = |repeats: f64, cycles: f64| repeats * cycles / GHZ / 1e6;
    let rate = |readers: u32, size: u32, cycles: f64| f64::from(readers * size) / cycles * GHZ;
    let read_spu_0 = "value $81, 0xF0000000; brnz $80, 1f; stop 0x2000; 1:";
    match parts[..] {
        ["dma", "empty"] => probes::stopwatch("", "wait", 0),
        ["dma", name @ ("getl" | "putl"), _] => probes::list(opcode(name) | 4, count, size),
        ["dma", name @ ("get" | "put"), _] | ["dma", "queue", name, _] => {
            probes::transfers(opcode(name), count, size, step, 0, 0)
        }
        ["dma", name, "off16", _] => probes::transfers(opcode(name), count, size, step, 16, 0),
        ["dma", contend, _] => probes::transfers(
            0x40,
            count,
            size,
            step,
            0,
            contend["contend".len()..].parse().unwrap(),
        ),
        ["atomic", "getllar", "own"] => probes::stopwatch("atomic 0xD0", "atomic 0xD0", 0),
        ["atomic", "putllc", "own"] => probes::stopwatch("atomic 0xD0", "atomic 0xB4", 0),
        ["atomic", "putlluc", "own"] => probes::stopwatch("atomic 0xD0", "atomic 0xB0", 0),
        ["atomic", "pingpong2"] => {
            probes::atomic_updates(
                2,
                "xor $22, $21, $80; andi $22, $22, 1; brnz $22, retry; ai $21, $21, 1",
            ) / 2.0
                / GHZ
        }
        ["atomic", "incr6"] => milliseconds(3e6, probes::atomic_updates(6, "ai $21, $21, 1")),
        ["atomic", "rewrite6"] => milliseconds(3e6, probes::atomic_updates(6, "")),
        ["bw", "put6", "sameline"] => milliseconds(1e7, probes::same_line_puts(6)),
        ["bw", "get6", "stream"] => rate(6, 16384, probes::streaming(6, 16384, "")),
        ["bw", "get6", _] => rate(6, size, probes::streaming(6, size, "")),
        ["bw", "ls", "pairs"] => {
            let partner = "xori $81, $80, 1; shli $81, $81, 20; ilhu $20, 0xF000; a $81, $81, $20";
            rate(6, 16384, probes::streaming(6, 16384, partner))
        }
        ["bw", "ls", readers] => {
            let readers: u32 = readers["readers".len()..].parse().unwrap();
            rate(readers, 16384, probes::streaming(1 + readers as usize, 16384, read_spu_0))
        }
        _ => panic!("no probe for {id}"),
    }
}

#[test]
fn transfers_and_atomics_are_within_their_bounds() {
    let Some(rows) = shared_table("hardware/measurements.tsv") else { return };
    let own_harness = simulate("dma.empty");
    let mut table =
        format!("{:<28}{:>10}{:>10}{:>8}\n", "less the empty harness", "PS3", "simulated", "error");
    let mut errors = Vec::new();
    for row in rows
        .iter()
        .filter(|row| ["dma.", "bw.", "atomic."].iter().any(|kind| row[0].starts_with(kind)))
    {
        let (id, mut expected, mut found) =
            (&row[0], row[2].parse::<f64>().unwrap(), simulate(&row[0]));
        if row[3] == "cycles" && id != "dma.empty" {
            // The table gives the harness as 80 cycles, or 100 in the build of one capture.
            expected -= if row[4].contains("spu_dma_contention") { 100.0 } else { 80.0 };
            found -= own_harness;
        }
        let error = 100.0 * (found / expected - 1.0);
        table += &format!("{id:<28}{expected:>10.1}{found:>10.1}{error:>+7.1}% {}\n", row[3]);
        errors.push(error.abs());
    }
    let (mean, worst) = (
        errors.iter().sum::<f64>() / errors.len() as f64,
        errors.iter().copied().fold(0.0, f64::max),
    );
    println!("\n{table}{} rows: mean error {mean:.1}%, worst {worst:.1}%", errors.len());
    assert!(errors.len() > 60 && mean <= 7.0 && worst <= 25.0);
}
