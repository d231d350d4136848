//! Sizes that depend on later labels, as in `.uleb128 end - start`. They are guessed, and the file is
//! assembled again with what they came to, until the guesses are right.

use spu_source::Diagnostic;

use super::cursor::Cursor;
use super::expression::Expression;
use super::{Assembler, Result};

/// Each pass can only lengthen a LEB128 number by a byte or so, and real files settle in two or three.
const MOST_PASSES: usize = 8;

#[derive(Default)]
pub(super) struct Guesses {
    /// What the last pass found, in the order of the source.
    values: Vec<i64>,
    /// The expressions that this pass has had to guess.
    expressions: Vec<Expression>,
    earlier_passes: usize,
}

impl Assembler<'_> {
    /// Parses a number that decides how many bytes are emitted.
    pub(super) fn size_or_guess(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let expression = self.expression(cursor)?;
        if self.symbols.evaluate(&expression)?.is_some() {
            return self.symbols.evaluate_now(&expression)?.constant(expression.span);
        }
        let Guesses { values, expressions, .. } = &mut self.guesses;
        expressions.push(expression);
        Ok(values.get(expressions.len() - 1).copied().unwrap_or(0))
    }

    /// Once all symbols are settled, the guesses for another pass, if that is needed.
    pub(super) fn better_guesses(&mut self) -> Result<Option<Guesses>> {
        let Guesses { values: guessed, expressions, earlier_passes } =
            std::mem::take(&mut self.guesses);
        let value = |it: &Expression| {
            let value = self.symbols.evaluate_now(it)?;
            self.symbols.complain_if_external(value, it.span).map_or(value.constant(it.span), Err)
        };
        let values = expressions.iter().map(value).collect::<Result<Vec<_>>>()?;
        let guessed = guessed.into_iter().chain(std::iter::repeat(0));
        match values.iter().zip(guessed).position(|(&value, guess)| value != guess) {
            None => Ok(None),
            Some(wrong) if earlier_passes + 1 == MOST_PASSES => {
                Err(Diagnostic::error(expressions[wrong].span, "this size depends on itself"))
            }
            Some(_) => {
                let earlier_passes = earlier_passes + 1;
                Ok(Some(Guesses { values, expressions: Vec::new(), earlier_passes }))
            }
        }
    }
}
