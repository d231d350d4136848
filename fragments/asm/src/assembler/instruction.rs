//! Parses instructions.

use spu_isa::{Instruction, Opcode, Operand};
use spu_source::{Diagnostic, Span};

use super::cursor::{Cursor, is_name_char};
use super::expression::{Expression, named_register};
use super::fixup::{Field, Part};
use super::statement::quoted_length;
use super::value::{Bank, Base, check_range};
use super::{Assembler, Result};
use crate::object::SectionKind;

/// What a mnemonic stands for, and the operands that it is written with.
fn look_up(mnemonic: &str) -> Option<(Instruction, &'static [Operand])> {
    let with = |opcode, features| Instruction { features, ..Instruction::new(opcode) };
    let plain = |opcode: Opcode| Some((with(opcode, 0), opcode.operands()));
    if let Some(opcode) = Opcode::from_mnemonic(mnemonic) {
        return plain(opcode);
    }
    match mnemonic {
        "lr" => Some((with(Opcode::Ori, 0), &[Operand::Rt, Operand::Ra])),
        "bit" => plain(Opcode::Binz),
        "bif" => plain(Opcode::Biz),
        "biht" => plain(Opcode::Bihnz),
        "bihf" => plain(Opcode::Bihz),
        "syncc" => Some((with(Opcode::Sync, Instruction::VARIANT), &[])),
        "hbrp" => Some((with(Opcode::Hbr, Instruction::VARIANT), &[])),
        // The old name of `mtspr`, written with all the fields of a rotate.
        "syscall" => Some((with(Opcode::Mtspr, 0), Opcode::Roti.operands())),
        _ if mnemonic.len() > "bisledd".len() => None,
        _ => {
            let disabling = || Some((mnemonic.strip_suffix('d')?, Instruction::DISABLE_INTERRUPTS));
            let enabling = || Some((mnemonic.strip_suffix('e')?, Instruction::ENABLE_INTERRUPTS));
            let (stem, features) = disabling().or_else(enabling)?;
            let (branch, operands) = look_up(stem)?;
            (branch.opcode.is_indirect_branch() && branch.features == 0)
                .then_some((with(branch.opcode, features), operands))
        }
    }
}

pub(super) fn is_mnemonic(word: &str) -> bool {
    look_up(word).is_some()
}

/// Whether the first operand means nothing or usually 0, and so may be left out.
fn first_operand_is_optional(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Heq | Heqi | Hgt | Hgti | Hlgt | Hlgti | Nop | Stop | Iret | Fscrwr)
}

fn count_operands(mut text: &str) -> usize {
    let mut count = usize::from(!text.is_empty());
    while let Some(at) = text.find([',', '\'']) {
        count += usize::from(text[at..].starts_with(','));
        text = &text[at + quoted_length(&text[at..]).unwrap_or(1)..];
    }
    count
}

fn usage(mnemonic: &str, operands: &[Operand]) -> String {
    let name = |operand: &Operand| match operand {
        Operand::Rt => "rt",
        Operand::Ra => "ra",
        Operand::Rb => "rb",
        Operand::Rc => "rc",
        Operand::QuadOffset | Operand::ByteOffset => "offset(ra)",
        Operand::Address => "address",
        Operand::Label => "label",
        Operand::HintedBranch => "branch",
        Operand::Channel => "channel",
        Operand::Spr => "spr",
        Operand::ScaleToFloat | Operand::ScaleToInteger => "scale",
        _ => "value",
    };
    let operands: Vec<_> = operands.iter().map(name).collect();
    format!("write `{}`", format!("{mnemonic} {}", operands.join(", ")).trim_end())
}

impl Assembler<'_> {
    pub(super) fn instruction(
        &mut self,
        mnemonic: &str,
        span: Span,
        cursor: &mut Cursor,
    ) -> Result {
        let Some((mut instruction, mut operands)) = look_up(mnemonic) else {
            return Err(self.unknown_instruction(mnemonic, span, cursor));
        };
        let (section, offset) = self.place_for_instruction(span)?;
        let count = count_operands(cursor.rest());
        if count + 1 == operands.len() && first_operand_is_optional(instruction.opcode) {
            operands = &operands[1..];
        }
        if count != operands.len() {
            let (wanted, plural) = (operands.len(), if operands.len() == 1 { "" } else { "s" });
            let message = format!("`{mnemonic}` takes {wanted} operand{plural}, not {count}");
            return Err(Diagnostic::error(span, message).help(usage(mnemonic, operands)));
        }
        let opcode = instruction.opcode;
        if mnemonic == "syscall" {
            instruction.opcode = Opcode::Roti;
        }
        let immediates = self.operands(&mut instruction, operands, cursor)?;
        let base = |opcode| Instruction::new(opcode).encode();
        let word = instruction.encode() ^ base(instruction.opcode) ^ base(opcode);
        self.emit(&word.to_be_bytes(), 1, span)?;
        let mut immediates = immediates.into_iter();
        immediates.try_for_each(|(field, value)| self.fill_in((section, offset), field, value))
    }

    /// The current section and offset, if an instruction can go there.
    pub(super) fn place_for_instruction(&mut self, span: Span) -> Result<(usize, u32)> {
        let (section, offset) = self.sections.position();
        if self.sections.current().kind == SectionKind::Zeros {
            return Err(self.only_zeros(span));
        }
        if offset % 4 != 0 {
            self.emit(&[0], (4 - offset % 4).into(), span)?;
            let error = Diagnostic::error(span, "this instruction is not on a 4-byte boundary");
            return Err(error.help("put `.align 2` after the data before it"));
        }
        Ok((section, offset))
    }

    fn unknown_instruction(&self, mnemonic: &str, span: Span, cursor: &Cursor) -> Diagnostic {
        let known = Opcode::ALL.iter().map(|opcode| opcode.mnemonic());
        let error = Diagnostic::error(span, format!("unknown instruction `{mnemonic}`"))
            .suggest(mnemonic, known.chain(self.macros.keys().map(String::as_str)));
        if cursor.at_end() { error.note("a label ends with `:`") } else { error }
    }

    /// Puts the registers into `instruction`, and gives the immediates.
    fn operands(
        &mut self,
        instruction: &mut Instruction,
        operands: &[Operand],
        cursor: &mut Cursor,
    ) -> Result<Vec<(Field, Expression)>> {
        let mut immediates = Vec::new();
        for (index, &operand) in operands.iter().enumerate() {
            if index > 0 {
                cursor.expect(",")?;
            }
            match operand {
                Operand::Rt => instruction.rt = self.register(Bank::General, cursor)?,
                Operand::Ra => instruction.ra = self.register(Bank::General, cursor)?,
                Operand::Rb => instruction.rb = self.register(Bank::General, cursor)?,
                Operand::Rc => instruction.rc = self.register(Bank::General, cursor)?,
                Operand::Channel => instruction.imm = self.register(Bank::Channel, cursor)?.into(),
                Operand::Spr => instruction.imm = self.register(Bank::Special, cursor)?.into(),
                Operand::QuadOffset | Operand::ByteOffset => {
                    if !lacks_offset(cursor.rest()) {
                        immediates.push(self.immediate(instruction.opcode, operand, cursor)?);
                    }
                    cursor.expect("(")?;
                    instruction.ra = self.register(Bank::General, cursor)?;
                    cursor.expect(")")?;
                }
                _ => immediates.push(self.immediate(instruction.opcode, operand, cursor)?),
            }
        }
        Ok(immediates)
    }

    /// register = "$" name | name | expression
    fn register(&mut self, bank: Bank, cursor: &mut Cursor) -> Result<u8> {
        let start = cursor.position();
        let mut ahead = cursor.clone();
        let word = ahead.take_while(is_name_char);
        let name = word.strip_prefix('$').unwrap_or(word);
        let is_numbered = name.starts_with(|c: char| c.is_ascii_digit());
        let is_name = if is_numbered { name != word } else { !self.symbols.is_defined(word) };
        let value = match named_register(name) {
            Some(value) if is_name && matches!(ahead.peek(), None | Some(',' | ')')) => {
                *cursor = ahead;
                value
            }
            _ => {
                let expression = self.expression(cursor)?;
                self.symbols.evaluate_now(&expression)?
            }
        };
        let span = cursor.span_from(start);
        // `$name` makes any number a general register, and GNU as takes that for a channel too.
        let indirect = name != word && named_register(name).is_none();
        if !(value.base == Base::Constant
            || value.base == Base::Register(bank)
            || value.base == Base::Register(Bank::General) && indirect)
        {
            return Err(value.is_not(bank.noun(), span));
        }
        Ok(check_range(value.offset, "the number", 0..=127, span)? as u8)
    }

    /// immediate = expression [ "@h" | "@l" ] | ("%hi" | "%lo" | "%pic") "(" expression ")"
    fn immediate(
        &mut self,
        opcode: Opcode,
        operand: Operand,
        cursor: &mut Cursor,
    ) -> Result<(Field, Expression)> {
        let part = |cursor: &mut Cursor, high: [&str; 2], low: [&str; 2]| {
            let mut eat_any = |spellings: [&str; 2]| spellings.iter().any(|it| cursor.eat(it));
            eat_any(high).then_some(Part::High).or_else(|| eat_any(low).then_some(Part::Low))
        };
        cursor.eat("%pic");
        let prefix = part(cursor, ["%hi", "%HI"], ["%lo", "%LO"]);
        let expression = self.expression(cursor)?;
        let part = prefix.or_else(|| part(cursor, ["@h", "@H"], ["@l", "@L"]));
        if part.is_some() && !matches!(operand, Operand::U16 | Operand::S16 | Operand::U18) {
            let message = format!("`{}` has no 16-bit immediate for a half", opcode.mnemonic());
            return Err(Diagnostic::error(expression.span, message)
                .help("`ilhu` takes the high half, and `iohl` the low"));
        }
        Ok((Field::Operand(opcode, operand, part.unwrap_or(Part::Whole)), expression))
    }

    /// Warns of a count that fits its field, but that the hardware will cut short.
    pub(super) fn check_shift_count(&mut self, opcode: Opcode, count: i64, span: Span) {
        let (low, high) = match opcode {
            Opcode::Shlqbii | Opcode::Rotqbii => (0, 7),
            Opcode::Shlhi | Opcode::Shlqbyi => (0, 31),
            Opcode::Shli => (0, 63),
            Opcode::Rotqmbii => (-7, 7),
            Opcode::Rothmi | Opcode::Rotmahi | Opcode::Rotqmbyi => (-31, 0),
            Opcode::Rotmi | Opcode::Rotmai => (-63, 0),
            _ => return,
        };
        if !(low..=high).contains(&count) {
            let message = format!("`{}` is meant for counts {low} to {high}", opcode.mnemonic());
            let warning = Diagnostic::warning(span, message);
            let negate = format!("a right shift takes a negative count: -{count}");
            self.warn(if high == 0 && count > 0 { warning.help(negate) } else { warning });
        }
    }
}

/// Whether a last operand is just `(register)`.
fn lacks_offset(text: &str) -> bool {
    text.strip_prefix('(').is_some_and(|inner| !inner.contains('('))
}
