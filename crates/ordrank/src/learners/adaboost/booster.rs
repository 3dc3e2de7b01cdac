//! The rounds of AdaBoost: each adds the stump, on a column or on k, that lowers the exponential loss most.

use crate::learners::stumps::exponential_loss::{ExponentialLoss, Pull, vote_weight};
use crate::learners::stumps::rounds::Booster;
use crate::learners::stumps::{Stump, StumpModel, StumpSearch};
use crate::model::Model;
use crate::numeric::thresholds::keep_ties;
use crate::params::Params;
use crate::{Context, Extended, Features, Result};

/// Gains closer than this share of the loss are tied, and the first wins.
const TIE: f64 = 1e-13;

struct Rounds<'a> {
    loss: ExponentialLoss<'a>,
    search: StumpSearch<'a>,
    stumps: Vec<(f64, Stump)>,
    /// The summed weights of all stumps, those on k too.
    norm: f64,
    pulls: Vec<Pull>,
    signed: Vec<f64>,
}

pub(super) fn start<'a>(examples: &Extended<'a>, _: &Params, cx: &Context) -> Result<Box<dyn Booster + 'a>> {
    let (loss, search) = (ExponentialLoss::new(examples), StumpSearch::new(examples, cx)?);
    Ok(Box::new(Rounds { loss, search, stumps: Vec::new(), norm: 0.0, pulls: Vec::new(), signed: Vec::new() }))
}

/// A stump's weight, and the share of the loss that it removes.
#[derive(Clone, Copy, Default)]
struct Step {
    alpha: f64,
    gain: f64,
}

impl Step {
    /// The best step for a stump with this edge, whose weight may not fall below `least`.
    fn new(edge: f64, least: f64, loss: f64) -> Self {
        let (right, wrong) = ((0.5 * (loss + edge)).max(0.0), (0.5 * (loss - edge)).max(0.0));
        let alpha = vote_weight(right, wrong, loss).max(least);
        Self { alpha, gain: -(right * (-alpha).exp_m1() + wrong * alpha.exp_m1()) / loss }
    }
}

impl Rounds<'_> {
    /// The best stump "yes for the cuts before this one". A negative weight stops where two thresholds meet.
    fn best_on_k(&self, loss: f64) -> (usize, Step) {
        let (cuts, thresholds) = (self.loss.by_cut(), &self.loss.thresholds);
        let mut edge = cuts.iter().map(|cut| cut.no - cut.yes).sum();
        let mut best = (0, Step::new(edge, f64::NEG_INFINITY, loss));
        for k in 1..cuts.len() {
            edge += 2.0 * (cuts[k - 1].yes - cuts[k - 1].no);
            let step = Step::new(edge, 0.5 * (thresholds[k - 1] - thresholds[k]), loss);
            if step.gain > best.1.gain + TIE {
                best = (k, step);
            }
        }
        best
    }
}

impl Booster for Rounds<'_> {
    fn round(&mut self) -> bool {
        let Some(loss) = self.loss.by_row(&mut self.pulls) else { return false };
        self.signed.clear();
        self.signed.extend(self.pulls.iter().map(|pull| pull.yes - pull.no));
        let (cut, on_k) = self.best_on_k(loss);
        let on_x = self.search.best(&self.signed, loss).map(|(stump, edge)| (stump, Step::new(edge, 0.0, loss)));
        if let Some((stump, Step { alpha, .. })) = on_x.filter(|(_, step)| step.gain > on_k.gain + TIE) {
            self.search.votes(&stump, &mut self.signed);
            self.loss.add(alpha, &self.signed);
            self.stumps.push((alpha, stump));
            self.norm += alpha;
        } else if on_k.gain > TIE {
            for (k, theta) in self.loss.thresholds.iter_mut().enumerate() {
                *theta += if k < cut { -on_k.alpha } else { on_k.alpha };
            }
            keep_ties(&mut self.loss.thresholds);
            self.norm += on_k.alpha.abs();
        } else {
            return false;
        }
        true
    }

    fn add_scores(&self, known: usize, x: Features<'_>, scores: &mut [f64]) -> usize {
        self.stumps[known..].iter().for_each(|(alpha, stump)| stump.add_votes(*alpha, x, scores));
        self.stumps.len()
    }

    fn thresholds(&self) -> &[f64] {
        &self.loss.thresholds
    }

    fn into_model(self: Box<Self>) -> Box<dyn Model> {
        Box::new(StumpModel::new(&self.stumps, self.loss.thresholds, self.norm))
    }
}
