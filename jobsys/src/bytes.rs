//! Values as the SPUs see them.

use spu_data::SpuData;

/// A value's big-endian bytes.
pub(crate) fn bytes_of<T: SpuData>(value: &T) -> Vec<u8> {
    let mut bytes = vec![0; T::SIZE];
    value.write(&mut bytes);
    bytes
}
