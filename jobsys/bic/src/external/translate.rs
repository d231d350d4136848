//! A program as one C function.
//!
//! Register N is the two locals `vN` and `tN`: its value and its type. A type is tested only where
//! [`flow`] could not tell it, and the C compiler drops the stores to `tN` that no test reads.

use std::collections::BTreeSet;

use super::flow::{self, State};
use super::spelling::{function_name, string_literal, type_name};
use crate::command::{Command, Form, Opcode, Signature};
use crate::program::Program;
use crate::value::Type;

/// Beyond this many commands the result will not fit in a fragment.
const MAX_COMMANDS: usize = 2500;

/// The C function `run`, unless the program is too long or has a `jumpr` that cannot be followed.
pub fn translate(program: &Program) -> Option<String> {
    if program.commands().len() > MAX_COMMANDS {
        return None;
    }
    let states = flow::analyse(program)?;
    let sites = program.commands().iter().zip(&states).enumerate().filter_map(
        |(index, (command, state))| {
            let state = state.as_ref()?;
            Some(Site {
                program,
                index,
                command,
                state,
                targets: state.jump_targets(program, index)?,
            })
        },
    );
    let sites: Vec<_> = sites.collect();
    let labels: BTreeSet<_> = sites.iter().flat_map(|site| site.targets.iter().copied()).collect();
    let registers: BTreeSet<_> =
        sites.iter().flat_map(|site| site.command.registers).chain([0]).collect();

    let mut text = String::from(
        "static unsigned run(void *space)\n{\n    (void)space;\n    int fuel = refuel(0);\n",
    );
    for register in registers {
        text += &format!("    Value v{register} = 0; unsigned t{register} = INT;\n");
    }
    let file = string_literal(program.name().as_bytes());
    let end = program.commands().len();
    let mut uncounted = 0;
    for site in &sites {
        text += &format!("#line {} {file}\n", program.lines()[site.index]);
        if labels.contains(&site.index) {
            text += &format!("command{}: ", site.index);
        }
        uncounted += 1;
        if site.is_jump() || labels.contains(&(site.index + 1)) || site.index + 1 == end {
            text += &format!("fuel -= {}; ", std::mem::take(&mut uncounted));
        }
        text += &site.statement();
        text += "\n";
        if states[site.index + 1].is_none() {
            uncounted = 0;
        }
    }
    if labels.contains(&end) {
        text += &format!("command{end}: ");
    }
    Some(text + "return finish(fuel); }\n")
}

/// One command that can be reached.
struct Site<'a> {
    program: &'a Program,
    index: usize,
    command: &'a Command,
    state: &'a State,
    targets: Vec<usize>,
}

impl Site<'_> {
    fn is_jump(&self) -> bool {
        self.command.opcode == Opcode::End || !self.targets.is_empty()
    }

    /// The command for each signature that may apply, behind the tests that choose among them.
    fn statement(&self) -> String {
        let inputs = self.command.typed_inputs();
        let mut text = String::new();
        for signature in self.state.signatures(self.command) {
            let uncertain = inputs
                .iter()
                .zip(signature.inputs)
                .filter(|&(&input, _)| self.state.types(input).certain().is_none());
            let tests: Vec<_> =
                uncertain.map(|(input, &ty)| format!("(t{input} == {})", type_name(ty))).collect();
            let action = self.action(&signature);
            if tests.is_empty() {
                return format!("{text}{{ {action} }}");
            }
            text += &format!("if (LIKELY({})) {{ {action} }} else ", tests.join(" & "));
        }
        let types = inputs
            .iter()
            .enumerate()
            .map(|(position, &input)| format!("{} << {}", self.type_of(input), 4 * position));
        format!(
            "{text}return wrong_type({}, {});",
            self.command.location,
            types.collect::<Vec<_>>().join(" | ")
        )
    }

    fn action(&self, signature: &Signature) -> String {
        let &Command { opcode, registers: [a, b, ..], location, literal } = self.command;
        let number = |register, ty, value: u64| {
            self.assign(register, ty, &format!("(Value){value:#x}ULL"), false)
        };
        let may_be_buffer = |register| self.state.types(register).contains(Type::Buffer);
        match opcode {
            Opcode::End => "return finish(fuel);".to_owned(),
            Opcode::Reserve => String::new(),
            Opcode::PortIn => self.copy(
                b,
                &format!("task->ports[{a}].type"),
                &format!("task->ports[{a}].value"),
                true,
            ),
            Opcode::PortOut => {
                format!("set_port({a}, {}, v{b}); CHECK({location});", self.type_of(b))
            }
            Opcode::Copy => self.copy(a, &self.type_of(b), &format!("v{b}"), may_be_buffer(b)),
            Opcode::SetInt => number(a, "INT", literal),
            Opcode::SetFloat => number(a, "FLOAT", literal),
            Opcode::SetLabel => number(a, "INT", self.program.location_of(literal as usize) as u64),
            Opcode::SetText => {
                let text = string_literal(self.program.text(self.index));
                self.assign(a, "BUFFER", &format!("new_buffer({text}, {literal})"), true)
            }
            Opcode::Allocate => self.assign(a, "BUFFER", &format!("new_buffer(0, v{b})"), true),
            Opcode::Free => number(a, "INT", 0),
            Opcode::StoreLocation => number(0, "INT", u64::from(location) + 1),
            Opcode::Jump => self.jump(literal as usize),
            Opcode::JumpRegister => {
                let case = |&target| {
                    format!("case {}: {} ", self.program.location_of(target), self.jump(target))
                };
                let cases: String = self.targets.iter().map(case).collect();
                format!(
                    "if (LIKELY(v0 >> 32 == 0)) switch ((unsigned)v0) {{ {cases}}} return bad_jump({location}, v0);"
                )
            }
            _ => self.call(signature),
        }
    }

    fn call(&self, signature: &Signature) -> String {
        let &Command { opcode, location, literal, .. } = self.command;
        let arguments: Vec<_> =
            self.command.typed_inputs().iter().map(|input| format!("v{input}")).collect();
        let call = format!("{}({})", function_name(opcode, signature), arguments.join(", "));
        match (opcode.form(), signature.output) {
            (Form::Branch, _) => format!("if ({call}) {{ {} }}", self.jump(literal as usize)),
            (form, Some(output)) => {
                // Arithmetic on floats has a result for every input.
                let can_fail =
                    matches!(form, Form::Checked(_)) && signature.inputs[0] != Type::Float;
                self.assign(0, type_name(output), &call, can_fail)
            }
            (_, None) => format!("{call}; CHECK({location});"),
        }
    }

    fn jump(&self, target: usize) -> String {
        let check = if target <= self.index {
            format!("CHECK_FUEL({}); ", self.command.location)
        } else {
            String::new()
        };
        format!("{check}goto command{target};")
    }

    fn copy(&self, register: u8, ty: &str, value: &str, may_be_buffer: bool) -> String {
        if may_be_buffer {
            self.assign(register, ty, &format!("duplicate({ty}, {value})"), true)
        } else {
            self.assign(register, ty, value, false)
        }
    }

    fn assign(&self, register: u8, ty: &str, value: &str, can_fail: bool) -> String {
        let mut text = format!("Value result = {value}; ");
        if can_fail {
            text += &format!("CHECK({}); ", self.command.location);
        }
        if self.state.types(register).contains(Type::Buffer) {
            text += &format!("discard({}, v{register}); ", self.type_of(register));
        }
        text + &format!("v{register} = result; t{register} = {ty};")
    }

    fn type_of(&self, register: u8) -> String {
        self.state
            .types(register)
            .certain()
            .map_or_else(|| format!("t{register}"), |ty| type_name(ty).to_owned())
    }
}
