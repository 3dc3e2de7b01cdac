//! The rounds of boosting on one set of rows: a tree, and a Newton step on the thresholds.

use super::bins::Bins;
use super::forest::{Forest, Tree};
use super::grower::Grower;
use super::planes::Planes;
use super::settings::Settings;
use super::shards::Shards;
use crate::extended::answer_weights;
use crate::numeric::thresholds::{of_constant_score, pool_adjacent};
use crate::{Context, Extended, Result};

/// The weight added to both answers of a cut, as a share of the lightest row's, so that one with a single answer stays finite.
const SMOOTHING: f64 = 0.1;

pub(super) struct Booster<'a> {
    grower: Grower<'a>,
    smoothing: f64,
    pub thresholds: Vec<f64>,
    pub trees: Vec<Tree>,
}

impl<'a> Booster<'a> {
    /// Boosters with different `stream`s sample independently. `threads` are those that this one can count on.
    pub(super) fn new(
        examples: &Extended<'_>,
        bins: &'a Bins,
        settings: &'a Settings,
        stream: u64,
        threads: usize,
        cx: &Context,
    ) -> Result<Self> {
        let shards = Shards::new(examples, bins, Planes::new(examples, settings.joint), threads, cx)?;
        let lightest = (0..examples.rows()).map(|row| examples.weight(row)).fold(1.0, f64::min);
        let smoothing = SMOOTHING * lightest.max(0.01);
        let thresholds = of_constant_score(&answer_weights(examples), shards.units.cost, smoothing);
        Ok(Self {
            grower: Grower::new(bins, shards, settings, cx.rng(stream)),
            smoothing,
            thresholds,
            trees: Vec::new(),
        })
    }

    pub(super) fn round(&mut self, cx: &Context) -> Result<()> {
        cx.check()?;
        let by_cut = self.grower.shards.differentiate(&self.thresholds);
        self.trees.push(self.grower.grow(cx)?);
        // Each cut has a quadratic model of its own, so pooling by Hessian gives the best step that keeps the order.
        let aim = |(theta, [gradient, hessian]): (&f64, [f64; 2])| {
            let hessian = (hessian + self.smoothing).max(gradient.abs());
            [theta * hessian + gradient, hessian]
        };
        self.thresholds = pool_adjacent(self.thresholds.iter().zip(by_cut).map(aim), |[sum, weight]| sum / weight);
        Ok(())
    }
}

/// One plain fit.
pub(super) fn fit(
    examples: &Extended<'_>,
    bins: &Bins,
    settings: &Settings,
    rounds: usize,
    cx: &Context,
) -> Result<Forest> {
    let stage = cx.stage("boosting", rounds);
    let mut booster = Booster::new(examples, bins, settings, 0, rayon::current_num_threads(), cx)?;
    for _ in 0..rounds {
        booster.round(cx)?;
        stage.advance(1)?;
    }
    Ok(Forest { joint: settings.joint, thresholds: booster.thresholds, trees: booster.trees })
}
