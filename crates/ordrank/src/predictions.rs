//! What a ranker says of some rows: margins, and everything that follows from them.

use std::ops::RangeInclusive;

use crate::model::score;
use crate::policy::Decider;
use crate::validation::Calibration;
use crate::{Context, Cost, Coverage, Error, Message, Policy, Result, Scale};

/// What a ranker predicts, and what a mistake costs.
#[derive(Debug)]
pub(crate) struct Decision {
    pub target: String,
    pub scale: Scale,
    pub cost: Cost,
    /// The columns that held each training row's own costs, in place of `cost`.
    pub cost_columns: Vec<String>,
}

impl Decision {
    pub(crate) fn is_for_kappa(&self) -> bool {
        self.cost.is_kappa() && self.cost_columns.is_empty()
    }
}

/// A ranker's answers for some rows. Ranks are positions on its [`Scale`], from 0.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    pub(crate) decision: &'a Decision,
    pub(crate) decider: Decider<'a>,
    thresholds: Option<&'a [f64]>,
    margins: Vec<f64>,
}

impl<'a> Predictions<'a> {
    pub(crate) fn new(
        decision: &'a Decision,
        calibration: Option<&'a Calibration>,
        thresholds: Option<&'a [f64]>,
        margins: Vec<f64>,
    ) -> Self {
        Self { decision, decider: Decider::own(calibration, decision.is_for_kappa()), thresholds, margins }
    }

    /// The same rows, with their ranks, risks and [`ranges`](Self::ranges) decided by `policy`.
    ///
    /// It is an error if the model cannot follow it, and there is a note for a rank that had too few rows to be sure of.
    pub fn following(self, policy: &Policy, cx: &Context) -> Result<Self> {
        Ok(Self { decider: self.decider_for(policy, cx)?, ..self })
    }

    /// The policy that they follow.
    pub fn policy(&self) -> &Policy {
        &self.decider.policy
    }

    /// Whether their ranks are the counts of their yeses, and are not decided from probabilities.
    pub fn counts_yeses(&self) -> bool {
        self.decider.counts()
    }

    /// The K−1 margins g(x, k) of each row, row after row.
    pub fn margins(&self) -> &[f64] {
        &self.margins
    }

    /// The K−1 numbers of each row of which the ranker's own rank counts those above zero. They are the margins, unless
    /// it was trained for kappa or decides by probabilities of its own.
    pub fn decision_values(&self) -> Result<Vec<f64>> {
        if !self.decision.is_for_kappa() {
            return match self.decider.calibration.and_then(|calibration| calibration.own.as_ref()?.costs()) {
                Some(costs) => Ok(self.map_probabilities(|_, probabilities| costs.savings(probabilities))?.concat()),
                None => Ok(self.margins.clone()),
            };
        }
        let (kappa, ranks) = (self.decider.kappa()?, self.decision.scale.ranks());
        let positions = self.map_probabilities(|_, probabilities| kappa.position(probabilities))?;
        Ok(positions.into_iter().flat_map(|at| (1..ranks).map(move |rank| at - (rank as f64 - 0.5))).collect())
    }

    /// The rank of each row: the count of its yeses, unless the ranker was trained for kappa or follows a policy.
    pub fn ranks(&self) -> Vec<usize> {
        self.ranks_by(&self.decider)
    }

    /// The label of each row.
    pub fn labels(&self) -> Vec<&'a str> {
        self.ranks().into_iter().map(|rank| self.decision.scale.labels()[rank].as_str()).collect()
    }

    /// The score of each row; where the model has no single score, the mean of the row's margins.
    pub fn scores(&self) -> Vec<f64> {
        self.rows().map(|margins| score(margins, self.thresholds)).collect()
    }

    /// The K probabilities of each row, row after row.
    pub fn probabilities(&self) -> Result<Vec<f64>> {
        let (calibration, ranks) = (self.decider.probabilities()?, self.decision.scale.ranks());
        let mut probabilities = vec![0.0; self.rows().len() * ranks];
        self.rows()
            .zip(probabilities.chunks_mut(ranks))
            .for_each(|(margins, out)| calibration.probabilities(margins, out));
        Ok(probabilities)
    }

    /// The mean label of each row under its probabilities; for words, the mean rank counted from 1.
    pub fn expected(&self) -> Result<Vec<f64>> {
        let scale = &self.decision.scale;
        let values = scale.numbers().unwrap_or_else(|| (1..=scale.ranks()).map(|rank| rank as f64).collect());
        self.map_probabilities(|_, probabilities| probabilities.iter().zip(&values).map(|(p, value)| p * value).sum())
    }

    /// The rank of least expected `cost` for each row, the lower one on a tie. The cost may have any shape.
    pub fn decide(&self, cost: &Cost) -> Result<Vec<usize>> {
        Ok(self.ranks_by(&self.decider_for(&Policy::default().cost(cost.clone()), &Context::default())?))
    }

    /// The expected cost of each row's prediction, under the cost of the policy or else the ranker's.
    ///
    /// For kappa it is the expected squared error over that of chance, so that its mean is about 1 − κ.
    pub fn risks(&self) -> Result<Vec<f64>> {
        let Decision { cost: own, cost_columns, scale, .. } = self.decision;
        if self.policy().given_cost().is_none() && !cost_columns.is_empty() {
            let problem = "the model was trained on each row's own costs, which are unknown without the row's label; \
                           for a risk, name a ";
            return Err(Error::input(Message::new(problem).setting("cost")));
        }
        let cost = self.policy().given_cost().unwrap_or(own);
        let (costs, unit) = (cost.vectors(scale)?, cost.is_kappa().then(|| self.decider.kappa()).transpose()?);
        let unit = unit.map_or(1.0, |kappa| kappa.price_of_a_step());
        self.map_probabilities(|margins, probabilities| {
            unit * costs.expected(probabilities, self.decider.decide(margins, probabilities))
        })
    }

    /// For each row, a range of ranks that holds its prediction, and covers the truth at the rate `level` over all rows.
    pub fn intervals(&self, level: f64) -> Result<Vec<RangeInclusive<usize>>> {
        self.intervals_at(level, Coverage::Overall)
    }

    /// The intervals at the level and the coverage of the policy.
    pub fn ranges(&self) -> Result<Vec<RangeInclusive<usize>>> {
        let (level, coverage) = self.policy().interval();
        self.intervals_at(level, coverage)
    }

    /// Calls `each` with the position of each of the chosen `rows`, its margins, and its probabilities if there are any.
    pub(crate) fn for_each(
        &self,
        rows: impl Iterator<Item = usize>,
        mut each: impl FnMut(usize, &[f64], Option<&[f64]>),
    ) {
        let (calibration, ranks) = (self.decider.calibration, self.decision.scale.ranks());
        let mut probabilities = vec![0.0; ranks];
        for at in rows {
            let margins = &self.margins[at * (ranks - 1)..][..ranks - 1];
            calibration.inspect(|calibration| calibration.probabilities(margins, &mut probabilities));
            each(at, margins, calibration.map(|_| &probabilities[..]));
        }
    }

    /// The ranker's own decider, following `policy`.
    pub(crate) fn decider_for(&self, policy: &Policy, cx: &Context) -> Result<Decider<'a>> {
        Decider::own(self.decider.calibration, self.decision.is_for_kappa()).following(policy, &self.decision.scale, cx)
    }

    pub(crate) fn len(&self) -> usize {
        self.rows().len()
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.margins.chunks_exact(self.decision.scale.ranks() - 1)
    }

    fn ranks_by(&self, decider: &Decider<'_>) -> Vec<usize> {
        if decider.counts() {
            return self.rows().map(|margins| decider.decide(margins, &[])).collect();
        }
        // A decider that needs probabilities is made only where there are some.
        self.map_probabilities(|margins, probabilities| decider.decide(margins, probabilities)).unwrap_or_default()
    }

    fn intervals_at(&self, level: f64, coverage: Coverage) -> Result<Vec<RangeInclusive<usize>>> {
        let bars = self.decider.bars(level, coverage)?;
        self.map_probabilities(|margins, probabilities| {
            let [lower, upper] = bars.range(margins, probabilities, self.decider.decide(margins, probabilities));
            lower..=upper
        })
    }

    fn map_probabilities<T>(&self, of_row: impl Fn(&[f64], &[f64]) -> T) -> Result<Vec<T>> {
        let (calibration, mut probabilities) = (self.decider.probabilities()?, vec![0.0; self.decision.scale.ranks()]);
        let map = |margins: &[f64]| {
            calibration.probabilities(margins, &mut probabilities);
            of_row(margins, &probabilities)
        };
        Ok(self.rows().map(map).collect())
    }
}
