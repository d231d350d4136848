//! Turns the compiler's types into their plain descriptions.

use rustc_hash::FxHashMap;
use spu_codegen::debug::{Definition, Encoding, Member, Type, TypeId, Unit};
use spu_codegen::ir::{Module, Variable};
use spu_source::SourceMap;

use crate::tree::{Object, Storage};
use crate::types::{self, Int, Kind, Length, Record};

/// Tells the module of those of the objects, each with its symbol, and of the variables that have a
/// name in the user's source.
pub fn describe<'a>(
    module: &mut Module,
    objects: &[(&Object<'a>, String)],
    variables: &[&Object<'a>],
    map: &SourceMap,
) {
    let mut describer = Describer::default();
    for (object, symbol) in objects {
        let (Some(name), Some((file, line))) = (object.name, map.user_line(object.at.get())) else {
            continue;
        };
        let Some(ty) = describer.describe(object.ty()) else { continue };
        let Unit { functions, globals, .. } = &mut describer.unit;
        if object.ty().is_function() { functions } else { globals }.push(Definition {
            name: name.to_string(),
            symbol: symbol.clone(),
            ty,
            external: object.storage() == Storage::External,
            file: file.to_string(),
            line,
        });
    }
    module.variables = variables.iter().map(|object| describer.variable(object, map)).collect();
    while let Some((record, id)) = describer.unfinished.pop() {
        let described = describer.members(record);
        if let Type::Record { members, .. } = &mut describer.unit.types[id.0] {
            *members = described;
        }
    }
    module.declarations = describer.unit;
}

#[derive(Default)]
struct Describer<'a> {
    unit: Unit,
    by_value: FxHashMap<Type, TypeId>,
    /// Records, enumerations and typedefs, which have an identity.
    by_address: FxHashMap<*const (), TypeId>,
    /// Records whose members are still to be described. Waiting breaks cycles and long chains.
    unfinished: Vec<(&'a Record<'a>, TypeId)>,
}

impl<'a> Describer<'a> {
    fn add(&mut self, ty: Type) -> TypeId {
        self.unit.types.push(ty);
        TypeId(self.unit.types.len() - 1)
    }

    fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.by_value.get(&ty) {
            return id;
        }
        let id = self.add(ty.clone());
        self.by_value.insert(ty, id);
        id
    }

    fn once<T>(&mut self, key: &T, make: impl FnOnce(&mut Self) -> TypeId) -> TypeId {
        let key = std::ptr::from_ref(key).cast();
        if let Some(&id) = self.by_address.get(&key) {
            return id;
        }
        let id = make(self);
        self.by_address.insert(key, id);
        id
    }

    fn describe(&mut self, ty: types::Type<'a>) -> Option<TypeId> {
        let mut id = match ty.typedef {
            Some(typedef) => Some(self.once(typedef, |this| {
                let target = this.describe(types::Type { typedef: None, ..typedef.ty });
                this.add(Type::Typedef(typedef.name.to_string(), target))
            })),
            None => self.unqualified(ty),
        };
        if ty.qualifiers.volatile && !ty.is_array() {
            id = Some(self.intern(Type::Volatile(id)));
        }
        if ty.qualifiers.constant && !ty.is_array() {
            id = Some(self.intern(Type::Const(id)));
        }
        id
    }

    fn unqualified(&mut self, ty: types::Type<'a>) -> Option<TypeId> {
        let size = ty.size().unwrap_or(4);
        let base = |name: &str, encoding| Type::Base { name: name.to_owned(), size, encoding };
        let described = match ty.kind {
            Kind::Void => return None,
            Kind::Int(Int::Bool) => base("_Bool", Encoding::Boolean),
            Kind::Int(int) if int.is_signed() => base(int.spelling(), Encoding::Signed),
            Kind::Int(int) => base(int.spelling(), Encoding::Unsigned),
            Kind::Float(float) => base(float.spelling(), Encoding::Float),
            Kind::Vector(_) | Kind::Wide { .. } => {
                let lane = ty.as_quadword()?;
                Type::Vector(self.describe(types::Type::of_lane(lane))?, lane.per_vector())
            }
            Kind::Pointer(target) => Type::Pointer(self.describe(*target)),
            Kind::Array(array) => {
                let length =
                    if let Length::Fixed(length) = array.length { Some(length) } else { None };
                Type::Array(self.describe(array.element)?, length)
            }
            Kind::Function(signature) => Type::Function {
                result: self.describe(signature.result),
                parameters: signature
                    .parameters
                    .iter()
                    .filter_map(|&ty| self.describe(ty))
                    .collect(),
                variadic: signature.variadic,
            },
            Kind::Enum(enumeration) => {
                let underlying = self.describe(ty.as_int()?.into())?;
                let values =
                    enumeration.values.get().iter().map(|(name, value)| (name.to_string(), *value));
                let name = enumeration.tag.map(|tag| tag.to_string());
                return Some(self.once(enumeration, |this| {
                    this.add(Type::Enum { name, underlying, size, values: values.collect() })
                }));
            }
            Kind::Record(record) => {
                return Some(self.once(record, |this| {
                    let (name, is_union) = (record.tag.map(|tag| tag.to_string()), record.is_union);
                    let id = this.add(Type::Record {
                        name,
                        is_union,
                        size: ty.size(),
                        members: Vec::new(),
                    });
                    this.unfinished.push((record, id));
                    id
                }));
            }
        };
        Some(self.intern(described))
    }

    fn variable(&mut self, object: &Object<'a>, map: &SourceMap) -> Option<Variable> {
        let (_, line) = map.user_line(map.outermost_call(object.at.get()))?;
        Some(Variable { name: object.name?.to_string(), ty: self.describe(object.ty())?, line })
    }

    fn members(&mut self, record: &Record<'a>) -> Vec<Member> {
        let describe = |member: &types::Member<'a>| {
            Some(Member {
                name: member.name.map(|name| name.to_string()),
                ty: self.describe(member.ty)?,
                bit_offset: member.first_bit(),
                bit_width: member.bit_field.map(|field| field.width),
            })
        };
        record.members().iter().filter_map(describe).collect()
    }
}
