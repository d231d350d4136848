//! Stand-alone programs: the simplest caller of the machine, which starts one image on every SPU.

use std::io;

use spu_isa::image::Image;

use crate::config::Config;
use crate::event::{Event, RunError, Until};
use crate::fault::Fault;
use crate::memory::{Buffer, Loan};
use crate::profile::Profile;
use crate::simulator::Simulator;
use crate::spu::TextStream;
use crate::stats::Stats;
use crate::timeline::Mailbox;
use crate::work::Work;

/// The PPU's side of a stand-alone program.
pub trait Host {
    /// Takes text that an SPU printed. An error ends the run.
    fn print(&mut self, spu: usize, stream: TextStream, text: &[u8]) -> io::Result<()>;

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
    fn print(&mut self, _: usize, _: TextStream, text: &[u8]) -> io::Result<()> {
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

impl Simulator {
    /// Runs a program on every SPU until all have stopped. The result is the first exit status, in
    /// the order of the SPUs, that is not 0.
    pub fn run(&mut self, launch: Launch<'_>, host: &mut dyn Host) -> Result<u32, RunError> {
        let _span = tracing::info_span!("run").entered();
        let Launch { image, loans, input: [address, size], mail, signals_accumulate } = launch;
        let grant = self.grant("program", loans);
        let mut program = Work::shared("program", image.clone())
            .label("stand-alone")
            .signals_accumulate(signals_accumulate);
        program.expects_ppu = false;
        for spu in 0..self.config().spus {
            let arguments = [spu as u64, address.into(), size.into()];
            let ticket =
                grant.prepare(arguments.into_iter().fold(program.clone(), Work::argument_u64))?;
            self.start(ticket, spu)?;
            self.send_mail(ticket, &mail)?;
        }
        while !grant.is_finished() {
            match self.run_until(Until::Event) {
                Event::Printed { spu, stream, text, .. } => host.print(spu, stream, &text)?,
                Event::Mail { ticket, spu, mailbox, word } => {
                    if let Some(reply) = host.mail(spu, mailbox, word) {
                        self.collect_mail(ticket, mailbox)?;
                        self.send_mail(ticket, &reply)?;
                    }
                }
                Event::Running => host.progress(self.cycles())?,
                Event::Ended { .. } | Event::Faulted { .. } | Event::Reached | Event::Idle => {}
            }
        }
        Ok(grant.close()?.status)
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
    /// The cycles by line, if the configuration asks for that.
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
                other => unreachable!("a vector takes any text, and every SPU is free: {other}"),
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
