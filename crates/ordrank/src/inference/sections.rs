//! An [`Inference`] as tables for people, which the command, Python and the report each lay out.

use serde_json::Value;

use super::{Coefficient, Hypothesis, Inference, MarginalEffect};
use crate::section::Section;

/// Of a longer scale, so many ranks get a column.
const MOST_RANKS: usize = 11;

impl Inference {
    /// Everything in it but the spans, from the problems to the remarks.
    pub fn sections(&self) -> Vec<Section> {
        let parallel = if self.link == "logit" { "Tests of proportional odds" } else { "Tests of parallel slopes" };
        let sections = [
            Section::lines("Problems", self.problems.iter().map(|problem| sentence(problem))),
            self.facts(),
            table("Coefficients", "term", &self.coefficients, self.link == "logit"),
            table("Thresholds", "between", &self.thresholds, false),
            tests("Tests of each column", &self.tests),
            tests(parallel, &self.parallel),
            self.effects(),
            Section::lines("Remarks", self.remarks.iter().map(|remark| sentence(remark))),
        ];
        sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
    }

    fn facts(&self) -> Section {
        let errors = match (self.standard_errors.as_str(), self.groups) {
            ("clustered", Some(groups)) => format!("sandwich, clustered in {groups} groups"),
            ("sandwich", _) => "sandwich, for sampling weights".to_owned(),
            _ => "from the model".to_owned(),
        };
        let facts = [
            ("Link", self.link.as_str().into()),
            ("Observations", (self.observations as u64).into()),
            ("Rows left out for missing values", self.rows_with_missing.into()),
            ("Standard errors", errors.into()),
            ("Log likelihood", self.log_likelihood.map(|number| format!("{number:.3}")).into()),
            ("AIC", self.aic.map(|number| format!("{number:.3}")).into()),
        ];
        let random = self.random_sd.map(|deviation| ("Deviation of the random intercept", deviation.into()));
        Section::facts("Cumulative link model", facts.into_iter().chain(random))
    }

    fn effects(&self) -> Section {
        let first = self.marginal_effects.first().map(|effect| &effect.label);
        let again = self.marginal_effects.iter().skip(1).position(|effect| Some(&effect.label) == first);
        let ranks = again.map_or(self.marginal_effects.len(), |at| at + 1).max(1);
        let count = ranks.min(MOST_RANKS);
        let shown: Vec<usize> = (0..count).map(|at| at * (ranks - 1) / (count - 1).max(1)).collect();
        let pick = |of_term: &[MarginalEffect]| Vec::from_iter(shown.iter().filter_map(|&at| of_term.get(at).cloned()));
        let row = |of_term: &[MarginalEffect]| {
            let estimates = pick(of_term).into_iter().map(|effect| Value::from(effect.estimate));
            [of_term[0].term.as_str().into()].into_iter().chain(estimates).collect()
        };
        let labels = pick(&self.marginal_effects);
        let columns = Vec::from_iter(["term"].into_iter().chain(labels.iter().map(|effect| effect.label.as_str())));
        let some = if ranks > MOST_RANKS { format!(" ({MOST_RANKS} of {ranks})") } else { String::new() };
        let title = format!("Average marginal effects on the probability of each rank{some}");
        Section::table(&title, &columns, self.marginal_effects.chunks(ranks).map(row))
    }
}

fn table(title: &str, first: &str, lines: &[Coefficient], has_odds: bool) -> Section {
    let columns = [first, "estimate", "std. error", "z", "p", "2.5%", "97.5%", "odds ratio", "OR 2.5%", "OR 97.5%"];
    let width = if has_odds { columns.len() } else { 7 };
    let row = |line: &Coefficient| {
        let Coefficient {
            estimate, stderr, z, p, lower, upper, odds_ratio, odds_ratio_lower, odds_ratio_upper, ..
        } = *line;
        let figures = [estimate, stderr, z, p, lower, upper, odds_ratio, odds_ratio_lower, odds_ratio_upper];
        let cell = |(name, figure): (&&str, Option<f64>)| match figure.zip(line.decimals()) {
            Some((figure, decimals)) if !["z", "p"].contains(name) => format!("{figure:.decimals$}").into(),
            _ => Value::from(figure),
        };
        [line.term.as_str().into()].into_iter().chain(columns[1..width].iter().zip(figures).map(cell)).collect()
    };
    Section::table(title, &columns[..width], lines.iter().map(row))
}

fn tests(title: &str, tests: &[Hypothesis]) -> Section {
    let row = |Hypothesis { column, method, statistic, df, p }: &Hypothesis| {
        vec![
            column.as_deref().unwrap_or("overall").into(),
            (*statistic).into(),
            (*df).into(),
            (*p).into(),
            method.as_str().into(),
        ]
    };
    Section::table(title, &["column", "χ²", "df", "p", "method"], tests.iter().map(row))
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
