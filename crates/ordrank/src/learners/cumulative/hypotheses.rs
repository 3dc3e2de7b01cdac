//! The tests: of each column, of the random intercept, and of proportional odds.

use statrs::function::beta::checked_beta_reg;
use statrs::function::gamma::checked_gamma_ur;

use super::brant::Brant;
use super::covariance::{Covariance, Errors};
use super::layout::Layout;
use super::likelihood::Likelihood;
use super::mixed::Mixed;
use super::newton::{Ending, Fit, MOST_STEPS};
use super::terms::{Effect, Terms};
use crate::Result;
use crate::inference::{Hypothesis, finite};
use crate::table::Schema;

/// With more terms, refitting for every column would dwarf the fit.
const MOST_REFITTED: usize = 200;
/// A longer scale is tested in bands: a slope at each of its cuts would spread the evidence too thin.
const MOST_RANKS: usize = 12;
const MOST_SLOPES: usize = 800;
const BANDS: usize = 5;

/// A fit that has converged, and what its tests need.
pub(super) struct Tester<'a> {
    pub likelihood: Likelihood<'a>,
    pub mixed: Option<&'a Mixed<'a>>,
    pub fit: &'a Fit,
    pub errors: &'a Errors,
    pub covariance: &'a Covariance,
    pub terms: &'a Terms,
    pub schema: &'a Schema,
    /// The terms whose errors cannot be trusted.
    pub unsupported: &'a [usize],
}

impl Tester<'_> {
    /// Each effect that has an estimate, with its name and its terms that do.
    fn effects(&self) -> impl Iterator<Item = (&Effect, String, Vec<usize>)> {
        let known =
            |effect: &Effect| Vec::from_iter(effect.terms.clone().filter(|&at| self.fit.layout.index(0, at).is_some()));
        let all = self
            .terms
            .effects
            .iter()
            .map(move |effect| (effect, self.terms.name_of(effect, self.schema), known(effect)));
        all.filter(|(.., terms)| !terms.is_empty())
    }

    /// A column is dropped together with its interactions.
    pub fn of_columns(&self) -> Result<Vec<Hypothesis>> {
        let Self { fit, errors, .. } = self;
        let narrower =
            Vec::from_iter(self.effects().map(|(effect, ..)| fit.layout.without(&self.terms.within(effect))));
        let maxima = match self.mixed {
            _ if !matches!(errors, Errors::Model) || fit.layout.terms().len() > MOST_REFITTED => {
                vec![None; narrower.len()]
            }
            Some(mixed) => narrower.iter().map(|layout| mixed.maximum(fit, layout)).collect::<Result<_>>()?,
            None => self.likelihood.maxima(fit, &fit.layout, &fit.at, &narrower)?,
        };
        let test = |(((_, name, _), layout), maximum): (((_, String, _), &Layout), Option<f64>)| {
            let df = fit.layout.size() - layout.size();
            if let Some(maximum) = maximum {
                return ratio(Some(name), fit.at.log_likelihood - maximum, df);
            }
            let dropped = fit.layout.cells().enumerate().filter(|&(_, (cut, term))| layout.index(cut, term).is_none());
            let contrasts = Vec::from_iter(dropped.map(|(at, _)| vec![(at, 1.0)]));
            let is_supported = self
                .unsupported
                .iter()
                .all(|&term| layout.index(0, term).is_some() == fit.layout.index(0, term).is_some());
            let statistic = self.covariance.wald(&fit.params, &contrasts).filter(|_| is_supported);
            wald(Some(name), "Wald", (statistic, df), errors)
        };
        Ok(self.effects().zip(&narrower).zip(maxima).map(test).collect())
    }

    /// Likelihood ratios as in R's `nominal_test`; or Brant's test, where the likelihood does not hold or has no maximum.
    pub fn of_parallel_slopes(&self, remarks: &mut Vec<String>) -> Result<Vec<Hypothesis>> {
        let (Self { fit, likelihood, .. }, all) = (self, self.fit.layout.terms());
        if all.len() > MOST_REFITTED && fit.layout.cuts() > 1 {
            remarks.push(format!("with over {MOST_REFITTED} terms, parallel slopes are not tested"));
            return Ok(Vec::new());
        }
        let edges = self.tested_edges();
        if edges.len() < 2 || all.len() < 2 {
            return Ok(Vec::new());
        }
        if edges.len() < fit.layout.cuts() {
            remarks.push(format!("to test for parallel slopes, the ranks are merged into {} bands", edges.len() + 1));
        }
        let question = |(effect, name, own): (&Effect, String, Vec<usize>)| {
            let (mut terms, among) = match fit.layout.free.contains(&own[0]) {
                true => (self.terms.within(effect), &fit.layout.free),
                false => (self.terms.beneath(effect), &fit.layout.shared),
            };
            terms.retain(|term| among.contains(term));
            (Some(name), terms)
        };
        let mut questions = Vec::from_iter(self.effects().map(question));
        questions.push((None, if fit.layout.shared.is_empty() { &all[1..] } else { &fit.layout.shared }.to_vec()));
        if fit.layout.free.len() > 1 && !fit.layout.shared.is_empty() {
            remarks.push("the overall test of parallel slopes is of the columns that are still parallel".to_owned());
        }
        let ratios = match (self.errors, self.mixed) {
            (Errors::Model, None) => self.ratios(&edges, &questions)?,
            _ => vec![None; questions.len()],
        };
        let of_subjects = self.mixed.filter(|_| self.errors.groups().is_none());
        let of_subjects = of_subjects.map(|mixed| Errors::Clustered(mixed.subjects.clone()));
        let errors = of_subjects.as_ref().unwrap_or(self.errors);
        let brant = ratios.contains(&None).then(|| Brant::fit(*likelihood, fit, &edges, errors)).transpose()?;
        let test = |((name, terms), gain): ((Option<String>, Vec<usize>), Option<f64>)| match (gain, &brant) {
            (None, Some(brant)) => wald(name, "Brant", brant.test(&terms), errors),
            _ => ratio(name, gain.unwrap_or(f64::NAN), terms.len() * (edges.len() - 1)),
        };
        Ok(questions.into_iter().zip(ratios).map(test).collect())
    }

    /// What the log likelihood gains from a slope at each cut, for the terms of each question.
    fn ratios(&self, edges: &[usize], questions: &[(Option<String>, Vec<usize>)]) -> Result<Vec<Option<f64>>> {
        let (layout, merged) =
            (Layout { edges: edges.to_vec(), ..self.fit.layout.clone() }, edges != self.fit.layout.edges);
        let start = layout.adopt(&self.fit.layout, &self.fit.params);
        let merged = merged.then(|| self.likelihood.maximise(layout.clone(), Some(start), MOST_STEPS)).transpose()?;
        let fit = merged.as_ref().unwrap_or(self.fit);
        if fit.ending != Ending::Converged {
            return Ok(vec![None; questions.len()]);
        }
        let switched = |terms: &[usize]| layout.freeing(|term| layout.free.contains(&term) != terms.contains(&term));
        let others = Vec::from_iter(questions.iter().map(|(_, terms)| switched(terms)));
        let wide = layout.freeing(|_| true);
        let at = self.likelihood.expand(&wide, &wide.adopt(&layout, &fit.params))?;
        let gain = |maximum: Option<f64>| Some((maximum? - fit.at.log_likelihood).abs());
        Ok(self.likelihood.maxima(fit, &wide, &at, &others)?.into_iter().map(gain).collect())
    }

    /// All the cuts of a short scale, or those that come nearest to bands of equal weight.
    fn tested_edges(&self) -> Vec<usize> {
        let (layout, totals) = (&self.fit.layout, &self.likelihood.design.totals);
        if layout.cuts() < MOST_RANKS && layout.cuts() * layout.terms().len() <= MOST_SLOPES {
            return layout.edges.clone();
        }
        let below = |edge: usize| totals[..=edge].iter().sum::<f64>();
        let (mut left, mut edges) = (Vec::from_iter(layout.edges.iter().map(|&edge| (edge, below(edge)))), Vec::new());
        for band in 1..BANDS {
            let distance = |at: &usize| (left[*at].1 - below(totals.len() - 1) * band as f64 / BANDS as f64).abs();
            let nearest = (0..left.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            edges.extend(nearest.map(|at| left.remove(at).0));
        }
        edges.sort_unstable();
        edges
    }
}

/// σ = 0 lies on the boundary, which halves the p-value.
pub(super) fn of_random_intercept(column: &str, gain: f64) -> Hypothesis {
    let test = ratio(Some(format!("{column} (random intercept)")), gain, 1);
    Hypothesis { p: test.p.map(|p| if gain > 1e-9 { p / 2.0 } else { 1.0 }), ..test }
}

fn ratio(column: Option<String>, gain: f64, df: usize) -> Hypothesis {
    let statistic = finite(2.0 * gain).map(|statistic| statistic.max(0.0));
    let p = statistic.and_then(|statistic| chi_squared_tail(statistic, df));
    Hypothesis { column, method: "likelihood ratio".to_owned(), statistic, df, p }
}

/// A covariance from few groups is itself uncertain, so the statistic then follows Hotelling's T², and not χ².
fn wald(column: Option<String>, method: &str, (statistic, df): (Option<f64>, usize), errors: &Errors) -> Hypothesis {
    let statistic = statistic.and_then(finite).filter(|_| errors.groups().is_none_or(|groups| df < groups));
    let p = statistic.and_then(|statistic| match errors.groups().map(|groups| groups as f64) {
        Some(groups) => {
            checked_beta_reg((groups - df as f64) / 2.0, df as f64 / 2.0, (groups - 1.0) / (groups - 1.0 + statistic))
                .ok()
        }
        None => chi_squared_tail(statistic, df),
    });
    Hypothesis { column, method: method.to_owned(), statistic, df, p }
}

fn chi_squared_tail(statistic: f64, df: usize) -> Option<f64> {
    if statistic <= 0.0 { Some(1.0) } else { checked_gamma_ur(df as f64 / 2.0, statistic / 2.0).ok() }
}
