//! SPU APIs: named tables of functions that a game publishes for its fragments.

mod glue;
mod library;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use spu_data::{InvalidValue, Kind, SpuData, Type, ValueCheck};
use spu_fragments::Build;

pub(crate) use library::{Library, addresses, link};

use crate::bytes::bytes_of;
use crate::commands::CommandType;
use crate::error::{Error, Result};
use crate::slot::Slot;
use crate::update_type::is_identifier;

/// What a Rust function gives back: the bytes of its result, and of a command if it sends one.
pub(crate) type Reply = (Vec<u8>, Option<Vec<u8>>);

/// A Rust function, from the bytes of its arguments.
pub(crate) type Function = Arc<dyn Fn(&[u8]) -> Reply + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Body {
    Code,
    Command,
    Function { cycles: u32, function: Function, sends: Option<Type> },
}

#[derive(Clone)]
pub(crate) struct ApiEntry {
    pub name: String,
    pub arguments: Type,
    pub result: Type,
    pub check_enums: fn(&[u8]) -> Result<(), InvalidValue>,
    pub check_arguments: &'static ValueCheck,
    pub check_result: &'static ValueCheck,
    pub body: Body,
}

/// An interface for fragments, which get its function table with `gt->get_spu_api(NAME)`.
///
/// An entry is [SPU code](Self::code), a [deferred command](Self::command) or a
/// [Rust function](Self::function). Its C parameters are the fields of a struct, or none for `()`, and
/// a caller sees no more than those. The header `NAME_api.h` declares the table as `NAME_interface`.
///
/// ```
/// # use spu_jobsys::*;
/// # use spu_data::SpuData;
/// #[derive(SpuData)]
/// struct Pair { a: u32, b: u32 }
///
/// let api = SpuApi::new("sums")
///     .common("scale", &10_u32)
///     .code::<Pair, u32>("scaled")
///     .source("sums.c", "#include \"sums_library.h\"\n u32 scaled(u32 a, u32 b) { return (a + b) * *scale; }")
///     .function("larger", 50, |pair: Pair| pair.a.max(pair.b));
///
/// let user = UpdateType::new("user").stream::<u32>("n", Access::ReadWrite).source("user.c", r#"
///     #include "update_type.h"
///     #include "sums_api.h"
///     static void update(const instance_t *self, u32 *n) {
///         const sums_interface *sums = self->gt->get_spu_api("sums");
///         *n = sums->larger(sums->scaled(*n, 1), 25);
///     }
///     FOR_EACH_INSTANCE(update)
/// "#);
/// let mut numbers = [1u32, 2];
/// FragmentTest::new(user).api(api).stream("n", &mut numbers).run()?;
/// assert_eq!(numbers, [25, 30]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "publish it with `JobSystem::publish`"]
pub struct SpuApi {
    pub(crate) name: String,
    pub(crate) entries: Vec<ApiEntry>,
    pub(crate) commons: Vec<(Slot, Vec<u8>)>,
    pub(crate) commands: Vec<CommandType>,
    pub(crate) build: Build,
}

impl SpuApi {
    /// An interface with no entries yet. `name` is a C identifier.
    pub fn new(name: &str) -> Self {
        SpuApi {
            name: name.into(),
            entries: Vec::new(),
            commons: Vec::new(),
            commands: Vec::new(),
            build: Build::new(),
        }
    }

    /// Adds an entry that the API's own sources define, as a function of the same name. It runs on the
    /// SPU, and costs what it executes.
    pub fn code<A: SpuData, R: SpuData>(self, name: &str) -> Self {
        self.entry::<A, R>(name, Body::Code)
    }

    /// Adds an entry that sends its arguments to the PPU, for the handler that
    /// [`JobSystem::on_api_command`](crate::JobSystem::on_api_command) sets. It returns nothing.
    pub fn command<C: SpuData>(self, name: &str) -> Self {
        self.sends::<C>().entry::<C, ()>(name, Body::Command)
    }

    /// Adds an entry that calls Rust, and takes the SPU `cycles`. Calls come on any host thread and in
    /// any order, so its result must depend on its arguments alone.
    pub fn function<A: SpuData, R: SpuData>(
        self,
        name: &str,
        cycles: u32,
        function: impl Fn(A) -> R + Send + Sync + 'static,
    ) -> Self {
        self.host_entry(name, cycles, None, move |arguments| (function(arguments), None::<()>))
    }

    /// Like [`function`](Self::function), for one that may also send a command to change the game.
    pub fn sending_function<A: SpuData, R: SpuData, C: SpuData>(
        self,
        name: &str,
        cycles: u32,
        function: impl Fn(A) -> (R, Option<C>) + Send + Sync + 'static,
    ) -> Self {
        self.sends::<C>().host_entry(name, cycles, Some(C::describe()), function)
    }

    /// Lets the API's sources send the struct `C` to the PPU, with `send_C(command)`.
    pub fn sends<C: SpuData>(mut self) -> Self {
        CommandType::add::<C>(&mut self.commands);
        self
    }

    /// Adds read-only data for the API's sources, in which `name` points to it.
    /// [`JobSystem::set_api_common`](crate::JobSystem::set_api_common) changes it.
    pub fn common<T: SpuData>(mut self, name: &str, value: &T) -> Self {
        self.commons.push((Slot::of::<T>(name), bytes_of(value)));
        self
    }

    /// Adds a C or assembly source. `NAME_library.h` declares what it must define and what it may use.
    pub fn source(self, name: &str, text: &str) -> Self {
        SpuApi { build: self.build.source(name, text), ..self }
    }

    /// Adds a source file.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        SpuApi { build: self.build.file(path), ..self }
    }

    /// Makes its SPU code with this build, in place of any sources so far.
    pub fn build(self, build: Build) -> Self {
        SpuApi { build, ..self }
    }

    /// `NAME_api.h` and `NAME_library.h`, by name: for editors, and for fragments that are built ahead
    /// of time. Registering a type and publishing the API supply them otherwise.
    pub fn headers(&self) -> Result<[(String, String); 2]> {
        self.validate()?;
        let undeclarable = |error: spu_data::DeclarationError| self.error(error.to_string());
        Ok([
            (format!("{}_api.h", self.name), glue::interface(self).map_err(undeclarable)?),
            (format!("{}_library.h", self.name), glue::library(self).map_err(undeclarable)?),
        ])
    }

    pub(crate) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Api { api: self.name.clone(), problem: problem.into() }
    }

    fn entry<A: SpuData, R: SpuData>(mut self, name: &str, body: Body) -> Self {
        self.entries.push(ApiEntry {
            name: name.into(),
            arguments: A::describe(),
            result: R::describe(),
            check_enums: A::check,
            check_arguments: ValueCheck::of::<A>(),
            check_result: ValueCheck::of::<R>(),
            body,
        });
        self
    }

    fn host_entry<A: SpuData, R: SpuData, C: SpuData>(
        self,
        name: &str,
        cycles: u32,
        sends: Option<Type>,
        function: impl Fn(A) -> (R, Option<C>) + Send + Sync + 'static,
    ) -> Self {
        let function = Arc::new(move |arguments: &[u8]| {
            let (result, command) = function(A::read(arguments));
            (bytes_of(&result), command.as_ref().map(bytes_of))
        });
        self.entry::<A, R>(name, Body::Function { cycles, function, sends })
    }

    fn validate(&self) -> Result<()> {
        let entries = self.entries.iter().map(|entry| &entry.name);
        let names: Vec<&String> =
            entries.chain(self.commons.iter().map(|(slot, _)| &slot.name)).collect();
        let is_bad = |name: &&String| {
            !is_identifier(name) || name.starts_with(|first: char| first.is_ascii_digit())
        };
        let is_repeated = |&(index, name): &(usize, &&String)| names[..index].contains(name);
        let problem = if let Some(name) = names.iter().copied().chain([&self.name]).find(is_bad) {
            format!("`{name}` is not a C identifier")
        } else if let Some((_, name)) = names.iter().enumerate().find(is_repeated) {
            format!("the name `{name}` is used twice")
        } else if self.entries.is_empty() {
            "it has no entries".into()
        } else if let Some(problem) = self.entries.iter().find_map(ApiEntry::problem) {
            problem
        } else {
            return CommandType::validate(&self.commands).map_err(|problem| self.error(problem));
        };
        Err(self.error(problem))
    }
}

impl ApiEntry {
    fn problem(&self) -> Option<String> {
        let ApiEntry { name, arguments, result, .. } = self;
        let mut values = arguments.fields().iter().map(|field| &field.ty).chain([result]);
        if arguments.size() > 0 && !matches!(arguments.kind(), Kind::Struct(_)) {
            return Some(format!(
                "the arguments of `{name}` are a `{}`; make them the fields of a struct, which names them in C",
                arguments.name()
            ));
        }
        let array = values.find(|ty| matches!(ty.kind(), Kind::Array { .. }))?.name();
        Some(format!("`{name}` passes a `{array}`, and C passes no arrays; wrap it in a struct"))
    }
}

impl fmt::Debug for SpuApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpuApi").field("name", &self.name).finish_non_exhaustive()
    }
}
