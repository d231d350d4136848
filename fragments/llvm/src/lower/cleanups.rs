//! Straightens the way in which Clang leaves a block by `break`, `continue` or `return`. It stores a number
//! for the target, goes to code that ends the block's locals, and there switches on the number. That would
//! hide a loop's shape from the optimiser.

use rustc_hash::FxHashMap;

use crate::syntax::{Block, Body, Instruction, Operation, Type};

/// Through how many blocks a jump is followed.
const FARTHEST: usize = 16;

pub fn straighten(body: &mut Body) {
    let numbers =
        body.blocks.iter().enumerate().map(|(number, block)| (block.label, number)).collect();
    for number in 0..body.blocks.len() {
        if let Some(ending) = shortcut(body, &numbers, &body.blocks[number]) {
            body.blocks[number].instructions.pop();
            body.blocks[number].instructions.extend(ending);
        }
    }
}

/// Whether the result of an instruction, if it has one, is used at most once.
fn is_private(body: &Body, instruction: &Instruction) -> bool {
    instruction.result.is_none_or(|name| body.mentions.get(name) <= Some(&2))
}

fn only_ends_a_local(body: &Body, instruction: &Instruction) -> bool {
    match &instruction.operation {
        Operation::Cast { name: "bitcast", to: Type::Pointer, .. } => is_private(body, instruction),
        other => other.as_call().is_some_and(|call| call.0.starts_with("llvm.lifetime.end")),
    }
}

/// Whether instructions end locals and do no more. A cast among them must be for the end that follows it.
fn only_end_locals(body: &Body, instructions: &[Instruction]) -> bool {
    let is_for = |pair: &[Instruction]| {
        let ended = pair[1].operation.as_call().and_then(|call| call.1.last()?.value.local());
        pair[0].result.is_none() || pair[0].result == ended
    };
    instructions.iter().all(|it| only_ends_a_local(body, it))
        && instructions.windows(2).all(is_for)
        && instructions.last().is_none_or(|last| last.result.is_none())
}

/// What can replace the jump at the end of a block.
fn shortcut<'a>(
    body: &Body<'a>,
    numbers: &FxHashMap<&str, usize>,
    block: &Block<'a>,
) -> Option<Vec<Instruction<'a>>> {
    let (jump, before) = block.instructions.split_last()?;
    let Operation::Jump(mut next) = jump.operation else { return None };
    let store = before.iter().rfind(|it| !only_ends_a_local(body, it))?;
    let Operation::Plain { name: "store", operands } = &store.operation else { return None };
    let [number, slot] = &operands[..] else { return None };
    let (ty, number, slot) = (&number.ty, number.bits()?, slot.local()?);
    let instructions = |label| Some(&body.blocks[*numbers.get(label)?].instructions);

    let (mut passed, mut found) = (Vec::new(), None);
    for _ in 0..FARTHEST {
        let (exit, rest) = instructions(next)?.split_last()?;
        let ends = match (&exit.operation, rest) {
            (Operation::Jump(target), ends) => {
                next = target;
                ends
            }
            (Operation::Switch { value, default, cases }, [ends @ .., load])
                if matches!(&load.operation, Operation::Load { ty: loaded, pointer }
                    if loaded == ty && pointer.local() == Some(slot))
                    && !load.attributes.has("volatile")
                    && load.result == value.local()
                    && is_private(body, load) =>
            {
                next = cases.iter().find(|case| case.0 == number).map_or(default, |case| case.1);
                ends
            }
            _ => break,
        };
        if !only_end_locals(body, ends) {
            break;
        }
        passed.extend_from_slice(ends);
        let has_phi = matches!(instructions(next)?.first()?.operation, Operation::Phi { .. });
        if matches!(exit.operation, Operation::Switch { .. }) && !has_phi {
            found = Some((passed.len(), next));
        }
    }
    let (count, target) = found?;
    passed.truncate(count);
    passed.push(Instruction { operation: Operation::Jump(target), ..jump.clone() });
    Some(passed)
}
