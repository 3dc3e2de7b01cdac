//! Seeded damage to files of every format: each must give a table or an error, and never a panic.
//!
//! `ORDRANK_MUTATIONS` multiplies the number of tries, for a longer search.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::formats::{ARFF, LIBSVM, SPARSE_ARFF};
use crate::support::{file, gzip};

const PIECES: &[&str] = &[
    "\"",
    "'",
    "\\",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "\n\n",
    "{",
    "}",
    "%",
    "#",
    ":",
    "?",
    "-",
    ".",
    "(",
    ")",
    "é",
    "€",
    "−",
    "\u{feff}",
    "\0",
    "0",
    "999999999",
    "4294967296",
    "1e999",
    "nan",
    "Total",
    "sep=",
    "@data",
    "qid:",
    "T",
    "+01:00",
];

fn mutated(original: &[u8], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.random_range(1..=4) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + rng.random_range(0..12));
        match rng.random_range(0..12) {
            0 => bytes.truncate(start),
            1 => drop(bytes.drain(..start)),
            2 | 3 => drop(bytes.drain(start..end)),
            4 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            5 | 6 => bytes[start..end].iter_mut().take(1).for_each(|byte| *byte = rng.random()),
            _ => drop(bytes.splice(start..start, PIECES.choose(rng).unwrap().bytes())),
        }
    }
    bytes
}

/// Reads `tries` damaged copies in every way, and checks that the damage was neither always fatal nor always harmless.
fn survive(original: &[u8], tries: u64, damage: impl Fn(&mut ChaCha8Rng) -> Vec<u8>) {
    let is_survey = original.windows(4).any(|name| name == b"gene");
    let target = if is_survey { "gene" } else { "y" };
    let labelled =
        |bytes: &[u8]| file(bytes).target(target).with(|file| file.roles.order = has_words(original).then(order));
    let schema = labelled(original).schema();
    let tries = tries * std::env::var("ORDRANK_MUTATIONS").map_or(1, |factor| factor.parse().unwrap());
    let read = |seed: u64| {
        let bytes = damage(&mut ChaCha8Rng::seed_from_u64(seed));
        let outcome = std::panic::catch_unwind(|| {
            let file = labelled(&bytes);
            let errors = [
                file.try_data().err(),
                file.batches(&schema, &[]).err(),
                file.open(|source, _| source.into_records()).err(),
            ];
            assert!(!errors.iter().flatten().any(|error| error.contains(char::is_control)), "{errors:?}");
            errors[0].is_none()
        });
        outcome.unwrap_or_else(|_| panic!("seed {seed}: {}", bytes.escape_ascii()))
    };
    let readable = (0..tries).filter(|&seed| read(seed)).count() as u64;
    assert!(0 < readable && readable < tries, "{readable} of {tries} were readable");
}

fn has_words(original: &[u8]) -> bool {
    original.starts_with(b"PK") || original.starts_with(b"\xd0\xcf")
}

fn order() -> ordrank::Scale {
    ordrank::Scale::new(["low", "mid", "high"]).unwrap()
}

#[test]
fn text_formats_survive() {
    let tables = [
        "x,t,y\n1.5,\"a, \"\"b\"\"\nc\",1\n2,é,2\n3,'=d,1\n",
        "Title;;\n\n;x;p;y\n;kg;%;\n0;1.234,5 €;(5%);1\n1;−2 €;7,5%;2,5\nTotal;3;;\n",
        "d  t  y\n\"31 Jan 2024 9:30 pm\"  2024-01-31T10:00:00.5+01:00  1\n13/02/24  1970-01-01  2\n",
        "x,y\n1,1\n2,2\n",
    ];
    for text in tables.into_iter().chain([LIBSVM, ARFF, SPARSE_ARFF, crate::json_lines::LINES]) {
        survive(text.as_bytes(), 1000, |rng| mutated(text.as_bytes(), rng));
    }
    let wide: Vec<u8> = format!("\u{feff}{}", tables[0]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    survive(&wide, 300, |rng| mutated(&wide, rng));
    let packed = gzip(tables[0].as_bytes());
    survive(&packed, 300, |rng| mutated(&packed, rng));
}

#[test]
fn workbooks_survive() {
    let old = crate::support::fixture("book.xls");
    survive(&old, 200, |rng| overwritten(&old, rng));
    for book in ["book.xlsx", "book.ods"].map(crate::support::fixture) {
        survive(&book, 60, |rng| {
            let is_read =
                |name: &str| ["content", "sheet2", "shared", "workbook"].iter().any(|part| name.contains(part));
            let change = |name: &str, part: Vec<u8>| {
                if is_read(name) && rng.random_bool(0.5) { mutated(&part, rng) } else { part }
            };
            let book = crate::limits::rezipped(&book, change);
            if rng.random_bool(0.2) { mutated(&book, rng) } else { book }
        });
    }
}

#[test]
fn parquet_survives() {
    for frame in ["pandas.parquet", "polars.parquet", "types.parquet"].map(crate::support::fixture) {
        survive(&frame, 150, |rng| overwritten(&frame, rng));
    }
}

#[test]
fn stata_and_spss_survive_within_the_memory_limit() {
    if !crate::limits::is_capped() {
        return;
    }
    for survey in
        ["survey.sav", "survey.zsav", "survey.dta", "survey-114.dta", "survey-118.dta"].map(crate::support::fixture)
    {
        survive(&survey, 150, |rng| overwritten(&survey, rng));
    }
}

/// Where offsets make any change of length fatal at once, bytes are changed in place.
fn overwritten(original: &[u8], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    (0..rng.random_range(1..4)).for_each(|_| bytes[rng.random_range(0..original.len())] = rng.random());
    bytes
}
