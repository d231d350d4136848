//! Types as C declarations.

use std::fmt::{self, Formatter};

use super::symbol;
use crate::{Kind, Member, Type, Variant};

const INDENT: &str = "    ";

pub struct Header<'a>(pub &'a [Type]);

impl fmt::Display for Header<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "/* Generated from Rust types. */")?;
        for ty in self.0 {
            writeln!(f, "\n#ifndef SPU_TYPE_{0}\n#define SPU_TYPE_{0}", ty.name())?;
            write_comment(f, "", ty.doc())?;
            match ty.kind() {
                Kind::Enum { integer, variants } => write_enum(f, ty, integer, variants)?,
                Kind::Union(_) => write_record(f, "union", ty)?,
                _ => write_record(f, "struct", ty)?,
            }
            writeln!(f, "#endif")?;
            // Outside the guard, so that they also catch another header's type of the same name.
            write_assertions(f, ty)?;
        }
        Ok(())
    }
}

fn write_comment(f: &mut Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    if text.is_empty() {
        return Ok(());
    }
    let text = text.replace("*/", "* /").replace("/*", "/ *");
    writeln!(f, "{indent}/* {} */", text.replace('\n', &format!("\n{indent}   ")))
}

fn write_record(f: &mut Formatter<'_>, keyword: &str, ty: &Type) -> fmt::Result {
    writeln!(f, "typedef {keyword} {} {{", ty.name())?;
    for member in ty.fields() {
        write_member(f, member)?;
    }
    let natural = ty.fields().iter().map(|member| member.align).max().unwrap_or(1);
    writeln!(f, "}}{} {};", alignment(ty.align(), natural), ty.name())
}

fn write_member(f: &mut Formatter<'_>, member: &Member) -> fmt::Result {
    write_comment(f, INDENT, member.doc)?;
    let declaration = member.ty.c_declaration(member.name);
    write!(f, "{INDENT}{declaration}{};", alignment(member.align, member.ty.align()))?;
    if let Kind::Address(target) = member.ty.kind() {
        write!(f, " /* main-memory address of {} */", target.describe().name())?;
    }
    writeln!(f)
}

fn alignment(wanted: usize, natural: usize) -> String {
    if wanted > natural { format!(" __attribute__((aligned({wanted})))") } else { String::new() }
}

fn write_enum(
    f: &mut Formatter<'_>,
    ty: &Type,
    integer: &Type,
    variants: &[Variant],
) -> fmt::Result {
    writeln!(f, "typedef {};\nenum {{", integer.c_declaration(ty.name()))?;
    for variant in variants {
        write_comment(f, INDENT, variant.doc)?;
        let suffix = if variant.value > i64::from(i32::MAX) { "u" } else { "" };
        writeln!(f, "{INDENT}{} = {}{suffix},", symbol(ty, variant.name), variant.value)?;
    }
    writeln!(f, "}};")
}

fn write_assertions(f: &mut Formatter<'_>, ty: &Type) -> fmt::Result {
    let name = ty.name();
    let size = ty.size();
    writeln!(f, "_Static_assert(sizeof({name}) == {size}, \"{name} has another size in Rust\");")?;
    for Member { name: member, offset, .. } in ty.fields() {
        writeln!(
            f,
            "_Static_assert(__builtin_offsetof({name}, {member}) == {offset}, \
             \"{name}.{member} has another offset in Rust\");"
        )?;
    }
    Ok(())
}
