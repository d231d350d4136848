//! A game enters the debugger through the API.

use spu_jobs::debugger::Transcript;
use spu_jobs::fragments::OptLevel;
use spu_jobs::{
    Access, Build, Config, Debugger, Group, JobSystem, Result, Stage, Stream, UpdateType,
};

const SOURCE: &str = r#"#include "update_type.h"
#include <assert.h>
static void update(const instance_t *self, u32 *age) {
    u32 older = *age + 1;
    assert(older != 100);
    *age = older;
}
FOR_EACH_INSTANCE(update)"#;

/// Plays two frames under these commands. Gives what they showed, and the ages or the error.
fn debug(ages: &[u32], commands: &str) -> (String, Result<Vec<u32>>) {
    let transcript = Transcript::default();
    let play = || {
        let mut system = JobSystem::new(Config::default())?;
        let build = Build::new().optimize(OptLevel::O0).source("age.c", SOURCE);
        let update = UpdateType::new("age").stream::<u32>("age", Access::ReadWrite).batch(4);
        let update = system.register(update.build(build))?;
        let mut ages = system.memory().alloc_from("ages", ages)?;
        Debugger::new()
            .console(transcript.clone())
            .commands(commands)
            .attach(system.simulator_mut());
        for _ in 0..2 {
            let mut stage = Stage::update();
            let stream = Stream::direct(stage.lend_mut(&mut ages));
            stage.add(Group::new(&update).stream("age", stream))?;
            system.run(stage)?;
            system.end_frame(&mut ());
        }
        Ok(ages.to_vec())
    };
    let result = play();
    (transcript.text(), result)
}

#[test]
fn a_change_in_one_job_of_one_frame_reaches_the_game() {
    let commands = "break age.c:6 frame 1 job 1\nrun\nprint older\nset var older = 50\ndetach";
    let (shown, ages) = debug(&[0, 0, 0, 0, 7, 0], commands);
    assert!(shown.contains("older = 9"), "{shown}");
    assert_eq!(ages.unwrap(), [2, 2, 2, 2, 50, 2]);
}

#[test]
fn a_fault_lands_at_its_line_and_is_still_the_games_error() {
    let (shown, ages) = debug(&[0, 0, 0, 0, 0, 98], "run\nprint older\nprint self->index\nquit");
    for wanted in ["age.c:5", "older = 100", "self->index = 1"] {
        assert!(shown.contains(wanted), "{shown}");
    }
    assert_eq!(ages.unwrap_err().fault().unwrap().kind.name(), "halt");
}

#[test]
fn quitting_interrupts_the_stage() {
    let (_, ages) = debug(&[0], "break update\nrun\nquit");
    assert_eq!(ages.unwrap_err().fault().unwrap().kind.name(), "interrupted");
}
