//! The perceptrons or sigmoids as part of an ONNX graph.

use super::{PlaneModel, Shape};
use crate::onnx::Tensor;

pub(super) fn margins<'g>(model: &PlaneModel, x: Tensor<'g>) -> Tensor<'g> {
    let (graph, planes, width) = (x.graph, &model.planes, model.encoder.width());
    if planes.is_empty() {
        return x.filled(0.0, 1).less_thresholds(&model.thresholds);
    }
    let normals = graph.matrix([planes.len(), width], planes.iter().flat_map(|(_, plane)| plane.normal.clone()));
    let offsets = graph.vector(planes.iter().map(|(_, plane)| plane.offset));
    let scores = x.in_blocks(width.max(planes.len()), |x| {
        let distances = model.encoder.onnx(x, true).dot(normals.transposed()) - offsets;
        let votes = match model.shape {
            Shape::Perceptron => distances.above(0.0).as_number() * 2.0 - 1.0,
            Shape::Sigmoid => ((distances * 2.0).exp() + 1.0).recip() * -2.0 + 1.0,
        };
        votes.dot(graph.matrix([planes.len(), 1], planes.iter().map(|&(alpha, _)| alpha)))
    });
    scores.less_thresholds(&model.thresholds)
}
