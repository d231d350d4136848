//! Inlining. Callees are optimised first, so their sizes are what they will really cost.

use crate::OptLevel;
use crate::analysis::cfg::reverse_postorder;
use crate::analysis::loops::Loops;
use crate::analysis::regions::Regions;
use crate::ir::{
    Block, Edge, Exit, ExitKind, Function, Inlining, Line, Linkage, Op, Region, Slot, Symbol,
    Value, Width,
};
use crate::program::{Functions, Program};

/// A call with its moves is about this large, so inlining less is a saving.
const CALL_SIZE: usize = 12;
/// The largest callees to copy: anywhere, into a loop, and when marked `inline`.
const SMALL: usize = 24;
const IN_LOOP: usize = 80;
const HINTED: usize = 160;
/// The same, for one with a loop that is given a static. Its copy knows what its pointer leads to.
const GIVEN_STATIC: usize = 240;
/// A function this large takes in only what makes it smaller or says `always_inline`.
const LARGE_CALLER: usize = 3000;
/// Not even that may grow a function past this, which no local store could hold.
const LARGEST_CALLER: usize = 100_000;
/// A callee's code is optimised again in each caller up a chain, so a chain is cut after this many
/// links; or this many, where they say `always_inline`.
const DEEPEST: usize = 16;
const DEEPEST_ALWAYS: usize = 100;
/// Inlined frames do not share space, so only this many bytes of them are added to a caller's.
const FRAME_GROWTH: u64 = 2048;

/// What a caller needs to know of a finished function that can be inlined.
#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    frame: u64,
    has_loop: bool,
    /// The longest chain of callees above [`CALL_SIZE`] that were inlined one into the next.
    depth: usize,
}

pub struct Inliner<'p> {
    program: &'p Program,
    level: OptLevel,
    summaries: Vec<Option<Summary>>,
    /// How often each symbol is mentioned.
    mentions: Vec<u32>,
    /// How much more the unit may grow by copies that are only for speed.
    budget: usize,
    /// The [`Summary::depth`] of the function that is taking in its callees.
    depth: usize,
}

impl<'p> Inliner<'p> {
    pub fn new(
        program: &'p Program,
        functions: &Functions,
        used: &[Symbol],
        level: OptLevel,
        budget: usize,
    ) -> Self {
        let mentions = program.count_mentions(functions, used);
        Inliner {
            program,
            level,
            summaries: vec![None; mentions.len()],
            mentions,
            budget,
            depth: 0,
        }
    }

    /// Makes a function that has taken in its callees available to its callers.
    pub fn offer(&mut self, symbol: Symbol, function: &mut Function) {
        function.drop_unused_slots();
        let depth = std::mem::take(&mut self.depth);
        let needs_own_frame = function.calls_setjmp
            || function
                .placed()
                .any(|inst| matches!(inst.op, Op::EntryStack | Op::SetStackPointer));
        if !needs_own_frame
            && function.inlining != Inlining::Never
            && self.program[symbol].linkage != Linkage::Weak
        {
            let slots = function.used_slots().map(|slot| u64::from(function[slot].size));
            self.summaries[symbol.index()] = Some(Summary {
                size: function.size(),
                frame: slots.sum(),
                has_loop: super::has_cycle(function),
                depth,
            });
        }
    }

    /// Inlines the calls that are worth it, and says whether there were any.
    pub fn inline_calls(&mut self, caller: &mut Function, functions: &Functions) -> bool {
        let callee_of = |op: Op| match op {
            Op::Call(callee) => callee.filter(|symbol| self.summaries[symbol.index()].is_some()),
            _ => None,
        };
        if !caller.placed().any(|inst| callee_of(inst.op).is_some()) {
            return false;
        }
        let (cfg, loops) = Loops::prepare(caller);
        let mut sites: Vec<(Block, usize, Symbol)> = Vec::new();
        for &block in &cfg.order {
            let calls = caller[block].insts.iter().enumerate();
            sites.extend(
                calls.filter_map(|(at, &call)| Some((block, at, callee_of(caller[call].op)?))),
            );
        }
        sites.sort_by_cached_key(|site| std::cmp::Reverse(loops.around(site.0).count()));
        let mut grown =
            Summary { size: caller.size(), frame: 0, has_loop: false, depth: self.depth };
        let callee = |symbol: Symbol| functions[symbol.index()].as_ref().expect("it was offered");
        sites.retain(|&(block, at, symbol)| {
            let is_cold = caller[block].exit.kind == ExitKind::Unreachable;
            let is_static = |&arg: &Value| matches!(caller[arg].op, Op::Address(it, _) if self.program.data(it).is_some());
            let gives_static = caller[caller[block].insts[at]].args.iter().any(is_static);
            let heat = if is_cold {
                CALL_SIZE
            } else if gives_static && self.level == OptLevel::Speed && self.summaries[symbol.index()].is_some_and(|it| it.has_loop) {
                GIVEN_STATIC
            } else if loops.innermost(block).is_some() {
                IN_LOOP
            } else {
                SMALL
            };
            caller[caller[block].insts[at]].args.len()
                == callee(symbol)[Function::ENTRY].params.len()
                && (caller.is_unchecked || !callee(symbol).is_unchecked)
                && self.accept(symbol, callee(symbol).inlining, heat, &mut grown)
        });
        self.depth = grown.depth;
        // From the end of each block, so that the places of earlier calls stay as they are.
        sites.sort_unstable();
        for &(block, at, symbol) in sites.iter().rev() {
            splice(caller, block, at, symbol, callee(symbol));
        }
        !sites.is_empty()
    }

    /// Decides on a call, at a place that is worth a callee of size `largest`.
    fn accept(
        &mut self,
        symbol: Symbol,
        inlining: Inlining,
        largest: usize,
        caller: &mut Summary,
    ) -> bool {
        let Some(Summary { size, frame, depth, .. }) = self.summaries[symbol.index()] else {
            return false;
        };
        let is_only_use = !self.program.is_exported(symbol)
            && self.mentions[symbol.index()] == 1 + u32::from(self.program.is_visible(symbol));
        let largest = if inlining == Inlining::Hinted && largest > CALL_SIZE {
            largest.max(HINTED)
        } else {
            largest
        };
        let accepted = if inlining == Inlining::Always {
            caller.size + size <= LARGEST_CALLER && (size <= CALL_SIZE || depth < DEEPEST_ALWAYS)
        } else if self.level == OptLevel::None || caller.frame + frame > FRAME_GROWTH {
            false
        } else if size <= CALL_SIZE || caller.size + size > LARGE_CALLER || depth >= DEEPEST {
            size <= CALL_SIZE
        } else if is_only_use {
            true
        } else {
            size <= largest && super::afford(&mut self.budget, size - CALL_SIZE)
        };
        if accepted {
            caller.size += size;
            caller.frame += frame;
            if size > CALL_SIZE {
                caller.depth = caller.depth.max(depth + 1);
            }
            // A pointer to it that was mentioned once may yet be called again.
            self.mentions[symbol.index()] += u32::from(is_only_use);
        }
        accepted
    }
}

/// Replaces the call at this place with a copy of the callee.
fn splice(caller: &mut Function, block: Block, at: usize, symbol: Symbol, callee: &Function) {
    let rest = caller.add_block();
    let mut after: Vec<Value> = caller[block].insts.drain(at..).collect();
    let call = after.remove(0);
    let line = caller[call].line;
    let results: Vec<(Value, usize)> = after
        .iter()
        .map_while(|&value| match caller[value].op {
            Op::Result(index) => Some((value, index.into())),
            _ => None,
        })
        .collect();
    after.drain(..results.len());
    for &(value, _) in &results {
        caller[value].op = Op::Parameter;
        caller[value].args.clear();
    }
    caller[rest].params = results.iter().map(|&(value, _)| value).collect();
    // The callee's locals end where it returns.
    for inst in callee.placed() {
        if let Op::Begin(slot) = inst.op {
            let end = Op::End(Slot(slot.0 + caller.slots.len() as u32));
            let end = caller.add_inst(end, Width::Word, &[], line);
            caller[rest].insts.push(end);
        }
    }
    caller[rest].insts.extend(after);
    let entry = append_copy(caller, symbol, callee, line);
    let exit = Exit::jump(Edge { to: entry, args: caller[call].args.clone() }, line);
    caller[rest].exit = std::mem::replace(&mut caller[block].exit, exit);
    for copy in (entry.0..caller.blocks.len() as u32).map(Block) {
        if caller[copy].exit.kind == ExitKind::Return {
            let returned = std::mem::take(&mut caller[copy].exit.args);
            let args = results.iter().map(|&(_, index)| {
                returned
                    .get(index)
                    .copied()
                    .unwrap_or_else(|| caller.append(copy, Op::Undefined, Width::Quad, &[]))
            });
            let edge = Edge { to: rest, args: args.collect() };
            caller[copy].exit = Exit::jump(edge, caller[copy].exit.line);
        }
    }
}

/// Adds the callee's blocks to the caller, and gives their entry. Code with no line takes the call's.
fn append_copy(caller: &mut Function, symbol: Symbol, callee: &Function, call_line: Line) -> Block {
    let [values, blocks, slots] =
        [caller.insts.len(), caller.blocks.len(), caller.slots.len()].map(|it| it as u32);
    let scopes = caller.adopt_scopes((symbol, callee), call_line, slots);
    let own_line = |line: Line| match line {
        Line::NONE => call_line,
        _ => Line { scope: scopes[line.scope as usize], ..line },
    };
    // In a callee with no loop they have done what they can, and would hide what the caller knows.
    let keeps_promises = super::has_cycle(callee)
        && !Regions::new(callee, &reverse_postorder(callee)).parameters_escape;
    caller.outgoing_bytes = caller.outgoing_bytes.max(callee.outgoing_bytes);
    caller.slots.extend(&callee.slots);
    caller.insts.extend(callee.insts.iter().cloned().map(|mut inst| {
        inst.args.iter_mut().for_each(|arg| arg.0 += values);
        inst.line = own_line(inst.line);
        inst.op = match inst.op {
            Op::Within(Region::Parameter(_)) if !keeps_promises => {
                inst.args.truncate(1);
                Op::Copy
            }
            Op::Asm(index) => {
                caller.asms.push(callee.asms[index as usize].clone());
                Op::Asm(caller.asms.len() as u32 - 1)
            }
            op => op.with_slot(|slot| Some(Slot(slot.0 + slots))),
        };
        for part in &mut inst.parts {
            part.line = own_line(part.line);
        }
        inst
    }));
    caller.blocks.extend(callee.blocks.iter().cloned().map(|mut block| {
        let mentioned =
            block.params.iter_mut().chain(&mut block.insts).chain(block.exit.uses_mut());
        mentioned.for_each(|value| value.0 += values);
        block.exit.edges.iter_mut().for_each(|edge| edge.to.0 += blocks);
        block.exit.line = own_line(block.exit.line);
        block
    }));
    Block(blocks)
}
