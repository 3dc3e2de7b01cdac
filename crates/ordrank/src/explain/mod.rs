//! Each column's effect on each row's score: Shapley (SHAP) values, exact where the model's shape allows it.

mod background;
pub(crate) mod features;
mod probing;
#[cfg(test)]
mod tests;
mod trees;

use rayon::prelude::*;

pub(crate) use self::background::Background;
use self::probing::{Additive, Sampled, Walker};
use self::trees::{LANES, TreeShap};
use crate::model::{Frame, Model, Structure, margins_of, score};
use crate::numeric::vectors::{add_scaled, mean};
use crate::table::Schema;
use crate::transform::Transform;
use crate::{Context, Error, Features, Result};

/// The most effects that one call returns: 4 GiB.
const MOST_EFFECTS: usize = 1 << 29;
/// For importance, a sampled model takes about so many steps toward each typical row.
const STEPS_FOR_IMPORTANCE: usize = 400;
/// Over all rows. With fewer, a wide network's idle columns can outrank those that it uses.
const LEAST_WALKS: usize = 128;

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
    fn baseline(&self) -> Result<f64>;

    /// Writes the effects of one row after another, over zeros.
    fn effects(&self, x: Features<'_>, out: &mut [f64], cx: &Context) -> Result<()>;
}

/// The parts of a ranker that explain it.
pub(crate) struct Explainer<'a> {
    /// The user's columns. Those of the `frame` are the learner's.
    pub schema: &'a Schema,
    pub transform: &'a Transform,
    pub classifier: &'a dyn Model,
    pub frame: Frame<'a>,
    pub background: &'a Background,
}

impl Explainer<'_> {
    pub(crate) fn importance(&self, cx: &Context) -> Result<Vec<(String, f64)>> {
        let rows = self.background.rows(self.frame.schema);
        let (x, width) = (rows.features(), self.schema.width());
        let walks = (STEPS_FOR_IMPORTANCE * x.rows() / x.stored().max(1)).max(LEAST_WALKS / x.rows());
        let walks = walks.next_multiple_of(2).min(x.rows());
        let (mut effects, mut sizes) = (vec![0.0; x.rows() * width], vec![0.0; width]);
        for (factor, model) in parts_of(self.classifier).0 {
            let is_sampled = matches!(model.structure(), Structure::Opaque);
            let (background, mut own) =
                (x.slice(0..if is_sampled { walks } else { x.rows() }), vec![0.0; effects.len()]);
            cx.run(|| self.add_effects(&*self.method(model, background)?, factor, x, &mut own, cx))?;
            // Effects on the whole background average zero. What they average here comes from starting at few rows.
            let mut bias = vec![0.0; width];
            own.chunks(width).filter(|_| is_sampled).for_each(|own| add_scaled(&mut bias, 1.0 / x.rows() as f64, own));
            for (sums, own) in effects.chunks_mut(width).zip(own.chunks(width)) {
                sums.iter_mut().zip(own).zip(&bias).for_each(|((sum, own), bias)| *sum += own - bias);
            }
        }
        for effects in effects.chunks(width) {
            sizes.iter_mut().zip(effects).for_each(|(size, effect)| *size += effect.abs() / x.rows() as f64);
        }
        let mut ranked: Vec<(String, f64)> = self.columns().zip(sizes).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }

    pub(crate) fn is_exact(&self) -> bool {
        parts_of(self.classifier).0.iter().all(|(_, model)| !matches!(model.structure(), Structure::Opaque))
    }

    pub(crate) fn explain(&self, x: Features<'_>, cx: &Context) -> Result<Explanation> {
        let (rows, width, cuts) = (x.rows(), self.schema.width(), self.frame.cuts());
        if rows.saturating_mul(width) > MOST_EFFECTS {
            return Err(Error::input(format!(
                "{rows} rows by {width} columns are too many effects to hold; explain fewer rows at a time"
            )));
        }
        cx.run(|| {
            let (background, thresholds) = (self.background.rows(self.frame.schema), self.classifier.thresholds());
            let (parts, constant) = parts_of(self.classifier);
            let mut baseline = constant + thresholds.map_or(0.0, mean);
            let mut effects = vec![0.0; rows * width];
            for (factor, model) in parts {
                let method = self.method(model, background.features())?;
                baseline += factor * method.baseline()?;
                self.add_effects(&*method, factor, x, &mut effects, cx)?;
            }
            let margins = margins_of(self.classifier, x, cuts, cx)?;
            for (effects, margins) in effects.chunks_mut(width).zip(margins.chunks(cuts)) {
                absorb_rounding(effects, score(margins, thresholds) - baseline);
            }
            Ok(Explanation { columns: self.columns().collect(), baseline, effects, exact: self.is_exact() })
        })
    }

    fn columns(&self) -> impl Iterator<Item = String> {
        (0..self.schema.width()).map(|column| self.schema.name(column).into_owned())
    }

    fn method<'m>(&self, model: &'m dyn Model, background: Features<'m>) -> Result<Box<dyn Method + 'm>> {
        let walker = Walker { model, cuts: self.frame.cuts(), background };
        Ok(match model.structure() {
            Structure::Additive => Box::new(Additive::new(walker)?),
            Structure::Trees(trees) => Box::new(TreeShap::new(trees, model, walker.cuts)),
            _ => Box::new(Sampled(walker)),
        })
    }

    /// The effect of a user's column is the sum of those of the learner's columns, in `x`, that come from it.
    fn add_effects(
        &self,
        method: &dyn Method,
        factor: f64,
        x: Features<'_>,
        out: &mut [f64],
        cx: &Context,
    ) -> Result<()> {
        let (stage, width) = (cx.stage("explaining", x.rows()), self.schema.width());
        out.par_chunks_mut(LANES * width).enumerate().try_for_each(|(batch, effects)| {
            let rows = effects.len() / width;
            let mut own = vec![0.0; rows * x.width()];
            method.effects(x.slice(LANES * batch..LANES * batch + rows), &mut own, cx)?;
            for (sums, own) in effects.chunks_mut(width).zip(own.chunks(x.width())) {
                self.transform.sources(width).zip(own).for_each(|(source, own)| sums[source] += factor * own);
            }
            stage.advance(rows)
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
