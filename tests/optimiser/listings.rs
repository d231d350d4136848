//! Each optimisation, by counting the instructions made for a function in `listings/`.
//!
//! A comment such as `// -O2 f: loads=1 loop.mpy=0 hints>0` gives the counts for function `f`. A name is
//! a mnemonic or one of the groups below, and after `loop.` only what is in a loop counts.

use std::fs;
use std::path::Path;

fn is_counted(name: &str, mnemonic: &str) -> bool {
    match name {
        "all" => !mnemonic.ends_with("nop") && !mnemonic.starts_with("hbr"),
        "loads" => mnemonic.starts_with("lq"),
        "stores" => mnemonic.starts_with("stq"),
        "multiplies" => mnemonic.starts_with("mpy"),
        "tests" => ["brz", "brnz", "brhz", "brhnz"].contains(&mnemonic),
        "calls" => ["brsl", "bisl"].contains(&mnemonic),
        "hints" => mnemonic.starts_with("hbr"),
        _ => mnemonic == name,
    }
}

/// The labels and instructions of a function.
fn body<'a>(assembly: &'a str, function: &str) -> Vec<&'a str> {
    let lines = assembly.lines().skip_while(|line| line.strip_suffix(':') != Some(function));
    let lines = lines.take_while(|line| !line.starts_with("\t.size"));
    lines.filter(|line| !line.starts_with("\t.")).map(str::trim).collect()
}

/// Whether a branch at or after this line goes back to it or before.
fn is_in_loop(body: &[&str], index: usize) -> bool {
    let (before, after) = body.split_at(index);
    let mut targets = after
        .iter()
        .filter(|line| line.starts_with("br"))
        .filter_map(|line| line.rsplit([',', '\t']).next());
    targets.any(|target| before.iter().any(|line| line.strip_suffix(':') == Some(target)))
}

fn holds(body: &[&str], claim: &str) -> bool {
    let (name, relation) = claim.split_at(claim.find(['=', '<', '>']).unwrap());
    let in_loop = name.strip_prefix("loop.");
    let counted = body.iter().enumerate().filter(|&(index, line)| {
        !line.ends_with(':')
            && is_counted(in_loop.unwrap_or(name), line.split('\t').next().unwrap())
            && (in_loop.is_none() || is_in_loop(body, index))
    });
    let order = counted.count().cmp(&relation[1..].parse().unwrap());
    relation.starts_with(['<', '=', '>'][(order as i32 + 1) as usize])
}

#[test]
fn functions_have_the_instructions_that_their_comments_say() {
    let (mut failures, mut claims) = (String::new(), 0);
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/optimiser/listings"))
            .unwrap()
    {
        let source = fs::read_to_string(entry.unwrap().path()).unwrap();
        for level in super::LEVELS {
            let flag = format!("// -{level:?} ");
            let assembly = super::build(&source, level).assembly().unwrap();
            for line in source.lines().filter_map(|line| line.strip_prefix(&flag)) {
                let (function, rest) = line.split_once(':').unwrap();
                let body = body(&assembly, function);
                assert!(!body.is_empty(), "there is no function {function}");
                for claim in rest
                    .split_whitespace()
                    .inspect(|_| claims += 1)
                    .filter(|claim| !holds(&body, claim))
                {
                    failures += &format!("{flag}{function}: not {claim}\n{}\n\n", body.join("\n"));
                }
            }
        }
    }
    assert!(claims > 0 && failures.is_empty(), "{failures}");
}
