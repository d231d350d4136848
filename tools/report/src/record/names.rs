//! The simulator's enums by their names in statistics, for `#[serde(with = ...)]`.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

/// A count for every class.
pub mod classes {
    use spu_sim::{CycleClass, Cycles};

    use super::{BTreeMap, Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(cycles: &Cycles, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(CycleClass::ALL.iter().map(|&class| (class.name(), cycles[class])))
    }

    /// A class that is newer than the file has no cycles.
    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Cycles, D::Error> {
        let by_name = BTreeMap::<String, u64>::deserialize(input)?;
        let mut cycles = Cycles::default();
        for &class in CycleClass::ALL {
            cycles[class] = by_name.get(class.name()).copied().unwrap_or(0);
        }
        Ok(cycles)
    }
}

/// Cycles for every cause.
pub mod causes {
    use spu_sim::profile::{Bound, Causes};

    use super::{BTreeMap, Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(causes: &Causes, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(Bound::ALL.iter().map(|&bound| (bound.name(), causes[bound])))
    }

    /// A cause that is newer than the file has no cycles.
    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Causes, D::Error> {
        let by_name = BTreeMap::<String, u64>::deserialize(input)?;
        let mut causes = Causes::default();
        for &bound in Bound::ALL {
            causes[bound] = by_name.get(bound.name()).copied().unwrap_or(0);
        }
        Ok(causes)
    }
}

/// One cause.
pub mod bound {
    use spu_sim::profile::Bound;

    use super::{Deserialize, Deserializer, Error, Serializer};

    pub fn serialize<S: Serializer>(bound: &Bound, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(bound.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Bound, D::Error> {
        let name = String::deserialize(input)?;
        let bound = Bound::ALL.iter().find(|bound| bound.name() == name);
        bound.copied().ok_or_else(|| D::Error::custom(format!("`{name}` is no verdict's cause")))
    }
}
