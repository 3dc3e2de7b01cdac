//! The kernel learners, `svm` and `svor`. They differ only in how their thresholds are [tied](dual::Coupling).

mod dual;
mod function;
mod gram;
mod model;
mod panel;
mod points;
mod smo;
mod solver;
mod training;

use serde_json::Value;

use self::dual::Coupling;
use self::model::KernelModel;
use self::training::Prepared;
use crate::model::{About, Algorithm, Fold, Footprint, Frame, Model, Trial};
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Extended, Result};

const INPUT: &str = "Numbers, categories and missing values, dense or sparse. Best up to some 50,000 rows.";

const PARAMETERS: &[Parameter] = &[
    Parameter::new("C", Domain::Positive(f64::INFINITY), "1", "The inverse strength of regularisation, as in LIBSVM; inf is a hard margin.").tuned().in_weights(-1),
    Parameter::new(
        "kernel",
        Domain::Choice(&["perceptron", "stump", "gaussian", "laplacian", "polynomial", "linear"]),
        "perceptron",
        "The kernel. The perceptron and stump kernels have no width to tune.",
    ),
    Parameter::new(
        "gamma",
        Domain::Positive(1e30),
        "",
        "The factor inside the Gaussian, Laplacian and polynomial kernels. A plain fit takes one over the summed spread of the columns.",
    )
    .tuned(),
    Parameter::new("degree", Domain::Whole(1, 10), "3", "The degree of the polynomial kernel."),
    Parameter::new("coef0", Domain::Real(0.0, 1e6), "1", "The constant inside the polynomial kernel."),
    Parameter::new("standardize", Domain::Flag, "true", "Centre and scale the numeric columns. Turn it off for embeddings and word counts."),
    Parameter::new("tol", Domain::Real(1e-9, 1.0), "0.001", "The largest violation of the optimality conditions at which to stop."),
    Parameter::new("cache_mb", Domain::Whole(0, 1 << 24), "1024", "The memory for cached kernel rows, in MiB. It changes the speed, never the model."),
];

pub(super) enum KernelLearner {
    Svm,
    Svor,
}

impl KernelLearner {
    fn coupling(&self, examples: &Extended<'_>) -> Coupling {
        match self {
            Self::Svm => Coupling::Penalised(1.0),
            Self::Svor if examples.targets().is_convex() => Coupling::Free,
            Self::Svor => Coupling::Ordered,
        }
    }
}

impl Algorithm for KernelLearner {
    fn about(&self) -> &'static About {
        match self {
            Self::Svm => &About {
                name: "svm",
                class: "OrdinalSVM",
                summary: "Reduction-SVM: the standard support vector machine on the extended examples.",
                input: INPUT,
                parameters: PARAMETERS,
            },
            Self::Svor => &About {
                name: "svor",
                class: "SVOR",
                summary: "Support vector ordinal regression: a kernel score with ordered, unpenalised thresholds.",
                input: INPUT,
                parameters: PARAMETERS,
            },
        }
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        Ok(Box::new(Prepared::new(*examples, params)?.fit(self.coupling(examples), params, cx)?))
    }

    fn candidates(&self, examples: &Extended<'_>, params: &Params) -> Result<Vec<Params>> {
        let factors: &[f64] = match params.text("kernel") {
            "gaussian" | "laplacian" if !params.is_set("gamma") => &[0.1, 0.4, 1.6],
            "polynomial" if !params.is_set("gamma") => &[1.0],
            _ => return Ok(vec![params.clone()]),
        };
        let natural = Prepared::new(*examples, params)?.natural_gamma(params);
        factors.iter().map(|factor| params.with("gamma", format!("{:.2e}", factor * natural))).collect()
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        let (mut trials, mut waiting) = (Vec::new(), candidates.to_vec());
        while let Some(first) = waiting.first().cloned() {
            let alike = |params: &mut Params| {
                PARAMETERS.iter().all(|p| p.name == "C" || params.text(p.name) == first.text(p.name))
            };
            let along_c: Vec<Params> = waiting.extract_if(.., alike).collect();
            trials.extend(Prepared::new(examples, &first)?.search(self, folds, &along_c, cx)?);
        }
        Ok(trials)
    }

    fn footprint(&self, _: &Params) -> Footprint {
        Footprint { per_question: 50, ..Footprint::OF_WEIGHTS }
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(KernelModel::load(saved, frame)?))
    }
}
