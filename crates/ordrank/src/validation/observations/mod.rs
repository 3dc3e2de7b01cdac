//! What one independent observation of a table is.
//!
//! Every held-out figure rests on the held-out rows being as new to a fit as future rows will be. So folds deal out
//! observations, and those are not always rows: they may be a row with its copies, a subject with its visits, one of the
//! cases that a row counts, or a later period.

mod agreement;
mod copies;
mod counts;
mod identifiers;
mod names;
mod neighbours;
mod patterns;
mod subjects;
mod time;

use std::borrow::Cow;

pub(crate) use time::Timeline;

use crate::message::{counted, listing};
use crate::{Context, Dataset, Error, Features, Kind, Message, Result};

/// What the user said of a dataset's rows, and what was found in them.
#[derive(Default)]
pub(crate) struct Observations<'a> {
    /// The columns that only tell rows or subjects apart.
    pub identifiers: Vec<usize>,
    pub grouping: Option<Grouping<'a>>,
    pub timeline: Option<Timeline<'a>>,
    /// The weight of one case, if the weights turn out to be counts.
    pub case_weight: Option<f64>,
}

/// Rows that belong together.
pub(crate) struct Grouping<'a> {
    /// A number for each row of the table.
    pub groups: Cow<'a, [u32]>,
    /// The columns in which a group's rows are equal; none if the user gave the groups, or they are only close.
    pub key: Vec<usize>,
    /// The column that names the groups.
    pub column: Option<String>,
    /// What stays together and why, as a clause.
    pub reason: String,
}

/// The rows that are looked at: those with a label and a weight.
#[derive(Clone, Copy)]
struct Labelled<'a> {
    x: Features<'a>,
    /// By the rows of the whole table.
    ranks: &'a [u16],
}

impl<'a> Labelled<'a> {
    fn rows(&self) -> usize {
        self.x.rows()
    }

    fn rank(&self, row: usize) -> u16 {
        self.ranks[self.x.table_row(row)]
    }

    fn value(&self, row: usize, column: usize) -> f64 {
        self.x.row(row).get(column)
    }

    fn choose(&self, table_rows: &'a [u32]) -> Self {
        Self { x: self.x.choose(table_rows), ..*self }
    }

    /// The share of each rank.
    fn shares(&self) -> Vec<f64> {
        let mut shares = Vec::new();
        for rank in (0..self.rows()).map(|row| usize::from(self.rank(row))) {
            shares.resize(shares.len().max(rank + 1), 0.0);
            shares[rank] += 1.0 / self.rows() as f64;
        }
        shares
    }

    /// The table row of each group's first row.
    fn first_rows(&self, groups: &[u32]) -> Vec<u32> {
        let mut seen = vec![false; self.ranks.len()];
        let rows = (0..self.rows()).map(|row| self.x.table_row(row) as u32);
        rows.filter(|&row| !std::mem::replace(&mut seen[groups[row as usize] as usize], true)).collect()
    }
}

impl<'a> Observations<'a> {
    /// Looks at the `usable` rows of `data`, or at all. What the user has given is not looked for, and groups and a time
    /// order only if the rows are to be `judged`.
    pub(crate) fn of(data: &'a Dataset<'_>, usable: Option<&[u32]>, judged: bool) -> Self {
        let all = Labelled { x: data.table.features(), ranks: &data.ranks };
        let rows = usable.map_or(all, |usable| all.choose(usable));
        let mut found = Self { grouping: given_groups(data), timeline: Timeline::given(data), ..Self::default() };
        if !data.detects {
            return found;
        }
        let mut skipped = identifiers::of_rows(rows);
        if skipped.len() == rows.x.width() {
            skipped.clear();
        }
        found.add_identifiers(data, skipped.clone());
        if let (Some(weights), None) = (&data.weights, &data.counts) {
            found.case_weight = counts::case_weight(rows, weights, &skipped);
        }
        if judged && found.grouping.is_none() {
            found.timeline = found.timeline.or_else(|| Timeline::found(rows));
            let time = found.timeline.as_ref().and_then(|timeline| timeline.column);
            found.identifiers.retain(|&column| Some(column) != time);
            found.grouping = match (&data.counts, found.case_weight) {
                (Some(counts), _) => copies::find_counted(rows, counts, &skipped).map(|(groups, key)| {
                    let reason = "the cases of a row stay together, as they are copies of one".to_owned();
                    Grouping { groups: groups.into(), key, column: None, reason }
                }),
                (None, Some(_)) => None,
                (None, None) => found_groups(rows, &skipped),
            };
        }
        if let Some(grouping) = &found.grouping {
            let of_groups = identifiers::of_groups(rows, &grouping.groups);
            found.add_identifiers(data, of_groups);
        }
        found
    }

    /// Keeps the columns that the user asked for, and at least one.
    fn add_identifiers(&mut self, data: &Dataset<'_>, mut columns: Vec<usize>) {
        columns.retain(|column| !self.identifiers.contains(column) && !data.insists_on(*column));
        if self.identifiers.len() + columns.len() < data.table.schema().width() {
            self.identifiers.extend(columns);
            self.identifiers.sort_unstable();
        }
    }

    /// The identifiers, unless the table is a bare matrix, whose columns are known by their position.
    pub(crate) fn droppable(&self, data: &Dataset<'_>) -> &[usize] {
        if data.table.schema().fields().is_empty() { &[] } else { &self.identifiers }
    }

    pub(crate) fn note_identifiers(&self, data: &Dataset<'_>, cx: &Context) {
        for &column in &self.identifiers {
            let name = data.table.schema().name(column);
            let found = format!("column {name:?} only tells rows or subjects apart, and is left out; to keep it, use ");
            cx.note(Message::new(found).setting_to("detect", [false]));
        }
    }

    /// Why the folds are as they are, in clauses.
    pub(crate) fn reasons(&self, data: &Dataset<'_>) -> String {
        let counted = self.counts(data).map(|counts| {
            let why = if self.case_weight.is_some() { "each pattern and label has one row, so " } else { "" };
            let dealt = if self.grouping.is_none() { ", which are dealt out" } else { "" };
            format!("{why}the rows count {} cases{dealt}", counts.iter().sum::<f64>())
        });
        let reasons = [
            self.timeline.as_ref().map(|time| &time.reason),
            self.grouping.as_ref().map(|groups| &groups.reason),
            counted.as_ref(),
        ];
        match reasons.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("; ") {
            none if none.is_empty() && data.detects => "the rows look independent".to_owned(),
            none if none.is_empty() => "the rows are taken as independent".to_owned(),
            reasons => reasons,
        }
    }

    /// How many cases each row of `data` stands for, unless each is one.
    pub(crate) fn counts<'d>(&self, data: &'d Dataset<'_>) -> Option<Cow<'d, [f64]>> {
        let cases = |weight: f64, case: f64| if weight > 0.0 { (weight / case).round().max(1.0) } else { 0.0 };
        let found = self.case_weight.zip(data.weights.as_ref());
        let found = found.map(|(case, weights)| weights.iter().map(|&weight| cases(weight, case)).collect());
        found.or(data.counts.as_deref().map(Cow::Borrowed))
    }
}

impl Dataset<'_> {
    /// Leaves out row numbers and other numeric identifiers, as training does, and free text, which has no one number.
    pub fn without_identifiers(mut self, cx: &Context) -> Result<Self> {
        let usable = self.usable_rows(&vec![1.0; self.scale.ranks()], &cx.silent())?;
        let found = cx.run(|| Ok(Observations::of(&self, usable.as_deref(), false)))?;
        found.note_identifiers(&self, cx);
        let (schema, texts) = (self.table.schema(), self.table.schema().columns_of(&Kind::Text));
        texts
            .iter()
            .for_each(|&column| cx.note(format!("column {:?} is free text, and is left out", schema.name(column))));
        let dropped = [found.droppable(&self), &texts].concat();
        if dropped.len() == schema.width() {
            return Err(Error::input("there are no feature columns to learn from"));
        }
        if !dropped.is_empty() {
            self.table = self.table.subset(&Vec::from_iter(0..self.rows() as u32), &dropped);
        }
        Ok(self)
    }
}

fn given_groups<'a>(data: &'a Dataset<'_>) -> Option<Grouping<'a>> {
    data.groups.as_ref().map(|(name, groups)| Grouping {
        groups: groups.into(),
        key: Vec::new(),
        column: Some(name.clone()),
        reason: format!("rows that share {name:?} stay together"),
    })
}

/// Subjects if there are any, since their rows include their copies.
fn found_groups(rows: Labelled<'_>, skipped: &[usize]) -> Option<Grouping<'static>> {
    let copies = copies::find(rows, skipped);
    let distinct = copies.as_ref().map(|(groups, _)| rows.first_rows(groups));
    let originals = distinct.as_ref().map_or(rows, |distinct| rows.choose(distinct));
    if let Some(key) = subjects::find(originals, skipped) {
        let groups = subjects::groups(rows, &key);
        let (subjects, names) = (rows.first_rows(&groups).len(), || key.iter().map(|&column| rows.x.name(column)));
        let reason = format!(
            "rows that share {} stay together, as their labels agree like those of one subject ({})",
            listing(names()),
            counted(subjects, "subject")
        );
        let column = names().next().filter(|_| key.len() == 1).map(Cow::into_owned);
        return Some(Grouping { groups: groups.into(), key, column, reason });
    }
    if let Some(groups) = neighbours::find(rows, originals, skipped) {
        let repeats = rows.rows() - rows.first_rows(&groups).len();
        let reason = format!("nearly equal rows stay together, as {repeats} of the rows all but repeat another");
        return Some(Grouping { groups: groups.into(), key: Vec::new(), column: None, reason });
    }
    let reason = format!("copies stay together, as {} of the rows repeat another", rows.rows() - originals.rows());
    copies.map(|(groups, key)| Grouping { groups: groups.into(), key, column: None, reason })
}
