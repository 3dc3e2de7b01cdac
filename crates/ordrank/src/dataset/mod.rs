//! A table with its labels, and what else is known of each row.

mod codes;
mod labels;
mod leaks;
pub(crate) mod notes;

pub(crate) use labels::too_few_labels;
use labels::{Labels, UNLABELLED};

use crate::cost::Vectors;
use crate::message::counted;
use crate::table::{NO_LEVEL, Schema};
use crate::{Column, Context, Error, Message, RankWeights, Result, Scale, Table};

/// Labelled rows, to train or to judge a ranker.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) target: String,
    pub(crate) scale: Scale,
    /// Whether the user gave the scale.
    pub(crate) declared: bool,
    pub(crate) ranks: Vec<u16>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) costs: Option<Vectors>,
    pub(crate) cost_columns: Vec<String>,
    pub(crate) counts: Option<Vec<f64>>,
    /// With the name of their column, as are the times.
    pub(crate) groups: Option<(String, Vec<u32>)>,
    pub(crate) times: Option<(String, Vec<f64>)>,
    /// Whether copies, subjects, counts, a time order and identifiers are looked for.
    pub(crate) detects: bool,
    keeps_columns: bool,
    /// Whether the rows only judge a model, and never train one.
    is_test: bool,
    drop_unlabelled: bool,
}

impl<'a> Dataset<'a> {
    /// Labels the rows of `table`. Without an `order`, numbers and bands of numbers are ordered by value; more than
    /// two words need one.
    pub fn new(table: Table<'a>, target: Column, order: Option<Scale>) -> Result<Self> {
        let (target, declared) = (labelling(&table, target)?, order.is_some());
        let labels = Labels::new(&target, None);
        let scale = order.map_or_else(|| labels.natural_scale(), Ok)?;
        let ranks = labels.ranks(&scale, Message::new("; correct it, or add it to ").setting("order"))?;
        Ok(Self { declared, ..Self::ranked(table, target.name(), scale, ranks) })
    }

    /// Rows to judge a model by, whose numbers need not be on its scale. What its columns take
    /// for missing is no label either.
    pub(crate) fn for_model(table: Table<'a>, target: Column, scale: &Scale, schema: &Schema) -> Result<Self> {
        let target = labelling(&table, target)?;
        let labels = Labels::new(&target, schema.missing_codes(0));
        let scale = labels.widen(scale)?;
        let ranks = labels.ranks(&scale, Message::new("; correct it, or train with it in ").setting("order"))?;
        Ok(Self { is_test: true, ..Self::ranked(table, target.name(), scale, ranks) })
    }

    fn ranked(table: Table<'a>, target: &str, scale: Scale, ranks: Vec<u16>) -> Self {
        let (target, cost_columns) = (target.to_owned(), Vec::new());
        let (weights, costs, groups) = (None, None, None);
        Self {
            table,
            target,
            scale,
            declared: true,
            ranks,
            weights,
            costs,
            cost_columns,
            counts: None,
            groups,
            times: None,
            detects: true,
            keeps_columns: false,
            is_test: false,
            drop_unlabelled: false,
        }
    }

    /// Skips the rows that have no label; without this they are an error.
    #[must_use]
    pub fn drop_unlabelled(self) -> Self {
        Self { drop_unlabelled: true, ..self }
    }

    /// Takes the table as it is: looks for no copies, subjects, counts, time order or identifiers in it.
    #[must_use]
    pub fn without_detection(self) -> Self {
        Self { detects: false, ..self }
    }

    /// Learns from every column, even from one that looks like an identifier.
    #[must_use]
    pub fn keep_columns(self) -> Self {
        Self { keeps_columns: true, ..self }
    }

    /// Says how many cases each row stands for, as in a table of frequencies. It trains as the rows written out would.
    pub fn with_counts(self, counts: Column) -> Result<Self> {
        let name = counts.name().to_owned();
        let counts = self.numbers(counts)?;
        if let Some(row) = counts.iter().position(|count| !(0.0..=1e15).contains(count) || count.fract() != 0.0) {
            let found = if counts[row].is_nan() { "missing".to_owned() } else { counts[row].to_string() };
            let place = Message::new(format!("the count in {name:?} is {found} at ")).row(row);
            return Err(Error::input(
                place.text("; a count is a whole number, not negative, and any other is a ").setting("weight"),
            ));
        }
        Ok(Self { counts: Some(counts), ..self })
    }

    /// Gives each row its time, as a date or a number. Models are then judged and tuned on later rows.
    pub fn with_times(self, times: Column) -> Result<Self> {
        let name = times.name().to_owned();
        let times = self.numbers(times)?;
        if let Some(row) = times.iter().position(|time| !time.is_finite()) {
            let place = Message::new(format!("the time in {name:?} is missing at ")).row(row);
            return Err(Error::input(place.text("; fill it in, or leave that row out")));
        }
        Ok(Self { times: Some((name, times)), ..self })
    }

    /// Weighs the rows, in any unit: a row of weight 2 counts twice as much as one of weight 1, and 0 removes it.
    pub fn with_weights(self, weights: Column) -> Result<Self> {
        let name = weights.name().to_owned();
        let weights = self.numbers(weights)?;
        if let Some(row) = weights.iter().position(|weight| !(0.0..=1e100).contains(weight)) {
            let found = if weights[row].is_nan() { "missing".to_owned() } else { weights[row].to_string() };
            let place = Message::new(format!("the weight in {name:?} is {found} at ")).row(row);
            return Err(Error::input(place.text("; a weight must be a finite number that is not negative")));
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Gives each row its own cost vector: one column for each rank, in the order of the scale.
    pub fn with_costs(self, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let (mut cost_columns, mut numbers) = (Vec::new(), Vec::new());
        for column in columns {
            cost_columns.push(column.name().to_owned());
            numbers.push(self.numbers(column)?);
        }
        let values = (0..self.rows()).flat_map(|row| numbers.iter().map(move |costs| costs[row])).collect();
        Ok(Self { costs: Some(Vectors::by_row(values, self.rows(), &self.scale)?), cost_columns, ..self })
    }

    /// Makes the rows that share a value of `groups` one observation: they stay in one fold, and errors count them once.
    pub fn with_groups(self, groups: Column) -> Result<Self> {
        check_rows(&self.table, &groups)?;
        let mut groups = groups.into_categories();
        groups.tidy_levels();
        let (levels, codes) = groups.as_codes().unwrap_or_default();
        let is_needed = |row: usize| !self.is_test && self.ranks[row] != UNLABELLED;
        if let Some(row) = (0..codes.len()).find(|&row| codes[row] == NO_LEVEL && is_needed(row)) {
            let place = Message::new(format!("the group in {:?} is missing at ", groups.name())).row(row);
            return Err(Error::input(place.text("; give that row a group, of its own if need be")));
        }
        let mut own = levels.len() as u32..;
        let codes = codes.iter().map(|&code| if code == NO_LEVEL { own.next().unwrap_or(0) } else { code }).collect();
        Ok(Self { groups: Some((groups.name().to_owned(), codes)), ..self })
    }

    /// The scale of the labels.
    pub fn scale(&self) -> &Scale {
        &self.scale
    }

    /// The features.
    pub fn table(&self) -> &Table<'a> {
        &self.table
    }

    /// The rank and the weight of a row, unless it has no label.
    pub fn truth(&self, row: usize) -> Option<(usize, f64)> {
        (self.ranks[row] != UNLABELLED).then(|| (usize::from(self.ranks[row]), self.frequency(row)))
    }

    /// Whether each row has costs of its own.
    pub fn has_own_costs(&self) -> bool {
        self.costs.is_some()
    }

    pub(crate) fn rows(&self) -> usize {
        self.ranks.len()
    }

    /// The weight of a row, without that of its rank.
    pub(crate) fn frequency(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row]) * self.count(row)
    }

    pub(crate) fn count(&self, row: usize) -> f64 {
        self.counts.as_ref().map_or(1.0, |counts| counts[row])
    }

    /// Whether the user chose a column, or a learner needs it as its users or items.
    pub(crate) fn insists_on(&self, column: usize) -> bool {
        self.keeps_columns || self.table.schema().fields().get(column).is_some_and(|field| field.notation.case_matters)
    }

    /// These `rows`, which may repeat, `without` some columns. It has no groups or times.
    pub(crate) fn subset(&self, rows: &[u32], without: &[usize]) -> Dataset<'static> {
        let pick = |values: &Vec<f64>| rows.iter().map(|&row| values[row as usize]).collect();
        let ranks = rows.iter().map(|&row| self.ranks[row as usize]).collect();
        Dataset {
            declared: self.declared,
            weights: self.weights.as_ref().map(pick),
            counts: self.counts.as_ref().map(pick),
            costs: self.costs.as_ref().map(|costs| costs.of_rows(rows)),
            ..Dataset::ranked(self.table.subset(rows, without), &self.target, self.scale.clone(), ranks)
        }
    }

    /// The rows that have a label and a weight above zero; `None` if all do.
    pub(crate) fn usable_rows(&self, rank_weights: &[f64], cx: &Context) -> Result<Option<Vec<u32>>> {
        if let Some(first) = self.ranks.iter().position(|&rank| rank == UNLABELLED) {
            let rows = counted(self.ranks.iter().filter(|&&rank| rank == UNLABELLED).count(), "row");
            if !self.drop_unlabelled {
                let place =
                    Message::new(format!("the target {:?} is missing in {rows}, first at ", self.target)).row(first);
                return Err(Error::input(
                    place.text("; fill it in, or skip such rows with ").setting("drop_unlabelled"),
                ));
            }
            cx.note(format!("skipped {rows} without a label"));
        }
        let usable = |&row: &usize| {
            rank_weights.get(usize::from(self.ranks[row])).is_some_and(|&weight| weight > 0.0)
                && self.frequency(row) > 0.0
        };
        match (0..self.rows()).filter(usable).count() {
            0 => Err(Error::input("no row has both a label and a weight above zero")),
            all if all == self.rows() => Ok(None),
            _ => Ok(Some((0..self.rows()).filter(usable).map(|row| row as u32).collect())),
        }
    }

    /// The usable rows of one batch of a stream, which may have none.
    pub(crate) fn rows_to_learn(&self, rank_weights: &[f64]) -> Result<Vec<u32>> {
        let counts = |row: &u32| self.truth(*row as usize).is_some_and(|(rank, own)| own * rank_weights[rank] > 0.0);
        if !self.drop_unlabelled && self.ranks.contains(&UNLABELLED) {
            self.usable_rows(rank_weights, &Context::default())?;
        }
        Ok((0..self.rows() as u32).filter(counts).collect())
    }

    /// The summed weight of the rows of each rank.
    pub(crate) fn rank_totals(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.scale.ranks()];
        for (row, &rank) in self.ranks.iter().enumerate().filter(|(_, rank)| **rank != UNLABELLED) {
            totals[usize::from(rank)] += self.frequency(row);
        }
        totals
    }

    /// The weight of each rank that makes all ranks count alike, and keeps the total weight.
    pub(crate) fn balancing_weights(&self) -> Vec<f64> {
        RankWeights::Balanced.of_totals(&self.rank_totals())
    }

    /// A column of numbers. Rows without a label are never used, so whatever they hold becomes 0.
    fn numbers(&self, column: Column) -> Result<Vec<f64>> {
        check_rows(&self.table, &column)?;
        let Some(mut numbers) = column.values.into_numbers() else {
            return Err(Error::input(format!("column {:?} must hold numbers, not text", column.field.name)));
        };
        numbers
            .iter_mut()
            .zip(&self.ranks)
            .filter(|(_, rank)| **rank == UNLABELLED)
            .for_each(|(number, _)| *number = 0.0);
        Ok(numbers)
    }
}

fn labelling(table: &Table<'_>, target: Column) -> Result<Column> {
    check_rows(table, &target)?;
    if table.rows() == 0 {
        return Err(Error::input("the table has no rows"));
    }
    let numbers = if target.as_codes().is_some() { 0 } else { target.rows() };
    if let Some(row) = (0..numbers).find(|&row| target.values.get(row).is_infinite()) {
        let place = Message::new(format!("the target {:?} is infinite at ", target.name())).row(row);
        return Err(Error::input(place.text("; a label must be a finite number or a word")));
    }
    Ok(target.into_categories())
}

fn check_rows(table: &Table<'_>, column: &Column) -> Result<()> {
    if column.rows() == table.rows() {
        return Ok(());
    }
    Err(Error::input(format!(
        "{:?} has {}, but the features have {}",
        column.name(),
        counted(column.rows(), "row"),
        table.rows()
    )))
}
