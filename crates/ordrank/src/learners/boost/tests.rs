//! The trees and the derivatives, against the same things worked out on copied rows.

use rand::RngExt;

use super::bands::Bands;
use super::binned::Binned;
use super::bins::{Bins, Coding, edges};
use super::booster::{self, Booster};
use super::bundles::Bundles;
use super::forest::{Forest, Node, Test, Tree};
use super::histogram::Contents;
use super::loss::{Cut, Loss, Units};
use super::model::BoostModel;
use super::saved;
use super::settings::{FIRST_BANDS, PARAMETERS, Settings};
use super::sums::Sums;
use super::tiles::Tiles;
use crate::model::{Frame, margins_of};
use crate::numeric::{sigmoid, softplus};
use crate::params::Params;
use crate::{Column, Context, Cost, Dataset, ErrorKind, Extended, Row, Scale, Table, Trainer};

const RANKS: usize = 6;

/// Weighted rows with a category, missing values, and a column that widens the spread of the ranks.
fn data(rows: usize, seed: u64) -> Dataset<'static> {
    let mut rng = Context::default().with_seed(seed).rng(0);
    let mut column = |top: u32| (0..rows).map(|_| f64::from(rng.random_range(0..top))).collect::<Vec<_>>();
    let [slope, spread, gappy, level, noise, weight] = [40, 12, 9, 5, 100, 50].map(&mut column);
    let rank = |row: usize| {
        let effects = slope[row] / 15.0 + [0.0, 1.0, -1.0, 0.5, -0.5][level[row] as usize] + gappy[row] / 6.0;
        (0.5 + effects + (noise[row] - 50.0) * (spread[row] + 1.0) / 200.0).round().clamp(0.0, RANKS as f64 - 1.0)
    };
    let target = Column::numbers("y", (0..rows).map(rank).collect::<Vec<_>>());
    let gappy: Vec<f64> = gappy.iter().map(|&x| if x == 1.0 { f64::NAN } else { x }).collect();
    let columns = [
        Column::numbers("slope", slope),
        Column::numbers("spread", spread),
        Column::numbers("gappy", gappy),
        Column::numbers("level", level).into_categories(),
    ];
    let weights = Column::numbers("w", weight.iter().map(|w| 0.5 + w / 25.0).collect::<Vec<_>>());
    let data = Dataset::new(Table::new(columns).unwrap(), target, Some(Scale::new(0..RANKS).unwrap())).unwrap();
    data.with_weights(weights).unwrap()
}

fn with_examples(data: &Dataset<'_>, cost: Cost, work: impl FnOnce(Extended<'_>, &Context)) {
    let cx = Context::default();
    let run = |examples: Extended<'_>| {
        work(examples, &cx);
        Ok(())
    };
    Trainer::new("boost").unwrap().cost(cost).with_examples(data, &cx, run).unwrap();
}

fn settings(examples: &Extended<'_>, chosen: &[(&str, &str)]) -> Settings {
    let mut params = Params::defaults(PARAMETERS);
    chosen.iter().for_each(|(name, value)| params.set(name, value).unwrap());
    Settings::new(&params, examples).unwrap()
}

fn goes_left(test: &Test, row: Row<'_>, k: usize) -> bool {
    let value = test.column().map_or(0.0, |column| row.get(column as usize));
    match test {
        Test::AtMost { missing_left, .. } if value.is_nan() => *missing_left,
        Test::AtMost { limit, .. } => value <= *limit,
        Test::Among { levels, .. } => levels.iter().any(|&level| f64::from(level) == value),
        Test::CutBelow { cut } => k < *cut as usize,
    }
}

fn walk(tree: &Tree, row: Row<'_>, k: usize) -> f64 {
    let mut at = 0;
    loop {
        match &tree.nodes[at] {
            Node::Leaf { value, .. } => return f64::from(*value),
            Node::Split { test, left, .. } => at = *left as usize + usize::from(!goes_left(test, row, k)),
        }
    }
}

fn margin(trees: &[Tree], thresholds: &[f64], row: Row<'_>, k: usize) -> f64 {
    trees.iter().map(|tree| walk(tree, row, k)).sum::<f64>() - thresholds[k]
}

/// One copy of a row, as a plain binary booster would hold it.
#[derive(Clone, Copy)]
struct Copied<'a> {
    row: Row<'a>,
    k: usize,
    weight: f64,
    gradient: f64,
    hessian: f64,
}

fn copies<'a>(examples: &Extended<'a>, booster: &Booster<'_>) -> Vec<Copied<'a>> {
    let questions = (0..examples.rows()).flat_map(|at| examples.questions(at).map(move |question| (at, question)));
    let copy = |(at, question): (usize, crate::Question)| {
        let (row, k) = (examples.features().row(at), question.k);
        let p = sigmoid(margin(&booster.trees, &booster.thresholds, row, k));
        let (gradient, hessian) = (question.weight * (p - f64::from(question.above)), question.weight * p * (1.0 - p));
        Copied { row, k, weight: examples.weight(at), gradient, hessian }
    };
    questions.map(copy).collect()
}

fn sums(copies: &[Copied<'_>]) -> (f64, f64) {
    copies.iter().fold((0.0, 0.0), |(r, c), copy| (r + copy.gradient, c + copy.hessian))
}

fn gain(copies: &[Copied<'_>], test: &Test, settings: &Settings) -> f64 {
    let (left, right): (Vec<_>, Vec<_>) = copies.iter().partition(|copy| goes_left(test, copy.row, copy.k));
    let merit = |copies: &[Copied<'_>]| sums(copies).0.powi(2) / (sums(copies).1 + settings.l2) / 2.0;
    let allowed = 4.0 * sums(&left).1.min(sums(&right).1) >= settings.min_leaf_weight;
    if allowed { merit(&left) + merit(&right) - merit(copies) } else { 0.0 }
}

#[test]
fn each_split_is_the_best_one_on_copied_rows() {
    for (joint, cost) in
        [("false", Cost::squared()), ("true", Cost::absolute()), ("true", Cost::lopsided(2.0, 1.0).unwrap())]
    {
        with_examples(&data(300, 1), cost, |examples, cx| {
            let chosen = [("joint", joint), ("row_sample", "1"), ("column_sample", "1"), ("learning_rate", "0.4")];
            let settings = settings(&examples, &[&chosen[..], &[("leaves", "12"), ("min_leaf_weight", "6")]].concat());
            let limits = (0..3).flat_map(|column| (0..40).map(move |limit| (column, f64::from(limit))));
            let mut tests: Vec<Test> = limits
                .flat_map(|(column, limit)| {
                    [false, true].map(|missing_left| Test::AtMost { column, limit, missing_left })
                })
                .collect();
            tests.extend((1..RANKS as u32 - 1).filter(|_| settings.joint).map(|cut| Test::CutBelow { cut }));
            let bins = Bins::new(&examples, &settings, cx).unwrap();
            let mut booster = Booster::new(&examples, &bins, &settings, 0, 1, cx).unwrap();
            for round in 0..8 {
                let mut reaching = vec![copies(&examples, &booster)];
                booster.round(cx).unwrap();
                let nodes = &booster.trees[round].nodes;
                reaching.resize(nodes.len(), Vec::new());
                assert_eq!(nodes.len(), 23);
                // Children are numbered as they are made, so this is the gain that the last split had to beat.
                let mut last_gain = 0.0;
                for (at, node) in nodes.iter().enumerate() {
                    let copies = reaching[at].clone();
                    let weight: f64 = copies.iter().filter(|copy| copy.k == copies[0].k).map(|copy| copy.weight).sum();
                    assert!((f64::from(node.cover()) / weight - 1.0).abs() < 1e-5);
                    let best = tests.iter().map(|test| gain(&copies, test, &settings)).fold(0.0, f64::max);
                    match node {
                        Node::Split { test, left, gain: stored, .. } => {
                            let own = gain(&copies, test, &settings);
                            assert!(
                                own > best * (1.0 - 1e-3) && (f64::from(*stored) / own - 1.0).abs() < 1e-3,
                                "{own} {best}"
                            );
                            let left = *left as usize;
                            (reaching[left], reaching[left + 1]) =
                                copies.iter().partition(|copy| goes_left(test, copy.row, copy.k));
                            last_gain = if left == nodes.len() - 2 { own } else { last_gain };
                        }
                        Node::Leaf { value, .. } => {
                            let (gradient, hessian) = sums(&copies);
                            assert!((f64::from(*value) + 0.4 * gradient / (hessian + settings.l2)).abs() < 1e-4);
                        }
                    }
                }
                for at in (0..nodes.len() - 2).filter(|&at| matches!(nodes[at], Node::Leaf { .. })) {
                    assert!(tests.iter().all(|test| gain(&reaching[at], test, &settings) < last_gain * (1.0 + 1e-3)));
                }
            }
            let uses =
                |wanted: fn(&Test) -> bool| booster.trees.iter().flat_map(Tree::splits).any(|(test, _)| wanted(test));
            assert_eq!(uses(|test| matches!(test, Test::CutBelow { .. })), settings.joint);
            assert!(uses(|test| matches!(test, Test::Among { .. })));
        });
    }
}

#[test]
fn a_split_on_a_category_is_the_best_subset_of_its_levels() {
    let mut data = data(2000, 2);
    let levels: Vec<f64> = (0..2000).map(|row| data.table().features().row(row).get(3)).collect();
    data.table = Table::new([Column::numbers("level", levels).into_categories()]).unwrap();
    with_examples(&data, Cost::absolute(), |examples, cx| {
        let settings = settings(&examples, &[("row_sample", "1"), ("leaves", "2")]);
        let bins = Bins::new(&examples, &settings, cx).unwrap();
        let mut booster = Booster::new(&examples, &bins, &settings, 0, 1, cx).unwrap();
        let copies = copies(&examples, &booster);
        booster.round(cx).unwrap();
        let subset =
            |bits: u32| Test::Among { column: 0, levels: (0..5).filter(|level| bits >> level & 1 == 1).collect() };
        let best = (1..31).map(|bits| gain(&copies, &subset(bits), &settings)).fold(0.0, f64::max);
        let (test, _) = booster.trees[0].splits().next().unwrap();
        assert!((gain(&copies, test, &settings) / best - 1.0).abs() < 1e-9);
    });
}

#[test]
fn the_derivatives_match_finite_differences() {
    with_examples(&data(37, 3), Cost::squared(), |examples, _| {
        let thresholds = [-4.0, -1.0, 0.0, 0.5, 6.0];
        let score = |row: usize, k: usize| row as f64 / 4.0 - 5.0 + if (1..3).contains(&k) { 0.75 } else { 0.0 };
        let differences = |rows: std::ops::Range<usize>, cuts: std::ops::Range<usize>| {
            let loss = |shift: f64| -> f64 {
                let questions =
                    rows.clone().flat_map(|row| examples.questions(row).map(move |question| (row, question)));
                let term = |(row, question): (usize, crate::Question)| {
                    let margin = score(row, question.k) - thresholds[question.k] + shift;
                    question.weight * softplus(if question.above { -margin } else { margin })
                };
                questions.filter(|(_, question)| cuts.contains(&question.k)).map(term).sum()
            };
            [(loss(1e-3) - loss(-1e-3)) / 2e-3, (loss(-1e-3) - 2.0 * loss(0.0) + loss(1e-3)) / 1e-6]
        };
        let close = |got: [f64; 2], wanted: [f64; 2]| (0..2).all(|at| (got[at] - wanted[at]).abs() < 1e-4);
        let (units, scale) = (Units::of(&examples), 1e6);
        let bands = Bands::new(&examples, FIRST_BANDS, true);
        let mut loss = Loss::new(&examples, &bands, units);
        for row in 0..37 {
            loss.add(&[row], &(0..5), score(row as usize, 0) as f32);
            loss.add(&[row], &(1..3), 0.75);
        }
        let stripes = loss.differentiate(&Cut::all(&thresholds, true), scale as f32);
        for (k, at_cut) in stripes[0].by_cut.iter().enumerate() {
            assert!(close(at_cut.map(|sum| sum * units.weight), differences(0..37, k..k + 1)), "cut {k}");
        }
        let (rows, mut gathered): (Vec<u32>, _) = ((0..37).collect(), Vec::new());
        for cuts in [0..5, 0..1, 2..4, 4..5] {
            let mut by_cut = vec![Sums::ZERO; cuts.len()];
            loss.gradients.gather(&rows, &cuts, &mut gathered, &mut by_cut);
            assert!(cuts.len() == 1 || by_cut[cuts.len() - 1] == gathered.iter().copied().sum());
            for (row, sums) in gathered.iter().enumerate() {
                let got = [sums.gradient(), sums.hessian()].map(|sum| f64::from(sum) / scale * units.weight);
                assert!(close(got, differences(row..row + 1, cuts.clone())), "row {row}, cuts {cuts:?}");
            }
        }
    });
}

#[test]
fn the_number_of_shards_changes_no_bit() {
    with_examples(&data(50_000, 8), Cost::squared(), |examples, cx| {
        for joint in ["false", "true"] {
            let settings = settings(&examples, &[("joint", joint), ("learning_rate", "0.5"), ("leaves", "40")]);
            let bins = Bins::new(&examples, &settings, cx).unwrap();
            let [one, two, three] = [1, 2, 3].map(|threads| {
                let mut booster = Booster::new(&examples, &bins, &settings, 0, threads, cx).unwrap();
                (0..5).for_each(|_| booster.round(cx).unwrap());
                (booster.trees, booster.thresholds)
            });
            assert!(one == two && one == three, "joint: {joint}");
        }
    });
}

#[test]
fn a_histogram_from_tiles_or_bundles_has_the_running_totals_of_its_rows() {
    let mut rng = Context::default().rng(2);
    let sizes = [2, 300, 5, 3, 17, 2, 120, 7, 51];
    let mut cell = |at: usize| match rng.random_range(0..sizes[at % 43 % 9]) {
        0 if at % 43 > 30 => f64::NAN,
        value => f64::from(value),
    };
    let x = Vec::from_iter((0..500 * 43).map(&mut cell));
    let y = Column::numbers("y", Vec::from_iter((0..500).map(|row| f64::from(row % 3))));
    with_examples(&Dataset::new(Table::dense(x, 43).unwrap(), y, None).unwrap(), Cost::absolute(), |examples, cx| {
        let bins = Bins::new(&examples, &settings(&examples, &[]), cx).unwrap();
        let binned = Binned::new(examples.features(), &bins, cx).unwrap();
        let Binned::Dense(codes) = &binned else { panic!("the table is dense") };
        let (rows, tiles, bundles) =
            (Vec::from_iter((0..500).step_by(7)), Tiles::new(codes, &bins), Bundles::new(codes));
        assert!((0..43).filter(|&column| bundles.of(column).is_some()).count() > 20);
        let gradients = Vec::from_iter(rows.iter().map(|&row| Sums::new(250 - row as i32, row as i32)));
        // Most of one tile, a little of the next, and all of a short one.
        let columns = Vec::from_iter((0..43).filter(|column| !(3..5).contains(column) && !(18..31).contains(column)));
        for (tiles, bundles) in [(Some(&tiles), None), (None, Some(&bundles))] {
            let mut histogram = vec![Sums::ZERO; bins.slots];
            let contents =
                Contents { bins: &bins, rows: &rows, gradients: &gradients, tiles, bundles, has_help: false };
            contents.fill(&binned, &columns, &mut histogram);
            for column in columns.iter().map(|&column| column as usize) {
                for (bin, &found) in histogram[bins.columns[column].slots.clone()].iter().enumerate() {
                    let is_up_to = |(row, _): &(&u32, _)| usize::from(codes[column][**row as usize]) <= bin;
                    let up_to = rows.iter().zip(&gradients).filter(is_up_to);
                    assert_eq!(found, up_to.map(|(_, &sums)| sums).sum(), "column {column}, bin {bin}");
                }
            }
        }
    });
}

#[test]
fn screening_small_leaves_changes_no_bit() {
    let mut data = data(400, 9);
    let mut rng = Context::default().rng(1);
    let column = |at: usize| {
        let cell = |row: usize| match data.table().features().row(row).get(at % 4) {
            value if at == 3 => value,
            value => (50.0 * (value + rng.random_range(0.0..9.0))).round(),
        };
        let column = Column::numbers(format!("x{at}"), (0..400).map(cell).collect::<Vec<_>>());
        if at == 3 { column.into_categories() } else { column }
    };
    data.table = Table::new((0..37).map(column).collect::<Vec<_>>()).unwrap();
    with_examples(&data, Cost::absolute(), |examples, cx| {
        for chosen in [("joint", "false"), ("joint", "true"), ("monotone", "x0:+")] {
            let [with, without] = [true, false].map(|screens| {
                let settings = Settings { screens, ..settings(&examples, &[chosen, ("leaves", "30")]) };
                booster::fit(&examples, &Bins::new(&examples, &settings, cx).unwrap(), &settings, 20, cx).unwrap().trees
            });
            assert!(with == without && with[0].nodes.len() > 40, "{chosen:?}");
        }
    });
}

#[test]
fn bands_give_a_long_scale_the_accuracy_of_its_own_cuts() {
    let long = |noise: f64, seed: u64| {
        let mut rng = Context::default().with_seed(seed).rng(0);
        let x = Vec::from_iter((0..2 * 1500).map(|_| rng.random_range(0.0..1.0_f64)));
        let rank =
            |x: &[f64]| (70.0 * x[0] + 30.0 * f64::from(x[1] > 0.5) + noise * rng.random_range(-1.0..1.0)).round();
        let y = Column::numbers("y", Vec::from_iter(x.chunks(2).map(rank).map(|rank| rank.clamp(0.0, 100.0))));
        Dataset::new(Table::dense(x, 2).unwrap(), y, Some(Scale::new(0..=100).unwrap())).unwrap()
    };
    for (noise, cost, joint) in
        [(1.0, Cost::absolute(), "true"), (15.0, Cost::absolute(), "true"), (15.0, Cost::squared(), "false")]
    {
        let new = long(noise, 2);
        with_examples(&long(noise, 1), cost, |examples, cx| {
            let [banded, exact] = [FIRST_BANDS, 100].map(|bands| {
                let settings = Settings { bands, ..settings(&examples, &[("joint", joint), ("leaves", "6")]) };
                let forest =
                    booster::fit(&examples, &Bins::new(&examples, &settings, cx).unwrap(), &settings, 200, cx).unwrap();
                assert!(forest.thresholds.is_sorted());
                let margins = margins_of(&BoostModel::new(forest), new.table().features(), 100, cx).unwrap();
                let error = |(own, &rank): (&[f64], &u16)| crate::Rule::Count.decode(own).abs_diff(rank.into());
                margins.chunks(100).zip(&new.ranks).map(error).sum::<usize>() as f64
            });
            assert!(banded < 1.03 * exact, "noise {noise}, joint {joint}: {banded} against {exact}");
        });
    }
}

#[test]
fn many_values_get_the_bins_that_each_gets_alone() {
    let values = Vec::from_iter((0..600).map(|at| if at % 50 == 7 { f64::NAN } else { f64::from(at / 2) }));
    for count in [0, 1, 2, 3, 4, 127, 128, 254, 255] {
        let edges = Coding::Edges((0..count.min(254)).map(f64::from).collect());
        for coding in [edges, Coding::Levels((0..count).map(|level| level + level / 9).collect())] {
            let mut bins = vec![0; 597];
            coding.bin_all(&values, &mut bins);
            assert!(bins.iter().zip(&values).all(|(&bin, &value)| bin == coding.bin(value)), "{count}");
        }
    }
}

fn forest(data: &Dataset<'_>, joint: &str) -> Forest {
    let mut forest = None;
    with_examples(data, Cost::absolute(), |examples, cx| {
        let settings = settings(&examples, &[("joint", joint), ("learning_rate", "0.3")]);
        forest = booster::fit(&examples, &Bins::new(&examples, &settings, cx).unwrap(), &settings, 20, cx).ok();
    });
    forest.unwrap()
}

#[test]
fn an_averaged_forest_predicts_the_mean_of_walking_each_tree() {
    let new = data(700, 4);
    let x = new.table().features();
    for joint in ["false", "true"] {
        let forests = [5, 6].map(|seed| forest(&data(300, seed), joint));
        let mean =
            |row, k| forests.iter().map(|forest| margin(&forest.trees, &forest.thresholds, x.row(row), k) / 2.0).sum();
        let wanted: Vec<f64> = (0..700 * 5).map(|at| mean(at / 5, at % 5)).collect();
        let got = margins_of(&BoostModel::new(Forest::average(forests.into())), x, 5, &Context::default()).unwrap();
        assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-9));
    }
}

#[test]
fn loading_refuses_trees_that_would_misbehave() {
    let data = data(300, 7);
    let frame = Frame { schema: data.table().features().schema(), scale: &data.scale };
    let load = |damage: &dyn Fn(&mut Forest)| {
        let mut forest = forest(&data, "true");
        damage(&mut forest);
        saved::load(saved::save(&forest).unwrap(), frame).map(|forest| forest.trees)
    };
    let without_gains = |mut trees: Vec<Tree>| {
        for node in trees.iter_mut().flat_map(|tree| &mut tree.nodes) {
            if let Node::Split { gain, .. } = node {
                *gain = 0.0;
            }
        }
        trees
    };
    assert!(without_gains(load(&|_| ()).unwrap()) == without_gains(forest(&data, "true").trees));
    let number = |column| Test::AtMost { column, limit: 0.0, missing_left: false };
    let roots = [
        (number(0), 0),
        (number(0), 3),
        (number(0), 999),
        (number(3), 1),
        (number(4), 1),
        (Test::CutBelow { cut: 5 }, 1),
        (Test::Among { column: 0, levels: [0].into() }, 1),
        (Test::Among { column: 3, levels: [5].into() }, 1),
    ];
    for (test, left) in roots {
        let root = Node::Split { test, left, gain: 1.0, cover: 1.0 };
        assert_eq!(load(&|forest| forest.trees[0].nodes[0] = root.clone()).unwrap_err().kind(), ErrorKind::Model);
    }
    assert!(load(&|forest| forest.joint = false).is_err());
    assert!(load(&|forest| forest.trees[0].nodes.clear()).is_err());
    assert!(load(&|forest| forest.thresholds.truncate(4)).is_err());
    assert!(load(&|forest| forest.trees[0].nodes = vec![Node::Leaf { value: f32::NAN, cover: 1.0 }]).is_err());
}

#[test]
fn bins_hold_equal_weight_and_a_common_value_takes_just_one() {
    let values =
        |weights: &[f64]| weights.iter().enumerate().map(|(at, &weight)| (at as f64, weight)).collect::<Vec<_>>();
    assert_eq!(edges(&values(&[1.0; 8]), 4), [1.5, 3.5, 5.5]);
    assert_eq!(edges(&values(&[3.0, 1.0, 1.0, 1.0, 2.0, 1.0]), 3), [0.5, 3.5]);
    assert_eq!(edges(&values(&[900.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]), 4), [0.5, 2.5, 4.5]);
    assert_eq!(edges(&[(1.0_f64.next_down(), 1.0), (1.0, 1.0)], 4), [1.0_f64.next_down()]);
}
