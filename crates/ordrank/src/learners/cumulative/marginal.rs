//! Average marginal effects: the mean change in each rank's probability, with its error by the delta method.

use std::cell::LazyCell;

use super::covariance::Covariance;
use super::density::distribution;
use super::lanes::{Lane, Lanes, ROWS, ZEROS, add_dots, lane};
use super::likelihood::Likelihood;
use super::newton::Fit;
use super::sample::{Case, Sample};
use super::terms::{Coding, Terms, Variable};
use crate::inference::{MarginalEffect, finite};
use crate::message::listing;
use crate::numeric::spread;
use crate::numeric::vectors::{add_scaled, dot};
use crate::{Result, Scale};

/// Beyond about so many operations, the mean is over an even sample of the rows.
const WORK: usize = 200_000_000;
const FEWEST_ROWS: usize = 2000;
const MOST_LEVELS: usize = 50;
const MOST_EFFECTS: usize = 20_000;

pub(super) struct Marginal<'a> {
    pub sample: &'a Sample<'a>,
    pub terms: &'a Terms,
    pub likelihood: Likelihood<'a>,
    pub fit: &'a Fit,
    pub covariance: &'a Covariance,
}

/// What is averaged at each cut.
#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    /// The density, which serves every number that enters by one term alone.
    Density,
    /// The slope of F along a variable.
    Slope(usize),
    /// F, with all rows at one level of a variable. The reference is level 0.
    Level(usize, usize),
}

/// For each cut: a mean, and then its slope along that cut's coefficient of each term.
type Means = Vec<Vec<f64>>;

impl Marginal<'_> {
    pub fn effects(&self, scale: &Scale, remarks: &mut Vec<String>) -> Result<Vec<MarginalEffect>> {
        let (Self { terms, fit: Fit { layout, params, .. }, .. }, schema) = (self, self.sample.x.schema());
        let is_known = |term: usize| layout.index(0, term).is_some();
        let (mut wanted, mut skipped, names) = (Vec::new(), Vec::new(), terms.names(schema));
        let mut unknowable = Vec::new();
        for (at, variable) in terms.variables.iter().enumerate().filter(|(_, one)| one.terms.clone().any(is_known)) {
            let Variable { column, coding, terms: own, .. } = variable;
            match coding {
                _ if terms
                    .within(&terms.effects[at])
                    .into_iter()
                    .any(|term| !own.contains(&term) && !is_known(term)) =>
                {
                    unknowable.push(schema.name(*column));
                }
                Coding::Levels(_) if own.len() >= MOST_LEVELS => skipped.push(schema.name(*column)),
                Coding::Levels(_) => {
                    let known = own.clone().zip(1..).filter(|&(term, _)| is_known(term));
                    wanted.extend(known.map(|(term, level)| (names[term].clone(), at, Quantity::Level(at, level))));
                }
                _ if terms.within(&terms.effects[at]).len() == 1 && variable.spline.is_none() => {
                    wanted.push((names[own.start].clone(), at, Quantity::Density));
                }
                _ => wanted.push((schema.name(*column).into_owned(), at, Quantity::Slope(at))),
            }
        }
        if wanted.len() * layout.cuts() > MOST_EFFECTS {
            remarks.push("there are too many terms and ranks for marginal effects".to_owned());
            return Ok(Vec::new());
        }
        if !skipped.is_empty() {
            remarks.push(format!("columns of over {MOST_LEVELS} levels get no marginal effects: {}", listing(skipped)));
        }
        if !unknowable.is_empty() {
            let columns = listing(unknowable);
            remarks
                .push(format!("an interaction has a cell without an estimate, so {columns} get no marginal effects"));
        }
        let mut quantities = Vec::new();
        for &(_, at, quantity) in &wanted {
            let reference = matches!(quantity, Quantity::Level(..)).then_some(Quantity::Level(at, 0));
            for needed in reference.into_iter().chain([quantity]) {
                if !quantities.contains(&needed) {
                    quantities.push(needed);
                }
            }
        }
        let (means, used) = (self.means(&quantities, remarks)?, layout.terms());
        let of = |quantity: Quantity| means[quantities.iter().take_while(|&&other| other != quantity).count()].clone();
        let mut effects = Vec::new();
        for (name, variable, quantity) in wanted {
            let (mut cuts, term) = (of(quantity), terms.variables[variable].terms.start);
            match quantity {
                Quantity::Level(..) => {
                    cuts.iter_mut()
                        .zip(of(Quantity::Level(variable, 0)))
                        .for_each(|(own, base)| add_scaled(own, -1.0, &base));
                }
                Quantity::Density => {
                    for (cut, own) in cuts.iter_mut().enumerate() {
                        let (density, along) = (own[0], -terms.standard(term)[1]);
                        let slope = layout.index(cut, term).map_or(0.0, |at| along * params[at]);
                        own.iter_mut().for_each(|value| *value *= slope);
                        own[1 + used.partition_point(|&other| other < term)] += along * density;
                    }
                }
                Quantity::Slope(_) => {}
            }
            effects.extend(self.on_ranks(&name, &cuts, &used, scale));
        }
        Ok(effects)
    }

    /// A rank's probability is the difference of F between its two cuts.
    fn on_ranks(&self, term: &str, cuts: &Means, used: &[usize], scale: &Scale) -> Vec<MarginalEffect> {
        let layout = &self.fit.layout;
        let effect = |rank: usize| {
            let (mut estimate, mut gradient) = (0.0, vec![0.0; layout.size()]);
            for (cut, sign) in layout.sides(rank).into_iter().zip([1.0, -1.0]) {
                let Some(cut) = cut else { continue };
                estimate += sign * cuts[cut][0];
                for (&term, slope) in used.iter().zip(&cuts[cut][1..]) {
                    layout.index(cut, term).iter().for_each(|&at| gradient[at] += sign * slope);
                }
            }
            // In a column's own unit, the variance may be beyond what a number holds.
            let size = gradient.iter().fold(0.0, |size: f64, slope| size.max(slope.abs()));
            let slopes =
                gradient.iter().enumerate().filter(|entry| *entry.1 != 0.0).map(|(at, slope)| (at, slope / size));
            let stderr = finite(size * self.covariance.stderr(&Vec::from_iter(slopes)));
            MarginalEffect {
                term: term.to_owned(),
                label: scale.labels()[rank].clone(),
                estimate: finite(estimate),
                stderr,
            }
        };
        self.sample.ranks.iter().copied().map(effect).collect()
    }

    fn means(&self, quantities: &[Quantity], remarks: &mut Vec<String>) -> Result<Vec<Means>> {
        let (Self { sample, terms, fit, .. }, used) = (self, self.fit.layout.terms());
        let each = quantities.len() * (fit.layout.cuts() + 2) * (terms.width() + 20);
        let rows = sample.cases.len().min((WORK / each.max(1)).max(FEWEST_ROWS));
        let mut means = vec![vec![vec![0.0; 1 + used.len()]; fit.layout.cuts()]; quantities.len()];
        let mut add = |cases: &[Case], total: f64, ready: Option<&Lanes>| {
            let weights = lane(|slot| cases.get(slot).map_or(0.0, |case| case.weight / total));
            let raw =
                LazyCell::new(|| terms.raw(sample.x, &Vec::from_iter(cases.iter().map(|case| case.row as usize))));
            for (&quantity, means) in quantities.iter().zip(&mut means) {
                let own = match quantity {
                    Quantity::Level(variable, level) => Some(self.at_level(variable, level, &raw)),
                    _ if ready.is_some() => None,
                    _ => Some(terms.standardised(Lanes::copy_of(&raw))),
                };
                let slopes = if let Quantity::Slope(at) = quantity { self.slopes(at, cases, &raw) } else { Vec::new() };
                if let Some(lanes) = own.as_ref().or(ready) {
                    self.add(quantity, [lanes, &slopes], &weights, &used, means);
                }
            }
            self.likelihood.design.cx.check()
        };
        let total = |cases: &[Case]| cases.iter().map(|case| case.weight).sum::<f64>();
        if rows < sample.cases.len() {
            remarks.push(format!("the marginal effects are averaged over an even sample of {rows} rows"));
            let chosen: Vec<Case> = spread(rows, sample.cases.len()).map(|at| sample.cases[at]).collect();
            let total = total(&chosen);
            chosen.chunks(ROWS).try_for_each(|cases| add(cases, total, None))?;
        } else {
            let total = total(&sample.cases);
            self.likelihood.design.blocks.iter().try_for_each(|block| add(block.cases, total, Some(&block.lanes)))?;
        }
        Ok(means)
    }

    /// The standardised terms, with all rows at one level of a variable.
    fn at_level(&self, variable: usize, level: usize, raw: &[Lane]) -> Lanes {
        let mut lanes = Lanes::copy_of(raw);
        for (term, own) in self.terms.variables[variable].terms.clone().zip(1..) {
            lanes[term] = [f64::from(own == level); ROWS];
        }
        self.terms.multiply(&mut lanes);
        self.terms.standardised(lanes)
    }

    fn add(
        &self,
        quantity: Quantity,
        [lanes, slopes]: [&[Lane]; 2],
        weights: &Lane,
        used: &[usize],
        means: &mut Means,
    ) {
        let Fit { layout, params, .. } = self.fit;
        let shared = layout.shared_part(params, lanes);
        let shared_slope = if slopes.is_empty() { ZEROS } else { layout.shared_part(params, slopes) };
        let weighted = |values: &Lane| lane(|slot| weights[slot] * values[slot]);
        for (cut, means) in means.iter_mut().enumerate() {
            let [below, _, density, bend] =
                distribution(self.likelihood.link, &layout.at_cut(cut, params, lanes, &shared));
            let (value, by_bound) = match quantity {
                Quantity::Level(..) => (below, density),
                Quantity::Density => (density, bend),
                Quantity::Slope(_) => {
                    let slope = layout.at_cut(cut, params, slopes, &shared_slope);
                    add_dots(&weighted(&density), slopes, used, &mut means[1..]);
                    (lane(|slot| density[slot] * slope[slot]), lane(|slot| bend[slot] * slope[slot]))
                }
            };
            means[0] += dot(weights, &value);
            add_dots(&weighted(&by_bound), lanes, used, &mut means[1..]);
        }
    }

    /// The slope of each standardised term along a variable. An interaction is linear in each of its factors.
    fn slopes(&self, variable: usize, cases: &[Case], raw: &[Lane]) -> Vec<Lane> {
        let (Variable { column, spline, terms: own, .. }, mut changed) =
            (&self.terms.variables[variable], raw.to_vec());
        changed[own.clone()].fill([1.0; ROWS]);
        for (slot, case) in cases.iter().enumerate() {
            let slopes = spline.iter().flat_map(|spline| spline.at(self.sample.value(case, *column)));
            own.clone().zip(slopes).for_each(|(term, [_, slope])| changed[term][slot] = slope);
        }
        self.terms.multiply(&mut changed);
        let mut slopes = vec![ZEROS; raw.len()];
        for term in self.terms.within(&self.terms.effects[variable]) {
            slopes[term] = changed[term].map(|slope| -slope * self.terms.standard(term)[1]);
        }
        slopes
    }
}
