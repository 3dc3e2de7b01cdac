//! Fits each cut's logistic curve to a sample of the held-out rows.

use std::array::from_fn;

use multiversion::multiversion;

use super::{Curve, FARTHEST, HeldOut, TERMS};
use crate::context::side_by_side;
use crate::numeric::questions::sigmoid_and_softplus;
use crate::numeric::vectors::mean;
use crate::numeric::{minimise, solve_positive_definite};

/// How firmly a cut's slopes are held to the slope that all cuts share, in units of the log-likelihood.
const SHRINKAGE: f64 = 4.0;
/// More questions than this make the curves no better.
const ENOUGH_QUESTIONS: usize = 400_000;
const LANES: usize = 8;

type Lanes = [f64; LANES];

pub(super) struct Case<'a> {
    pub margins: &'a [f64],
    pub rank: usize,
    pub weight: f64,
}

pub(super) struct Sample<'a> {
    pub cases: Vec<Case<'a>>,
    /// The same in lanes, in the `unit`: the mean margin, the rank and the weight; and for each cut the margin.
    blocks: Vec<[Lanes; 3]>,
    by_cut: Vec<Vec<Lanes>>,
    pub unit: f64,
    /// For each cut, what counts as no and as yes: a little off 0 and 1, so that separable margins give finite curves.
    goals: Vec<[f64; 2]>,
}

/// The loss of a curve, its gradient and its Hessian.
type Expansion = (f64, Curve, [Curve; TERMS]);

impl<'a> Sample<'a> {
    pub fn new(held_out: &HeldOut<'a>, cuts: usize, one_score: bool) -> Self {
        let rows = held_out.ranks.len();
        let kept = rows.min((ENOUGH_QUESTIONS / cuts).max(5000));
        let mean_weight = mean(held_out.frequencies);
        let case = |row: usize| {
            let margins = &held_out.margins[row * cuts..][..cuts];
            let (rank, weight) = (usize::from(held_out.ranks[row]), held_out.frequencies[row] / mean_weight);
            Case { margins, rank, weight }
        };
        let cases: Vec<Case<'_>> = crate::numeric::spread(kept, rows).map(case).collect();

        // The margins that decide a row are the two beside its rank; the others grow with K and say little.
        let beside = |case: &Case<'_>| {
            case.margins[case.rank.saturating_sub(1)].abs().max(case.margins[case.rank.min(cuts - 1)].abs())
        };
        let mut sizes: Vec<f64> = cases.iter().map(beside).filter(|&size| size > 1e-200).collect();
        sizes.sort_by(f64::total_cmp);
        let unit = sizes.get(sizes.len() / 2).copied().unwrap_or(1.0);
        let goal = |k: usize| {
            let above: f64 = cases.iter().filter(|case| case.rank > k).map(|case| case.weight).sum();
            let below = (cases.len() as f64 - above).max(0.0);
            [0.25 / (below + 0.5), (above + 0.25) / (above + 0.5)]
        };
        let goals = (0..cuts).map(goal).collect();
        let lanes = |own: &[Case<'_>], of: &dyn Fn(&Case<'_>) -> f64| from_fn(|lane| own.get(lane).map_or(0.0, of));
        let scaled = |margin: f64| (margin / unit).clamp(-FARTHEST, FARTHEST);
        let (mut blocks, mut by_cut) = (Vec::new(), vec![Vec::new(); cuts]);
        for own in cases.chunks(LANES) {
            blocks.push([
                lanes(own, &|case| if one_score { 0.0 } else { scaled(mean(case.margins)) }),
                lanes(own, &|case| case.rank as f64),
                lanes(own, &|case| case.weight),
            ]);
            by_cut.iter_mut().enumerate().for_each(|(k, all)| all.push(lanes(own, &|case| scaled(case.margins[k]))));
        }
        Self { cases, blocks, by_cut, unit, goals }
    }

    fn expand(&self, k: usize, curve: &Curve) -> Expansion {
        expand(&self.blocks, &self.by_cut[k], k as f64, self.goals[k], curve)
    }

    /// One slope for all cuts and an intercept for each, by Newton's method.
    pub fn shared_curves(&self) -> Vec<Curve> {
        const RIDGE: f64 = 1e-3;
        // The last unknown is the slope.
        let cuts = self.goals.len();
        let curve = |x: &[f64], k: usize| [x[k], x[cuts], x[cuts], 0.0];
        let fitted = minimise(vec![0.0; cuts + 1], cuts..cuts + 1, |x| {
            let parts: Vec<Expansion> = side_by_side(cuts, |k| self.expand(k, &curve(x, k)));
            let (mut slope_gradient, mut slope_hessian) = (RIDGE * x[cuts], RIDGE);
            let eliminate = |(_, g, h): &Expansion| {
                let (hessian, coupling) = (h[0][0] + RIDGE, h[0][1] + h[0][2]);
                slope_gradient += g[1] + g[2] - coupling * g[0] / hessian;
                slope_hessian += (h[1][1] + 2.0 * h[1][2] + h[2][2] - coupling * coupling / hessian).max(0.0);
                (g[0] / hessian, coupling / hessian)
            };
            let intercepts: Vec<(f64, f64)> = parts.iter().map(eliminate).collect();
            let slope_step = (slope_gradient / slope_hessian).min(x[cuts]);
            let steps =
                intercepts.iter().map(|(own, coupling)| own - coupling * slope_step).chain([slope_step]).collect();
            (parts.iter().map(|part| part.0).sum::<f64>() + 0.5 * RIDGE * x[cuts] * x[cuts], steps)
        });
        (0..cuts).map(|k| curve(&fitted, k)).collect()
    }

    /// The curve of one cut, with slopes that are not negative and are shrunk toward `prior`.
    pub fn own_curve(&self, k: usize, prior: &Curve) -> Curve {
        let slope_firmness = SHRINKAGE / (0.25 * prior[1]).max(0.25).powi(2);
        let firmness = [1e-3, slope_firmness, slope_firmness, 0.25 * slope_firmness];
        let fitted = minimise(prior.to_vec(), 1..TERMS, |x| {
            let (mut loss, mut gradient, mut hessian) = self.expand(k, &from_fn(|i| x[i]));
            for i in 0..TERMS {
                loss += 0.5 * firmness[i] * (x[i] - prior[i]).powi(2);
                gradient[i] += firmness[i] * (x[i] - prior[i]);
                // A slope that presses against zero stays there.
                hessian[i][i] += if i > 0 && x[i] <= 0.0 && gradient[i] > 0.0 { 1e30 } else { firmness[i] };
            }
            let solved = solve_positive_definite(hessian.as_flattened_mut(), &mut gradient);
            (loss, if solved { gradient.to_vec() } else { vec![0.0; TERMS] })
        });
        from_fn(|i| fitted[i])
    }
}

/// The loss of the curve of cut `k`, with its derivatives.
#[multiversion(targets("x86_64+avx2"))]
fn expand(blocks: &[[Lanes; 3]], margins: &[Lanes], k: f64, goals: [f64; 2], curve: &Curve) -> Expansion {
    let (mut loss, mut gradient, mut hessian) = ([0.0; LANES], [[0.0; LANES]; TERMS], [[[0.0; LANES]; TERMS]; TERMS]);
    for ([means, ranks, weights], margins) in blocks.iter().zip(margins) {
        let (mut inputs, [mut slopes, mut bends]) = ([[1.0; LANES], *margins, *margins, *means], [[0.0; LANES]; 2]);
        for lane in 0..LANES {
            let near = margins[lane].clamp(-1.0, 1.0);
            (inputs[1][lane], inputs[2][lane]) = (near, margins[lane] - near);
            let log_odds = curve[0] + curve[1] * near + curve[2] * inputs[2][lane] + curve[3] * means[lane];
            let ([yes, softplus], goal) =
                (sigmoid_and_softplus(log_odds), if ranks[lane] > k { goals[1] } else { goals[0] });
            loss[lane] += weights[lane] * (softplus - goal * log_odds);
            (slopes[lane], bends[lane]) = (weights[lane] * (yes - goal), weights[lane] * yes * (1.0 - yes));
        }
        for i in 0..TERMS {
            gradient[i] = from_fn(|lane| gradient[i][lane] + slopes[lane] * inputs[i][lane]);
            for j in 0..=i {
                hessian[i][j] = from_fn(|lane| hessian[i][j][lane] + bends[lane] * inputs[i][lane] * inputs[j][lane]);
            }
        }
    }
    let total = |lanes: Lanes| lanes.iter().sum();
    (total(loss), gradient.map(total), from_fn(|i| from_fn(|j| total(hessian[i.max(j)][i.min(j)]))))
}
