//! Finds the code of a category from its text.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::notation::Notation;
use crate::spelling::{fold, parse_iso_date, parse_number, spell_number};

/// An index for each column, built on first use and then kept: a column of identifiers may have millions of levels.
#[derive(Clone, Default)]
pub(super) struct LevelIndex(OnceLock<Arc<[OnceLock<Codes>]>>);

type Codes = HashMap<String, usize>;

const SEVERAL: usize = usize::MAX;

impl LevelIndex {
    /// The code of `level` among the `known` ones of a `column` of `width`.
    pub(super) fn find(
        &self,
        [column, width]: [usize; 2],
        notation: &Notation,
        known: &[String],
        level: &str,
    ) -> Option<usize> {
        let columns = self.0.get_or_init(|| (0..width).map(|_| OnceLock::new()).collect());
        let codes = columns[column].get_or_init(|| index(known, notation));
        let loosely = || codes.get(level.trim()).or(codes.get(&loose_key(level)).filter(|&&code| code != SEVERAL));
        let found = codes.get(&notation.key_of(level)).or_else(|| notation.keeps_spellings.then(loosely)?);
        found.or_else(|| codes.get(&respelt(level)?)).copied()
    }

    /// Enters a new level, if its column has an index yet.
    pub(super) fn add(&mut self, column: usize, notation: &Notation, level: &str, code: usize) {
        if let Some(codes) = self.0.get_mut().and_then(|columns| Arc::make_mut(columns)[column].get_mut()) {
            codes.insert(notation.key_of(level), code);
            add_other_spellings(codes, notation, level, code);
        }
    }
}

fn index(known: &[String], notation: &Notation) -> Codes {
    let mut codes: Codes = known.iter().map(|level| notation.key_of(level)).zip(0..).collect();
    known.iter().enumerate().for_each(|(code, level)| add_other_spellings(&mut codes, notation, level, code));
    codes
}

fn add_other_spellings(codes: &mut Codes, notation: &Notation, level: &str, code: usize) {
    // A frame of `f32` gives 0.30000001192092896 where its owner writes 0.3.
    let narrow = parse_number(level).filter(|&number| number.fract() != 0.0 && f64::from(number as f32) == number);
    for spelling in respelt(level).into_iter().chain(narrow.and_then(|number| respelt(&(number as f32).to_string()))) {
        codes.entry(spelling).or_insert(code);
    }
    if notation.keeps_spellings {
        codes.entry(loose_key(level)).and_modify(|code| *code = SEVERAL).or_insert(code);
    }
}

/// Where levels keep their spellings, another case still finds one that it does not tell from a second.
fn loose_key(level: &str) -> String {
    format!("\0{}", fold(level))
}

/// One file's `07` or `7.0` is another's `7`, and a date is its days since 1970, as in a column of dates.
fn respelt(level: &str) -> Option<String> {
    let days = || {
        let instant = level.parse::<Timestamp>().ok();
        instant.map(|instant| instant.as_duration().as_secs_f64() / 86_400.0).or_else(|| parse_iso_date(level))
    };
    let number = parse_number(level).or_else(|| (level.as_bytes().get(4) == Some(&b'-')).then(days)?);
    number.filter(|number| number.abs() < 1e15).map(spell_number)
}

/// It only repeats what the fields say, so it never tells two schemas apart.
impl PartialEq for LevelIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for LevelIndex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LevelIndex").finish_non_exhaustive()
    }
}
