//! Finds the header among the first rows of a grid, below any titles and above any units.

use std::collections::HashSet;

use ordrank::text::fold;

use super::questions::{is_incomplete, is_kind_of_answer};
use crate::cells::{is_date, is_number, is_placeholder, is_unit};
use crate::record::Record;

/// How far down a header is looked for.
pub(super) const PREAMBLE_ROWS: usize = 40;

/// The first rows, with what their lower half shows of each column.
pub(super) struct TopRows<'a> {
    rows: &'a [Record],
    /// The columns that are not empty.
    used: Vec<usize>,
    /// Those among them that hold numbers or dates.
    typed: Vec<usize>,
}

pub(crate) fn is_value(cell: &str) -> bool {
    cell.parse::<f64>().is_ok_and(|number| !number.is_nan()) || is_number(cell) || is_date(cell)
}

fn is_dash(cell: &str) -> bool {
    matches!(cell, "-" | "–" | "—" | "[-]" | "(-)")
}

/// Whether a cell is a measurement such as `<5`.
fn is_bound(cell: &str) -> bool {
    is_value(cell.trim_start_matches(['<', '>', '≤', '≥', '=', '~', ' ']).trim_end_matches('+'))
}

impl<'a> TopRows<'a> {
    pub(super) fn new(rows: &'a [Record]) -> Self {
        let several = rows.iter().any(|row| row.filled().nth(1).is_some());
        let full: Vec<&Record> = rows.iter().filter(|row| row.filled().nth(usize::from(several)).is_some()).collect();
        let lower: Vec<&Record> = full[full.len() / 2..].iter().copied().take(50).collect();
        let (mut used, mut typed) = (Vec::new(), Vec::new());
        for column in 0..lower.iter().map(|row| row.extent()).max().unwrap_or(0) {
            let cells = || lower.iter().map(|row| row.get(column).trim());
            let values = cells().filter(|cell| is_value(cell)).count();
            used.extend(cells().any(|cell| !cell.is_empty()).then_some(column));
            typed.extend(
                (values > 0 && values * 2 >= cells().filter(|cell| !is_placeholder(cell)).count()).then_some(column),
            );
        }
        Self { rows, used, typed }
    }

    /// The first row of the table, be it names or data.
    pub(super) fn start(&self) -> usize {
        let top = 0..self.rows.len().min(PREAMBLE_ROWS);
        let is_filled = |&row: &usize| !self.rows[row].is_blank();
        let first =
            top.clone().find(|&row| self.is_wide(row)).or_else(|| (0..self.rows.len()).find(is_filled)).unwrap_or(0);
        // Details of an export, such as `Rows,12`, can look like data, but an empty row parts them from the table.
        let opens_table = |&row: &usize| {
            let below = self.rows[row..].iter().filter(|row| !row.is_blank()).count();
            let is_apart = row > first && self.rows[row - 1].is_blank();
            let is_wider = || (first..row).all(|above| self.rows[above].extent() < self.rows[row].extent());
            let follows_header = self.is_wide(first) && (first + 1..row).all(|between| !self.is_data(between));
            let names_types =
                self.words(row) > 0 && self.values(row) == 0 && (self.words(row) > 1 || below > row || follows_header);
            is_apart
                && below > 1
                && self.is_wide(row)
                && !self.has_same_names(first, row)
                && if self.typed.is_empty() { is_wider() } else { names_types }
        };
        top.clone().find(opens_table).unwrap_or(first)
    }

    /// The row of names: the one that looks it, unless another above the data has more of the `expected` ones.
    pub(super) fn header(&self, expected: &[&str]) -> Option<usize> {
        let (first, expected) = (self.start(), expected.iter().map(|name| fold(name)).collect::<HashSet<_>>());
        let likely = self.likely_header(first)?;
        let known = |row: usize| {
            let is_name = |&(column, cell): &(usize, &str)| {
                expected.contains(&fold(cell))
                    && (row == likely || self.rows.iter().filter(|other| other.get(column).trim() == cell).count() == 1)
            };
            self.rows[row].cells().enumerate().filter(is_name).count()
        };
        let above_data = (first..self.rows.len().min(PREAMBLE_ROWS)).take_while(|&row| !self.is_data(row));
        let rivals = [likely].into_iter().chain(above_data.filter(|&row| self.is_wide(row)));
        rivals.min_by_key(|&row| std::cmp::Reverse(known(row)))
    }

    /// The upper of two rows that name the columns only together, as questions and their sub-questions do.
    pub(super) fn questions(&self, expected: &[&str]) -> Option<usize> {
        let names_columns = |&upper: &usize| {
            let (above, below) = (&self.rows[upper], &self.rows[upper + 1]);
            let is_named =
                |&column: &usize| !above.get(column).trim().is_empty() || !below.get(column).trim().is_empty();
            // The answers to "tick all that apply" repeat their sub-question.
            let is_part = |(column, cell): (usize, &str)| {
                let is_only_answer =
                    || self.rows[upper + 2..].iter().all(|row| [cell, ""].contains(&row.get(column).trim()));
                cell.is_empty()
                    || (!is_value(cell)
                        && !is_placeholder(cell)
                        && (!self.recurs(upper + 1, column) || is_only_answer()))
            };
            let named = || self.used.iter().copied().filter(is_named);
            // A title above a header with an unnamed index looks the same, but for the names that are looked for.
            let is_expected =
                |row: &Record| row.filled().any(|cell| expected.iter().any(|name| fold(name) == fold(cell)));
            let is_header_alone =
                || is_expected(below) && !is_expected(above) && !is_incomplete(below, named().skip(1));
            above.filled().count() > 1
                && self.used.iter().skip(1).all(is_named)
                && is_incomplete(above, named())
                && is_incomplete(below, named())
                && !self.may_be_title(upper)
                && (self.words(upper + 1) == 0 || !self.is_annotation_only(upper + 1))
                && below.cells().enumerate().all(is_part)
                && !is_header_alone()
        };
        (0..self.rows.len().saturating_sub(2).min(self.start() + 1)).find(names_columns)
    }

    /// Whether a row leaves a column without a name, other than an index, or has one twice.
    pub(super) fn lacks_names(&self, row: usize) -> bool {
        is_incomplete(&self.rows[row], self.used.iter().copied().skip(usize::from(self.has_blank_corner(row))))
    }

    fn likely_header(&self, first: usize) -> Option<usize> {
        let above_data =
            (first..self.rows.len().min(PREAMBLE_ROWS)).take_while(|&row| !self.typed.is_empty() && !self.is_data(row));
        let candidates =
            above_data.filter(|&row| self.is_wide(row) && !self.is_annotation_only(row) && !self.is_survey_row(row));
        // Group names above the header repeat or leave gaps, so the header has the most distinct names.
        let names = |row: usize| {
            self.rows[row].filled().collect::<HashSet<_>>().len() + usize::from(self.has_blank_corner(row))
        };
        let best = candidates.clone().min_by_key(|&row| std::cmp::Reverse(names(row))).map(|best| {
            let mut rivals = candidates.filter(|&row| row > best && names(row) == names(best));
            rivals.find(|&row| self.may_be_title(best) && self.has_only_names(row)).unwrap_or(best)
        });
        best.or_else(|| (!self.starts_with_data(first)).then_some(first))
    }

    /// The first row below `header` that is not units, a rule, or a longer wording of the names.
    pub(super) fn first_data(&self, header: usize) -> usize {
        let annotates = |&row: &usize| {
            let words = self.words(row);
            // A dash is the unit of a pure number.
            let filled = words + self.typed_cells(row).filter(|cell| is_dash(cell)).count();
            let is_wording = filled > 1 && filled == self.typed.len() && !self.typed_cells(row).any(is_bound);
            self.is_never_data(row) || (self.values(row) == 0 && is_wording)
        };
        header + 1 + (header + 1..self.rows.len().min(header + 3)).take_while(annotates).count()
    }

    /// Whether a row under the header is units, a rule, or what a survey tool or a data frame puts there.
    pub(super) fn is_never_data(&self, row: usize) -> bool {
        let record = &self.rows[row];
        let is_rule = record.filled().any(|cell| ["---", "--:", ":--"].iter().any(|dashes| cell.contains(dashes)))
            && record.filled().all(|cell| cell.contains('-') && !cell.contains(char::is_alphanumeric));
        let names_index = row > 0 && self.has_blank_corner(row - 1) && record.extent() == 1 && self.words(row) == 1;
        let is_units = self.values(row) == 0 && self.words(row) > 0 && self.is_annotation_only(row);
        // Where dashes stand for missing values, a row of them is data.
        let has_dash = |row: &Record| row.filled().any(is_dash);
        let is_unitless = record.len() > 1
            && has_dash(record)
            && record.filled().all(is_dash)
            && !self.rows[row + 1..].iter().any(has_dash);
        is_rule || is_unitless || names_index || is_units || self.is_survey_row(row)
    }

    /// Whether a row is SurveyMonkey's kinds of answer, or Qualtrics's identifiers or the wording above them.
    fn is_survey_row(&self, row: usize) -> bool {
        let has_identifiers =
            |row: usize| self.rows.get(row).is_some_and(|row| row.get(0).starts_with("{\"ImportId\""));
        let is_kind = |(column, cell): (usize, &str)| is_kind_of_answer(cell) && !self.recurs(row, column);
        let has_kinds = self.rows[row].get(0).is_empty() && self.rows[row].cells().enumerate().any(is_kind);
        row > 0 && (has_kinds || has_identifiers(row) || has_identifiers(row + 1))
    }

    /// Whether a cell comes again in its column.
    fn recurs(&self, row: usize, column: usize) -> bool {
        self.rows[row + 1..].iter().any(|below| below.get(column).trim() == self.rows[row].get(column).trim())
    }

    /// Whether a row is a comment, or has a number or a date, as `Survey,2024` has.
    fn may_be_title(&self, row: usize) -> bool {
        let first = self.rows[row].get(0).trim();
        (first.starts_with('#') && first != "#" && !first.starts_with("# of ")) || self.rows[row].filled().any(is_value)
    }

    /// Whether each cell of a row is a word that does not recur in its column.
    fn has_only_names(&self, row: usize) -> bool {
        let is_name = |(column, cell): (usize, &str)| {
            cell.is_empty()
                || (cell.starts_with(char::is_alphabetic)
                    && !is_value(cell)
                    && !is_placeholder(cell)
                    && !self.recurs(row, column))
        };
        self.rows[row].cells().enumerate().all(is_name)
    }

    /// Whether a row reaches across most of the table, as a title does not.
    fn is_wide(&self, row: usize) -> bool {
        let filled = self.used.iter().filter(|&&column| !self.rows[row].get(column).trim().is_empty()).count();
        filled > 0 && (filled + usize::from(self.has_blank_corner(row))) * 2 > self.used.len()
    }

    /// Whether only the first cell is empty, as above a data frame's index.
    fn has_blank_corner(&self, row: usize) -> bool {
        let row = &self.rows[row];
        row.extent() > 1
            && row.get(0).is_empty()
            && row.filled().count() + 1 == row.extent()
            && self.used.first() == Some(&0)
    }

    fn has_same_names(&self, a: usize, b: usize) -> bool {
        self.rows[a].cells().eq(self.rows[b].cells())
    }

    fn typed_cells(&self, row: usize) -> impl Iterator<Item = &str> {
        self.typed.iter().map(move |&column| self.rows[row].get(column).trim()).filter(|cell| !cell.is_empty())
    }

    fn values(&self, row: usize) -> usize {
        self.typed_cells(row).filter(|cell| is_value(cell)).count()
    }

    /// The words of a row that stand above numbers or dates.
    fn words(&self, row: usize) -> usize {
        self.typed_cells(row).filter(|cell| !is_value(cell) && !is_placeholder(cell)).count()
    }

    fn is_data(&self, row: usize) -> bool {
        self.values(row) > 0 && self.words(row) == 0 && self.is_wide(row)
    }

    /// Whether all that a row has above numbers is units, as in `kg` or `[°C]`, and it is not the first row.
    fn is_annotation_only(&self, row: usize) -> bool {
        let is_annotation =
            |cell: &str| is_unit(cell) || cell.starts_with(['(', '[']) || cell.contains("---") || is_placeholder(cell);
        let is_below_names = row > 0 && self.is_wide(row - 1) && self.values(row - 1) == 0;
        is_below_names && self.typed_cells(row).all(is_annotation)
    }

    /// Whether a row with no word above a number is data, not a header of years or of a table of words.
    fn starts_with_data(&self, first: usize) -> bool {
        let Some(row) = self.rows.get(first) else { return false };
        let below =
            || self.rows[first + 1..].iter().filter(|other| !other.is_blank() && !other.cells().eq(row.cells()));
        let recurs = |column: usize| below().any(|other| other.get(column).trim() == row.get(column).trim());
        let has_repeats = |column: usize| {
            let cells: Vec<&str> = below().map(|other| other.get(column)).collect();
            cells.iter().collect::<HashSet<_>>().len() * 3 <= cells.len()
        };
        let texts: Vec<usize> =
            self.used.iter().copied().filter(|column| self.typed.binary_search(column).is_err()).collect();
        if self.typed.is_empty() {
            return texts.len() > 1 && texts.iter().filter(|&&column| recurs(column)).count() * 4 >= texts.len() * 3;
        }
        // A data frame without names numbers its columns from 0; years count up too.
        let numbers: Vec<f64> = self.typed_cells(first).filter_map(|cell| cell.parse().ok()).collect();
        let counts_up = numbers.len() > 1 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let stands_out = || !self.typed.iter().all(|&column| recurs(column)) && below().count() > 0;
        let is_sequence = counts_up && (numbers.len() > 2 || numbers[0] >= 1900.0) && stands_out();
        let tops_index =
            self.has_blank_corner(first) && below().all(|other| !other.get(0).is_empty()) && !has_repeats(0);
        let names_category = texts.iter().any(|&column| has_repeats(column) && !recurs(column))
            && !texts.iter().any(|&column| recurs(column));
        let is_header = is_sequence || tops_index || (names_category && below().count() > 0);
        self.is_data(first) && !is_header
    }
}
