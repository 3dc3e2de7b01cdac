//! Each column's effect on each row's score: Shapley values, exact where the model's shape allows it.

mod background;
mod probing;
#[cfg(test)]
mod tests;
pub(crate) mod trees;

use rayon::prelude::*;

pub use self::background::Background;
use self::probing::{Additive, Sampled};
use self::trees::{TreeShap, Trees};
use crate::learners::Model;
use crate::numeric::vectors::mean;
use crate::table::Gaps;
use crate::{Context, Error, Features, Predictions, Ranker, Result, Table};

/// The most effects that one call returns: 4 GiB.
const MOST_EFFECTS: usize = 1 << 29;

/// The shape of a model, which decides how its score is shared out among the columns.
pub(crate) enum Structure<'a> {
    /// The score is a sum of one function of each column.
    Additive,
    Trees(&'a dyn Trees),
    /// The margins are a weighted sum of those of other models, and a constant.
    Blend(Vec<(f64, &'a dyn Model)>, f64),
    /// Nothing is known of it, so its effects are sampled.
    Opaque,
}

/// Why rows got their scores: for each row, the baseline and the effects of its columns add up to its score.
#[derive(Clone, Debug)]
pub struct Explanation {
    columns: Vec<String>,
    baseline: f64,
    effects: Vec<f64>,
    exact: bool,
}

impl Explanation {
    /// The model's columns, in the order of the effects.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The score of a row of which nothing is known.
    pub fn baseline(&self) -> f64 {
        self.baseline
    }

    /// The effect of each column, row after row.
    pub fn effects(&self) -> &[f64] {
        &self.effects
    }

    /// Whether the effects are exact Shapley values, and not sampled estimates.
    pub fn is_exact(&self) -> bool {
        self.exact
    }
}

/// Shares out the mean margin of one model.
trait Method: Sync {
    fn baseline(&self) -> f64;

    /// Writes the effects of one row after another, over zeros.
    fn effects(&self, x: Features<'_>, out: &mut [f64], cx: &Context) -> Result<()>;
}

impl Ranker {
    /// Each column's effect on each row's [score](Predictions::scores).
    pub fn explain(&self, table: &Table<'_>, cx: &Context) -> Result<Explanation> {
        let aligned = table.aligned(&self.parts.schema, &mut Gaps::default())?;
        self.explain_features(aligned.features(), cx)
    }

    /// The columns with the mean size of their effects on typical rows, the most important first.
    pub fn importance(&self, cx: &Context) -> Result<Vec<(String, f64)>> {
        let rows = self.parts.background.rows(&self.parts.schema);
        let Explanation { columns, effects, .. } = self.explain_features(rows.features(), cx)?;
        let size =
            |column: usize| effects.iter().skip(column).step_by(columns.len()).map(|effect| effect.abs()).sum::<f64>();
        let sizes: Vec<f64> = (0..columns.len()).map(|column| size(column) / rows.features().rows() as f64).collect();
        let mut ranked: Vec<(String, f64)> = columns.into_iter().zip(sizes).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }

    /// Whether [`explain`](Self::explain) is exact for this model.
    #[doc(hidden)]
    pub fn explains_exactly(&self) -> bool {
        parts_of(&*self.model).0.iter().all(|(_, model)| !matches!(model.structure(), Structure::Opaque))
    }

    fn explain_features(&self, x: Features<'_>, cx: &Context) -> Result<Explanation> {
        let (rows, width, cuts) = (x.rows(), x.width(), self.frame().cuts());
        if rows.saturating_mul(width) > MOST_EFFECTS {
            return Err(Error::input(format!(
                "{rows} rows by {width} columns are too many effects to hold; explain fewer rows at a time"
            )));
        }
        cx.run(|| {
            let background = self.parts.background.rows(&self.parts.schema);
            let (parts, constant) = parts_of(&*self.model);
            let mut baseline = constant + self.thresholds().map_or(0.0, mean);
            let mut effects = vec![0.0; rows * width];
            for (factor, model) in parts {
                let method: Box<dyn Method> = match model.structure() {
                    Structure::Additive => Box::new(Additive::new(model, cuts, background.features())?),
                    Structure::Trees(trees) => Box::new(TreeShap::new(trees, model, cuts)),
                    _ => Box::new(Sampled::new(model, cuts, background.features())?),
                };
                baseline += factor * method.baseline();
                let stage = cx.stage("explaining", rows);
                effects.par_chunks_mut(8 * width).enumerate().try_for_each(|(batch, effects)| {
                    let mut own = vec![0.0; effects.len()];
                    method.effects(x.slice(8 * batch..8 * batch + effects.len() / width), &mut own, cx)?;
                    effects.iter_mut().zip(own).for_each(|(sum, effect)| *sum += factor * effect);
                    stage.advance(effects.len() / width)
                })?;
            }
            let margins = crate::learner::margins_of(&*self.model, x, cuts, cx)?;
            let scores = Predictions::new(&self.parts, self.thresholds(), margins).scores();
            effects
                .chunks_mut(width)
                .zip(scores)
                .for_each(|(effects, score)| absorb_rounding(effects, score - baseline));
            let columns = (0..width).map(|column| x.name(column).into_owned()).collect();
            Ok(Explanation { columns, baseline, effects, exact: self.explains_exactly() })
        })
    }
}

/// The members of a blend with their factors, and its constant; or the model itself.
fn parts_of(model: &dyn Model) -> (Vec<(f64, &dyn Model)>, f64) {
    match model.structure() {
        Structure::Blend(members, constant) => (members, constant),
        _ => (vec![(1.0, model)], 0.0),
    }
}

/// Some models predict in `f32`, which leaves their effects a little off `total`. The largest one takes that up.
fn absorb_rounding(effects: &mut [f64], total: f64) {
    let rest = total - effects.iter().sum::<f64>();
    if let Some(largest) =
        effects.iter_mut().filter(|effect| **effect != 0.0).max_by(|a, b| a.abs().total_cmp(&b.abs()))
    {
        *largest += rest;
    }
}

/// The mean margin of each row, for at most one batch of rows.
fn mean_margins(model: &dyn Model, x: Features<'_>, cuts: usize) -> Result<Vec<f64>> {
    let mut margins = vec![0.0; x.rows() * cuts];
    model.margins(x, &mut margins)?;
    Ok(margins.chunks(cuts).map(mean).collect())
}
