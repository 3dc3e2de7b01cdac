//! What cells mean, and what kind of column they make.

use ordrank::{DateOrder, Decimal};
use rand::{RngExt, SeedableRng};

use crate::support::{assert_mentions, column, file, show};

/// Enough distinct numbers for a column to stop keeping their spellings.
fn many() -> impl Iterator<Item = String> {
    (0..500).map(|n| n.to_string())
}

#[test]
fn numbers_are_read_as_people_write_them() {
    let cases: &[(&[&str], &str)] = &[
        (&["1,234.5", "12", "1,000"], "1234.5 12 1000"),
        (&["1.234,5", "12", "1.000"], "1234.5 12 1000"),
        (&["1\u{a0}234,5", "1 000 000", "1,5e3"], "1234.5 1000000 1500"),
        (&["1'234.5", "12,34,567.5"], "1234.5 1234567.5"),
        (&["$1,200.50", "-$3", "($4.00)", "$(5)", "0"], "1200.5 -3 -4 -5 0"),
        (&["12,50 €", "3€"], "12.5 3"),
        (&["7.3%", "100 %", "0"], "0.073 1 0"),
        (&["−2", "2.5-", "１２", " +3 ", ".5", "5."], "-2 -2.5 12 3 0.5 5"),
        (&["12 kg", "3.5kg"], "12 3.5"),
        (&["1", "NA", "#DIV/0!", "None", "-", "2", "nan", "3"], "1 ? ? ? ? 2 ? 3"),
        (&["TRUE", "false", ""], "1 0 ?"),
        (&["Yes", "no "], "1 0"),
    ];
    for (cells, values) in cases {
        assert_eq!(column(*cells).shown(), format!("x={values}"));
    }
}

#[test]
fn dates_are_days_since_1970() {
    // 2024-01-31 is day 19753: 54 years with 13 leap days, and 30 days.
    let spellings = [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31-Jan-24",
        "31 January 2024",
        "Wed, Jan 31st, 2024",
        "2024-01-31T00:00:00Z",
        "2024-01-31 01:00+01:00",
        "1/31/2024 12:00 AM",
        "2024年1月31日",
        "2024년 1월 31일 오전 12:00",
        "31. Januar 2024 00:00 Uhr",
        "31 de enero de 2024 12:00:00 a. m.",
        "2024-01-30 18:00 CST",
        "2024-01-31 05:30 IST",
        "2024-01-31 05:00 PKT",
        "2024-01-30 17:00 PDT",
        "2024-01-31 01:00 Europe/Paris",
        "2024-01-31 05:30 GMT+5:30",
        "2024-01-31T01:00+01:00[Europe/Paris]",
        "2024-01-31 01:00:00 +0100 CET",
        "Wed Jan 31 01:00:00 CET 2024",
        "Wed Jan 31 2024 05:30:00 GMT+0530 (India Standard Time)",
        "31/Jan/2024:01:00:00 +0100",
        "31JAN2024:00:00:00",
        "31-janv-24",
        "31-JAN-24 12.00.00.000000 AM",
        "2024-01-31-00.00.00.000000",
        "31.1.2024 0.00",
        "20240131T000000Z",
    ];
    for cell in spellings {
        assert_eq!(column([cell, "NaT"]).shown(), "x=19753 ?", "{cell}");
    }
    assert_eq!(column(["1970-01-02 6:00 pm", "1969-12-31 12:00:00.000"]).shown(), "x=1.75 -0.5");
    assert_eq!(column(["01/02/1970", "13/01/1970"]).shown(), "x=31 12");
    assert_eq!(column(["1.2.10", "1.3.10"]).shown(), "x='1.2.10' '1.3.10'");
}

#[test]
fn what_is_ambiguous_is_refused_with_the_option_that_settles_it() {
    let dates = column(["01/02/1970", "03/01/1970"]);
    dates.assert_refused(&["01/02/1970", "line 2", "date_order"]);
    assert_eq!(dates.with(|file| file.dialect.date_order = Some(DateOrder::MonthFirst)).shown(), "x=1 59");
    for (cells, with_comma) in [(["1,234", "5,678"], "x=1.234 5.678"), (["850", "1.200"], "x=850 1200")] {
        column(cells).assert_refused(&["decimal"]);
        assert_eq!(column(cells).with(|file| file.dialect.decimal = Some(Decimal::Comma)).shown(), with_comma);
    }
    assert_eq!(file("x;z;y\n1.200;0,5;1\n850;1,5;2\n").shown(), "x=1200 850; z=0.5 1.5");
}

#[test]
fn late_cells_settle_early_ones() {
    let late = column(many().chain(["1,234".to_owned()]).chain(many()).chain(["0,5".to_owned()])).data();
    assert_eq!(late.table().features().row(500).get(0), 1.234);
    let days = (1970..2070).map(|year| format!("01/02/{year}")).chain(["13/02/1970".to_owned()]);
    assert_eq!(column(days).data().table().features().row(0).get(0), 31.0);
}

#[test]
fn a_stray_among_values_is_an_error() {
    column(["1", "2", "6o", "4"]).assert_refused(&["\"6o\"", "line 4", "categorical"]);
    column(many().chain(["5 k".to_owned()])).assert_refused(&["\"5 k\"", "line 502"]);
    column(["1.5", "2.5", "3,5", "4.5"]).assert_refused(&["\"3,5\"", "not written like"]);
    column(["$1", "$2", "€3", "$4"]).assert_refused(&["€3"]);
    column(["1%", "2%", "3", "4%"]).assert_refused(&["\"3\"", "percent"]);
    column(["2024-01-05", "2024-02-30", "2024-01-07", "2024-01-08"]).assert_refused(&["2024-02-30", "dates"]);
    let listed = column(["1", "2", "6o", "4"]).with(|file| file.roles.categorical = vec!["x".to_owned()]);
    assert_eq!(listed.shown(), "x='1' '2' '6o' '4'");
}

#[test]
fn words_that_are_meant_make_categories_with_a_note() {
    let doors = column(["2", "3", "4", "5more"].repeat(5));
    assert_eq!(doors.data().table().features().levels(0).unwrap(), ["2", "3", "4", "5more"]);
    assert_mentions(&doors.notes(), &["categories", "5more"]);
    assert_eq!(column(["None", "Mild", " mild", "NA", "Mild"]).shown(), "x='None' 'Mild' 'Mild' ? 'Mild'");
    assert_eq!(column(["caf\u{e9}", "cafe\u{301}", "caf\u{e9}"]).shown(), "x='café' 'café' 'café'");
}

#[test]
fn identifiers_are_left_out_unless_named_and_free_text_is_kept() {
    let row = |n: usize| format!("u{n},{n},2024-01-{:02},this is remark number {n},,{}\n", n + 1, n % 2);
    let people = file(format!("id,n,day,remark,blank,y\n{}", (0..20).map(row).collect::<String>()));
    let names =
        |file: &crate::support::File| file.schema().fields().iter().map(|field| field.name.clone()).collect::<Vec<_>>();
    assert_eq!(names(&people), ["n", "day", "remark"]);
    assert_eq!(people.data().table().features().text(7, 2), "this is remark number 7");
    assert_mentions(&people.notes(), &["\"id\" looks like an identifier", "\"blank\" is empty"]);
    assert_eq!(names(&people.with(|file| file.roles.features = vec!["id".to_owned()])), ["id"]);
}

#[test]
fn labels_keep_their_spelling_and_a_declared_one_is_never_missing() {
    assert_eq!(file("x;y\n1;0,5\n2;1,0\n3;10\n").data().scale().labels(), ["0.5", "1.0", "10"]);
    let declared = file("x,y\n1,NA\n2,low\n3,NA\n4,low\n").order(&["NA", "low"]).data();
    let trainer = ordrank::Trainer::new("logistic").unwrap().folds(0);
    assert_eq!(trainer.fit(&declared, &ordrank::Context::default()).unwrap().record().rank_totals, [2.0, 2.0]);
}

#[test]
fn only_a_real_leak_is_warned_of() {
    let warnings = |rows: usize, x: fn(usize) -> String| {
        let rows =
            file(format!("x,y\n{}", (0..rows).map(|row| format!("{},{}\n", x(row), row % 3)).collect::<String>()));
        let trainer = ordrank::Trainer::new("logistic").unwrap().folds(0);
        rows.open(|source, cx| trainer.fit(&source.into_dataset(&rows.roles, cx)?, cx)).unwrap();
        rows.notes().matches("\"x\" predicts the target perfectly").count()
    };
    assert_eq!(warnings(60, |row| ["b", "a", "c"][row % 3].to_owned()), 1);
    assert_eq!(warnings(600, |row| (row % 3 * 1000 + row).to_string()), 1);
    assert_eq!(warnings(600, |row| row.to_string()), 0, "unique values");
    assert_eq!(warnings(600, |row| (row % 120).to_string()), 0, "repeated rows");
    assert_eq!(warnings(600, |row| if row == 301 { 0 } else { row % 3 }.to_string()), 0, "one exception");
    assert_eq!(warnings(9, |row| (row % 3).to_string()), 0, "a tiny table");
}

#[test]
fn a_point_before_three_digits_is_in_doubt_beside_large_whole_numbers() {
    file("x;y\n850;0\n920;0\n1.234;1\n2.345;2\n").assert_refused(&["1.234", "line 4", "decimal"]);
    column((1..200).map(|n| format!("{n}.111")).chain(["850".to_owned()])).assert_refused(&["decimal"]);
    assert_eq!(column(["850", "1.234", "2.5"]).shown(), "x=850 1.234 2.5");
    assert_eq!(column(["2", "1.234"]).shown(), "x=2 1.234");
    assert_eq!(file("x,y\n850,0\n1.234,1\n").shown(), "x=850 1.234");
}

#[test]
fn the_spellings_of_spreadsheets_and_statistics_programs_are_values() {
    let cases: &[(&[&str], &str)] = &[
        (&["Jan-70", "Feb-70"], "0 31"),
        (&["03/1970", "1/1971"], "59 365"),
        (&["08Jan1970", "01FEB1970"], "7 31"),
        (&["1970-01-02 01:00:00 CET", "1970-01-02 14:00:00 CEST"], "1 1.5"),
        (&["12:00", "36:00"], "0.5 1.5"),
        (&["-12:00:00", "120:00:00"], "-0.5 5"),
        (&["0 days 18:00:00", "-1 days +12:00:00", "1 day, 6:00:00"], "0.75 -0.5 1.25"),
        (&["3-", "30-", "4"], "-3 -30 4"),
        (&["1 kg", "2 Kg", "3 KG"], "1 2 3"),
        (&[" $ -   ", " $ 7.00 "], "0 7"),
        (&["1 day", "2 days"], "1 2"),
        (&["=\"\"29\"\"", "'30"], "29 30"),
        (&["87,-", "5,50"], "87 5.5"),
        (&["29 yrs", "1 year"], "29 1"),
        (&["1", "#WERT!", "#N/D", "Err:502", "[NULL]", ".a", "2"], "1 ? ? ? ? ? 2"),
        (&["1899-12-30 6:00:00", "12:00:00"], "0.25 0.5"),
        (&["360:00.0", "22:30.0"], "0.25 0.015625"),
        (&["WAAR", "ONWAAR"], "1 0"),
        (&["Set-10", "Gen-12"], "'Set-10' 'Gen-12'"),
        (&["2-", "3+"], "'2-' '3+'"),
    ];
    for (cells, values) in cases {
        assert_eq!(column(*cells).shown(), format!("x={values}"));
    }
}

#[test]
fn a_column_of_mostly_numbers_is_never_left_out() {
    let cells = (0..40).map(|n| format!("{n} {}", if n % 3 == 2 { "g" } else { "kg" }));
    column(cells).assert_refused(&["\"2 g\"", "line 4", "categorical"]);
}

#[test]
fn the_meaning_of_a_shared_zone_is_shown() {
    let central = column((1..=20).map(|day| format!("1970-01-{day:02} 06:00 CST")));
    assert_eq!(central.data().table().features().row(0).get(0), 0.5);
    assert_mentions(&central.notes(), &["CST\" is 1970-01-01 12:00:00"]);
}

#[test]
fn the_year_can_come_first() {
    let dates = column(["70-01-31", "70-02-01"]).with(|file| file.dialect.date_order = Some(DateOrder::YearFirst));
    assert_eq!(dates.shown(), "x=30 31");
    assert_eq!(show(&column(["70-01-13"]).batches(&dates.schema(), &[]).unwrap()[0].table), "x=12");
}

#[test]
fn between_semicolons_a_point_may_set_off_thousands() {
    file("kids;income;y\n0;30.073;1\n2;41.512;2\n").assert_refused(&["30.073", "line 2", "decimal"]);
    assert_eq!(file("x;z;y\n0.5;30.073;1\n2;41.512;2\n").shown(), "x=0.5 2; z=30.073 41.512");
}

#[test]
fn values_in_an_unknown_spelling_are_neither_identifiers_nor_silent_categories() {
    column((0..20).map(|n| format!("{n} cubits"))).assert_refused(&["\"0 cubits\"", "without \"cubits\""]);
    column((1..21).map(|n| format!("{n} tammikuuta 2024 9:30"))).assert_refused(&["dates such as"]);
    column((1..21).map(|n| format!("{n}-Jun"))).assert_refused(&["dates such as \"1-Jun\""]);
    let repeated = column((0..60).map(|n| format!("R {}.50", n % 12)));
    repeated.data();
    assert_mentions(&repeated.notes(), &["categories", "without \"R\""]);
    let pictures = file(format!("name,x,y\n{}", String::from_iter((0..20).map(|n| format!("{n}.jpg,1,{}\n", n % 2)))));
    assert_eq!(pictures.schema().width(), 1);
}

#[test]
fn truth_values_stand_for_the_ones_and_zeros_of_training() {
    let batches = column(["TRUE", "FALSE"]).batches(&column(["0", "1"]).schema(), &[]).unwrap();
    assert_eq!(show(&batches[0].table), "x=1 0");
}

#[test]
fn an_unnamed_first_column_of_fractions_is_no_index() {
    assert_eq!(file(",z,y\n1.06,5,1\n0.93,6,2\n").schema().width(), 2);
    assert_eq!(file(",z,y\n7,5,1\n3,6,2\n").schema().width(), 1);
}

#[test]
fn a_long_file_gives_back_the_very_numbers_that_were_written() {
    let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let row = |_| {
        let number = rng.random_range(-2.0..2.0) * 10_f64.powi(rng.random_range(-2..5));
        [rng.random_range(0..10).to_string(), format!("{number:.3}"), format!("{number:.6}"), number.to_string()]
    };
    let cells: Vec<[String; 4]> = (0..40_000).map(row).collect();
    let lines = cells.iter().enumerate().map(|(row, cells)| format!("{},{}\n", cells.join(","), row % 2));
    let data = file(format!("a,b,c,d,y\n{}", lines.collect::<String>())).data();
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
