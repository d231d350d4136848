//! The state of lowering one function, and its entry and exit.

use rustc_hash::{FxHashMap, FxHashSet};
use spu_codegen::ir::{
    self, Block, Builder, Emit, Inlining, Line, Memory, Op, Region, Signature, Slot, Value, Width,
};
use spu_source::Span;

use super::call::parameter;
use super::checks::Living;
use super::{Lowering, size};
use crate::tree::{Attributes, Body, Label, Object, StmtKind};
use crate::types::{QUADWORD, Type};

pub struct Function<'a, 'u, 'r> {
    pub unit: &'u mut Lowering<'a, 'r>,
    pub builder: Builder,
    pub body: &'a Body<'a>,
    pub locals: FxHashMap<u32, Local>,
    labels: FxHashMap<u32, Block>,
    /// The block that every `goto *` jumps to, and the slot in which it passes its label.
    pub dispatch: Option<(Block, Slot)>,
    /// The values of `Bind` expressions.
    pub bound: FxHashMap<u32, Value>,
    pub name: &'a str,
    pub result: Type<'a>,
    /// The innermost open scope.
    pub scope: u32,
    /// The variables so far, each with its scope.
    pub declared: Vec<(u32, &'a Object<'a>)>,
    /// The locals of the open blocks.
    pub living: Vec<Living>,
    /// The labels so far that a jump may reach from outside the present statement.
    pub open_labels: Vec<u32>,
    /// The `case` and `default` labels of the `switch`es so far.
    pub cases: FxHashSet<u32>,
    /// The `restrict` locals of the outermost block, each with the token of the call that it lasts for.
    pub restricted: FxHashMap<u32, Value>,
}

#[derive(Clone, Copy)]
pub enum Local {
    Slot(Slot),
    /// An aggregate parameter.
    Address(Value),
}

pub fn lower<'a>(
    unit: &mut Lowering<'a, '_>,
    object: &'a Object<'a>,
    body: &'a Body<'a>,
) -> ir::Function {
    let result = object.ty().as_function().map_or(Type::VOID, |signature| signature.result);
    let parameters = body.parameters.iter().filter_map(|object| parameter(object.ty())).collect();
    let line = unit.output.lines.line(object.at.get(), &unit.reporter.map);
    let (builder, arguments) =
        Builder::new(&Signature { parameters, returns: parameter(result) }, line);
    let (locals, labels, bound) = Default::default();
    let mut function = Function {
        unit,
        builder,
        body,
        locals,
        labels,
        dispatch: None,
        bound,
        name: object.symbol().unwrap_or(""),
        result,
        scope: 0,
        declared: Vec::new(),
        living: Vec::new(),
        open_labels: Vec::new(),
        cases: FxHashSet::default(),
        restricted: FxHashMap::default(),
    };
    // Our headers count on fusion, wherever they are included.
    function.builder.set_contraction(body.contracts || line == Line::NONE);
    let is_restricted = |parameter: &Object<'a>| parameter.ty().qualifiers.restrict;
    let has_restrict = body.parameters.iter().any(|parameter| is_restricted(parameter));
    let mut call = None;
    let mut token = |builder: &mut Builder| {
        *call.get_or_insert_with(|| builder.emit(Op::Token, Width::Word, &[]))
    };
    for statement in body.statements {
        if let StmtKind::Declare(local) = statement.kind
            && is_restricted(local)
            && local.ty().is_pointer()
        {
            function.restricted.insert(local.id, token(&mut function.builder));
        }
    }
    let call = has_restrict.then(|| token(&mut function.builder));
    for (parameter, argument) in body.parameters.iter().zip(arguments) {
        function.declare(parameter);
        if parameter.ty().is_aggregate() {
            function.locals.insert(parameter.id, Local::Address(argument));
        } else {
            function.begin(parameter);
            let memory = function.local(parameter);
            let mut argument = function.arrived(parameter.ty(), argument);
            if let Some(call) = call.filter(|_| parameter.ty().is_pointer()) {
                // The pointers that are not `restrict` may all lead to the same bytes.
                let number = if is_restricted(parameter) { parameter.id } else { u32::MAX };
                argument = function.builder.within(Region::Parameter(number), argument, call);
            }
            function.store(parameter.ty(), memory, argument);
        }
    }
    if object.attributes.get().unchecked {
        function.builder.leave_unchecked();
    }
    let attributes = object.attributes.get();
    // A naked function returns by itself.
    let owed = if attributes.naked { Type::VOID } else { result };
    function.block(body.statements, false, |function| function.fall_off_end(owed));
    ir::Function { is_naked: attributes.naked, ..function.finish(inlining(attributes)) }
}

fn inlining(attributes: Attributes<'_>) -> Inlining {
    match attributes {
        Attributes { noinline: true, .. } | Attributes { naked: true, .. } => Inlining::Never,
        Attributes { always_inline: true, .. } => Inlining::Always,
        Attributes { inline: true, .. } => Inlining::Hinted,
        _ => Inlining::Unspecified,
    }
}

impl<'a> Function<'a, '_, '_> {
    /// Credits the instructions that follow to a place in the source.
    pub fn locate(&mut self, at: Span) {
        let line = self.unit.output.lines.line(at, &self.unit.reporter.map);
        let scope = if line == Line::NONE { 0 } else { self.scope };
        self.builder.set_line(Line { scope, ..line });
    }

    /// An automatic object. That of a variable-length array holds the array's address.
    pub fn local(&mut self, object: &'a Object<'a>) -> Memory {
        if !self.locals.contains_key(&object.id) {
            let slot = self.builder.new_slot(object.ty().size().unwrap_or(4), object.align());
            self.name_slot(slot, object);
            self.locals.insert(object.id, Local::Slot(slot));
        }
        let address = match self.locals[&object.id] {
            Local::Slot(slot) => self.builder.slot_address(slot),
            Local::Address(address) => address,
        };
        Memory { address, align: QUADWORD, volatile: object.ty().qualifiers.volatile }
    }

    pub fn temporary(&mut self, ty: Type<'a>) -> Memory {
        let slot = self.builder.new_slot(size(ty), ty.align());
        Memory::new(self.builder.slot_address(slot), QUADWORD)
    }

    pub fn block_of(&mut self, label: &Label<'a>) -> Block {
        *self.labels.entry(label.id).or_insert_with(|| self.builder.new_block())
    }

    /// Falls into `block`, and goes on there.
    pub fn enter(&mut self, block: Block) {
        self.builder.jump(block);
        self.builder.switch_to(block);
    }

    fn fall_off_end(&mut self, result: Type<'a>) {
        self.locate(self.body.end);
        let end = self.builder.new_block();
        self.enter(end);
        if self.name == "main" && !result.is_aggregate() {
            let success = self.builder.quad(0);
            self.builder.ret(Some(success));
        } else if !result.is_void() && is_reachable(self.builder.function(), end) {
            self.unit.reporter.warn(
                self.body.end,
                format!("`{}` can end here without returning a value", self.name),
            );
            let missing = self.missing_result();
            self.builder.ret(missing);
        }
    }
}

fn is_reachable(function: &ir::Function, target: Block) -> bool {
    let mut seen = vec![false; function.blocks.len()];
    let mut waiting = vec![ir::Function::ENTRY];
    while let Some(block) = waiting.pop() {
        if !std::mem::replace(&mut seen[block.index()], true) {
            waiting.extend(function[block].exit.edges.iter().map(|edge| edge.to));
        }
    }
    seen[target.index()]
}
