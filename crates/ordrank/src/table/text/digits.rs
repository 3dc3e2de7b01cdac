//! Reads bare numbers with no branch on their sign or length, on which a general parser loses most of its time.
//!
//! These functions look beyond a cell, so they take the text around it. They may decline any cell, which is then
//! left to the general parser.

use std::ops::Range;

/// The value of a cell of up to eight digits without a leading zero, which no other such cell has.
#[inline(always)]
pub(super) fn whole_number(text: &[u8], cell: Range<usize>) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let length = cell.end.wrapping_sub(cell.start);
    let word = u64::from_le_bytes(*text.get(cell.start..)?.first_chunk()?) ^ (ONES * 0x30);
    if length == 1 {
        return Some(usize::from(word as u8)).filter(|&digit| digit <= 9);
    }
    if !(2..=8).contains(&length) || word as u8 == 0 {
        return None;
    }
    let digits = word << (64 - 8 * length);
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    let are_digits = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80) == 0;
    are_digits.then_some((fours.wrapping_mul(1 + (10_000 << 32)) >> 32) as usize)
}

/// Adds to `values` the nearest `f64` to each of the next `cells`, for as long as they are like `-12` or `12.5`, or NaN
/// if they are empty. `mark` is the decimal mark, if one is allowed. Returns the cell that it declined.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, clippy::ptr_arg))]
pub(super) fn read_decimals(
    text: &[u8],
    cells: &mut (impl Iterator<Item = Range<usize>> + Clone),
    mark: Option<u8>,
    values: &mut Vec<f64>,
) -> Option<Range<usize>> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("lzcnt") {
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { avx2::read_decimals(text, cells, mark, values) };
    }
    cells.next()
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::ops::Range;

    /// The most digits that always fit in a `u64`.
    const MOST_DIGITS: usize = 19;
    /// The most digits that always fit in an `f64`.
    const EXACT_DIGITS: usize = 15;
    const TENS: [f64; EXACT_DIGITS + 1] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    /// For each number of decimal places `k`, the top 64 bits of `10^-k`, and the biased exponent that goes with them.
    const TENTHS: [(u64, u32); MOST_DIGITS + 1] = {
        let (mut table, mut places) = ([(1 << 63, 1023 + 2); MOST_DIGITS + 1], 1);
        while places <= MOST_DIGITS {
            let fives = 5_u128.pow(places as u32);
            let bits = fives.ilog2() + 1;
            table[places] = (((1 << (63 + bits)) / fives) as u64, 1023 + 2 - bits - places as u32);
            places += 1;
        }
        table
    };
    /// The 32 bytes from position `n` on are a mask of the last `n`.
    const LAST: [u8; 64] = {
        let (mut mask, mut at) = ([0; 64], 32);
        while at < 64 {
            mask[at] = 0xff;
            at += 1;
        }
        mask
    };

    #[target_feature(enable = "avx2,bmi2,lzcnt")]
    pub(super) fn read_decimals(
        text: &[u8],
        cells: &mut (impl Iterator<Item = Range<usize>> + Clone),
        mark: Option<u8>,
        values: &mut Vec<f64>,
    ) -> Option<Range<usize>> {
        // A copy stays in registers. No text has the byte 0xff.
        let (mut rest, mark) = (cells.clone(), mark.unwrap_or(0xff));
        let (mut batch, mut numbers) = ([Digits::default(); 32], [0.0; 32]);
        // Two short loops let the processor work on more cells at once than one long one does.
        loop {
            let (mut count, mut declined, mut are_short) = (0, None, true);
            while count < batch.len()
                && let Some(cell) = rest.next()
            {
                are_short &= cell.end <= cell.start + EXACT_DIGITS;
                let Some(digits) = Digits::of(text, cell.clone(), mark) else {
                    declined = Some(cell);
                    break;
                };
                batch[count] = digits;
                count += 1;
            }
            // An iterator's own loop would be compiled without this function's features.
            for at in 0..count {
                numbers[at] = if are_short { batch[at].short_value() } else { batch[at].value() };
            }
            values.extend_from_slice(&numbers[..count]);
            match declined {
                Some(cell) if cell.is_empty() => values.push(f64::NAN),
                None if count == batch.len() => {}
                _ => {
                    *cells = rest;
                    return declined;
                }
            }
        }
    }

    /// A number without its decimal mark.
    #[derive(Clone, Copy, Default)]
    struct Digits {
        /// Eight digits in each half.
        low: u64,
        high: u32,
        places: u8,
        is_negative: bool,
    }

    impl Digits {
        #[inline]
        #[target_feature(enable = "avx2,bmi2,lzcnt")]
        fn of(text: &[u8], cell: Range<usize>, mark: u8) -> Option<Self> {
            let window: &[u8; 33] = text.get(..cell.end)?.last_chunk()?;
            let is_negative = *text.get(cell.start)? == b'-';
            let length = cell.end.wrapping_sub(cell.start + usize::from(is_negative));
            let (bytes, moved_up) = (load(&window[1..]), load(window));
            let marks = _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(mark.cast_signed())));
            let after_mark = marks.leading_zeros() as usize;
            let has_mark = usize::from(after_mark < length);
            let count = length - has_mark;
            if !(1..=MOST_DIGITS).contains(&count) || after_mark == 0 {
                return None;
            }
            // The digits before the mark move up over it.
            let joined = _mm256_blendv_epi8(moved_up, bytes, load(&LAST[after_mark..]));
            let digits = _mm256_and_si256(_mm256_sub_epi8(joined, _mm256_set1_epi8(0x30)), load(&LAST[count..]));
            let others = _mm256_movemask_epi8(_mm256_adds_epu8(digits, _mm256_set1_epi8(0x76)));
            let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
            let eights = _mm256_madd_epi16(_mm256_packus_epi32(fours, fours), _mm256_set1_epi32(1 << 16 | 10_000));
            let (high, low) = (_mm256_extract_epi32::<1>(eights) as u32, _mm256_extract_epi64::<2>(eights) as u64);
            (others == 0).then_some(Self { low, high, places: (after_mark * has_mark) as u8, is_negative })
        }

        /// The nearest `f64` to a number of at most [`EXACT_DIGITS`], which only the division rounds.
        #[inline(always)]
        fn short_value(&self) -> f64 {
            let whole = (self.low & 0xffff_ffff) * 10_u64.pow(8) + (self.low >> 32);
            let size = whole.cast_signed() as f64 / TENS[usize::from(self.places) % TENS.len()];
            f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63)
        }

        /// The nearest `f64`.
        #[inline(always)]
        fn value(&self) -> f64 {
            let whole =
                u64::from(self.high) * 10_u64.pow(16) + (self.low & 0xffff_ffff) * 10_u64.pow(8) + (self.low >> 32);
            let (shift, (tenth, exponent)) = ((whole | 1).leading_zeros(), TENTHS[usize::from(self.places)]);
            // The true product is less than 2 above this, so where both ends round alike, it does too.
            let below = ((u128::from(whole << shift) * u128::from(tenth)) >> 65) as i64;
            let size = if below as f64 == (below + 2 * i64::from(whole != 0)) as f64 {
                below as f64 * f64::from_bits(u64::from(exponent - shift) << 52)
            } else {
                near_a_tie(whole, self.places)
            };
            f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63)
        }
    }

    #[cold]
    fn near_a_tie(whole: u64, places: u8) -> f64 {
        format!("{whole}e-{places}").parse().unwrap_or(f64::NAN)
    }

    /// The first 32 of `bytes`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn load(bytes: &[u8]) -> __m256i {
        // SAFETY: the slice has the 32 bytes that are read, and the load needs no alignment.
        unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Whether `cell` is read here, and if so that it is read as the standard library reads it.
    fn is_read(cell: &str) -> bool {
        let (text, mut values) = (format!("{}{cell}77777777", "7.-7".repeat(10)), Vec::new());
        let place = 40..40 + cell.len();
        if let Some(number) = whole_number(text.as_bytes(), place.clone()) {
            assert_eq!(number.to_string(), cell);
        }
        read_decimals(text.as_bytes(), &mut std::iter::once(place), Some(b'.'), &mut values);
        values
            .pop()
            .inspect(|value| assert_eq!(Ok(value.to_bits()), cell.parse().map(f64::to_bits), "{cell}"))
            .is_some()
    }

    #[test]
    fn decimals_of_every_length_are_correctly_rounded() {
        let (mut rng, is_fast) = (ChaCha8Rng::seed_from_u64(0), is_read("1"));
        for (whole, places) in (0..=21).flat_map(|whole| (0..=24).map(move |places| (whole, places))).skip(1) {
            for highest in [b'0', b'1', b'9'].repeat(300) {
                let mut digits = |count| (0..count).map(|_| char::from(rng.random_range(b'0'..=highest))).collect();
                let (before, after): (String, String) = (digits(whole), digits(places));
                let cell = format!("{}{before}.{after}", if rng.random() { "-" } else { "" });
                assert_eq!(is_read(cell.trim_end_matches('.')), is_fast && whole + places <= 19, "{cell}");
            }
        }
    }

    #[test]
    fn decimals_next_to_a_tie_are_correctly_rounded() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..50_000 {
            // Between 1 and 2, the ties are the odd multiples of 2^-53.
            let tie = u128::from(rng.random_range(1_u64 << 53..1 << 54) | 1);
            let near = ((tie * 10_u128.pow(18)) >> 53) + rng.random_range(0..4) - 1;
            assert_eq!(is_read(&format!("1.{}", &near.to_string()[1..])), is_read("1"));
        }
    }

    #[test]
    fn other_spellings_are_declined() {
        let odd = ["-", ".", "-.", "5.", "+1", "1e3", "1.5e3", "1.2.3", "--1", "1-", " 1", "1 ", "1,5", "1:", "/", "é"];
        assert!(!odd.into_iter().chain(["0.1234567890123456x", "18446744073709551616"]).any(is_read));
    }
}
