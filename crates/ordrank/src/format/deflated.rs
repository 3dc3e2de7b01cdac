//! Arrays whose high bytes repeat, compressed: `#[serde(with = "deflated")]`. It also reads those that are only packed.
//!
//! The first bytes of all the numbers come first, then the second ones, and so on, which gives deflate runs to find.

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::packed::{self, Packable};

/// A quick level, since most of the bytes are noise in which a longer search finds no runs.
const LEVEL: u8 = 3;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    Packed(#[serde(with = "packed")] Vec<u8>),
    Deflated {
        /// The bytes of one number.
        width: usize,
        #[serde(with = "packed")]
        deflated: Vec<u8>,
    },
}

pub(crate) fn serialize<T: Packable, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    let (bytes, width) = (packed::bytes_of(values), size_of::<T>());
    let deflated = compress_to_vec_zlib(&transposed(&bytes, width), LEVEL);
    if deflated.len() < bytes.len() { Saved::Deflated { width, deflated } } else { Saved::Packed(bytes) }
        .serialize(serializer)
}

pub(crate) fn deserialize<'de, T: Packable, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let bytes = match Saved::deserialize(deserializer)? {
        Saved::Packed(bytes) => Some(bytes),
        Saved::Deflated { width, deflated } => decompress_to_vec_zlib(&deflated)
            .ok()
            .filter(|planes| width == size_of::<T>() && planes.len().is_multiple_of(width))
            .map(|planes| transposed(&planes, planes.len() / width)),
    };
    bytes.and_then(|bytes| T::unpack(&bytes)).ok_or_else(|| D::Error::custom("an array is cut short"))
}

fn transposed(matrix: &[u8], columns: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(matrix.len());
    (0..columns).for_each(|column| out.extend(matrix.chunks_exact(columns).map(|row| row[column])));
    out
}

#[cfg(test)]
mod tests {
    use serde_json::{json, value};

    use super::*;

    #[test]
    fn arrays_come_back_bit_for_bit_and_shrink() {
        for length in [0, 1, 3, 5000] {
            let values: Vec<f32> = (0..length).map(|at| (at * at % 97) as f32).collect();
            let saved = serialize(&values, value::Serializer).unwrap();
            assert!(length < 5000 || saved.to_string().len() < length);
            assert_eq!(deserialize::<f32, _>(saved).unwrap(), values);
        }
    }

    #[test]
    fn it_reads_what_zlib_writes_and_refuses_another_width() {
        // Python's zlib.compress(bytes([1, 2, 3, 0, 0, 1])).
        let saved = json!({ "width": 2, "deflated": "eJxjZGJmYGAEAAAjAAg=" });
        assert_eq!(deserialize::<u16, _>(saved.clone()).unwrap(), [1, 2, 259]);
        assert!(deserialize::<u8, _>(saved).is_err());
    }
}
