//! Whole numbers that are mostly small, as base64 of their LEB128 bytes: `#[serde(with = "varints")]`.

use serde::{Deserializer, Serializer, de, ser};

use super::packed;

pub(crate) fn serialize<S: Serializer>(values: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::with_capacity(values.len());
    let encode = |&value: &u32| prost::encode_length_delimiter(value as usize, &mut bytes);
    values.iter().try_for_each(encode).map_err(ser::Error::custom)?;
    packed::serialize(&bytes, serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
    let bytes: Vec<u8> = packed::deserialize(deserializer)?;
    let mut rest = &bytes[..];
    let decode = || (!rest.is_empty()).then(|| u32::try_from(prost::decode_length_delimiter(&mut rest).ok()?).ok());
    std::iter::from_fn(decode).collect::<Option<_>>().ok_or_else(|| de::Error::custom("an array has a broken number"))
}
