//! `train --out-of-fold`: a line for each row, with what the fit that did not see it says.

use ordrank::Outcome;
use ordrank::text::counted;

use super::records::{Records, probability_columns};
use crate::failure::Result;
use crate::input::Rows;
use crate::session::Session;

/// `judged` is the table that the held-out rows are in.
pub fn write(outcome: &Outcome, judged: &Rows, mut records: Records, session: &Session) -> Result {
    let ((rows, predictions), scale) = (outcome.out_of_fold(), outcome.ranker.scale());
    let (labels, scores) = (predictions.labels(), predictions.scores());
    let (probabilities, expected) = (predictions.probabilities()?, predictions.expected()?);
    let header = ["place", "truth", "prediction", "score"].map(str::to_owned).into_iter();
    header.chain(probability_columns(scale)).for_each(|name| records.text(&name));
    records.end_line()?;

    let (mut held_out, mut only_trained_on) = (rows.iter().enumerate().peekable(), 0);
    for row in 0..judged.data.table().rows() {
        let truth = judged.data.truth(row);
        records.text(&judged.places.describe(row));
        records.text(truth.map_or("", |(rank, _)| &scale.labels()[rank]));
        if let Some((at, _)) = held_out.next_if(|&(_, &next)| next == row) {
            records.text(labels[at]);
            let own = &probabilities[at * scale.ranks()..][..scale.ranks()];
            [scores[at]].iter().chain(own).chain([&expected[at]]).for_each(|&number| records.number(number));
        } else {
            (0..scale.ranks() + 3).for_each(|_| records.text(""));
            only_trained_on += usize::from(truth.is_some_and(|(_, weight)| weight > 0.0));
        }
        records.end_line()?;
    }
    records.finish(session)?;
    if only_trained_on > 0 {
        let rows = counted(only_trained_on, "row");
        session.note(&format!(
            "no fold held out {rows}, whose out-of-fold cells are empty; --folds 5 holds out every row, \
             unless the rows are in time order"
        ));
    }
    Ok(())
}
