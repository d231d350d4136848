//! Hot reload, through the library.

use std::time::Duration;
use std::{fs, thread};

use spu_jobs::{Access, Buffer, Group, JobSystem, Result, Stage, Stream, UpdateHandle, UpdateType};

use crate::common::Desk;
use crate::{each, fragment, system};

/// A counter whose fragment is in `count.c`.
struct Session {
    desk: Desk,
    system: JobSystem,
    counter: UpdateHandle,
    counts: Buffer<u32>,
}

impl Session {
    fn new(body: &str, header: &str) -> Result<Session> {
        let desk = Desk::new(&[("count.c", &fragment("u32 *it", body)), ("step.h", header)]);
        let (mut system, counter) = (system(), UpdateType::new("count"));
        let counter = counter.stream::<u32>("it", Access::ReadWrite).file(desk.path("count.c"));
        let counter = system.register(counter)?;
        let counts = system.memory().alloc("counts", 200)?;
        Ok(Session { desk, system, counter, counts })
    }

    fn edit(&self, body: &str) {
        self.desk.write("count.c", &fragment("u32 *it", body));
    }

    fn reload(&mut self) -> String {
        self.system.reload().iter().map(ToString::to_string).collect()
    }

    /// Every instance's count after another frame.
    fn frame(&mut self) -> Result<u32> {
        let mut stage = Stage::update();
        let counts = Stream::direct(stage.lend_mut(&mut self.counts));
        stage.add(Group::new(&self.counter).stream("it", counts))?;
        self.system.run(stage)?;
        self.system.end_frame(&mut ());
        assert_eq!(self.counts.to_vec(), [self.counts.get(0); 200], "every SPU has the same code");
        Ok(self.counts.get(0))
    }
}

const RELOADED: &str = "`count` has been reloaded";

#[test]
fn an_edit_takes_effect_in_the_next_frame_and_keeps_the_state() -> Result<()> {
    let mut session = Session::new("*it += 1;", "")?;
    assert_eq!((session.reload(), session.frame()?), (String::new(), 1));
    session.edit("*it += 2;");
    assert_eq!(session.frame()?, 2, "nothing changes until it is asked to");
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 4));
    assert_eq!((session.reload(), session.frame()?), (String::new(), 6));
    Ok(())
}

#[test]
fn a_header_is_watched_too() -> Result<()> {
    let mut session = Session::new("#include \"step.h\"", "*it += 1;")?;
    session.desk.write("step.h", "*it += 5;");
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 5));
    Ok(())
}

#[test]
fn a_source_that_does_not_build_leaves_the_old_fragment_running() -> Result<()> {
    let mut session = Session::new("*it += 1;", "")?;
    let too_large = "static volatile u32 table[9000] = {1}; *it += table[*it];";
    let mistakes =
        [("*it += oops;", "count.c:3"), ("u32 f(void); *it = f();", "`f`"), (too_large, "32")];
    for (frame, (body, clue)) in (1..).zip(mistakes) {
        session.edit(body);
        let message = session.reload();
        assert!(message.contains(clue) && message.ends_with("keeps its old fragment"), "{message}");
        assert_eq!((session.reload(), session.frame()?), (String::new(), frame));
    }
    fs::remove_file(session.desk.path("count.c")).unwrap();
    assert!(session.reload().contains("count.c"));
    assert_eq!(session.frame()?, 4);
    session.edit("*it *= 10;");
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 40));
    Ok(())
}

#[test]
fn a_missing_header_is_found_once_it_is_there() -> Result<()> {
    let mut session = Session::new("*it += 1;", "")?;
    session.edit("#include \"new.h\"");
    assert!(session.reload().contains("new.h"));
    session.desk.write("new.h", "*it += 7;");
    thread::sleep(Duration::from_millis(600));
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 7));
    Ok(())
}

#[test]
fn a_fault_names_the_new_line_and_can_be_edited_away() -> Result<()> {
    let mut session = Session::new("*it += 1;", "")?;
    session.frame()?;
    session.edit("*it += 1;\n\n__builtin_trap();");
    session.reload();
    let error = session.frame().unwrap_err();
    assert!(error.fault().is_some() && error.to_string().contains("count.c:5"), "{error}");
    session.edit("*it += 2;");
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 3));
    Ok(())
}

#[test]
fn a_fragment_from_anywhere_can_take_the_place_of_another() -> Result<()> {
    let mut session = Session::new("*it += 1;", "")?;
    session.frame()?;
    let other = each::<u32>("u32", "*it += 100;").compile()?;
    session.system.replace_fragment(&session.counter, other)?;
    assert_eq!((session.reload(), session.frame()?), (String::new(), 101));
    Ok(())
}
