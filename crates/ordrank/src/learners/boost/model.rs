//! A forest that is ready to predict.

use std::collections::BTreeMap;

use serde_json::Value;

use super::forest::{Forest, Tests};
use super::predictor::{Predictor, write_margins};
use crate::model::{Frame, Model, Section, Structure};
use crate::onnx::Tensor;
use crate::{Classifier, Context, Features, Message, Result};

pub(super) struct BoostModel {
    pub forest: Forest,
    predictor: Predictor,
}

impl BoostModel {
    pub(super) fn new(forest: Forest) -> Self {
        Self { predictor: Predictor::new(&forest.trees, forest.planes()), forest }
    }

    /// The model of a forest that has just been trained.
    pub(super) fn trained(forest: Forest, cx: &Context) -> Box<dyn Model> {
        if forest.trees.iter().all(|tree| tree.nodes.len() == 1) {
            let note = Message::new("no tree found a split, so every row gets the same rank; with few rows, lower ");
            cx.note(note.setting("min_leaf_weight").text(" and ").setting("l2"));
        }
        Box::new(Self::new(forest))
    }
}

impl Classifier for BoostModel {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let mut scores = vec![0.0; x.rows() * self.forest.planes()];
        self.predictor.add_scores(x, &mut scores);
        write_margins(&scores, self.forest.planes(), &self.forest.thresholds, out);
        Ok(())
    }

    fn thresholds(&self) -> Option<&[f64]> {
        (!self.forest.joint).then_some(&self.forest.thresholds)
    }
}

impl Model for BoostModel {
    fn save(&self) -> Result<Value> {
        super::saved::save(&self.forest)
    }

    fn onnx<'g>(&self, x: Tensor<'g>, _: Frame<'_>) -> Result<Tensor<'g>> {
        Ok(super::onnx::margins(&self.forest, x))
    }

    fn describe(&self, frame: Frame<'_>) -> Vec<Section> {
        let trees = &self.forest.trees;
        let mut by_column = BTreeMap::<Option<u32>, (f64, usize)>::new();
        // The model file keeps only the mean gain of each test.
        let Tests { distinct, gains, picks } = Tests::of(trees);
        for (test, gain) in picks.into_iter().map(|pick| (distinct[pick as usize], gains[pick as usize])) {
            let (gains, splits) = by_column.entry(test.column()).or_default();
            (*gains, *splits) = (*gains + f64::from(gain), *splits + 1);
        }
        let total = by_column.values().map(|(gain, _)| gain).sum::<f64>().max(f64::MIN_POSITIVE);
        let facts = [
            ("form", if self.forest.joint { "joint" } else { "one score with thresholds" }.into()),
            ("trees", trees.len().into()),
            ("leaves", trees.iter().map(|tree| tree.nodes.len().div_ceil(2)).sum::<usize>().into()),
            ("columns used", by_column.keys().flatten().count().into()),
        ];
        let row = |(column, (gain, splits)): (Option<u32>, (f64, usize))| {
            let name = column.map_or("(the cut)".into(), |column| frame.schema.name(column as usize));
            (gain, vec![name.into(), (gain / total).into(), splits.into()])
        };
        let (columns, rows) = (["column", "share of gain", "splits"], by_column.into_iter().map(row));
        let gains = Section::ranked("Gain by column", &columns, Section::COLUMNS_SHOWN, rows);
        vec![Section::facts("Trees", facts), gains]
    }

    fn gives_log_odds(&self) -> bool {
        true
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Trees(&self.forest)
    }
}
