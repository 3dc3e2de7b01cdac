//! The cumulative link model, P(y ≤ k | x) = F(θₖ − xβ), by exact maximum likelihood. The cost has no part in the fit:
//! it enters where a rank is chosen from the probabilities.
//!
//! A [`Sample`] and its [`Terms`] make a [`Design`]; an [`Estimation`] fits it, and a [`Summary`] gives its table.

mod brant;
mod covariance;
mod density;
mod design;
mod diagnosis;
mod estimation;
mod formula;
mod hypotheses;
mod lanes;
mod layout;
mod likelihood;
mod marginal;
mod mixed;
mod model;
mod newton;
mod refits;
mod sample;
mod spline;
mod summary;
mod terms;

use serde_json::Value;

use self::design::Design;
use self::estimation::Estimation;
use self::formula::{Formula, in_parameter};
use self::layout::Layout;
use self::model::LinkModel;
use self::sample::Sample;
use self::summary::{Summary, check_subjects};
use self::terms::{Coding, Terms};
use crate::extended::Sampling;
use crate::model::{About, Algorithm, Fold, Frame, Model, NamedColumns, Trial, cross_fit_plainly};
use crate::numeric::link::Link;
use crate::params::{Domain, Parameter, Params};
use crate::table::Schema;
use crate::transform::Takes;
use crate::{Context, Error, Extended, Message, Result};

static ABOUT: About = About {
    name: "cumulative",
    class: "CumulativeLink",
    summary: "The cumulative link model (ordered logit or probit), with standard errors, odds ratios and tests.",
    input: "Numbers and categories, in up to 2,000 terms; millions of rows. It leaves out rows with a missing value.",
    parameters: &[
        Parameter::new(
            "link",
            Domain::Choice(&Link::NAMES),
            "logit",
            "The F of P(y ≤ k) = F(θₖ − xβ): logistic, normal, 1 − exp(−eˣ) or exp(−e⁻ˣ).",
        ),
        Parameter::new(
            "reference",
            Domain::List,
            "",
            "`COL:LEVEL` for each category whose other levels are compared with that one, and not with the first.",
        ),
        Parameter::new(
            "interactions",
            Domain::List,
            "",
            "`A:B` for each product of columns. One of three or more brings the smaller ones within it.",
        ),
        Parameter::new(
            "splines",
            Domain::List,
            "",
            "`COL` or `COL:DF` for each number that enters as a natural cubic spline, by default with 3 degrees of freedom.",
        ),
        Parameter::new(
            "nonparallel",
            Domain::List,
            "",
            "The columns and interactions that get a slope at each cut, or `all`: the partial proportional odds model.",
        ),
        Parameter::new(
            "random_intercept",
            Domain::Groups,
            "",
            "The column of those who were measured repeatedly. Each gets a normal intercept, and stays in one fold.",
        ),
    ],
};

pub(super) enum Cumulative {
    WithTable,
    /// It only predicts, and so forgives what its rows cannot estimate.
    OfFold,
}

impl Algorithm for Cumulative {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, examples: &Extended<'_>, params: &Params, cx: &Context) -> Result<Box<dyn Model>> {
        let (plain, is_fold) = (Sampling::default(), matches!(self, Self::OfFold));
        let (mut formula, link) = (Formula::read(params, examples.features().schema())?, link_of(params));
        let sample = Sample::new(examples, examples.sampling().unwrap_or(&plain), is_fold)?;
        if sample.sampling.subjects.is_some() && sample.sampling.weights.is_some() {
            let problem = Message::new(
                "a mixed model has no likelihood under sampling weights. If they are counts, give them as ",
            );
            let problem = problem.setting("count").text("; or else use ").setting("groups");
            return Err(Error::input(problem.text(" in place of ").setting("random_intercept")));
        }
        let mut terms = Terms::fit(&sample, &formula)?;
        if !is_fold {
            check_subjects(&sample)?;
            check_references(&terms, &formula, sample.x.schema())?;
        }
        let design = Design::new(&sample, &terms, examples.cuts() + 1, cx)?;
        terms.set_means(&design.means);
        let scale = (&sample.ranks[..], examples.cuts());
        if sample.ranks.len() < 2 {
            let nothing = Layout { edges: Vec::new(), free: vec![0], shared: Vec::new() };
            return Ok(Box::new(LinkModel::new(link, terms, (&nothing, &[]), scale, None)));
        }
        let mut estimation = Estimation::new(&sample, &terms, &design, &formula, link)?;
        if is_fold && estimation.has_run_off() {
            formula.nonparallel.clear();
            estimation = Estimation::new(&sample, &terms, &design, &formula, link)?;
        }
        let summary = |scale| Summary { sample: &sample, terms: &terms, estimation: &estimation, scale }.inference(cx);
        let inference = sample.sampling.scale.filter(|_| !is_fold).map(summary).transpose()?;
        let fit = estimation.fit();
        Ok(Box::new(LinkModel::new(link, terms, (&fit.layout, &fit.params), scale, inference)))
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        let trials = cross_fit_plainly(&Self::OfFold, examples, folds, candidates, cx)?;
        Ok(trials.into_iter().map(|trial| Trial::refitting(self, examples, trial.params, trial.margins)).collect())
    }

    fn takes(&self) -> Takes {
        Takes::Columns
    }

    fn needs_bounds(&self) -> bool {
        false
    }

    fn link(&self, params: &Params) -> Option<Link> {
        Some(link_of(params))
    }

    fn named_columns(&self, params: &Params, schema: &Schema) -> Result<Option<NamedColumns>> {
        let terms = Formula::read(params, schema)?.columns();
        let subjects = params.list("random_intercept").first().map(|name| schema.find(name)).transpose();
        let subjects = subjects.map_err(|error| in_parameter("random_intercept", &error))?;
        if let Some(column) = subjects.filter(|column| terms.contains(column)) {
            let problem = format!("{:?} cannot be a term of the model too", schema.name(column));
            return Err(in_parameter("random_intercept", &Error::input(problem)));
        }
        Ok(Some(NamedColumns { terms, subjects }))
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(LinkModel::load(saved, frame)?))
    }
}

fn link_of(params: &Params) -> Link {
    Link::ALL.into_iter().find(|link| link.name() == params.text("link")).unwrap_or(Link::Logit)
}

fn check_references(terms: &Terms, formula: &Formula, schema: &Schema) -> Result<()> {
    let lacks = |&&(column, level): &&(usize, f64)| {
        let mut own = terms.variables.iter().filter(|variable| variable.column == column);
        own.any(|variable| matches!(&variable.coding, Coding::Levels(values) if !values.contains(&level)))
    };
    formula.references.iter().find(lacks).map_or(Ok(()), |&(column, _)| {
        let problem = format!("no complete row has that level of {:?}; choose another", schema.name(column));
        Err(in_parameter("reference", &Error::input(problem)))
    })
}
