//! Numbers as people write them: either decimal mark, thousands, signs, currencies, percentages and units.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::dates::days_of_duration;
use super::measure::Unread;
use super::units::{is_currency, usual_unit};
use super::{Conventions, Notation};

/// The mark between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The size from which whole numbers suggest that a mark beside them sets off thousands.
const LARGE: f64 = 100.0;

/// A cell taken apart, before its decimal mark is known.
struct Written<'a> {
    negative: bool,
    digits: &'a str,
    unit: &'a str,
    /// The value of a cell that has no use for a decimal mark.
    fixed: Option<f64>,
}

impl<'a> Written<'a> {
    fn of(cell: &'a str) -> Option<Self> {
        let fixed = |value, unit| Self { negative: false, digits: "", unit, fixed: Some(value) };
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
        let mut written = Self { negative: bracketed.is_some(), digits, unit: "", fixed: None };
        if before.is_empty() && after.is_empty() {
            return Some(written);
        }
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

    fn value(&self, decimal: Decimal) -> Option<f64> {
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

/// The cell with typographic and full-width signs as ASCII.
fn plain(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim();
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
fn readings(cell: &str) -> [Option<f64>; 2] {
    let cell = plain(cell);
    let written = Written::of(&cell);
    [Decimal::Point, Decimal::Comma].map(|decimal| written.as_ref()?.value(decimal))
}

/// Whether a cell is a number under either decimal mark.
pub fn is_number(cell: &str) -> bool {
    readings(cell) != [None, None]
}

/// `1,5` as `1.5` and `1.234,5` as `1234.5`; `None` for any other cell than a bare number with a decimal comma.
pub fn with_decimal_point(cell: &str) -> Option<String> {
    let bare = cell.trim().bytes().all(|byte| byte.is_ascii_digit() || b"+-.,eE".contains(&byte));
    (bare && readings(cell)[1].is_some()).then(|| cell.trim().replace('.', "").replace(',', "."))
}

/// The decimal mark that a column shows, if it is nearly all numbers and some can be read in one way only.
pub fn decimal_of_column<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let (mut points, mut commas, mut words, mut all) = (0, 0, 0, 0);
    for cell in cells.filter(|cell| !super::is_gap(cell)) {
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

/// Whether a cell is a number with its sign last, as `25-` is. Up to `10-`, it may be a grade.
fn has_trailing_minus(cell: &str) -> bool {
    cell.trim().strip_suffix('-').is_some_and(|size| size.len() > 1 && size != "10" && is_number(size))
}

/// Reads the numbers of one column, and holds them to one decimal mark and one unit.
#[derive(Clone, Debug)]
pub(super) struct Numbers {
    decimal: Option<Decimal>,
    likely: Option<Decimal>,
    /// Whether `1.200` is in doubt; it is a plain number unless something speaks against that.
    doubts_points: bool,
    /// Whether the column has been seen to its end, so that no later cell can settle the mark.
    pub(super) may_assume: bool,
    /// The first cell whose point was taken for the decimal mark only by default.
    assumed: Option<String>,
    signs_last: bool,
    unit: String,
    trained: Notation,
    has_bare: bool,
    /// Whether a number had three digits or more and no mark. It matters only while the mark is unknown.
    has_large_whole: bool,
    /// The first cell whose reading the user should be shown, with its value.
    pub(super) example: Option<(String, f64)>,
}

impl Numbers {
    /// A reader for a column that has these distinct cells so far.
    pub(super) fn new<'a>(
        cells: impl Iterator<Item = &'a str> + Clone,
        conventions: &Conventions,
        trained: &Notation,
    ) -> Self {
        let decimal = conventions.decimal.or_else(|| decimal_of_column(cells.clone()));
        let had_comma = trained.decimal == Some(Decimal::Comma);
        let is_contradicted = had_comma && conventions.is_decimal_assumed;
        let likely = conventions.likely_decimal.filter(|_| !is_contradicted);
        // No program that writes fractions puts both 850 and 1.200 in a column.
        let is_padded = || {
            cells.clone().any(|cell| cell.contains('.') && cell.ends_with('0') && readings(cell)[1].is_some())
                && cells.clone().any(|cell| cell.parse::<i32>().is_ok_and(|whole| whole != 0))
        };
        Self {
            decimal,
            likely,
            doubts_points: decimal.or(likely).is_none() && (had_comma || is_padded()),
            may_assume: false,
            assumed: None,
            signs_last: cells.clone().any(has_trailing_minus),
            unit: String::new(),
            trained: trained.clone(),
            has_bare: false,
            has_large_whole: false,
            example: None,
        }
    }

    /// What a model should remember. A decimal point is the default, and needs no remembering.
    pub(super) fn notation(&self) -> Notation {
        let decimal = self.decimal.or(self.likely).filter(|&decimal| decimal == Decimal::Comma);
        Notation { decimal, date_order: None, unit: self.unit.clone() }
    }

    /// The cell whose point was assumed, unless another has since borne that out.
    pub(super) fn assumed_point(&self) -> Option<&str> {
        self.assumed.as_deref().filter(|_| self.decimal != Some(Decimal::Point))
    }

    /// Whether training had percentages, and this column has numbers without the sign.
    pub(super) fn lacks_percent_sign(&self) -> bool {
        self.trained.unit == "%" && self.has_bare
    }

    /// The unit of training, if `cell` has another.
    pub(super) fn unit_missed_by(&self, cell: &str) -> Option<&str> {
        Written::of(&plain(cell)).is_some_and(|written| self.is_foreign(written.unit)).then_some(&self.trained.unit)
    }

    fn is_foreign(&self, unit: &str) -> bool {
        !unit.is_empty() && !self.trained.unit.is_empty() && unit != self.trained.unit
    }

    /// The value of a cell such as `1.234`, in a table that does not show its mark.
    fn assume(&mut self, cell: &str, written: &Written<'_>) -> Result<Option<f64>, Unread> {
        // Beside 850, it is as likely to be 1234.
        if !self.may_assume || !written.digits.contains('.') || self.doubts_points || self.has_large_whole {
            return Err(Unread::Ambiguous);
        }
        self.assumed.get_or_insert_with(|| cell.trim().to_owned());
        Ok(written.value(Decimal::Point))
    }

    #[inline]
    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let is_plain = match self.decimal {
            Some(Decimal::Point) => true,
            _ => !cell.as_bytes().contains(&b'.'),
        };
        match fast_float2::parse::<f64, _>(cell) {
            Ok(value) if is_plain && self.unit.is_empty() => {
                self.has_bare |= value.abs() > 0.0;
                self.has_large_whole |= value.abs() >= LARGE;
                Ok(value)
            }
            _ => self.read_decorated(cell),
        }
    }

    fn read_decorated(&mut self, cell: &str) -> Result<f64, Unread> {
        let mut text = plain(cell);
        self.signs_last = self.signs_last || has_trailing_minus(&text);
        if self.signs_last && matches!(text.as_bytes(), [b'0'..=b'9', b'-']) {
            text = text.chars().rev().collect();
        }
        let Some(written) = Written::of(&text) else {
            // Infinity, `5.`, or a number longer than any that people write.
            return fast_float2::parse(&*text).map_err(|_| Unread::Word);
        };
        let (value, decimal) = match self.decimal {
            Some(decimal) => (written.value(decimal), self.decimal),
            None => match (written.value(Decimal::Point), written.value(Decimal::Comma)) {
                (point, comma) if point == comma => (point, None),
                (point, None) => (point, Some(Decimal::Point)),
                (None, comma) => (comma, Some(Decimal::Comma)),
                _ => match self.likely {
                    Some(likely) => (written.value(likely), self.likely),
                    None => (self.assume(cell, &written)?, None),
                },
            },
        };
        let as_plain = || fast_float2::parse(&*text).ok().filter(|_| self.decimal != Some(Decimal::Comma));
        let value = value.or_else(as_plain).ok_or(Unread::Word)?;
        // Beside 15%, a bare 15 could be either 15 or 0.15.
        let fits = match written.unit {
            "" => self.unit != "%" || value == 0.0,
            unit => unit == self.unit || (self.unit.is_empty() && !(unit == "%" && self.has_bare)),
        };
        if !fits || self.is_foreign(written.unit) {
            return Err(Unread::Word);
        }
        self.decimal = decimal;
        self.has_bare |= written.unit.is_empty() && value != 0.0;
        self.has_large_whole |= value.abs() >= LARGE && !written.digits.contains(['.', ',']);
        if self.unit.is_empty() {
            self.unit.push_str(written.unit);
        }
        if self.example.is_none() {
            // A decimal comma alone has been noted for the whole file.
            let respelt = if self.likely == Some(Decimal::Comma) { text.replace(',', ".") } else { text.to_string() };
            if fast_float2::parse(respelt).ok() != Some(value) {
                self.example = Some((cell.trim().to_owned(), value));
            }
        }
        Ok(value)
    }
}
