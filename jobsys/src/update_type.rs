//! What a kind of update is: its fragment, and the data that it works on.

use std::any::TypeId;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use spu_data::{SpuData, Type};
use spu_fragments::{Build, Fragment};
use spu_isa::image::Image;

use crate::abi::{self, COMMAND_BUFFER_SIZE, CommandHeader, MAX_STREAMS};
use crate::commands::CommandType;
use crate::error::{Error, Result};
use crate::{header, job};

/// What a fragment does with a stream's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It only gets them. Instances may share an element.
    Read = 1,
    /// It only puts them. The stream helper presents them as zeros.
    Write = 2,
    /// It gets them and puts them back.
    ReadWrite = 3,
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        self != Access::Read
    }
}

/// A named place for data of one type.
#[derive(Clone)]
pub(crate) struct Slot {
    pub name: String,
    pub id: TypeId,
    pub ty: Type,
}

impl Slot {
    fn of<T: SpuData>(name: &str) -> Slot {
        Slot { name: name.into(), id: TypeId::of::<T>(), ty: T::describe() }
    }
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
    pub(crate) batch: Option<usize>,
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
            batch: None,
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

    /// Adds a common block: one `T` that every job is given a copy of. `name` is a C identifier.
    pub fn common<T: SpuData>(mut self, name: &str) -> Self {
        self.commons.push(Slot::of::<T>(name));
        self
    }

    /// Adds an instance stream, with one `T` for each instance. `name` is a C identifier.
    pub fn stream<T: SpuData>(mut self, name: &str, access: Access) -> Self {
        self.streams.push((Slot::of::<T>(name), access));
        self
    }

    /// Lets the fragment send the struct `C` to the PPU.
    pub fn command<C: SpuData>(mut self) -> Self {
        if !self.commands.iter().any(|command| command.rust_type == TypeId::of::<C>()) {
            self.commands.push(CommandType::of::<C>());
        }
        self
    }

    /// Adds a C or assembly source of the fragment, by the extension of `name`.
    pub fn source(self, name: &str, text: &str) -> Self {
        self.change_build(|build| build.source(name, text))
    }

    /// Adds a source file of the fragment.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.change_build(|build| build.file(path.as_ref()))
    }

    /// Makes the fragment with this build, in place of any sources so far.
    pub fn build(self, build: Build) -> Self {
        UpdateType { code: Some(Code::Sources(Box::new(build))), ..self }
    }

    /// Uses a fragment that is built already, in place of any sources so far.
    pub fn fragment(self, fragment: Fragment) -> Self {
        UpdateType { code: Some(Code::Built(fragment)), ..self }
    }

    /// Puts at most this many instances in a job. By default a group is cut evenly into a multiple
    /// of 24 jobs, which balances over 1, 2, 3, 4, 6 or 8 SPUs.
    pub fn batch(self, instances: usize) -> Self {
        UpdateType { batch: Some(instances), ..self }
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

    /// The generated files that its sources can include, by name: for editors and for `spu build`.
    pub fn headers(&self) -> Result<[(&'static str, String); 2]> {
        self.validate()?;
        let undeclarable = |error: spu_data::DeclarationError| self.error(error.to_string());
        Ok([
            ("update_type.h", header::c(self).map_err(undeclarable)?),
            ("update_type.inc", header::assembly(self).map_err(undeclarable)?),
        ])
    }

    /// Builds the fragment, as registering does. A build script can do that ahead of time.
    pub fn compile(&self) -> Result<Fragment> {
        let headers = self.headers()?;
        match &self.code {
            None => {
                Err(self
                    .error("it has no fragment; give it one with `source`, `file` or `fragment`"))
            }
            Some(Code::Built(fragment)) => Ok(fragment.clone()),
            Some(Code::Sources(build)) => {
                let build = abi::with_fragment_library(Build::clone(build));
                Ok(headers
                    .into_iter()
                    .fold(build, |build, (name, text)| build.system_header(name, text))
                    .fragment()?)
            }
        }
    }

    pub(crate) fn error(&self, problem: impl Into<String>) -> Error {
        Error::in_type(&self.name, problem)
    }

    pub(crate) fn stream_error(&self, stream: usize, problem: impl Into<String>) -> Error {
        Error::in_stream(&self.name, &self.streams[stream].0.name, problem)
    }

    fn change_build(mut self, change: impl FnOnce(Build) -> Build) -> Self {
        let build = match self.code.take() {
            Some(Code::Sources(build)) => *build,
            _ => Build::new(),
        };
        self.build(change(build))
    }

    fn validate(&self) -> Result<()> {
        if !(1..=MAX_STREAMS).contains(&self.streams.len()) {
            return Err(self.error(format!(
                "it has {} streams, and must have from 1 to {MAX_STREAMS}",
                self.streams.len()
            )));
        }
        if self.batch == Some(0) {
            return Err(self.error("its batch size is 0"));
        }
        let slots: Vec<&Slot> =
            self.commons.iter().chain(self.streams.iter().map(|stream| &stream.0)).collect();
        for (index, Slot { name, ty, .. }) in slots.iter().enumerate() {
            let problem = if name.is_empty()
                || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            {
                "a name may have only letters, digits and underscores, since C uses it"
            } else if slots[..index].iter().any(|earlier| earlier.name == *name) {
                "that name is used twice"
            } else if ty.size() == 0 {
                "its type is empty"
            } else {
                continue;
            };
            return Err(match index.checked_sub(self.commons.len()) {
                Some(stream) => self.stream_error(stream, problem),
                None => self.error(format!("common block `{name}`: {problem}")),
            });
        }
        self.commands.iter().try_for_each(|command| self.validate_command(command))?;
        job::capacity(self).map(drop)
    }

    fn validate_command(&self, command: &CommandType) -> Result<()> {
        let (name, size, most) = (
            command.ty.name(),
            command.ty.size(),
            COMMAND_BUFFER_SIZE as usize - CommandHeader::SIZE,
        );
        let problem = if !matches!(command.ty.kind(), spu_data::Kind::Struct(_)) {
            format!("command `{name}` is not a struct; wrap it in one, which gives it a name in C")
        } else if size > most {
            format!("command `{name}` has {size} bytes, and the command buffer holds {most}")
        } else if let Some(twin) = self
            .commands
            .iter()
            .find(|other| other.id == command.id && other.rust_type != command.rust_type)
        {
            format!(
                "commands `{name}` and `{}` get the same number from their names; rename one",
                twin.ty.name()
            )
        } else {
            return Ok(());
        };
        Err(self.error(problem))
    }
}

impl fmt::Debug for UpdateType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UpdateType").field("name", &self.name).finish_non_exhaustive()
    }
}

pub(crate) struct Registration {
    pub declaration: UpdateType,
    pub fragment: Fragment,
    pub image: Arc<Image>,
    /// The most instances that fit in one job.
    pub capacity: usize,
}

/// A registered [`UpdateType`]. Clones are equal, and cheap.
#[derive(Clone)]
pub struct UpdateHandle(pub(crate) Arc<Registration>);

impl UpdateHandle {
    pub(crate) fn new(declaration: UpdateType) -> Result<UpdateHandle> {
        let (fragment, capacity) = (declaration.compile()?, job::capacity(&declaration)?);
        let image = Arc::new(fragment.load(abi::FRAGMENT)?);
        Ok(UpdateHandle(Arc::new(Registration { declaration, fragment, image, capacity })))
    }

    /// The type's name.
    pub fn name(&self) -> &str {
        &self.0.declaration.name
    }

    /// Its fragment, with the warnings from building it.
    pub fn fragment(&self) -> &Fragment {
        &self.0.fragment
    }

    pub(crate) fn declaration(&self) -> &UpdateType {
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
