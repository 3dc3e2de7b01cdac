//! Signals, pipes, full disks and paths: whatever happens, no file is left half written.

use std::io::{Read, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::*;

const TRAIN_WINE: &str = "\"$0\" train wine.csv --target quality --learner logistic -o m.json";

#[test]
fn a_full_disk_or_a_kill_while_saving_leaves_the_old_model() {
    let desk = Desk::with_model();
    let old = desk.read("m.json");
    // Past the limit on a file's size, a write fails if the signal is ignored, and kills the process if not.
    let full = desk.shell(&format!("trap '' XFSZ; ulimit -f 1; exec {TRAIN_WINE}"));
    assert_eq!((full.status, desk.drafts()), (Some(2), 0));
    says(&full.err, &["cannot write m.json"]);
    assert_eq!(desk.shell(&format!("ulimit -c 0; ulimit -f 1; exec {TRAIN_WINE}")).status, None);
    assert_eq!(desk.read("m.json"), old);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_an_error() {
    let run = Desk::with_model().shell("\"$0\" predict m.json base.csv > /dev/full");
    assert_eq!(run.status, Some(2));
    says(&run.err, &["cannot write standard output"]);
}

#[test]
#[cfg(target_os = "linux")]
fn training_that_cannot_fit_in_memory_is_refused_with_a_learner_that_can() {
    let desk = Desk::new();
    let capped = |arguments: &str| desk.shell(&format!("ulimit -v 500000; \"$0\" train {arguments} --threads 1"));
    desk.write("wide.svm", (0..12).map(|row| format!("{} 1:{row} 16777216:1\n", row / 4)).collect::<String>());
    desk.write("tall.csv", (0..60_000).fold("x,y\n".to_owned(), |text, row| text + &format!("{row},{}\n", row % 1000)));
    for (arguments, cause) in
        [("wide.svm -l svm", "16777216 inputs"), ("tall.csv -t y -l logistic --folds 0", "1000 ranks")]
    {
        let run = capped(arguments);
        assert_eq!(run.status, Some(2), "{}", run.err);
        says(&run.err, &[cause, "memory", "--learner boost"]);
    }
    assert_eq!(capped("wide.svm -l boost").status, Some(0));
    assert_eq!(capped("tall.csv -t y -l boost --folds 0 --set rounds=1").status, Some(0));
}

#[test]
fn ctrl_c_removes_the_draft_and_keeps_the_old_file() {
    let desk = Desk::with_model();
    desk.write("p.csv", "old");
    let mut command = desk.program(ORDRANK, "predict m.json - -o p.csv --threads 1");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, started) = (child.stdin.take().unwrap(), Instant::now());
    input.write_all(b"x,y\n").unwrap();
    // The first rows fill the pipe, so the early check of the path is over before a draft is looked for.
    while input.write_all("1,1\n".repeat(100_000).as_bytes()).is_ok() && desk.drafts() == 0 {
        assert!(started.elapsed() < Duration::from_secs(60), "predict does not stream");
    }
    desk.shell(&format!("kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!((desk.read("p.csv").as_str(), desk.drafts()), ("old", 0));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    let mut command = desk.program(ORDRANK, "reduce wine.csv --target quality --quiet");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, run.err.as_str()), (Some(0), ""));
}

#[test]
fn an_output_that_is_an_input_is_refused_under_any_name() {
    let desk = Desk::with_model();
    let base = desk.read("base.csv");
    std::os::unix::fs::symlink("base.csv", desk.path("soft.csv")).unwrap();
    std::fs::hard_link(desk.path("base.csv"), desk.path("hard.csv")).unwrap();
    for arguments in [
        "train base.csv --target y -o ./base.csv",
        "train base.csv --target y -o soft.csv",
        "train words.csv --target y --cost cost-by-label.csv -o cost-by-label.csv",
        "train two-ranks.csv --target y --validation base.csv -o base.csv",
        "predict m.json base.csv -o hard.csv",
        "predict m.json base.csv -o m.json",
        "reduce two-ranks.csv --target y --like base.csv -o base.csv",
        "decode base.csv --order 0..2 -o base.csv",
    ] {
        desk.refused(arguments, &["is also an input"]);
    }
    says(&desk.shell("\"$0\" predict m.json - -o base.csv < base.csv").err, &["is also an input"]);
    says(&desk.shell("\"$0\" predict m.json base.csv >> base.csv").err, &["is also an input"]);
    desk.refused("reduce base.csv --target y -o a --weights-file ./a", &["two outputs"]);
    assert_eq!(desk.read("base.csv"), base);
}

#[test]
fn a_dash_reads_the_table_or_the_model_from_a_pipe() {
    let desk = Desk::with_model();
    let expected = desk.ok("predict m.json base.csv").out;
    assert_eq!(desk.shell("cat base.csv | \"$0\" predict m.json -").out, expected);
    assert_eq!(desk.shell("cat m.json | \"$0\" predict - base.csv -o -").out, expected);
}

#[test]
fn a_cut_model_is_a_clear_error() {
    let desk = Desk::with_model();
    desk.write("m.json", &desk.read("m.json")[..300]);
    desk.refused("predict m.json base.csv", &["m.json", "cut short"]);
}
