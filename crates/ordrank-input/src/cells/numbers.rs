//! Numbers as people write them: either decimal mark, thousands, signs, currencies, percentages and units.

use std::borrow::Cow;

use ordrank::Decimal;

use super::times::days_of_duration;
use super::units::{is_currency, usual_unit};
use super::words::is_placeholder;

/// A cell taken apart, before its decimal mark is known.
pub(super) struct Written<'a> {
    negative: bool,
    /// Whether it is bare digits in brackets, as a code or a footnote is too.
    pub(super) may_be_code: bool,
    pub(super) digits: &'a str,
    pub(super) unit: &'a str,
    /// The value of a cell that has no use for a decimal mark.
    fixed: Option<f64>,
}

impl<'a> Written<'a> {
    pub(super) fn of(cell: &'a str) -> Option<Self> {
        let fixed = |value, unit| Self { negative: false, may_be_code: false, digits: "", unit, fixed: Some(value) };
        if let Some(days) = days_of_duration(cell) {
            return Some(fixed(days, "days"));
        }
        // Accountants write zero as a dash beside the currency.
        let beside_dash = cell.strip_suffix('-').or_else(|| cell.strip_prefix('-')).map(str::trim);
        if let Some(currency) = beside_dash.filter(|text| is_currency(text)) {
            return Some(fixed(0.0, usual_unit(currency)?));
        }
        let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let cell = bracketed.unwrap_or(cell);
        let first = cell.bytes().position(|byte| byte.is_ascii_digit())?;
        let start = first - usize::from(cell[..first].ends_with(['.', ',']) && !is_currency(&cell[..first]));
        let end = cell.bytes().rposition(|byte| byte.is_ascii_digit())? + 1;
        let (before, digits, after) = (&cell[..start], &cell[start..end], &cell[end..]);
        let may_be_code = bracketed.is_some() && cell.trim().bytes().all(|byte| byte.is_ascii_digit());
        let mut written = Self { negative: bracketed.is_some(), may_be_code, digits, unit: "", fixed: None };
        if before.is_empty() && after.is_empty() {
            return Some(written);
        }
        // A price such as `87,-` has no cents.
        let after = after.strip_prefix(",-").or_else(|| after.strip_prefix(".-")).unwrap_or(after);
        // Accountants bracket a negative amount, or put its sign last. But `3-` is a grade.
        let inner = before.strip_suffix('(').zip(after.strip_prefix(')'));
        let (before, after) = inner.unwrap_or((before, after));
        let minuses = before.matches('-').count() + after.matches('-').count();
        let signs = minuses + usize::from(written.negative) + usize::from(inner.is_some());
        written.negative = signs == 1;
        let spaced = after.starts_with(' ');
        let (before, after) = (before.trim_matches([' ', '-', '+']), after.trim_matches([' ', '-']));
        let is_grade = cell.len() == 2 && cell.ends_with('-');
        let stands_apart = spaced || after.len() > 1 || after == "%" || after == "$";
        written.unit = match (before, after) {
            _ if signs > 1 || is_grade => return None,
            ("", "") => "",
            (unit, "") if is_currency(unit) || unit == "%" => usual_unit(unit)?,
            ("", unit) if stands_apart => usual_unit(unit)?,
            _ => return None,
        };
        Some(written)
    }

    pub(super) fn value(&self, decimal: Decimal) -> Option<f64> {
        if self.fixed.is_some() {
            return self.fixed;
        }
        let mark = if decimal == Decimal::Point { b'.' } else { b',' };
        let bytes = self.digits.as_bytes();
        let (whole, rest) =
            bytes.split_at(bytes.iter().position(|&b| b == mark || b | 32 == b'e').unwrap_or(bytes.len()));
        if !is_well_grouped(whole) {
            return None;
        }
        let (mut plain, mut length) = ([0; 80], 0);
        let fraction = rest.iter().map(|&byte| match byte {
            b'.' | b',' if byte == mark => b'.',
            b'.' => b'!',
            other => other,
        });
        for byte in whole.iter().copied().filter(u8::is_ascii_digit).chain(fraction) {
            *plain.get_mut(length)? = byte;
            length += 1;
        }
        // Moving the exponent gives 7.3% the very bits of 0.073, which a division does not.
        let moved = self.unit == "%" && !rest.iter().any(|&byte| byte | 32 == b'e');
        if moved {
            plain.get_mut(length..length + 3)?.copy_from_slice(b"e-2");
            length += 3;
        }
        let value: f64 = fast_float2::parse(&plain[..length]).ok()?;
        let value = if self.unit == "%" && !moved { value / 100.0 } else { value };
        Some(if self.negative { -value } else { value })
    }
}

/// Whether `whole` is bare digits, or digits in groups of three (or in the Indian way) with one kind of separator.
fn is_well_grouped(whole: &[u8]) -> bool {
    let Some(&separator) = whole.iter().find(|byte| !byte.is_ascii_digit()) else { return true };
    let mut groups = whole.split(|&byte| byte == separator);
    let (first, last) = (groups.next().unwrap_or_default(), groups.next_back().unwrap_or_default());
    let middle_is = |size: usize| groups.clone().all(|group| group.len() == size);
    b",.' ".contains(&separator)
        && whole.iter().all(|&byte| byte == separator || byte.is_ascii_digit())
        && (1..=3).contains(&first.len())
        && first[0] != b'0'
        && last.len() == 3
        && (middle_is(3) || (separator == b',' && first.len() <= 2 && middle_is(2)))
}

/// The cell without a guard, and with typographic and full-width signs as ASCII.
pub(super) fn plain(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim();
    // `="29"` and `'29` keep a spreadsheet from changing a number.
    let formula = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let cell = formula.or_else(|| cell.strip_prefix('\'')).unwrap_or(cell);
    if cell.is_ascii() {
        return cell.into();
    }
    let ascii = |c: char| match c {
        '−' | '–' => '-',
        '’' => '\'',
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ if c.is_whitespace() => ' ',
        _ => c,
    };
    cell.chars().map(ascii).collect()
}

/// The value of a cell with a decimal point, and with a decimal comma.
pub(crate) fn readings(cell: &str) -> [Option<f64>; 2] {
    let cell = plain(cell);
    let written = Written::of(&cell);
    [Decimal::Point, Decimal::Comma].map(|decimal| written.as_ref()?.value(decimal))
}

/// Whether a cell is a number under either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    readings(cell) != [None, None]
}

/// `1,5` as `1.5` and `1.234,5` as `1234.5`; `None` for any other cell than a bare number with a decimal comma.
pub(crate) fn with_decimal_point(cell: &str) -> Option<String> {
    let bare = cell.trim().bytes().all(|byte| byte.is_ascii_digit() || b"+-.,eE".contains(&byte));
    (bare && readings(cell)[1].is_some()).then(|| cell.trim().replace('.', "").replace(',', "."))
}

/// The decimal mark that a column shows, if it is nearly all numbers and some can be read in one way only.
pub(crate) fn decimal_of_column<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let (mut points, mut commas, mut words, mut all) = (0, 0, 0, 0);
    for cell in cells.filter(|cell| !is_placeholder(cell)) {
        match readings(cell) {
            [Some(_), None] => points += 1,
            [None, Some(_)] => commas += 1,
            [None, None] => words += 1,
            [Some(_), Some(_)] => {}
        }
        all += 1;
    }
    (points != commas && words * 4 <= all).then_some(if points > commas { Decimal::Point } else { Decimal::Comma })
}
