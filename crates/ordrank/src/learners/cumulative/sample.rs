//! The rows that enter the likelihood: those without a missing value, as under R's `na.omit`.

use crate::extended::Sampling;
use crate::message::counted;
use crate::{Error, Extended, Features, NO_LEVEL, Result};

#[derive(Clone, Copy)]
pub(super) struct Case {
    /// Its place in [`Sample::x`].
    pub row: u32,
    /// The user's row.
    pub origin: u32,
    pub rank: u16,
    /// What multiplies its log likelihood: its count times its sampling weight, in [`Sample::unit`].
    pub weight: f64,
    pub count: f64,
}

pub(super) struct Sample<'a> {
    pub x: Features<'a>,
    pub sampling: &'a Sampling<'a>,
    /// The columns that get terms.
    pub columns: Vec<usize>,
    /// By rising rank.
    pub cases: Vec<Case>,
    /// The ranks that have cases.
    pub ranks: Vec<usize>,
    pub incomplete: Vec<Case>,
    /// The names of the columns in which those lack a value, each with their number; the worst first.
    pub missing: Vec<(String, usize)>,
    /// The columns that have no value at all. They are left out, in place of every row.
    pub empty: Vec<usize>,
    /// The mean sampling weight.
    pub unit: f64,
}

impl<'a> Sample<'a> {
    /// The user's own rows, or for a fold the cases that were dealt to it.
    pub fn new(examples: &Extended<'a>, sampling: &'a Sampling<'a>, is_fold: bool) -> Result<Self> {
        let x = examples.features();
        let case = |row: usize| {
            let origin = sampling.origin(x.table_row(row));
            let given = |values: Option<&[f64]>| values.map_or(1.0, |values| values[origin as usize]);
            let (weight, count) = match is_fold {
                true => (examples.frequency(row), sampling.counts.map_or(1.0, |_| examples.frequency(row))),
                false => (given(sampling.weights) * given(sampling.counts), given(sampling.counts)),
            };
            Case { row: row as u32, origin, rank: examples.rank(row) as u16, weight, count }
        };
        let mut all: Vec<Case> = (0..x.rows()).map(case).collect();
        if !is_fold {
            all.dedup_by_key(|case| case.origin);
        }

        let gaps =
            |case: &Case| x.row(case.row as usize).entries().filter(|entry| entry.1.is_nan()).map(|entry| entry.0);
        let mut lacking = vec![0; x.width()];
        all.iter().flat_map(gaps).for_each(|column| lacking[column] += 1);
        let is_term = |&column: &usize| !sampling.left_out.iter().any(|name| *name == x.name(column));
        let (empty, columns): (Vec<usize>, Vec<usize>) =
            (0..x.width()).filter(is_term).partition(|&column| lacking[column] == all.len());
        let gappy: Vec<usize> = columns.iter().copied().filter(|&column| lacking[column] > 0).collect();
        let mut missing = Vec::from_iter(gappy.iter().map(|&column| (x.name(column).into_owned(), lacking[column])));
        let is_nobody =
            |case: &Case| sampling.subjects.as_ref().is_some_and(|of| of.1[case.origin as usize] == NO_LEVEL);
        if let Some((name, _)) = &sampling.subjects {
            missing.push((name.clone(), all.iter().filter(|case| is_nobody(case)).count()));
        }
        missing.retain(|(_, rows)| *rows > 0);
        missing.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));

        let (mut by_rank, mut incomplete) = (vec![Vec::new(); examples.cuts() + 1], Vec::new());
        for case in all {
            let has_gap = gappy.iter().any(|&column| x.row(case.row as usize).get(column).is_nan());
            if has_gap || is_nobody(&case) { &mut incomplete } else { &mut by_rank[usize::from(case.rank)] }.push(case);
        }
        let ranks = (0..by_rank.len()).filter(|&rank| !by_rank[rank].is_empty()).collect();
        let mut sample =
            Self { x, sampling, columns, cases: by_rank.concat(), ranks, incomplete, missing, empty, unit: 1.0 };
        if sample.ranks.len() < if is_fold { 1 } else { 2 } {
            return Err(Error::input(format!(
                "the cumulative link model leaves out the rows with a missing value, and the others have fewer than \
                 two ranks. Values are missing in {}; fill them in, or leave out such columns",
                sample.gaps()
            )));
        }
        if sampling.weights.is_some() {
            let unit = sample.cases.iter().map(|case| case.weight).sum::<f64>() / sample.observations();
            sample.cases.iter_mut().for_each(|case| case.weight /= unit);
            sample.unit = unit;
        }
        Ok(sample)
    }

    pub fn observations(&self) -> f64 {
        self.cases.iter().map(|case| case.count).sum()
    }

    pub fn value(&self, case: &Case, column: usize) -> f64 {
        self.x.row(case.row as usize).get(column)
    }

    /// Where values are missing, in words.
    pub fn gaps(&self) -> String {
        const SHOWN: usize = 8;
        let each = self.missing.iter().take(SHOWN).map(|(name, rows)| format!("{name:?} ({})", counted(*rows, "row")));
        let more = (self.missing.len() > SHOWN).then(|| format!("{} more columns", self.missing.len() - SHOWN));
        each.chain(more).collect::<Vec<_>>().join(", ")
    }
}
