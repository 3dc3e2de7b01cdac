//! Finds the cells of many plain lines in one pass, without copying them.

/// Adds to `starts` the cells of the first lines of `text`, as a [`Block`](crate::grid::Block) holds them.
///
/// It stops after `most` lines, or before one that ends in the last few bytes, has another width, has a quote or a guarded cell, or
/// is not `wanted`, given the starts of its cells. Returns the bytes of the lines that it took.
pub(super) fn plain_lines(
    text: &[u8],
    delimiter: u8,
    width: usize,
    most: usize,
    wanted: impl Fn(&[u32]) -> bool,
    starts: &mut Vec<u32>,
) -> usize {
    let (mut taken, mut rows) = (0, 0);
    starts.clear();
    starts.push(0);
    'text: for (piece, bytes) in text.as_chunks().0.iter().enumerate() {
        let mut marks = marks(bytes, delimiter);
        while marks != 0 {
            let at = piece * 64 + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            if text[at] == delimiter {
                starts.push(at as u32 + 1);
                continue;
            }
            let next_line = match text[at..] {
                // The second half of a CRLF.
                _ if at < taken => continue,
                [b'\'', ..] if starts.last() != Some(&(at as u32)) => continue,
                [b'\r', b'\n', ..] => at + 2,
                [b'\n', ..] | [b'\r', _, ..] => at + 1,
                _ => break 'text,
            };
            starts.push(at as u32 + 1);
            let row = &starts[rows * (width + 1)..];
            if row.len() != width + 1 || !wanted(row) {
                break 'text;
            }
            (taken, rows) = (next_line, rows + 1);
            if rows == most {
                break 'text;
            }
            starts.push(taken as u32);
        }
    }
    starts.truncate(rows * (width + 1));
    taken
}

/// A bit for each byte that is the delimiter, a line end, a quote or an apostrophe.
#[inline(always)]
fn marks(bytes: &[u8; 64], delimiter: u8) -> u64 {
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(bytes) {
        *flag = u8::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r') | (byte == b'"') | (byte == b'\''));
    }
    // The product gathers the low bit of each of eight bytes in the top byte.
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |marks, eight| marks << 8 | gathered(eight))
}
