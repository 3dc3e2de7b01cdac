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
