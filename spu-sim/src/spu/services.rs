//! What `stop` codes and Sony's mailbox protocol ask of the host: printing, the heap, and exit.

use std::sync::Arc;

use spu_isa::{LOCAL_STORE_SIZE, Quad, service};

use super::printf::{self, Arguments, MOST_TEXT};
use super::{Ending, Outcome, Spu};
use crate::core::{ADDRESS_MASK, Span};
use crate::fault::{Fault, FaultKind, Site};
use crate::mfc::LaterAccess;
use crate::request::Request;
use crate::services::{self, Services};
use crate::stats::CycleClass;

// The PS3's thread calls.
const YIELD: u16 = 0x100;
const EXIT_GROUP: u16 = 0x101;
const EXIT_THREAD: u16 = 0x102;

const LAST_ARGUMENT_REGISTER: u8 = 74;
/// Stack arguments start this far above a function's entry stack pointer.
const STACK_ARGUMENTS: u32 = 32;
/// The heap stays this far below the stack pointer.
const STACK_RESERVE: u32 = 4096;

/// Whether this `stop` code ends the program.
pub(super) fn is_exit(code: u16) -> bool {
    matches!(code, EXIT_GROUP | EXIT_THREAD) || code & !0xFF == service::EXIT
}

/// Where a program's text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextStream {
    /// Standard output.
    Out,
    /// Standard error.
    Err,
}

impl TextStream {
    fn from_number(number: u32) -> TextStream {
        if number == 2 { TextStream::Err } else { TextStream::Out }
    }
}

/// Where the next variadic argument is.
enum Cursor {
    Register(u8),
    /// A `va_list`: from `skip`, arguments go on above the caller's frame header.
    Memory {
        next: u32,
        skip: u32,
    },
}

struct Call<'a> {
    spu: &'a Spu,
    site: Site,
    cursor: Cursor,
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

    pub(super) fn stop(&mut self, code: u16, site: Site) -> Outcome {
        let [first, second, third, fourth, fifth] =
            [3, 4, 5, 6, 7].map(|r| self.core.state.preferred(r));
        let result = match code {
            YIELD => return Ok((Request::Nothing, Some(0))),
            EXIT_GROUP => return Ok(self.end(Ending::GroupExit(self.session.last_mail))),
            EXIT_THREAD => return Ok(self.end(Ending::Exit(self.session.last_mail))),
            _ if is_exit(code) => {
                return Ok(self.end(Ending::Exit((code & 0xFF).into())));
            }
            service::PRINTF => {
                self.print(TextStream::Out, self.format(first, Cursor::Register(4), site)?, site)?
            }
            service::VFPRINTF => {
                let text =
                    self.format(second, Cursor::Memory { next: third, skip: fourth }, site)?;
                self.print(TextStream::from_number(first), text, site)?
            }
            service::VSNPRINTF => {
                let text =
                    self.format(third, Cursor::Memory { next: fourth, skip: fifth }, site)?;
                if let Some(room) = second.min(LOCAL_STORE_SIZE).checked_sub(1) {
                    let kept = [&text[..text.len().min(room as usize)], &[0]].concat();
                    let bytes = first..first.saturating_add(kept.len() as u32);
                    self.core.state.check_text(first, bytes, true, site)?;
                    self.write_checked(first, &kept, site)?;
                }
                text.len() as u32
            }
            service::WRITE => {
                let mut text = vec![0; third.min(LOCAL_STORE_SIZE) as usize];
                self.read_checked(second, &mut text, site)?;
                self.core.state.check_text(
                    second,
                    second..second.saturating_add(third),
                    false,
                    site,
                )?;
                self.print(TextStream::from_number(first), text, site)?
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
            _ => return Err(self.unknown_stop(code, site)),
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

    fn format(&self, format: u32, cursor: Cursor, site: Site) -> Result<Vec<u8>, Box<Fault>> {
        let mut call = Call { spu: self, site, cursor };
        let format = call.string(format, usize::MAX)?;
        printf::format(&format, &mut call)
    }

    fn print(&mut self, stream: TextStream, text: Vec<u8>, site: Site) -> Result<u32, Box<Fault>> {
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

    fn unknown_stop(&self, code: u16, site: Site) -> Box<Fault> {
        let (cause, help) = match self.core.state.store.word(site.pc & ADDRESS_MASK) {
            0 => (
                "the SPU reached a zero word, which is `stop 0`".into(),
                "look for a missing return or a bad function pointer; to exit with status n, use `stop 0x2000 + n`",
            ),
            _ => (
                format!("the SPU stopped with code {code:#x}, which nothing answers"),
                "to exit with status n, use `stop 0x2000 + n`",
            ),
        };
        self.fault(FaultKind::Halt, site, cause, help)
    }
}
