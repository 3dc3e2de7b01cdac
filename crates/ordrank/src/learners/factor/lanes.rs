//! Vectors in lines of eight numbers, which is what one AVX2 register holds.

pub(super) const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Line(pub [f32; LANES]);

impl Line {
    #[inline(always)]
    pub fn of(lane: impl Fn(usize) -> f32) -> Self {
        let mut line = Self::default();
        for at in 0..LANES {
            line.0[at] = lane(at);
        }
        line
    }
}

/// The lines that hold this many numbers.
pub(super) fn lines(numbers: usize) -> usize {
    numbers.div_ceil(LANES)
}

pub(super) fn values(lines: &[Line]) -> &[f32] {
    // SAFETY: a line is its floats and nothing else.
    unsafe { std::slice::from_raw_parts(lines.as_ptr().cast(), lines.len() * LANES) }
}

pub(super) fn values_mut(lines: &mut [Line]) -> &mut [f32] {
    // SAFETY: as in `values`.
    unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), lines.len() * LANES) }
}

#[inline]
pub(super) fn fill(lines: &mut [Line], values: impl Iterator<Item = f32>) {
    values_mut(lines).iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
}
