//! The host's side: Cranelift's settings, executable memory, and the call.

use std::fmt;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};
use spu_isa::semantics::Fpscr;
use spu_isa::{Quad, Tag};

use crate::frame::{Frame, KEPT_TAGS, LOAD_WATCH, OWNERS, QUADS, STORE_WATCH};
use crate::graph::{Charge, Node, Options};
use crate::host;
use crate::region::{self, Entries, Translation};
use crate::visits::Visits;

/// Why no code can be made on this host.
#[derive(Clone, Debug)]
pub struct Unavailable(String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

fn cranelift_failed(error: impl fmt::Debug) -> Unavailable {
    Unavailable(format!("Cranelift failed: {error:?}"))
}

/// Makes [`Code`] for this host.
pub struct Compiler {
    isa: OwnedTargetIsa,
}

impl Compiler {
    /// Checks that the host has the instructions, and lets a program make code.
    pub fn new() -> Result<Compiler, Unavailable> {
        if !host::is_suitable() {
            return Err(Unavailable("it needs 64-bit Arm, or x86-64 with AVX2 and FMA".into()));
        }
        executable(&[0])?;
        let mut flags = settings::builder();
        for (name, value) in [
            // The optimiser folds floats by IEEE's rules, and the translation leaves it little else.
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("unwind_info", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ] {
            flags.set(name, value).map_err(cranelift_failed)?;
        }
        let isa = cranelift_native::builder().map_err(cranelift_failed)?;
        Ok(Compiler { isa: isa.finish(settings::Flags::new(flags)).map_err(cranelift_failed)? })
    }

    /// Compiles a graph into one function.
    pub fn compile(&self, nodes: &[Node], options: Options) -> Result<Code, Unavailable> {
        let Translation { function, entries, has_floats } =
            region::translate(nodes, options, self.isa.frontend_config());
        let mut context = Context::for_function(function);
        let compiled = context
            .compile(&*self.isa, &mut ControlPlane::default())
            .map_err(|error| cranelift_failed(error.inner))?;
        if !compiled.buffer.relocs().is_empty() {
            return Err(cranelift_failed("the code calls a library"));
        }
        let targets = |node: &Node| node.edges.iter().map(|edge| edge.to).collect();
        Ok(Code {
            memory: executable(compiled.code_buffer())?,
            entries,
            targets: nodes.iter().map(targets).collect(),
            has_floats,
        })
    }
}

fn executable(bytes: &[u8]) -> Result<Mmap, Unavailable> {
    let map = MmapMut::map_anon(bytes.len()).and_then(|mut memory| {
        memory.copy_from_slice(bytes);
        memory.make_exec()
    });
    let map =
        map.map_err(|error| Unavailable(format!("the system refuses executable memory: {error}")))?;
    #[cfg(target_arch = "aarch64")]
    // SAFETY: those addresses are mapped.
    if !unsafe { clear_cache::clear_cache(map.as_ptr_range().start, map.as_ptr_range().end) } {
        return Err(Unavailable("the system keeps old code in its caches".into()));
    }
    Ok(map)
}

/// A local store. Its first three parts must directly follow each other in memory.
pub struct Store<'a> {
    /// Its bytes.
    pub quads: &'a mut [[u8; 16]; QUADS],
    /// Not 0 for a quadword that only the interpreter may load.
    pub load_watch: &'a [u32; QUADS],
    /// Not 0 for a quadword that only the interpreter may store to.
    pub store_watch: &'a [u32; QUADS],
    /// The memory checker's record of each quadword.
    pub owners: &'a mut [Tag; QUADS],
    /// The tag of the pointer that each holds, where its record says so.
    pub kept_tags: &'a mut [Tag; QUADS],
    /// Gains a bit for each 4 KiB that is stored to.
    pub dirty_pages: &'a mut u64,
}

/// The SPU that code runs on.
pub struct Guest<'a> {
    /// Its registers, and then their tags.
    pub registers: &'a mut [Quad; 256],
    /// Its FPSCR, which gains the flags that the interpreter would raise.
    pub fpscr: &'a mut Fpscr,
    /// Its local store.
    pub store: Store<'a>,
    /// The channels that only hold a value, by their number modulo 8.
    pub latches: &'a mut [u32; 8],
    /// A bit for each register that only the interpreter may touch, for [`Options::heeds_poison`].
    pub poisoned: u128,
    /// The lowest address of the stack.
    pub stack_limit: u32,
    /// `$1` has pointed into the stack, and so must stay there.
    pub stack_in_use: &'a mut bool,
    /// A write of the tag mask is more than a latch's, and so is left to the interpreter.
    pub reports_tag_mask: bool,
    /// How far above the graph's addresses the code lies, wrapping. 0 unless it is movable.
    pub shift: u32,
}

/// Where generated code stopped.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// The visit that it is in, and has not charged for.
    pub visit: usize,
    /// How many of its instructions are complete. Its branch never is, and its hints have yet to
    /// be put in force.
    pub completed: usize,
    /// The node before it, if that has ended with a [request](crate::is_request) for the caller to
    /// serve. Nothing of `visit` is then complete, and its node has an entry.
    pub request: Option<usize>,
    /// It has stopped because the host's arithmetic overflowed or underflowed. See
    /// [`Options::reads_host_flags`].
    pub is_out_of_range: bool,
    /// The cost of the nodes before it.
    pub charge: Charge,
}

/// A compiled graph, which any number of SPUs can run at once.
pub struct Code {
    memory: Mmap,
    /// By node.
    entries: Vec<Entries>,
    /// For each node, the nodes that its edges lead to.
    pub(crate) targets: Vec<Vec<usize>>,
    has_floats: bool,
}

impl Code {
    /// Whether a run can start at the beginning of this node.
    pub fn has_entry(&self, node: usize) -> bool {
        self.entries[node].at(0).is_some()
    }
}

impl Visits {
    /// Runs from a visit's instruction `first`, and completes no block that would bring the cycles to `budget`.
    ///
    /// # Panics
    /// If there is no entry there, or `guest` is not as its fields say.
    #[inline(always)]
    pub fn run(
        &mut self,
        (visit, first): (usize, usize),
        budget: u32,
        guest: Guest<'_>,
        frame: &mut Frame,
    ) -> Stop {
        let store = guest.store.quads.as_mut_ptr().expose_provenance();
        assert!(
            guest.store.load_watch.as_ptr().expose_provenance() == store + LOAD_WATCH
                && guest.store.store_watch.as_ptr().expose_provenance() == store + STORE_WATCH
                && guest.store.owners.as_mut_ptr().expose_provenance() == store + OWNERS
                && guest.store.kept_tags.as_mut_ptr().expose_provenance() == store + KEPT_TAGS
                && store.is_multiple_of(16)
        );
        let opening = -(i64::from(budget.min(Charge::MOST_CYCLES)) << 48);
        frame.high_charge = opening;
        frame.low_charge = 0;
        frame.latches = guest.latches.as_mut_ptr().expose_provenance();
        frame.poisoned = [0, 32, 64, 96].map(|first| (guest.poisoned >> first) as u32);
        frame.stack_limit = guest.stack_limit;
        frame.stack_in_use = (*guest.stack_in_use).into();
        frame.reports_tag_mask = guest.reports_tag_mask.into();
        frame.follow(*guest.fpscr);
        let arguments = [
            guest.registers.as_mut_ptr().expose_provenance(),
            store,
            std::ptr::from_mut(frame).expose_provenance(),
            self.ways.as_mut_ptr().wrapping_add(self.row(visit)).expose_provenance(),
            guest.shift as usize,
            self.code.entries[self.node(visit)].at(first).expect("there is an entry") as usize,
        ];
        // SAFETY: `Compiler::compile` made this function for these arguments. It reaches the registers and
        // latches at constant offsets, and masks every index into the store, its watches and tags, and the frame;
        // their sizes and places were checked above. Before a bundle's test it may read up to 16 KiB past the end of
        // any of the store's arrays but the last, and so into the next. It is always at a row of the node that
        // it is in: `add` gives a row a way for each edge, and `link` holds each step against the graph.
        unsafe { host::call(self.code.memory.as_ptr(), arguments, self.code.has_floats) };
        *guest.stack_in_use = frame.stack_in_use != 0;
        guest.fpscr.raise(std::mem::take(&mut frame.raised));
        *guest.store.dirty_pages |= frame.take_dirty_pages();
        Stop {
            visit: self.at(frame.row),
            completed: frame.completed as usize,
            request: (std::mem::take(&mut frame.request) as usize).checked_sub(1),
            is_out_of_range: frame.take_out_of_range(),
            charge: Charge::from_words([frame.low_charge, frame.high_charge - opening]),
        }
    }
}
