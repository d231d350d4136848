//! One SPU as its program sees it: a core and an MFC, joined by channels.
//!
//! An [`Spu`] has no clock. It turns its program into [`Entry`]s for the timeline, and takes an
//! [`Answer`] to each. Where the answer cannot depend on time it says so, and may run ahead.

mod channels;
mod doubts;
mod idle;
mod newlib;
mod printf;
mod scanf;
mod services;

use std::sync::Arc;

use spu_isa::image::{DebugInfo, Image, Segment};
use spu_isa::{Instruction, Opcode, Quad};

use doubts::Doubts;
use idle::IdleWatch;
pub(crate) use printf::MOST_TEXT;
pub use services::TextStream;
pub(crate) use services::unanswered_stop;

use crate::config::Config;
use crate::core::{ADDRESS_MASK, Core, Exit, Span, Stack, Trap};
use crate::engine::Engines;
use crate::fault::{Fault, FaultKind, Site};
use crate::files::Files;
use crate::mfc::{Command, Context, LaterAccess, Mfc, Port, proxy_race};
use crate::request::{Answer, Entry, Request, TagQuery};
use crate::services::{Call, Services};
use crate::work::Work;

/// How a program ended.
pub(crate) enum Ending {
    Exit(u32),
    /// It also ends the other SPUs.
    GroupExit(u32),
    Fault(Box<Fault>),
}

/// The tag status requests whose answers have not been read.
#[derive(Clone, Copy, Default)]
enum TagRequests {
    #[default]
    None,
    One(TagQuery),
    /// There were several, or the mask has changed since, so only the timeline knows what is read next.
    Unknown,
}

/// What is left to do of an instruction, before any other runs.
enum FollowUp {
    /// Goes on with the acknowledged list of this id and tag.
    Resume(u64, u8, Site),
    /// Issues this command, once there is room.
    Issue(u32, Site),
    /// Acts on what the core met when it ran ahead.
    Exit(Exit),
    /// Serves this `stop` code, now that the timeline has reached it.
    HostCall(u16, Site),
    /// Sleeps for this many more cycles.
    Sleep(u64, Site),
    /// Asks for nothing, so as to wait at a `stop` until the PPU resumes it.
    Stay(Site),
    /// Ends with a fault that was found outside the SPU.
    Fault(Box<Fault>),
}

/// What a program has told its channels.
#[derive(Default)]
struct Session {
    /// The instruction that waits for an answer.
    waiting: Option<Instruction>,
    /// The last is the next.
    follow_ups: Vec<FollowUp>,
    tag_requests: TagRequests,
    /// The id of the first command that the last tag status request does not speak of.
    requested_before: u64,
    /// The last tag status that was read answered an older request.
    read_old_status: bool,
    /// A list has stalled or will, so a wait for its tag may never end.
    lists_stall: bool,
    /// See [`Spu::age_transfers`]: the ids that land next, and how long they have waited for that.
    ageing_below: u64,
    ageing_cycles: u32,
    doubts: Doubts,
    idle: IdleWatch,
    /// Its last word of plain mail, unless a call of the kernel has taken that as its argument.
    last_mail: Option<u32>,
    /// The PPU hears of the `stop` codes that the simulator does not answer.
    is_shared: bool,
    /// Work that was given none gets its own when it first prints.
    files: Option<Files>,
    heap_grows: bool,
}

pub(crate) struct Spu {
    pub core: Core,
    pub mfc: Mfc,
    image: Arc<Image>,
    resident: Option<Arc<Image>>,
    session: Session,
    host_call_cycles: u32,
    cycles_per_second: u64,
    /// For shared work, the cycle at which its next entry begins.
    pub clock: u64,
    profiled: bool,
    services: Option<Arc<dyn Services>>,
    /// Text that the owner has yet to take.
    pub printed: Vec<(TextStream, Vec<u8>)>,
    /// How many more bytes it may print, where the owner has to keep them all.
    pub text_room: usize,
    /// Set with the entry that ends the program.
    pub ending: Option<Ending>,
    /// Under a debugger, the commands whose data has moved.
    pub moved: Option<Vec<Command>>,
}

/// The top of the stack holds a null back chain, and under it is one empty frame.
const FIRST_FRAME: u32 = 0x3_FFD0;
/// About what the largest transfer takes.
const TRANSFER_CYCLES: u32 = 4096;

impl Spu {
    pub fn new(config: &Config, engines: &Engines) -> Spu {
        Spu {
            core: Core::new(config, engines),
            mfc: Mfc::new(config.check),
            image: Arc::default(),
            resident: None,
            session: Session::default(),
            host_call_cycles: config.machine.system.host_call,
            cycles_per_second: (config.machine.clock.ghz * 1e9).round().max(1.0) as u64,
            clock: 0,
            profiled: config.profile,
            services: None,
            printed: Vec::new(),
            text_room: usize::MAX,
            ending: None,
            moved: None,
        }
    }

    /// Loads a program. Nothing of the last one shows through.
    pub fn start(&mut self, work: &Work) {
        let resident = work.resident_image();
        let same = Arc::ptr_eq(&self.image, &work.image)
            && self.resident.as_ref().map(Arc::as_ptr) == resident.map(Arc::as_ptr);
        self.image = work.image.clone();
        self.resident = resident.cloned();
        let images = resident.into_iter().chain([&work.image]);
        let segments: Vec<&Segment> = images.flat_map(|image| &image.segments).collect();
        self.mfc.reset(&mut self.core.state.store);
        if self.mfc.checks() {
            self.core.start_checks(work, same);
        }
        self.core.state.store.reset(&segments, same);
        if !same {
            self.core.change_image(&work.image, self.profiled);
        }

        let limit = work.lowest_stack_address();
        let stack = Stack { limit, checked: self.mfc.checks(), in_use: false };
        self.core.reset(resident.unwrap_or(&work.image).entry, stack);
        let room = FIRST_FRAME.saturating_sub(limit);
        self.core.state.set(1, Quad::from_words([FIRST_FRAME, room, FIRST_FRAME, FIRST_FRAME]));
        for (register, &value) in (3..).zip(&work.arguments) {
            self.core.state.set(register, value);
        }
        for input in &work.inputs {
            self.core.state.store.write(input.address, &input.bytes);
        }
        self.attach(work.services.clone());
        self.session = Session {
            heap_grows: work.stack_limit.is_none(),
            is_shared: !work.is_isolated(),
            files: work.files.clone(),
            ..Session::default()
        };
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

    /// Runs for about `budget` cycles, or to the next request, and fills in a [blank](Entry::blank) entry. The
    /// value, if any, is the answer that the timeline is sure to give.
    #[inline(always)]
    pub fn advance<P: Port>(
        &mut self,
        budget: u32,
        port: &mut P,
        entry: &mut Entry,
    ) -> Option<u32> {
        self.advance_by(
            #[inline(always)]
            |spu| if spu.is_in_doubt() { spu.run_in_doubt(budget) } else { spu.core.run(budget) },
            port,
            entry,
        )
    }

    /// Whether its next entry finishes an instruction, and runs no code.
    pub fn has_follow_up(&self) -> bool {
        !self.session.follow_ups.is_empty()
    }

    /// Its last word of plain mail, until a call of the kernel takes that.
    pub fn last_mail(&mut self) -> &mut Option<u32> {
        &mut self.session.last_mail
    }

    /// Makes this fault its next entry.
    pub fn fail(&mut self, fault: Box<Fault>) {
        self.session.follow_ups.push(FollowUp::Fault(fault));
    }

    /// The same as [`Spu::advance`], with `run` to run the core.
    #[inline(always)]
    pub fn advance_by<P: Port>(
        &mut self,
        run: impl FnOnce(&mut Spu) -> Exit,
        port: &mut P,
        entry: &mut Entry,
    ) -> Option<u32> {
        if self.has_follow_up() {
            return self.follow_up(port, entry);
        }
        let exit = run(self);
        self.act_on(exit, port, entry)
    }

    #[cold]
    fn follow_up<P: Port>(&mut self, port: &mut P, entry: &mut Entry) -> Option<u32> {
        let certain = |request| (request, Some(0));
        let (site, outcome) = match self.session.follow_ups.pop().expect("there is one") {
            FollowUp::Exit(exit) => return self.act_on(exit, port, entry),
            FollowUp::Fault(fault) => (self.site(fault.place.pc), Err(fault)),
            FollowUp::HostCall(code, site) => (site, self.serve_stop(code, site)),
            FollowUp::Sleep(cycles, site) => (site, self.sleep(cycles, site)),
            FollowUp::Stay(site) => (site, Ok((Request::Nothing, None))),
            FollowUp::Issue(command, site) => {
                let issued = self.issue(command, site, port);
                (site, issued.map(|command| certain(Request::Issue(command.clone()))))
            }
            FollowUp::Resume(id, tag, site) => {
                let (mfc, mut context) = self.split(port);
                let resumed = mfc.resume(id, tag, &mut context).map(|it| it.map(Box::new));
                (site, resumed.map(|it| certain(it.map_or(Request::Nothing, Request::Resume))))
            }
        };
        let asked = ask(&mut entry.request, outcome);
        self.finish_entry(entry, site, asked)
    }

    #[inline(always)]
    fn act_on<P: Port>(&mut self, exit: Exit, port: &mut P, entry: &mut Entry) -> Option<u32> {
        if port.runs_ahead() && !self.mfc.checks() {
            self.age_transfers(self.core.cost.cycles(), port);
        }
        let site = self.exit_site(&exit);
        let request = &mut entry.request;
        let asked = match exit {
            Exit::Paused => Ok(Some(0)),
            Exit::Trap(trap) => Err(self.explain(trap)),
            Exit::External(instruction) => match instruction.opcode {
                Opcode::Stop => ask(request, self.stop(instruction.imm as u16, site)),
                Opcode::Stopd => ask(request, self.stop(services::STOPD, site)),
                _ => self.channel(instruction, site, port, request),
            },
        };
        self.finish_entry(entry, site, asked)
    }

    /// Completes the instruction behind the last entry.
    #[inline(always)]
    pub fn answer<P: Port>(&mut self, answer: &Answer, port: &mut P) {
        self.session.idle.see_answer(answer);
        let waiting = self.session.waiting.take();
        if answer.interrupted {
            self.core.pc = self.core.previous_pc();
            self.core.mark_repeat();
            self.session.follow_ups.clear();
        } else if let Some(instruction) = waiting {
            self.complete(instruction, answer, port);
        }
        let is_within_instruction = matches!(
            self.session.follow_ups[..],
            [FollowUp::Exit(_) | FollowUp::HostCall(..) | FollowUp::Sleep(..) | FollowUp::Stay(_)]
        );
        if answer.event_pending && self.core.interrupts_enabled && !is_within_instruction {
            self.core.interrupt();
        }
    }

    /// An entry for what has run, with no request.
    pub fn pause(&mut self, site: Site) -> Entry {
        self.session.idle.add_cost(&mut self.core);
        let cost = std::mem::take(&mut self.core.cost);
        Entry { cost, site, marks: self.core.take_marks(), ..Entry::blank() }
    }

    /// Saves the core and runs for about `budget` cycles, with no effect outside it. The request that
    /// it meets, if any, is that of the entry after this one.
    pub fn run_ahead(&mut self, budget: u32) -> Entry {
        self.session.idle.reset(&mut self.core);
        self.core.save();
        self.run_core_only(budget)
    }

    /// Undoes [`Spu::run_ahead`], and does the same with another budget.
    pub fn run_again(&mut self, budget: u32) -> Entry {
        self.session.follow_ups.clear();
        self.core.restore();
        self.run_core_only(budget)
    }

    fn run_core_only(&mut self, budget: u32) -> Entry {
        let exit = self.core.run(budget);
        let site = self.exit_site(&exit);
        if !matches!(exit, Exit::Paused) {
            self.session.follow_ups.push(FollowUp::Exit(exit));
        }
        self.pause(site)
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

    #[inline(always)]
    fn exit_site(&self, exit: &Exit) -> Site {
        let is_past = matches!(exit, Exit::External(_));
        self.site(if is_past { self.core.previous_pc() } else { self.core.pc })
    }

    #[inline(always)]
    fn finish_entry(&mut self, entry: &mut Entry, site: Site, asked: Asked) -> Option<u32> {
        let certain = asked.unwrap_or_else(|fault| {
            let (request, certain) = self.end_with_fault(fault);
            entry.request = request;
            certain
        });
        match entry.request {
            Request::Count(_) | Request::Idle(_) => {}
            Request::Nothing => self.session.idle.add_cost(&mut self.core),
            _ => self.session.idle.reset(&mut self.core),
        }
        entry.cost = std::mem::take(&mut self.core.cost);
        entry.site = site;
        entry.interruptible = self.core.interrupts_enabled;
        entry.marks = self.core.take_marks();
        certain.filter(|_| !entry.interruptible)
    }

    /// A job moves a transfer's data when it learns that the transfer is complete. Without checks it
    /// may count on time alone, as on hardware, so the data also moves once the job has run for long.
    fn age_transfers<P: Port>(&mut self, cycles: u32, port: &mut P) {
        let session = &mut self.session;
        session.ageing_cycles = session.ageing_cycles.saturating_add(cycles);
        if session.ageing_cycles < TRANSFER_CYCLES {
            return;
        }
        // What is behind a stalled list does not move however long it waits.
        session.lists_stall = session.lists_stall && self.mfc.has_stalling_list();
        if session.lists_stall {
            return;
        }
        let issued = self.mfc.next_id();
        let older = std::mem::replace(&mut session.ageing_below, issued);
        session.ageing_cycles = 0;
        let (mfc, mut context) = self.split(port);
        mfc.settle_before(if cycles < TRANSFER_CYCLES { older } else { issued }, &mut context);
    }

    #[cold]
    fn end_with_fault(&mut self, mut fault: Box<Fault>) -> (Request, Option<u32>) {
        if fault.kind == FaultKind::DmaRace && self.session.read_old_status {
            fault.help += ". The last wait read the answer to an older request: read the tag status \
                           once for each write to MFC_WrTagUpdate";
        }
        if fault.kind == FaultKind::DmaRace {
            self.explain_doubt(&mut fault);
        }
        self.end(Ending::Fault(fault))
    }

    fn end(&mut self, ending: Ending) -> (Request, Option<u32>) {
        self.ending = Some(ending);
        (Request::End, None)
    }

    fn site(&self, pc: u32) -> Site {
        self.core.state.site(pc)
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

    /// The race of an access that the local store's watch refused. Only its own transfers and the PPU's
    /// set one.
    fn race(&self, later: LaterAccess<'_>, span: Span, site: Site) -> Box<Fault> {
        self.mfc
            .race(later, span, site, self.debug())
            .unwrap_or_else(|| proxy_race(later, span.start, site, self.debug()))
    }

    fn explain(&mut self, trap: Trap) -> Box<Fault> {
        let state = &self.core.state;
        let site = self.site(self.core.pc);
        let byte = |address: u32| Span {
            start: address & ADDRESS_MASK,
            end: (address & ADDRESS_MASK) + 1,
        };
        let word = state.store.word(site.pc);
        let mnemonic = Instruction::decode(word).map(|instruction| instruction.opcode.mnemonic());
        match trap {
            Trap::Load(address) => (state.stray_store_of_load(site.pc))
                .unwrap_or_else(|| self.race(LaterAccess::Load, byte(address), site)),
            Trap::Store(address) => self.race(LaterAccess::Store, byte(address), site),
            Trap::Guarded(address) => {
                let services = self.services.clone().expect("only services set guards");
                services.refuse_store(&Call { spu: self, site }, address)
            }
            Trap::Fetch => self.race(LaterAccess::Fetch, byte(site.pc), site),
            Trap::Checker => self.core.state.fault.take().expect("the checker leaves its fault"),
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
                let pointer = state.preferred(1);
                let limit = state.stack.limit;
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

/// The same once the request is in its entry. The common ones are made there, since a request that has just been
/// written field by field is slow to move.
type Asked = Result<Option<u32>, Box<Fault>>;

#[inline(always)]
fn ask(request: &mut Request, outcome: Outcome) -> Asked {
    let certain;
    (*request, certain) = outcome?;
    Ok(certain)
}
