//! Follows a page as its reader does: makes its files, runs its commands and reads what they print.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::common::Output;
use crate::page::{Block, Page};

/// Cargo, for a game outside the checkout. All such games share one build of their dependencies.
pub fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-game"));
    cargo.env("CARGO_NET_OFFLINE", "true").current_dir(folder);
    cargo
}

/// Make, with our `spu` first on the path.
fn make(folder: &Path) -> Command {
    let own = Path::new(env!("CARGO_BIN_EXE_spu")).with_file_name("");
    let others = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&others))).unwrap();
    let mut make = Command::new("make");
    make.env("PATH", path).current_dir(folder);
    make
}

pub struct Shell {
    folder: PathBuf,
    /// What the last command printed.
    printed: String,
    pub commands_run: usize,
    pub failures: Vec<String>,
}

impl Shell {
    pub fn follow(page: &Page, folder: &Path) -> Shell {
        let mut shell = Shell {
            folder: folder.into(),
            printed: String::new(),
            commands_run: 0,
            failures: Vec::new(),
        };
        for block in page.blocks() {
            shell.write_files(&block);
            shell.printed.clear();
            for line in block.text.lines().filter(|_| block.language() == "console") {
                let result = match line.strip_prefix("$ ") {
                    Some(command) => shell.run(command),
                    None if block.setting("output").is_some() => shell.check_quote(line),
                    None => Ok(()),
                };
                if let Err(problem) = result {
                    shell.failures.push(format!("{}: {line}: {problem}", page.name));
                }
            }
        }
        shell
    }

    /// Makes the file that a block stands for.
    fn write_files(&self, block: &Block) {
        if let Some(name) = block.setting("file") {
            fs::write(self.folder.join(name), &block.text).unwrap();
        }
        if let Some(path) = block.setting("patch").map(|name| self.folder.join(name)) {
            let mut text = fs::read_to_string(&path).unwrap();
            for hunk in block.text.split("@@\n") {
                let side = |sign| {
                    let lines = hunk.lines().filter_map(|line| line.strip_prefix([sign, ' ']));
                    lines.collect::<Vec<_>>().join("\n")
                };
                assert_eq!(text.matches(&side('-')).count(), 1, "{}:\n{hunk}", path.display());
                text = text.replace(&side('-'), &side('+'));
            }
            fs::write(&path, text).unwrap();
        }
    }

    /// Runs a line such as `spu run race.c > out.txt # exits 125`.
    fn run(&mut self, line: &str) -> Result<(), String> {
        let (line, status) = line.rsplit_once("# exits ").unwrap_or((line, "0"));
        let words = shlex::split(line).ok_or("it has an open quote")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (words, redirect) = match &words[..] {
            [words @ .., ">", file] => (words, Some(self.folder.join(file))),
            words => (words, None),
        };
        let output = match (words, &redirect) {
            (["spu", arguments @ ..], _) => crate::common::spu(&self.folder, arguments),
            (["cargo", arguments @ ..], _) => Output::of(cargo(&self.folder).args(arguments)),
            (["make", arguments @ ..], _) => Output::of(make(&self.folder).args(arguments)),
            (["cd", folder], _) => {
                self.folder.push(folder);
                return Ok(());
            }
            (["head", "-c", size, "/dev/zero"], Some(file)) => {
                return fs::write(file, vec![0; size.parse().unwrap()])
                    .map_err(|it| it.to_string());
            }
            _ => return Ok(()),
        };
        self.commands_run += 1;
        if let Some(file) = redirect {
            fs::write(file, &output.stdout).unwrap();
        }
        self.printed = output.stdout.clone() + &output.stderr;
        let has_warned = words[0] == "cargo" && output.stderr.contains("warning:");
        if status.trim().parse() != Ok(output.status) || has_warned {
            return Err(format!("{output:#?}"));
        }
        Ok(())
    }

    /// A quoted line may end in `...`, which stands for the rest of it.
    fn check_quote(&self, quote: &str) -> Result<(), String> {
        let fits = |line: &str| match quote.strip_suffix("...") {
            Some(start) => line.starts_with(start),
            None => line == quote,
        };
        if quote == "..." || self.printed.lines().any(fits) {
            return Ok(());
        }
        Err(format!("the command printed\n{}", self.printed))
    }
}
