//! The commands that show and change values and memory.

use super::number;
use crate::Result;
use crate::engine::Display;
use crate::expression::{Expression, Format, Home, TypeName, Value, quoted};
use crate::stop::Stop;
use crate::symbols::types::{Number, Space, Type, TypeId};

/// The most units that one `x` shows.
const MOST_UNITS: u32 = 1 << 18;

/// What the last `x` did, which a bare one goes on with.
#[derive(Clone, Copy)]
pub struct Examination {
    next: Option<(Space, u32)>,
    count: u32,
    letter: char,
    size: u32,
}

impl Default for Examination {
    fn default() -> Self {
        Examination { next: None, count: 1, letter: 'x', size: 4 }
    }
}

impl Stop<'_, '_> {
    /// Shows the displays that mean something here.
    pub fn show_displays(&mut self) {
        for number in self.engine.displays.keys().copied().collect::<Vec<_>>() {
            let _ = self.show_display(number);
        }
    }

    fn show_display(&mut self, number: u32) -> Result<()> {
        let Display { text, expression, format } = self.engine.displays[&number].clone();
        let value = self.evaluate(&expression)?;
        let value = self.text_or_error(&value, format);
        self.say(format!("{number}: {text} = {value}"));
        Ok(())
    }

    /// Shows what a function has just returned, from `$3` on.
    pub fn show_result(&mut self, ty: TypeId) {
        const MOST_REGISTERS: u32 = 72;
        let types = &mut self.engine.types;
        let count = types.size(ty).div_ceil(16);
        let quadword = types.intern(Type::Quadword);
        if *types.plain(ty) == Type::Void || count > MOST_REGISTERS {
            return;
        }
        let registers = (3..3 + count as u8).filter_map(|number| self.register(number).ok());
        let bytes = registers.flat_map(|it| it.to_u128().to_be_bytes()).collect();
        if let Some(value) = self.preferred_slot(&Value::new(quadword, Home::Bytes(bytes)), ty) {
            let text = self.text_or_error(&value, Format::default());
            self.say(format!("Value returned: {text}"));
        }
    }

    fn type_of(&mut self, text: &str) -> Result<TypeId> {
        match TypeName::parse(text, &|name| self.is_typedef(name)) {
            Some(name) => self.resolve_type(&name),
            None => Ok(self.value_of(text)?.ty),
        }
    }
}

pub fn print(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let (format, text) = Format::split(argument)?;
    let expression = stop.parse(text)?;
    let value = stop.evaluate(&expression)?;
    let value = stop.text(&value, format)?;
    let is_assignment = matches!(expression, Expression::Assignment(..));
    stop.say(if is_assignment { value } else { format!("{text} = {value}") });
    Ok(())
}

pub fn set(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    match argument.split_whitespace().collect::<Vec<_>>()[..] {
        ["print", "elements", "0" | "unlimited"] => stop.engine.most_elements = usize::MAX,
        ["print", "elements", count] => stop.engine.most_elements = number::<usize>(count)?.max(1),
        // GDB's scripts begin with these, and this debugger always behaves so.
        ["pagination" | "confirm", "off"] | ["breakpoint", "pending", "on"] => {}
        _ => {
            let text = ["var ", "variable "].iter().find_map(|it| argument.strip_prefix(it));
            match stop.parse(text.unwrap_or(argument))? {
                assignment @ Expression::Assignment(..) => drop(stop.evaluate(&assignment)?),
                _ => return Err("`set` takes an assignment, such as `set var count = 3`".into()),
            }
        }
    }
    Ok(())
}

pub fn display(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    if argument.is_empty() {
        stop.show_displays();
        return Ok(());
    }
    let (format, text) = Format::split(argument)?;
    let display = Display { text: text.into(), expression: stop.parse(text)?, format };
    let number = stop.engine.displays.keys().last().map_or(1, |last| last + 1);
    stop.engine.displays.insert(number, display);
    if let Err(error) = stop.show_display(number) {
        stop.say(format!("{number}: {text} = <{error}>"));
    }
    Ok(())
}

pub fn undisplay(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    if argument.is_empty() {
        stop.engine.displays.clear();
    }
    for word in argument.split_whitespace() {
        stop.engine
            .displays
            .remove(&number(word)?)
            .ok_or_else(|| format!("there is no display {word}"))?;
    }
    Ok(())
}

pub fn globals(stop: &mut Stop<'_, '_>, part: &str) -> Result<()> {
    let own = stop.program.clone();
    let mut rows = Vec::new();
    for program in stop.programs() {
        stop.program = Some(program.clone());
        let described: Vec<_> = program.units.iter().flat_map(|unit| &unit.globals).collect();
        for global in described.iter().filter(|global| global.name.contains(part)) {
            let declaration = stop.engine.types.declare(global.ty, &global.name);
            rows.push(format!("{declaration} = {}", stop.variable_text(global, Format::default())));
        }
        // Assembly has only labels. Beside C, those are mostly the library's.
        let labels = program.image.debug.symbols.iter().filter(|it| {
            it.name.contains(part)
                && program.is_writable(it.address)
                && program.line(it.address).is_none()
        });
        for label in labels.filter(|_| program.scopes.is_empty()) {
            let ty = stop.engine.types.intern(Type::Opaque(program.extent(label).len() as u32));
            let value = Value::new(ty, Home::Memory(Space::Local, label.address));
            rows.push(format!(
                "{} = {}",
                label.name,
                stop.text_or_error(&value, Format::default())
            ));
        }
    }
    stop.program = own;
    stop.say(if rows.is_empty() { "No globals".into() } else { rows.join("\n") });
    Ok(())
}

pub fn name_type(stop: &mut Stop<'_, '_>, text: &str) -> Result<()> {
    let ty = stop.type_of(text)?;
    stop.say(format!("type = {}", stop.engine.types.name(ty)));
    Ok(())
}

pub fn define_type(stop: &mut Stop<'_, '_>, text: &str) -> Result<()> {
    let ty = stop.type_of(text)?;
    let types = &mut stop.engine.types;
    let (plain, star) = match *types.plain(ty) {
        Type::Pointer(target, _) if matches!(types.plain(target), Type::Record { .. }) => {
            (target, " *")
        }
        _ => (ty, ""),
    };
    let head = |keyword, name: &Option<String>| {
        format!("{keyword} {}", name.as_deref().unwrap_or_default())
    };
    let definition = match types.plain(plain).clone() {
        Type::Record { keyword, name, size, members } => {
            let rows = members.iter().map(|member| {
                let declaration =
                    types.declare(member.ty, member.name.as_deref().unwrap_or_default());
                let width = member.bit_width.map(|width| format!(" : {width}")).unwrap_or_default();
                format!(
                    "    {:40} /* at {} */\n",
                    format!("{declaration}{width};"),
                    member.bit_offset / 8
                )
            });
            let rows: String = rows.collect();
            format!("{} {{\n{rows}}}{star} /* {size} bytes */", head(keyword, &name).trim_end())
        }
        Type::Enum { name, values, .. } => {
            let values: Vec<_> =
                values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            format!("{} {{{}}}", head("enum", &name).trim_end(), values.join(", "))
        }
        other => {
            let plain = types.intern(other);
            types.name(plain)
        }
    };
    stop.say(format!("type = {definition}"));
    Ok(())
}

impl Examination {
    /// Applies what follows the slash, such as `4xw`.
    fn change(&mut self, format: &str) -> Result<()> {
        let letters = format.trim_start_matches(|it: char| it.is_ascii_digit());
        let count = super::count(&format[..format.len() - letters.len()], 1)?;
        self.count = u32::try_from(count)
            .ok()
            .filter(|&count| count <= MOST_UNITS)
            .ok_or(format!("`x` shows at most {MOST_UNITS} units"))?;
        let mut size = None;
        for letter in letters.chars() {
            match "bhwgq".find(letter) {
                Some(power) => size = Some(1 << power),
                None if "xzduotcfasi".contains(letter) => self.letter = letter,
                None => {
                    return Err(format!(
                        "`{letter}` is no format (x d u o t c f a s i) or size (b h w g q)"
                    ));
                }
            }
        }
        self.size = match (self.letter, size.unwrap_or(self.size)) {
            ('c' | 's', _) => 1,
            ('f', 8) => 8,
            ('f' | 'a' | 'i', _) => 4,
            (_, size) => size,
        };
        Ok(())
    }
}

pub fn examine(stop: &mut Stop<'_, '_>, argument: &str) -> Result<()> {
    let mut how = stop.engine.examination;
    let mut text = argument;
    if let Some(rest) = argument.strip_prefix('/') {
        let (format, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        how.change(format)?;
        text = rest;
    } else if !text.is_empty() {
        how.count = 1;
    }
    if !text.is_empty() {
        let value = stop.value_of(text)?;
        let is_whole =
            matches!(stop.engine.types.plain(value.ty), Type::Record { .. } | Type::Array { .. });
        how.next = Some(match value.home {
            Home::Memory(space, address) if is_whole => (space, address),
            _ => stop.address(&value)?,
        });
    }
    let (space, mut address) = how.next.ok_or("`x` needs an address")?;
    let mut left = how.count;
    while left > 0 {
        let (units, bytes) = examine_row(stop, &how, (space, address), left)?;
        left -= units;
        address = address.wrapping_add(bytes);
    }
    stop.engine.examination = Examination { next: Some((space, address)), ..how };
    Ok(())
}

/// Shows one row, and gives how many units and bytes it has.
fn examine_row(
    stop: &mut Stop<'_, '_>,
    how: &Examination,
    (space, address): (Space, u32),
    left: u32,
) -> Result<(u32, u32)> {
    let heading = stop.address_text(space, address);
    if how.letter == 'i' {
        let row = stop.instruction_text(space, address)?;
        stop.say(row);
        return Ok((1, 4));
    }
    if how.letter == 's' {
        let (text, is_cut) = stop.string(space, address)?;
        stop.say(format!("{heading}: {}{}", quoted(&text, '"'), if is_cut { "..." } else { "" }));
        return Ok((1, text.len() as u32 + u32::from(!is_cut)));
    }
    let units = left.min(if how.letter == 'c' { 8 } else { 16 / how.size });
    let ty = stop.engine.types.number(Number::Unsigned, how.size);
    let mut texts = Vec::new();
    let format = Format::letter(if how.letter == 'x' { 'z' } else { how.letter });
    let read = (0..units).try_for_each(|unit| {
        let value = Value::new(ty, Home::Memory(space, address.wrapping_add(unit * how.size)));
        stop.text(&value, format).map(|text| texts.push(text))
    });
    if !texts.is_empty() {
        stop.say(format!("{heading}: {}", texts.join(" ")));
    }
    read.map(|()| (units, units * how.size))
}
