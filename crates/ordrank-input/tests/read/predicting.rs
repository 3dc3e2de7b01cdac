//! Reading new rows in the columns of a model.

use ordrank::internal::Schema;

use crate::support::{assert_mentions, file, show};

fn shown(text: &str, schema: &Schema) -> Result<String, String> {
    Ok(show(&file(text).batches(schema, &[])?[0].table))
}

#[test]
fn columns_are_matched_by_name_in_any_dialect() {
    let schema = file("x,code,y\n1.5,07,1\n2,b,2\n3,c,1\n").schema();
    assert_eq!(shown("extra;CODE;x\n?;07;2,5\n", &schema).unwrap(), "x=2.5; code='07'");
    assert_eq!(shown("2.5,07\n3.5,07\n", &schema).unwrap(), "x=2.5 3.5; code='07' '07'");
    assert_mentions(&shown("x,cod\n1,a\n", &schema).unwrap_err(), &["\"code\"", "did you mean \"cod\""]);
    assert_mentions(&shown("x,code\n1,a\nsix,a\n", &schema).unwrap_err(), &["\"six\"", "line 3"]);
    assert_mentions(&shown("x\n1\n", &file("x,X,y\n1,2,1\n3,4,2\n").schema()).unwrap_err(), &["\"X\""]);
}

#[test]
fn a_single_column_keeps_its_missing_values_and_decimal_commas() {
    let schema = file("x,y\n1,1\n2,2\n").schema();
    assert_eq!(shown("x\n1,5\n\n2\n\"\"\n3,5\n\n", &schema).unwrap(), "x=1.5 ? 2 ? 3.5");
    let schema = file("x,y\nso so,1\nvery good,2\n").schema();
    assert_eq!(shown("x\nso so\nvery good\n", &schema).unwrap(), "x='so so' 'very good'");
}

#[test]
fn a_third_answer_to_a_yes_or_no_question_is_a_new_category() {
    let training = file("x,y\nyes,1\nno,2\nyes,1\nno,1\n").data();
    let model = ordrank::Trainer::new("logistic").unwrap().folds(0).fit(&training, &Default::default()).unwrap();
    let margins = |text: &str| {
        let new = file(text);
        let batches = new.batches(&model.parts().schema, &[]).unwrap();
        let margins = new.open(|_, cx| Ok(model.predict(&batches[0].table, cx)?.margins().to_vec())).unwrap();
        (margins, new.notes())
    };
    let (with_word, notes) = margins("x\nyes\nmaybe\n");
    assert_eq!(with_word, margins("x\nTRUE\nNA\n").0);
    assert_mentions(&notes, &["new category", "maybe"]);
}

#[test]
fn libsvm_indices_are_counted_as_in_training() {
    let from_one = file("1 1:1 3:1\n2 2:1\n").schema();
    assert_eq!(shown("1:5\n", &from_one).unwrap(), "x1=5; x2=0; x3=0");
    let wider = file("0 2:5 9:1\n0 4:1\n0 3:7\n");
    assert_eq!(show(&wider.batches(&from_one, &[]).unwrap()[0].table), "x1=0 0 0; x2=5 0 0; x3=0 0 7");
    assert_mentions(&wider.notes(), &["ignored in 2 rows"]);
    assert_mentions(&shown("0 1:1\n0 0:1\n", &from_one).unwrap_err(), &["line 2", "first_index"]);
    assert_eq!(shown("0 1:5\n", &file("1 0:1\n2 1:1\n").schema()).unwrap(), "x0=0; x1=5");
    assert_eq!(shown("a,b,c\n4,5,6\n", &from_one).unwrap(), "x1=4; x2=5; x3=6");
}

#[test]
fn a_long_file_comes_in_order_and_its_faults_name_their_line() {
    let schema = file("x,y\n1,1\n2,2\n").schema();
    let text = format!("id,x\n{}", (0..100_000).map(|row| format!("0{row},{row}\n")).collect::<String>());
    let batches = file(&text).batches(&schema, &["id"]).unwrap();
    assert!(batches.len() > 2);
    let rows = batches.iter().flat_map(|batch| {
        (0..batch.table.rows()).map(|row| (batch.table.features().row(row).get(0), &batch.kept[0][row]))
    });
    assert!(rows.map(|(x, id)| (x, id.clone())).eq((0..100_000).map(|row| (f64::from(row), format!("0{row}")))));
    assert_mentions(&file(text + "\n7,oops\n").batches(&schema, &[]).unwrap_err(), &["oops", "line 100003"]);
}
