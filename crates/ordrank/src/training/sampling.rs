//! What a learner with standard errors is told of the user's rows. Its errors follow what the user declared: what
//! detection finds shapes the folds, and is only mentioned beside the table.

use std::collections::HashMap;

use super::Trainer;
use super::memory::has_memory_for;
use crate::extended::Sampling;
use crate::validation::{Grouping, Observations};
use crate::{Context, Dataset, Error, Kind, Message, NO_LEVEL, Result};

impl Trainer {
    /// The observations of the `usable` rows of `data`, and how they were sampled if the learner asks.
    pub(super) fn observe<'d>(
        &self,
        data: &'d Dataset<'_>,
        usable: Option<&[u32]>,
        is_split: bool,
        cx: &Context,
    ) -> Result<(Observations<'d>, Option<Sampling<'d>>)> {
        let schema = data.table.schema();
        let Some(named) = self.algorithm().named_columns(&self.params, schema)? else {
            let found = Observations::of(data, usable, is_split);
            found.note_identifiers(data, cx);
            return Ok((found, None));
        };
        let mut found = Observations::of(data, usable, is_split && named.subjects.is_none());
        let groups = data.groups.as_ref().map(|(name, groups)| (name.as_str(), &groups[..]));
        let of_groups = groups.and_then(|(name, _)| schema.fields().iter().position(|field| field.name == name));
        let of_groups = of_groups.filter(|&column| !data.insists_on(column) && !named.terms.contains(&column));
        let roles = [named.subjects, of_groups];
        found.identifiers.retain(|&column| !named.terms.contains(&column) && !roles.contains(&Some(column)));
        found.note_identifiers(data, cx);
        // The table is the same without folds, and so are the doubts about its errors.
        let unsplit = (!is_split && named.subjects.is_none()).then(|| Observations::of(data, usable, true));
        let doubts = doubts(data, unsplit.as_ref().unwrap_or(&found));

        let mut left_out: Vec<usize> = roles.into_iter().flatten().chain(found.identifiers.clone()).collect();
        left_out.sort_unstable();
        left_out.dedup();
        check_memory(data, &left_out)?;
        // A table needs a column, even for a model that has no term.
        if left_out.len() + schema.columns_of(&Kind::Text).len() < schema.width() && !schema.fields().is_empty() {
            found.identifiers.clone_from(&left_out);
        }
        let subjects = named.subjects.map(|column| (schema.name(column).into_owned(), codes(data, column)));
        if let (Some((name, codes)), None) = (&subjects, &found.grouping) {
            let mut alone = codes.iter().filter(|&&code| code != NO_LEVEL).max().map_or(0, |last| last + 1)..;
            let group = |&code: &u32| if code == NO_LEVEL { alone.next().unwrap_or(0) } else { code };
            found.grouping = Some(Grouping {
                groups: codes.iter().map(group).collect(),
                key: Vec::new(),
                column: Some(name.clone()),
                reason: format!("rows that share {name:?} stay together"),
            });
        }
        let sampling = Sampling {
            origins: None,
            scale: Some(&data.scale),
            weights: data.weights.as_deref(),
            counts: data.counts.as_deref(),
            groups,
            subjects,
            left_out: left_out.into_iter().map(|column| schema.name(column).into_owned()).collect(),
            doubts,
        };
        Ok((found, Some(sampling)))
    }
}

fn doubts(data: &Dataset<'_>, found: &Observations<'_>) -> Vec<String> {
    let counts = found.case_weight.map(|_| {
        "the weights look like counts, as each pattern and label has one row; if they are, the errors are too large \
         until you give them as counts"
            .to_owned()
    });
    let groups = found.grouping.as_ref().filter(|_| data.groups.is_none()).map(|grouping| {
        format!(
            "the errors take the rows as independent, but in folds {}; if they belong together, the errors are \
             too small until you give their groups",
            grouping.reason
        )
    });
    counts.into_iter().chain(groups).collect()
}

/// A number for each distinct value of a column.
fn codes(data: &Dataset<'_>, column: usize) -> Vec<u32> {
    let (x, mut known) = (data.table.features(), HashMap::new());
    let mut code = |value: f64| {
        let next = known.len() as u32;
        *known.entry((value + 0.0).to_bits()).or_insert(next)
    };
    let values = (0..x.rows()).map(|row| x.row(row).get(column));
    values.map(|value| if value.is_nan() { NO_LEVEL } else { code(value) }).collect()
}

/// The design matrix is dense, however sparse the table.
fn check_memory(data: &Dataset<'_>, left_out: &[usize]) -> Result<()> {
    let (rows, inputs) = (data.rows(), data.table.features().inputs());
    let levels: usize = left_out.iter().filter_map(|&column| Some(data.table.schema().levels(column)?.len())).sum();
    let terms = inputs.saturating_sub(levels);
    if has_memory_for(rows.saturating_mul(terms).saturating_mul(size_of::<f64>())) {
        return Ok(());
    }
    let problem =
        format!("{rows} rows of {terms} terms need more memory than the system grants; select fewer, or use ");
    Err(Error::input(Message::new(problem).setting_to("learner", ["logistic"])))
}
