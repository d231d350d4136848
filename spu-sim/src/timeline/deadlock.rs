//! Words a wait that can never end.

use spu_isa::channel::*;

use super::lane::Lane;
use super::{Hold, events};
use crate::lv2;
use crate::mfc::tags_of;
use crate::request::{Request, TagMode, TagQuery};
use crate::work::Feeder;

/// The channels that the PPU can feed, each with its event and the flag of `spu run` that does so.
const FED_CHANNELS: [(u8, u32, &str); 3] = [
    (RD_IN_MBOX, events::INBOUND_MAIL, "--mail WORD"),
    (RD_SIG_NOTIFY_1, events::SIGNALS[0], "--signal 1=WORD"),
    (RD_SIG_NOTIFY_2, events::SIGNALS[1], "--signal 2=WORD"),
];

impl Lane {
    /// Why the wait of the SPU with this number can never end, and the fix.
    pub fn explain_deadlock(&self, spu: usize) -> (String, String) {
        let (cause, help) = match self.hold {
            Some(hold) => explain_hold(hold),
            None => self.explain_request(),
        };
        let fed = FED_CHANNELS.iter().filter(|&&(channel, event, _)| self.heeds(channel, event));
        let flags: Vec<String> = fed.map(|(_, _, flag)| format!("`{flag}`")).collect();
        if self.feeder != Feeder::Launch || flags.is_empty() {
            return (cause, help.into());
        }
        let flags = flags.join(" or ");
        (cause, format!("feed it with {flags}, adding `@{spu}` for this SPU alone; or {help}"))
    }

    /// Whether its wait is for this empty channel, or for that channel's event.
    fn heeds(&self, channel: u8, event: u32) -> bool {
        let is_enabled = self.channels.events.mask() & event != 0;
        match &self.request {
            Some(Request::Read(read)) => {
                *read == channel || is_enabled && (*read == RD_EVENT_STAT || self.interruptible)
            }
            Some(Request::Idle(idle)) => is_enabled || idle.answers.contains(&(channel, 0)),
            _ => false,
        }
    }

    fn explain_request(&self) -> (String, &'static str) {
        let stalled = self.queue.stalled().fold(0, |tags, command| tags | 1 << command.tag);
        let (cause, help) = match (&self.request, self.channels.tag_query) {
            (Some(Request::Idle(idle)), _) => {
                let name = describe(idle.channel).map_or("an unassigned channel", |(name, _)| name);
                let cause = format!("it polls {name} in a loop, and nothing will end that");
                return (cause, "check what should change the channel's count, and that it runs");
            }
            (Some(Request::Read(RD_TAG_STAT)), None) => (
                "the tag status is read without having been requested",
                "write MFC_WrTagUpdate before each read, as `mfc_read_tag_status_all` does",
            ),
            (
                Some(Request::Read(RD_TAG_STAT)),
                Some(TagQuery { mask: 0, mode: TagMode::Any, .. }),
            ) => ("it waits for any tag of an empty mask", "write the mask to MFC_WrTagMask first"),
            (
                Some(
                    Request::Read(RD_TAG_STAT) | Request::Room | Request::Issue(_) | Request::Drain,
                ),
                _,
            ) => {
                let tag = tags_of(stalled).next().unwrap_or(0);
                let cause =
                    format!("it waits for the MFC, where a list with tag {tag} has stalled");
                return (cause, "write the tag's number to MFC_WrListStallAck to resume the list");
            }
            (Some(Request::Read(RD_LIST_STALL_STAT)), _) => (
                "it waits for a list to stall, and none will",
                "set the notify bit on an element before the last, and acknowledge each stall",
            ),
            (Some(Request::Read(RD_ATOMIC_STAT)), _) => (
                "the atomic status is read with no atomic command pending",
                "read it once after each getllar, putllc or putlluc",
            ),
            (Some(Request::Read(RD_EVENT_STAT)), _) => (
                "it waits for an event that nothing will raise",
                "check the mask written to SPU_WrEventMask, and that the event has not been read already",
            ),
            (Some(Request::Read(RD_IN_MBOX)), _) => (
                "it waits for inbound mail that nothing will send",
                "check the channel's count before reading",
            ),
            (Some(Request::Read(_)), _) => (
                "it waits for a signal that no SPU will send",
                "check that the sender runs, and the address that it signals",
            ),
            _ => (
                "it waits for room in an outbound mailbox that nothing reads",
                "check the channel's count before writing",
            ),
        };
        (cause.into(), help)
    }
}

fn explain_hold(hold: Hold) -> (String, &'static str) {
    match hold {
        Hold::NotStarted => {
            ("the PPU waits, and has not started it".into(), "start it once it is loaded")
        }
        Hold::Stopped(lv2::RECEIVE_EVENT) => (
            "it waits to receive an event that the PPU does not send".into(),
            "send one to its queue before waiting for it",
        ),
        Hold::Stopped(code) => (
            format!("it has stopped with code {code:#x}, and the PPU does not resume it"),
            "resume it; to exit with status n, use `stop 0x2000 + n`",
        ),
        Hold::Suspended => {
            ("its group is suspended, and the PPU does not resume it".into(), "resume the group")
        }
    }
}
