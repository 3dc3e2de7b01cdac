//! TreeSHAP: exact Shapley values of trees, where an unknown column splits a row as it split the training weight.
//!
//! Let a path pass the share o of the row and the share z of the training weight through its tests on a column.
//! The column's value from the path's leaf v is v (o − z) ∫₀¹ Π (zᵢ + t (oᵢ − zᵢ)) dt, over the path's other columns.
//! The integrand is a polynomial, so Gauss's quadrature is exact, and one pass down and one up serve all leaves.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Method, mean_margins};
use crate::model::Model;
use crate::model::trees::{Edge, Node, Trees};
use crate::{Context, Features, Result, Row};

/// Enough for paths of twice as many distinct columns, and within rounding for longer ones.
const MOST_POINTS: usize = 32;

struct Step {
    parent: usize,
    column: Option<usize>,
    /// The nearest node above that is reached by the same column; the root if there is none.
    earlier: usize,
    /// z, over the whole path so far.
    training_share: f64,
    /// The leaf's value times its share of the cuts.
    value: f64,
}

pub(super) struct TreeShap<'a> {
    trees: &'a dyn Trees,
    model: &'a dyn Model,
    cuts: usize,
    /// Each tree's steps, and the number of points that it needs.
    plans: Vec<(Vec<Step>, usize)>,
    /// The columns that any tree tests.
    tested: BTreeSet<usize>,
    /// The points and weights of the quadrature of each size.
    rules: Vec<Vec<(f64, f64)>>,
    baseline: f64,
}

impl<'a> TreeShap<'a> {
    pub(super) fn new(trees: &'a dyn Trees, model: &'a dyn Model, cuts: usize) -> Self {
        let mut baseline = trees.constant();
        let plan = |tree: usize| {
            let mut steps: Vec<Step> = Vec::new();
            // For each node: its cuts, its share of the training weight, and the distinct columns on its path.
            let mut paths: Vec<(Range<usize>, f64, usize)> = Vec::new();
            for Node { parent, edge, value } in trees.nodes(tree) {
                let (mut reach, mut weight, mut columns) = paths.get(parent).cloned().unwrap_or((0..cuts, 1.0, 0));
                let mut step = Step { parent, column: None, earlier: 0, training_share: 1.0, value };
                match edge {
                    Edge::Cuts(only) => reach = reach.start.max(only.start)..reach.end.min(only.end),
                    Edge::Column { column, training_share } => {
                        let mut above = std::iter::successors(Some(parent), |&at| (at > 0).then(|| steps[at].parent));
                        step.earlier = above.find(|&at| steps[at].column == Some(column)).unwrap_or(0);
                        (step.column, step.training_share) =
                            (Some(column), steps[step.earlier].training_share * training_share);
                        (weight, columns) = (weight * training_share, columns + usize::from(step.earlier == 0));
                    }
                }
                step.value *= reach.len() as f64 / cuts as f64;
                baseline += weight * step.value;
                steps.push(step);
                paths.push((reach, weight, columns));
            }
            (steps, paths.iter().map(|path| path.2.div_ceil(2)).max().unwrap_or(0).min(MOST_POINTS))
        };
        let plans: Vec<_> = (0..trees.count()).map(plan).collect();
        let tested = plans.iter().flat_map(|(steps, _)| steps).filter_map(|step| step.column).collect();
        Self { trees, model, cuts, plans, tested, rules: (0..=MOST_POINTS).map(gauss_legendre).collect(), baseline }
    }

    fn add_tree(&self, tree: usize, row: Row<'_>, scratch: &mut Vec<f64>, effects: &mut [f64]) {
        let (steps, points) = (&self.plans[tree].0, self.plans[tree].1);
        let rule = &self.rules[points];
        scratch.clear();
        scratch.resize(steps.len() * (1 + 2 * points), 1.0);
        let (row_shares, rest) = scratch.split_at_mut(steps.len());
        let (products, inverses) = rest.split_at_mut(steps.len() * points);
        self.trees.follow(tree, row, row_shares);
        row_shares[0] = 1.0;

        for (at, step) in steps.iter().enumerate().skip(1) {
            row_shares[at] = if step.column.is_some() { row_shares[at] * row_shares[step.earlier] } else { 1.0 };
            for (q, &(t, _)) in rule.iter().enumerate() {
                let factor = step.training_share + t * (row_shares[at] - step.training_share);
                products[at * points + q] =
                    products[step.parent * points + q] * inverses[step.earlier * points + q] * factor;
                inverses[at * points + q] = if factor > 1e-200 { factor.recip() } else { 0.0 };
            }
        }
        for (step, products) in steps.iter().zip(products.chunks_exact_mut(points)) {
            products.iter_mut().for_each(|product| *product *= step.value);
        }
        // A test takes over, for the leaves below it, from the earlier one on the same column.
        for (at, step) in steps.iter().enumerate().skip(1).rev() {
            let [own, earlier] = [at, step.earlier].map(|node| row_shares[node] - steps[node].training_share);
            let mut effect = 0.0;
            for (q, &(_, weight)) in rule.iter().enumerate() {
                let below = products[at * points + q];
                effect +=
                    weight * below * (own * inverses[at * points + q] - earlier * inverses[step.earlier * points + q]);
                products[step.parent * points + q] += below;
            }
            step.column.inspect(|&column| effects[column] += effect);
        }
    }
}

impl Method for TreeShap<'_> {
    fn baseline(&self) -> f64 {
        self.baseline
    }

    fn effects(&self, x: Features<'_>, out: &mut [f64], cx: &Context) -> Result<()> {
        let mut scratch = Vec::new();
        for tree in (0..self.plans.len()).filter(|&tree| self.plans[tree].1 > 0) {
            cx.check()?;
            out.chunks_mut(x.width())
                .enumerate()
                .for_each(|(row, effects)| self.add_tree(tree, x.row(row), &mut scratch, effects));
        }
        // C4.5 mixes the leaves of a row with missing values before it takes log-odds, and what that changes is theirs.
        for (row, effects) in out.chunks_mut(x.width()).enumerate() {
            let is_missing = |&(column, value): &(usize, f64)| value.is_nan() && self.tested.contains(&column);
            let missing: Vec<usize> = x.row(row).entries().filter(is_missing).map(|(column, _)| column).collect();
            if !missing.is_empty() {
                let rest = mean_margins(self.model, x.slice(row..row + 1), self.cuts)?[0]
                    - self.baseline
                    - effects.iter().sum::<f64>();
                missing.iter().for_each(|&column| effects[column] += rest / missing.len() as f64);
            }
        }
        Ok(())
    }
}

/// The points and weights that integrate over [0, 1], exactly up to degree 2n − 1.
fn gauss_legendre(n: usize) -> Vec<(f64, f64)> {
    let legendre = |x: f64| {
        let next =
            |(value, before): (f64, f64), k: f64| (((2.0 * k + 1.0) * x * value - k * before) / (k + 1.0), value);
        let (value, before) = (0..n).map(|k| k as f64).fold((1.0, 0.0), next);
        (value, n as f64 * (x * value - before) / (x * x - 1.0))
    };
    let point = |i: usize| {
        let guess = (std::f64::consts::PI * (i as f64 + 0.75) / (n as f64 + 0.5)).cos();
        let root = (0..6).fold(guess, |x, _| x - legendre(x).0 / legendre(x).1);
        (root.midpoint(1.0), 1.0 / ((1.0 - root * root) * legendre(root).1.powi(2)))
    };
    (0..n).map(point).collect()
}
