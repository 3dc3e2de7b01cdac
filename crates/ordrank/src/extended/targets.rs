//! What is known of each row beside its features: its rank, its costs and its weight.

use std::borrow::Cow;

use crate::Question;
use crate::cost::{Vectors, is_convex};
use crate::reduction::steps;

/// The weight of each row and of each rank, which multiply.
pub(crate) struct Weights {
    pub by_row: Option<Vec<f64>>,
    pub by_rank: Vec<f64>,
    /// What each of the two was divided by.
    pub units: [f64; 2],
}

impl Weights {
    /// Makes the mean case weigh one. `rows` are those in use, each with its rank and its number of cases.
    pub(crate) fn normalise(&mut self, rows: impl Iterator<Item = (usize, u16, f64)> + Clone) {
        let own = |row: usize| self.by_row.as_ref().map_or(1.0, |weights| weights[row]);
        let mut sums = [0.0; 3];
        for (row, rank, cases) in rows.clone() {
            sums = [sums[0] + cases, sums[1] + own(row), sums[2] + own(row) * self.by_rank[usize::from(rank)]];
        }
        self.units = [sums[1] / sums[0], sums[2] / sums[1]];
        let are_even = rows.into_iter().all(|(row, ..)| (own(row) / self.units[0] - 1.0).abs() < 1e-9);
        self.by_row = self.by_row.take().filter(|_| !are_even);
        self.by_row.iter_mut().flatten().for_each(|weight| *weight /= self.units[0]);
        self.by_rank.iter_mut().for_each(|weight| *weight /= self.units[1]);
    }
}

/// Indexed by the rows of the whole table.
pub(crate) struct Targets<'a> {
    ranks: &'a [u16],
    row_weights: Option<&'a [f64]>,
    rank_weights: &'a [f64],
    units: [f64; 2],
    /// What judges a prediction.
    costs: Cow<'a, Vectors>,
    /// The question weights, in rows like those of the training cost, which a preset may set apart from `costs`.
    steps: Vec<f64>,
    steps_by_row: bool,
    convex: bool,
    symmetric: bool,
    /// Whether kappa judges, in place of the mean of `costs`.
    pub is_for_kappa: bool,
    levelled: Option<(Box<Self>, f64)>,
}

impl<'a> Targets<'a> {
    pub(crate) fn new(ranks: &'a [u16], weights: &'a Weights, costs: &'a Vectors, training: &Vectors) -> Self {
        let level = |offset: f64| {
            let absolute = Vectors::absolute(weights.by_rank.len());
            (Box::new(Self::plain(ranks, weights, Cow::Owned(absolute.clone()), &absolute)), offset)
        };
        let levelled = training.log_odds_offset().map(level);
        Self { levelled, ..Self::plain(ranks, weights, Cow::Borrowed(costs), training) }
    }

    fn plain(ranks: &'a [u16], weights: &'a Weights, costs: Cow<'a, Vectors>, training: &Vectors) -> Self {
        let (row_weights, rank_weights) = (weights.by_row.as_deref(), &weights.by_rank[..]);
        let steps: Vec<f64> = training.iter().flat_map(steps).collect();
        let symmetric =
            steps.iter().all(|&step| step == steps[0]) && rank_weights.iter().all(|&weight| weight == rank_weights[0]);
        Self {
            ranks,
            row_weights,
            rank_weights,
            units: weights.units,
            costs,
            steps,
            steps_by_row: training.is_by_row(),
            convex: training.iter().all(is_convex),
            symmetric,
            is_for_kappa: false,
            levelled: None,
        }
    }

    #[inline]
    pub(crate) fn cuts(&self) -> usize {
        self.rank_weights.len() - 1
    }

    #[inline]
    pub(crate) fn rank(&self, row: usize) -> usize {
        usize::from(self.ranks[row])
    }

    /// The row's own weight, without that of its rank: how often it stands in the population.
    #[inline]
    pub(crate) fn frequency(&self, row: usize) -> f64 {
        self.row_weights.map_or(1.0, |weights| weights[row])
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.frequency(row) * self.rank_weights[self.rank(row)]
    }

    /// See [`Weights::units`].
    pub(crate) fn units(&self) -> [f64; 2] {
        self.units
    }

    pub(crate) fn rank_weights(&self) -> &[f64] {
        self.rank_weights
    }

    /// What a [`frequency`](Self::frequency) of one is in the user's unit.
    pub(crate) fn frequency_unit(&self) -> f64 {
        self.units[0]
    }

    /// What a [`weight`](Self::weight) of one is in the user's unit.
    pub(crate) fn weight_unit(&self) -> f64 {
        self.units[0] * self.units[1]
    }

    #[inline]
    pub(crate) fn steps(&self, row: usize) -> &[f64] {
        let at = if self.steps_by_row { row } else { self.rank(row) };
        &self.steps[at * self.cuts()..][..self.cuts()]
    }

    #[inline]
    pub(crate) fn questions(&self, row: usize) -> impl Iterator<Item = Question> {
        let (rank, weight) = (self.rank(row), self.weight(row));
        self.steps(row).iter().enumerate().map(move |(k, step)| Question { k, above: rank > k, weight: weight * step })
    }

    /// What each prediction costs for this row, before its weight.
    #[inline]
    pub(crate) fn costs(&self, row: usize) -> &[f64] {
        self.costs.of(row, self.rank(row))
    }

    /// If the cost only prices a step too low apart from a step too high: the same rows under the absolute cost,
    /// and what to add to their log-odds to decide under this one.
    pub(crate) fn levelled(&self) -> Option<(&Self, f64)> {
        self.levelled.as_ref().map(|(targets, offset)| (&**targets, *offset))
    }

    pub(crate) fn has_own_costs(&self) -> bool {
        self.costs.is_by_row()
    }

    /// Whether all rows of one rank have the same questions.
    pub(crate) fn depends_on_rank_alone(&self) -> bool {
        self.row_weights.is_none() && !self.steps_by_row
    }

    /// Whether the training cost orders the best thresholds by itself.
    pub(crate) fn is_convex(&self) -> bool {
        self.convex
    }

    /// Whether yes and no weigh the same at every cut, so that a logistic margin is the log-odds of a yes.
    pub(crate) fn is_symmetric(&self) -> bool {
        self.symmetric
    }
}
