//! Serves one SPU's request, or leaves it waiting.

use spu_isa::channel::{RD_DEC, RD_EVENT_STAT, RD_LIST_STALL_STAT, RD_TAG_STAT};

use super::{Mailbox, NEVER, Step, Timeline};
use crate::request::{Answer, Request};
use crate::stats::CycleClass;

impl Timeline {
    pub(super) fn try_request(&mut self, spu: usize) -> Option<Step> {
        let (now, slot) = (self.now, self.lanes.len() + spu);
        self.due[slot] = NEVER;
        self.lanes[spu].channels.catch_up(now, self.machine.clock.decrementer_tick.into());
        let mut answer = Answer::default();
        if !self.can_serve(spu) {
            let lane = &mut self.lanes[spu];
            let interruptible = lane.interruptible
                && matches!(lane.request, Some(Request::Read(_) | Request::Write(..)));
            if !interruptible || lane.channels.pending_events() == 0 {
                lane.blocked = true;
                if interruptible || matches!(lane.request, Some(Request::Read(RD_EVENT_STAT))) {
                    self.due[slot] = lane.channels.alarm();
                }
                return (self.due[spu] == NEVER && !lane.waits_for_others())
                    .then_some(Step::Deadlock(spu));
            }
            answer.interrupted = true;
        }
        self.end_wait(spu);
        match self.lanes[spu].request.take()? {
            Request::End => {
                self.lanes[spu].active = false;
                return Some(Step::Ended(spu));
            }
            _ if answer.interrupted => {}
            request => self.serve(spu, request, &mut answer),
        }
        answer.event_pending = self.lanes[spu].channels.pending_events() != 0;
        Some(Step::Served(spu, answer))
    }

    fn can_serve(&self, spu: usize) -> bool {
        let lane = &self.lanes[spu];
        match lane.request {
            Some(Request::Issue(_)) => lane.queue.room() > 0,
            // A status that is known is on its way, and that wait is the channel's own.
            Some(Request::Read(channel) | Request::Write(channel, _)) => {
                lane.channels.count(channel, NEVER, 0) > 0
            }
            Some(Request::Drain) => lane.queue.len() == 0 && self.atomics.due(spu) == NEVER,
            _ => true,
        }
    }

    /// Charges the time that the SPU has waited.
    pub(super) fn end_wait(&mut self, spu: usize) {
        let lane = &mut self.lanes[spu];
        lane.blocked = false;
        if lane.clock < self.now {
            let class = lane.wait_class();
            if let Some(trace) = &mut self.trace {
                trace.wait(spu, class, lane.clock..self.now, lane.site, lane.awaited_tags);
            }
            lane.pass(self.now, class);
        }
    }

    fn serve(&mut self, spu: usize, request: Request, answer: &mut Answer) {
        let (now, lane, machine) = (self.now, &mut self.lanes[spu], &self.machine);
        let tick = u64::from(machine.clock.decrementer_tick);
        match request {
            Request::Nothing | Request::Drain | Request::End => {}
            Request::Issue(command) => {
                match command.elements.first().filter(|_| command.action().bypasses_queue()) {
                    Some(line) => self.atomics.issue(
                        spu,
                        command.id,
                        command.action(),
                        line.ea,
                        now,
                        &mut self.bus,
                    ),
                    None => lane.queue.push(command, now, &self.bus),
                }
                self.send_lines(spu);
                self.schedule_mfc(spu);
            }
            Request::Resume(command) => {
                lane.queue.resume(command, now);
                self.schedule_mfc(spu);
            }
            Request::TagUpdate { mask, mode } => {
                (lane.channels.tag_query, lane.channels.tag_status, lane.awaited_tags) =
                    (Some((mask, mode)), None, mask);
                lane.channels.update_tag_status(
                    lane.queue.busy_tags(),
                    now + u64::from(machine.channel.tag_status),
                );
            }
            Request::Read(channel) => {
                let ready = match channel {
                    RD_TAG_STAT => lane.channels.tag_status.map_or(now, |(_, ready)| ready),
                    RD_DEC => now + u64::from(machine.channel.decrementer_read),
                    _ => now,
                };
                answer.value = lane.channels.read(channel, now, tick);
                if channel == RD_LIST_STALL_STAT {
                    let seen =
                        lane.queue.stalled().filter(|list| answer.value >> list.tag & 1 != 0);
                    answer.stalled = seen.map(|list| (list.id, list.tag)).collect();
                }
                lane.pass(ready, CycleClass::Channel);
            }
            Request::Count(channel) => {
                answer.value = lane.channels.count(channel, now, lane.queue.room())
            }
            Request::Write(channel, value) => lane.channels.write(channel, value, now, tick),
            Request::StalledLists(tag) => {
                answer.stalled = lane
                    .queue
                    .stalled()
                    .filter(|list| list.tag == tag)
                    .map(|list| (list.id, tag))
                    .collect();
            }
            Request::Printed(length) => {
                lane.pass(now + u64::from(machine.system.host_call), CycleClass::HostCall);
                self.exchange_mail(spu, Some(Mailbox::Plain), &[0, length]);
            }
            Request::Delay(cycles, class) => lane.pass(now + u64::from(cycles), class),
        }
    }
}
