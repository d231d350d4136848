//! Queries from the jobs that ask them to the frame that reads their answers.

use std::sync::Arc;
use std::{mem, panic, thread};

use spu_data::SpuData;
use spu_data::glam::{Vec3A, Vec4};
use spu_sim::{Loan, MainMemory, OutOfMemory};
use spu_update::Context;

use super::answers::{Answers, Run};
use super::{Collider, Handles, Hit, Quota, SweptSphere};

/// Fewer queries than this are not worth a host thread.
const QUERIES_PER_THREAD: usize = 2048;

/// This frame's queries.
pub(crate) struct Asked {
    pub handles: Handles,
    runs: Vec<Run>,
    /// Those that have no answer yet.
    pub waiting: Vec<SweptSphere>,
    answers: Answers,
}

impl Asked {
    pub fn new() -> Asked {
        Asked {
            handles: Handles::new(),
            runs: Vec::new(),
            waiting: Vec::new(),
            answers: Answers::default(),
        }
    }

    /// Takes in one job's commands: the flags and the two points of each.
    pub fn receive<'a>(&mut self, quota: Quota, commands: impl Iterator<Item = (u32, &'a [u8])>) {
        let before = self.waiting.len();
        self.waiting.extend(commands.map(|(flags, points)| {
            // To an SPU, infinity's bits are the number just above the largest float of Rust's.
            // `coll_swept_sphere` has refused any above that.
            let [start, end] = <[Vec4; 2]>::read(points).map(|it| it.min(Vec4::MAX).max(Vec4::MIN));
            let (from, to) = (Vec3A::from_vec4(start), Vec3A::from_vec4(end));
            SweptSphere::new(from, to, start.w).ignoring(flags)
        }));
        let count = (self.waiting.len() - before) as u32;
        if count > 0 {
            self.handles.spend(quota, count);
            self.runs.push(Run { quota, count, place: self.answers.len() + before });
        }
    }

    pub fn answer(
        &mut self,
        memory: &MainMemory,
        collider: &(impl Collider + ?Sized),
        threads: usize,
    ) -> Result<usize, OutOfMemory> {
        let count = self.waiting.len();
        if count > 0 {
            let hits = sweep_all(&self.waiting, collider, threads);
            self.answers.extend(memory, &self.runs, hits.into_iter().flatten())?;
            self.waiting.clear();
        }
        Ok(count)
    }

    /// This frame's answers become the ones that jobs read.
    pub fn end_frame(&mut self, answered: &mut Answered, in_flight: Option<&Handles>) {
        self.handles.end_frame(!self.waiting.is_empty(), in_flight);
        let older = mem::replace(&mut answered.0, Arc::new(mem::take(&mut self.answers)));
        // A graph that is still in flight keeps those of its own frame.
        self.answers = Arc::into_inner(older).unwrap_or_default();
        self.answers.clear();
        self.runs.clear();
        self.waiting.clear();
    }
}

/// The answers to the last frame's queries, which jobs read.
#[derive(Clone, Default)]
pub(crate) struct Answered(Arc<Answers>);

impl Answered {
    /// The address that jobs look answers up at, or 0.
    pub fn offset_table(&self) -> u32 {
        self.0.table()
    }

    /// Gives them to an update that runs on the host.
    pub fn tell(&self, context: &mut Context) {
        self.0.iter().for_each(|(query, answer)| context.set_answer(query, answer));
    }

    /// What a stage borrows.
    pub fn loans(&self) -> impl Iterator<Item = Loan<'_>> {
        self.0.loans()
    }
}

/// The answers in order, in one part for each thread that worked on them.
fn sweep_all(
    queries: &[SweptSphere],
    collider: &(impl Collider + ?Sized),
    threads: usize,
) -> Vec<Vec<Option<Hit>>> {
    let sweep = |part: &[SweptSphere]| -> Vec<Option<Hit>> {
        part.iter().map(|query| collider.sweep(query)).collect()
    };
    let share = queries.len().div_ceil(threads).max(QUERIES_PER_THREAD);
    let (own, others) = queries.split_at(share.min(queries.len()));
    thread::scope(|scope| {
        let start = |part| (part, thread::Builder::new().spawn_scoped(scope, move || sweep(part)));
        let helpers: Vec<_> = others.chunks(share).map(start).collect();
        let mut parts = vec![sweep(own)];
        parts.extend(helpers.into_iter().map(|(part, helper)| match helper {
            Ok(helper) => helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => sweep(part),
        }));
        parts
    })
}
