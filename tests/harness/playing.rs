//! The flags and commands that every game gets.

use spu_jobs::SpuData;
use spu_jobs::glam::IVec4;
use spu_jobs::harness::verify;

use crate::common::Desk;
use crate::games::VILLAGER_C;
use crate::{play, tests};

fn text(desk: &Desk, name: &str) -> String {
    String::from_utf8(desk.read(name)).unwrap()
}

tests![
    a_game_takes_the_common_flags_and_its_own,
    a_fault_and_a_difference_have_their_statuses,
    a_difference_is_told_in_the_fields_own_numbers,
    a_sweep_reaches_the_game_and_its_flags,
    timing_lists_a_type_by_its_name,
    the_debugger_sees_an_instance_and_its_job,
    a_game_with_its_own_loop_is_recorded_as_any_other,
    what_a_game_cannot_honour_is_refused,
];

fn a_game_takes_the_common_flags_and_its_own() {
    let desk = Desk::new(&[]);
    let files = "--stats run.json --trace trace.json --report run.html";
    let run = play(&desk, 0, &format!("village --age 5 --instances 10 --spus 2 --verify {files}"));
    assert_eq!(run.stdout, "village (quiet): 80 years; every frame matches the Rust version\n");
    assert!(run.stderr.starts_with("bound by "), "{}", run.stderr);
    let stats = desk.json("run.json");
    assert_eq!(stats["frame_cycles"].as_array().unwrap().len(), 3);
    assert_eq!(stats["spus"].as_array().unwrap().len(), 2);
    assert!(!desk.json("trace.json").as_array().unwrap().is_empty());
    assert!(text(&desk, "run.html").contains("the well"));
    desk.spu(0, "compare run.json run.json --same-memory");

    let help = play(&desk, 0, "village --help").stdout;
    assert!(help.starts_with("Everyone grows older") && help.contains("How old everyone"));
}

fn a_fault_and_a_difference_have_their_statuses() {
    let desk = Desk::new(&[("villager.c", &VILLAGER_C.replace("age + 1", "age + 2"))]);
    let fault = play(&desk, 125, "village --age 998 --stats run.json").stderr;
    assert!(fault.contains("villager.c:16"), "{fault}");
    assert_eq!(desk.json("run.json")["ending"], "fault");
    let difference = play(&desk, 1, "village --fragments . --verify").stderr;
    assert!(difference.contains("villagers[0].age is 2, and should be 1"), "{difference}");
}

fn a_difference_is_told_in_the_fields_own_numbers() {
    fn told<T: SpuData>(expected: T, found: T) -> Option<String> {
        verify::instances("it", [expected], [found], 0.01).err().map(|it| it.to_string())
    }
    assert_eq!(told(-1i32, 2).unwrap(), "it[0] is 2, and should be -1");
    assert_eq!(told(IVec4::ZERO, IVec4::NEG_Z).unwrap(), "it[0][2] is -1, and should be 0");
    assert_eq!(told(0.5f64, 0.75).unwrap(), "it[0] is 0.75, and should be 0.5");
    assert_eq!(told(0.5f64, 0.501), None);
}

fn a_sweep_reaches_the_game_and_its_flags() {
    let desk = Desk::new(&[]);
    let rows = |flags: &str| -> Vec<Vec<String>> {
        let csv = play(&desk, 0, &format!("village sweep --csv --spus 1,4 {flags}")).stdout;
        csv.lines().map(|line| line.split(',').map(String::from).collect()).collect()
    };
    let young = rows("");
    let column = |name: &str| young[0].iter().position(|it| it == name).unwrap();
    let cycles = |row: usize| young[row][column("frame_cycles")].parse::<u64>().unwrap();
    assert!(young.len() == 3 && cycles(2) < cycles(1), "{young:?}");
    assert_eq!(young[1][column("digest")], young[2][column("digest")]);
    assert_ne!(young[1][column("digest")], rows("--age 7")[1][column("digest")]);
}

fn timing_lists_a_type_by_its_name() {
    let desk = Desk::new(&[]);
    let listing = play(&desk, 0, "village timing villager").stdout;
    assert!(listing.contains("villager.c:") && listing.contains("cycles an iteration"));
    assert!(play(&desk, 2, "village timing vilager").stderr.contains("did you mean `villager`?"));
}

fn the_debugger_sees_an_instance_and_its_job() {
    let commands = "-e 'break villager.c:9 job 1' -e run -e 'p age' -e 'p self->info->m_job'";
    for game in ["village debug", "own-loop"] {
        let session = play(&Desk::new(&[]), 0, &format!("{game} -O0 --age 40 {commands}")).stdout;
        assert!(session.contains("age = 41\n") && session.contains("m_job = 1\n"), "{session}");
    }
}

fn a_game_with_its_own_loop_is_recorded_as_any_other() {
    let desk = Desk::new(&[]);
    let own = play(&desk, 0, "own-loop --stats own.json --report own.html");
    let harnessed = play(&desk, 0, "village --stats village.json");
    assert_eq!(own.stderr, harnessed.stderr);
    assert_eq!(desk.json("own.json"), desk.json("village.json"));
    assert!(text(&desk, "own.html").contains("the well"));
    play(&desk, 125, "own-loop --age 998 --stats own.json");
    assert_eq!(desk.json("own.json")["frame_cycles"].as_array().unwrap().len(), 1);
}

fn what_a_game_cannot_honour_is_refused() {
    for (status, line, complaint) in [
        (2, "bare --instances 5", "takes no --instances"),
        (2, "bare --fragments here", "lists none"),
        (2, "village --watch", "needs sources on disk"),
        (2, "village -o village.png", "draws no picture"),
        (1, "bare", "must get its job system from `Options::job_system`"),
        (1, "clash", "the game's flag `count`"),
        (1, "letter", "the game's flag `health`"),
        (1, "struct", "the game's struct `CommonArgs`"),
        (1, "odd-variant", "`=a,b` needs another name"),
    ] {
        let error = play(&Desk::new(&[]), status, line).stderr;
        assert!(error.contains(complaint), "{line}: {error}");
    }
}
