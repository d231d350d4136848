//! Follows the SPUs, and decides when to stop.

use std::ops::ControlFlow;
use std::sync::Arc;

use spu_sim::Fault;
use spu_sim::debug::{Cell, Code, Hook, MfcCommand, Start};

use crate::engine::{Engine, Phase};
use crate::points::watch::{Owner, Touch};
use crate::points::{Kind, Life, Restriction};
use crate::stepping;
use crate::stop::{Reason, Stop};
use crate::symbols::Program;
use crate::symbols::types::Space;
use crate::thread::Thread;

impl Hook for Engine {
    fn is_listening(&self) -> bool {
        self.phase != Phase::Detached && !self.has_killed
    }

    fn load(&mut self, cell: &mut Cell<'_>, code: &[Code<'_>]) {
        self.learn(cell, code);
        if self.has_left() {
            return;
        }
        let reasons = self.changes_by_ppu(cell);
        if self.phase == Phase::Ready && !std::mem::take(&mut self.is_restarted) {
            return Stop::new(self, cell, None).converse();
        }
        self.phase = Phase::Running;
        if !reasons.is_empty() {
            self.stop(cell, None, reasons);
        }
    }

    fn begin(&mut self, spu: usize, start: &Start<'_>) {
        let program = self.program_of(start.image).expect("its code was loaded").clone();
        self.threads.resize_with(self.threads.len().max(spu + 1), || None);
        self.threads[spu] = Some(Thread::new(spu, program, start));
        // A watchpoint on a frame is left over only from a job that faulted.
        self.points.all.retain(|_, point| {
            let Kind::Watch(watch) = &mut point.kind else { return true };
            watch.known.remove(&Some(spu));
            !matches!(watch.owner, Owner::Call(own, _) if own == spu)
        });
    }

    fn instruction(&mut self, cell: &mut Cell<'_>, spu: usize) -> ControlFlow<()> {
        let moved = cell.take_moved(spu);
        let thread = running(&mut self.threads, spu);
        let pc = thread.catch_up(cell);
        if self.phase == Phase::Running && !thread.is_replay {
            let reasons = self.reasons_at(cell, spu, pc, &moved);
            if !reasons.is_empty() {
                self.stop(cell, Some(spu), reasons);
            }
        }
        if matches!(self.phase, Phase::Quitting | Phase::Restarting) {
            self.has_killed = true;
            return ControlFlow::Break(());
        }
        running(&mut self.threads, spu).let_go(cell);
        ControlFlow::Continue(())
    }

    fn end(&mut self, cell: &mut Cell<'_>, spu: usize) {
        let thread = running(&mut self.threads, spu);
        thread.has_ended = true;
        let is_job = thread.job.is_some();
        if self.phase != Phase::Running {
            return;
        }
        let moved = cell.take_moved(spu);
        let mut reasons = self.watch(cell, spu, &moved);
        let is_last = !is_job && self.threads.iter().flatten().all(|thread| thread.has_ended);
        let is_awaited = |goal: &stepping::Goal| {
            goal.spu == Some(spu) && !matches!(goal.kind, stepping::Kind::FirstLine)
        };
        if self.goal.as_ref().is_some_and(is_awaited) && !is_last {
            reasons.push(Reason::Ended);
        }
        if !reasons.is_empty() {
            self.stop(cell, Some(spu), reasons);
        }
    }

    fn exit(&mut self, cell: &mut Cell<'_>, status: u32) {
        for thread in self.threads.iter_mut().flatten() {
            thread.has_ended = true;
        }
        self.halt(cell, Some(self.last_spu), Reason::Exit(status));
    }

    fn fault(&mut self, cell: &mut Cell<'_>, fault: &Fault) {
        // A job can run out of cycles while it loads, when its SPU still holds the last one.
        let thread = self.threads.get_mut(fault.spu).and_then(Option::as_mut);
        let thread =
            thread.filter(|it| it.job.as_ref().map(|job| &job.label) == fault.job.as_ref());
        let spu = thread.map(|thread| {
            thread.shown_pc = Some(fault.place.pc);
            thread.has_ended = false;
            thread.spu
        });
        self.halt(cell, spu, Reason::Fault(fault));
    }

    fn forget_spus(&mut self) {
        self.threads.clear();
    }
}

#[inline]
fn running(threads: &mut [Option<Thread>], spu: usize) -> &mut Thread {
    threads[spu].as_mut().expect("the SPU has begun")
}

impl Engine {
    /// Reads the programs that are new, and forgets those that the game has dropped.
    fn learn(&mut self, cell: &mut Cell<'_>, code: &[Code<'_>]) {
        let known = self.programs.len();
        for &Code { image, resident, may_be_followed } in code {
            if self.program_of(image).is_none() {
                let mut program = Program::new(image, resident, &mut self.types);
                program.may_be_followed = may_be_followed;
                self.programs.push(Arc::new(program));
            }
        }
        if self.programs.len() == known {
            return;
        }
        self.programs.retain(|program| Arc::strong_count(&program.image) > 1);
        for number in self.points.resolve(&self.programs) {
            let site = self.points.all[&number].sites()[0].to_string();
            self.say(format!("Breakpoint {number} is now at {site}"));
            if let Some(adapter) = &self.adapter {
                adapter.note_resolved(number, &self.points.all[&number]);
            }
        }
        Stop::new(self, cell, None).rehome_watches();
    }

    fn halt(&mut self, cell: &mut Cell<'_>, spu: Option<usize>, reason: Reason<'_>) {
        if !self.has_left() {
            self.phase = Phase::Halted;
            self.stop(cell, spu, vec![reason]);
        }
    }

    #[cold]
    fn stop(&mut self, cell: &mut Cell<'_>, spu: Option<usize>, reasons: Vec<Reason<'_>>) {
        let is_fault = matches!(reasons[..], [Reason::Fault(_)]);
        for thread in self.threads.iter_mut().flatten().filter(|it| it.shown_pc.is_none()) {
            thread.catch_up(cell);
            let waits = is_fault || Some(thread.spu) != spu || thread.has_ended;
            thread.shown_pc = thread.last.filter(|it| waits && it.is_external()).map(|it| it.pc);
        }
        let mut stop = Stop::new(self, cell, spu);
        stop.announce(&reasons);
        stop.converse();
        for thread in self.threads.iter_mut().flatten() {
            thread.shown_pc = None;
        }
    }

    #[inline]
    fn reasons_at(
        &mut self,
        cell: &mut Cell<'_>,
        spu: usize,
        pc: u32,
        moved: &[MfcCommand],
    ) -> Vec<Reason<'static>> {
        let mut reasons =
            if self.points.has_watches { self.watch(cell, spu, moved) } else { Vec::new() };
        self.last_spu = spu;
        let thread = running(&mut self.threads, spu);
        let goal = self.goal.as_mut().filter(|goal| *goal.spu.as_ref().unwrap_or(&spu) == spu);
        let mut unentered = goal.and_then(|goal| goal.arrives(thread, pc));
        reasons.extend(unentered.map(|_| Reason::Arrived));
        for (number, function) in self.points.meet(thread, pc) {
            let thread = running(&mut self.threads, spu);
            let inlined = thread.program.functions_at(pc).position(|it| Some(it) == function);
            thread.unentered = inlined.unwrap_or(0);
            let is_new = !reasons.iter().any(|it| matches!(it, Reason::Hit(n) if *n == number));
            if is_new && self.counts(cell, spu, number) {
                unentered = Some(inlined.unwrap_or(0).min(unentered.unwrap_or(usize::MAX)));
                reasons.push(Reason::Hit(number));
            }
        }
        running(&mut self.threads, spu).unentered = unentered.unwrap_or(0);
        reasons.extend(self.interrupter.take().then_some(Reason::Interrupted));
        // At a stop the requests wait for their turn, since they may delete the points that caused it.
        if reasons.is_empty()
            && self.adapter.as_ref().is_some_and(|adapter| adapter.editor.has_rung())
            && Stop::new(self, cell, None).poll_editor()
        {
            reasons.push(Reason::Interrupted);
        }
        reasons
    }

    /// Whether a point that the SPU has met is to stop it.
    fn counts(&mut self, cell: &mut Cell<'_>, spu: usize, number: u32) -> bool {
        let point = &self.points.all[&number];
        if !point.is_enabled || !point.only.allows(running(&mut self.threads, spu)) {
            return false;
        }
        if let Some((text, condition)) = point.condition.clone() {
            match Stop::new(self, cell, Some(spu)).holds(&condition) {
                Ok(true) => {}
                Ok(false) => return false,
                Err(error) => {
                    self.input.fail(&format!("the condition `{text}` of point {number}: {error}"));
                    return true;
                }
            }
        }
        let point = self.points.all.get_mut(&number).expect("a condition deletes no point");
        point.hits += 1;
        if point.ignored > 0 {
            point.ignored -= 1;
            return false;
        }
        // All SPUs run the same code, so one could never be stepped if the others' hits counted.
        let is_elsewhere = self.goal.as_ref().is_some_and(|goal| {
            goal.spu.is_some_and(|own| own != spu)
                && !matches!(goal.kind, stepping::Kind::FirstLine)
        });
        self.passed += u64::from(is_elsewhere && point.life != Life::UntilStop);
        !is_elsewhere
    }

    /// The watchpoints that the SPU has touched or outlived.
    fn watch(
        &mut self,
        cell: &mut Cell<'_>,
        spu: usize,
        moved: &[MfcCommand],
    ) -> Vec<Reason<'static>> {
        let thread = running(&mut self.threads, spu);
        let is_disturbed = thread.job.is_none() && self.last_spu != spu;
        let mut reasons = Vec::new();
        let mut touches = Vec::new();
        for (&number, point) in &mut self.points.all {
            let Kind::Watch(watch) = &mut point.kind else { continue };
            if watch.has_expired(thread) {
                reasons.push(Reason::Expired(number));
            } else if watch.covers(thread) {
                touches.extend(
                    watch.touch(cell, thread, (moved, is_disturbed)).map(|it| (number, it)),
                );
            }
        }
        for (number, touch) in touches {
            if self.is_change(number, &touch) && self.counts(cell, spu, number) {
                reasons.push(Reason::Touched(number, touch));
            }
        }
        reasons
    }

    /// Whether a touch matters. A write to a bit-field's neighbour does not.
    fn is_change(&self, number: u32, touch: &Touch) -> bool {
        match (&self.points.all[&number].kind, &touch.old) {
            (Kind::Watch(watch), Some(old)) if !watch.on_read => {
                let bits =
                    |bytes| watch.value.holding(bytes, &self.types).bytes().map(<[u8]>::to_vec);
                bits(old) != bits(&touch.new)
            }
            _ => true,
        }
    }

    /// The watched bytes of main memory that have changed since the last stage.
    fn changes_by_ppu(&mut self, cell: &mut Cell<'_>) -> Vec<Reason<'static>> {
        let mut reasons = Vec::new();
        for (&number, point) in &mut self.points.all {
            if let Kind::Watch(watch) = &mut point.kind
                && watch.space == Space::Main
                && let (Some(old), new) = watch.look(cell, None)
                && old != new
                && watch.on_write
                && point.is_enabled
                && point.condition.is_none()
                && point.only == Restriction::default()
            {
                point.hits += 1;
                match point.ignored.checked_sub(1) {
                    Some(left) => point.ignored = left,
                    None => reasons.push(Reason::Touched(
                        number,
                        Touch { old: Some(old), new, transfer: None },
                    )),
                }
            }
        }
        reasons
    }
}
