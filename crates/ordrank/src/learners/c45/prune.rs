//! Error-based pruning: from the leaves up, a subtree gives way to a leaf or to its largest branch if that is
//! estimated to err no more. The estimate is an upper confidence limit on the error rate of each leaf.

use super::cases::{Cases, Counts, Questions};
use super::grow::Subtree;
use super::model::Test;
use crate::{Context, Result};

/// The simpler tree wins unless it is estimated to make more errors by this much.
const SLACK: f64 = 0.1;

pub(super) fn prune(tree: &mut Subtree, questions: &Questions<'_>, confidence: f64, cx: &Context) -> Result<()> {
    Pruner { questions, confidence, deviations: normal_quantile_above(confidence), cx }.prune(tree, questions.all())
}

struct Pruner<'a> {
    questions: &'a Questions<'a>,
    confidence: f64,
    deviations: f64,
    cx: &'a Context,
}

impl Pruner<'_> {
    fn prune(&self, tree: &mut Subtree, cases: Cases) -> Result<()> {
        self.cx.check()?;
        tree.counts = self.questions.total(&cases);
        let as_leaf = self.estimate(tree.counts);
        tree.errors = as_leaf;
        let Some((test, mut branches)) = tree.split.take() else { return Ok(()) };
        let mut routes = self.questions.route(&cases, &test);
        routes.places = Vec::new();
        for (at, branch) in branches.iter_mut().enumerate() {
            self.prune(branch, routes.branch(at, self.questions, |_| ()))?;
        }
        let as_is: f64 = branches.iter().map(|branch| branch.errors).sum();

        let weight = |at: usize| branches[at].counts.total();
        let largest = (0..branches.len()).fold(0, |best, at| if weight(at) > weight(best) + 1e-6 { at } else { best });
        let raised = self.with_more(&branches[largest], &routes.beside(largest, self.questions));
        if as_leaf <= as_is.min(raised) + SLACK {
            Ok(())
        } else if raised <= as_is + SLACK {
            drop(routes);
            *tree = branches.swap_remove(largest);
            self.prune(tree, cases)
        } else {
            (tree.errors, tree.split) = (as_is, Some((test, branches)));
            Ok(())
        }
    }

    /// The estimated errors of a pruned tree if it also got `more`. Only the paths that they take are visited.
    fn with_more(&self, tree: &Subtree, more: &Cases) -> f64 {
        if more.parts.is_empty() {
            return tree.errors;
        }
        let Some((test, branches)) = &tree.split else {
            return self.estimate(tree.counts + self.questions.total(more));
        };
        let mut routes = self.questions.route(more, test);
        if !matches!(test, Test::Cut(_)) {
            routes.weights.iter_mut().zip(branches).for_each(|(weight, branch)| *weight += branch.counts.total());
        }
        let errors = |(at, branch)| self.with_more(branch, &routes.branch(at, self.questions, |_| ()));
        branches.iter().enumerate().map(errors).sum()
    }

    /// The errors that a leaf makes at most, at the confidence level.
    fn estimate(&self, counts: Counts) -> f64 {
        let (n, errors) = (counts.total(), counts.errors());
        if n <= 0.0 {
            0.0
        } else if errors >= 1.0 {
            self.wilson(n, errors)
        } else {
            // The binomial limit is exact for no errors, and a fraction of an error lies between that and one.
            let flawless = -n * (self.confidence.ln() / n).exp_m1();
            flawless + errors * (self.wilson(n, 1.0).max(1.0) - flawless)
        }
    }

    /// The upper end of Wilson's interval, corrected for continuity, times `n`.
    fn wilson(&self, n: f64, errors: f64) -> f64 {
        let (errors, z) = (errors + 0.5, self.deviations);
        if errors >= n {
            return n;
        }
        (errors + z * z / 2.0 + z * (errors * (1.0 - errors / n) + z * z / 4.0).sqrt()) / (1.0 + z * z / n)
    }
}

/// The point above which a standard normal variable lies with the probability `tail`, of a half at most.
fn normal_quantile_above(tail: f64) -> f64 {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = low.midpoint(high);
        if 0.5 * libm::erfc(middle / std::f64::consts::SQRT_2) > tail { [middle, high] } else { [low, middle] }
    };
    (0..60).fold([0.0, 10.0], halve)[0]
}
