//! Small functions of numbers.

#[inline]
pub(crate) fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// ln(1 + eˣ), without overflow.
#[inline]
pub(crate) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// `count` rising positions below `total`, one from each of `count` equal stretches.
/// The place within a stretch varies, so that a table with a period cannot fall in step with it.
pub(crate) fn spread(count: usize, total: usize) -> impl Iterator<Item = usize> + Clone {
    let start = move |stretch: usize| (stretch as u64 * total as u64 / count as u64) as usize;
    let scramble = |stretch: usize| ((stretch as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) as usize;
    (0..count).map(move |stretch| start(stretch) + scramble(stretch) % (start(stretch + 1) - start(stretch)))
}

/// A number t with `low` ≤ t < `high`: halfway, where there is room.
pub(crate) fn between(low: f64, high: f64) -> f64 {
    Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low)
}

/// An integer that rises with `value`, by which numbers sort fastest.
#[inline]
pub(crate) fn sort_key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}
