//! Runs an installed Clang, for the IR of a source before LLVM's optimisers have seen it.

mod flags;
mod headers;
mod messages;

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs, io};

use spu_source::{Diagnostic, Diagnostics, IncludeStyle, Loader, SourceFile, SourceMap};

use self::headers::Folder;
pub(crate) use self::messages::Place;
use crate::settings::ClangSettings;
use crate::translate::Language;

/// The versions that are looked for by their own names, if there is no plain `clang`.
const VERSIONS: std::ops::RangeInclusive<u32> = 14..=22;

const HOW_TO_INSTALL: &str = "install it with `sudo apt install clang`, `sudo dnf install clang`, \
    `brew install llvm` or `winget install LLVM.LLVM`, or name it in SPU_CLANG";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Macros,
    Preprocessed,
    Ir,
}

/// One source to run Clang on.
pub(crate) struct Job<'a> {
    pub file: &'a SourceFile,
    pub language: Language,
    pub goal: Goal,
    pub options: &'a spu_cc::Options,
    pub settings: &'a ClangSettings,
}

pub(crate) struct Output {
    pub text: String,
    /// The files that were read from disk, each by Clang's path and by our name.
    names: Vec<(PathBuf, String)>,
}

/// A path without the `./` that Clang adds and drops as it likes.
fn tidied(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

impl Output {
    /// What we call the file that Clang knows by this path, unless it is one of our own headers.
    pub fn file_name(&self, path: &str) -> Option<String> {
        let known = self.names.iter().find(|it| it.0 == tidied(Path::new(path)));
        (!path.starts_with(headers::OURS)).then(|| known.map_or(path, |it| &it.1).to_owned())
    }
}

impl Job<'_> {
    /// Gives `None` after adding an error to `diagnostics`.
    pub fn run(&self, loader: &mut Loader, diagnostics: &mut Diagnostics) -> Option<Output> {
        self.try_to_run(loader, diagnostics).unwrap_or_else(|error| {
            let message = match error.kind() {
                io::ErrorKind::NotFound => {
                    format!("`{}` needs Clang 14 or later: {error}", self.file.name())
                }
                _ => format!("cannot run Clang on `{}`: {error}", self.file.name()),
            };
            diagnostics
                .push(&SourceMap::new(), Diagnostic::error(None, message).help(HOW_TO_INSTALL));
            None
        })
    }

    fn try_to_run(
        &self,
        loader: &mut Loader,
        diagnostics: &mut Diagnostics,
    ) -> io::Result<Option<Output>> {
        let folder = Folder::new(loader)?;
        let source = folder.source(self.file)?;
        let mut arguments = self.arguments(&folder, loader, &source);
        let mut ran = self.start(&arguments)?;
        if flags::objects_to_main(&String::from_utf8_lossy(&ran.stderr)) {
            arguments.extend(flags::ANY_MAIN.map(Into::into));
            ran = self.start(&arguments)?;
        }
        let mut names = vec![(tidied(&source), self.file.name().to_string())];
        for path in fs::read_to_string(folder.list_of_includes()).unwrap_or_default().lines() {
            let path = tidied(Path::new(&path.replace("\\\\", "\\").replace("\\\"", "\"")));
            if !folder.holds(&path)
                && let Ok(file) = loader.open(&path)
            {
                names.push((path, file.name().to_string()));
            }
        }
        let output = Output { text: String::from_utf8_lossy(&ran.stdout).into_owned(), names };
        let complaints = String::from_utf8_lossy(&ran.stderr);
        // Our own search notes where a missing header was looked for, so that hot reload sees it come.
        let missing = messages::missing_header(&complaints);
        let missing =
            missing.and_then(|name| loader.include(name, IncludeStyle::Quoted, self.file).err());
        let mut found = messages::translate(&complaints, missing.as_ref(), &output, loader);
        if !ran.status.success() && !found.has_errors() {
            let message = format!("Clang failed on `{}` ({})", self.file.name(), ran.status);
            found.push(&SourceMap::new(), Diagnostic::error(None, message).note(complaints.trim()));
        }
        diagnostics.append(found);
        Ok(ran.status.success().then_some(output))
    }

    fn start(&self, arguments: &[OsString]) -> io::Result<process::Output> {
        let named = self.settings.program.clone().map(OsString::from);
        let named = named.or(env::var_os("SPU_CLANG").filter(|name| !name.is_empty()));
        let usual = VERSIONS.rev().map(|version| format!("clang-{version}").into());
        let programs = match &named {
            Some(program) => vec![program.clone()],
            None => ["clang".into()].into_iter().chain(usual).collect(),
        };
        for program in programs {
            let mut command = Command::new(program);
            for name in ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"] {
                command.env_remove(name);
            }
            match command.args(arguments).stdin(Stdio::null()).output() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                result => return result,
            }
        }
        let name = named.unwrap_or("clang".into());
        Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no `{}`", name.display())))
    }
}
