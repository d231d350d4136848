//! Puts the generated and embedded headers on disk, where an editor can find them.

use std::path::Path;
use std::{fs, io};

use spu_fragments::{editor_flags, editor_headers};

use crate::abi::fragment_headers;
use crate::error::{Error, Result};
use crate::header;
use crate::system::JobSystem;
use crate::update_type::UpdateHandle;

const INCLUDE: &str = "target/include";

/// Cargo writes this only into a `target` that it makes itself, and will not clean one that lacks it.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55
# This file is a cache directory tag created by spu-jobs.
# For information about cache directory tags see https://bford.info/cachedir/
";

impl<G> JobSystem<G> {
    /// Has clangd, and the editors that use it, understand the fragments below `folder`. It writes
    /// their headers to `target/include` there, and a `compile_flags.txt` unless there is one.
    ///
    /// `update_type.h` declares the structs of the types registered so far that have a source file
    /// below `folder`. Builds do not read these files.
    pub fn write_editor_files(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let include = folder.join(INCLUDE);
        let target = folder.join("target");
        if !target.exists() {
            refresh(&target.join("CACHEDIR.TAG"), CACHE_TAG)?;
        }
        for (name, text) in editor_headers().into_iter().chain(fragment_headers()) {
            refresh(&include.join(name), &text)?;
        }
        let is_below = |path: &Path| -> io::Result<bool> {
            Ok(path.canonicalize()?.starts_with(folder.canonicalize()?))
        };
        let is_here = |handle: &UpdateHandle| {
            handle.fragment().files_read().iter().any(|path| is_below(path).unwrap_or(false))
        };
        let handles: Vec<UpdateHandle> = self.watches.types().filter(is_here).collect();
        let types: Vec<_> = handles.iter().map(UpdateHandle::declaration).collect();
        if let Some(last) = types.last() {
            let text =
                header::for_editors(&types).map_err(|error| last.error(error.to_string()))?;
            refresh(&include.join("update_type.h"), &text)?;
            for library in &last.apis {
                for (name, text) in library.api.headers()? {
                    refresh(&include.join(name), &text)?;
                }
            }
        }
        let flags = folder.join("compile_flags.txt");
        if flags.exists() { Ok(()) } else { refresh(&flags, &editor_flags(INCLUDE)) }
    }
}

/// Leaves a file that is up to date alone, so that editors do not read it again.
fn refresh(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let error = |problem| Error::Write { path: path.into(), problem };
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(error)?;
    }
    spu_source::write_file(path, text).map_err(|failure| error(failure.problem))
}
