//! The training rows, dealt out so that each thread has its own to differentiate, part and add up.
//!
//! The rows are sorted by rank and dealt in stripes, so that every shard holds a like share of any leaf. All sums
//! across shards are exact or go stripe by stripe, so the number of shards never changes the model.

use std::ops::Range;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::bands::Bands;
use super::binned::Binned;
use super::bins::Bins;
use super::bundles::{self, Bundles};
use super::histogram::{self, Contents};
use super::loss::{COVER_PART, Cut, Loss, STRIPE, Totals, Units};
use super::rows::RowLists;
use super::sums::Sums;
use super::tiles::Tiles;
use crate::{Context, Extended, Result};

/// Each shard fills a whole histogram, so it needs this many rows, and this many values for each slot.
const LEAST_ROWS: usize = 8 * STRIPE;
const LEAST_VALUES_A_SLOT: usize = 64;
/// Their histograms are added up on one thread. Further threads share out the columns of each.
const MOST_SHARDS: usize = 8;
/// A node with fewer rows is not worth waking other threads for.
const WORTH_THREADS: usize = 2000;

struct Shard {
    binned: Binned,
    loss: Loss,
    lists: RowLists,
    /// The gradients of the rows of the last histogram.
    gathered: Vec<Sums>,
    histogram: Vec<Sums>,
    /// Both are made when first needed.
    tiles: Option<Tiles>,
    bundles: Option<Bundles>,
}

pub(super) struct Shards<'a> {
    bins: &'a Bins,
    shards: Vec<Shard>,
    /// Whether there are more threads than shards.
    has_help: bool,
    stripes: usize,
    /// The sum of absolute gradients that the fixed-point scale allows for.
    headroom: f64,
    pub units: Units,
    pub planes: usize,
    /// The weight of the questions that were answered wrongly at the last [`differentiate`](Self::differentiate).
    pub errors: f64,
}

impl<'a> Shards<'a> {
    pub(super) fn new(
        examples: &Extended<'_>,
        bins: &'a Bins,
        bands: &Bands,
        threads: usize,
        cx: &Context,
    ) -> Result<Self> {
        let (x, rows, units) = (examples.features(), examples.rows(), Units::of(examples));
        let worthwhile = (rows / LEAST_ROWS).min(x.stored() / (LEAST_VALUES_A_SLOT * bins.slots.max(1)));
        let count = threads.min(worthwhile).clamp(1, MOST_SHARDS);
        let mut by_rank = vec![Vec::new(); examples.cuts() + 1];
        (0..rows).for_each(|row| by_rank[examples.rank(row)].push(x.table_row(row) as u32));
        let order: Vec<u32> = by_rank.into_iter().flatten().collect();
        let shard = |at: usize| {
            let own: Vec<u32> = order.chunks(STRIPE).skip(at).step_by(count).flatten().copied().collect();
            let examples = examples.choose(&own);
            Ok(Shard {
                binned: Binned::new(examples.features(), bins, cx)?,
                loss: Loss::new(&examples, bands, units),
                lists: RowLists::new(own.len()),
                gathered: Vec::new(),
                histogram: vec![Sums::ZERO; if at == 0 { 0 } else { bins.slots + bands.planes() }],
                tiles: None,
                bundles: None,
            })
        };
        let shards = (0..count).into_par_iter().map(shard).collect::<Result<_>>()?;
        let stripes = rows.div_ceil(STRIPE);
        Ok(Self {
            bins,
            shards,
            has_help: threads > count,
            stripes,
            headroom: rows as f64,
            units,
            planes: bands.planes(),
            errors: f64::INFINITY,
        })
    }

    /// What a weight of one comes to in [`Sums`].
    pub(super) fn scale(&self) -> f64 {
        Sums::CAPACITY / self.headroom / self.units.weight
    }

    /// Brings the gradients up to date, and returns the summed gradient and Hessian at each cut.
    pub(super) fn differentiate(&mut self, thresholds: &[f64]) -> Vec<[f64; 2]> {
        let cuts = Cut::all(thresholds, self.planes > 1);
        let Totals { by_cut, mass, errors } = self.pass(&cuts);
        self.errors = errors * self.units.weight;
        // The scale is set from an earlier round, so it may have come to overflow or to waste digits.
        if mass > self.headroom || mass < self.headroom / 8.0 {
            self.headroom = (2.0 * mass).max(1e-20);
            self.pass(&cuts);
        }
        by_cut.iter().map(|sums| sums.map(|sum| sum * self.units.weight)).collect()
    }

    fn pass(&mut self, cuts: &[Cut]) -> Totals {
        let (scale, count) = ((Sums::CAPACITY / self.headroom) as f32, self.shards.len());
        let totals = self.each(usize::MAX, |shard| shard.loss.differentiate(cuts, scale));
        let stripes = || (0..self.stripes).map(|stripe| &totals[stripe % count][stripe / count]);
        let at_cut = |k: usize| [0, 1].map(|which| stripes().map(|stripe| stripe.by_cut[k][which]).sum());
        Totals {
            by_cut: (0..cuts.len()).map(at_cut).collect(),
            mass: stripes().map(|stripe| stripe.mass).sum(),
            errors: stripes().map(|stripe| stripe.errors).sum(),
        }
    }

    /// Starts a tree, for which each row is drawn with the chance `share`. Its root is node 0.
    pub(super) fn plant(&mut self, share: f64, rng: &mut ChaCha8Rng) {
        let count = self.shards.len();
        for stripe in (0..self.stripes).filter(|_| share < 1.0) {
            let draws = &mut self.shards[stripe % count].lists.draws[stripe / count * STRIPE..];
            let rows = draws.len().min(STRIPE);
            rng.fill(&mut draws[..rows]);
        }
        self.each(usize::MAX, |shard| shard.lists.plant(share));
    }

    /// The number of a node's rows that the tree is fitted to.
    pub(super) fn sampled(&self, node: usize) -> usize {
        self.shards.iter().map(|shard| shard.lists.sampled(node).len()).sum()
    }

    /// Makes the next two nodes, each with all the rows of `node`.
    pub(super) fn duplicate(&mut self, node: usize) {
        self.each(self.sampled(node), |shard| shard.lists.duplicate(node));
    }

    /// Makes the next two nodes, by parting the rows of `node` on one of the binned columns.
    pub(super) fn part(&mut self, node: usize, column: usize, goes_left: &[bool; 256]) {
        let zero_bin = self.bins.columns[column].zero_bin;
        self.each(self.sampled(node), |shard| shard.lists.part(node, &shard.binned, column, zero_bin, goes_left));
    }

    /// Writes a node's running totals by bin, and after them those of its cuts.
    pub(super) fn fill(&mut self, node: usize, cuts: &Range<usize>, columns: &[u32], histogram: &mut Vec<Sums>) {
        let (bins, has_help) = (self.bins, self.has_help);
        let by_cut = bins.slots + cuts.start..bins.slots + cuts.end;
        // The first shard writes straight into the result.
        std::mem::swap(histogram, &mut self.shards[0].histogram);
        self.each(self.sampled(node), |Shard { binned, loss, lists, gathered, histogram, tiles, bundles }| {
            let rows = lists.sampled(node);
            loss.gradients.gather(rows, cuts, gathered, &mut histogram[by_cut.clone()]);
            let tiles = match binned {
                Binned::Dense(codes) if histogram::suits_tiles(codes, rows.len()) => {
                    Some(&*tiles.get_or_insert_with(|| Tiles::new(codes, bins)))
                }
                _ => None,
            };
            let bundles = match binned {
                Binned::Dense(codes) if rows.len() >= bundles::LEAST_ROWS => {
                    Some(&*bundles.get_or_insert_with(|| Bundles::new(codes)))
                }
                _ => None,
            };
            Contents { bins, rows, gradients: gathered, tiles, bundles, has_help }.fill(
                binned,
                columns,
                &mut histogram[..bins.slots],
            );
        });
        std::mem::swap(histogram, &mut self.shards[0].histogram);
        for shard in &self.shards[1..] {
            histogram::add(histogram, &shard.histogram, bins, columns);
            by_cut.clone().for_each(|slot| histogram[slot] += shard.histogram[slot]);
        }
    }

    /// Whether [`alone`](Self::alone) can give the rows of a node.
    pub(super) fn is_one_dense_shard(&self) -> bool {
        matches!(self.shards[..], [Shard { binned: Binned::Dense(_), .. }])
    }

    /// A node's rows and the bins of all rows, in the only shard. It writes the running totals `by_cut`.
    pub(super) fn alone(
        &mut self,
        node: usize,
        cuts: &Range<usize>,
        by_cut: &mut [Sums],
    ) -> (Contents<'_>, &[Vec<u8>], &Tiles) {
        let [Shard { binned: Binned::Dense(codes), loss, lists, gathered, tiles, .. }] = &mut self.shards[..] else {
            unreachable!("the caller has checked for one dense shard")
        };
        let rows = lists.sampled(node);
        loss.gradients.gather(rows, cuts, gathered, by_cut);
        (
            Contents {
                bins: self.bins,
                rows,
                gradients: gathered,
                tiles: None,
                bundles: None,
                has_help: self.has_help,
            },
            codes,
            tiles.get_or_insert_with(|| Tiles::new(codes, self.bins)),
        )
    }

    /// The sum of the gradients that were last [filled](Self::fill) in.
    pub(super) fn total(&mut self) -> Sums {
        self.each(usize::MAX, |shard| shard.gathered.iter().copied().sum::<Sums>()).into_iter().sum()
    }

    /// Adds each leaf's value to the margins of its rows at its cuts, and returns the weight of each leaf's rows.
    pub(super) fn add(&mut self, leaves: &[(usize, Range<usize>, f32)]) -> Vec<f64> {
        let parts = self.each(usize::MAX, |Shard { loss, lists, .. }| {
            let add = |(node, cuts, value): &(usize, Range<usize>, f32)| {
                lists.all(*node).into_iter().map(|rows| loss.add(rows, cuts, *value)).sum()
            };
            leaves.iter().map(add).collect::<Vec<i64>>()
        });
        let part = f64::from(COVER_PART) * self.units.weight;
        (0..leaves.len()).map(|leaf| parts.iter().map(|parts| parts[leaf]).sum::<i64>() as f64 * part).collect()
    }

    /// Works on every shard, side by side if so many `rows` are worth it.
    fn each<T: Send>(&mut self, rows: usize, work: impl Fn(&mut Shard) -> T + Send + Sync) -> Vec<T> {
        if self.shards.len() == 1 || rows < WORTH_THREADS {
            self.shards.iter_mut().map(work).collect()
        } else {
            self.shards.par_iter_mut().with_max_len(1).map(work).collect()
        }
    }
}
