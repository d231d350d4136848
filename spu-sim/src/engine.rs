//! The choice between the interpreter and the JIT.

#[cfg(feature = "jit")]
use std::sync::Arc;

#[cfg(feature = "jit")]
use crate::core::Library;

/// How SPU code is run. Memory, cycles, faults, profiles and traces are the same with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Pre-decoded blocks. This is the default without the `jit` feature.
    #[cfg_attr(not(feature = "jit"), default)]
    Interpreter,
    /// Compiles hot code for the host, and interprets the rest. Where it cannot run, the interpreter
    /// does, and [`EngineReport::notice`] says why.
    #[cfg_attr(feature = "jit", default)]
    Jit,
    /// Compiles all code before it first runs. That is slow, and is for testing the JIT.
    EagerJit,
}

/// What the engine has done. Unlike any result, the numbers vary with the host's threads.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EngineReport {
    /// What a user should be told: that the JIT cannot run, and why.
    pub notice: Option<String>,
    /// How many regions of code were compiled.
    pub regions: u64,
    /// How many instructions they have.
    pub instructions_compiled: u64,
    /// How many instructions were executed as compiled code.
    pub instructions_run: u64,
}

/// What the cores of one simulator share of their engine.
#[derive(Clone)]
pub(crate) enum Engines {
    /// With the reason, if that is not what was asked for.
    Interpreter(Option<String>),
    #[cfg(feature = "jit")]
    Jit(Arc<Library>),
}

impl Engines {
    pub fn new(engine: Engine) -> Engines {
        match engine {
            Engine::Interpreter => Engines::Interpreter(None),
            #[cfg(feature = "jit")]
            _ => Library::new(engine == Engine::EagerJit)
                .map_or_else(|why| Engines::Interpreter(Some(fallback(why))), Engines::Jit),
            #[cfg(not(feature = "jit"))]
            _ => Engines::Interpreter(Some(fallback("this build lacks the `jit` feature"))),
        }
    }

    #[cfg(feature = "jit")]
    pub fn library(&self) -> Option<Arc<Library>> {
        match self {
            Engines::Interpreter(_) => None,
            Engines::Jit(library) => Some(library.clone()),
        }
    }

    pub fn report(&self) -> EngineReport {
        match self {
            Engines::Interpreter(why) => EngineReport { notice: why.clone(), ..Default::default() },
            #[cfg(feature = "jit")]
            Engines::Jit(library) => library.report(),
        }
    }
}

pub(crate) fn fallback(why: impl std::fmt::Display) -> String {
    format!("the interpreter runs in place of the JIT: {why}")
}
