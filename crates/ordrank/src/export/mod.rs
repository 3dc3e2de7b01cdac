//! A ranker as an ONNX model, from the user's columns to labels and probabilities.
//!
//! Each learner adds the part from the columns to the margins, in its `onnx.rs`, by arithmetic on [`Tensor`]s.

mod encoder;
mod graph;
mod inputs;
mod proto;
mod tensor;
mod trees;

use prost::Message;

pub(crate) use self::graph::Graph;
use self::proto::{Constant, Entry, OperatorSet, Type};
pub(crate) use self::tensor::Tensor;
pub(crate) use self::trees::{Branch, TreeEnsemble};
use crate::{Error, Ranker, Result};

const IR_VERSION: i64 = 10;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 21), (graph::ML, 5)];

impl Ranker {
    /// The contents of an ONNX file that predicts as this ranker does.
    ///
    /// It has one input for each named column: doubles with NaN for a missing value, or strings for categories.
    /// Unnamed columns are one matrix, `X`. The outputs are `label`, `probabilities` if the ranker has any, `rank`,
    /// `score` and `margins`. The learner `factor` and learners of your own cannot be exported.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let operator_set = |(domain, version): (&str, i64)| OperatorSet { domain: domain.to_owned(), version };
        let facts = [
            ("learner", self.learner().to_owned()),
            ("target", self.parts.target.clone()),
            ("labels", serde_json::json!(self.scale().labels()).to_string()),
        ];
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "ordrank".to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: Some(self.graph()?),
            opset_import: OPERATOR_SETS.map(operator_set).into(),
            metadata_props: facts.map(|(key, value)| Entry { key: key.to_owned(), value }).into(),
        };
        if i32::try_from(model.encoded_len()).is_err() {
            return Err(Error::input("this model is beyond the 2 GB that an ONNX file can hold; train a smaller one"));
        }
        Ok(model.encode_to_vec())
    }

    fn graph(&self) -> Result<proto::Graph> {
        let (frame, names) = (self.frame(), inputs::names(&self.parts.schema));
        let (graph, cuts) = (Graph::new(&names), frame.cuts());
        let margins = self.model.onnx(inputs::matrix(&graph, frame.schema, &names), frame)?;
        let rank = margins.above(0.0).as_number().sum(1).cast(Type::Integer);
        let label = graph.constant(Constant::texts(frame.scale.labels())).binary("Gather", rank);
        let score = match self.thresholds() {
            Some(thresholds) => margins.columns([cuts / 2]).sum(1) + thresholds[cuts / 2],
            None => margins.sum(1) / cuts as f64,
        };
        let output =
            |name, value, kind, width, doc| graph.output(&inputs::unlike(name, &names), value, kind, width, doc);
        output("label", label, Type::Text, None, "the predicted label");
        if let Some(calibration) = &self.parts.calibration {
            let doc = "the probability of each label, lowest first";
            output("probabilities", calibration.onnx(margins), Type::Double, Some(cuts + 1), doc);
        }
        output("rank", rank, Type::Integer, None, "the position of the label on the scale, from 0");
        output("score", score, Type::Double, None, "a number that rises with the rank");
        output("margins", margins, Type::Double, Some(cuts), "for each cut, above zero if the row lies above it");
        Ok(graph.finish())
    }
}
