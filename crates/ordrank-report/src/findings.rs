//! What the charts need, gathered in the same pass that computes the metrics.

use ordrank::{Case, Context, Cost, Evaluator, HeldOutRow, Metrics, Predictions, Result};

use crate::Report;
use crate::bands::Bands;

/// The steps of predicted probability in a calibration chart.
const BINS: usize = 10;

pub struct Findings {
    pub metrics: Metrics,
    /// Whether the cost is 1 − κ. A row then pays its squared error over that of chance.
    pub is_by_kappa: bool,
    pub bands: Bands,
    pub rows: Vec<Judged>,
    /// For each cut, the rows by their predicted probability of lying above it. Empty without probabilities.
    pub calibration: Vec<[Bin; BINS]>,
}

pub struct Judged {
    /// Its place in the table.
    pub row: usize,
    pub truth: usize,
    pub prediction: usize,
    pub weight: f64,
    pub cost: f64,
    pub score: f64,
    /// The probability that the truth was given.
    pub chance: Option<f64>,
    /// The cost that the model expected.
    pub risk: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Bin {
    pub rows: usize,
    pub weight: f64,
    /// The weight that was predicted to lie above the cut, and the weight that did.
    pub predicted: f64,
    pub observed: f64,
}

impl Findings {
    /// `chosen` has the table row of each prediction, unless they follow the table.
    pub fn gather(
        report: &Report<'_>,
        predictions: &Predictions<'_>,
        chosen: Option<&[HeldOutRow]>,
        cx: &Context,
    ) -> Result<Self> {
        let (ranks, scores) = (report.data.scale().ranks(), predictions.scores());
        let (risks, given) = (predictions.risks().ok(), predictions.policy().given_cost());
        let (mut rows, mut calibration) = (Vec::new(), Vec::new());
        let each = |at: usize, known: HeldOutRow, case: &Case<'_>| {
            let &Case { truth, prediction, weight, probabilities, .. } = case;
            let (row, cost) = (known.row as usize, case.costs[prediction]);
            let chance = probabilities.map(|probabilities| probabilities[truth]);
            let risk = risks.as_ref().map(|risks| risks[at]);
            rows.push(Judged { row, truth, prediction, weight, cost, score: scores[at], chance, risk });
            // Probabilities speak of the rows as they come, so the weights that balance the ranks stay out.
            if let Some(probabilities) = probabilities {
                calibration.resize(ranks - 1, [Bin::default(); BINS]);
                add_forecast(&mut calibration, probabilities, truth, known.frequency);
            }
        };
        // Whoever trained or evaluated has already sent the notes.
        let cx = cx.clone().on_note(|_| {});
        let evaluator = Evaluator::new(report.data).against(report.against).balanced(report.balanced).held_out(chosen);
        let metrics = evaluator.judge_each(predictions, &cx, each)?;
        let is_by_kappa = given.map_or(report.ranker.cost().is_kappa() && !report.data.has_own_costs(), Cost::is_kappa);
        if is_by_kappa && metrics.mse > 0.0 {
            rows.iter_mut().for_each(|row| row.cost *= metrics.cost / metrics.mse);
        }
        let is_test = matches!(report.evidence, crate::Evidence::Test(_));
        let mut findings = Self { bands: Bands::new(&metrics.labels), metrics, is_by_kappa, rows, calibration };
        findings.metrics.cost_upper_95 = findings.metrics.cost_upper_95.filter(|_| is_test);
        findings.metrics.rows = chosen.and(report.ranker.held_out()).map_or(findings.metrics.rows, |own| own.rows);
        Ok(findings)
    }
}

fn add_forecast(calibration: &mut [[Bin; BINS]], probabilities: &[f64], truth: usize, weight: f64) {
    let mut above = 1.0;
    for (k, (bins, probability)) in calibration.iter_mut().zip(probabilities).enumerate() {
        above = f64::max(above - probability, 0.0);
        let bin = &mut bins[((above * BINS as f64) as usize).min(BINS - 1)];
        bin.rows += 1;
        bin.weight += weight;
        bin.predicted += weight * above;
        bin.observed += weight * f64::from(truth > k);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forecast_counts_at_each_cut_by_its_chance_of_lying_above() {
        let mut calibration = [[Bin::default(); BINS]; 2];
        add_forecast(&mut calibration, &[0.25, 0.5, 0.25], 1, 2.0);
        let found = [calibration[0][7], calibration[1][2]].map(|bin| [bin.weight, bin.predicted, bin.observed]);
        assert_eq!(found, [[2.0, 1.5, 2.0], [2.0, 0.5, 0.0]]);
    }
}
