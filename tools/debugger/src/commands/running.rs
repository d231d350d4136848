//! The commands that let the SPUs go on.

use super::{Flow, count};
use crate::Result;
use crate::engine::Phase;
use crate::points::Life;
use crate::stepping::{Goal, Kind, Position};
use crate::stop::Stop;

pub fn run(stop: &mut Stop<'_, '_>, _: &str) -> Result<Flow> {
    begin(stop, None)
}

pub fn start(stop: &mut Stop<'_, '_>, _: &str) -> Result<Flow> {
    begin(stop, Some(Goal::new(None, Kind::FirstLine)))
}

pub fn start_instruction(stop: &mut Stop<'_, '_>, _: &str) -> Result<Flow> {
    begin(stop, Some(Goal::new(None, Kind::Instruction { deepest: usize::MAX })))
}

fn begin(stop: &mut Stop<'_, '_>, goal: Option<Goal>) -> Result<Flow> {
    if stop.engine.phase != Phase::Ready {
        if !stop.engine.is_restartable {
            return Err("this run cannot be started over; `continue` goes on".into());
        }
        stop.say("[Starting over]");
        stop.engine.phase = Phase::Restarting;
    }
    stop.engine.goal = goal;
    Ok(Flow::Resume)
}

pub fn resume(stop: &mut Stop<'_, '_>, argument: &str) -> Result<Flow> {
    if stop.engine.phase == Phase::Finished {
        return Err("the run has ended".into());
    }
    if !argument.is_empty() {
        let passed = positive(argument)? - 1;
        let hit = stop.hit.and_then(|number| stop.engine.points.all.get_mut(&number));
        hit.ok_or("a count is for a breakpoint, and this stop is at none")?.ignored = passed.into();
    }
    Ok(Flow::Resume)
}

pub fn step(stop: &mut Stop<'_, '_>, argument: &str) -> Result<Flow> {
    let mut count = positive(argument)?;
    // An inlined call that starts at the pc is entered without running anything.
    while stop.engine.phase == Phase::Running
        && let Some(thread) = stop.spu.and_then(|spu| stop.engine.threads[spu].as_mut())
        && thread.unentered > 0
    {
        let spu = thread.spu;
        thread.unentered -= 1;
        count -= 1;
        stop.select(spu);
        if count == 0 {
            stop.show_frame("");
            stop.show_displays();
            return Ok(Flow::Stay);
        }
    }
    to_line(stop, count, true)
}

pub fn next(stop: &mut Stop<'_, '_>, argument: &str) -> Result<Flow> {
    to_line(stop, positive(argument)?, false)
}

fn to_line(stop: &mut Stop<'_, '_>, count: u32, enters: bool) -> Result<Flow> {
    check_can_go_on(stop)?;
    let kind = match (stop.frames.iter().find(|frame| frame.line.is_some()), &stop.program) {
        (Some(frame), Some(program)) => Kind::Line { from: Position::of(frame, program), enters },
        (None, Some(program)) if stop.spu.is_some() && program.image.debug.lines.is_empty() => {
            return Err("this program has no source lines; use `stepi` or `nexti`".into());
        }
        _ => return aim(stop, Kind::FirstLine, 1),
    };
    aim(stop, kind, count)
}

pub fn step_instruction(stop: &mut Stop<'_, '_>, argument: &str) -> Result<Flow> {
    aim(stop, Kind::Instruction { deepest: usize::MAX }, positive(argument)?)
}

pub fn next_instruction(stop: &mut Stop<'_, '_>, argument: &str) -> Result<Flow> {
    let deepest = stop.frames.first().and_then(|frame| frame.depth).unwrap_or(usize::MAX);
    aim(stop, Kind::Instruction { deepest }, positive(argument)?)
}

pub fn finish(stop: &mut Stop<'_, '_>, _: &str) -> Result<Flow> {
    check_can_go_on(stop)?;
    let frame = stop.frame()?;
    let program = stop.program()?;
    let is_real = |&function: &usize| program.scopes[function].parent.is_none();
    let result = frame.function.filter(is_real).map(|function| program.function(function).result);
    let kind = Kind::Return { from: Position::of(frame, &program), result };
    aim(stop, kind, 1)
}

pub fn until(stop: &mut Stop<'_, '_>, place: &str) -> Result<Flow> {
    check_can_go_on(stop)?;
    let number = stop.add_breakpoint(place, Life::UntilStop)?;
    if let (Ok(frame), Ok(program)) = (stop.frame(), stop.program()) {
        let kind = Kind::Return { from: Position::of(frame, &program), result: None };
        stop.engine
            .points
            .all
            .entry(number)
            .and_modify(|it| it.only.spu = stop.spu.map(|it| it as u64));
        return aim(stop, kind, 1);
    }
    Ok(Flow::Resume)
}

pub fn detach(stop: &mut Stop<'_, '_>, _: &str) -> Result<Flow> {
    stop.engine.phase = Phase::Detached;
    Ok(Flow::Resume)
}

pub fn quit(stop: &mut Stop<'_, '_>, _: &str) -> Result<Flow> {
    let is_over = matches!(stop.engine.phase, Phase::Halted | Phase::Finished);
    stop.engine.phase = if is_over { Phase::Detached } else { Phase::Quitting };
    Ok(Flow::Resume)
}

fn positive(argument: &str) -> Result<u32> {
    let count = u32::try_from(count(argument, 1)?).ok().filter(|&count| count > 0);
    count.ok_or_else(|| format!("a count goes from 1 to {}", u32::MAX))
}

fn check_can_go_on(stop: &Stop<'_, '_>) -> Result<()> {
    match stop.engine.phase {
        Phase::Halted => Err("the SPUs have stopped for good, and can only be looked at".into()),
        Phase::Finished => Err("the run has ended".into()),
        _ => Ok(()),
    }
}

/// A step from the end of a job leads to the next job on any SPU, since its own may get no other.
fn aim(stop: &mut Stop<'_, '_>, kind: Kind, count: u32) -> Result<Flow> {
    check_can_go_on(stop)?;
    let thread = stop.thread().ok();
    if let Some(thread) = thread.filter(|thread| thread.has_ended && thread.job.is_none()) {
        return Err(format!("SPU {} has stopped; select another with `spu N`", thread.spu));
    }
    let spu = thread.filter(|thread| !thread.has_ended).map(|thread| thread.spu);
    stop.engine.goal = Some(Goal { count, ..Goal::new(spu, kind) });
    Ok(Flow::Resume)
}
