//! Spellings of a missing value that the user declares.

use ordrank::{Column, Dataset, InputNotes, Table};

use crate::support::{File, file, show};

fn declaring(text: &str, words: &[&str]) -> File {
    file(text).with(|file| file.dialect.missing = words.iter().map(|&word| word.to_owned()).collect())
}

fn survey() -> File {
    declaring("x,c,y\n1,a,1\n-99.0,Refused,2\n3,a,refused\nrefused,b,1\n", &["-99", "refused"])
}

#[test]
fn they_hold_in_every_feature_and_in_the_target() {
    assert_eq!(survey().shown(), "x=1 ? 3 ?; c='a' ? 'a' 'b'");
    assert_eq!((survey().data().scale().labels().len(), survey().data().truth(2)), (2, None));
    let long = declaring(&format!("x;y\n{}-99,0;1\n", "0,5;1\n1,5;2\n".repeat(500)), &["-99"]);
    assert!(long.data().table().features().row(1000).get(0).is_nan());
    file("x,y\n1,1\n2,2\nrefused,1\n4,2\n").assert_refused(&["refused", "`missing`"]);
    declaring("1 1:5\n2 1:6\n", &["5"]).assert_refused(&["missing", "sparse"]);
}

#[test]
fn a_label_in_the_order_is_kept() {
    let data = declaring("x,y\n-1,-1\n2,1\n", &["-1"]).order(&["-1", "1"]).data();
    assert_eq!((show(data.table()).as_str(), data.truth(0)), ("x=? 2", Some((0, 1.0))));
    let declared = "@relation r\n@attribute x real\n@attribute y {low,high,refused}\n@data\n1,low\n2,refused\n";
    assert_eq!(declaring(declared, &["refused"]).data().scale().labels(), ["low", "high"]);
}

#[test]
fn a_model_remembers_them() {
    let schema = serde_json::from_str(&serde_json::to_string(&survey().schema()).unwrap()).unwrap();
    let new = file("x,c,y\n-99,a,1\n5,refused,2\n6,b,-99\n");
    assert_eq!(show(&new.batches(&schema, &[]).unwrap()[0].table), "x=? 5 6; c='a' ? 'b'");
    let label = |table, target| Dataset::new(table, target, None);
    assert_eq!(new.open(|source, cx| source.into_dataset_like(&schema, &new.roles, label, cx)).unwrap().truth(2), None);

    let frame = Table::new([Column::numbers("x", [-99.0, 5.0]), Column::categories("c", ["a", "b"])]).unwrap();
    let aligned = frame.aligned(&schema, &mut InputNotes::default()).unwrap();
    assert!(aligned.features().row(0).get(0).is_nan() && aligned.features().row(1).get(0) == 5.0);
}
