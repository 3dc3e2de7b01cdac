//! From the user's columns to the terms of the model: numbers, indicators, splines, and their products.

mod onnx;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::formula::{Formula, MOST_SPLINE_TERMS, MOST_TERMS, too_many_terms};
use super::lanes::{Lane, Lanes, ROWS, lane};
use super::sample::Sample;
use super::spline::{Spline, quantiles};
use crate::error::intact;
use crate::numeric::spread;
use crate::table::Schema;
use crate::{Error, Features, Kind, Result, Row};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Coding {
    Number,
    /// The values that had rows, the reference first. Each other one gets an indicator.
    Levels(Vec<f64>),
    Knots(Vec<f64>),
}

/// All that makes [`Terms`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Recipe {
    /// With their columns.
    codings: Vec<(usize, Coding)>,
    /// By their places in `codings`.
    interactions: Vec<Vec<usize>>,
    /// For each term, a typical value and the inverse of a typical distance from it. They only serve the arithmetic.
    standards: Vec<[f64; 2]>,
    /// What stands for a missing value at prediction, for each term that is no interaction.
    means: Vec<f64>,
}

/// One of the user's columns.
pub(super) struct Variable {
    pub column: usize,
    pub coding: Coding,
    pub spline: Option<Spline>,
    pub terms: Range<usize>,
}

/// A variable or an interaction of several, which is tested as a whole.
pub(super) struct Effect {
    pub variables: Vec<usize>,
    pub terms: Range<usize>,
}

/// Term 0 is the constant, whose coefficients are the thresholds.
pub(super) struct Terms {
    pub recipe: Recipe,
    pub variables: Vec<Variable>,
    /// One for each variable, and then the interactions.
    pub effects: Vec<Effect>,
    /// For each term of an interaction, the terms that it multiplies.
    products: Vec<Vec<usize>>,
}

impl Terms {
    pub fn fit(sample: &Sample<'_>, formula: &Formula) -> Result<Self> {
        let codings = codings(sample, formula);
        let variables = |columns: &Vec<usize>| columns.iter().map(|at| sample.columns.binary_search(at).ok()).collect();
        let interactions = formula.interactions.iter().filter_map(variables).collect();
        let recipe = Recipe { codings, interactions, standards: Vec::new(), means: Vec::new() };
        let mut terms = Self::of(recipe, sample.x.schema())?;
        terms.recipe.means = vec![0.0; terms.first_product()];

        // Medians keep their digits beside a wild value, and leave an indicator as it is.
        let cases = &sample.cases;
        let rows: Vec<usize> = spread(cases.len().min(ROWS), cases.len()).map(|at| cases[at].row as usize).collect();
        let standard = |mut values: Lane| {
            let values = &mut values[..rows.len()];
            values.sort_unstable_by(f64::total_cmp);
            let centre = values[(rows.len() - 1) / 2].midpoint(values[rows.len() / 2]);
            let reach = (centre - values[0]).max(values[rows.len() - 1] - centre);
            [centre, if reach.is_normal() { 1.0 / reach } else { 1.0 }]
        };
        terms.recipe.standards = terms.raw(sample.x, &rows).iter().copied().map(standard).collect();
        Ok(terms)
    }

    pub fn load(recipe: Recipe, schema: &Schema) -> Result<Self> {
        let is_sound = |(column, coding): &(usize, Coding)| {
            let fits = match coding {
                Coding::Number => true,
                Coding::Levels(values) => !values.is_empty(),
                Coding::Knots(knots) => knots.len() <= MOST_SPLINE_TERMS + 1 && Spline::new(knots.clone()).is_some(),
            };
            fits && *column < schema.width()
        };
        let joins =
            |variables: &Vec<usize>| !variables.is_empty() && variables.iter().all(|&at| at < recipe.codings.len());
        let problem = "its terms do not fit its columns";
        intact(recipe.codings.iter().all(is_sound) && recipe.interactions.iter().all(joins), problem)?;
        let terms = Self::of(recipe, schema).map_err(|_| Error::damaged(problem))?;
        let Recipe { standards, means, .. } = &terms.recipe;
        intact(standards.len() == terms.width() && means.len() == terms.first_product(), problem)?;
        Ok(terms)
    }

    fn of(recipe: Recipe, schema: &Schema) -> Result<Self> {
        let (mut variables, mut effects, mut products, mut width) = (Vec::new(), Vec::new(), Vec::new(), 1_usize);
        let mut take = |count: usize, columns: &[usize]| {
            if width.saturating_add(count) > MOST_TERMS + 1 {
                let name = Vec::from_iter(columns.iter().map(|&column| schema.name(column))).join(":");
                return Err(too_many_terms(format!("{name:?} adds {count} terms to {}", width - 1)));
            }
            width += count;
            Ok(width - count..width)
        };
        for (at, (column, coding)) in recipe.codings.iter().cloned().enumerate() {
            let (count, spline) = match &coding {
                Coding::Number => (1, None),
                Coding::Levels(values) => (values.len() - 1, None),
                Coding::Knots(knots) => (knots.len() - 1, Spline::new(knots.clone())),
            };
            let terms = take(count, &[column])?;
            effects.push(Effect { variables: vec![at], terms: terms.clone() });
            variables.push(Variable { column, coding, spline, terms });
        }
        for joined in &recipe.interactions {
            let count = joined.iter().fold(1_usize, |count, &at| count.saturating_mul(variables[at].terms.len()));
            let terms = take(count, &Vec::from_iter(joined.iter().map(|&at| variables[at].column)))?;
            // The first variable changes fastest, as in R.
            products.extend((0..count).map(|mut rest| {
                let pick = |&at: &usize| {
                    let Range { start, end } = variables[at].terms;
                    let own = rest % (end - start);
                    rest /= end - start;
                    start + own
                };
                joined.iter().map(pick).collect::<Vec<usize>>()
            }));
            effects.push(Effect { variables: joined.clone(), terms });
        }
        Ok(Self { recipe, variables, effects, products })
    }

    /// The number of terms, with the constant.
    pub fn width(&self) -> usize {
        self.first_product() + self.products.len()
    }

    fn first_product(&self) -> usize {
        self.variables.last().map_or(1, |variable| variable.terms.end)
    }

    pub fn has_interactions(&self) -> bool {
        !self.products.is_empty()
    }

    /// A term's centre, and what its distance from there is multiplied by.
    pub fn standard(&self, term: usize) -> [f64; 2] {
        self.recipe.standards[term]
    }

    /// Takes the means of the [`standardised`](Self::standardised) terms.
    pub fn set_means(&mut self, means: &[f64]) {
        let own = |([centre, factor], mean): (&[f64; 2], &f64)| centre - mean / factor;
        self.recipe.means = self.recipe.standards.iter().zip(means).take(self.first_product()).map(own).collect();
    }

    /// The terms of up to [`ROWS`] rows, in the user's units. The first row fills the other slots.
    pub fn raw(&self, x: Features<'_>, rows: &[usize]) -> Lanes {
        let mut lanes = Lanes::zeros(self.width());
        lanes[0] = [1.0; ROWS];
        let rows: [Row<'_>; ROWS] = std::array::from_fn(|slot| x.row(*rows.get(slot).unwrap_or(&rows[0])));
        for Variable { column, terms, .. } in self.variables.iter().filter(|variable| !variable.terms.is_empty()) {
            lanes[terms.start].iter_mut().zip(&rows).for_each(|(value, row)| *value = row.get(*column));
        }
        for Variable { coding, spline, terms, .. } in self.variables.iter().filter(|one| !one.terms.is_empty()) {
            let (lanes, means) = (&mut lanes[terms.clone()], &self.recipe.means[terms.clone()]);
            let values = lanes[0];
            match (coding, spline) {
                (Coding::Levels(known), _) => {
                    let mut is_known = values.map(|value| value == known[0]);
                    for (out, &level) in lanes.iter_mut().zip(&known[1..]) {
                        *out = lane(|slot| f64::from(values[slot] == level));
                        is_known.iter_mut().zip(values).for_each(|(is_known, value)| *is_known |= value == level);
                    }
                    for slot in (0..ROWS).filter(|&slot| !is_known[slot]) {
                        lanes.iter_mut().zip(means).for_each(|(out, &mean)| out[slot] = mean);
                    }
                }
                (_, Some(spline)) => {
                    for (slot, value) in values.into_iter().enumerate() {
                        for ((out, [height, _]), &mean) in lanes.iter_mut().zip(spline.at(value)).zip(means) {
                            out[slot] = if value.is_nan() { mean } else { height };
                        }
                    }
                }
                _ => lanes[0] = lane(|slot| if values[slot].is_nan() { means[0] } else { values[slot] }),
            }
        }
        self.multiply(&mut lanes);
        lanes
    }

    /// Makes the interactions from the other terms.
    pub fn multiply(&self, lanes: &mut [Lane]) {
        for (term, factors) in (self.first_product()..).zip(&self.products) {
            lanes[term] = factors.iter().fold([1.0; ROWS], |product, &at| lane(|slot| product[slot] * lanes[at][slot]));
        }
    }

    /// Centred, scaled and negated, so that θ − xβ is the inner product of a row with the coefficients.
    pub fn standardised(&self, mut lanes: Lanes) -> Lanes {
        for (values, &[centre, factor]) in lanes.iter_mut().zip(&self.recipe.standards).skip(1) {
            values.iter_mut().for_each(|value| *value = (centre - *value) * factor);
        }
        lanes
    }

    /// The name of each term.
    pub fn names(&self, schema: &Schema) -> Vec<String> {
        let mut names = vec![String::new()];
        for Variable { column, coding, terms, .. } in &self.variables {
            let name = schema.name(*column);
            names.extend((1..=terms.len()).map(|at| match (coding, schema.levels(*column)) {
                (Coding::Levels(values), Some(levels)) => {
                    format!("{name}={}", levels.get(values[at] as usize).map_or("", String::as_str))
                }
                (Coding::Levels(values), None) if values[at] == 0.0 => format!("{name}=false"),
                (Coding::Knots(_), _) => format!("ns({name}){at}"),
                _ => name.to_string(),
            }));
        }
        let joined = |factors: &Vec<usize>| Vec::from_iter(factors.iter().map(|&at| names[at].as_str())).join(":");
        let products: Vec<String> = self.products.iter().map(joined).collect();
        [names, products].concat()
    }

    pub fn columns_of(&self, effect: &Effect) -> Vec<usize> {
        effect.variables.iter().map(|&at| self.variables[at].column).collect()
    }

    pub fn name_of(&self, effect: &Effect, schema: &Schema) -> String {
        Vec::from_iter(self.columns_of(effect).into_iter().map(|column| schema.name(column))).join(":")
    }

    /// The terms of `effect` and of the interactions that hold it.
    pub fn within(&self, effect: &Effect) -> Vec<usize> {
        let holds = |other: &&Effect| effect.variables.iter().all(|at| other.variables.contains(at));
        self.effects.iter().filter(holds).flat_map(|other| other.terms.clone()).collect()
    }

    /// The terms of `effect` and of those that it holds. Without these, a free interaction would depend on where each
    /// column has its zero or its reference.
    pub fn beneath(&self, effect: &Effect) -> Vec<usize> {
        let is_held = |other: &&Effect| other.variables.iter().all(|at| effect.variables.contains(at));
        self.effects.iter().filter(is_held).flat_map(|other| other.terms.clone()).collect()
    }
}

fn codings(sample: &Sample<'_>, formula: &Formula) -> Vec<(usize, Coding)> {
    let schema = sample.x.schema();
    let levels = |&column: &usize| match schema.kind(column) {
        Kind::Category { levels } => Some((column, vec![false; levels.len()])),
        Kind::Boolean => Some((column, vec![false; 2])),
        _ => None,
    };
    let mut seen: Vec<(usize, Vec<bool>)> = sample.columns.iter().filter_map(levels).collect();
    for case in &sample.cases {
        seen.iter_mut().for_each(|(column, seen)| seen[sample.value(case, *column) as usize] = true);
    }
    let coding = |column: usize| {
        if let Some((_, seen)) = seen.iter().find(|found| found.0 == column) {
            let mut values: Vec<f64> = (0..seen.len()).filter(|&code| seen[code]).map(|code| code as f64).collect();
            let reference = formula.references.iter().rfind(|item| item.0 == column).map(|item| item.1);
            values.sort_by_key(|&value| Some(value) != reference);
            return Some(Coding::Levels(values));
        }
        let &(_, terms) = formula.splines.iter().rfind(|item| item.0 == column)?;
        // As in R, the rows that lack some other value help to place the knots.
        let values = sample.cases.iter().chain(&sample.incomplete).map(|case| [sample.value(case, column), case.count]);
        let mut values: Vec<[f64; 2]> = values.filter(|[value, _]| !value.is_nan()).collect();
        let shares = || (0..=terms).map(|at| at as f64 / terms as f64);
        let mut knots = quantiles(values.clone(), shares());
        // Ties put several quantiles on one value, and then each distinct value counts once.
        if !knots.is_sorted_by(|a, b| a < b) {
            values.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            values.dedup_by_key(|[value, _]| *value);
            knots = quantiles(values.into_iter().map(|[value, _]| [value, 1.0]).collect(), shares());
        }
        Spline::new(knots).map(|spline| Coding::Knots(spline.knots))
    };
    sample.columns.iter().map(|&column| (column, coding(column).unwrap_or(Coding::Number))).collect()
}
