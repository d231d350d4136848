//! The commands that set and change breakpoints and watchpoints.

use std::collections::BTreeMap;
use std::sync::Arc;

use spu_isa::LOCAL_STORE_SIZE;

use super::number;
use crate::Result;
use crate::expression::{Expression, Home, Value};
use crate::points::location::Location;
use crate::points::watch::{Owner, Watch};
use crate::points::{Kind, Life, Point, Points, Restriction};
use crate::stop::Stop;
use crate::symbols::types::Space;

type Condition = Option<(String, Expression)>;

impl Stop<'_, '_> {
    /// `FUNCTION`, `FILE:FUNCTION`, `LINE`, `FILE:LINE`, `+LINES`, `*ADDRESS`, or nothing for here.
    pub fn location(&mut self, text: &str) -> Result<Location> {
        let text = text.trim_matches(['"', '\'']);
        if text.is_empty() {
            return Ok(Location::Address(self.frame()?.pc, self.program.clone()));
        }
        if let Some(address) = text.strip_prefix('*').or(text.starts_with("0x").then_some(text)) {
            let value = self.value_of(address)?;
            return match self.address(&value)? {
                (Space::Local, pc @ ..LOCAL_STORE_SIZE) if pc % 4 == 0 => {
                    let is_bare = matches!(self.parse(address)?, Expression::Number(..))
                        && self.spu.is_none();
                    Ok(Location::Address(pc, self.program.clone().filter(|_| !is_bare)))
                }
                (_, pc) => Err(format!(
                    "{pc:#x} is no instruction's address: those are multiples of 4 below 0x40000"
                )),
            };
        }
        // The colons of `game::update` are the function's.
        let colon = text[..text.find("::").unwrap_or(text.len())].rfind(':');
        let (file, rest) =
            colon.map_or((None, text), |at| (Some(text[..at].into()), &text[at + 1..]));
        let Ok(number) = rest.parse::<i64>() else {
            if rest.is_empty() || rest.contains(char::is_whitespace) {
                return Err(format!(
                    "`{text}` is no place; give FUNCTION, [FILE:]LINE or *ADDRESS"
                ));
            }
            return Ok(Location::Function { file, name: rest.into() });
        };
        let (file, from) = match file {
            Some(file) => (file, 0),
            None => {
                let here = self.current_line().ok_or("no source file is known")?;
                (here.file.to_string(), if rest.starts_with(['+', '-']) { here.line } else { 0 })
            }
        };
        let line = u32::try_from(number.saturating_add(from.into())).ok().filter(|&line| line > 0);
        Ok(Location::Line { file, line: line.ok_or("lines count from 1")? })
    }

    /// Takes `frame N`, `job N`, `spu N` and `if EXPR` off the end of an argument.
    fn qualifiers<'t>(&self, argument: &'t str) -> Result<(&'t str, Restriction, Condition)> {
        let is_if = |&at: &usize| {
            (at == 0 || argument[..at].ends_with(char::is_whitespace))
                && (argument.len() == at + 2 || argument[at + 2..].starts_with([' ', '\t', '(']))
        };
        let (mut rest, condition) = match argument.match_indices("if").map(|(at, _)| at).find(is_if)
        {
            Some(at) => (argument[..at].trim(), Some(self.condition(argument[at + 2..].trim())?)),
            None => (argument, None),
        };
        let mut only = Restriction::default();
        while let Some((front, last)) = rest.rsplit_once([' ', '\t', '=']) {
            let front = front.trim_end();
            let (before, word) = front.rsplit_once(char::is_whitespace).unwrap_or(("", front));
            let slot = match word {
                "frame" => &mut only.frame,
                "job" => &mut only.job,
                "spu" | "thread" => &mut only.spu,
                _ => break,
            };
            *slot = Some(number(last)?);
            rest = before.trim_end();
        }
        let spus = self.cell.spu_count() as u64;
        if let Some(spu) = only.spu.filter(|&spu| spu >= spus) {
            return Err(format!("there is no SPU {spu}: they go from 0 to {}", spus - 1));
        }
        if only.job.is_some() && !self.may_load_more() {
            return Err("a stand-alone program has no jobs".into());
        }
        Ok((rest, only, condition))
    }

    pub fn condition(&self, text: &str) -> Result<(String, Expression)> {
        Ok((text.into(), self.parse(text)?))
    }

    /// Whether a later stage or thread may bring code that is not yet known.
    fn may_load_more(&self) -> bool {
        let programs = &self.engine.programs;
        programs.is_empty() || programs.iter().any(|program| program.may_be_followed)
    }

    pub fn add_breakpoint(&mut self, argument: &str, life: Life) -> Result<u32> {
        let (place, only, condition) = self.qualifiers(argument)?;
        let location = self.location(place)?;
        self.place_breakpoint(location, only, condition, life)
    }

    pub fn place_breakpoint(
        &mut self,
        location: Location,
        only: Restriction,
        condition: Condition,
        life: Life,
    ) -> Result<u32> {
        let sites = location.sites(&self.engine.programs);
        let absence = sites.is_empty().then(|| location.absence(&self.engine.programs));
        if let Some(absence) =
            absence.clone().filter(|_| !self.may_load_more() || life == Life::UntilStop)
        {
            return Err(absence);
        }
        let point = Point { only, condition, ..Point::new(Kind::Break { location, sites }, life) };
        let place = match (point.sites(), absence) {
            ([], absence) => format!("is pending, as so far {}", absence.unwrap_or_default()),
            ([site], _) => format!("at {site}{only}"),
            (sites, _) => format!("at {}{only} ({} places)", sites[0], sites.len()),
        };
        let noun = point.noun();
        let number = self.engine.points.add(point);
        for thread in self.engine.threads.iter_mut().flatten() {
            let pc = thread.last.filter(|_| Some(thread.spu) != self.spu).map(|last| last.pc);
            let (next_pc, _) = self.cell.next_instruction(thread.spu);
            let pc = pc.unwrap_or(next_pc);
            self.engine.points.skip_begun(number, thread, pc);
        }
        if life != Life::UntilStop {
            self.say(format!("{noun} {number} {place}"));
        }
        Ok(number)
    }

    /// Takes note of the user's own change to a value, which is no hit.
    pub fn refresh_watches(&mut self, changed: &Value) {
        for point in self.engine.points.all.values_mut() {
            if let Kind::Watch(watch) = &mut point.kind
                && matches!(changed.home, Home::Memory(space, _) if space == watch.space)
            {
                watch.look(self.cell, self.spu);
            }
        }
    }

    /// Moves each watchpoint on a program that is gone to the new build of the same sources.
    pub fn rehome_watches(&mut self) {
        for number in self.engine.points.all.keys().copied().collect::<Vec<_>>() {
            let Kind::Watch(Watch { text, owner: Owner::Program(old), .. }) =
                &self.engine.points.all[&number].kind
            else {
                continue;
            };
            let text = text.clone();
            let programs = &self.engine.programs;
            let new = programs.iter().rfind(|new| new.file_names().eq(old.file_names()));
            let Some(new) =
                new.filter(|_| !programs.iter().any(|it| Arc::ptr_eq(it, old))).cloned()
            else {
                continue;
            };
            self.program = Some(new.clone());
            let value = self.value_of(&text);
            match (value, self.engine.points.all.get_mut(&number).map(|point| &mut point.kind)) {
                (
                    Ok(value @ Value { home: Home::Memory(Space::Local, start), .. }),
                    Some(Kind::Watch(watch)),
                ) => {
                    let size = value.span(&self.engine.types).min(LOCAL_STORE_SIZE);
                    watch.bytes = start..start.saturating_add(size);
                    watch.value = value;
                    watch.owner = Owner::Program(new);
                }
                _ => {
                    self.engine.points.remove(number);
                    self.say(format!(
                        "Watchpoint {number} is deleted: `{text}` means nothing at the start"
                    ));
                }
            }
        }
    }

    /// Whose memory an address in the local store is.
    fn owner(&mut self, expression: &Expression, address: u32) -> Result<Owner> {
        let program = self.program()?;
        if program.initial_byte(address).is_some() {
            return Ok(Owner::Program(program));
        }
        // Without the frame, an expression that uses none of its variables means the same.
        let frames = std::mem::take(&mut self.frames);
        let outside = self.evaluate(expression);
        self.frames = frames;
        if matches!(outside, Ok(Value { home: Home::Memory(_, same), .. }) if same == address) {
            return Ok(Owner::Anyone);
        }
        let thread = self.thread()?;
        let depth = self.frame()?.depth.unwrap_or(0);
        Ok(Owner::Call(thread.spu, (depth, thread.calls.list[depth].serial)))
    }

    /// The points with these numbers or ranges of them, or all.
    fn numbered(&self, argument: &str) -> Result<Vec<u32>> {
        let all = &self.engine.points.all;
        let mut numbers = Vec::new();
        for word in argument.split_whitespace() {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            let known = numbers.len();
            let wanted = number(first)?..=number(last)?;
            numbers.extend(all.keys().filter(|number| wanted.contains(*number)));
            if numbers.len() == known {
                return Err(format!("there is no breakpoint or watchpoint {word}"));
            }
        }
        Ok(if argument.is_empty() { all.keys().copied().collect() } else { numbers })
    }

    fn point(&mut self, word: &str) -> Result<&mut Point> {
        let point = self.engine.points.all.get_mut(&number(word)?);
        point.ok_or_else(|| format!("there is no breakpoint or watchpoint {word}"))
    }
}

pub fn set(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    stop.add_breakpoint(argument, Life::Lasting).map(drop)
}

pub fn set_temporary(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    stop.add_breakpoint(argument, Life::UntilHit).map(drop)
}

pub fn watch(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    add_watch(stop, argument, false, true)
}

pub fn watch_reads(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    add_watch(stop, argument, true, false)
}

pub fn watch_accesses(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    add_watch(stop, argument, true, true)
}

fn add_watch(stop: &mut Stop<'_, '_>, argument: &str, on_read: bool, on_write: bool) -> Result<()> {
    let argument =
        ["-l ", "-location "].iter().find_map(|it| argument.strip_prefix(it)).unwrap_or(argument);
    let (text, only, condition) = stop.qualifiers(argument)?;
    let expression = stop.parse(text)?;
    let value = stop.evaluate(&expression)?;
    let size = value.span(&stop.engine.types);
    let (space, address) = match value.home {
        Home::Memory(space, address) if size > 0 => (space, address),
        Home::OptimisedOut => return stop.stored(&value).map(drop),
        _ => {
            return Err(format!(
                "`{text}` is not in memory; to watch an address, write `*(int *) ADDRESS`"
            ));
        }
    };
    let is_unseen = space == Space::Local && stop.spu.is_none();
    if !is_unseen || address.saturating_add(size) > LOCAL_STORE_SIZE {
        stop.stored(&value)?;
    }
    let owner =
        if space == Space::Main { Owner::Anyone } else { stop.owner(&expression, address)? };
    let text = String::from(text);
    let bytes = address..address + size;
    let known = BTreeMap::new();
    let mut watch = Watch { text, value, space, bytes, on_read, on_write, owner, known };
    if space == Space::Main {
        watch.look(stop.cell, stop.spu);
    }
    for thread in stop.engine.threads.iter().flatten().filter(|_| space == Space::Local) {
        watch.look(stop.cell, Some(thread.spu));
    }
    let what = format!("{}{only}", watch.text);
    let point = Point { only, condition, ..Point::new(Kind::Watch(watch), Life::Lasting) };
    let noun = point.noun();
    let number = stop.engine.points.add(point);
    stop.say(format!("{noun} {number}: {what}"));
    Ok(())
}

pub fn delete(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    for number in stop.numbered(argument)? {
        stop.engine.points.remove(number);
    }
    Ok(())
}

pub fn clear(stop: &mut Stop<'_, '_>, place: &str) -> Result<()> {
    let sites = stop.location(place)?.sites(&stop.engine.programs);
    let is_there = |point: &Point| {
        let mut pairs =
            point.sites().iter().flat_map(|own| sites.iter().map(move |site| (own, site)));
        pairs.any(|(own, site)| {
            Arc::ptr_eq(&own.program, &site.program) && site.holds(own.address())
        })
    };
    let numbers: Vec<u32> = stop
        .engine
        .points
        .all
        .iter()
        .filter(|(_, point)| is_there(point))
        .map(|(&number, _)| number)
        .collect();
    numbers.first().ok_or("there is no breakpoint there")?;
    for number in numbers {
        stop.engine.points.remove(number);
        stop.say(format!("Breakpoint {number} is deleted"));
    }
    Ok(())
}

pub fn disable(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    switch(stop, argument, false)
}

pub fn enable(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    switch(stop, argument, true)
}

fn switch(stop: &mut Stop<'_, '_>, argument: &str, is_enabled: bool) -> Result<()> {
    for number in stop.numbered(argument)? {
        stop.engine.points.all.entry(number).and_modify(|point| point.is_enabled = is_enabled);
    }
    Ok(())
}

pub fn condition(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let (word, text) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    let condition = (!text.is_empty()).then(|| stop.condition(text.trim())).transpose()?;
    stop.point(word)?.condition = condition;
    Ok(())
}

pub fn ignore(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let (word, count) = argument.split_once(char::is_whitespace).ok_or("usage: ignore N COUNT")?;
    stop.point(word)?.ignored = number(count.trim())?;
    Ok(())
}

pub fn commands(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    // They are read first, so that they are not obeyed if the number is wrong.
    let lines =
        std::iter::from_fn(|| stop.engine.input.next("> ")).take_while(|line| line.text != "end");
    let lines = lines.filter(|line| !line.text.is_empty()).collect();
    let latest = stop.engine.points.latest.to_string();
    stop.point(if argument.is_empty() { &latest } else { argument })?.commands = lines;
    Ok(())
}

pub fn list(stop: &mut Stop<'_, '_>, _: &str) -> Result<()> {
    let mut rows = Vec::new();
    for (number, point) in
        stop.engine.points.all.iter().filter(|&(&number, _)| number != Points::PRIVATE)
    {
        let what = match &point.kind {
            Kind::Break { location, sites } if sites.is_empty() => format!("{location} (pending)"),
            Kind::Break { location, .. } => location.to_string(),
            Kind::Watch(watch) => watch.text.clone(),
        };
        let condition = match &point.condition {
            Some((text, _)) => format!(", if {text}"),
            None => String::new(),
        };
        let state = if point.is_enabled { "" } else { ", disabled" };
        let ignored =
            if point.ignored > 0 { format!(", ignoring {}", point.ignored) } else { String::new() };
        let noun = point.noun();
        let only = point.only;
        let hits = point.hits;
        rows.push(format!(
            "{noun} {number}: {what}{only}{condition}{state}{ignored}; hits: {hits}"
        ));
        rows.extend(point.sites().iter().map(|site| format!("    {site}")));
        rows.extend(point.commands.iter().map(|line| format!("    > {}", line.text)));
    }
    stop.say(if rows.is_empty() {
        "No breakpoints or watchpoints".into()
    } else {
        rows.join("\n")
    });
    Ok(())
}
