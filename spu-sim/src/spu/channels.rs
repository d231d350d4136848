//! Channel instructions: what each asks of the timeline, and what it does with the answer.

use spu_isa::channel::*;
use spu_isa::{Instruction, Opcode, Quad};

use super::{Outcome, Spu, TagQuery};
use crate::core::instruction_address;
use crate::fault::{FaultKind, Site};
use crate::mfc::{Parameters, Port, TAGS};
use crate::request::{Answer, Request, TagMode};

/// What Sony's `spu_printf` writes to the interrupt mailbox.
const PRINTF_EVENT: u32 = 0x0100_0000;

impl Spu {
    pub(super) fn channel<P: Port>(
        &mut self,
        instruction: Instruction,
        site: Site,
        port: &mut P,
    ) -> Outcome {
        let channel = instruction.imm as u8;
        let direction = match instruction.opcode {
            Opcode::Bisled => return Ok((Request::Count(RD_EVENT_STAT), None)),
            Opcode::Rchcnt => return Ok((Request::Count(channel), None)),
            Opcode::Rdch => Direction::Read,
            _ => Direction::Write,
        };
        let cause = match describe(channel) {
            Some((_, Direction::Read)) if direction == Direction::Read => {
                return Ok(self.read(channel));
            }
            Some((_, Direction::Write)) if direction == Direction::Write => {
                return self.write(channel, self.core.state.preferred(instruction.rt), site, port);
            }
            Some((name, _)) => {
                format!("`{}` cannot be used on {name}", instruction.opcode.mnemonic())
            }
            None => format!("there is no channel {channel}"),
        };
        Err(self.fault(
            FaultKind::InvalidInstruction,
            site,
            cause,
            "check the channel's number and direction",
        ))
    }

    fn read(&self, channel: u8) -> (Request, Option<u32>) {
        match channel {
            RD_TAG_MASK | RD_MACH_STAT | RD_SRR0 => (Request::Nothing, Some(0)),
            RD_TAG_STAT => (Request::Read(channel), self.certain_tag_status()),
            _ => (Request::Read(channel), None),
        }
    }

    /// The status is the whole mask if the wait is for all of it, or if none of it is busy.
    fn certain_tag_status(&self) -> Option<u32> {
        let TagQuery { mask, mode, .. } =
            self.session.tag_query.filter(|_| !self.session.lists_stall)?;
        let whole = match mode {
            TagMode::All => true,
            TagMode::Any => mask.is_power_of_two() || mask != 0 && !self.mfc.is_busy(mask),
            TagMode::Immediate => !self.mfc.is_busy(mask),
        };
        whole.then_some(mask)
    }

    fn write<P: Port>(&mut self, channel: u8, value: u32, site: Site, port: &mut P) -> Outcome {
        let request = match channel {
            MFC_CMD => self.issue(value, site, port)?,
            WR_TAG_UPDATE => {
                let Some(&mode) =
                    [TagMode::Immediate, TagMode::Any, TagMode::All].get(value as usize)
                else {
                    let help =
                        "write 0 (immediate), 1 (any) or 2 (all); the mask goes to MFC_WrTagMask";
                    return Err(self.fault(
                        FaultKind::DmaTag,
                        site,
                        format!("{value} is no tag update mode"),
                        help,
                    ));
                };
                let mask = self.core.state.latches.get(WR_TAG_MASK);
                self.session.tag_query = Some(TagQuery { mask, mode, before: self.mfc.next_id() });
                Request::TagUpdate { mask, mode }
            }
            WR_LIST_STALL_ACK if value >= TAGS.into() => {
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
            WR_LIST_STALL_ACK => return Ok((Request::StalledLists(value as u8), None)),
            WR_SRR0 => {
                self.core.srr0 = instruction_address(value);
                Request::Nothing
            }
            WR_OUT_INTR_MBOX if value == PRINTF_EVENT => {
                Request::Printed(self.print_block(self.session.last_mail, site)?)
            }
            _ => Request::Write(channel, value),
        };
        Ok((request, Some(0)))
    }

    fn issue<P: Port>(
        &mut self,
        command: u32,
        site: Site,
        port: &mut P,
    ) -> Result<Request, Box<crate::Fault>> {
        let latches = &mut self.core.state.latches;
        let [ls, high_address, low_address, size, tag] =
            [MFC_LSA, MFC_EAH, MFC_EAL, MFC_SIZE, MFC_TAG_ID].map(|channel| latches.get(channel));
        // A command that does not write the high half of its address has 0 there.
        latches.set(MFC_EAH, 0);
        let (mfc, mut context) = self.split(port);
        let command = mfc.issue(
            &Parameters { ls, high_address, low_address, size, tag, command, site },
            &mut context,
        )?;
        self.session.lists_stall |= command.stalls;
        Ok(Request::Issue(command))
    }

    pub(super) fn complete<P: Port>(
        &mut self,
        instruction: Instruction,
        answer: Answer,
        port: &mut P,
    ) {
        let channel = instruction.imm as u8;
        let query = self.session.tag_query;
        let (mfc, mut context) = self.split(port);
        for &(id, tag) in &answer.stalled {
            mfc.retire_stalled(id, tag, &mut context);
        }
        let value = match (instruction.opcode, channel) {
            (Opcode::Bisled, _) => return self.core.finish_bisled(&instruction, answer.value != 0),
            (Opcode::Wrch, WR_LIST_STALL_ACK) => return self.session.acknowledged = answer.stalled,
            (Opcode::Wrch, WR_OUT_MBOX) => {
                return self.session.last_mail = self.core.state.preferred(instruction.rt);
            }
            (Opcode::Wrch, _) => return,
            (Opcode::Rdch, RD_TAG_STAT) => {
                mfc.retire_tags(answer.value, query.map_or(0, |query| query.before), &mut context);
                self.session.tag_query = None;
                answer.value
            }
            (Opcode::Rdch, RD_ATOMIC_STAT) => {
                mfc.retire_atomic(&mut context);
                answer.value
            }
            (Opcode::Rdch, RD_TAG_MASK) => self.core.state.latches.get(WR_TAG_MASK),
            (Opcode::Rdch, RD_MACH_STAT) => self.core.interrupts_enabled.into(),
            (Opcode::Rdch, RD_SRR0) => self.core.srr0,
            _ => answer.value,
        };
        self.core.state.set(instruction.rt, Quad::from_preferred(value));
    }
}
