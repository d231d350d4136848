//! Runs demos against their plain Rust versions. `flags` start with the demo's name.

use serde_json::Value;

use super::Desk;

/// A run that verified.
#[derive(Debug, PartialEq)]
pub struct Verified {
    pub stats: Value,
    /// The numbers of its score.
    pub score: Vec<u64>,
}

#[track_caller]
pub fn verified(flags: &str) -> Verified {
    let desk = Desk::new(&[]);
    let text = desk.spu(0, &format!("demo {flags} --verify --stats stats.json")).stdout;
    assert!(text.ends_with("; every frame matches the Rust version\n"), "{text}");
    let score = text.split([' ', ';']).filter_map(|word| word.parse().ok()).collect();
    Verified { stats: desk.json("stats.json"), score }
}

/// The runs on 1, 6 and 8 SPUs, which have one score. Host threads change nothing in any of them.
pub fn on_every_machine(flags: &str) -> [Verified; 3] {
    let runs = [1, 6, 8].map(|spus| {
        let [one, four] = [1, 4].map(|n| verified(&format!("{flags} --spus {spus} --threads {n}")));
        assert!(one == four, "{flags} on {spus} SPUs");
        one
    });
    assert!(runs.iter().all(|run| run.score == runs[0].score), "{flags}");
    runs
}

/// Checks that `--verify` makes this complaint while `from` is replaced by `to` in a fragment's `file`.
#[track_caller]
pub fn assert_noticed(
    desk: &Desk,
    flags: &str,
    file: &str,
    [from, to]: [&str; 2],
    complaint: &str,
) {
    let original = String::from_utf8(desk.read(file)).unwrap();
    desk.write(file, &original.replace(from, to));
    let error = desk.spu(1, &format!("demo {flags} --verify")).stderr;
    let difference = error.split_once("differs from the Rust version: ").map(|(_, rest)| rest);
    assert!(difference.is_some_and(|it| it.contains(complaint)), "{file}, `{from}`: {error}");
    desk.write(file, &original);
}
