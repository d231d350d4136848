//! Scopes, variables and expressions, as trees that the editor opens one level at a time.

use std::collections::BTreeSet;
use std::ops::Range;

use dapts::{
    EvaluateArguments, EvaluateArgumentsContext, EvaluateResponse, Scope, ScopePresentationHint,
    ScopesArguments, ScopesResponse, SetVariableArguments, SetVariableResponse, VariablesArguments,
    VariablesArgumentsFilter, VariablesResponse,
};

use super::{FrameId, Server};
use crate::Result;
use crate::commands::is_command;
use crate::expression::{Format, Value};
use crate::symbols::Variable;
use crate::symbols::types::{Type, VIEWS};

/// The most elements of an array in one answer.
const MOST_ELEMENTS: u64 = 1 << 14;

/// Something that the editor can open.
#[derive(Clone)]
pub struct Container {
    /// `None` at a stop that has no frame.
    frame: Option<FrameId>,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Locals,
    Globals,
    /// `$spu` and its kin.
    Job,
    Registers,
    /// The parts of a value, whose expression binds as tightly as a name.
    Parts {
        expression: String,
        value: Value,
    },
}

/// One row of a container.
struct Row {
    name: String,
    expression: String,
    value: Result<Value>,
}

impl Server<'_, '_, '_> {
    pub(super) fn scopes(&mut self, asked: ScopesArguments) -> Result<ScopesResponse> {
        let frame = FrameId::from_number(asked.frame_id);
        self.select_frame(frame)?;
        let scopes = [
            ("Locals", Contents::Locals, Some(ScopePresentationHint::Locals)),
            ("Globals", Contents::Globals, None),
            ("Job", Contents::Job, None),
            ("Registers", Contents::Registers, Some(ScopePresentationHint::Registers)),
        ];
        let scope = |(name, contents, presentation_hint): (&str, _, _)| Scope {
            name: name.into(),
            presentation_hint,
            variables_reference: self.add_container(Container { frame: Some(frame), contents }),
            expensive: false,
            column: None,
            end_column: None,
            end_line: None,
            indexed_variables: None,
            line: None,
            named_variables: None,
            source: None,
        };
        Ok(ScopesResponse { scopes: scopes.map(scope).into() })
    }

    pub(super) fn variables(&mut self, asked: VariablesArguments) -> Result<VariablesResponse> {
        let Container { frame, contents } = self.open(asked.variables_reference)?;
        let is_array =
            matches!(&contents, Contents::Parts { value, .. } if self.length(value).is_some());
        let is_wanted =
            asked.filter.is_none_or(|it| (it == VariablesArgumentsFilter::Indexed) == is_array);
        let start = asked.start.unwrap_or(0);
        let count = asked.count.filter(|&count| count > 0).unwrap_or(u64::MAX).min(MOST_ELEMENTS);
        let rows = match is_wanted {
            true => self.rows(&contents, start..start.saturating_add(count)),
            false => Vec::new(),
        };
        let variables = rows.into_iter().map(|row| self.describe(row, frame)).collect();
        Ok(VariablesResponse { variables })
    }

    pub(super) fn set_variable(
        &mut self,
        asked: SetVariableArguments,
    ) -> Result<SetVariableResponse> {
        let Container { frame, contents } = self.open(asked.variables_reference)?;
        let index = asked.name.trim_matches(['[', ']']).parse::<u64>().ok();
        let elements = index.map_or(0..0, |index| index..index.saturating_add(1));
        let row = self.rows(&contents, elements).into_iter().find(|row| row.name == asked.name);
        let row = row.ok_or_else(|| format!("there is no `{}` here", asked.name))?;
        // Its name may stand for another variable here, such as a local that hides this global.
        let new = self.stop.parse(&asked.value)?;
        self.stop.set(&row.value.clone()?, &new)?;
        let shown = self.describe(row, frame);
        Ok(SetVariableResponse {
            value: shown.value,
            ty: shown.ty,
            variables_reference: Some(shown.variables_reference),
            indexed_variables: shown.indexed_variables,
            ..SetVariableResponse::default()
        })
    }

    /// In the debug console, what is no expression may be a command.
    pub(super) fn evaluate(&mut self, asked: EvaluateArguments) -> Result<EvaluateResponse> {
        let frame = asked.frame_id.map(FrameId::from_number);
        if let Some(frame) = frame {
            self.select_frame(frame)?;
        }
        let frame = self.stop.frame().ok().and(self.stop.spu);
        let frame = frame.map(|spu| FrameId { spu, level: self.stop.level });
        let text = asked.expression.trim();
        let value = match self.stop.value_of(text) {
            Err(_) if asked.context == Some(EvaluateArgumentsContext::Repl) && is_command(text) => {
                let (flow, said) = self.quietly(|stop| stop.obey(text));
                self.flow = flow?;
                return Ok(EvaluateResponse {
                    result: said.trim_end().into(),
                    ..Default::default()
                });
            }
            value => value?,
        };
        let row = Row { name: text.into(), expression: format!("({text})"), value: Ok(value) };
        let shown = self.describe(row, frame);
        Ok(EvaluateResponse {
            result: shown.value,
            ty: shown.ty,
            variables_reference: shown.variables_reference,
            indexed_variables: shown.indexed_variables,
            ..EvaluateResponse::default()
        })
    }

    fn add_container(&mut self, container: Container) -> u32 {
        self.adapter.containers.push(container);
        self.adapter.containers.len() as u32
    }

    /// A container, with its frame selected.
    fn open(&mut self, reference: u32) -> Result<Container> {
        let container = self.adapter.containers.get((reference as usize).wrapping_sub(1));
        let container = container.ok_or("that value is from an earlier stop")?.clone();
        if let Some(frame) = container.frame {
            self.select_frame(frame)?;
        }
        Ok(container)
    }

    /// All of its rows or, of an array, only these `elements`.
    fn rows(&mut self, contents: &Contents, elements: Range<u64>) -> Vec<Row> {
        match contents {
            Contents::Locals => {
                // The innermost of a name comes first, and hides the others.
                let mut names = BTreeSet::new();
                let mut locals = self.stop.locals();
                locals.retain(|local| names.insert(local.name.clone()));
                locals.sort_by_key(|local| !local.is_parameter);
                self.variable_rows(&locals)
            }
            Contents::Globals => {
                let units = self.stop.program.iter().flat_map(|program| &program.units);
                let globals: Vec<_> = units.flat_map(|unit| unit.globals.clone()).collect();
                self.variable_rows(&globals)
            }
            Contents::Job => self.dollar_rows(["frame", "job", "spu", "cycle"].map(String::from)),
            Contents::Registers => {
                self.dollar_rows(["pc".into()].into_iter().chain((0..128).map(|it| it.to_string())))
            }
            Contents::Parts { expression, value } => self.part_rows(expression, value, elements),
        }
    }

    fn variable_rows(&mut self, variables: &[Variable]) -> Vec<Row> {
        let row = |variable: &Variable| Row {
            name: variable.name.clone(),
            expression: variable.name.clone(),
            value: self.stop.variable(variable),
        };
        variables.iter().map(row).collect()
    }

    fn dollar_rows(&mut self, names: impl IntoIterator<Item = String>) -> Vec<Row> {
        let row = |name| {
            let name = format!("${name}");
            Row { value: self.stop.value_of(&name), expression: name.clone(), name }
        };
        names.into_iter().map(row).filter(|row| row.value.is_ok()).collect()
    }

    /// A pointer to a struct opens straight to that struct's members.
    fn part_rows(&mut self, whole: &str, value: &Value, elements: Range<u64>) -> Vec<Row> {
        let member = |name: &str, access: &str, value| Row {
            name: name.into(),
            expression: format!("{whole}{access}{name}"),
            value,
        };
        let types = &self.stop.engine.types;
        match *types.plain(value.ty) {
            Type::Pointer(..) => {
                let target = self.stop.dereference(value.clone());
                let types = &self.stop.engine.types;
                let members = target.as_ref().map(|it| it.members(types)).unwrap_or_default();
                if members.is_empty() {
                    let name = format!("*{whole}");
                    return vec![Row { expression: format!("({name})"), name, value: target }];
                }
                members.into_iter().map(|(name, it)| member(name, "->", Ok(it))).collect()
            }
            Type::Array { element, length, .. } => {
                let row = |index: u64| {
                    let offset = index as i64 * i64::from(types.size(element));
                    let value = value.part(element, offset, None, types)?;
                    let name = format!("[{index}]");
                    Some(Row { expression: format!("{whole}{name}"), name, value: Ok(value) })
                };
                (elements.start..elements.end.min(length.unwrap_or(0).into()))
                    .filter_map(row)
                    .collect()
            }
            Type::Quadword => {
                let types = &mut self.stop.engine.types;
                let views =
                    VIEWS.iter().filter_map(|view| Some((view.name, types.view(view.name)?)));
                views
                    .map(|(name, ty)| member(name, ".", Ok(Value { ty, ..value.clone() })))
                    .collect()
            }
            _ => value
                .members(types)
                .into_iter()
                .map(|(name, it)| member(name, ".", Ok(it)))
                .collect(),
        }
    }

    fn length(&self, value: &Value) -> Option<u32> {
        match self.stop.engine.types.plain(value.ty) {
            Type::Array { length, .. } => *length,
            _ => None,
        }
    }

    fn has_parts(&mut self, value: &Value) -> bool {
        let Ok(bytes) = self.stop.stored(value) else { return false };
        let types = &self.stop.engine.types;
        match *types.plain(value.ty) {
            Type::Pointer(target, _) => {
                !matches!(types.plain(target), Type::Void | Type::Function { .. })
                    && bytes.iter().any(|&byte| byte != 0)
            }
            Type::Record { .. } | Type::Array { .. } | Type::Quadword => !bytes.is_empty(),
            _ => false,
        }
    }

    fn describe(&mut self, row: Row, frame: Option<FrameId>) -> dapts::Variable {
        let mut shown = dapts::Variable {
            name: row.name,
            evaluate_name: Some(row.expression.clone()),
            value: String::new(),
            ty: None,
            variables_reference: 0,
            indexed_variables: None,
            declaration_location_reference: None,
            memory_reference: None,
            named_variables: None,
            presentation_hint: None,
            value_location_reference: None,
        };
        match row.value {
            Err(problem) => shown.value = format!("<{problem}>"),
            Ok(value) => {
                shown.value = self.stop.text_or_error(&value, Format::default());
                shown.ty = Some(self.stop.engine.types.name(value.ty));
                if self.has_parts(&value) {
                    shown.indexed_variables = self.length(&value);
                    let contents = Contents::Parts { expression: row.expression, value };
                    shown.variables_reference = self.add_container(Container { frame, contents });
                }
            }
        }
        shown
    }
}
