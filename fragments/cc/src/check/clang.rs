//! The intrinsics as functions for Clang. They follow `include/clang.h`, which has their macros.

use bumpalo::Bump;
use rustc_hash::FxHashSet;
use spu_codegen::ir::intrinsic::{self, is_register, parameters};
use spu_isa::Opcode;

use super::generic::{ALL, FORMS, How, Parameter, Shape};
use super::specific::scalar_type;
use crate::tree::Comparison;
use crate::types::{Lane, Type};

const QWORD: &str = "__vector signed char";

fn vector(lane: Lane) -> String {
    format!("__vector {}", Type::of_lane(lane))
}

pub fn intrinsics_for_clang() -> String {
    let all = |declare: fn(Lane) -> String| ALL.iter().copied().map(declare).collect::<String>();
    specific() + &all(element_access) + &all(generic)
}

fn specific() -> String {
    let (arena, mut text) = (Bump::new(), String::new());
    for name in "char uchar short ushort int uint llong ullong float double".split(' ') {
        let Some(ty) = scalar_type(name, &arena) else { continue };
        text += &format!("{QWORD} si_from_{name}({ty}) __asm__(\"spu.move\");\n");
        text += &format!("{ty} si_to_{name}({QWORD}) __asm__(\"spu.move\");\n");
    }
    for opcode in Opcode::ALL.iter().filter_map(|opcode| intrinsic::find(opcode.mnemonic())) {
        let declare = |operand| if is_register(operand) { QWORD } else { "int" };
        let list = parameters(opcode).into_iter().map(declare).collect::<Vec<_>>().join(", ");
        let (name, list) = (opcode.mnemonic(), if list.is_empty() { "void" } else { &list });
        let result = if opcode.writes_rt() { QWORD } else { "void" };
        text += &format!("{result} si_{name}({list}) __asm__(\"spu.{name}\");\n");
    }
    text
}

fn element_access(lane: Lane) -> String {
    let (own, element) = (vector(lane), Type::of_lane(lane));
    format!(
        "__SPU_SPLATS({element}, {element})\n\
         __SPU_GENERIC {element} spu_extract({own}, int) __asm__(\"spu.extract\");\n\
         __SPU_GENERIC {own} __spu_insert({element}, {own}, int) __asm__(\"spu.insert\");\n\
         __SPU_WITH_SCALAR {own} spu_insert(__SPU_SCALAR({element}) __0, {own} __1, int __2) \
         {{ return __spu_insert(({element})__0, __1, __2); }}\n"
    )
}

/// The forms whose first vector has this lane.
fn generic(lane: Lane) -> String {
    let mut text = String::new();
    // A comparison gives a vector of signed integers.
    let mask = [
        Parameter::Vector(Shape::Same),
        Parameter::Vector(Shape::Same),
        Parameter::Vector(Shape::Signed),
    ];
    let forms =
        FORMS.iter().filter(|form| form.1.contains(&lane)).map(|it| (it.0, it.2, it.3, it.4));
    let mut seen = FxHashSet::default();
    for (name, parameters, result, how) in
        forms.chain([("sel", &mask[..], Shape::Same, How::Plain(Opcode::Selb))])
    {
        let declare = |parameter: &Parameter| match *parameter {
            Parameter::Vector(shape) | Parameter::VectorOrScalar(shape) => vector(shape.of(lane)),
            Parameter::Count => "int".into(),
        };
        let mut types: Vec<_> = parameters.iter().map(declare).collect();
        if !seen.insert((name, types.clone())) {
            continue;
        }
        let result = vector(result.of(lane));
        let head = |types: &[String]| {
            let list: Vec<_> =
                (0..).zip(types).map(|(index, ty)| format!("{ty} __{index}")).collect();
            format!("{result} spu_{name}({})", list.join(", "))
        };
        text += &match (how, body(how, parameters)) {
            (How::Plain(opcode) | How::Scaled(opcode), _) => {
                format!("__SPU_GENERIC {} __asm__(\"spu.{}\");\n", head(&types), opcode.mnemonic())
            }
            (_, body) => format!("__SPU_FORM {} {{ return ({result})({body}); }}\n", head(&types)),
        };
        let scalar = parameters.iter().enumerate().find_map(|(index, parameter)| match parameter {
            Parameter::VectorOrScalar(shape) if !lane.is_float() => {
                Some((index, Type::of_lane(shape.of(lane))))
            }
            _ => None,
        });
        if let Some((index, ty)) = scalar {
            let mut arguments: Vec<_> =
                (0..types.len()).map(|index| format!("__{index}")).collect();
            (types[index], arguments[index]) =
                (format!("__SPU_SCALAR({ty})"), format!("spu_splats(({ty})__{index})"));
            text += &format!(
                "__SPU_WITH_SCALAR {} {{ return spu_{name}({}); }}\n",
                head(&types),
                arguments.join(", ")
            );
        }
    }
    text
}

/// What a form that is more than an instruction makes of its arguments, `__0` onwards.
fn body(how: How, parameters: &[Parameter]) -> String {
    let registers = |order: &[usize]| {
        order.iter().map(|index| format!("({QWORD})__{index}")).collect::<Vec<_>>().join(", ")
    };
    let is_equality = |op| op == Comparison::Eq;
    match how {
        How::Swapped(opcode) => {
            format!("si_{}({})", opcode.mnemonic(), registers(&[1, 0, 2][..parameters.len()]))
        }
        How::CountFrom(minuend, opcode) => {
            let count = match parameters[1] {
                Parameter::Count => format!("si_from_int({minuend} - __1)"),
                _ => format!("({QWORD})-__1"),
            };
            format!("si_{}({}, {count})", opcode.mnemonic(), registers(&[0]))
        }
        How::Estimate(opcode) => {
            format!("si_fi({0}, si_{1}({0}))", registers(&[0]), opcode.mnemonic())
        }
        How::Compare(op) | How::CompareMagnitudes(op) => {
            let operand = |index| match how {
                How::Compare(_) => format!("__{index}"),
                _ => format!(
                    "(__vector double)si_andc({}, ({QWORD})spu_splats(1ULL << 63))",
                    registers(&[index])
                ),
            };
            format!(
                "__SPU_COMPARE({}, {}, {})",
                operand(0),
                if is_equality(op) { "==" } else { ">" },
                operand(1)
            )
        }
        How::Plain(_) | How::Scaled(_) => String::new(),
    }
}
