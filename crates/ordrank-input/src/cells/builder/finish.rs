//! Settles the kind of a column for training, once all its cells have been seen.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use ordrank::text::{counted, fold, is_missing, listing};
use ordrank::{Column, Context, Error, Kind, Message, Notation, Result};

use super::{ColumnBuilder, unboxed};
use crate::cells::conventions::{Role, Unread, quoted};
use crate::cells::free_text::is_free_text;
use crate::cells::spellings::Spellings;
use crate::cells::verdict::{Census, Verdict, are_codes, reason_to_leave_out, unknown_spelling};
use crate::cells::words::are_booleans;

impl ColumnBuilder {
    /// The column for training, or `None` if it is left out, with a note. `labels` gives the target's
    /// [`label_codes`](Self::label_codes), which tell whether spellings that look alike are one category.
    pub fn finish(&mut self, labels: &dyn Fn() -> Vec<u32>, cx: &Context) -> Result<Option<Column>> {
        cx.check()?;
        if self.declared_missing > 0 {
            let found = format!("column {:?} loses {} to ", self.name, counted(self.declared_missing, "value"));
            cx.note(Message::new(found).setting("missing").text(", which holds for every column"));
        }
        if self.kind.is_some() {
            let column = self.finish_kind(labels, cx)?;
            let Some(order) = self.order.take() else { return Ok(Some(column)) };
            let is_level = |level: &String| !level.trim().is_empty() && !self.is_declared_missing(level);
            return column.ordered(order.into_iter().filter(is_level)).map(Some);
        }
        let are_codes = self.has_leading_zeros && are_codes(&self.spellings);
        let mixed = match (!are_codes).then(|| self.judge()) {
            Some((Verdict::Values, _)) => return self.take(cx).map(Some),
            Some((_, first_word)) => first_word,
            None => None,
        };
        self.keep_codes();
        let mixed = mixed.or_else(|| unknown_spelling(&self.spellings).map(Message::new));
        if mixed.is_none() && is_free_text(&self.name, &self.spellings, &self.counts()) {
            self.kind = Some(Kind::Text);
            return self.take(cx).map(Some);
        }
        let is_empty = self.spellings.iter().all(is_missing);
        if let Some(reason) =
            reason_to_leave_out(&self.spellings, &self.counts()).filter(|_| self.role == Role::Inferred)
        {
            if let Some(mixed) = mixed {
                let found = Message::new(format!("column {:?} has ", self.name)).then(mixed);
                let way_out = "; correct it, leave the column out, or read it with ";
                return Err(Error::input(found.text(way_out).setting_to("categorical", [&self.name])));
            }
            let note = Message::new(format!("column {:?} {reason}, and is left out", self.name));
            let keeping = Message::new("; to keep it, use ").setting_to("categorical", [&self.name]);
            cx.note(if is_empty { note } else { note.then(keeping).text(" or ").setting_to("text", [&self.name]) });
            return Ok(None);
        }
        if let Some(mixed) = mixed {
            cx.note(Message::new(format!("column {:?} is read as categories, for it has ", self.name)).then(mixed));
        }
        self.kind = Some(match are_booleans(self.spellings.iter()) {
            _ if is_empty => Kind::Number,
            true => Kind::Boolean,
            false => Kind::Category { levels: Vec::new() },
        });
        self.finish_kind(labels, cx).map(Some)
    }

    fn finish_kind(&mut self, labels: &dyn Fn() -> Vec<u32>, cx: &Context) -> Result<Column> {
        let codes = self.cells.iter().filter_map(|&cell| unboxed(cell));
        let (Some(Kind::Category { levels }), false) = (&mut self.kind, self.role == Role::Identifiers) else {
            return self.take(cx);
        };
        let mut notation = Notation { missing: self.missing.codes.clone(), ..Notation::default() };
        if self.role == Role::Declared {
            let mut folded = HashSet::new();
            notation.keeps_spellings = !self.spellings.iter().all(|cell| folded.insert(fold(cell)));
            levels.extend(self.spellings.iter().filter(|cell| !cell.trim().is_empty()).map(str::to_owned));
            return self.coded_once(|code| code, notation);
        }
        let Spellings { merged, distinct, not_missing } = Spellings::compare(&self.spellings, codes, labels);
        for (words, what) in [(&distinct, "apart, whatever their case"), (&not_missing, "apart from missing values")] {
            if !words.is_empty() {
                cx.note(format!(
                    "column {:?} keeps {} {what}, as their rows differ in the target",
                    self.name,
                    listing(words)
                ));
            }
        }
        levels.extend(not_missing);
        notation.keeps_spellings = !distinct.is_empty();
        // The engine merges all spellings of a column, or none.
        let merged = if notation.keeps_spellings { merged } else { HashMap::new() };
        self.coded_once(|code| merged.get(&code).copied().unwrap_or(code), notation)
    }

    fn coded_once(&mut self, merged: impl Fn(usize) -> usize, notation: Notation) -> Result<Column> {
        let (spellings, cells) = (take(&mut self.spellings), take(&mut self.cells));
        let spelling = |code: usize| {
            if self.role == Role::Declared { spellings.get(code) } else { spellings.get(merged(code)).trim() }
        };
        Ok(self.coded(&spellings, &cells, spelling)?.written(notation))
    }

    /// Whether the whole column holds values, which it then keeps, and if it is mixed, its first word and row.
    fn judge(&mut self) -> (Verdict, Option<Message>) {
        let counts = self.counts();
        let value_rows = self.measure.as_ref().map_or(0, |_| self.cells.iter().filter(|cell| !cell.is_nan()).count());
        for kind in [Kind::Number, Kind::Date] {
            let (measure, readings) = self.read_as(&kind);
            match Census::of_values(value_rows).with(&readings, &counts).verdict() {
                Verdict::Words => {}
                Verdict::Values => {
                    self.keep_values((measure, readings));
                    return (Verdict::Values, None);
                }
                Verdict::Mixed => {
                    let mut codes =
                        self.cells.iter().enumerate().filter_map(|(row, &cell)| Some((row, unboxed(cell)?)));
                    let first_word = codes.find(|&(_, code)| readings[code] == Err(Unread::Word)).map(|(row, code)| {
                        let found = Message::new(format!("{} at ", quoted(self.spellings.get(code)))).row(row);
                        found.text(format!(" among its {}", measure.plural()))
                    });
                    return (Verdict::Mixed, first_word);
                }
            }
        }
        (Verdict::Words, None)
    }

    /// The number of rows that are kept as each spelling.
    fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.spellings.len()];
        self.cells.iter().filter_map(|&cell| unboxed(cell)).for_each(|code| counts[code] += 1);
        counts
    }
}
