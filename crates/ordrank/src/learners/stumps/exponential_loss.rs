//! The loss that both classical boosters lower: Σₙ Σₖ wₙₖ exp(−zₙₖ (H(xₙ) − θₖ)).
//!
//! A question's term is a factor of its row times a factor of its cut, so the state is two numbers for each row.

use crate::Extended;
use crate::extended::profiles::{Profile, profiles};

/// Added to both sides of a ratio of weights, as a share of the loss, since either side can be zero.
pub(crate) const SMOOTHING: f64 = 1e-6;

/// The largest score or threshold: the product of two exponentials must stay finite.
const FARTHEST: f64 = 300.0;

/// The weight of some questions with the answer yes, and of those with the answer no.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pull {
    pub yes: f64,
    pub no: f64,
}

impl Pull {
    pub(crate) fn total(self) -> f64 {
        self.yes + self.no
    }
}

pub(crate) struct ExponentialLoss<'a> {
    profiles: Vec<Profile<'a>>,
    profile_of: Vec<u32>,
    /// A row's weight times e⁻ᴴ and eᴴ. The weights are scaled so that the first loss is 1.
    rows: Vec<Pull>,
    scores: Vec<f64>,
    pub thresholds: Vec<f64>,
}

impl<'a> ExponentialLoss<'a> {
    pub(crate) fn new(examples: &Extended<'a>) -> Self {
        let (profiles, profile_of) = profiles(examples);
        let total = examples.mean_question_weight() * (examples.rows() * examples.cuts()) as f64;
        let share = |row: usize| if total > 0.0 { examples.weight(row) / total } else { 0.0 };
        let rows = (0..examples.rows()).map(|row| Pull { yes: share(row), no: share(row) }).collect();
        Self { profiles, profile_of, rows, scores: vec![0.0; examples.rows()], thresholds: vec![0.0; examples.cuts()] }
    }

    /// Writes the current weight of each row's questions, and gives their sum, which is the loss.
    /// `None` once the rows are separated so widely that the arithmetic would give out.
    pub(crate) fn by_row(&self, pulls: &mut Vec<Pull>) -> Option<f64> {
        let factors = self.factors();
        let sum = |&Profile { rank, steps }: &Profile<'_>| Pull {
            yes: steps[..rank].iter().zip(&factors).map(|(step, factor)| step * factor.yes).sum(),
            no: steps[rank..].iter().zip(&factors[rank..]).map(|(step, factor)| step * factor.no).sum(),
        };
        let sums: Vec<Pull> = self.profiles.iter().map(sum).collect();
        pulls.clear();
        pulls.extend(self.rows.iter().zip(&self.profile_of).map(|(row, &profile)| {
            let sum = sums[profile as usize];
            Pull { yes: row.yes * sum.yes, no: row.no * sum.no }
        }));
        let loss: f64 = pulls.iter().map(|pull| pull.total()).sum();
        let near = |values: &[f64]| values.iter().fold(true, |near, value| near & (value.abs() < FARTHEST));
        (loss.is_finite() && loss > 1e-60 && near(&self.scores) && near(&self.thresholds)).then_some(loss)
    }

    /// The current weight of each cut's questions.
    pub(crate) fn by_cut(&self) -> Vec<Pull> {
        let mut sums = vec![Pull::default(); self.profiles.len()];
        for (row, &profile) in self.rows.iter().zip(&self.profile_of) {
            let sum = &mut sums[profile as usize];
            *sum = Pull { yes: sum.yes + row.yes, no: sum.no + row.no };
        }
        let mut cuts = vec![Pull::default(); self.thresholds.len()];
        for (&Profile { rank, steps }, sum) in self.profiles.iter().zip(sums) {
            cuts[..rank].iter_mut().zip(steps).for_each(|(cut, step)| cut.yes += step * sum.yes);
            cuts[rank..].iter_mut().zip(&steps[rank..]).for_each(|(cut, step)| cut.no += step * sum.no);
        }
        let scale = |(cut, factor): (&Pull, Pull)| Pull { yes: cut.yes * factor.yes, no: cut.no * factor.no };
        cuts.iter().zip(self.factors()).map(scale).collect()
    }

    /// Adds `alpha` times each row's vote to its score.
    pub(crate) fn add(&mut self, alpha: f64, votes: &[f64]) {
        let whole = [[(-alpha).exp(), alpha.exp()], [alpha.exp(), (-alpha).exp()]];
        for ((row, score), &vote) in self.rows.iter_mut().zip(&mut self.scores).zip(votes) {
            let [fall, rise] = if vote.abs() == 1.0 {
                whole[usize::from(vote < 0.0)]
            } else {
                let rise = (alpha * vote).exp();
                [rise.recip(), rise]
            };
            *row = Pull { yes: row.yes * fall, no: row.no * rise };
            *score += alpha * vote;
        }
    }

    fn factors(&self) -> Vec<Pull> {
        self.thresholds.iter().map(|theta| Pull { yes: theta.exp(), no: (-theta).exp() }).collect()
    }
}

/// The weight ½ ln(W₊/W₋) of a vote that gets the weight `right` right and `wrong` wrong.
pub(crate) fn vote_weight(right: f64, wrong: f64, loss: f64) -> f64 {
    0.5 * ((right + SMOOTHING * loss) / (wrong.max(0.0) + SMOOTHING * loss)).ln()
}
