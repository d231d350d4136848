//! One SPU's events, and the count of `SPU_RdEventStat` that tells of them.

pub(super) const TAG_STATUS: u32 = 0x1;
pub(super) const LIST_STALL: u32 = 0x2;
pub(super) const QUEUE_ROOM: u32 = 0x8;
pub(super) const INBOUND_MAIL: u32 = 0x10;
pub(super) const DECREMENTER: u32 = 0x20;
pub(super) const INTERRUPT_MAILBOX_ROOM: u32 = 0x40;
pub(super) const MAILBOX_ROOM: u32 = 0x80;
pub(super) const SIGNALS: [u32; 2] = [0x200, 0x100];
pub(super) const RESERVATION_LOST: u32 = 0x400;
pub(super) const MULTISOURCE_SYNC: u32 = 0x1000;

#[derive(Default)]
pub(super) struct Events {
    pending: u32,
    mask: u32,
    /// The count is a latch that only a read clears, so a read may find no event left.
    count: bool,
}

impl Events {
    /// Whether a read would not block. Interrupts and `bisled` follow this too.
    pub fn count(&self) -> bool {
        self.count
    }

    pub fn mask(&self) -> u32 {
        self.mask
    }

    /// The pending events that are enabled.
    pub fn status(&self) -> u32 {
        self.pending & self.mask
    }

    pub fn raise(&mut self, events: u32) {
        self.pending |= events;
        self.count |= events & self.mask != 0;
    }

    pub fn read(&mut self) -> u32 {
        self.count = false;
        self.status()
    }

    pub fn set_mask(&mut self, mask: u32) {
        self.mask = mask;
        self.count |= self.status() != 0;
    }

    /// Enabled events that are left over set the count again, so that a handler loses none.
    pub fn acknowledge(&mut self, events: u32) {
        self.pending &= !events;
        self.count |= self.status() != 0;
    }
}
