//! Saved models of every learner and format version still open, and predict what they did when they were saved.
//!
//! `ORDRANK_WRITE_FIXTURES=1` writes those that are missing. A released fixture is never changed.

mod support;

use std::ops::Range;
use std::path::{Path, PathBuf};

use ordrank::{Column, Context, Cost, Dataset, Domain, Ranker, Table, Trainer, learners};
use support::assert_close;

const VERSION: u32 = 2;

/// What a model is trained on. All of it is made of whole numbers, so that no dependency or processor can change it.
#[derive(Clone, Copy)]
enum Input {
    Named,
    /// As `Named`, with each row's own costs.
    Priced,
    Dense,
    Sparse,
    /// A column of times, and one with a wild value.
    Transformed,
    /// Free text, ordered levels, a code and local times.
    Worded,
}

const SPARSE_WIDTH: usize = 1500;

fn numbers(name: &str, rows: &Range<u32>, of: impl Fn(u32) -> f64) -> Column {
    Column::numbers(name, rows.clone().map(of).collect::<Vec<_>>())
}

fn grade(n: u32) -> f64 {
    f64::from((n * 37 % 101 + n * 17 % 23 * 2 + n % 3 * 20 + n * 7 % 13) / 50)
}

fn table(input: Input, rows: Range<u32>) -> Table<'static> {
    let size = |n: u32| f64::from(n * 37 % 101) / 10.0;
    let age = |n: u32| if n.is_multiple_of(9) { f64::NAN } else { f64::from(n * 17 % 23) };
    let names = |name: &str, count: u32| Column::categories(name, rows.clone().map(|n| format!("{name}{}", n % count)));
    match input {
        Input::Named | Input::Priced => {
            let of_item = numbers("pages", &rows, |n| f64::from(n % 5 * 7 % 11));
            Table::new([
                numbers("size", &rows, size),
                numbers("age", &rows, age),
                names("user", 3),
                names("item", 5),
                of_item,
            ])
        }
        Input::Transformed => {
            let days = |n: u32| f64::from(n * 37 % 101 * 9) + f64::from(n * 17 % 23) / 24.0;
            let income =
                numbers("income", &rows, |n| if n == 205 { 999_999_999.0 } else { f64::from(n % 3 * 7 + n % 5) });
            Table::new([Column::dates("when", rows.clone().map(days).collect::<Vec<_>>()), income, names("site", 3)])
        }
        Input::Worded => {
            let word = |n: u32| ["dull", "flat", "fair", "fine", "great"][grade(n) as usize % 5];
            let texts = rows.clone().map(|n| format!("A {} plot, Ünd {}!", word(n), word(n + n % 2)));
            let sizes = Column::categories("size", rows.clone().map(|n| ["S", "M", "L"][n as usize % 3]));
            let times = Column::dates("when", Vec::from_iter(rows.clone().map(|n| f64::from(n * 37 % 101) / 7.0)));
            let offsets = rows.clone().map(|n| (n % 5 * 3600) as i32).collect();
            let (sizes, times) = (sizes.ordered(["S", "M", "L"]).unwrap(), times.with_utc_offsets(offsets).unwrap());
            Table::new([Column::text("review", texts), sizes, names("area", 260), times])
        }
        Input::Dense => Table::dense(rows.flat_map(|n| [size(n), age(n)]).collect::<Vec<_>>(), 2),
        Input::Sparse => {
            let starts: Vec<usize> = (0..=rows.len()).map(|row| 3 * row).collect();
            let columns: Vec<u32> = rows.clone().flat_map(|n| [0, 1 + n % 3, 4 + n * 13 % 1400]).collect();
            let values: Vec<f64> = rows.flat_map(|n| [size(n) + 1.0, 1.0, 2.0]).collect();
            Table::sparse(starts, columns, values, SPARSE_WIDTH).map(|table| table.with_first_index(1))
        }
    }
    .unwrap()
}

fn dataset(input: Input) -> Dataset<'static> {
    let rows = match input {
        Input::Transformed => 0..240,
        Input::Worded => 0..600,
        _ => 0..90,
    };
    let data = Dataset::new(table(input, rows.clone()), numbers("grade", &rows, grade), None).unwrap();
    let price = |k| numbers(&format!("cost{k}"), &rows, |n| (grade(n) - k as f64).abs() * f64::from(1 + n % 2));
    let ranks = 0..data.scale().ranks();
    if matches!(input, Input::Priced) { data.with_costs(ranks.map(price)).unwrap() } else { data }
}

/// Every kind of answer that the model can give.
fn answers(ranker: &Ranker) -> Vec<f64> {
    let input = match ranker.schema().width() {
        2 => Input::Dense,
        3 => Input::Transformed,
        4 => Input::Worded,
        SPARSE_WIDTH => Input::Sparse,
        _ => Input::Named,
    };
    let (table, cx) = (table(input, 200..212), Context::default());
    let predictions = ranker.predict(&table, &cx).unwrap();
    let ranges = predictions.intervals(0.8).unwrap_or_default();
    let effects = ranker.explain(&table, &cx).unwrap();
    let recommended = ranker.recommend("user1", 5, &[], &cx);
    [
        predictions.margins().to_vec(),
        predictions.scores(),
        predictions.probabilities().unwrap_or_default(),
        ranges.into_iter().flat_map(|range| [*range.start() as f64, *range.end() as f64]).collect(),
        effects.effects().iter().take(60).copied().collect(),
        recommended.map(|(_, best)| best.margins().to_vec()).unwrap_or_default(),
    ]
    .concat()
}

/// A learner with settings that keep its file small.
fn small(name: &str) -> Trainer {
    let about = learners().find(|about| about.name == name);
    let mut trainer = Trainer::new(name).unwrap().folds(2);
    for parameter in about.iter().flat_map(|about| about.parameters) {
        trainer = match (parameter.name, parameter.domain) {
            (name, Domain::Identifiers) => trainer.set(name, name),
            ("rounds", _) => trainer.set("rounds", 20),
            ("width", _) => trainer.set("width", 8),
            ("members", _) => trainer.set("members", "logistic").and_then(|trainer| trainer.set("members", "svor")),
            _ => Ok(trainer),
        }
        .unwrap();
    }
    trainer
}

/// Each learner, and the settings and the input under which a file takes another shape.
fn variants() -> Vec<(String, Trainer, Input)> {
    let named = |name: String, trainer: Trainer| (name, trainer, Input::Named);
    let mut variants: Vec<_> = learners().map(|about| named(about.name.to_owned(), small(about.name))).collect();
    let kernels = ["gaussian", "stump", "laplacian", "polynomial", "linear"].map(|kernel| ("svm", "kernel", kernel));
    let others = [("boost", "joint", "true"), ("orboost", "base", "sigmoid"), ("orboost", "base", "perceptron")];
    for (learner, name, value) in kernels.into_iter().chain(others) {
        variants.push(named(format!("{learner}-{name}-{value}"), small(learner).set(name, value).unwrap()));
    }
    for member in ["joint-boost", "mlp"] {
        let trainer = Trainer::new("auto").unwrap().folds(2).set("members", member).unwrap();
        variants.push((format!("auto-{member}"), trainer.cost(Cost::lopsided(3.0, 1.0).unwrap()), Input::Dense));
    }
    let ranks = dataset(Input::Named).scale().ranks();
    let prices = (0..ranks).map(|truth| (0..ranks).map(|k| truth.abs_diff(k).min(2) as f64).collect()).collect();
    let weights: Vec<f64> = (1..=ranks).map(|rank| rank as f64).collect();
    let terms = [("splines", "size"), ("interactions", "age:user"), ("nonparallel", "age")];
    let probit = small("cumulative").set("link", "probit").unwrap();
    let partial = terms.into_iter().fold(probit, |trainer, (name, value)| trainer.set(name, value).unwrap());
    let shapes = [
        ("svm-sparse", small("svm"), Input::Sparse),
        ("logistic-sparse", small("logistic").balanced(), Input::Sparse),
        ("boost-sparse", small("boost"), Input::Sparse),
        ("logistic-transformed", small("logistic"), Input::Transformed),
        ("auto-transformed", small("auto"), Input::Transformed),
        ("factor-choices", small("factor").set("factors", 4).unwrap(), Input::Named),
        ("prank-online", small("prank"), Input::Named),
        ("logistic-worded", small("logistic"), Input::Worded),
        ("boost-worded", small("boost"), Input::Worded),
        ("cumulative-partial", partial.cost(Cost::squared()), Input::Named),
        ("logistic-kappa", small("logistic").cost(Cost::kappa()), Input::Dense),
        ("logistic-priced", small("logistic"), Input::Priced),
        ("logistic-plain", small("logistic").folds(0), Input::Dense),
        ("c45-plain", small("c45").folds(0).cost(Cost::matrix(prices)).rank_weights(weights), Input::Dense),
        ("kernel-ranking", small("kernel-ranking").cost(Cost::classification()), Input::Dense),
    ];
    variants.extend(shapes.map(|(name, trainer, input)| (name.to_owned(), trainer, input)));
    variants
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

#[test]
fn every_learner_has_a_fixture_and_every_fixture_predicts_as_it_did() {
    for (name, trainer, input) in variants() {
        let in_format = |version: u32| folder().join(format!("v{version}-{name}.model"));
        let path = (1..VERSION).map(in_format).find(|path| path.exists()).unwrap_or_else(|| in_format(VERSION));
        if !path.exists() && std::env::var_os("ORDRANK_WRITE_FIXTURES").is_some() {
            let fit = if name.ends_with("-online") { Trainer::start } else { Trainer::fit };
            let ranker = fit(&trainer, &dataset(input), &Context::default()).unwrap();
            ranker.save(&path).unwrap();
            std::fs::write(path.with_extension("answers"), serde_json::to_string(&answers(&ranker)).unwrap()).unwrap();
        }
        assert!(path.exists(), "{name} has no fixture; run this test with ORDRANK_WRITE_FIXTURES=1");
    }
    let paths = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "model")) {
        let wanted: Vec<f64> = serde_json::from_slice(&std::fs::read(path.with_extension("answers")).unwrap()).unwrap();
        let (ranker, name) = (Ranker::load(&path).unwrap(), path.display().to_string());
        assert_close(&answers(&ranker), &wanted, 1e-5, &name);

        // Loading loses nothing. A model of an earlier format is migrated, and so is saved in another shape.
        let [saved, again] = [std::fs::read(&path).unwrap(), ranker.to_bytes().unwrap()]
            .map(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).unwrap());
        assert_eq!(again["version"], VERSION, "a new format needs new fixtures");
        assert!(saved["version"] != VERSION || saved == again, "{name} changes when it is saved again");
    }
}
