//! Points out a total or an average that no word marks as one, and that has therefore been read as a row of data.

use ordrank::text::parse_number;
use ordrank::{Context, Dataset, Message};

/// In fewer rows, a label may be the sum of the others by luck.
const ENOUGH_ROWS: usize = 8;

pub(crate) fn point_out(data: &Dataset<'_>, cx: &Context) {
    let (labels, rows) = (data.scale().labels(), data.table().rows());
    let Some(numbers) = labels.iter().map(|label| parse_number(label)).collect::<Option<Vec<_>>>() else { return };
    let rank_of = |row: usize| data.truth(row).map(|(rank, _)| rank);
    let mut counts = vec![0_usize; labels.len()];
    (0..rows).filter_map(rank_of).for_each(|rank| counts[rank] += 1);
    let is_lone = |&(_, rank): &(usize, usize)| counts[rank] == 1;
    let ends = [0, rows - 1].into_iter().filter_map(|row| Some((row, rank_of(row)?)));
    for (row, rank) in ends.filter(is_lone) {
        let others = || (0..labels.len()).filter(move |&other| other != rank);
        let count: usize = others().map(|other| counts[other]).sum();
        let sum: f64 = others().map(|other| counts[other] as f64 * numbers[other]).sum();
        let is_off_grid = |rank: usize| (2.0 * numbers[rank]).fract() != 0.0;
        let is_mean =
            is_off_grid(rank) && !others().any(is_off_grid) && (sum / count as f64 - numbers[rank]).abs() < 0.051;
        if count >= ENOUGH_ROWS && (is_mean || sum == numbers[rank]) {
            let what = if is_mean { "mean" } else { "sum" };
            let found = Message::new(format!("the label {} at ", labels[rank])).row(row);
            cx.note(found.text(format!(" is the {what} of all the others; if that row sums the table up, remove it")));
        }
    }
}
