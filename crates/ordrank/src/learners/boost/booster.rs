//! The rounds of boosting on one set of rows: a tree, and a Newton step on the thresholds.

use super::binned::Binned;
use super::bins::Bins;
use super::gradients::Loss;
use super::grower::Grower;
use super::model::{Forest, Tree};
use super::settings::Settings;
use crate::numeric::thresholds::pool_adjacent;
use crate::{Context, Extended, Result};

/// The weight added to both answers of a cut, as a share of a row's, so that one with a single answer stays finite.
const SMOOTHING: f64 = 0.1;

pub(super) struct Booster<'a> {
    grower: Grower<'a>,
    loss: Loss,
    smoothing: f64,
    pub thresholds: Vec<f64>,
    pub trees: Vec<Tree>,
}

impl<'a> Booster<'a> {
    /// Boosters with different `stream`s sample independently.
    pub(super) fn new(
        examples: &Extended<'_>,
        bins: &'a Bins,
        settings: &'a Settings,
        stream: u64,
        cx: &Context,
    ) -> Result<Self> {
        let mut order: Vec<u32> = (0..examples.rows() as u32).collect();
        order.sort_by_key(|&row| examples.rank(row as usize));
        order.iter_mut().for_each(|row| *row = examples.features().table_row(*row as usize) as u32);
        let examples = examples.choose(&order);

        let binned = Binned::new(examples.features(), bins, cx)?;
        let grower = Grower::new(bins, binned, examples.rows(), settings, cx.rng(stream));
        let loss = Loss::new(&examples, settings.joint);
        let mean_weight = (0..examples.rows()).map(|row| examples.weight(row)).sum::<f64>() / examples.rows() as f64;
        let smoothing = SMOOTHING * mean_weight.min(1.0);
        let answers = loss.answers().into_iter().map(|answers| answers.map(|weight| weight + smoothing));
        let thresholds = pool_adjacent(answers, |[yes, no]| (no / yes).ln());
        Ok(Self { grower, loss, smoothing, thresholds, trees: Vec::new() })
    }

    pub(super) fn round(&mut self, cx: &Context) -> Result<()> {
        cx.check()?;
        let by_cut = self.loss.differentiate(&self.thresholds);
        self.trees.push(self.grower.grow(&mut self.loss, cx)?);
        // Each cut has a quadratic model of its own, so pooling by curvature gives the best step that keeps the order.
        let aim = |(theta, [residual, curvature]): (&f64, [f64; 2])| {
            let curvature = (curvature + self.smoothing).max(residual.abs());
            [theta * curvature - residual, curvature]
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
    let mut booster = Booster::new(examples, bins, settings, 0, cx)?;
    for _ in 0..rounds {
        booster.round(cx)?;
        stage.advance(1)?;
    }
    Ok(Forest { joint: settings.joint, thresholds: booster.thresholds, trees: booster.trees })
}
