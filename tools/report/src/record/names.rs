//! The simulator's enums by their names in statistics, for `#[serde(with = ...)]`.

use std::collections::BTreeMap;
use std::ops::IndexMut;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use spu_sim::profile::{Bound, Causes};
use spu_sim::{CycleClass, Cycles};

/// Cycles for each value of an enum.
pub trait Tally: Default + IndexMut<Self::Key, Output = u64> {
    type Key: Copy;

    /// Every value, with its name.
    fn keys() -> impl Iterator<Item = (Self::Key, &'static str)>;
}

impl Tally for Cycles {
    type Key = CycleClass;

    fn keys() -> impl Iterator<Item = (CycleClass, &'static str)> {
        CycleClass::ALL.iter().map(|&class| (class, class.name()))
    }
}

impl Tally for Causes {
    type Key = Bound;

    fn keys() -> impl Iterator<Item = (Bound, &'static str)> {
        Bound::ALL.iter().map(|&bound| (bound, bound.name()))
    }
}

/// The cycles of every class, or of every cause.
pub mod tally {
    use super::{BTreeMap, Deserialize, Deserializer, Serializer, Tally};

    pub fn serialize<T: Tally, S: Serializer>(tally: &T, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(T::keys().map(|(key, name)| (name, tally[key])))
    }

    /// A class or a cause that is newer than the file has no cycles.
    pub fn deserialize<'de, T: Tally, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
        let by_name = BTreeMap::<String, u64>::deserialize(input)?;
        let mut tally = T::default();
        for (key, name) in T::keys() {
            tally[key] = by_name.get(name).copied().unwrap_or(0);
        }
        Ok(tally)
    }
}

/// One cause.
pub mod bound {
    use super::{Bound, Deserialize, Deserializer, Error, Serializer};

    pub fn serialize<S: Serializer>(bound: &Bound, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(bound.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Bound, D::Error> {
        let name = String::deserialize(input)?;
        let bound = Bound::ALL.iter().find(|bound| bound.name() == name);
        bound.copied().ok_or_else(|| D::Error::custom(format!("`{name}` is no verdict's cause")))
    }
}
