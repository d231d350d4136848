//! The grammar of expressions: C's without calls, and with `$names` and GDB's `@`.

use super::token::{Token, tokenize};
use super::value::Scalar;
use crate::Result;
use crate::symbols::types::Number;

#[derive(Clone, Debug)]
pub enum Expression {
    Number(Scalar, Number, u32),
    Name(String),
    Dollar(String),
    /// `ea("name")`
    Buffer(String),
    /// `ea(address)`
    MainMemory(Box<Expression>),
    /// `{a, b}`, which can only be assigned.
    List(Vec<Expression>),
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    /// With the operator of a compound assignment, or "".
    Assignment(&'static str, Box<[Expression; 2]>),
    Conditional(Box<[Expression; 3]>),
    Member(Box<Expression>, String),
    Index(Box<[Expression; 2]>),
    Cast(TypeName, Box<Expression>),
    SizeOf(Box<Expression>),
    SizeOfType(TypeName),
}

/// Such as `__ea struct Moby *`.
#[derive(Clone, Debug, Default)]
pub struct TypeName {
    /// Without qualifiers.
    pub words: Vec<String>,
    pub stars: usize,
    pub is_in_main_memory: bool,
}

/// From the loosest to the tightest.
const BINARY: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["@"],
    &["+", "-"],
    &["*", "/", "%"],
];
const TYPE_WORDS: [&str; 19] = [
    "void", "_Bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned",
    "struct", "union", "enum", "const", "volatile", "vector", "__vector", "qword", "__ea",
];

struct Parser<'a> {
    tokens: Vec<(Token, &'a str)>,
    at: usize,
    is_typedef: &'a dyn Fn(&str) -> bool,
}

impl Expression {
    pub fn parse(text: &str, is_typedef: &dyn Fn(&str) -> bool) -> Result<Expression> {
        let mut parser = Parser { tokens: tokenize(text)?, at: 0, is_typedef };
        let expression = parser.assignment()?;
        if parser.peek().is_some() { Err(parser.expected("an operator")) } else { Ok(expression) }
    }
}

impl TypeName {
    /// The type that all of `text` names, if it names one.
    pub fn parse(text: &str, is_typedef: &dyn Fn(&str) -> bool) -> Option<TypeName> {
        let mut parser = Parser { tokens: tokenize(text).ok()?, at: 0, is_typedef };
        parser.type_name().filter(|_| parser.peek().is_none())
    }
}

impl Parser<'_> {
    fn peek(&self) -> Option<&Token> {
        self.tokens.get(self.at).map(|(token, _)| token)
    }

    fn mark(&self) -> &'static str {
        if let Some(Token::Mark(mark)) = self.peek() { mark } else { "" }
    }

    fn take(&mut self, mark: &str) -> bool {
        let is_next = self.mark() == mark;
        self.at += usize::from(is_next);
        is_next
    }

    fn expected(&self, what: &str) -> String {
        match self.tokens.get(self.at) {
            Some((_, rest)) => format!("expected {what} at `{rest}`"),
            None => format!("expected {what} at the end of the line"),
        }
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.take(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    // assignment = binary ("?" assignment ":" assignment | assignment-operator assignment)?
    fn assignment(&mut self) -> Result<Expression> {
        let left = self.binary(0)?;
        if self.take("?") {
            let chosen = self.assignment()?;
            self.expect(":")?;
            return Ok(Expression::Conditional(Box::new([left, chosen, self.assignment()?])));
        }
        let Some(operator) = self.mark().strip_suffix('=') else { return Ok(left) };
        self.at += 1;
        Ok(Expression::Assignment(operator, Box::new([left, self.assignment()?])))
    }

    // binary = unary (binary-operator unary)*
    fn binary(&mut self, loosest: usize) -> Result<Expression> {
        let mut left = self.unary()?;
        while let Some(level) =
            (loosest..BINARY.len()).find(|&it| BINARY[it].contains(&self.mark()))
        {
            let operator = self.mark();
            self.at += 1;
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    // unary = unary-operator unary | "sizeof" ("(" type ")" | unary) | "(" type ")" unary | postfix
    fn unary(&mut self) -> Result<Expression> {
        if let operator @ ("-" | "+" | "!" | "~" | "*" | "&") = self.mark() {
            self.at += 1;
            return Ok(Expression::Unary(operator, Box::new(self.unary()?)));
        }
        let is_size = matches!(self.peek(), Some(Token::Name(name)) if name == "sizeof");
        self.at += usize::from(is_size);
        Ok(match (self.type_in_parentheses(), is_size) {
            (Some(name), true) => Expression::SizeOfType(name),
            (None, true) => Expression::SizeOf(Box::new(self.unary()?)),
            (Some(name), false) => Expression::Cast(name, Box::new(self.unary()?)),
            (None, false) => self.postfix()?,
        })
    }

    fn type_in_parentheses(&mut self) -> Option<TypeName> {
        let start = self.at;
        let name = self.take("(").then(|| self.type_name()).flatten().filter(|_| self.take(")"));
        if name.is_none() {
            self.at = start;
        }
        name
    }

    // type = name+ "*"*
    fn type_name(&mut self) -> Option<TypeName> {
        let mut name = TypeName::default();
        loop {
            match self.peek() {
                Some(Token::Name(word)) if word == "__ea" => name.is_in_main_memory = true,
                Some(Token::Name(word)) if word == "const" || word == "volatile" => {}
                Some(Token::Name(word)) if name.stars == 0 => name.words.push(word.clone()),
                Some(Token::Mark("*")) => name.stars += 1,
                _ => break,
            }
            self.at += 1;
        }
        let first = name.words.first()?;
        (name.stars > 0 || TYPE_WORDS.contains(&&**first) || (self.is_typedef)(first))
            .then_some(name)
    }

    // postfix = primary ("[" assignment "]" | ("." | "->") name)*
    fn postfix(&mut self) -> Result<Expression> {
        let mut left = self.primary()?;
        loop {
            if self.take("[") {
                left = Expression::Index(Box::new([left, self.assignment()?]));
                self.expect("]")?;
            } else if self.take(".") || self.take("->") {
                let Some(Token::Name(name)) = self.peek() else {
                    return Err(self.expected("a member's name"));
                };
                left = Expression::Member(Box::new(left), name.clone());
                self.at += 1;
            } else if self.mark() == "(" {
                return Err(
                    "the debugger cannot call functions, since that would change the cycles".into(),
                );
            } else {
                return Ok(left);
            }
        }
    }

    // primary = number | name | "$" name | "ea" "(" (string | assignment) ")" | "(" assignment ")"
    //         | "{" assignment ("," assignment)* "}"
    fn primary(&mut self) -> Result<Expression> {
        let token = self.peek().cloned();
        self.at += 1;
        let (expression, closing) = match token {
            Some(Token::Number(value, number, size)) => {
                return Ok(Expression::Number(value, number, size));
            }
            Some(Token::Name(name)) if name == "ea" && self.take("(") => match self.peek().cloned()
            {
                Some(Token::String(name)) => {
                    self.at += 1;
                    (Expression::Buffer(name), ")")
                }
                _ => (Expression::MainMemory(Box::new(self.assignment()?)), ")"),
            },
            Some(Token::Name(name)) => return Ok(Expression::Name(name)),
            Some(Token::Dollar(name)) => return Ok(Expression::Dollar(name)),
            Some(Token::Mark("(")) => (self.assignment()?, ")"),
            Some(Token::Mark("{")) => {
                let mut items = vec![self.assignment()?];
                while self.take(",") {
                    items.push(self.assignment()?);
                }
                (Expression::List(items), "}")
            }
            _ => {
                self.at -= 1;
                return Err(self.expected("a value"));
            }
        };
        self.expect(closing).map(|()| expression)
    }
}
