//! `stop 0x2100`: the functions of `stdio.h`.

use spu_isa::LOCAL_STORE_SIZE;

use super::{FAILED, HostCall, STDIO, Served};
use crate::files::{Errno, Files, STDERR, STDIN, STDOUT};
use crate::spu::printf::Arguments;
use crate::spu::scanf::{self, Input};
use crate::spu::services::Cursor;

/// No buffer holds this many bytes, so a read of them is seen to overflow.
pub(super) const TOO_MANY: usize = LOCAL_STORE_SIZE as usize + 1;

/// A stream, for `scanf`. An error ends it.
struct StreamInput<'a> {
    files: &'a Files,
    stream: u32,
}

impl Input for StreamInput<'_> {
    fn peek(&mut self) -> Option<u8> {
        self.files.table().peek(self.stream).ok().flatten()
    }

    fn advance(&mut self) {
        self.files.table().read_stream(self.stream, 1, None).ok();
    }
}

impl HostCall<'_> {
    pub(super) fn stdio(&mut self, function: u8) -> Served {
        match function {
            1 => self.clearerr(),
            2 => self.fclose(),
            3 => self.feof(),
            4 => self.ferror(),
            5 => self.fflush(),
            6 | 19 => self.stream().and_then(|stream| self.fgetc(stream)),
            7 => self.fgetpos(),
            8 => self.fgets(),
            9 => self.fileno(),
            10 => self.fopen(),
            11 | 23 => self.fputc(None),
            12 => self.fputs(),
            13 => self.fread(),
            14 => self.freopen(),
            15 => self.fseek(),
            16 => self.fsetpos(),
            17 => self.ftell(),
            18 => self.fwrite(),
            20 => self.fgetc(STDIN),
            21 => self.gets(),
            22 => self.perror(),
            24 => self.fputc(Some(STDOUT)),
            25 => self.puts(),
            26 => self.remove(),
            27 => self.rename(),
            28 => self.rewind(),
            29 | 30 => self.setvbuf(function == 29),
            31 => self.system(),
            32 => self.tmpfile(),
            33 => self.tmpnam(),
            34 => self.ungetc(),
            35 => self.stream().and_then(|stream| self.vfprintf(stream)),
            36 => self.stream().and_then(|stream| self.vfscanf(stream)),
            37 => self.vfprintf(STDOUT),
            38 => self.vfscanf(STDIN),
            39 => self.vsnprintf(None),
            40 => self.vsnprintf(Some(u32::MAX)),
            41 => self.string().and_then(|text| self.scan(&mut &text[..])),
            _ => Err(self.unknown(STDIO, function)),
        }
    }

    /// The next argument, which is a stream.
    fn stream(&mut self) -> Served {
        let stream = self.word()?;
        self.spu.check_stream(stream, self.site)?;
        Ok(stream)
    }

    /// The next two, which are a `va_list`.
    fn list(&mut self) -> Served<Cursor> {
        Ok(Cursor::Memory { next: self.word()?, skip: self.word()? })
    }

    fn put(&mut self, stream: u32, bytes: Vec<u8>) -> Served {
        Ok(self.spu.write_stream(stream, bytes, self.site)??)
    }

    fn fopen(&mut self) -> Served {
        self.failure = 0;
        let name = self.string()?;
        let mode = self.string()?;
        Ok(self.files.table().open_stream(&name, &mode)?)
    }

    fn freopen(&mut self) -> Served {
        self.failure = 0;
        let name = self.word()?;
        let mode = self.string()?;
        let stream = self.stream()?;
        // Without a name only the mode changes, and text and binary are the same.
        if name == 0 {
            return Ok(stream);
        }
        let name = self.string_at(name)?;
        Ok(self.files.table().reopen_stream(stream, &name, &mode)?)
    }

    fn tmpfile(&mut self) -> Served {
        self.failure = 0;
        Ok(self.files.table().open_temporary()?)
    }

    fn tmpnam(&mut self) -> Served {
        self.failure = 0;
        let buffer = self.word()?;
        let name = self.files.table().folder.unused_name()?;
        self.store_string(buffer, name.as_bytes())
    }

    fn fclose(&mut self) -> Served {
        let stream = self.stream()?;
        self.files.table().close_stream(stream)?;
        Ok(0)
    }

    fn fflush(&mut self) -> Served {
        // A null stream stands for all that are written, and those are never behind.
        let stream = self.word()?;
        if stream != 0 {
            self.spu.check_stream(stream, self.site)?;
            self.files.table().flush_stream(stream)?;
        }
        Ok(0)
    }

    fn setvbuf(&mut self, is_setbuf: bool) -> Served {
        self.is_silent = is_setbuf;
        self.stream().map(|_| 0)
    }

    fn fileno(&mut self) -> Served {
        let stream = self.stream()?;
        Ok(self.files.table().stream(stream)?.descriptor)
    }

    fn feof(&mut self) -> Served {
        let stream = self.stream()?;
        Ok(self.files.table().stream(stream)?.is_at_end.into())
    }

    fn ferror(&mut self) -> Served {
        let stream = self.stream()?;
        Ok(self.files.table().stream(stream)?.has_failed.into())
    }

    fn clearerr(&mut self) -> Served {
        let stream = self.stream()?;
        let mut table = self.files.table();
        let stream = table.stream(stream)?;
        stream.is_at_end = false;
        stream.has_failed = false;
        Ok(0)
    }

    fn ftell(&mut self) -> Served {
        let stream = self.stream()?;
        Ok(self.files.table().tell(stream)?)
    }

    fn fgetpos(&mut self) -> Served {
        let position = self.ftell()?;
        let address = self.word()?;
        self.store_words(address, &[position])?;
        Ok(0)
    }

    fn fseek(&mut self) -> Served {
        let stream = self.stream()?;
        let distance = self.signed()?;
        let whence = self.word()?;
        self.files.table().seek_stream(stream, distance, whence)?;
        Ok(0)
    }

    fn fsetpos(&mut self) -> Served {
        let stream = self.stream()?;
        let address = self.word()?;
        let [position] = self.load_words(address)?;
        self.files.table().seek_stream(stream, position.cast_signed(), 0)?;
        Ok(0)
    }

    fn rewind(&mut self) -> Served {
        let stream = self.stream()?;
        let mut table = self.files.table();
        table.stream(stream)?.has_failed = false;
        table.seek_stream(stream, 0, 0)?;
        Ok(0)
    }

    fn fgetc(&mut self, stream: u32) -> Served {
        let bytes = self.files.table().read_stream(stream, 1, None)?;
        Ok(bytes.first().map_or(FAILED, |&byte| byte.into()))
    }

    fn ungetc(&mut self) -> Served {
        let character = self.word()?;
        let stream = self.stream()?;
        if character == FAILED {
            return Ok(FAILED);
        }
        let is_kept = self.files.table().stream(stream)?.push_back(character as u8);
        Ok(if is_kept { character & 0xFF } else { FAILED })
    }

    fn fgets(&mut self) -> Served {
        self.failure = 0;
        let buffer = self.word()?;
        let size = self.signed()?;
        let stream = self.stream()?;
        let room = usize::try_from(size.saturating_sub(1)).map_err(|_| Errno::EINVAL)?;
        let line = self.files.table().read_stream(stream, room.min(TOO_MANY), Some(b'\n'))?;
        if line.is_empty() && room > 0 { Ok(0) } else { self.store_string(buffer, &line) }
    }

    fn gets(&mut self) -> Served {
        self.failure = 0;
        let buffer = self.word()?;
        let line = self.files.table().read_stream(STDIN, TOO_MANY, Some(b'\n'))?;
        if line.is_empty() {
            return Ok(0);
        }
        self.store_string(buffer, line.strip_suffix(b"\n").unwrap_or(&line))
    }

    fn fread(&mut self) -> Served {
        self.failure = 0;
        let buffer = self.word()?;
        let size = self.word()?;
        let length = size.saturating_mul(self.word()?) as usize;
        let stream = self.stream()?;
        let bytes = self.files.table().read_stream(stream, length.min(TOO_MANY), None)?;
        self.store(buffer, &bytes)?;
        Ok(bytes.len() as u32 / size.max(1))
    }

    fn fwrite(&mut self) -> Served {
        self.failure = 0;
        let buffer = self.word()?;
        let size = self.word()?;
        let length = size.saturating_mul(self.word()?);
        let stream = self.stream()?;
        let bytes =
            self.spu.load_bytes(buffer, length, matches!(stream, STDOUT | STDERR), self.site)?;
        Ok(self.put(stream, bytes)? / size.max(1))
    }

    /// `stream` is given if it is no argument.
    fn fputc(&mut self, stream: Option<u32>) -> Served {
        let byte = self.word()? as u8;
        let stream = stream.map_or_else(|| self.stream(), Ok)?;
        self.put(stream, vec![byte])?;
        Ok(byte.into())
    }

    fn fputs(&mut self) -> Served {
        let text = self.string()?;
        let stream = self.stream()?;
        self.put(stream, text)
    }

    fn puts(&mut self) -> Served {
        let mut text = self.string()?;
        text.push(b'\n');
        self.put(STDOUT, text)
    }

    fn perror(&mut self) -> Served {
        self.is_silent = true;
        let mut text = match self.word()? {
            0 => Vec::new(),
            address => self.string_at(address)?,
        };
        let separator = if text.is_empty() { "" } else { ": " };
        text.extend(format!("{separator}{}\n", Errno(self.word()?).text()).bytes());
        self.put(STDERR, text)
    }

    /// The text of the next arguments, which are a format and a `va_list`.
    fn formatted(&mut self) -> Served<Vec<u8>> {
        let format = self.word()?;
        let list = self.list()?;
        Ok(self.spu.format(format, list, self.site)?)
    }

    fn vfprintf(&mut self, stream: u32) -> Served {
        let text = self.formatted()?;
        self.put(stream, text)
    }

    /// `size` is given if it is no argument.
    fn vsnprintf(&mut self, size: Option<u32>) -> Served {
        let buffer = self.word()?;
        let size = size.map_or_else(|| self.word(), Ok)?;
        let text = self.formatted()?;
        self.spu.store_text(buffer, size, &text, self.site)?;
        Ok(text.len() as u32)
    }

    fn vfscanf(&mut self, stream: u32) -> Served {
        let files = self.files.clone();
        self.scan(&mut StreamInput { files: &files, stream })
    }

    /// Reads `input` by the next arguments, which are a format and a `va_list`.
    fn scan(&mut self, input: &mut dyn Input) -> Served {
        let format = self.string()?;
        let mut list = self.list()?;
        let scanned = scanf::scan(&format, input);
        for value in &scanned.values {
            let mut reader = self.reader(list);
            let address = reader.next()?.preferred();
            list = reader.cursor;
            self.store(address, value)?;
        }
        Ok(scanned.count.unwrap_or(FAILED))
    }

    fn remove(&mut self) -> Served {
        let name = self.string()?;
        self.files.table().folder.with(&name, |root, path| {
            if root.symlink_metadata(path)?.is_dir() {
                root.remove_dir(path)
            } else {
                root.remove_file(path)
            }
        })?;
        Ok(0)
    }

    fn rename(&mut self) -> Served {
        let old = self.string()?;
        let new = self.string()?;
        self.files.table().folder.rename(&old, &new)?;
        Ok(0)
    }

    /// No command is ever run. A null one asks whether any could be.
    fn system(&mut self) -> Served {
        if self.word()? == 0 { Ok(0) } else { Err(Errno::ENOSYS.into()) }
    }
}
