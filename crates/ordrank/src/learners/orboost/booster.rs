//! The rounds of ORBoost: fit a base function, weigh it, and move the thresholds.

use crate::learners::stumps::exponential_loss::{ExponentialLoss, Pull, SMOOTHING, vote_weight};
use crate::learners::stumps::rounds::Booster;
use crate::learners::stumps::{Stump, StumpModel, StumpSearch};
use crate::model::Model;
use crate::numeric::thresholds::pool_adjacent;
use crate::{Extended, Features};

/// A family of functions with values from −1 to 1.
pub(super) trait Base: Send {
    type Term: Send;

    /// A function that agrees with the signed weights `d`, whose sizes add up to `loss` at most. It writes its votes.
    fn fit(&mut self, d: &[f64], loss: f64, votes: &mut Vec<f64>) -> Option<Self::Term>;

    fn add_scores(&self, terms: &[(f64, Self::Term)], x: Features<'_>, scores: &mut [f64]);

    fn into_model(self, terms: &[(f64, Self::Term)], thresholds: Vec<f64>, norm: f64) -> Box<dyn Model>;
}

pub(super) struct Rounds<'a, B: Base> {
    loss: ExponentialLoss<'a>,
    base: B,
    terms: Vec<(f64, B::Term)>,
    pulls: Vec<Pull>,
    signed: Vec<f64>,
    votes: Vec<f64>,
}

impl<'a, B: Base> Rounds<'a, B> {
    pub(super) fn new(examples: &Extended<'a>, base: B) -> Self {
        let loss = ExponentialLoss::new(examples);
        let mut rounds =
            Self { loss, base, terms: Vec::new(), pulls: Vec::new(), signed: Vec::new(), votes: Vec::new() };
        rounds.move_thresholds();
        rounds
    }

    /// θₖ = ½ ln(Aₖ/Bₖ), pooled into order. The smoothing draws toward the old threshold, so the loss cannot rise.
    fn move_thresholds(&mut self) {
        let cuts = self.loss.by_cut();
        let smoothing = (SMOOTHING * cuts.iter().map(|cut| cut.total()).sum::<f64>()).max(1e-100);
        let sums =
            |(cut, theta): (&Pull, &f64)| [(cut.no + smoothing) * theta.exp(), (cut.yes + smoothing) / theta.exp()];
        self.loss.thresholds =
            pool_adjacent(cuts.iter().zip(&self.loss.thresholds).map(sums), |[a, b]| 0.5 * (a.ln() - b.ln()));
    }
}

impl<B: Base> Booster for Rounds<'_, B> {
    fn round(&mut self) -> bool {
        let Some(loss) = self.loss.by_row(&mut self.pulls) else { return false };
        self.signed.clear();
        self.signed.extend(self.pulls.iter().map(|pull| pull.yes - pull.no));
        let Some(term) = self.base.fit(&self.signed, loss, &mut self.votes) else { return false };
        // These are W₊ + W₋ and W₊ − W₋.
        let (mut sum, mut edge) = (0.0, 0.0);
        for (pull, vote) in self.pulls.iter().zip(&self.votes) {
            sum += pull.total() * vote.abs();
            edge += (pull.yes - pull.no) * vote;
        }
        let alpha = vote_weight((0.5 * (sum + edge)).max(0.0), 0.5 * (sum - edge), loss);
        self.loss.add(alpha, &self.votes);
        self.terms.push((alpha, term));
        self.move_thresholds();
        true
    }

    fn add_scores(&self, known: usize, x: Features<'_>, scores: &mut [f64]) -> usize {
        self.base.add_scores(&self.terms[known..], x, scores);
        self.terms.len()
    }

    fn thresholds(&self) -> &[f64] {
        &self.loss.thresholds
    }

    fn into_model(self: Box<Self>) -> Box<dyn Model> {
        let norm = self.terms.iter().map(|(alpha, _)| alpha).chain(&self.loss.thresholds).map(|size| size.abs()).sum();
        self.base.into_model(&self.terms, self.loss.thresholds, norm)
    }
}

impl Base for StumpSearch<'_> {
    type Term = Stump;

    fn fit(&mut self, d: &[f64], loss: f64, votes: &mut Vec<f64>) -> Option<Stump> {
        let (stump, _) = self.best(d, loss).filter(|&(_, edge)| edge > 1e-9 * loss)?;
        self.votes(&stump, votes);
        Some(stump)
    }

    fn add_scores(&self, terms: &[(f64, Stump)], x: Features<'_>, scores: &mut [f64]) {
        terms.iter().for_each(|(alpha, stump)| stump.add_votes(*alpha, x, scores));
    }

    fn into_model(self, terms: &[(f64, Stump)], thresholds: Vec<f64>, norm: f64) -> Box<dyn Model> {
        Box::new(StumpModel::new(terms, thresholds, norm))
    }
}
