//! From a dataset to what a learner is given: the examples, and folds that deal out independent observations.

use std::borrow::Cow;

use super::{Folds, Source, Trainer};
use crate::dataset::{notes, too_few_labels};
use crate::extended::Sampling;
use crate::metrics::Observation;
use crate::model::{Fold, needs_folds};
use crate::table::InputNotes;
use crate::transform::{Takes, Transform};
use crate::validation::{Cases, Observations, Split, Units, periods};
use crate::{Context, Dataset, Error, Extended, Features, Kind, Message, Result};

const MOST_FOLDS: usize = 1000;

/// The rows that one training run learns from and is judged on.
#[derive(Clone)]
pub(super) struct Plan<'a> {
    /// The user's dataset without its identifiers, and with its counts written out.
    pub data: &'a Dataset<'a>,
    pub transform: &'a Transform,
    /// As the learner sees them.
    pub examples: Extended<'a>,
    /// None for one plain fit.
    pub folds: &'a [Fold<'a>],
    pub found: &'a Observations<'a>,
    /// How rows were held out and why, in a line.
    pub summary: Option<String>,
    /// The user's row behind each row of `data`, if they differ.
    pub origins: Option<&'a [u32]>,
    /// A group for each row of `data`, unless they are independent.
    pub groups: Option<&'a [u32]>,
    /// The whole table of the validation rows, in the user's columns.
    pub validation: Option<Features<'a>>,
    /// The columns of a bare matrix that only identify rows.
    pub silenced: &'a [usize],
    /// The observations of the table that the held-out rows are in.
    units: &'a Units<'a>,
}

impl Plan<'_> {
    /// The user's row behind a row of [`data`](Self::data).
    pub(super) fn origin(&self, row: usize) -> usize {
        self.origins.map_or(row, |origins| origins[row] as usize)
    }

    /// The user's row behind a held-out one, and its observation.
    pub(super) fn held_out(&self, examples: &Extended<'_>, row: usize) -> (usize, Observation) {
        let row = examples.features().table_row(row);
        (if self.validation.is_some() { row } else { self.origin(row) }, self.units.of(row))
    }
}

impl Trainer {
    /// Calls `work` on a thread pool.
    pub(super) fn with_plan<T: Send>(
        &self,
        given: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        cx: &Context,
        work: impl FnOnce(&Plan<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        self.check_folds(given, validation)?;
        cx.run(|| {
            let usable = self.usable_rows(given, cx)?;
            let is_split = validation.is_none() && self.folds != Folds::Count(0);
            // Scores are cross-fitted by observation, even in one plain fit.
            let has_scores = !Transform::scored(given.table.schema(), self.algorithm().takes()).is_empty();
            let (found, sampling) = self.observe(given, usable.as_deref(), is_split || has_scores, cx)?;
            let (data, cases) = self.written_out(given, usable.as_deref(), &found, cx)?;
            let origins = cases.as_ref().map(|cases| &cases.rows[..]);
            let sampling = sampling.map(|sampling| Sampling { origins, ..sampling });
            let data: &Dataset<'_> = data.as_ref().unwrap_or(given);
            let usable = usable.as_deref().filter(|_| cases.is_none());
            self.reduce(data, data.table.features(), usable, true, |examples| {
                let examples = examples.with_sampling(sampling.as_ref());
                if !self.is_first_batch {
                    check_learnable(data, &examples)?;
                    notes::report(data, &examples, cx);
                }
                let groups = found.grouping.as_ref().map(|grouping| picked(&grouping.groups, origins));
                let plan = Plan {
                    data,
                    transform: &Transform::default(),
                    examples,
                    folds: &[],
                    found: &found,
                    summary: None,
                    origins,
                    groups: groups.as_deref(),
                    validation: None,
                    silenced: &found.identifiers[found.droppable(given).len()..],
                    units: &Units::default(),
                };
                let work = |plan: &Plan<'_>| match self.source {
                    // An outside classifier gets the user's own columns.
                    Source::Outside(_) => work(plan),
                    _ => self.with_transform(plan, cx, work),
                };
                match validation {
                    Some(validation) => self.with_validation(plan, validation, cx, work),
                    None if is_split => self.with_split(plan, given, cases.as_ref(), cx, work),
                    None => work(&plan),
                }
            })
        })
    }

    /// A dataset of the cases and without the identifiers, unless the given one serves as it is.
    fn written_out(
        &self,
        given: &Dataset<'_>,
        usable: Option<&[u32]>,
        found: &Observations<'_>,
        cx: &Context,
    ) -> Result<(Option<Dataset<'static>>, Option<Cases>)> {
        let (counts, dropped) = (found.counts(given), [found.droppable(given), &self.unread_texts(given, cx)].concat());
        if counts.is_none() && dropped.is_empty() {
            return Ok((None, None));
        } else if dropped.len() == given.table.schema().width() {
            return Err(Error::input("there are no feature columns to learn from"));
        }
        let rows = usable.map_or_else(|| (0..given.rows() as u32).collect(), <[u32]>::to_vec);
        let cases = match &counts {
            Some(counts) => Cases::of(&rows, counts, self.folds.count().filter(|&count| count > 0).unwrap_or(5), cx),
            None => Cases { rows, shares: None },
        };
        let mut data = given.subset(&cases.rows, &dropped);
        if let Some(counts) = counts {
            let of_case = |&row: &u32| given.frequency(row as usize) / counts[row as usize];
            data.weights = Some(cases.rows.iter().map(of_case).collect());
            data.counts = cases.shares.as_ref().map(|(sizes, _)| sizes.clone());
        }
        Ok((Some(data), Some(cases)))
    }

    /// The columns of text, with a note, if the learner cannot use them.
    fn unread_texts(&self, given: &Dataset<'_>, cx: &Context) -> Vec<usize> {
        let (schema, learner) = (given.table.schema(), self.about().name);
        // An outside classifier picks its own columns.
        let is_unread = self.algorithm().takes() == Takes::Columns && !matches!(self.source, Source::Outside(_));
        let texts = if is_unread { schema.columns_of(&Kind::Text) } else { Vec::new() };
        for name in texts.iter().map(|&column| schema.name(column)) {
            cx.note(format!("column {name:?} is free text, which {learner} cannot learn from, and is left out"));
        }
        texts
    }

    fn with_validation<T>(
        &self,
        plan: Plan<'_>,
        validation: &Dataset<'_>,
        cx: &Context,
        work: impl FnOnce(&Plan<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut input_notes = InputNotes::default();
        let aligned = validation.table.aligned(plan.examples.features().schema(), &mut input_notes)?;
        input_notes.report(cx);
        let usable = self.usable_rows(validation, cx)?;
        let (units, x) = (&Units::found_in(validation, usable.as_deref()), aligned.features());
        self.reduce(validation, x, usable.as_deref(), true, |held_out| {
            let folds = &[Fold { train: plan.examples, held_out, needs_refit: false }];
            let summary = Some("the validation rows, which were given".to_owned());
            work(&Plan { folds, summary, units, validation: Some(x), ..plan })
        })
    }

    fn with_split<T>(
        &self,
        plan: Plan<'_>,
        given: &Dataset<'_>,
        cases: Option<&Cases>,
        cx: &Context,
        work: impl FnOnce(&Plan<'_>) -> Result<T>,
    ) -> Result<T> {
        let Plan { examples, found, origins, .. } = plan;
        let mut groups = plan.groups.map(Cow::Borrowed);
        let times = found.timeline.as_ref().map(|timeline| picked(&timeline.times, origins));
        let (count, dealt) = (self.folds.count(), cases.and_then(|cases| cases.shares.as_ref()));
        let split = match (&self.folds, &times) {
            (Folds::Given(splits), _) => Split::given(&examples, splits, |row| plan.origin(row), given.rows())?,
            (_, Some(times)) => Split::by_time(&examples, times, groups.as_deref(), count, cx)?,
            (_, None) => Split::at_random(&examples, groups.as_deref(), dealt.map(|(_, parts)| &parts[..]), count, cx)?,
        };
        if let Some(times) = &times {
            let held_out = split.sides.iter().flat_map(|[_, held_out]| held_out).copied().collect();
            groups = Some(periods::runs(held_out, times, groups.as_deref()).into());
        } else if groups.is_none() && split.repeats_rows() {
            groups = Some((0..plan.data.rows() as u32).collect());
        }
        let summary = match self.folds {
            Folds::Given(_) => split.summary.clone(),
            _ => format!("{}; {}", split.summary, found.reasons(given)),
        };
        let units = &Units { groups, counts: plan.data.counts.as_deref().map(Cow::Borrowed) };
        work(&Plan { folds: &split.folds(&examples), summary: Some(summary), units, ..plan })
    }

    fn check_folds(&self, data: &Dataset<'_>, validation: Option<&Dataset<'_>>) -> Result<()> {
        let problem = match (&self.folds, validation) {
            (&Folds::Count(folds), _) if folds == 1 || folds > MOST_FOLDS => Message::new("")
                .setting("folds")
                .text(format!(" must be 0, for one plain fit, or from 2 to {MOST_FOLDS}, not {folds}")),
            (Folds::Count(_) | Folds::Given(_), Some(_)) => {
                Message::new("a validation set takes the place of folds; leave out ").setting("folds")
            }
            (Folds::Count(0), None) if !self.searches.is_empty() => return Err(needs_folds("a search")),
            (_, Some(validation)) if validation.scale != data.scale => {
                Message::new("the validation rows have another scale than the training rows; give both the same ")
                    .setting("order")
            }
            (_, Some(validation)) if validation.costs.is_some() != data.costs.is_some() => {
                Message::new("either the training and the validation rows both have costs of their own, or neither has")
            }
            _ => return Ok(()),
        };
        Err(Error::input(problem))
    }
}

/// The `values` of the rows `origins`, or all.
fn picked<'a, T: Copy>(values: &'a [T], origins: Option<&[u32]>) -> Cow<'a, [T]> {
    origins.map_or(values.into(), |rows| rows.iter().map(|&row| values[row as usize]).collect())
}

fn check_learnable(data: &Dataset<'_>, examples: &Extended<'_>) -> Result<()> {
    let first = examples.rank(0);
    if (1..examples.rows()).all(|row| examples.rank(row) == first) {
        return Err(too_few_labels(&data.target, &data.scale.labels()[first..=first]));
    }
    match examples.mean_question_weight() {
        0.0 => Err(Error::input("every prediction costs the same, so there is nothing to learn; check the costs")),
        1e-30..=1e30 => Ok(()),
        extreme => Err(Error::input(format!("the costs are about {extreme:.0e}; rescale them to be nearer to 1"))),
    }
}
