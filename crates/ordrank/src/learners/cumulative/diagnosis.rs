//! What the user must know of a fit, in words. What is wrong or was left out is also sent as a note.

use hashbrown::HashMap;

use super::covariance::Errors;
use super::estimation::Estimation;
use super::newton::Ending;
use super::sample::Sample;
use super::terms::{Coding, Terms, Variable};
use crate::message::{counted, listing};
use crate::{Context, Error, Message, Result, Scale};

const MOST_ALIASED_SHOWN: usize = 5;
/// With fewer groups, intervals from clustered errors cover clearly less than they claim.
const FEW_GROUPS: usize = 40;

pub(super) struct Diagnosis<'a> {
    pub sample: &'a Sample<'a>,
    pub terms: &'a Terms,
    pub estimation: &'a Estimation<'a>,
    pub scale: &'a Scale,
    /// Those of the terms.
    pub names: Vec<String>,
}

impl Diagnosis<'_> {
    /// `is_open` has the parameters that the rows leave undetermined.
    pub fn problems(&self, is_open: &[bool], cx: &Context) -> Result<Vec<String>> {
        let problems = [Vec::from_iter(self.ending(is_open)?), self.aliased(), self.empty()].concat();
        problems.iter().for_each(|problem| cx.note(problem.as_str()));
        Ok(problems)
    }

    fn ending(&self, is_open: &[bool]) -> Result<Option<String>> {
        let fit = self.estimation.fit();
        let open = fit.layout.cells().zip(is_open).filter(|&((_, term), &is_open)| is_open && term > 0);
        let mut open: Vec<usize> = open.map(|((_, term), _)| term).collect();
        open.sort_unstable();
        open.dedup();
        // Where every level runs off together, it is their reference that has.
        let (x, mut references) = (self.sample.x, Vec::new());
        for Variable { column, coding, terms, .. } in self.terms.variables.iter().filter(|one| one.terms.len() > 1) {
            if let (Coding::Levels(values), Some(levels)) = (coding, x.levels(*column))
                && terms.clone().all(|term| open.contains(&term))
            {
                open.retain(|term| !terms.contains(term));
                references.push(format!(
                    "{} against its reference level {}",
                    x.name(*column),
                    levels[values[0] as usize]
                ));
            }
        }
        let open = listing(references.iter().chain(open.into_iter().map(|term| &self.names[term])));
        if self.estimation.has_run_off() {
            let problem = format!(
                "separation: the slopes of {open} have no finite estimate at some cut, and run through those at the \
                 next, as when a level has no row of some rank; merge rare levels or ranks, or take the column out of "
            );
            return Err(Error::input(Message::new(problem).setting("nonparallel")));
        }
        Ok(match (fit.ending, &self.estimation.mixed) {
            (Ending::Converged, _) => None,
            (Ending::Separated, _) => Some(format!(
                "separation: some ranks are told apart perfectly by {open}, so the likelihood has no maximum, and there \
                 is no estimate for these terms and no test. Merge rare levels or ranks, leave out such a column, or \
                 use a learner with a penalty, such as logistic"
            )),
            (Ending::Stalled, Some(_)) => Some(
                "the fit did not converge, so there are no estimates. The rows may not tell the random intercept from \
                 the other terms, as when each group always gives one answer; fit without it"
                    .to_owned(),
            ),
            (Ending::Stalled, None) => Some(
                "the fit did not converge, so there are no estimates; look for extreme values or weights, or use fewer \
                 terms"
                    .to_owned(),
            ),
        })
    }

    fn aliased(&self) -> Vec<String> {
        let (combined, constant): (Vec<_>, Vec<_>) =
            self.estimation.aliased.iter().partition(|found| !found.1.is_empty());
        let name = |term: &usize| self.names[*term].as_str();
        let describe = |(term, parts): &&(usize, Vec<usize>)| {
            let (term, parts) = (name(term), listing(parts.iter().map(name)));
            format!("{term:?} is aliased: it follows from {parts}, whose estimates take in its effect. It is left out")
        };
        let mut problems: Vec<String> = combined.iter().take(MOST_ALIASED_SHOWN).map(describe).collect();
        if combined.len() > MOST_ALIASED_SHOWN {
            let others = listing(combined[MOST_ALIASED_SHOWN..].iter().map(|found| name(&found.0)));
            problems.push(format!("more terms are aliased, and left out: {others}"));
        }
        let single = self.terms.variables.iter().filter(|variable| variable.terms.is_empty());
        let single = single.map(|variable| self.sample.x.name(variable.column));
        let constant = listing(constant.iter().map(|found| name(&found.0).into()).chain(single));
        if !constant.is_empty() {
            problems
                .push(format!("constant in the fitted rows, so aliased with the thresholds and left out: {constant}"));
        }
        problems
    }

    fn empty(&self) -> Vec<String> {
        let Sample { ranks, empty, x, .. } = self.sample;
        let labels = self.scale.labels().iter().enumerate().filter(|(rank, _)| ranks.binary_search(rank).is_err());
        let [labels, columns] = [listing(labels.map(|(_, label)| label)), listing(empty.iter().map(|&at| x.name(at)))];
        let ranks = format!(
            "empty rank: no fitted row has the label {labels}. It gets no threshold and no probability, and the table is \
             that of the other ranks"
        );
        let of_columns = format!("no row has a value in {columns}, so that is left out of the model");
        [(labels, ranks), (columns, of_columns)]
            .into_iter()
            .filter(|found| !found.0.is_empty())
            .map(|found| found.1)
            .collect()
    }

    /// The terms of the levels that one observation alone has. Its score is zero at the fit, so a sandwich shows no spread.
    pub fn unsupported(&self, errors: &Errors, problems: &mut Vec<String>, cx: &Context) -> Vec<usize> {
        let (sample, mut terms) = (self.sample, Vec::new());
        for variable in self.terms.variables.iter().filter(|_| !matches!(errors, Errors::Model)) {
            let Coding::Levels(values) = &variable.coding else { continue };
            // For each level, its first observation, until there is a second.
            let mut alone = HashMap::new();
            for case in &sample.cases {
                let own = match sample.sampling.groups {
                    Some((_, groups)) => Some(groups[case.origin as usize]),
                    None => Some(case.origin).filter(|_| case.count <= 1.0),
                };
                alone
                    .entry(sample.value(case, variable.column) as usize)
                    .or_insert(own)
                    .take_if(|first| own != Some(*first));
            }
            let is_alone = |value: f64| alone.get(&(value as usize)).is_some_and(Option::is_some);
            let own = variable.terms.clone().zip(&values[1..]);
            terms.extend(own.filter(|&(_, &value)| is_alone(value) || is_alone(values[0])).map(|(term, _)| term));
        }
        if !terms.is_empty() {
            let problem = format!(
                "sandwich errors need two rows or groups at a level and at its reference, so there are none for {}; merge \
                 rare levels",
                listing(terms.iter().map(|&term| &self.names[term]))
            );
            cx.note(problem.as_str());
            problems.push(problem);
        }
        terms
    }

    pub fn remarks(&self, errors: &Errors, cx: &Context) -> Vec<String> {
        let (sample, sampling) = (self.sample, self.sample.sampling);
        let mut noted = Vec::new();
        if !sample.incomplete.is_empty() {
            noted.push(format!(
                "left out {} with a missing value, in {}; in a prediction, a missing value counts as the column's mean",
                counted(sample.incomplete.len(), "row"),
                sample.gaps()
            ));
        }
        if let Some(groups) = errors.groups().filter(|&groups| groups < FEW_GROUPS) {
            noted.push(format!("with only {groups} groups, clustered errors tend to be too small"));
        }
        noted.extend(sampling.doubts.iter().cloned());
        noted.iter().for_each(|remark| cx.note(remark.as_str()));

        let mut remarks = self.method(errors);
        remarks.extend(sample.incomplete.is_empty().then(|| "no row has a missing value".to_owned()));
        remarks.extend(noted);
        if !sampling.left_out.is_empty() {
            remarks
                .push(format!("columns that only name rows or groups are no terms: {}", listing(&sampling.left_out)));
        }
        remarks.extend(self.levels());
        let crossed = self.estimation.crossed_rows();
        if crossed > 0 {
            remarks.push(format!(
                "the curves of two cuts cross at {}; in a prediction they are pooled there, and the rank between has \
                 no probability. The likelihood and the marginal effects take them as they are",
                counted(crossed, "row")
            ));
        }
        remarks
    }

    fn method(&self, errors: &Errors) -> Vec<String> {
        let sampling = self.sample.sampling;
        let of_errors = match (errors, sampling.groups) {
            (Errors::Clustered(groups), Some((name, _))) => {
                format!("the errors are sandwich errors, clustered by {name:?} in {}", counted(groups.len(), "group"))
            }
            (Errors::Sandwich, _) => "the errors are sandwich errors".to_owned(),
            _ => "the errors come from the observed information".to_owned(),
        };
        let counts = sampling.counts.map(|_| "the counts multiply the likelihood".to_owned());
        let weights = sampling.weights.map(|_| {
            "the weights are sampling weights: the log likelihood is in their unit, and neither it nor the AIC can \
             compare models"
                .to_owned()
        });
        let subjects = self.estimation.mixed.as_ref().zip(sampling.subjects.as_ref()).map(|((mixed, _), (name, _))| {
            format!(
                "this is a mixed model, with a random intercept for each of the {} values of {name:?}, by adaptive \
                 Gauss–Hermite quadrature; probabilities and marginal effects are those at an intercept of zero",
                mixed.subjects.len()
            )
        });
        [subjects, counts, weights, Some(of_errors)].into_iter().flatten().collect()
    }

    /// The reference levels, and the levels that the fit never met.
    fn levels(&self) -> Vec<String> {
        let (x, mut references, mut unseen) = (self.sample.x, Vec::new(), Vec::new());
        for variable in &self.terms.variables {
            if let (Coding::Levels(values), Some(levels)) = (&variable.coding, x.levels(variable.column)) {
                let name = |code: usize| format!("{}={}", x.name(variable.column), levels[code]);
                references.push(name(values[0] as usize));
                unseen.extend((0..levels.len()).filter(|&code| !values.contains(&(code as f64))).map(name));
            }
        }
        let references =
            (!references.is_empty()).then(|| format!("the reference levels are {}", references.join(", ")));
        let unseen = (!unseen.is_empty())
            .then(|| format!("levels without a fitted row have no term, and count as missing: {}", listing(unseen)));
        references.into_iter().chain(unseen).collect()
    }
}
