//! Judges predictions against labelled rows, whose numbers need not be on the predictions' scale.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::cost::Vectors;
use crate::message::listing;
use crate::metrics::{Case, Tally, difference};
use crate::validation::{HeldOutRow, Units};
use crate::{Context, Cost, Dataset, Error, Metrics, Policy, Predictions, Result, Scale};

/// Labelled rows, and how to judge predictions of them.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    data: &'a Dataset<'a>,
    cost: Option<&'a Cost>,
    balanced: bool,
    held_out: Option<&'a [HeldOutRow]>,
    against: Option<&'a [&'a str]>,
}

impl<'a> Evaluator<'a> {
    /// Judges by the cost of the predictions' [`Policy`], or else by the rows' own costs, or else by the ranker's.
    pub fn new(data: &'a Dataset<'a>) -> Self {
        Self { data, cost: None, balanced: false, held_out: None, against: None }
    }

    /// Decides by the least expected `cost`, and judges by it.
    #[must_use]
    pub fn cost(self, cost: Option<&'a Cost>) -> Self {
        Self { cost, ..self }
    }

    /// Makes every rank count alike.
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Says that the predictions are of these rows, and do not follow the table.
    #[must_use]
    pub fn held_out(self, held_out: Option<&'a [HeldOutRow]>) -> Self {
        Self { held_out, ..self }
    }

    /// Compares with the `labels` that another model predicts for the same rows, under the same cost.
    #[must_use]
    pub fn against(self, labels: Option<&'a [&'a str]>) -> Self {
        Self { against: labels, ..self }
    }

    /// The metrics of a ranker's predictions.
    pub fn judge(self, predictions: &Predictions<'_>, cx: &Context) -> Result<Metrics> {
        self.judge_each(predictions, cx, |_, _, _| {})
    }

    /// As [`judge`](Self::judge), and shows `each` prediction's position, row and case.
    pub fn judge_each(
        self,
        predictions: &Predictions<'_>,
        cx: &Context,
        mut each: impl FnMut(usize, HeldOutRow, &Case<'_>),
    ) -> Result<Metrics> {
        let (Self { data, balanced, held_out: chosen, .. }, own) = (self, predictions.decision);
        let policy = |cost: &Cost| -> Policy { predictions.policy().clone().cost(cost.clone()) };
        let under = self.cost.map(|cost| predictions.decider_for(&policy(cost), cx)).transpose()?;
        let decider = under.as_ref().unwrap_or(&predictions.decider);
        let (cost, aim) = (decider.policy.given_cost(), decider.policy.interval());
        let own_costs = data.costs.as_ref().filter(|_| cost.is_none());
        let truths = Truths::new(data, &own.scale, cost.unwrap_or(&own.cost), own_costs, balanced, cx)?;
        if cost.is_none() && own_costs.is_none() && !own.cost_columns.is_empty() {
            cx.note(format!(
                "the model was trained on each row's own costs; without them, these rows are judged by the {} cost",
                own.cost
            ));
        }
        let usable = data.usable_rows(&truths.rank_weights, cx)?.filter(|_| chosen.is_none());
        let units =
            if chosen.is_none() { cx.run(|| Ok(Units::found_in(data, usable.as_deref())))? } else { Units::default() };
        let theirs = self.against.map(|labels| ranks_of(labels, predictions.len(), &data.scale)).transpose()?;
        let [mut tally, mut other] = [(); 2].map(|()| truths.tally(theirs.is_some()));
        let bars = decider.bars(aim.0, aim.1).ok();

        // Beyond the model's scale, the answer is always yes below and no above.
        let answer = |k: usize| if k < truths.known[0] { 1.0 } else { -1.0 };
        let mut margins: Vec<f64> = (0..data.scale.ranks() - 1).map(answer).collect();
        predictions.for_each(positions(usable, predictions.len()), |at, own, probabilities| {
            truths.known.windows(2).zip(own).for_each(|(pair, &margin)| margins[pair[0]..pair[1]].fill(margin));
            let known = chosen.map_or_else(|| whole_row(data, &units, at), |rows| rows[at]);
            let decided = decider.decide(own, probabilities.unwrap_or_default());
            let case = Case {
                margins: Some(&margins),
                probabilities: probabilities.filter(|_| truths.knows_every_label()),
                ..truths.case(known, decided)
            };
            tally.add(&case);
            if let Some((bars, probabilities)) = bars.as_ref().zip(probabilities) {
                tally.add_interval(&case, bars.range(own, probabilities, decided).map(|end| truths.known[end]), aim);
            }
            if let Some(theirs) = &theirs {
                other.add(&Case { prediction: theirs[at], margins: None, probabilities: None, ..case });
            }
            each(at, known, &case);
        });
        let (metrics, losses) = tally.finish_with_losses();
        let against = theirs.map(|_| difference(&losses, &other.finish_with_losses().1));
        Ok(truths.finish(Metrics { against, ..metrics }))
    }
}

/// The ranks on `scale` of the labels that another model predicts for so many `rows`.
fn ranks_of(labels: &[&str], rows: usize, scale: &Scale) -> Result<Vec<usize>> {
    if labels.len() != rows {
        return Err(Error::input(format!(
            "there are {rows} rows, but the other model has {} predictions",
            labels.len()
        )));
    }
    let mut found = HashMap::new();
    let rank = |&label| {
        found.entry(label).or_insert_with(|| scale.rank_of(label)).ok_or_else(|| {
            Error::input(format!(
                "the other model predicts {label:?}, which is not on the scale {}; both must predict the same target, \
                 and the one with the longer scale must come first",
                listing(scale.labels())
            ))
        })
    };
    labels.iter().map(rank).collect()
}

/// Judges the ranks that anything has predicted, and its probabilities, on `scale`.
/// The labels of `data` may lie off that scale, as [`Ranker::dataset`](crate::Ranker::dataset) allows.
pub fn judge_ranks(
    data: &Dataset<'_>,
    scale: &Scale,
    predicted: &[usize],
    probabilities: Option<&[f64]>,
    cost: &Cost,
    cx: &Context,
) -> Result<Metrics> {
    let ranks = scale.ranks();
    if predicted.len() != data.rows() || predicted.iter().any(|&rank| rank >= ranks) {
        return Err(Error::input(format!("there are {} labels, but {} predictions", data.rows(), predicted.len())));
    }
    if probabilities.is_some_and(|probabilities| probabilities.len() != data.rows() * ranks) {
        return Err(Error::input(format!("each of the {} rows needs {ranks} probabilities", data.rows())));
    }
    let truths = Truths::new(data, scale, cost, data.costs.as_ref(), false, cx)?;
    let mut tally = truths.tally(false);
    let probabilities = probabilities.filter(|_| truths.knows_every_label());
    let units = Units::given(data);
    for row in positions(data.usable_rows(&truths.rank_weights, cx)?, data.rows()) {
        let probabilities = probabilities.map(|all| &all[row * ranks..][..ranks]);
        tally.add(&Case { probabilities, ..truths.case(whole_row(data, &units, row), predicted[row]) });
    }
    Ok(truths.finish(tally.finish()))
}

/// The truth, the costs and the weight of each row.
struct Truths<'a> {
    data: &'a Dataset<'a>,
    /// The ranks of the rows' scale that can be predicted.
    known: Vec<usize>,
    costs: Cow<'a, Vectors>,
    is_for_kappa: bool,
    rank_weights: Vec<f64>,
    /// Where each rank of the rows' scale lies.
    steps: Vec<f64>,
}

impl<'a> Truths<'a> {
    fn new(
        data: &'a Dataset<'a>,
        scale: &Scale,
        cost: &Cost,
        own_costs: Option<&'a Vectors>,
        balanced: bool,
        cx: &Context,
    ) -> Result<Self> {
        let wide = data.scale.labels();
        let known: Vec<usize> = (0..wide.len()).filter(|&rank| scale.labels().contains(&wide[rank])).collect();
        let is_widened = known.len() == wide.len() || data.scale.numbers().is_some();
        if !is_widened || !known.iter().map(|&rank| &wide[rank]).eq(scale.labels()) {
            return Err(Error::input(
                "the rows are labelled on another scale than the model's; label them with `Ranker::dataset`",
            ));
        }
        let steps = data.scale.positions_around(&known);
        let by_rank = cost.vectors_at(scale, &data.scale, &steps)?;
        if known.len() < wide.len() {
            let strays = listing(wide.iter().filter(|label| !scale.labels().contains(label)));
            cx.note(format!(
                "the rows have labels between or beyond the model's ({strays}), which it can never predict; \
                 they are scored by their place on its scale, without the probability metrics"
            ));
        }
        let costs = own_costs.map_or(Cow::Owned(by_rank), Cow::Borrowed);
        let rank_weights = if balanced { data.balancing_weights() } else { vec![1.0; data.scale.ranks()] };
        Ok(Self { data, known, costs, is_for_kappa: cost.is_kappa() && own_costs.is_none(), rank_weights, steps })
    }

    fn tally(&self, paired: bool) -> Tally {
        Tally::spaced(self.data.scale.labels(), self.steps.clone())
            .with_rank_weights(self.rank_weights.clone())
            .judging(self.is_for_kappa, self.is_for_kappa || paired)
    }

    fn knows_every_label(&self) -> bool {
        self.known.len() == self.data.scale.ranks()
    }

    fn case(&self, HeldOutRow { row, observation, frequency }: HeldOutRow, predicted: usize) -> Case<'_> {
        let row = row as usize;
        let truth = usize::from(self.data.ranks[row]);
        Case {
            truth,
            prediction: self.known[predicted],
            weight: self.rank_weights[truth] * frequency,
            observation,
            costs: self.costs.of(row, truth),
            margins: None,
            probabilities: None,
        }
    }

    fn finish(&self, metrics: Metrics) -> Metrics {
        // A label beyond the scale shows that the highest cost is unknown, and the bound needs it.
        let has_both_ends = self.known[0] == 0 && self.known.last() == Some(&(self.data.scale.ranks() - 1));
        Metrics { cost_upper_95: metrics.cost_upper_95.filter(|_| has_both_ends), ..metrics }
    }
}

fn whole_row(data: &Dataset<'_>, units: &Units<'_>, row: usize) -> HeldOutRow {
    HeldOutRow { row: row as u32, observation: units.of(row), frequency: data.frequency(row) }
}

/// The `usable` positions, or all `count` of them.
fn positions(usable: Option<Vec<u32>>, count: usize) -> impl Iterator<Item = usize> {
    usable.unwrap_or_else(|| (0..count as u32).collect()).into_iter().map(|at| at as usize)
}
