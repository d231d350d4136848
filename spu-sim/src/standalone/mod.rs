//! Stand-alone programs: one image on every SPU, in strict simulated-time order.
//!
//! Such programs may talk to each other through plain DMA, so none runs further than the next thing
//! that could reach it, unless it can [go back](ahead), and data moves at the moment that its transfer completes.

mod ahead;
mod debug;
mod port;

use std::io;
use std::sync::Arc;

use spu_isa::Quad;
use spu_isa::channel::{WR_OUT_INTR_MBOX, WR_OUT_MBOX};
use spu_isa::image::Image;

use ahead::Lead;
use port::{Signal, Surroundings};

use crate::config::Config;
use crate::fault::Fault;
use crate::memory::{Buffer, Loan, Regions};
use crate::mfc::{ATOMIC_TAG, Action};
use crate::profile::{Job, Profile};
use crate::request::{Answer, Entry, Request};
use crate::simulator::Simulator;
use crate::spu::{Ending, Spu, Start, Stream};
use crate::stats::Stats;
use crate::timeline::{Mailbox, Step};
use crate::trace::Event;

/// The longest that one SPU runs without the host hearing from it.
const LONGEST_SLICE: u64 = 1 << 20;

/// The PPU's side of a stand-alone program.
pub trait Host {
    /// Takes text that an SPU printed. An error ends the run.
    fn print(&mut self, spu: usize, stream: Stream, text: &[u8]) -> io::Result<()>;

    /// Hears of a word written to an outbound mailbox. `Some` reads it, and sends these words to the
    /// SPU's inbound mailbox; `None`, the default, leaves the mailbox full.
    fn mail(&mut self, _spu: usize, _mailbox: Mailbox, _word: u32) -> Option<Vec<u32>> {
        None
    }

    /// Hears the time now and then. An error ends the run.
    fn progress(&mut self, _cycles: u64) -> io::Result<()> {
        Ok(())
    }
}

/// Collects the text of both streams.
impl Host for Vec<u8> {
    fn print(&mut self, _: usize, _: Stream, text: &[u8]) -> io::Result<()> {
        self.extend(text);
        Ok(())
    }
}

/// What a stand-alone program is given.
#[derive(Debug)]
pub struct Launch<'a> {
    image: &'a Image,
    loans: Vec<Loan<'a>>,
    input: [u32; 2],
    mail: Vec<u32>,
    signals_accumulate: [bool; 2],
}

impl<'a> Launch<'a> {
    /// The program alone. `$3` is each SPU's index.
    pub fn new(image: &'a Image) -> Self {
        Launch {
            image,
            loans: Vec::new(),
            input: [0; 2],
            mail: Vec::new(),
            signals_accumulate: [false; 2],
        }
    }

    /// Lends `buffer` for any use, and passes its address in `$4` and its size in bytes in `$5`.
    pub fn input<T: spu_data::SpuData>(mut self, buffer: &'a mut Buffer<T>) -> Self {
        let loan = buffer.lend_atomic();
        self.input = [loan.region().address, loan.region().size];
        self.lend(loan)
    }

    /// Lets the program reach another buffer.
    pub fn lend(mut self, loan: Loan<'a>) -> Self {
        self.loans.push(loan);
        self
    }

    /// Sends these words to each SPU's inbound mailbox, as fast as it has room.
    pub fn mail(mut self, words: &[u32]) -> Self {
        self.mail.extend(words);
        self
    }

    /// Sets whether each of the two signal registers ORs new values in. By default they overwrite.
    pub fn signals_accumulate(self, signals_accumulate: [bool; 2]) -> Self {
        Launch { signals_accumulate, ..self }
    }
}

/// Why a stand-alone program has no exit status.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// An SPU faulted, which stops them all.
    #[error(transparent)]
    Fault(Box<Fault>),
    /// The [`Host`] gave an error.
    #[error(transparent)]
    Host(#[from] io::Error),
}

impl Simulator {
    /// Runs a program on every SPU until all have stopped. The result is the first exit status, in
    /// the order of the SPUs, that is not 0.
    pub fn run(&mut self, launch: Launch<'_>, host: &mut dyn Host) -> Result<u32, RunError> {
        let _span = tracing::info_span!("run").entered();
        let (image, start) = (Arc::new(launch.image.clone()), self.clock);
        self.workers.forget_residents();
        self.timeline.profile.iter_mut().for_each(|profile| profile.begin_stage(start));
        let (name, stack_limit) = (&"program".into(), image.end());
        let job = Job { name, image: &image, resident: None, areas: &[], stack_limit };
        let mut spus = Vec::new();
        for index in 0..self.config.spus {
            let mut spu = Spu::new(&self.config, &self.engines);
            let arguments = [index as u32, launch.input[0], launch.input[1]]
                .map(|low| Quad::from_words([0, low, 0, 0]));
            spu.start(&Start {
                image: &image,
                resident: None,
                arguments: &arguments,
                stack_limit,
                heap_grows: true,
            });
            spus.push(spu);
            self.timeline.begin(index, start, self.cycle_limit(), &job);
            self.timeline.exchange_mail(index, None, &launch.mail);
            self.timeline.submit(index, Entry::bare(Request::Nothing));
        }
        let mut run = Run {
            regions: Regions::new(&launch.loans, &self.memory),
            exits: vec![None; spus.len()],
            mail: vec![None; spus.len()],
            leads: vec![Lead::default(); spus.len()],
            simulator: self,
            launch: &launch,
            host,
            spus,
            signals: Vec::new(),
            scratch: Vec::new(),
        };
        run.show_start(&image);
        let result = run.until_stopped();
        for index in 0..run.spus.len() {
            run.call_back(index);
            run.spus[index].core.close_checkpoint();
        }
        run.show_ending(&result);
        run.collect_counts();
        let exits = run.exits;
        self.clock = self.timeline.halt();
        self.timeline.profile.iter_mut().for_each(|profile| profile.end_stage(start, self.clock));
        for (spu, exit) in exits.iter().enumerate() {
            let cycles = start..exit.map_or(self.clock, |(_, at)| at);
            self.timeline.record(cycles, &Event::Job { spu, name, label: "stand-alone" });
        }
        if let Err(RunError::Fault(fault)) = &result {
            self.timeline.record(self.clock..self.clock, &Event::Fault(fault));
        }
        self.flush_trace();
        result
    }
}

struct Run<'a> {
    simulator: &'a mut Simulator,
    launch: &'a Launch<'a>,
    host: &'a mut dyn Host,
    regions: Regions,
    spus: Vec<Spu>,
    /// The status of each SPU that has exited, and when it did.
    exits: Vec<Option<(u32, u64)>>,
    /// What each SPU's last request writes to an outbound mailbox.
    mail: Vec<Option<(Mailbox, u32)>>,
    leads: Vec<Lead>,
    signals: Vec<Signal>,
    scratch: Vec<u8>,
}

impl Run<'_> {
    fn until_stopped(&mut self) -> Result<u32, RunError> {
        let mut next_report = 0;
        loop {
            let step = self.simulator.timeline.step();
            let now = self.simulator.timeline.now();
            if now >= next_report {
                next_report = now + LONGEST_SLICE;
                self.collect_counts();
                self.host.progress(now)?;
            }
            let (simulator, image) = (&*self.simulator, self.launch.image);
            let fault = |fault, spu| Err(RunError::Fault(simulator.place_fault(fault, spu)));
            match step {
                Step::Served(spu, answer) => self.go_on(spu, answer)?,
                Step::Landed { spu, id, tag, .. } => self.land(spu, id, tag, false),
                Step::Atomic { spu, id, action, stored } => {
                    self.land(spu, id, ATOMIC_TAG, action == Action::Putllc && !stored)
                }
                Step::Ended(spu) => match self.spus[spu].ending.take() {
                    Some(Ending::Exit(status)) => self.exits[spu] = Some((status, now)),
                    Some(Ending::GroupExit(status)) => return Ok(status),
                    Some(Ending::Fault(cause)) => return fault(cause, spu),
                    None => {}
                },
                Step::Deadlock(spu) => return fault(simulator.timeline.deadlock(spu, image), spu),
                Step::Overdue(spu) => {
                    return fault(
                        simulator
                            .cycle_limit_fault(simulator.timeline.site(spu).place(&image.debug)),
                        spu,
                    );
                }
                Step::Interrupted(spu) => {
                    return fault(simulator.timeline.interruption(spu, image), spu);
                }
                Step::Quiet => {
                    return Ok(self
                        .exits
                        .iter()
                        .flatten()
                        .map(|exit| exit.0)
                        .find(|&s| s != 0)
                        .unwrap_or(0));
                }
            }
        }
    }

    fn collect_counts(&mut self) {
        for (index, spu) in self.spus.iter_mut().enumerate() {
            self.simulator.timeline.add_counts(index, spu.core.take_counts());
        }
    }

    /// Completes the SPU's request, and runs it as far as is safe.
    fn go_on(&mut self, index: usize, answer: Answer) -> io::Result<()> {
        self.confirm(index);
        for (stream, text) in self.spus[index].printed.drain(..) {
            self.host.print(index, stream, &text)?;
        }
        let timeline = &mut self.simulator.timeline;
        if let Some((mailbox, word)) = self.mail[index].take().filter(|_| !answer.interrupted)
            && let Some(reply) = self.host.mail(index, mailbox, word)
        {
            timeline.exchange_mail(index, Some(mailbox), &reply);
        }
        let (clock, horizon) = (timeline.clock(index), timeline.horizon(index));
        // After a long request, others may have to catch up first.
        let may_run = clock == timeline.now() || clock < horizon;
        let budget = horizon.saturating_sub(clock).min(LONGEST_SLICE) as u32;
        let site = timeline.site(index);
        let entry = if may_run && self.simulator.hook.is_some() {
            self.step_through(index, answer, budget)
        } else {
            self.with_spu(index, false, |spu, port| spu.answer(answer, port));
            if !may_run {
                self.spus[index].pause(site)
            } else if let Some(cycles) = self.lead(index, horizon) {
                self.run_ahead(index, cycles)
            } else {
                self.with_spu(index, false, |spu, port| spu.advance(budget, port).0)
            }
        };
        self.mail[index] = match entry.request {
            Request::Write(WR_OUT_MBOX, word) => Some((Mailbox::Plain, word)),
            Request::Write(WR_OUT_INTR_MBOX, word) => Some((Mailbox::Interrupt, word)),
            _ => None,
        };
        self.announce(index, &entry);
        self.simulator.timeline.submit(index, entry);
        Ok(())
    }

    fn land(&mut self, index: usize, id: u64, tag: u8, store_failed: bool) {
        self.with_spu(index, store_failed, |spu, port| {
            let (mfc, mut context) = spu.split(port);
            mfc.land(id, tag, &mut context);
        });
    }

    fn with_spu<R>(
        &mut self,
        index: usize,
        store_failed: bool,
        act: impl FnOnce(&mut Spu, &mut Surroundings<'_>) -> R,
    ) -> R {
        let (before, rest) = self.spus.split_at_mut(index);
        let (own, after) = rest.split_at_mut(1);
        let mut port = Surroundings {
            memory: &self.simulator.memory,
            regions: &self.regions,
            peers: [before, after],
            signals: &mut self.signals,
            scratch: &mut self.scratch,
            store_failed,
        };
        let result = act(&mut own[0], &mut port);
        for Signal { spu, register, value } in self.signals.drain(..) {
            self.simulator.timeline.signal(
                spu,
                register,
                value,
                self.launch.signals_accumulate[register],
            );
        }
        result
    }
}

/// What [`run_program`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct ProgramRun {
    /// The exit status, or the fault.
    pub result: Result<u32, Box<Fault>>,
    /// What it printed, on either stream.
    pub text: String,
    /// The input as the program left it.
    pub output: Vec<u8>,
    /// Where the time went.
    pub stats: Stats,
    /// The same by line, if the configuration asks for that.
    pub profile: Option<Profile>,
}

/// Runs a stand-alone program on a new machine, with `input` in main memory: the short form of
/// [`Simulator::run`], for tests.
///
/// # Panics
/// If `config` is invalid, or main memory cannot hold `input`.
pub fn run_program(image: &Image, config: Config, input: &[u8]) -> ProgramRun {
    let mut simulator = Simulator::new(config).expect("the configuration is valid");
    let mut buffer = simulator.memory().alloc::<u8>("input", input.len()).expect("the input fits");
    buffer.write_bytes(0, input);
    let mut text = Vec::new();
    let result =
        simulator.run(Launch::new(image).input(&mut buffer), &mut text).map_err(
            |error| match error {
                RunError::Fault(fault) => fault,
                RunError::Host(error) => unreachable!("a vector takes any text: {error}"),
            },
        );
    let mut output = vec![0; input.len()];
    buffer.read_bytes(0, &mut output);
    ProgramRun {
        result,
        text: String::from_utf8_lossy(&text).into(),
        output,
        stats: simulator.stats(),
        profile: simulator.profile(),
    }
}
