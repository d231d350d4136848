//! `spu ar`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use spu_fragments::{Archive, ArchiveMember};
use spu_harness::terminal::{BadUsage, end_with, print_bytes, print_result, say};
use spu_source::{read_bytes, write_file};

use super::build::load_error;
use super::cc::expand_response_files;

/// Make, change or list an archive of objects, with the letters of GNU ar.
#[derive(clap::Args)]
#[command(
    override_usage = "spu ar [-]LETTERS ARCHIVE [FILE]...",
    after_help = "One of:
  r  add the files, in place of any members of their names
  q  add them at the end
  d  delete members
  t  list members
  x  extract members
  p  print members
  s  write the index of symbols again, as ranlib does

With any of:
  c  say nothing of making a new archive
  v  say what is done
  s u D U  change nothing: there is always an index, and there are no dates

Examples:
  spu ar rcs libgame.a physics.o sound.o
  spu ar t libgame.a"
)]
pub struct Args {
    /// The letters, the archive, and the files or members
    #[arg(value_name = "ARGUMENT", required = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

const OPERATIONS: &str = "rqdtxp";
const MODIFIERS: &str = "cvsSuUDol";

struct Request<'a> {
    letters: String,
    path: &'a Path,
    files: &'a [String],
}

pub fn run(args: Args) -> Result<ExitCode> {
    super::help_if_asked("ar", &args.arguments)?;
    let arguments = expand_response_files(args.arguments)?;
    if arguments.iter().any(|argument| argument == "--version" || argument == "-V") {
        return end_with(concat!("spu ar ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    let request = Request::parse(&arguments)?;
    match request.operation()? {
        operation @ ('t' | 'x' | 'p') => request.read(operation)?,
        operation => request.change(operation)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The name that a file has as a member.
fn member_name(file: &str) -> &str {
    Path::new(file).file_name().and_then(|name| name.to_str()).unwrap_or(file)
}

impl<'a> Request<'a> {
    fn parse(arguments: &'a [String]) -> Result<Request<'a>, BadUsage> {
        let dashed = arguments.iter().skip(1).take_while(|it| it.starts_with('-')).count();
        let Some((letters, [path, files @ ..])) = arguments.split_at_checked(1 + dashed) else {
            return Err(BadUsage("name an archive, as in `spu ar rcs libgame.a main.o`".into()));
        };
        let letters: String = letters.iter().map(|it| it.strip_prefix('-').unwrap_or(it)).collect();
        match letters.chars().find(|&it| !OPERATIONS.contains(it) && !MODIFIERS.contains(it)) {
            Some(letter) => Err(BadUsage(format!(
                "`{letter}` in `{letters}` is not supported; `spu ar --help` lists the letters"
            ))),
            None => Ok(Request { letters, path: Path::new(path), files }),
        }
    }

    fn has(&self, letter: char) -> bool {
        self.letters.contains(letter)
    }

    fn operation(&self) -> Result<char, BadUsage> {
        match OPERATIONS.chars().filter(|&letter| self.has(letter)).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] if self.has('s') => Ok('s'),
            _ => {
                Err(BadUsage(format!("`{}` must have one of r, q, d, t, x, p and s", self.letters)))
            }
        }
    }

    fn parse_archive(&self, bytes: std::io::Result<Vec<u8>>) -> Result<Archive> {
        let bytes = bytes.with_context(|| format!("cannot read {}", self.path.display()))?;
        Archive::from_bytes(&bytes).map_err(|error| load_error(self.path, error))
    }

    fn report(&self, letter: char, name: &str) -> Result<()> {
        if self.has('v') { print_result(&format!("{letter} - {name}\n")) } else { Ok(()) }
    }

    fn read(&self, operation: char) -> Result<()> {
        let Archive { members } = self.parse_archive(read_bytes(self.path))?;
        let names: Vec<&str> = self.files.iter().map(|file| member_name(file)).collect();
        if let Some(name) = names.iter().find(|name| members.iter().all(|it| it.name != **name)) {
            bail!("{} has no member {name}", self.path.display());
        }
        let chosen = members.iter().filter(|it| names.is_empty() || names.contains(&&*it.name));
        for ArchiveMember { name, bytes } in chosen {
            match operation {
                't' if self.has('v') => print_result(&format!("{:>8} {name}\n", bytes.len()))?,
                't' => print_result(&format!("{name}\n"))?,
                'p' => print_bytes(bytes)?,
                _ if member_name(name) != name => bail!("the member `{name}` names another folder"),
                _ => {
                    write_file(Path::new(name), bytes)?;
                    self.report('x', name)?;
                }
            }
        }
        Ok(())
    }

    fn change(&self, operation: char) -> Result<()> {
        let adds = matches!(operation, 'r' | 'q');
        // It is to be replaced, so it is not opened as an input.
        let mut archive = match fs::read(self.path) {
            Err(error) if adds && error.kind() == ErrorKind::NotFound => {
                if !self.has('c') {
                    say(format_args!("creating {}", self.path.display()));
                }
                Archive::default()
            }
            bytes => self.parse_archive(bytes)?,
        };
        // Namesakes from different folders are all kept, so each old member is replaced only once.
        let mut is_old = vec![operation != 'q'; archive.members.len()];
        for file in self.files {
            let name = member_name(file);
            let mut members = archive.members.iter().zip(&is_old);
            let place = members.position(|(member, &is_old)| is_old && member.name == name);
            match (operation, place) {
                ('d', Some(place)) => {
                    archive.members.remove(place);
                    self.report('d', file)?;
                }
                ('d', None) => say(format_args!("{} has no member {name}", self.path.display())),
                ('s', _) => bail!(BadUsage(format!("`s` takes one archive, but {file} follows"))),
                (_, Some(place)) => {
                    (archive.members[place], is_old[place]) = (read_member(file)?, false);
                    self.report('r', file)?;
                }
                (_, None) => {
                    archive.members.push(read_member(file)?);
                    self.report('a', file)?;
                }
            }
        }
        Ok(write_file(self.path, archive.to_bytes())?)
    }
}

fn read_member(file: &str) -> Result<ArchiveMember> {
    let bytes = read_bytes(Path::new(file)).with_context(|| format!("cannot read {file}"))?;
    Ok(ArchiveMember { name: member_name(file).to_owned(), bytes })
}
