//! What a kind of update is: its fragment, and the data that it works on.

use std::any::TypeId;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use spu_data::{Field, SpuData, Type};
use spu_fragments::{Build, BuildExt, Fragment, OptLevel};
use spu_isa::image::Image;
use spu_source::Lookups;

use crate::abi::{self, ANNEX, MAX_STREAMS};
use crate::api::{self, Library};
use crate::atomic_pool::{LentPool, PoolInfo};
use crate::combine::{Combinable, Combine, Combining};
use crate::commands::CommandType;
use crate::error::{Error, Result};
use crate::graph::InFlight;
use crate::preamble::Preamble;
use crate::residence::{self, Vacancies};
use crate::slot::{Container, Slot};
use crate::tuning::Settings;
use crate::{header, job, outline, rust, warnings};

/// What a fragment does with a stream's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It only gets them. Instances may share an element.
    Read = 1,
    /// It only puts them, so it may read only what it has written. What it leaves goes back as zeros.
    Write = 2,
    /// It gets them and puts them back.
    ReadWrite = 3,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        self != Access::Read
    }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[derive(Clone)]
enum Code {
    Sources(Box<Build>),
    Built(Fragment),
}

/// The declaration of an update: a fragment, its common blocks, its streams and its commands.
///
/// Its sources can include `update_type.h`, or `update_type.inc` in assembly, which declare all of
/// these. Several types may be made from clones of one declaration, one for each AI state, say.
#[derive(Clone)]
#[must_use]
pub struct UpdateType {
    pub(crate) name: Arc<str>,
    pub(crate) commons: Vec<Slot>,
    pub(crate) streams: Vec<(Slot, Access)>,
    pub(crate) commands: Vec<CommandType>,
    pub(crate) combining: Vec<Combining>,
    /// Those that were published when it was registered.
    pub(crate) apis: Vec<Arc<Library>>,
    pub(crate) is_school: bool,
    pub(crate) queries: usize,
    /// The first mistake that a method could not return.
    mistake: Option<String>,
    pub(crate) settings: Settings,
    pub(crate) is_fixed: bool,
    pub(crate) is_one_job: bool,
    pub(crate) stack: usize,
    pub(crate) work_buffer: usize,
    pub(crate) cycle_budget: u64,
    code: Option<Code>,
}

impl UpdateType {
    /// A type with nothing yet. `name` is for faults and the trace.
    pub fn new(name: &str) -> UpdateType {
        UpdateType {
            name: name.into(),
            commons: Vec::new(),
            streams: Vec::new(),
            commands: Vec::new(),
            combining: Vec::new(),
            apis: Vec::new(),
            is_school: false,
            queries: 16,
            mistake: None,
            settings: Settings::default(),
            is_fixed: false,
            is_one_job: false,
            stack: 32 * 1024,
            work_buffer: 64 * 1024,
            cycle_budget: 200_000_000,
            code: None,
        }
    }

    /// Gives it another name.
    pub fn named(self, name: &str) -> Self {
        UpdateType { name: name.into(), ..self }
    }

    /// Adds a common block: one `T` that every job is given a copy of. `name` is a C identifier. Its
    /// fields are read-only unless they [`combine`](Self::combine).
    pub fn common<T: SpuData>(mut self, name: &str) -> Self {
        self.commons.push(Slot::of::<T>(name));
        self
    }

    /// Lets jobs change a field of the common block `name`, and says how their changes combine.
    ///
    /// ```
    /// # use spu_jobsys::*;
    /// # use spu_data::SpuData;
    /// #[derive(SpuData)]
    /// struct Bolts { active: i32 }
    ///
    /// let pick_up = UpdateType::new("pick_up")
    ///     .common::<Bolts>("bolts")
    ///     .combine("bolts", Bolts::ACTIVE, Combine::Add)
    ///     .stream::<u32>("bolt", Access::Read)
    ///     .source("pick_up.c", r#"
    ///         #include "update_type.h"
    ///         static void update(const instance_t *self, Bolts *bolts, const u32 *bolt) { bolts->active--; }
    ///         FOR_EACH_INSTANCE(update)
    ///     "#);
    /// let mut system = JobSystem::new(Config::default())?;
    /// let pick_up = system.register(pick_up)?;
    /// let mut bolts = Bolts { active: 500 };
    /// let instances = system.memory().alloc::<u32>("bolts", 300)?;
    ///
    /// let mut stage = Stage::update();
    /// let stream = stage.add(&instances);
    /// stage.add(Group::new(&pick_up).common("bolts", &bolts).stream("bolt", stream))?;
    /// system.run(stage)?.combine(&pick_up, "bolts", &mut bolts)?;
    /// system.end_frame(&mut bolts);
    /// assert_eq!(bolts.active, 200);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn combine<T: SpuData, F: Combinable>(
        mut self,
        name: &str,
        field: Field<T, F>,
        how: Combine,
    ) -> Self {
        let bytes = field.offset()..field.offset() + F::SIZE;
        let overlaps = |block, other: &Combining| {
            other.block == block && other.bytes.start < bytes.end && bytes.start < other.bytes.end
        };
        let mistake = match self.find_common(name, TypeId::of::<T>(), &T::describe()) {
            Ok(block) if !self.combining.iter().any(|other| overlaps(block, other)) => {
                self.combining.extend(Combining::parts(block, field, how));
                return self;
            }
            Ok(_) => format!("common block `{name}`: field `{}` combines twice", field.name()),
            Err(problem) => problem + "; declare the block before its fields combine",
        };
        self.mistake.get_or_insert(mistake);
        self
    }

    /// Adds an [`AtomicPool`](crate::AtomicPool) of `T` that the fragment allocates from. `name` is a C
    /// identifier. The pool is a common block, and `FOR_EACH_INSTANCE` passes a writer for it.
    pub fn pool<T: SpuData>(mut self, name: &str) -> Self {
        let id = TypeId::of::<LentPool<T>>();
        self.commons.push(Slot { id, ..Slot::of::<PoolInfo>(name).holding::<T>(Container::Pool) });
        self
    }

    /// Adds an instance stream, with one `T` for each instance. `name` is a C identifier.
    pub fn stream<T: SpuData>(mut self, name: &str, access: Access) -> Self {
        self.streams.push((Slot::of::<T>(name), access));
        self
    }

    /// Lets the fragment send the struct `C` to the PPU.
    pub fn command<C: SpuData>(mut self) -> Self {
        CommandType::add::<C>(&mut self.commands);
        self
    }

    /// Adds a source of the fragment: C, C++, Rust or assembly, by the extension of `name`.
    pub fn source(self, name: &str, text: &str) -> Self {
        self.change_build(|build| build.source(name, text))
    }

    /// Adds a source file of the fragment.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.change_build(|build| build.file(path.as_ref()))
    }

    /// Names the function of its Rust source that is the update, in place of `update`. In other languages
    /// it names the entry, in place of `fragment_main`.
    pub fn entry(self, function: &str) -> Self {
        self.change_build(|build| build.entry(function))
    }

    /// Makes the fragment with this build, in place of any sources so far.
    pub fn build(self, build: Build) -> Self {
        UpdateType { code: Some(Code::Sources(Box::new(build))), ..self }
    }

    /// Uses a fragment that is built already, in place of any sources so far. Registering refuses one
    /// that was built for other structs, enums, common blocks or streams.
    pub fn fragment(self, fragment: Fragment) -> Self {
        UpdateType { code: Some(Code::Built(fragment)), ..self }
    }

    /// Puts at most this many instances in a job. By default a group is cut evenly into a multiple
    /// of 24 jobs, which balances over 1, 2, 3, 4, 6 or 8 SPUs, or a small one into jobs of 16.
    pub fn batch(mut self, instances: usize) -> Self {
        self.settings.batch = Some(instances);
        self
    }

    /// Has the stream helper move this many instances at a time, from 1 to 128, or fewer if they do not
    /// fit in the work buffer. By default it moves 4 to 8 KiB, and less at the ends of a job.
    pub fn stream_batch(mut self, instances: usize) -> Self {
        self.settings.stream_batch = Some(instances);
        self
    }

    /// Gives the stream helper 1, 2 or 3 buffers. With 3, the default, both gets and puts overlap the
    /// update. With 2 it waits for each put, and with 1 for each get too. Fewer cost less to set up.
    pub fn buffers(mut self, count: usize) -> Self {
        self.settings.buffers = Some(count);
        self
    }

    /// Keeps a tuner from trying other settings: the fragment relies on these, or a library declares it.
    pub fn fixed(self) -> Self {
        UpdateType { is_fixed: true, ..self }
    }

    /// Makes each of its groups exactly one job, however many instances that has and whatever batch
    /// size is set: for work that must see them all, such as a commander's plan.
    ///
    /// Such a type needs no stream. Without any, its job has one instance.
    pub fn one_job(self) -> Self {
        UpdateType { is_one_job: true, ..self }
    }

    /// Sets the size of the stack. The default is 32 KiB.
    pub fn stack(self, bytes: usize) -> Self {
        UpdateType { stack: bytes, ..self }
    }

    /// Sets the least size of the work buffer, which is all the local store that is left. The
    /// default is 64 KiB.
    pub fn work_buffer(self, bytes: usize) -> Self {
        UpdateType { work_buffer: bytes, ..self }
    }

    /// Sets how long one job may take before it is a `cycle-limit` fault. The default is 200 million
    /// cycles, nearly four frames.
    pub fn cycle_budget(self, cycles: u64) -> Self {
        UpdateType { cycle_budget: cycles, ..self }
    }

    /// Sets how many collision queries a job may make for each of its instances. The default is 16,
    /// and any job may make 4096.
    pub fn queries(self, per_instance: usize) -> Self {
        UpdateType { queries: per_instance, ..self }
    }

    /// The generated files that its sources can include, by name: for editors and for `spu build`.
    pub fn headers(&self) -> Result<[(&'static str, String); 2]> {
        self.validate()?;
        let undeclarable = |error: spu_data::DeclarationError| self.error(error.to_string());
        Ok([
            ("update_type.h", header::c(self).map_err(undeclarable)?),
            ("update_type.inc", header::assembly(self).map_err(undeclarable)?),
        ])
    }

    /// Builds the fragment and prints its warnings, as registering does. A build script can do that
    /// ahead of time, and cargo then shows them.
    pub fn compile(&self) -> Result<Fragment> {
        self.compile_noting(&Lookups::default()).inspect(warnings::show)
    }

    pub(crate) fn compile_noting(&self, lookups: &Lookups) -> Result<Fragment> {
        let headers = self.headers()?;
        match &self.code {
            None => {
                Err(self
                    .error("it has no fragment; give it one with `source`, `file` or `fragment`"))
            }
            Some(Code::Built(fragment)) => Ok(fragment.clone()),
            Some(Code::Sources(build)) => {
                let build = abi::with_fragment_library(Build::clone(build)).note_lookups(lookups);
                let settings = self.settings.definitions();
                let build = settings.fold(build, |build, (name, value)| build.define(name, value));
                let build = build.define("STREAMS_OWN_SHAPES", header::stream_shapes(self));
                let apis = self.apis.iter().map(|library| &library.header);
                let build = apis.fold(build, |build, (name, text)| build.system_header(name, text));
                let build = if build.has_rust() { rust::with_glue(self, build)? } else { build };
                Ok(headers
                    .into_iter()
                    .fold(build, |build, (name, text)| build.system_header(name, text))
                    .fragment()?)
            }
        }
    }

    /// The most instances in one of its jobs, in a system with this batch size.
    pub(crate) fn batch_within(&self, batch: Option<usize>) -> Option<usize> {
        batch.into_iter().chain(self.settings.batch).min()
    }

    pub(crate) fn error(&self, problem: impl Into<String>) -> Error {
        Error::in_type(&self.name, problem)
    }

    pub(crate) fn stream_error(&self, stream: usize, problem: impl Into<String>) -> Error {
        Error::in_stream(&self.name, self.stream_name(stream), problem)
    }

    pub(crate) fn stream_name(&self, stream: usize) -> &str {
        let (slot, _) = &self.streams[stream];
        &slot.name
    }

    /// Its common blocks, and then its streams.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.commons.iter().chain(self.streams.iter().map(|(slot, _)| slot))
    }

    pub(crate) fn own_command(&self, id: u32) -> Option<&CommandType> {
        self.commands.iter().find(|command| command.id == id)
    }

    pub(crate) fn api_commands(&self) -> impl Iterator<Item = &CommandType> {
        self.apis.iter().flat_map(|library| &library.api.commands)
    }

    /// The place of the common block with this name and type.
    pub(crate) fn find_common(&self, name: &str, id: TypeId, ty: &Type) -> Result<usize, String> {
        let place = self.commons.iter().position(|slot| slot.name == name && slot.id == id);
        place.ok_or_else(|| format!("it has no common block `{name}` that is a `{}`", ty.name()))
    }

    /// Its build, unless its fragment is built already.
    pub(crate) fn build_of_sources(&self) -> Option<&Build> {
        match &self.code {
            Some(Code::Sources(build)) => Some(build),
            _ => None,
        }
    }

    /// With its C built at `level`, unless it is built already.
    pub(crate) fn optimized(self, level: OptLevel) -> Self {
        match self.code {
            Some(Code::Sources(_)) => self.change_build(|it| it.optimize(level)),
            _ => self,
        }
    }

    fn change_build(mut self, change: impl FnOnce(Build) -> Build) -> Self {
        let build = match self.code.take() {
            Some(Code::Sources(build)) => *build,
            _ => Build::new(),
        };
        self.build(change(build))
    }

    fn validate(&self) -> Result<()> {
        if self.streams.len() > MAX_STREAMS || self.streams.is_empty() && !self.is_one_job {
            return Err(self.error(format!(
                "it has {} streams, and must have from 1 to {MAX_STREAMS}, or none and be `one_job`",
                self.streams.len()
            )));
        }
        if let Some(mistake) = &self.mistake {
            return Err(self.error(mistake));
        }
        self.settings.validate().map_err(|problem| self.error(problem))?;
        let slots: Vec<&Slot> = self.slots().collect();
        for (index, slot) in slots.iter().enumerate() {
            let name = &slot.name;
            let problem = if !is_identifier(name) {
                "a name may have only letters, digits and underscores, since C uses it"
            } else if slots[..index].iter().any(|earlier| earlier.name == *name) {
                "that name is used twice"
            } else if slot.value_type().size() == 0 {
                "its type is empty"
            } else if slot.container() == Some(Container::Worklist)
                && index >= abi::CMD_APPEND.len() / 2
            {
                "too many common blocks come before it; declare it earlier"
            } else if slot.list().is_some_and(|(item, _)| item.align() > 16) {
                "a list's items may be aligned to at most 16 bytes"
            } else {
                continue;
            };
            return Err(match index.checked_sub(self.commons.len()) {
                Some(stream) => self.stream_error(stream, problem),
                None => self.error(format!("{}: {problem}", slot.title())),
            });
        }
        CommandType::validate(&self.commands).map_err(|problem| self.error(problem))?;
        job::free_bytes(self).map(drop)
    }
}

impl fmt::Debug for UpdateType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UpdateType").field("name", &self.name).finish_non_exhaustive()
    }
}

/// What depends on a type's fragment or on the code of its APIs, and so changes in a reload.
pub(crate) struct Linked {
    pub fragment: Fragment,
    /// Where that is in the local store.
    pub address: u32,
    /// A job's data and buffers end here at the latest.
    pub data_end: usize,
    pub spares_annex: bool,
    /// The fragment with the type's libraries.
    pub image: Arc<Image>,
    pub preamble: Preamble,
    /// The local store that is left in a job of one instance.
    pub free: usize,
}

impl Linked {
    /// The fragment goes at `address` if it fits there, and else where any does.
    pub fn new(declaration: &UpdateType, fragment: Fragment, address: u32) -> Result<Linked> {
        let address = residence::settle(declaration, &fragment, address);
        let highest = job::work_buffer_end(declaration);
        let data_end = if ANNEX.contains(&address) { ANNEX.start as usize } else { highest };
        let free = job::free_bytes(declaration)? - (highest - data_end);
        outline::check(declaration, &fragment)?;
        let image = Arc::new(api::link(declaration, &fragment, address)?);
        Ok(Linked {
            fragment,
            address,
            data_end,
            spares_annex: residence::spares_annex(&image),
            image,
            preamble: Preamble::new(declaration),
            free,
        })
    }
}

pub(crate) struct Registration {
    pub declaration: UpdateType,
    linked: RwLock<Arc<Linked>>,
    /// In its system.
    pub in_flight: InFlight,
}

impl Registration {
    pub fn linked(&self) -> Arc<Linked> {
        self.linked.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_linked(&self, linked: Linked) {
        *self.linked.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(linked);
    }

    pub fn replace(&self, fragment: Fragment) -> Result<()> {
        self.set_linked(Linked::new(&self.declaration, fragment, self.linked().address)?);
        Ok(())
    }
}

/// A registered [`UpdateType`]. Clones are equal, and cheap.
#[derive(Clone)]
pub struct UpdateHandle(pub(crate) Arc<Registration>);

impl UpdateHandle {
    pub(crate) fn new(
        declaration: UpdateType,
        vacancies: &mut Vacancies,
        lookups: &Lookups,
        in_flight: InFlight,
    ) -> Result<UpdateHandle> {
        let fragment = declaration.compile_noting(lookups).inspect(warnings::show)?;
        let address = vacancies.take(&declaration, &fragment);
        let linked = Linked::new(&declaration, fragment, address)?;
        let linked = RwLock::new(Arc::new(linked));
        Ok(UpdateHandle(Arc::new(Registration { declaration, linked, in_flight })))
    }

    /// The type's name.
    pub fn name(&self) -> &str {
        &self.0.declaration.name
    }

    /// Its fragment, with the warnings from building it.
    pub fn fragment(&self) -> Fragment {
        self.0.linked().fragment.clone()
    }

    /// What was registered. Its `compile` makes a fragment for
    /// [`JobSystem::replace_fragment`](crate::JobSystem::replace_fragment).
    pub fn declaration(&self) -> &UpdateType {
        &self.0.declaration
    }
}

impl PartialEq for UpdateHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for UpdateHandle {}

impl fmt::Debug for UpdateHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UpdateHandle").field(&self.name()).finish()
    }
}
