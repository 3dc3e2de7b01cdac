//! The labels' side of training: each row's questions, and what all of them say together.

use super::grid::each_row;
use super::lanes::{self, LANES, Line};
use crate::numeric::sigmoid;
use crate::numeric::thresholds::of_constant_score;
use crate::{Context, Extended, Result};

/// No weight makes a step longer than this, in units of the Hessian of the loss.
const LONGEST_STEP: f32 = 0.5;

/// For a question of unit weight. Where nearly all rows have one rank the mean Hessian is tiny, but that of the
/// other rows is not, and steps that were scaled up to match the mean would throw their factors out.
const LEAST_HESSIAN: f64 = 0.1;

/// The questions of one row.
#[derive(Clone)]
pub(super) struct Questions {
    pub weight: f32,
    /// Its weight, times how much harder than an ordinary row's its costs can pull.
    pub heaviness: f32,
    /// The step beyond which this row would overshoot.
    pub longest_step: f32,
    /// The cost steps and the right answers.
    pub lines: Vec<[Line; 2]>,
}

impl Questions {
    pub fn blank(cuts: usize) -> Self {
        Self { weight: 0.0, heaviness: 0.0, longest_step: 0.0, lines: vec![Default::default(); lanes::lines(cuts)] }
    }

    pub fn read(&mut self, examples: &Extended<'_>, row: usize, units: Units) {
        let (rank, steps) = (examples.rank(row), examples.steps(row));
        for (k, step) in steps.iter().enumerate() {
            let [steps, answers] = &mut self.lines[k / LANES];
            (steps.0[k % LANES], answers.0[k % LANES]) = ((step * units.per_step) as f32, f32::from(rank > k));
        }
        self.weight = (examples.weight(row) * units.per_weight) as f32;
        let reach = units.per_step * steps.iter().sum::<f64>();
        self.heaviness = self.weight * (LEAST_HESSIAN * reach).max(1.0) as f32;
        self.longest_step = LONGEST_STEP / (0.125 * reach).max(1.0) as f32;
    }
}

/// What row weights and cost steps are multiplied by, so that a typical row's loss has a Hessian of one.
#[derive(Clone, Copy)]
pub(super) struct Units {
    per_weight: f64,
    pub per_step: f64,
}

/// What the labels alone say.
pub(super) struct LabelStatistics {
    /// The best ones for a score of zero.
    pub thresholds: Vec<f64>,
    pub units: Units,
    example_of_rank: Vec<Option<usize>>,
}

impl LabelStatistics {
    pub fn new(examples: &Extended<'_>, cx: &Context) -> Result<Self> {
        let (mut answers, mut weight) = (vec![[0.0; 2]; examples.cuts()], 0.0);
        let mut example_of_rank = vec![None; examples.cuts() + 1];
        each_row(0..examples.rows(), cx, |row| {
            weight += examples.weight(row);
            example_of_rank[examples.rank(row)] = Some(row);
            for (sums, question) in answers.iter_mut().zip(examples.questions(row)) {
                sums[usize::from(question.above)] += question.weight;
            }
        })?;
        // A cut may have only one answer, or no weight at all.
        let smoothing =
            (answers.as_flattened().iter().sum::<f64>() / (2 * examples.rows() * examples.cuts()) as f64).max(1e-100);
        let thresholds = of_constant_score(&answers, 1.0, smoothing);
        let hessian =
            |([no, yes], &theta): (&[f64; 2], &f64)| (no + yes + 2.0 * smoothing) * sigmoid(theta) * sigmoid(-theta);
        let hessian: f64 = answers.iter().zip(&thresholds).map(hessian).sum();
        let hessian = hessian.max(LEAST_HESSIAN * answers.as_flattened().iter().sum::<f64>());
        let units = Units { per_weight: examples.rows() as f64 / weight, per_step: weight / hessian };
        Ok(Self { thresholds, units, example_of_rank })
    }

    /// The questions of each rank, for rows whose questions depend on nothing else.
    pub fn questions_by_rank(&self, examples: &Extended<'_>) -> Vec<Questions> {
        let questions = |example: &Option<usize>| {
            let mut questions = Questions::blank(examples.cuts());
            example.inspect(|&row| questions.read(examples, row, self.units));
            questions
        };
        self.example_of_rank.iter().map(questions).collect()
    }
}
