//! The terms of a column that are common enough to keep, and a text as their TF-IDF weights.

use std::sync::OnceLock;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::terms::{Family, each_term, words};
use crate::format::packed;
use crate::numeric::spread;
use crate::spelling::fold;
use crate::{Context, Features, Result};

/// A term of fewer independent observations could tell of one person, and is not kept.
const LEAST_OBSERVATIONS: u32 = 5;
/// Of each family, the commonest are kept.
const MOST_TERMS: usize = 200_000;
/// So much text is enough to tell which terms are common.
const ENOUGH_BYTES: usize = 1 << 25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    /// The words and pairs, and then the n-grams. Terms are numbered in this order.
    terms: [Vec<String>; 2],
    /// The inverse document frequency of each term.
    #[serde(with = "packed")]
    idf: Vec<f32>,
    #[serde(skip)]
    numbers: OnceLock<[HashMap<String, u32>; 2]>,
}

impl Vocabulary {
    /// `groups` has a number for each row of the whole table, unless they are independent.
    pub(crate) fn of(x: Features<'_>, column: usize, groups: Option<&[u32]>, cx: &Context) -> Result<Self> {
        let observation = |row: usize| groups.map_or(row as u32, |groups| groups[x.table_row(row)]);
        let step = (0..x.rows()).map(|row| x.text(row, column).len()).sum::<usize>() / ENOUGH_BYTES + 1;
        let mut sample: Vec<usize> = spread(x.rows().div_ceil(step), x.rows()).collect();
        sample.sort_by_key(|&row| observation(row));
        // For each term: its observations, and the last of them.
        let (mut counts, mut total, mut current) = (<[HashMap<String, [u32; 2]>; 2]>::default(), 0, None);
        for (observation, text) in sample.into_iter().map(|row| (observation(row), x.text(row, column))) {
            cx.check()?;
            total += u32::from(current.replace(observation) != Some(observation));
            each_term(&words(&fold(text)), |family, term, _| {
                let [count, last] = counts[family as usize].entry_ref(term).or_default();
                *count += u32::from(std::mem::replace(last, total) != total);
            });
        }
        let kept = counts.map(|counts| {
            let common = counts.into_iter().filter(|(_, [count, _])| *count >= LEAST_OBSERVATIONS);
            let mut kept: Vec<(u32, String)> = common.map(|(term, [count, _])| (count, term)).collect();
            kept.sort_unstable_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
            kept.truncate(MOST_TERMS);
            kept
        });
        if kept.iter().all(Vec::is_empty) {
            let name = x.name(column);
            cx.note(format!("column {name:?} teaches nothing, as no word of it is in {LEAST_OBSERVATIONS} rows"));
        }
        let idf = |(count, _): &(u32, String)| (1.0 + (f64::from(total + 1) / f64::from(count + 1)).ln()) as f32;
        Ok(Self {
            idf: kept.iter().flatten().map(idf).collect(),
            terms: kept.map(|kept| kept.into_iter().map(|(_, term)| term).collect()),
            numbers: OnceLock::new(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.idf.len()
    }

    pub(super) fn words_and_pairs(&self) -> &[String] {
        &self.terms[Family::Words as usize]
    }

    pub(super) fn number(&self, family: Family, term: &str) -> Option<u32> {
        let numbers = self.numbers.get_or_init(|| {
            let mut next = 0..;
            self.terms.each_ref().map(|terms| terms.iter().cloned().zip(&mut next).collect())
        });
        numbers[family as usize].get(term).copied()
    }

    /// The rising numbers of a text's terms, with their weights. Repeats count by their logarithm, and each family has
    /// the length one.
    pub(super) fn weigh(&self, text: &str) -> Vec<(u32, f32)> {
        let mut numbers = Vec::new();
        each_term(&words(&fold(text)), |family, term, _| numbers.extend(self.number(family, term)));
        numbers.sort_unstable();
        let weight = |same: &[u32]| (same[0], (1.0 + libm::logf(same.len() as f32)) * self.idf[same[0] as usize]);
        let mut weights: Vec<(u32, f32)> = numbers.chunk_by(|a, b| a == b).map(weight).collect();
        let first_ngram = weights.partition_point(|&(number, _)| (number as usize) < self.words_and_pairs().len());
        for family in <[_; 2]>::from(weights.split_at_mut(first_ngram)) {
            let length = family.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            family.iter_mut().for_each(|(_, weight)| *weight /= length);
        }
        weights
    }

    pub(super) fn is_sound(&self) -> bool {
        self.terms[0].len() + self.terms[1].len() == self.len() && self.idf.iter().all(|idf| (1.0..100.0).contains(idf))
    }
}
