//! Finds the pointer variables that lead to aligned structs, so that each member's place in its quadword is
//! known. An access's own alignment says too little of that, and an LLVM type nothing: packing does not show
//! in it. But where Clang gives one member a quadword's alignment, it has that from the pointer's type.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{Instruction, Operation, Type, Typed};

/// A variable, by the name of its slot, and the name of a struct.
type Key<'a> = (&'a str, String);

#[derive(Default)]
pub struct AlignedStructs<'a> {
    slots: FxHashSet<&'a str>,
    /// The variable that each pointer was loaded from, perhaps with whole structs added.
    variables: FxHashMap<&'a str, &'a str>,
    /// The struct that each pointer to a member leads into, and the member's type.
    members: FxHashMap<&'a str, (Key<'a>, Type)>,
    aligned: FxHashSet<Key<'a>>,
}

/// The type that indices lead to, after the first.
fn member<'t>(mut ty: &'t Type, indices: &[Typed]) -> Option<&'t Type> {
    for index in indices.get(1..)? {
        ty = ty.part(index.bits().unwrap_or(0) as u32).ok()?.1;
    }
    Some(ty)
}

impl<'a> AlignedStructs<'a> {
    fn key(&self, pointee: &Type, pointer: &Typed<'a>) -> Option<Key<'a>> {
        let Type::Struct(fields) = pointee else { return None };
        let variable =
            self.variables.get(pointer.local()?).filter(|_| pointee.size().is_multiple_of(16))?;
        Some((*variable, fields.name.clone())).filter(|key| !key.1.is_empty())
    }

    /// Takes note of an instruction, after those that it uses.
    pub fn observe(&mut self, instruction: &Instruction<'a>) -> Option<()> {
        let (ty, pointer) = match (&instruction.operation, instruction.result) {
            (Operation::Alloca { ty: Type::Pointer, .. }, Some(name)) => {
                return self.slots.insert(name).then_some(());
            }
            (Operation::ElementPointer { pointee, operands }, Some(name)) => {
                let (base, indices) = operands.split_first()?;
                let outer = self
                    .members
                    .get(base.local()?)
                    .filter(|it| it.1 == *pointee)
                    .map(|it| it.0.clone());
                match (self.key(pointee, base), indices) {
                    (Some((variable, _)), [_]) => _ = self.variables.insert(name, variable),
                    (key, _) => {
                        _ = self
                            .members
                            .insert(name, (key.or(outer)?, member(pointee, indices)?.clone()))
                    }
                }
                return None;
            }
            (Operation::Load { ty, pointer }, name) => {
                let variable = pointer.local().filter(|it| self.slots.contains(it));
                self.variables.extend(name.zip(variable));
                (ty, pointer)
            }
            (Operation::Plain { name: "store", operands }, _) => {
                (&operands[0].ty, operands.get(1)?)
            }
            _ => return None,
        };
        // An access of another type has its alignment from a cast.
        let (key, _) = self.members.get(pointer.local()?).filter(|it| it.1 == *ty)?;
        self.aligned.extend((instruction.attributes.align? >= 16).then(|| key.clone()));
        None
    }

    /// Whether a pointer that is taken to lead to this type is a multiple of 16.
    pub fn contains(&self, pointee: &Type, pointer: &Typed<'a>) -> bool {
        self.key(pointee, pointer).is_some_and(|key| self.aligned.contains(&key))
    }
}
