//! AdaBoost and ORBoost, each beside a version that tries every stump on every copied example.

use ordrank::{Context, Cost, Ranker};

use crate::support::{Sample, assert_close, margins};
use crate::{CATEGORY, Copied, Mixed, costs, fit_plainly, trainer};

const SMOOTHING: f64 = 1e-6;
const CUTS: usize = 4;

/// The votes on `examples` of every stump on a column, with missing values on either side.
fn all_stumps(examples: &[Copied]) -> Vec<Vec<f64>> {
    let mut stumps = Vec::new();
    for column in 0..4 {
        for pivot in examples.iter().step_by(CUTS).map(|example| example.x[column]) {
            for (sign, missing) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
                let vote = |example: &Copied| match example.x[column] {
                    value if value.is_nan() => missing,
                    value if value == pivot || (column != CATEGORY && value < pivot) => sign,
                    _ => -sign,
                };
                stumps.push(examples.iter().map(vote).collect());
            }
        }
    }
    stumps
}

fn weights(examples: &[Copied], margins: &[f64]) -> Vec<f64> {
    examples.iter().zip(margins).map(|(example, margin)| example.weight * (-example.z * margin).exp()).collect()
}

/// The weight that `votes` gets right, and the weight that it gets wrong.
fn right_and_wrong(examples: &[Copied], weights: &[f64], votes: &[f64]) -> [f64; 2] {
    let mut sums = [0.0; 2];
    (0..examples.len()).for_each(|at| sums[usize::from(votes[at] != examples[at].z)] += weights[at]);
    sums
}

fn alpha([right, wrong]: [f64; 2]) -> f64 {
    let smoothing = SMOOTHING * (right + wrong);
    0.5 * ((right + smoothing) / (wrong + smoothing)).ln()
}

fn plain_adaboost(examples: &[Copied], rounds: usize) -> Vec<f64> {
    let on_k = (0..CUTS).map(|cut| (cut, examples.iter().map(|e| if e.k < cut { 1.0 } else { -1.0 }).collect()));
    let stumps: Vec<(usize, Vec<f64>)> = on_k.chain(all_stumps(examples).into_iter().map(|votes| (0, votes))).collect();
    let mut margins = vec![0.0; examples.len()];
    for _ in 0..rounds {
        let weights = weights(examples, &margins);
        let steps = stumps.iter().map(|(cut, votes)| {
            let [right, wrong] = right_and_wrong(examples, &weights, votes);
            let least = if *cut > 0 { 0.5 * (margins[*cut] - margins[cut - 1]) } else { f64::MIN };
            let alpha = alpha([right, wrong]).max(least);
            (right * (-alpha).exp() + wrong * alpha.exp(), alpha, votes)
        });
        let (_, alpha, votes) = steps.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        margins.iter_mut().zip(votes).for_each(|(margin, vote)| *margin += alpha * vote);
    }
    margins
}

fn plain_orboost(examples: &[Copied], rounds: usize) -> Vec<f64> {
    let (stumps, mut scores, mut thresholds) = (all_stumps(examples), vec![0.0; examples.len()], [0.0; CUTS]);
    let margins = |scores: &[f64], thresholds: &[f64]| -> Vec<f64> {
        examples.iter().zip(scores).map(|(example, score)| score - thresholds[example.k]).collect()
    };
    for round in 0..=rounds {
        if round > 0 {
            let weights = weights(examples, &margins(&scores, &thresholds));
            let judged = stumps.iter().map(|votes| (right_and_wrong(examples, &weights, votes), votes));
            let (sums, votes) = judged.min_by(|a, b| a.0[1].total_cmp(&b.0[1])).unwrap();
            scores.iter_mut().zip(votes).for_each(|(score, vote)| *score += alpha(sums) * vote);
        }
        let smoothing = SMOOTHING * weights(examples, &margins(&scores, &thresholds)).iter().sum::<f64>();
        let mut sums = thresholds.map(|theta| [smoothing * theta.exp(), smoothing / theta.exp()]);
        for (example, score) in examples.iter().zip(&scores) {
            sums[example.k][usize::from(example.z > 0.0)] += example.weight * (-example.z * score).exp();
        }
        // The max-min formula of isotonic regression, in place of pooling.
        let pooled = |from: usize, to: usize| {
            let [a, b] = [0, 1].map(|side| sums[from..=to].iter().map(|sums| sums[side]).sum::<f64>());
            0.5 * (a / b).ln()
        };
        thresholds = std::array::from_fn(|k| {
            (0..=k).map(|from| (k..CUTS).map(|to| pooled(from, to)).fold(f64::MAX, f64::min)).fold(f64::MIN, f64::max)
        });
    }
    margins(&scores, &thresholds)
}

#[test]
fn both_boosters_match_plain_versions_on_copied_examples() {
    for (seed, (cost, price)) in costs().into_iter().enumerate() {
        for missing in [0.0, 0.1] {
            let rows = Mixed::new(70, missing, seed as u64);
            let copied = rows.copied(price);
            for (learner, wanted) in
                [("adaboost", plain_adaboost(&copied, 30)), ("orboost", plain_orboost(&copied, 30))]
            {
                let ranker = fit_plainly(trainer(learner, &[("rounds", "30")]).cost(cost.clone()), &rows.dataset());
                assert_close(&margins(&ranker, &rows.table()), &wanted, 1e-8, &format!("{learner}, {cost}, {missing}"));
                assert!(ranker.thresholds().unwrap().is_sorted());
            }
        }
    }
}

#[test]
fn rounds_chosen_in_one_pass_give_what_separate_fits_give() {
    let (rows, cx) = (Mixed::new(150, 0.05, 5), Context::default());
    for (learner, settings) in [("adaboost", &[][..]), ("orboost", &[]), ("orboost", &[("base", "sigmoid")])] {
        let chosen = trainer(learner, settings).run(&rows.dataset(), None, &cx).unwrap();
        let rounds = &chosen.ranker.record().params["rounds"];
        let run =
            |rounds: &str| trainer(learner, settings).set("rounds", rounds).unwrap().run(&rows.dataset(), None, &cx);
        let fixed = run(&rounds.to_string()).unwrap();
        assert_close(chosen.held_out_predictions().margins(), fixed.held_out_predictions().margins(), 1e-9, learner);
        assert_eq!(margins(&chosen.ranker, &rows.table()), margins(&fixed.ranker, &rows.table()));
        assert!(chosen.ranker.held_out().unwrap().cost < run("1").unwrap().ranker.held_out().unwrap().cost);
    }
}

#[test]
fn directions_learn_a_slanted_score_better_than_stumps_and_survive_saving() {
    let [train, test] = [(200, 1), (2000, 2)].map(|(rows, seed)| {
        let mut sample = Sample::logistic(rows, 4, &[-1.5, 0.0, 1.5], seed);
        let rank = |x: &Vec<f64>| [-1.5, 0.0, 1.5].iter().filter(|&&theta| x.iter().sum::<f64>() > theta).count();
        sample.y = sample.x.iter().map(rank).collect();
        sample
    });
    let cost = |base: &str| {
        let ranker = fit_plainly(trainer("orboost", &[("base", base), ("rounds", "200")]), &train.dataset());
        let loaded = Ranker::from_bytes(&ranker.to_bytes().unwrap()).unwrap();
        assert_eq!(margins(&loaded, &test.table()), margins(&ranker, &test.sparse_table()));
        assert!(loaded.record().margin_curve.norm.is_some() && loaded.describe().len() == 3);
        loaded.evaluate(&test.dataset(), &Context::default()).unwrap().cost
    };
    let [stump, perceptron, sigmoid] = ["stump", "perceptron", "sigmoid"].map(cost);
    assert!(perceptron < 0.7 * stump && sigmoid < 0.5 * stump, "{stump} {perceptron} {sigmoid}");
}

#[test]
fn separable_rows_and_constant_columns_keep_margins_finite() {
    let y: Vec<usize> = (0..40).map(|row| row / 4).collect();
    let separable = Sample { x: (0..40).map(|row| vec![f64::from(row)]).collect(), y, ranks: 10 };
    let constant = Sample { x: vec![vec![0.0]; 40], ..separable.clone() };
    for (learner, base) in [("adaboost", ""), ("orboost", "stump"), ("orboost", "perceptron"), ("orboost", "sigmoid")] {
        let settings = [("rounds", "5000"), ("base", base)];
        for cost in [Cost::absolute(), Cost::classification()] {
            let trainer = trainer(learner, &settings[..if base.is_empty() { 1 } else { 2 }]).cost(cost);
            let [separable, constant] = [&separable, &constant].map(|sample| {
                let ranker = fit_plainly(trainer.clone(), &sample.dataset());
                ranker.evaluate(&sample.dataset(), &Context::default()).unwrap()
            });
            assert_eq!(separable.cost, 0.0, "{learner} {base}");
            assert!(constant.cost <= constant.baseline_cost + 1e-9, "{learner} {base}");
        }
    }
}
