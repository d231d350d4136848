//! The calls that newlib makes of libspe2, and that our own C library makes for files.
//!
//! The word after the `stop` has the function's number in its top byte, and below that the address of a
//! block with a quadword for each argument. The first becomes the result, two zeros and `errno`.

mod posix;
mod stdio;

use spu_isa::Quad;

use super::printf::Arguments;
use super::services::{Call, Cursor};
use super::{Outcome, Spu};
use crate::fault::{Fault, FaultKind, Site};
use crate::files::{Errno, Files};

pub(super) const STDIO: u16 = 0x2100;
pub(super) const POSIX: u16 = 0x2101;

/// What most functions give when they fail: -1, which is also `EOF`.
const FAILED: u32 = u32::MAX;

enum Failure {
    /// The program hears of it.
    Error(Errno),
    /// The program ends.
    Fault(Box<Fault>),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Failure {
        Failure::Error(errno)
    }
}

impl From<Box<Fault>> for Failure {
    fn from(fault: Box<Fault>) -> Failure {
        Failure::Fault(fault)
    }
}

type Served<T = u32> = Result<T, Failure>;

/// One call, while it is served.
struct HostCall<'a> {
    spu: &'a mut Spu,
    site: Site,
    files: Files,
    /// The address of the next argument.
    next: u32,
    /// What the function gives if it fails.
    failure: u32,
    /// It leaves its block as it is.
    is_silent: bool,
    /// The cycles that it takes beyond those of any call.
    sleep: u64,
}

impl Spu {
    pub(super) fn serve_newlib(&mut self, code: u16, site: Site) -> Outcome {
        let word = self.take_word_after_stop();
        let function = (word >> 24) as u8;
        let block = word & 0xFF_FFFF;
        let files = self.files();
        let mut call = HostCall {
            spu: self,
            site,
            files,
            next: block,
            failure: FAILED,
            is_silent: false,
            sleep: 0,
        };
        let served = if code == STDIO { call.stdio(function) } else { call.posix(function) };
        let HostCall { failure, is_silent, sleep, .. } = call;
        let (result, Errno(errno)) = match served {
            Ok(result) => (result, Errno(0)),
            Err(Failure::Error(errno)) => (failure, errno),
            Err(Failure::Fault(fault)) => return Err(fault),
        };
        if !is_silent {
            let answer = Quad::from_words([result, 0, 0, errno]);
            self.write_checked(block, &answer.to_u128().to_be_bytes(), site)?;
        }
        self.sleep(u64::from(self.host_call_cycles) + sleep, site)
    }
}

impl HostCall<'_> {
    fn reader(&self, cursor: Cursor) -> Call<'_> {
        Call { spu: self.spu, site: self.site, cursor }
    }

    /// The next argument.
    fn word(&mut self) -> Served {
        let argument = self.reader(Cursor::Memory { next: self.next, skip: u32::MAX }).next()?;
        self.next += 16;
        Ok(argument.preferred())
    }

    fn signed(&mut self) -> Served<i32> {
        Ok(self.word()?.cast_signed())
    }

    /// The string that the next argument points to.
    fn string(&mut self) -> Served<Vec<u8>> {
        let address = self.word()?;
        self.string_at(address)
    }

    fn string_at(&self, address: u32) -> Served<Vec<u8>> {
        Ok(self.reader(Cursor::Register(0)).string(address, usize::MAX)?)
    }

    fn load_words<const N: usize>(&self, address: u32) -> Served<[u32; N]> {
        let bytes = self.spu.load_bytes(address, 4 * N as u32, true, self.site)?;
        Ok(std::array::from_fn(|index| u32::from_be_bytes(bytes.as_chunks().0[index])))
    }

    /// Stores through a pointer of the program's.
    fn store(&mut self, address: u32, bytes: &[u8]) -> Served<()> {
        if address == 0 && !bytes.is_empty() {
            let cause = "the host is to store through a null pointer";
            let help = "check the call's pointers";
            return Err(self.spu.fault(FaultKind::BadPointer, self.site, cause, help).into());
        }
        Ok(self.spu.store_bytes(address, bytes, self.site)?)
    }

    fn store_words(&mut self, address: u32, words: &[u32]) -> Served<()> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        self.store(address, &bytes)
    }

    /// Stores `text` and a zero, and gives the address.
    fn store_string(&mut self, address: u32, text: &[u8]) -> Served {
        self.store(address, &[text, &[0]].concat())?;
        Ok(address)
    }

    fn unknown(&self, code: u16, function: u8) -> Failure {
        let cause =
            format!("`stop {code:#x}` asks for function {function}, which the host does not have");
        let help = "the host serves C's streams, and POSIX's calls for files and time";
        self.spu.fault(FaultKind::BadCall, self.site, cause, help).into()
    }
}
