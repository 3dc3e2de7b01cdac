//! The extended examples of a dataset, under a trainer's cost and weights.

use std::borrow::Cow;

use super::{RankWeights, Trainer};
use crate::cost::Vectors;
use crate::extended::{Targets, Weights};
use crate::message::listing;
use crate::{Context, Dataset, Error, Extended, Features, Message, Result};

impl Trainer {
    /// Calls `work` with the extended examples of `data`, whose weights are in the user's own unit.
    pub fn with_examples<T>(
        &self,
        data: &Dataset<'_>,
        cx: &Context,
        work: impl FnOnce(Extended<'_>) -> Result<T>,
    ) -> Result<T> {
        self.reduce(data, data.table.features(), self.usable_rows(data, cx)?.as_deref(), false, work)
    }

    /// The rows that count, or `None` if all do. It checks the cost too.
    pub(super) fn usable_rows(&self, data: &Dataset<'_>, cx: &Context) -> Result<Option<Vec<u32>>> {
        self.training_costs(data)?.check_trainable(&data.ranks, &data.scale)?;
        data.usable_rows(&self.weights_of_ranks(data)?, cx)
    }

    /// With `normalised` weights the mean case weighs one, so that their unit changes no default.
    pub(super) fn reduce<T>(
        &self,
        data: &Dataset<'_>,
        features: Features<'_>,
        usable: Option<&[u32]>,
        normalised: bool,
        work: impl FnOnce(Extended<'_>) -> Result<T>,
    ) -> Result<T> {
        let by_rank = self.cost.vectors(&data.scale)?;
        let is_weighted = data.weights.is_some() || data.counts.is_some();
        let by_row = is_weighted.then(|| (0..data.rows()).map(|row| data.frequency(row)).collect());
        let mut weights = Weights { by_row, by_rank: self.weights_of_ranks(data)?, units: [1.0; 2] };
        if normalised && (is_weighted || self.rank_weights != RankWeights::Even) {
            let rows = usable.map_or_else(|| (0..data.rows() as u32).collect(), <[u32]>::to_vec);
            weights
                .normalise(rows.iter().map(|&row| (row as usize, data.ranks[row as usize], data.count(row as usize))));
        }
        let costs = data.costs.as_ref().unwrap_or(&by_rank);
        let mut targets = Targets::new(&data.ranks, &weights, costs, &*self.training_costs(data)?);
        targets.is_for_kappa = self.is_for_kappa(data);
        let all = Extended::new(features, &targets);
        work(usable.map_or(all, |rows| all.choose(rows)))
    }

    pub(super) fn is_for_kappa(&self, data: &Dataset<'_>) -> bool {
        self.cost.is_kappa() && data.costs.is_none()
    }

    /// The costs that weigh the questions, which a preset sets apart from those that judge.
    fn training_costs<'a>(&self, data: &'a Dataset<'_>) -> Result<Cow<'a, Vectors>> {
        match (self.preset, &data.costs) {
            (Some(preset), _) => (preset.cost)().vectors(&data.scale).map(Cow::Owned),
            (None, Some(own)) => Ok(Cow::Borrowed(own)),
            (None, None) => self.cost.of_questions().vectors(&data.scale).map(Cow::Owned),
        }
    }

    fn weights_of_ranks(&self, data: &Dataset<'_>) -> Result<Vec<f64>> {
        match &self.rank_weights {
            RankWeights::Even => Ok(vec![1.0; data.scale.ranks()]),
            RankWeights::Balanced => Ok(data.balancing_weights()),
            RankWeights::Given(weights)
                if weights.len() == data.scale.ranks() && weights.iter().all(|w| (0.0..=1e100).contains(w)) =>
            {
                Ok(weights.clone())
            }
            RankWeights::Given(weights) => {
                let problem = format!(
                    " needs one finite weight, not negative, for each of {}, but has {weights:?}",
                    listing(data.scale.labels())
                );
                Err(Error::input(Message::new("").setting("rank_weights").text(problem)))
            }
        }
    }
}
