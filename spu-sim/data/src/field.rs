//! Typed positions of fields within structs.

use std::fmt;
use std::marker::PhantomData;

use crate::SpuData;

/// A field of type `F` within the struct `S`, such as `Truck::SPEED`.
pub struct Field<S, F> {
    name: &'static str,
    offset: usize,
    types: PhantomData<fn(S) -> F>,
}

impl<S, F> Field<S, F> {
    pub(crate) const fn new(name: &'static str, offset: usize) -> Self {
        Self { name, offset, types: PhantomData }
    }

    /// Bytes from the start of `S` in the SPU's layout.
    pub const fn offset(self) -> usize {
        self.offset
    }

    /// The field's name in C. After [`then`](Self::then), that of the innermost field.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// The field `inner` of this field: `Truck::ENGINE.then(Engine::HEAT)`.
    pub const fn then<G>(self, inner: Field<F, G>) -> Field<S, G> {
        Field::new(inner.name, self.offset + inner.offset)
    }
}

impl<S, T: SpuData, const N: usize> Field<S, [T; N]> {
    /// One element of an array field.
    ///
    /// # Panics
    /// If `index` is outside the array.
    pub const fn at(self, index: usize) -> Field<S, T> {
        assert!(index < N, "the index is outside the array field");
        Field::new(self.name, self.offset + index * T::SIZE)
    }
}

impl<S, F> Clone for Field<S, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, F> Copy for Field<S, F> {}

impl<S, F> fmt::Debug for Field<S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("name", &self.name).field("offset", &self.offset).finish()
    }
}
