//! The state of lowering one function, and the choice of what to do with each instruction.

use rustc_hash::{FxHashMap, FxHashSet};
use spu_codegen::ir::{self, Builder, Inlining, Line, Symbol, Value};

use super::aligned::AlignedStructs;
use super::call::{self, Returns};
use super::flow::Flow;
use super::lines::Scopes;
use super::locals::{Locals, place_variables};
use super::value::Held;
use super::virtuals::Virtuals;
use super::{Unit, cleanups};
use crate::Result;
use crate::syntax::{Attributes, Block, Header, Instruction, Meta, Operation, Type, Typed};

pub struct Function<'a, 'u, 'm> {
    pub(super) unit: &'u mut Unit<'a, 'm>,
    pub builder: Builder,
    pub name: &'a str,
    pub returns: Returns,
    /// Whether its result is a narrow signed integer.
    pub extends_result: bool,
    /// Each local value, with the block that defines it.
    pub values: FxHashMap<&'a str, (Held, usize)>,
    pub flow: Flow<'a>,
    pub scopes: Scopes,
    pub locals: Locals<'a>,
    pub virtuals: Virtuals<'a>,
    /// What the source says to expect of some values.
    pub expected: FxHashMap<&'a str, u128>,
    pub aligned: AlignedStructs<'a>,
    /// Comparisons of whole vectors as masks, by their answers for each element.
    pub masks: FxHashMap<Held, Value>,
    /// The results of floating-point arithmetic on constants.
    pub folded: FxHashSet<Value>,
}

pub(super) fn lower<'a>(
    unit: &mut Unit<'a, '_>,
    symbol: Symbol,
    name: &'a str,
    header: &Header<'a>,
    attributes: &Attributes<'a>,
) -> Result<ir::Function> {
    if let Some(subprogram) = unit.source.node(attributes.attached("dbg")) {
        unit.line = unit.line_of(&subprogram);
        unit.describe_function(&subprogram, &unit.module[symbol].name.clone());
    }
    let mut body = unit.source.body(name);
    cleanups::straighten(&mut body);
    let (signature, returns) = call::signature(unit, header)?;
    let (builder, arguments) = Builder::new(&signature, unit.line);
    let mut function = Function {
        unit,
        builder,
        name,
        returns,
        extends_result: attributes.has("signext"),
        values: FxHashMap::default(),
        flow: Flow::new(&body.blocks)?,
        scopes: Scopes::default(),
        locals: Locals::default(),
        virtuals: Virtuals::default(),
        expected: FxHashMap::default(),
        aligned: AlignedStructs::default(),
        masks: FxHashMap::default(),
        folded: FxHashSet::default(),
    };
    let lowered = function.survey(&body.blocks).and_then(|()| {
        function.receive(header, arguments)?;
        function.blocks(&body.blocks)
    });
    let Function { unit, builder, locals, .. } = function;
    lowered.map_err(|message| match unit.line {
        Line::NONE => format!("in `{}`: {message}", unit.module[symbol].name),
        _ => message,
    })?;
    let mut function = builder.finish(inlining(attributes));
    function.is_naked = attributes.has("naked");
    place_variables(&mut function, locals, &unit.module, unit.options.codegen.level);
    Ok(function)
}

fn inlining(attributes: &Attributes) -> Inlining {
    match () {
        _ if attributes.has("noinline") || attributes.has("naked") => Inlining::Never,
        _ if attributes.has("alwaysinline") => Inlining::Always,
        _ if attributes.has("inlinehint") => Inlining::Hinted,
        _ => Inlining::Unspecified,
    }
}

impl<'a> Function<'a, '_, '_> {
    fn blocks(&mut self, blocks: &[Block<'a>]) -> Result<()> {
        self.flow.blocks = self.flow.order.iter().map(|_| self.builder.new_block()).collect();
        for number in 0..self.flow.order.len() {
            let instructions = &blocks[self.flow.order[number]].instructions;
            self.flow.current = number;
            if number > 0 {
                self.builder.switch_to(self.flow.blocks[number]);
                let mut locations = instructions.iter().map(|it| it.attributes.attached("dbg"));
                self.locate(locations.find(|it| !matches!(it, Meta::Null)).unwrap_or(&Meta::Null));
            }
            for (index, instruction) in instructions.iter().enumerate() {
                if index + 1 < instructions.len() && !instruction.operation.targets().is_empty() {
                    return Err("a block goes on after its branch".into());
                }
                self.instruction(instruction)?;
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let Instruction { result, operation, attributes } = instruction;
        if let Some((name, arguments)) =
            operation.as_call().filter(|it| it.0.starts_with("llvm.dbg."))
        {
            self.declare(name == "llvm.dbg.declare", arguments, instruction);
            return Ok(());
        }
        self.locate(attributes.attached("dbg"));
        let name = result.unwrap_or_default();
        let held = match operation {
            Operation::Phi { ty, .. } => self.phi(name, ty)?,
            Operation::Alloca { ty, count } => {
                vec![self.alloca(name, ty, count.as_ref(), attributes)?]
            }
            Operation::Call(call) => self.call(call, attributes)?,
            Operation::Jump(_)
            | Operation::Branch { .. }
            | Operation::Switch { .. }
            | Operation::Goto { .. }
            | Operation::Unreachable => return self.leave(instruction),
            _ => self.operation(operation, attributes)?,
        };
        if result.is_some() {
            let expected = self.expected_result(operation);
            self.expected.extend(expected.map(|expected| (name, expected)));
            self.values.insert(name, (held, self.flow.current));
        }
        Ok(())
    }

    /// An instruction that needs no name and ends no block but by returning, or a constant expression.
    pub fn operation(
        &mut self,
        operation: &Operation<'a>,
        attributes: &Attributes<'a>,
    ) -> Result<Held> {
        match operation {
            Operation::Plain { name, operands } => self.plain(name, operands, attributes),
            Operation::Compare { predicate, operands } if let [a, b] = &operands[..] => {
                self.comparison(predicate, a, b)
            }
            Operation::Cast { name, value, to } => self.cast(name, value, to),
            Operation::ElementPointer { pointee, operands } => {
                Ok(vec![self.element_pointer(pointee, &operands[0], &operands[1..])?])
            }
            Operation::Field { operands, path } => self.field(&operands[0], path, operands.get(1)),
            Operation::Load { ty, pointer } => self.load(ty, pointer, attributes),
            Operation::Update { name, operands } if let [pointer, value] = &operands[..] => {
                self.update(name, pointer, value, attributes)
            }
            Operation::Nothing => Ok(Vec::new()),
            Operation::Refused(reason) => Err(reason.clone()),
            _ => Err("an instruction has the wrong number of operands".into()),
        }
    }

    pub fn plain(
        &mut self,
        name: &str,
        operands: &[Typed<'a>],
        attributes: &Attributes<'a>,
    ) -> Result<Held> {
        match (name, operands) {
            ("ret", _) => self.ret(operands.first()).map(|()| Vec::new()),
            ("store", [value, pointer]) => {
                self.store(value, pointer, attributes).map(|()| Vec::new())
            }
            ("cmpxchg", [pointer, old, new]) => {
                self.compare_and_swap(pointer, old, new, attributes)
            }
            ("freeze", [value]) => {
                let held = self.held(value)?;
                self.narrowed(&value.ty, held)
            }
            ("select", [condition, yes, no]) => self.select(condition, yes, no),
            ("extractelement", [vector, index]) => self.extract(vector, index),
            ("insertelement", [vector, element, index]) => self.insert(vector, element, index),
            ("shufflevector", [a, b, picks]) => self.shuffle(a, b, picks),
            ("fneg", [value]) => self.negate(value),
            ("fadd" | "fsub" | "fmul" | "fdiv" | "frem", [a, b]) => {
                self.float_binary(name, a, b, attributes)
            }
            (_, [a, b]) => self.integer_binary(name, a, b),
            _ => Err(format!("`{name}` has the wrong number of operands")),
        }
    }

    pub fn expectation(&self, value: &Typed<'a>) -> Option<u128> {
        self.expected.get(value.local()?).copied()
    }

    /// Follows `llvm.expect` to the condition of a branch.
    fn expected_result(&self, operation: &Operation<'a>) -> Option<u128> {
        match operation {
            Operation::Cast { name: "zext" | "trunc", value, .. } => self.expectation(value),
            Operation::Compare { predicate: predicate @ ("eq" | "ne"), operands } => {
                let is_equal = self.expectation(&operands[0])? == operands.get(1)?.bits()?;
                Some((is_equal == (*predicate == "eq")).into())
            }
            Operation::Plain { name: "xor", operands } if operands[0].ty == Type::BOOL => {
                Some(self.expectation(&operands[0])? ^ operands.get(1)?.bits()?)
            }
            _ => operation
                .as_call()
                .filter(|it| it.0.starts_with("llvm.expect"))?
                .1
                .get(1)?
                .value
                .bits(),
        }
    }
}
