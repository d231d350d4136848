//! One SPU as its program sees it: a core and an MFC, joined by channels.
//!
//! An [`Spu`] has no clock. It turns its program into [`Entry`]s for the timeline, and takes an
//! [`Answer`] to each. Where the answer cannot depend on time it says so, and may run ahead.

mod channels;
mod printf;
mod services;

use std::sync::Arc;

use spu_isa::image::{DebugInfo, Image, Segment};
use spu_isa::{Instruction, Opcode, Quad};

pub(crate) use printf::MOST_TEXT;
pub use services::Stream;

use crate::batch::{Call, Services};
use crate::config::Config;
use crate::core::{ADDRESS_MASK, Core, Exit, Span, Stack, Trap};
use crate::engine::Engines;
use crate::fault::{Fault, FaultKind, Site};
use crate::mfc::{Command, Context, Latecomer, Mfc, Port};
use crate::request::{Answer, Entry, Request, TagMode};

/// How a program ended.
pub(crate) enum Ending {
    Exit(u32),
    /// It also ends the other SPUs.
    GroupExit(u32),
    Fault(Box<Fault>),
}

/// A tag status that has been requested and not yet read.
#[derive(Clone, Copy)]
struct TagQuery {
    mask: u32,
    mode: TagMode,
    /// It speaks of the commands with lower ids.
    before: u64,
}

/// What a program has told its channels.
#[derive(Default)]
struct Session {
    /// The instruction that waits for an answer.
    waiting: Option<Instruction>,
    tag_query: Option<TagQuery>,
    /// Acknowledged lists that have yet to be resumed.
    acknowledged: Vec<(u64, u8)>,
    /// A list has stalled or will, so a wait for its tag may never end.
    lists_stall: bool,
    last_mail: u32,
    heap_grows: bool,
}

pub(crate) struct Spu {
    pub core: Core,
    pub mfc: Mfc,
    image: Arc<Image>,
    resident: Option<Arc<Image>>,
    session: Session,
    host_call_cycles: u32,
    profiled: bool,
    services: Option<Arc<dyn Services>>,
    /// Text that the owner has yet to take.
    pub printed: Vec<(Stream, Vec<u8>)>,
    /// How many more bytes it may print, where the owner has to keep them all.
    pub text_room: usize,
    /// Set with the entry that ends the program.
    pub ending: Option<Ending>,
    /// Under a debugger, the commands whose data has moved.
    pub moved: Option<Vec<Command>>,
}

/// How a program starts.
pub(crate) struct Start<'a> {
    pub image: &'a Arc<Image>,
    /// Library code that is there besides, and whose entry is the one used.
    pub resident: Option<&'a Arc<Image>>,
    /// `$3` onwards.
    pub arguments: &'a [Quad],
    pub stack_limit: u32,
    pub heap_grows: bool,
}

/// The top of the stack holds a null back chain, and under it is one empty frame.
const FIRST_FRAME: u32 = 0x3_FFD0;

impl Spu {
    pub fn new(config: &Config, engines: &Engines) -> Spu {
        Spu {
            core: Core::new(config.machine.pipeline, engines),
            mfc: Mfc::new(config.check),
            image: Arc::default(),
            resident: None,
            session: Session::default(),
            host_call_cycles: config.machine.system.host_call,
            profiled: config.profile,
            services: None,
            printed: Vec::new(),
            text_room: usize::MAX,
            ending: None,
            moved: None,
        }
    }

    /// Loads a program. Nothing of the last one shows through.
    pub fn start(&mut self, start: &Start<'_>) {
        let same = Arc::ptr_eq(&self.image, start.image)
            && self.resident.as_ref().map(Arc::as_ptr) == start.resident.map(Arc::as_ptr);
        (self.image, self.resident) = (start.image.clone(), start.resident.cloned());
        let images = start.resident.into_iter().chain([start.image]);
        let segments: Vec<&Segment> = images.flat_map(|image| &image.segments).collect();
        self.mfc.reset(&mut self.core.state.store);
        self.core.state.store.reset(&segments, same);
        if !same {
            self.core.change_image(start.image, self.profiled);
        }

        let stack = Stack { limit: start.stack_limit, checked: self.mfc.checks(), in_use: false };
        self.core.reset(start.resident.unwrap_or(start.image).entry, stack);
        let room = FIRST_FRAME.saturating_sub(start.stack_limit);
        self.core.state.set(1, Quad::from_words([FIRST_FRAME, room, FIRST_FRAME, FIRST_FRAME]));
        (3..)
            .zip(start.arguments)
            .for_each(|(register, &value)| self.core.state.set(register, value));
        self.session = Session { heap_grows: start.heap_grows, ..Session::default() };
        self.printed.clear();
        self.ending = None;
    }

    /// Whether this is the image that it ran last.
    pub fn has_run(&self, image: &Arc<Image>) -> bool {
        Arc::ptr_eq(&self.image, image)
    }

    pub fn debug(&self) -> &DebugInfo {
        &self.image.debug
    }

    /// Runs for about `budget` cycles, or to the next request. The value, if any, is the answer that
    /// the timeline is sure to give.
    pub fn advance<P: Port>(&mut self, budget: u32, port: &mut P) -> (Entry, Option<u32>) {
        self.advance_by(|core| core.run(budget), port)
    }

    /// Whether its next entry goes on with a list, and runs no code.
    pub fn has_list_to_resume(&self) -> bool {
        !self.session.acknowledged.is_empty()
    }

    /// The same as [`Spu::advance`], with `run` to run the core.
    #[inline(always)]
    pub fn advance_by<P: Port>(
        &mut self,
        run: impl FnOnce(&mut Core) -> Exit,
        port: &mut P,
    ) -> (Entry, Option<u32>) {
        let (site, outcome) = if let Some((id, tag)) = self.session.acknowledged.pop() {
            let (mfc, mut context) = self.split(port);
            let resumed = mfc.resume(id, tag, &mut context);
            let request =
                resumed.map(|command| (command.map_or(Request::Nothing, Request::Resume), Some(0)));
            (self.site(self.core.previous_pc()), request)
        } else {
            match run(&mut self.core) {
                Exit::Paused => (self.site(self.core.pc), Ok((Request::Nothing, Some(0)))),
                Exit::Trap(trap) => (self.site(self.core.pc), Err(self.explain(trap))),
                Exit::External(instruction) => {
                    let site = self.site(self.core.previous_pc());
                    (site, self.external(instruction, site, port))
                }
            }
        };
        let (request, certain) = outcome.unwrap_or_else(|fault| self.end(Ending::Fault(fault)));
        let interruptible = self.core.interrupts_enabled;
        let entry =
            Entry { cost: std::mem::take(&mut self.core.cost), site, request, interruptible };
        (entry, certain.filter(|_| !interruptible))
    }

    /// Completes the instruction behind the last entry.
    pub fn answer<P: Port>(&mut self, answer: Answer, port: &mut P) {
        let event_pending = answer.event_pending;
        match self.session.waiting.take() {
            _ if answer.interrupted => self.core.pc = self.core.previous_pc(),
            Some(instruction) => self.complete(instruction, answer, port),
            None => {}
        }
        if event_pending && self.core.interrupts_enabled {
            self.core.interrupt();
        }
    }

    /// The MFC, and the rest of what its work takes.
    pub fn split<'a, P>(&'a mut self, port: &'a mut P) -> (&'a mut Mfc, Context<'a, P>) {
        (
            &mut self.mfc,
            Context {
                store: &mut self.core.state.store,
                port,
                debug: &self.image.debug,
                moved: self.moved.as_mut(),
            },
        )
    }

    fn external<P: Port>(&mut self, instruction: Instruction, site: Site, port: &mut P) -> Outcome {
        match instruction.opcode {
            Opcode::Stop => self.stop(instruction.imm as u16, site),
            Opcode::Stopd => self.stop(0x3FFF, site),
            _ => {
                self.session.waiting = Some(instruction);
                self.channel(instruction, site, port)
            }
        }
    }

    fn end(&mut self, ending: Ending) -> (Request, Option<u32>) {
        self.ending = Some(ending);
        (Request::End, None)
    }

    fn site(&self, pc: u32) -> Site {
        self.core.site(pc)
    }

    pub fn fault(
        &self,
        kind: FaultKind,
        site: Site,
        cause: impl Into<String>,
        help: &str,
    ) -> Box<Fault> {
        Fault::new(kind, site.place(self.debug()), cause, help)
    }

    /// The race of an access that the local store's watch refused.
    fn race(&self, late: Latecomer<'_>, span: Span, site: Site) -> Box<Fault> {
        self.mfc
            .race(late, span, site, self.debug())
            .expect("only a transfer in flight sets a watch")
    }

    fn explain(&mut self, trap: Trap) -> Box<Fault> {
        let (state, site) = (&self.core.state, self.site(self.core.pc));
        let byte = |address: u32| Span {
            start: address & ADDRESS_MASK,
            end: (address & ADDRESS_MASK) + 1,
        };
        let word = state.store.word(site.pc);
        let mnemonic = Instruction::decode(word).map(|instruction| instruction.opcode.mnemonic());
        match trap {
            Trap::Load(address) => self.race(Latecomer::Load, byte(address), site),
            Trap::Store(address) => self.race(Latecomer::Store, byte(address), site),
            Trap::Guarded(address) => {
                let services = self.services.clone().expect("only services set guards");
                services.refuse_store(&Call { spu: self, site }, address)
            }
            Trap::Fetch => self.race(Latecomer::Fetch, byte(site.pc), site),
            Trap::Halt => {
                let cause = format!("the condition of `{}` holds", mnemonic.unwrap_or_default());
                self.fault(
                    FaultKind::Halt,
                    site,
                    cause,
                    "compiled code halts on a division by zero or a trap",
                )
            }
            Trap::Invalid => {
                let cause = match mnemonic {
                    Some(mnemonic) => format!("`{mnemonic}` does not exist on the PS3's Cell"),
                    None => format!("{word:#010x} is not an instruction"),
                };
                self.fault(
                    FaultKind::InvalidInstruction,
                    site,
                    cause,
                    "look for a jump into data, or code for another chip",
                )
            }
            Trap::StackOverflow => {
                let (pointer, limit) = (state.preferred(1), state.stack.limit);
                let cause = format!(
                    "the stack pointer moved to {pointer:#07x}, and the stack is {limit:#07x} to 0x40000"
                );
                let help =
                    "recurse less, and keep large arrays in static storage or the work buffer";
                self.fault(FaultKind::StackOverflow, site, cause, help)
            }
        }
    }
}

/// A request, and its answer if that cannot depend on time.
type Outcome = Result<(Request, Option<u32>), Box<Fault>>;
