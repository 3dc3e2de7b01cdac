//! Plain lines are read many at a time, and lines with a quote one at a time. The two ways must agree.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{File, file, show};

/// The first rows are looked at for the layout, and never come in a block.
const SURVEYED: usize = 310;
const ODD_CELLS: &[&str] = &[
    "",
    "",
    "NA",
    "-",
    " 7",
    "7 ",
    "007",
    "-0",
    "+3",
    ".5",
    "5.",
    "1e3",
    "1.234",
    "1,5",
    "850",
    "123456789012",
    "0.000000000000000000001",
    "6o",
    "$4",
    "5%",
    "'=a",
    "it's",
    "é",
    "Total",
    "x0",
    "\u{feff}1",
];
const ODD_LINES: &[&str] = &["", " ", ";;;", "x0;x1;x2;y", "\u{feff}x0;x1;x2;y", "# remark", "Total;1;2;9", "note;;;"];

fn cell(style: u8, mark: &str, rng: &mut ChaCha8Rng) -> String {
    let number = rng.random_range(-2.0..2.0) * 10_f64.powi(rng.random_range(-2..5));
    match style {
        0 => rng.random_range(0..10).to_string(),
        1 => rng.random_range(-500..100_000).to_string(),
        2 => format!("{number:.3}").replace('.', mark),
        3 => format!("{number:.6}").replace('.', mark),
        4 => number.to_string().replace('.', mark),
        5 => format!("2024-{:02}-{:02}", rng.random_range(1..13), rng.random_range(1..29)),
        _ => format!("u{}", rng.random_range(0..70)),
    }
}

/// A table with a few oddities: as it is, and with the last cell of each line in quotes.
fn both_ways(seed: u64) -> [File; 2] {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let styles: [u8; 3] = std::array::from_fn(|_| rng.random_range(0..7));
    let (mark, end) = (*[".", ","].choose(rng).unwrap(), *["\n", "\r\n", "\r"].choose(rng).unwrap());
    let rows = if seed.is_multiple_of(20) { 12_000 } else { 600 };
    let mut texts = [(); 2].map(|()| format!("x0;x1;x2;y{end}"));
    for row in 0..rows {
        let mut cells = styles.map(|style| cell(style, mark, rng));
        if rng.random_ratio(2, rows) {
            cells[rng.random_range(0..3)] = ODD_CELLS.choose(rng).unwrap().to_string();
        }
        let mut line = format!("{};{}", cells.join(";"), row % 3);
        if row > SURVEYED as u32 && (rng.random_ratio(2, rows) || (row + 1 == rows && rng.random())) {
            line = ODD_LINES.choose(rng).unwrap().to_string();
        }
        let split = line.rsplit_once(';').filter(|_| row > SURVEYED as u32);
        texts[1] += &(split.map_or(line.clone(), |(first, last)| format!("{first};\"{last}\"")) + end);
        texts[0] += &(line + end);
    }
    texts.map(file)
}

#[test]
fn blocks_give_the_tables_notes_and_errors_that_single_rows_give() {
    let mut readable = 0;
    for seed in 0..300 {
        let [plain, quoted] = both_ways(seed).map(|file| {
            let trained = file.try_data().map(|data| {
                let labels: Vec<_> = (0..data.table().rows()).map(|row| data.truth(row)).collect();
                let batches = file.batches(data.table().schema(), &["x0"]);
                let batches =
                    batches.map(|all| Vec::from_iter(all.into_iter().map(|one| (show(&one.table), one.kept))));
                (show(data.table()), data.table().schema().clone(), labels, batches)
            });
            (trained, file.notes())
        });
        assert!(plain == quoted, "seed {seed}: {:?}, {:?}", (plain.0.err(), plain.1), (quoted.0.err(), quoted.1));
        readable += usize::from(plain.0.is_ok());
    }
    assert!((60..240).contains(&readable), "{readable}");
}

#[test]
fn a_long_file_gives_back_the_very_numbers_that_were_written() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let cells: Vec<[String; 5]> = (0..40_000).map(|_| [0, 1, 2, 3, 4].map(|style| cell(style, ".", rng))).collect();
    let lines = cells.iter().enumerate().map(|(row, cells)| format!("{},{}\n", cells.join(","), row % 2));
    let data = file(format!("a,b,c,d,e,y\n{}", lines.collect::<String>())).data();
    for (row, cells) in cells.iter().enumerate() {
        let read = data.table().features().row(row).as_dense().unwrap().iter().map(|value| value.to_bits());
        assert!(read.eq(cells.iter().map(|cell| cell.parse::<f64>().unwrap().to_bits())), "{cells:?}");
    }
}

#[test]
fn identifiers_that_spell_one_number_stay_apart() {
    let ratings = file(format!("user,y\n{}", "7,1\n07,2\n70,1\n7.0,2\n".repeat(1000)));
    let data = ratings.with(|file| file.roles.categorical = vec!["user".to_owned()]).data();
    let features = data.table().features();
    let user = |row: usize| features.levels(0).unwrap()[features.row(row).get(0) as usize].as_str();
    assert!((0..4000).all(|row| user(row) == ["7", "07", "70", "7.0"][row % 4]));
}
