//! Effects against Shapley values by their definition, over every subset of the columns.

use rand::RngExt;

use super::*;
use crate::model::trees::{Edge, Trees};
use crate::table::InputNotes;
use crate::{Column, Dataset, Ranker, Row, Table, Trainer};

const WIDTH: usize = 5;

fn table(rows: usize, seed: u64, missing: bool) -> (Table<'static>, Column) {
    let mut rng = Context::default().rng(seed);
    let x: Vec<[f64; WIDTH]> = (0..rows).map(|_| std::array::from_fn(|_| rng.random_range(-1.0..1.0))).collect();
    let rank = |x: &[f64; WIDTH]| {
        (1.5 * x[0] + 2.0 * x[1] * x[2] + x[4].abs() + rng.random_range(-0.3..0.3)).round().clamp(-1.0, 2.0)
    };
    let y = Column::numbers("y", x.iter().map(rank).collect::<Vec<_>>());
    let hide = |(row, x): (usize, f64)| if missing && row % 7 == 0 { f64::NAN } else { x };
    let number = |j: usize| {
        Column::numbers(
            format!("x{j}"),
            x.iter().map(|x| x[j]).enumerate().map(|cell| if j == 1 { hide(cell) } else { cell.1 }).collect::<Vec<_>>(),
        )
    };
    let band = Column::categories("band", x.iter().map(|x| format!("b{:.0}", 2.0 * x[4] + 2.0)));
    (Table::new((0..4).map(number).chain([band])).unwrap(), y)
}

fn fit(learner: &str, settings: &[(&str, &str)]) -> Ranker {
    let (table, y) = table(400, 1, true);
    let trainer = settings
        .iter()
        .fold(Trainer::new(learner).unwrap(), |trainer, (name, value)| trainer.set(name, value).unwrap());
    trainer
        .folds(if learner == "auto" { 2 } else { 0 })
        .fit(&Dataset::new(table, y, None).unwrap(), &Context::default())
        .unwrap()
}

/// `worth` takes the known columns as bits.
fn shapley(worth: impl Fn(usize) -> f64) -> Vec<f64> {
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let worths: Vec<f64> = (0..1 << WIDTH).map(worth).collect();
    let gain = |column: usize, known: usize| {
        let orders = factorial(known.count_ones()) * factorial(WIDTH as u32 - 1 - known.count_ones());
        orders / factorial(WIDTH as u32) * (worths[known | 1 << column] - worths[known])
    };
    (0..WIDTH)
        .map(|column| (0..1 << WIDTH).filter(|known| known >> column & 1 == 0).map(|known| gain(column, known)).sum())
        .collect()
}

/// The mean margin when the tests on unknown columns split the row as they split the training weight.
fn tree_worth(trees: &dyn Trees, row: Row<'_>, known: usize, cuts: usize) -> f64 {
    let at_cut = |tree: usize, k: usize| {
        let nodes = trees.nodes(tree);
        let mut shares = vec![1.0; nodes.len()];
        trees.follow(tree, row, &mut shares);
        for (at, node) in nodes.iter().enumerate().skip(1) {
            shares[at] = shares[node.parent]
                * match &node.edge {
                    Edge::Cuts(only) => f64::from(only.contains(&k)),
                    Edge::Column { column, .. } if known >> column & 1 == 1 => shares[at],
                    Edge::Column { training_share, .. } => *training_share,
                };
        }
        nodes.iter().zip(shares).map(|(node, share)| node.value * share).sum::<f64>()
    };
    trees.constant()
        + (0..trees.count()).flat_map(|tree| (0..cuts).map(move |k| (tree, k))).map(|(t, k)| at_cut(t, k)).sum::<f64>()
            / cuts as f64
}

/// The mean margin when unknown columns come from the background.
fn background_worth(ranker: &Ranker, row: Row<'_>, known: usize) -> f64 {
    let background = ranker.background.rows(&ranker.schema);
    let others = background.features();
    let cell = |at: usize| {
        if known >> (at % WIDTH) & 1 == 1 { row.get(at % WIDTH) } else { others.row(at / WIDTH).get(at % WIDTH) }
    };
    let values: Vec<f64> = (0..others.rows() * WIDTH).map(cell).collect();
    mean(
        &mean_margins(
            &*ranker.classifier,
            Features::new(others.schema(), crate::table::Cells::Dense(&values), others.rows()),
            3,
        )
        .unwrap(),
    )
}

fn largest_error(ranker: &Ranker, missing: bool, worth: impl Fn(Row<'_>, usize) -> f64) -> f64 {
    let (rows, cx) = (table(15, 2, missing).0, Context::default());
    let (explanation, aligned) =
        (ranker.explain(&rows, &cx).unwrap(), rows.aligned(&ranker.schema, &mut InputNotes::default()).unwrap());
    let margins = mean_margins(&*ranker.classifier, aligned.features(), 3).unwrap();
    let mut largest = 0.0_f64;
    for (at, effects) in explanation.effects().chunks(WIDTH).enumerate() {
        let row = aligned.features().row(at);
        assert!(
            (worth(row, (1 << WIDTH) - 1) - margins[at]).abs() < 1e-5,
            "with every column known, the worth is the model's own"
        );
        largest =
            effects.iter().zip(shapley(|known| worth(row, known))).map(|(a, b)| (a - b).abs()).fold(largest, f64::max);
    }
    largest
}

#[test]
fn tree_effects_are_shapley_values() {
    let joint = [("rounds", "30"), ("joint", "true"), ("learning_rate", "0.3")];
    for (ranker, missing) in [(fit("boost", &joint[..1]), true), (fit("boost", &joint), true), (fit("c45", &[]), false)]
    {
        let Structure::Trees(trees) = ranker.classifier.structure() else { panic!("{ranker:?} has trees") };
        assert!(ranker.explains_exactly());
        assert!(largest_error(&ranker, missing, |row, known| tree_worth(trees, row, known, 3)) < 1e-5, "{ranker:?}");
    }
}

#[test]
fn additive_effects_are_shapley_values() {
    let stump = [("kernel", "stump")];
    for ranker in
        [fit("logistic", &[]), fit("linear-svm", &[]), fit("prank", &[]), fit("adaboost", &[]), fit("svm", &stump)]
    {
        assert!(ranker.explains_exactly());
        assert!(largest_error(&ranker, true, |row, known| background_worth(&ranker, row, known)) < 1e-8, "{ranker:?}");
    }
}

#[test]
fn sampled_effects_are_near_shapley_values() {
    let ranker = fit("svm", &[]);
    assert!(!ranker.explains_exactly());
    let error = largest_error(&ranker, true, |row, known| background_worth(&ranker, row, known));
    let strongest = ranker.importance(&Context::default()).unwrap()[0].1;
    assert!(error < 0.3 * strongest, "{error} against effects of {strongest}");
}

#[test]
fn a_linear_effect_is_the_slope_times_the_distance_from_the_mean() {
    let (x, y) = (vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 21.0], vec![0.0, 0.0, 1.0, 0.0, 1.0, 2.0, 2.0]);
    let cx = Context::default();
    for sparse in [false, true] {
        let table = |x: Vec<f64>| match sparse {
            true => Table::sparse((0..=x.len()).collect::<Vec<_>>(), vec![1; x.len()], x, 3).unwrap(),
            false => Table::dense(x, 1).unwrap(),
        };
        let data = Dataset::new(table(x.clone()), Column::numbers("y", y.clone()), None).unwrap();
        let ranker = Trainer::new("logistic").unwrap().folds(0).fit(&data, &cx).unwrap();
        let scores = ranker.predict(&table(vec![6.0, 10.0]), &cx).unwrap().scores();
        let explanation = ranker.explain(&table(vec![10.0]), &cx).unwrap();
        assert!((explanation.baseline() - scores[0]).abs() < 1e-9);
        assert!((explanation.effects()[usize::from(sparse)] - (scores[1] - scores[0])).abs() < 1e-9);
    }
}

#[test]
fn every_learner_adds_up_and_ranks_the_idle_column_low() {
    let (rows, cx) = (table(20, 3, true).0, Context::default());
    let without_identifiers = |name: &&str| *name != "factor";
    for learner in crate::learners::learners().map(|about| about.name).filter(without_identifiers) {
        let ranker = Ranker::from_bytes(&fit(learner, &[]).to_bytes().unwrap()).unwrap();
        let explanation = ranker.explain(&rows, &cx).unwrap();
        for (effects, score) in explanation.effects().chunks(WIDTH).zip(ranker.predict(&rows, &cx).unwrap().scores()) {
            assert!((explanation.baseline() + effects.iter().sum::<f64>() - score).abs() < 1e-9, "{learner}");
        }
        let importance = ranker.importance(&cx).unwrap();
        let idle = importance.iter().find(|(name, _)| name == "x3").unwrap().1;
        assert!(importance[0].0 == "x0" && idle < 0.25 * importance[0].1, "{learner}: {importance:?}");
    }
}

#[test]
fn a_blend_is_explained_by_its_members() {
    let ranker = fit("auto", &[("members", "boost"), ("members", "joint-boost")]);
    let of_member = |model: &dyn Model, row: Row<'_>, known: usize| match model.structure() {
        Structure::Trees(trees) => tree_worth(trees, row, known, 3),
        _ => unreachable!(),
    };
    let worth = |row: Row<'_>, known| {
        parts_of(&*ranker.classifier).0.into_iter().map(|(factor, model)| factor * of_member(model, row, known)).sum()
    };
    assert!(largest_error(&ranker, true, worth) < 1e-4);
}

#[test]
fn every_shortcut_along_a_walk_gives_what_the_answers_do() {
    let (mut rng, cx) = (Context::default().rng(4), Context::default());
    let mut cell = |zeros: f64| match rng.random::<f64>() {
        draw if draw < 0.03 => f64::NAN,
        draw if draw < zeros => 0.0,
        _ => rng.random_range(-2.0..3.0),
    };
    let mut numbers = |j: usize| Vec::from_iter((0..200).map(|_| cell(if j % 5 == 4 { 0.95 } else { 0.0 })));
    let values = Vec::from_iter((0..30).map(&mut numbers));
    let y =
        Column::numbers("y", Vec::from_iter((0..200).map(|row| f64::from(values[0][row] > 0.0) + (row % 3) as f64)));
    let band = Column::categories("band", (0..200).map(|row| format!("b{}", row % 3)));
    let columns = values.into_iter().enumerate().map(|(j, values)| Column::numbers(format!("x{j}"), values));
    let data = Dataset::new(Table::new(columns.chain([band])).unwrap(), y, None).unwrap();
    let learners = [
        ("logistic", "l2", "1"),
        ("prank", "epochs", "2"),
        ("adaboost", "rounds", "30"),
        ("orboost", "base", "sigmoid"),
        ("mlp", "epochs", "5"),
        ("svm", "kernel", "perceptron"),
        ("svm", "kernel", "linear"),
        ("svm", "kernel", "laplacian"),
    ];
    for (learner, name, value) in learners {
        let ranker = Trainer::new(learner).unwrap().set(name, value).unwrap().folds(0).fit(&data, &cx).unwrap();
        let check = |x: Features<'_>| {
            let (walker, mut largest) = (Walker { model: &*ranker.classifier, cuts: 3, background: x }, 0.0_f64);
            for (start, steps) in (0..8).map(|row| (x.row(row), x.row(row).steps_to(x.row(row + 1)))) {
                for (own, probed) in walker.model.walk(start, &steps).unwrap().iter().zip(walker.probe(start, &steps)?)
                {
                    assert!((own - probed).abs() < 1e-4, "{learner}, {value}: {own} against {probed}");
                    largest = largest.max(own.abs());
                }
            }
            Ok(largest)
        };
        assert!(ranker.with_features(data.table(), check).unwrap() > 1e-3, "{learner}");
    }
}

#[test]
fn importance_from_few_walks_is_near_that_of_full_explanations() {
    let (mut rng, cx) = (Context::default().rng(5), Context::default());
    let x = Vec::from_iter((0..400 * 100).map(|_| rng.random_range(-1.0..1.0_f64)));
    let y = Vec::from_iter(x.chunks(100).map(|x| (2.0 * x[0] + x[1] - x[2].abs()).round()));
    let data = Dataset::new(Table::dense(x, 100).unwrap(), Column::numbers("y", y), None).unwrap();
    let ranker = Trainer::new("mlp").unwrap().set("epochs", 10).unwrap().folds(0).fit(&data, &cx).unwrap();
    let full = ranker.explainer().explain(ranker.background.rows(&ranker.schema).features(), &cx).unwrap();
    let importance = ranker.importance(&cx).unwrap();
    for (name, size) in &importance {
        let column = full.columns().iter().position(|other| other == name).unwrap();
        let sizes = Vec::from_iter(full.effects().chunks(100).map(|effects| effects[column].abs()));
        assert!((size - mean(&sizes)).abs() < 0.1 * importance[0].1, "{name}: {size} against {}", mean(&sizes));
    }
}
