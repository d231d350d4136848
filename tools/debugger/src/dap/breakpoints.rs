//! The editor's breakpoints. It sends all of a file's whenever one of them changes.

use dapts::{
    Breakpoint, BreakpointEvent, BreakpointEventReason, SetBreakpointsArguments,
    SetBreakpointsResponse, SetFunctionBreakpointsArguments, SetFunctionBreakpointsResponse, event,
};

use super::{Adapter, Server};
use crate::Result;
use crate::points::location::Location;
use crate::points::{Life, Point, Restriction};

/// One that the editor asks for.
struct Wanted {
    location: Result<Location>,
    condition: Option<String>,
    /// Which hit is the first to stop.
    first_hit: Option<String>,
}

impl Adapter {
    /// Tells the editor that a pending breakpoint's code has been loaded.
    pub fn note_resolved(&self, number: u32, point: &Point) {
        let breakpoint = self.describe(number, point);
        let reason = BreakpointEventReason::Changed;
        self.editor.event::<event::Breakpoint>(BreakpointEvent { breakpoint, reason });
    }

    fn describe(&self, number: u32, point: &Point) -> Breakpoint {
        let site = point.sites().first();
        Breakpoint {
            id: Some(number.into()),
            verified: site.is_some(),
            line: site.and_then(|site| site.line()).map(|it| self.editor.their_line(it.line)),
            message: site.is_none().then(|| "no code for it has been loaded so far".into()),
            ..Breakpoint::default()
        }
    }
}

impl Server<'_, '_, '_> {
    pub(super) fn break_at_lines(
        &mut self,
        SetBreakpointsArguments { source, breakpoints, .. }: SetBreakpointsArguments,
    ) -> Result<SetBreakpointsResponse> {
        let file = source.path.or(source.name).ok_or("the source has no path and no name")?;
        let wanted = breakpoints.unwrap_or_default().into_iter().map(|it| Wanted {
            location: Ok(Location::Line {
                file: file.clone(),
                line: self.adapter.editor.our_line(it.line),
            }),
            condition: it.condition,
            first_hit: it.hit_condition,
        });
        let wanted = wanted.collect();
        Ok(SetBreakpointsResponse { breakpoints: self.replace_breakpoints(Some(file), wanted) })
    }

    pub(super) fn break_in_functions(
        &mut self,
        arguments: SetFunctionBreakpointsArguments,
    ) -> Result<SetFunctionBreakpointsResponse> {
        let wanted = arguments.breakpoints.into_iter().map(|it| Wanted {
            location: self.stop.location(&it.name),
            condition: it.condition,
            first_hit: it.hit_condition,
        });
        let wanted = wanted.collect();
        Ok(SetFunctionBreakpointsResponse { breakpoints: self.replace_breakpoints(None, wanted) })
    }

    fn replace_breakpoints(&mut self, file: Option<String>, all: Vec<Wanted>) -> Vec<Breakpoint> {
        for number in self.adapter.breakpoints.remove(&file).unwrap_or_default() {
            self.stop.engine.points.remove(number);
        }
        let mut numbers = Vec::new();
        let mut answers = Vec::new();
        for wanted in all {
            answers.push(match self.add_breakpoint(wanted) {
                Ok(number) => {
                    numbers.push(number);
                    self.adapter.describe(number, &self.stop.engine.points.all[&number])
                }
                Err(problem) => Breakpoint { message: Some(problem), ..Breakpoint::default() },
            });
        }
        self.adapter.breakpoints.insert(file, numbers);
        answers
    }

    fn add_breakpoint(&mut self, wanted: Wanted) -> Result<u32> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let condition = given(wanted.condition).map(|it| self.stop.condition(&it)).transpose()?;
        let ignored = match given(wanted.first_hit) {
            Some(text) => (text.trim().parse::<u64>().ok().and_then(|hit| hit.checked_sub(1)))
                .ok_or(format!("`{text}` is no hit count; give a number from 1"))?,
            None => 0,
        };
        let location = wanted.location?;
        let (number, _) = self.quietly(|stop| {
            stop.place_breakpoint(location, Restriction::default(), condition, Life::Lasting)
        });
        let number = number?;
        self.stop.engine.points.all.entry(number).and_modify(|point| point.ignored = ignored);
        Ok(number)
    }
}
