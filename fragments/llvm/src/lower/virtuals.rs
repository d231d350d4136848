//! Guesses what a virtual call calls. A branch through a register cannot be hinted in time, and hides its
//! callee from the inliner. So where the module has few candidates, each is tested for and called by name.
//!
//! Clang says which classes each table serves, and which class a call is for.

use rustc_hash::FxHashMap;
use spu_codegen::OptLevel;
use spu_codegen::ir::{Callee, Compare, Emit, Scalar, Value};

use super::function::Function;
use super::value::{Held, leaves, register_size};
use crate::Result;
use crate::syntax::{Argument, Block, GlobalKind, Meta, Module, Operand, Type, Typed};

/// With more candidates than this, the tests would cost what they save.
const MOST_GUESSES: usize = 2;

/// A class, by its mangled name or by the node that stands for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class<'a> {
    Named(&'a str),
    Local(u32),
}

/// For each class, its part of each table that serves it.
pub struct Tables<'a>(FxHashMap<Class<'a>, Vec<Vec<Option<&'a str>>>>);

/// What is known of a function's values.
#[derive(Default)]
pub struct Virtuals<'a> {
    /// The pointers into tables, each with its class and its offset.
    entries: FxHashMap<Value, (Class<'a>, u32)>,
    /// The functions that may have been loaded from those.
    guesses: FxHashMap<Value, Vec<&'a str>>,
}

fn class<'a>(meta: &Meta<'a>) -> Option<Class<'a>> {
    match *meta {
        Meta::Word(name) => Some(Class::Named(name)),
        Meta::Numbered(number) => Some(Class::Local(number)),
        _ => None,
    }
}

/// The pointer and the class of a call of `llvm.type.test`.
fn tested<'i, 'a>(arguments: &'i [Argument<'a>]) -> Option<(&'i Typed<'a>, Class<'a>)> {
    let [pointer, name] = arguments else { return None };
    let Operand::Metadata(name) = &name.value.operand else { return None };
    Some((&pointer.value, class(name)?))
}

/// Whether a block finds the function of a member pointer that is virtual, which few are.
pub fn follows_virtual_member(block: &Block) -> bool {
    let tests = block.instructions.iter().filter_map(|it| tested(it.operation.as_call()?.1));
    tests.into_iter().any(|test| matches!(test.1, Class::Named(name) if name.ends_with(".virtual")))
}

impl<'a> Tables<'a> {
    pub fn new(source: &Module<'a>) -> Self {
        let parts = |whole: &Typed<'a>| match &whole.operand {
            Operand::Parts(parts) => parts.clone(),
            _ => Vec::new(),
        };
        let mut tables = FxHashMap::<_, Vec<_>>::default();
        for table in
            source.names_like("_ZTV").into_iter().filter_map(|name| source.global(name).ok())
        {
            let GlobalKind::Variable(_, Some(value)) = &table.kind else { continue };
            let entries: Vec<_> =
                parts(value).iter().flat_map(parts).map(|it| it.operand.global()).collect();
            for served in table.attributes.all_attached("type").filter_map(|it| source.node(it)) {
                let part =
                    served.constants().next().and_then(|offset| entries.get(offset as usize / 4..));
                if let (Some(class), Some(part)) = (served.items().nth(1).and_then(class), part) {
                    tables.entry(class).or_default().push(part.to_vec());
                }
            }
        }
        Tables(tables)
    }
}

impl<'a> Virtuals<'a> {
    /// Notes that one pointer is another plus a constant.
    pub fn offset(&mut self, pointer: Value, from: Value, by: u32) {
        if let Some(&(class, offset)) = self.entries.get(&from) {
            self.entries.insert(pointer, (class, offset.wrapping_add(by)));
        }
    }
}

impl<'a> Function<'a, '_, '_> {
    /// `llvm.type.test`, of which only the promise is used.
    pub fn type_test(&mut self, arguments: &[Argument<'a>]) -> Result<Held> {
        if let Some((pointer, class)) = tested(arguments) {
            let pointer = self.one(pointer)?;
            self.virtuals.entries.insert(pointer, (class, 0));
        }
        Ok(vec![self.builder.word(1)])
    }

    /// Notes that a value has been loaded through a pointer.
    pub fn note_load(&mut self, value: Value, pointer: Value) {
        let Some(&(class, offset)) = self.virtuals.entries.get(&pointer) else { return };
        let parts = self.unit.tables.0.get(&class).into_iter().flatten();
        let mut names: Vec<_> = parts.filter_map(|part| *part.get(offset as usize / 4)?).collect();
        names.retain(|name| !name.starts_with("__cxa_"));
        names.sort_unstable();
        names.dedup();
        if self.unit.options.codegen.level == OptLevel::Speed
            && names.len() <= MOST_GUESSES
            && names.iter().all(|name| self.unit.source.is_defined_function(name))
        {
            self.virtuals.guesses.insert(value, names);
        }
    }

    pub fn call_indirect(
        &mut self,
        function: Value,
        result: &Type,
        arguments: &[Argument<'a>],
    ) -> Result<Held> {
        let guesses = self.virtuals.guesses.get(&function).cloned().unwrap_or_default();
        if guesses.is_empty() {
            return self.call_function(Callee::Indirect(function), result, arguments);
        }
        let sizes = leaves(result)?.into_iter().map(|leaf| register_size(leaf.1));
        let carriers: Vec<_> = sizes.map(|size| (size, self.scratch(size))).collect();
        let after = self.builder.new_block();
        let call = |this: &mut Self, callee| {
            let held = this.call_function(callee, result, arguments)?;
            carriers
                .iter()
                .zip(held)
                .for_each(|(&(size, to), register)| this.builder.store_bytes(size, to, register));
            this.builder.jump(after);
            Result::Ok(())
        };
        for (index, name) in guesses.iter().enumerate() {
            let (symbol, [right, wrong]) =
                (self.unit.symbol(name)?, [(); 2].map(|()| self.builder.new_block()));
            let guess = self.builder.address(symbol);
            let is_right = self.builder.compare(Compare::Eq, Scalar::U32, function, guess);
            self.builder.branch(
                is_right,
                right,
                wrong,
                (index + 1 == guesses.len()).then_some(true),
            );
            self.builder.switch_to(right);
            call(self, Callee::Direct(symbol))?;
            self.builder.switch_to(wrong);
        }
        call(self, Callee::Indirect(function))?;
        self.builder.switch_to(after);
        let held =
            carriers.into_iter().map(|(size, from)| self.builder.load_bytes(size, from)).collect();
        self.arrived(result, held)
    }
}
