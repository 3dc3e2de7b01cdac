//! Which rows of a batch pass each test of a forest. A value is looked up once, however many tests its column has.

use super::forest::Test;
use crate::Features;

/// One bit for each row of a batch.
pub(super) type RowSet<const W: usize> = [u64; W];

/// The rows are sorted into slots, and the rows that pass a test are those of some slots.
pub(super) struct Answers {
    /// Rising.
    columns: Vec<Column>,
    slots: usize,
    /// The slots of each test end here in `passing`.
    ends: Vec<u32>,
    passing: Vec<u32>,
}

/// A column's slots are one for each of its `marks`, one for all other values, and one for missing ones.
struct Column {
    column: usize,
    first_slot: usize,
    /// The limits or the levels that its tests name, rising. The slot of a limit ends up with all rows up to it.
    marks: Vec<f64>,
    has_levels: bool,
}

impl Column {
    #[inline]
    fn slot(&self, value: f64) -> usize {
        let at = self.marks.partition_point(|&mark| mark < value);
        self.first_slot
            + match value {
                _ if value.is_nan() => self.marks.len() + 1,
                _ if self.has_levels && self.marks.get(at) != Some(&value) => self.marks.len(),
                _ => at,
            }
    }
}

impl Answers {
    /// `tests` come by rising column, and those on the cut last.
    pub(super) fn new(tests: &[&Test]) -> Self {
        let mut answers = Self { columns: Vec::new(), slots: 0, ends: Vec::new(), passing: Vec::new() };
        for tests in tests.chunk_by(|a, b| a.column() == b.column()) {
            let Some(column) = tests[0].column() else { break };
            let named = |test: &&Test| match test {
                Test::AtMost { limit, .. } => vec![*limit],
                Test::Among { levels, .. } => levels.iter().copied().map(f64::from).collect(),
                Test::CutBelow { .. } => Vec::new(),
            };
            let mut marks: Vec<f64> = tests.iter().flat_map(named).collect();
            marks.sort_unstable_by(f64::total_cmp);
            marks.dedup();
            let has_levels = matches!(tests[0], Test::Among { .. });
            let column = Column { column: column as usize, first_slot: answers.slots, marks, has_levels };
            for test in tests {
                let missing = matches!(test, Test::AtMost { missing_left: true, .. }).then_some(f64::NAN);
                answers.passing.extend(named(test).into_iter().chain(missing).map(|value| column.slot(value) as u32));
                answers.ends.push(answers.passing.len() as u32);
            }
            answers.slots += column.marks.len() + 2;
            answers.columns.push(column);
        }
        answers
    }

    /// The rows that go left at each test on a column.
    pub(super) fn of<const W: usize>(&self, x: Features<'_>) -> Vec<RowSet<W>> {
        let union = |a: RowSet<W>, b: RowSet<W>| std::array::from_fn(|word| a[word] | b[word]);
        let mut slots = vec![[0; W]; self.slots];
        let rows: Vec<_> = (0..x.rows()).map(|row| x.row(row)).collect();
        let mut place = |row: usize, slot: usize| slots[slot][row / 64] |= 1 << (row % 64);
        if x.is_sparse() {
            for (row, (column, value)) in (0..).zip(&rows).flat_map(|(at, row)| row.entries().map(move |e| (at, e))) {
                if let Ok(at) = self.columns.binary_search_by_key(&column, |used| used.column) {
                    place(row, self.columns[at].slot(value));
                }
            }
        } else {
            // All searches come before any store, so that none waits for another.
            let mut found = Vec::with_capacity(rows.len());
            for column in &self.columns {
                found.extend(rows.iter().map(|row| column.slot(row.get(column.column))));
                found.drain(..).enumerate().for_each(|(row, slot)| place(row, slot));
            }
        }
        for column in &self.columns {
            let own = &mut slots[column.first_slot..][..column.marks.len() + 2];
            if x.is_sparse() {
                let unstored = own.iter().copied().fold([0; W], union).map(|word| !word);
                let zero = column.slot(0.0) - column.first_slot;
                own[zero] = union(own[zero], unstored);
            }
            if !column.has_levels {
                (1..column.marks.len()).for_each(|at| own[at] = union(own[at], own[at - 1]));
            }
        }
        let mut start = 0;
        let answer = |&end: &u32| {
            let passing = &self.passing[std::mem::replace(&mut start, end as usize)..end as usize];
            passing.iter().map(|&slot| slots[slot as usize]).fold([0; W], union)
        };
        self.ends.iter().map(answer).collect()
    }
}
