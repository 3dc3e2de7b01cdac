//! A cost as numbers: what each prediction costs for a rank or for a row.

use std::ops::RangeInclusive;

use super::{Cost, Shape};
use crate::message::listing;
use crate::{Error, Message, Result, Scale};

/// Cost vectors that are finite and not negative: one for each true rank, or one for each row.
#[derive(Clone, Debug)]
pub(crate) struct Vectors {
    values: Vec<f64>,
    ranks: usize,
    by_row: bool,
}

impl Vectors {
    /// K costs for each true rank, rank after rank.
    pub(super) fn by_rank(values: Vec<f64>, scale: &Scale) -> Result<Self> {
        Self { values, ranks: scale.ranks(), by_row: false }.checked(scale)
    }

    /// K costs for each row, row after row.
    pub(crate) fn by_row(values: Vec<f64>, rows: usize, scale: &Scale) -> Result<Self> {
        scale.require_order("a cost for each row and rank")?;
        let ranks = scale.ranks();
        if values.len() != rows * ranks {
            let (got, labels) = (values.len() as f64 / rows.max(1) as f64, listing(scale.labels()));
            let problem = format!(" must give each row {ranks} costs, one for each of {labels}, but gives {got}");
            return Err(Error::input(Message::new("").setting("costs").text(problem)));
        }
        Self { values, ranks, by_row: true }.checked(scale)
    }

    /// As [`by_rank`](Self::by_rank), from values that are known to be sound.
    pub(crate) fn square(values: Vec<f64>) -> Self {
        Self { ranks: values.len().isqrt(), values, by_row: false }
    }

    pub(crate) fn absolute(ranks: usize) -> Self {
        let values = (0..ranks * ranks).map(|at| (at / ranks).abs_diff(at % ranks) as f64).collect();
        Self { values, ranks, by_row: false }
    }

    /// ln(under / over), if these are the vectors of a lopsided cost with two different prices above zero.
    pub(crate) fn log_odds_offset(&self) -> Option<f64> {
        let (under, over) = (*self.values.get(self.ranks).filter(|_| !self.by_row)?, self.values[1]);
        let lopsided = Cost(Shape::Lopsided { under, over });
        let wanted =
            |at: usize| lopsided.by_distance((at / self.ranks) as f64, (at % self.ranks) as f64).unwrap_or(f64::NAN);
        let matches = self.values.iter().enumerate().all(|(at, &cost)| (cost - wanted(at)).abs() <= 1e-9 * cost);
        Some((under / over).ln()).filter(|offset| matches && offset.is_normal())
    }

    fn checked(self, scale: &Scale) -> Result<Self> {
        let Some(at) = self.values.iter().position(|cost| !cost.is_finite() || *cost < 0.0) else { return Ok(self) };
        let (cost, label) = (self.values[at], &scale.labels()[at % self.ranks]);
        let found = if cost.is_nan() { "no cost".to_owned() } else { format!("the cost {cost}") };
        Err(self.fault(
            at / self.ranks,
            scale,
            format!("has {found} for predicting {label:?}; a cost must be finite and not negative"),
        ))
    }

    /// Refuses costs whose questions would hide a mistake: each must be zero at the truth and V-shaped.
    pub(crate) fn check_trainable(&self, row_ranks: &[u16], scale: &Scale) -> Result<()> {
        for (at, costs) in self.iter().enumerate() {
            let truth = if self.by_row { usize::from(row_ranks[at]) } else { at };
            let Some(label) = scale.labels().get(truth) else { continue };
            if costs[truth] != 0.0 {
                return Err(self.fault(
                    at,
                    scale,
                    format!("charges {} for the true label {label:?}; that must cost 0", costs[truth]),
                ));
            }
            let outward = (0..self.ranks - 1).map(|k| if k < truth { (k + 1, k) } else { (k, k + 1) });
            if let Some((near, far)) = outward.into_iter().find(|&(near, far)| costs[far] < costs[near]) {
                let [near, far] = [near, far].map(|rank| format!("{:?} ({})", scale.labels()[rank], costs[rank]));
                let why = format!("predicting {far} is further from {label:?} than {near}, yet costs less");
                let way_out = "Train on a cost that never falls away from the truth; any cost can still decide or score predictions";
                return Err(self.fault(at, scale, format!("is not V-shaped: {why}. {way_out}")));
            }
        }
        Ok(())
    }

    fn fault(&self, at: usize, scale: &Scale, problem: String) -> Error {
        let place = match self.by_row {
            true => Message::new("the cost vector at ").row(at),
            false => Message::new(format!("the row {:?} of the cost matrix", scale.labels()[at])),
        };
        Error::input(place.text(format!(" {problem}")))
    }

    /// The vector of a table row whose truth is `rank`.
    #[inline]
    pub(crate) fn of(&self, row: usize, rank: usize) -> &[f64] {
        &self.values[if self.by_row { row } else { rank } * self.ranks..][..self.ranks]
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &[f64]> {
        self.values.chunks_exact(self.ranks)
    }

    /// The own costs of some `rows`.
    pub(crate) fn of_rows(&self, rows: &[u32]) -> Self {
        Self { values: rows.iter().flat_map(|&row| self.of(row as usize, 0)).copied().collect(), ..*self }
    }

    pub(crate) fn is_by_row(&self) -> bool {
        self.by_row
    }

    /// The rank of least expected cost `among` some, for one row's probabilities; the lower one on a tie.
    pub(crate) fn decide(&self, probabilities: &[f64], among: RangeInclusive<usize>) -> usize {
        let mut expected = vec![0.0; self.ranks];
        for (costs, probability) in self.iter().zip(probabilities) {
            expected.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += probability * cost);
        }
        *among.start() + crate::cost::least(&expected[among])
    }

    /// For each cut, what the best rank above it saves over the best one below. Only those under the decision are positive.
    pub(crate) fn savings(&self, probabilities: &[f64]) -> Vec<f64> {
        let expected: Vec<f64> = (0..self.ranks).map(|rank| self.expected(probabilities, rank)).collect();
        let (decided, best) = (crate::cost::least(&expected), |costs: &[f64]| costs[crate::cost::least(costs)]);
        let saving = |cut: usize| match best(&expected[..=cut]) - best(&expected[cut + 1..]) {
            saving if cut < decided => saving.max(f64::MIN_POSITIVE),
            saving => saving.min(0.0),
        };
        (0..self.ranks - 1).map(saving).collect()
    }

    /// The expected cost of one row's `prediction`.
    pub(crate) fn expected(&self, probabilities: &[f64], prediction: usize) -> f64 {
        self.iter().zip(probabilities).map(|(costs, probability)| probability * costs[prediction]).sum()
    }
}

/// Whether the slope of a cost vector never falls.
pub(crate) fn is_convex(costs: &[f64]) -> bool {
    costs.windows(3).all(|c| c[0] + c[2] >= 2.0 * c[1] * (1.0 - 1e-12))
}
