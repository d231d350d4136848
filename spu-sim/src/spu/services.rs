//! What `stop` codes and Sony's mailbox protocol ask of the host: printing, the heap, and exit.

use std::fmt::{Debug, Display, LowerExp};
use std::sync::Arc;

use spu_isa::{LOCAL_STORE_SIZE, Quad, service};

use super::printf::{self, Arguments, MOST_TEXT};
use super::{Ending, FollowUp, Outcome, Spu, newlib};
use crate::core::{ADDRESS_MASK, Span, instruction_address};
use crate::fault::{Fault, FaultKind, Site};
use crate::files::{Errno, Files, STDERR, STDIN, STDOUT};
use crate::lv2::{EXIT_GROUP, EXIT_THREAD, YIELD};
use crate::mfc::LaterAccess;
use crate::request::Request;
use crate::services::{self, Services};
use crate::stats::CycleClass;

/// The code that `stopd` gives.
pub(super) const STOPD: u16 = 0x3FFF;
const LAST_ARGUMENT_REGISTER: u8 = 74;
/// Stack arguments start this far above a function's entry stack pointer.
const STACK_ARGUMENTS: u32 = 32;
/// The heap stays this far below the stack pointer.
const STACK_RESERVE: u32 = 4096;

/// Whether this `stop` code ends the program.
pub(super) fn is_exit(code: u16) -> bool {
    matches!(code, EXIT_GROUP | EXIT_THREAD) || code & !0xFF == service::EXIT
}

/// A float in a style of [`service::FORMAT_FLOAT`].
fn as_in_rust(value: impl Debug + Display + LowerExp, style: u32) -> String {
    match (style as u8, (style & 1 << 9 != 0).then_some(style as usize >> 16)) {
        (b'E', _) => as_in_rust(value, style ^ u32::from(b'E' ^ b'e')).replace('e', "E"),
        (b'e', Some(digits)) => format!("{value:.*e}", digits.min(usize::from(u16::MAX - 1))),
        (b'e', None) => format!("{value:e}"),
        (_, Some(digits)) => format!("{value:.digits$}"),
        (b'?', None) => format!("{value:?}"),
        (_, None) => format!("{value}"),
    }
}

/// Where a program's text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextStream {
    /// Standard output.
    Out,
    /// Standard error.
    Err,
}

/// Where the next variadic argument is.
pub(super) enum Cursor {
    Register(u8),
    /// A `va_list`: from `skip`, arguments go on above the caller's frame header.
    Memory {
        next: u32,
        skip: u32,
    },
}

pub(super) struct Call<'a> {
    pub spu: &'a Spu,
    pub site: Site,
    pub cursor: Cursor,
}

impl Arguments for Call<'_> {
    type Error = Box<Fault>;

    fn next(&mut self) -> Result<Quad, Box<Fault>> {
        let state = &self.spu.core.state;
        let (next, skip) = match self.cursor {
            Cursor::Register(register @ ..=LAST_ARGUMENT_REGISTER) => {
                self.cursor = Cursor::Register(register + 1);
                state.check_argument(register, self.site)?;
                return Ok(state.register(register));
            }
            Cursor::Register(_) => (state.preferred(1), state.preferred(1)),
            Cursor::Memory { next, skip } => (next, skip),
        };
        let address = if next == skip { skip.wrapping_add(STACK_ARGUMENTS) } else { next };
        self.cursor = Cursor::Memory { next: address.wrapping_add(16), skip };
        let mut bytes = [0; 16];
        self.spu.read_checked(address, &mut bytes, self.site)?;
        state.check_written(address..address.saturating_add(4), self.site)?;
        Ok(Quad::from_u128(u128::from_be_bytes(bytes)))
    }

    fn string(&mut self, address: u32, limit: usize) -> Result<Vec<u8>, Box<Fault>> {
        let mut text = Vec::new();
        for offset in (0..LOCAL_STORE_SIZE).take(limit) {
            let mut byte = [0];
            let at = address.wrapping_add(offset);
            self.spu.read_checked(at, &mut byte, self.site)?;
            self.spu.core.state.check_text(address, at..at.saturating_add(1), false, self.site)?;
            if byte == [0] {
                break;
            }
            text.extend(byte);
        }
        Ok(text)
    }

    fn too_long(&self) -> Box<Fault> {
        let cause = format!("the format makes more than {} MiB of text", MOST_TEXT >> 20);
        self.spu.fault(FaultKind::TextLimit, self.site, cause, "check its widths and precisions")
    }
}

impl Spu {
    /// Gives the program that has just been loaded its side on the host, in place of the last one's.
    pub(super) fn attach(&mut self, services: Option<Arc<dyn Services>>) {
        let store = &mut self.core.state.store;
        for guard in self.services.iter().flat_map(|old| old.guards()) {
            store.guard(guard.address, 0);
        }
        for guard in services.iter().flat_map(|new| new.guards()) {
            store.guard(guard.address, guard.bytes);
        }
        self.services = services;
    }

    /// Files and the time are the same for all SPUs, so a call that may use them waits for its turn.
    pub(super) fn stop(&mut self, code: u16, site: Site) -> Outcome {
        let needs_turn = match code {
            newlib::STDIO | newlib::POSIX => true,
            service::VFPRINTF | service::WRITE => !matches!(self.core.state.preferred(3), 1 | 2),
            _ => false,
        };
        if needs_turn && self.session.is_shared {
            self.session.follow_ups.push(FollowUp::HostCall(code, site));
            return Ok((Request::Nothing, None));
        }
        self.serve_stop(code, site)
    }

    pub(super) fn serve_stop(&mut self, code: u16, site: Site) -> Outcome {
        let [first, second, third, fourth, fifth] =
            [3, 4, 5, 6, 7].map(|r| self.core.state.preferred(r));
        let result = match code {
            YIELD => return Ok((Request::Nothing, Some(0))),
            EXIT_GROUP | EXIT_THREAD => {
                let status = self.session.last_mail.take().unwrap_or(0);
                let ending = if code == EXIT_GROUP { Ending::GroupExit } else { Ending::Exit };
                return Ok(self.end(ending(status)));
            }
            _ if is_exit(code) => {
                return Ok(self.end(Ending::Exit((code & 0xFF).into())));
            }
            newlib::STDIO | newlib::POSIX => return self.serve_newlib(code, site),
            service::PRINTF => {
                let text = self.format(first, Cursor::Register(4), site)?;
                self.write_for_service(1, text, site)?
            }
            service::VFPRINTF => {
                let text =
                    self.format(second, Cursor::Memory { next: third, skip: fourth }, site)?;
                self.write_for_service(first, text, site)?
            }
            service::VSNPRINTF => {
                let text =
                    self.format(third, Cursor::Memory { next: fourth, skip: fifth }, site)?;
                self.store_text(first, second, &text, site)?;
                text.len() as u32
            }
            service::FORMAT_FLOAT => {
                let text = match fifth & 1 << 8 {
                    0 => as_in_rust(
                        f64::from_bits(u64::from(third) << 32 | u64::from(fourth)),
                        fifth,
                    ),
                    _ => as_in_rust(f32::from_bits(fourth), fifth),
                };
                self.store_text(first, second, text.as_bytes(), site)?;
                text.len() as u32
            }
            service::WRITE => {
                let bytes = self.load_bytes(second, third, matches!(first, 1 | 2), site)?;
                self.write_for_service(first, bytes, site)?
            }
            service::FAIL => {
                let text = self.format(first, Cursor::Register(4), site)?;
                return Err(self.fault(
                    FaultKind::Halt,
                    site,
                    String::from_utf8_lossy(&text).trim_end(),
                    "",
                ));
            }
            service::CALL => {
                let services = self.services.clone();
                let services = services.ok_or_else(|| self.unknown_stop(code, site))?;
                let cycles = services.call(&mut services::Call { spu: self, site })?;
                return Ok((Request::Delay(cycles, CycleClass::HostCall), Some(0)));
            }
            service::GROW_HEAP => self.grow_heap(first).unwrap_or(0),
            _ => return self.stop_for_ppu(code, site),
        };
        self.core.state.set_result(3, Quad::from_preferred(result));
        Ok((Request::Delay(self.host_call_cycles, CycleClass::HostCall), Some(0)))
    }

    /// Serves `spu_printf`, whose block holds the format's address and then the arguments.
    pub(super) fn print_block(&mut self, block: u32, site: Site) -> Result<u32, Box<Fault>> {
        let mut call =
            Call { spu: self, site, cursor: Cursor::Memory { next: block, skip: u32::MAX } };
        let format = call.next()?.preferred();
        let text = self.format(format, call.cursor, site)?;
        self.print(TextStream::Out, text, site)
    }

    pub(super) fn format(
        &self,
        format: u32,
        cursor: Cursor,
        site: Site,
    ) -> Result<Vec<u8>, Box<Fault>> {
        let mut call = Call { spu: self, site, cursor };
        let format = call.string(format, usize::MAX)?;
        printf::format(&format, &mut call)
    }

    /// Stores as much of `text` as a buffer of `size` bytes holds, and a zero after it.
    pub(super) fn store_text(
        &mut self,
        address: u32,
        size: u32,
        text: &[u8],
        site: Site,
    ) -> Result<(), Box<Fault>> {
        let Some(room) = size.min(LOCAL_STORE_SIZE).checked_sub(1) else { return Ok(()) };
        self.store_bytes(address, &[&text[..text.len().min(room as usize)], &[0]].concat(), site)
    }

    /// Stores a result of the host's through the program's pointer.
    pub(super) fn store_bytes(
        &mut self,
        address: u32,
        bytes: &[u8],
        site: Site,
    ) -> Result<(), Box<Fault>> {
        self.core.state.check_text(
            address,
            address..address.saturating_add(bytes.len() as u32),
            true,
            site,
        )?;
        self.check_within_store(address, bytes.len() as u32, site)?;
        self.write_checked(address, bytes, site)
    }

    /// The bytes that the program hands the host. Unless they are text, they may hold padding.
    pub(super) fn load_bytes(
        &self,
        address: u32,
        length: u32,
        is_text: bool,
        site: Site,
    ) -> Result<Vec<u8>, Box<Fault>> {
        let mut bytes = vec![0; length.min(LOCAL_STORE_SIZE) as usize];
        self.read_checked(address, &mut bytes, site)?;
        let range = address..address.saturating_add(bytes.len() as u32);
        if is_text {
            self.core.state.check_text(address, range, false, site)?;
        } else {
            self.core.state.check_data(range, site)?;
        }
        self.check_within_store(address, length, site)?;
        Ok(bytes)
    }

    fn check_within_store(&self, address: u32, length: u32, site: Site) -> Result<(), Box<Fault>> {
        if !self.mfc.checks() || length <= LOCAL_STORE_SIZE - (address & ADDRESS_MASK) {
            return Ok(());
        }
        let cause = format!(
            "the host is to use {length} bytes at {address:#07x}, which go past the end of the local store"
        );
        Err(self.fault(FaultKind::BadPointer, site, cause, "check the call's pointer and size"))
    }

    pub(super) fn files(&mut self) -> Files {
        self.session.files.get_or_insert_default().clone()
    }

    /// Writes to a stream as [`service`] numbers them, and gives the result as that describes it.
    fn write_for_service(
        &mut self,
        stream: u32,
        bytes: Vec<u8>,
        site: Site,
    ) -> Result<u32, Box<Fault>> {
        let stream = match stream {
            1 => STDOUT,
            2 => STDERR,
            3 => STDIN,
            other => other,
        };
        self.check_stream(stream, site)?;
        Ok(self
            .write_stream(stream, bytes, site)?
            .unwrap_or_else(|Errno(number)| number.wrapping_neg()))
    }

    /// To use a stream that is not open is undefined in C, and mostly follows an `fopen` that failed.
    pub(super) fn check_stream(&mut self, stream: u32, site: Site) -> Result<(), Box<Fault>> {
        if !self.mfc.checks() || self.files().table().is_open(stream) {
            return Ok(());
        }
        let (cause, help) = match stream {
            0 => (
                "the host is given a null stream",
                "test the result of `fopen`. Only a stand-alone program opens files, and only under `--files`",
            ),
            _ => (
                "the host is given a stream that is not open",
                "do not use a stream after `fclose`",
            ),
        };
        Err(self.fault(FaultKind::BadCall, site, cause, help))
    }

    pub(super) fn write_stream(
        &mut self,
        stream: u32,
        bytes: Vec<u8>,
        site: Site,
    ) -> Result<Result<u32, Errno>, Box<Fault>> {
        let written = self.files().table().write_stream(stream, &bytes);
        Ok(match written {
            Ok(Some(terminal)) => Ok(self.print(terminal, bytes, site)?),
            Ok(None) => Ok(bytes.len() as u32),
            Err(errno) => Err(errno),
        })
    }

    pub(super) fn print(
        &mut self,
        stream: TextStream,
        text: Vec<u8>,
        site: Site,
    ) -> Result<u32, Box<Fault>> {
        let length = text.len();
        self.text_room = self.text_room.checked_sub(length).ok_or_else(|| {
            let cause = format!("the job has printed more than {} MiB", MOST_TEXT >> 20);
            let help = "look for an endless loop, print less, or make the jobs smaller";
            self.fault(FaultKind::TextLimit, site, cause, help)
        })?;
        self.printed.push((stream, text));
        Ok(length as u32)
    }

    fn grow_heap(&mut self, bytes: u32) -> Option<u32> {
        let state = &mut self.core.state;
        let start = state.stack.limit.next_multiple_of(16);
        let end = start.checked_add(bytes.checked_next_multiple_of(16)?)?;
        let fits = end <= state.preferred(1).min(LOCAL_STORE_SIZE).saturating_sub(STACK_RESERVE);
        (self.session.heap_grows && fits).then(|| {
            state.stack.limit = end;
            start
        })
    }

    /// A service's access races with DMA just as the program's own would.
    fn check_access(
        &self,
        later: LaterAccess<'_>,
        address: u32,
        length: usize,
        site: Site,
    ) -> Result<(), Box<Fault>> {
        let writes = matches!(later, LaterAccess::Store);
        let mut spans = Span::wrapping(address, length as u32);
        if let Some(span) = spans.find(|&span| self.core.state.store.is_watched(span, writes)) {
            return Err(self.race(later, span, site));
        }
        Ok(())
    }

    pub fn read_checked(
        &self,
        address: u32,
        bytes: &mut [u8],
        site: Site,
    ) -> Result<(), Box<Fault>> {
        self.check_access(LaterAccess::Load, address, bytes.len(), site)?;
        self.core.state.store.read(address, bytes);
        Ok(())
    }

    pub fn write_checked(
        &mut self,
        address: u32,
        bytes: &[u8],
        site: Site,
    ) -> Result<(), Box<Fault>> {
        self.check_access(LaterAccess::Store, address, bytes.len(), site)?;
        self.core.state.store.write(address, bytes);
        Ok(())
    }

    /// Hands a `stop` to the PPU, if there is one to hear of it.
    fn stop_for_ppu(&mut self, code: u16, site: Site) -> Outcome {
        if !self.session.is_shared || matches!(code, 0 | STOPD) {
            return Err(self.unknown_stop(code, site));
        }
        if code & !0xFF == newlib::STDIO {
            self.take_word_after_stop();
        }
        self.session.follow_ups.push(FollowUp::Stay(site));
        Ok((Request::Stop(code), None))
    }

    /// The word after a `stop 0x21nn` is its operand, and is not run.
    pub(super) fn take_word_after_stop(&mut self) -> u32 {
        let word = self.core.state.store.word(self.core.pc);
        self.core.pc = instruction_address(self.core.pc + 4);
        word
    }

    pub(super) fn sleep(&mut self, cycles: u64, site: Site) -> Outcome {
        let now = u32::try_from(cycles).unwrap_or(u32::MAX);
        if cycles > now.into() {
            self.session.follow_ups.push(FollowUp::Sleep(cycles - u64::from(now), site));
        }
        Ok((Request::Delay(now, CycleClass::HostCall), Some(0)))
    }

    fn unknown_stop(&self, code: u16, site: Site) -> Box<Fault> {
        let (cause, help) = match self.core.state.store.word(site.pc & ADDRESS_MASK) {
            0 => (
                "the SPU reached a zero word, which is `stop 0`".into(),
                "look for a missing return or a bad function pointer; to exit with status n, use `stop 0x2000 + n`",
            ),
            _ => unanswered_stop(code),
        };
        self.fault(FaultKind::Halt, site, cause, help)
    }
}

/// The cause and the fix of a `stop` that neither the simulator nor the PPU answers.
pub(crate) fn unanswered_stop(code: u16) -> (String, &'static str) {
    let help = match code {
        0x2104 => "that is a raw Linux system call: use the C library's function for it",
        0x2105 => "that is an allocator of `ea.h`: pass the program a buffer, as `--input` does",
        0x2102..=0x21FF => "that is a callback of libspe2, which a PPU in Rust can serve",
        _ => "to exit with status n, use `stop 0x2000 + n`",
    };
    (format!("the SPU stopped with code {code:#x}, which nothing answers"), help)
}
