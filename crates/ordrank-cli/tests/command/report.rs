//! `--report`: what it says, and how a real browser lays it out.

use std::fmt::Write;

use serde_json::Value;

use crate::support::*;

const PARTS: [&str; 11] = [
    "verdict",
    "confusion",
    "ranks",
    "recall",
    "referral",
    "scores",
    "calibration",
    "bound",
    "columns",
    "rows",
    "model",
];
const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Writes `name`.csv, whose labels follow a number, a date and a category, and gives the options to learn from it.
fn table(desk: &Desk, name: &str, labels: &[String]) -> String {
    let mut table = format!("a rather long name for a column of very large numbers,day,{MARKUP},y\n");
    for row in 0..600_usize {
        let [x, noise] = [101, 47].map(|period| (row * 31 % period) as f64 / period as f64);
        let (month, kind) = (row % 12, row % 5);
        let level = 0.55 * x + 0.2 * noise + month as f64 / 80.0 + kind as f64 / 40.0;
        let (label, kind) = (&labels[(level * labels.len() as f64) as usize], [MARKUP, "b", "c", "d", "e"][kind]);
        writeln!(table, "{},2024-{:02}-15,{kind},{label}", x * 4e7, month + 1).unwrap();
    }
    desk.write(&format!("{name}.csv"), table);
    format!("{name}.csv --target y --order '{}' --report {name}.html", labels.join(","))
}

fn numbered(ranks: usize, text: &str) -> Vec<String> {
    (1..=ranks).map(|rank| format!("{rank}{text}")).collect()
}

fn part<'a>(html: &'a str, id: &str) -> &'a str {
    let start = html.split_once(&format!("<section id=\"{id}\">")).expect(id).1;
    start.split_once("</section>").unwrap().0
}

#[test]
fn the_report_says_what_the_command_says() {
    let desk = Desk::with_split();
    let problem = "train.csv --target quality --report r.html";
    for (arguments, pointer, basis) in [
        (format!("train {problem} -l logistic --balanced -o m.json"), "/held_out_cost", "1066 held-out rows"),
        (format!("train {problem} -l logistic --validation test.csv"), "/held_out_cost", "533 held-out rows of test"),
        (format!("compare {problem} -l prank,logistic"), "/learners/0/held_out_cost", "absolute cost"),
        (
            "evaluate m.json test.csv --cost squared --report r.html".to_owned(),
            "/cost",
            "533 rows of test.csv, by the sq",
        ),
    ] {
        let cost = number(desk.json(&arguments).pointer(pointer).unwrap());
        let html = desk.read("r.html");
        says(part(&html, "verdict"), &[&format!("cost <b>{cost:.3}</b>"), basis]);
        assert!(PARTS.iter().all(|id| !part(&html, id).is_empty()));
        assert_eq!(html.contains("id=\"learners\""), arguments.starts_with("compare"));
        assert_eq!(html.contains("95% upper bound"), arguments.starts_with("evaluate"));
        assert!(part(&html, "columns").split("class=\"name\">").nth(1).unwrap().starts_with("alcohol"));
    }
}

#[test]
fn a_mislabelled_row_heads_the_costliest_under_its_own_line() {
    let desk = Desk::new();
    let row = |n: usize| match n {
        3 => "3,\n".to_owned(),
        7 => "7,4\n".to_owned(),
        _ => format!("{n},{}\n", n / 20),
    };
    desk.write("t.csv", "x,y\n".to_owned() + &(0..100).map(row).collect::<String>());
    for (options, warned) in [("", false), ("--folds 0", true)] {
        desk.ok(&format!("train t.csv --target y --drop-unlabelled -l logistic --report r.html {options}"));
        let html = desk.read("r.html");
        let first = part(&html, "rows").split("class=\"place\">").nth(1).unwrap();
        assert!(first.starts_with("line 9</th><td>4</td><td>0</td><td>4</td>"), "{first}");
        assert_eq!(html.contains("flatters"), warned);
    }
}

#[test]
fn every_learner_and_odd_data_give_a_sound_report() {
    let desk = Desk::with_model();
    desk.write("one.csv", "x,y\n0,0\n");
    desk.write("beyond.csv", "x,y\n0,-1\n11,7\n");
    desk.write("flat.csv", "x,y\n".to_owned() + &"1,0\n1,1\n".repeat(5));
    let odd = ["evaluate m.json one.csv", "evaluate m.json beyond.csv", "train flat.csv --target y -l logistic"];
    let long = "train base.csv --target y --order 0..99 -l logistic --folds 0 --cost squared";
    let by_learner = learners().map(|learner| format!("train base.csv --target y -l {learner}"));
    for arguments in by_learner.chain(odd.map(str::to_owned)).chain([long.to_owned()]) {
        desk.ok(&format!("{arguments} --report r.html"));
        let html = desk.read("r.html");
        assert!(!["NaN", "inf%", "inf<", "http:", "https:"].iter().any(|word| html.contains(word)), "{arguments}");
    }
    desk.refused("train base.csv --target y --report base.csv", &["is also an input"]);
    desk.refused("train base.csv --target y --report a -o a", &["two outputs"]);
}

#[test]
fn chromium_lays_it_out_on_a_desk_and_on_a_phone_in_the_dark() {
    let browsers = ["chromium", "chromium-browser", "google-chrome"];
    let browser = browsers.into_iter().find(|name| on_path(name)).unwrap_or(browsers[0]);
    if !installed(browser) {
        return;
    }
    let desk = Desk::new();
    let wordy = numbered(7, &format!(" neither agree nor disagree with the statement {MARKUP}"));
    desk.ok(&format!("train {} -l logistic --set l2=1", table(&desk, "two", &numbered(2, ""))));
    desk.ok(&format!("train {} -l logistic --set l2=1", table(&desk, "twenty", &numbered(20, ""))));
    desk.ok(&format!("compare {} -l logistic,prank --set l2=1", table(&desk, "wordy", &wordy)));
    let mut page = include_str!("layout.html").to_owned();
    for name in ["two", "twenty", "wordy"] {
        let report = desk.read(&format!("{name}.html")).replace('&', "&amp;").replace('"', "&quot;");
        for (width, scheme) in [(1000, "light"), (360, "dark")] {
            let frame = format!("title='{name}' name='{scheme}' width={width} style='color-scheme: {scheme}'");
            write!(page, "<iframe {frame} srcdoc=\"{report}\"></iframe>").unwrap();
        }
    }
    desk.write("page.html", page);
    // The sandbox cannot start as root or in most containers, and the page is the test's own.
    let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update \
                 --no-first-run --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND' --hide-scrollbars --dump-dom";
    let mut command = desk.program(browser, flags);
    command.arg(format!("--user-data-dir={}", desk.path("profile").display())).arg(desk.path("page.html"));
    let run = Run::from(command.output().unwrap());
    let results = run.out.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>")).expect(&run.err).0;
    let results: Vec<Value> = serde_json::from_str(results).unwrap();
    assert_eq!(results.len(), 6);
    for result in results {
        assert!(result["faults"].as_array().unwrap().is_empty() && number(&result["charts"]) > 10.0, "{result:#}");
    }
}
