//! A ranker as an ONNX model, from the user's columns to labels, probabilities and intervals.

mod inputs;

use prost::Message;

use crate::model::{Frame, Model};
use crate::onnx::proto::{self, Constant, Entry, OperatorSet, Type};
use crate::onnx::{Graph, ML, Tensor};
use crate::policy::Decider;
use crate::table::Schema;
use crate::transform::Transform;
use crate::{Error, Result};

const IR_VERSION: i64 = 10;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 21), (ML, 5)];

/// The parts of a ranker that become nodes of the graph.
pub(crate) struct Export<'a> {
    pub schema: &'a Schema,
    pub transform: &'a Transform,
    pub classifier: &'a dyn Model,
    pub frame: Frame<'a>,
    pub decider: Decider<'a>,
}

impl Export<'_> {
    pub(crate) fn to_bytes(&self, learner: &str, target: &str) -> Result<Vec<u8>> {
        let operator_set = |(domain, version): (&str, i64)| OperatorSet { domain: domain.to_owned(), version };
        let (policy, (level, coverage)) = (&self.decider.policy, self.decider.policy.interval());
        let mut facts = vec![
            ("learner", learner.to_owned()),
            ("target", target.to_owned()),
            ("labels", serde_json::json!(self.frame.scale.labels()).to_string()),
        ];
        facts.extend(policy.given_cost().map(|cost| ("cost", cost.to_string())));
        facts.extend(policy.given_recall().map(|(label, recall)| ("recall", format!("{label}={recall}"))));
        if self.decider.bars(level, coverage).is_ok() {
            facts.extend([("level", level.to_string()), ("coverage", coverage.to_string())]);
        }
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "ordrank".to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: Some(self.graph()?),
            opset_import: OPERATOR_SETS.map(operator_set).into(),
            metadata_props: facts.into_iter().map(|(key, value)| Entry { key: key.to_owned(), value }).collect(),
        };
        if i32::try_from(model.encoded_len()).is_err() {
            return Err(Error::input("this model is beyond the 2 GB that an ONNX file can hold; train a smaller one"));
        }
        Ok(model.encode_to_vec())
    }

    fn graph(&self) -> Result<proto::Graph> {
        let (frame, names) = (self.frame, inputs::names(self.schema, self.transform)?);
        let (graph, cuts) = (Graph::new(&names), frame.cuts());
        let x = inputs::transformed(&graph, self.schema, self.transform, &names);
        let margins = self.classifier.onnx(x, frame)?;
        let counted = margins.above(0.0).as_number().sum(1);
        let probabilities = self.decider.calibration.map(|calibration| calibration.onnx(margins));
        let decided = probabilities.filter(|_| !self.decider.counts());
        let rank = decided.map_or(counted, |probabilities| self.decider.onnx(counted, probabilities, cuts + 1));
        let labels = graph.constant(Constant::texts(frame.scale.labels()));
        let label = |rank| labels.binary("Gather", Tensor::cast(rank, Type::Integer));
        let score = match self.classifier.thresholds() {
            Some(thresholds) => margins.columns([cuts / 2]).sum(1) + thresholds[cuts / 2],
            None => margins.sum(1) / cuts as f64,
        };
        let output =
            |name, value, kind, width, doc| graph.output(&inputs::unlike(name, &names), value, kind, width, doc);
        output("label", label(rank), Type::Text, None, "the predicted label");
        if let Some(probabilities) = probabilities {
            let doc = "the probability of each label, lowest first";
            output("probabilities", probabilities, Type::Double, Some(cuts + 1), doc);
        }
        output("rank", rank.cast(Type::Integer), Type::Integer, None, "the position of the label on the scale, from 0");
        output("score", score, Type::Double, None, "a number that rises with the rank");
        output("margins", margins, Type::Double, Some(cuts), "for each cut, above zero if the row lies above it");
        let (level, coverage) = self.decider.policy.interval();
        if let Some((bars, probabilities)) = self.decider.bars(level, coverage).ok().zip(probabilities) {
            let [lower, upper] = bars.onnx(counted, probabilities, rank);
            output("lower", label(lower), Type::Text, None, "the lowest label of the interval");
            output("upper", label(upper), Type::Text, None, "the highest label of the interval");
        }
        Ok(graph.finish())
    }
}
