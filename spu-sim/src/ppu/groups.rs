//! lv2's thread groups, which start, wait and end together.

use super::threads::State;
use super::{Condition, Handle, Process, Result, Thread, refuse};
use crate::timeline::Hold;
use crate::work::Work;

/// Threads that lv2 serves: their outbound mail and their `stop` codes are calls of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadGroup(pub(super) Handle);

/// How a group has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupEnd {
    /// Each thread has exited by itself. [`Process::wait`] gives its status.
    AllExited,
    /// One has called `spu_thread_group_exit` with this status.
    GroupExit(u32),
    /// The PPU has [terminated](Process::terminate) it with this status.
    Terminated(u32),
}

#[derive(Default)]
pub(super) struct GroupState {
    pub threads: Vec<Thread>,
    is_started: bool,
    /// By the PPU.
    is_suspended: bool,
    early_end: Option<GroupEnd>,
}

impl Process<'_> {
    /// A group with no thread yet.
    pub fn create_group(&mut self) -> ThreadGroup {
        self.groups.push(GroupState::default());
        ThreadGroup(self.new_handle(self.groups.len() - 1))
    }

    /// As [`Process::load`], for a group that has not been started. Its threads find one another at
    /// `SPU_THREAD_BASE` in the order in which they are loaded.
    pub fn load_into(&mut self, group: ThreadGroup, spu: usize, work: Work) -> Result<Thread> {
        let index = self.unstarted(group, "add a thread to")?;
        let thread = self.load_thread(spu, work, Some(index))?;
        self.groups[index].threads.push(thread);
        Ok(thread)
    }

    /// Starts all of a group's threads in the same cycle.
    pub fn start_group(&mut self, group: ThreadGroup) -> Result<()> {
        self.pass(0)?;
        let index = self.unstarted(group, "start")?;
        self.groups[index].is_started = true;
        let spus: Vec<usize> = self.groups[index].threads.iter().map(|it| it.spu).collect();
        self.simulator.driver().form_group(&spus);
        for thread in &self.groups[index].threads {
            let state = &mut self.threads[thread.ticket.index()].state;
            if *state == State::Loaded {
                *state = State::Running;
            }
        }
        self.update_holds(index);
        Ok(())
    }

    /// Waits until all of a group's threads have ended.
    pub fn join(&mut self, group: ThreadGroup) -> Result<GroupEnd> {
        self.wait_for(Condition::Ended(group))?;
        Ok(self.groups[group.0.index].early_end.unwrap_or(GroupEnd::AllExited))
    }

    /// Ends those that have yet to end, where they stand.
    pub fn terminate(&mut self, group: ThreadGroup, status: u32) -> Result<()> {
        if self.is_met(Condition::Ended(group))? {
            return Ok(());
        }
        let group = &mut self.groups[group.0.index];
        group.early_end.get_or_insert(GroupEnd::Terminated(status));
        for thread in group.threads.clone() {
            self.force_exit(thread, status);
        }
        self.pass(0)
    }

    /// Keeps a group's threads from running, or lets them go on. Their transfers go on either way.
    pub fn suspend(&mut self, group: ThreadGroup, is_suspended: bool) -> Result<()> {
        self.access()?;
        let index = self.index(group.0, "group")?;
        self.groups[index].is_suspended = is_suspended;
        self.update_holds(index);
        Ok(())
    }

    fn unstarted(&self, group: ThreadGroup, action: &str) -> Result<usize> {
        let index = self.index(group.0, "group")?;
        if self.groups[index].is_started {
            return refuse(format!(
                "cannot {action} a group that has been started; make a new one"
            ));
        }
        Ok(index)
    }

    /// A group also waits while one of its threads does for an event.
    pub(super) fn update_holds(&mut self, index: usize) {
        let GroupState { threads, is_suspended, .. } = &self.groups[index];
        let is_receiving = |&thread: &Thread| self.state(thread).state == State::Receiving;
        let hold = (*is_suspended || threads.iter().any(is_receiving)).then_some(Hold::Suspended);
        let mut driver = self.simulator.driver();
        for &thread in threads {
            if self.state(thread).state == State::Running
                && driver.timeline.hold_of(thread.spu) != hold
            {
                driver.hold(thread.spu, hold);
            }
        }
    }

    pub(super) fn note_end(&mut self, thread: Thread, status: u32) {
        self.state_mut(thread).state = State::Ended(status);
        let Some(index) = self.state(thread).group else { return };
        if self.simulator.driver().has_ended_group(thread.spu) {
            self.groups[index].early_end.get_or_insert(GroupEnd::GroupExit(status));
        }
        self.update_holds(index);
    }
}
