//! A weighted sum of stumps, kept as one step function for each column.

mod onnx;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Stump;
use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::model::{Frame, Model, Section, Structure};
use crate::numeric::thresholds::{self, write_margins};
use crate::onnx::Tensor;
use crate::table::Step;
use crate::{Classifier, Features, Result, Row};

/// The score is the sum of what each column adds.
#[derive(Serialize, Deserialize)]
pub(crate) struct StumpModel {
    pub columns: Vec<Steps>,
    pub thresholds: Vec<f64>,
    stumps: usize,
    norm: f64,
}

/// What one column adds to the score. A category counts as the position of its level.
#[derive(Serialize, Deserialize)]
pub(crate) struct Steps {
    pub column: usize,
    /// Rising.
    #[serde(with = "packed")]
    pub edges: Vec<f64>,
    /// For a value that is above no edge, one edge, and so on.
    #[serde(with = "packed")]
    pub heights: Vec<f64>,
    pub missing: f64,
}

impl Steps {
    fn new(column: usize, stumps: &[(f64, Stump)]) -> Self {
        let (mut lowest, mut missing, mut jumps) = (0.0, 0.0, Vec::new());
        for &(alpha, stump) in stumps {
            lowest += alpha * if stump.range[0] == f64::NEG_INFINITY { stump.inside } else { -stump.inside };
            missing += alpha * stump.missing;
            let jump = 2.0 * alpha * stump.inside;
            jumps.extend(stump.range.into_iter().zip([jump, -jump]).filter(|(edge, _)| edge.is_finite()));
        }
        jumps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut edges, mut heights) = (Vec::new(), vec![lowest]);
        for same in jumps.chunk_by(|a, b| a.0 == b.0) {
            heights.push(heights[edges.len()] + same.iter().map(|(_, jump)| jump).sum::<f64>());
            edges.push(same[0].0);
        }
        Self { column, edges, heights, missing }
    }

    #[inline]
    pub(crate) fn at(&self, value: f64) -> f64 {
        if value.is_nan() { self.missing } else { self.heights[self.edges.partition_point(|&edge| edge < value)] }
    }

    fn reach(&self) -> f64 {
        let all = || self.heights.iter().copied().chain([self.missing]);
        all().fold(f64::MIN, f64::max) - all().fold(f64::MAX, f64::min)
    }
}

impl StumpModel {
    /// From stumps with their weights.
    pub(crate) fn new(stumps: &[(f64, Stump)], thresholds: Vec<f64>, norm: f64) -> Self {
        let mut by_column: BTreeMap<usize, Vec<(f64, Stump)>> = BTreeMap::new();
        for &(alpha, stump) in stumps {
            by_column.entry(stump.column).or_default().push((alpha, stump));
        }
        let columns = by_column.iter().map(|(&column, stumps)| Steps::new(column, stumps)).collect();
        Self { columns, thresholds, stumps: stumps.len(), norm }
    }

    pub(crate) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let model: Self = from_value(saved)?;
        thresholds::validate(&model.thresholds, frame.cuts())?;
        let sound = |steps: &Steps| {
            steps.column < frame.schema.width()
                && steps.heights.len() == steps.edges.len() + 1
                && steps.edges.is_sorted()
                && steps.edges.iter().chain(&steps.heights).all(|number| number.is_finite())
        };
        let rise = model.columns.is_sorted_by(|a, b| a.column < b.column);
        intact(rise && model.columns.iter().all(sound), "its stumps do not fit its columns")?;
        Ok(model)
    }
}

impl Classifier for StumpModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let score = |row| self.columns.iter().map(|steps| steps.at(x.row(row).get(steps.column))).sum();
        write_margins((0..x.rows()).map(score), &self.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        Some(&self.thresholds)
    }
}

impl Model for StumpModel {
    fn save(&self) -> Result<Value> {
        to_value(self)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(onnx::margins(self, x))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        let row = |steps: &Steps| {
            let name = frame.schema.name(steps.column).into_owned();
            (steps.reach(), vec![name.into(), steps.edges.len().into(), steps.reach().into()])
        };
        let (columns, rows) = (["column", "steps", "range of its effect"], self.columns.iter().map(row));
        vec![
            Section::facts("Ensemble", [("stumps", self.stumps.into()), ("columns used", self.columns.len().into())]),
            Section::ranked("Columns that move the score most", &columns, Section::COLUMNS_SHOWN, rows),
        ]
    }

    fn norm(&self) -> Option<f64> {
        Some(self.norm)
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Additive
    }

    fn walk(&self, _: Row<'_>, steps: &[Step]) -> Option<Vec<f64>> {
        let change = |step: &Step| {
            let own = self.columns.binary_search_by_key(&step.column, |own| own.column);
            own.map_or(0.0, |at| self.columns[at].at(step.to) - self.columns[at].at(step.from))
        };
        Some(steps.iter().map(change).collect())
    }
}
