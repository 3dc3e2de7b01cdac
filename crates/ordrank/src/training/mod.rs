//! The settings of training.

mod custom;
mod dates;
mod examples;
mod final_check;
pub(crate) mod memory;
mod online;
mod outcome;
pub mod outside;
mod plan;
mod presets;
mod run;
mod sampling;
mod transformed;

use std::sync::Arc;

pub use outcome::{Estimate, Outcome};
pub use presets::{PRESETS, Preset};

use crate::learners::{self, ALGORITHMS};
use crate::message::suggestion;
use crate::model::{About, Algorithm};
use crate::params::{Domain, Params};
use crate::record::RankWeights;
use crate::validation::Sides;
use crate::{Context, Cost, Dataset, Error, Learner, Message, Ranker, Result};

/// The most settings that one search may try.
const MOST_CANDIDATES: usize = 10_000;

/// A learner with its parameters, a cost, and the way to hold rows out.
#[derive(Clone)]
pub struct Trainer {
    source: Source,
    preset: Option<&'static Preset>,
    params: Params,
    searches: Vec<(&'static str, Vec<String>)>,
    cost: Cost,
    rank_weights: RankWeights,
    folds: Folds,
    /// Whether more rows will follow, so that these need not show every label or any variety.
    is_first_batch: bool,
}

#[derive(Clone, PartialEq)]
enum Folds {
    Default,
    Count(usize),
    Given(Arc<[Sides]>),
}

impl Folds {
    fn count(&self) -> Option<usize> {
        if let Self::Count(count) = *self { Some(count) } else { None }
    }
}

#[derive(Clone)]
enum Source {
    BuiltIn(&'static dyn Algorithm),
    Custom(Arc<dyn Algorithm>),
    Outside(Arc<dyn Algorithm>),
}

impl Trainer {
    /// A built-in learner or preset by its name, such as `"auto"` or `"svor-imc"`.
    pub fn new(learner: &str) -> Result<Self> {
        let preset = PRESETS.iter().find(|preset| preset.name == learner);
        let Some(algorithm) = learners::find(preset.map_or(learner, |preset| preset.learner)) else {
            let names = || {
                ALGORITHMS
                    .iter()
                    .map(|algorithm| algorithm.about().name)
                    .chain(PRESETS.iter().map(|preset| preset.name))
            };
            let all = names().collect::<Vec<_>>().join(", ");
            return Err(Error::input(format!(
                "there is no learner {learner:?} (the learners are {all}){}",
                suggestion(learner, names())
            )));
        };
        let trainer = Self { preset, ..Self::of(Source::BuiltIn(algorithm), algorithm.about()) };
        preset
            .map_or(&[][..], |preset| preset.params)
            .iter()
            .try_fold(trainer, |trainer, (name, value)| trainer.set(name, value))
    }

    /// A binary learner of your own.
    pub fn with_learner(learner: impl Learner + 'static) -> Self {
        let algorithm = Arc::new(custom::Custom(learner));
        let about = algorithm.about();
        Self::of(Source::Custom(algorithm), about)
    }

    fn of(source: Source, about: &'static About) -> Self {
        let params = Params::defaults(about.parameters);
        Self {
            source,
            preset: None,
            params,
            searches: Vec::new(),
            cost: Cost::default(),
            rank_weights: RankWeights::Even,
            folds: Folds::Default,
            is_first_batch: false,
        }
    }

    /// Sets a parameter of the learner. For a parameter that is a list, it adds one item.
    pub fn set(mut self, name: &str, value: impl ToString) -> Result<Self> {
        self.params.set(name, &value.to_string())?;
        self.searches.retain(|(searched, _)| *searched != name);
        Ok(self)
    }

    /// Chooses a parameter among `values` by held-out cost. Several searches try every combination.
    pub fn search(mut self, name: &str, values: impl IntoIterator<Item: ToString>) -> Result<Self> {
        let parameter = self.params.declaration(name)?;
        let refuse = |why: &str| Err(Error::input(Message::new("").setting(name).text(why)));
        if matches!(parameter.domain, Domain::List | Domain::Identifiers | Domain::Groups) {
            return refuse(" cannot be searched; give it one value at a time");
        }
        let mut distinct = Vec::new();
        for value in values.into_iter().take(MOST_CANDIDATES + 1) {
            self = self.set(name, value)?;
            let value = self.params.text(name).to_owned();
            if !distinct.contains(&value) {
                distinct.push(value);
            }
        }
        match distinct.len() {
            0 => return refuse(" needs at least one value"),
            1 => {}
            _ => self.searches.push((parameter.name, distinct)),
        }
        if self.searches.iter().map(|(_, values)| values.len()).product::<usize>() > MOST_CANDIDATES {
            return refuse(&format!(" makes the search larger than {MOST_CANDIDATES} settings; try fewer values"));
        }
        Ok(self)
    }

    /// Sets the cost to train for and to judge by. Rows with costs of their own override it.
    #[must_use]
    pub fn cost(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    /// Weighs the rows so that every rank counts alike.
    #[must_use]
    pub fn balanced(self) -> Self {
        Self { rank_weights: RankWeights::Balanced, ..self }
    }

    /// Weighs the rows of each rank, in the order of the scale.
    #[must_use]
    pub fn rank_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { rank_weights: RankWeights::Given(weights.into()), ..self }
    }

    /// Sets the number of folds; 0 is one plain fit. The default is 5, or one hold-out from 100,000 rows on.
    #[must_use]
    pub fn folds(self, folds: usize) -> Self {
        Self { folds: Folds::Count(folds), ..self }
    }

    /// Uses your own folds: for each, the positions of the rows to train on and of those to hold out.
    #[must_use]
    pub fn splits(self, splits: impl IntoIterator<Item = [Vec<u32>; 2]>) -> Self {
        Self { folds: Folds::Given(splits.into_iter().collect()), ..self }
    }

    /// Trains a ranker.
    pub fn fit(&self, data: &Dataset<'_>, cx: &Context) -> Result<Ranker> {
        Ok(self.run(data, None, cx)?.ranker)
    }

    /// Trains a ranker on `data` alone, with `validation` as its held-out rows in place of folds.
    pub fn fit_validated(&self, data: &Dataset<'_>, validation: &Dataset<'_>, cx: &Context) -> Result<Ranker> {
        Ok(self.run(data, Some(validation), cx)?.ranker)
    }

    /// The facts about its learner.
    pub fn about(&self) -> &'static About {
        self.algorithm().about()
    }

    /// The columns that its parameters name as identifiers, which must reach it as categories.
    pub fn identifier_columns(&self) -> Vec<&str> {
        let named = self
            .about()
            .parameters
            .iter()
            .filter(|parameter| matches!(parameter.domain, Domain::Identifiers | Domain::Groups));
        named.flat_map(|parameter| self.params.list(parameter.name)).map(String::as_str).collect()
    }

    fn name(&self) -> &'static str {
        self.preset.map_or(self.about().name, |preset| preset.name)
    }

    fn algorithm(&self) -> &dyn Algorithm {
        match &self.source {
            Source::BuiltIn(algorithm) => *algorithm,
            Source::Custom(algorithm) | Source::Outside(algorithm) => &**algorithm,
        }
    }

    /// Every combination of the searched values.
    fn settings(&self) -> Result<Vec<Params>> {
        self.searches.iter().try_fold(vec![self.params.clone()], |settings, (name, values)| {
            settings.iter().flat_map(|params| values.iter().map(|value| params.with(name, value))).collect()
        })
    }
}

impl std::fmt::Debug for Trainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trainer")
            .field("learner", &self.name())
            .field("params", &self.params.to_json())
            .finish_non_exhaustive()
    }
}
