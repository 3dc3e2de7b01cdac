//! A cell is read as its owner meant it, in training and at prediction, or refused with the option that settles it.

use ordrank::{Clock, InputNotes, Percent, Schema};
use ordrank_input::Dialect;

use crate::support::{File, assert_mentions, column, file, show};

fn with(cells: &[&str], option: impl FnOnce(&mut Dialect)) -> File {
    column(cells).with(|file| option(&mut file.dialect))
}

/// The values of `new` in the column of a saved model that was trained on `training`.
fn after(training: &File, new: &File) -> Result<String, String> {
    let schema: Schema = serde_json::from_str(&serde_json::to_string(&training.schema()).unwrap()).unwrap();
    Ok(show(&new.batches(&schema, &[])?[0].table))
}

#[test]
fn percentages_and_bare_numbers_meet_only_by_an_option() {
    let (signed, bare) = (["85%", "7.3%", "0"], ["85", "7.3", "0"]);
    assert_mentions(&after(&column(signed), &column(bare)).unwrap_err(), &["\"85\"", "line 2", "`percent`"]);
    assert_mentions(&after(&column(bare), &column(signed)).unwrap_err(), &["\"85%\"", "`percent`"]);
    column(["85%", "5", "7%", "9"].repeat(30)).assert_refused(&["\"5\"", "line 3", "`percent`"]);
    let whole = |dialect: &mut Dialect| dialect.percent = Some(Percent::Whole);
    assert_eq!(after(&column(signed), &with(&bare, whole)).unwrap(), "x=0.85 0.073 0");
    assert_eq!(after(&column(bare), &with(&signed, whole)).unwrap(), "x=85 7.3 0");
    assert_eq!(after(&with(&["5", "85%"], whole), &column(bare)).unwrap(), "x=0.85 0.073 0");
    assert_eq!(with(&["0.05", "85%"], |dialect| dialect.percent = Some(Percent::Fraction)).shown(), "x=0.05 0.85");
    assert_eq!(with(&bare, whole).shown(), "x=85 7.3 0");
}

#[test]
fn times_of_two_parts_meet_others_only_by_an_option() {
    let (short, long) = (["45:00", "90:00"], ["0:45:00", "1:30:00"]);
    for (training, new) in [(short, long), (long, short), (short, ["45:00.0", "9:30 pm"])] {
        assert_mentions(&after(&column(training), &column(new)).unwrap_err(), &[new[0], "`clock`"]);
    }
    column(["12:30", "1:01:00"]).assert_refused(&["1:01:00", "`clock`"]);
    column(["1:10", "2:10.5"]).assert_refused(&["2:10.5", "`clock`"]);
    let minutes = |dialect: &mut Dialect| dialect.clock = Some(Clock::Minutes);
    assert_eq!(after(&with(&short, minutes), &column(["0:45:00", "90:00"])).unwrap(), "x=0.03125 0.0625");
    assert_eq!(after(&column(short), &with(&long, minutes)).unwrap(), column(short).shown());
    assert_eq!(with(&["06:00", "12:00:00"], |dialect| dialect.clock = Some(Clock::Hours)).shown(), "x=0.25 0.5");
}

#[test]
fn a_year_of_two_digits_is_not_put_in_the_future() {
    column(["01/31/95", "01/31/68"]).assert_refused(&["01/31/68", "line 3", "`years_from`"]);
    let (recent, births) = (column(["01/31/70", "01/31/24"]), ["01/31/68", "01/31/70"]);
    assert_mentions(&after(&recent, &column(births)).unwrap_err(), &["01/31/68"]);
    let old = with(&births, |dialect| dialect.years_from = Some(1930));
    assert_eq!(old.shown(), "x=-701 30");
    assert_eq!(after(&old, &column(["12/31/67"])).unwrap(), "x=-732");
}

#[test]
fn a_short_month_needs_a_sign_that_it_is_no_day() {
    column(["Feb-03", "Feb-17", "Mar-04"]).assert_refused(&["Feb-03", "`years_from`"]);
    assert_eq!(column(["Feb-03", "Jan-70"]).shown(), "x=12084 0");
    assert_eq!(with(&["Feb-03"; 2], |dialect| dialect.years_from = Some(1969)).shown(), "x=12084 12084");
    assert_eq!(after(&column(["Jan-24", "Feb-24"]), &column(["Feb-03"])).unwrap(), "x=12084");
    assert_mentions(&after(&column(["2003-01-05", "2003-02-05"]), &column(["Feb-03"])).unwrap_err(), &["Feb-03"]);
}

#[test]
fn times_with_and_without_a_zone_meet_only_by_an_option() {
    // Paris is one hour ahead of UTC in winter and two in summer. 2024-01-31 is day 19753, and 2024-07-01 day 19905.
    let (zoned, local) =
        (["2024-01-31 12:00Z", "2024-07-01 14:00 Europe/Paris"], ["2024-01-31 13:00", "2024-07-01 14:00"]);
    let paris = |dialect: &mut Dialect| dialect.time_zone = Some("Europe/Paris".to_owned());
    let noon = "x=19753.5 19905.5";
    assert_eq!(column(zoned).shown(), noon);
    assert_mentions(&after(&column(zoned), &column(local)).unwrap_err(), &[local[0], "`time_zone`"]);
    assert_mentions(&after(&column(local), &column(zoned)).unwrap_err(), &[zoned[0], "`time_zone`"]);
    column([zoned[0], local[1]]).assert_refused(&[local[1], "line 3"]);
    assert_eq!(after(&column(zoned), &with(&local, paris)).unwrap(), noon);
    assert_eq!(after(&with(&local, paris), &column(local)).unwrap(), noon);
    assert_eq!(after(&column(local), &with(&zoned, paris)).unwrap(), column(local).shown());
    assert_eq!(column([zoned[0], "2024-07-01"]).shown(), "x=19753.5 19905");
}

#[test]
fn the_name_of_a_zone_is_never_guessed_beside_another() {
    let (zoned, shared) =
        (column(["2024-01-31 12:00Z", "2024-01-31 00:00Z"]), ["2024-01-31 20:00 CST", "2024-01-31 08:00 CST"]);
    assert_mentions(&after(&zoned, &column(shared)).unwrap_err(), &["CST", "`time_zone`"]);
    let zone = |name: &'static str| move |dialect: &mut Dialect| dialect.time_zone = Some(name.to_owned());
    assert_eq!(after(&zoned, &with(&shared, zone("Asia/Shanghai"))).unwrap(), zoned.shown());
    assert!(after(&zoned, &with(&shared, zone("Europe/Paris"))).is_err());
    let unknown = shared.map(|cell| cell.replace("CST", "SGT"));
    column(&unknown).assert_refused(&["SGT", "`time_zone`"]);
    assert_eq!(with(&[&unknown[0], &unknown[1]], zone("Asia/Singapore")).shown(), zoned.shown());
}

#[test]
fn brackets_are_a_minus_only_among_amounts() {
    column(["(1)", "(2)", "(3)"]).assert_refused(&["\"(1)\"", "`categorical`"]);
    column(["-1", "(2)", "3"]).assert_refused(&["\"(2)\""]);
    assert_eq!(column(["(1)", "2"]).shown(), "x=-1 2");
    assert_eq!(column(["(1.50)", "($2)"]).shown(), "x=-1.5 -2");
    assert_eq!(after(&column(["(1)", "2"]), &column(["(5)"])).unwrap(), "x=-5");
    assert_mentions(&after(&column(["1", "2"]), &column(["(5)"])).unwrap_err(), &["\"(5)\""]);
}

/// A table whose column `x` takes turns through `cells`, and whose label follows it or not.
fn taking_turns(cells: &[&str], tells_label: bool) -> File {
    let label = |row: usize| if tells_label { row % cells.len() } else { row / cells.len() % 3 };
    file(format!(
        "x,z,y\n{}",
        String::from_iter((0..120).map(|row| format!("{},{row},{}\n", cells[row % cells.len()], label(row))))
    ))
}

fn levels(file: &File) -> Vec<String> {
    file.schema().levels(0).unwrap().to_vec()
}

#[test]
fn spellings_stay_apart_only_where_their_rows_differ_in_the_target() {
    let (genotypes, regions) = (["aa", "Aa", "AA", "bb"], ["NA", "EU", "", "APAC"]);
    assert_eq!(levels(&taking_turns(&genotypes, true)), ["AA", "Aa", "aa", "bb"]);
    assert_eq!(levels(&taking_turns(&genotypes, false)), ["AA", "bb"]);
    assert_eq!(levels(&taking_turns(&regions, true)), ["APAC", "EU", "NA"]);
    assert_eq!(levels(&taking_turns(&regions, false)), ["APAC", "EU"]);
    let sloppy = format!("x,y\n{}", "aa,0\nAA,1\nbb,2\nbb,2\nBB ,2\n".repeat(40));
    assert_eq!(levels(&file(sloppy)), ["AA", "aa", "bb"]);
    // Rows that are in capitals throughout have the same labels.
    assert_eq!(
        levels(&file(format!("x,y\n{}", "a,low\nA,LOW\nb,high\n".repeat(40))).order(&["low", "high"])),
        ["A", "b"]
    );

    let predicted = |training: &File, cells: &str| {
        let (schema, new) = (training.schema(), file(format!("x,z\n{}", cells.replace('|', ",1\n"))));
        let batch = new.batches(&schema, &[]).unwrap().remove(0);
        let aligned = batch.table.aligned(&schema, &mut InputNotes::default()).unwrap();
        Vec::from_iter((0..batch.table.rows()).map(|row| aligned.features().row(row).get(0).to_string()))
    };
    assert_eq!(predicted(&taking_turns(&genotypes, true), "aa| Aa|AA|BB|aA|"), ["2", "1", "0", "3", "NaN"]);
    assert_eq!(predicted(&taking_turns(&regions, true), "NA||eu|"), ["2", "NaN", "1"]);
}

#[test]
fn declared_levels_are_never_merged() {
    let declared = file("@relation r\n@attribute x {aa,AA,b}\n@attribute y real\n@data\naa,1\nAA,1\nB,2\nb,2\n");
    assert_eq!(declared.shown(), "x='aa' 'AA' 'b' 'b'");
}

#[test]
fn a_total_must_add_up() {
    let rows = |last: &str| file(format!("c,x,y\nslim,1.5,1\nheavy,2.5,2\nslim,4,1\n{last}\n"));
    for total in ["Total,8,4", "Average,2.7,1.3", "Total,8,", "Total,,"] {
        assert_eq!(rows(total).data().table().rows(), 3, "{total}");
    }
    let average = rows("average,99,3");
    assert_eq!(average.data().table().rows(), 4);
    assert_mentions(&average.notes(), &["line 5 does not add up"]);
    assert_eq!(rows("Total,8,4\nMax,70,9").data().table().rows(), 5);
}

#[test]
fn a_short_row_is_an_error_whatever_it_starts_with() {
    file("ticket,x,y\n#1,5,1\n#2,6\n#3,7,2\n").assert_refused(&["line 3", "2 cells"]);
    for last in ["#3", "#3,7", "Lyon", "New York"] {
        file(format!("ticket,x,y\nNew York,5,1\n#2,6,2\n{last}\n")).assert_refused(&["line 4"]);
    }
    assert_eq!(file("c,y\na,1\nb,2\n# written by a script\n").shown(), "c='a' 'b'");
}
