//! Where a demo's C comes from: this crate, or a folder that it has been copied out to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use spu_fragments::Build;

use crate::{Options, Variant};

impl Options {
    /// A build of one of the variant's sources, which can include the others. The variant `naive`
    /// defines `VARIANT_NAIVE`, and so on.
    pub(crate) fn build(&self, source: &str) -> Build {
        let variant = self.variant.name.to_uppercase().replace('-', "_");
        let build = Build::new().optimize(self.level).define(format!("VARIANT_{variant}"), 1);
        match &self.fragments {
            Some(folder) => build.file(folder.join(source)),
            None => self.variant.sources.iter().fold(build, |build, &(name, text)| {
                if name == source { build.source(name, text) } else { build.header(name, text) }
            }),
        }
    }
}

impl Variant {
    /// The name of its first source, which includes the others.
    pub(crate) fn first_source(&self) -> &'static str {
        let (name, _) = self.sources[0];
        name
    }

    /// Writes the sources that `folder` lacks, and lists them. Those that it has are left alone.
    pub fn copy_out(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        fs::create_dir_all(folder)?;
        let mut written = Vec::new();
        for (name, text) in self.sources {
            let path = folder.join(name);
            if fs::symlink_metadata(&path).is_err() {
                spu_source::write_file(&path, text)?;
                written.push(path);
            }
        }
        Ok(written)
    }
}
