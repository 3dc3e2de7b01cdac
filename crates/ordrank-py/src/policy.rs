//! How a model is to decide.

use ordrank::{Context, Predictions, Result};
use pyo3::prelude::*;

use crate::settings::Price;

/// A policy, of which every part may be absent.
#[derive(FromPyObject)]
pub struct Policy {
    cost: Option<Price>,
    recall: Option<(String, f64)>,
    level: Option<f64>,
    coverage: String,
}

impl Policy {
    /// The engine's own; `None` is its default.
    pub fn read(given: Option<Self>) -> Result<ordrank::Policy> {
        let Some(Self { cost, recall, level, coverage }) = given else { return Ok(ordrank::Policy::default()) };
        let mut policy = ordrank::Policy::default().coverage(coverage.parse()?);
        if let Some(price) = cost {
            policy = policy.cost(price.cost()?);
        }
        if let Some((label, recall)) = recall {
            policy = policy.recall(label, recall);
        }
        if let Some(level) = level {
            policy = policy.level(level);
        }
        Ok(policy)
    }

    pub fn apply<'a>(given: Option<Self>, predictions: Predictions<'a>, cx: &Context) -> Result<Predictions<'a>> {
        predictions.following(&Self::read(given)?, cx)
    }
}
