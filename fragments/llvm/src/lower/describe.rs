//! Turns debug information into plain descriptions of files, types, globals and functions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spu_codegen::debug::{Definition, Encoding, Member, Type, TypeId};
use spu_codegen::ir::{Line, Symbol};

use super::Unit;
use super::records::qualified_name;
use crate::syntax::{Attributes, Node};

/// Of a chain of pointers, arrays and typedefs, only so many links are described.
const DEEPEST: u32 = 200;

#[derive(Default)]
pub struct Descriptions<'a> {
    /// By the numbers of their nodes. The toolchain's own files have no index.
    files: FxHashMap<Option<u32>, Option<u32>>,
    types: FxHashMap<u32, Option<TypeId>>,
    /// Records whose members are still to be described. Waiting breaks cycles and long chains.
    unfinished: Vec<(Rc<Node<'a>>, TypeId)>,
    /// The symbols of the functions that have been described.
    functions: FxHashSet<String>,
}

impl<'a> Unit<'a, '_> {
    /// The index of the user's file that a node is in.
    pub(super) fn file_of(&mut self, node: &Node<'a>) -> Option<u32> {
        let file = self.source.child(node, "file")?;
        let files = &mut self.module.files;
        *self.descriptions.files.entry(file.number).or_insert_with(|| {
            let folder = file.text("directory").filter(|it| it != ".").unwrap_or_default();
            let path = std::path::Path::new(&folder).join(file.text("filename")?);
            let name = (self.options.file_name)(&path.to_string_lossy())?;
            let index = files.iter().position(|known| *known == name).unwrap_or_else(|| {
                files.push(name);
                files.len() - 1
            });
            Some(index as u32)
        })
    }

    /// The user's line that declares something.
    pub(super) fn line_of(&mut self, node: &Node<'a>) -> Line {
        match (self.file_of(node), node.number("line")) {
            (Some(file), number @ 1..) => Line { file, number, scope: 0 },
            _ => Line::NONE,
        }
    }

    fn definition(&mut self, node: &Node<'a>, symbol: &str) -> Option<Definition> {
        let line = Some(self.line_of(node)).filter(|&line| line != Line::NONE)?;
        Some(Definition {
            name: qualified_name(self.source, node)?,
            symbol: symbol.into(),
            ty: self.type_of(node)?,
            external: node.word("isLocal") != "true" && !node.has_flag("DISPFlagLocalToUnit"),
            file: self.module.files[line.file as usize].clone(),
            line: line.number,
        })
    }

    /// Describes a global variable, and gives its name in the source.
    pub(super) fn describe_global(
        &mut self,
        symbol: Symbol,
        of: &Attributes<'a>,
    ) -> Option<String> {
        let expression = self.source.node(of.attached("dbg"))?;
        let variable = self.source.child(&expression, "var")?;
        self.line = self.line_of(&variable);
        let definition = self.definition(&variable, &self.module[symbol].name.clone());
        self.module.declarations.globals.extend(definition);
        qualified_name(self.source, &variable)
    }

    pub(super) fn describe_function(&mut self, subprogram: &Node<'a>, symbol: &str) {
        if self.descriptions.functions.insert(symbol.into()) {
            let definition = self.definition(subprogram, symbol);
            self.module.declarations.functions.extend(definition);
        }
    }

    /// The type of a variable or a function, with all that it leads to.
    pub(super) fn type_of(&mut self, node: &Node<'a>) -> Option<TypeId> {
        let ty = self.describe(self.source.child(node, "type"), 0);
        while let Some((record, id)) = self.descriptions.unfinished.pop() {
            let elements = self.source.children(&record, "elements");
            let described = elements.into_iter().filter_map(|it| self.member(it)).collect();
            if let Type::Record { members, .. } = &mut self.module.declarations.types[id.0] {
                *members = described;
            }
        }
        ty
    }

    fn add_type(&mut self, ty: Type) -> TypeId {
        self.module.declarations.types.push(ty);
        TypeId(self.module.declarations.types.len() - 1)
    }

    fn describe(&mut self, node: Option<Rc<Node<'a>>>, depth: u32) -> Option<TypeId> {
        let node = node.filter(|_| depth < DEEPEST)?;
        let number = node.number?;
        if let Some(&id) = self.descriptions.types.get(&number) {
            return id;
        }
        let id = self.describe_anew(node, depth + 1);
        self.descriptions.types.insert(number, id);
        id
    }

    fn describe_anew(&mut self, node: Rc<Node<'a>>, depth: u32) -> Option<TypeId> {
        let (name, size) = (node.text("name"), node.number("size") / 8);
        let base = self.describe(self.source.child(&node, "baseType"), depth);
        let tag = node.word("tag").trim_start_matches("DW_TAG_");
        let ty = match tag {
            _ if node.kind == "DISubroutineType" => self.function_type(&node, depth),
            "unspecified_type" => Type::Pointer(None),
            _ if node.kind == "DIBasicType" && size > 0 => {
                Type::Base { name: name?, size, encoding: encoding(node.word("encoding")) }
            }
            "pointer_type" | "reference_type" | "rvalue_reference_type" => Type::Pointer(base),
            "ptr_to_member_type" => {
                Type::Base { name: "member pointer".into(), size, encoding: Encoding::Unsigned }
            }
            "const_type" => Type::Const(base),
            "volatile_type" => Type::Volatile(base),
            "typedef" => Type::Typedef(name?, base),
            "array_type" => {
                let ranges = self.source.children(&node, "elements");
                let mut lengths = ranges.iter().rev().map(|it| it.word("count").parse().ok());
                if !node.has_flag("DIFlagVector") {
                    return Some(
                        lengths.fold(base?, |it, length| self.add_type(Type::Array(it, length))),
                    );
                }
                Type::Vector(base?, lengths.next()??)
            }
            "enumeration_type" => {
                let constants = self.source.children(&node, "elements");
                let constant = |it: &Rc<Node>| {
                    Some((it.text("name")?, it.word("value").parse::<i128>().ok()? as i64))
                };
                let values = constants.iter().filter_map(constant).collect();
                Type::Enum { name, underlying: base?, size, values }
            }
            // An `enum` of Rust's has its variants in a part of their own.
            "structure_type" | "class_type" | "union_type" | "variant_part" | "" => {
                let is_union = matches!(tag, "union_type" | "variant_part");
                let size = (!node.has_flag("DIFlagFwdDecl")).then_some(size);
                let id = self.add_type(Type::Record { name, is_union, size, members: Vec::new() });
                self.descriptions.unfinished.push((node, id));
                return Some(id);
            }
            _ => return base,
        };
        Some(self.add_type(ty))
    }

    fn function_type(&mut self, node: &Node<'a>, depth: u32) -> Type {
        let list = self.source.child(node, "types").unwrap_or_default();
        let types: Vec<_> =
            list.items().map(|it| self.describe(self.source.node(it), depth)).collect();
        let (result, parameters) = types.split_first().unwrap_or((&None, &[]));
        Type::Function {
            result: *result,
            parameters: parameters.iter().flatten().copied().collect(),
            variadic: parameters.last() == Some(&None),
        }
    }

    /// A field, or a base class as a field without a name.
    fn member(&mut self, node: Rc<Node<'a>>) -> Option<Member> {
        let has_no_place = node.has_flag("DIFlagStaticMember") || node.has_flag("DIFlagVirtual");
        let ty = match node.word("tag") {
            "DW_TAG_member" | "DW_TAG_inheritance" if !has_no_place => {
                self.source.child(&node, "baseType")
            }
            "DW_TAG_variant_part" => Some(node.clone()),
            _ => None,
        };
        Some(Member {
            name: node.text("name"),
            ty: self.describe(ty, 0)?,
            bit_offset: node.number("offset").into(),
            bit_width: node.has_flag("DIFlagBitField").then(|| node.number("size")),
        })
    }
}

fn encoding(name: &str) -> Encoding {
    match name.trim_start_matches("DW_ATE_") {
        "boolean" => Encoding::Boolean,
        "float" => Encoding::Float,
        "signed" | "signed_char" => Encoding::Signed,
        _ => Encoding::Unsigned,
    }
}
