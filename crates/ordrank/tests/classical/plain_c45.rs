//! C4.5 as the book has it: for two classes, on a list of examples that it copies freely, with k as the last column.

use crate::{CATEGORY, Copied};

const K: usize = 4;
const MIN_CASES: f64 = 2.0;

#[derive(Clone, Default)]
pub struct Plain {
    examples: Vec<Copied>,
    column: usize,
    /// One threshold, or the levels.
    pivots: Vec<f64>,
    branches: Vec<Plain>,
}

fn value(example: &Copied, column: usize) -> f64 {
    if column == K { example.k as f64 } else { example.x[column] }
}

fn weight<'a>(examples: impl IntoIterator<Item = &'a Copied>) -> f64 {
    examples.into_iter().map(|example| example.weight).sum()
}

fn classes(examples: &[Copied]) -> [f64; 2] {
    [1.0, -1.0].map(|z| weight(examples.iter().filter(|example| example.z == z)))
}

fn errors(examples: &[Copied]) -> f64 {
    classes(examples).into_iter().fold(f64::MAX, f64::min)
}

fn entropy(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights.iter().filter(|&&weight| weight > 1e-12).map(|weight| -weight / total * (weight / total).log2()).sum()
}

/// The upper limit on a leaf's errors at the confidence 0.25.
fn estimate(n: f64, errors: f64) -> f64 {
    const Z: f64 = 0.674_489_750_196_081_7;
    let (flawless, rate) = (n * (1.0 - 0.25_f64.powf(1.0 / n)), (errors + 0.5) / n);
    match errors {
        _ if errors < 1.0 => flawless + errors * (estimate(n, 1.0).max(1.0) - flawless),
        _ if rate >= 1.0 => n,
        _ => {
            n * (rate + Z * Z / (2.0 * n) + Z * (rate * (1.0 - rate) / n + (Z / (2.0 * n)).powi(2)).sqrt())
                / (1.0 + Z * Z / n)
        }
    }
}

impl Plain {
    fn branch(&self, example: &Copied) -> Option<usize> {
        let value = Some(value(example, self.column)).filter(|value| !value.is_nan())?;
        match self.column {
            CATEGORY => self.pivots.iter().position(|&level| level == value),
            _ => Some(usize::from(value > self.pivots[0])),
        }
    }

    fn known_parts(&self, examples: &[Copied]) -> Vec<Vec<Copied>> {
        let count = if self.column == CATEGORY { self.pivots.len() } else { 2 };
        (0..count).map(|at| examples.iter().filter(|e| self.branch(e) == Some(at)).cloned().collect()).collect()
    }

    fn parts(&self, examples: &[Copied]) -> Vec<Vec<Copied>> {
        let mut parts = self.known_parts(examples);
        let known = weight(parts.iter().flatten());
        for part in &mut parts {
            let share = weight(&*part) / known;
            let missing = examples.iter().filter(|example| self.branch(example).is_none());
            part.extend(missing.map(|example| Copied { weight: example.weight * share, ..example.clone() }));
        }
        parts
    }

    /// The best test of a column, with its gain and its gain ratio.
    fn best_of(examples: &[Copied], column: usize) -> Option<(Self, f64, f64)> {
        let known: Vec<Copied> = examples.iter().filter(|e| !value(e, column).is_nan()).cloned().collect();
        let mut values: Vec<f64> = known.iter().map(|example| value(example, column)).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let (tests, least): (Vec<Vec<f64>>, _) = match column {
            CATEGORY => (vec![values], MIN_CASES),
            _ => (
                values.windows(2).map(|pair| vec![(pair[0] + pair[1]) / 2.0]).collect(),
                (weight(&known) / 20.0).clamp(MIN_CASES, 25.0),
            ),
        };
        let total = weight(examples);
        let judge = |pivots: Vec<f64>| {
            let test = Self { column, pivots, ..Self::default() };
            let parts = test.known_parts(&known);
            parts.iter().filter(|part| weight(*part) >= least - 1e-6).nth(1)?;
            let after: f64 = parts.iter().map(|part| weight(part) * entropy(&classes(part))).sum();
            let sizes: Vec<f64> = parts.iter().map(weight).chain([total - weight(&known)]).collect();
            Some((test, (weight(&known) * entropy(&classes(&known)) - after) / total, entropy(&sizes)))
        };
        let allowed: Vec<_> = tests.into_iter().filter_map(judge).collect();
        let penalty = (allowed.len() as f64).log2() / total;
        let (test, gain, split) = allowed.into_iter().reduce(|a, b| if b.1 > a.1 + 1e-9 { b } else { a })?;
        (column == CATEGORY || gain - penalty > 1e-9).then_some((test, gain - penalty, (gain - penalty) / split))
    }

    pub fn grow(examples: Vec<Copied>) -> Self {
        let tests: Vec<_> = (0..=K).filter_map(|column| Self::best_of(&examples, column)).collect();
        let average = tests.iter().map(|test| test.1).sum::<f64>() / tests.len() as f64;
        let eligible = tests.into_iter().filter(|test| test.1 >= average - 1e-3 && test.2 > 1e-9);
        if let Some((mut tree, ..)) = eligible.reduce(|a, b| if b.2 > a.2 + 1e-9 { b } else { a }) {
            tree.branches = tree.parts(&examples).into_iter().map(Self::grow).collect();
            if tree.over_leaves(&examples, errors) < errors(&examples) - 1e-3 {
                return Self { examples, ..tree };
            }
        }
        Self { examples, ..Self::default() }
    }

    /// Sends `examples` down the tree, and sums a function of those at each leaf.
    fn over_leaves(&self, examples: &[Copied], of_leaf: fn(&[Copied]) -> f64) -> f64 {
        if self.branches.is_empty() {
            return of_leaf(examples);
        }
        self.branches.iter().zip(self.parts(examples)).map(|(branch, part)| branch.over_leaves(&part, of_leaf)).sum()
    }

    /// Counts in `raised` how often a branch takes the place of its parent.
    pub fn pruned(mut self, examples: Vec<Copied>, raised: &mut usize) -> Self {
        if self.branches.is_empty() {
            return Self { examples, ..self };
        }
        let parts = self.parts(&examples);
        self.branches =
            self.branches.into_iter().zip(parts).map(|(branch, part)| branch.pruned(part, raised)).collect();
        let heavier = |a, b| if Self::weight(b) > Self::weight(a) + 1e-6 { b } else { a };
        let largest = self.branches.iter().reduce(heavier).unwrap();
        let [as_leaf, as_largest, as_is] = [&Self::default(), largest, &self]
            .map(|tree| tree.over_leaves(&examples, |leaf| estimate(weight(leaf), errors(leaf))));
        if as_leaf <= as_is + 0.1 && as_leaf <= as_largest + 0.1 {
            Self { examples, ..Self::default() }
        } else if as_largest <= as_is + 0.1 {
            *raised += 1;
            largest.clone().pruned(examples, raised)
        } else {
            Self { examples, ..self }
        }
    }

    fn weight(&self) -> f64 {
        weight(&self.examples)
    }

    /// P(yes), by Laplace's rule at the leaves.
    pub fn probability(&self, example: &Copied) -> f64 {
        if self.branches.is_empty() {
            return (classes(&self.examples)[0] + 1.0) / (self.weight() + 2.0);
        }
        match self.branch(example) {
            Some(at) => self.branches[at].probability(example),
            None => self.branches.iter().map(|b| b.weight() / self.weight() * b.probability(example)).sum(),
        }
    }
}
