//! From a target column to ranks.

use crate::message::{listing, suggestion};
use crate::scale::MAX_RANKS;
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
    gaps: Option<&'a MissingCodes>,
}

impl<'a> Labels<'a> {
    /// `target` must be categorical.
    pub(super) fn new(target: &'a Column, gaps: Option<&'a MissingCodes>) -> Self {
        let (spellings, codes) = target.as_codes().unwrap_or_default();
        let mut counts = vec![0; spellings.len()];
        codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| counts[code as usize] += 1);
        Self { name: target.name(), spellings, codes, counts, gaps }
    }

    /// The scale of labels that carry their own order: numbers, or false and true.
    pub(super) fn natural_scale(&self) -> Result<Scale> {
        let mut present: Vec<usize> =
            (0..self.spellings.len()).filter(|&code| self.counts[code] > 0 && !self.is_missing(code)).collect();
        // Of the spellings of one label the plainest names it, and among words the commonest.
        present.sort_by_key(|&code| (self.spellings[code].trim().len(), std::cmp::Reverse(self.counts[code])));
        let (numbers, words): (Vec<usize>, Vec<usize>) = present.iter().partition(|&&code| self.number(code).is_some());
        let mut labels: Vec<String> =
            if words.is_empty() { self.distinct_numbers(numbers.clone()) } else { self.distinct_words(&present) };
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
        let is_pair = |no: &str, yes: &str| labels.len() == 2 && fold(&labels[0]) == no && fold(&labels[1]) == yes;
        if words.is_empty() || is_pair("false", "true") {
            return Scale::new(labels);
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
        labels.sort_by(|a, b| leading_number(a).total_cmp(&leading_number(b)));
        Err(Error::input(problem.setting_to("order", labels)))
    }

    /// `scale` with the numbers that lie beyond its ends, and how many of them lie below.
    pub(super) fn widen(&self, scale: &Scale) -> Result<(Scale, usize)> {
        let Some(known) = scale.numbers() else { return Ok((scale.clone(), 0)) };
        let direction = if known.is_sorted() { 1.0 } else { -1.0 };
        if !known.iter().map(|number| number * direction).is_sorted() {
            return Ok((scale.clone(), 0));
        }
        let beyond = |end: f64, side: f64| {
            let outside =
                |&code: &usize| self.number(code).is_some_and(|n| !same_number(n, end) && (n - end) * side > 0.0);
            let mut labels = self.distinct_numbers(
                (0..self.spellings.len())
                    .filter(|&code| self.counts[code] > 0 && !self.is_missing(code))
                    .filter(outside)
                    .collect(),
            );
            if direction < 0.0 {
                labels.reverse();
            }
            labels
        };
        let (below, above) = (beyond(known[0], -direction), beyond(known[known.len() - 1], direction));
        // So many strays mean another column altogether: let the first of them be reported as unknown.
        if below.len() + scale.ranks() + above.len() > MAX_RANKS {
            return Ok((scale.clone(), 0));
        }
        Ok((Scale::new(below.iter().chain(scale.labels()).chain(&above))?, below.len()))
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

    fn is_missing(&self, code: usize) -> bool {
        let label = &self.spellings[code];
        is_missing(label) || self.gaps.is_some_and(|gaps| gaps.has(label))
    }

    fn number(&self, code: usize) -> Option<f64> {
        parse_number(&self.spellings[code])
    }

    fn distinct_numbers(&self, codes: Vec<usize>) -> Vec<String> {
        let mut numbers: Vec<(f64, usize, usize)> = codes
            .into_iter()
            .enumerate()
            .filter_map(|(preference, code)| Some((self.number(code)?, preference, code)))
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

/// The number that a label such as `25%`, `$1,000` or `1 Very bad` starts with, to guess an order by; else infinity.
pub fn leading_number(label: &str) -> f64 {
    let label = label.replace('−', "-");
    let start = label.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '-');
    let end = start.char_indices().find(|&(at, c)| !(c.is_ascii_digit() || ".,".contains(c) || (c == '-' && at == 0)));
    let digits = start[..end.map_or(start.len(), |(at, _)| at)].trim_end_matches(['.', ',']);
    let has_thousands = digits.split(',').skip(1).all(|group| group.split('.').next().is_some_and(|g| g.len() == 3));
    let plain = if has_thousands { digits.replace(',', "") } else { digits.replace('.', "").replace(',', ".") };
    parse_number(&label).or(parse_number(&plain)).or(parse_number(&digits.replace('.', ""))).unwrap_or(f64::INFINITY)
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
