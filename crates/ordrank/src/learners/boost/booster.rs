//! The rounds of boosting on one set of rows: a tree, and a Newton step on the thresholds.

use super::bands::Bands;
use super::bins::Bins;
use super::forest::{Forest, Tree};
use super::grower::Grower;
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
    pub bands: Bands,
    /// The mean weight of the questions in a band.
    band_weight: f64,
    /// These and the trees take each band for a cut.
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
        let bands = Bands::new(examples, settings.bands, settings.joint);
        let shards = Shards::new(examples, bins, &bands, threads, cx)?;
        let lightest = (0..examples.rows()).map(|row| examples.weight(row)).fold(1.0, f64::min);
        let smoothing = SMOOTHING * lightest.max(0.01);
        let by_cut = answer_weights(examples);
        let by_band =
            bands.cuts().map(|cuts| [0, 1].map(|side| by_cut[cuts.clone()].iter().map(|own| own[side]).sum()));
        let by_band: Vec<[f64; 2]> = by_band.collect();
        let thresholds = of_constant_score(&by_band, shards.units.cost, smoothing);
        let band_weight = by_band.as_flattened().iter().sum::<f64>() / shards.units.cost / by_band.len() as f64;
        Ok(Self {
            grower: Grower::new(bins, shards, settings, cx.rng(stream)),
            smoothing,
            bands,
            band_weight,
            thresholds,
            trees: Vec::new(),
        })
    }

    fn needs_narrower_bands(&self) -> bool {
        self.bands.are_too_wide(self.grower.shards.errors / self.band_weight)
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
        if booster.needs_narrower_bands() {
            drop((booster, stage));
            return fit(examples, bins, &settings.with_narrower_bands(), rounds, cx);
        }
        booster.round(cx)?;
        stage.advance(1)?;
    }
    Ok(booster
        .bands
        .unfold(Forest { joint: settings.joint, thresholds: booster.thresholds, trees: booster.trees }, examples))
}
