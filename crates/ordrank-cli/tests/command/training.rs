//! `train`, `compare`, `inspect` and `learners`.

use serde_json::json;

use crate::support::*;

const WINE: &str = "wine.csv --target quality --learner logistic";

#[test]
fn training_prints_the_held_out_cost_beside_the_constant_guess() {
    let desk = Desk::new();
    let found = desk.json(&format!("train {WINE}"));
    assert_eq!((&found["rows"], &found["labels"]), (&json!(1599), &json!(["3", "4", "5", "6", "7", "8"])));
    // The wines of quality 3 to 8 number 10, 53, 681, 638, 199 and 18, so the median is 6.
    close(&[number(&found["baseline_cost"])], &[(30.0 + 106.0 + 681.0 + 199.0 + 36.0) / 1599.0], 1e-12);
    assert!(number(&found["held_out_cost"]) < 0.5 && number(&found["fit_seconds"]) > 0.0);
    let run = desk.ok(&format!("train {WINE}"));
    says(&run.out, &[&format!("{:.4}", number(&found["held_out_cost"])), "0.6579  (always 6"]);
    says(&run.err, &["not saved"]);
    assert_eq!(desk.ok(&format!("train {WINE} --quiet")).err, "");
    says(&desk.ok(&format!("train {WINE} --progress")).err, &["progress: "]);
}

#[test]
fn the_seed_changes_the_model_file_and_threads_do_not() {
    let desk = Desk::new();
    let file = |options: &str| {
        desk.ok(&format!("train {WINE} -o m.json {options}"));
        desk.read("m.json")
    };
    assert!(file("--threads 1") == file("--threads 3") && file("--seed 1") != file(""));
}

#[test]
fn a_list_of_values_is_searched_and_inspect_shows_the_search() {
    let desk = Desk::new();
    assert_eq!(desk.json(&format!("train {WINE} --set l2=1e6,1 -o m.json"))["params"]["l2"], 1.0);
    let shown = desk.ok("inspect m.json").out;
    says(&shown, &["Search", "1000000", "chosen", "5 | 6", "alcohol", "Training margins"]);
    desk.refused(&format!("train {WINE} --set l2=1,2 --folds 0"), &["search", "--folds 0"]);
}

#[test]
fn a_validation_file_is_judged_as_evaluate_judges_it() {
    let desk = Desk::with_split();
    let train = "train train.csv --target quality --learner logistic --set l2=1 -o m.json --validation";
    let held_out = number(&desk.json(&format!("{train} test.csv"))["held_out_cost"]);
    close(&[held_out], &[number(&desk.json("evaluate m.json test.csv")["cost"])], 1e-12);
    desk.write("gap.csv", desk.read("test.csv") + "1;1;1;1;1;1;1;1;1;1;1;\n");
    desk.refused(&format!("{train} gap.csv"), &["gap.csv: ", "line 535"]);
}

#[test]
fn columns_take_the_roles_that_they_are_given() {
    let desk = Desk::new();
    let row = |n: usize| format!("{},{},{},{},{}\n", n % 7, n % 3, n % 4, n / 2, n % 7 / 3);
    desk.write("t.csv", "a,\"b, c\",d,who,y\n".to_owned() + &(0..42).map(row).collect::<String>());
    let columns = |options: &str| {
        desk.ok(&format!("train t.csv --target y --learner logistic -o m.json {options}"));
        let model = desk.json("inspect m.json");
        let columns = model["columns"].as_array().unwrap().iter();
        columns.map(|c| format!("{}:{}", c["name"], c["kind"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(columns("--group who --ignore '\"b, c\"' --categorical d"), ["a:number", "d:category"]);
    assert_eq!(columns("--features a --features '\"b, c\"'"), ["a:number", "b, c:number"]);
}

#[test]
fn mistakes_in_options_name_the_way_out() {
    let desk = Desk::new();
    desk.write("bad-cost.csv", "truth,0,1,2\n0,0,1,2\n1,one,0,1\n2,2,1,0\n");
    for (options, words) in [
        ("--learner logistik", &["did you mean \"logistic\""][..]),
        ("--learner logistic --set l3=1", &["\"l3\"", "l2"]),
        ("--learner logistic --set l2=-1", &["--set l2 must be"]),
        ("--set l2", &["NAME=VALUE"]),
        ("--folds 1", &["--folds must be"]),
        ("--order 0.5..2", &["whole number"]),
        ("--order '0,\"1'", &["never closed"]),
        ("--cost sqared", &["--cost must be", "squared"]),
        ("--cost absent.csv", &["absent.csv"]),
        ("--cost bad-cost.csv", &["bad-cost.csv", "\"one\""]),
        ("--ignore z", &["base.csv", "\"z\""]),
        ("-o absent/m.json", &["cannot write absent/m.json"]),
        ("-o .", &["folder"]),
    ] {
        desk.refused(&format!("train base.csv --target y {options}"), words);
    }
    desk.refused("train base.csv", &["--target"]);
    desk.refused("inspect base.csv", &["base.csv", "not an ordrank model"]);
}

#[test]
fn the_order_that_is_printed_can_be_pasted() {
    let desk = Desk::new();
    desk.write("t.csv", desk.read("words.csv").replace("hot", "\"hot, very\""));
    let refusal = desk.refused("train t.csv --target y", &["--order '"]).err;
    let order = refusal.split('\'').find(|part| part.contains("\"hot, very\"") && part.contains("cold")).unwrap();
    let labels = desk.json(&format!("train t.csv --target y {PLAIN} --order '{order}'"))["labels"].take();
    assert!(labels.as_array().unwrap().contains(&json!("hot, very")));
}

#[test]
fn compare_ranks_learners_on_the_folds_of_train() {
    let desk = Desk::new();
    let compare = "compare wine.csv --target quality --learner logistic,prank --set l2=1e7";
    let found = desk.json(compare);
    assert_eq!([0, 1].map(|at| found["learners"][at]["learner"].clone()), ["prank", "logistic"]);
    assert_eq!(
        found["learners"][1]["held_out_cost"],
        desk.json(&format!("train {WINE} --set l2=1e7"))["held_out_cost"]
    );
    says(&desk.ok(compare).out, &["standard error", "kappa", "constant guess (6)"]);
    desk.refused(&format!("{compare} --set depth=3"), &["none of the learners", "\"depth\""]);
}

#[test]
fn compare_gives_the_reason_for_a_learner_that_cannot_take_the_data() {
    let desk = Desk::new();
    // No hard margin separates equal rows with different labels.
    desk.write("t.csv", "x,y\n".to_owned() + &"1,0\n1,1\n2,1\n2,0\n".repeat(5));
    let found = desk.json("compare t.csv --target y --learner kernel-ranking,logistic");
    assert_eq!([&found["learners"][0]["learner"], &found["skipped"][0]["learner"]], ["logistic", "kernel-ranking"]);
    says(found["skipped"][0]["reason"].as_str().unwrap(), &["--set C"]);
}

#[test]
fn learners_lists_every_parameter() {
    let desk = Desk::new();
    let overview = desk.ok("learners").out;
    for about in ordrank::learners() {
        says(&overview, &[about.name, about.summary]);
        let names: Vec<&str> = about.parameters.iter().map(|parameter| parameter.name).collect();
        says(&desk.ok(&format!("learners {}", about.name)).out, &names);
    }
    assert_eq!(desk.json("learners logistic")["parameters"][0]["name"], "l2");
}

#[test]
fn completions_know_the_options() {
    says(&Desk::new().ok("completions bash").out, &["--cost-columns", "decode"]);
}

#[test]
fn a_heading_with_a_comma_needs_no_quotes() {
    let desk = Desk::new();
    let rows: String = desk.read("base.csv").lines().skip(1).map(|line| format!("1,{line}\n")).collect();
    desk.write("t.csv", format!("\"Listens, and acts\",x,y\n{rows}"));
    desk.ok(&format!("train t.csv --target y --ignore 'Listens, and acts' {PLAIN} -o m.json"));
    assert_eq!(desk.json("inspect m.json")["width"], 1);
    assert_eq!(desk.ok("predict m.json t.csv --keep 'Listens, and acts'").header(), "\"Listens, and acts\",prediction");
}

#[test]
fn an_error_in_half_stars_is_also_given_in_stars() {
    let desk = Desk::new();
    let halved = |line: &str| line.split_once(',').map(|(x, y)| format!("{x},{}\n", y.parse::<f64>().unwrap() / 2.0));
    desk.write(
        "t.csv",
        format!("x,y\n{}", desk.read("base.csv").lines().skip(1).filter_map(halved).collect::<String>()),
    );
    desk.ok(&format!("train t.csv --target y {PLAIN} -o m.json"));
    let mae = number(&desk.json("evaluate m.json t.csv")["mae"]);
    says(&desk.ok("evaluate m.json t.csv --report r.html").out, &[&format!("{mae:.4} steps  ({:.4} in", mae / 2.0)]);
    says(&desk.read("r.html"), &["steps of 0.5", "expected label"]);
}
