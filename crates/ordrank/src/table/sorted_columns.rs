//! Every column sorted once, for learners that look for cuts. Zeros are left out, so dense and sparse input look alike.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Context, Error, Features, Result};

/// One stored value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    /// Numbers the distinct values of all columns: by column, then by rising value, with the missing value last.
    pub slot: u32,
    pub row: u32,
}

/// A column that has entries.
pub(crate) struct Span {
    pub column: usize,
    pub entries: Range<usize>,
    /// The slot of the zeros that are left out; `None` for categories, which store every row.
    pub zero: Option<u32>,
    /// The slot of missing values, and the column's last.
    pub missing: u32,
}

pub(crate) struct SortedColumns {
    /// By rising slot.
    pub entries: Vec<Entry>,
    pub spans: Vec<Span>,
}

impl SortedColumns {
    pub(crate) fn new(x: Features<'_>, cx: &Context) -> Result<Self> {
        if x.stored() + 2 * x.width() > u32::MAX as usize {
            return Err(Error::input("the table has too many values to sort; use the learner boost or logistic"));
        }
        let stored = |row: usize| x.row(row).entries().filter(|&(j, value)| value != 0.0 || x.levels(j).is_some());
        let mut next = vec![0_u32; x.width()];
        (0..x.rows()).flat_map(stored).for_each(|(column, _)| next[column] += 1);
        let (mut spans, mut total) = (Vec::new(), 0);
        for (column, next) in next.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            let entries = total..total + *next as usize;
            // A column has a slot for each entry at most, and two more.
            let missing = (entries.end + 2 * spans.len() + 1) as u32;
            (*next, total) = (total as u32, entries.end);
            spans.push(Span { column, entries, zero: None, missing });
        }
        let (mut entries, mut values) = (vec![Entry::default(); total], vec![0.0; total]);
        for row in 0..x.rows() {
            cx.check()?;
            for (column, value) in stored(row) {
                let at = next[column] as usize;
                (entries[at].row, values[at]) = (row as u32, value);
                next[column] += 1;
            }
        }
        let mut rest = &mut entries[..];
        let parts: Vec<_> = spans.iter().filter_map(|span| rest.split_off_mut(..span.entries.len())).collect();
        spans.par_iter_mut().zip(parts).try_for_each(|(span, entries)| {
            let zero = sort(entries, &values[span.entries.clone()], span.missing);
            span.zero = x.levels(span.column).is_none().then_some(zero);
            cx.check()
        })?;
        Ok(Self { entries, spans })
    }
}

/// Sorts one column, numbers its slots down from `missing`, and gives the slot between negative and other values.
fn sort(entries: &mut [Entry], values: &[f64], missing: u32) -> u32 {
    const SIGN: u64 = 1 << 63;
    let key = |value: f64| match value {
        _ if value.is_nan() => u64::MAX,
        _ if value < 0.0 => !value.to_bits(),
        _ => value.to_bits() | SIGN,
    };
    let mut keyed: Vec<(u64, u32)> =
        values.iter().zip(&*entries).map(|(&value, entry)| (key(value), entry.row)).collect();
    keyed.sort_unstable_by_key(|&(key, _)| key);
    let (mut slot, mut last, mut zero) = (missing, u64::MAX, missing - 1);
    for (entry, &(key, row)) in entries.iter_mut().zip(&keyed).rev() {
        slot -= u32::from(key != last);
        last = key;
        let negative = key < SIGN;
        *entry = Entry { slot: slot - u32::from(negative), row };
        if !negative {
            zero = slot - 1;
        }
    }
    zero
}
