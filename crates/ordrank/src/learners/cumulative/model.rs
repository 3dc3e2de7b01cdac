//! The fitted model, ready to predict. Its margins are xβ − θₖ, from which the link gives the probabilities.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lanes::ROWS;
use super::layout::Layout;
use super::summary::threshold_of;
use super::terms::{Recipe, Terms};
use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::inference::Inference;
use crate::model::{Frame, Model, Section, Structure};
use crate::numeric::link::Link;
use crate::onnx::Tensor;
use crate::{Classifier, Features, Result};

/// How far beyond the others lies the threshold of an end rank that has no rows.
const BEYOND: f64 = 1e6;

pub(super) struct LinkModel {
    link: Link,
    terms: Terms,
    /// With every cut of the scale.
    layout: Layout,
    params: Vec<f64>,
    /// In the user's units, if all slopes are parallel.
    thresholds: Option<Vec<f64>>,
    /// The model of a fold has none.
    inference: Option<Inference>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    link: Link,
    terms: Recipe,
    free: Vec<usize>,
    shared: Vec<usize>,
    #[serde(with = "packed")]
    params: Vec<f64>,
    inference: Option<Inference>,
}

impl LinkModel {
    /// From the `params` of a layout that has only the cuts between the `ranks` with rows.
    pub fn new(
        link: Link,
        terms: Terms,
        (fitted, params): (&Layout, &[f64]),
        (ranks, cuts): (&[usize], usize),
        inference: Option<Inference>,
    ) -> Self {
        let layout = Layout { edges: (0..cuts).collect(), ..fitted.clone() };
        let value = |(cut, term): (usize, usize)| {
            let below = ranks.partition_point(|&rank| rank <= cut);
            let nearest = fitted.cuts().checked_sub(1).map(|last| below.saturating_sub(1).min(last));
            let own = nearest.and_then(|nearest| fitted.index(nearest, term)).map_or(0.0, |at| params[at]);
            match term {
                0 if below == 0 => own - BEYOND,
                0 if below == ranks.len() => own + BEYOND,
                _ => own,
            }
        };
        let params = layout.cells().map(value).collect();
        Self::of(link, terms, layout, params, inference)
    }

    pub fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let Saved { link, terms, free, shared, params, inference } = from_value(saved)?;
        let (terms, layout) =
            (Terms::load(terms, frame.schema)?, Layout { edges: (0..frame.cuts()).collect(), free, shared });
        let rises = |terms: &[usize]| terms.is_sorted_by(|a, b| a < b);
        let used = layout.terms();
        let is_sound = layout.free.first() == Some(&0)
            && [&layout.free, &layout.shared, &used].into_iter().all(|terms| rises(terms))
            && used.iter().all(|&term| term < terms.width())
            && params.len() == layout.size()
            && params.iter().all(|param| param.is_finite());
        intact(is_sound, "its coefficients do not fit its terms")?;
        let model = Self::of(link, terms, layout, params, inference);
        intact(model.thresholds.iter().flatten().all(|theta| theta.is_finite()), "its thresholds are not finite")?;
        Ok(model)
    }

    fn of(link: Link, terms: Terms, layout: Layout, params: Vec<f64>, inference: Option<Inference>) -> Self {
        let threshold = |cut| threshold_of(&layout, &terms, cut).iter().map(|&(at, factor)| factor * params[at]).sum();
        let thresholds = (layout.free.len() == 1).then(|| (0..layout.cuts()).map(threshold).collect());
        Self { link, terms, layout, params, thresholds, inference }
    }
}

impl Classifier for LinkModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let (Self { terms, layout, params, .. }, cuts) = (self, self.layout.cuts());
        for (rows, out) in Vec::from_iter(0..x.rows()).chunks(ROWS).zip(out.chunks_mut(ROWS * cuts)) {
            let lanes = terms.standardised(terms.raw(x, rows));
            let shared = layout.shared_part(params, &lanes);
            for cut in 0..cuts {
                let bounds = layout.at_cut(cut, params, &lanes, &shared);
                out.chunks_mut(cuts).zip(bounds).for_each(|(margins, bound)| margins[cut] = -bound);
            }
        }
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        self.thresholds.as_deref()
    }
}

impl Model for LinkModel {
    fn save(&self) -> Result<Value> {
        let Layout { free, shared, .. } = self.layout.clone();
        let (terms, params, inference) = (self.terms.recipe.clone(), self.params.clone(), self.inference.clone());
        to_value(&Saved { link: self.link, terms, free, shared, params, inference })
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        let (Self { terms, layout, params, .. }, graph) = (self, x.graph);
        let (cuts, free) = (layout.cuts(), layout.free.len());
        let by_cut = (0..free).flat_map(|at| (0..cuts).map(move |cut| params[cut * free + at]));
        let by_cut = graph.matrix([free, cuts], by_cut);
        let shared = (0..terms.width()).map(|term| layout.shared.binary_search(&term));
        let shared = shared.map(|at| at.map_or(0.0, |at| params[layout.first_shared() + at]));
        let shared = graph.matrix([terms.width(), 1], shared);
        Ok(x.in_blocks(terms.width() + cuts, |x| {
            let lanes = terms.onnx(x);
            -(lanes.dot(shared) + lanes.columns(layout.free.iter().copied()).dot(by_cut))
        }))
    }

    fn describe(&self, _: Frame<'_>) -> Vec<Section> {
        self.inference.iter().flat_map(Inference::sections).collect()
    }

    fn slopes(&self, _: Frame<'_>) -> Option<Vec<(String, f64)>> {
        let lines = self.inference.as_ref()?.coefficients.iter();
        Some(lines.map(|line| (line.term.clone(), line.estimate.unwrap_or(f64::NAN))).collect())
    }

    fn structure(&self) -> Structure<'_> {
        if self.terms.has_interactions() { Structure::Opaque } else { Structure::Additive }
    }

    fn link(&self) -> Option<Link> {
        Some(self.link)
    }

    fn inference(&self) -> Option<&Inference> {
        self.inference.as_ref()
    }
}
