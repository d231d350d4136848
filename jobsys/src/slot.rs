//! The named places that an update type or an SPU API declares.

use std::any::TypeId;

use spu_data::{SpuData, Type, ValueCheck};

use crate::update_type::Access;

/// A named place for data of one type.
#[derive(Clone)]
pub(crate) struct Slot {
    pub name: String,
    pub id: TypeId,
    pub ty: Type,
    pub check: &'static ValueCheck,
    /// If that data only says where other values are, those.
    pub contents: Option<Contents>,
}

#[derive(Clone)]
pub(crate) struct Contents {
    pub container: Container,
    pub ty: Type,
    pub check: &'static ValueCheck,
}

/// A list is a stream, and the others are common blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Pool,
    Table,
    LargeTable,
    Atomics,
    Worklist,
    List(Access),
}

impl Slot {
    pub fn of<T: SpuData>(name: &str) -> Slot {
        let check = ValueCheck::of::<T>();
        Slot { name: name.into(), id: TypeId::of::<T>(), ty: T::describe(), check, contents: None }
    }

    pub fn holding<T: SpuData>(self, container: Container) -> Slot {
        let contents = Contents { container, ty: T::describe(), check: ValueCheck::of::<T>() };
        Slot { contents: Some(contents), ..self }
    }

    pub fn container(&self) -> Option<Container> {
        self.contents.as_ref().map(|contents| contents.container)
    }

    /// The type of the values that a fragment works on.
    pub fn value_type(&self) -> &Type {
        self.contents.as_ref().map_or(&self.ty, |contents| &contents.ty)
    }

    /// If it is a list, the type of its items and what the fragment does with them.
    pub fn list(&self) -> Option<(&Type, Access)> {
        match self.container()? {
            Container::List(access) => Some((self.value_type(), access)),
            _ => None,
        }
    }

    /// Fragment files keep this, so it tells apart whatever compiled code does.
    pub fn type_name(&self) -> String {
        let name = self.value_type().name();
        match self.container() {
            None => name.into(),
            Some(Container::Pool) => format!("AtomicPool<{name}>"),
            Some(Container::Table) => format!("Table<{name}>"),
            Some(Container::LargeTable) => format!("LargeTable<{name}>"),
            Some(Container::Atomics) => format!("Atomics<{name}>"),
            Some(Container::Worklist) => format!("Worklist<{name}>"),
            Some(Container::List(_)) => format!("List<{name}>"),
        }
    }

    /// What messages call it, if it is not a stream: "table `kinds`", say.
    pub fn title(&self) -> String {
        let noun = match self.container() {
            Some(Container::Table | Container::LargeTable) => "table",
            Some(Container::Atomics) => "atomics",
            Some(Container::Worklist) => "worklist",
            _ => "common block",
        };
        format!("{noun} `{}`", self.name)
    }
}
