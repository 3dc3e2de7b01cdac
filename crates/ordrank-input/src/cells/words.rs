//! The words for a missing value, and for false and true.

use ordrank::text::{is_missing, parse_number};

fn is_among<'a>(cell: &str, spellings: impl IntoIterator<Item = &'a str>) -> bool {
    spellings.into_iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// Whether a cell among numbers or dates stands for no value. Among words, many of these would be categories.
pub(crate) fn is_placeholder(cell: &str) -> bool {
    const SPELLINGS: &str =
        "none|nil|missing|unknown|undefined|(blank)|0000-00-00|0000-00-00 00:00:00|n.a.|n.a|-|--|---|–|—|.|..|...";
    let cell = cell.trim();
    // Stata has a letter for each reason.
    is_missing(cell) || is_among(cell, SPELLINGS.split('|')) || matches!(cell.as_bytes(), [b'.', b'a'..=b'z'])
}

/// False and true as programs, people and the commonest translations of spreadsheets write them.
const BOOLEANS: &[[&str; 2]] = &[
    ["false", "true"],
    ["no", "yes"],
    ["f", "t"],
    ["n", "y"],
    ["falsch", "wahr"],
    ["faux", "vrai"],
    ["falso", "verdadero"],
    ["falso", "verdadeiro"],
    ["falso", "vero"],
    ["onwaar", "waar"],
];

/// The truth value that a word, 0 or 1 spells.
pub(crate) fn parse_boolean(cell: &str) -> Option<bool> {
    let is = |truth: bool| BOOLEANS.iter().any(|pair| cell.trim().eq_ignore_ascii_case(pair[usize::from(truth)]));
    let number = parse_number(cell);
    [false, true].into_iter().find(|&truth| number == Some(f64::from(truth)) || is(truth))
}

/// Whether `cells` are truth values. A lone `F` or `no` may be one category of many, so both words must occur.
pub(super) fn are_booleans<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let present = || cells.clone().map(str::trim).filter(|cell| !is_missing(cell));
    let occurs = |word: &&str| present().any(|cell| cell.eq_ignore_ascii_case(word));
    let is_enough =
        |pair: &[&str; 2]| if *pair == BOOLEANS[0] { pair.iter().any(occurs) } else { pair.iter().all(occurs) };
    BOOLEANS.iter().any(|pair| present().all(|cell| is_among(cell, *pair)) && is_enough(pair))
}
