//! What the PPU has ready for a stand-alone program before that starts.

use std::collections::{BTreeMap, VecDeque};

use spu_isa::image::Image;
use spu_isa::{LOCAL_STORE_SIZE, Quad};

use crate::event::RunError;
use crate::files::Files;
use crate::grant::Grant;
use crate::memory::{Buffer, Loan, MainMemory};
use crate::simulator::Simulator;
use crate::timeline::SignalRegister;
use crate::work::{Feeder, Work};

/// The events that have yet to be received, by SPU and queue number.
pub(super) type EventQueues = BTreeMap<(usize, u32), VecDeque<[u32; 3]>>;

/// One transfer fetches a command line.
const LONGEST_COMMAND_LINE: usize = 16 << 10;

/// What a stand-alone program is given.
#[derive(Debug)]
pub struct Launch<'a> {
    image: &'a Image,
    pub(super) loans: Vec<Loan<'a>>,
    input: [u32; 2],
    arguments: BTreeMap<usize, [u64; 4]>,
    command_line: Vec<String>,
    /// Each word, and its SPU unless it is for all.
    mail: Vec<(Option<usize>, u32)>,
    signals: Vec<(usize, SignalRegister, u32)>,
    signals_accumulate: [bool; 2],
    pub(super) events: EventQueues,
    files: Files,
}

impl<'a> Launch<'a> {
    /// The program alone. `$3` is each SPU's index.
    pub fn new(image: &'a Image) -> Self {
        Launch {
            image,
            loans: Vec::new(),
            input: [0; 2],
            arguments: BTreeMap::new(),
            command_line: Vec::new(),
            mail: Vec::new(),
            signals: Vec::new(),
            signals_accumulate: [false; 2],
            events: EventQueues::new(),
            files: Files::default(),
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

    /// Passes these in `$3` to `$6` of one SPU, in place of its index and the input.
    pub fn arguments(mut self, spu: usize, arguments: [u64; 4]) -> Self {
        self.arguments.insert(spu, arguments);
        self
    }

    /// Passes `argc` and `argv`, in place of any other arguments, to a program that was linked with
    /// `-mstdmain`. The first word is its name.
    pub fn command_line(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Launch { command_line: words.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sends these words to each SPU's inbound mailbox, as fast as it has room.
    pub fn mail(mut self, words: &[u32]) -> Self {
        self.mail.extend(words.iter().map(|&word| (None, word)));
        self
    }

    /// The same for one SPU.
    pub fn mail_to(mut self, spu: usize, words: &[u32]) -> Self {
        self.mail.extend(words.iter().map(|&word| (Some(spu), word)));
        self
    }

    /// Writes one SPU's signal register as soon as that loses no value: at once if the register ORs
    /// values in, and otherwise once the SPU has read those before.
    pub fn signal(mut self, spu: usize, register: SignalRegister, value: u32) -> Self {
        self.signals.push((spu, register, value));
        self
    }

    /// Sets whether each of the two signal registers ORs new values in. By default they overwrite.
    pub fn signals_accumulate(self, signals_accumulate: [bool; 2]) -> Self {
        Launch { signals_accumulate, ..self }
    }

    /// Queues an event for one SPU's `spu_thread_receive_event` with this queue number.
    pub fn event(mut self, spu: usize, queue: u32, data: [u32; 3]) -> Self {
        self.events.entry((spu, queue)).or_default().push_back(data);
        self
    }

    /// Gives the program an input and a folder. Without this it can only print.
    pub fn files(self, files: Files) -> Self {
        Launch { files, ..self }
    }

    /// `argv` and its strings, as they are to lie at the top of the local store.
    pub(super) fn argument_block(
        &self,
        memory: &MainMemory,
    ) -> Result<Option<Buffer<u8>>, RunError> {
        if self.command_line.is_empty() {
            return Ok(None);
        }
        let table = 4 * (self.command_line.len() + 1);
        let text: usize = self.command_line.iter().map(|word| word.len() + 1).sum();
        let size = (table + text).next_multiple_of(16);
        if size > LONGEST_COMMAND_LINE {
            return Err(RunError::Refused(format!(
                "the command line takes {size} bytes, and the most is {LONGEST_COMMAND_LINE}"
            )));
        }
        let mut bytes = vec![0; table];
        for (index, word) in self.command_line.iter().enumerate() {
            let address = LOCAL_STORE_SIZE - (size - bytes.len()) as u32;
            bytes[4 * index..][..4].copy_from_slice(&address.to_be_bytes());
            bytes.extend(word.bytes().chain([0]));
        }
        bytes.resize(size, 0);
        let block = memory.alloc_from("command line", &bytes);
        block.map(Some).map_err(|error| RunError::Refused(error.to_string()))
    }

    /// Starts the program on every SPU, with its mail and signals.
    pub(super) fn start(
        &self,
        simulator: &Simulator,
        grant: &Grant<'_>,
        argument_block: Option<&Buffer<u8>>,
    ) -> Result<(), RunError> {
        let spus = simulator.config().spus;
        if let Some(spu) = self.named_spus().find(|&spu| spu >= spus) {
            return Err(RunError::Refused(format!(
                "the launch has something for SPU {spu}, and the machine has {spus} SPUs"
            )));
        }
        let mut program = Work::shared("program", self.image.clone())
            .label("stand-alone")
            .signals_accumulate(self.signals_accumulate)
            .files(self.files.clone());
        program.feeder = Feeder::Launch;
        let [address, size] = self.input.map(u64::from);
        for spu in 0..spus {
            let arguments =
                self.arguments.get(&spu).copied().unwrap_or([spu as u64, address, size, 0]);
            let work = match argument_block {
                None => program.clone().arguments(arguments),
                Some(block) => {
                    let size = block.len() as u32;
                    let transfer = [LOCAL_STORE_SIZE - size, 0, block.address(0).address(), size];
                    let work = program.clone().argument_u32(self.command_line.len() as u32);
                    work.argument_u128(Quad::from_words(transfer).to_u128())
                }
            };
            let ticket = grant.prepare(work)?;
            simulator.start(ticket, spu)?;
            let mail = self.mail.iter().filter(|(receiver, _)| receiver.is_none_or(|it| it == spu));
            simulator.send_mail(ticket, &mail.map(|&(_, word)| word).collect::<Vec<_>>())?;
        }
        for &(spu, register, value) in &self.signals {
            simulator.driver().signal_in_turn(spu, register, value);
        }
        Ok(())
    }

    fn named_spus(&self) -> impl Iterator<Item = usize> {
        (self.arguments.keys().copied())
            .chain(self.mail.iter().filter_map(|&(spu, _)| spu))
            .chain(self.signals.iter().map(|&(spu, ..)| spu))
            .chain(self.events.keys().map(|&(spu, _)| spu))
    }
}
