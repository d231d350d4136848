//! Stand-alone programs: the simplest caller of the machine, which starts one image on every SPU.

mod launch;
mod post;

use std::io::{self, Write};

use spu_isa::image::Image;

pub use launch::Launch;
use post::Post;
pub use post::SentMail;

use crate::config::Config;
use crate::event::{RunError, Until};
use crate::fault::Fault;
use crate::memory::{Buffer, Loan};
use crate::profile::Profile;
use crate::simulator::Simulator;
use crate::spu::TextStream;
use crate::stats::Stats;
use crate::timeline::Mailbox;

/// The PPU's side of a stand-alone program.
pub trait Host {
    /// Takes text that an SPU printed. An error ends the run.
    fn print(&mut self, spu: usize, stream: TextStream, text: &[u8]) -> io::Result<()>;

    /// Hears of a word written to an outbound mailbox. `Some` reads it, and sends these words to the
    /// SPU's inbound mailbox; `None`, the default, leaves the mailbox full.
    fn mail(&mut self, _spu: usize, _mailbox: Mailbox, _word: u32) -> Option<Vec<u32>> {
        None
    }

    /// Hears again of a word that [`Host::mail`] has read, once it has turned out to be no part of lv2's
    /// calls to print, to exit or to receive an event.
    fn show_mail(&mut self, _mail: SentMail) {}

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

/// Writes to the process's standard output and standard error.
impl Host for io::Stdout {
    fn print(&mut self, _: usize, stream: TextStream, text: &[u8]) -> io::Result<()> {
        match stream {
            TextStream::Out => self.write_all(text),
            TextStream::Err => io::stderr().write_all(text),
        }
    }
}

impl Simulator {
    /// Runs a program on every SPU until all have stopped. The result is the first exit status, in
    /// the order of the SPUs, that is not 0.
    pub fn run(&mut self, mut launch: Launch<'_>, host: &mut dyn Host) -> Result<u32, RunError> {
        let _span = tracing::info_span!("run").entered();
        let block = launch.argument_block(self.memory())?;
        let mut loans: Vec<Loan<'_>> = std::mem::take(&mut launch.loans);
        loans.extend(block.as_ref().map(Buffer::lend));
        let grant = self.grant("program", loans);
        launch.start(self, &grant, block.as_ref())?;
        let mut post = Post::new(self, host, launch.events);
        while !grant.is_finished() {
            post.handle(self.run_until(Until::Event))?;
        }
        post.show_all();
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
