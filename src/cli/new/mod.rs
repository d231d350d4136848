//! `spu new`: makes a small game of the files in `game/`.

mod dependency;
/// The game's own declarations, from which its headers are made.
#[path = "game/enemy.rs"]
#[expect(dead_code, reason = "the rest of it is for the game")]
mod enemy;
mod workspace;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use spu_fragments::RUST_TARGET;
use spu_harness::terminal::end_with;
use spu_jobs::{Build, Config, JobSystem};
use spu_source::write_file;

use dependency::Dependency;
use workspace::Workspace;

const MAIN: &str = include_str!("game/main.rs");

const FILES: [(&str, &str); 3] = [
    (".gitignore", "/target\n/compile_commands.json\n"),
    (".vscode/launch.json", include_str!("game/launch.json")),
    // VS Code starts only the debug adapters that an extension declares.
    (".vscode/extensions/spu-debug/package.json", include_str!("game/extension.json")),
];

/// What `--rust` changes in `main.rs`.
const MAIN_FOR_RUST: [(&str, &str); 3] = [
    ("enemy.c", "enemy.rs"),
    ("step = self.system.time_step()", "cx = self.system.context()"),
    ("reference(&enemy, &moby, step)", "reference(&cx, enemy, moby)"),
];

/// A game in Rust has items that are for the host alone.
const LINTS: &str = r#"
[lints.rust]
unexpected_cfgs = { level = "warn", check-cfg = ["cfg(spu)"] }
"#;

/// What cargo refuses as the name of a package or of its program, or what the game's would hide.
const TAKEN_NAMES: &str = "alloc build core deps examples incremental proc-macro std test";

/// Cargo heeds profiles only in a workspace's root.
const PROFILE: &str = "[profile.dev.package]
spu-isa.opt-level = 1 # The simulator is too slow without.
spu-sim.opt-level = 1
";

/// Make a small game that builds and runs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spu new my-game\n  spu new my-game --rust\n\nThen `cargo run` in that folder plays it."
)]
pub struct Args {
    /// Its folder, which must be new or empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A checkout of spu-jobs for it to depend on [default: what this command was built from]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Write its update in Rust, not in C
    #[arg(long)]
    rust: bool,
}

pub fn run(Args { folder, source, rust }: Args) -> Result<ExitCode> {
    let dependency = Dependency::find(source.as_deref())?;
    let is_missing =
        |path: &&Path| !path.as_os_str().is_empty() && path.symlink_metadata().is_err();
    let new_folders: Vec<&Path> = folder.ancestors().take_while(is_missing).collect();
    // Even an empty folder breaks a workspace whose `members` take it in.
    let remove_folders = |_: &_| {
        for folder in &new_folders {
            let _ = fs::remove_dir(folder);
        }
    };
    let workspace = make_game(&folder, &new_folders, &dependency, rust)
        .inspect_err(remove_folders)
        .with_context(|| format!("cannot make a game in {}", folder.display()))?;
    let mut message = format!(
        "made a game in {}: `cargo run` there plays it, and `cargo test` tests src/enemy.{}\n",
        folder.display(),
        if rust { "rs" } else { "c" }
    );
    if rust {
        message += &format!("it needs a target that `rustup target add {RUST_TARGET}` installs\n");
    }
    if let Some(workspace) = workspace {
        let manifest = workspace.manifest_path();
        message +=
            &format!("it is a member of {}; add this there:\n\n{PROFILE}", manifest.display());
    }
    end_with(&message)
}

/// Gives the workspace that the game is a member of, if it is not its own.
fn make_game(
    folder: &Path,
    new_folders: &[&Path],
    dependency: &Dependency,
    is_rust: bool,
) -> Result<Option<Workspace>> {
    fs::create_dir_all(folder)?;
    // A repository that has just been made or cloned is as good as empty.
    if let Some(entry) = fs::read_dir(folder)?.flatten().find(|entry| entry.file_name() != ".git") {
        bail!("it is not empty (it has {})", entry.file_name().display());
    }
    for above in new_folders.iter().skip(1) {
        if let Some(workspace) = Workspace::claiming(&above.canonicalize()?) {
            let manifest = workspace.manifest_path();
            bail!("{} would take {} for a package", manifest.display(), above.display());
        }
    }
    let workspace = Workspace::claiming(&folder.canonicalize()?);
    if let Some(workspace) = &workspace {
        dependency.check_for(workspace)?;
    }
    write_game(folder, dependency, workspace.as_ref(), is_rust).inspect_err(|_| clear(folder))?;
    Ok(workspace)
}

fn write_game(
    folder: &Path,
    dependency: &Dependency,
    workspace: Option<&Workspace>,
    is_rust: bool,
) -> Result<()> {
    let taken = workspace.map(Workspace::package_names).unwrap_or_default();
    let mut name = package_name(&folder.canonicalize()?);
    while taken.contains(&name) {
        name += "-game";
    }
    let mut manifest = manifest(&name, dependency) + if is_rust { LINTS } else { "" };
    if workspace.is_none() {
        manifest += &format!("\n{PROFILE}\n[workspace]\n{}", dependency.patches());
        // Cargo keeps the versions that it lists, which are known to work, and drops what it does not need.
        if let Some(lock) = dependency.lock() {
            write_file(&folder.join("Cargo.lock"), lock)?;
        }
    }
    write_file(&folder.join("Cargo.toml"), manifest)?;
    let edits = MAIN_FOR_RUST.iter().filter(|_| is_rust);
    let main = edits.fold(MAIN.to_owned(), |text, (old, new)| text.replace(old, new));
    let own: &[_] = if is_rust {
        &[("src/enemy.rs", include_str!("game/rust/enemy.rs"))]
    } else {
        &[
            ("src/enemy.rs", include_str!("game/enemy.rs")),
            ("src/enemy.c", include_str!("game/enemy.c")),
        ]
    };
    for (name, text) in [("src/main.rs", &*main)].iter().chain(own).chain(&FILES) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        write_file(&path, text)?;
    }
    if is_rust {
        return Ok(());
    }
    let mut system = JobSystem::<()>::new(Config::default().threads(1))?;
    let build = Build::new().file(folder.join("src/enemy.c"));
    let _enemy = system.register(enemy::update_type().build(build))?;
    Ok(system.write_editor_files(folder)?)
}

/// Takes away half a game, so that the command can be given again.
fn clear(folder: &Path) {
    for name in
        ["Cargo.toml", "Cargo.lock", ".gitignore", "compile_flags.txt", "compile_commands.json"]
    {
        let _ = fs::remove_file(folder.join(name));
    }
    for name in ["src", "target", ".vscode"] {
        let _ = fs::remove_dir_all(folder.join(name));
    }
}

fn package_name(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    let is_usable = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !name.starts_with("spu-")
        && !TAKEN_NAMES.split(' ').any(|taken| taken == name);
    if is_usable { name } else { format!("game-{name}").trim_end_matches('-').into() }
}

fn manifest(name: &str, dependency: &Dependency) -> String {
    format!(
        r#"[package]
name = "{name}"
edition = "2024"

[dependencies]
spu-jobs = {{ {}, default-features = false, features = ["harness"] }}
"#,
        dependency.location()
    )
}
