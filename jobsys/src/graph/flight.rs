//! A graph from its kick until it has been waited for.
//!
//! Each node has an [inner grant](spu_sim::nested), which is closed when its last job ends. That writes
//! main memory while earlier nodes may still fail, so what it replaces is kept until all of those have
//! ended well too. The node has then *retired*. Commands and prints wait until the node is *collected*, at a
//! flush or when the graph ends, which happens in the serial order.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use spu_sim::graph::{Cause, JobId, Kick};
use spu_sim::nested::{self, Undo};
use spu_sim::{Grant, GrantId, MainMemory, RunError, Simulator, Ticket};

use super::net::Place;
use super::plan::{Plan, Step};
use super::printout::Printout;
use super::quotas::Quotas;
use super::task::Turn;
use super::{Borrowers, Outcome, cut};
use crate::abi::{CMD_SWEPT_SPHERE, JobInfo};
use crate::collision::{Answered, Given, Handles};
use crate::commands::{self, Sent};
use crate::dispatch::{Queue, Rank};
use crate::error::{Error, Result};
use crate::frame_check::Marks;
use crate::job;
use crate::outbox::Outbox;
use crate::report::StageReport;
use crate::services::Job;
use crate::stage::{BoundGroup, check_overlap};

/// What a graph's jobs share, as it was at the kick.
pub(crate) struct Setting {
    pub name: Arc<str>,
    /// The frame, the stage and the time.
    pub info: JobInfo,
    pub batch: Option<usize>,
    pub borrowers: Arc<Borrowers>,
    pub answered: Answered,
    pub marks: Marks,
}

/// How far a node has come.
#[derive(Default)]
pub(super) struct Progress {
    stage: u32,
    quotas: Quotas,
    /// From its start until its end, if it has jobs.
    grant: Option<Grant<'static>>,
    /// From its start on.
    pub groups: Vec<Arc<BoundGroup>>,
    pub jobs: Vec<JobProgress>,
    /// The jobs in the order in which they were prepared.
    by_ticket: Vec<usize>,
    unfinished: usize,
    first_unfinished: usize,
    /// The last of its jobs to end so far or, if it has none, the last that it waited for.
    last_job: Option<JobId>,
    has_ended: bool,
    undo: Undo,
    task_undo: Option<Arc<Mutex<Undo>>>,
}

#[derive(Default)]
pub(super) struct JobProgress {
    /// From when it is ready. A task has none.
    job: Option<Arc<Job>>,
    pub spu: Option<usize>,
    /// Once it has ended.
    pub cycles: Option<Range<u64>>,
}

pub(crate) struct Flight {
    pub setting: Setting,
    pub(super) plan: Plan,
    pub(super) progress: Vec<Progress>,
    /// The grant of the whole graph, which is dropped after those of its nodes.
    grant: Grant<'static>,
    kick: Option<Kick>,
    kicked: u64,
    /// With the graph's own set aside, and those that its jobs have given out.
    handles: Arc<Handles>,
    given: Given,
    /// How many nodes have retired, and how many of those have been collected.
    retired: usize,
    collected: usize,
    /// The first node that has failed, and why.
    failure: Option<(usize, Error)>,
    /// It can no longer be abandoned.
    pub is_waited_for: bool,
    ready_task: Option<usize>,
    last_task_end: u64,
    printout: Printout,
    /// What the nodes that have been collected have left.
    pub report: StageReport,
    /// If a [`Background`](super::Background) has its buffers.
    pub owner: Option<Weak<Mutex<Outcome>>>,
}

/// A job that has ended well, as it is collected.
pub(crate) struct Collected<'a> {
    pub job: &'a Job,
    pub taken: &'a [u32],
    pub report: &'a mut StageReport,
}

impl Flight {
    /// Sets the graph's query handles aside in `handles`, which it keeps. `stage_number` numbers a name.
    pub fn new(
        simulator: &Simulator,
        setting: Setting,
        plan: Plan,
        mut handles: Handles,
        mut stage_number: impl FnMut(&str) -> u32,
    ) -> Flight {
        let own_stage = setting.info.m_stage;
        let quotas = Quotas::reserve(&mut handles, own_stage, &plan.steps, setting.batch);
        let progress = |(step, quotas): (&Step, Quotas)| Progress {
            stage: step.node.stage_name.as_deref().map_or(own_stage, &mut stage_number),
            quotas,
            ..Progress::default()
        };
        let progress = plan.steps.iter().zip(quotas).map(progress).collect();

        let answers: Vec<_> = setting.answered.loans().collect();
        let kick = simulator.begin_graph();
        let grant = nested::outer(
            simulator,
            &setting.name,
            setting.borrowers.loans.values().chain(&answers),
        );
        drop(answers);
        Flight {
            setting,
            plan,
            progress,
            grant,
            kick,
            kicked: simulator.cycles(),
            handles: Arc::new(handles),
            given: Given::default(),
            retired: 0,
            collected: 0,
            failure: None,
            is_waited_for: false,
            ready_task: None,
            last_task_end: 0,
            printout: Printout::default(),
            report: StageReport::empty(),
            owner: None,
        }
    }

    pub fn id(&self) -> GrantId {
        self.grant.id()
    }

    pub fn handles(&self) -> Arc<Handles> {
        self.handles.clone()
    }

    /// How many nodes can still end well.
    fn limit(&self) -> usize {
        self.failure.as_ref().map_or(self.progress.len(), |&(node, _)| node)
    }

    pub fn is_finished(&self) -> bool {
        self.retired == self.limit()
    }

    pub fn has_ready_task(&self) -> bool {
        self.ready_task.is_some()
    }

    /// Starts the nodes that wait for nothing.
    pub fn take_off(&mut self, simulator: &Simulator, queue: &mut Queue) {
        let starts = self.plan.steps.iter().rev().map(|step| step.points.start);
        let free = starts.filter(|&start| self.plan.net.points[start].waiting == 0).collect();
        self.pass(free, simulator, queue);
    }

    /// Passes points that have nothing more to wait for, the last first, and all that this frees.
    fn pass(&mut self, mut free: Vec<usize>, simulator: &Simulator, queue: &mut Queue) {
        while let Some(point) = free.pop() {
            let (node, result) = match self.plan.net.points[point].place {
                Place::Join => {
                    let cause = self.plan.net.points[point].cause.as_ref();
                    self.leave(point, cause.map(|cause| cause.job), &mut free);
                    continue;
                }
                Place::Start(node) | Place::End(node) | Place::Job(JobId { node, .. })
                    if node >= self.limit() =>
                {
                    continue;
                }
                Place::Start(node) => (node, self.start_node(node, &mut free, simulator, queue)),
                Place::End(node) => (node, self.end_node(node, &mut free, simulator, queue)),
                Place::Job(id) => {
                    self.prepare(id, simulator, queue);
                    let step = &self.plan.steps[id.node];
                    if step.is_in_order && id.job + 1 < step.cuts.len() {
                        self.arrive(
                            point + 1,
                            self.plan.net.points[point].cause.clone(),
                            &mut free,
                        );
                    }
                    continue;
                }
            };
            if let Err(error) = result {
                self.fail(node, error, queue);
            }
        }
    }

    /// Tells all that wait for a point that the end of `job` has brought it.
    fn leave(&mut self, point: usize, job: Option<JobId>, free: &mut Vec<usize>) {
        for place in (0..self.plan.net.points[point].edges.len()).rev() {
            let edge = &self.plan.net.edges[self.plan.net.points[point].edges[place]];
            let cause = job.map(|job| Cause { job, reason: edge.reason.clone() });
            self.arrive(edge.to, cause, free);
        }
    }

    fn arrive(&mut self, point: usize, cause: Option<Cause>, free: &mut Vec<usize>) {
        let it = &mut self.plan.net.points[point];
        it.cause = cause.or(it.cause.take());
        it.waiting -= 1;
        if it.waiting == 0 {
            free.push(point);
        }
    }

    fn start_node(
        &mut self,
        node: usize,
        free: &mut Vec<usize>,
        simulator: &Simulator,
        queue: &mut Queue,
    ) -> Result<()> {
        let step = &mut self.plan.steps[node];
        let progress = &mut self.progress[node];
        if step.node.task.is_some() {
            self.ready_task = Some(node);
            return Ok(());
        }
        let loans = &self.setting.borrowers.loans;
        if step.is_late {
            for group in step.node.groups.iter_mut().filter(|group| !group.unbound.is_empty()) {
                let shapes = std::mem::take(&mut group.unbound);
                if let Some(mistake) =
                    group.bind(shapes, loans)?.filter(|_| simulator.config().check)
                {
                    return Err(mistake);
                }
            }
            check_overlap(&step.node.groups)?;
            step.cuts = cut::cut(&mut step.node.groups, loans, self.setting.batch)?;
        }
        for mut group in step.node.groups.drain(..) {
            group.load_tables(loans);
            progress.groups.push(Arc::new(group));
        }

        let (jobs, points, is_late) = (step.cuts.len(), step.points, step.is_late);
        progress.jobs.resize_with(jobs, JobProgress::default);
        progress.unfinished = jobs;
        let cause = self.plan.net.points[points.start].cause.clone();
        if jobs == 0 {
            progress.last_job = cause.map(|cause| cause.job);
            free.push(points.end);
            return Ok(());
        }
        let written = (!self.plan.is_stage).then(|| step.writes.buffers.clone());
        let grant = progress.grant.insert(nested::inner(&self.grant, written));
        queue.open(grant.id(), self.grant.id(), node);
        if is_late {
            for job in 0..jobs {
                self.prepare(JobId { node, job }, simulator, queue);
            }
        } else {
            for job in (0..jobs).rev() {
                self.arrive(points.job(job), cause.clone(), free);
            }
        }
        Ok(())
    }

    /// Makes work of a job that is ready, and queues it.
    fn prepare(
        &mut self,
        JobId { node, job: number }: JobId,
        simulator: &Simulator,
        queue: &mut Queue,
    ) {
        let step = &self.plan.steps[node];
        let progress = &mut self.progress[node];
        let cut = &step.cuts[number];
        let group = &progress.groups[cut.group];
        let job = Arc::new(Job {
            group: group.clone(),
            instances: cut.instances.clone(),
            quota: progress.quotas.of_job(number, step.cuts.len()),
            outbox: Outbox::default(),
            handles: self.handles.clone(),
            given_in_graph: self.given.clone(),
            host_call_cycles: simulator.config().machine.system.host_call,
        });

        let Setting { name, info, answered, .. } = &self.setting;
        let info = JobInfo { m_job: number as u32, m_stage: progress.stage, ..*info };
        let (place, windows) = if self.plan.is_stage {
            (format!("stage {name}"), None)
        } else {
            let is_followed = self.plan.has_followers(JobId { node, job: number });
            let windows = step.writes.windows([&group.uses, &step.node.uses], cut, is_followed);
            (format!("graph {name}, node {node} ({})", step.node.name), Some(windows))
        };
        let work = job::work(&job, info, answered.offset_table(), &place, simulator.config().spus);
        let work = nested::place(work, number, windows);
        let grant = progress.grant.as_ref().expect("a node with jobs has a grant");
        match grant.prepare(work) {
            Ok(ticket) => {
                let rank = Rank::new(step.priority, self.grant.id(), step.path, node);
                queue.add(rank, number, ticket, group);
                progress.by_ticket.push(number);
            }
            // Its node has faulted, which we are about to hear.
            Err(RunError::Fault(_)) => {}
            Err(other) => unreachable!("a job fits its local store: {other}"),
        }
        progress.jobs[number].job = Some(job);
    }

    pub fn end_job(
        &mut self,
        node: usize,
        ticket: Ticket,
        (spu, cycles): (usize, Range<u64>),
        simulator: &Simulator,
        queue: &mut Queue,
    ) {
        let progress = &mut self.progress[node];
        let id = JobId { node, job: progress.by_ticket[ticket.index()] };
        let ended = &mut progress.jobs[id.job];
        ended.spu = Some(spu);
        ended.cycles = Some(cycles);
        if let Some(job) = ended.job.as_ref().filter(|_| !self.plan.is_stage) {
            let outbox = job.outbox.contents();
            let queries =
                commands::records(&outbox).filter(|(it, _)| it.command == CMD_SWEPT_SPHERE);
            self.given.add(job.quota.first(), queries.count() as u32);
        }
        progress.unfinished -= 1;
        progress.last_job = Some(id);
        let is_last = progress.unfinished == 0;

        let points = self.plan.steps[node].points;
        let mut free = Vec::new();
        if self.plan.has_followers(id) {
            let grant = progress.grant.as_ref().expect("a node with jobs has a grant");
            nested::pass_on(grant, ticket, &mut progress.undo);
            self.leave(points.job(id.job), Some(id), &mut free);
        }
        if is_last {
            free.push(points.end);
        }
        self.pass(free, simulator, queue);
    }

    fn end_node(
        &mut self,
        node: usize,
        free: &mut Vec<usize>,
        simulator: &Simulator,
        queue: &mut Queue,
    ) -> Result<()> {
        let step = &self.plan.steps[node];
        let progress = &mut self.progress[node];
        let loans = &self.setting.borrowers.loans;
        let has_worklists = progress.groups.iter().any(|group| !group.worklists.is_empty());
        if let Some(grant) = progress.grant.take() {
            queue.close(grant.id());
            let is_final = self.is_waited_for
                && self.retired == node
                && step.node.check.is_none()
                && !has_worklists;
            nested::close(grant, (!is_final).then_some(&mut progress.undo)).map_err(fault)?;
        }
        for job in progress.jobs.iter().filter_map(|it| it.job.as_ref()).filter(|_| has_worklists) {
            job.write_worklists(loans, simulator.memory(), &mut progress.undo)?;
        }
        if let Some(check) = &step.node.check {
            check(loans)?;
        }
        progress.has_ended = true;

        let end = step.points.end;
        while self.retired < self.limit() && self.progress[self.retired].has_ended {
            if self.is_waited_for {
                self.progress[self.retired].undo = Undo::default();
            }
            self.retired += 1;
        }
        self.leave(end, self.progress[node].last_job, free);
        Ok(())
    }

    /// Stops a node and all that come after it. Those before it go on.
    pub fn fail(&mut self, node: usize, error: Error, queue: &mut Queue) {
        if node < self.limit() {
            self.stop(node..self.limit(), queue);
            self.failure = Some((node, error));
        }
    }

    fn stop(&mut self, nodes: Range<usize>, queue: &mut Queue) {
        self.ready_task.take_if(|task| nodes.contains(task));
        for node in nodes {
            if let Some(grant) = self.progress[node].grant.take() {
                let step = &self.plan.steps[node];
                queue.close(grant.id());
                queue.remove(Rank::new(step.priority, self.grant.id(), step.path, node));
            }
        }
    }

    /// The task that is ready, if any, and how many nodes must be collected before it runs.
    pub fn begin_task(&mut self) -> Option<(Turn, usize)> {
        let node = self.ready_task.take()?;
        let step = &self.plan.steps[node];
        let sent_by = |senders: &[usize]| {
            let jobs = senders.iter().flat_map(|&sender| self.progress[sender].jobs());
            jobs.map(|job| Sent::new(job, job.outbox.contents().clone())).collect()
        };
        let commands =
            step.senders.iter().map(|(command, senders)| (command.clone(), sent_by(senders)));
        let turn = Turn {
            node,
            name: step.node.name.clone(),
            declared: step.node.task.clone().expect("the node is a task"),
            borrowers: self.setting.borrowers.clone(),
            uses: step.node.uses.clone(),
            commands: commands.collect(),
            undo: self.progress[node].task_undo.insert(Arc::default()).clone(),
        };
        Some((turn, step.flushed))
    }

    /// The SPUs must have been brought to the task's end.
    pub fn end_task(
        &mut self,
        node: usize,
        (result, cycles): (Result<()>, Range<u64>),
        simulator: &Simulator,
        queue: &mut Queue,
    ) {
        self.last_task_end = cycles.end;
        self.progress[node]
            .jobs
            .push(JobProgress { cycles: Some(cycles), ..JobProgress::default() });
        if let Err(error) = result {
            return self.fail(node, error, queue);
        }
        self.progress[node].last_job = Some(JobId { node, job: 0 });
        self.pass(vec![self.plan.steps[node].points.end], simulator, queue);
    }

    pub fn add_text(&mut self, node: usize, ticket: Ticket, text: Vec<u8>) {
        let job = self.progress[node].by_ticket[ticket.index()];
        self.printout.add((node, job), text);
    }

    /// If there is much text, gives the first job's, once no other can come before that.
    pub fn surplus_text(&mut self) -> Option<Vec<u8>> {
        if !self.printout.is_full() {
            return None;
        }
        let mut first_unfinished = 0;
        if let Some(progress) = self.progress.get_mut(self.retired) {
            let later = progress.jobs.iter().skip(progress.first_unfinished);
            progress.first_unfinished += later.take_while(|job| job.cycles.is_some()).count();
            first_unfinished = progress.first_unfinished;
        }
        self.printout.take_before((self.retired, first_unfinished))
    }

    /// Shows `collect` the jobs of the nodes up to `end`, which have retired, and gives what each printed.
    pub fn collect(&mut self, end: usize, mut collect: impl FnMut(Collected<'_>)) -> Vec<Vec<u8>> {
        for node in self.collected..end {
            let progress = &self.progress[node];
            for job in progress.jobs() {
                self.report.jobs += 1;
                collect(Collected {
                    job,
                    taken: &self.plan.steps[node].taken,
                    report: &mut self.report,
                });
            }
            for group in &progress.groups {
                Marks::set(&group.ran);
                if let Some(stopwatch) = &group.stopwatch {
                    stopwatch.advance(self.setting.info.m_time_step);
                }
            }
            self.collected = node + 1;
        }
        self.printout.take_nodes_before(end).collect()
    }

    /// The same for all that have ended well, once it is finished. The text includes that of a node
    /// which has failed.
    pub fn collect_all(&mut self, collect: impl FnMut(Collected<'_>)) -> Vec<Vec<u8>> {
        let mut texts = self.collect(self.limit(), collect);
        texts.extend(self.printout.take_nodes_before(self.limit() + 1));
        texts
    }

    /// Stops all its work, and takes back that of the nodes whose results the game has not had.
    pub fn undo(&mut self, memory: &MainMemory, queue: &mut Queue) {
        self.halt(queue);
        let first = if self.is_waited_for { self.retired } else { self.collected };
        for progress in self.progress[first..].iter_mut().rev() {
            std::mem::take(&mut progress.undo).restore(memory);
            if let Some(undo) = &progress.task_undo {
                std::mem::take(&mut *undo.lock().unwrap_or_else(PoisonError::into_inner))
                    .restore(memory);
            }
        }
    }

    pub fn halt(&mut self, queue: &mut Queue) {
        self.stop(0..self.progress.len(), queue);
    }

    /// Ends its loans, once its work has stopped.
    pub fn land(self, simulator: &Simulator) -> Result<StageReport> {
        let record = self.kick.map(|kick| (kick, self.record()));
        let is_whole = self.collected == self.progress.len();
        if is_whole || self.collected > 0 {
            self.setting.marks.note_use(self.setting.info.m_frame, is_whole);
        }
        let Flight { grant, mut report, failure, kicked, last_task_end, .. } = self;
        let closed = grant.close().expect("the graph's own grant has no work");
        report.cycles = closed.cycles.max(last_task_end.saturating_sub(kicked));
        if let Some((kick, record)) = record {
            simulator.record_graph(kick, record);
        }
        match failure {
            Some((_, error)) => Err(error),
            None => Ok(report),
        }
    }
}

impl Progress {
    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter_map(|it| it.job.as_deref())
    }
}

impl Plan {
    /// Whether any point waits for this job by itself.
    fn has_followers(&self, JobId { node, job }: JobId) -> bool {
        let step = &self.steps[node];
        !step.is_late && !self.net.points[step.points.job(job)].edges.is_empty()
    }
}

fn fault(error: RunError) -> Error {
    match error {
        RunError::Fault(fault) => fault.into(),
        other => unreachable!("every job has ended: {other}"),
    }
}
