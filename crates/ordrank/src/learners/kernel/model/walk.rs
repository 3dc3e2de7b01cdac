//! Follows a row through changes of one column at a time, by mending each support vector's sum over the columns.

use super::super::function::Term;
use super::KernelModel;
use crate::Row;
use crate::numeric::vectors::add_scaled;
use crate::table::Step;

/// The model's support vectors are dense.
pub(super) fn changes(model: &KernelModel, start: Row<'_>, steps: &[Step]) -> Vec<f64> {
    let (term, mut encoded, mut entries) = (model.kernel.term(), vec![0.0; model.encoder.width()], Vec::new());
    model.encoder.encode(start, &mut encoded);
    for (stop, step) in (1..).zip(steps) {
        model.encoder.encode_step(step, |at, value, sign| entries.push((stop, at, value, sign)));
    }
    let (mut scores, mut sums) = (vec![0.0; steps.len() + 1], vec![0.0; steps.len() + 1]);
    for (row, &beta) in (0..).zip(&model.coefficients) {
        let support = model.support.get(row).values;
        // Prediction rounds its rows too.
        let of = |at: usize, value: f64| term.add(0.0, f64::from(value as f32), f64::from(support[at]), false);
        sums.fill(0.0);
        sums[0] = encoded.iter().enumerate().map(|(at, &value)| of(at, value)).sum();
        entries.iter().for_each(|&(stop, at, value, sign)| sums[stop] += sign * (of(at, value) - of(at, 0.0)));
        let mut running = 0.0;
        for sum in &mut sums {
            running += *sum;
            *sum = if term == Term::Product { running } else { running.max(0.0) };
        }
        model.kernel.finish(&mut sums, false);
        add_scaled(&mut scores, beta, &sums);
    }
    scores.windows(2).map(|pair| pair[1] - pair[0]).collect()
}
