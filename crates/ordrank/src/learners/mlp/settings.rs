//! The settings of one training run, with those that the user left open chosen by the size of the data.

use super::statistics::NARROW;
use crate::model::LARGE;
use crate::params::Params;
use crate::{Extended, Result};

pub(super) struct Settings {
    pub width: usize,
    pub layers: usize,
    pub networks: usize,
    pub epochs: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
    pub weight_decay: f64,
}

impl Settings {
    pub fn new(params: &Params) -> Self {
        Self {
            width: params.whole("width"),
            layers: params.whole("layers"),
            networks: params.whole("networks"),
            epochs: params.whole("epochs"),
            batch_size: params.whole("batch_size"),
            learning_rate: params.real("learning_rate"),
            weight_decay: params.real("weight_decay"),
        }
    }

    pub fn steps_in_epoch(&self, rows: usize) -> usize {
        (rows / self.batch_size).max(1)
    }
}

/// Fills in the open settings for training that stops early.
pub(super) fn sized_to(examples: &Extended<'_>, params: &Params) -> Result<Params> {
    let rows = examples.rows() as f64;
    let networks = match examples.rows() {
        _ if examples.features().width() > NARROW => 1.0,
        ..=1000 => 3.0,
        // One hold-out has no other folds to average with.
        1001..=8000 | LARGE.. => 2.0,
        _ => 1.0,
    };
    let chosen = [
        ("batch_size", (8.0 * (1.5 * rows.sqrt() / 8.0).round()).clamp(16.0, 512.0)),
        ("epochs", (2e7 / rows).clamp(10.0, 120.0).round()),
        ("networks", networks),
        ("learning_rate", if rows <= 20_000.0 { 0.02 } else { 0.01 }),
        ("weight_decay", (0.2 * (1000.0 / rows).sqrt()).min(1.0)),
    ];
    let mut open = chosen.into_iter().filter(|(name, _)| !params.is_set(name));
    open.try_fold(params.clone(), |params, (name, value)| params.with(name, format!("{value:.2e}")))
}
