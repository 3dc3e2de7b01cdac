//! One network on its way down the loss: AdamW on shuffled batches, with a running average of the weights.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::arithmetic::{AdamStep, adam};
use super::inputs::Encoded;
use super::model::Network;
use super::rows::EncodedRows;
use super::settings::Settings;
use super::weights::{Role, Scratch, Weights};
use crate::numeric::thresholds::keep_ties;
use crate::{Context, Extended, Result};

/// The learning rate rises from zero over so many steps.
const WARM_UP: f32 = 20.0;
/// The shares of the newest gradient in Adam's running mean and mean square.
const NEWS: [f32; 2] = [0.1, 0.01];
/// The average of the weights reaches back over about this share of the steps so far.
const AVERAGED: f32 = 0.25;

pub(super) struct Descent<'a> {
    data: &'a EncodedRows<'a>,
    settings: &'a Settings,
    /// The rows of `data` that this network may see, and how many of them this epoch has used.
    order: Vec<u32>,
    used: usize,
    rng: ChaCha8Rng,
    /// One over the mean weight of a row's questions.
    normaliser: f64,
    steps: usize,
    averaged_at: usize,
    weights: Weights,
    average: Weights,
    gradient: Weights,
    moments: [Weights; 2],
    batch: Encoded,
    scratch: Scratch,
}

/// A network as it predicts, with its thresholds.
pub(super) type Snapshot = (Network, Vec<f64>);

impl<'a> Descent<'a> {
    /// `train` holds some or all rows of `data`.
    pub fn new(data: &'a EncodedRows<'a>, train: &Extended<'_>, settings: &'a Settings, mut rng: ChaCha8Rng) -> Self {
        // Both views list their rows in the order of the table.
        let (all, mut at) = (data.examples.features(), 0);
        let position = |row: usize| {
            while all.table_row(at) != train.features().table_row(row) {
                at += 1;
            }
            at as u32
        };
        let order: Vec<u32> = (0..train.rows()).map(position).collect();
        let weights = Weights::random(&data.statistics, train, settings.width, settings.layers, &mut rng);
        Self {
            data,
            settings,
            used: order.len(),
            order,
            rng,
            normaliser: (train.mean_question_weight() * train.cuts() as f64).max(1e-100).recip(),
            steps: 0,
            averaged_at: 0,
            average: weights.clone(),
            gradient: weights.zeroed(),
            moments: [weights.zeroed(), weights.zeroed()],
            weights,
            batch: Encoded::default(),
            scratch: Scratch::default(),
        }
    }

    pub fn advance(&mut self, steps: usize, cx: &Context) -> Result<()> {
        // Averaging visits every slot, where a step visits only those of its batch.
        let between_averages = (self.data.statistics.inputs.triggers.len() / 256).max(3);
        for step in 1..=steps {
            cx.check()?;
            self.step();
            if step % between_averages == 0 || step == steps {
                self.update_average();
            }
        }
        Ok(())
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.average.draw_curves(&self.data.statistics);
        let (mut network, scale) = (self.average.network.clone(), self.average.scale());
        network.output.iter_mut().for_each(|weight| *weight *= scale);
        let mut thresholds: Vec<f64> = self.average.thresholds.iter().map(|theta| f64::from(theta * scale)).collect();
        keep_ties(&mut thresholds);
        (network, thresholds)
    }

    fn step(&mut self) {
        let EncodedRows { examples, statistics, encoded } = self.data;
        let size = self.settings.batch_size.min(self.order.len());
        if self.used + size > self.order.len() {
            self.order.shuffle(&mut self.rng);
            self.used = 0;
        }
        let chosen = &self.order[self.used..][..size];
        self.used += size;
        self.batch.gather(encoded, chosen.iter().map(|&row| row as usize));
        let factor = self.normaliser / size as f64;
        self.weights.differentiate(
            statistics,
            (&self.batch, examples, chosen),
            factor,
            &mut self.scratch,
            &mut self.gradient,
        );
        self.steps += 1;
        self.update_weights();
        self.weights.order_thresholds();
        self.weights.draw_curves(statistics);
    }

    fn update_weights(&mut self) {
        let rate = self.settings.learning_rate as f32 * (self.steps as f32 / WARM_UP).min(1.0);
        // Larger shares at first do the work of Adam's bias correction.
        let news = NEWS.map(|share| share / (1.0 - (1.0 - share).powf(self.steps as f32)));
        let mut touched: Vec<u32> =
            (0..self.batch.rows()).flat_map(|row| self.batch.slots(row)).map(|&(slot, _)| slot).collect();
        touched.sort_unstable();
        touched.dedup();

        let [means, squares] = &mut self.moments;
        let tensors = self.weights.tensors().zip(self.gradient.tensors()).zip(means.tensors().zip(squares.tensors()));
        for (((role, values), (_, gradient)), ((_, means), (_, squares))) in tensors {
            let (speed, decay) = match role {
                Role::Matrix => (1.0, 1.0),
                Role::Gain => (2.0, 0.0),
                Role::Bend => (0.35, 1.5),
                Role::Slot | Role::Bias | Role::Threshold | Role::Sharpness => (1.0, 0.0),
            };
            let step =
                AdamStep { rate: speed * rate, kept: (-decay * rate * self.settings.weight_decay as f32).exp(), news };
            if role != Role::Slot {
                adam(step, values, gradient, means, squares);
                continue;
            }
            for slot in touched
                .iter()
                .map(|&slot| slot as usize * self.settings.width..(slot as usize + 1) * self.settings.width)
            {
                adam(
                    step,
                    &mut values[slot.clone()],
                    &gradient[slot.clone()],
                    &mut means[slot.clone()],
                    &mut squares[slot.clone()],
                );
                gradient[slot].fill(0.0);
            }
        }
        self.weights.sharpness[0] = self.weights.sharpness[0].clamp(-3.0, 3.0);
    }

    /// Also applies the decay that the slots have been spared since the last time.
    fn update_average(&mut self) {
        let passed = (self.steps - std::mem::replace(&mut self.averaged_at, self.steps)) as f32;
        let kept = (-passed * (self.settings.learning_rate * self.settings.weight_decay) as f32).exp();
        self.weights
            .network
            .slots
            .iter_mut()
            .for_each(|weight| *weight = if weight.abs() > 1e-12 { kept * *weight } else { 0.0 });
        let share = 1.0 - (-passed / (AVERAGED * self.steps as f32)).exp();
        for ((_, average), (_, weights)) in self.average.tensors().zip(self.weights.tensors()) {
            average.iter_mut().zip(weights).for_each(|(average, weight)| *average += share * (*weight - *average));
        }
    }
}
