//! Instructions.

use super::parser::Parser;
use super::tokens::Token;
use super::{Attributes, Operand, Type, Typed};
use crate::{Result, unsupported};

pub const BINARY: [&str; 18] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem",
];

#[rustfmt::skip]
pub const CASTS: [&str; 14] = [
    "trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint",
    "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast",
];

/// The others that are a list of typed operands and no more.
#[rustfmt::skip]
const PLAIN: [&str; 9] = [
    "fneg", "freeze", "select", "extractelement", "insertelement", "shufflevector", "store", "cmpxchg",
    "ret",
];

#[derive(Clone, Debug)]
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub operation: Operation<'a>,
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Debug)]
pub enum Operation<'a> {
    /// One of [`BINARY`] or [`PLAIN`].
    Plain {
        name: &'a str,
        operands: Vec<Typed<'a>>,
    },
    Compare {
        predicate: &'a str,
        operands: Vec<Typed<'a>>,
    },
    Cast {
        name: &'a str,
        value: Typed<'a>,
        to: Type,
    },
    /// `getelementptr`. The first operand is the pointer.
    ElementPointer {
        pointee: Type,
        operands: Vec<Typed<'a>>,
    },
    /// `extractvalue`, or with a second operand `insertvalue`.
    Field {
        operands: Vec<Typed<'a>>,
        path: Vec<u32>,
    },
    Alloca {
        ty: Type,
        count: Option<Typed<'a>>,
    },
    Load {
        ty: Type,
        pointer: Typed<'a>,
    },
    /// `atomicrmw`
    Update {
        name: &'a str,
        operands: Vec<Typed<'a>>,
    },
    Call(Box<Call<'a>>),
    /// Each value with the block that it comes from.
    Phi {
        ty: Type,
        incoming: Vec<(Typed<'a>, &'a str)>,
    },
    Jump(&'a str),
    Branch {
        condition: Typed<'a>,
        targets: [&'a str; 2],
    },
    Switch {
        value: Typed<'a>,
        default: &'a str,
        cases: Vec<(u128, &'a str)>,
    },
    /// `indirectbr`
    Goto {
        address: Typed<'a>,
        targets: Vec<&'a str>,
    },
    Unreachable,
    /// `fence`, which means nothing in a local store.
    Nothing,
    /// What could not be read, with the reason. It is reported if it is reached, with its source line.
    Refused(String),
}

#[derive(Clone, Debug)]
pub struct Call<'a> {
    pub result: Type,
    pub callee: Callee<'a>,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Clone, Debug)]
pub enum Callee<'a> {
    Function(Typed<'a>),
    Assembly { template: &'a str, constraints: &'a str },
}

#[derive(Clone, Debug)]
pub struct Argument<'a> {
    pub value: Typed<'a>,
    pub attributes: Attributes<'a>,
}

impl<'a> Operation<'a> {
    /// The blocks that it may go to.
    pub fn targets(&self) -> Vec<&'a str> {
        match self {
            Operation::Jump(target) => vec![target],
            Operation::Branch { targets, .. } => targets.to_vec(),
            Operation::Switch { default, cases, .. } => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
            Operation::Goto { targets, .. } => targets.clone(),
            _ => Vec::new(),
        }
    }

    /// The function that it calls by name, and the arguments.
    pub fn as_call(&self) -> Option<(&'a str, &[Argument<'a>])> {
        let Operation::Call(call) = self else { return None };
        let Callee::Function(Typed { operand, .. }) = &call.callee else { return None };
        Some((operand.global()?, &call.arguments))
    }
}

impl<'a> Operand<'a> {
    /// The global whose address it is.
    pub fn global(&self) -> Option<&'a str> {
        let Operand::Expression(expression) = self else {
            return if let Operand::Global(name) = self { Some(name) } else { None };
        };
        match &**expression {
            Operation::Cast { name: "bitcast", value, .. } => value.operand.global(),
            Operation::ElementPointer { operands, .. }
                if operands[1..].iter().all(|index| index.bits() == Some(0)) =>
            {
                operands[0].operand.global()
            }
            _ => None,
        }
    }
}

impl<'a> Parser<'a, '_> {
    pub fn instruction(&mut self) -> Instruction<'a> {
        let mut result = None;
        if let (Token::Local(name), Token::Punct('=')) = (self.peek(), self.ahead(1)) {
            result = Some(name);
            self.position += 2;
        }
        let (start, mut attributes) = (self.position, Attributes::default());
        let mut operation = self.operation(&mut attributes).unwrap_or_else(|reason| {
            self.position = start;
            Operation::Refused(reason)
        });
        if let Err(reason) = self.trailing_attributes(&mut attributes) {
            operation = Operation::Refused(reason);
        }
        Instruction { result, operation, attributes }
    }

    fn operation(&mut self, attributes: &mut Attributes<'a>) -> Result<Operation<'a>> {
        let _ = self.eat_word("tail") || self.eat_word("musttail") || self.eat_word("notail");
        let name = self.word()?;
        match name {
            _ if name.starts_with("#dbg_") => return self.debug_record(name),
            "unreachable" => return Ok(Operation::Unreachable),
            "fence" => return Ok(Operation::Nothing),
            "invoke" | "landingpad" | "resume" => return unsupported("unwinding"),
            "callbr" => return unsupported("`asm goto`"),
            _ => self.leading_attributes(attributes)?,
        }
        // A comparison's predicate, or what an atomic update does, is the word before the type.
        self.position -= 1;
        let last_word = self.word().unwrap_or_default();
        Ok(match name {
            "ret" if self.peek() == Token::Word("void") && self.ahead(1) != Token::Punct('(') => {
                Operation::Plain { name, operands: Vec::new() }
            }
            _ if BINARY.contains(&name) => Operation::Plain { name, operands: self.pair()? },
            _ if PLAIN.contains(&name) => Operation::Plain { name, operands: self.operands()? },
            _ if CASTS.contains(&name) => self.cast(name)?,
            "icmp" | "fcmp" => Operation::Compare { predicate: last_word, operands: self.pair()? },
            "atomicrmw" => Operation::Update { name: last_word, operands: self.operands()? },
            "getelementptr" => self.element_pointer()?,
            "extractvalue" | "insertvalue" => {
                let (operands, mut path) = (self.operands()?, Vec::new());
                while matches!(self.ahead(1), Token::Word(_)) && self.eat(',') {
                    path.push(self.number()?);
                }
                Operation::Field { operands, path }
            }
            "alloca" => {
                let ty = self.ty()?;
                let has_count = self.eat(',') && self.at_type();
                Operation::Alloca { ty, count: has_count.then(|| self.typed()).transpose()? }
            }
            "load" => {
                let ty = self.ty()?;
                self.expect(',')?;
                Operation::Load { ty, pointer: self.typed()? }
            }
            "call" => self.call()?,
            "phi" => self.phi()?,
            "br" | "switch" | "indirectbr" => self.branch(name)?,
            _ => return unsupported(format_args!("the LLVM instruction `{name}`")),
        })
    }

    /// Two operands, of which only the first has the type.
    fn pair(&mut self) -> Result<Vec<Typed<'a>>> {
        let first = self.typed()?;
        self.expect(',')?;
        let second = self.operand_of(first.ty.clone())?;
        Ok(vec![first, second])
    }

    pub fn cast(&mut self, name: &'a str) -> Result<Operation<'a>> {
        let value = self.typed()?;
        self.word()?;
        Ok(Operation::Cast { name, value, to: self.ty()? })
    }

    pub fn element_pointer(&mut self) -> Result<Operation<'a>> {
        let pointee = self.ty()?;
        self.expect(',')?;
        Ok(Operation::ElementPointer { pointee, operands: self.operands()? })
    }

    fn call(&mut self) -> Result<Operation<'a>> {
        let result = self.ty()?;
        let callee = if self.eat_word("asm") {
            while let Token::Word(_) = self.peek() {
                self.advance();
            }
            let template = self.text()?;
            self.expect(',')?;
            Callee::Assembly { template, constraints: self.text()? }
        } else {
            Callee::Function(self.operand_of(Type::Pointer)?)
        };
        self.expect('(')?;
        let arguments = self.list(')', |this| {
            if this.eat_word("metadata") {
                return this.metadata_argument();
            }
            let (ty, attributes) = (this.ty()?, this.parameter_attributes()?);
            Ok(Argument { value: this.operand_of(ty)?, attributes })
        })?;
        Ok(Operation::Call(Call { result, callee, arguments }.into()))
    }

    fn metadata_argument(&mut self) -> Result<Argument<'a>> {
        let value = Typed { ty: Type::Void, operand: Operand::Metadata(self.meta()?) };
        Ok(Argument { value, attributes: Attributes::default() })
    }

    /// A debug record, as the call that it was before LLVM 19. Its last argument is its location.
    fn debug_record(&mut self, name: &str) -> Result<Operation<'a>> {
        let name = if name == "#dbg_declare" { "llvm.dbg.declare" } else { "llvm.dbg.value" };
        let callee = Callee::Function(Typed { ty: Type::Pointer, operand: Operand::Global(name) });
        self.expect('(')?;
        let arguments = self.list(')', Self::metadata_argument)?;
        Ok(Operation::Call(Call { result: Type::Void, callee, arguments }.into()))
    }

    fn phi(&mut self) -> Result<Operation<'a>> {
        let (ty, mut incoming) = (self.ty()?, Vec::new());
        while self.eat('[') {
            let value = self.operand_of(ty.clone())?;
            self.expect(',')?;
            incoming.push((value, self.local()?));
            self.expect(']')?;
            self.eat(',');
        }
        Ok(Operation::Phi { ty, incoming })
    }

    /// `label %name`, perhaps after a comma.
    fn label(&mut self) -> Result<&'a str> {
        self.eat(',');
        self.word()?;
        self.local()
    }

    fn branch(&mut self, name: &str) -> Result<Operation<'a>> {
        if self.peek() == Token::Word("label") {
            return Ok(Operation::Jump(self.label()?));
        }
        let value = self.typed()?;
        if name == "br" {
            return Ok(Operation::Branch {
                condition: value,
                targets: [self.label()?, self.label()?],
            });
        } else if name == "indirectbr" {
            self.expect(',')?;
            self.expect('[')?;
            return Ok(Operation::Goto { address: value, targets: self.list(']', Self::label)? });
        }
        let (default, mut cases) = (self.label()?, Vec::new());
        self.expect('[')?;
        while !self.eat(']') {
            let Some(case) = self.typed()?.bits() else { return self.fail("a constant") };
            cases.push((case, self.label()?));
        }
        Ok(Operation::Switch { value, default, cases })
    }
}
