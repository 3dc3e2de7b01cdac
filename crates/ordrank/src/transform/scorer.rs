//! Learns one number for each text, or for each level of a code: a ridge regression of the rank on its terms.
//!
//! A learner would trust a score that has seen its own row's label far too much. So the scores of training rows are
//! cross-fitted: each comes from a regression without that row's observation.

use std::array::from_fn;

use rayon::prelude::*;

use super::feature::Feature;
use super::ridge::{LANES, Lanes, TermRows, Totals};
use super::text::TextScore;
use super::vocabulary::Vocabulary;
use crate::{Context, Extended, Features, Result};

/// The lane that sees every training row. Each of the others lacks one part.
const WHOLE: usize = LANES - 1;
const PENALTIES: Lanes = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 50.0, 200.0];

/// One column's terms, ready for any number of fits.
pub(crate) struct Scorer<'a> {
    pub column: usize,
    /// The whole table.
    x: Features<'a>,
    /// For each of its rows, the place of its observation in the order in which they are dealt to the parts.
    places: &'a [u32],
    /// The last row is that of a missing value.
    terms: TermRows,
    /// None for a code, whose terms are its levels.
    vocabulary: Option<Vocabulary>,
}

/// What a scorer has learned from some training rows.
pub(crate) struct Scores {
    /// For each row of the table; cross-fitted for the training rows.
    pub of_rows: Vec<f64>,
    pub slopes: Vec<f32>,
}

impl<'a> Scorer<'a> {
    /// `examples` are rows of the table `x`.
    pub(crate) fn new(
        x: Features<'a>,
        column: usize,
        examples: &Extended<'_>,
        places: &'a [u32],
        cx: &Context,
    ) -> Result<Self> {
        if let Some(levels) = x.levels(column) {
            let rows = (0..=levels.len() as u32).map(|level| vec![(level, 1.0)]).collect();
            return Ok(Self { column, x, places, terms: TermRows { rows, width: levels.len() + 1 }, vocabulary: None });
        }
        let vocabulary = Vocabulary::of(examples.features(), column, Some(places), cx)?;
        let texts = x.texts(column).par_iter().map(String::as_str).chain([""]);
        let rows = texts.map(|text| cx.check().map(|()| vocabulary.weigh(text))).collect::<Result<_>>()?;
        Ok(Self { column, x, places, terms: TermRows { rows, width: vocabulary.len() }, vocabulary: Some(vocabulary) })
    }

    /// What scores new rows by these `slopes`.
    pub(crate) fn feature(&self, slopes: Vec<f32>) -> Feature {
        match &self.vocabulary {
            Some(vocabulary) => Feature::Text(Box::new(TextScore { vocabulary: vocabulary.clone(), slopes })),
            None => Feature::LevelScore(slopes.into_iter().map(f64::from).collect()),
        }
    }

    /// The penalty under which each half of the rows is best correlated with the other half's scores.
    pub(crate) fn best_penalty(&self, examples: &Extended<'_>, cx: &Context) -> Result<f32> {
        let halves = self.parts(examples, 2);
        let of_half = |held_out: usize| {
            let totals = self.totals(examples, |row| [halves[row] != held_out; LANES]);
            Ok(self.terms.times(&self.terms.solve(&totals, &self.penalties(&totals, PENALTIES), cx)?))
        };
        let scores: Vec<Vec<Lanes>> = (0..2).into_par_iter().map(of_half).collect::<Result<_>>()?;
        let mut sums = [[0.0; 3]; LANES];
        for (row, weight, target) in targets(examples) {
            for ([plain, squares, products], score) in
                sums.iter_mut().zip(scores[halves[row]][self.value(row)].map(f64::from))
            {
                *plain += weight * score;
                *squares += weight * score * score;
                *products += weight * score * target;
            }
        }
        let total = examples.total_weight();
        let correlations =
            sums.map(|[plain, squares, products]| products / (squares - plain * plain / total).max(1e-300).sqrt());
        Ok(PENALTIES[(0..LANES).max_by(|&a, &b| correlations[a].total_cmp(&correlations[b])).unwrap_or(0)])
    }

    pub(crate) fn cross_fit(&self, train: &Extended<'_>, penalty: f32, cx: &Context) -> Result<Scores> {
        let lanes = self.parts(train, WHOLE);
        let totals = self.totals(train, |row| from_fn(|lane| lane != lanes[row]));
        let slopes = self.terms.solve(&totals, &self.penalties(&totals, [penalty; LANES]), cx)?;
        let scores = self.terms.times(&slopes);
        Ok(Scores {
            of_rows: lanes.iter().enumerate().map(|(row, &lane)| f64::from(scores[self.value(row)][lane])).collect(),
            slopes: slopes.iter().map(|slopes| slopes[WHOLE]).collect(),
        })
    }

    fn value(&self, row: usize) -> usize {
        Some(self.x.row(row).get(self.column))
            .filter(|code| !code.is_nan())
            .map_or(self.terms.rows.len() - 1, |code| code as usize)
    }

    /// For each row of the table, which of `count` equal parts of `examples` it is in; `WHOLE` for the others.
    fn parts(&self, examples: &Extended<'_>, count: usize) -> Vec<usize> {
        let (mut rows, mut parts) = (examples.table_rows(), vec![WHOLE; self.x.rows()]);
        let place = |&row: &u32| self.places[row as usize];
        rows.sort_unstable_by_key(place);
        let mut done = 0;
        for observation in rows.chunk_by(|a, b| place(a) == place(b)) {
            observation.iter().for_each(|&row| parts[row as usize] = done * count / rows.len());
            done += observation.len();
        }
        parts
    }

    /// `sees` tells which lanes train on a row.
    fn totals(&self, examples: &Extended<'_>, sees: impl Fn(usize) -> [bool; LANES]) -> Vec<Totals> {
        let mut totals = vec![Totals::default(); self.terms.rows.len()];
        for (row, weight, target) in targets(examples) {
            let (totals, sees) = (&mut totals[self.value(row)], sees(row));
            for lane in (0..LANES).filter(|&lane| sees[lane]) {
                totals.weight[lane] += weight as f32;
                totals.target[lane] += (weight * target) as f32;
            }
        }
        totals
    }

    /// As in NBSVM (Wang and Manning 2012), a term of a text is penalised less the more its rows' mean rank stands out.
    fn penalties(&self, totals: &[Totals], penalty: Lanes) -> Vec<Lanes> {
        const PRIOR_ROWS: f32 = 2.0;
        if self.vocabulary.is_none() {
            return vec![penalty; self.terms.width];
        }
        let weights = self.terms.summed(totals, |totals, _| totals.weight);
        let sums = self.terms.summed(totals, |totals, _| totals.target);
        let lean = |term: usize, lane: usize| sums[term][lane].abs() / (weights[term][lane] + PRIOR_ROWS);
        let typical: Lanes = from_fn(|lane| {
            let sum = |power| {
                (0..self.terms.width).map(|term| lean(term, lane).powi(power) * weights[term][lane]).sum::<f32>()
            };
            (sum(2) / sum(0)).sqrt().max(1e-10)
        });
        let of_term = |term| from_fn(|lane| penalty[lane] * (2.0 / (1.0 + lean(term, lane) / typical[lane])).powi(2));
        (0..self.terms.width).map(of_term).collect()
    }
}

/// Each example's row of the table, its weight, and its rank less the mean one.
fn targets(examples: &Extended<'_>) -> impl Iterator<Item = (usize, f64, f64)> {
    let rows = 0..examples.rows();
    let mean =
        rows.clone().map(|row| examples.weight(row) * examples.rank(row) as f64).sum::<f64>() / examples.total_weight();
    rows.map(move |row| (examples.features().table_row(row), examples.weight(row), examples.rank(row) as f64 - mean))
}
