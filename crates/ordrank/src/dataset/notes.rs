//! What a user should know about a dataset before trusting a model of it.

use super::labels::if_no_answer;
use super::leaks;
use crate::message::listing;
use crate::scale::MAX_RANKS;
use crate::spelling::spell_number;
use crate::{Context, Dataset, Extended, Message};

pub(crate) fn report(data: &Dataset<'_>, examples: &Extended<'_>, cx: &Context) {
    gap_in_whole_numbers(data, cx);
    empty_ranks(data, cx);
    constant_columns(examples, cx);
    leaks::report(examples, cx);
}

fn gap_in_whole_numbers(data: &Dataset<'_>, cx: &Context) {
    let Some(numbers) =
        data.scale.numbers().filter(|numbers| !data.declared && numbers.iter().all(|n| n.fract() == 0.0))
    else {
        return;
    };
    if let Some(gap) = numbers.windows(2).find(|pair| pair[1] - pair[0] > 1.0) {
        let (low, high) = (numbers[0], numbers[numbers.len() - 1]);
        let [from, to] = [gap[0], gap[1]].map(spell_number);
        let found = Message::new(format!(
            "the labels jump from {from} to {to}, which counts as one step; if ranks lie between, use "
        ));
        let found = match high - low < MAX_RANKS as f64 {
            true => found.setting_to("order", low as i64..=high as i64),
            false => found.setting("order"),
        };
        cx.note(match outlying_end(&numbers).map(|rank| &data.scale.labels()[rank]) {
            Some(label) => {
                found.text(format!(". The label {label} lies far from the rest. ")).then(if_no_answer(label))
            }
            None => found,
        });
    }
}

/// The end of a scale of rising numbers that is further from its neighbour than twice the span of all the others.
fn outlying_end(numbers: &[f64]) -> Option<usize> {
    let last = numbers.len().checked_sub(1).filter(|&last| last >= 3)?;
    let is_far = |end: usize, near: usize, far: usize| {
        (numbers[end] - numbers[near]).abs() > 2.0 * (numbers[near] - numbers[far]).abs()
    };
    [(last, last - 1, 0), (0, 1, last)].into_iter().find(|&(end, near, far)| is_far(end, near, far)).map(|ends| ends.0)
}

fn empty_ranks(data: &Dataset<'_>, cx: &Context) {
    let labels = data.scale.labels().iter().zip(data.rank_totals());
    let empty: Vec<&String> = labels.filter(|(_, total)| *total == 0.0).map(|(label, _)| label).collect();
    if !empty.is_empty() {
        cx.note(format!(
            "no training row has the label {}; an empty rank keeps its place on the scale",
            listing(empty)
        ));
    }
}

fn constant_columns(examples: &Extended<'_>, cx: &Context) {
    let features = examples.features();
    // Sparse input is expected to have empty columns.
    if features.is_sparse() {
        return;
    }
    let first = features.row(0);
    let mut constant: Vec<usize> = (0..features.width()).collect();
    for row in (1..features.rows()).map(|row| features.row(row)) {
        constant.retain(|&j| row.get(j) == first.get(j) || (row.get(j).is_nan() && first.get(j).is_nan()));
        if constant.is_empty() {
            return;
        }
    }
    cx.note(format!(
        "nothing can be learned from a constant column: {}",
        listing(constant.iter().map(|&j| features.name(j)))
    ));
}
