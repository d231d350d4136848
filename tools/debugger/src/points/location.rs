//! The places that a user names, and the code at them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use spu_isa::image::SourceLine;

use crate::suggestion;
use crate::symbols::{Program, is_called};

#[derive(Clone)]
pub enum Location {
    Function {
        file: Option<String>,
        name: String,
    },
    Line {
        file: String,
        line: u32,
    },
    /// In one program, or in any.
    Address(u32, Option<Arc<Program>>),
}

/// One copy of a location's code.
pub struct Site {
    pub program: Arc<Program>,
    /// In address order, and not empty.
    pub ranges: Vec<Range<u32>>,
    /// It is one instruction, which is met whenever it runs.
    pub is_exact: bool,
    /// The function or inlined call that a stop there is shown in.
    pub function: Option<usize>,
}

impl Site {
    fn exact(program: &Arc<Program>, pc: u32, function: Option<usize>) -> Site {
        let ranges = std::iter::once(pc..pc + 4).collect();
        Site { program: program.clone(), ranges, is_exact: true, function }
    }

    pub fn holds(&self, pc: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&pc))
    }

    pub fn address(&self) -> u32 {
        self.ranges[0].start
    }

    /// The line of its first instruction, as its own function sees it.
    pub fn line(&self) -> Option<&SourceLine> {
        let program = &*self.program;
        let inner = program.functions_at(self.address());
        match inner.take_while(|&it| self.function.is_some_and(|own| own != it)).last() {
            Some(inlined) => program.function(inlined).call.as_ref(),
            None => program.line(self.address()),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = &self.program;
        let pc = self.address();
        write!(f, "{pc:#07x}")?;
        match self.function {
            Some(function) => write!(f, " in {}", program.function(function).name)?,
            None => f.write_str(&program.label(pc))?,
        }
        if let Some(line) = self.line() {
            write!(f, " at {line}")?;
        }
        Ok(())
    }
}

/// Whether the user's `given` names a program's `file`: either may leave out folders, or go by a link.
pub fn names_file(given: &str, file: &str) -> bool {
    let [given, file] = [given, file].map(|it| Path::new(it.trim_start_matches("./")));
    file.ends_with(given)
        || given.ends_with(file)
        || given.is_absolute() && is_same_file(given, file)
}

fn is_same_file(given: &Path, file: &Path) -> bool {
    given.canonicalize().is_ok_and(|given| file.canonicalize().is_ok_and(|file| file == given))
}

impl Location {
    pub fn sites(&self, programs: &[Arc<Program>]) -> Vec<Site> {
        let sites = |program: &Arc<Program>| match self {
            Location::Function { file, name } => {
                let mut sites = function_sites(program, name);
                sites.retain(|site| {
                    let is_in =
                        |file: &String| site.line().is_some_and(|it| names_file(file, &it.file));
                    file.iter().all(is_in)
                });
                sites
            }
            Location::Line { file, line } => line_sites(program, file, *line),
            Location::Address(_, Some(own)) if !Arc::ptr_eq(own, program) => Vec::new(),
            Location::Address(pc, _) => vec![Site::exact(program, *pc, None)],
        };
        programs.iter().flat_map(sites).collect()
    }

    /// Makes an address one in any program.
    pub fn forget_program(&mut self) {
        if let Location::Address(_, program) = self {
            *program = None;
        }
    }

    /// Why it has no sites.
    pub fn absence(&self, programs: &[Arc<Program>]) -> String {
        let files = || programs.iter().flat_map(|program| program.file_names());
        match self {
            Location::Function { file: Some(file), .. } | Location::Line { file, .. }
                if !files().any(|known| names_file(file, known)) =>
            {
                let names = files().filter_map(|known| known.rsplit('/').next());
                format!("there is no code from a file `{file}`{}", suggestion(file, names))
            }
            Location::Function { name, .. } => {
                let names = programs.iter().flat_map(|program| program.function_names());
                format!("there is no function `{self}`{}", suggestion(name, names))
            }
            _ => format!("there is no code at or after {self}"),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Function { file: None, name } => f.write_str(name),
            Location::Function { file: Some(file), name } => write!(f, "{file}:{name}"),
            Location::Line { file, line } => write!(f, "{file}:{line}"),
            Location::Address(pc, _) => write!(f, "*{pc:#07x}"),
        }
    }
}

fn function_sites(program: &Arc<Program>, name: &str) -> Vec<Site> {
    let mut sites = Vec::new();
    for (index, scope) in program.scopes.iter().enumerate() {
        if scope.function.as_ref().is_none_or(|function| !is_called(&function.name, name)) {
            continue;
        }
        if scope.parent.is_none() {
            sites.push(Site::exact(program, program.prologue(index).end, Some(index)));
            continue;
        }
        // An inlined call's own code only puts its arguments in place.
        let code = scope.ranges.iter().flat_map(|range| range.clone().step_by(4));
        let body = merged(code.filter(|&pc| program.scope_at(pc) != Some(index)));
        let ranges = if body.is_empty() { scope.ranges.clone() } else { body };
        sites.push(Site {
            program: program.clone(),
            ranges,
            is_exact: false,
            function: Some(index),
        });
    }
    if sites.is_empty() {
        let labels = program.symbols().filter(|it| it.name == name && it.address % 4 == 0);
        let code = labels
            .filter(|it| program.line(it.address).is_some() || !program.is_writable(it.address));
        sites.extend(code.map(|label| Site::exact(program, label.address, None)));
    }
    sites
}

/// The code of the first line from `wanted` on that has any, with a site for each inlined copy.
fn line_sites(program: &Arc<Program>, file: &str, wanted: u32) -> Vec<Site> {
    let files: Vec<_> = program.file_names().filter(|known| names_file(file, known)).collect();
    let is_candidate = |line: &SourceLine| line.line >= wanted && files.contains(&&line.file);
    let lines = program.image.debug.lines.iter().filter(|(_, line)| is_candidate(line));
    let own = lines.flat_map(|(range, line)| {
        range.clone().step_by(4).map(|pc| (line.line, program.functions_at(pc).next(), pc))
    });
    let calls = program.scopes.iter().filter_map(|scope| {
        let line = scope.function.as_ref()?.call.as_ref().filter(|line| is_candidate(line))?;
        let caller =
            program.enclosing(scope.parent).find(|&it| program.scopes[it].function.is_some());
        let code = scope.ranges.iter().flat_map(|range| range.clone().step_by(4));
        Some(code.map(move |pc| (line.line, caller, pc)))
    });
    let mut code: Vec<_> = own.chain(calls.flatten()).collect();
    code.sort_unstable();
    let mut copies: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    let first_line = code.first().map(|&(line, ..)| line);
    for &(_, function, pc) in code.iter().take_while(|&&(line, ..)| Some(line) == first_line) {
        copies.entry(function).or_default().push(pc);
    }
    let site = |(function, code): (Option<usize>, Vec<u32>)| {
        let outermost = function.filter(|&it| program.scopes[it].parent.is_none());
        let prologue = outermost.map_or(0..0, |function| program.prologue(function));
        if code.iter().any(|pc| prologue.contains(pc)) {
            return Site::exact(program, prologue.end, function);
        }
        let ranges = merged(code.into_iter());
        let is_exact = function.is_none() && ranges.len() == 1 && ranges[0].len() == 4;
        Site { program: program.clone(), ranges, is_exact, function }
    };
    copies.into_iter().map(site).collect()
}

/// The runs of consecutive instructions.
fn merged(code: impl Iterator<Item = u32>) -> Vec<Range<u32>> {
    let mut ranges: Vec<Range<u32>> = Vec::new();
    for pc in code {
        match ranges.last_mut().filter(|last| last.end == pc) {
            Some(last) => last.end += 4,
            None => ranges.push(pc..pc + 4),
        }
    }
    ranges
}
