//! Channel instructions: what each asks of the timeline, and what it does with the answer.

use spu_isa::channel::*;
use spu_isa::{Instruction, Opcode, Quad};

use super::{Asked, FollowUp, Outcome, Spu, TagRequests, ask};
use crate::core::ADDRESS_MASK;
use crate::core::instruction_address;
use crate::fault::{FaultKind, Site};
use crate::lv2::PRINTF_EVENT;
use crate::mfc::{Command, Parameters, Port, TAGS};
use crate::request::{Answer, IdleTags, Request, TagMode, TagQuery};

/// By what is written to `MFC_WrTagUpdate`.
const TAG_MODES: [TagMode; 3] = [TagMode::Immediate, TagMode::Any, TagMode::All];

impl Spu {
    /// Makes the `request` of a channel instruction. The three that DMA takes are served here.
    #[inline(always)]
    pub(super) fn channel<P: Port>(
        &mut self,
        instruction: Instruction,
        site: Site,
        port: &mut P,
        request: &mut Request,
    ) -> Asked {
        self.session.waiting = Some(instruction);
        let value = self.core.state.preferred(instruction.rt);
        match (instruction.opcode, instruction.imm as u8) {
            (Opcode::Wrch, MFC_CMD) if !self.core.interrupts_enabled => {
                *request = Request::Issue(self.issue(value, site, port)?.clone());
                Ok(Some(0))
            }
            (Opcode::Wrch, WR_TAG_UPDATE) if (value as usize) < TAG_MODES.len() => {
                *request = Request::TagUpdate(self.request_tag_status(TAG_MODES[value as usize]));
                Ok(Some(0))
            }
            (Opcode::Rdch, RD_TAG_STAT) => {
                *request = Request::Read(RD_TAG_STAT);
                Ok(self.certain_tag_status())
            }
            _ => ask(request, self.other_channel(instruction, site)),
        }
    }

    #[inline(never)]
    fn other_channel(&mut self, instruction: Instruction, site: Site) -> Outcome {
        let channel = instruction.imm as u8;
        let direction = match instruction.opcode {
            Opcode::Bisled => return Ok((self.poll(RD_EVENT_STAT), None)),
            Opcode::Rchcnt => return Ok((self.poll(channel), None)),
            Opcode::Rdch => Direction::Read,
            _ => Direction::Write,
        };
        let cause = match describe(channel) {
            Some((_, Direction::Read)) if direction == Direction::Read => {
                return Ok(self.read(channel));
            }
            Some((_, Direction::Write)) if direction == Direction::Write => {
                return self.write(channel, self.core.state.preferred(instruction.rt), site);
            }
            Some((name, _)) => {
                format!("`{}` cannot be used on {name}", instruction.opcode.mnemonic())
            }
            None => format!("there is no channel {channel}"),
        };
        if direction == Direction::Read && !self.mfc.checks() {
            self.core.state.set(instruction.rt, Quad::ZERO);
        }
        let help = "check the channel's number and direction";
        self.ignore(FaultKind::InvalidInstruction, site, cause, help)
    }

    fn poll(&mut self, channel: u8) -> Request {
        // A debugger must see every round of a loop.
        let idle = if self.moved.is_none() {
            self.session.idle.poll(channel, &mut self.core)
        } else {
            None
        };
        idle.map_or(Request::Count(channel), Request::Idle)
    }

    /// Ends an instruction that is a mistake, and that the hardware passes over in silence.
    fn ignore(&mut self, kind: FaultKind, site: Site, cause: String, help: &str) -> Outcome {
        if self.mfc.checks() {
            return Err(self.fault(kind, site, cause, help));
        }
        self.session.waiting = None;
        Ok((Request::Nothing, Some(0)))
    }

    fn read(&self, channel: u8) -> (Request, Option<u32>) {
        match channel {
            RD_TAG_MASK | RD_MACH_STAT | RD_SRR0 => (Request::Nothing, Some(0)),
            _ => (Request::Read(channel), None),
        }
    }

    /// The status is the whole mask if the wait is for all of it, or if none of it is busy.
    #[inline]
    fn certain_tag_status(&self) -> Option<u32> {
        let TagRequests::One(query) = self.session.tag_requests else { return None };
        let is_idle =
            || (query.mask != 0 || query.mode != TagMode::Any) && !self.mfc.is_busy(query.mask);
        (!self.session.lists_stall && (query.waits_for_all() || is_idle())).then_some(query.mask)
    }

    /// A write that [`Spu::channel`] has not served.
    fn write(&mut self, channel: u8, value: u32, site: Site) -> Outcome {
        let request = match channel {
            // An interrupt may come while the queue is full, and the command must not be issued twice.
            MFC_CMD => {
                self.session.follow_ups.push(FollowUp::Issue(value, site));
                Request::Room
            }
            WR_TAG_MASK => {
                self.set_tag_requests(TagRequests::Unknown);
                Request::TagMask { mask: value, before: self.mfc.next_id() }
            }
            WR_TAG_UPDATE => {
                let help =
                    "write 0 (immediate), 1 (any) or 2 (all); the mask goes to MFC_WrTagMask";
                let cause = format!("{value} is no tag update mode");
                return self.ignore(FaultKind::DmaTag, site, cause, help);
            }
            WR_LIST_STALL_ACK if value >= TAGS.into() && self.mfc.checks() => {
                let cause = format!(
                    "a stalled list of tag {value} is acknowledged, and tags go from 0 to 31"
                );
                return Err(self.fault(
                    FaultKind::DmaTag,
                    site,
                    cause,
                    "write the tag's number, not its bit in the mask",
                ));
            }
            WR_LIST_STALL_ACK => return Ok((Request::StalledLists(value as u8 % TAGS), None)),
            WR_SRR0 => {
                self.core.srr0 = instruction_address(value);
                Request::Nothing
            }
            SET_BOOKMARK | MONITOR_START | MONITOR_STOP => Request::Nothing,
            WR_OUT_INTR_MBOX if value == PRINTF_EVENT => match self.session.last_mail.take() {
                Some(block) => Request::Printed(self.print_block(block, site)?),
                None => Request::Write(channel, value),
            },
            _ => Request::Write(channel, value),
        };
        Ok((request, Some(0)))
    }

    #[inline(always)]
    fn request_tag_status(&mut self, mode: TagMode) -> TagQuery {
        let mask = self.core.state.latches.get(WR_TAG_MASK);
        let query = TagQuery { mask, mode, before: self.mfc.next_id() };
        self.session.requested_before = query.before;
        self.set_tag_requests(match self.session.tag_requests {
            TagRequests::None => TagRequests::One(query),
            _ => TagRequests::Unknown,
        });
        query
    }

    fn set_tag_requests(&mut self, requests: TagRequests) {
        self.session.tag_requests = requests;
        self.core.reports_tag_mask = !matches!(requests, TagRequests::None);
    }

    pub(super) fn issue<P: Port>(
        &mut self,
        command: u32,
        site: Site,
        port: &mut P,
    ) -> Result<&Command, Box<crate::Fault>> {
        let latches = &mut self.core.state.latches;
        let [ls, high_address, low_address, size, tag] =
            [MFC_LSA, MFC_EAH, MFC_EAL, MFC_SIZE, MFC_TAG_ID].map(|channel| latches.get(channel));
        // A command that does not write the high half of its address has 0 there.
        latches.set(MFC_EAH, 0);
        let (mfc, mut context) = self.split(port);
        let parameters = Parameters { ls, high_address, low_address, size, tag, command, site };
        let tag = mfc.issue(&parameters, &mut context)?;
        let command = self.mfc.latest(tag);
        if command.kind.list {
            self.core.state.check_list(low_address & ADDRESS_MASK, size & 0xFFFF, site)?;
        }
        let is_get = command.action().is_get();
        command
            .local_bytes()
            .try_for_each(|it| self.core.state.check_transfer(it, is_get, site))?;
        self.session.lists_stall |= command.stalls;
        Ok(command)
    }

    #[inline(always)]
    pub(super) fn complete<P: Port>(
        &mut self,
        instruction: Instruction,
        answer: &Answer,
        port: &mut P,
    ) {
        let channel = instruction.imm as u8;
        // A write tells the program nothing, but for the lists that it finds stalled.
        if instruction.opcode != Opcode::Wrch || channel == WR_LIST_STALL_ACK {
            self.retire(&instruction, answer, port);
        }
        let value = match (instruction.opcode, channel) {
            (Opcode::Bisled, _) => return self.core.finish_bisled(&instruction, answer.value != 0),
            (Opcode::Wrch, WR_LIST_STALL_ACK) => {
                let site = self.site(self.core.previous_pc());
                let lists = answer.stalled.iter().rev();
                let resumptions = lists.map(|&(id, tag)| FollowUp::Resume(id, tag, site));
                return self.session.follow_ups.extend(resumptions);
            }
            (Opcode::Wrch, WR_OUT_MBOX) => {
                return self.session.last_mail = Some(self.core.state.preferred(instruction.rt));
            }
            (Opcode::Wrch, _) => return,
            (Opcode::Rdch, RD_TAG_STAT) => {
                let remains = answer.request_remains;
                self.set_tag_requests(if remains {
                    TagRequests::Unknown
                } else {
                    TagRequests::None
                });
                answer.value
            }
            (Opcode::Rdch, RD_TAG_MASK) => self.core.state.latches.get(WR_TAG_MASK),
            (Opcode::Rdch, RD_MACH_STAT) => self.core.interrupts_enabled.into(),
            (Opcode::Rdch, RD_SRR0) => self.core.srr0,
            _ => answer.value,
        };
        self.core.state.set(instruction.rt, Quad::from_preferred(value));
    }

    /// Ends the transfers that an answer shows to be complete.
    fn retire<P: Port>(&mut self, instruction: &Instruction, answer: &Answer, port: &mut P) {
        let access = (instruction.opcode, instruction.imm as u8);
        let mut shown = answer.shown;
        if access == (Opcode::Rdch, RD_TAG_STAT) {
            // An answer that was certain has not come from the timeline, and has only its value.
            if let TagRequests::One(query) = self.session.tag_requests {
                shown = IdleTags { mask: answer.value, before: query.before };
            }
            self.session.read_old_status = shown.before < self.session.requested_before;
        }
        let is_open = answer.query.is_some_and(|query| !query.waits_for_all());
        if shown.mask != 0 && (is_open || instruction.opcode == Opcode::Rchcnt) {
            shown.mask = self.doubt(shown, instruction, answer, port);
        }
        let (mfc, mut context) = self.split(port);
        for &(id, tag) in &answer.stalled {
            mfc.retire_stalled(id, tag, &mut context);
        }
        if shown.mask != 0 {
            mfc.retire_tags(shown.mask, shown.before, &mut context);
        }
        match access {
            (Opcode::Rdch, RD_ATOMIC_STAT) => mfc.retire_atomic(true, &mut context),
            (Opcode::Rchcnt, RD_ATOMIC_STAT) if answer.value != 0 => {
                mfc.retire_atomic(false, &mut context)
            }
            _ => {}
        }
        // Without checks, a job that has waited for something else finds its data there, as on hardware.
        if answer.idle_tags != 0 && context.port.runs_ahead() && !mfc.checks() {
            mfc.retire_tags(answer.idle_tags, u64::MAX, &mut context);
        }
    }
}
