//! Tells spellings that are sloppy from those that mean different things, by the labels of their rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use ordrank::NO_LEVEL;
use ordrank::text::{fold, is_missing};

use super::dictionary::Dictionary;

/// What becomes of the spellings that look alike.
#[derive(Default)]
pub(super) struct Spellings {
    /// For each code that is merged into another, that one.
    pub(super) merged: HashMap<usize, usize>,
    /// Those that differ only in case from another, and stay apart from it.
    pub(super) distinct: Vec<String>,
    /// The words for a missing value that are categories here, as the region `NA` is beside blanks.
    pub(super) not_missing: Vec<String>,
}

impl Spellings {
    /// `codes` has the spelling of each row, and `labels` gives the code of its label.
    pub(super) fn compare(
        cells: &Dictionary,
        codes: impl Iterator<Item = usize>,
        labels: &dyn Fn() -> Vec<u32>,
    ) -> Self {
        let mut groups = HashMap::<String, Vec<usize>>::new();
        for (code, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.parse::<u64>().is_err()) {
            groups.entry(if is_missing(cell) { String::new() } else { fold(cell) }).or_default().push(code);
        }
        groups.retain(|_, group| group.len() > 1);
        let groups = BTreeMap::from_iter(groups);
        if groups.is_empty() {
            return Self::default();
        }
        let mut tallies = vec![None; cells.len()];
        groups.values().flatten().for_each(|&code| tallies[code] = Some(Tally::new()));
        for (code, label) in codes.zip(labels()).filter(|&(_, label)| label != NO_LEVEL) {
            tallies[code].iter_mut().for_each(|tally| *tally.entry(label).or_default() += 1);
        }
        let mut found = Self::default();
        for (key, mut group) in groups {
            let (text, tally) = (|code: usize| cells.get(code).trim(), |code: usize| tallies[code].iter().flatten());
            // The others are compared with the commonest, or among missing values with the one that is surely no name.
            let rows = |code: usize| tally(code).map(|(_, rows)| rows).sum::<usize>();
            group.sort_by_key(|&code| {
                (!text(code).is_empty(), key.is_empty() && text(code) == "NA", Reverse(rows(code)))
            });
            let differs = |&&code: &&usize| {
                text(code) != text(group[0])
                    && tallies[group[0]].as_ref().zip(tallies[code].as_ref()).is_some_and(clearly_differ)
            };
            let different = group.iter().filter(differs).map(|&code| text(code).to_owned());
            if key.is_empty() {
                found.not_missing.extend(different);
            } else if different.count() > 0 {
                found.distinct.extend(group.iter().map(|&code| text(code).to_owned()));
            } else {
                found.merged.extend(group.iter().map(|&code| (code, group[0])));
            }
        }
        found
    }
}

/// The rows of each label.
type Tally = BTreeMap<u32, usize>;

/// A G-test of whether two spellings have the same share of each label, at a level of about one in 10,000.
fn clearly_differ((one, other): (&Tally, &Tally)) -> bool {
    let mut both = one.clone();
    other.iter().for_each(|(&label, rows)| *both.entry(label).or_default() += rows);
    let log_likelihood = |tally: &Tally| {
        let all = tally.values().sum::<usize>() as f64;
        tally.values().map(|&rows| rows as f64 * (rows as f64 / all).ln()).sum::<f64>()
    };
    let freedom = both.len().saturating_sub(1) as f64;
    2.0 * (log_likelihood(one) + log_likelihood(other) - log_likelihood(&both))
        > freedom + 4.0 * (2.0 * freedom).sqrt() + 8.0
}
