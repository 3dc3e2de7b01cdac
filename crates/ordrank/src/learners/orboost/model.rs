//! A weighted sum of perceptrons or sigmoids.

mod onnx;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::model::{Frame, Model, Section};
use crate::numeric::thresholds::{self, write_margins};
use crate::numeric::vectors::dot;
use crate::onnx::Tensor;
use crate::table::Step;
use crate::{Classifier, Encoder, Features, Result, Row};

/// How the distance from a plane becomes a vote.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// 1 above zero, and otherwise −1.
    Perceptron,
    /// The hyperbolic tangent.
    Sigmoid,
}

impl Shape {
    #[inline]
    pub(super) fn vote(self, distance: f64) -> f64 {
        match self {
            Self::Perceptron => f64::from(distance > 0.0) * 2.0 - 1.0,
            Self::Sigmoid => 1.0 - 2.0 / ((2.0 * distance).exp() + 1.0),
        }
    }
}

/// The distance of an encoded row x is ⟨`normal`, x⟩ − `offset`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plane {
    #[serde(with = "packed")]
    pub normal: Vec<f64>,
    pub offset: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlaneModel {
    pub encoder: Encoder,
    pub shape: Shape,
    /// Each with its weight.
    pub planes: Vec<(f64, Plane)>,
    pub thresholds: Vec<f64>,
    pub norm: f64,
}

/// Adds the weighted votes of `planes` to the score of each row.
pub(super) fn add_scores(
    encoder: &Encoder,
    shape: Shape,
    planes: &[(f64, Plane)],
    x: Features<'_>,
    scores: &mut [f64],
) {
    let mut encoded = vec![0.0; encoder.width()];
    for (row, score) in scores.iter_mut().enumerate() {
        encoder.encode(x.row(row), &mut encoded);
        for (alpha, plane) in planes {
            *score += alpha * shape.vote(dot(&plane.normal, &encoded) - plane.offset);
        }
    }
}

impl PlaneModel {
    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let model: Self = from_value(saved)?;
        thresholds::validate(&model.thresholds, frame.cuts())?;
        model.encoder.validate(frame.schema)?;
        let fits = |(_, plane): &(f64, Plane)| {
            plane.normal.len() == model.encoder.width() && plane.normal.iter().all(|weight| weight.is_finite())
        };
        intact(model.planes.iter().all(fits), "its directions do not fit its columns")?;
        Ok(model)
    }
}

impl Classifier for PlaneModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let mut scores = vec![0.0; x.rows()];
        add_scores(&self.encoder, self.shape, &self.planes, x, &mut scores);
        write_margins(scores, &self.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        Some(&self.thresholds)
    }
}

impl Model for PlaneModel {
    fn save(&self) -> Result<Value> {
        to_value(self)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(onnx::margins(self, x))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        let row = |(at, name): (usize, String)| {
            let weight: f64 = self.planes.iter().map(|(alpha, plane)| (alpha * plane.normal[at]).abs()).sum();
            (weight, vec![name.into(), weight.into()])
        };
        let (columns, rows) = (["column", "summed weight"], self.encoder.names(frame.schema).into_iter().enumerate());
        let kind = if self.shape == Shape::Sigmoid { "sigmoids" } else { "perceptrons" };
        vec![
            Section::facts("Ensemble", [(kind, self.planes.len().into())]),
            Section::ranked(
                "Columns that weigh most in the directions",
                &columns,
                Section::COLUMNS_SHOWN,
                rows.map(row),
            ),
        ]
    }

    fn norm(&self) -> Option<f64> {
        Some(self.norm)
    }

    fn walk(&self, start: Row<'_>, steps: &[Step]) -> Option<Vec<f64>> {
        let (mut encoded, mut changes) = (vec![0.0; self.encoder.width()], vec![0.0; steps.len()]);
        self.encoder.encode(start, &mut encoded);
        for (alpha, plane) in &self.planes {
            let mut distance = dot(&plane.normal, &encoded) - plane.offset;
            let mut vote = self.shape.vote(distance);
            for (step, change) in steps.iter().zip(&mut changes) {
                distance += self.encoder.change_of_product(step, &plane.normal);
                let before = std::mem::replace(&mut vote, self.shape.vote(distance));
                *change += alpha * (vote - before);
            }
        }
        Some(changes)
    }
}
