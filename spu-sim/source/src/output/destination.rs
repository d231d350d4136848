//! What an output's path stands for.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use same_file::Handle;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// Something that has no name to take: it is open, and is written in place.
    Stream(File),
    /// A regular file that may be replaced, or a free name. No part of it is a link.
    Name(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Destination> {
        let ends_in_separator = path.to_string_lossy().ends_with(path::is_separator);
        if ends_in_separator || path.is_dir() {
            return Err(io::Error::new(ErrorKind::IsADirectory, "that is a folder"));
        }
        if is_device(path) {
            return append_to(path).map(Destination::Stream);
        }
        let name = follow_links(path)?;
        let standard_stream = standard_stream_at(path);
        if is_descriptor(&name) {
            // Sharing the stream's position keeps its other text from overwriting ours.
            let file = match standard_stream {
                Some(stream) => stream.as_file().try_clone(),
                None => append_to(path),
            };
            return file.map(Destination::Stream);
        }
        if standard_stream.is_some() {
            let problem = "standard output or standard error is going to that file";
            return Err(io::Error::new(ErrorKind::InvalidInput, problem));
        }
        if Handle::stdin().is_ok_and(|stdin| Handle::from_path(path).is_ok_and(|it| it == stdin)) {
            let problem = "standard input is coming from that file";
            return Err(io::Error::new(ErrorKind::InvalidInput, problem));
        }
        if let Ok(metadata) = fs::metadata(&name) {
            // Renaming asks only for the folder's permission, so the file's has to be asked here.
            if metadata.permissions().readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
            }
            append_to(&name)?;
        }
        Ok(Destination::Name(name))
    }
}

fn append_to(path: &Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

/// Whether it is a device, a terminal or a pipe. Windows makes `NUL` absolute as `\\.\NUL`.
fn is_device(path: &Path) -> bool {
    let is_windows_device = |path: PathBuf| path.to_string_lossy().starts_with(r"\\.\");
    path::absolute(path).is_ok_and(is_windows_device) || path.exists() && !path.is_file()
}

/// Whether it stands for a file that this process was handed open, as `/dev/stdout` does.
fn is_descriptor(name: &Path) -> bool {
    name.starts_with("/proc") || name.starts_with("/dev/fd")
}

/// Where links lead from `path`, whether or not there is a file. A descriptor is not followed.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (Some(folder), Some(file_name)) = (path.parent(), path.file_name()) else {
            return Err(ErrorKind::InvalidFilename.into());
        };
        let folder = fs::canonicalize(folder)?;
        let name = folder.join(file_name);
        if is_descriptor(&name) || !name.is_symlink() {
            return Ok(name);
        }
        path = folder.join(fs::read_link(name)?);
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Standard output or standard error, if the shell has sent it to the regular file at `path`.
fn standard_stream_at(path: &Path) -> Option<Handle> {
    let file = Handle::from_path(path).ok()?;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == file)
}
