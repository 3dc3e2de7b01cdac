//! From examples and parameters to a kernel model: one fit, or a search along C on every fold.

use rayon::prelude::*;

use super::KernelLearner;
use super::dual::Coupling;
use super::function::Kernel;
use super::gram::{Fits, Gram};
use super::model::KernelModel;
use super::points::Points;
use super::solver::Solver;
use crate::model::{Fold, Trial, held_out_cost, margins_of};
use crate::numeric::thresholds::write_margins;
use crate::params::Params;
use crate::{Context, Encoder, Error, Extended, Message, Result};

/// Beyond these, training would take days or exhaust the memory.
const MOST_ROWS: usize = 500_000;
const MOST_QUESTIONS: usize = 50_000_000;
const MOST_DENSE_VALUES: usize = 1 << 29;

/// The training rows, encoded once for every fold and every C.
pub(super) struct Prepared<'a> {
    examples: Extended<'a>,
    encoder: Encoder,
    points: Points,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(examples: Extended<'a>, params: &Params) -> Result<Self> {
        let (rows, features) = (examples.rows(), examples.features());
        let too_large = |what: String| {
            let problem = Message::new(format!(
                "{what} are too many for a kernel learner, whose work grows with the square of the rows; use "
            ));
            Err(Error::input(problem.setting_to("learner", ["boost"]).text(" or ").setting_to("learner", ["logistic"])))
        };
        if rows > MOST_ROWS || rows * examples.cuts() > MOST_QUESTIONS {
            return too_large(format!("{rows} rows of {} ranks", examples.cuts() + 1));
        }
        let encoder = Encoder::fit(&examples, params.flag("standardize"));
        let sparse = Points::suits_sparse(&encoder, features);
        if !sparse && rows * encoder.width() > MOST_DENSE_VALUES {
            return too_large(format!("{rows} rows of {} columns", encoder.width()));
        }
        Ok(Self { examples, points: Points::encode(&encoder, features, sparse), encoder })
    }

    /// The gamma at which a typical pair of rows has a kernel of about e⁻², or a product of about 1.
    pub(super) fn natural_gamma(&self, params: &Params) -> f64 {
        let weights: Vec<f64> = (0..self.examples.rows()).map(|row| self.examples.weight(row)).collect();
        let spread = self.points.spread(&weights, params.text("kernel") == "laplacian");
        // Three digits, so that the value reads well and rounding in the sums cannot change it.
        if spread > 1e-30 { format!("{:.2e}", 1.0 / spread).parse().unwrap_or(1.0) } else { 1.0 }
    }

    /// It is one of so many `sharing` the cache.
    fn gram(&self, params: &Params, fits: Fits, sharing: usize) -> Result<Gram<'_>> {
        let gamma = || if params.is_set("gamma") { params.real("gamma") } else { self.natural_gamma(params) };
        let kernel = match params.text("kernel") {
            "perceptron" => Kernel::Perceptron,
            "stump" => Kernel::Stump,
            "gaussian" => Kernel::Gaussian { gamma: gamma() },
            "laplacian" => Kernel::Laplacian { gamma: gamma() },
            "polynomial" => {
                Kernel::Polynomial { gamma: gamma(), coef0: params.real("coef0"), degree: params.whole("degree") as u8 }
            }
            _ => Kernel::Linear,
        };
        Gram::new(kernel, &self.points, fits, params.whole("cache_mb").saturating_mul(1 << 20) / sharing)
    }

    pub(super) fn fit(&self, coupling: Coupling, params: &Params, cx: &Context) -> Result<KernelModel> {
        const STAGE: &str = "solving";
        let gram = self.gram(params, Fits::One, 1)?;
        let mut solver = Solver::new(&gram, coupling, &self.examples, 0..self.examples.rows() as u32);
        let converged = solver
            .solve(params.real("C"), params.real("tol"), cx, |done| cx.progress(STAGE, (100.0 * done) as u64, 100))?;
        cx.progress(STAGE, 100, 100);
        if !converged {
            cx.note(
                Message::new("the solver stopped short of its tolerance; lower ")
                    .setting("C")
                    .text(" or raise ")
                    .setting("tol"),
            );
        }
        let model = self.model(&gram, &solver);
        if model.thresholds.windows(2).any(|pair| pair[0] > pair[1] + params.real("tol")) {
            let crossed = Message::new(
                "the thresholds cross, so some ranks' answers are inconsistent; to keep them in order use ",
            );
            cx.note(crossed.setting_to("learner", ["svor"]));
        }
        Ok(model)
    }

    fn model(&self, gram: &Gram<'_>, solver: &Solver<'_>) -> KernelModel {
        let (rows, coefficients): (Vec<u32>, Vec<f64>) =
            (0..).zip(solver.coefficients()).filter(|&(_, beta)| beta != 0.0).unzip();
        let (support, norm) = (self.points.select(rows.into_iter()), solver.squared_norm().sqrt());
        KernelModel {
            kernel: gram.kernel,
            encoder: self.encoder.clone(),
            support,
            coefficients,
            thresholds: solver.thresholds(),
            norm,
        }
    }

    /// Where the rows of `part` lie among the training rows; `None` for rows of another table.
    fn rows_of(&self, part: &Extended<'_>) -> Option<Vec<u32>> {
        let (all, features) = (self.examples.features(), part.features());
        let mut rising = (0..all.rows()).map(|row| (all.table_row(row), row as u32));
        let place =
            |row: usize| rising.find(|&(table_row, _)| table_row == features.table_row(row)).map(|(_, place)| place);
        std::ptr::eq(part.targets(), self.examples.targets()).then(|| (0..part.rows()).map(place).collect())?
    }

    /// Tries `candidates`, which differ only in C, each from the solution before it. If C is unset, it
    /// climbs by half decades until the held-out cost has clearly turned.
    pub(super) fn search(
        &self,
        learner: &'a KernelLearner,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        let (first, climbing) = (&candidates[0], !candidates[0].is_set("C"));
        let mut candidates = if climbing { self.ladder(first)? } else { candidates.to_vec() };
        candidates.sort_by(|a, b| a.real("C").total_cmp(&b.real("C")));
        // Folds that have values of their own cannot share one kernel matrix.
        let own =
            folds.iter().map(|fold| fold.train.features()).filter(|x| !x.shares_table_with(self.examples.features()));
        let own: Vec<Self> = own.map(|x| Self::new(self.examples.with_values(x), first)).collect::<Result<_>>()?;
        let tables = if own.is_empty() { std::slice::from_ref(self) } else { &own };
        let grams: Vec<_> =
            tables.iter().map(|table| table.gram(first, Fits::Many, tables.len())).collect::<Result<_>>()?;
        let coupling = learner.coupling(&self.examples);
        let start = |(fold, gram): (&Fold<'_>, _)| {
            let rows = self.rows_of(&fold.train).expect("a fold trains on some of the training rows, in their order");
            (Solver::new(gram, coupling, &fold.train, rows.into_iter()), self.rows_of(&fold.held_out))
        };
        let mut solvers: Vec<_> = folds.iter().zip(grams.iter().cycle()).map(start).collect();

        let (mut trials, mut costs) = (Vec::new(), Vec::new());
        for params in candidates {
            let name = format!("trying C = {}", params.text("C"));
            let stage = cx.stage(&name, 100 * folds.len());
            let held_out_margins = |((solver, held_out), fold): (&mut (Solver<'_>, Option<Vec<u32>>), &Fold<'_>)| {
                let reported = std::cell::Cell::new(0);
                let report = |done: f64| {
                    let percent = (100.0 * done) as usize;
                    // The solver checks for cancellation itself.
                    drop(stage.advance(percent.saturating_sub(reported.replace(percent))));
                };
                solver.solve(params.real("C"), params.real("tol"), cx, report)?;
                report(1.0);
                let Some(rows) = held_out else {
                    return margins_of(
                        &self.model(&grams[0], solver),
                        fold.held_out.features(),
                        fold.held_out.cuts(),
                        cx,
                    );
                };
                let mut margins = vec![0.0; rows.len() * fold.held_out.cuts()];
                write_margins(rows.iter().map(|&row| solver.scores[row as usize]), &solver.thresholds(), &mut margins);
                Ok(margins)
            };
            let margins: Vec<Vec<f64>> =
                solvers.par_iter_mut().zip(folds).with_max_len(1).map(held_out_margins).collect::<Result<_>>()?;
            trials.push(Trial::refitting(learner, self.examples, params, margins.concat()));
            costs.push(held_out_cost(folds, &trials[costs.len()].margins));
            if climbing
                && (has_turned(&costs, self.examples.rows()) || !solvers.iter().any(|(solver, _)| solver.is_limited()))
            {
                break;
            }
        }
        Ok(trials)
    }

    /// The default values of C. Heavier questions need a smaller C for the same effect.
    fn ladder(&self, params: &Params) -> Result<Vec<Params>> {
        let powers = match params.text("kernel") {
            "gaussian" | "laplacian" => -1..3,
            "polynomial" => -2..2,
            "linear" => -3..1,
            _ => -2..2,
        };
        let unit = self.examples.mean_question_weight();
        let values = powers.flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power) / unit));
        values.map(|c| params.with("C", format!("{c:.1e}"))).collect()
    }
}

/// Whether the costs along the ladder have passed their least. Large values of C are the slowest to solve,
/// so with enough rows to trust the estimate, one rise is enough.
fn has_turned(costs: &[f64], rows: usize) -> bool {
    let patience = if rows < 2000 { 3 } else { 1 };
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    // At the foot of the ladder the model can be constant, and its cost then says nothing.
    let past_the_foot = costs.len() >= 3 && (least < costs[0] || costs.len() >= 5);
    past_the_foot && costs.iter().rev().take_while(|&&cost| cost > least).count() >= patience
}
