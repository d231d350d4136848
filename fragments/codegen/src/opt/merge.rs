//! Merges neighbouring stores whose place in a quadword is unknown.
//!
//! Each such store must load what the one before it wrote, in case they share a quadword. So stores
//! wait until something could see them, loads go ahead, and adjacent stores become one.

use crate::analysis::alias::{Place, Roots};
use crate::ir::{Access, Block, Function, Op, Part, Pattern, Pick, Value, Width};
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
