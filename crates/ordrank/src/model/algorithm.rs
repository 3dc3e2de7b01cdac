//! What a built-in learner provides beyond [`Learner`](crate::Learner): parameters, a search and loading.

pub(super) mod trial;

use serde_json::Value;

use self::trial::{Fold, Trial, cross_fit_plainly};
use super::{Frame, Model};
use crate::numeric::link::Link;
use crate::params::{Parameter, Params};
use crate::table::Schema;
use crate::transform::Takes;
use crate::{Context, Extended, Result};

/// The facts about a learner that help texts and Python classes are made from.
#[derive(Debug)]
pub struct About {
    /// Its name in the command and in model files.
    pub name: &'static str,
    /// The name of its Python class.
    pub class: &'static str,
    /// What it is, in one sentence.
    pub summary: &'static str,
    /// What input it takes, and up to what size it serves.
    pub input: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter],
}

/// A built-in learner. Its methods run on a rayon pool, and get only rows whose weight is above zero.
///
/// A rank may have no rows, and a cut may have only one answer or no weight at all.
pub(crate) trait Algorithm: Send + Sync {
    fn about(&self) -> &'static About;

    /// One plain fit, with no held-out rows.
    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>>;

    /// The settings to try by held-out cost, for the tuned parameters that `params` leaves unset.
    /// On a tie the first wins, so the simplest should come first.
    fn candidates(&self, _examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        Ok(vec![params.clone()])
    }

    /// Fits the candidates on each fold. A learner overrides this to share work between fits, to stop
    /// early, or to give up on hopeless candidates; it returns at least one trial.
    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        cross_fit_plainly(self, examples, folds, candidates, cx)
    }

    /// Whether its models are [`Online`](super::Online).
    fn is_online(&self) -> bool {
        false
    }

    /// If it can take rows one by one: the settings under which a fit meets each once, and in order.
    fn one_pass(&self, _params: &Params) -> Option<Result<Params>> {
        None
    }

    /// A fit under [`one_pass`](Self::one_pass), with the margins that each row had just before it was learned.
    fn fit_progressively(
        &self,
        examples: &Extended<'_>,
        params: &Params,
        cx: &Context,
    ) -> Result<(Box<dyn Model>, Vec<f64>)> {
        Ok((self.fit(examples, params, cx)?, Vec::new()))
    }

    /// What the transform makes of dates, ordered levels, codes and text for it.
    fn takes(&self) -> Takes {
        Takes::Scores
    }

    /// `params` for a quick trial, which shows whether a column helps.
    fn for_a_quick_trial(&self, params: &Params) -> Result<Params> {
        Ok(params.clone())
    }

    /// Whether wild values are clipped before it sees them. A learner that only compares values has no need of that.
    fn needs_bounds(&self) -> bool {
        true
    }

    /// The memory that training needs, so that work which cannot fit is refused before it starts.
    fn footprint(&self, _params: &Params) -> Footprint {
        Footprint::OF_WEIGHTS
    }

    /// If its probabilities are its own: the F of P(y ≤ k) = F(−margin). The cost then enters at the decision.
    fn link(&self, _params: &Params) -> Option<Link> {
        None
    }

    /// If it gives standard errors: the columns that its parameters name. Its examples then have their
    /// [`sampling`](Extended::sampling).
    fn named_columns(&self, _params: &Params, _schema: &Schema) -> Result<Option<NamedColumns>> {
        Ok(None)
    }

    /// Reads what [`Model::save`] wrote, and checks everything that could make the model panic or hang.
    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>>;
}

/// Columns of the user's table.
pub(crate) struct NamedColumns {
    /// They are never taken for identifiers.
    pub terms: Vec<usize>,
    /// Its equal values stay in one fold, and it is no feature.
    pub subjects: Option<usize>,
}

/// The bytes that a learner needs beside the table, roughly, where they can dwarf it.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// For each column, and each level of a category, even if no row uses it.
    pub per_input: usize,
    /// For each question of each training row.
    pub per_question: usize,
}

impl Footprint {
    /// That of a learner with some vectors of weights, one weight for each input.
    pub(crate) const OF_WEIGHTS: Self = Self { per_input: 280, per_question: 8 };
    /// That of a learner that keeps only what it splits on.
    pub(crate) const OF_SPLITS: Self = Self { per_input: 0, per_question: 0 };
}
