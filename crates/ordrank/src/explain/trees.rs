//! TreeSHAP: exact Shapley values of trees, where an unknown column splits a row as it split the training weight.
//!
//! Let a path pass the share o of the row and the share z of the training weight through its tests on a column.
//! The column's value from the path's leaf v is v (o − z) ∫₀¹ Π (zᵢ + t (oᵢ − zᵢ)) dt, over the path's other columns.
//! The integrand is a polynomial, so Gauss's quadrature is exact, and one pass down and one up serve all leaves.

use std::array::from_fn;
use std::collections::BTreeSet;
use std::ops::Range;

use multiversion::multiversion;

use super::{Method, mean_margins};
use crate::model::Model;
use crate::model::trees::{Edge, Node, Trees};
use crate::{Context, Features, Result, Row};

/// Enough for paths of twice as many distinct columns, and within rounding for longer ones.
const MOST_POINTS: usize = 32;
/// The rows that are explained together, one in each SIMD lane.
pub(super) const LANES: usize = 8;

type Lanes = [f64; LANES];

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
}

/// Adds one tree's effects on each of `rows`, which are at most [`LANES`].
#[multiversion(targets("x86_64+avx2"))]
fn add_tree(shap: &TreeShap<'_>, tree: usize, rows: &[Row<'_>], scratch: &mut Vec<Lanes>, effects: &mut [Lanes]) {
    let (steps, points) = (&shap.plans[tree].0, shap.plans[tree].1);
    let rule = &shap.rules[points];
    scratch.resize(scratch.len().max(steps.len() * (1 + 2 * points)), [1.0; LANES]);
    let (row_shares, rest) = scratch.split_at_mut(steps.len());
    let (products, inverses) = rest.split_at_mut(steps.len() * points);
    let mut followed = vec![1.0; steps.len()];
    for (lane, &row) in rows.iter().enumerate() {
        shap.trees.follow(tree, row, &mut followed);
        row_shares.iter_mut().zip(&followed).for_each(|(shares, &share)| shares[lane] = share);
    }
    row_shares.iter_mut().for_each(|shares| shares[rows.len()..].fill(0.0));
    row_shares[0] = [1.0; LANES];
    products[..points].fill([1.0; LANES]);
    inverses[..points].fill([1.0; LANES]);

    for (at, step) in steps.iter().enumerate().skip(1) {
        let (own, earlier) = (row_shares[at], row_shares[step.earlier]);
        let own: Lanes = if step.column.is_some() { from_fn(|lane| own[lane] * earlier[lane]) } else { [1.0; LANES] };
        row_shares[at] = own;
        for (q, &(t, _)) in rule.iter().enumerate() {
            let factors: Lanes = from_fn(|lane| step.training_share + t * (own[lane] - step.training_share));
            let (above, replaced) = (products[step.parent * points + q], inverses[step.earlier * points + q]);
            products[at * points + q] = from_fn(|lane| above[lane] * replaced[lane] * factors[lane]);
            inverses[at * points + q] = from_fn(|lane| if factors[lane] > 1e-200 { 1.0 / factors[lane] } else { 0.0 });
        }
    }
    for (step, products) in steps.iter().zip(products.chunks_exact_mut(points)) {
        products.as_flattened_mut().iter_mut().for_each(|product| *product *= step.value);
    }
    // A test takes over, for the leaves below it, from the earlier one on the same column.
    for (at, step) in steps.iter().enumerate().skip(1).rev() {
        let own: Lanes = from_fn(|lane| row_shares[at][lane] - step.training_share);
        let earlier: Lanes = from_fn(|lane| row_shares[step.earlier][lane] - steps[step.earlier].training_share);
        let mut effect = [0.0; LANES];
        for (q, &(_, weight)) in rule.iter().enumerate() {
            let (below, above) = (products[at * points + q], products[step.parent * points + q]);
            let (new, old) = (inverses[at * points + q], inverses[step.earlier * points + q]);
            effect = from_fn(|i| effect[i] + weight * below[i] * (own[i] * new[i] - earlier[i] * old[i]));
            products[step.parent * points + q] = from_fn(|lane| above[lane] + below[lane]);
        }
        if let Some(column) = step.column {
            effects[column] = from_fn(|lane| effects[column][lane] + effect[lane]);
        }
    }
}

impl Method for TreeShap<'_> {
    fn baseline(&self) -> Result<f64> {
        Ok(self.baseline)
    }

    fn effects(&self, x: Features<'_>, out: &mut [f64], cx: &Context) -> Result<()> {
        let rows = Vec::from_iter((0..x.rows()).map(|row| x.row(row)));
        let (mut scratch, mut by_column) = (Vec::new(), vec![[0.0; LANES]; x.width()]);
        for tree in (0..self.plans.len()).filter(|&tree| self.plans[tree].1 > 0) {
            cx.check()?;
            add_tree(self, tree, &rows, &mut scratch, &mut by_column);
        }
        for (lane, effects) in out.chunks_mut(x.width()).enumerate() {
            self.tested.iter().for_each(|&column| effects[column] = by_column[column][lane]);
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
