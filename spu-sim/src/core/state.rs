//! What instructions read and write.

use spu_isa::checks::BlockCheck;
use spu_isa::semantics::Fpscr;
use spu_isa::{Instruction, LOCAL_STORE_SIZE, Quad, Tag};

use super::instruction_address;
use super::local_store::LocalStore;
use super::marks::Marker;
use super::shadow::Shadow;
use crate::fault::{Fault, Site};

/// Why an instruction could not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trap {
    /// A load from this address met a transfer in flight.
    Load(u32),
    /// A store to this address did.
    Store(u32),
    /// Fetching the instruction did.
    Fetch,
    /// A store would change the guarded byte at this address.
    Guarded(u32),
    /// The memory checker has a fault.
    Checker,
    Halt,
    Invalid,
    StackOverflow,
}

/// The channels that only hold a value for a later command: `MFC_LSA` to `MFC_WrTagMask`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Latches(pub(super) [u32; 8]);

impl Latches {
    /// Whether a write to the channel never does more than that. A new tag mask may meet a request.
    pub fn is_parameter(channel: u8) -> bool {
        use spu_isa::channel::{MFC_LSA, MFC_TAG_ID};
        matches!(channel, MFC_LSA..=MFC_TAG_ID)
    }

    pub fn get(&self, channel: u8) -> u32 {
        self.0[usize::from(channel % 8)]
    }

    #[inline(always)]
    pub fn set(&mut self, channel: u8, value: u32) {
        self.0[usize::from(channel % 8)] = value;
    }
}

/// The branch hint in force.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Hint {
    /// The branch and its target.
    pub addresses: Option<(u32, u32)>,
    /// It replaced an equal hint, so its target was already fetched.
    pub repeated: bool,
}

impl Hint {
    /// Puts another in force.
    #[inline(always)]
    pub fn replace(&mut self, branch: u32, target: u32) {
        let addresses = Some((instruction_address(branch), instruction_address(target)));
        *self = Hint { addresses, repeated: addresses == self.addresses };
    }
}

/// The stack runs from `limit` to the top of the local store.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Stack {
    pub limit: u32,
    pub checked: bool,
    /// The program has pointed `$1` into the stack. Until then it is an ordinary register.
    pub in_use: bool,
}

impl Stack {
    #[inline(always)]
    pub fn contains(&self, pointer: u32) -> bool {
        (self.limit..=LOCAL_STORE_SIZE).contains(&pointer)
    }
}

pub(crate) struct State {
    /// 128 registers, and then their tags.
    pub registers: [Quad; 256],
    pub fpscr: Fpscr,
    pub store: Box<LocalStore>,
    pub latches: Latches,
    pub stack: Stack,
    pub shadow: Shadow,
    /// Present for a program that has zones or counters.
    pub(super) marker: Option<Box<Marker>>,
    /// What goes with [`Trap::Checker`].
    pub fault: Option<Box<Fault>>,
    /// For each word from address 0, whether the image has a source line for it.
    pub(super) has_line: Vec<bool>,
    pub(super) hint: Hint,
    /// Set by a handler that stops its block; `None` if it stopped because it changed code.
    pub(super) trap: Option<Trap>,
}

impl State {
    pub(super) fn new() -> State {
        State {
            registers: [Quad::ZERO; 256],
            fpscr: Fpscr::default(),
            store: bytemuck::zeroed_box(),
            latches: Latches::default(),
            stack: Stack::default(),
            shadow: Shadow::default(),
            marker: None,
            fault: None,
            has_line: Vec::new(),
            hint: Hint::default(),
            trap: None,
        }
    }

    /// Clears everything but the local store.
    pub(super) fn reset(&mut self, stack: Stack) {
        self.registers.fill(Quad::ZERO);
        (self.fpscr, self.latches, self.hint) = Default::default();
        self.stack = stack;
    }

    #[inline(always)]
    pub fn register(&self, number: u8) -> Quad {
        self.registers[usize::from(number)]
    }

    #[inline(always)]
    pub fn preferred(&self, number: u8) -> u32 {
        self.register(number).preferred()
    }

    #[inline(always)]
    pub fn set(&mut self, number: u8, value: Quad) {
        self.registers[usize::from(number)] = value;
    }

    #[inline(always)]
    pub(super) fn tag(&self, register: u8) -> Tag {
        bytemuck::cast(self.register(register | 128))
    }

    #[inline(always)]
    pub(super) fn set_tag(&mut self, register: u8, tag: Tag) {
        self.set(register | 128, bytemuck::cast(tag));
    }

    /// The checks of the instructions from `start` on, in the order in which they run.
    pub(super) fn checks_of(&self, start: u32, instructions: &[Instruction]) -> Vec<BlockCheck> {
        let mut checks = self.shadow.checks_of(start, instructions);
        if let Some(marker) = &self.marker {
            marker.add_checks(start, instructions, &mut checks);
        }
        checks
    }

    /// Stops the block with a fault of the memory checker's.
    #[cold]
    pub(super) fn fail(&mut self, fault: Box<Fault>) -> bool {
        self.trap = Some(Trap::Checker);
        self.fault = Some(fault);
        false
    }

    /// Finds the user's code behind the instruction at `pc`. Library code has no source lines, so
    /// from there this follows the link register, and then the stack's back chain.
    pub fn site(&self, pc: u32) -> Site {
        const DEEPEST: usize = 16;
        let has_line = |&pc: &u32| self.has_line.get(pc as usize / 4) == Some(&true);
        let store = &self.store;
        let frames = std::iter::successors(Some(self.preferred(1)), |&frame| {
            Some(store.word(frame)).filter(|&caller| caller > frame)
        });
        let saved_links =
            frames.skip(1).take(DEEPEST).map(|frame| store.word(frame.wrapping_add(16)));
        let calls =
            [self.preferred(0)].into_iter().chain(saved_links).map(|link| link.wrapping_sub(4));
        let user_pc = [pc].into_iter().chain(calls).find(has_line);
        Site { pc, user_pc: user_pc.unwrap_or(pc) }
    }
}
