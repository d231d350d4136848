//! The job system: the PPU's side of a frame.

use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::io::{self, Write};
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use spu_data::SpuData;
use spu_fragments::{Fragment, OptLevel};
use spu_sim::{Config, GrantId, MainMemory, Simulator};
use spu_source::Lookups;

use crate::abi::JobInfo;
use crate::api::{Library, SpuApi};
use crate::collision::{Answered, Asked, Collider};
use crate::commands::{CommandType, Mailroom, Sender};
use crate::dispatch::Dispatcher;
use crate::error::{Error, Result};
use crate::frame_check::{FrameCheck, Marks};
use crate::graph::{Borrowers, Flight, Graph, Outcome, Plan, Setting};
use crate::reload::Watches;
use crate::report::StageReport;
use crate::residence::Vacancies;
use crate::running::{Inbox, Running, Stages, lock};
use crate::stage::{STANDARD, Stage};
use crate::tuning::{Journal, Results, Tuning};
use crate::update_type::{UpdateHandle, UpdateType};

pub(crate) type Printer = Box<dyn FnMut(&str) + Send>;

/// The current frame. Command handlers hold the lock of the stages, so this has its own.
#[derive(Clone, Copy, Default)]
struct Clock {
    frame: u32,
    time: f64,
}

/// Runs stages and graphs of update groups on simulated SPUs. `G` is the game's state, which command handlers
/// may change. Rust infers it from what [`JobSystem::end_frame`] is given: `&mut ()` if there is none.
pub struct JobSystem<G = ()> {
    simulator: Simulator,
    stages: Mutex<Stages<G>>,
    apis: Vec<Arc<Library>>,
    pub(crate) watches: Watches,
    batch: Option<NonZero<usize>>,
    opt_level: Option<OptLevel>,
    tuning: Tuning,
    vacancies: Vacancies,
    clock: Mutex<Clock>,
    time_step: f32,
}

impl<G> JobSystem<G> {
    /// A system at frame 0, with a time step of 1/60 s. Fragments print to standard output.
    pub fn new(config: Config) -> Result<Self> {
        let check = config.check.then(FrameCheck::default);
        Ok(JobSystem {
            simulator: Simulator::new(config)?,
            stages: Mutex::new(Stages {
                dispatcher: Dispatcher::default(),
                inbox: Inbox { mailroom: Mailroom::new(), asked: Asked::new(), journal: None },
                answered: Answered::default(),
                printer: Box::new(|text| drop(io::stdout().write_all(text.as_bytes()))),
                reserved: None,
                check,
                names: STANDARD.map(String::from).into_iter().zip(0..).collect(),
            }),
            apis: Vec::new(),
            watches: Watches::default(),
            batch: None,
            opt_level: None,
            tuning: Tuning::new(),
            vacancies: Vacancies::new(),
            clock: Mutex::default(),
            time_step: 1.0 / 60.0,
        })
    }

    /// Main memory, to allocate instances in.
    pub fn memory(&self) -> &MainMemory {
        self.simulator.memory()
    }

    /// The machine, for its cycles and statistics.
    pub fn simulator(&self) -> &Simulator {
        &self.simulator
    }

    /// The machine, to start and finish a trace.
    pub fn simulator_mut(&mut self) -> &mut Simulator {
        &mut self.simulator
    }

    /// Checks an update type and builds its fragment, which can use the APIs published so far. The
    /// compiler's warnings go to standard error.
    pub fn register(&mut self, mut update_type: UpdateType) -> Result<UpdateHandle> {
        let _span = tracing::info_span!("register").entered();
        update_type.apis = self.apis.clone();
        if let Some(level) = self.opt_level {
            update_type = update_type.optimized(level);
        }
        let lookups = Lookups::default();
        let in_flight = self.stages().dispatcher.in_flight.clone();
        let update_type = update_type.tuned(&self.tuning);
        let handle = UpdateHandle::new(update_type, &mut self.vacancies, &lookups, in_flight)?;
        self.watches.add_type(&handle, lookups);
        Ok(handle)
    }

    /// Gives a type another fragment, from the next stage on. Its instances stay as they are, so a
    /// fragment is refused unless it was built for the same [declaration](UpdateHandle::declaration).
    pub fn replace_fragment(
        &mut self,
        update_type: &UpdateHandle,
        fragment: Fragment,
    ) -> Result<()> {
        update_type.0.replace(fragment)
    }

    /// Builds an SPU API, for the types that are registered from now on. Each of their jobs loads its
    /// code and common data.
    pub fn publish(&mut self, mut api: SpuApi) -> Result<()> {
        let _span = tracing::info_span!("publish").entered();
        if let Some(level) = self.opt_level {
            api.build = api.build.optimize(level);
        }
        if self.apis.iter().any(|library| library.api.name == api.name) {
            return Err(api.error("it has been published already"));
        }
        let earlier = self.apis.iter().flat_map(|library| &library.api.commands);
        let commands: Vec<CommandType> = earlier.chain(&api.commands).cloned().collect();
        CommandType::validate(&commands).map_err(|problem| api.error(problem))?;
        let lookups = Lookups::default();
        let library = Arc::new(Library::new(api, self.apis.len(), &lookups)?);
        crate::warnings::show(&library.code());
        self.watches.add_api(&library, lookups);
        self.apis.push(library);
        Ok(())
    }

    /// Changes an SPU API's common data, from the next stage on.
    pub fn set_api_common<T: SpuData>(&mut self, api: &str, name: &str, value: &T) -> Result<()> {
        let library = self.apis.iter().find(|library| library.api.name == api);
        let unknown =
            || Error::Api { api: api.into(), problem: "it has not been published".into() };
        library.ok_or_else(unknown)?.set_common(name, value)
    }

    /// Sets the handler of the command `C` when an SPU API sends it. [`JobSystem::deliver`] calls it,
    /// in order with the job's other commands.
    pub fn on_api_command<C: SpuData>(
        &mut self,
        mut handler: impl FnMut(&mut G, C) + Send + 'static,
    ) {
        let handler = move |game: &mut G, bytes: &[u8]| handler(game, C::read(bytes));
        self.mailroom().set_api_handler(TypeId::of::<C>(), Box::new(handler));
    }

    /// Sets the handler of the command `C`, which [`JobSystem::deliver`] calls.
    pub fn on_command<C: SpuData>(
        &mut self,
        mut handler: impl FnMut(&mut G, Sender<'_>, C) + Send + 'static,
    ) {
        self.mailroom().set_handler(
            TypeId::of::<C>(),
            Box::new(move |game, sender, bytes| handler(game, sender, C::read(bytes))),
        );
    }

    pub(crate) fn mailroom(&mut self) -> &mut Mailroom<G> {
        &mut self.stages().inbox.mailroom
    }

    /// Sets what takes the text that fragments print. It is called once a job, in job order, when a
    /// stage has ended, even in a fault. Once a stage has printed 16 MiB, it is called as jobs end.
    pub fn on_print(&mut self, printer: impl FnMut(&str) + Send + 'static) {
        self.stages().printer = Box::new(printer);
    }

    /// Gives every update type this batch size, to try sizes out. A type's own stays an upper limit.
    pub fn set_batch(&mut self, batch: Option<NonZero<usize>>) {
        self.batch = batch;
    }

    /// Has the C of the types and SPU APIs that come after this built at `level`, whatever their builds
    /// say.
    pub fn set_opt_level(&mut self, level: Option<OptLevel>) {
        self.opt_level = level;
    }

    /// Gives the types that are registered after this the settings of `tuning`, and starts to keep
    /// [`JobSystem::results`].
    pub fn try_tuning(&mut self, tuning: Tuning) {
        self.tuning = tuning;
        self.stages().inbox.journal = Some(Journal::default());
    }

    /// A copy of main memory, with what has passed between the game and its jobs since
    /// [`JobSystem::try_tuning`].
    pub fn results(&mut self) -> Results {
        let journal = self.stages().inbox.journal.clone().unwrap_or_default();
        Results::new(journal, &mut self.simulator)
    }

    /// The types that have been registered, and that the game still has a handle of.
    pub fn update_types(&self) -> Vec<UpdateHandle> {
        self.watches.types().collect()
    }

    /// Starts the jobs of a [`Stage`] or a [`Graph`]. The PPU can work on until it calls [`Running::wait`].
    ///
    /// Others may be running. SPUs take the jobs of all in the order of their kicks, unless they have
    /// priorities, and their commands arrive in the order of the waits.
    ///
    /// If a [`Running`] or a [`StageReport`] has been dropped with work in it, this is where that is an
    /// error. Should no kick follow the end of that frame, dropping the system panics with it.
    pub fn kick<'a>(&'a self, work: impl Into<Graph<'a>>) -> Result<Running<'a, G>> {
        let Graph { stage, priority, closures } = work.into();
        let flight = self.take_off(stage, priority, &mut lock(&self.stages))?;
        let closures = closures.into_iter().map(Some).collect();
        Ok(Running { simulator: &self.simulator, stages: &self.stages, flight, closures })
    }

    /// Kicks a stage or a graph, and waits for it.
    pub fn run<'a>(&self, work: impl Into<Graph<'a>>) -> Result<StageReport> {
        let graph: Graph<'a> = work.into();
        self.kick(graph)?.wait()
    }

    fn take_off(
        &self,
        mut stage: Stage<'_>,
        priority: i32,
        stages: &mut Stages<G>,
    ) -> Result<GrantId> {
        let _span = tracing::info_span!("kick").entered();
        let mut loans = stage.loans.values().chain(&stage.displaced);
        if let Some(foreign) = loans.find(|loan| !loan.is_from(self.memory())) {
            return Err(Error::ForeignBuffer(foreign.region().name.to_string()));
        }
        let batch = self.batch.map(usize::from);
        let mut plan =
            Plan::new(&stage.name, std::mem::take(&mut stage.nodes), &stage.loans, batch)?;
        check_handlers(&plan, &stages.inbox.mailroom)?;
        if let Some(check) = &mut stages.check {
            let groups = plan.steps.iter().flat_map(|step| &step.node.groups);
            check.kick(&mut stage, groups, self.frame(), self.memory())?;
        }
        let Stage { name, loans, ran, renewals, .. } = stage;
        let info = JobInfo {
            m_frame: self.frame(),
            m_stage: stage_number(&mut stages.names, &name),
            m_time: self.time(),
            m_time_step: self.checked_time_step()?,
            ..JobInfo::default()
        };
        plan.rank(priority, &stages.dispatcher.lengths, self.simulator.config().spus);

        // Which SPUs are free must not depend on whether the game has polled the other flights.
        stages.catch_up(&self.simulator);
        // Handles are spent only when a job has been collected, and then only those that were used.
        let beside = stages.reserved.as_deref().filter(|_| !stages.dispatcher.flights.is_empty());
        let handles = stages.inbox.asked.handles.beside(beside);
        let setting = Setting {
            borrowers: stages.dispatcher.in_flight.add(Borrowers::new(
                &name,
                info.m_frame,
                loans,
                &plan,
            )),
            name: name.into(),
            info,
            batch,
            answered: stages.answered.clone(),
            marks: Marks { ran, renewals },
        };
        let names = &mut stages.names;
        let flight =
            Flight::new(&self.simulator, setting, plan, handles, |name| stage_number(names, name));
        stages.reserved = Some(flight.handles());
        Ok(stages.dispatcher.add(flight, &self.simulator))
    }

    /// Gives the flight, and says what it has on loan.
    pub(crate) fn kick_in_background(
        &self,
        graph: Graph<'_>,
        owner: Weak<Mutex<Outcome>>,
    ) -> Result<(GrantId, String)> {
        let stages = &mut *lock(&self.stages);
        let id = self.take_off(graph.stage, graph.priority, stages)?;
        let flight = stages.dispatcher.flight(id);
        flight.owner = Some(owner);
        Ok((id, flight.setting.borrowers.describe_all()))
    }

    /// Gives `None` if the flight is another system's.
    pub(crate) fn wait_for_background(&self, id: GrantId) -> Option<Result<StageReport>> {
        let stages = &mut *lock(&self.stages);
        stages.dispatcher.flights.contains_key(&id).then(|| stages.finish(&self.simulator, id))
    }

    /// Waits for the graphs that every [`Background`](crate::Background) has in flight, as at the end of a
    /// game, and gives the first error. Each keeps its report for its own `wait`.
    pub fn wait_for_all(&self) -> Result<()> {
        let stages = &mut *lock(&self.stages);
        stages.catch_up(&self.simulator);
        let flights = stages.dispatcher.flights.iter();
        let owned: Vec<_> =
            flights.filter_map(|(&id, it)| Some((id, it.owner.as_ref()?.upgrade()?))).collect();
        let mut first_error = None;
        for (id, outcome) in owned {
            let report = stages
                .finish(&self.simulator, id)
                .map_err(|error| _ = first_error.get_or_insert(error));
            *outcome.lock().unwrap_or_else(PoisonError::into_inner) = Outcome::Ended(report.ok());
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Hands the commands of the stages so far to their handlers, in job order, and counts them.
    pub fn deliver(&self, game: &mut G) -> usize {
        let _span = tracing::info_span!("deliver").entered();
        lock(&self.stages).inbox.mailroom.deliver(game)
    }

    /// Answers the collision queries of the stages so far, and counts them. Jobs get the answers in the
    /// next frame, so call this before [`JobSystem::end_frame`].
    pub fn answer_queries(&self, collider: &(impl Collider + ?Sized)) -> Result<usize> {
        let _span = tracing::info_span!("answer queries").entered();
        let threads = self.simulator.config().threads;
        Ok(lock(&self.stages).inbox.asked.answer(self.simulator.memory(), collider, threads)?)
    }

    pub(crate) fn waiting_queries(&mut self) -> &[crate::SweptSphere] {
        &self.stages().inbox.asked.waiting
    }

    /// Declares that the PPU spends `cycles` on something. Its work costs nothing otherwise.
    pub fn ppu_work(&self, name: &str, cycles: u64) {
        self.simulator.ppu_work(name, cycles);
    }

    /// Delivers the commands that are left, moves on to the next frame, and gives this one's cycles. Stages
    /// and graphs that are in flight go on.
    pub fn end_frame(&self, game: &mut G) -> u64 {
        self.deliver(game);
        let stages = &mut *lock(&self.stages);
        stages.catch_up(&self.simulator);
        let in_flight = stages.reserved.take().filter(|_| !stages.dispatcher.flights.is_empty());
        stages.inbox.asked.end_frame(&mut stages.answered, in_flight.as_deref());
        if let Some(check) = &mut stages.check {
            check.end_frame();
        }
        let mut clock = self.clock();
        let cycles = self.simulator.end_frame(&format!("frame {}", clock.frame));
        clock.frame = clock.frame.wrapping_add(1);
        clock.time += f64::from(self.checked_time_step().unwrap_or(0.0));
        cycles
    }

    /// A context in which an update in Rust runs on the host as its jobs would now: with this frame's clock,
    /// and the answers to the last frame's queries. What it sends and asks stays in the context.
    pub fn context(&self) -> spu_update::Context {
        let mut context = spu_update::Context::at(self.frame(), self.time(), self.time_step);
        lock(&self.stages).answered.tell(&mut context);
        context
    }

    /// The current frame, from 0.
    pub fn frame(&self) -> u32 {
        self.clock().frame
    }

    /// The game's time at the start of this frame, in seconds.
    pub fn time(&self) -> f32 {
        self.clock().time as f32
    }

    /// The length of a frame in game time.
    pub fn time_step(&self) -> f32 {
        self.time_step
    }

    /// Sets the length of this frame and the later ones, in seconds. 0 pauses the game's time. While it
    /// is negative or not finite, no stage runs: each is an error.
    pub fn set_time_step(&mut self, seconds: f32) {
        self.time_step = seconds;
    }

    fn checked_time_step(&self) -> Result<f32> {
        let is_valid = (0.0..=f32::MAX).contains(&self.time_step);
        if is_valid { Ok(self.time_step) } else { Err(Error::TimeStep(self.time_step)) }
    }

    fn clock(&self) -> MutexGuard<'_, Clock> {
        self.clock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stages(&mut self) -> &mut Stages<G> {
        self.stages.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Refuses a command that neither a task nor a handler would get.
fn check_handlers<G>(plan: &Plan, mailroom: &Mailroom<G>) -> Result<()> {
    for step in &plan.steps {
        for update in step.node.groups.iter().map(|group| group.update_type.declaration()) {
            let is_lost = |it: &&CommandType| !mailroom.handles(it) && !step.taken.contains(&it.id);
            if let Some(command) = update.commands.iter().find(is_lost) {
                return Err(update.error(format!(
                    "command `{}` has no handler; set one with `on_command`",
                    command.ty.name()
                )));
            }
            if let Some(command) = update.api_commands().find(|it| !mailroom.handles_for_api(it)) {
                return Err(update.error(format!(
                    "an SPU API's command `{}` has no handler; set one with `on_api_command`",
                    command.ty.name()
                )));
            }
        }
    }
    Ok(())
}

fn stage_number(names: &mut HashMap<String, u32>, name: &str) -> u32 {
    let next = names.len() as u32;
    *names.entry(name.into()).or_insert(next)
}

impl<G> fmt::Debug for JobSystem<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobSystem")
            .field("frame", &self.frame())
            .field("simulator", &self.simulator)
            .finish_non_exhaustive()
    }
}
