//! Reading new rows in the columns of a model.

use ordrank::Schema;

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
        let batches = new.batches(model.schema(), &[]).unwrap();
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

/// The schema of a training file, as a saved model gives it back.
fn saved(text: &str) -> Schema {
    serde_json::from_str(&serde_json::to_string(&file(text).schema()).unwrap()).unwrap()
}

#[test]
fn a_decimal_comma_of_training_casts_doubt_on_a_point() {
    let schema = saved("x;z;y\n1.001;0,5;1\n850;2;2\n");
    for text in ["x;z\n1.571;2\n", "x,z\n1.571,2\n"] {
        assert_mentions(&shown(text, &schema).unwrap_err(), &["1.571", "line 2", "decimal"]);
    }
    assert_eq!(shown("x;z\n1.571;2,5\n", &schema).unwrap(), "x=1571; z=2.5");
    assert_eq!(shown("x,z\n1.571,2.5\n", &schema).unwrap(), "x=1.571; z=2.5");
}

#[test]
fn a_late_decimal_comma_refutes_an_assumed_point() {
    let schema = saved("x,z,y\n1,1,1\n2,2,2\n");
    assert_eq!(shown("x|z\n1.571|2\n", &schema).unwrap(), "x=1.571; z=2");
    for rows in [400, 40_000] {
        let late = file(format!("x|z|y\n{}1.571|2,5|2\n", "1.571|2|1\n".repeat(rows)));
        assert_mentions(&late.batches(&schema, &[]).unwrap_err(), &["1.571", "\"z\"", "decimal"]);
        late.assert_refused(&["1.571", "\"z\"", "decimal"]);
    }
}

#[test]
fn the_date_order_of_training_holds_unless_the_file_shows_another() {
    let schema = saved("x,y\n13/01/1970,1\n01/02/1970,2\n");
    assert_eq!(shown("x\n01/02/1970\n", &schema).unwrap(), "x=31");
    assert_eq!(shown("x\n01/02/1970\n01/13/1970\n", &schema).unwrap(), "x=1 12");
}

#[test]
fn the_unit_of_training_is_remembered() {
    let schema = saved("x,y\n1 kg,1\n2 kg,2\n");
    assert_eq!(shown("x,id\n3 Kg,a\n4,b\n", &schema).unwrap(), "x=3 4");
    assert_mentions(&shown("x,id\n500 g,a\n", &schema).unwrap_err(), &["\"kg\"", "500 g", "line 2"]);
}

#[test]
fn every_row_of_full_width_is_predicted_or_refused() {
    let numbers = saved("x,y\n1,1\n2,2\n");
    assert_eq!(shown("id,x\n1,2\n2,3\n3,4\nA7,\n", &numbers).unwrap(), "x=2 3 4 ?");
    assert_eq!(shown("name,x\na,1\n,\n,\n\n,\nb,2\n,\n", &numbers).unwrap(), "x=1 ? ? ? 2");
    assert_eq!(shown("name,x\n,kg\na,1\nb,2\nSource: a survey\n", &numbers).unwrap(), "x=1 2");
    for word in ["<5", "low"] {
        let text = format!("x,z\n{word},{word}\n1,2\n");
        assert_mentions(&shown(&text, &numbers).unwrap_err(), &[word, "line 2"]);
    }
    let firms = saved("name,x,y\nBP,1,1\nShell,2,2\nTotal,3,1\n");
    assert_eq!(shown("name,x\nBP,1\nShell,2\nTotal,25\n", &firms).unwrap(), "name='BP' 'Shell' 'Total'; x=1 2 25");
    let gaps = file(format!("id,x\na,1\n{}b,2\n", "a,1\n,\n,\n".repeat(20_000))).batches(&numbers, &[]).unwrap();
    assert_eq!(gaps.iter().map(|batch| batch.table.rows()).sum::<usize>(), 60_002);
}

#[test]
fn a_decimal_point_between_semicolons_is_remembered() {
    assert_eq!(shown("x;z\n2.125;1\n", &saved("x;z;y\n0.125;1;1\n2.125;1;2\n")).unwrap(), "x=2.125; z=1");
    assert_mentions(&shown("x;z\n2.125;1\n", &saved("x;z;y\n125;1;1\n2125;1;2\n")).unwrap_err(), &["decimal"]);
}
