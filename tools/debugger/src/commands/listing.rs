//! The commands that show source and instructions.

use std::sync::Arc;

use spu_isa::image::SourceLine;
use spu_isa::{Instruction, LOCAL_STORE_SIZE};

use super::number;
use crate::Result;
use crate::points::location::{Location, names_file};
use crate::stop::{Stop, numbered};
use crate::symbols::Program;
use crate::symbols::types::Space;

/// How many lines `list` shows.
const PAGE: u32 = 10;

impl Stop<'_, '_> {
    /// The selected frame's line, or without one the first of the program.
    pub fn current_line(&self) -> Option<SourceLine> {
        self.frame().ok().and_then(|frame| frame.line.clone()).or_else(|| {
            let program = self.program.as_ref()?;
            let debug = &program.image.debug;
            let entry = debug.symbol("main").map_or(program.image.entry, |main| main.address);
            debug.line(entry).or(debug.lines.first().map(|(_, line)| line)).cloned()
        })
    }

    pub fn instruction_text(&mut self, space: Space, address: u32) -> Result<String> {
        let mut word = [0; 4];
        self.read(space, address, &mut word)?;
        let word = u32::from_be_bytes(word);
        let is_local = space == Space::Local;
        let is_next = is_local && self.frame().is_ok_and(|frame| frame.pc == address);
        let target = Instruction::decode(word).and_then(|it| spu_fragments::target(&it, address));
        let comment =
            target.filter(|_| is_local).map(|it| format!("  # {}", self.address_text(space, it)));
        let place = self.address_text(space, address);
        let text = spu_fragments::disassemble(word);
        Ok(format!(
            "{} {place}: {text}{}",
            if is_next { "=>" } else { "  " },
            comment.unwrap_or_default()
        ))
    }

    pub fn show_instruction(&mut self) {
        let row = self
            .frame()
            .map(|frame| frame.pc)
            .and_then(|pc| self.instruction_text(Space::Local, pc));
        if let Ok(row) = row {
            self.say(row);
        }
    }

    /// The line that a place names.
    fn line_of(&mut self, place: &str) -> Result<SourceLine> {
        let location = self.location(place)?;
        let programs = self.all_programs();
        let line = match &location {
            Location::Line { file, line } => {
                let mut files = programs.iter().flat_map(|program| program.file_names());
                files
                    .find(|it| names_file(file, it))
                    .map(|file| SourceLine { file: file.clone(), line: *line })
            }
            _ => match location.sites(&programs).first() {
                Some(site) => Some(site.line().ok_or(format!("`{place}` has no source"))?.clone()),
                None => None,
            },
        };
        line.ok_or_else(|| location.absence(&programs))
    }

    /// The selected one comes first.
    fn all_programs(&self) -> Vec<Arc<Program>> {
        self.program.iter().chain(self.engine.programs.iter().rev()).cloned().collect()
    }
}

pub fn list(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let around =
        |line: SourceLine| SourceLine { line: line.line.saturating_sub(PAGE / 2).max(1), ..line };
    let (first, last) = match argument.split_once(',') {
        Some((first, "")) => (stop.line_of(first.trim())?, None),
        Some((first, last)) => (stop.line_of(first.trim())?, Some(number(last.trim())?)),
        None if argument.is_empty() => {
            let first = stop.engine.listing.clone().or_else(|| stop.current_line().map(around));
            (first.ok_or("this program has no source lines")?, None)
        }
        None => (around(stop.line_of(argument)?), None),
    };
    let programs = stop.all_programs();
    let file = first.file.clone();
    let program = programs.iter().find(|program| program.source(&file).is_some());
    let program =
        program.ok_or_else(|| format!("{file} is not to be found as it was when it was built"))?;
    let lines =
        (first.line..=last.unwrap_or(first.line.saturating_add(PAGE - 1))).map_while(|line| {
            let line = SourceLine { file: file.clone(), line };
            Some(numbered(&line, program.text(&line)?))
        });
    let rows: Vec<_> = lines.collect();
    rows.first().ok_or_else(|| format!("{file} has no such lines"))?;
    stop.engine.listing = Some(SourceLine { file, line: first.line + rows.len() as u32 });
    stop.say(rows.join("\n"));
    Ok(())
}

pub fn disassemble(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    // The source is always shown, for which GDB has these.
    let argument =
        ["/s", "/m"].iter().find_map(|it| argument.strip_prefix(it)).unwrap_or(argument).trim();
    let mut address = |text: &str| {
        stop.value_of(text).and_then(|value| stop.address(&value)).map(|(_, address)| address)
    };
    let code = match argument.split_once(',') {
        Some((start, end)) => {
            let start = address(start)?;
            let from = if end.trim().starts_with('+') { start } else { 0 };
            start..from.saturating_add(address(end)?).min(LOCAL_STORE_SIZE)
        }
        None => {
            let pc = address(if argument.is_empty() { "$pc" } else { argument })?;
            let program = stop.program()?;
            let symbol = program.symbol_at(pc);
            program.extent(
                symbol.ok_or(format!("no function holds {pc:#x}; give a range, or use `x/8i`"))?,
            )
        }
    };
    if code.is_empty() {
        return Err("that range holds no instructions".into());
    }
    let program = stop.program()?;
    let mut last_line = None;
    for pc in (code.start & !3..code.end).step_by(4) {
        if let Some(line) = program.line(pc).filter(|&line| last_line.replace(line) != Some(line)) {
            stop.say(
                format!("{line}: {}", program.text(line).unwrap_or_default().trim()).trim_end(),
            );
        }
        let row = stop.instruction_text(Space::Local, pc)?;
        stop.say(row);
    }
    Ok(())
}

pub fn functions(stop: &mut Stop<'_, '_>, part: &str) -> Result<()> {
    let mut rows = Vec::new();
    for program in stop.programs() {
        for name in program.function_names().into_iter().filter(|name| name.contains(part)) {
            let sites = Location::Function { file: None, name: name.into() }
                .sites(std::slice::from_ref(&program));
            let shown = sites.first().filter(|site| site.line().is_some() || !part.is_empty());
            rows.extend(shown.map(ToString::to_string));
        }
    }
    stop.say(if rows.is_empty() { "No functions".into() } else { rows.join("\n") });
    Ok(())
}
