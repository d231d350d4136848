//! What the derive's generated code calls. Not part of the public API.

use std::ops::Range;

use crate::{Field, InvalidValue, Kind, Member, Type, Variant};

/// Where the C ABI puts the `N` members of a struct.
pub struct Layout<const N: usize> {
    pub size: usize,
    pub align: usize,
    offsets: [usize; N],
    sizes: [usize; N],
    aligns: [usize; N],
}

impl<const N: usize> Layout<N> {
    pub const fn new(sizes: [usize; N], aligns: [usize; N], mut align: usize) -> Self {
        let mut offsets = [0; N];
        let mut end: usize = 0;
        let mut index = 0;
        while index < N {
            offsets[index] = end.next_multiple_of(aligns[index]);
            end = offsets[index] + sizes[index];
            align = max(align, aligns[index]);
            index += 1;
        }
        Self { size: end.next_multiple_of(align), align, offsets, sizes, aligns }
    }

    pub const fn offset(&self, index: usize) -> usize {
        self.offsets[index]
    }

    pub const fn padding_after(&self, index: usize) -> Range<usize> {
        let next = if index + 1 < N { self.offsets[index + 1] } else { self.size };
        self.offsets[index] + self.sizes[index]..next
    }
}

pub const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

pub const fn field<S, F>(name: &'static str, offset: usize) -> Field<S, F> {
    Field::new(name, offset)
}

#[inline]
pub fn in_field(checked: Result<(), InvalidValue>, name: &str) -> Result<(), InvalidValue> {
    checked.map_err(|invalid| invalid.inside(name))
}

#[inline]
pub fn check_enum(type_name: &'static str, value: i64, valid: &[i64]) -> Result<(), InvalidValue> {
    if valid.contains(&value) {
        Ok(())
    } else {
        Err(InvalidValue { field: String::new(), type_name, value })
    }
}

/// Each member is its name, its doc comment and its type.
pub fn struct_type<const N: usize>(
    name: &str,
    doc: &'static str,
    layout: &Layout<N>,
    members: [(&'static str, &'static str, Type); N],
) -> Type {
    let members = members.into_iter().enumerate().map(|(index, (name, doc, ty))| Member {
        name,
        doc,
        offset: layout.offsets[index],
        align: layout.aligns[index],
        ty,
    });
    Type::new(name, layout.size, layout.align, Kind::Struct(members.collect())).with_doc(doc)
}

/// Each variant is its name, its doc comment and its number.
pub fn enum_type(
    name: &str,
    doc: &'static str,
    integer: Type,
    variants: &[(&'static str, &'static str, i64)],
) -> Type {
    let variants =
        variants.iter().map(|&(name, doc, value)| Variant { name, doc, value }).collect();
    let (size, align) = (integer.size(), integer.align());
    Type::new(name, size, align, Kind::Enum { integer: Box::new(integer), variants }).with_doc(doc)
}
