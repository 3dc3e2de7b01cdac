//! `predict`.

use crate::support::*;

#[test]
fn the_columns_come_in_their_order_and_agree() {
    let desk = Desk::with_split();
    desk.ok("train train.csv --target quality --learner logistic -o m.json");
    let run = desk.ok("predict m.json test.csv --interval 0.9 --proba --score --keep quality,pH");
    assert_eq!(run.header(), "quality,pH,prediction,score,p_3,p_4,p_5,p_6,p_7,p_8,expected,lower,upper");
    let [truth, prediction, score, expected, lower, upper] =
        ["quality", "prediction", "score", "expected", "lower", "upper"].map(|name| run.numbers(name));
    let thresholds = desk.json("inspect m.json")["thresholds"].take();
    let probabilities: Vec<Vec<f64>> = (3..=8).map(|label| run.numbers(&format!("p_{label}"))).collect();
    for row in 0..533 {
        let passed = thresholds.as_array().unwrap().iter().filter(|theta| score[row] > number(theta)).count();
        assert_eq!(prediction[row], 3.0 + passed as f64);
        close(&[expected[row]], &[probabilities.iter().zip(3..).map(|(p, y)| p[row] * f64::from(y)).sum()], 1e-12);
        assert!((lower[row]..=upper[row]).contains(&prediction[row]));
    }
    let covered = (0..533).filter(|&row| (lower[row]..=upper[row]).contains(&truth[row])).count();
    assert!(covered as f64 / 533.0 > 0.86, "{covered}");
}

#[test]
fn a_new_cost_takes_the_label_of_least_expected_cost() {
    let run = Desk::with_model().ok("predict m.json base.csv --proba --cost under=5,over=1");
    let [p0, p1, p2] = ["p_0", "p_1", "p_2"].map(|name| run.numbers(name));
    for (row, prediction) in run.numbers("prediction").into_iter().enumerate() {
        let costs = [5.0 * p1[row] + 10.0 * p2[row], p0[row] + 5.0 * p2[row], 2.0 * p0[row] + p1[row]];
        assert!(costs.iter().all(|&other| costs[prediction as usize] <= other));
    }
}

#[test]
fn what_cannot_be_given_is_refused_before_any_output() {
    let desk = Desk::with_model();
    desk.write("t.csv", "x,score\n1,2\n");
    desk.refused("predict m.json t.csv --keep score --score", &["two columns", "\"score\""]);
    desk.refused("predict m.json t.csv --keep scor", &["t.csv", "did you mean"]);
    desk.refused("predict m.json t.csv --interval 0.9", &["--folds 0"]);
    desk.refused("predict m.json t.csv --interval 90", &["0.9"]);
    desk.refused("predict m.json t.csv --json", &["JSON"]);
    desk.refused("predict - -", &["standard input"]);
}

#[test]
fn a_long_file_keeps_its_order_and_a_late_fault_leaves_no_file() {
    let desk = Desk::with_model();
    let rows: String = (0..150_000).map(|row| format!("{row:07},{}\n", row % 2 * 11)).collect();
    desk.write("t.csv", format!("id,x\n{rows}"));
    let expected: String = (0..150_000).map(|row| format!("{row:07},{}\n", row % 2 * 2)).collect();
    assert!(desk.ok("predict m.json t.csv --keep id").out == format!("id,prediction\n{expected}"));
    desk.write("t.csv", format!("id,x\n{rows}last,6o\n"));
    desk.refused("predict m.json t.csv -o p.csv", &["t.csv", "line 150002", "6o"]);
    assert!(!desk.path("p.csv").exists() && desk.drafts() == 0);
}

#[test]
fn a_file_without_rows_gives_the_header() {
    let desk = Desk::with_model();
    desk.write("t.csv", "x,y\n");
    assert_eq!(desk.ok("predict m.json t.csv --score").out, "prediction,score\n");
}

#[test]
fn formulas_stay_text_and_are_read_back() {
    let desk = Desk::with_model();
    desk.write("t.csv", "x,=name\n0,=1+1\n0,-5\n0,++\n0,@a\n");
    let run = desk.ok("predict m.json t.csv --keep =name,x");
    assert_eq!(run.column("'=name"), ["'=1+1", "-5", "++", "'@a"]);
    says(&run.err, &["3 cells", "--raw"]);
    desk.write("p.csv", &run.out);
    assert_eq!(desk.ok("predict m.json p.csv --keep =name --raw").column("=name"), ["=1+1", "-5", "++", "@a"]);
}

#[test]
fn control_characters_reach_files_but_never_the_screen() {
    let desk = Desk::new();
    let hot = "h\u{1b}[2J\u{9b}ot";
    desk.write("t.csv", desk.read("words.csv").replace("hot", hot).replacen('x', "x\u{7}", 1));
    let problem = format!("t.csv --target y --order 'cold,warm,{hot}'");
    for arguments in [
        format!("train {problem} {PLAIN} -o m.json"),
        format!("compare {problem} --learner logistic"),
        format!("reduce {problem}"),
        "train t.csv --target y".to_owned(),
        "inspect m.json".to_owned(),
        "inspect m.json --json".to_owned(),
        "evaluate m.json t.csv".to_owned(),
        "predict m.json t.csv --proba".to_owned(),
    ] {
        let run = desk.run(&arguments);
        assert_eq!(run.status == Some(0), arguments != "train t.csv --target y", "{arguments}: {}", run.err);
        assert!(!(run.out + &run.err).contains(|c: char| c.is_control() && c != '\n'), "{arguments}");
    }
    assert_eq!(desk.json("inspect m.json")["labels"][2], hot);
    desk.ok("predict m.json t.csv -o p.csv");
    says(&desk.read("p.csv"), &[hot]);
}
