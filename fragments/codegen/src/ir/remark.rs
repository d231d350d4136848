//! What the optimiser says of a loop: what it has done, and why it has not done more.

use super::Line;

/// One fact about a loop. They are kept with the exit that goes round it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remark {
    /// A pass does so many iterations.
    Unrolled(u32),
    /// It does them side by side, in the lanes of vectors.
    Vectorised,
    /// It does the few iterations that an unrolled loop leaves.
    Leftover,
    /// It runs only until its faster version can.
    Fallback,
    /// It works on so many passes at once.
    Pipelined(u32),
    /// Why it is not vectorised, and where.
    NotVectorised(Obstacle, Line),
    /// Why it is not pipelined, and where.
    NotPipelined(Obstacle, Line),
}

impl Remark {
    /// Whether it says that another loop does most of the iterations.
    pub fn is_of_spare_loop(self) -> bool {
        matches!(self, Remark::Leftover | Remark::Fallback)
    }
}

/// What keeps a loop from being vectorised or pipelined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`text` says what each is")]
pub enum Obstacle {
    Call,
    Channel,
    Volatile,
    Local,
    Branch,
    Exit,
    Uncounted,
    FewTrips,
    TooLarge,
    Overlap,
    SharedQuadword,
    Recurrence,
    LateTest,
    Double,
    Cast,
    NoScalars,
    Shuffles,
    PipesFull,
}

impl Obstacle {
    /// What to tell the user.
    pub fn text(self) -> &'static str {
        match self {
            Obstacle::Call => "it makes a call that is not inlined",
            Obstacle::Channel => "it uses a channel, the FPSCR or inline assembly",
            Obstacle::Volatile => "it has a volatile access",
            Obstacle::Local => "one of its locals stays in memory",
            Obstacle::Branch => "it has a branch that did not become a select",
            Obstacle::Exit => "it has a second way out",
            Obstacle::Uncounted => "its end is not a counter's reaching a fixed limit",
            Obstacle::FewTrips => "it goes round too few times",
            Obstacle::TooLarge => "the code would grow too much",
            Obstacle::Overlap => {
                "a store may touch what another iteration uses; if it cannot, say so with `restrict`"
            }
            Obstacle::SharedQuadword => {
                "a store may share a quadword with what another iteration uses; align the elements to 16 bytes"
            }
            Obstacle::Recurrence => "each iteration waits for a value from the one before",
            Obstacle::LateTest => "whether it goes on is known only late in an iteration",
            Obstacle::Double => "double precision blocks both pipes",
            Obstacle::Cast => "it goes round with an integer that is cast to a pointer",
            Obstacle::NoScalars => "it has no arithmetic on 32-bit scalars to do in lanes",
            Obstacle::Shuffles => "moving values into lanes and out would cost what it saves",
            Obstacle::PipesFull => "a pipe is nearly always busy as it is",
        }
    }
}
