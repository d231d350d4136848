//! PPU shims: flags that a fragment sets, and that the PPU turns into events.

use std::fmt;
use std::marker::PhantomData;

use spu_data::{Field, InvalidValue, SpuData, Type};
use spu_sim::Buffer;

/// A set of the variants of `E`, an enum in which each variant is one bit.
///
/// A fragment raises one with `jet->flags |= JetEvent_Crashed`. Afterwards
/// [`PackedArray::unpack_events`](crate::PackedArray::unpack_events) or
/// [`Pool::take_events`](crate::Pool::take_events) clears the flags and lists them as events.
///
/// ```
/// # use spu_data::SpuData;
/// # use spu_jobsys::Flags;
/// #[derive(SpuData, Clone, Copy, Debug, PartialEq)]
/// enum JetEvent {
///     Arrived = 1,
///     Crashed = 2,
/// }
///
/// let mut flags = Flags::NONE;
/// flags.raise(JetEvent::Crashed);
/// assert!(!flags.contains(JetEvent::Arrived));
/// assert_eq!(flags.iter().collect::<Vec<_>>(), [JetEvent::Crashed]);
/// ```
pub struct Flags<E> {
    bits: u64,
    event: PhantomData<fn() -> E>,
}

impl<E> Flags<E> {
    /// No flag is set.
    pub const NONE: Self = Flags { bits: 0, event: PhantomData };

    /// Whether no flag is set.
    pub fn is_empty(self) -> bool {
        self.bits == 0
    }
}

impl<E: SpuData> Flags<E> {
    /// Where an `E` starts in a big-endian `u64`.
    const START: usize = {
        assert!(E::SIZE <= 8, "flags are made of an enum");
        8 - E::SIZE
    };

    /// Sets one flag.
    pub fn raise(&mut self, event: E) {
        self.bits |= Self::bits_of(&event);
    }

    /// Whether one flag is set.
    pub fn contains(self, event: E) -> bool {
        self.bits & Self::bits_of(&event) != 0
    }

    /// The flags that are set, lowest bit first. A bit that is no variant is passed over.
    pub fn iter(self) -> impl Iterator<Item = E> {
        self.events().filter_map(Result::ok)
    }

    /// As [`Flags::iter`], with an error for a bit that is no variant.
    fn events(self) -> impl Iterator<Item = Result<E, InvalidValue>> {
        let used = u64::BITS - self.bits.leading_zeros();
        (0..used).map(move |bit| self.bits & 1 << bit).filter(|&flag| flag != 0).map(|flag| {
            let bytes = &flag.to_be_bytes()[Self::START..];
            E::check(bytes).map(|()| E::read(bytes))
        })
    }

    fn bits_of(event: &E) -> u64 {
        let mut bytes = [0; 8];
        event.write(&mut bytes[Self::START..]);
        u64::from_be_bytes(bytes)
    }
}

/// A fragment has set a bit that is no event. No flag has been cleared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("element {index} of `{buffer}` has the bit {:#x} set in `{field}`, which is no `{}`", invalid.value, invalid.type_name)]
#[non_exhaustive]
pub struct UnknownFlag {
    /// The name of the pool or packed array.
    pub buffer: String,
    /// The element.
    pub index: usize,
    /// The name of its flags.
    pub field: &'static str,
    invalid: InvalidValue,
}

/// Clears the flags of these elements and lists them, or changes nothing if one is not valid.
pub(crate) fn take<T: SpuData, E: SpuData>(
    buffer: &mut Buffer<T>,
    indices: impl Iterator<Item = usize>,
    flags: Field<T, Flags<E>>,
) -> Result<Vec<(usize, E)>, UnknownFlag> {
    let mut events = Vec::new();
    for index in indices {
        let raised = buffer.field(index, flags);
        if raised == Flags::NONE {
            continue;
        }
        for event in raised.events() {
            let unknown = |invalid| UnknownFlag {
                buffer: buffer.name().into(),
                index,
                field: flags.name(),
                invalid,
            };
            events.push((index, event.map_err(unknown)?));
        }
    }
    for &(index, _) in events.iter() {
        buffer.set_field(index, flags, &Flags::NONE);
    }
    Ok(events)
}

impl<E: SpuData> SpuData for Flags<E> {
    const SIZE: usize = E::SIZE;
    const ALIGN: usize = E::ALIGN;
    const CAN_BE_INVALID: bool = true;

    fn read(bytes: &[u8]) -> Self {
        let mut bits = [0; 8];
        bits[Self::START..].copy_from_slice(&bytes[..E::SIZE]);
        Flags { bits: u64::from_be_bytes(bits), event: PhantomData }
    }

    fn write(&self, bytes: &mut [u8]) {
        bytes[..E::SIZE].copy_from_slice(&self.bits.to_be_bytes()[Self::START..]);
    }

    fn check(bytes: &[u8]) -> Result<(), InvalidValue> {
        Self::read(bytes).events().try_for_each(|event| event.map(drop))
    }

    fn describe() -> Type {
        // It holds any bits. One that is no variant is an `UnknownFlag` when the events are taken.
        E::describe().with_any_bits()
    }
}

// Deriving these would ask the same of `E`.

impl<E> Clone for Flags<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Flags<E> {}

impl<E> Default for Flags<E> {
    fn default() -> Self {
        Flags::NONE
    }
}

impl<E> PartialEq for Flags<E> {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl<E> Eq for Flags<E> {}

impl<E> fmt::Debug for Flags<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flags({:#b})", self.bits)
    }
}
