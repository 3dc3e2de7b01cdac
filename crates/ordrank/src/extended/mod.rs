//! The extended examples of the reduction, as a view of a table.

pub(crate) mod profiles;
mod sampling;
mod targets;

pub(crate) use sampling::Sampling;
pub(crate) use targets::{Targets, Weights};

use crate::{Features, Question};

/// The extended examples: every row with its K−1 questions. It is a view, and repeats no features.
#[derive(Clone, Copy)]
pub struct Extended<'a> {
    features: Features<'a>,
    targets: &'a Targets<'a>,
    sampling: Option<&'a Sampling<'a>>,
}

/// Rows that ask the same questions, and their summed weight.
pub(crate) struct Alike<'a> {
    pub rank: usize,
    pub steps: &'a [f64],
    pub weight: f64,
}

impl Alike<'_> {
    /// The price of the least mistake downward and upward, where there is one.
    pub(crate) fn nearest_steps(&self) -> [Option<f64>; 2] {
        let ((below, above), costs) = (self.steps.split_at(self.rank), |step: &f64| *step > 0.0);
        [below.iter().copied().rfind(costs), above.iter().copied().find(costs)]
    }
}

impl<'a> Extended<'a> {
    pub(crate) fn new(features: Features<'a>, targets: &'a Targets<'a>) -> Self {
        Self { features, targets, sampling: None }
    }

    pub(crate) fn with_sampling(self, sampling: Option<&'a Sampling<'a>>) -> Self {
        Self { sampling, ..self }
    }

    /// How the user's rows were drawn, for a learner that has [asked](crate::model::Algorithm::named_columns).
    pub(crate) fn sampling(&self) -> Option<&'a Sampling<'a>> {
        self.sampling
    }

    /// The features of the rows.
    #[inline]
    pub fn features(&self) -> Features<'a> {
        self.features
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.features.rows()
    }

    /// The number of questions for each row, K−1.
    #[inline]
    pub fn cuts(&self) -> usize {
        self.targets.cuts()
    }

    /// The questions of one row, by rising `k`.
    #[inline]
    pub fn questions(&self, row: usize) -> impl Iterator<Item = Question> + use<'a> {
        self.targets.questions(self.features.table_row(row))
    }

    /// The true rank of a row: its questions below this have the answer yes.
    #[inline]
    pub(crate) fn rank(&self, row: usize) -> usize {
        self.targets.rank(self.features.table_row(row))
    }

    /// The weight of a row, with the weight of its rank.
    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.targets.weight(self.features.table_row(row))
    }

    /// The weights of a row's questions, before [`weight`](Self::weight).
    #[inline]
    pub(crate) fn steps(&self, row: usize) -> &'a [f64] {
        self.targets.steps(self.features.table_row(row))
    }

    /// What each prediction costs for a row, before its weight.
    #[inline]
    pub(crate) fn costs(&self, row: usize) -> &'a [f64] {
        self.targets.costs(self.features.table_row(row))
    }

    /// The weight of a row without that of its rank, which is what probabilities must respect.
    #[inline]
    pub(crate) fn frequency(&self, row: usize) -> f64 {
        self.targets.frequency(self.features.table_row(row))
    }

    pub(crate) fn targets(&self) -> &'a Targets<'a> {
        self.targets
    }

    /// The [`Features::table_row`] of each row.
    pub(crate) fn table_rows(&self) -> Vec<u32> {
        (0..self.rows()).map(|row| self.features.table_row(row) as u32).collect()
    }

    /// Whether two rows have one rank and share their steps, as they do unless each brings its own costs.
    #[inline]
    pub(crate) fn ask_alike(&self, row: usize, other: usize) -> bool {
        self.rank(row) == self.rank(other) && std::ptr::eq(self.steps(row), self.steps(other))
    }

    /// The rows, with those that [ask alike](Self::ask_alike) weighed together.
    pub(crate) fn merged(&self) -> Vec<Alike<'a>> {
        let (mut merged, mut latest) = (Vec::<Alike<'a>>::new(), vec![None; self.cuts() + 1]);
        for row in 0..self.rows() {
            let (rank, weight) = (self.rank(row), self.weight(row));
            if let Some((_, at)) = latest[rank].filter(|&(other, _): &(usize, usize)| self.ask_alike(row, other)) {
                merged[at].weight += weight;
            } else {
                latest[rank] = Some((row, merged.len()));
                merged.push(Alike { rank, steps: self.steps(row), weight });
            }
        }
        merged
    }

    /// The mean price of the least mistake, in the cheaper direction. It is 1 for the named costs, and dividing by it
    /// makes a fit the same in any currency.
    pub(crate) fn least_step(&self) -> f64 {
        let mut sides = [[0.0; 2]; 2];
        for rows in self.merged() {
            for ([sum, weight], step) in sides.iter_mut().zip(rows.nearest_steps()) {
                if let Some(step) = step {
                    *sum += rows.weight * step;
                    *weight += rows.weight;
                }
            }
        }
        sides.iter().map(|[sum, weight]| sum / weight).filter(|mean| mean.is_normal()).reduce(f64::min).unwrap_or(1.0)
    }

    /// The summed weight of the rows.
    pub(crate) fn total_weight(&self) -> f64 {
        (0..self.rows()).map(|row| self.weight(row)).sum()
    }

    /// The mean weight of a question.
    pub(crate) fn mean_question_weight(&self) -> f64 {
        let total: f64 = self.merged().iter().map(|rows| rows.weight * rows.steps.iter().sum::<f64>()).sum();
        total / (self.rows() * self.cuts()) as f64
    }

    /// See [`Targets::levelled`]. Under any other cost, these examples and zero.
    pub(crate) fn levelled(&self) -> (Self, f64) {
        self.targets.levelled().map_or((*self, 0.0), |(targets, offset)| (Self { targets, ..*self }, offset))
    }

    /// The same examples, with the values that their rows have among all the rows of a changed table.
    pub(crate) fn with_values(&self, changed: Features<'a>) -> Self {
        Self { features: changed.with_rows_of(self.features), ..*self }
    }

    /// Other rows of the same table, by their [`Features::table_row`].
    pub(crate) fn choose(&self, table_rows: &'a [u32]) -> Self {
        Self { features: self.features.choose(table_rows), ..*self }
    }
}

/// For each cut, the weight of its noes and of its yeses.
pub(crate) fn answer_weights(examples: &Extended<'_>) -> Vec<[f64; 2]> {
    let mut answers = vec![[0.0; 2]; examples.cuts()];
    for Alike { rank, steps, weight } in examples.merged() {
        (0..).zip(&mut answers).zip(steps).for_each(|((k, own), step)| own[usize::from(rank > k)] += weight * step);
    }
    answers
}
