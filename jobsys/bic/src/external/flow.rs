//! What is known of each register before each command, whatever the ports hold.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::command::{Command, Form, Opcode, Signature};
use crate::program::Program;
use crate::value::Type;

/// The most places that one subroutine may return to.
const MAX_LOCATIONS: usize = 128;
/// Bounds the time that a contrived program can take.
const MAX_VISITS: usize = 200_000;

/// A set of types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    const ANY: Types = Types(Type::Int as u8 | Type::Float as u8 | Type::Buffer as u8);

    fn of(types: impl IntoIterator<Item = Type>) -> Types {
        Types(types.into_iter().fold(0, |set, ty| set | ty as u8))
    }

    pub fn contains(self, ty: Type) -> bool {
        self.0 & ty as u8 != 0
    }

    /// The type, if there is just one.
    pub fn certain(self) -> Option<Type> {
        Type::ALL.into_iter().find(|&ty| self.0 == ty as u8)
    }
}

/// The integers that a register may hold. They are followed only to find where `jumpr` goes.
#[derive(Clone, PartialEq, Eq)]
enum Integers {
    /// It does not hold an integer.
    None,
    Constant(i64),
    /// Locations in the code, perhaps with a constant added.
    Locations(Rc<BTreeSet<i64>>),
    Any,
}

impl Integers {
    fn location(location: usize) -> Integers {
        Integers::Locations(Rc::new([location as i64].into()))
    }

    fn list(&self) -> Option<BTreeSet<i64>> {
        match self {
            Integers::None => Some(BTreeSet::new()),
            Integers::Constant(constant) => Some([*constant].into()),
            Integers::Locations(locations) => Some((**locations).clone()),
            Integers::Any => None,
        }
    }

    fn locations(locations: BTreeSet<i64>) -> Integers {
        if locations.len() > MAX_LOCATIONS {
            Integers::Any
        } else {
            Integers::Locations(Rc::new(locations))
        }
    }

    fn union(&self, other: &Integers) -> Integers {
        match (self, other) {
            _ if self == other => self.clone(),
            (Integers::None, only) | (only, Integers::None) => only.clone(),
            (Integers::Constant(_), Integers::Constant(_)) => Integers::Any,
            _ => self
                .list()
                .zip(other.list())
                .map_or(Integers::Any, |(a, b)| Integers::locations(&a | &b)),
        }
    }

    fn combine(&self, other: &Integers, operation: fn(i64, i64) -> i64) -> Integers {
        match (self, other) {
            (Integers::None, _) | (_, Integers::None) => Integers::None,
            (Integers::Constant(a), Integers::Constant(b)) => Integers::Constant(operation(*a, *b)),
            (Integers::Locations(a), Integers::Constant(b)) => {
                Integers::locations(a.iter().map(|&a| operation(a, *b)).collect())
            }
            (Integers::Constant(a), Integers::Locations(b)) => {
                Integers::locations(b.iter().map(|&b| operation(*a, b)).collect())
            }
            _ => Integers::Any,
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
struct Fact {
    types: Types,
    integers: Integers,
}

impl Fact {
    fn int(integers: Integers) -> Fact {
        Fact { types: Types::of([Type::Int]), integers }
    }

    fn some(types: Types) -> Fact {
        Fact {
            types,
            integers: if types.contains(Type::Int) { Integers::Any } else { Integers::None },
        }
    }
}

/// The registers before one command.
#[derive(Clone)]
pub struct State(Vec<Fact>);

impl State {
    pub fn types(&self, register: u8) -> Types {
        self.fact(register).types
    }

    /// The command's signatures that the registers might match.
    pub fn signatures(&self, command: &Command) -> Vec<Signature> {
        let might_match = |signature: &Signature| {
            command
                .typed_inputs()
                .iter()
                .zip(signature.inputs)
                .all(|(&register, &ty)| self.types(register).contains(ty))
        };
        command.opcode.signatures().iter().copied().filter(might_match).collect()
    }

    /// The commands that the command `index` can jump to, if that is known.
    pub fn jump_targets(&self, program: &Program, index: usize) -> Option<Vec<usize>> {
        let command = &program.commands()[index];
        Some(match (command.opcode, command.opcode.form()) {
            _ if self.signatures(command).is_empty() => Vec::new(),
            (Opcode::JumpRegister, _) => self
                .fact(0)
                .integers
                .list()?
                .into_iter()
                .filter_map(|location| program.index_at(location))
                .collect(),
            (Opcode::Jump, _) | (_, Form::Branch) => vec![command.literal as usize],
            _ => Vec::new(),
        })
    }

    fn fact(&self, register: u8) -> &Fact {
        &self.0[usize::from(register)]
    }

    /// The state after a command, unless that always fails.
    fn after(&self, program: &Program, command: &Command) -> Option<State> {
        let signatures = self.signatures(command);
        if signatures.is_empty() {
            return None;
        }
        let mut after = self.clone();
        // A task that gets past the command had the types that it takes.
        for (position, &register) in command.typed_inputs().iter().enumerate() {
            after.0[usize::from(register)].types =
                Types::of(signatures.iter().map(|signature| signature.inputs[position]));
        }
        if let Some((register, fact)) = self.result(program, command, &signatures) {
            after.0[usize::from(register)] = fact;
        }
        Some(after)
    }

    /// The register that a command sets, and what is known of its new value.
    fn result(
        &self,
        program: &Program,
        command: &Command,
        signatures: &[Signature],
    ) -> Option<(u8, Fact)> {
        let [a, b, ..] = command.registers;
        let types = Types::of(signatures.iter().filter_map(|signature| signature.output));
        let combine = |operation| Fact {
            types,
            integers: self.fact(a).integers.combine(&self.fact(b).integers, operation),
        };
        Some(match command.opcode {
            Opcode::PortIn => (b, Fact::some(Types::ANY)),
            Opcode::SetInt => (a, Fact::int(Integers::Constant(command.literal.cast_signed()))),
            Opcode::SetFloat => (a, Fact::some(Types::of([Type::Float]))),
            Opcode::SetText | Opcode::Allocate => (a, Fact::some(Types::of([Type::Buffer]))),
            Opcode::SetLabel => {
                (a, Fact::int(Integers::location(program.location_of(command.literal as usize))))
            }
            Opcode::Copy => (a, self.fact(b).clone()),
            Opcode::Free => (a, Fact::int(Integers::Constant(0))),
            Opcode::StoreLocation => {
                (0, Fact::int(Integers::location(usize::from(command.location) + 1)))
            }
            Opcode::Add => (0, combine(i64::wrapping_add)),
            Opcode::Subtract => (0, combine(i64::wrapping_sub)),
            _ if types == Types::of([]) => return None,
            _ => (0, Fact::some(types)),
        })
    }

    /// Widens this state to cover `other` too. Returns whether it changed.
    fn absorb(&mut self, other: &State) -> bool {
        let mut changed = false;
        for (fact, other) in self.0.iter_mut().zip(&other.0).filter(|(fact, other)| *fact != *other)
        {
            let union = Fact {
                types: Types(fact.types.0 | other.types.0),
                integers: fact.integers.union(&other.integers),
            };
            changed |= *fact != union;
            *fact = union;
        }
        changed
    }
}

/// The state before each command that can be reached, or `None` if the targets of a `jumpr` cannot
/// be listed.
pub fn analyse(program: &Program) -> Option<Vec<Option<State>>> {
    let commands = program.commands();
    let highest = commands.iter().flat_map(|command| command.registers).max().unwrap_or(0);
    let mut states = vec![None; commands.len() + 1];
    states[0] = Some(State(vec![Fact::int(Integers::Constant(0)); usize::from(highest) + 1]));
    let mut waiting = BTreeSet::from([0]);
    for _ in 0..MAX_VISITS {
        let Some(index) = waiting.pop_first() else { return Some(states) };
        let (Some(command), Some(before)) = (commands.get(index), &states[index]) else { continue };
        let Some(after) = before.after(program, command) else { continue };
        let mut successors = before.jump_targets(program, index)?;
        if !matches!(command.opcode, Opcode::Jump | Opcode::JumpRegister | Opcode::End) {
            successors.push(index + 1);
        }
        for successor in successors {
            let known = states[successor].as_mut().map(|state| state.absorb(&after));
            if known.is_none() {
                states[successor] = Some(after.clone());
            }
            if known != Some(false) {
                waiting.insert(successor);
            }
        }
    }
    None
}
