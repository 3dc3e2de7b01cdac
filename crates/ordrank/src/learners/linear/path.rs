//! Fits along a path of falling penalties, each fit starting from the one before.

use rayon::prelude::*;
use serde_json::Value;

use super::problem::filled_shares;
use super::{LinearModel, Point, Problem};
use crate::model::{About, Algorithm, Fold, Frame, Model, Trial, held_out_cost, margins_of};
use crate::params::{Domain, Parameter, Params};
use crate::transform::Takes;
use crate::{Context, Extended, Result};

pub(crate) const RARITY: Parameter = Parameter::new(
    "rarity",
    Domain::Real(0.0, 1.0),
    "0",
    "How much harder to penalise a numeric column that is mostly zero, such as a word count: its penalty is divided by \
     its share of other values to this power. It is tuned along with the penalty where such columns abound.",
)
.tuned();

/// A loss, which makes a learner of linear threshold models.
pub(crate) trait Objective: Send + Sync {
    /// Its parameters include [`RARITY`].
    const ABOUT: &'static About;
    /// The parameter that sets the penalty.
    const PENALTY: &'static str;
    /// Whether that is the weight of the loss, rather than of ½‖v‖².
    const INVERSE: bool;
    const LOG_ODDS: bool;

    /// What one fit hands to the next, beside its point.
    type Memory: Default + Send;

    /// Moves `point` to the minimum. The problem has at least one live cut.
    fn solve(
        problem: &Problem<'_>,
        penalties: &[f64],
        params: &Params,
        point: &mut Point,
        memory: &mut Self::Memory,
        cx: &Context,
    ) -> Result<()>;
}

/// One set of training rows, and how far along the path it has come.
struct Walker<'a, O: Objective> {
    problem: Problem<'a>,
    point: Point,
    memory: O::Memory,
}

impl<'a, O: Objective> Walker<'a, O> {
    fn new(examples: Extended<'a>, cx: &Context) -> Result<Self> {
        let problem = Problem::new(examples, cx)?;
        Ok(Self { point: problem.origin(), problem, memory: O::Memory::default() })
    }

    fn restart(&mut self) {
        (self.point, self.memory) = (self.problem.origin(), O::Memory::default());
    }

    fn fit(&mut self, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        if self.problem.cuts() > 0 {
            let penalties = self.problem.penalties(strength::<O>(params), params.real(RARITY.name));
            O::solve(&self.problem, &penalties, params, &mut self.point, &mut self.memory, cx)?;
        }
        Ok(Box::new(self.problem.model(&self.point, O::LOG_ODDS)))
    }
}

fn strength<O: Objective>(params: &Params) -> f64 {
    if O::INVERSE { params.real(O::PENALTY).recip() } else { params.real(O::PENALTY) }
}

impl<O: Objective> Algorithm for O {
    fn about(&self) -> &'static About {
        O::ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        Walker::<O>::new(*examples, cx)?.fit(params, cx)
    }

    fn candidates(&self, examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        candidates::<O>(examples, params)
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        cross_fit(self, examples, folds, candidates, cx)
    }

    fn takes(&self) -> Takes {
        Takes::Terms
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(LinearModel::load(saved, frame, O::LOG_ODDS)?))
    }
}

/// Penalties about half a decade apart, strongest first, on the scale of the questions' weights.
fn candidates<O: Objective>(examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
    if params.is_set(O::PENALTY) {
        return Ok(vec![params.clone()]);
    }
    let unit = (2.0 * examples.mean_question_weight().log10()).round() as i32;
    // A penalty far above the Hessian of the loss would leave no effects.
    let strongest = ((2.0 * (examples.rows() as f64).log10()).round() as i32).min(7);
    let rarities = if !params.is_set(RARITY.name) && has_rare_columns(examples) {
        vec![1.0, 0.5, 0.0]
    } else {
        vec![params.real(RARITY.name)]
    };
    let setting = |rarity: f64, half_decades: i32| {
        let power = if O::INVERSE { -(unit + half_decades) } else { unit + half_decades };
        let value = format!("{}e{}", [1, 3][power.rem_euclid(2) as usize], power.div_euclid(2));
        params.with(O::PENALTY, value)?.with(RARITY.name, rarity)
    };
    // Rare columns need a stronger penalty, unless `rarity` gives it to them.
    let extra = |rarity: f64| if rarities.len() > 1 { (4.0 * (0.5 - rarity)) as i32 } else { 0 };
    let path = |rarity: f64| (-2..=strongest + extra(rarity)).rev().chain([-4]).map(move |step| setting(rarity, step));
    rarities.iter().copied().flat_map(path).collect()
}

/// Whether a quarter of the columns are numbers that are zero in nine rows out of ten.
fn has_rare_columns(examples: &Extended<'_>) -> bool {
    let shares = filled_shares(examples);
    let used = shares.iter().enumerate().filter(|(_, share)| **share > 0.0);
    let rare = used.clone().filter(|&(column, &share)| share < 0.1 && examples.features().levels(column).is_none());
    4 * rare.count() > used.count()
}

/// Takes all folds down each run of falling penalties together, and leaves a run once it clearly overfits.
fn cross_fit<'a, O: Objective>(
    learner: &'a O,
    examples: Extended<'a>,
    folds: &[Fold<'a>],
    candidates: &[Params],
    cx: &Context,
) -> Result<Vec<Trial<'a>>> {
    // Each walker holds a copy of its rows.
    const MOST_WALKERS: usize = 10;
    let (stage, silent) = (cx.stage("fitting folds", candidates.len() * folds.len()), cx.silent());
    // With many rows for each input, a rise is noise, and a weak penalty may yet find the difference of two like columns.
    let can_overfit = examples.rows() < 20 * examples.features().inputs();
    let mut margins = vec![Vec::new(); candidates.len()];
    let mut abandoned = vec![false; candidates.len()];
    for (batch, folds) in folds.chunks(MOST_WALKERS).enumerate() {
        let mut walkers: Vec<Walker<'_, O>> =
            folds.par_iter().map(|fold| Walker::new(fold.train, cx)).collect::<Result<_>>()?;
        let mut costs = Vec::new();
        for (at, params) in candidates.iter().enumerate() {
            if at > 0 && strength::<O>(params) >= strength::<O>(&candidates[at - 1]) {
                walkers.iter_mut().for_each(Walker::restart);
                costs.clear();
            }
            abandoned[at] |= can_overfit && batch == 0 && overfits(&costs);
            if !abandoned[at] {
                let held_out = walkers.par_iter_mut().zip(folds).map(|(walker, fold)| {
                    margins_of(&*walker.fit(params, &silent)?, fold.held_out.features(), examples.cuts(), cx)
                });
                let held_out = held_out.collect::<Result<Vec<_>>>()?.concat();
                costs.push(held_out_cost(folds, &held_out));
                margins[at].extend(held_out);
            }
            stage.advance(folds.len())?;
        }
    }
    let finished = candidates.iter().zip(margins).filter(|(_, margins)| !margins.is_empty());
    Ok(finished.map(|(params, margins)| Trial::refitting(learner, examples, params.clone(), margins)).collect())
}

/// Whether the held-out cost has risen twice running, to well above its lowest.
fn overfits(costs: &[f64]) -> bool {
    let lowest = costs.iter().copied().fold(f64::INFINITY, f64::min);
    matches!(*costs, [_, .., a, b, c] if a < b && b < c && b > 1.01 * lowest && c > 1.03 * lowest)
}
