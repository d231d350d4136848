//! Variables in named registers: `register int count asm("$80")`.

use spu_source::Span;

use super::Parser;
use super::declarator::Declared;
use super::scope::{Meaning, Space};
use crate::Dialect;
use crate::name::Name;
use crate::report::{Result, fail, unsupported};
use crate::token::Punct;
use crate::tree::{Attributes, ExprKind, Object, Register, Stmt, StmtKind, Storage};

/// The first of the registers that a function must give back as it found them.
const FIRST_SAVED: u8 = 80;

/// The register that `80`, `$80`, `r80`, `lr` or `sp` names.
pub fn register_number(name: &str) -> Option<u8> {
    match &*name.trim_start_matches('$').to_ascii_lowercase() {
        "lr" => Some(0),
        "sp" => Some(1),
        number => number.trim_start_matches('r').parse().ok().filter(|&number| number < 128),
    }
}

impl<'a> Parser<'a, '_> {
    /// A global variable lives in its register, and so does one in a register that the compiler does
    /// not allocate. As in GCC, any other is sure to be there only as an operand of an `asm`.
    pub(super) fn declare_in_register(
        &mut self,
        name: Name<'a>,
        register: Name<'a>,
        declared: &Declared<'a>,
        block: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let Declared { ty, at, .. } = *declared;
        let is_global = self.scopes.is_file_scope();
        let Some(number) = register_number(register.text()) else {
            return fail(at, format!("there is no register `{register}`"));
        };
        if !ty.is_scalar() && !ty.is_quadword() {
            return Err(unsupported(at, format!("`{ty}` in a named register")));
        }
        if is_global && number > 1 && !Dialect::can_spare(number) {
            return fail(at, "registers 75 to 79 cannot hold a global: compiled code needs them");
        }
        let is_fixed = number <= 1 || self.check.dialect.fixed_registers >> number & 1 != 0;
        if number > 1 && is_global || number >= FIRST_SAVED {
            self.unit.reserved_registers |= 1 << number;
        }
        let register = Register { number, holds_value: is_global || is_fixed };
        let object = self.register_object(Some(name), register, declared);
        let earlier = self.scopes.find_innermost((Space::Ordinary, name)).map(|it| it.meaning);
        let is_repeated = matches!(earlier, Some(Meaning::Object(earlier))
            if earlier.attributes.get().register.is_some_and(|it| it.number == number));
        if !(is_global && is_repeated) {
            self.bind_new(name, Meaning::Object(object), at)?;
        }
        if is_global && self.at(Punct::Equal) {
            return fail(at, "a global variable in a register cannot have an initialiser");
        }
        if !register.holds_value {
            block.push(Stmt { kind: StmtKind::Declare(object), at });
        }
        // Without an initialiser it has what the register has.
        let source = if self.eat(Punct::Equal) {
            let given = self.check.new_object(None, ty.unqualified(), Storage::Automatic, at);
            block.push(Stmt { kind: StmtKind::Initialise(given, self.initialiser(given)?), at });
            given
        } else if !register.holds_value {
            self.register_object(None, Register { number, holds_value: true }, declared)
        } else {
            return Ok(());
        };
        self.copy_object(object, source, at, block);
        Ok(())
    }

    fn register_object(
        &mut self,
        name: Option<Name<'a>>,
        register: Register,
        declared: &Declared<'a>,
    ) -> &'a Object<'a> {
        let object = self.check.new_object(name, declared.ty, Storage::Automatic, declared.at);
        object.attributes.set(Attributes { register: Some(register), ..Attributes::default() });
        object
    }

    /// Gives an object the value of another, even if it is `const`.
    pub(super) fn copy_object(
        &mut self,
        to: &'a Object<'a>,
        from: &'a Object<'a>,
        at: Span,
        block: &mut Vec<Stmt<'a>>,
    ) {
        let (mut value, place) = (self.check.load_object(from, at), self.check.object(to, at));
        if value.ty.is_scalar() {
            value = self.check.convert(value, to.ty());
        }
        block.push(Stmt::expression(self.check.node(ExprKind::Assign(place, value), value.ty, at)));
    }
}
