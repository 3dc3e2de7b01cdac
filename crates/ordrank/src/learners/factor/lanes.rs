//! Vectors in whole cache lines.

pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Line(pub [f32; LANES]);

/// The lines that hold this many numbers.
pub(super) fn lines(numbers: usize) -> usize {
    numbers.div_ceil(LANES)
}

pub(super) fn values(lines: &[Line]) -> impl Iterator<Item = f32> {
    lines.iter().flat_map(|line| line.0)
}

#[inline]
pub(super) fn fill(lines: &mut [Line], values: impl IntoIterator<Item = f32>) {
    lines.iter_mut().flat_map(|line| &mut line.0).zip(values).for_each(|(lane, value)| *lane = value);
}

/// Asks for lines that will soon be needed.
#[inline(always)]
pub(super) fn prefetch(lines: &[Line]) {
    #[cfg(target_arch = "x86_64")]
    for line in lines {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, and it changes no memory.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(line).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = lines;
}
