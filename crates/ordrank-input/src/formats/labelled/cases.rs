//! What Stata's and SPSS's files have in common.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use jiff::SignedDuration;
use ordrank::{Result, TimeStyle};

use crate::header::Heading;

#[derive(Default)]
pub(super) struct Variable {
    pub(super) heading: Heading,
    /// Codes with their labels, in rising order once the file is open.
    pub(super) labels: Vec<(f64, String)>,
    pub(super) text_labels: HashMap<String, String>,
    pub(super) missing: Vec<RangeInclusive<f64>>,
    pub(super) missing_texts: Vec<String>,
}

impl Variable {
    pub(super) fn label(&self, code: f64) -> Option<&str> {
        let place = self.labels.binary_search_by(|(known, _)| known.total_cmp(&code)).ok()?;
        Some(self.labels[place].1.trim()).filter(|label| !label.is_empty())
    }

    pub(super) fn is_missing(&self, code: f64) -> bool {
        self.missing.iter().any(|range| range.contains(&code))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Missing,
    Double(f64),
    Single(f32),
    /// So long after 1970-01-01.
    Date(SignedDuration, Option<TimeStyle>),
    Text(&'a str),
}

impl Cell<'_> {
    pub(super) fn number(self) -> Option<f64> {
        match self {
            Self::Double(number) if !number.is_nan() => Some(number + 0.0),
            Self::Single(number) if !number.is_nan() => Some(f64::from(number) + 0.0),
            _ => None,
        }
    }
}

/// Takes a cell, with the place of its column among those that were asked for.
pub(super) type Visit<'a> = &'a mut dyn FnMut(usize, Cell<'_>) -> Result<()>;

/// The rows of a file.
pub(super) trait Cases: Send {
    /// Visits the cells of `columns` in up to `rows` more rows. Returns how many, and 0 only at the end.
    fn read(&mut self, columns: &[usize], rows: usize, visit: Visit<'_>) -> Result<usize>;
}

pub(super) type Opened = (Vec<Variable>, Box<dyn Cases>);
