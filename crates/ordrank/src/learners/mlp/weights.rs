//! A network in the form in which it is trained, and the gradient of its loss.

use rand::{Rng, RngExt};

use super::arithmetic::{add_slopes, pass_back};
use super::inputs::{CURVES, Encoded};
use super::model::{Layer, Network, Pass};
use super::statistics::ColumnStatistics;
use crate::Extended;
use crate::extended::answer_weights;
use crate::numeric::matrix::{Matrix, multiply};
use crate::numeric::thresholds::{nearest_rising, of_constant_score};
use crate::numeric::vectors::add_scaled;

/// The margins are exp(`sharpness`) · (score − threshold), so that weight decay restrains the shape of the score
/// and not the confidence. A curve is its gain times its first shape plus the running sum of its bends.
#[derive(Clone)]
pub(super) struct Weights {
    /// Its curves follow from `gains` and `bends`.
    pub network: Network,
    pub gains: Vec<f32>,
    /// For each curve, the extra rise from each knot to the next.
    pub bends: Vec<f32>,
    pub thresholds: Vec<f32>,
    /// One number.
    pub sharpness: Vec<f32>,
}

/// The kinds of weights, which learn at different rates.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Slot,
    Matrix,
    Bias,
    Gain,
    Bend,
    Threshold,
    Sharpness,
}

/// Room for the work on one batch.
#[derive(Default)]
pub(super) struct Scratch {
    pass: Pass,
    errors: Vec<f32>,
    earlier_errors: Vec<f32>,
}

impl Weights {
    pub fn random(
        statistics: &ColumnStatistics,
        examples: &Extended<'_>,
        width: usize,
        depth: usize,
        rng: &mut impl Rng,
    ) -> Self {
        let mut draw = |count: usize, deviation: f64| -> Vec<f32> {
            (0..count).map(|_| rng.random_range(-1.0..1.0) * (3_f64.sqrt() * deviation) as f32).collect()
        };
        let (curved, slots) = (statistics.inputs.curved.len(), statistics.inputs.triggers.len());
        let first = 0.6 / ((curved + slots.min(32) / 3).max(1) as f64).sqrt();
        let layer = |at: usize| {
            let (inputs, deviation) =
                if at == 0 { (CURVES * curved, first) } else { (width, 1.0 / (width as f64).sqrt()) };
            Layer { weights: draw(inputs * width, deviation), biases: draw(width, 0.3) }
        };
        let layers = (0..depth).map(layer).collect();
        // A slot that few rows use would keep its random start, as noise.
        let slots = draw(slots * width, first * (32.0 / slots as f64).min(1.0));
        let output = draw(width, 0.3 / (width as f64).sqrt());

        let thresholds =
            of_constant_score(&answer_weights(examples), examples.mean_question_weight().max(1e-100), 0.01);
        Self {
            network: Network { curves: statistics.curves.clone(), slots, layers, output },
            gains: vec![1.0; CURVES * curved],
            bends: vec![0.0; statistics.curves.len()],
            thresholds: thresholds.into_iter().map(|threshold| threshold as f32).collect(),
            sharpness: vec![0.0],
        }
    }

    pub fn zeroed(&self) -> Self {
        let mut zeroed = self.clone();
        zeroed.tensors().for_each(|(_, values)| values.fill(0.0));
        zeroed
    }

    /// Everything that is learned.
    pub fn tensors(&mut self) -> impl Iterator<Item = (Role, &mut Vec<f32>)> {
        let Network { slots, layers, output, .. } = &mut self.network;
        let layers =
            layers.iter_mut().flat_map(|layer| [(Role::Matrix, &mut layer.weights), (Role::Bias, &mut layer.biases)]);
        let others = [
            (Role::Slot, slots),
            (Role::Matrix, output),
            (Role::Gain, &mut self.gains),
            (Role::Bend, &mut self.bends),
            (Role::Threshold, &mut self.thresholds),
            (Role::Sharpness, &mut self.sharpness),
        ];
        layers.chain(others)
    }

    /// Brings the curves up to date with the gains and bends.
    pub fn draw_curves(&mut self, statistics: &ColumnStatistics) {
        for (column, gains) in self.gains.as_chunks::<CURVES>().0.iter().enumerate() {
            let knots = statistics.inputs.knots_of(column);
            let curves = &mut self.network.curves.as_chunks_mut::<CURVES>().0[knots.clone()];
            let (bends, first) =
                (&self.bends.as_chunks::<CURVES>().0[knots.clone()], &statistics.curves.as_chunks::<CURVES>().0[knots]);
            // Each bend lifts the knots above it and lowers the others, which leaves their mean alone.
            let (mut lift, count) = ([0.0; CURVES], curves.len() as f32);
            for (knot, bends) in bends.iter().enumerate() {
                lift = std::array::from_fn(|curve| lift[curve] - bends[curve] * (1.0 - (knot + 1) as f32 / count));
            }
            for ((heights, bends), first) in curves.iter_mut().zip(bends).zip(first) {
                *heights = std::array::from_fn(|curve| gains[curve] * (first[curve] + lift[curve]));
                lift = std::array::from_fn(|curve| lift[curve] + bends[curve]);
            }
        }
    }

    pub fn order_thresholds(&mut self) {
        if !self.thresholds.is_sorted() {
            let rising = nearest_rising(self.thresholds.iter().copied().map(f64::from));
            self.thresholds = rising.into_iter().map(|threshold| threshold as f32).collect();
        }
    }

    pub fn scale(&self) -> f32 {
        self.sharpness[0].exp()
    }

    /// Sets `gradient` to that of the logistic loss of `rows`, which are the rows `chosen` of `examples`, times `factor`.
    /// The gradient of the slots is added to, not set.
    pub fn differentiate(
        &self,
        statistics: &ColumnStatistics,
        (rows, examples, chosen): (&Encoded, &Extended<'_>, &[u32]),
        factor: f64,
        scratch: &mut Scratch,
        gradient: &mut Self,
    ) {
        let Scratch { pass, errors, earlier_errors } = scratch;
        let (network, count, width) = (&self.network, rows.rows(), self.network.output.len());
        network.run(rows, pass);
        self.differentiate_loss(examples, chosen, factor, &mut pass.scores, gradient);

        gradient.network.output.fill(0.0);
        errors.clear();
        for (&slope, outputs) in pass.scores.iter().zip(pass.values[network.layers.len()].chunks_exact(width)) {
            add_scaled(&mut gradient.network.output, slope, outputs);
            errors.extend(network.output.iter().map(|weight| slope * weight));
        }
        for (depth, (layer, own)) in network.layers.iter().zip(&mut gradient.network.layers).enumerate().rev() {
            pass_back(errors, &pass.slopes[depth], &mut own.biases);
            let inputs = Matrix::new(&pass.values[depth], count, layer.weights.len() / width);
            multiply(inputs.transposed(), Matrix::new(errors, count, width), &mut own.weights);
            multiply(Matrix::new(errors, count, width), layer.matrix().transposed(), earlier_errors);
            std::mem::swap(errors, earlier_errors);
        }
        for (row, errors) in earlier_errors.chunks_exact(width).enumerate() {
            for &(slot, strength) in rows.slots(row) {
                add_scaled(&mut gradient.network.slots[slot as usize * width..][..width], strength, errors);
            }
        }
        self.differentiate_curves(statistics, rows, errors, gradient);
    }

    /// Replaces each score by the derivative of the loss by it.
    fn differentiate_loss(
        &self,
        examples: &Extended<'_>,
        chosen: &[u32],
        factor: f64,
        scores: &mut [f32],
        gradient: &mut Self,
    ) {
        let scale = f64::from(self.scale());
        let exp = |value: f32| (scale * f64::from(value)).clamp(-300.0, 300.0).exp();
        let exponentials: Vec<f64> = self.thresholds.iter().map(|&threshold| exp(threshold)).collect();
        let (mut by_threshold, mut by_sharpness) = (vec![0.0; exponentials.len()], 0.0);
        let mut slopes = by_threshold.clone();
        for (score, &row) in scores.iter_mut().zip(chosen) {
            let (row, against) = (row as usize, exp(-*score));
            let (rank, weight) = (examples.rank(row), scale * factor * examples.weight(row));
            let sum =
                add_slopes(&exponentials, against, (examples.steps(row), rank, weight), &mut slopes, &mut by_threshold);
            by_sharpness += sum * f64::from(*score);
            *score = if sum.abs() > 1e-12 { sum as f32 } else { 0.0 };
        }
        for ((own, total), &threshold) in gradient.thresholds.iter_mut().zip(by_threshold).zip(&self.thresholds) {
            *own = total as f32;
            by_sharpness += total * f64::from(threshold);
        }
        gradient.sharpness[0] = by_sharpness as f32;
    }

    fn differentiate_curves(&self, statistics: &ColumnStatistics, rows: &Encoded, errors: &[f32], gradient: &mut Self) {
        let by_height = gradient.network.curves.as_chunks_mut::<CURVES>().0;
        by_height.fill([0.0; CURVES]);
        for (place, errors) in rows.places.iter().zip(errors.as_chunks::<CURVES>().0) {
            let pair = &mut by_height[place.knot as usize..][..2];
            pair[0] = std::array::from_fn(|curve| pair[0][curve] + (1.0 - place.fraction) * errors[curve]);
            pair[1] = std::array::from_fn(|curve| pair[1][curve] + place.fraction * errors[curve]);
        }
        let columns = self.gains.as_chunks::<CURVES>().0.iter().zip(gradient.gains.as_chunks_mut::<CURVES>().0);
        for (column, (gains, by_gain)) in columns.enumerate() {
            let knots = statistics.inputs.knots_of(column);
            let (by_height, count) = (&by_height[knots.clone()], knots.len() as f32);
            let (mut total, mut along) = ([0.0; CURVES], [0.0; CURVES]);
            for (slopes, heights) in by_height.iter().zip(&self.network.curves.as_chunks::<CURVES>().0[knots.clone()]) {
                total = std::array::from_fn(|curve| total[curve] + slopes[curve]);
                along = std::array::from_fn(|curve| along[curve] + slopes[curve] * heights[curve]);
            }
            *by_gain = std::array::from_fn(|curve| if gains[curve] == 0.0 { 0.0 } else { along[curve] / gains[curve] });
            let mut below = [0.0; CURVES];
            for (knot, (by_bend, slopes)) in
                gradient.bends.as_chunks_mut::<CURVES>().0[knots].iter_mut().zip(by_height).enumerate()
            {
                below = std::array::from_fn(|curve| below[curve] + slopes[curve]);
                *by_bend = std::array::from_fn(|curve| {
                    gains[curve] * (total[curve] * ((knot + 1) as f32 / count) - below[curve])
                });
            }
        }
    }
}
