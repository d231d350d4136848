//! Places in main memory, which `__ea` pointers lead to. They are reached through libgcc's cache.

use spu_codegen::ir::{Callee, Emit, Memory, Origin, Parameter, Scalar, Value};

use super::function::Function;
use crate::types::{QUADWORD, Type};

impl<'a> Function<'a, '_, '_> {
    /// Calls a routine of `cache.c` that takes words and gives a pointer.
    fn cache_routine(&mut self, name: &'static str, arguments: &[Value]) -> Value {
        let word = Parameter::Scalar(Scalar::U32);
        let arguments: Vec<_> = arguments.iter().map(|&argument| (word, argument)).collect();
        let callee = Callee::Direct(self.unit.routine(name));
        let result = self.builder.call(callee, &arguments, Some(word));
        let result = result.unwrap_or_else(|| self.builder.undefined());
        self.builder.claim(result, Origin::Pointer)
    }

    /// Whether so many bytes there are sure to lie within one line of the cache.
    fn is_in_one_line(far: Memory, bytes: u32) -> bool {
        bytes <= far.align.min(QUADWORD)
    }

    /// Memory in the local store that has what `far` has, until the cache is next used.
    pub fn fetch(&mut self, ty: Type<'a>, far: Memory, bytes: u32) -> Memory {
        if Self::is_in_one_line(far, bytes) && !ty.is_aggregate() {
            return Memory { address: self.cache_routine("__cache_fetch", &[far.address]), ..far };
        }
        let slot = self.builder.new_slot(bytes, ty.align());
        let (copy, bytes) = (self.builder.slot_address(slot), self.builder.word(bytes));
        self.cache_routine("__cache_read", &[copy, far.address, bytes]);
        Memory::new(copy, ty.align())
    }

    /// Lets `change` write to a copy of so many bytes at `far`, and has that reach main memory.
    pub fn change_far<T>(
        &mut self,
        ty: Type<'a>,
        far: Memory,
        bytes: u32,
        change: impl FnOnce(&mut Self, Memory) -> T,
    ) -> T {
        let count = self.builder.word(bytes);
        if Self::is_in_one_line(far, bytes) && !ty.is_aggregate() {
            let address = self.cache_routine("__cache_fetch_dirty", &[far.address, count]);
            return change(self, Memory { address, ..far });
        }
        let copy = if ty.is_aggregate() { self.temporary(ty) } else { self.fetch(ty, far, bytes) };
        let result = change(self, copy);
        self.cache_routine("__cache_write", &[far.address, copy.address, count]);
        result
    }
}
