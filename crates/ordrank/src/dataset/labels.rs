//! From a target column to ranks.

use super::codes;
use crate::message::{listing, suggestion};
use crate::scale::{MAX_RANKS, bands};
use crate::spelling::{fold, parse_number, same_number};
use crate::table::{MissingCodes, NO_LEVEL, is_missing};
use crate::{Column, Error, Message, Result, Scale};

/// The rank of a row without a label.
pub(crate) const UNLABELLED: u16 = u16::MAX;

/// A target column, as its distinct spellings and a code for each row.
pub(super) struct Labels<'a> {
    name: &'a str,
    spellings: &'a [String],
    codes: &'a [u32],
    counts: Vec<usize>,
    missing_codes: Option<&'a MissingCodes>,
}

impl<'a> Labels<'a> {
    /// `target` must be categorical.
    pub(super) fn new(target: &'a Column, missing_codes: Option<&'a MissingCodes>) -> Self {
        let (spellings, codes) = target.as_codes().unwrap_or_default();
        let mut counts = vec![0; spellings.len()];
        codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| counts[code as usize] += 1);
        Self { name: target.name(), spellings, codes, counts, missing_codes }
    }

    /// The scale of labels that need no order from the user: numbers, bands of numbers, or just two words.
    pub(super) fn natural_scale(&self) -> Result<Scale> {
        let present = self.present();
        let (numbers, words): (Vec<usize>, Vec<usize>) = present.iter().partition(|&&code| self.number(code).is_some());
        let mut labels = if words.is_empty() { self.distinct_numbers(&numbers) } else { self.distinct_words(&present) };
        let name = self.name;
        if labels.len() > MAX_RANKS {
            return Err(Error::input(format!(
                "the target {name:?} has {} distinct labels, and the limit is {MAX_RANKS}; bin it into a few ranks, or use a regressor",
                labels.len()
            )));
        }
        if labels.len() < 2 {
            return Err(too_few_labels(name, &labels));
        }
        if words.is_empty() {
            let scale = Scale::new(labels)?;
            return self.refuse_codes(&scale, &[]).map(|()| scale);
        }
        if labels.iter().map(|label| fold(label)).eq(["false", "true"]) {
            return Scale::new(labels);
        }
        if let Some(bands) = bands::in_order(&labels) {
            return Scale::new(bands);
        }
        if labels.len() == 2 && numbers.is_empty() {
            labels.sort();
            return Scale::unordered(labels);
        }
        let rows = |codes: &[usize]| codes.iter().map(|&code| self.counts[code]).sum::<usize>();
        let problem = if rows(&words) * 10 <= rows(&numbers) {
            let (row, code) = self.first_row(|code| words.contains(&code));
            let found =
                Message::new(format!("the target {name:?} holds numbers, but has {:?} at ", self.spellings[code]));
            found.row(row).text("; correct it, or if it is a label give the order, lowest first: ")
        } else {
            Message::new(format!(
                "the labels of {name:?} are words, so their order is unknown; rearrange them, lowest first, in "
            ))
        };
        labels.sort_by(|a, b| bands::first_number(a).total_cmp(&bands::first_number(b)));
        Err(Error::input(problem.setting_to("order", labels)))
    }

    /// A model's `scale` with the numbers that lie between its labels or beyond its ends.
    pub(super) fn widen(&self, scale: &Scale) -> Result<Scale> {
        let Some(known) = scale.numbers() else { return Ok(scale.clone()) };
        let direction = if known.is_sorted() { 1.0 } else { -1.0 };
        let mut strays = self.present();
        strays.retain(|&code| !known.iter().any(|&known| self.number(code).is_none_or(|n| same_number(n, known))));
        let mut labels = self.distinct_numbers(&strays);
        // So many strays mean another column altogether: let the first of them be reported as unknown.
        let are_too_many = labels.len() + scale.ranks() > MAX_RANKS;
        if labels.is_empty() || are_too_many || !known.iter().map(|number| number * direction).is_sorted() {
            return Ok(scale.clone());
        }
        labels.extend_from_slice(scale.labels());
        let place = |label: &String| parse_number(label).unwrap_or_default() * direction;
        labels.sort_by(|a, b| place(a).total_cmp(&place(b)));
        let wide = Scale::new(labels)?;
        self.refuse_codes(&wide, scale.labels()).map(|()| wide)
    }

    /// Stops at numbers of `scale` that look like codes for no answer, unless they are `known` to be ranks.
    fn refuse_codes(&self, scale: &Scale, known: &[String]) -> Result<()> {
        let numbers = scale.numbers().unwrap_or_default();
        let mut labels: Vec<(f64, &String)> = numbers.into_iter().zip(scale.labels()).collect();
        labels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut counted: Vec<codes::Counted> = labels.iter().map(|label| (label.0, 0)).collect();
        for (number, code) in self.present().into_iter().filter_map(|code| Some((self.number(code)?, code))) {
            let at = labels.partition_point(|label| label.0 < number && !same_number(label.0, number));
            counted[at.min(labels.len() - 1)].1 += self.counts[code];
        }
        counted.iter_mut().for_each(|(_, rows)| *rows = (*rows).max(1));
        let ranks = codes::ranks_among(&counted);
        let outer = labels[..ranks.start].iter().chain(&labels[ranks.end..]).map(|label| label.1);
        let found: Vec<&String> = outer.filter(|label| !known.contains(label)).collect();
        if found.is_empty() {
            return Ok(());
        }
        let (name, low, high) = (self.name, labels[ranks.start].1, labels[ranks.end - 1].1);
        let problem = Message::new(format!(
            "beside labels from {low} to {high}, the target {name:?} has {}, as a survey codes no answer. To skip those rows, use ",
            listing(&found)
        ));
        let skip = problem.setting_to("missing", found).text(" with ").setting("drop_unlabelled");
        Err(Error::input(skip.text("; if they are ranks, train with ").setting_to("order", scale.labels())))
    }

    /// The rank of each row. `way_out` ends the error for a label that is not on the scale.
    pub(super) fn ranks(&self, scale: &Scale, way_out: Message) -> Result<Vec<u16>> {
        let mut known: Vec<Option<u16>> = vec![None; self.spellings.len()];
        let mut ranks = Vec::with_capacity(self.codes.len());
        for (row, &code) in self.codes.iter().enumerate() {
            let Some(known) = known.get_mut(code as usize) else {
                ranks.push(UNLABELLED);
                continue;
            };
            let label = &self.spellings[code as usize];
            *known = known
                .or_else(|| scale.rank_of(label).map(|rank| rank as u16))
                .or_else(|| self.is_missing(code as usize).then_some(UNLABELLED));
            let Some(rank) = *known else {
                let found = Message::new(format!("the label {label:?} at ")).row(row);
                let scale_is = format!(" of {:?} is not on the scale {}", self.name, listing(scale.labels()));
                let advice = match suggestion(label, scale.labels()) {
                    nearest if nearest.is_empty() => way_out.text(". ").then(if_no_answer(label)),
                    nearest => way_out.text(nearest),
                };
                return Err(Error::input(found.text(scale_is).then(advice)));
            };
            ranks.push(rank);
        }
        Ok(ranks)
    }

    /// The codes of the labels that occur. Of the spellings of one label the plainest comes first, then the commonest.
    fn present(&self) -> Vec<usize> {
        let mut present: Vec<usize> =
            (0..self.spellings.len()).filter(|&code| self.counts[code] > 0 && !self.is_missing(code)).collect();
        present.sort_by_key(|&code| (self.spellings[code].trim().len(), std::cmp::Reverse(self.counts[code])));
        present
    }

    fn is_missing(&self, code: usize) -> bool {
        let label = &self.spellings[code];
        is_missing(label) || self.missing_codes.is_some_and(|missing_codes| missing_codes.has(label))
    }

    fn number(&self, code: usize) -> Option<f64> {
        parse_number(&self.spellings[code])
    }

    fn distinct_numbers(&self, codes: &[usize]) -> Vec<String> {
        let mut numbers: Vec<(f64, usize, usize)> = codes
            .iter()
            .enumerate()
            .filter_map(|(preference, &code)| Some((self.number(code)?, preference, code)))
            .collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let plainest =
            numbers.chunk_by(|a, b| same_number(a.0, b.0)).filter_map(|alike| alike.iter().min_by_key(|entry| entry.1));
        plainest.map(|entry| self.spellings[entry.2].trim().to_owned()).collect()
    }

    fn distinct_words(&self, codes: &[usize]) -> Vec<String> {
        let mut words: Vec<String> = codes.iter().map(|&code| self.spellings[code].trim().to_owned()).collect();
        words.sort_by_cached_key(|word| fold(word));
        words.dedup_by_key(|word| fold(word));
        words
    }

    fn first_row(&self, matches: impl Fn(usize) -> bool) -> (usize, usize) {
        self.codes.iter().map(|&code| code as usize).enumerate().find(|&(_, code)| matches(code)).unwrap_or_default()
    }
}

/// The way to skip the rows of a label that is no rank, such as "Don't know" or 99.
pub(super) fn if_no_answer(label: &str) -> Message {
    let skip = Message::new("If it means no answer, skip its rows: ").setting_to("missing", [label]);
    skip.text(" with ").setting("drop_unlabelled")
}

/// The error for a target with one distinct label, or none.
pub(crate) fn too_few_labels(target: &str, labels: &[String]) -> Error {
    Error::input(match labels.first() {
        None => format!("the target {target:?} has no labels; check that it is the right column"),
        Some(only) => {
            format!("the target {target:?} has only one distinct label, {only:?}; learning needs more than one class")
        }
    })
}
