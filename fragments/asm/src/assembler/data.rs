//! The directives that emit data and padding.

use spu_isa::LOCAL_STORE_SIZE;
use spu_source::{Diagnostic, Span};

use super::cursor::{Cursor, is_name_char};
use super::expression::{Expression, Term, integer};
use super::fixup::Field;
use super::value::{Base, Value};
use super::{Assembler, Result};
use crate::object::SectionKind;

pub(super) const LARGEST: i64 = i32::MAX as i64;
/// What `.align` aligns to if it does not say.
const QUADWORD: u32 = 16;
/// Of two, in an alignment.
pub(super) const LARGEST_POWER: i64 = LOCAL_STORE_SIZE.ilog2() as i64;

impl Assembler<'_> {
    /// Emits `count` copies of `bytes`.
    pub(super) fn emit(&mut self, bytes: &[u8], count: u64, span: Span) -> Result {
        if self.sections.current().kind == SectionKind::Zeros && bytes.iter().any(|&it| it != 0) {
            return Err(self.only_zeros(span));
        }
        let length = bytes.len() as u64 * count;
        let fill = |out: &mut Vec<u8>| out.extend(bytes.iter().cycle().take(length as usize));
        self.sections.grow(length, span, self.line(span), fill)
    }

    pub(super) fn only_zeros(&mut self, span: Span) -> Diagnostic {
        let name = &self.sections.current().name;
        Diagnostic::error(span, format!("`{name}` can hold only zeros"))
            .help("switch to `.text` or `.data` first")
    }

    /// Calls `item` for each of a list of operands.
    pub(super) fn each(
        &mut self,
        cursor: &mut Cursor,
        mut item: impl FnMut(&mut Self, &mut Cursor) -> Result,
    ) -> Result {
        let mut more = !cursor.at_end();
        while more {
            item(self, cursor)?;
            more = cursor.eat(",");
        }
        Ok(())
    }

    /// An operand after a comma, unless it is left out.
    pub(super) fn optional(
        &mut self,
        cursor: &mut Cursor,
        what: &str,
        low: i64,
        high: i64,
    ) -> Result<Option<i64>> {
        if !cursor.eat(",") || matches!(cursor.peek(), None | Some(',')) {
            return Ok(None);
        }
        self.constant_in(cursor, what, low, high).map(Some)
    }

    fn fill_byte(&mut self, cursor: &mut Cursor) -> Result<Option<u8>> {
        Ok(self.optional(cursor, "the fill byte", -128, 255)?.map(|byte| byte as u8))
    }

    /// `.byte`, `.short`, `.long` and `.quad`.
    pub(super) fn integers(&mut self, size: usize, cursor: &mut Cursor) -> Result {
        self.each(cursor, |this, cursor| {
            if matches!(cursor.peek(), None | Some(',')) {
                let span = cursor.span_from(cursor.position());
                this.warn(Diagnostic::warning(span, "a value is missing here, and is taken as 0"));
                let terms = vec![Term::Value(Value::number(0))];
                return this.integer(size, Expression { terms, span });
            }
            let expression = this.expression(cursor)?;
            if cursor.rest().to_lowercase().starts_with("@ppu") {
                let message = "`@ppu` needs the linker of the PPU's program, and is not supported";
                return Err(Diagnostic::error(expression.span, message));
            }
            this.integer(size, expression)
        })
    }

    /// `.uleb128`, or `.sleb128` if `signed`: seven bits to a byte, the lowest first.
    pub(super) fn leb128(&mut self, signed: bool, span: Span, cursor: &mut Cursor) -> Result {
        self.each(cursor, |this, cursor| {
            let number = this.size_or_guess(cursor)?;
            let mut rest = if signed { i128::from(number) } else { (number as u64).into() };
            let mut bytes = Vec::new();
            loop {
                let low = rest as u8 & 0x7F;
                rest >>= 7;
                let implied = if signed && low & 0x40 != 0 { -1 } else { 0 };
                if rest == implied {
                    bytes.push(low);
                    return this.emit(&bytes, 1, span);
                }
                bytes.push(low | 0x80);
            }
        })
    }

    /// `.dcb count [, value]` and `.ds`, of integers of `size` bytes.
    pub(super) fn block(&mut self, size: usize, span: Span, cursor: &mut Cursor) -> Result {
        let count = self.constant_in(cursor, "the count", 0, LARGEST)?;
        let (low, high) = Field::Data(size).range().into_inner();
        let value = self.optional(cursor, "the value", low, high)?.unwrap_or(0);
        self.emit(&value.to_be_bytes()[8 - size..], count as u64, span)
    }

    pub(super) fn integer(&mut self, size: usize, expression: Expression) -> Result {
        let position = self.sections.position();
        if self.sections.current().kind == SectionKind::Zeros {
            let value = self.symbols.evaluate_now(&expression)?.constant(expression.span)?;
            return self.emit(&[u8::from(value != 0)], size as u64, expression.span);
        }
        self.emit(&[0], size as u64, expression.span)?;
        self.fill_in(position, Field::Data(size), expression)
    }

    /// `.octa`: a 128-bit literal, or an expression extended by its sign.
    pub(super) fn quadwords(&mut self, span: Span, cursor: &mut Cursor) -> Result {
        self.each(cursor, |this, cursor| {
            let mut ahead = cursor.clone();
            let value = match integer(ahead.take_while(is_name_char)) {
                Some(literal) if matches!(ahead.peek(), None | Some(',')) => {
                    *cursor = ahead;
                    literal
                }
                _ => this.constant(cursor)? as u128,
            };
            this.emit(&value.to_be_bytes(), 1, span)
        })
    }

    /// `.float`, or `.double` if `double`. The value is rounded to the nearest, as IEEE's are.
    pub(super) fn floats(&mut self, double: bool, cursor: &mut Cursor) -> Result {
        self.each(cursor, |this, cursor| {
            let start = cursor.position();
            let text = cursor.take_while(|c| c != ',').replace(char::is_whitespace, "");
            let span = cursor.span_from(start);
            let prefixes = ["0f", "0F", "0d", "0D", "0r", "0R", "0e", "0E"];
            let digits = prefixes.iter().find_map(|it| text.strip_prefix(it));
            let digits = digits.unwrap_or(&text);
            let overflows = |infinite: bool| infinite && digits.contains(char::is_numeric);
            match (digits.parse::<f64>(), digits.parse::<f32>()) {
                (Ok(value), _) if double && !overflows(value.is_infinite()) => {
                    this.emit(&value.to_be_bytes(), 1, span)
                }
                (_, Ok(value)) if !overflows(value.is_infinite()) => {
                    this.emit(&value.to_be_bytes(), 1, span)
                }
                (Ok(_), _) => Err(Diagnostic::error(span, format!("`{text}` is out of range"))),
                _ => Err(Diagnostic::error(span, format!("`{text}` is not a decimal number"))),
            }
        })
    }

    /// `.ascii`, or `.asciz` if `terminated`. Each character takes `width` bytes.
    pub(super) fn strings(
        &mut self,
        terminated: bool,
        width: usize,
        span: Span,
        cursor: &mut Cursor,
    ) -> Result {
        self.each(cursor, |this, cursor| {
            let mut bytes = cursor.string()?;
            while cursor.peek() == Some('"') {
                bytes.extend(cursor.string()?);
            }
            bytes.extend(terminated.then_some(0));
            let widen = |byte| std::iter::repeat_n(0, width - 1).chain([byte]);
            this.emit(&bytes.into_iter().flat_map(widen).collect::<Vec<_>>(), 1, span)
        })
    }

    /// How much to emit, which may depend on later labels.
    fn amount(&mut self, cursor: &mut Cursor, what: &str) -> Result<i64> {
        let start = cursor.position();
        let amount = self.size_or_guess(cursor)?;
        super::value::check_range(amount, what, 0..=LARGEST, cursor.span_from(start))
    }

    /// `.space size [, fill]`
    pub(super) fn space(&mut self, span: Span, cursor: &mut Cursor) -> Result {
        let size = self.amount(cursor, "the size")?;
        let fill = self.fill_byte(cursor)?;
        self.emit(&[fill.unwrap_or(0)], size as u64, span)
    }

    /// `.fill count [, size [, value]]`
    pub(super) fn fill(&mut self, span: Span, cursor: &mut Cursor) -> Result {
        let count = self.amount(cursor, "the count")?;
        let size = self.optional(cursor, "the size", 0, 8)?.unwrap_or(1) as usize;
        let value = self.optional(cursor, "the value", i64::MIN, i64::MAX)?.unwrap_or(0);
        // GNU as writes at most four bytes of the value, and then zeros.
        let mut unit = value.to_be_bytes()[8 - size.min(4)..].to_vec();
        unit.resize(size, 0);
        self.emit(&unit, count as u64, span)
    }

    /// `.incbin "file" [, skip [, count]]`
    pub(super) fn include_bytes(&mut self, cursor: &mut Cursor) -> Result {
        let (name, span, from) = self.file_operand(cursor)?;
        let bytes = self.loader.include_bytes(&name, &from).map_err(|error| error.at(span))?;
        self.reader.charge(0, bytes.len(), span)?;
        let skip = self.optional(cursor, "the skip", 0, bytes.len() as i64)?.unwrap_or(0);
        let rest = &bytes[skip as usize..];
        let count = self.optional(cursor, "the count", 0, rest.len() as i64)?;
        self.emit(count.map_or(rest, |count| &rest[..count as usize]), 1, span)
    }

    /// `.align power [, fill [, most]]`, or `.balign bytes ...` if `in_bytes`. The fill is `width`
    /// bytes wide.
    pub(super) fn align(
        &mut self,
        in_bytes: bool,
        width: usize,
        span: Span,
        cursor: &mut Cursor,
    ) -> Result {
        let alignment = if in_bytes {
            self.alignment_in_bytes(cursor)?
        } else if cursor.at_end() {
            QUADWORD
        } else {
            1 << self.constant_in(cursor, "the power of two", 0, LARGEST_POWER)?
        };
        let (low, high) = Field::Data(width).range().into_inner();
        let fill = self.optional(cursor, "the fill", low, high)?;
        let most = self.optional(cursor, "the most to skip", 0, LARGEST)?;
        let section = self.sections.current();
        section.alignment = section.alignment.max(alignment);
        let length = u64::from(section.size.next_multiple_of(alignment) - section.size);
        match fill {
            _ if most.is_some_and(|most| most > 0 && length > most as u64) => Ok(()),
            Some(fill) => {
                self.emit(&[0], length % width as u64, span)?;
                self.emit(&fill.to_be_bytes()[8 - width..], length / width as u64, span)
            }
            None => self.pad_to(alignment, span),
        }
    }

    /// Aligns the current section, with the padding that suits its kind.
    pub(super) fn pad_to(&mut self, alignment: u32, span: Span) -> Result {
        let section = self.sections.current();
        section.alignment = section.alignment.max(alignment);
        let kind = section.kind;
        let end = section.size.next_multiple_of(alignment);
        let length = u64::from(end - section.size);
        self.sections.grow(length, span, self.line(span), |out| kind.pad(out, end as usize))
    }

    pub(super) fn alignment_in_bytes(&mut self, cursor: &mut Cursor) -> Result<u32> {
        let start = cursor.position();
        let bytes = self.constant_in(cursor, "the alignment", 0, LOCAL_STORE_SIZE.into())?.max(1);
        let error = || Diagnostic::error(cursor.span_from(start), "this is not a power of two");
        Some(bytes as u32).filter(|bytes| bytes.is_power_of_two()).ok_or_else(error)
    }

    /// `.org offset [, fill]`
    pub(super) fn origin(&mut self, cursor: &mut Cursor) -> Result {
        let expression = self.expression(cursor)?;
        let span = expression.span;
        let target = self.symbols.evaluate_now(&expression)?;
        let (target, here) = (self.symbols.locate(target), self.sections.here());
        if target.base != Base::Constant && target.base != here.base {
            return Err(target.is_not("an offset in this section", span));
        }
        if target.offset < here.offset {
            let message =
                format!("cannot move back from {:#x} to {:#x}", here.offset, target.offset);
            return Err(Diagnostic::error(span, message));
        }
        let fill = self.fill_byte(cursor)?;
        self.emit(&[fill.unwrap_or(0)], (target.offset - here.offset) as u64, span)
    }
}
