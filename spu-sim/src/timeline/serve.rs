//! Serves one SPU's request, or leaves it waiting.

use spu_isa::channel::{MFC_CMD, RD_DEC, RD_EVENT_STAT, RD_LIST_STALL_STAT, RD_TAG_STAT};

use super::{Hold, Mailbox, NEVER, Step, Timeline, events};
use crate::mfc::Command;
use crate::profile::Bound;
use crate::request::{Answer, IdleTags, Request, TagMode, TagQuery};
use crate::stats::CycleClass;

impl Timeline {
    pub(super) fn try_request(&mut self, spu: usize, answer: &mut Answer) -> Option<Step> {
        let now = self.now;
        self.requests.set(spu, NEVER);
        self.lanes[spu].channels.catch_up(now);
        if self.lanes[spu].marks.is_some() {
            self.settle_marks(spu);
        }
        if matches!(self.lanes[spu].request, Some(Request::Idle(_))) && self.try_parking(spu) {
            return None;
        }
        if !self.can_serve(spu) {
            let lane = &mut self.lanes[spu];
            let interruptible = lane.interruptible
                && lane.hold.is_none()
                && matches!(
                    lane.request,
                    Some(Request::Read(_) | Request::Write(..) | Request::Room)
                );
            if !interruptible || !lane.channels.events.count() {
                lane.blocked = true;
                if interruptible || matches!(lane.request, Some(Request::Read(RD_EVENT_STAT))) {
                    self.requests.set(spu, lane.channels.alarm());
                }
                return (self.mfcs.of(spu) == NEVER && !lane.waits_for_others())
                    .then_some(Step::Deadlock(spu));
            }
            answer.interrupted = true;
        }
        self.end_wait(spu);
        match self.lanes[spu].request.take()? {
            Request::End => {
                self.finish(spu);
                return Some(Step::Ended(spu));
            }
            _ if answer.interrupted => {}
            request => self.serve(spu, request, answer),
        }
        answer.event_pending = self.lanes[spu].channels.events.count();
        Some(Step::Served(spu))
    }

    fn can_serve(&self, spu: usize) -> bool {
        let lane = &self.lanes[spu];
        match lane.request {
            _ if lane.hold.is_some() => false,
            Some(Request::Room | Request::Issue(_)) => lane.queue.room() > 0,
            // A status that is known is on its way, and that wait is the channel's own.
            Some(Request::Read(channel) | Request::Write(channel, _)) => {
                lane.channels.count(channel, NEVER, 0) > 0
            }
            Some(Request::Drain) => lane.queue.len() == 0 && self.atomics.due(spu) == NEVER,
            _ => true,
        }
    }

    /// Charges the time that the SPU has waited.
    #[inline(always)]
    pub(super) fn end_wait(&mut self, spu: usize) {
        self.lanes[spu].blocked = false;
        if self.lanes[spu].clock < self.now {
            self.charge_wait(spu);
        }
    }

    fn charge_wait(&mut self, spu: usize) {
        let lane = &mut self.lanes[spu];
        let class = lane.wait_class();
        if let Some(trace) = &mut self.trace {
            trace.wait(spu, class, lane.clock..self.now, lane.site, lane.awaited_tags);
        }
        if let Some(profile) = &mut self.profile {
            profile.blocked(spu, lane.site, class, self.now - lane.clock);
        }
        lane.pass(self.now, class);
    }

    /// Charges the time that serving the SPU's request takes.
    #[inline]
    fn delay(&mut self, spu: usize, until: u64, class: CycleClass) {
        let lane = &mut self.lanes[spu];
        if let Some(profile) = &mut self.profile {
            profile.delayed(spu, lane.site, class, until.saturating_sub(lane.clock));
        }
        lane.pass(until, class);
    }

    /// Tells the profile, if there is one, that the SPU has polled a channel.
    pub(super) fn note_poll(&mut self, spu: usize, channel: u8, in_vain: bool) {
        let (lane, Some(profile)) = (&self.lanes[spu], &mut self.profile) else { return };
        let tags = match channel {
            RD_TAG_STAT => lane.awaited_tags,
            MFC_CMD | RD_LIST_STALL_STAT => u32::MAX,
            _ => 0,
        };
        let cause = in_vain.then(|| match lane.queue.oldest(tags) {
            Some(oldest) if self.now < oldest.first_line(&self.bus).end => Bound::DmaLatency,
            Some(_) => Bound::DmaBandwidth,
            None if tags != 0 => Bound::DmaLatency,
            None => Bound::Synchronisation,
        });
        profile.polled(spu, lane.site, cause, &lane.stats);
    }

    fn serve(&mut self, spu: usize, request: Request, answer: &mut Answer) {
        let now = self.now;
        let lane = &mut self.lanes[spu];
        let machine = &self.machine;
        match request {
            Request::Nothing | Request::Room | Request::Drain | Request::End => {}
            Request::Idle(_) => unreachable!("it has been made a poll"),
            Request::TagWait { .. } => unreachable!("it has been made a read"),
            Request::Issue(command) => {
                let mut sent = 0;
                let Command { id, kind, .. } = command;
                match command.elements.first().filter(|_| kind.action.bypasses_queue()) {
                    Some(line) => {
                        self.atomics.issue(spu, id, kind.action, line.ea, now, &mut self.bus)
                    }
                    None => sent = lane.queue.push_and_send(spu, command, now, &mut self.bus),
                }
                self.send_lines(spu, sent);
                self.schedule_mfc(spu);
            }
            Request::Transferred { ids, bytes } => {
                lane.stats.transfers += ids.end - ids.start;
                lane.stats.bytes += bytes;
            }
            Request::Resume(command) => {
                lane.queue.resume(*command, now);
                self.schedule_mfc(spu);
            }
            Request::TagUpdate(query) => self.request_tag_status(spu, query, now),
            Request::TagMask { mask, before } => {
                let Some(query) = &mut lane.channels.tag_query else { return };
                query.mask = mask;
                query.before = before;
                lane.awaited_tags = mask;
                let ready = now + u64::from(machine.channel.tag_status);
                lane.channels.update_tag_status(lane.queue.busy_tags(), ready);
            }
            Request::Read(channel) => self.serve_read(spu, channel, answer),
            Request::Count(channel) => self.serve_count(spu, channel, answer),
            Request::Write(channel, value) => lane.channels.write(channel, value, now),
            Request::StalledLists(tag) => {
                answer.stalled = lane
                    .queue
                    .stalled()
                    .filter(|list| list.tag == tag)
                    .map(|list| (list.id, tag))
                    .collect();
            }
            Request::Printed(length) => {
                self.delay(spu, now + u64::from(machine.system.host_call), CycleClass::HostCall);
                self.lanes[spu].channels.collect(Mailbox::Interrupt);
                let is_heard = self.lanes[spu].channels.reads_its_mail();
                let reply: &[u32] = if is_heard { &[0, length] } else { &[] };
                self.exchange_mail(spu, Some(Mailbox::Plain), reply);
            }
            Request::Stop(code) => lane.hold = Some(Hold::Stopped(code)),
            Request::Delay(cycles, class) => self.delay(spu, now + u64::from(cycles), class),
        }
    }

    /// Takes a request that is made at the cycle `asked`. The SPU issues no command until then.
    #[inline]
    pub(super) fn request_tag_status(&mut self, spu: usize, query: TagQuery, asked: u64) {
        let lane = &mut self.lanes[spu];
        lane.channels.tag_query = Some(query);
        lane.awaited_tags = query.mask;
        lane.asked_for_tags = asked;
        lane.polls_tags = query.mode == TagMode::Immediate;
        let ready = asked + u64::from(self.machine.channel.tag_status);
        lane.channels.update_tag_status(lane.queue.busy_tags(), ready);
        if let Some(profile) = &mut self.profile {
            profile.tag_status_requested(spu, ready);
        }
    }

    fn serve_read(&mut self, spu: usize, channel: u8, answer: &mut Answer) {
        let now = self.now;
        let lane = &mut self.lanes[spu];
        let mut ready = now;
        match (channel, lane.channels.tag_status) {
            (RD_TAG_STAT, Some(status)) => {
                ready = status.ready.max(now);
                answer.shown = status.idle;
                answer.query = Some(status.query);
                answer.request_remains = lane.channels.tag_query.is_some();
                if let Some(profile) = &mut self.profile {
                    profile.tag_status_read(spu, now..ready);
                }
            }
            (RD_DEC, _) => ready += u64::from(self.machine.channel.decrementer_read),
            (RD_LIST_STALL_STAT, _) => lane.show_stalls(answer),
            (RD_EVENT_STAT, _) => {
                if lane.channels.events.status() & events::TAG_STATUS != 0 {
                    lane.show_tag_status(answer);
                }
                if lane.channels.events.status() & events::LIST_STALL != 0 {
                    lane.show_stalls(answer);
                }
            }
            _ => {}
        }
        if channel != RD_TAG_STAT {
            answer.idle_tags = !lane.queue.busy_tags();
        }
        answer.value = lane.channels.read(channel, now);
        let missing = lane.awaited_tags & !answer.value;
        let polls = channel == RD_TAG_STAT && lane.polls_tags;
        self.delay(spu, ready, CycleClass::Channel);
        if polls {
            self.note_poll(spu, channel, missing != 0);
        }
    }

    fn serve_count(&mut self, spu: usize, channel: u8, answer: &mut Answer) {
        let lane = &self.lanes[spu];
        answer.value = lane.count(channel, self.now);
        answer.idle_tags = !lane.queue.busy_tags();
        match channel {
            _ if answer.value == 0 => {}
            MFC_CMD if lane.queue.len() == 0 => {
                answer.shown = IdleTags { mask: u32::MAX, before: u64::MAX };
            }
            RD_TAG_STAT => lane.show_tag_status(answer),
            RD_LIST_STALL_STAT => lane.show_stalls(answer),
            RD_EVENT_STAT if lane.channels.events.mask() == events::TAG_STATUS => {
                lane.show_tag_status(answer);
            }
            _ => {}
        }
        self.note_poll(spu, channel, answer.value == 0);
    }
}
