//! `update` of a prank model. That of factor is in `recommending`.

use crate::support::{Desk, close, number, says};

const RULE: &str = "--target y --learner prank --order 0..3 --folds 0 --set average=false --set epochs=1 \
                    --set shuffle=false --set standardize=false";

fn rows(range: std::ops::Range<usize>) -> String {
    let line = |n: usize| {
        let (a, b, site) = (n * 37 % 101, n * 17 % 23, if n < 500 { n % 2 } else { n % 3 });
        format!("{a},{b},s{site},{}\n", ((a + 2 * b + 10 * site + n * 7 % 13) / 45).min(3))
    };
    format!("a,b,site,y\n{}", range.map(line).collect::<String>())
}

#[test]
fn a_file_of_several_batches_gives_the_model_of_one_pass_over_all_rows() {
    let desk = Desk::new();
    for (name, range) in [("all", 0..70_000), ("first", 0..300), ("second", 300..69_000), ("third", 69_000..70_000)] {
        desk.write(&format!("{name}.csv"), rows(range));
    }
    desk.ok(&format!("train all.csv {RULE} --no-detect -o all.json"));
    desk.ok(&format!("train first.csv {RULE} --no-detect -o 1.json"));
    let [second, third] =
        ["1.json second.csv -o 2", "2.json third.csv -o 3"].map(|files| desk.json(&format!("update {files}.json")));
    let scores = |model: &str| desk.ok(&format!("predict {model} third.csv --score")).numbers("score");
    close(&scores("3.json"), &scores("all.json"), 1e-6);

    assert_eq!((&second["update"]["new_levels"]["site"], &third["rows"]), (&1.into(), &70_000.into()));
    let paid = 68_700.0 * number(&second["update"]["cost"]) + 1000.0 * number(&third["update"]["cost"]);
    close(&[number(&third["held_out_cost"])], &[paid / 69_700.0], 1e-9);
    assert!(desk.ok("predict 3.json third.csv --proba --interval 0.9").header().contains("p_3"));
    says(&desk.ok("update 2.json third.csv -o 3.json").out, &["1000 rows", "predicted before it was learned"]);

    desk.write("bad.csv", rows(0..40_000) + "1,2,s1,4\n");
    desk.refused("update 1.json bad.csv -o 4.json", &["bad.csv", "line 40002", "\"4\"", "--order"]);
    assert!(!desk.path("4.json").exists());
}

#[test]
fn a_sparse_file_streams_too() {
    let desk = Desk::new();
    let line = |n: usize| format!("{} {}:1 9:0.5\n", n % 3, 1 + n % 3 + if n < 30 { 0 } else { 3 });
    desk.write("first.svm", (0..30).map(line).collect::<String>());
    desk.write("rest.svm", (30..20_000).map(line).collect::<String>());
    desk.ok("train first.svm --learner prank -o 1.json");
    desk.ok("update 1.json rest.svm -o 2.json");
    assert_eq!(number(&desk.json("evaluate 2.json rest.svm")["cost"]), 0.0);
}

#[test]
fn mistakes_are_explained() {
    let desk = Desk::with_model();
    desk.refused("update m.json base.csv -o new.json", &["logistic", "prank and factor"]);
    desk.ok("train base.csv --target y --learner prank -o m.json");
    desk.refused("update m.json base.csv -o m.json", &["also an input"]);
    desk.refused("update m.json base.csv -o new.json --revise-items", &["--revise-items", "factor"]);
    desk.refused("update m.json missing-target.csv -o new.json", &["missing-target.csv", "--drop-unlabelled"]);
    says(&desk.ok("update m.json missing-target.csv -o new.json --drop-unlabelled").err, &["without a label"]);
    desk.refused("update m.json wine.csv -o new.json", &["wine.csv"]);
    for learner in ["prank", "factor"] {
        let released = format!("{}/../ordrank/tests/fixtures/v1-{learner}.model", env!("CARGO_MANIFEST_DIR"));
        desk.refused(&format!("update '{released}' base.csv -o new.json"), &["earlier release", "train it again"]);
    }
}
