//! `spu demo --fragments DIR --watch`.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::common::Desk;

/// A run whose standard output and error are read as they come.
struct Watched {
    child: Child,
    lines: Receiver<String>,
}

impl Watched {
    fn start(desk: &Desk, flags: &str) -> Watched {
        let (reader, writer) = std::io::pipe().unwrap();
        // The tests themselves may have been started with Ctrl-C ignored.
        let child = Command::new("env")
            .args(["--default-signal", env!("CARGO_BIN_EXE_spu")])
            .args(format!("demo {flags} --fragments c --watch").split(' '))
            .current_dir(desk.path(""))
            .stdin(Stdio::null())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::channel();
        let mut text = BufReader::new(reader).lines().map_while(Result::ok);
        thread::spawn(move || text.try_for_each(|line| sender.send(line)));
        let watched = Watched { child, lines };
        watched.until("watching c");
        watched
    }

    /// What it prints up to a line with `text`. The limits only keep a failure from hanging.
    #[track_caller]
    fn until(&self, text: &str) -> String {
        let mut seen = String::new();
        while !seen.contains(text) {
            let line = self.lines.recv_timeout(Duration::from_secs(120)).ok();
            let line = line.filter(|_| seen.lines().count() < 200);
            seen += &(line.unwrap_or_else(|| panic!("no `{text}` in:\n{seen}")) + "\n");
        }
        seen
    }

    /// Gives the signal that it died of.
    fn interrupt(mut self) -> Option<i32> {
        let kill = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.child.wait().unwrap().signal()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_demo_plays_on_through_mistakes_and_shows_each_change() {
    let desk = Desk::new(&[]);
    let run = Watched::start(&desk, "effects --instances 1 --verify --stats stats.json");
    let anchor = "    if (__builtin_expect(launcher->countdown";
    let original = String::from_utf8(desk.read("c/launcher.c")).unwrap();
    let insert = |code: &str| {
        desk.write("c/launcher.c", &original.replace(anchor, &format!("{code}\n{anchor}")))
    };

    insert("oops;");
    assert!(run.until("`launcher` keeps its old fragment").contains("launcher.c:11"));
    run.until(" cycles; 1 launchers");

    insert("__builtin_trap();");
    let fault = run.until("waits for a change");
    assert!(fault.contains("has been reloaded") && fault.contains("launcher.c:11"), "{fault}");
    let frame = fault.rsplit_once("frame ").unwrap().1.split(' ').next().unwrap();

    insert(&format!(r#"if (self->info->m_frame == {frame}) self->gt->print("back again\n");"#));
    run.until("back again");
    assert_eq!(run.interrupt(), Some(libc::SIGINT));
    assert!(
        desk.json("stats.json")["frame_cycles"].as_array().unwrap().len() >= frame.parse().unwrap()
    );
}

#[test]
fn a_skirmish_goes_on_after_a_fault_in_the_middle_of_its_frame() {
    for variant in ["graph", "staged"] {
        let desk = Desk::new(&[]);
        let run = Watched::start(&desk, &format!("skirmish --variant {variant} --verify"));
        let original = String::from_utf8(desk.read("c/advance.c")).unwrap();
        let insert = |code: &str| {
            desk.write(
                "c/advance.c",
                &original.replace("*wound = 0;", &format!("*wound = 0; {code}")),
            );
        };
        insert("__builtin_trap();");
        run.until("waits for a change");
        insert("");
        run.until("has been reloaded");
        assert!(!run.until(" cycles; 1000 units").contains("waits for a change"));
    }
}

#[test]
fn the_noise_demos_bic_is_reloaded_too() {
    let desk = Desk::new(&[]);
    let run = Watched::start(&desk, "noise --instances 0");
    let original = String::from_utf8(desk.read("c/terrain.bic")).unwrap();
    desk.write("c/terrain.bic", "oops");
    assert!(run.until("keeps its old program").contains("terrain.bic:1"));
    desk.write("c/terrain.bic", &original);
    run.until("`terrain` has been reloaded");
}

#[test]
fn with_a_number_of_frames_it_ends_as_any_run_does() {
    let desk = Desk::new(&[]);
    let plain = desk.spu(0, "demo drones --frames 5 --instances 50 --stats plain.json");
    let watched = desk
        .spu(0, "demo drones --frames 5 --instances 50 --stats watched.json --fragments c --watch");
    assert_eq!(plain.stdout, watched.stdout);
    assert_eq!(desk.json("plain.json")["digest"], desk.json("watched.json")["digest"]);
    desk.spu(125, "demo drones --fragments c --watch --max-cycles 1000");
    assert!(desk.spu(2, "demo drones --watch").stderr.contains("--fragments"));
}
