//! Mistakes at run time: the same line and words on every runner.

use spu_bic::{Task, Value};

use crate::runners::on_every_runner;

fn message(source: &str, task: Task) -> String {
    on_every_runner(&source.replace(" / ", "\n"), &[task]).remove(0).unwrap_err().to_string()
}

#[test]
fn each_mistake_names_its_line() {
    let cases = [
        (
            "rcpf 1 0.5 / radd 1 2",
            "2: wrong type: `radd` needs an integer and an integer, or a float and a float, but register 1 \
             holds a float and register 2 holds an integer; convert with `ritof` or `rftoi`",
        ),
        (
            "sinr 0 4 / rplen 4",
            "2: wrong type: `rplen` needs a buffer, but register 4 holds an integer",
        ),
        (
            "rpalloc 0 0 / .a jumpp .a",
            "2: wrong type: `jumpp` needs an integer, or a float, but register 0 holds a buffer",
        ),
        (
            "rcpi 1 15 / rpalloc 2 1 / rcpi 1 8 / rpgf 2 1",
            "4: `rpgf` reaches outside its buffer: 8 bytes at offset 8, in a buffer of 15 bytes",
        ),
        (
            "rcps 2 \"a\" / rcpi 1 0x100000000 / rpsb 2 1 1",
            "3: `rpsb` reaches outside its buffer: 1 byte at offset 4294967296, in a buffer of 1 byte",
        ),
        ("rcpi 1 7 / ; nothing / rmod 1 2", "3: integer division by zero in `rmod`"),
        (
            "rcpi 0 1 / jumpr",
            "2: `jumpr` jumps to byte 1, which is in the middle of a command or outside the program",
        ),
        ("rcpi 1 -1 / rpalloc 2 1", "2: `rpalloc` cannot make a buffer of negative size (-1)"),
        (
            "rcpi 1 600 / rpalloc 2 1 / srout 0 2",
            "3: `srout` needs a buffer of 600 bytes, but the task's memory limit leaves 400 bytes",
        ),
        (
            ".again / radd 1 1 / jump .again",
            "3: runaway loop: the task has done more work than its limit of 5000 commands",
        ),
        (
            "rcpi 1 400 / .again rpalloc 2 1 / jump .again",
            "2: runaway loop: the task has done more work than its limit of 5000 commands",
        ),
    ];
    for (source, expected) in cases {
        let task = Task::new().max_memory(1000).max_commands(5000);
        assert_eq!(message(source, task), format!("test.bic:{expected}"));
    }
}

#[test]
fn the_command_limit_is_exact() {
    let source = "rcpi 0 10\nrcpi 1 1\n.again rsub 0 1\njumppn .again";
    let results =
        on_every_runner(source, &[19, 20, u64::MAX].map(|limit| Task::new().max_commands(limit)));
    // The last jump backwards is command 20.
    let counts: Vec<_> =
        results.iter().map(|result| result.as_ref().ok().map(|outcome| outcome.commands)).collect();
    assert_eq!(counts, [None, Some(22), Some(22)]);
}

#[test]
fn a_failing_task_harms_no_other() {
    let source = "sinr 1 1\nrcpi 2 60\nrdiv 2 1\n.spin jumpnn .spin\nsrout 0 0";
    let inputs: [Value; 6] = [4.into(), 0.into(), 5.into(), (-1).into(), "six".into(), 6.into()];
    let tasks = inputs.map(|input| Task::new().port(1, input).max_commands(1000));
    let results = on_every_runner(source, &tasks).into_iter();
    let results: Vec<_> = results
        .map(|result| {
            result.map(|outcome| outcome.ports[&0].to_string()).map_err(|error| error.line)
        })
        .collect();
    assert_eq!(
        results,
        [Ok("15".into()), Err(3), Ok("12".into()), Err(4), Err(3), Ok("10".into())]
    );
}
