//! Decides whether a date stays a feature beside its calendar parts. Trees carry the last days' level on for ever, and a
//! line its trend, so one that does not help on the held-out rows does harm on later ones.

use super::Trainer;
use super::plan::Plan;
use super::transformed::Scored;
use crate::model::held_out_rows;
use crate::numeric::vectors::mean;
use crate::transform::{Feature, Takes, Transform};
use crate::{Context, Extended, Kind, Result, Rule};

impl Trainer {
    /// `transform`, with the dates blank that quick trials do as well without: the one that orders the rows, and the rest.
    pub(super) fn without_useless_dates(
        &self,
        plan: &Plan<'_>,
        mut transform: Transform,
        scored: &Scored<'_>,
        cx: &Context,
    ) -> Result<Transform> {
        let schema = plan.data.table.schema();
        let is_time =
            |&column: &usize| plan.found.timeline.as_ref().is_some_and(|time| time.name == schema.name(column));
        let time: Vec<usize> = (0..schema.fields().len()).filter(is_time).collect();
        let others: Vec<usize> = schema.columns_of(&Kind::Date).into_iter().filter(|column| !is_time(column)).collect();
        if plan.folds.is_empty() || self.algorithm().takes() == Takes::Columns {
            return Ok(transform);
        }
        let costs =
            |transform: &Transform| scored.with_plan(plan, transform.clone(), |plan| self.trial_costs(plan, cx));
        let (mut known, mut left) = (None, transform.schema(schema).width());
        // Later rows err alike, so luck looks like a trend: that date must help by a standard error.
        for (columns, errors) in [(time, 1.0), (others, 0.0)] {
            if columns.is_empty() || columns.len() == left {
                continue;
            }
            let mut without = transform.clone();
            columns.iter().for_each(|&column| without.replace(column, Feature::Nothing));
            let (paid_with, paid_without) = (known.map_or_else(|| costs(&transform), Ok)?, costs(&without)?);
            let gains: Vec<f64> = paid_without.iter().zip(&paid_with).map(|(without, with)| without - with).collect();
            let error = gains.iter().map(|gain| gain * gain).sum::<f64>().sqrt() / gains.len() as f64;
            if mean(&gains) > errors * error {
                known = Some(paid_with);
            } else {
                (transform, known, left) = (without, Some(paid_without), left - columns.len());
            }
        }
        Ok(transform)
    }

    /// What each held-out row costs under the best setting.
    fn trial_costs(&self, plan: &Plan<'_>, cx: &Context) -> Result<Vec<f64>> {
        let quick = Self { params: self.algorithm().for_a_quick_trial(&self.params)?, ..self.clone() };
        let (trial, _) = quick.choose(plan, &cx.without_notes())?;
        let cost = |((rows, row), margins): ((&Extended<'_>, usize), &[f64])| {
            rows.weight(row) * rows.costs(row)[Rule::Count.decode(margins)]
        };
        Ok(held_out_rows(plan.folds).zip(trial.margins.chunks(plan.examples.cuts())).map(cost).collect())
    }
}
