//! Hot reload, through the library.

use std::fs;

use spu_jobs::{
    Access, Buffer, Build, Group, JobSystem, Result, SpuApi, Stage, Stream, UpdateHandle,
    UpdateType,
};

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
        let build = Build::new().file(desk.path("count.c"));
        Session::of(desk, system(), build)
    }

    /// It also searches the folders `first` and `second`, which need not be there.
    fn of(desk: Desk, mut system: JobSystem, build: Build) -> Result<Session> {
        let build = build.include_dir(desk.path("first")).include_dir(desk.path("second"));
        let counter = UpdateType::new("count").stream::<u32>("it", Access::ReadWrite);
        let counter = system.register(counter.build(build))?;
        let counts = system.memory().alloc("counts", 200)?;
        Ok(Session { desk, system, counter, counts })
    }

    fn edit(&self, body: &str) {
        self.desk.write("count.c", &fragment("u32 *it", body));
    }

    fn write_in(&self, folder: &str, name: &str, text: &str) {
        fs::create_dir_all(self.desk.path(folder)).unwrap();
        self.desk.write(&format!("{folder}/{name}"), text);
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

#[test]
fn a_header_that_comes_to_hide_another_is_used_until_it_goes() -> Result<()> {
    let mut session = Session::new("#include \"iso646.h\"", "")?;
    assert_eq!((session.reload(), session.frame()?), (String::new(), 0));
    for (count, folder) in (1..).zip(["second", "first", "."]) {
        session.write_in(folder, "iso646.h", &format!("*it = {count};"));
        assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), count));
    }
    fs::remove_file(session.desk.path("iso646.h")).unwrap();
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 2));
    Ok(())
}

#[test]
fn an_embedded_source_follows_the_headers_that_it_asks_about() -> Result<()> {
    let body = "#if __has_include(<cheat.h>)\n*it = 99;\n#else\n*it = 1;\n#endif";
    let build = Build::new().source("count.c", fragment("u32 *it", body));
    let mut session = Session::of(Desk::new(&[]), system(), build)?;
    session.write_in("second", "cheat.h", "");
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 99));
    Ok(())
}

#[test]
fn an_edit_with_the_same_size_and_time_is_seen() -> Result<()> {
    let mut session = Session::new("#include \"step.h\"", "*it = 1;")?;
    let path = session.desk.path("step.h");
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    session.desk.write("step.h", "*it = 2;");
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 2));
    Ok(())
}

#[test]
fn a_header_that_only_a_failed_build_read_is_watched() -> Result<()> {
    let mut session = Session::new("", "oops")?;
    session.edit("#include \"step.h\"");
    assert!(session.reload().contains("oops"));
    session.desk.write("step.h", "*it = 3;");
    assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), 3));
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_link_that_leads_elsewhere_is_seen_even_if_the_text_is_the_same() -> Result<()> {
    let once = "#pragma once\n*it += 1;";
    let mut session = Session::new("", once)?;
    session.desk.write("copy.h", once);
    session.desk.write("other.h", "*it += 10;");
    session.edit("*it = 0;\n#include \"step.h\"\n#include \"link.h\"");
    for (target, count) in [("step.h", 1), ("copy.h", 2), ("other.h", 11)] {
        std::os::unix::fs::symlink(target, session.desk.path("new")).unwrap();
        fs::rename(session.desk.path("new"), session.desk.path("link.h")).unwrap();
        assert_eq!((session.reload(), session.frame()?), (RELOADED.into(), count));
    }
    Ok(())
}

#[test]
fn an_apis_code_is_reloaded_if_it_builds_and_fits() -> Result<()> {
    let code = |words: u32, step: u32| {
        format!(
            "static volatile unsigned table[{words}] = {{{step}}};\nunsigned step(void) {{ return table[0]; }}"
        )
    };
    let (desk, mut system) = (Desk::new(&[("rules.c", &code(1, 1))]), system());
    system.publish(SpuApi::new("rules").code::<(), u32>("step").file(desk.path("rules.c")))?;
    let body = "*it += ((rules_interface *)self->gt->get_spu_api(\"rules\"))->step();";
    let text = format!("#include \"rules_api.h\"\n{}", fragment("u32 *it", body));
    let mut session = Session::of(desk, system, Build::new().source("count.c", text))?;
    let _cramped = session.system.register(each::<u32>("u32", "").work_buffer(170 * 1024))?;
    assert_eq!((session.reload(), session.frame()?), (String::new(), 1));

    session.desk.write("rules.c", &code(1000, 10));
    assert_eq!(
        (session.reload(), session.frame()?),
        ("SPU API `rules` has been reloaded".into(), 11)
    );
    for (text, clue, count) in
        [("oops".into(), "rules.c:1", 21), (code(7000, 100), "do not fit", 31)]
    {
        session.desk.write("rules.c", &text);
        let message = session.reload();
        assert!(message.contains(clue) && message.ends_with("keeps its old code"), "{message}");
        assert_eq!((session.reload(), session.frame()?), (String::new(), count));
    }
    Ok(())
}
