//! A set of types, written out for C or for assembly.

mod assembly;
mod header;

use std::collections::{HashSet, VecDeque};

use crate::{Kind, SpuData, Type, Variant};

/// Why a set of types cannot be declared together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeclarationError {
    /// Two different types have this name.
    #[error("two different types are called `{0}`; rename one with `#[spu(name = \"...\")]`")]
    DuplicateType(String),
    /// Two of the generated names are this one.
    #[error(
        "the generated name `{0}` would have two meanings; rename a type, field or variant with `#[spu(name = \"...\")]`"
    )]
    DuplicateSymbol(String),
}

/// The types that a fragment shares with Rust.
///
/// Adding a type also adds the types of its fields, and those that its addresses point to.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    roots: Vec<Type>,
}

impl Declarations {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `T`. Adding a type twice does no harm.
    pub fn add<T: SpuData>(&mut self) -> &mut Self {
        self.add_type(T::describe())
    }

    /// Adds a type by its description.
    pub fn add_type(&mut self, ty: Type) -> &mut Self {
        self.roots.push(ty);
        self
    }

    /// A C header with a `typedef` for each type, and assertions of its layout. It includes no
    /// other header, and headers that share types can be included together.
    pub fn c_header(&self) -> Result<String, DeclarationError> {
        let types = self.types()?;
        let names = types.iter().flat_map(|ty| {
            let constants = variants(ty).iter().map(|variant| symbol(ty, variant.name));
            constants.chain([ty.name().to_owned()])
        });
        refuse_duplicates(names)?;
        Ok(header::Header(&types).to_string())
    }

    /// `.equ` lines for each size (`Truck_SIZE`), alignment (`Truck_ALIGN`), field offset
    /// (`Truck_speed`) and enum value (`Mode_Idle`).
    pub fn assembly(&self) -> Result<String, DeclarationError> {
        let types = self.types()?;
        refuse_duplicates(types.iter().flat_map(assembly::symbols).map(|(name, _)| name))?;
        Ok(assembly::Symbols(&types).to_string())
    }

    /// The structs, unions and enums, each after those it contains.
    pub fn types(&self) -> Result<Vec<Type>, DeclarationError> {
        let mut ordered = Vec::new();
        let mut waiting = VecDeque::from(self.roots.clone());
        while let Some(ty) = waiting.pop_front() {
            collect(&ty, &mut ordered, &mut waiting)?;
        }
        Ok(ordered)
    }
}

fn collect(
    ty: &Type,
    ordered: &mut Vec<Type>,
    waiting: &mut VecDeque<Type>,
) -> Result<(), DeclarationError> {
    match ty.kind() {
        // That is a property of one field, and C knows nothing of it.
        _ if ty.any_bits => {
            let mut plain = ty.clone();
            plain.any_bits = false;
            collect(&plain, ordered, waiting)?;
        }
        Kind::Scalar | Kind::Vector => {}
        // The target may contain the struct that points to it, so it has to come later.
        Kind::Address(target) => waiting.push_back(target.describe()),
        Kind::Array { element, .. } => collect(element, ordered, waiting)?,
        Kind::Struct(_) | Kind::Union(_) | Kind::Enum { .. } if ordered.contains(ty) => {}
        Kind::Struct(_) | Kind::Union(_) | Kind::Enum { .. } => {
            for member in ty.fields() {
                collect(&member.ty, ordered, waiting)?;
            }
            if ordered.iter().any(|other| other.name() == ty.name()) {
                return Err(DeclarationError::DuplicateType(ty.name().to_owned()));
            }
            ordered.push(ty.clone());
        }
    }
    Ok(())
}

fn refuse_duplicates(mut names: impl Iterator<Item = String>) -> Result<(), DeclarationError> {
    let mut seen = HashSet::new();
    match names.find(|name| !seen.insert(name.clone())) {
        Some(name) => Err(DeclarationError::DuplicateSymbol(name)),
        None => Ok(()),
    }
}

fn variants(ty: &Type) -> &[Variant] {
    match ty.kind() {
        Kind::Enum { variants, .. } => variants,
        _ => &[],
    }
}

fn symbol(ty: &Type, part: &str) -> String {
    format!("{}_{part}", ty.name())
}
