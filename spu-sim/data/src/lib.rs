//! Structs declared once for Rust, C and SPU assembly.
//!
//! Main memory is big-endian and laid out by the SPU's C ABI. [`SpuData`] converts between those
//! bytes and ordinary Rust values, and [`Declarations`] writes the matching C header and assembly
//! symbols.
//!
//! ```
//! use spu_data::{Declarations, Ea, SpuData, glam::Vec3A};
//!
//! #[derive(SpuData, Debug, PartialEq)]
//! struct Truck {
//!     position: Vec3A,
//!     /// Metres a second.
//!     speed: f32,
//!     towing: Ea<Truck>,
//! }
//!
//! let truck = Truck { position: Vec3A::X, speed: 2.0, towing: Ea::NULL };
//! let mut bytes = [0; Truck::SIZE];
//! truck.write(&mut bytes);
//! assert_eq!(bytes[Truck::SPEED.offset()..][..4], [0x40, 0, 0, 0]);
//! assert_eq!(Truck::read(&bytes), truck);
//!
//! let header = Declarations::new().add::<Truck>().c_header()?;
//! assert!(header.contains("float speed;"));
//! # Ok::<(), spu_data::DeclarationError>(())
//! ```

#![forbid(unsafe_code)]

#[doc(hidden)]
#[path = "derive_support.rs"]
pub mod __derive;
mod address;
mod check;
mod declarations;
mod field;
mod invalid;
mod primitives;
mod types;
mod vectors;
mod word;

pub use address::{Ea, generation};
pub use check::{CheckedField, Flaw, ValueCheck};
pub use declarations::{DeclarationError, Declarations};
pub use field::Field;
pub use glam;
pub use invalid::InvalidValue;
/// | on | setting | effect |
/// | --- | --- | --- |
/// | a type, field or variant | `#[spu(name = "c_name")]` | its name in C and assembly |
/// | a struct or field | `#[spu(align = 16)]` | a stricter alignment; a struct's size grows to match |
/// | a field | `#[spu(any_bits)]` | nothing in it is a `bad-value` fault; an invalid enum reads as its first variant |
/// | an enum | `#[repr(u8)]` and the like | its size, which is otherwise that of `int` |
/// | a type | `#[spu(crate = "path")]` | where this crate is, if it is reached by a re-export |
///
/// Each field of a struct gets a [`Field`] constant: its name in capitals. A field called `size`
/// therefore hides the trait's `SIZE`, which is then written `<T as SpuData>::SIZE`.
///
/// The variant `Mode::Idle` is `Mode_Idle` in C and assembly. Names that C reserves are refused:
///
/// ```compile_fail
/// #[derive(spu_data::SpuData)]
/// struct Flight { long: f32 }
/// ```
pub use spu_derive::SpuData;
pub use types::{Kind, Member, Target, Type, Variant};
pub use word::Word;

/// A value that has a form in the SPU's memory: big-endian, laid out by the SPU's C ABI.
///
/// Every method uses the first [`SIZE`](Self::SIZE) bytes of its slice, and panics if the slice is
/// shorter. No content of those bytes makes it panic.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no layout in the SPU's memory",
    note = "use sized integers, floats, `bool`, arrays, glam vectors, `Word`, `Ea<T>`, or a type with `#[derive(SpuData)]`"
)]
pub trait SpuData: Sized + 'static {
    /// C's `sizeof`: a multiple of [`ALIGN`](Self::ALIGN).
    const SIZE: usize;
    /// C's `_Alignof`.
    const ALIGN: usize;
    /// Whether [`check`](Self::check) can fail, which is so when the type holds an enum.
    const CAN_BE_INVALID: bool = false;

    /// Decodes a value. A `bool` is true unless zero. An enum whose number names no variant reads
    /// as its first variant; [`check`](Self::check) finds those.
    fn read(bytes: &[u8]) -> Self;

    /// Encodes the value, with zeros for padding.
    fn write(&self, bytes: &mut [u8]);

    /// Finds the first enum in `bytes` whose number names no variant.
    fn check(_bytes: &[u8]) -> Result<(), InvalidValue> {
        Ok(())
    }

    /// The type as C sees it.
    fn describe() -> Type;
}
