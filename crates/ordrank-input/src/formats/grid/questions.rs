//! A header of two rows, as surveys export it: questions, each above one column or above a run of sub-questions.

use std::collections::HashSet;

use ordrank::text::fold;

use crate::record::Record;

/// Whether a cell of the lower row only tells the kind of answer, as SurveyMonkey's do.
pub(super) fn is_kind_of_answer(cell: &str) -> bool {
    matches!(cell, "Response" | "Open-Ended Response")
}

/// Whether a row lacks a name for one of `columns`, or has one twice.
pub(super) fn is_incomplete(row: &Record, columns: impl IntoIterator<Item = usize>) -> bool {
    let mut names = HashSet::new();
    columns.into_iter().map(|column| row.get(column).trim()).any(|name| name.is_empty() || !names.insert(name))
}

/// One unique name for each column: its question, with the sub-question where that has several columns.
pub(super) fn joined(upper: &Record, lower: &Record) -> Record {
    let (mut questions, width) = (Vec::new(), upper.extent().max(lower.extent()));
    for column in 0..width {
        let is_continued = upper.get(column).trim().is_empty() && !lower.get(column).trim().is_empty();
        questions.push(if is_continued { questions.last().copied().unwrap_or("") } else { upper.get(column).trim() });
    }
    let (mut names, mut taken) = (Record { line: upper.line, ..Record::default() }, HashSet::new());
    for (column, &question) in questions.iter().enumerate() {
        let is_shared =
            questions.get(column + 1) == Some(&question) || (column > 0 && questions[column - 1] == question);
        let name = match lower.get(column).trim() {
            part if question.is_empty() => part.to_owned(),
            part if is_shared && !part.is_empty() && !is_kind_of_answer(part) => format!("{question} - {part}"),
            _ => question.to_owned(),
        };
        let is_new = name.is_empty() || taken.insert(fold(&name));
        names.push(&if is_new { name } else { format!("{name} (column {})", column + 1) });
    }
    (width..upper.len()).for_each(|_| names.push(""));
    names
}
