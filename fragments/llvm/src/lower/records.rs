//! Finds which structs C++ returns as C does. The IR does not tell, but the debug information does: Clang
//! names an LLVM type after its struct.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::syntax::{Module, Node, Type, text_of};

/// By qualified name, whether each struct of a C++ module is copied as plain bytes.
pub struct Records(Option<FxHashMap<String, bool>>);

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

fn is_local<'a>(source: &Module<'a>, node: &Node<'a>) -> bool {
    let scopes = std::iter::successors(source.child(node, "scope"), |it| source.child(it, "scope"));
    scopes.take(DEEPEST).any(|scope| scope.kind == "DISubprogram")
}

impl Records {
    pub fn new(source: &Module) -> Self {
        let is_cxx = |unit: &Rc<Node>| {
            ["language", "sourceLanguageName"]
                .iter()
                .any(|it| unit.word(it).contains("_C_plus_plus"))
        };
        if !source.nodes_like("!DICompileUnit(").iter().any(is_cxx) {
            return Records(None);
        }
        let is_record = |it: &Rc<Node>| {
            let tags = ["DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"];
            tags.contains(&it.word("tag")) && !it.has_flag("DIFlagFwdDecl")
        };
        let tagged = source.nodes_like("!DICompositeType(").into_iter().filter(is_record);
        let typedefs = source
            .nodes_like("!DIDerivedType(tag: DW_TAG_typedef")
            .into_iter()
            .filter_map(|typedef| {
                let record = source.child(&typedef, "baseType").filter(is_record)?;
                record.word("name").is_empty().then_some((typedef, record))
            });
        let mut by_name = FxHashMap::default();
        for (named, record) in tagged.map(|it| (it.clone(), it)).chain(typedefs) {
            let is_plain = record.has_flag("DIFlagTypePassByValue");
            // Every file must come to the same answer, and one that only passes on a template's or a
            // function's own struct may not describe it. A local one may share its name with a global one.
            let name = qualified_name(source, &named).filter(|name| !name.contains('<'));
            if let Some(name) = name.filter(|_| !is_plain || !is_local(source, &named)) {
                *by_name.entry(name).or_insert(true) &= is_plain;
            }
        }
        Records(Some(by_name))
    }

    /// Whether a result of this type travels in registers. Another class is built in its place, since its
    /// constructor may keep its address.
    pub fn returns_in_registers(&self, ty: &Type) -> bool {
        match (&self.0, ty) {
            (Some(by_name), Type::Struct(ty)) if let Some(name) = ty.name.split('.').nth(1) => {
                by_name.get(&text_of(name)) == Some(&true)
            }
            _ => true,
        }
    }
}
