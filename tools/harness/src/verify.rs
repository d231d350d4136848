//! Holds what the SPUs did against what a game's Rust version did, for
//! [`Game::verified_frame`](crate::Game::verified_frame).
//!
//! The SPU truncates where IEEE rounds. So start each frame from the SPUs' state, let floats differ by a
//! tolerance, and decide only by comparing exact values, so that all else can be equal.

use std::fmt::{self, Debug};
use std::ops::Range;

use spu_data::{Kind, SpuData, Type};

/// The first difference, in words.
#[derive(Debug)]
pub struct Mismatch(pub String);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}

/// Two counts, or other exact values, are equal.
pub fn equal<T: PartialEq + Debug>(what: &str, expected: T, found: T) -> Result<(), Mismatch> {
    if expected == found {
        return Ok(());
    }
    Err(Mismatch(format!("{what} is {found:?}, and should be {expected:?}")))
}

/// Two lists of events are equal.
pub fn events<T: PartialEq + Debug>(
    what: &str,
    expected: &[T],
    found: &[T],
) -> Result<(), Mismatch> {
    let show = |event: Option<&T>| event.map_or("none".into(), |event| format!("{event:?}"));
    match (0..expected.len().max(found.len())).find(|&n| expected.get(n) != found.get(n)) {
        Some(n) => {
            let (expected, found) = (show(expected.get(n)), show(found.get(n)));
            Err(Mismatch(format!("{what} {n} is {found}, and should be {expected}")))
        }
        None => Ok(()),
    }
}

/// Two lists of instances agree in every field: floats within `tolerance`, and the rest exactly.
pub fn instances<T: SpuData>(
    what: &str,
    expected: impl IntoIterator<Item = T>,
    found: impl IntoIterator<Item = T>,
    tolerance: f32,
) -> Result<(), Mismatch> {
    let mut scalars = Vec::new();
    flatten(&T::describe(), "", 0, &mut scalars);
    let (mut ours, mut theirs) = (vec![0; T::SIZE], vec![0; T::SIZE]);
    let mut found = found.into_iter();
    let mut index = 0;
    for expected in expected {
        expected.write(&mut ours);
        let missing = || Mismatch(format!("{what}[{index}] is missing"));
        found.next().ok_or_else(missing)?.write(&mut theirs);
        for scalar in &scalars {
            let (expected, found) = (scalar.value(&ours), scalar.value(&theirs));
            let close = match (expected, found) {
                (Value::Float(a), Value::Float(b)) => (a - b).abs() <= tolerance,
                (Value::Double(a), Value::Double(b)) => (a - b).abs() <= tolerance.into(),
                _ => false,
            };
            if !close && ours[scalar.bytes.clone()] != theirs[scalar.bytes.clone()] {
                let path = &scalar.path;
                return Err(Mismatch(format!(
                    "{what}[{index}]{path} is {found}, and should be {expected}"
                )));
            }
        }
        index += 1;
    }
    if found.next().is_some() {
        return Err(Mismatch(format!("{what}[{index}] should not be there")));
    }
    Ok(())
}

/// A number inside a struct.
struct Scalar {
    path: String,
    bytes: Range<usize>,
    read: fn(&[u8]) -> Value,
}

#[derive(Clone, Copy)]
enum Value {
    Float(f32),
    Double(f64),
    Signed(i64),
    Bits(u128),
}

impl Scalar {
    fn value(&self, instance: &[u8]) -> Value {
        (self.read)(&instance[self.bytes.clone()])
    }
}

/// What reads a value of the C type with this name.
fn reader(name: &str) -> fn(&[u8]) -> Value {
    match name {
        "float" => |bytes| Value::Float(f32::read(bytes)),
        "double" => |bytes| Value::Double(f64::read(bytes)),
        "signed char" => |bytes| Value::Signed(i8::read(bytes).into()),
        "short" => |bytes| Value::Signed(i16::read(bytes).into()),
        "int" => |bytes| Value::Signed(i32::read(bytes).into()),
        "long long" => |bytes| Value::Signed(i64::read(bytes)),
        _ => |bytes| Value::Bits(bytes.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte))),
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Float(value) => write!(f, "{value}"),
            Value::Double(value) => write!(f, "{value}"),
            Value::Signed(value) => write!(f, "{value}"),
            Value::Bits(value) => write!(f, "{value}"),
        }
    }
}

fn flatten(ty: &Type, path: &str, offset: usize, scalars: &mut Vec<Scalar>) {
    match ty.kind() {
        Kind::Struct(members) => {
            for member in members {
                let path = format!("{path}.{}", member.name);
                flatten(&member.ty, &path, offset + member.offset, scalars);
            }
        }
        Kind::Array { element, len } => {
            for n in 0..*len {
                flatten(element, &format!("{path}[{n}]"), offset + n * element.size(), scalars);
            }
        }
        Kind::Vector => {
            let lanes = match ty.name() {
                "vector float" => <[f32; 4]>::describe(),
                "vector signed int" => <[i32; 4]>::describe(),
                _ => <[u32; 4]>::describe(),
            };
            flatten(&lanes, path, offset, scalars);
        }
        _ => scalars.push(Scalar {
            path: path.into(),
            bytes: offset..offset + ty.size(),
            read: reader(ty.name()),
        }),
    }
}
