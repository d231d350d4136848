//! Merges neighbouring accesses whose place in a quadword is unknown.
//!
//! Each such store must load what the one before it wrote, in case they share a quadword. So stores
//! wait until something could see them, loads go ahead, and adjacent stores become one.
//!
//! In a vectorised loop, neighbouring loads become one too. Their places in that are known, so the
//! permutations that take them to their lanes compose.

use super::duplicate::Appender;
use crate::analysis::alias::{Place, Roots};
use crate::ir::{Access, Block, Emit, Function, Op, Part, Pattern, Pick, Remark, Value, Width};
use crate::program::Program;

/// How many stores may wait at once.
const MOST_WAITING: usize = 24;

pub fn merge_stores(function: &mut Function, program: &Program) {
    let roots = Roots::new(function, program);
    for block in function.block_ids() {
        let mut waiting: Vec<(Value, Place)> = Vec::new();
        for value in std::mem::take(&mut function[block].insts) {
            let op = function[value].op;
            let is_plain = (op.is_load() || op.is_store()) && !op.is_volatile();
            let place = is_plain.then(|| roots.place(function, value));
            let conflicts = match place {
                Some(place) => waiting.iter().any(|(_, other)| other.may_overlap(&place)),
                None => op.has_effect() && !op.is_count() || matches!(op, Op::Runtime(_)),
            };
            if conflicts || waiting.len() == MOST_WAITING {
                flush(function, block, &mut waiting);
            }
            match (op, place) {
                (Op::Store(access), Some(place))
                    if access.align < 16 && known_span(function, value) < 16 =>
                {
                    waiting.push((value, place));
                }
                _ => function[block].insts.push(value),
            }
        }
        flush(function, block, &mut waiting);
    }
}

/// The size of the aligned span in which an access's offset is known.
fn known_span(function: &Function, access: Value) -> u32 {
    function[function[access].args[0]].known.residue().1
}

fn flush(function: &mut Function, block: Block, waiting: &mut Vec<(Value, Place)>) {
    waiting.sort_by_key(|(_, place)| (place.base, place.offset));
    let mut rest = &waiting[..];
    while let [(first, start), others @ ..] = rest {
        let mut size = start.size;
        let continues = |(_, next): &&(Value, Place)| {
            let follows = start.distance_to(next) == Some(size as i32) && size + next.size <= 16;
            size += if follows { next.size } else { 0 };
            follows
        };
        let (run, after) = rest.split_at(1 + others.iter().take_while(continues).count());
        // Stores that are known to share a quadword will share its load and store as they are.
        if run.len() > 1 && size > known_span(function, *first) {
            merge(function, block, run);
        } else {
            function[block].insts.extend(run.iter().map(|&(store, _)| store));
        }
        rest = after;
    }
    waiting.clear();
}

/// Widens the first store of a run to cover them all.
fn merge(function: &mut Function, block: Block, run: &[(Value, Place)]) {
    let (first, start) = run[0];
    let (mut merged, mut size) = (function[first].args[1], start.size);
    let mut parts = function.parts(first);
    for &(store, Place { size: more, .. }) in &run[1..] {
        let moved = |part: Part| Part { offset: part.offset + size as i8, ..part };
        parts.extend(function.parts(store).into_iter().map(moved));
        let pattern = Pattern::new(|byte| match byte.checked_sub(Access::position(size + more)) {
            Some(index) if index < size => Pick::Byte(Access::position(size) + index),
            Some(index) if index < size + more => {
                Pick::Byte(16 + Access::position(more) + index - size)
            }
            _ => Pick::Any,
        });
        size += more;
        let sources = [merged, function[store].args[1]];
        merged = function.add_inst(
            Op::Permute(pattern),
            Width::holding(size),
            &sources,
            function[store].line,
        );
        function[block].insts.push(merged);
    }
    if let Op::Store(access) = &mut function[first].op {
        access.size = size as u8;
    }
    function[first].args[1] = merged;
    function[first].parts = parts;
    function[block].insts.push(first);
}

pub fn merge_loads(function: &mut Function, program: &Program) {
    // A loop that one pass does the whole of has lost its remarks.
    let is_vectorised = |&block: &Block| {
        function[block].exit.remarks.contains(&Remark::Vectorised)
            || function[block].insts.iter().any(|&value| function[value].parts.len() > 1)
    };
    let blocks: Vec<Block> = function.block_ids().filter(is_vectorised).collect();
    if blocks.is_empty() {
        return;
    }
    let roots = Roots::new(function, program);
    for block in blocks {
        for mut group in group_loads(function, &roots, block) {
            group.sort_by_key(|(_, place)| place.offset);
            let mut rest = &group[..];
            while let [(_, start), ..] = rest {
                let is_near = |it: &&(Value, Place)| start_and_end(start, &it.1).1 <= 16;
                let (window, after) = rest.split_at(rest.iter().take_while(is_near).count());
                if window.len() > 1 {
                    load_once(function, block, window);
                }
                rest = after;
            }
        }
    }
}

/// Where a place is, counted from another with the same base that is not after it.
fn start_and_end(origin: &Place, place: &Place) -> (u32, u32) {
    let start = place.offset.wrapping_sub(origin.offset) as u32;
    (start, start.saturating_add(place.size))
}

/// Groups of loads from one base, any of which could be made where the first is.
fn group_loads(function: &Function, roots: &Roots, block: Block) -> Vec<Vec<(Value, Place)>> {
    let mut groups: Vec<Vec<(Value, Place)>> = Vec::new();
    // For each group, how many stores came before it.
    let (mut stores, mut starts) = (Vec::new(), Vec::new());
    // The groups from this one on may still grow.
    let mut open = 0;
    for &value in &function[block].insts {
        match function[value].op {
            op if op.is_volatile() || op.has_effect() && !op.is_store() && !op.is_count() => {
                open = groups.len();
            }
            Op::Store(_) => stores.push(roots.place(function, value)),
            Op::Load(access) if access.align < 16 && known_span(function, value) < 16 => {
                let place = roots.place(function, value);
                let mut recent = (open..groups.len()).rev().take(MOST_WAITING);
                let latest = recent.find(|&at| groups[at][0].1.distance_to(&place).is_some());
                let may_pass = |stores: &[Place]| {
                    stores.len() <= 4 * MOST_WAITING
                        && !stores.iter().any(|it| place.may_overlap(it))
                };
                match latest.filter(|&at| may_pass(&stores[starts[at]..])) {
                    Some(at) => groups[at].push((value, place)),
                    None => {
                        groups.push(vec![(value, place)]);
                        starts.push(stores.len());
                    }
                }
            }
            _ => {}
        }
    }
    groups
}

/// Turns loads, which are in the order of their addresses, into pieces of a new one that covers them.
fn load_once(function: &mut Function, block: Block, window: &[(Value, Place)]) {
    let (lowest, origin) = window[0];
    let Op::Load(access) = function[lowest].op else { return };
    let size = window.iter().fold(0, |size, it| start_and_end(&origin, &it.1).1.max(size));
    let mut insts = std::mem::take(&mut function[block].insts).into_iter();
    while let Some(value) = insts.next() {
        let Some((_, place)) = window.iter().find(|it| it.0 == value) else {
            function[block].insts.push(value);
            continue;
        };
        let (address, line) = (function[value].args[0], function[lowest].line);
        let mut out = Appender(function, block);
        let address = out.offset(address, start_and_end(&origin, place).0.wrapping_neg());
        let load = Op::Load(Access { size: size as u8, ..access });
        let all = out.emit(load, Width::holding(size), &[address]);
        function[all].line = line;
        function[block].insts.extend([value].into_iter().chain(insts));
        for (load, place) in window {
            let start = start_and_end(&origin, place).0;
            let moved = |part: Part| Part { offset: part.offset + start as i8, ..part };
            let parts = function.parts(*load).into_iter().map(moved);
            function[all].parts.extend(parts);
            let from = Access::position(size) + start;
            let piece = &mut function[*load];
            piece.op = Op::Permute(Pattern::moving(place.size, from, Access::position(place.size)));
            (piece.args, piece.parts) = ([all, all].into_iter().collect(), Vec::new());
        }
        return;
    }
}
