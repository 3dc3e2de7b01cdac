//! Follows a row through changes of one column at a time, by mending the sums of each network's first layer.

use super::super::inputs::{CURVES, Encoded, Place};
use super::{MlpModel, Pass};
use crate::Row;
use crate::model::BATCH;
use crate::numeric::vectors::add_scaled;
use crate::table::Step;

/// What a step does to the inputs.
struct Change {
    /// The place of its column among the curved ones, and those of its two values.
    curved: Option<(usize, [Place; 2])>,
    slots: [Option<(u32, f32)>; 2],
}

pub(super) fn changes(model: &MlpModel, start: Row<'_>, steps: &[Step]) -> Vec<f64> {
    let (inputs, mut encoded, mut pass) = (&model.inputs, Encoded::default(), Pass::default());
    inputs.encode_row(start, &mut encoded);
    let change = |&Step { column, from, to }: &Step| Change {
        curved: inputs
            .curved
            .binary_search(&(column as u32))
            .ok()
            .map(|at| (at, [from, to].map(|v| inputs.place(at, v)))),
        slots: [from, to].map(|value| inputs.slot(column, value)),
    };
    let (changes, mut out) = (Vec::from_iter(steps.iter().map(change)), vec![0.0; steps.len()]);
    for network in &model.networks {
        network.sum_inputs(&encoded, &mut pass);
        let (width, mut sums) = (network.output.len(), pass.values[1].clone());
        for (changes, out) in changes.chunks(BATCH).zip(out.chunks_mut(BATCH)) {
            pass.values[1].clone_from(&sums);
            for Change { curved, slots } in changes {
                if let Some((at, places)) = curved {
                    let [from, to] = places.map(|place| network.heights(place));
                    for (curve, weights) in
                        network.layers[0].weights.chunks(width).skip(at * CURVES).take(CURVES).enumerate()
                    {
                        add_scaled(&mut sums, to[curve] - from[curve], weights);
                    }
                }
                for (slot, sign) in slots.iter().zip([-1.0, 1.0]) {
                    if let Some((slot, strength)) = *slot {
                        add_scaled(&mut sums, sign * strength, &network.slots[slot as usize * width..][..width]);
                    }
                }
                pass.values[1].extend_from_slice(&sums);
            }
            network.complete(&mut pass);
            for (out, pair) in out.iter_mut().zip(pass.scores.windows(2)) {
                *out += f64::from(pair[1] - pair[0]) / model.networks.len() as f64;
            }
        }
    }
    out
}
