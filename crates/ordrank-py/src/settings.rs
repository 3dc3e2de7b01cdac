//! An estimator's arguments, as a cost and a trainer.

use ordrank::text::listing;
use ordrank::{Cost, Domain, Error, Result, Scale, Trainer};
use pyo3::prelude::*;

/// A cost by its name, or as a matrix with or without the labels of its rows and columns.
#[derive(FromPyObject)]
pub enum Price {
    Named(String),
    Labelled(Vec<String>, Vec<String>, Vec<Vec<f64>>),
    Matrix(Vec<Vec<f64>>),
}

impl Price {
    pub fn cost(self) -> Result<Cost> {
        match self {
            Self::Named(name) => name.parse(),
            Self::Labelled(truths, predictions, rows) => Ok(Cost::labelled_matrix(truths, predictions, rows)),
            Self::Matrix(rows) => Ok(Cost::matrix(rows)),
        }
    }
}

#[derive(FromPyObject)]
enum Folds {
    Count(usize),
    Splits(Vec<[Vec<u32>; 2]>),
}

/// How to train.
#[derive(FromPyObject)]
pub struct Settings {
    /// `None` where the features are the margins of an outside classifier.
    pub learner: Option<String>,
    /// Whether those margins are log-odds.
    pub log_odds: bool,
    /// Several values are a search, unless the parameter is a list.
    params: Vec<(String, Vec<String>)>,
    cost: Price,
    balanced: bool,
    class_weights: Option<Vec<(String, f64)>>,
    folds: Option<Folds>,
}

impl Settings {
    pub fn trainer(self, scale: &Scale) -> Result<Trainer> {
        let mut trainer = match &self.learner {
            Some(name) => Trainer::new(name)?,
            None => Trainer::of_margins(self.log_odds),
        };
        for (name, values) in &self.params {
            let declared = trainer.about().parameters.iter().find(|parameter| parameter.name == name);
            trainer = if values.len() == 1 || declared.is_some_and(|known| matches!(known.domain, Domain::List)) {
                values.iter().try_fold(trainer, |trainer, value| trainer.set(name, value))?
            } else {
                trainer.search(name, values)?
            };
        }
        if self.balanced {
            trainer = trainer.balanced();
        }
        if let Some(given) = self.class_weights {
            let mut weights = vec![1.0; scale.ranks()];
            for (label, weight) in given {
                weights[rank_on(scale, &label, "`class_weight`")?] = weight;
            }
            trainer = trainer.rank_weights(weights);
        }
        trainer = match self.folds {
            Some(Folds::Count(count)) => trainer.folds(count),
            Some(Folds::Splits(splits)) => trainer.splits(splits),
            None => trainer,
        };
        Ok(trainer.cost(self.cost.cost()?))
    }
}

/// The rank of a label that `source` has.
pub fn rank_on(scale: &Scale, label: &str, source: &str) -> Result<usize> {
    let unknown = || format!("{source} has the label {label:?}, which is not on the scale {}", listing(scale.labels()));
    scale.rank_of(label).ok_or_else(|| Error::input(unknown()))
}
