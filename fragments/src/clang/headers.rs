//! Puts the files that a build holds in memory where Clang can read them.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use spu_source::{Loader, SourceFile};
use tempfile::TempDir;

use crate::library;

/// Comes before the name of each of our own headers, in Clang's messages and line numbers.
pub const OURS: &str = "<spu>/";

static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    named(&format!("{OURS}prelude.h"), include_str!("../../cxx/prelude.h"))
        + &spu_cc::builtins_for_clang()
});

/// It is removed when it is dropped.
pub struct Folder(TempDir);

/// A text that Clang knows by this name, wherever it is read from.
fn named(name: &str, text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let name: String = name.bytes().map(escape).collect();
    format!("#line 1 \"{name}\"\n{text}\n")
}

/// Writes a file, within `folder` whatever its name.
fn write(folder: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
    let parts = Path::new(name).components().filter(|part| matches!(part, Component::Normal(_)));
    let path = folder.join(parts.collect::<PathBuf>().to_string_lossy().replace(['<', '>'], "_"));
    if fs::write(&path, text).is_err() {
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, text)?;
    }
    Ok(path)
}

impl Folder {
    pub fn new(loader: &mut Loader) -> io::Result<Folder> {
        loader.add_embedded(spu_cc::HEADERS);
        loader.add_embedded(library::CXX_HEADERS);
        let folder = Folder(tempfile::Builder::new().prefix("spu-clang").tempdir()?);
        fs::write(folder.prelude(), &*PRELUDE)?;
        for (name, text, is_system) in loader.files_in_memory() {
            if !is_system {
                write(&folder.users(), name, &named(name, text))?;
                continue;
            }
            let language = if name.ends_with(".h") { "C" } else { "C++" };
            let (open, close) = (format!("extern \"{language}\" {{"), "}");
            let [open, close] =
                [&open, close].map(|line| format!("#ifdef __cplusplus\n{line}\n#endif\n"));
            write(&folder.ours(), name, &(open + &named(&format!("{OURS}{name}"), text) + &close))?;
        }
        Ok(folder)
    }

    /// The path from which Clang is to read a source.
    pub fn source(&self, file: &SourceFile) -> io::Result<PathBuf> {
        match file.path().filter(|path| path.is_file()) {
            Some(path) => Ok(path.to_owned()),
            None if file.is_system() => {
                write(&self.users(), file.name(), &named(OURS, file.text()))
            }
            None => write(&self.users(), file.name(), &named(file.name(), file.text())),
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.0.path())
    }

    pub fn users(&self) -> PathBuf {
        self.0.path().join("user")
    }

    pub fn ours(&self) -> PathBuf {
        self.0.path().join("include")
    }

    pub fn prelude(&self) -> PathBuf {
        self.0.path().join("prelude.h")
    }

    /// Where Clang lists the headers that it has read.
    pub fn list_of_includes(&self) -> PathBuf {
        self.0.path().join("includes")
    }
}
