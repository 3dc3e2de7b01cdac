//! Second-order SMO inside one block of variables, in `f32` and in two vectorised passes a step.

use std::ops::Range;

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

use super::dual::{Coupling, Variable};
use super::gram::Gram;
use super::panel::{Panel, TILE};
use crate::numeric::aligned::Aligned;
use crate::numeric::real::Real;

const LANES: usize = 16;
/// The curvature that stands in for none, as between two copies of a row.
const FLAT: f32 = 1e-12;

/// A variable in a block.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub variable: Variable,
    pub cut: usize,
    /// Its place among the variables of its cut.
    pub place: usize,
    /// Its pull, less the bias of its cut, which keeps `f32` precise where it matters.
    pub pull: f64,
}

/// The slots of the variables that share a bias: all of them in `svm`, and those of one cut in `svor`.
struct Segment {
    slots: Range<usize>,
    bias: f64,
    floor: f32,
    ceiling: f32,
}

/// The pulls of a block, twice: a variable that cannot move in a direction has an infinity there.
struct Pulls {
    rising: Aligned<f32>,
    falling: Aligned<f32>,
}

/// Rows of the block's Hessian, computed when first needed.
struct Hessian<'a> {
    gram: &'a Gram<'a>,
    rows: Vec<u32>,
    panel: Option<Panel<f32>>,
    diagonal: Aligned<f32>,
    penalty: f32,
    slots_of_cut: Vec<Range<usize>>,
    storage: &'a mut [f32],
    stride: usize,
    /// For each slot, where its row starts in `storage`.
    starts: Vec<Option<u32>>,
    used: usize,
}

impl Hessian<'_> {
    #[inline]
    fn need(&mut self, slot: usize, cut: usize) -> Range<usize> {
        let start = *self.starts[slot].get_or_insert_with(|| {
            let out = &mut self.storage[self.used..][..self.stride];
            self.gram.fill(self.rows[slot], &self.rows, &mut self.panel, out);
            if self.penalty != 0.0 {
                out[self.slots_of_cut[cut].clone()].iter_mut().for_each(|value| *value += self.penalty);
            }
            self.used += self.stride;
            (self.used - self.stride) as u32
        }) as usize;
        start..start + self.rows.len()
    }
}

/// Solves blocks, and keeps its memory between them.
pub(super) struct Smo {
    storage: Aligned<f32>,
}

impl Smo {
    pub(super) fn new() -> Self {
        Self { storage: Aligned::filled(0.0, 0) }
    }

    /// Moves `members`, which come by rising cut, until no pair is violated by more than `goal`.
    /// Returns the number of steps.
    pub(super) fn solve(
        &mut self,
        gram: &Gram<'_>,
        coupling: Coupling,
        members: &mut [Member],
        biases: &[f64],
        pressures: &mut [f64],
        goal: f64,
    ) -> usize {
        let shared_bias = matches!(coupling, Coupling::Penalised(_));
        let (mut owners, mut segments, mut slots_of_cut) = (Vec::<Option<u32>>::new(), Vec::new(), Vec::new());
        let (mut next, mut first_slot) = (0, 0);
        for (cut, &bias) in biases.iter().enumerate() {
            let count = members[next..].iter().take_while(|member| member.cut == cut).count();
            slots_of_cut.push(owners.len()..owners.len() + count);
            owners.extend((next as u32..).take(count).map(Some));
            next += count;
            if !shared_bias || cut + 1 == biases.len() {
                owners.resize(owners.len().next_multiple_of(LANES), None);
                segments.push(Segment { slots: first_slot..owners.len(), bias, floor: 0.0, ceiling: 0.0 });
                first_slot = owners.len();
            }
        }

        let (slots, penalty) = (owners.len(), coupling.penalty() as f32);
        let mut pulls =
            Pulls { rising: Aligned::filled(f32::NEG_INFINITY, slots), falling: Aligned::filled(f32::INFINITY, slots) };
        let (mut rows, mut diagonal) = (vec![members[0].variable.row; slots], Aligned::filled(0.0, slots));
        for (slot, member) in
            owners.iter().enumerate().filter_map(|(slot, owner)| Some((slot, &members[(*owner)? as usize])))
        {
            pulls.set(slot, &member.variable, member.pull as f32);
            rows[slot] = member.variable.row;
            diagonal[slot] = gram.diagonal[rows[slot] as usize] + penalty;
        }
        let stride = slots.next_multiple_of(TILE);
        if self.storage.len() < members.len() * stride {
            self.storage = Aligned::filled(0.0, (members.len() + TILE) * (stride + TILE));
        }
        let (storage, starts) = (&mut self.storage[..], vec![None; slots]);
        let hessian =
            Hessian { gram, rows, panel: None, diagonal, penalty, slots_of_cut, storage, stride, starts, used: 0 };
        descend(Block { coupling, members, owners, segments, pulls, hessian, pressures }, goal)
    }
}

struct Block<'a> {
    coupling: Coupling,
    members: &'a mut [Member],
    /// For each slot its member; none for padding.
    owners: Vec<Option<u32>>,
    segments: Vec<Segment>,
    pulls: Pulls,
    hessian: Hessian<'a>,
    pressures: &'a mut [f64],
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
fn descend(mut block: Block<'_>, goal: f64) -> usize {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let most_steps = 20 * block.members.len() + 100;
    let zeros = vec![0.0; block.owners.len()];
    block.pulls.shift(&mut block.segments, 0.0, &zeros, &zeros, fused);
    for steps in 0..most_steps {
        let Some((segment, partners)) = block.most_violated(goal) else { return steps };
        let Segment { slots, bias, floor: pull, .. } = &block.segments[segment];
        let (pull, bias) = (*pull, *bias);
        let i = slots.start + position(&block.pulls.rising[slots.clone()], pull);
        let Some(rising) = block.owners[i].map(|owner| owner as usize) else { return steps };
        let row_i = block.hessian.need(i, block.members[rising].cut);

        // The partner that promises the largest decrease: violation² / curvature.
        let (hessian, mut best) = (&block.hessian, (i32::MIN, 0.0));
        for Segment { slots, bias: other_bias, ceiling, .. } in &block.segments[partners] {
            let pull = pull + (bias - other_bias) as f32;
            if pull > *ceiling {
                let rows = [
                    &block.pulls.falling[slots.clone()],
                    &hessian.diagonal[slots.clone()],
                    &hessian.storage[row_i.clone()][slots.clone()],
                ];
                let key = best_partner(pull, hessian.diagonal[i], rows, slots.start, fused);
                best = if key > best.0 { (key, pull) } else { best };
            }
        }
        let j = (best.0 & SLOT_BITS) as usize;
        let violation = best.1 - block.pulls.falling[j];
        let Some(falling) = block.owners[j].filter(|_| violation > 0.0).map(|owner| owner as usize) else {
            return steps;
        };
        let row_j = block.hessian.need(j, block.members[falling].cut);

        let hessian = &block.hessian;
        let curvature = (hessian.diagonal[i] + hessian.diagonal[j] - 2.0 * hessian.storage[row_i.start + j]).max(FLAT);
        let step = block.step(rising, falling, f64::from(violation / curvature));
        let falling_pull = block.pulls.falling[j];
        block.pulls.set(i, &block.members[rising].variable, pull);
        block.pulls.set(j, &block.members[falling].variable, falling_pull);
        block.pulls.shift(
            &mut block.segments,
            step as f32,
            &block.hessian.storage[row_i],
            &block.hessian.storage[row_j],
            fused,
        );
    }
    most_steps
}

impl Block<'_> {
    /// The segment whose floor is furthest above a partner's ceiling, if by more than `goal`, and its partners.
    #[inline(always)]
    fn most_violated(&self, goal: f64) -> Option<(usize, Range<usize>)> {
        let ceiling = |segment: &Segment| f64::from(segment.ceiling) + segment.bias;
        let (mut worst, mut found) = (goal, None);
        // Ordered partners are a growing prefix, so one running minimum serves.
        let (mut seen, mut lowest) = (0, f64::INFINITY);
        for (at, segment) in self.segments.iter().enumerate() {
            let partners = if self.coupling == Coupling::Ordered {
                if at >= seen {
                    let reach = self.coupling.partners(at, self.pressures).end;
                    (lowest, seen) = (self.segments[seen..reach].iter().map(ceiling).fold(lowest, f64::min), reach);
                }
                0..seen
            } else {
                lowest = ceiling(segment);
                at..at + 1
            };
            let violation = f64::from(segment.floor) + segment.bias - lowest;
            if violation > worst {
                (worst, found) = (violation, Some((at, partners)));
            }
        }
        found
    }

    /// Raises one member and lowers another by `wanted`, or as far as the constraints allow. Returns how far.
    #[inline(always)]
    fn step(&mut self, rising: usize, falling: usize, wanted: f64) -> f64 {
        let (up, down) = (self.members[rising], self.members[falling]);
        let (headroom, legroom) =
            (up.variable.highest() - up.variable.value, down.variable.value - down.variable.lowest());
        let mut step = wanted.min(headroom).min(legroom);
        if self.coupling == Coupling::Ordered && up.cut < down.cut {
            step = self.pressures[up.cut..down.cut].iter().copied().fold(step, f64::min);
            self.pressures[up.cut..down.cut].iter_mut().for_each(|pressure| *pressure -= step);
        } else if self.coupling == Coupling::Ordered {
            self.pressures[down.cut..up.cut].iter_mut().for_each(|pressure| *pressure += step);
        }
        // Landing exactly on a bound, even from a rounding error away, keeps false free variables out.
        let lands = |room: f64| room <= step * (1.0 + 1e-12);
        self.members[rising].variable.value =
            if lands(headroom) { up.variable.highest() } else { up.variable.value + step };
        self.members[falling].variable.value =
            if lands(legroom) { down.variable.lowest() } else { down.variable.value - step };
        step
    }
}

impl Pulls {
    #[inline(always)]
    fn set(&mut self, slot: usize, variable: &Variable, pull: f32) {
        self.rising[slot] = if variable.can_rise() { pull } else { f32::NEG_INFINITY };
        self.falling[slot] = if variable.can_fall() { pull } else { f32::INFINITY };
    }

    /// Applies a step along two rows of the Hessian, and finds each segment's floor and ceiling.
    #[inline(always)]
    fn shift(&mut self, segments: &mut [Segment], step: f32, row_i: &[f32], row_j: &[f32], fused: bool) {
        for segment in segments {
            let slots = segment.slots.clone();
            let pulls = self.rising[slots.clone()]
                .as_chunks_mut::<LANES>()
                .0
                .iter_mut()
                .zip(self.falling[slots.clone()].as_chunks_mut::<LANES>().0);
            let rows = row_i[slots.clone()].as_chunks::<LANES>().0.iter().zip(row_j[slots].as_chunks::<LANES>().0);
            let (mut floors, mut ceilings) = ([f32::NEG_INFINITY; LANES], [f32::INFINITY; LANES]);
            for ((rising, falling), (row_i, row_j)) in pulls.zip(rows) {
                let (mut up, mut down, row_i, row_j) = (*rising, *falling, *row_i, *row_j);
                for lane in 0..LANES {
                    let change = row_j[lane] - row_i[lane];
                    up[lane] = step.times_plus(change, up[lane], fused);
                    down[lane] = step.times_plus(change, down[lane], fused);
                    floors[lane] = higher(floors[lane], up[lane]);
                    ceilings[lane] = lower(ceilings[lane], down[lane]);
                }
                (*rising, *falling) = (up, down);
            }
            (segment.floor, segment.ceiling) = (across(floors, higher), across(ceilings, lower));
        }
    }
}

/// A block has fewer slots than this, so that a slot fits the low bits of a key.
const SLOT_BITS: i32 = (1 << 15) - 1;

/// A key that rises with violation² / curvature, with the best slot in its low bits.
///
/// The bits of a positive float are nearly its logarithm, so the key needs no division, and one integer
/// maximum finds both the value and its place. An error of a few percent only picks an almost equal partner.
#[inline(always)]
fn best_partner(
    pull: f32,
    own_diagonal: f32,
    [falling, diagonal, row]: [&[f32]; 3],
    first_slot: usize,
    fused: bool,
) -> i32 {
    let mut best = i32::MIN;
    for (at, ((&other_pull, &diagonal), &cross)) in falling.iter().zip(diagonal).zip(row).enumerate() {
        let violation = higher(pull - other_pull, 0.0);
        let curvature = higher(cross.times_plus(-2.0, own_diagonal + diagonal, fused), FLAT);
        let gain = (violation.to_bits() as i32).wrapping_sub((curvature.to_bits() >> 1) as i32);
        best = best.max(gain & !SLOT_BITS | (first_slot as i32).wrapping_add(at as i32));
    }
    best
}

/// The first place of `wanted` among whole chunks of `values`.
#[inline(always)]
fn position(values: &[f32], wanted: f32) -> usize {
    for (at, chunk) in values.as_chunks::<LANES>().0.iter().enumerate() {
        if chunk.iter().fold(false, |found, &value| found | (value == wanted)) {
            return at * LANES + chunk.iter().position(|&value| value == wanted).unwrap_or(0);
        }
    }
    0
}

/// Unlike `f32::max`, this is a single instruction.
#[inline(always)]
fn higher(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn lower(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn across(lanes: [f32; LANES], pick: impl Fn(f32, f32) -> f32) -> f32 {
    let eight: [f32; 8] = std::array::from_fn(|lane| pick(lanes[lane], lanes[lane + 8]));
    let four: [f32; 4] = std::array::from_fn(|lane| pick(eight[lane], eight[lane + 4]));
    pick(pick(four[0], four[2]), pick(four[1], four[3]))
}
