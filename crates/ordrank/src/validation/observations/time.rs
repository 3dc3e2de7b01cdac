//! The time of each row, which the user gives or the order of the rows shows.

use std::borrow::Cow;

use super::Labelled;
use super::names::{Hint, hint};
use crate::Dataset;
use crate::table::Kind;

const LEAST_ROWS: usize = 50;
/// The changes of the date, from row to row, that it takes to see an order.
const LEAST_STEPS: usize = 10;
/// One step in this many may go the other way: a late entry, or the start of the next site's rows.
const STRAY: usize = 20;

pub(crate) struct Timeline<'a> {
    /// For each row of the table.
    pub times: Cow<'a, [f64]>,
    /// The column that the times were found in.
    pub column: Option<usize>,
    /// Why rows are judged in this order, as a clause.
    pub reason: String,
}

impl<'a> Timeline<'a> {
    pub(super) fn given(data: &'a Dataset<'_>) -> Option<Self> {
        let timeline = |(name, times): &'a (String, Vec<f64>)| Self {
            times: times.into(),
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
        let dates = fields.filter(|(_, field)| match field.kind {
            Kind::Number => hint(&field.name) == Hint::Time,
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
        Some(Self { times: times.into(), column: Some(column), reason })
    }
}
