//! What a column's name says of its job.

/// From the weakest hint of an identifier to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    /// A moment, such as `timestamp` or `created_at`.
    Time,
    /// A quantity that may well count up by one, such as `year` or `rank`.
    Counter,
    None,
    /// Such as `order_no`, but also `Reynolds number`.
    Number,
    /// Such as `id` or `storeId`.
    Identifier,
    /// One of those who are studied, such as `patient` or `subject_no`.
    Subject,
}

#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "patient", "subject", "subj", "participant", "respondent", "resp", "person", "individual", "student", "pupil",
    "household", "animal", "speaker", "mrn", "usubjid", "subjid",
];
/// New rows are of the same ones, so their identifiers are codes to learn from.
#[rustfmt::skip]
const FIXTURES: &[&str] = &[
    "product", "item", "sku", "brand", "category", "type", "model", "store", "shop", "seller", "merchant", "supplier",
    "vendor", "branch", "department", "region", "area", "zone", "zip", "city", "county", "location", "station", "route",
];
const IDENTIFIERS: &[&str] = &["id", "pid", "uid", "uuid", "guid", "ssn", "identifier"];
const NUMBERS: &[&str] = &["no", "nr", "num", "number", "key", "code", "ref", "serial", "index", "idx", "name"];
const TIMES: &[&str] = &["timestamp", "datetime", "date", "epoch", "unixtime", "ts", "at"];
const COUNTERS: &[&str] = &["year", "yr", "quarter", "month", "week", "day", "hour", "time", "age", "rank", "ranking"];

pub(super) fn hint(name: &str) -> Hint {
    let words = words(name);
    let has = |among: &[&str]| words.iter().any(|word| among.contains(&word.as_str()));
    let (first, last) = (words.first().map_or("", String::as_str), words.last().map_or("", String::as_str));
    let is_subject =
        |word: &str| SUBJECTS.contains(&word) || word.strip_suffix("id").is_some_and(|w| SUBJECTS.contains(&w));
    let is_tag = |word: &str| IDENTIFIERS.contains(&word) || NUMBERS.contains(&word);
    if words.iter().any(|word| is_subject(word)) && words.iter().all(|word| is_subject(word) || is_tag(word)) {
        Hint::Subject
    } else if has(FIXTURES) && has(IDENTIFIERS) {
        Hint::Number
    } else if IDENTIFIERS.contains(&first) || IDENTIFIERS.contains(&last) {
        Hint::Identifier
    } else if TIMES.contains(&last) {
        Hint::Time
    } else if has(COUNTERS) || has(TIMES) {
        Hint::Counter
    } else if NUMBERS.contains(&last) || last.ends_with("id") {
        Hint::Number
    } else {
        Hint::None
    }
}

/// Whether it is the year of the row itself, as `fiscal_year` is and `year_built` is not.
pub(super) fn names_the_period(name: &str) -> bool {
    const YEARS: &[&str] = &["year", "yr", "fyear"];
    const KINDS: &[&str] =
        &["fiscal", "calendar", "survey", "school", "academic", "report", "sale", "month", "quarter"];
    let (words, is_year) = (words(name), |word: &String| YEARS.contains(&word.as_str()));
    words.iter().any(is_year) && words.iter().all(|word| is_year(word) || KINDS.contains(&word.as_str()))
}

/// In lower case, split at anything but a letter, and before a capital that follows a small letter.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let runs =
        letters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()));
    runs.filter(|run| run[0].is_alphabetic()).map(|run| String::from_iter(run).to_lowercase()).collect()
}
