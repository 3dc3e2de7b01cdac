//! Inputs that break other ordinal tools. Most are base.csv in another guise, and must give its result.

use serde_json::Value;

use crate::support::*;

const WORDS: &str = "--target y --order cold,warm,hot";
const RANKS: [usize; 12] = [0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2];

/// A file, its options, and its labels as they must be printed.
const GUISES: [(&str, &str, [&str; 3]); 8] = [
    ("base.csv", "--target y", ["0", "1", "2"]),
    ("words.csv", WORDS, ["cold", "warm", "hot"]),
    ("label-case.csv", WORDS, ["cold", "warm", "hot"]),
    ("spaced-labels.csv", "--target y", ["10", "20", "50"]),
    ("half-stars.csv", "--target y", ["0.5", "1.0", "1.5"]),
    ("last-bit.csv", "--target y", ["0.1", "0.3", "0.5"]),
    ("large-units.csv", "--target y", ["0", "1", "2"]),
    ("excel-export.csv", "--target Stufe --order kühl,lau,heiß --encoding windows-1252", ["kühl", "lau", "heiß"]),
];

/// Prediction needs this one of the options too.
fn encoding(options: &str) -> &str {
    options.find("--encoding").map_or("", |start| &options[start..])
}

/// The slope of the first column and the thresholds, as `inspect` gives them.
fn fitted(desk: &Desk, arguments: &str) -> Vec<f64> {
    desk.ok(&format!("train {arguments} {PLAIN} -o m.json"));
    let model = desk.json("inspect m.json");
    let is_effects = |section: &&Value| section["title"].as_str().unwrap().starts_with("Effects");
    let effects = model["sections"].as_array().unwrap().iter().find(is_effects).unwrap();
    [&effects["rows"][0][1]].into_iter().chain(model["thresholds"].as_array().unwrap()).map(number).collect()
}

/// Runs `check` for each learner, with a way to train m.json by it.
fn for_every_learner(check: impl Fn(&Desk, &dyn Fn(&str) -> String) + Sync) {
    std::thread::scope(|scope| {
        for learner in learners() {
            let check = &check;
            let work = move || check(&Desk::new(), &|what| format!("train {what} --learner {learner} -o m.json"));
            std::thread::Builder::new().name(learner.to_owned()).spawn_scoped(scope, work).unwrap();
        }
    });
}

#[test]
fn every_guise_gives_the_known_figures() {
    let desk = Desk::new();
    let constant = ("constant-column.csv", "--target y", ["0", "1", "2"]);
    for (file, options, labels) in GUISES.into_iter().chain([constant]) {
        let found = fitted(&desk, &format!("{file} {options}"));
        match file {
            "large-units.csv" => close(&[found[0] * 1e6], &[0.586], 0.002),
            _ => close(&found, &[0.586, 1.961, 5.163], 0.002),
        }
        let run = desk.ok(&format!("predict m.json {file} --proba {}", encoding(options)));
        assert_eq!(run.column("prediction"), RANKS.map(|rank| labels[rank]), "{file}");
        close(&labels.map(|label| run.numbers(&format!("p_{label}"))[5]), &[0.275, 0.628, 0.097], 0.002);
    }
}

#[test]
fn every_learner_gives_one_result_in_every_guise() {
    for_every_learner(|desk, train| {
        let ranks = GUISES.map(|(file, options, labels)| {
            desk.ok(&train(&format!("{file} {options}")));
            let predictions = desk.ok(&format!("predict m.json {file} {}", encoding(options))).column("prediction");
            let rank = |label: &String| labels.iter().position(|known| known == label).unwrap();
            predictions.iter().map(rank).collect::<Vec<_>>()
        });
        assert!(ranks.iter().all(|found| *found == ranks[0]), "{ranks:?}");
    });
}

#[test]
fn weights_two_ranks_and_a_matrix_by_label_give_the_known_figures() {
    let desk = Desk::new();
    close(&fitted(&desk, "weights.csv --target y --weight w"), &[0.624, 1.879, 4.234], 0.002);
    close(&fitted(&desk, &format!("words.csv {WORDS} --cost cost-by-label.csv")), &[0.613, 0.673, 3.850], 0.002);
    close(&fitted(&desk, "two-ranks.csv --target y"), &[0.681, 2.320], 0.002);
    assert_eq!(desk.ok("predict m.json two-ranks.csv --proba").header(), "prediction,p_0,p_1,expected");
}

#[test]
fn empty_ranks_keep_their_place() {
    let desk = Desk::new();
    close(&fitted(&desk, "base.csv --target y --order 0..4")[..3], &[0.586, 1.961, 5.163], 0.002);
    assert_eq!(desk.ok("predict m.json base.csv").numbers("prediction"), RANKS.map(|rank| rank as f64));
    fitted(&desk, "empty-rank.csv --target y --order 1..4");
    close(&desk.ok("predict m.json empty-rank.csv --proba").numbers("p_3"), &[0.0; 12], 0.002);
    desk.write("low.csv", "x,y\n5,4\n");
    assert_eq!(desk.json("evaluate m.json low.csv")["mae"], 2.0);
}

#[test]
fn every_learner_takes_awkward_scales_and_says_what_it_saw() {
    for_every_learner(|desk, train| {
        desk.write("lone.csv", "x,y\n0,0\n1,0\n2,0\n3,0\n4,0\n5,1\n6,2\n7,2\n8,2\n9,2\n");
        for (file, options, note) in [
            ("empty-rank.csv", "--order 1..4", "label \"3\""),
            ("base.csv", "--order 0..4", "\"3\", \"4\""),
            ("constant-column.csv", "", "\"one\""),
            ("two-ranks.csv", "", ""),
            ("separated.csv", "", ""),
            ("lone.csv", "", ""),
            ("weights.csv", "--weight w", ""),
            ("words.csv", "--order cold,warm,hot --cost cost-by-label.csv", ""),
        ] {
            says(&desk.ok(&train(&format!("{file} --target y {options}"))).err, &[note]);
            let metrics = desk.json(&format!("evaluate m.json {file}"));
            assert!(metrics["cost"].is_f64() && metrics["log_loss"].is_f64(), "{file}: {metrics}");
            assert!(desk.ok(&format!("predict m.json {file} --score")).numbers("score").iter().all(|s| s.is_finite()));
        }
        desk.ok("inspect m.json");
    });
}

#[test]
fn every_learner_refuses_what_it_cannot_train_on() {
    for_every_learner(|desk, train| {
        desk.refused(&train("missing-target.csv --target y"), &["2 rows", "line 4", "--drop-unlabelled"]);
        assert_eq!(desk.json(&train("missing-target.csv --target y --drop-unlabelled"))["rows"], 10);
        desk.refused(&train(&format!("words.csv {WORDS} --cost cost-not-ordinal.csv")), &["\"cold\"", "V-shaped"]);
    });
}

#[test]
fn faulty_tables_are_refused_with_the_place() {
    let desk = Desk::new();
    let first = |file: &str, word: &str| {
        format!("line {}", desk.read(file).lines().position(|line| line.contains(word)).unwrap() + 1)
    };
    desk.refused("train words.csv --target y", &["--order ", "cold", "warm", "hot"]);
    desk.refused("train words.csv --target y --order cold,warm", &["\"hot\"", &first("words.csv", "hot")]);
    desk.refused("train typo.csv --target y", &["typo.csv", "6o", "\"x\"", &first("typo.csv", "6o")]);
    let many: String = (0..3000).map(|row| format!("{},{row}\n", row % 7)).collect();
    for (table, options, words) in [
        ("x,w,y\n0,1,0\n1,-1,1\n", "--weight w", &["\"w\"", "line 3", "negative"][..]),
        ("x,y\n0,0\ninf,1\n2,1\n", "", &["\"x\"", "line 3", "infinite"]),
        ("y,x,y\n0,0,0\n1,1,1\n", "", &["\"y\"", "columns"]),
        ("x,y\n0,1\n1,1\n", "", &["\"1\"", "one distinct label"]),
        ("x,y\n", "", &["no rows"]),
        (&format!("x,y\n{many}"), "", &["bin"]),
    ] {
        desk.write("t.csv", table);
        desk.refused(&format!("train t.csv --target y {options}"), words);
    }
}

#[test]
fn separable_ranks_get_a_warning() {
    says(&Desk::new().ok(&format!("train separated.csv --target y {PLAIN}")).err, &["separa"]);
}

#[test]
fn an_order_may_tell_labels_apart_by_case() {
    let desk = Desk::new();
    desk.write("t.csv", desk.read("words.csv").replace("cold", "aa").replace("warm", "Aa").replace("hot", "AA"));
    close(&fitted(&desk, "t.csv --target y --order aa,Aa,AA"), &[0.586, 1.961, 5.163], 0.002);
}

#[test]
fn every_learner_matches_columns_by_name_and_survives_strange_rows() {
    for_every_learner(|desk, train| {
        let row = |n: usize| format!("{n}.5,{},{}\n", ["red", "blue"][n % 2], n / 20);
        desk.write("t.csv", "x,colour,y\n".to_owned() + &(0..60).map(row).collect::<String>());
        desk.ok(&train("t.csv --target y"));
        desk.write("a.csv", "x,colour\n55,green\n55,\n,red\n1e300,red\n-1e300,blue\n");
        desk.write("b.csv", "extra,colour,x\na,green,55\nb,,55\nc,red,\nd,red,1e300\ne,blue,-1e300\n");
        let run = desk.ok("predict m.json a.csv --proba");
        assert_eq!(run.out, desk.ok("predict m.json b.csv --proba").out);
        says(&run.err, &["new category in 1 row", "\"green\"", "missing in 2 rows"]);
        assert_eq!(run.column("prediction")[..2], ["2", "2"]);
        let columns = ["p_0", "p_1", "p_2"].map(|name| run.numbers(name));
        assert!(columns.iter().flatten().all(|p| (0.0..=1.0).contains(p)));
        close(&[0, 1, 2, 3, 4].map(|row| columns.iter().map(|column| column[row]).sum()), &[1.0; 5], 1e-9);
        desk.refused("predict m.json base.csv", &["base.csv", "\"colour\""]);
    });
}

#[test]
fn kappa_and_mean_error_use_the_whole_scale() {
    let desk = Desk::new();
    // A model that predicts x itself.
    let identity = |order: &str, labels: [u8; 3]| {
        desk.write("t.csv", "x,y\n".to_owned() + &labels.map(|y| format!("{y},{y}\n").repeat(5)).concat());
        desk.ok(&format!("train t.csv --target y --order {order} {PLAIN} -o m.json"));
    };
    identity("1..5", [1, 2, 5]);
    desk.write("k.csv", "y,x\n1,2\n2,5\n5,2\n5,5\n1,1\n2,1\n");
    close(&[number(&desk.json("evaluate m.json k.csv")["qwk"])], &[0.423], 0.001);
    identity("0..2", [0, 1, 2]);
    desk.write("a.csv", "y,x\n0,0\n0,0\n2,2\n2,0\n");
    assert_eq!(desk.json("evaluate m.json a.csv")["amae"], 0.5);
}

#[test]
fn a_feature_that_loses_values_to_a_missing_code_is_named() {
    let desk = Desk::new();
    desk.write("coded.csv", "age,y\n99,1\n20,1\n30,2\n40,99\n50,2\n");
    let run = desk.ok("train coded.csv -t y -l logistic --folds 0 --missing 99 --drop-unlabelled");
    says(&run.err, &["\"age\" loses 1 value to --missing", "skipped 1 row"]);
}
