//! What tools and people put below the header, beside the table and under it.

use crate::support::{assert_mentions, file, show};

const ROWS: &str = "1.5,red,1\n2.5,blue,2\n4,red,1\n";
const TABLE: &str = "x=1.5 2.5 4; c='red' 'blue' 'red'";

#[test]
fn the_extra_header_rows_of_tools_are_skipped_in_training_and_at_prediction() {
    let qualtrics =
        "How much?,Colour?,Overall?\n\"{\"\"ImportId\"\":1}\",\"{\"\"ImportId\"\":2}\",\"{\"\"ImportId\"\":3}\"";
    for extra in [qualtrics, ",Response,Response", "-,---,-", "--:,:--,--:", "-,,-"] {
        let export = file(format!("x,c,y\n{extra}\n{ROWS}"));
        assert_eq!(export.shown(), TABLE, "{extra}");
        assert_eq!(show(&export.batches(&export.schema(), &[]).unwrap()[0].table), TABLE, "{extra}");
    }
    assert_eq!(file(",a,a\n,x,y\nid,,\n0,1.5,1\n1,2.5,2\n2,4,1\n").shown(), "x=1.5 2.5 4");
}

#[test]
fn questions_and_sub_questions_give_one_name_to_each_column() {
    let rows = "1,Yes,bad,good,Bus,,1\n2,No,good,bad,,Bike,2\n3,Yes,bad,bad,Bus,Bike,1\n";
    let names = ["Id", "Cycle?", "Rate - Seats", "Rate - Doors", "Use - Bus", "Use - Bike"];
    for header in [
        "Id,Cycle?,Rate,,Use,,y\n,Response,Seats,Doors,Bus,Bike,Response",
        "A title\n\nId,Cycle?,Rate,,Use,,y\n,,Seats,Doors,Bus,Bike,",
        "Id,Cycle?,Rate,Rate,Use,Use,y\n,,Seats,Doors,Bus,Bike,",
    ] {
        let export = file(format!("{header}\n{rows}"));
        assert_eq!(export.schema().names(), names, "{header}");
        assert_eq!(show(&export.batches(&export.schema(), &[]).unwrap()[0].table), export.shown());
    }
    let twice = file("Before,,After,,y\nSeats,Doors,Seats,Doors,\n1,2,3,4,1\n5,6,7,8,2\n");
    assert_eq!(twice.schema().names(), ["Before - Seats", "Before - Doors", "After - Seats", "After - Doors"]);
    let same = file("Why?,Why?,y\n,Open-Ended Response,Response\na,b,1\nb,a,2\na,b,1\n");
    assert_eq!(same.schema().names(), ["Why?", "Why? (column 2)"]);
    assert_eq!(file("Sales,Spring\n,x,y\n0,5,1\n1,6,2\n2,7,1\n").shown(), "x=5 6 7");
}

#[test]
fn the_rows_of_a_header_can_be_stated() {
    let coded = file(format!("x,c,y\n101,102,103\n{ROWS}")).with(|file| file.dialect.header_rows = Some(2));
    assert_eq!(coded.shown(), TABLE);
}

#[test]
fn a_first_row_of_missing_values_is_data() {
    let schema = file("x,z,y\n1,2,1\n3,4,2\n").schema();
    let batches = file("x,z,y\n(blank),(blank),\n1,2,1\n3,4,2\n").batches(&schema, &[]).unwrap();
    assert_eq!(show(&batches[0].table), "x=? 1 3; z=? 2 4");
}

#[test]
fn summary_rows_are_not_data() {
    let footers = ["Average,2.7,1.33", "Total,8,4\nMean,2.7,1.33\nMax,4,2", "TOTAL (n=3),8,4", "Итого,8,4", "合計,8,4"];
    for footer in footers {
        let table = file(format!("c,x,y\nred,1.5,1\nblue,2.5,2\nred,4,1\n{footer}\n"));
        assert_eq!(table.data().scale().labels(), ["1", "2"], "{footer}");
        assert_mentions(&table.notes(), &["ends above line 5"]);
    }
    assert_eq!(file("c,y\nAverage,1\nGood,2\nAverage,3\n").data().table().rows(), 3);
    assert_eq!(file("name,y\nAda,1\nBo,2\nMax,3\n").data().table().rows(), 3);
}

#[test]
fn columns_without_a_name_are_never_used_in_silence() {
    let beside = file("x,y,,,\n1,1,,mean,2\n2,2,,,\n3,1,,,\n");
    assert_eq!(beside.shown(), "x=1 2 3");
    assert_mentions(&beside.notes(), &["beside the table"]);
    assert_eq!(file(",x,y\n0,5,1\n1,6,2\n2,7,1\n0,8,2\n").shown(), "x=5 6 7 8");
    let within = file("x,,y\n1,5,1\n2,5,2\n");
    assert_eq!(within.shown(), "x=1 2; column2=5 5");
    assert_mentions(&within.notes(), &["column 2 has no name"]);
}

#[test]
fn row_names_need_no_cell_in_the_header() {
    let rows =
        |between: &str| String::from_iter((1..=10).map(|n| format!("{n}{between}{}{between}{}\n", n / 2, n % 2)));
    assert_eq!(file(format!("x\ty\n{}", rows("\t"))).shown(), "x=0 1 1 2 2 3 3 4 4 5");
    // These may be decimal commas.
    file(format!("x,y\n{}", rows(","))).assert_refused(&["line 2", "3 cells"]);
}

#[test]
fn files_that_were_joined_or_saved_again_still_match() {
    assert_eq!(file("\u{feff}x,y\n1,1\n\u{feff}x,y\n2,2\n").shown(), "x=1 2");
    let text = "\"x\n(cm)\",y\n1,1\n2,2\n";
    assert_eq!(file(text.replace('\n', "\r\n")).schema(), file(text).schema());
    file("\"x,y\"\n\"1,a\"\n\"2,b\"\n").assert_refused(&["whole line is in quotes"]);
}

#[test]
fn a_summary_row_without_a_word_is_pointed_out() {
    let notes = |last: &str| {
        let table = file(format!("x,y\n{}9,{last}\n", "1,1\n2,2\n3,2\n".repeat(4)));
        table.data();
        table.notes()
    };
    assert_mentions(&notes("20"), &["label 20", "sum"]);
    assert_mentions(&notes("1.67"), &["label 1.67", "mean"]);
    assert_eq!([notes("3"), notes("1.5")], ["", ""]);
}
