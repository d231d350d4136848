//! Channel numbers and names.

/// Whether a channel is for `rdch` or `wrch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Read with `rdch`.
    Read,
    /// Written with `wrch`.
    Write,
}

macro_rules! channels {
    ($($number:literal $constant:ident $name:literal $direction:ident $doc:literal;)*) => {
        $(#[doc = concat!("`", $name, "`. ", $doc)] pub const $constant: u8 = $number;)*

        /// Every channel of the Cell: number, name and direction.
        pub const ALL: &[(u8, &str, Direction)] = &[$(($number, $name, Direction::$direction)),*];

        /// The name and direction of a channel, if it exists.
        pub const fn describe(number: u8) -> Option<(&'static str, Direction)> {
            match number {
                $($number => Some(($name, Direction::$direction)),)*
                _ => None,
            }
        }
    };
}

channels! {
    0  RD_EVENT_STAT      "SPU_RdEventStat"     Read  "Pending events that are enabled.";
    1  WR_EVENT_MASK      "SPU_WrEventMask"     Write "Enables events.";
    2  WR_EVENT_ACK       "SPU_WrEventAck"      Write "Clears pending events.";
    3  RD_SIG_NOTIFY_1    "SPU_RdSigNotify1"    Read  "Signal register 1.";
    4  RD_SIG_NOTIFY_2    "SPU_RdSigNotify2"    Read  "Signal register 2.";
    7  WR_DEC             "SPU_WrDec"           Write "Loads the decrementer.";
    8  RD_DEC             "SPU_RdDec"           Read  "The decrementer.";
    9  WR_MS_SYNC_REQ     "MFC_WrMSSyncReq"     Write "Requests multisource synchronisation.";
    11 RD_EVENT_MASK      "SPU_RdEventMask"     Read  "The enabled events.";
    12 RD_TAG_MASK        "MFC_RdTagMask"       Read  "The tag mask.";
    13 RD_MACH_STAT       "SPU_RdMachStat"      Read  "Bit 0: interrupts are enabled.";
    14 WR_SRR0            "SPU_WrSRR0"          Write "Sets the return address of an interrupt.";
    15 RD_SRR0            "SPU_RdSRR0"          Read  "The return address of an interrupt.";
    16 MFC_LSA            "MFC_LSA"             Write "A command's local-store address.";
    17 MFC_EAH            "MFC_EAH"             Write "The high half of a command's effective address.";
    18 MFC_EAL            "MFC_EAL"             Write "The low half of a command's effective address, or its list.";
    19 MFC_SIZE           "MFC_Size"            Write "A command's size.";
    20 MFC_TAG_ID         "MFC_TagID"           Write "A command's tag.";
    21 MFC_CMD            "MFC_Cmd"             Write "Issues a command.";
    22 WR_TAG_MASK        "MFC_WrTagMask"       Write "Selects the tags to wait for.";
    23 WR_TAG_UPDATE      "MFC_WrTagUpdate"     Write "Requests the tag status.";
    24 RD_TAG_STAT        "MFC_RdTagStat"       Read  "The requested tag status.";
    25 RD_LIST_STALL_STAT "MFC_RdListStallStat" Read  "Tags with a newly stalled list.";
    26 WR_LIST_STALL_ACK  "MFC_WrListStallAck"  Write "Resumes a tag's stalled lists.";
    27 RD_ATOMIC_STAT     "MFC_RdAtomicStat"    Read  "The status of an atomic command.";
    28 WR_OUT_MBOX        "SPU_WrOutMbox"       Write "The outbound mailbox.";
    29 RD_IN_MBOX         "SPU_RdInMbox"        Read  "The inbound mailbox.";
    30 WR_OUT_INTR_MBOX   "SPU_WrOutIntrMbox"   Write "The outbound mailbox that interrupts the PPU.";
    69 SET_BOOKMARK       "SPU_Set_Bkmk_Tag"    Write "A bookmark for the performance monitor, which a retail PS3 ignores.";
    70 MONITOR_START      "SPU_PM_Start_Ev"     Write "Starts the performance monitor, which a retail PS3 ignores.";
    71 MONITOR_STOP       "SPU_PM_Stop_Ev"      Write "Stops the performance monitor, which a retail PS3 ignores.";
}
