//! The one folder that a program may use. `cap-std` resolves each name, and keeps it inside.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::Errno;

/// How many refused names are kept for the user.
const MOST_REFUSALS: usize = 8;

#[derive(Default)]
pub(crate) struct Folder {
    root: Option<Dir>,
    /// The program's working folder, from the root.
    current: PathBuf,
    names_tried: u32,
    pub(super) refused: Vec<String>,
}

impl Folder {
    pub(super) fn grant(&mut self, path: &Path) -> io::Result<()> {
        self.root = Some(Dir::open_ambient_dir(path, cap_std::ambient_authority())?);
        self.current.clear();
        Ok(())
    }

    /// Has `act` work on a name of the program's.
    pub fn with<R>(
        &mut self,
        name: &[u8],
        act: impl FnOnce(&Dir, &Path) -> io::Result<R>,
    ) -> Result<R, Errno> {
        let path = self.path(name)?;
        let result = match &self.root {
            Some(root) => act(root, &path),
            None => Err(ErrorKind::PermissionDenied.into()),
        };
        // A denial that does not come from the system is ours, or `cap-std`'s.
        if let Err(error) = &result
            && error.kind() == ErrorKind::PermissionDenied
            && error.raw_os_error().is_none()
        {
            let name = String::from_utf8_lossy(name).into_owned();
            if self.refused.len() < MOST_REFUSALS && !self.refused.contains(&name) {
                self.refused.push(name);
            }
        }
        Ok(result?)
    }

    pub fn rename(&mut self, old: &[u8], new: &[u8]) -> Result<(), Errno> {
        let old = self.with(old, |root, old| root.symlink_metadata(old).map(|_| old.to_owned()))?;
        self.with(new, |root, new| root.rename(old, root, new))
    }

    pub fn change_current(&mut self, name: &[u8]) -> Result<(), Errno> {
        self.current = self.with(name, |root, path| {
            root.open_dir(path)?;
            root.canonicalize(path)
        })?;
        Ok(())
    }

    /// A name that nothing in the working folder has, and that has not been given before.
    pub fn unused_name(&mut self) -> Result<String, Errno> {
        loop {
            self.names_tried = self.names_tried.checked_add(1).ok_or(Errno::EEXIST)?;
            let name = format!("tmp{}", self.names_tried);
            match self.with(name.as_bytes(), |root, path| root.symlink_metadata(path)) {
                Err(Errno::ENOENT) => return Ok(name),
                other => other?,
            };
        }
    }

    fn path(&self, name: &[u8]) -> Result<PathBuf, Errno> {
        match str::from_utf8(name) {
            Ok("") => Err(Errno::ENOENT),
            Ok(name) => Ok(self.current.join(name)),
            Err(_) => Err(Errno::EILSEQ),
        }
    }
}
