//! A trained kernel model: s(x) = Σ βₙ K(xₙ, x), and thresholds.

mod onnx;
mod walk;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::function::Kernel;
use super::panel::Panels;
use super::points::Points;
use crate::error::intact;
use crate::format::{from_value, packed, to_value};
use crate::model::{Frame, Model, Section, Structure};
use crate::numeric::thresholds;
use crate::onnx::Tensor;
use crate::table::Step;
use crate::{Classifier, Encoder, Features, Result, Row};

#[derive(Serialize, Deserialize)]
pub(super) struct KernelModel {
    pub kernel: Kernel,
    pub encoder: Encoder,
    pub support: Points,
    #[serde(with = "packed")]
    pub coefficients: Vec<f64>,
    pub thresholds: Vec<f64>,
    pub norm: f64,
}

impl KernelModel {
    pub(super) fn load(saved: Value, frame: Frame<'_>) -> Result<Self> {
        let model: Self = from_value(saved)?;
        model.encoder.validate(frame.schema)?;
        model.support.validate(model.encoder.width(), model.coefficients.len())?;
        thresholds::validate(&model.thresholds, frame.cuts())?;
        intact(model.coefficients.iter().all(|beta| beta.is_finite()), "a coefficient is not finite")?;
        Ok(model)
    }
}

impl Classifier for KernelModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let points = Points::encode(&self.encoder, x, self.support.is_sparse());
        let targets = Panels::<f64>::new(self.kernel, &points, (0..x.rows() as u32).collect());
        let sources: Vec<_> =
            (0..).zip(&self.coefficients).map(|(row, &beta)| (self.support.get(row), beta, None)).collect();
        thresholds::write_margins(targets.weighted_sums(&sources, false), &self.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        Some(&self.thresholds)
    }
}

impl Model for KernelModel {
    fn save(&self) -> Result<Value> {
        to_value(self)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(onnx::margins(self, x))
    }

    fn describe(&self, _: Frame<'_>) -> Vec<Section> {
        let facts = [
            ("support vectors", self.coefficients.len().into()),
            ("encoded columns", self.encoder.width().into()),
            ("norm", self.norm.into()),
            ("thresholds in order", if self.thresholds.is_sorted() { "yes" } else { "no" }.into()),
        ];
        vec![Section::facts("Kernel machine", facts)]
    }

    fn holds_rows(&self) -> bool {
        true
    }

    fn norm(&self) -> Option<f64> {
        Some(self.norm)
    }

    fn structure(&self) -> Structure<'_> {
        if matches!(self.kernel, Kernel::Linear | Kernel::Stump) { Structure::Additive } else { Structure::Opaque }
    }

    fn walk(&self, start: Row<'_>, steps: &[Step]) -> Option<Vec<f64>> {
        // Narrow rows are answered anew sooner, since that is vectorised.
        (self.support.width > 48 && !self.support.is_sparse()).then(|| walk::changes(self, start, steps))
    }
}
