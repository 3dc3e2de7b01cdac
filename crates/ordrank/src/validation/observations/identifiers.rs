//! Finds the columns that only tell rows or subjects apart. New rows have other values there, so whatever a learner makes
//! of them is wrong: in a file sorted by its label, a row number predicts perfectly.

use super::Labelled;
use super::names::{Hint, hint};
use crate::table::Kind;

/// The values that it takes to tell an identifier by its name, and without one.
const LEAST_NAMED: usize = 10;
const LEAST_UNNAMED: usize = 50;
/// Most columns of measurements repeat a value within so many rows.
const GLANCE: usize = 2000;

pub(super) fn of_rows(rows: Labelled<'_>) -> Vec<usize> {
    // Sparse columns are mostly zero.
    let width = if rows.x.is_sparse() { 0 } else { rows.x.width() };
    (0..width).filter(|&column| Numbers::of(rows, column).is_some_and(|numbers| numbers.identify())).collect()
}

/// The columns that have one value for each of the `groups`, and identify them.
pub(super) fn of_groups(rows: Labelled<'_>, groups: &[u32]) -> Vec<usize> {
    let firsts = rows.first_rows(groups);
    let once = rows.choose(&firsts);
    let identifies = |&column: &usize| match rows.x.levels(column) {
        Some(levels) => {
            let mut seen = vec![false; levels.len()];
            let present = (0..once.rows()).map(|row| once.value(row, column)).filter(|level| !level.is_nan());
            let distinct = present.filter(|&level| !std::mem::replace(&mut seen[level as usize], true)).count();
            once.rows() >= LEAST_NAMED && 10 * distinct >= 9 * once.rows() && 10 * levels.len() <= 11 * once.rows()
        }
        // A measurement can define the groups, and then it has one value for each too.
        None => Numbers::of(once, column)
            .is_some_and(|found| found.identify() && (found.hint > Hint::None || !found.predict())),
    };
    (0..if rows.x.is_sparse() { 0 } else { rows.x.width() }).filter(identifies).collect()
}

/// A column of whole numbers that hardly repeat.
struct Numbers {
    hint: Hint,
    /// Each value with its row's rank, sorted.
    sorted: Vec<(f64, u16)>,
    rises: bool,
}

impl Numbers {
    fn of(rows: Labelled<'_>, column: usize) -> Option<Self> {
        let first = |count: usize, hint: &dyn Fn() -> Hint| {
            let cells = (0..count).map(|row| (rows.value(row, column), rows.rank(row))).filter(|cell| !cell.0.is_nan());
            let mut sorted: Vec<(f64, u16)> =
                cells.map(|cell| (cell.0.fract() == 0.0).then_some(cell)).collect::<Option<_>>()?;
            let rises = sorted.is_sorted_by(|a, b| a.0 < b.0);
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let numbers = Self { hint: hint(), sorted, rises };
            let allowed = if numbers.hint >= Hint::Identifier { count / 20 } else { 0 };
            (2 * numbers.sorted.len() > count && numbers.repeats() <= allowed).then_some(numbers)
        };
        let hint = || hint(&rows.x.name(column));
        (*rows.x.schema().kind(column) == Kind::Number).then_some(())?;
        first(rows.rows().min(GLANCE), &hint).and_then(|_| first(rows.rows(), &hint))
    }

    fn repeats(&self) -> usize {
        self.sorted.windows(2).filter(|pair| pair[0].0 == pair[1].0).count()
    }

    fn identify(&self) -> bool {
        let count = self.sorted.len();
        let (low, high) = (self.sorted[0].0, self.sorted[count - 1].0);
        if self.hint >= Hint::Identifier {
            return count >= LEAST_NAMED;
        }
        let are_years = self.hint == Hint::None && low >= 1500.0 && (1900.0..=2100.0).contains(&high);
        if self.hint < Hint::None || are_years || count < LEAST_UNNAMED {
            return false;
        }
        // Measurements would have collided about this often, so these values were handed out.
        let collisions = (count * count) as f64 / (2.0 * (high - low));
        let step = self.sorted[1].0 - low;
        let is_even = self.sorted.windows(2).all(|pair| pair[1].0 - pair[0].0 == step);
        // The levels of an experiment, such as doses, are evenly spaced too. Rows are numbered by ones from 0 or 1, or
        // from some large number.
        let is_numbering = if step == 1.0 { low <= 1.0 || high >= 1000.0 } else { low > 10.0 * step && low >= 1000.0 };
        if self.hint == Hint::None && is_even && !is_numbering && self.predict() {
            return false;
        }
        let counts_up = is_even || low > 2.0 * (high - low);
        let digits = if low >= 1.0 && low.log10().floor() == high.log10().floor() { low.log10() + 1.0 } else { 0.0 };
        collisions > 12.0
            || (self.rises && counts_up)
            || (self.hint == Hint::Number && (self.rises || digits >= 5.0) && !self.predict())
            || (digits >= 7.0 && !self.predict())
    }

    /// Whether the label follows the value: rows that are neighbours in it agree more than rows far apart.
    fn predict(&self) -> bool {
        let count = self.sorted.len();
        let distance = |lag: usize| {
            (0..count).map(|at| f64::from(self.sorted[at].1.abs_diff(self.sorted[(at + lag) % count].1))).sum::<f64>()
        };
        distance(1) < (1.0 - 2.5 / (count as f64).sqrt()) * distance(count / 3)
    }
}
