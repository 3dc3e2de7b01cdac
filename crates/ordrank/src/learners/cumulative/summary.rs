//! From a fit to its [`Inference`], in the user's names and units.

use std::collections::BTreeMap;

use super::covariance::{Covariance, Errors};
use super::diagnosis::Diagnosis;
use super::estimation::Estimation;
use super::hypotheses::{Tester, of_random_intercept};
use super::layout::Layout;
use super::marginal::Marginal;
use super::newton::{Ending, Fit};
use super::sample::Sample;
use super::spline::quantiles;
use super::terms::{Coding, Terms, Variable};
use crate::inference::{Coefficient, Inference, Span, finite};
use crate::message::counted;
use crate::numeric::link::Link;
use crate::numeric::spread;
use crate::{Context, Error, Message, Result, Scale};

/// The rows from which the range of a plot is taken.
const GLANCE: usize = 2000;

pub(super) struct Summary<'a> {
    pub sample: &'a Sample<'a>,
    pub terms: &'a Terms,
    pub estimation: &'a Estimation<'a>,
    pub scale: &'a Scale,
}

impl Summary<'_> {
    pub fn inference(&self, cx: &Context) -> Result<Inference> {
        let &Self { sample, terms, estimation, scale } = self;
        let (fit, likelihood, sampling) = (estimation.fit(), estimation.likelihood, sample.sampling);
        let (mixed, link) = (estimation.mixed.as_ref().map(|(mixed, _)| mixed), likelihood.link);
        let inverse = fit.cholesky.inverse();
        let is_open = likelihood.undetermined(fit, &inverse);
        let (errors, covariance) = self.covariance(inverse)?;
        let groups = errors.groups().or(sampling.subjects.as_ref().map(|of| likelihood.design.members(&of.1).len()));

        let diagnosis = Diagnosis { sample, terms, estimation, scale, names: terms.names(sample.x.schema()) };
        let (mut problems, mut remarks) = (diagnosis.problems(&is_open, cx)?, diagnosis.remarks(&errors, cx));
        let unsupported = &diagnosis.unsupported(&errors, &mut problems, cx);
        // Without its random intercept, a fit is not that of the user's model.
        let is_whole = sampling.subjects.is_none() || mixed.is_some();
        let [coefficients, thresholds] =
            self.table(&diagnosis.names, &covariance, unsupported, |at| is_open[at] || !is_whole);

        let converged = fit.ending == Ending::Converged;
        let (mut tests, mut parallel, mut marginal_effects) = (Vec::new(), Vec::new(), Vec::new());
        if converged {
            let (schema, covariance) = (sample.x.schema(), &covariance);
            let tester = Tester { likelihood, mixed, fit, errors: &errors, covariance, terms, schema, unsupported };
            (tests, parallel) = (tester.of_columns()?, tester.of_parallel_slopes(&mut remarks)?);
            let gain = fit.at.log_likelihood - estimation.fixed.at.log_likelihood;
            let subjects = sampling.subjects.as_ref().filter(|_| errors.groups().is_none());
            tests.extend(subjects.map(|(name, _)| of_random_intercept(name, gain)));
            if tests.iter().chain(&parallel).any(|test| test.p.is_none()) {
                remarks.push("a test without figures has too few rows or groups for its degrees of freedom".to_owned());
            }
            marginal_effects = Marginal { sample, terms, likelihood, fit, covariance }.effects(scale, &mut remarks)?;
            for name in unsupported.iter().map(|&term| &diagnosis.names[term]) {
                marginal_effects
                    .iter_mut()
                    .filter(|effect| effect.term == *name)
                    .for_each(|effect| effect.stderr = None);
            }
        }
        let log_likelihood = finite(sample.unit * fit.at.log_likelihood).filter(|_| converged);
        let standard_errors = match errors {
            Errors::Model => "model",
            Errors::Sandwich => "sandwich",
            Errors::Clustered(_) => "clustered",
        };
        Ok(Inference {
            link: link.name().to_owned(),
            standard_errors: standard_errors.to_owned(),
            observations: sample.observations(),
            rows_with_missing: sample.incomplete.len(),
            groups,
            converged,
            log_likelihood,
            aic: log_likelihood.map(|log_likelihood| 2.0 * (fit.params.len() as f64 - log_likelihood)),
            random_sd: fit.params.get(fit.layout.size()).map(|sigma| sigma.abs()).filter(|_| converged),
            coefficients,
            thresholds,
            tests,
            parallel,
            marginal_effects,
            problems,
            remarks,
            spans: terms.variables.iter().map(|variable| self.span(variable)).collect(),
        })
    }

    /// The errors follow what the user declared, and nothing else.
    fn covariance(&self, inverse: Vec<f64>) -> Result<(Errors, Covariance)> {
        let (Estimation { likelihood, fixed, mixed, .. }, sampling) = (self.estimation, self.sample.sampling);
        let errors = match (sampling.groups, sampling.weights) {
            (Some((_, codes)), _) => Errors::Clustered(likelihood.design.members(codes)),
            (None, Some(_)) => Errors::Sandwich,
            (None, None) => Errors::Model,
        };
        if let (Some((name, _)), Some(1)) = (sampling.groups, errors.groups()) {
            let problem = format!("all rows share one value of {name:?}, which leaves no way to find errors; check ");
            return Err(Error::input(Message::new(problem).setting("groups")));
        }
        let Some((mixed, fit)) = mixed else {
            return Covariance::of_fixed(*likelihood, fixed, inverse, &errors).map(|covariance| (errors, covariance));
        };
        // Groups that are just the subjects say nothing that the random intercept does not.
        let Some((_, codes)) = sampling.groups.filter(|_| errors.groups() != Some(mixed.subjects.len())) else {
            return Ok((Errors::Model, Covariance::new(inverse)));
        };
        let mut nested = BTreeMap::<u32, Vec<usize>>::new();
        for (subject, rows) in mixed.subjects.iter().enumerate() {
            let case = &likelihood.design.blocks[rows[0][0] as usize].cases[rows[0][1] as usize];
            nested.entry(codes[case.origin as usize]).or_default().push(subject);
        }
        Ok((errors, Covariance::of_nested(mixed, fit, &inverse, &Vec::from_iter(nested.into_values()))?))
    }

    /// The slopes and the thresholds.
    fn table(
        &self,
        names: &[String],
        covariance: &Covariance,
        unsupported: &[usize],
        is_open: impl Fn(usize) -> bool,
    ) -> [Vec<Coefficient>; 2] {
        let (Fit { layout, params, .. }, labels) = (self.estimation.fit(), self.scale.labels());
        let cut_name =
            |cut: usize| format!("{} | {}", labels[self.sample.ranks[cut]], labels[self.sample.ranks[cut + 1]]);
        let line = |name: String, sum: &[(usize, f64)], unit: f64| match sum.iter().any(|&(at, _)| is_open(at)) {
            true => Coefficient::withheld(name),
            false => {
                let estimate: f64 = sum.iter().map(|&(at, factor)| factor * params[at]).sum();
                Coefficient::new(name, unit * estimate, unit * covariance.stderr(sum))
            }
        };
        let mut slopes = Vec::new();
        for (term, name) in names.iter().enumerate().skip(1) {
            let (is_free, unit) = (layout.free.contains(&term), self.terms.standard(term)[1]);
            for cut in 0..if is_free { layout.cuts() } else { 1 } {
                let name = if is_free { format!("{name} [{}]", cut_name(cut)) } else { name.clone() };
                let slope = match layout.index(cut, term) {
                    Some(at) if unsupported.contains(&term) && !is_open(at) => {
                        Coefficient::new(name, unit * params[at], f64::NAN)
                    }
                    Some(at) => line(name, &[(at, 1.0)], unit),
                    None => Coefficient::withheld(name),
                };
                slopes.push(if self.estimation.likelihood.link == Link::Logit {
                    slope.with_odds_ratio()
                } else {
                    slope
                });
            }
        }
        let threshold = |cut: usize| line(cut_name(cut), &threshold_of(layout, self.terms, cut), 1.0);
        [slopes, (0..layout.cuts()).map(threshold).collect()]
    }

    fn span(&self, Variable { column, coding, .. }: &Variable) -> Span {
        let (cases, name) = (&self.sample.cases, self.sample.x.name(*column).into_owned());
        if let Coding::Levels(values) = coding {
            let mut values = values.clone();
            values.sort_by(f64::total_cmp);
            return Span { column: name, values };
        }
        let chosen = spread(cases.len().min(GLANCE), cases.len()).map(|at| &cases[at]);
        let counted: Vec<[f64; 2]> = chosen.map(|case| [self.sample.value(case, *column), case.count]).collect();
        let values = match quantiles(counted, [0.025, 0.975, 0.0, 1.0].into_iter())[..] {
            [low, high, ..] if low < high => vec![low, high],
            ref all => all[2..].to_vec(),
        };
        Span { column: name, values }
    }
}

/// The threshold of a cut where all terms are zero, as a sum of parameters with their factors.
pub(super) fn threshold_of(layout: &Layout, terms: &Terms, cut: usize) -> Vec<(usize, f64)> {
    let factor = |term: usize| if term == 0 { 1.0 } else { terms.standard(term).into_iter().product() };
    let sum = layout.terms().into_iter().filter_map(|term| Some((layout.index(cut, term)?, factor(term))));
    sum.filter(|&(_, factor)| factor != 0.0).collect()
}

/// Refuses a random intercept that the rows cannot tell from the rest of the model.
pub(super) fn check_subjects(sample: &Sample<'_>) -> Result<()> {
    let Some((name, codes)) = &sample.sampling.subjects else { return Ok(()) };
    let refuse = |problem: String| Err(Error::input(Message::new("").setting("random_intercept").text(problem)));
    let mut groups = BTreeMap::new();
    for origin in sample.cases.iter().map(|case| case.origin as usize) {
        let group = sample.sampling.groups.map(|(name, groups)| (name, groups[origin]));
        if let Some(Some((groups, _))) = groups.insert(codes[origin], group).filter(|earlier| *earlier != group) {
            let problem = format!("rows that share {name:?} must be in one group, but {groups:?} differs at ");
            return Err(Error::input(Message::new(problem).row(origin).text("; leave out ").setting("groups")));
        }
    }
    if groups.len() < 3 {
        let found = counted(groups.len(), "value");
        return refuse(format!(" needs three groups or more, but {name:?} has {found}; make it an ordinary column"));
    }
    if groups.len() as f64 >= sample.observations() {
        return refuse(format!(" needs repeated measures, but no two rows share a value of {name:?}; leave it out"));
    }
    Ok(())
}
