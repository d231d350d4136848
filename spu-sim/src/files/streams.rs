//! C's streams, over descriptors. They read ahead, and write at once, so a fault loses nothing.

use std::collections::VecDeque;

use super::{Errno, Table, flags, free_place};
use crate::spu::TextStream;

pub(crate) const STDIN: u32 = 1;
pub(crate) const STDOUT: u32 = 2;
pub(crate) const STDERR: u32 = 3;

const READ_AHEAD: usize = 4096;

#[derive(Default)]
pub(crate) struct Stream {
    pub descriptor: u32,
    /// What has been read from the descriptor, or pushed back, and the program has yet to get.
    ahead: VecDeque<u8>,
    pub is_at_end: bool,
    pub has_failed: bool,
}

impl Stream {
    fn new(descriptor: u32) -> Stream {
        Stream { descriptor, ..Stream::default() }
    }

    /// Has `byte` read next, and says whether there was room for it.
    pub fn push_back(&mut self, byte: u8) -> bool {
        let has_room = self.ahead.len() < 2 * READ_AHEAD;
        if has_room {
            self.ahead.push_front(byte);
            self.is_at_end = false;
        }
        has_room
    }
}

pub(super) fn standard() -> Vec<Option<Stream>> {
    vec![None, Some(Stream::new(0)), Some(Stream::new(1)), Some(Stream::new(2))]
}

fn flags_of(mode: &[u8]) -> Result<u32, Errno> {
    let (access, effect) = match mode.first() {
        Some(b'r') => (flags::READ_ONLY, 0),
        Some(b'w') => (flags::WRITE_ONLY, flags::CREATE | flags::TRUNCATE),
        Some(b'a') => (flags::WRITE_ONLY, flags::CREATE | flags::APPEND),
        _ => return Err(Errno::EINVAL),
    };
    let access = if mode.contains(&b'+') { flags::READ_WRITE } else { access };
    Ok(access | effect | if mode.contains(&b'x') { flags::EXCLUSIVE } else { 0 })
}

impl Table {
    pub fn is_open(&mut self, number: u32) -> bool {
        self.stream(number).is_ok()
    }

    pub fn stream(&mut self, number: u32) -> Result<&mut Stream, Errno> {
        self.streams.get_mut(number as usize).and_then(Option::as_mut).ok_or(Errno::EBADF)
    }

    pub fn open_stream(&mut self, name: &[u8], mode: &[u8]) -> Result<u32, Errno> {
        let number = free_place(&mut self.streams, STDERR + 1)?;
        self.open_as(number, name, mode)
    }

    /// Closes a stream, and opens another file under its number.
    pub fn reopen_stream(&mut self, number: u32, name: &[u8], mode: &[u8]) -> Result<u32, Errno> {
        self.close_stream(number)?;
        self.open_as(number, name, mode)
    }

    fn open_as(&mut self, number: u32, name: &[u8], mode: &[u8]) -> Result<u32, Errno> {
        let flags = flags_of(mode)?;
        let descriptor = self.open(name, flags)?;
        self.streams[number as usize] = Some(Stream::new(descriptor));
        if flags & flags::APPEND != 0 && flags & flags::ACCESS == flags::WRITE_ONLY {
            // Past 2 GiB it can be appended to, though its position cannot be told.
            self.seek(descriptor, 0, 2).ok();
        }
        Ok(number)
    }

    /// Opens a file in the folder that has no name.
    pub fn open_temporary(&mut self) -> Result<u32, Errno> {
        let name = self.folder.unused_name()?;
        let number = self.open_stream(name.as_bytes(), b"w+x")?;
        self.folder.with(name.as_bytes(), |root, path| root.remove_file(path))?;
        Ok(number)
    }

    pub fn close_stream(&mut self, number: u32) -> Result<(), Errno> {
        self.flush_stream(number)?;
        let descriptor = self.stream(number)?.descriptor;
        self.streams[number as usize] = None;
        self.close(descriptor)
    }

    /// Brings the descriptor's position back to the program's, where that is possible.
    pub fn flush_stream(&mut self, number: u32) -> Result<(), Errno> {
        let Stream { descriptor, ref ahead, .. } = *self.stream(number)?;
        let unread = ahead.len() as i64;
        if unread > 0 && self.seek(descriptor, -unread, 1).is_ok() {
            self.stream(number)?.ahead.clear();
        }
        Ok(())
    }

    /// The next byte, which stays unread.
    pub fn peek(&mut self, number: u32) -> Result<Option<u8>, Errno> {
        let Stream { descriptor, ref ahead, is_at_end, .. } = *self.stream(number)?;
        if ahead.is_empty() && !is_at_end {
            let read = self.read(descriptor, READ_AHEAD);
            let stream = self.stream(number)?;
            stream.has_failed |= read.is_err();
            stream.ahead = read?.into();
            stream.is_at_end = stream.ahead.is_empty();
        }
        Ok(self.stream(number)?.ahead.front().copied())
    }

    /// Reads `most` bytes, or fewer if the stream ends or the byte `last` comes first.
    pub fn read_stream(
        &mut self,
        number: u32,
        most: usize,
        last: Option<u8>,
    ) -> Result<Vec<u8>, Errno> {
        let mut bytes = Vec::new();
        while bytes.len() < most && self.peek(number)?.is_some() {
            let ahead = &mut self.stream(number)?.ahead;
            let length = ahead.len().min(most - bytes.len());
            let found = last.and_then(|last| ahead.iter().take(length).position(|&it| it == last));
            bytes.extend(ahead.drain(..found.map_or(length, |place| place + 1)));
            if found.is_some() {
                break;
            }
        }
        Ok(bytes)
    }

    /// As [`Table::write`].
    pub fn write_stream(&mut self, number: u32, bytes: &[u8]) -> Result<Option<TextStream>, Errno> {
        self.flush_stream(number)?;
        let descriptor = self.stream(number)?.descriptor;
        let written = self.write(descriptor, bytes);
        self.stream(number)?.has_failed |= written.is_err();
        written
    }

    pub fn tell(&mut self, number: u32) -> Result<u32, Errno> {
        let Stream { descriptor, ref ahead, .. } = *self.stream(number)?;
        let unread = ahead.len() as u32;
        Ok(self.seek(descriptor, 0, 1)?.saturating_sub(unread))
    }

    /// As [`Table::seek`].
    pub fn seek_stream(&mut self, number: u32, distance: i32, whence: u32) -> Result<(), Errno> {
        let Stream { descriptor, ref ahead, .. } = *self.stream(number)?;
        let unread = if whence == 1 { ahead.len() as i64 } else { 0 };
        self.seek(descriptor, i64::from(distance) - unread, whence)?;
        let stream = self.stream(number)?;
        stream.ahead.clear();
        stream.is_at_end = false;
        Ok(())
    }
}
