//! POSIX's file descriptors.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use cap_std::fs::{Metadata, OpenOptions};

use super::{Errno, MOST_OPEN, Table, free_place};
use crate::spu::TextStream;

/// The flags of `open`, as a program sends them: Linux's.
pub(crate) mod flags {
    pub const READ_ONLY: u32 = 0;
    pub const WRITE_ONLY: u32 = 1;
    pub const READ_WRITE: u32 = 2;
    pub const ACCESS: u32 = 3;
    pub const CREATE: u32 = 0x40;
    pub const EXCLUSIVE: u32 = 0x80;
    pub const TRUNCATE: u32 = 0x200;
    pub const APPEND: u32 = 0x400;
}

/// Clones share their position, as after `dup`.
#[derive(Clone)]
pub(super) enum Descriptor {
    Input,
    Output(TextStream),
    File { file: Arc<File>, flags: u32 },
}

/// What `stat` tells. Owners, times and the like would differ from run to run, so they are 0.
pub(crate) struct Status {
    pub mode: u32,
    pub size: u32,
}

impl Status {
    pub fn of(metadata: &Metadata) -> Result<Status, Errno> {
        let size = if metadata.is_dir() { 0 } else { offset(metadata.len())? };
        Ok(Status { mode: Status::mode_of(metadata), size })
    }

    pub fn mode_of(metadata: &Metadata) -> u32 {
        let kind = if metadata.is_dir() {
            0o040_111
        } else if metadata.is_symlink() {
            0o120_000
        } else {
            0o100_000
        };
        kind | if metadata.permissions().readonly() { 0o444 } else { 0o644 }
    }
}

pub(super) fn standard() -> Vec<Option<Descriptor>> {
    let [out, err] = [TextStream::Out, TextStream::Err].map(Descriptor::Output);
    vec![Some(Descriptor::Input), Some(out), Some(err)]
}

/// An SPU's offsets are signed words.
fn offset(position: u64) -> Result<u32, Errno> {
    i32::try_from(position).map(i32::cast_unsigned).map_err(|_| Errno::EOVERFLOW)
}

impl Table {
    pub fn open(&mut self, name: &[u8], flags: u32) -> Result<u32, Errno> {
        let has = |flag| flags & flag != 0;
        let access = flags & flags::ACCESS;
        if access == flags::ACCESS {
            return Err(Errno::EINVAL);
        }
        let number = free_place(&mut self.descriptors, 0)?;
        let file = self.folder.with(name, |root, path| {
            let existing = root.metadata(path).ok();
            match &existing {
                Some(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                // A pipe or a device leads out of the folder, and to open one may wait for ever.
                Some(found) if !found.is_file() => return Err(ErrorKind::PermissionDenied.into()),
                _ => {}
            }
            // Rust makes or empties a file only for writing. The descriptor still has its own rights.
            let is_new = has(flags::CREATE) && (existing.is_none() || has(flags::EXCLUSIVE));
            let writes = access != flags::READ_ONLY;
            let mut options = OpenOptions::new();
            options.read(access != flags::WRITE_ONLY).write(writes || is_new);
            options.create(is_new).create_new(is_new && has(flags::EXCLUSIVE));
            options.truncate(writes && has(flags::TRUNCATE));
            root.open_with(path, &options)
        })?;
        self.descriptors[number as usize] =
            Some(Descriptor::File { file: Arc::new(file.into_std()), flags });
        Ok(number)
    }

    pub fn close(&mut self, number: u32) -> Result<(), Errno> {
        self.descriptor(number)?;
        self.descriptors[number as usize] = None;
        Ok(())
    }

    /// Gives what is open a second number: `wanted`, or else the lowest that is free.
    pub fn duplicate(&mut self, number: u32, wanted: Option<u32>) -> Result<u32, Errno> {
        let copy = self.descriptor(number)?.clone();
        let place = match wanted {
            Some(MOST_OPEN..) => return Err(Errno::EBADF),
            Some(place) => place,
            None => free_place(&mut self.descriptors, 0)?,
        };
        self.descriptors.resize(self.descriptors.len().max(place as usize + 1), None);
        self.descriptors[place as usize] = Some(copy);
        Ok(place)
    }

    /// Reads up to `most` bytes. Only at the end does it give none.
    pub fn read(&mut self, number: u32, most: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = Vec::new();
        match self.descriptor(number)? {
            Descriptor::Input => {
                bytes.resize(most, 0);
                let length = self.input.read(&mut bytes)?;
                bytes.truncate(length);
            }
            Descriptor::File { file, flags } if flags & flags::ACCESS != flags::WRITE_ONLY => {
                (&**file).take(most as u64).read_to_end(&mut bytes)?;
            }
            _ => return Err(Errno::EBADF),
        }
        Ok(bytes)
    }

    /// Writes to a file, or else gives the stream on which the caller is to print the bytes.
    pub fn write(&mut self, number: u32, bytes: &[u8]) -> Result<Option<TextStream>, Errno> {
        match self.descriptor(number)? {
            Descriptor::Output(stream) => Ok(Some(*stream)),
            Descriptor::File { file, flags } if flags & flags::ACCESS != flags::READ_ONLY => {
                let mut file = &**file;
                if flags & flags::APPEND != 0 {
                    file.seek(SeekFrom::End(0))?;
                }
                file.write_all(bytes)?;
                Ok(None)
            }
            _ => Err(Errno::EBADF),
        }
    }

    /// `whence` is 0 for the start, 1 for the present position and 2 for the end.
    pub fn seek(&mut self, number: u32, distance: i64, whence: u32) -> Result<u32, Errno> {
        let Descriptor::File { file, .. } = self.descriptor(number)? else {
            return Err(Errno::ESPIPE);
        };
        let mut file = &**file;
        let origin = match whence {
            0 => 0,
            1 => file.stream_position()?,
            2 => file.metadata()?.len(),
            _ => return Err(Errno::EINVAL),
        };
        let position = offset(origin.checked_add_signed(distance).ok_or(Errno::EINVAL)?)?;
        file.seek(SeekFrom::Start(position.into()))?;
        Ok(position)
    }

    /// Has `act` work on a descriptor. With a `position` it works there, and the file's own stays.
    pub fn at<R>(
        &mut self,
        number: u32,
        position: Option<i32>,
        act: impl FnOnce(&mut Table) -> Result<R, Errno>,
    ) -> Result<R, Errno> {
        let Some(position) = position else { return act(self) };
        let old = self.seek(number, 0, 1)?;
        self.seek(number, position.into(), 0)?;
        let result = act(self);
        self.seek(number, old.into(), 0)?;
        result
    }

    pub fn truncate(&mut self, number: u32, length: i32) -> Result<(), Errno> {
        match (self.descriptor(number)?, u64::try_from(length)) {
            (Descriptor::File { file, flags }, Ok(length))
                if flags & flags::ACCESS != flags::READ_ONLY =>
            {
                Ok(file.set_len(length)?)
            }
            _ => Err(Errno::EINVAL),
        }
    }

    pub fn synchronise(&mut self, number: u32) -> Result<(), Errno> {
        match self.descriptor(number)? {
            Descriptor::File { file, .. } => Ok(file.sync_all()?),
            _ => Err(Errno::EINVAL),
        }
    }

    pub fn status(&mut self, number: u32) -> Result<Status, Errno> {
        match self.descriptor(number)? {
            Descriptor::File { file, .. } => Status::of(&Metadata::from_file(file)?),
            _ => Ok(Status { mode: 0o020_600, size: 0 }),
        }
    }

    fn descriptor(&self, number: u32) -> Result<&Descriptor, Errno> {
        self.descriptors.get(number as usize).and_then(Option::as_ref).ok_or(Errno::EBADF)
    }
}
