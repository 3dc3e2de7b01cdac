//! `reduce` and `decode`.

use crate::support::*;

const SMALL: &str = "x,colour,w,y\n1.5,red,1,low\n,blue,0,mid\n2.5,blue,2,high\n";
const PROBLEM: &str = "--target y --order low,mid,high --weight w --cost under=2,over=1";

#[test]
fn the_worked_example_has_its_answers_and_weights() {
    let desk = Desk::new();
    desk.write("t.csv", "x,y\n7,5\n");
    let run = desk.ok("reduce t.csv --target y --order 1..8 --cost squared");
    assert_eq!(run.header(), "x,k,answer,weight");
    let found = ["x", "k", "answer", "weight"].map(|name| run.column(name).concat());
    assert_eq!(found, ["7777777", "1234567", "1111000", "7531135"]);
}

#[test]
fn both_rules_decode_the_worked_example_in_any_spelling() {
    let desk = Desk::new();
    for (yes, no, options) in [
        ("1", "0", ""),
        ("+1", "-1", ""),
        ("Y", "N", ""),
        ("0.2", "-3", ""),
        ("0.6", "0.4", ""),
        ("2", "1", "--yes-above 1.5"),
    ] {
        let answer = |c| format!("{}\r\n", if c == 'Y' { yes } else { no });
        desk.write("a.txt", "YYNNNNNYNYYNNYYNNNNNN".chars().map(answer).collect::<String>());
        assert_eq!(desk.ok(&format!("decode a.txt --order 1..8 {options}")).out, "prediction\n3\n5\n2\n");
        assert_eq!(
            desk.ok(&format!("decode a.txt --order 1..8 --rule first-no {options}")).out,
            "prediction\n3\n2\n2\n"
        );
    }
}

#[test]
fn answers_that_do_not_add_up_are_refused() {
    let desk = Desk::new();
    for (answers, words) in [
        ("1\n0\n1\n", &["3 answers", "--order"][..]),
        ("", &["0 answers"]),
        ("2\n1\n", &["1 or 2", "--yes-above 1.5"]),
        ("1\n\n0\n", &["line 2", "empty"]),
        ("NA\n1\n0\n", &["line 1", "\"NA\""]),
        ("1\nnan\n", &["line 2"]),
        ("labels 1 -1\n1 0.9 0.1\n", &["line 2", "one number"]),
    ] {
        desk.write("a.txt", answers);
        desk.refused("decode a.txt --order a,b,c", words);
    }
}

#[test]
fn every_row_keeps_its_lines_and_new_rows_are_encoded_alike() {
    let desk = Desk::new();
    desk.write("t.csv", SMALL.replace("\n,blue", "\n4,blue"));
    let lines = "x,colour=blue,colour=red,k,answer,weight\n1.5,0,1,1,0,1\n1.5,0,1,2,0,1\n\
                 4,1,0,1,1,0\n4,1,0,2,0,0\n2.5,1,0,1,1,4\n2.5,1,0,2,1,4\n";
    assert_eq!(desk.ok(&format!("reduce t.csv {PROBLEM}")).out, lines);
    assert_eq!(desk.ok(&format!("reduce t.csv {PROBLEM} --like t.csv")).out, lines);

    let asked = "x,colour=blue,colour=red,k\n9,0,1,1\n9,0,1,2\n";
    desk.write("new.csv", "colour,x\nRed,9\n");
    assert_eq!(desk.ok(&format!("reduce new.csv {PROBLEM} --like t.csv")).out, asked);
    desk.write("new.csv", "colour,x,y\nRed,9,\n");
    desk.refused(&format!("reduce new.csv {PROBLEM} --like t.csv"), &["--no-answers"]);
    assert_eq!(desk.ok(&format!("reduce new.csv {PROBLEM} --like t.csv --no-answers")).out, asked);
}

#[test]
fn libsvm_lines_get_their_weights_from_a_file_or_by_repetition() {
    let desk = Desk::new();
    desk.write("t.csv", SMALL);
    let reduce = format!("reduce t.csv {PROBLEM} --features colour --format libsvm");
    desk.refused(&reduce, &["--weights-file"]);
    let lines = desk.ok(&format!("{reduce} --weights-file w.txt")).out;
    assert_eq!(lines, "-1 2:1 3:1\n-1 2:1 4:1\n+1 1:1 3:1\n-1 1:1 4:1\n+1 1:1 3:1\n+1 1:1 4:1\n");
    assert_eq!(desk.read("w.txt"), "1\n1\n0\n0\n4\n4\n");
    let repeated = lines.lines().zip([1, 1, 0, 0, 4, 4]).map(|(line, copies)| format!("{line}\n").repeat(copies));
    assert_eq!(desk.ok(&format!("{reduce} --repeat")).out, repeated.collect::<String>());
}

#[test]
fn fractions_of_a_copy_add_up() {
    let run = Desk::new().ok("reduce wine.csv --target quality --repeat=0.3");
    close(&[run.numbers("weight").iter().sum()], &[1599.0 * 5.0 * 0.3], 5.0);
}

#[test]
fn a_feature_never_takes_the_name_of_the_weight() {
    let desk = Desk::new();
    desk.write("t.csv", "weight,k,y\n70,1,0\n80,2,1\n");
    assert_eq!(desk.ok("reduce t.csv --target y").header(), "weight_,k_,k,answer,weight");
}

/// The round trip of docs/outside-classifiers.md. LIBLINEAR then minimises nearly the loss of `logistic`.
#[test]
fn liblinear_becomes_a_ranker() {
    if !installed("liblinear-train") {
        return;
    }
    let desk = Desk::with_split();
    let problem = "--target quality --order 3..8 --cost under=3,over=1";
    desk.ok(&format!("reduce train.csv {problem} --format libsvm --standardize --repeat -o train.libsvm"));
    desk.ok(&format!("reduce test.csv {problem} --format libsvm --standardize --like train.csv -o test.libsvm"));
    for (program, arguments) in [
        ("liblinear-train", "-s 0 -c 100 -e 0.00001 train.libsvm binary.model"),
        ("liblinear-predict", "test.libsvm binary.model answers.txt"),
    ] {
        assert!(desk.program(program, arguments).output().unwrap().status.success());
    }
    let theirs = desk.ok("decode answers.txt --order 3..8").column("prediction");
    desk.ok(&format!("train train.csv {problem} {PLAIN} -o m.json"));
    let ours = desk.ok("predict m.json test.csv").column("prediction");
    assert_eq!((theirs.len(), ours.len()), (533, 533));
    assert!(theirs.iter().zip(&ours).filter(|(theirs, ours)| theirs != ours).count() <= 5);
}

#[test]
fn large_numbers_reach_an_outside_classifier_unchanged() {
    let desk = Desk::new();
    desk.write("times.csv", "ms,y\n1700000000000,1\n1800000000000,2\n");
    assert_eq!(desk.ok("reduce times.csv --target y").numbers("ms"), [1.7e12, 1.8e12]);
}
