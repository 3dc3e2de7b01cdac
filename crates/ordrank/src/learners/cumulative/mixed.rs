//! The random intercept: each subject's rows share σu, with a standard normal u, which is integrated out by adaptive
//! Gauss–Hermite quadrature. σ is the last parameter, and its sign is free.

use super::density::Densities;
use super::design::in_parts;
use super::lanes::Lane;
use super::layout::Layout;
use super::likelihood::{Expansion, Likelihood};
use super::newton::{Ending, Fit, SINGULAR, line_search};
use crate::Result;
use crate::numeric::envelope::Envelope;
use crate::numeric::quadrature::gauss_hermite;
use crate::numeric::vectors::{add_scaled, dot};

/// A fit stands if the next rule would not move it.
const NODES: [usize; 4] = [15, 31, 63, 127];
const MOST_STEPS: usize = 30;
/// Beyond this, each subject all but always gives one answer.
const WIDEST: f64 = 50.0;

pub(super) struct Mixed<'a> {
    pub likelihood: Likelihood<'a>,
    /// The block and the slot of each subject's rows.
    pub subjects: Vec<Vec<[u32; 2]>>,
}

/// One evaluation.
struct Integral<'a> {
    mixed: &'a Mixed<'a>,
    layout: &'a Layout,
    sigma: f64,
    rule: &'a [[f64; 2]],
    /// For each block, at u = 0.
    bounds: Vec<[Lane; 2]>,
}

#[derive(Default)]
struct Scratch {
    upper: Vec<f64>,
    lower: Vec<f64>,
    at: Densities,
    touched: Vec<(usize, [f64; 2])>,
    /// For each parameter, its score at each node.
    scores: Vec<f64>,
}

impl Mixed<'_> {
    /// From the `params` of a layout, and a deviation.
    pub fn maximise(&self, layout: Layout, mut params: Vec<f64>) -> Result<Fit> {
        let (mut rule, mut finer) = (gauss_hermite(NODES[0]), NODES[1..].iter());
        let mut at = self.expand(&layout, &params, &rule)?;
        let ending = loop {
            let has_arrived = self.ascend(&layout, &mut params, &mut at, &rule)?;
            let Some(&nodes) = finer.next().filter(|_| params[layout.size()].abs() < WIDEST) else {
                break if has_arrived { Ending::Converged } else { Ending::Stalled };
            };
            rule = gauss_hermite(nodes);
            at = self.expand(&layout, &params, &rule)?;
            if has_arrived && newton_step(&at).1 < 1e-8 {
                break Ending::Converged;
            }
        };
        let cholesky = at.information.cholesky(SINGULAR);
        let ending = if cholesky.weak.is_empty() { ending } else { Ending::Stalled };
        Ok(Fit { layout, params, at, cholesky, ending })
    }

    /// Whether it reached the maximum under one rule.
    fn ascend(&self, layout: &Layout, params: &mut Vec<f64>, at: &mut Expansion, rule: &[[f64; 2]]) -> Result<bool> {
        for _ in 0..MOST_STEPS {
            let (step, decrement) = newton_step(at);
            if decrement < 1e-10 || params[layout.size()].abs() >= WIDEST || !decrement.is_finite() {
                return Ok(decrement < 1e-10);
            }
            // The nodes move with the parameters, and so does the rule's error, which the gradient does not see.
            let least = at.log_likelihood - if decrement < 1e-2 { 1e-2 } else { 0.0 };
            match line_search(params, &step, (least, 10), |next| self.expand(layout, next, rule))? {
                Some(next) if next.1.log_likelihood != at.log_likelihood || decrement < 1e-2 => (*params, *at) = next,
                _ => break,
            }
        }
        Ok(false)
    }

    fn integral<'i>(&'i self, layout: &'i Layout, params: &[f64], rule: &'i [[f64; 2]]) -> Integral<'i> {
        let bounds = self.likelihood.design.blocks.iter().map(|block| layout.bounds(params, block)).collect();
        Integral { mixed: self, layout, sigma: params[layout.size()], rule, bounds }
    }

    fn expand(&self, layout: &Layout, params: &[f64], rule: &[[f64; 2]]) -> Result<Expansion> {
        let integral = self.integral(layout, params, rule);
        let zeros = || (integral.zeros(), Scratch::default());
        let add = |(sum, scratch): &mut (Expansion, Scratch), rows: &Vec<[u32; 2]>| integral.add(rows, sum, scratch);
        let mut sum = integral.zeros();
        in_parts(&self.subjects, self.likelihood.design.cx, zeros, add)?.iter().for_each(|(part, _)| sum.add(part));
        Ok(sum)
    }

    /// The gradient of each subject's log likelihood.
    pub fn scores(&self, fit: &Fit) -> Result<Vec<Vec<f64>>> {
        let (rule, mut scratch) = (gauss_hermite(NODES[2]), Scratch::default());
        let integral = self.integral(&fit.layout, &fit.params, &rule);
        let mut sum = integral.zeros();
        let score = |rows: &Vec<[u32; 2]>| {
            integral.add(rows, &mut sum, &mut scratch);
            self.likelihood.design.cx.check()?;
            Ok(std::mem::replace(&mut sum.gradient, vec![0.0; fit.params.len()]))
        };
        self.subjects.iter().map(score).collect()
    }
}

/// The step and its decrement. Away from the maximum the likelihood need not be concave, and the step is then damped.
fn newton_step(at: &Expansion) -> (Vec<f64>, f64) {
    let solved = [0.0, 1e-3, 1e-2, 0.1, 1.0, 10.0, 1e3].into_iter().find_map(|damping| {
        let mut damped = at.information.clone();
        for row in 0..damped.size() {
            *damped.entry(row, row) += damping * (at.information.diagonal(row).abs() + 1.0);
        }
        Some(damped.cholesky(SINGULAR)).filter(|cholesky| cholesky.weak.is_empty())
    });
    let step = solved.map_or_else(|| vec![f64::NAN; at.gradient.len()], |cholesky| cholesky.solve(&at.gradient));
    let decrement = dot(&step, &at.gradient);
    (step, decrement)
}

impl Integral<'_> {
    fn zeros(&self) -> Expansion {
        let size = self.layout.size() + 1;
        Expansion::zeros(size, Envelope::zeros(vec![0; size]))
    }

    fn weight(&self, [block, slot]: [u32; 2]) -> f64 {
        self.mixed.likelihood.design.blocks[block as usize].weights[slot as usize]
    }

    /// Leaves in `scratch` each row's densities at each of `intercepts`.
    fn evaluate(&self, rows: &[[u32; 2]], intercepts: &[f64], Scratch { upper, lower, at, .. }: &mut Scratch) {
        for (side, shifted) in [&mut *upper, &mut *lower].into_iter().enumerate() {
            shifted.clear();
            for &[block, slot] in rows {
                let bound = self.bounds[block as usize][side][slot as usize];
                shifted.extend(intercepts.iter().map(|u| bound - self.sigma * u));
            }
        }
        at.evaluate(self.mixed.likelihood.link, upper, lower);
    }

    /// The likeliest u of a subject, and the deviation of the normal curve that bends as its posterior does there.
    fn mode(&self, rows: &[[u32; 2]], scratch: &mut Scratch) -> [f64; 2] {
        let mut expand = |u: f64| {
            self.evaluate(rows, &[u], scratch);
            let (at, mut sums) = (&scratch.at, [-0.5 * u * u, -u, 1.0]);
            for (row, weight) in rows.iter().map(|&place| self.weight(place)).enumerate() {
                let [upper, both, lower] = at.information(row);
                sums[0] += weight * at.log[row];
                sums[1] -= weight * self.sigma * (at.by_upper[row] + at.by_lower[row]);
                sums[2] += weight * self.sigma * self.sigma * (upper + 2.0 * both + lower).max(0.0);
            }
            sums
        };
        let (mut u, mut here, mut length) = (0.0, expand(0.0), 1.0);
        for _ in 0..100 {
            let step = length * here[1] / here[2];
            if !(1e-9..f64::MAX).contains(&(step * step * here[2])) {
                break;
            }
            match expand(u + step) {
                there if there[0] >= here[0] => (u, here, length) = (u + step, there, 1.0),
                _ => length *= 0.5,
            }
        }
        [u, here[2].sqrt().recip()]
    }

    /// Adds one subject. By Louis's formula, its information is the posterior mean of the information at a known u,
    /// less the posterior variance of the score.
    fn add(&self, rows: &[[u32; 2]], sum: &mut Expansion, scratch: &mut Scratch) {
        let ([centre, spread], nodes, last) = (self.mode(rows, scratch), self.rule.len(), self.layout.size());
        let intercepts: Vec<f64> = self.rule.iter().map(|[z, _]| centre + spread * z).collect();
        self.evaluate(rows, &intercepts, scratch);
        let Scratch { at, touched, scores, .. } = scratch;
        let prior = |([z, weight], u): (&[f64; 2], &f64)| weight.ln() + 0.5 * (z * z - u * u);
        let mut posterior: Vec<f64> = self.rule.iter().zip(&intercepts).map(prior).collect();
        rows.iter().zip(at.log.chunks(nodes)).for_each(|(&row, log)| add_scaled(&mut posterior, self.weight(row), log));
        let highest = posterior.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        posterior.iter_mut().for_each(|share| *share = (*share - highest).exp());
        let total: f64 = posterior.iter().sum();
        posterior.iter_mut().for_each(|share| *share /= total);
        sum.log_likelihood += highest + (total * spread).ln();

        let mut used = vec![last];
        scores.resize((last + 1) * nodes, 0.0);
        for (row, &[block, slot]) in rows.iter().enumerate() {
            let (weight, first) = (self.weight([block, slot]), row * nodes);
            // The means of the row's information, and of its sums over one bound times u, and over both times u².
            let ([mut upper, mut both, mut lower], [mut upper_u, mut lower_u, mut whole_uu]) = ([0.0; 3], [0.0; 3]);
            for (node, (&share, &u)) in posterior.iter().zip(&intercepts).enumerate() {
                if share < 1e-30 {
                    // Its derivatives may be vast, and mean nothing.
                    (at.by_upper[first + node], at.by_lower[first + node]) = (0.0, 0.0);
                    continue;
                }
                let [a, ab, b] = at.information(first + node).map(|entry| weight * share * entry);
                (upper, both, lower) = (upper + a, both + ab, lower + b);
                (upper_u, lower_u) = (upper_u + u * (a + ab), lower_u + u * (ab + b));
                whole_uu += u * u * (a + 2.0 * ab + b);
                scores[last * nodes + node] -= weight * u * (at.by_upper[first + node] + at.by_lower[first + node]);
            }
            *sum.information.entry(last, last) += whole_uu;
            self.layout.touched(&self.mixed.likelihood.design.blocks[block as usize], slot as usize, touched);
            let (by_upper, by_lower) = (&at.by_upper[first..][..nodes], &at.by_lower[first..][..nodes]);
            for (place, &(param, [high, low])) in touched.iter().enumerate() {
                for ((score, by_upper), by_lower) in scores[param * nodes..].iter_mut().zip(by_upper).zip(by_lower) {
                    *score += weight * (high * by_upper + low * by_lower);
                }
                *sum.information.entry(last, param) -= high * upper_u + low * lower_u;
                let (pull, run) =
                    ([upper * high + both * low, both * high + lower * low], sum.information.run_mut(param, 0));
                touched[..=place].iter().for_each(|&(other, [high, low])| run[other] += pull[0] * high + pull[1] * low);
            }
            used.extend(
                touched.iter().map(|entry| entry.0).filter(|&param| row == 0 || param < self.layout.first_shared()),
            );
        }
        used.sort_unstable();
        used.dedup();
        let roots: Vec<f64> = posterior.iter().map(|share| share.sqrt()).collect();
        for (place, &param) in used.iter().enumerate() {
            let own = &mut scores[param * nodes..][..nodes];
            let mean = dot(own, &posterior);
            own.iter_mut().zip(&roots).for_each(|(score, root)| *score = (*score - mean) * root);
            sum.gradient[param] += mean;
            let (of, run) = (|param: usize| &scores[param * nodes..][..nodes], sum.information.run_mut(param, 0));
            used[..=place].iter().for_each(|&other| run[other] -= dot(of(param), of(other)));
        }
        used.iter().for_each(|&param| scores[param * nodes..][..nodes].fill(0.0));
    }
}
