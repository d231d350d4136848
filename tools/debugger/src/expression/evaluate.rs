//! Walks an expression.

use super::parse::Expression;
use super::value::{Home, Scalar, Value};
use crate::stop::Stop;
use crate::symbols::types::{DEEPEST, Member, Number, Space, Type, Types, VIEWS};
use crate::{Result, suggestion};

impl Stop<'_, '_> {
    pub fn value_of(&mut self, text: &str) -> Result<Value> {
        self.evaluate(&self.parse(text)?)
    }

    pub fn holds(&mut self, condition: &Expression) -> Result<bool> {
        let value = self.evaluate(condition)?;
        Ok(self.scalar(&value)?.is_true())
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        match expression {
            &Expression::Number(value, number, size) => Ok(self.number(value, number, size)),
            Expression::Name(name) => self.lookup(name),
            Expression::Dollar(name) => match self.machine_value(name)? {
                Some(value) => Ok(value),
                None => (self.engine.variables.get(name).cloned())
                    .ok_or_else(|| format!("`${name}` is no register, and has not been set")),
            },
            Expression::Buffer(name) => self.buffer(name),
            Expression::MainMemory(address) => {
                let address = self.evaluate(address)?;
                let (_, address) = self.address(&address)?;
                Ok(self.pointer_to(Types::VOID, Space::Main, address))
            }
            Expression::List(_) => Err("a list in braces can only be assigned".into()),
            Expression::Unary(operator, operand) => self.unary(operator, operand),
            Expression::Binary(operator, operands) => self.binary(operator, operands),
            Expression::Assignment(operator, operands) => self.assignment(operator, operands),
            Expression::Conditional(operands) => {
                let holds = self.holds(&operands[0])?;
                self.evaluate(&operands[if holds { 1 } else { 2 }])
            }
            Expression::Member(record, name) => self.member(record, name),
            Expression::Index(operands) => self.index(operands),
            Expression::Cast(name, operand) => {
                let ty = self.resolve_type(name)?;
                let value = self.evaluate(operand)?;
                self.cast(value, ty)
            }
            Expression::SizeOf(operand) => self.evaluate(operand).map(|it| self.size_of(it.ty)),
            Expression::SizeOfType(name) => self.resolve_type(name).map(|ty| self.size_of(ty)),
        }
    }

    fn size_of(&mut self, ty: crate::symbols::types::TypeId) -> Value {
        self.number(Scalar::Integer(self.engine.types.size(ty).into()), Number::Unsigned, 4)
    }

    fn buffer(&mut self, name: &str) -> Result<Value> {
        let all = self.cell.allocations();
        match all.iter().filter(|it| &*it.name == name).collect::<Vec<_>>()[..] {
            [only] => Ok(self.pointer_to(Types::VOID, Space::Main, only.address)),
            [] => Err(format!(
                "there is no buffer `{name}`{}",
                suggestion(name, all.iter().map(|it| &*it.name))
            )),
            _ => Err(format!(
                "several buffers are named `{name}`; `info memory` gives their addresses"
            )),
        }
    }

    fn unary(&mut self, operator: &str, operand: &Expression) -> Result<Value> {
        let value = self.evaluate(operand)?;
        match (operator, &value.home) {
            ("*", _) => self.dereference(value),
            ("&", &Home::Memory(space, address)) if value.bits.is_none() => {
                let is_opaque = matches!(self.engine.types.get(value.ty), Type::Opaque(_));
                Ok(self.pointer_to(if is_opaque { Types::VOID } else { value.ty }, space, address))
            }
            ("&", Home::OptimisedOut) => self.fetch(&value),
            ("&", _) => Err("that value has no address".into()),
            _ => self.negate(operator, value),
        }
    }

    /// What a pointer points to. An address with no type points to a word.
    pub fn dereference(&mut self, pointer: Value) -> Result<Value> {
        let pointer = self.decayed(pointer);
        let (space, address) = self.address(&pointer)?;
        let types = &mut self.engine.types;
        let target = match *types.plain(pointer.ty) {
            Type::Pointer(target, _) if *types.plain(target) != Type::Void => target,
            _ => types.number(Number::Signed, 4),
        };
        Ok(Value::new(target, Home::Memory(space, address)))
    }

    fn binary(&mut self, operator: &str, [left, right]: &[Expression; 2]) -> Result<Value> {
        let truth = match operator {
            "&&" => self.holds(left)? && self.holds(right)?,
            "||" => self.holds(left)? || self.holds(right)?,
            _ => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                return match operator {
                    "@" => self.repeat(left, &right),
                    _ => self.combine(operator, left, right),
                };
            }
        };
        Ok(self.boolean(truth))
    }

    fn repeat(&mut self, first: Value, count: &Value) -> Result<Value> {
        let length = u32::try_from(self.scalar(count)?.integer()).ok().filter(|&count| count > 0);
        if !matches!(first.home, Home::Memory(..)) || first.bits.is_some() || length.is_none() {
            return Err("`@` takes a value in memory, and how many of those to show".into());
        }
        let array = Type::Array { element: first.ty, length, is_vector: false };
        Ok(Value::new(self.engine.types.intern(array), first.home))
    }

    fn index(&mut self, [array, index]: &[Expression; 2]) -> Result<Value> {
        let mut array = self.evaluate(array)?;
        let index = self.evaluate(index)?;
        let types = &mut self.engine.types;
        if matches!(types.plain(array.ty), Type::Quadword | Type::Opaque(_)) {
            array.ty = types.view("i32").expect("words are a view");
        }
        let Type::Array { element, .. } = *types.plain(array.ty) else {
            let pointer = self.combine("+", array, index)?;
            return match self.engine.types.plain(pointer.ty) {
                Type::Pointer(..) => self.dereference(pointer),
                _ => Err("only an array, a vector or a pointer has elements".into()),
            };
        };
        let index = self.scalar(&index)?.integer() as i64;
        let types = &self.engine.types;
        let part =
            array.part(element, index.saturating_mul(types.size(element).into()), None, types);
        part.ok_or_else(|| format!("a `{}` has no element {index}", types.name(array.ty)))
    }

    fn member(&mut self, record: &Expression, name: &str) -> Result<Value> {
        let mut record = self.evaluate(record)?;
        if matches!(
            self.engine.types.plain(record.ty),
            Type::Pointer(..) | Type::Array { is_vector: false, .. }
        ) {
            record = self.dereference(record)?;
        }
        let types = &mut self.engine.types;
        if matches!(types.plain(record.ty), Type::Quadword | Type::Array { is_vector: true, .. })
            && types.size(record.ty) == 16
        {
            let views = || VIEWS.map(|view| view.name).join(", ");
            let ty = types
                .view(name)
                .ok_or_else(|| format!("there is no view `{name}`; the views: {}", views()))?;
            return Ok(Value { ty, ..record });
        }
        let members = record.members(types);
        match members.iter().find(|&&(member, _)| member == name) {
            Some((_, value)) => Ok(value.clone()),
            None => {
                let near = suggestion(name, members.iter().map(|&(member, _)| member));
                Err(format!("a `{}` has no member `{name}`{near}", types.name(record.ty)))
            }
        }
    }

    fn assignment(&mut self, operator: &str, [left, right]: &[Expression; 2]) -> Result<Value> {
        if let Expression::Dollar(name) = left
            && self.machine_value(name)?.is_none()
        {
            let value = self.assigned(operator, left, right)?;
            let value = self.fetch(&value)?;
            self.engine.variables.insert(name.clone(), value.clone());
            return Ok(value);
        }
        let target = self.evaluate(left)?;
        if operator.is_empty() {
            self.set(&target, right)?;
        } else {
            self.assigned(operator, left, right).and_then(|value| self.assign(&target, value))?;
        }
        Ok(target)
    }

    /// Gives `target` the value of an expression, or of a list in braces.
    pub fn set(&mut self, target: &Value, new: &Expression) -> Result<()> {
        match new {
            Expression::List(items) => self.assign_list(target, items),
            _ => self.evaluate(new).and_then(|value| self.assign(target, value)),
        }
    }

    fn assigned(&mut self, operator: &str, left: &Expression, right: &Expression) -> Result<Value> {
        let value = self.evaluate(right)?;
        if operator.is_empty() {
            return Ok(value);
        }
        self.evaluate(left).and_then(|old| self.combine(operator, old, value))
    }

    /// A number goes to a register's preferred slot, and to the first word at a bare symbol.
    fn assign(&mut self, target: &Value, value: Value) -> Result<()> {
        let types = &self.engine.types;
        let is_untyped = matches!(types.plain(target.ty), Type::Quadword | Type::Opaque(_));
        let mut target = target.clone();
        if is_untyped && types.size(value.ty) != 16 {
            let value = self.decayed(value.clone());
            let (number, size) = match self.engine.types.scalar(value.ty) {
                Some(Number::Float) => (Number::Float, 4),
                _ => (Number::Unsigned, 4),
            };
            target.ty = self.engine.types.number(number, size);
        } else if is_untyped {
            target.ty = value.ty;
        }
        let value = self.cast(value, target.ty)?;
        let bytes = self.load(&value)?;
        self.store(&target, bytes)
    }

    fn assign_list(&mut self, target: &Value, items: &[Expression]) -> Result<()> {
        let word = self.engine.types.intern(Type::Opaque(4));
        let types = &self.engine.types;
        let elements = |ty, count: u32| -> Vec<_> {
            let offsets = (0..count).map(|index| i64::from(index) * i64::from(types.size(ty)));
            offsets
                .take(items.len())
                .filter_map(|offset| target.part(ty, offset, None, types))
                .collect()
        };
        let parts = match types.plain(target.ty) {
            &Type::Array { element, length, .. } => elements(element, length.unwrap_or(0)),
            Type::Quadword | Type::Opaque(_) => elements(word, types.size(target.ty) / 4),
            Type::Record { members, .. } => {
                members.iter().filter_map(|it| target.member(it, types)).collect()
            }
            _ => Vec::new(),
        };
        if parts.len() < items.len() {
            return Err(format!(
                "a `{}` has no room for {} values",
                types.name(target.ty),
                items.len()
            ));
        }
        parts.iter().zip(items).try_for_each(|(part, item)| self.set(part, item))
    }
}

impl Value {
    /// A record's members, with those of its anonymous ones.
    pub fn members<'t>(&self, types: &'t Types) -> Vec<(&'t str, Value)> {
        named_members(self, types, 0)
    }
}

fn named_members<'t>(record: &Value, types: &'t Types, depth: usize) -> Vec<(&'t str, Value)> {
    let Type::Record { members, .. } = types.plain(record.ty) else { return Vec::new() };
    let named = |member: &'t Member| match (&member.name, record.member(member, types)) {
        (Some(name), Some(value)) => vec![(&**name, value)],
        (None, Some(value)) if depth < DEEPEST / 4 => named_members(&value, types, depth + 1),
        _ => Vec::new(),
    };
    members.iter().flat_map(named).collect()
}
