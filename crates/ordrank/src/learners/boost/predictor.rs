//! Evaluates trees on a batch of rows, which it holds as sets of bits.
//!
//! Each distinct test is answered once for the batch. A split is then an intersection of two sets, and a leaf adds its
//! value times its set, so nothing branches on a row. Both sides of a split on the cut share their parent's set.

use std::ops::Range;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::answers::{Answers, RowSet};
use super::forest::{Node, Test, Tests, Tree};
use crate::Features;
use crate::numeric::real::Real;

/// Trees are taken together until they have this many leaves, whose sets then still fit the cache.
const LEAVES_TOGETHER: usize = 768;
/// The words of a set, where there are many rows.
const WORDS: usize = 8;
/// The rows whose sums stay in registers.
const BLOCK: usize = 32;

/// The bits of each byte, as zeros and ones.
static BITS: Bits = {
    let (mut bits, mut at) = ([[0.0; 8]; 256], 0);
    while at < 8 * 256 {
        bits[at / 8][at % 8] = (at >> 3 >> (at % 8) & 1) as f64;
        at += 1;
    }
    Bits(bits)
};

#[repr(align(64))]
struct Bits([[f64; 8]; 256]);

pub(super) struct Predictor {
    planes: usize,
    answers: Answers,
    /// The planes at which the range of any leaf starts or ends, rising.
    ends: Vec<usize>,
    groups: Vec<Group>,
}

/// Some trees. Set 0 has all rows, and each split makes the next two.
#[derive(Default)]
struct Group {
    /// The set that is parted, and the test.
    splits: Vec<[u32; 2]>,
    /// The set and the value, by the range of planes.
    leaves: Vec<(u32, f32)>,
    /// The leaves of each range of planes.
    runs: Vec<(Range<usize>, [usize; 2])>,
}

impl Predictor {
    pub(super) fn new(trees: &[Tree], planes: usize) -> Self {
        let (tests, mut groups) = (Tests::of(trees), Vec::new());
        let mut picks = tests.picks.iter().copied();
        let (mut group, mut leaves) = (Group::default(), Vec::new());
        for (count, tree) in (1..).zip(trees) {
            let mut reach = vec![(0, [0, planes]); tree.nodes.len()];
            for (at, node) in tree.nodes.iter().enumerate() {
                let (set, [first, end]) = reach[at];
                match *node {
                    Node::Leaf { value, .. } => leaves.extend((first < end).then_some(([first, end], (set, value)))),
                    Node::Split { ref test, left, .. } => {
                        let (pick, next) = (picks.next().unwrap_or_default(), 2 * group.splits.len() as u32 + 1);
                        let children = if let Test::CutBelow { cut } = *test {
                            let cut = (cut as usize).clamp(first, end);
                            [(set, [first, cut]), (set, [cut, end])]
                        } else {
                            group.splits.push([set, pick]);
                            [(next, [first, end]), (next + 1, [first, end])]
                        };
                        reach[left as usize..][..2].copy_from_slice(&children);
                    }
                }
            }
            if leaves.len() >= LEAVES_TOGETHER || count == trees.len() {
                leaves.sort_by_key(|&(range, _)| range);
                for run in leaves.chunk_by(|a, b| a.0 == b.0) {
                    group.runs.push((group.leaves.len()..group.leaves.len() + run.len(), run[0].0));
                    group.leaves.extend(run.iter().map(|&(_, leaf)| leaf));
                }
                leaves.clear();
                groups.push(std::mem::take(&mut group));
            }
        }
        let mut ends: Vec<usize> = groups.iter().flat_map(|group| &group.runs).flat_map(|run| run.1).collect();
        ends.sort_unstable();
        ends.dedup();
        for (_, range) in groups.iter_mut().flat_map(|group| &mut group.runs) {
            *range = range.map(|plane| ends.partition_point(|&end| end < plane));
        }
        Self { planes, answers: Answers::new(&tests.distinct), ends, groups }
    }

    /// Adds the trees to `scores`, which holds for each row and plane its excess over the plane before.
    pub(super) fn add_scores(&self, x: Features<'_>, scores: &mut [f64]) {
        for (batch, scores) in scores.chunks_mut(64 * WORDS * self.planes).enumerate() {
            let rows = scores.len() / self.planes;
            let x = x.slice(64 * WORDS * batch..64 * WORDS * batch + rows);
            let sums = match rows {
                ..=64 => sum_leaves(self, &self.answers.of::<1>(x), rows),
                _ => sum_leaves(self, &self.answers.of::<WORDS>(x), rows),
            };
            for (&plane, sums) in self.ends.iter().zip(sums.chunks(rows.div_ceil(BLOCK))) {
                let rows = scores.chunks_exact_mut(self.planes).filter_map(|scores| scores.get_mut(plane));
                rows.zip(sums.as_flattened()).for_each(|(score, sum)| *score += sum);
            }
        }
    }
}

/// For each of the predictor's `ends`, what the leaves change there in the score of each row.
/// A product with zero or one is exact, so a row gets the same bits in any batch and on any processor.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
fn sum_leaves<const W: usize>(predictor: &Predictor, answers: &[RowSet<W>], rows: usize) -> Vec<[f64; BLOCK]> {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let blocks = rows.div_ceil(BLOCK);
    let mut changes = vec![[0.0; BLOCK]; predictor.ends.len() * blocks];
    let most = predictor.groups.iter().map(|group| group.splits.len()).max().unwrap_or(0);
    let mut sets = vec![[u64::MAX; W]; 2 * most + 1];
    for group in &predictor.groups {
        for (at, &[parent, test]) in group.splits.iter().enumerate() {
            let (rows, yes) = (sets[parent as usize], answers[test as usize]);
            sets[2 * at + 1] = std::array::from_fn(|word| rows[word] & yes[word]);
            sets[2 * at + 2] = std::array::from_fn(|word| rows[word] & !yes[word]);
        }
        for (leaves, [first, end]) in &group.runs {
            for block in 0..blocks.min(2 * W) {
                let mut sums = [0.0; BLOCK];
                for &(set, value) in &group.leaves[leaves.clone()] {
                    let bytes = ((sets[set as usize][block / 2] >> (block % 2 * BLOCK)) as u32).to_le_bytes();
                    for (sums, byte) in sums.as_chunks_mut::<8>().0.iter_mut().zip(bytes) {
                        let bits = BITS.0[usize::from(byte)];
                        *sums = std::array::from_fn(|at| f64::from(value).times_plus(bits[at], sums[at], fused));
                    }
                }
                changes[first * blocks + block].iter_mut().zip(sums).for_each(|(change, sum)| *change += sum);
                changes[end * blocks + block].iter_mut().zip(sums).for_each(|(change, sum)| *change -= sum);
            }
        }
    }
    changes
}

/// Turns the scores of [`Predictor::add_scores`] into K−1 margins for each row.
pub(super) fn write_margins(scores: &[f64], planes: usize, thresholds: &[f64], out: &mut [f64]) {
    if planes == 1 {
        return crate::numeric::thresholds::write_margins(scores.iter().copied(), thresholds, out);
    }
    for (scores, margins) in scores.chunks_exact(planes).zip(out.chunks_exact_mut(planes)) {
        let mut score = 0.0;
        for ((margin, excess), threshold) in margins.iter_mut().zip(scores).zip(thresholds) {
            score += excess;
            *margin = score - threshold;
        }
    }
}
