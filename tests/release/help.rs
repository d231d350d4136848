//! `--help`, completions and suggestions.

use std::path::Path;
use std::process::Command;

use spu_demos::DEMOS;
use spu_jobs::Machine;

use crate::common::{skip, spu};

fn printed(arguments: &[&str]) -> String {
    let output = spu(Path::new("."), arguments);
    assert_eq!(output.status, 0, "{output:?}");
    output.stdout
}

/// The indented lines under a heading.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    let lines = help.lines().skip_while(|line| *line != heading).skip(1);
    lines.take_while(|line| line.starts_with(' ')).map(str::trim).collect()
}

fn subcommands(parent: &[&str]) -> Vec<String> {
    let help = printed(&[parent, &["--help"]].concat());
    let names = section(&help, "Commands:").into_iter().filter_map(|line| line.split(' ').next());
    names.filter(|&name| name != "help").map(String::from).collect()
}

#[test]
fn every_subcommand_has_examples_that_parse() {
    let names = subcommands(&[]);
    assert!(names.len() >= 7, "{names:?}");
    for name in names.iter().map(String::as_str).chain(["help"]) {
        let help = printed(&[name, "--help"][usize::from(name == "help")..]);
        let examples = section(&help, "Examples:");
        assert!(examples.iter().any(|line| line.starts_with("spu ")), "`spu {name}` has none");
        for example in examples.iter().filter_map(|line| line.strip_prefix("spu ")) {
            let words =
                example.split_whitespace().take_while(|word| !word.starts_with(['>', '|', '#']));
            // Arguments are checked in order, so the help comes only if those before it are known.
            printed(&words.chain(["--help"]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn completions_know_every_subcommand() {
    let names = subcommands(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = printed(&["completions", shell]);
        assert!(names.iter().all(|name| script.contains(name)) && script.contains("host-trace"));
    }
}

#[test]
fn bash_completes_flags_demos_and_variants() {
    let script = printed(&["completions", "bash"]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("spu.bash"), script).unwrap();
    for (words, expected) in
        [("run --sp", "--spus"), ("demo tru", "truck"), ("demo truck --variant na", "naive")]
    {
        let press_tab = format!(
            r#". ./spu.bash; COMP_WORDS=(spu {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _spu spu "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD-1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let bash = Command::new("bash").args(["-c", &press_tab]).current_dir(&folder).output();
        let Ok(output) = bash else { return skip("bash") };
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected);
    }
}

#[test]
fn a_mistyped_demo_or_variant_suggests_the_right_one() {
    let suggests = |arguments: &[&str], right: &str| {
        let output = spu(Path::new("."), arguments);
        let tip = format!("did you mean `{right}`?");
        assert!(output.status == 2 && output.stderr.contains(&tip), "{output:?}");
    };
    for demo in DEMOS {
        suggests(&["demo", &format!("{}x", demo.name)], demo.name);
        for variant in demo.variants {
            suggests(&["demo", demo.name, "--variant", &variant.name.to_uppercase()], variant.name);
        }
    }
}

#[test]
fn a_mistyped_machine_key_suggests_the_right_one() {
    for (text, line, tip) in [
        ("[dma]\nget_latncy = 1", 2, "did you mean `get_latency`?"),
        ("[dma]\nGET-LATENCY = 1", 2, "did you mean `get_latency`?"),
        ("dma.queue_dept = 1", 1, "did you mean `queue_depth`?"),
        ("[clock]\nghz = 3\n[pipline]\nzzz = 1", 3, "did you mean `pipeline`?"),
        ("formt = 1", 1, "did you mean `format`?"),
        ("get_latency = 1", 1, "did you mean `get_latency`, under `[dma]`?"),
        ("[dma]\nbranch_mis = 1", 2, "did you mean `branch_miss`, under `[pipeline]`?"),
        ("[dma]\ncolour = 1", 2, "`spu machine` prints every key"),
    ] {
        let message = Machine::from_toml(text).unwrap_err().to_string();
        assert!(message.contains(tip) && message.contains(&format!("line {line}")), "{message}");
    }
}
