//! `stop 0x2101`: POSIX's calls for files and time. The time is simulated, and starts at 0.

use std::io;
use std::path::Path;

use cap_std::fs::{Dir, Metadata};

use super::stdio::TOO_MANY;
use super::{HostCall, POSIX, Served};
use crate::fault::FaultKind;
use crate::files::{Errno, Status, flags};

const PAGE_SIZE: u32 = 4096;
const NANOSECONDS: u32 = 1_000_000_000;
/// The longest sleep, in seconds: a day.
const LONGEST_SLEEP: u32 = 86_400;

impl HostCall<'_> {
    pub(super) fn posix(&mut self, function: u8) -> Served {
        match function {
            2 => self.close(),
            3 => self.open(Some(flags::WRITE_ONLY | flags::CREATE | flags::TRUNCATE)),
            4 => self.fstat(),
            6 => Ok(PAGE_SIZE),
            7 => self.gettimeofday(),
            9 => self.lseek(),
            10 => self.stat(|root, path| root.symlink_metadata(path)),
            15 => self.open(None),
            16 => self.read(false),
            23 => self.stat(|root, path| root.metadata(path)),
            24 => self.change(|root, path| root.remove_file(path)),
            27 => self.write(false),
            28 => self.ftruncate(),
            29 => self.access(),
            30 => self.dup(false),
            31 => self.time(),
            32 => self.nanosleep(),
            33 => self.chdir(),
            35 => self.change(|root, path| root.create_dir(path)),
            37 => self.change(|root, path| root.remove_dir(path)),
            43 => self.getcwd(),
            48 => self.fsync(),
            50 => self.dup(true),
            52 => self.truncate(),
            65 => self.read(true),
            66 => self.write(true),
            _ => Err(self.unknown(POSIX, function)),
        }
    }

    /// `flags` are given if they are no argument.
    fn open(&mut self, flags: Option<u32>) -> Served {
        let name = self.string()?;
        let flags = flags.map_or_else(|| self.word(), Ok)?;
        Ok(self.files.table().open(&name, flags)?)
    }

    fn close(&mut self) -> Served {
        let descriptor = self.word()?;
        self.files.table().close(descriptor)?;
        Ok(0)
    }

    fn dup(&mut self, has_target: bool) -> Served {
        let descriptor = self.word()?;
        let target = has_target.then(|| self.word()).transpose()?;
        Ok(self.files.table().duplicate(descriptor, target)?)
    }

    fn read(&mut self, has_position: bool) -> Served {
        let descriptor = self.word()?;
        let buffer = self.word()?;
        let most = TOO_MANY.min(self.word()? as usize);
        let position = has_position.then(|| self.signed()).transpose()?;
        let bytes = self.files.table().at(descriptor, position, |it| it.read(descriptor, most))?;
        self.store(buffer, &bytes)?;
        Ok(bytes.len() as u32)
    }

    fn write(&mut self, has_position: bool) -> Served {
        let descriptor = self.word()?;
        let buffer = self.word()?;
        let length = self.word()?;
        let position = has_position.then(|| self.signed()).transpose()?;
        let bytes = self.spu.load_bytes(buffer, length, matches!(descriptor, 1 | 2), self.site)?;
        let terminal =
            self.files.table().at(descriptor, position, |it| it.write(descriptor, &bytes))?;
        match terminal {
            Some(stream) => Ok(self.spu.print(stream, bytes, self.site)?),
            None => Ok(bytes.len() as u32),
        }
    }

    fn lseek(&mut self) -> Served {
        let descriptor = self.word()?;
        let distance = self.signed()?;
        let whence = self.word()?;
        Ok(self.files.table().seek(descriptor, distance.into(), whence)?)
    }

    fn fsync(&mut self) -> Served {
        let descriptor = self.word()?;
        self.files.table().synchronise(descriptor)?;
        Ok(0)
    }

    fn ftruncate(&mut self) -> Served {
        let descriptor = self.word()?;
        let length = self.signed()?;
        self.files.table().truncate(descriptor, length)?;
        Ok(0)
    }

    fn truncate(&mut self) -> Served {
        let descriptor = self.open(Some(flags::WRITE_ONLY))?;
        let length = self.signed()?;
        let mut table = self.files.table();
        let truncated = table.truncate(descriptor, length);
        table.close(descriptor).and(truncated)?;
        Ok(0)
    }

    fn fstat(&mut self) -> Served {
        let descriptor = self.word()?;
        let status = self.files.table().status(descriptor)?;
        self.store_status(status)
    }

    fn stat(&mut self, look: fn(&Dir, &Path) -> io::Result<Metadata>) -> Served {
        let name = self.string()?;
        let metadata = self.files.table().folder.with(&name, look)?;
        self.store_status(Status::of(&metadata)?)
    }

    /// Fills the `struct stat` of the next argument.
    fn store_status(&mut self, Status { mode, size }: Status) -> Served {
        let address = self.word()?;
        let blocks = size.div_ceil(512);
        self.store_words(address, &[0, 0, mode, 1, 0, 0, 0, size, PAGE_SIZE, blocks, 0, 0, 0])?;
        Ok(0)
    }

    fn access(&mut self) -> Served {
        let name = self.string()?;
        let wanted = self.word()?;
        let metadata = self.files.table().folder.with(&name, |root, path| root.metadata(path))?;
        let rights = Status::mode_of(&metadata) >> 6 & 7;
        if wanted & !rights == 0 { Ok(0) } else { Err(Errno::EACCES.into()) }
    }

    /// Makes or removes what the next argument names.
    fn change(&mut self, act: fn(&Dir, &Path) -> io::Result<()>) -> Served {
        let name = self.string()?;
        self.files.table().folder.with(&name, act)?;
        Ok(0)
    }

    fn chdir(&mut self) -> Served {
        let name = self.string()?;
        self.files.table().folder.change_current(&name)?;
        Ok(0)
    }

    /// No absolute name is accepted, so this gives one that other names can be appended to.
    fn getcwd(&mut self) -> Served {
        self.failure = 0;
        let buffer = self.word()?;
        if self.word()? < 2 { Err(Errno::ERANGE.into()) } else { self.store_string(buffer, b".") }
    }

    /// The seconds and the microseconds.
    fn now(&self) -> Served<[u32; 2]> {
        if !self.spu.session.is_shared {
            let cause = "a job asks the host for the time, which only a stand-alone program can";
            let help = "read the decrementer, or pass the time in a common block";
            return Err(self.spu.fault(FaultKind::BadCall, self.site, cause, help).into());
        }
        let rate = self.spu.cycles_per_second;
        Ok([self.spu.clock / rate, self.spu.clock % rate * 1_000_000 / rate].map(|it| it as u32))
    }

    fn time(&mut self) -> Served {
        let [seconds, _] = self.now()?;
        match self.word()? {
            0 => {}
            address => self.store_words(address, &[seconds])?,
        }
        Ok(seconds)
    }

    fn gettimeofday(&mut self) -> Served {
        // The time, and then the zone.
        for words in [self.now()?, [0, 0]] {
            match self.word()? {
                0 => {}
                address => self.store_words(address, &words)?,
            }
        }
        Ok(0)
    }

    fn nanosleep(&mut self) -> Served {
        let address = self.word()?;
        let [seconds, nanoseconds] = self.load_words(address)?;
        if seconds > LONGEST_SLEEP || nanoseconds >= NANOSECONDS {
            return Err(Errno::EINVAL.into());
        }
        let length = u128::from(seconds) * u128::from(NANOSECONDS) + u128::from(nanoseconds);
        let cycles = (length * u128::from(self.spu.cycles_per_second)).div_ceil(NANOSECONDS.into());
        self.sleep = cycles as u64;
        Ok(0)
    }
}
