//! How an SPU thread calls lv2, the PS3's kernel. A call's first argument is a word of plain mail. The call
//! itself is a `stop` or a word of interrupt mail, and any answer is inbound mail.

pub(crate) const YIELD: u16 = 0x100;
pub(crate) const EXIT_GROUP: u16 = 0x101;
pub(crate) const EXIT_THREAD: u16 = 0x102;
pub(crate) const RECEIVE_EVENT: u16 = 0x110;
pub(crate) const TRY_RECEIVE_EVENT: u16 = 0x111;

/// The interrupt mail of `spu_printf`: an event on port 1.
pub(crate) const PRINTF_EVENT: u32 = 0x0100_0000;

pub(crate) const OK: u32 = 0;
pub(crate) const EINVAL: u32 = 0x8001_0002;
pub(crate) const ESRCH: u32 = 0x8001_0005;
pub(crate) const EBUSY: u32 = 0x8001_000A;
pub(crate) const ENOTCONN: u32 = 0x8001_0016;

/// What a word of plain mail and then one of interrupt mail ask of lv2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelCall {
    /// To queue an event.
    SendEvent {
        /// 0 to 63.
        port: u8,
        /// The first has 24 bits.
        data: [u32; 2],
        /// The thread waits for the result, as it does unless it *throws* the event.
        is_answered: bool,
    },
    /// To set a bit of an event flag.
    SetFlagBit {
        /// The flag's id.
        flag: u32,
        /// The bit's number.
        bit: u32,
        /// The thread waits for the result, as it does unless it is *impatient*.
        is_answered: bool,
    },
}

impl KernelCall {
    pub(crate) fn decode(plain: u32, interrupt: u32) -> Option<KernelCall> {
        let code = (interrupt >> 24) as u8;
        let low = interrupt & 0xFF_FFFF;
        let is_answered = code & 64 == 0;
        match code {
            0..128 => {
                Some(KernelCall::SendEvent { port: code % 64, data: [low, plain], is_answered })
            }
            128 | 192 => Some(KernelCall::SetFlagBit { flag: plain, bit: low, is_answered }),
            _ => None,
        }
    }

    /// Whether the thread reads a word of inbound mail as the result.
    pub fn is_answered(self) -> bool {
        let (KernelCall::SendEvent { is_answered, .. }
        | KernelCall::SetFlagBit { is_answered, .. }) = self;
        is_answered
    }
}
