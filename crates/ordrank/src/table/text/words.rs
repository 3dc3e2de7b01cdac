//! The words for a missing value, and for false and true.

fn is_among(cell: &str, spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// Whether a cell spells a missing value. `None` does not: it is a real rank or category in many tables.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: &[&str] = &["", "na", "n/a", "nan", "-nan", "null", "(null)", "<na>", "?", "\\n"];
    const SPREADSHEET_ERRORS: &[&str] =
        &["#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"];
    let cell = cell.trim();
    is_among(cell, SPELLINGS) || cell == "NaT" || (cell.starts_with('#') && is_among(cell, SPREADSHEET_ERRORS))
}

/// Whether a cell among numbers or dates stands for no value. Among words, many of these would be categories.
pub fn is_gap(cell: &str) -> bool {
    const SPELLINGS: &[&str] = &[
        "none",
        "nil",
        "missing",
        "unknown",
        "undefined",
        "n.a.",
        "n.a",
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "..",
        "...",
    ];
    is_missing(cell) || is_among(cell.trim(), SPELLINGS)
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
];

/// The truth value that a word, 0 or 1 spells.
pub fn parse_boolean(cell: &str) -> Option<bool> {
    let is = |truth: bool| BOOLEANS.iter().any(|pair| cell.trim().eq_ignore_ascii_case(pair[usize::from(truth)]));
    let number = crate::scale::parse_number(cell);
    [false, true].into_iter().find(|&truth| number == Some(f64::from(truth)) || is(truth))
}

/// Whether `cells` are truth values. A lone `F` or `no` may be one category of many, so both words must occur.
pub(super) fn are_booleans<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let present = || cells.clone().map(str::trim).filter(|cell| !is_missing(cell));
    let occurs = |word: &&str| present().any(|cell| cell.eq_ignore_ascii_case(word));
    let is_enough =
        |pair: &[&str; 2]| if *pair == BOOLEANS[0] { pair.iter().any(occurs) } else { pair.iter().all(occurs) };
    BOOLEANS.iter().any(|pair| present().all(|cell| is_among(cell, pair)) && is_enough(pair))
}
