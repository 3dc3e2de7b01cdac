//! Weights as small multiples of one step, in under half the room: `#[serde(with = "fixed_point")]`. Others are packed whole.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{deflated, packed};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    Whole(#[serde(with = "packed")] Vec<f32>),
    Multiples {
        step: f32,
        #[serde(with = "deflated")]
        multiples: Vec<i16>,
    },
}

/// A power of two, so that its multiples are exact.
fn step_of(values: &[f32]) -> f32 {
    let largest = values.iter().fold(1e-20, |largest: f32, value| largest.max(value.abs()));
    f32::from_bits(largest.to_bits() >> 23 << 23) / 2048.0
}

/// Moves each value by at most 2⁻¹¹ of the largest, to where it can be saved in 13 bits.
pub(crate) fn round(values: &mut [f32]) {
    let step = step_of(values);
    values.iter_mut().for_each(|value| *value = (*value / step).round().clamp(-4095.0, 4095.0) * step + 0.0);
}

pub(crate) fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
    let step = step_of(values);
    let multiples: Vec<i16> = values.iter().map(|value| (value / step) as i16).collect();
    match values.iter().zip(&multiples).all(|(&value, &multiple)| value == f32::from(multiple) * step) {
        true => Saved::Multiples { step, multiples },
        false => Saved::Whole(values.to_vec()),
    }
    .serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
    Ok(match Saved::deserialize(deserializer)? {
        Saved::Whole(values) => values,
        Saved::Multiples { step, multiples } => {
            multiples.into_iter().map(|multiple| f32::from(multiple) * step).collect()
        }
    })
}
