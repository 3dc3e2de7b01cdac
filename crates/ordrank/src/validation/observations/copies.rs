//! Tells copies of a row (double entry, oversampling, a join) from patterns that recur by nature.
//!
//! In a table of a few discrete columns new rows will repeat old ones too, and grouping them would hold out a whole
//! category. Copies exceed the repeats that chance gives, and agree in their label.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::Labelled;
use super::patterns::{Patterns, common_divisor, hash_cell, hash_row};
use crate::numeric::spread;
use crate::spelling::fold;
use crate::table::Kind;

/// Fewer repeats than this share of the rows change no figure.
const LEAST_SHARE: f64 = 0.001;
/// Cohen's kappa between the labels of a row and of its repeat.
const LEAST_AGREEMENT: f64 = 0.7;
const LEAST_EXCESS: f64 = 1.5;
const SENTENCE_BYTES: usize = 24;

/// The groups of copies, if the table has any, and the columns in which they are equal.
pub(super) fn find(rows: Labelled<'_>, skipped: &[usize]) -> Option<(Vec<u32>, Vec<usize>)> {
    let without = |skipped: &[usize]| {
        let hash = |row: usize| hash_row(rows, row, skipped);
        let sample = Patterns::sample(rows.rows(), hash);
        let all = || Patterns::of(rows.rows(), |row| Some(hash(row)));
        let groups = match are_copies(rows, &sample, skipped) {
            true => all().groups(rows),
            false => times_entered(rows, &sample).map(|times| entries(rows, &all(), times))?,
        };
        Some((groups, key(rows, skipped)))
    };
    let texts = rows.x.schema().columns_of(&Kind::Text);
    let by_text = texts.into_iter().find_map(|column| same_openings(rows, column, skipped));
    by_text.or_else(|| without(skipped)).or_else(|| without(&[skipped, &stamps(rows, skipped)?].concat()))
}

/// The same where each row stands for as many cases as its count, which are copies unless their patterns recur by nature.
pub(super) fn find_counted(rows: Labelled<'_>, counts: &[f64], skipped: &[usize]) -> Option<(Vec<u32>, Vec<usize>)> {
    const ENOUGH_CASES: usize = 100_000;
    let written_out = |row: usize| {
        let row = rows.x.table_row(row);
        std::iter::repeat_n(row as u32, (counts[row] as usize).min(2 + ENOUGH_CASES / rows.rows()))
    };
    let cases: Vec<u32> = (0..rows.rows()).flat_map(written_out).collect();
    let cases = rows.choose(&cases);
    let patterns = Patterns::of(rows.rows(), |row| Some(hash_row(rows, row, skipped)));
    // Cases that lie together agree by construction, so it is the rows of one pattern that must not differ.
    let differing = patterns.repeats().filter(|&[a, b]| rows.rank(a) != rows.rank(b)).count();
    let sample = Patterns::sample(cases.rows(), |case| hash_row(cases, case, skipped));
    (10 * differing < rows.rows() && are_copies(cases, &sample, skipped))
        .then(|| (patterns.groups(rows), key(rows, skipped)))
}

fn key(rows: Labelled<'_>, skipped: &[usize]) -> Vec<usize> {
    (0..rows.x.width()).filter(|column| !skipped.contains(column)).collect()
}

/// A text that is posted again may have other cells beside it, or a few more words.
fn same_openings(rows: Labelled<'_>, column: usize, skipped: &[usize]) -> Option<(Vec<u32>, Vec<usize>)> {
    const WORDS: usize = 10;
    let hash = |row: usize| match rows.x.text(row, column) {
        short if short.len() < SENTENCE_BYTES => hash_row(rows, row, skipped),
        text => {
            let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(WORDS);
            BuildHasherDefault::<DefaultHasher>::default().hash_one(Vec::from_iter(words.map(fold)))
        }
    };
    let patterns = Patterns::of(rows.rows(), |row| Some(hash(row)));
    are_copies(rows, &patterns, skipped).then(|| (patterns.groups(rows), key(rows, skipped)))
}

/// One or two columns that never repeat beside many that do, such as the time at which each answer was sent.
fn stamps(rows: Labelled<'_>, skipped: &[usize]) -> Option<Vec<usize>> {
    const MOST: usize = 2;
    const LEAST_OTHERS: usize = 5;
    let sample: Vec<usize> = spread(rows.rows().min(1000), rows.rows()).collect();
    let never_repeats = |column: &usize| {
        let mut seen = HashSet::new();
        !skipped.contains(column) && sample.iter().all(|&row| seen.insert(rows.value(row, *column).to_bits()))
    };
    let width = if rows.x.is_sparse() { 0 } else { rows.x.width() };
    let stamps: Vec<usize> = (0..width).filter(never_repeats).take(MOST + 1).collect();
    ((1..=MOST).contains(&stamps.len()) && width >= skipped.len() + stamps.len() + LEAST_OTHERS).then_some(stamps)
}

fn are_copies(rows: Labelled<'_>, sample: &Patterns, skipped: &[usize]) -> bool {
    let repeats = sample.repeats().count();
    if repeats < 2 || (repeats as f64) < LEAST_SHARE * sample.rows() as f64 {
        return false;
    }
    let agreeing = sample.repeats().filter(|&[a, b]| rows.rank(a) == rows.rank(b)).count() as f64 / repeats as f64;
    let by_chance: f64 = rows.shares().iter().map(|share| share * share).sum();
    agreeing - by_chance >= LEAST_AGREEMENT * (1.0 - by_chance)
        && has_many_patterns(rows, sample)
        && repeats as f64 / sample.rows() as f64 >= LEAST_EXCESS * share_of_chance_repeats(rows, skipped)
}

/// Whether the patterns are more than the few cells of a design, which every new row would fall in too.
fn has_many_patterns(rows: Labelled<'_>, sample: &Patterns) -> bool {
    let firsts: Vec<usize> = sample.iter().filter_map(|mut equal| equal.next()).take(100).collect();
    let is_measured = |(column, _): (usize, f64)| {
        let values = Patterns::of(firsts.len(), |at| Some(hash_cell(column, rows.value(firsts[at], column))));
        rows.x.levels(column).is_none() && 5 * values.iter().count() >= 4 * firsts.len()
    };
    firsts.len() == 100
        || sample.rows() <= 4 * firsts.len()
        || (firsts.len() >= 10 && rows.x.row(firsts[0]).entries().any(is_measured))
}

/// The share of the rows that repeat another once each column is shuffled by itself.
fn share_of_chance_repeats(rows: Labelled<'_>, skipped: &[usize]) -> f64 {
    // Multiplying by a prime that is no factor of the number of rows permutes them.
    const PRIMES: [u64; 8] =
        [15_485_863, 32_452_843, 49_979_687, 67_867_967, 86_028_121, 104_395_301, 122_949_823, 141_650_939];
    let mut hashes = vec![0_u64; rows.rows()];
    for row in 0..rows.rows() {
        for (column, value) in rows.x.row(row).entries().filter(|(column, _)| !skipped.contains(column)) {
            let shift = hash_cell(column, 1.0) >> 32;
            let hash =
                &mut hashes[((row as u64 * PRIMES[column % PRIMES.len()] + shift) % rows.rows() as u64) as usize];
            *hash = hash.wrapping_add(hash_cell(column, value));
        }
    }
    // Two people may both write "Great!", but not one sentence.
    for column in rows.x.schema().columns_of(&Kind::Text) {
        for row in (0..rows.rows()).filter(|&row| rows.x.text(row, column).len() >= SENTENCE_BYTES) {
            hashes[row] = hash_cell(column, row as f64 + 0.5);
        }
    }
    let shuffled = Patterns::sample(hashes.len(), |row| hashes[row]);
    shuffled.repeats().count() as f64 / shuffled.rows().max(1) as f64
}

/// Two or three, if a table of recurring patterns was entered that many times: all its counts are then multiples.
fn times_entered(rows: Labelled<'_>, sample: &Patterns) -> Option<usize> {
    let counts: Vec<usize> = sample.label_counts(rows).flatten().collect();
    let times = counts.iter().fold(0.0, |divisor, &count| common_divisor(count as f64, divisor, 0.5)) as usize;
    // A balanced design has equal counts by nature.
    (counts.len() >= 20 && (2..=3).contains(&times) && counts.iter().any(|&count| count > times)).then_some(times)
}

/// Groups of `times` rows with one pattern and one label.
fn entries(rows: Labelled<'_>, patterns: &Patterns, times: usize) -> Vec<u32> {
    let mut groups: Vec<u32> = (0..rows.ranks.len() as u32).collect();
    for equal in patterns.iter() {
        let mut equal: Vec<usize> = equal.map(|row| rows.x.table_row(row)).collect();
        equal.sort_by_key(|&row| rows.ranks[row]);
        equal.chunks(times).for_each(|entry| entry.iter().for_each(|&row| groups[row] = entry[0] as u32));
    }
    groups
}
