//! `evaluate`. The model of base.csv predicts 0 at x = 0, 1 at x = 6 and 2 at x = 11.

use serde_json::json;

use crate::support::*;

const ROWS: &str = "x,y,w,a,b,c\n0,0,1,0,1,2\n0,2,3,9,4,0\n6,0,0.5,0,2,7\n11,2,1,2,1,0\n6,0,1,0,1,1\n";

fn desk() -> Desk {
    let desk = Desk::with_model();
    desk.write("t.csv", ROWS);
    desk
}

#[test]
fn the_figures_are_those_worked_by_hand() {
    let desk = desk();
    let found = desk.json("evaluate m.json t.csv");
    let figures = ["cost", "binary_error", "baseline_cost", "mse", "accuracy", "within_one"].map(|n| number(&found[n]));
    close(&figures, &[0.8, 0.8, 0.8, 1.2, 0.4, 0.8], 1e-12);
    assert_eq!(found["confusion"].to_string(), "[[1,2,0],[0,0,0],[1,0,1]]");
    assert!(found["inconsistent_rows"] == 0 && found["predict_seconds"].is_f64() && found["cost_upper_95"].is_f64());
    says(&desk.ok("evaluate m.json t.csv").out, &["Binary error", "the condition holds", "95% upper bound"]);
}

#[test]
fn rows_are_weighted_only_on_request() {
    let desk = desk();
    let weighted = desk.json("evaluate m.json t.csv --weight w");
    close(&[number(&weighted["cost"])], &[7.5 / 6.5], 1e-12);
    assert_eq!(weighted["confusion"][0], json!([1, 1.5, 0]));
    close(&[number(&desk.json("evaluate m.json t.csv --balanced")["cost"])], &[(2.0 / 3.0 + 1.0) / 2.0], 1e-12);
    desk.ok(&format!("train weights.csv --target y --weight w --balanced {PLAIN} -o m.json"));
    let rows = desk.json("evaluate m.json weights.csv")["confusion"].take();
    assert_eq!(rows.as_array().unwrap().iter().flat_map(|row| row.as_array().unwrap()).map(number).sum::<f64>(), 12.0);
}

#[test]
fn the_cost_columns_of_training_are_used_where_the_file_has_them() {
    let desk = desk();
    let with_costs = |line: &str| match line.split(',').next_back() {
        Some("y") => "x,y,a,b,c\n".to_owned(),
        y => format!("{line},{}\n", ["0,1,2", "1,0,1", "2,1,0"][y.unwrap().parse::<usize>().unwrap()]),
    };
    desk.write("own.csv", desk.read("base.csv").lines().map(with_costs).collect::<String>());
    desk.ok(&format!("train own.csv --target y --cost-columns a,b,c {PLAIN} -o m.json"));
    close(&[number(&desk.json("evaluate m.json t.csv")["cost"])], &[(9.0 + 2.0 + 1.0) / 5.0], 1e-12);
    says(&desk.ok("evaluate m.json base.csv").err, &["judged by the absolute cost"]);
}

#[test]
fn a_new_cost_decides_as_predict_does() {
    let desk = desk();
    let run = desk.ok("predict m.json base.csv --cost under=5,over=1 --keep y");
    let excess = run.numbers("prediction").into_iter().zip(run.numbers("y")).map(|(prediction, y)| prediction - y);
    let cost = excess.map(|excess| excess.max(-5.0 * excess)).sum::<f64>() / 12.0;
    close(&[number(&desk.json("evaluate m.json base.csv --cost under=5,over=1")["cost"])], &[cost], 1e-12);
    says(&desk.ok("evaluate m.json base.csv --cost under=5,over=1").out, &["no bound"]);
}

#[test]
fn a_number_off_the_scale_is_scored_and_another_label_is_refused() {
    let desk = desk();
    desk.write("t.csv", "x,truth\n11,4\n0,0\n");
    let found = desk.json("evaluate m.json t.csv --target truth");
    assert!(found["mae"] == 1.0 && found["cost_upper_95"].is_null() && found["log_loss"].is_null());
    desk.refused("evaluate m.json t.csv", &["t.csv", "\"y\""]);
    desk.write("t.csv", "x,y\n0,0\n11,1.5\n");
    assert_eq!(desk.json("evaluate m.json t.csv")["mae"], 0.25);
    desk.write("t.csv", "x,y\n0,0\n11,high\n");
    desk.refused("evaluate m.json t.csv", &["high", "line 3"]);
}

#[test]
fn a_libsvm_file_needs_no_target() {
    let desk = Desk::new();
    let line = |line: &str| line.split_once(',').map(|(x, y)| format!("{y} 1:{x}\n")).unwrap();
    desk.write("t.libsvm", desk.read("base.csv").lines().skip(1).map(line).collect::<String>());
    desk.ok(&format!("train t.libsvm {PLAIN} -o sparse.json"));
    desk.ok(&format!("train base.csv --target y {PLAIN} -o m.json"));
    assert_eq!(desk.json("evaluate sparse.json t.libsvm")["mae"], desk.json("evaluate m.json base.csv")["mae"]);
}

#[test]
fn another_model_is_compared_row_by_row_on_its_own_columns() {
    let desk = desk();
    desk.write("other.csv", desk.read("base.csv").replacen('x', "z", 1));
    desk.ok(&format!("train other.csv --target y {PLAIN} -o other.json"));
    desk.write("t.csv", "x,z,y,g\n0,11,0,a\n0,6,0,a\n11,11,2,b\n6,11,2,b\n");
    // The two pay 0, 0, 0, 1 and 2, 1, 0, 0.
    for (groups, error) in [("", (5.0_f64 / 12.0).sqrt()), ("--group g", 1.0)] {
        let found = desk.json(&format!("evaluate m.json t.csv --against other.json {groups}"))["against"].take();
        let figures = ["other_cost", "difference", "standard_error"].map(|name| number(&found[name]));
        close(&figures, &[0.75, -0.5, error], 1e-12);
    }
    says(&desk.ok("evaluate m.json t.csv --against other.json --report r.html").out, &["do not tell the two apart"]);
    says(&desk.read("r.html"), &["The other model costs 0.750"]);
    desk.refused("evaluate m.json base.csv --against other.json", &["base.csv", "\"z\""]);
}

#[test]
fn compare_pairs_each_learner_with_the_best() {
    let desk = Desk::with_split();
    let problem = "train.csv -t quality --validation test.csv --cost kappa";
    let found = desk.json(&format!("compare {problem} -l logistic,c45"))["learners"].take();
    for (at, name) in ["best", "next"].into_iter().enumerate() {
        desk.ok(&format!("train {problem} -l {} -o {name}.json", found[at]["learner"].as_str().unwrap()));
    }
    let wanted = desk.json("evaluate next.json test.csv --against best.json")["against"].take();
    let figures = |paired: &serde_json::Value| ["difference", "standard_error"].map(|name| number(&paired[name]));
    close(&figures(&found[1]["against_best"]), &figures(&wanted), 0.003);
    assert!(found[0]["against_best"].is_null() && number(&wanted["difference"]) > 0.0);
}

#[test]
fn a_rare_rank_shows_and_can_be_caught() {
    let desk = Desk::with_split();
    let trained = desk.ok("train train.csv -t quality -l logistic -o m.json --report r.html");
    says(&trained.out, &["recall", "precision", "coverage", "Never predicted: \"3\"", "--recall"]);
    says(&desk.read("r.html"), &["Never predicted: “3”", "Cases to refer", "cost of the rest"]);
    let options = "m.json test.csv --recall 8=0.8 --interval 0.8 --coverage rank";
    let run = desk.ok(&format!("predict {options} --risk --keep quality"));
    assert_eq!(run.header(), "quality,prediction,lower,upper,risk");
    says(&run.err, &["too few to be sure of a recall"]);
    let [truths, predictions] = ["quality", "prediction"].map(|name| run.numbers(name));
    let top: Vec<f64> = truths.iter().zip(predictions).filter(|pair| *pair.0 == 8.0).map(|pair| pair.1).collect();
    let recall = top.iter().filter(|&&prediction| prediction == 8.0).count() as f64 / top.len() as f64;
    assert!(recall >= 0.5 && desk.json(&format!("evaluate {options}"))["per_rank"][5]["recall"] == recall);
    desk.refused("predict m.json test.csv --recall 8", &["LABEL=SHARE"]);
    desk.refused("export m.json --onnx m.onnx --recall 3=0.99", &["too few to promise"]);
    desk.refused("train train.csv -t quality --folds 0 --out-of-fold o.csv", &["--folds 0"]);
    desk.refused("reduce train.csv -t quality --cost kappa", &["kappa"]);
}
