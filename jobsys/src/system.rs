//! The job system: the PPU's side of a frame.

use std::any::TypeId;
use std::fmt;
use std::io::{self, Write};
use std::num::NonZero;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use spu_data::SpuData;
use spu_fragments::{Fragment, OptLevel};
use spu_sim::{Config, MainMemory, Simulator, Until};
use spu_source::Lookups;

use crate::abi::JobInfo;
use crate::api::{Library, SpuApi};
use crate::collision::{Answered, Asked, Collider};
use crate::commands::{CommandType, Mailroom, Sender};
use crate::dispatch::Dispatcher;
use crate::error::{Error, Result};
use crate::frame_check::FrameCheck;
use crate::job::{self, Setting};
use crate::outbox::Outbox;
use crate::reload::Watches;
use crate::running::{Running, StageReport, Stages, lock};
use crate::services::Job;
use crate::stage::{BoundGroup, STANDARD, Stage};
use crate::tuning::{Journal, Results, Tuning};
use crate::update_type::{UpdateHandle, UpdateType};

pub(crate) type Printer = Box<dyn FnMut(&str) + Send>;

/// The queries that any job may make, however few its instances.
const LEAST_QUERIES: usize = 4096;

/// Runs stages of update groups on simulated SPUs. `G` is the game's state, which command handlers
/// may change. Rust infers it from what [`JobSystem::end_frame`] is given: `&mut ()` if there is none.
pub struct JobSystem<G = ()> {
    simulator: Simulator,
    stages: Mutex<Stages<G>>,
    apis: Vec<Arc<Library>>,
    answered: Answered,
    pub(crate) watches: Watches,
    batch: Option<NonZero<usize>>,
    opt_level: Option<OptLevel>,
    tuning: Tuning,
    frame: u32,
    time: f64,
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
                mailroom: Mailroom::new(),
                asked: Asked::new(),
                printer: Box::new(|text| drop(io::stdout().write_all(text.as_bytes()))),
                reserved: None,
                journal: None,
                check,
                names: STANDARD.map(String::from).into(),
            }),
            apis: Vec::new(),
            answered: Answered::default(),
            watches: Watches::default(),
            batch: None,
            opt_level: None,
            tuning: Tuning::new(),
            frame: 0,
            time: 0.0,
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
        let handle = UpdateHandle::new(update_type.tuned(&self.tuning), &lookups)?;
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
        &mut self.stages().mailroom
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
        self.stages().journal = Some(Journal::default());
    }

    /// A copy of main memory, with what has passed between the game and its jobs since
    /// [`JobSystem::try_tuning`].
    pub fn results(&mut self) -> Results {
        let journal = self.stages().journal.clone().unwrap_or_default();
        Results::new(journal, &mut self.simulator)
    }

    /// The types that have been registered, and that the game still has a handle of.
    pub fn update_types(&self) -> Vec<UpdateHandle> {
        self.watches.types().collect()
    }

    /// Starts a stage's jobs. The PPU can work on until it calls [`Running::wait`].
    ///
    /// Other stages may be running. SPUs take the jobs of all in the order of their kicks, and their
    /// commands arrive in the order of the waits.
    ///
    /// If a [`Running`] or a [`StageReport`] has been dropped with work in it, this is where that is an
    /// error. Should no kick follow the end of that frame, dropping the system panics with it.
    pub fn kick<'a>(&'a self, mut stage: Stage<'a>) -> Result<Running<'a, G>> {
        let _span = tracing::info_span!("kick").entered();
        let stages = &mut *lock(&self.stages);
        self.check(&stage, &stages.mailroom)?;
        if let Some(check) = &mut stages.check {
            check.kick(&mut stage, self.frame, self.memory())?;
        }
        let Stage { name, loans, groups, mut ran, mut on_write, renewals, .. } = stage;
        on_write.retain(|(addresses, _)| groups.iter().any(|group| group.writes(addresses)));
        ran.extend(on_write.into_iter().map(|(_, written)| written));
        ran.extend(groups.iter().filter_map(|group| group.ran.clone()));
        let info = JobInfo {
            m_frame: self.frame,
            m_stage: stage_number(&mut stages.names, &name),
            m_time: self.time(),
            m_time_step: self.checked_time_step()?,
            ..JobInfo::default()
        };
        let groups = groups.into_iter().map(|group| group.kicked(&loans)).collect::<Result<_>>()?;
        let jobs = self.jobs(groups, info.m_stage, stages);

        if stages.dispatcher.has_stages() {
            // Which SPUs are free must not depend on whether the game has polled the other stages.
            let now = Until::Cycle(self.simulator.cycles());
            stages.run(&self.simulator, now, || false);
        }
        let grant = self.simulator.grant(&name, loans.into_values().chain(self.answered.loans()));
        let setting = Setting { stage: &name, info, offset_table: self.answered.offset_table() };
        let prepare = |(number, job)| {
            grant.prepare(job::work(&setting, number, job)).expect("a job fits its local store")
        };
        stages.dispatcher.add_stage(grant.id(), jobs.iter().enumerate().map(prepare).collect());
        Ok(Running {
            simulator: &self.simulator,
            stages: &self.stages,
            name,
            frame: self.frame,
            grant: Some(grant),
            ran,
            renewals,
            jobs,
        })
    }

    /// Cuts a stage's groups into jobs, and sets query handles aside for each.
    fn jobs(
        &self,
        groups: Vec<Arc<BoundGroup>>,
        stage: u32,
        stages: &mut Stages<G>,
    ) -> Vec<Arc<Job>> {
        let cuts: Vec<_> = groups.iter().flat_map(|group| self.cut(group)).collect();

        // Handles are spent only when a stage has ended well, and then only those that were used.
        let beside = stages.reserved.as_deref().filter(|_| stages.dispatcher.has_stages());
        let mut handles = stages.asked.handles.beside(beside);
        let mut quotas = Vec::with_capacity(cuts.len());
        for (number, (group, instances)) in cuts.iter().enumerate() {
            let wanted = instances.len().saturating_mul(group.update_type.declaration().queries);
            quotas.push(handles.reserve(stage, number, cuts.len(), wanted.max(LEAST_QUERIES)));
        }
        let handles = stages.reserved.insert(Arc::new(handles));

        let job = |((group, instances), quota): ((Arc<BoundGroup>, _), _)| Job {
            linked: group.update_type.0.linked(),
            group,
            instances,
            quota,
            outbox: Outbox::default(),
            handles: handles.clone(),
            host_call_cycles: self.simulator.config().machine.system.host_call,
        };
        cuts.into_iter().zip(quotas).map(job).map(Arc::new).collect()
    }

    /// Kicks a stage and waits for it.
    pub fn run(&self, stage: Stage<'_>) -> Result<StageReport> {
        self.kick(stage)?.wait()
    }

    /// Hands the commands of the stages so far to their handlers, in job order, and counts them.
    pub fn deliver(&mut self, game: &mut G) -> usize {
        let _span = tracing::info_span!("deliver").entered();
        self.mailroom().deliver(game)
    }

    /// Answers the collision queries of the stages so far, and counts them. Jobs get the answers in the
    /// next frame, so call this before [`JobSystem::end_frame`].
    pub fn answer_queries(&mut self, collider: &(impl Collider + ?Sized)) -> Result<usize> {
        let _span = tracing::info_span!("answer queries").entered();
        let threads = self.simulator.config().threads;
        Ok(lock(&self.stages).asked.answer(self.simulator.memory(), collider, threads)?)
    }

    pub(crate) fn waiting_queries(&mut self) -> &[crate::SweptSphere] {
        &self.stages().asked.waiting
    }

    /// Declares that the PPU spends `cycles` on something. Its work costs nothing otherwise.
    pub fn ppu_work(&self, name: &str, cycles: u64) {
        self.simulator.ppu_work(name, cycles);
    }

    /// Delivers the commands that are left, moves on to the next frame, and gives this one's cycles.
    pub fn end_frame(&mut self, game: &mut G) -> u64 {
        self.deliver(game);
        lock(&self.stages).asked.end_frame(&mut self.answered);
        if let Some(check) = &mut self.stages().check {
            check.end_frame();
        }
        let cycles = self.simulator.end_frame(&format!("frame {}", self.frame));
        self.frame = self.frame.wrapping_add(1);
        self.time += f64::from(self.checked_time_step().unwrap_or(0.0));
        cycles
    }

    /// The current frame, from 0.
    pub fn frame(&self) -> u32 {
        self.frame
    }

    /// The game's time at the start of this frame, in seconds.
    pub fn time(&self) -> f32 {
        self.time as f32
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

    fn check(&self, stage: &Stage<'_>, mailroom: &Mailroom<G>) -> Result<()> {
        if let Some(foreign) =
            stage.loans.values().chain(&stage.displaced).find(|loan| !loan.is_from(self.memory()))
        {
            return Err(Error::ForeignBuffer(foreign.region().name.to_string()));
        }
        for update in stage.groups.iter().map(|group| group.update_type.declaration()) {
            if let Some(command) = update.commands.iter().find(|command| !mailroom.handles(command))
            {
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
        stage.check_overlap()
    }

    /// A group's jobs, each as the group and some of its instances.
    fn cut(
        &self,
        group: &Arc<BoundGroup>,
    ) -> impl Iterator<Item = (Arc<BoundGroup>, Range<usize>)> {
        let registration = &group.update_type.0;
        let batch = self.batch.map(usize::from);
        let batch = batch.into_iter().chain(registration.declaration.settings.batch).min();
        let jobs = if registration.declaration.is_one_job {
            std::iter::once(0..group.len()).collect()
        } else {
            job::cut(group.len(), batch, group.extras.capacity)
        };
        jobs.into_iter().map(|instances| (group.clone(), instances))
    }

    fn stages(&mut self) -> &mut Stages<G> {
        self.stages.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

fn stage_number(names: &mut Vec<String>, name: &str) -> u32 {
    let known = names.iter().position(|known| known == name);
    known.unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    }) as u32
}

impl<G> fmt::Debug for JobSystem<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobSystem")
            .field("frame", &self.frame)
            .field("simulator", &self.simulator)
            .finish_non_exhaustive()
    }
}
