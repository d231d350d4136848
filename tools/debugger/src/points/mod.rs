//! Breakpoints and watchpoints.

pub mod location;
pub mod watch;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use spu_isa::LOCAL_STORE_SIZE;

use crate::expression::Expression;
use crate::input::Line;
use crate::symbols::Program;
use crate::thread::Thread;
use location::{Location, Site};
use watch::Watch;

pub struct Point {
    pub kind: Kind,
    pub only: Restriction,
    pub condition: Option<(String, Expression)>,
    pub commands: Vec<Line>,
    pub is_enabled: bool,
    pub life: Life,
    pub hits: u64,
    /// How many hits are still to be passed over.
    pub ignored: u64,
}

pub enum Kind {
    Break { location: Location, sites: Vec<Site> },
    Watch(Watch),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Lasting,
    UntilHit,
    /// It serves one command, and is not announced.
    UntilStop,
}

/// The frame, job and SPU that a point is for. `None` is any.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Restriction {
    pub frame: Option<u64>,
    pub job: Option<u64>,
    pub spu: Option<u64>,
}

impl Restriction {
    pub fn allows(&self, thread: &Thread) -> bool {
        let job = thread.job.as_ref().map(|job| job.number as u64);
        self.frame.is_none_or(|frame| frame == thread.frame)
            && self.job.is_none_or(|wanted| Some(wanted) == job)
            && self.spu.is_none_or(|spu| spu == thread.spu as u64)
    }
}

impl fmt::Display for Restriction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [("frame", self.frame), ("job", self.job), ("SPU", self.spu)];
        let mut parts = parts.into_iter().filter_map(|(name, number)| Some((name, number?)));
        parts.try_for_each(|(name, number)| write!(f, ", {name} {number}"))
    }
}

impl Point {
    pub fn new(kind: Kind, life: Life) -> Point {
        Point {
            kind,
            only: Restriction::default(),
            condition: None,
            commands: Vec::new(),
            is_enabled: true,
            life,
            hits: 0,
            ignored: 0,
        }
    }

    pub fn noun(&self) -> &'static str {
        match &self.kind {
            Kind::Break { .. } if self.life == Life::UntilHit => "Temporary breakpoint",
            Kind::Break { .. } => "Breakpoint",
            Kind::Watch(watch) if !watch.on_write => "Read watchpoint",
            Kind::Watch(watch) if watch.on_read => "Access watchpoint",
            Kind::Watch(_) => "Watchpoint",
        }
    }

    pub fn sites(&self) -> &[Site] {
        match &self.kind {
            Kind::Break { sites, .. } => sites,
            Kind::Watch(_) => &[],
        }
    }
}

pub struct Points {
    pub all: BTreeMap<u32, Point>,
    /// The number of the newest.
    pub latest: u32,
    /// By word of the local store: whether any program may have a breakpoint there.
    marked: Vec<bool>,
    pub has_watches: bool,
}

impl Points {
    /// The number of the point that serves one command.
    pub const PRIVATE: u32 = 0;

    pub fn new() -> Points {
        let marked = vec![false; LOCAL_STORE_SIZE as usize / 4];
        Points { all: BTreeMap::new(), latest: 0, marked, has_watches: false }
    }

    pub fn add(&mut self, point: Point) -> u32 {
        self.latest += u32::from(point.life != Life::UntilStop);
        let number = if point.life == Life::UntilStop { Self::PRIVATE } else { self.latest };
        self.all.insert(number, point);
        self.index();
        number
    }

    pub fn remove(&mut self, number: u32) {
        if self.all.remove(&number).is_some() {
            self.index();
        }
    }

    /// Finds the breakpoints' places anew, after the programs have changed. Gives the numbers of
    /// those that had none and now have.
    pub fn resolve(&mut self, programs: &[Arc<Program>]) -> Vec<u32> {
        let mut found = Vec::new();
        for (&number, point) in &mut self.all {
            if let Kind::Break { location, sites } = &mut point.kind {
                let old = std::mem::replace(sites, location.sites(programs));
                found.extend((old.is_empty() && !sites.is_empty()).then_some(number));
            }
        }
        self.index();
        found
    }

    fn index(&mut self) {
        self.marked.fill(false);
        for range in self.all.values().flat_map(Point::sites).flat_map(|site| &site.ranges) {
            let words = range.start as usize / 4..range.end as usize / 4;
            self.marked.get_mut(words).unwrap_or_default().fill(true);
        }
        self.has_watches = self.all.values().any(|point| matches!(point.kind, Kind::Watch(_)));
    }

    /// The sites that hold `pc`, each with its point's number and its own.
    fn sites_at(
        &self,
        pc: u32,
        program: &Arc<Program>,
    ) -> impl Iterator<Item = ((u32, usize), &Site)> {
        let sites = self.all.iter().flat_map(|(&number, point)| {
            point.sites().iter().enumerate().map(move |(index, site)| ((number, index), site))
        });
        sites.filter(move |(_, site)| Arc::ptr_eq(&site.program, program) && site.holds(pc))
    }

    /// The breakpoints that the thread meets at `pc`, each with the function that it is in.
    ///
    /// The optimiser scatters a line's instructions among others. So a call meets a line at the
    /// first of them that it runs, and not again until it goes round a loop that has other code.
    #[inline]
    pub fn meet(&self, thread: &mut Thread, pc: u32) -> Vec<(u32, Option<usize>)> {
        let repeated = thread.repeated.take();
        let met = &mut thread.calls.innermost().met;
        if let Some(body) = repeated {
            met.retain(|&key| self.covers(key, &body));
        }
        let mut hits = Vec::new();
        if self.marked[pc as usize / 4] {
            for (key, site) in self.sites_at(pc, &thread.program) {
                if !met.contains(&key) {
                    met.extend((!site.is_exact).then_some(key));
                    let (number, _) = key;
                    hits.push((number, site.function));
                }
            }
        }
        hits
    }

    fn covers(&self, (number, index): (u32, usize), code: &Range<u32>) -> bool {
        let site = self.all.get(&number).and_then(|point| point.sites().get(index));
        site.is_some_and(|site| {
            site.ranges.iter().any(|range| range.start <= code.start && code.end <= range.end)
        })
    }

    /// Has a new breakpoint pass over the rest of any line that the thread is in the middle of.
    pub fn skip_begun(&self, number: u32, thread: &mut Thread, pc: u32) {
        let mut pc = pc;
        for call in thread.calls.list.iter_mut().rev() {
            call.met.retain(|&(other, _)| other != number);
            let begun = self.sites_at(pc, &thread.program);
            let begun = begun.filter(|((other, _), site)| *other == number && !site.is_exact);
            call.met.extend(begun.map(|(key, _)| key));
            pc = call.site;
        }
    }
}
