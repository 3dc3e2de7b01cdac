//! The networks as part of an ONNX graph.

use super::{MlpModel, Network};
use crate::learners::mlp::inputs::{CURVES, Inputs, LARGEST_SCALED, MISSING, SCALED};
use crate::onnx::Tensor;

pub(super) fn margins<'g>(model: &MlpModel, x: Tensor<'g>) -> Tensor<'g> {
    let (graph, inputs) = (x.graph, &model.inputs);
    let cells = (CURVES * inputs.knots.len()).max(inputs.triggers.len()).max(model.networks[0].output.len());
    let scores = x.in_blocks(cells, |x| {
        let fractions = (!inputs.curved.is_empty()).then(|| fractions(inputs, x));
        let strengths = (!inputs.triggers.is_empty()).then(|| strengths(inputs, x));
        let score = |network: &Network| {
            let width = network.output.len();
            let times = |values: Tensor<'g>, weights: &[f32], width: usize| {
                values.dot(graph.matrix_of_f32([weights.len() / width, width], weights.iter().copied()))
            };
            let mut values = x.filled(0.0, width);
            for (depth, layer) in network.layers.iter().enumerate() {
                let mut sums = if depth > 0 {
                    times(values, &layer.weights, width)
                } else {
                    let curves = fractions.map(|along| times(heights(inputs, network, along), &layer.weights, width));
                    let slots = strengths.map(|strengths| times(strengths, &network.slots, width));
                    curves.into_iter().chain(slots).fold(values, |sum, part| sum + part)
                };
                sums = sums + graph.vector(layer.biases.iter().map(|&bias| bias.into()));
                values = sums / ((-sums).exp() + 1.0);
            }
            times(values, &network.output, 1)
        };
        graph.join(&model.networks.iter().map(score).collect::<Vec<_>>()).row_sums() / model.networks.len() as f64
    });
    scores.less_thresholds(&model.thresholds)
}

/// Each stretch between two knots, as its curved column and its first knot.
fn stretches(inputs: &Inputs) -> impl Iterator<Item = (usize, usize)> {
    (0..inputs.curved.len()).flat_map(|j| inputs.knots_of(j).skip(1).map(move |knot| (j, knot - 1)))
}

/// How much of each stretch lies below a row's value, once for each curve.
fn fractions<'g>(inputs: &Inputs, x: Tensor<'g>) -> Tensor<'g> {
    let values = x.columns(inputs.curved.iter().map(|&column| column as usize));
    let halves = values.or_if_missing(x.graph.vector(inputs.medians.iter().copied())) * 0.5;
    let ends = |end: usize| x.graph.vector(stretches(inputs).map(|(_, knot)| 0.5 * inputs.knots[knot + end]));
    let (low, high) = (ends(0), ends(1));
    let fractions = (halves.columns(stretches(inputs).map(|(j, _)| j)) - low) / (high - low).max(f64::MIN_POSITIVE);
    x.graph.join(&[fractions.clamp(0.0, 1.0).rounded_to_f32(); CURVES])
}

/// A curve's height is that at its first knot, plus the passed part of each stretch's rise.
fn heights<'g>(inputs: &Inputs, network: &Network, fractions: Tensor<'g>) -> Tensor<'g> {
    let (graph, count) = (fractions.graph, CURVES * inputs.curved.len());
    let height = |knot: usize, curve: usize| f64::from(network.curves[CURVES * knot + curve]);
    let pieces = || (0..CURVES).flat_map(|curve| stretches(inputs).map(move |(j, knot)| (j, knot, curve)));
    let rises = graph.vector(pieces().map(|(_, knot, curve)| height(knot + 1, curve) - height(knot, curve)));
    let first = graph.vector((0..count).map(|at| height(inputs.knots_of(at / CURVES).start, at % CURVES)));
    (fractions * rises).sum_into(pieces().map(|(j, _, curve)| CURVES * j + curve), count) + first
}

/// How strongly a row switches on each slot.
fn strengths<'g>(inputs: &Inputs, x: Tensor<'g>) -> Tensor<'g> {
    let columns = inputs.slot_starts.windows(2).enumerate().flat_map(|(j, ends)| (ends[0]..ends[1]).map(move |_| j));
    let values = inputs.triggers.iter().map(|&trigger| if trigger == MISSING { f64::NAN } else { trigger.into() });
    let switched = x.indicators(&columns.clone().zip(values).collect::<Vec<_>>());
    if !inputs.triggers.contains(&SCALED) {
        return switched;
    }
    let scaled = x.columns(columns).or_if_missing(0.0) / x.graph.vector(inputs.units.iter().copied());
    let is_scaled = x.graph.vector(inputs.triggers.iter().map(|&trigger| f64::from(trigger == SCALED))).above(0.0);
    is_scaled.choose(scaled.clamp(-LARGEST_SCALED, LARGEST_SCALED).rounded_to_f32(), switched)
}
