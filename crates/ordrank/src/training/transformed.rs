//! Fits the transform, and turns a plan of the user's columns into one of the learner's.

use hashbrown::HashMap;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::plan::Plan;
use super::{Trainer, memory};
use crate::model::Fold;
use crate::transform::{Bounds, Scorer, Scores, Takes, Transform, Vocabulary};
use crate::validation::Timeline;
use crate::{Context, Extended, Result, Schema, Table};

/// What a byte of text needs as terms, and for a learner that takes them, in the copies of its folds.
const BYTES_OF_TERMS: usize = 24;
const BYTES_OF_TAKEN_TERMS: usize = 140;
/// The random stream of the parts, apart from those of the folds and the learners.
const STREAM: u64 = u64::MAX - 2;

/// The columns that reach the learner as scores.
#[derive(Default)]
pub(super) struct Scored<'a> {
    scorers: Vec<Scorer<'a>>,
    /// Each scorer's fit on all rows, and then on those of each fold, unless the held-out rows are a table of their own.
    fits: Vec<Vec<Scores>>,
}

impl Trainer {
    /// Calls `work` with `plan` in the learner's columns.
    pub(super) fn with_transform<T>(
        &self,
        plan: &Plan<'_>,
        cx: &Context,
        work: impl FnOnce(&Plan<'_>) -> Result<T>,
    ) -> Result<T> {
        let (x, takes) = (plan.examples.features(), self.algorithm().takes());
        let bounds = if self.algorithm().needs_bounds() { Bounds::find(&plan.examples) } else { Vec::new() };
        Bounds::report(&bounds, x, plan.origins, cx);
        let (mut transform, mut columns) =
            (Transform::fit(x, takes, bounds, plan.silenced), Transform::scored(x.schema(), takes));
        for &column in &columns {
            let text: usize = x.texts(column).iter().map(String::len).sum();
            let copies = x.stored() * size_of::<f64>() * plan.folds.len();
            let bytes =
                if takes == Takes::Terms { text * BYTES_OF_TAKEN_TERMS } else { text * BYTES_OF_TERMS + copies };
            memory::check_scored(&x.name(column), bytes)?;
        }
        for column in columns.extract_if(.., |_| takes == Takes::Terms) {
            transform.add_text(column, Vocabulary::of(x, column, plan.groups, cx)?);
        }
        let places = if columns.is_empty() { Vec::new() } else { places(plan, cx) };
        let scored = if columns.is_empty() { Scored::default() } else { Scored::fit(plan, &columns, &places, cx)? };
        scored.with_plan(plan, self.without_useless_dates(plan, transform, &scored, cx)?, work)
    }
}

impl<'a> Scored<'a> {
    fn fit(plan: &Plan<'a>, columns: &[usize], places: &'a [u32], cx: &Context) -> Result<Self> {
        let folds = plan.folds.iter().filter(|_| plan.validation.is_none());
        let trains = Vec::from_iter([plan.examples].into_iter().chain(folds.map(|fold| fold.train)));
        let stage = cx.stage("scoring texts and codes", trains.len());
        let prepare = |&column: &usize| {
            let scorer = Scorer::new(plan.data.table.features(), column, &plan.examples, places, cx)?;
            Ok((scorer.best_penalty(&plan.examples, cx)?, scorer))
        };
        let (penalties, scorers): (Vec<f32>, Vec<_>) = columns.iter().map(prepare).collect::<Result<_>>()?;
        let fit = |train: &Extended<'_>| {
            let fits = scorers.iter().zip(&penalties).map(|(scorer, &penalty)| scorer.cross_fit(train, penalty, cx));
            fits.collect::<Result<Vec<_>>>().and_then(|fits| stage.advance(1).map(|()| fits))
        };
        Ok(Self { fits: trains.par_iter().map(fit).collect::<Result<_>>()?, scorers })
    }

    /// Calls `work` with the rows of `plan` after `transform`, in which the scored columns are still blank.
    pub(super) fn with_plan<T>(
        &self,
        plan: &Plan<'_>,
        mut transform: Transform,
        work: impl FnOnce(&Plan<'_>) -> Result<T>,
    ) -> Result<T> {
        let (x, terms) = (plan.data.table.features(), transform.terms());
        let schema = &transform.schema(x.schema()).with_terms(terms);
        let mut tables = transform.expand(x).map_or_else(Vec::new, |table| vec![table; self.fits.len().max(1)]);
        for (table, fits) in tables.iter_mut().zip(&self.fits) {
            self.scorers
                .iter()
                .zip(fits)
                .for_each(|(each, fit)| table.set_column(each.column, fit.of_rows.iter().copied()));
        }
        for (scorer, fit) in self.scorers.iter().zip(self.fits.first().into_iter().flatten()) {
            transform.replace(scorer.column, scorer.feature(fit.slopes.clone()));
        }
        let validation = plan.validation.and_then(|x| if terms > 0 { transform.expand(x) } else { transform.apply(x) });
        let fold = |at: usize| {
            let (fold, table) = (plan.folds[at], tables.get(at + 1).or(tables.first()));
            let judged = if plan.validation.is_some() { validation.as_ref() } else { table };
            Fold { train: seen_in(table, schema, fold.train), held_out: seen_in(judged, schema, fold.held_out), ..fold }
        };
        let (folds, mut plan) = (Vec::from_iter((0..plan.folds.len()).map(fold)), plan.clone());
        (plan.examples, plan.folds, plan.transform) =
            (seen_in(tables.first(), schema, plan.examples), &folds, &transform);
        work(&plan)
    }
}

/// For each row, the place of its observation in a random order. In a time order it is that order, so that a score is
/// trusted only as far as it holds from one period to another.
fn places(plan: &Plan<'_>, cx: &Context) -> Vec<u32> {
    let mut rows = Vec::from_iter(0..plan.data.rows());
    rows.shuffle(&mut cx.rng(STREAM));
    if let Some(Timeline { times, .. }) = &plan.found.timeline {
        rows.sort_by(|&a, &b| times[plan.origin(a)].total_cmp(&times[plan.origin(b)]));
    }
    let (mut firsts, mut places) = (HashMap::new(), vec![0; rows.len()]);
    for (row, place) in rows.into_iter().zip(0..) {
        places[row] = plan.groups.map_or(place, |groups| *firsts.entry(groups[row]).or_insert(place));
    }
    places
}

/// `rows` with the values that they have in `table`, if there is one.
fn seen_in<'a>(table: Option<&'a Table<'_>>, schema: &'a Schema, rows: Extended<'a>) -> Extended<'a> {
    table.map_or(rows, |table| rows.with_values(table.features_as(schema)))
}
