//! Saved models of every learner and format version still open, and predict what they did when they were saved.
//!
//! `ORDRANK_WRITE_FIXTURES=1` writes those that are missing. A released fixture is never changed.

mod support;

use std::path::{Path, PathBuf};

use ordrank::internal::{Domain, learners};
use ordrank::{Column, Context, Dataset, Ranker, Table, Trainer};
use support::assert_close;

const VERSION: u32 = 1;

/// Made of whole numbers alone, so that no dependency or processor can change it.
fn rows(range: std::ops::Range<u32>) -> (Table<'static>, Column) {
    let numbers = |of: fn(u32) -> f64| range.clone().map(of).collect::<Vec<_>>();
    let names =
        |name: &str, count: u32| Column::categories(name, range.clone().map(|n| format!("{name}{}", n % count)));
    let size = Column::numbers("size", numbers(|n| f64::from(n * 37 % 101) / 10.0));
    let age = Column::numbers("age", numbers(|n| if n % 9 == 0 { f64::NAN } else { f64::from(n * 17 % 23) }));
    let grade = numbers(|n| f64::from((n * 37 % 101 + n * 17 % 23 * 2 + n % 3 * 20 + n * 7 % 13) / 50));
    (Table::new([size, age, names("user", 3), names("item", 5)]).unwrap(), Column::numbers("grade", grade))
}

fn answers(ranker: &Ranker) -> Vec<f64> {
    let (table, cx) = (rows(200..212).0, Context::default());
    let predictions = ranker.predict(&table, &cx).unwrap();
    let ends =
        predictions.intervals(0.8).unwrap().into_iter().flat_map(|range| [*range.start() as f64, *range.end() as f64]);
    [
        predictions.margins().to_vec(),
        predictions.probabilities().unwrap(),
        ends.collect(),
        ranker.explain(&table, &cx).unwrap().effects().to_vec(),
    ]
    .concat()
}

/// Each learner, and the settings under which one saves a classifier of another shape.
fn variants() -> Vec<(String, Trainer)> {
    let others = [("boost", "joint", "true"), ("orboost", "base", "sigmoid"), ("svm", "kernel", "gaussian")];
    let mut variants = Vec::new();
    for about in learners() {
        let mut trainer = Trainer::new(about.name).unwrap().folds(2);
        for parameter in about.parameters {
            trainer = match (parameter.name, parameter.domain) {
                (name, Domain::Identifiers) => trainer.set(name, name),
                ("rounds", _) => trainer.set("rounds", 20),
                ("width", _) => trainer.set("width", 8),
                ("members", _) => trainer.set("members", "logistic").and_then(|trainer| trainer.set("members", "svor")),
                _ => Ok(trainer),
            }
            .unwrap();
        }
        for (_, name, value) in others.iter().filter(|other| other.0 == about.name) {
            variants.push((format!("{}-{name}-{value}", about.name), trainer.clone().set(name, value).unwrap()));
        }
        variants.push((about.name.to_owned(), trainer));
    }
    variants
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

#[test]
fn every_learner_has_a_fixture_and_every_fixture_predicts_as_it_did() {
    for (name, trainer) in variants() {
        let path = folder().join(format!("v{VERSION}-{name}.model"));
        if !path.exists() && std::env::var_os("ORDRANK_WRITE_FIXTURES").is_some() {
            let (table, target) = rows(0..90);
            let ranker = trainer.fit(&Dataset::new(table, target, None).unwrap(), &Context::default()).unwrap();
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
