//! Runs an installed rustc, for the IR of a source before LLVM's optimisers have seen it.
//!
//! The crate's root is generated, and goes to rustc's standard input. It declares the source as a module, and
//! the modules that that names, where the game's own crate has them.

mod messages;
mod missing;
mod modules;
mod runtime;
mod toolchain;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use spu_asm::Object;
use spu_cc::OptLevel;
use spu_source::{Diagnostic, Diagnostics, Loader, SourceFile, SourceMap};
use xxhash_rust::xxh3::xxh3_128;

use self::messages::Messages;
use self::modules::Modules;
pub use self::toolchain::TARGET as RUST_TARGET;
use self::toolchain::Toolchain;
use crate::recent::Recent;
use crate::translate::Translator;

/// The name of the crate, which the names of its functions are shown without.
pub const CRATE: &str = "__fragment";

/// rustc's own flag for these would also bring the checks inside `core`, for which a fragment has no room.
const DEBUG_ASSERTIONS: &str = "\
    #[collapse_debuginfo(yes)] macro_rules! debug_assert { ($($it:tt)*) => { assert!($($it)*) } }
    #[collapse_debuginfo(yes)] macro_rules! debug_assert_eq { ($($it:tt)*) => { assert_eq!($($it)*) } }
    #[collapse_debuginfo(yes)] macro_rules! debug_assert_ne { ($($it:tt)*) => { assert_ne!($($it)*) } }
";

/// What makes a fragment of a function in Rust.
#[derive(Clone, Debug)]
pub struct RustGlue {
    /// The crate that it is built against.
    pub library: &'static RustLibrary,
    /// The function's name.
    pub function: String,
    /// Items for the crate's root. They define the entry, and know the function as `__function`. The cfg
    /// `spu_speed` says that the build is for speed.
    pub root: String,
    /// Says how to write the function, after an error in those.
    pub help: String,
}

/// A `no_std` crate, which is built with `cfg(spu)`. All its functions must be generic or `#[inline]`.
#[derive(Debug)]
pub struct RustLibrary {
    /// Its name. Sources have its macros without importing them.
    pub name: &'static str,
    /// The name and the items of each crate that gives a part of it. With more names than on the host, one
    /// would make a glob import ambiguous.
    pub stand_ins: &'static [(&'static str, &'static str)],
    /// Each file's name and text. The first is the root.
    pub files: &'static [(&'static str, &'static str)],
    /// The source of the procedural macros that it knows as `spu_macros`.
    pub macros: &'static str,
}

/// What rustc has made of a crate.
struct Compiled {
    /// `None` after an error.
    ir: Option<String>,
    diagnostics: Diagnostics,
    /// Each file that was read or looked for, from the root's folder, with a hash of its bytes.
    files: BTreeMap<PathBuf, Option<u128>>,
}

/// One source to run rustc on.
struct Job<'a> {
    glue: &'a RustGlue,
    level: OptLevel,
    toolchain: &'a Toolchain,
    modules: Modules,
    /// Where the crate's root is taken to be, and what messages call that.
    folder: PathBuf,
    shown: PathBuf,
    is_on_disk: bool,
    scratch: &'a Path,
}

/// An error that has no place.
fn failure(message: String, help: &str) -> Diagnostics {
    let error = Diagnostic::error(None, message);
    Diagnostics::single(&SourceMap::new(), if help.is_empty() { error } else { error.help(help) })
}

fn cannot_run(error: io::Error) -> Diagnostics {
    failure(format!("cannot run rustc: {error}"), "")
}

/// Writes files within a folder, whatever their names.
fn write_files<'a>(
    folder: &Path,
    files: impl Iterator<Item = (&'a str, &'a str)>,
) -> io::Result<()> {
    for (name, text) in files {
        let path = folder.join(modules::inside(Path::new(name)));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// Whether a source seems to have a function of this name that is in no `impl` or other block.
fn has_function(source: &str, name: &str) -> bool {
    let code: Vec<&str> = source.lines().filter_map(|line| line.split("//").next()).collect();
    let (code, start) = (code.join("\n"), format!("fn {name}"));
    code.match_indices(&start).any(|(at, _)| {
        let (before, after) = (&code[..at], code[at + start.len()..].trim_start());
        after.starts_with(['(', '<']) && before.matches('{').count() == before.matches('}').count()
    })
}

impl Translator {
    /// The object of the crate around the source that has the function, and that of the parts of `core` that
    /// it calls. The other sources are modules that it may name.
    pub fn translate_rust(&mut self, files: &[SourceFile], glue: &RustGlue) -> Vec<Object> {
        let has_it = |file: &&SourceFile| has_function(file.text(), &glue.function);
        let Some(file) = files.iter().find(has_it).or(files.first()) else { return Vec::new() };
        self.try_rust(file, glue)
            .map_err(|errors| self.diagnostics.append(errors))
            .unwrap_or_default()
    }

    fn try_rust(&mut self, file: &SourceFile, glue: &RustGlue) -> Result<Vec<Object>, Diagnostics> {
        let toolchain = &Toolchain::find(glue.library)?;
        let scratch = tempfile::Builder::new().prefix("spu-rustc").tempdir().map_err(cannot_run)?;
        let mut job = Job::new(file, glue, self.level(), toolchain, scratch.path());
        if !job.is_on_disk {
            let files = self.loader.files_in_memory().filter(|(.., is_system)| !is_system);
            write_files(&job.folder, files.map(|(name, text, _)| (name, text)))
                .map_err(cannot_run)?;
        }
        let compiled = job.compile_or_recall(&mut self.loader).map_err(cannot_run)?;
        self.diagnostics.append(compiled.diagnostics.clone());
        let Some(ir) = &compiled.ir else { return Ok(Vec::new()) };

        let mut names = BTreeMap::new();
        for path in compiled.files.keys() {
            let name = job.source(path, &mut self.loader).map(|it| it.name().to_string());
            names.extend(name.map(|name| (job.prefix().join(path), name)));
        }
        let code = self.compile_ir(file, ir, &|path| names.get(Path::new(path)).cloned());
        let Some(object) = code.and_then(|code| self.assemble(file, code)) else {
            return Ok(Vec::new());
        };
        let runtime = runtime::object_for(&object, toolchain)?;
        self.refuse_missing(&object, runtime.as_ref());
        Ok([object].into_iter().chain(runtime).collect())
    }
}

impl<'a> Job<'a> {
    fn new(
        file: &SourceFile,
        glue: &'a RustGlue,
        level: OptLevel,
        toolchain: &'a Toolchain,
        scratch: &'a Path,
    ) -> Self {
        let (modules, folder, shown) = match file.path() {
            Some(path) => {
                let (modules, shown) = Modules::on_disk(path);
                (modules, Path::new(".").join(&shown), shown)
            }
            None => (Modules::in_memory(file.name()), scratch.join("src"), PathBuf::new()),
        };
        Job {
            glue,
            level,
            toolchain,
            modules,
            folder,
            shown,
            is_on_disk: file.path().is_some(),
            scratch,
        }
    }

    /// What rustc puts before the names of files. Its flag for that cannot take a `=`.
    fn prefix(&self) -> PathBuf {
        self.shown.to_string_lossy().replace('=', "_").into()
    }

    /// One of the crate's files. The loader notes it for hot reload, even if it is not there.
    fn source(&self, path: &Path, loader: &mut Loader) -> Option<SourceFile> {
        if self.is_on_disk {
            return loader.open(&self.shown.join(path)).ok();
        }
        let mut names = loader.files_in_memory().map(|(name, ..)| name);
        loader.file_named(names.find(|name| modules::inside(Path::new(name)) == path)?).cloned()
    }

    fn hash(&self, path: &Path, loader: &mut Loader) -> Option<u128> {
        self.source(path, loader)?;
        spu_source::read_bytes(&self.folder.join(path)).ok().map(|bytes| xxh3_128(&bytes))
    }

    /// A sweep or the tuner starts a game many times, and rustc need not run for each.
    fn compile_or_recall(&mut self, loader: &mut Loader) -> io::Result<Arc<Compiled>> {
        static KEPT: Recent<(String, PathBuf, OptLevel), Compiled> = Recent::new();
        let key = (self.root(), self.shown.clone(), self.level);
        let known = KEPT.get(&key);
        // A file that the new text no longer uses must not be noted.
        let mut trial = loader.clone();
        trial.note_lookups(&Default::default());
        if let Some(known) = known
            && known.files.iter().all(|(path, hash)| self.hash(path, &mut trial) == *hash)
            && known.files.iter().all(|(path, hash)| self.hash(path, loader) == *hash)
        {
            return Ok(known);
        }
        let compiled = Arc::new(self.compile(loader)?);
        if compiled.ir.is_some() {
            KEPT.insert(key, &compiled);
        }
        Ok(compiled)
    }

    /// Runs rustc until it names no new module, and has read only files that were noted beforehand. Then no
    /// edit can come between its reading of a file and ours.
    fn compile(&mut self, loader: &mut Loader) -> io::Result<Compiled> {
        let mut files = BTreeMap::new();
        let mut used = self.modules.files();
        loop {
            for path in used {
                files.entry(path).or_insert_with_key(|path| self.hash(path, loader));
            }
            let (ir, messages) = self.run()?;
            let (has_grown, candidates) = self.modules.grow(&messages, &self.folder);
            used =
                [self.dependencies(), messages.files(), candidates, self.modules.files()].concat();
            if !has_grown && used.iter().all(|path| files.contains_key(path)) {
                return Ok(Compiled {
                    diagnostics: messages.diagnostics(&self.glue.help, ir.is_none()),
                    ir,
                    files,
                });
            }
        }
    }

    /// `std` is there for the methods of floats and for paths such as `std::mem`, which are all inline.
    fn root(&self) -> String {
        let RustGlue { library, function, root, .. } = self.glue;
        let checks = if self.level == OptLevel::O0 { DEBUG_ASSERTIONS } else { "" };
        format!(
            "#![no_std]\nextern crate std;\n#[macro_use]\nextern crate {};\n{checks}{}\nuse {}::r#{function} as __function;\n{root}",
            library.name,
            self.modules.declarations(),
            self.modules.main_path()
        )
    }

    fn run(&self) -> io::Result<(Option<String>, Messages)> {
        // The host's build shares these files, and so uses what this one does not.
        const FLAGS: &str = "- --crate-type=lib --emit=llvm-ir,dep-info --error-format=json \
            -Cno-prepopulate-passes -Cdebuginfo=2 -Adead_code -Aunused_imports";
        let mut command = self.toolchain.against_library(self.glue.library);
        command
            .current_dir(&self.folder)
            .args(FLAGS.split_whitespace())
            .args(["--crate-name", CRATE, "--out-dir"])
            .arg(std::path::absolute(self.scratch)?);
        command.arg(format!("--remap-path-prefix=={}", self.prefix().display()));
        command.args(match self.level {
            OptLevel::O0 => Some("-Coverflow-checks=on"),
            OptLevel::Os => None,
            _ => Some("--cfg=spu_speed"),
        });
        let output = toolchain::run(&mut command, &self.root(), self.scratch)?;
        let named = |name| format!("!DINamespace(name: \"{name}\"");
        let read = || {
            fs::read_to_string(self.output("ll"))
                .map(|ir| ir.replace(&named(CRATE), &named("crate")))
        };
        let ir = output.status.success().then(read);
        Ok((
            ir.transpose()?,
            Messages::parse(&String::from_utf8_lossy(&output.stderr), self.prefix()),
        ))
    }

    fn output(&self, extension: &str) -> PathBuf {
        self.scratch.join(CRATE).with_extension(extension)
    }

    /// rustc lists them unless it has stopped early. Each has a rule of its own, for Make.
    fn dependencies(&self) -> Vec<PathBuf> {
        let rules = fs::read_to_string(self.output("d")).unwrap_or_default();
        let files =
            rules.lines().filter(|it| !it.starts_with('#')).filter_map(|it| it.strip_suffix(':'));
        files.map(|it| it.replace("\\ ", " ").into()).collect()
    }
}
