//! Checks the bars of each rank against the final model.
//!
//! The bars come from the folds' models. The final one may differ from them all, as one pruned tree does from another.
//! It has seen the held-out rows, so a bar that too few of them pass under it is certainly too high.

use super::Outcome;
use crate::numeric::spread;
use crate::table::InputNotes;
use crate::validation::Witness;
use crate::{Context, Dataset, Result};

/// The held-out rows that are asked about again: so many of each rank, and fewer on a long scale.
const OF_EACH_RANK: usize = 200;
const IN_ALL: usize = 4000;

impl Outcome {
    /// For a ranker that was trained on `data` with folds.
    pub(super) fn check_final_model(&mut self, data: &Dataset<'_>, cx: &Context) -> Result<()> {
        let mut members = vec![Vec::new(); data.scale.ranks()];
        for (at, known) in self.held_out.iter().enumerate() {
            members[usize::from(data.ranks[known.row as usize])].push(at);
        }
        let most = OF_EACH_RANK.min(IN_ALL / members.len());
        let sample = members.iter().flat_map(|own| spread(own.len().min(most), own.len()).map(|at| own[at]));
        let places: Vec<usize> = sample.collect();
        let table = data.table.subset(&places.iter().map(|&at| self.held_out[at].row).collect::<Vec<_>>(), &[]);
        let margins = self.ranker.margins(&table, &mut InputNotes::default(), cx)?;
        self.lower_bars(data, &places, &margins);
        Ok(())
    }

    /// `margins` are the final model's, for the rows at these `places` of [`held_out`](Self::held_out).
    pub(super) fn lower_bars(&mut self, data: &Dataset<'_>, places: &[usize], margins: &[f64]) {
        let (Some(calibration), cuts) = (&mut self.ranker.calibration, data.scale.ranks() - 1) else { return };
        let mut probabilities = vec![0.0; cuts + 1];
        let witness = |(&at, seen): (&usize, &[f64])| {
            let rank = usize::from(data.ranks[self.held_out[at].row as usize]);
            let [unseen, seen] = [&self.margins[at * cuts..][..cuts], seen].map(|margins| {
                calibration.probabilities(margins, &mut probabilities);
                probabilities[rank]
            });
            Witness { rank, weight: self.held_out[at].frequency, unseen, seen }
        };
        let witnesses = places.iter().zip(margins.chunks(cuts)).map(witness).collect();
        if let Some(table) = &mut calibration.by_rank {
            table.lower(witnesses);
        }
    }
}
