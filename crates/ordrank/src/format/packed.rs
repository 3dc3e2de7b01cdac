//! Arrays of numbers as base64 of their little-endian bytes: `#[serde(with = "packed")]`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub(crate) trait Packable: Copy {
    fn pack(self, bytes: &mut Vec<u8>);
    /// `None` if the bytes do not divide into whole numbers.
    fn unpack(bytes: &[u8]) -> Option<Vec<Self>>;
}

macro_rules! packable {
    ($($number:ty),*) => {$(
        impl Packable for $number {
            fn pack(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn unpack(bytes: &[u8]) -> Option<Vec<Self>> {
                let (whole, rest) = bytes.as_chunks();
                rest.is_empty().then(|| whole.iter().copied().map(Self::from_le_bytes).collect())
            }
        }
    )*};
}
packable!(u8, u16, i16, u32, u64, f32, f64);

pub(super) fn bytes_of<T: Packable>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(values));
    values.iter().for_each(|value| value.pack(&mut bytes));
    bytes
}

pub(crate) fn serialize<T: Packable, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(bytes_of(values)))
}

pub(crate) fn deserialize<'de, T: Packable, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let bytes = STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    T::unpack(&bytes).ok_or_else(|| D::Error::custom("an array is cut short"))
}
