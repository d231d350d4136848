//! Finds rustc, and keeps what every fragment is built against in the user's cache.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs, io};

use spu_source::Diagnostics;
use tempfile::TempDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{RustLibrary, cannot_run, failure, runtime, write_files};

/// What rustc builds fragments for. It has the SPU's sizes, alignments and byte order.
pub const TARGET: &str = "powerpc-unknown-linux-gnu";
/// At this level rustc inlines small functions itself, and has each crate make its own copies of generic ones.
const FLAGS: &str = "--edition=2024 --cfg=spu -Cpanic=abort -Copt-level=3 -Ccodegen-units=1";
/// The code that decides what is in the cache.
const RECIPE: [&str; 2] = [include_str!("toolchain.rs"), include_str!("runtime.rs")];
const RUNTIME: &str = "runtime.ll";
/// It holds the [`checksum`] of a finished folder.
const CHECKSUM: &str = "checksum";

pub struct Toolchain {
    rustc: PathBuf,
    /// It has the library, its macros and the runtime.
    folder: PathBuf,
    /// The runtime's IR.
    pub runtime: String,
    /// Holds the folder, where there is no cache to write to.
    _temporary: Option<TempDir>,
}

/// Runs rustc with `input` as its standard input, by way of a file in `scratch`.
pub fn run(command: &mut Command, input: &str, scratch: &Path) -> io::Result<Output> {
    let path = scratch.join("input");
    fs::write(&path, input)?;
    // The game's process has not kept the pipes of the job server that these name.
    command
        .env_remove("MAKEFLAGS")
        .env_remove("CARGO_MAKEFLAGS")
        .stdin(fs::File::open(path)?)
        .output()
}

/// rustc itself, past rustup's stand-in, which would choose another in another folder; and its version.
fn locate() -> Result<(PathBuf, String), Diagnostics> {
    let program = env::var_os("RUSTC").unwrap_or("rustc".into());
    let ask = |words: &[&str]| {
        let answer =
            Command::new(&program).args(words).output().map_err(|it| it.to_string()).and_then(
                |it| {
                    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
                    if it.status.success() { Ok(text(&it.stdout)) } else { Err(text(&it.stderr)) }
                },
            );
        answer.map_err(|problem| {
            let message = format!("a Rust fragment needs rustc, and `{}` does not run: {problem}", program.display());
            let help = format!(
                "install Rust with rustup and then run `rustup target add {TARGET}`, or build the fragment ahead of time with `UpdateType::compile`"
            );
            failure(message, &help)
        })
    };
    let folders = ask(&["--print=sysroot", "--print=target-libdir", "--target", TARGET])?;
    let (sysroot, libraries) = folders.split_once('\n').unwrap_or_default();
    let is_core = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with("libcore-");
    if !fs::read_dir(libraries).is_ok_and(|entries| entries.flatten().any(is_core)) {
        let message =
            format!("a Rust fragment needs the target {TARGET}, which the Rust in {sysroot} lacks");
        return Err(failure(message, &format!("install it with `rustup target add {TARGET}`")));
    }
    let version = ask(&["-vV"])?;
    let own = Path::new(sysroot.trim_end()).join(format!("bin/rustc{EXE_SUFFIX}"));
    Ok((if own.is_file() { own } else { program.into() }, version))
}

/// It holds code that rustc loads, so it is never a folder that users share.
fn cache() -> Option<PathBuf> {
    let named =
        ["XDG_CACHE_HOME", "LOCALAPPDATA"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let folder =
        named.chain(env::home_dir().map(|it| it.join(".cache"))).find(|it| it.is_absolute())?;
    let folder = folder.join("spu-jobs");
    fs::create_dir_all(&folder).ok().map(|()| folder)
}

fn macros_file() -> String {
    format!("{DLL_PREFIX}spu_macros{DLL_SUFFIX}")
}

fn crate_file(name: &str) -> String {
    format!("lib{name}.rlib")
}

fn crates(library: &RustLibrary) -> impl Iterator<Item = &str> {
    library.stand_ins.iter().map(|it| it.0).chain([library.name])
}

/// The files in a folder that builds read.
fn contents(folder: &Path, library: &RustLibrary) -> impl Iterator<Item = PathBuf> {
    let names = crates(library).map(crate_file).chain([macros_file(), RUNTIME.into()]);
    names.map(|it| folder.join(it))
}

fn checksum(folder: &Path, library: &RustLibrary) -> io::Result<[u8; 16]> {
    let mut hasher = Xxh3::new();
    for path in contents(folder, library) {
        hasher.update(&fs::read(path)?);
    }
    Ok(hasher.digest128().to_be_bytes())
}

/// A crash may have left its files empty or short.
fn is_whole(folder: &Path, library: &RustLibrary) -> bool {
    let kept = fs::read(folder.join(CHECKSUM));
    kept.is_ok_and(|kept| checksum(folder, library).is_ok_and(|it| it[..] == kept))
}

/// Moves a finished folder into the cache, and says whether that now has one. Another process may have got
/// there first, or a cleaner may have left half of an old one.
fn keep(draft: &Path, home: &Path, library: &RustLibrary) -> bool {
    if fs::rename(draft, home).is_err() && !is_whole(home, library) {
        let _ = fs::remove_dir_all(home).and_then(|()| fs::rename(draft, home));
    }
    is_whole(home, library)
}

fn for_target(rustc: &Path) -> Command {
    let mut command = Command::new(rustc);
    command.args(["--target", TARGET]).args(FLAGS.split(' '));
    command
}

/// A flag that ends with a path.
fn flag(start: &str, path: &Path) -> OsString {
    [start.as_ref(), path.as_os_str()].into_iter().collect()
}

impl Toolchain {
    pub fn find(library: &'static RustLibrary) -> Result<Arc<Toolchain>, Diagnostics> {
        static FOUND: Mutex<Option<(&RustLibrary, Arc<Toolchain>)>> = Mutex::new(None);
        let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
        let is_there = |it: &Toolchain| contents(&it.folder, library).all(|path| path.is_file());
        match &*found {
            Some((known, it)) if std::ptr::eq(*known, library) && is_there(it) => Ok(it.clone()),
            _ => Ok(found.insert((library, Arc::new(Toolchain::open(library)?))).1.clone()),
        }
    }

    fn open(library: &RustLibrary) -> Result<Toolchain, Diagnostics> {
        let (rustc, version) = locate()?;
        let inputs = (version, library, runtime::SOURCE, RECIPE);
        let name = format!("rust-{:032x}", xxh3_128(format!("{inputs:?}").as_bytes()));
        let mut folder = cache().map(|it| it.join(name));
        let mut temporary = None;
        if !folder.as_ref().is_some_and(|it| is_whole(it, library)) {
            let beside = folder.as_ref().and_then(|it| tempfile::tempdir_in(it.parent()?).ok());
            let draft = beside.map_or_else(tempfile::tempdir, Ok).map_err(cannot_run)?;
            build(&rustc, library, draft.path(), folder.as_deref().unwrap_or(draft.path()))?;
            if !folder.as_ref().is_some_and(|it| keep(draft.path(), it, library)) {
                folder = Some(temporary.insert(draft).path().into());
            }
        }
        let folder = folder.unwrap_or_default();
        let runtime = fs::read_to_string(folder.join(RUNTIME)).map_err(cannot_run)?;
        Ok(Toolchain { rustc, folder, runtime, _temporary: temporary })
    }

    /// rustc, for a crate that uses the library.
    pub fn against_library(&self, library: &RustLibrary) -> Command {
        let mut command = for_target(&self.rustc);
        let file = |name| self.folder.join(crate_file(name));
        command.args(crates(library).map(|name| flag(&format!("--extern={name}="), &file(name))));
        command.arg(flag("-Ldependency=", &self.folder));
        command
    }
}

/// Builds it all in `folder`, which is to be called `home`.
fn build(
    rustc: &Path,
    library: &RustLibrary,
    folder: &Path,
    home: &Path,
) -> Result<(), Diagnostics> {
    let step = |command: &mut Command, flags: &str, input: &str| {
        let output = run(command.current_dir(folder).args(flags.split(' ')), input, folder)
            .map_err(cannot_run)?;
        let problem = String::from_utf8_lossy(&output.stderr);
        let message = format!("rustc cannot build what Rust fragments are linked with:\n{problem}");
        if output.status.success() { Ok(()) } else { Err(failure(message, "")) }
    };
    write_files(&folder.join("src"), library.files.iter().copied()).map_err(cannot_run)?;
    let flags = "- --edition=2024 --crate-type=proc-macro --crate-name=spu_macros --extern=proc_macro -Cstrip=symbols";
    step(&mut Command::new(rustc), flags, library.macros)?;

    let (name, (root, _)) = (library.name, library.files[0]);
    let flags = format!(
        "src/{root} --crate-type=rlib --crate-name={name} -Cdebuginfo=2 --extern=spu_macros={}",
        macros_file()
    );
    // rustc splits this flag at its last `=`.
    let sources = home.join("src").to_string_lossy().replace('=', "_");
    step(for_target(rustc).arg(format!("--remap-path-prefix=src={sources}")), &flags, "")?;
    for (stand_in, items) in library.stand_ins {
        let flags = format!("- --crate-type=rlib --crate-name={stand_in} -L. --extern={name}");
        step(&mut for_target(rustc), &flags, &format!("#![no_std] {items}"))?;
    }

    let flags = "- --crate-type=rlib --crate-name=runtime -Cno-prepopulate-passes";
    step(&mut for_target(rustc), flags, runtime::SOURCE)?;
    // Only a crate that is linked gets the IR of `core`, and only with no passes does it keep all of that.
    let flags = format!(
        "- --crate-type=staticlib --extern=runtime=libruntime.rlib --emit=llvm-ir={RUNTIME},link=linked \
         -Clto=fat -Copt-level=0 -Cno-prepopulate-passes"
    );
    step(&mut for_target(rustc), &flags, "extern crate runtime;")?;
    let path = folder.join(RUNTIME);
    let ir = fs::read_to_string(&path).map_err(cannot_run)?;
    fs::write(path, runtime::prepare(&ir))
        .and_then(|()| fs::remove_file(folder.join("linked")))
        .and_then(|()| fs::write(folder.join(CHECKSUM), checksum(folder, library)?))
        .map_err(cannot_run)
}
