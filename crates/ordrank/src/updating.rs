//! Teaches a trained ranker more rows.

use crate::explain::Background;
use crate::extended::{Targets, Weights};
use crate::learners::ALGORITHMS;
use crate::message::{counted, listing};
use crate::metrics::Tally;
use crate::model::Online;
use crate::record::MarginCurve;
use crate::table::InputNotes;
use crate::validation::progressive::{self, Progressive};
use crate::{Context, Dataset, Error, Extended, Features, Message, Metrics, Ranker, Result};

/// From this many rows on, the typical rows of explanations are good enough to keep.
const SETTLED_BACKGROUND: usize = 2048;
/// Before this many rows, a stream has not shown its range, and a value far outside is no news.
const SETTLED_RANGES: usize = 200;

/// Teaches a ranker of `prank` or `factor` more rows, in one batch or in many.
///
/// ```
/// use ordrank::{Column, Context, Dataset, Scale, Table, Trainer, Updater};
///
/// let (cx, table) = (Context::default(), |x: &[f64]| Table::dense(x.to_vec(), 1));
/// let first = Dataset::new(table(&[-2.0, 2.0])?, Column::numbers("y", [1.0, 3.0]), Some(Scale::new(1..=3)?))?;
/// let mut ranker = Trainer::new("prank")?.start(&first, &cx)?;
///
/// let more = ranker.dataset(table(&[0.0, 3.0, -3.0])?, Column::numbers("y", [2.0, 3.0, 1.0]))?;
/// let mut updater = Updater::new(&mut ranker)?;
/// updater.learn(&more, &cx)?;
/// assert_eq!(updater.finish(&cx).rows, 3);
/// assert_eq!(ranker.held_out().map(|metrics| metrics.rows), Some(5));
/// # Ok::<(), ordrank::Error>(())
/// ```
pub struct Updater<'a> {
    ranker: &'a mut Ranker,
    revise_items: bool,
    /// Each open column, with the most levels that it may have and those that it had at the start.
    open: Vec<OpenColumn>,
    rows: usize,
    unlabelled: usize,
    tally: Option<Tally>,
    input_notes: InputNotes,
}

#[derive(Clone, Copy)]
struct OpenColumn {
    column: usize,
    first_levels: usize,
    most_levels: usize,
}

/// What an [`Updater`] has done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    /// The rows that were learned.
    pub rows: usize,
    /// The columns that gained categories, such as users or items, and how many.
    pub new_levels: Vec<(String, usize)>,
    /// For `prank`: how it did on these rows, each predicted before it was learned.
    pub metrics: Option<Metrics>,
}

impl<'a> Updater<'a> {
    /// Fails unless `ranker` can learn more rows.
    pub fn new(ranker: &'a mut Ranker) -> Result<Self> {
        let open = online(ranker.classifier.online(), &ranker.record.learner)?.open_columns(&ranker.features);
        let open = open.into_iter().filter(|&(column, _)| ranker.transform.passes_on(column));
        let open = open.filter_map(|(column, most_levels)| {
            Some(OpenColumn { column, first_levels: ranker.schema.levels(column)?.len(), most_levels })
        });
        let (open, input_notes) = (open.collect(), InputNotes::default());
        Ok(Self { ranker, revise_items: false, open, rows: 0, unlabelled: 0, tally: None, input_notes })
    }

    /// Lets ratings change the items that a `factor` model knows, and so everyone's predictions for those.
    pub fn revise_items(self) -> Result<Self> {
        if self.ranker.classifier.recommender().is_none() {
            let problem = format!(" is for the factor learner, and this model is of {}", self.ranker.learner());
            return Err(Error::input(Message::new("").setting("revise_items").text(problem)));
        }
        Ok(Self { revise_items: true, ..self })
    }

    /// The ranker as it now is. Its [`dataset`](Ranker::dataset) labels the next batch.
    pub fn ranker(&self) -> &Ranker {
        self.ranker
    }

    /// Does now what would make the first batch slow in a large model: it indexes the users and the items, and makes room
    /// for more. This is for servers.
    pub fn prepare(&mut self) {
        for open in &self.open {
            self.ranker.schema.code_of(open.column, "");
            self.ranker.schema.reserve_levels(open.column);
            self.ranker.features.reserve_levels(open.column);
        }
        self.ranker.classifier.online().into_iter().for_each(Online::reserve);
    }

    /// Learns one batch, in the order of its rows. An error leaves the ranker as the last batch left it.
    pub fn learn(&mut self, data: &Dataset<'_>, cx: &Context) -> Result<()> {
        check_labels(self.ranker, data)?;
        let mut totals = data.rank_totals();
        totals.iter_mut().zip(&self.ranker.record.rank_totals).for_each(|(total, earlier)| *total += earlier);
        let by_rank = self.ranker.record.rank_weights.of_totals(&totals);
        let usable = data.rows_to_learn(&by_rank)?;
        if !usable.is_empty() {
            let before: Vec<usize> = self.open.iter().map(|open| self.levels(open.column)).collect();
            self.add_levels(data, &usable);
            if let Err(error) = self.learn_rows(data, &usable, by_rank, cx) {
                for (open, levels) in self.open.iter().zip(before) {
                    self.ranker.schema.truncate_levels(open.column, levels);
                    self.ranker.features.truncate_levels(open.column, levels);
                }
                return Err(error);
            }
        }
        let record = &mut self.ranker.record;
        (record.rows, record.rank_totals) = (record.rows.saturating_add(usable.len()), totals);
        self.rows += usable.len();
        self.unlabelled += (0..data.rows()).filter(|&row| data.truth(row).is_none()).count();
        Ok(())
    }

    /// Sends the notes of all batches, each once.
    pub fn finish(self, cx: &Context) -> Update {
        self.input_notes.report(cx);
        if self.unlabelled > 0 {
            cx.note(format!("skipped {} without a label", counted(self.unlabelled, "row")));
        }
        let gained = |open: &OpenColumn| {
            (self.ranker.schema.name(open.column).into_owned(), self.levels(open.column) - open.first_levels)
        };
        let new_levels = self.open.iter().map(gained).filter(|(_, count)| *count > 0).collect();
        Update { rows: self.rows, new_levels, metrics: self.tally.map(progressive::finish) }
    }

    fn levels(&self, column: usize) -> usize {
        self.ranker.schema.levels(column).map_or(0, <[String]>::len)
    }

    fn add_levels(&mut self, data: &Dataset<'_>, usable: &[u32]) {
        for &OpenColumn { column, most_levels, .. } in &self.open {
            for level in data.table.spellings(&self.ranker.schema, column, usable.iter().map(|&row| row as usize)) {
                if self.levels(column) < most_levels && self.ranker.schema.code_of(column, &level).is_none() {
                    self.ranker.schema.add_level(column, &level);
                    self.ranker.features.add_level(column, &level);
                }
            }
        }
    }

    fn learn_rows(&mut self, data: &Dataset<'_>, usable: &[u32], by_rank: Vec<f64>, cx: &Context) -> Result<()> {
        let ranker = &mut *self.ranker;
        let of_ranks = [ranker.cost().vectors(ranker.scale())?, ranker.cost().of_questions().vectors(ranker.scale())?];
        let [costs, of_questions] = of_ranks.each_ref().map(|of_ranks| data.costs.as_ref().unwrap_or(of_ranks));
        costs.check_trainable(&data.ranks, &data.scale)?;
        let units = online(ranker.classifier.online(), &ranker.record.learner)?.weight_units();
        let weights = weights_in(units, data, by_rank);
        let is_for_kappa = ranker.decision.is_for_kappa();
        let mut targets = Targets::new(&data.ranks, &weights, costs, of_questions);
        targets.is_for_kappa = is_for_kappa;

        let Ranker { schema, ranges, transform, features, classifier, record, background, decision, .. } = ranker;
        let (revise_items, tally) = (self.revise_items, &mut self.tally);
        let (state, calibration) = (&mut ranker.progressive, &mut ranker.calibration);
        let aligned = data.table.aligned(schema, &mut self.input_notes)?;
        if record.rows >= SETTLED_RANGES {
            ranges.count(aligned.features(), &ranges.ordinary(aligned.features()), &mut self.input_notes.far);
        }
        let terms = transform.terms();
        let mut learn = |x: Features<'_>| {
            let examples = Extended::new(x, &targets).choose(usable);
            let learned = online(classifier.online(), &record.learner)?.learn(&examples, revise_items, cx)?;
            ranges.widen(examples.features());
            let Some(margins) = learned else { return Ok(()) };
            let scale = &decision.scale;
            let tally = tally.get_or_insert_with(|| Tally::new(scale.labels()).judging(is_for_kappa, false));
            progressive::tally_rows(tally, &examples, &margins, calibration.as_ref());
            let judged = record.held_out.as_ref().map_or(0, |metrics| metrics.rows).min(record.rows);
            let state = state.get_or_insert_with(|| Progressive::new(scale, judged));
            *calibration = state.add(&examples, &margins, scale).or(calibration.take());
            if let Some(metrics) = state.metrics(is_for_kappa) {
                record.judge_progressively(metrics);
            }
            record.margin_curve = MarginCurve::of_batch(&**classifier, &examples);
            if terms == 0 && record.rows < SETTLED_BACKGROUND && examples.rows() > record.rows / 2 {
                *background = Background::of(&examples, cx);
            }
            Ok(())
        };
        let (table, with_terms) =
            (transform.expand(aligned.features()), (terms > 0).then(|| features.with_terms(terms)));
        let columns = with_terms.as_ref().unwrap_or(features);
        learn(table.as_ref().map_or(aligned.features(), |table| table.features_as(columns)))?;
        if terms > 0 {
            transform.take_over_terms(|texts| classifier.hand_over_terms(features.width(), texts));
        }
        Ok(())
    }
}

fn online<'m>(model: Option<&'m mut dyn Online>, learner: &str) -> Result<&'m mut dyn Online> {
    model.ok_or_else(|| refusal(learner))
}

/// Why a model of `learner` cannot learn more rows.
pub(crate) fn refusal(learner: &str) -> Error {
    let online = ALGORITHMS.iter().filter(|algorithm| algorithm.is_online());
    let able: Vec<&str> = online.map(|algorithm| algorithm.about().name).collect();
    Error::input(if able.contains(&learner) {
        format!(
            "this {learner} model was saved by an earlier release, without what it needs to learn more; train it again"
        )
    } else {
        let able = able.join(" and ");
        format!("the learner {learner} cannot learn more rows, as only {able} can; train it again on all the rows")
    })
}

/// The weights in the units of training. A row without a weight counts as the mean training row did.
fn weights_in(units: [f64; 2], data: &Dataset<'_>, by_rank: Vec<f64>) -> Weights {
    let unit = if data.weights.is_some() { units[0] } else { 1.0 };
    let is_weighted = data.weights.is_some() || data.counts.is_some();
    let by_row = is_weighted.then(|| (0..data.rows()).map(|row| data.frequency(row) / unit).collect());
    Weights { by_row, by_rank: by_rank.into_iter().map(|weight| weight / units[1]).collect(), units }
}

fn check_labels(ranker: &Ranker, data: &Dataset<'_>) -> Result<()> {
    let scale = ranker.scale();
    if data.scale != *scale {
        let label = |row: usize| Some((row, &data.scale.labels()[data.truth(row)?.0]));
        let stray = (0..data.rows()).filter_map(label).find(|(_, label)| scale.rank_of(label).is_none());
        let Some((row, label)) = stray else {
            return Err(Error::input("these rows have another scale than the model; label them with Ranker::dataset"));
        };
        let found = Message::new(format!("the label {label:?} at ")).row(row);
        let known =
            format!(" is not on the model's scale {}; correct it, or start again with it in ", listing(scale.labels()));
        return Err(Error::input(found.text(known).setting("order")));
    }
    if !ranker.cost_columns().is_empty() && !data.has_own_costs() {
        let problem = "the model was trained on each row's own costs, so these rows need theirs too; give them with ";
        return Err(Error::input(Message::new(problem).setting("costs")));
    }
    Ok(())
}
