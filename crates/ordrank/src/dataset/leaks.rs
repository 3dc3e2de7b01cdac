//! Finds a column that predicts the target perfectly, which is usually the target in another form.

use hashbrown::HashMap;

use crate::message::listing;
use crate::{Context, Extended, Kind, Message};

/// The warning needs a pattern that would arise by luck in fewer tables than this.
const LUCK: f64 = 1e-6;
/// Rows enough to clear nearly every column, before a pass over all rows.
const GLANCE: usize = 256;

pub(super) fn report(examples: &Extended<'_>, cx: &Context) {
    let (features, rows, ranks) = (examples.features(), examples.rows(), examples.cuts() + 1);
    if features.is_sparse() {
        return;
    }
    let mut shares = vec![0.0; ranks];
    (0..rows).for_each(|row| shares[examples.rank(row)] += 1.0 / rows as f64);
    let bar = (LUCK / features.width() as f64).ln();
    let leaks = |&column: &usize| {
        let cells = |step| (0..rows).step_by(step).map(move |row| (features.row(row).get(column), examples.rank(row)));
        let is_category = matches!(features.schema().kind(column), Kind::Category { .. } | Kind::Text);
        // With more values than this, repeated rows would pass for a code of the label.
        let most_values = (rows / 4).min(if is_category { 10 * ranks } else { 3 * ranks });
        let holds = |log_luck: &dyn Fn(usize) -> Option<f64>| {
            log_luck(rows.div_ceil(GLANCE)).and_then(|_| log_luck(1)).is_some_and(|luck| luck < bar)
        };
        holds(&|step| luck_of_code(cells(step), &shares, most_values))
            || (!is_category && holds(&|step| luck_of_order(cells(step), ranks)))
    };
    let names: Vec<_> = (0..features.width()).filter(leaks).map(|column| features.name(column)).collect();
    if !names.is_empty() {
        let subject = if names.len() == 1 { "column" } else { "each of the columns" };
        let found = format!("{subject} {} predicts the target perfectly", listing(&names));
        cx.note(Message::new(found).text("; if it is not known before the label is, leave it out of the features"));
    }
}

/// If each value goes with one rank only, the log of the chance that every repeat of a value would agree.
fn luck_of_code(cells: impl Iterator<Item = (f64, usize)>, shares: &[f64], most_values: usize) -> Option<f64> {
    let (mut rank_of, mut log_luck) = (HashMap::new(), 0.0);
    for (value, rank) in cells {
        match rank_of.insert(if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }, rank) {
            Some(earlier) if earlier == rank => log_luck += shares[rank].ln(),
            None if rank_of.len() <= most_values => {}
            _ => return None,
        }
    }
    Some(log_luck)
}

/// If the ranks lie in ranges of their own that rise or fall, the log of the chance of that order.
fn luck_of_order(cells: impl Iterator<Item = (f64, usize)>, ranks: usize) -> Option<f64> {
    let (mut ranges, mut missing) = (vec![(f64::INFINITY, f64::NEG_INFINITY, 0_usize); ranks], 0);
    for (value, rank) in cells {
        let (low, high, count) = ranges[rank];
        if value.is_nan() {
            missing += 1;
        } else {
            ranges[rank] = (low.min(value), high.max(value), count + 1);
        }
    }
    ranges.retain(|range| range.2 > 0);
    let present: usize = ranges.iter().map(|range| range.2).sum();
    let apart = ranges.is_sorted_by(|a, b| a.1 < b.0) || ranges.is_sorted_by(|a, b| a.0 > b.1);
    let log_factorial = |n: usize| (2..=n).map(|factor| (factor as f64).ln()).sum::<f64>();
    (apart && missing * 4 <= present)
        .then(|| 2_f64.ln() + ranges.iter().map(|range| log_factorial(range.2)).sum::<f64>() - log_factorial(present))
}
