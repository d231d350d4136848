//! Values as text.

use super::value::{Home, Scalar, Value, big_endian};
use crate::Result;
use crate::stop::Stop;
use crate::symbols::Variable;
use crate::symbols::types::{DEEPEST, Number, Space, Type, TypeId, VIEWS};

/// A run of equal elements this long is shown once.
const REPEATS: usize = 10;
/// The most parts of one value that are shown, as a multiple of the most elements of an array.
const PARTS_PER_ELEMENT: usize = 64;

/// What follows the slash in `print/x`.
#[derive(Clone, Copy, Default)]
pub struct Format {
    /// One of GDB's letters.
    pub letter: Option<char>,
    /// One of the lane views.
    pub view: Option<&'static str>,
    /// Structs and arrays are left out, as in a backtrace.
    is_brief: bool,
}

impl Format {
    pub const BRIEF: Format = Format { letter: None, view: None, is_brief: true };
    const LETTERS: &str = "xduotcfaz";

    pub fn letter(letter: char) -> Format {
        Format { letter: Some(letter), ..Format::default() }
    }

    /// Takes any `/FORMAT` off the front of a command's argument: a view, a letter, or both.
    pub fn split(argument: &str) -> Result<(Format, &str)> {
        let Some(rest) = argument.strip_prefix('/') else {
            return Ok((Format::default(), argument));
        };
        let (word, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let views = VIEWS.iter().flat_map(|view| [view.name, view.gdb_name]);
        let (view, letters) = views
            .filter_map(|it| Some((Some(it), word.strip_prefix(it)?)))
            .next()
            .unwrap_or((None, word));
        let letter = letters.chars().next();
        if word.is_empty()
            || letters.len() > 1
            || letter.is_some_and(|it| !Self::LETTERS.contains(it))
        {
            let views = VIEWS.map(|view| view.name).join(" ");
            return Err(format!(
                "`/{word}` is no format; give a letter of `{}`, a view ({views}), or both",
                Self::LETTERS
            ));
        }
        Ok((Format { letter, view, is_brief: false }, rest.trim()))
    }
}

fn float_text(value: f64, size: usize) -> String {
    let is_plain = value == 0.0 || (1e-5..1e16).contains(&value.abs());
    match (size, value as f32) {
        (4, single) if single.is_infinite() => format!("{value:.8e}"),
        (4, single) if is_plain => single.to_string(),
        (4, single) => format!("{single:e}"),
        _ if is_plain => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// A C string or character literal.
pub fn quoted(bytes: &[u8], quote: char) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => r"\n".into(),
        b'\t' => r"\t".into(),
        _ if byte == b'\\' || char::from(byte) == quote => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("{quote}{}{quote}", bytes.iter().map(escape).collect::<String>())
}

/// How far into a value the formatting is.
#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    is_lane: bool,
}

impl Stop<'_, '_> {
    pub fn text(&mut self, value: &Value, format: Format) -> Result<String> {
        let mut value = value.clone();
        if let Some(view) = format.view.and_then(|view| self.engine.types.view(view)) {
            value = self.in_view(value, view)?;
        }
        let types = &self.engine.types;
        match (types.plain(value.ty), &value.home) {
            (_, Home::OptimisedOut) => Ok("<optimised out>".into()),
            (Type::Record { .. } | Type::Array { is_vector: false, .. }, _) if format.is_brief => {
                Ok("...".into())
            }
            (
                Type::Function { .. } | Type::Opaque(0) | Type::Array { length: None, .. },
                &Home::Memory(space, at),
            ) => {
                let name = matches!(types.plain(value.ty), Type::Function { .. })
                    .then(|| types.name(value.ty));
                let name = name.map(|name| format!("{{{name}}} ")).unwrap_or_default();
                Ok(name + &self.address_text(space, at))
            }
            _ => {
                let value = self.fetch(&value)?;
                let mut fuel = self.engine.most_elements.saturating_mul(PARTS_PER_ELEMENT);
                Ok(self.nested(&value, format, Nesting { depth: 0, is_lane: false }, &mut fuel))
            }
        }
    }

    pub fn text_or_error(&mut self, value: &Value, format: Format) -> String {
        self.text(value, format).unwrap_or_else(|error| format!("<{error}>"))
    }

    pub fn variable_text(&mut self, variable: &Variable, format: Format) -> String {
        let text = self.variable(variable).and_then(|value| self.text(&value, format));
        text.unwrap_or_else(|error| format!("<{error}>"))
    }

    /// The same bytes as lanes.
    fn in_view(&mut self, value: Value, view: TypeId) -> Result<Value> {
        let types = &mut self.engine.types;
        let element =
            if let Type::Array { element, .. } = *types.get(view) { element } else { view };
        let size = types.size(value.ty);
        let lane = types.size(element);
        if size == 0 || !size.is_multiple_of(lane) || value.bits.is_some() {
            return Err(format!(
                "a `{}` is not a whole number of such lanes",
                types.name(value.ty)
            ));
        }
        let lanes = Type::Array { element, length: Some(size / lane), is_vector: true };
        Ok(Value { ty: if size == lane { element } else { types.intern(lanes) }, ..value })
    }

    /// With the symbol or the buffer that it is in.
    pub fn address_text(&self, space: Space, address: u32) -> String {
        if space == Space::Local {
            let label = self.program.as_ref().filter(|_| address != 0).map(|it| it.label(address));
            return format!("{address:#x}{}", label.unwrap_or_default());
        }
        let buffers = self.cell.allocations();
        match buffers.iter().find(|it| address.wrapping_sub(it.address) < it.size) {
            Some(it) if it.address == address => format!("ea {address:#x} <{}>", it.name),
            Some(it) => format!("ea {address:#x} <{}+{}>", it.name, address - it.address),
            None => format!("ea {address:#x}"),
        }
    }

    /// `value` holds its own bytes.
    fn nested(
        &mut self,
        value: &Value,
        format: Format,
        nesting: Nesting,
        fuel: &mut usize,
    ) -> String {
        *fuel = fuel.saturating_sub(1);
        if *fuel == 0 || nesting.depth > DEEPEST {
            return "...".into();
        }
        let bytes = value.bytes().unwrap_or_default();
        let inner = Nesting { depth: nesting.depth + 1, is_lane: false };
        match self.engine.types.plain(value.ty).clone() {
            Type::Record { size: 0, .. } => "<incomplete type>".into(),
            Type::Record { members, .. } => {
                let mut parts = Vec::new();
                for member in &members {
                    let Some(part) = value.member(member, &self.engine.types) else { continue };
                    let text = self.nested(&part, format, inner, fuel);
                    parts.push(
                        member
                            .name
                            .as_ref()
                            .map_or(text.clone(), |name| format!("{name} = {text}")),
                    );
                }
                format!("{{{}}}", parts.join(", "))
            }
            Type::Array { element, is_vector: false, .. } if self.is_text(element, format) => {
                let text =
                    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
                let shown = &text[..text.len().min(self.engine.most_elements)];
                quoted(shown, '"') + if shown.len() < text.len() { "..." } else { "" }
            }
            Type::Array { element, is_vector, .. } => {
                self.elements(element, bytes, format, Nesting { is_lane: is_vector, ..inner }, fuel)
            }
            Type::Quadword | Type::Opaque(_) => {
                let size =
                    if bytes.len().is_multiple_of(4) && format.letter != Some('c') { 4 } else { 1 };
                let number = if format.letter == Some('f') && size == 4 {
                    Number::Float
                } else {
                    Number::Unsigned
                };
                let lane = self.engine.types.number(number, size);
                let format = Format::letter(format.letter.unwrap_or('z'));
                self.elements(
                    lane,
                    bytes,
                    format,
                    Nesting { is_lane: bytes.len() == 16, ..inner },
                    fuel,
                )
            }
            plain => match self.engine.types.scalar(value.ty) {
                Some(number) => self.scalar_text(&plain, bytes, number, format, nesting),
                None => format!("<{}>", self.engine.types.name(value.ty)),
            },
        }
    }

    /// Whether an array of these, or a pointer to one, is a string. Bytes such as `uint8_t` are not.
    fn is_text(&self, element: TypeId, format: Format) -> bool {
        let is_char =
            matches!(self.engine.types.plain(element), Type::Base { name, .. } if name == "char");
        is_char && format.letter.is_none()
    }

    fn elements(
        &mut self,
        element: TypeId,
        bytes: &[u8],
        format: Format,
        nesting: Nesting,
        fuel: &mut usize,
    ) -> String {
        let size = self.engine.types.size(element).max(1) as usize;
        let mut rest = bytes;
        let mut parts = Vec::new();
        while let Some(first) = rest.get(..size) {
            if parts.len() == self.engine.most_elements || *fuel == 0 {
                parts.push("...".into());
                break;
            }
            let run = rest.chunks(size).take_while(|it| *it == first).count();
            let run = if run >= REPEATS && !nesting.is_lane { run } else { 1 };
            let text =
                self.nested(&Value::new(element, Home::Bytes(first.into())), format, nesting, fuel);
            parts.push(if run > 1 { format!("{text} <repeats {run} times>") } else { text });
            rest = &rest[run * size..];
        }
        format!("{{{}}}", parts.join(", "))
    }

    fn scalar_text(
        &mut self,
        ty: &Type,
        bytes: &[u8],
        number: Number,
        format: Format,
        nesting: Nesting,
    ) -> String {
        let bits = big_endian(bytes);
        let scalar = Scalar::read(bytes, number);
        let size = bytes.len();
        let decimal = match (scalar, number) {
            (Scalar::Float(float), _) => float_text(float, size),
            (Scalar::Integer(integer), Number::Signed) => integer.to_string(),
            _ => bits.to_string(),
        };
        match (format.letter, ty) {
            (Some('x'), _) => format!("{bits:#x}"),
            (Some('z'), _) => format!("{bits:#0width$x}", width = 2 + 2 * size),
            (Some('o'), _) => format!("0{bits:o}"),
            (Some('t'), _) => format!("{bits:b}"),
            (Some('d' | 'u'), _) if number == Number::Float => scalar.integer().to_string(),
            (Some('d'), _) => Scalar::read(bytes, Number::Signed).integer().to_string(),
            (Some('u'), _) => bits.to_string(),
            (Some('f'), _) if size == 4 || size == 8 => {
                float_text(Scalar::read(bytes, Number::Float).float(), size)
            }
            (Some('c'), _) => format!("{} {}", bits as u8, quoted(&[bits as u8], '\'')),
            (Some('a'), _) => self.address_text(Space::Local, bits as u32),
            (None, &Type::Pointer(target, space)) => {
                let is_string = bits != 0 && self.is_text(target, format);
                let string = is_string.then(|| self.string(space, bits as u32).ok()).flatten();
                let string = string.map(|(text, is_cut)| {
                    format!(" {}{}", quoted(&text, '"'), if is_cut { "..." } else { "" })
                });
                self.address_text(space, bits as u32) + &string.unwrap_or_default()
            }
            (None, Type::Enum { values, .. }) => {
                let named =
                    values.iter().find(|&&(_, value)| i128::from(value) == scalar.integer());
                named.map_or(decimal, |(name, _)| name.clone())
            }
            (None, _) if number == Number::Boolean && bits < 2 => (bits == 1).to_string(),
            (None, Type::Base { name, .. })
                if size == 1 && !nesting.is_lane && (name == "char" || nesting.depth == 0) =>
            {
                format!("{decimal} {}", quoted(bytes, '\''))
            }
            _ => decimal,
        }
    }
}
