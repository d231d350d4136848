//! What a front end may promise of the memory that a pointer reaches.

/// The memory that is reached through one pointer, and through those that are made from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// That of a function's parameter, or of a local that lasts as long, as with `restrict`. Its key is the call's
    /// [`Op::Token`](super::Op::Token). No byte that the call changes is reached through two
    /// parameters whose numbers differ.
    Parameter(u32),
    /// What a loop reaches through one pointer, as the optimiser has tested. Its key is the test's token.
    Tested {
        /// Of two whose numbers differ, neither stores a byte of the other's, and they do not both store
        /// to one quadword.
        number: Option<u32>,
        /// Whether every access that an iteration has is inside a static that no DMA can reach.
        is_inside: bool,
    },
    /// What a job gives all its instances alike. It shares no quadword with an instance, and its key
    /// means nothing.
    Common,
    /// One element of a stream. Its key is its index in the batch. Two instances are the same bytes
    /// only if they agree in size and index, and those of different sizes share no quadword. No transfer
    /// that its pointer was not given to is in flight there.
    Instance {
        /// In bytes.
        size: u32,
        /// Whether it is whole quadwords.
        is_aligned: bool,
        /// Whether all its bytes have values from the start.
        is_fetched: bool,
    },
}
