//! The time of each row, which the user gives or the order of the rows shows.

use std::borrow::Cow;

use jiff::civil::Date;

use super::Labelled;
use super::names::{Hint, hint, names_the_period};
use crate::Dataset;
use crate::table::Kind;

const LEAST_ROWS: usize = 50;
/// The changes of the date, from row to row, that it takes to see an order.
const LEAST_STEPS: usize = 4;
/// One step in this many may go the other way: a late entry, or the start of the next site's rows.
const STRAY: usize = 10;

pub(crate) struct Timeline<'a> {
    /// For each row of the table.
    pub times: Cow<'a, [f64]>,
    /// The name of their column, which need not be a feature.
    pub name: String,
    /// The column that the times were found in.
    pub column: Option<usize>,
    /// Why rows are judged in this order, as a clause.
    pub reason: String,
}

impl<'a> Timeline<'a> {
    pub(super) fn given(data: &'a Dataset<'_>) -> Option<Self> {
        let timeline = |(name, times): &'a (String, Vec<f64>)| Self {
            times: times.into(),
            name: name.clone(),
            column: None,
            reason: format!("{name:?} gives the time"),
        };
        data.times.as_ref().map(timeline)
    }

    /// The first column of dates in whose order the rows lie, oldest or newest first.
    pub(super) fn found(rows: Labelled<'_>) -> Option<Self> {
        let values = |column: usize| (0..rows.rows()).map(move |row| rows.value(row, column));
        let orders = |&column: &usize| {
            let present: Vec<f64> = values(column).filter(|time| !time.is_nan()).collect();
            let later = present.windows(2).filter(|pair| pair[0] < pair[1]).count();
            let earlier = present.windows(2).filter(|pair| pair[0] > pair[1]).count();
            let steps = later + earlier;
            2 * present.len() > rows.rows() && steps >= LEAST_STEPS && later.min(earlier) * STRAY <= steps
        };
        let fields = rows.x.schema().fields().iter().enumerate();
        let dates = fields.filter(|&(column, field)| match field.kind {
            Kind::Number => match hint(&field.name) {
                Hint::Time => true,
                Hint::Counter if names_the_period(&field.name) => true,
                Hint::Counter | Hint::None => are_coded_times(values(column)),
                _ => false,
            },
            _ => field.kind == Kind::Date,
        });
        let column = dates.map(|(column, _)| column).filter(|_| rows.rows() >= LEAST_ROWS).find(orders)?;

        // A row without a date is as old as the row above it.
        let (mut times, mut last) = (vec![0.0; rows.ranks.len()], values(column).find(|time| !time.is_nan())?);
        for (row, time) in values(column).enumerate() {
            last = if time.is_nan() { last } else { time };
            times[rows.x.table_row(row)] = last;
        }
        let reason = format!("the rows are in the order of {:?}", rows.x.name(column));
        Some(Self { times: times.into(), name: rows.x.name(column).into_owned(), column: Some(column), reason })
    }
}

/// Whether all the numbers are Unix times from 2001 to 2039, in seconds or milliseconds, or all are days such as 20240131.
fn are_coded_times(values: impl Iterator<Item = f64> + Clone) -> bool {
    let is_day = |value: f64| {
        let code = value as i64;
        (1.9e7..2.1e7).contains(&value)
            && value.fract() == 0.0
            && Date::new((code / 10_000) as i16, (code / 100 % 100) as i8, (code % 100) as i8).is_ok()
    };
    let present = || values.clone().filter(|value| !value.is_nan());
    // Serial numbers of that size lie closer together.
    let span = || present().fold(0.0, f64::max) - present().fold(f64::INFINITY, f64::min);
    let are_unix = |&low: &f64| {
        present().all(|value| (low..2.2 * low).contains(&value)) && span() > 2.0 * present().count() as f64
    };
    [1e9, 1e12].iter().any(are_unix) || present().all(is_day)
}
