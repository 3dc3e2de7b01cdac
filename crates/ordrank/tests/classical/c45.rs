//! C4.5 beside a plain version, and on Quinlan's own example.

use ordrank::{Column, Cost, Dataset, Ranker, Scale, Table};

use crate::plain_c45::Plain;
use crate::support::{Sample, assert_close, assert_mentions, listening, margins};
use crate::{Copied, Mixed, costs, fit_plainly, trainer};

fn printed(ranker: &Ranker) -> Vec<String> {
    ranker.describe().pop().unwrap().rows.iter().map(|line| line[0].as_str().unwrap().to_owned()).collect()
}

#[test]
fn it_grows_and_prunes_as_a_plain_version_does_on_copied_examples() {
    let mut raised = 0;
    for seed in 0..12 {
        let (cost, price) = costs()[seed % 4].clone();
        // A raised branch divides missing values in its old proportions at first, so those trees stay unpruned.
        let (missing, prune) = if seed < 8 { (0.0, true) } else { (0.08, false) };
        let (train, test) = (Mixed::new(120, missing, seed as u64), Mixed::new(100, 0.1, 50));
        let copied: Vec<Copied> = train.copied(price).into_iter().filter(|example| example.weight > 0.0).collect();
        let grown = Plain::grow(copied.clone());
        let plain = if prune { grown.pruned(copied, &mut raised) } else { grown };
        let wanted: Vec<f64> = test.copied(price).iter().map(|example| plain.probability(example)).collect();

        let ranker = fit_plainly(trainer("c45", &[]).set("prune", prune).unwrap().cost(cost), &train.dataset());
        let got: Vec<f64> =
            margins(&ranker, &test.table()).iter().map(|margin| 1.0 / (1.0 + (-margin).exp())).collect();
        assert_close(&got, &wanted, 1e-4, &format!("seed {seed}"));
        assert!(printed(&ranker).len() > 8, "seed {seed}: too small a tree to tell");
    }
    assert!(raised > 0, "no branch was raised");
}

#[test]
fn the_weather_example_gives_quinlans_tree() {
    let words = |name: &str, words: &str| Column::categories(name, words.split(' '));
    let table = Table::new([
        words("outlook", "sun sun cloud rain rain rain cloud sun sun rain sun cloud cloud rain"),
        Column::numbers("temperature", [85., 80., 83., 70., 68., 65., 64., 72., 69., 75., 75., 72., 81., 71.]),
        Column::numbers("humidity", [85., 90., 78., 96., 80., 70., 65., 95., 70., 80., 70., 90., 75., 80.]),
        Column::booleans("windy", [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1].map(|windy| Some(windy == 1))),
    ]);
    let play = words("play", "stay stay play play play stay play stay play play play play play stay");
    let data = Dataset::new(table.unwrap(), play, Some(Scale::new(["stay", "play"]).unwrap())).unwrap();
    let ranker = fit_plainly(trainer("c45", &[]), &data);
    let wanted = [
        "outlook = cloud: yes (4, 0 wrong)",
        "outlook = rain",
        "|   windy = false: yes (3, 0 wrong)",
        "|   windy = true: no (2, 0 wrong)",
        "outlook = sun",
        "|   humidity <= 77.5: yes (2, 0 wrong)",
        "|   humidity > 77.5: no (3, 0 wrong)",
    ];
    assert_eq!(printed(&ranker), wanted);
    assert_close(&margins(&ranker, data.table())[..3], &[-(4_f64.ln()), -(4_f64.ln()), 5_f64.ln()], 1e-12, "log-odds");
}

#[test]
fn the_currency_of_the_cost_changes_nothing_and_less_confidence_prunes_more() {
    let rows = Mixed::new(400, 0.05, 3);
    let tree = |price: f64, confidence: &str| {
        let cost = Cost::lopsided(2.0 * price, price).unwrap();
        printed(&fit_plainly(trainer("c45", &[("confidence", confidence)]).cost(cost), &rows.dataset()))
    };
    assert_eq!(tree(1.0, "0.25"), tree(1024.0, "0.25"));
    assert!(tree(1.0, "0.001").len() < tree(1.0, "0.25").len());
}

#[test]
fn a_least_number_of_cases_that_is_set_is_in_the_unit_of_the_weights() {
    let data = Sample::logistic(200, 3, &[-1.0, 0.0, 1.0], 1).dataset();
    let (data, (cx, notes)) = (data.with_weights(Column::numbers("w", [0.002; 200])).unwrap(), listening());
    trainer("c45", &[]).fit(&data, &cx).unwrap();
    assert_eq!(notes(), "");
    trainer("c45", &[]).set("min_cases", 2).unwrap().fit(&data, &cx).unwrap();
    assert_mentions(notes(), &["tests no column", "min_cases"]);
}
