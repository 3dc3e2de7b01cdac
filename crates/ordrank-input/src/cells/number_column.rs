//! Reads the numbers of one column, and holds them to one decimal mark and one unit.

use ordrank::{Decimal, Notation, Percent};

use super::conventions::{Conventions, Doubt, Unread};
use super::numbers::{Written, decimal_of_column, is_number, plain, readings};

/// The size from which whole numbers suggest that a mark beside them sets off thousands.
const LARGE: f64 = 100.0;

/// Whether a cell is a number with its sign last, as `25-` is. Up to `10-`, it may be a grade.
fn has_trailing_minus(cell: &str) -> bool {
    cell.trim()
        .strip_suffix('-')
        .is_some_and(|size| size.len() > 1 && !size.ends_with([',', '.']) && size != "10" && is_number(size))
}

#[derive(Clone, Debug)]
pub(super) struct Numbers {
    decimal: Option<Decimal>,
    likely: Option<Decimal>,
    /// Whether `1.200` is in doubt; it is a plain number unless something speaks against that.
    doubts_points: bool,
    /// Whether the table is of a kind in which a point may well set off thousands.
    is_point_unusual: bool,
    /// Whether the column has been seen to its end, so that no later cell can settle the mark.
    pub(super) may_assume: bool,
    /// The first cell whose point was taken for the decimal mark only by default.
    assumed: Option<String>,
    signs_last: bool,
    unit: String,
    trained_unit: String,
    /// Whether the column holds percentages, which its first number other than zero decides unless training has.
    is_percent: Option<bool>,
    percent: Option<Percent>,
    /// Whether there are numbers other than zero and `(12)`, and whether some have a minus sign.
    has_others: bool,
    has_minus: bool,
    /// Whether brackets have meant a minus, here or in training.
    has_brackets: bool,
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
        trained: Option<&Notation>,
    ) -> Self {
        let has_sign = || conventions.percent.is_some() && cells.clone().any(|cell| cell.contains('%'));
        let is_percent = trained.map(|trained| trained.unit == "%").or_else(|| has_sign().then_some(true));
        let trained = trained.cloned().unwrap_or_default();
        let decimal = conventions.decimal.or_else(|| decimal_of_column(cells.clone()));
        let had_comma = trained.decimal == Some(Decimal::Comma);
        let is_contradicted = had_comma && conventions.is_decimal_assumed;
        let likely = conventions.likely_decimal.filter(|_| !is_contradicted);
        let likely = likely.or(trained.decimal.filter(|&decimal| decimal == Decimal::Point));
        // No program that writes fractions puts both 850 and 1.200 in a column.
        let is_padded = || {
            cells.clone().any(|cell| cell.contains('.') && cell.ends_with('0') && readings(cell)[1].is_some())
                && cells.clone().any(|cell| cell.parse::<i32>().is_ok_and(|whole| whole != 0))
        };
        Self {
            decimal,
            likely,
            doubts_points: decimal.or(likely).is_none() && (had_comma || conventions.doubts_points || is_padded()),
            is_point_unusual: conventions.doubts_points,
            may_assume: false,
            assumed: None,
            signs_last: cells.clone().any(has_trailing_minus),
            unit: String::new(),
            trained_unit: trained.unit,
            is_percent,
            percent: conventions.percent.or(trained.percent),
            has_others: false,
            has_minus: cells.clone().any(|cell| cell.starts_with('-') && is_number(cell)),
            has_brackets: trained.has_brackets,
            has_large_whole: false,
            example: None,
        }
    }

    /// What a model should remember. A decimal point needs no remembering where it is the default.
    pub(super) fn notation(&self) -> Notation {
        let decimal =
            self.decimal.or(self.likely).filter(|&decimal| decimal == Decimal::Comma || self.is_point_unusual);
        // Percentages among bare numbers have become such numbers.
        let unit = if self.unit == "%" && self.is_percent == Some(false) { String::new() } else { self.unit.clone() };
        Notation { decimal, unit, percent: self.percent, has_brackets: self.has_brackets, ..Notation::default() }
    }

    /// The cell whose point was assumed, unless another has since borne that out.
    pub(super) fn assumed_point(&self) -> Option<&str> {
        self.assumed.as_deref().filter(|_| self.decimal != Some(Decimal::Point))
    }

    /// Whether a typed number holds as it is.
    #[inline]
    pub(super) fn admits(&mut self, value: f64) -> bool {
        value == 0.0 || !*self.is_percent.get_or_insert(false)
    }

    /// A value with or without a percent sign, as the rest of the column would have it.
    fn on_own_scale(&mut self, value: f64, has_sign: bool) -> Result<f64, Unread> {
        if value == 0.0 || !value.is_finite() || *self.is_percent.get_or_insert(has_sign) == has_sign {
            return Ok(value);
        }
        match self.percent.ok_or(Unread::Ambiguous(Doubt::Percent))? {
            Percent::Fraction => Ok(value),
            // Moving the exponent rounds once, and a product would round twice.
            Percent::Whole => format!("{value}e{}", if has_sign { 2 } else { -2 }).parse().map_err(|_| Unread::Word),
        }
    }

    /// The unit of training, if `cell` has another.
    pub(super) fn unit_missed_by(&self, cell: &str) -> Option<&str> {
        Written::of(&plain(cell)).is_some_and(|written| self.is_foreign(written.unit)).then_some(&self.trained_unit)
    }

    fn is_foreign(&self, unit: &str) -> bool {
        !unit.is_empty() && !self.trained_unit.is_empty() && unit != self.trained_unit
    }

    /// The value of a cell such as `1.234`, in a table that does not show its mark.
    fn assume(&mut self, cell: &str, written: &Written<'_>) -> Result<Option<f64>, Unread> {
        // Beside 850, it is as likely to be 1234.
        if !self.may_assume || !written.digits.contains('.') || self.doubts_points || self.has_large_whole {
            return Err(Unread::Ambiguous(Doubt::Mark));
        }
        self.assumed.get_or_insert_with(|| cell.trim().to_owned());
        Ok(written.value(Decimal::Point))
    }

    #[inline(always)]
    pub(super) fn read(&mut self, cell: &str) -> Result<f64, Unread> {
        let is_plain = self.decimal == Some(Decimal::Point) || !cell.as_bytes().contains(&b'.');
        match fast_float2::parse::<f64, _>(cell) {
            Ok(value) if is_plain && self.is_percent == Some(false) && self.unit.is_empty() => {
                self.has_others |= value != 0.0;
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
            return self.on_own_scale(fast_float2::parse(&*text).map_err(|_| Unread::Word)?, false);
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
        let is_other_unit = !written.unit.is_empty() && !self.unit.is_empty() && written.unit != self.unit;
        if is_other_unit || self.is_foreign(written.unit) {
            return Err(Unread::Word);
        }
        // Brackets are an accountant's minus only among numbers that lack them and have no other way to be negative.
        if written.may_be_code && !self.has_brackets && (!self.has_others || self.has_minus) {
            return Err(Unread::Ambiguous(Doubt::Brackets));
        }
        let value = self.on_own_scale(value, written.unit == "%")?;
        self.decimal = decimal;
        self.has_others |= value != 0.0;
        self.has_brackets |= text.contains('(');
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
