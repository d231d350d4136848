//! What the debug information knows of a struct and its LLVM type does not. Clang names the type after
//! the struct, and describes every struct that is not a template's.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::syntax::{Module, Node, Struct, Type, text_of};

pub struct Records<'a> {
    pub is_cxx: bool,
    /// By qualified name.
    by_name: FxHashMap<String, Rc<Node<'a>>>,
}

/// How deeply namespaces and classes are followed.
const DEEPEST: usize = 100;

/// A name with those of the namespaces and classes around it, as far out as a function.
pub fn qualified_name<'a>(source: &Module<'a>, node: &Node<'a>) -> Option<String> {
    let mut name = node.text("name")?;
    let scopes = std::iter::successors(source.child(node, "scope"), |it| source.child(it, "scope"));
    let is_named = |it: &Rc<Node>| matches!(it.kind, "DINamespace" | "DICompositeType");
    for scope in scopes.take(DEEPEST).take_while(is_named) {
        let own = scope.text("name").unwrap_or_else(|| "(anonymous namespace)".into());
        name = format!("{own}::{name}");
    }
    Some(name)
}

impl<'a> Records<'a> {
    pub fn new(source: &Module<'a>) -> Self {
        let units = source.nodes_like("!DICompileUnit(");
        let is_in = |language: &str| {
            let names =
                units.iter().flat_map(|it| [it.word("language"), it.word("sourceLanguageName")]);
            names.into_iter().any(|name| name.contains(language))
        };
        let mut records = Records { is_cxx: is_in("_C_plus_plus"), by_name: FxHashMap::default() };
        if is_in("Rust") {
            return records;
        }
        let is_record = |it: &Rc<Node>| {
            let tags = ["DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"];
            tags.contains(&it.word("tag")) && !it.has_flag("DIFlagFwdDecl")
        };
        for record in source.nodes_like("!DICompositeType(").into_iter().filter(is_record) {
            records.add(qualified_name(source, &record), record);
        }
        for typedef in source.nodes_like("!DIDerivedType(tag: DW_TAG_typedef") {
            let record = source.child(&typedef, "baseType").filter(is_record);
            if let Some(record) = record.filter(|it| it.word("name").is_empty()) {
                records.add(qualified_name(source, &typedef), record);
            }
        }
        records
    }

    /// Functions may have local structs of one name. Then only what is safe for all of them is kept.
    fn add(&mut self, name: Option<String>, record: Rc<Node<'a>>) {
        let Some(name) = name else { return };
        let safe = |known: &mut Rc<Node<'a>>| {
            if !record.has_flag("DIFlagTypePassByValue") {
                *known = record.clone();
            }
        };
        self.by_name.entry(name).and_modify(safe).or_insert_with(|| record.clone());
    }

    fn find(&self, ty: &Struct) -> Option<&Rc<Node<'a>>> {
        let name = text_of(ty.name.split('.').nth(1)?);
        self.by_name.get(&name)
    }

    /// Whether a result of this type travels in registers, as C's do. Another C++ class is built in its
    /// place, since its constructor may keep its address.
    pub fn returns_in_registers(&self, ty: &Type) -> bool {
        match ty {
            Type::Struct(ty) if self.is_cxx && !ty.name.is_empty() => {
                self.find(ty).is_some_and(|it| it.has_flag("DIFlagTypePassByValue"))
            }
            _ => true,
        }
    }

    /// If a struct is aligned to a quadword, the least alignment of an access that can rely on that. The
    /// LLVM type of a packed struct may look aligned, and only its accesses tell.
    pub fn quadword_evidence(&self, source: &Module<'a>, ty: &Type) -> Option<u32> {
        let Type::Struct(fields) = ty else { return None };
        let record = self.find(fields).filter(|it| it.number("size") / 8 == ty.size());
        let is_unique = fields.name.split('.').count() == 2;
        let stated =
            record.filter(|_| is_unique).map_or(0, |record| match record.number("align") {
                0 => source
                    .children(record, "elements")
                    .iter()
                    .map(|it| it.number("align"))
                    .max()
                    .unwrap_or(0),
                align => align,
            });
        match stated {
            _ if !ty.size().is_multiple_of(16) => None,
            128.. => Some(1),
            0 if ty.align() >= 16 => Some(2),
            _ => None,
        }
    }
}
