//! The guarantees of the reduction, against brute force. Every weight, rank and error comes from the library.

mod support;

use ordrank::{
    Classifier, Column, Context, Cost, Dataset, Extended, Features, Learner, Metrics, Question, Ranker, Result, Rule,
    Trainer,
};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use support::{Sample, assert_close, rng};

const ROUNDING: f64 = 1e-9;

/// A classifier whose answers to a row are the bits of its one column: bit k is a yes at cut k.
struct Scripted;

impl Learner for Scripted {
    fn fit(&self, _: &Extended<'_>, _: &Context) -> Result<Box<dyn Classifier>> {
        Ok(Box::new(Self))
    }
}

impl Classifier for Scripted {
    fn margins(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        let cuts = out.len() / x.rows();
        for (row, out) in out.chunks_mut(cuts).enumerate() {
            out.copy_from_slice(&answers(x.row(row).get(0) as usize, cuts));
        }
        Ok(())
    }
}

fn answers(pattern: usize, cuts: usize) -> Vec<f64> {
    (0..cuts).map(|k| if pattern >> k & 1 == 1 { 1.0 } else { -1.0 }).collect()
}

fn pattern(answers: &str) -> usize {
    answers.bytes().enumerate().map(|(k, answer)| usize::from(answer == b'Y') << k).sum()
}

/// The answers [r > k] of the rank r.
fn pattern_of_rank(rank: usize) -> usize {
    (1 << rank) - 1
}

fn is_consistent(pattern: usize) -> bool {
    (pattern + 1).is_power_of_two()
}

/// One outcome of a finite distribution: a point x, its rank, its cost vector and its probability.
#[derive(Clone)]
struct Outcome {
    point: usize,
    rank: usize,
    costs: Vec<f64>,
    probability: f64,
}

/// A cost that is zero at `rank` and V-shaped; `convex` makes its steps grow outward.
fn random_costs(rank: usize, ranks: usize, convex: bool, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut costs = vec![0.0; ranks];
    for side in [(0..rank).rev().collect::<Vec<_>>(), (rank + 1..ranks).collect()] {
        let (mut cost, mut step) = (0.0, 0.0);
        for k in side {
            step = f64::from(rng.random_range(0..4)) + if convex { step } else { 0.0 };
            cost += step + 0.125;
            costs[k] = cost;
        }
    }
    costs
}

fn random_distribution(points: usize, ranks: usize, convex: bool, rng: &mut ChaCha8Rng) -> Vec<Outcome> {
    let outcome = |at: usize| {
        let (rank, probability) = (at % ranks, rng.random_range(0.1..1.0_f64).powi(3));
        Outcome { point: at / ranks, rank, costs: random_costs(rank, ranks, convex, rng), probability }
    };
    (0..points * ranks).map(outcome).collect()
}

/// The outcomes as weighted rows, on which [`Scripted`] gives each point its pattern.
fn dataset(outcomes: &[Outcome], patterns: &[usize]) -> Dataset<'static> {
    let (x, y) = outcomes.iter().map(|outcome| (vec![patterns[outcome.point] as f64], outcome.rank)).unzip();
    let column = |of: &dyn Fn(&Outcome) -> f64| outcomes.iter().map(of).collect::<Vec<_>>();
    let ranks = outcomes[0].costs.len();
    let costs = (0..ranks).map(|k| Column::numbers(format!("c{k}"), column(&|outcome| outcome.costs[k])));
    let weights = Column::numbers("p", column(&|outcome| outcome.probability));
    Sample { x, y, ranks }.dataset().with_costs(costs).unwrap().with_weights(weights).unwrap()
}

fn scripted(ranks: usize, cost: Cost) -> Ranker {
    let sample = Sample { x: vec![vec![0.0]; ranks], y: (0..ranks).collect(), ranks };
    Trainer::with_learner(Scripted).cost(cost).folds(0).fit(&sample.dataset(), &Context::default()).unwrap()
}

fn evaluate(ranker: &Ranker, outcomes: &[Outcome], patterns: &[usize]) -> Metrics {
    ranker.evaluate(&dataset(outcomes, patterns), &Context::default()).unwrap()
}

/// The questions of each row, as a learner gets them.
fn questions(trainer: &Trainer, data: &Dataset<'_>) -> Vec<Vec<Question>> {
    let of_rows =
        |examples: Extended<'_>| Ok((0..examples.rows()).map(|row| examples.questions(row).collect()).collect());
    trainer.with_examples(data, &Context::default(), of_rows).unwrap()
}

fn weighted_error(questions: &[Question], margins: &[f64]) -> f64 {
    questions.iter().filter(|question| (margins[question.k] > 0.0) != question.above).map(|q| q.weight).sum()
}

/// Every way to give each of `points` one of `choices`.
fn assignments(points: usize, choices: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..choices.pow(points as u32))
        .map(move |code| (0..points).map(|at| code / choices.pow(at as u32) % choices).collect())
}

/// The expected cost of a ranker, from the definition alone.
fn expected_cost(outcomes: &[Outcome], ranks: &[usize]) -> f64 {
    let paid: f64 = outcomes.iter().map(|outcome| outcome.probability * outcome.costs[ranks[outcome.point]]).sum();
    paid / outcomes.iter().map(|outcome| outcome.probability).sum::<f64>()
}

/// Every classifier on a finite distribution with its metrics, and the two optima.
struct Census {
    classifiers: Vec<(Vec<usize>, Metrics)>,
    least_cost: f64,
    least_error: f64,
}

impl Census {
    fn of(outcomes: &[Outcome]) -> Self {
        let (points, ranks) = (outcomes[outcomes.len() - 1].point + 1, outcomes[0].costs.len());
        let ranker = scripted(ranks, Cost::absolute());
        let judge = |patterns: Vec<usize>| (patterns.clone(), evaluate(&ranker, outcomes, &patterns));
        let classifiers: Vec<_> = assignments(points, 1 << (ranks - 1)).map(judge).collect();
        Self {
            least_cost: assignments(points, ranks)
                .map(|ranks| expected_cost(outcomes, &ranks))
                .fold(f64::MAX, f64::min),
            least_error: classifiers.iter().map(|(_, metrics)| metrics.binary_error.unwrap()).fold(f64::MAX, f64::min),
            classifiers,
        }
    }

    fn regrets(&self, metrics: &Metrics) -> [f64; 2] {
        [metrics.cost - self.least_cost, metrics.binary_error.unwrap() - self.least_error]
    }
}

/// Seeded distributions of two points and three to five ranks, with whether their costs are convex.
fn distributions() -> impl Iterator<Item = (Vec<Outcome>, bool)> {
    (0..30).map(|seed| (random_distribution(2, 3 + seed as usize % 3, seed % 2 == 0, &mut rng(seed)), seed % 2 == 0))
}

/// One point whose middle rank is rare, under the classification cost. Its best answers are no, then yes.
fn rare_middle() -> Vec<Outcome> {
    let outcome = |(rank, probability): (usize, f64)| Outcome {
        point: 0,
        rank,
        costs: (0..3).map(|k| f64::from(k != rank)).collect(),
        probability,
    };
    [0.45, 0.1, 0.45].into_iter().enumerate().map(outcome).collect()
}

#[test]
fn the_worked_example() {
    let row = |answers: &str| Sample { x: vec![vec![pattern(answers) as f64]], y: vec![4], ranks: 8 }.dataset();
    let asked = &questions(&Trainer::with_learner(Scripted).cost(Cost::squared()), &row(""))[0];
    assert_eq!(asked.iter().map(|q| q.above).collect::<Vec<_>>(), [true, true, true, true, false, false, false]);
    assert_eq!(asked.iter().map(|q| q.weight).collect::<Vec<_>>(), [7.0, 5.0, 3.0, 1.0, 1.0, 3.0, 5.0]);

    let rankers = [Cost::absolute(), Cost::squared()].map(|cost| scripted(8, cost));
    for (given, ranks, figures) in
        [("YYNNNNN", [3, 3], [2., 4., 4.]), ("YNYYNNY", [5, 2], [0., 0., 10.]), ("YNNNNNN", [2, 2], [3., 9., 9.])]
    {
        assert_eq!([Rule::Count, Rule::FirstNo].map(|rule| 1 + rule.decode(&answers(pattern(given), 7))), ranks);
        let [absolute, squared] =
            rankers.each_ref().map(|ranker| ranker.evaluate(&row(given), &Context::default()).unwrap());
        assert_eq!([absolute.cost, squared.cost, squared.binary_error.unwrap()], figures);
    }
}

#[test]
fn cost_bound_holds_for_every_pattern_of_answers_under_the_condition() {
    let mut broken_without_it = 0;
    for (ranks, convex) in (2..=8).flat_map(|ranks| [(ranks, true), (ranks, false)]) {
        let mut outcomes = random_distribution(20, ranks, convex, &mut rng(ranks as u64));
        outcomes.iter_mut().for_each(|outcome| outcome.probability = 1.0);
        let asked = questions(&Trainer::with_learner(Scripted), &dataset(&outcomes, &[0; 20]));
        for (outcome, questions) in outcomes.iter().zip(&asked) {
            for pattern in 0..1 << (ranks - 1) {
                let margins = answers(pattern, ranks - 1);
                let (cost, error) = (outcome.costs[Rule::Count.decode(&margins)], weighted_error(questions, &margins));
                assert!(cost == error || !is_consistent(pattern), "{:?} {margins:?}", outcome.costs);
                assert!(cost <= error || !convex, "{:?} {margins:?}", outcome.costs);
                broken_without_it += usize::from(cost > error);
            }
        }
    }
    assert!(broken_without_it > 0);
}

#[test]
fn cost_bound_and_error_transformation_fail_without_the_condition() {
    // The wrong yes falls on a question of no weight, yet it is counted.
    let outcome = [Outcome { point: 0, rank: 0, costs: vec![0.0, 1.0, 1.0], probability: 1.0 }];
    let metrics = evaluate(&scripted(3, Cost::classification()), &outcome, &[pattern("NY")]);
    assert_eq!((metrics.cost, metrics.binary_error), (1.0, Some(0.0)));
    assert_eq!((metrics.bound_applies, metrics.inconsistent_rows), (false, Some(1)));
}

#[test]
fn error_and_regret_transformation_hold_for_every_classifier_under_the_condition() {
    for (outcomes, convex) in distributions() {
        let census = Census::of(&outcomes);
        for (patterns, metrics) in &census.classifiers {
            let counted: Vec<usize> = patterns.iter().map(|pattern| pattern.count_ones() as usize).collect();
            assert_close(&[metrics.cost], &[expected_cost(&outcomes, &counted)], ROUNDING, "the cost");
            let condition = convex || patterns.iter().all(|&pattern| is_consistent(pattern));
            assert!(metrics.bound_applies || !condition);
            if metrics.bound_applies {
                assert!(metrics.cost <= metrics.binary_error.unwrap() + ROUNDING, "{patterns:?}");
                let [of_ranker, of_classifier] = census.regrets(metrics);
                assert!(of_ranker <= of_classifier + ROUNDING, "{patterns:?}");
            }
        }
    }
}

#[test]
fn regret_transformation_and_equal_optima_fail_without_the_condition() {
    let census = Census::of(&rare_middle());
    // The best classifier counts to the worst rank.
    let (_, metrics) = &census.classifiers[pattern("NY")];
    assert_close(&census.regrets(metrics), &[0.35, 0.0], ROUNDING, "the regrets");
    assert_close(&[census.least_cost, census.least_error], &[0.55, 0.2], ROUNDING, "the optima");
    assert!(!metrics.bound_applies);
}

#[test]
fn equivalence_every_ranker_is_a_classifier_and_convex_costs_give_equal_optima() {
    for (outcomes, convex) in distributions() {
        let (census, ranks) = (Census::of(&outcomes), outcomes[0].costs.len());
        let asked = questions(&Trainer::with_learner(Scripted), &dataset(&outcomes, &[0, 0]));
        let total: f64 = outcomes.iter().map(|outcome| outcome.probability).sum();
        for ranker in assignments(2, ranks) {
            let error = |(outcome, questions): (&Outcome, &Vec<Question>)| {
                weighted_error(questions, &answers(pattern_of_rank(ranker[outcome.point]), ranks - 1))
            };
            let error = outcomes.iter().zip(&asked).map(error).sum::<f64>() / total;
            assert_close(&[error], &[expected_cost(&outcomes, &ranker)], ROUNDING, "a ranker's error");
        }
        assert!(census.least_error <= census.least_cost + ROUNDING);
        if convex {
            let best = census.classifiers.iter().find(|(_, metrics)| metrics.binary_error == Some(census.least_error));
            assert_close(&[census.least_error, best.unwrap().1.cost], &[census.least_cost; 2], ROUNDING, "the optima");
        }
    }
}

#[test]
fn the_margin_curve_is_the_weight_of_the_questions_within_each_margin() {
    let (sample, trainer) = (Sample::logistic(200, 3, &[-2.0, 0.0, 2.0], 1), Trainer::new("orboost").unwrap());
    let (data, trainer) = (sample.dataset(), trainer.cost(Cost::squared()).set("rounds", 20).unwrap().folds(0));
    let ranker = trainer.fit(&data, &Context::default()).unwrap();
    let (curve, margins) = (&ranker.record().margin_curve, support::margins(&ranker, &sample.table()));
    let asked = questions(&trainer, &data).concat();
    assert!(curve.points.len() > 10 && curve.points[10][1] > curve.points[0][1]);
    for &[phi, weight] in &curve.points {
        let within =
            |(q, margin): &(&Question, &f64)| if q.above { **margin } else { -**margin } / curve.norm.unwrap() <= phi;
        let wanted: f64 = asked.iter().zip(&margins).filter(within).map(|(question, _)| question.weight).sum();
        assert_close(&[weight], &[wanted / 200.0], ROUNDING, "the curve");
    }
}

#[test]
fn the_upper_bound_covers_the_expected_cost_and_closes_in_on_it() {
    const DRAWS: usize = 400;
    // The ranker always predicts the lowest rank. A rare, dear mistake is what defeats a normal approximation.
    let (ranker, mut rng) = (scripted(5, Cost::squared()), rng(1));
    for (shares, skewed) in [([0.3, 0.3, 0.2, 0.1, 0.1], false), ([0.97, 0.02, 0.0, 0.0, 0.01], true)] {
        let expected: f64 = shares.iter().enumerate().map(|(rank, share)| share * (rank * rank) as f64).sum();
        let ranks = rand::distr::weighted::WeightedIndex::new(shares).unwrap();
        let slacks = [30, 120, 480].map(|rows| {
            let (mut covered, mut covered_normally, mut slack) = (0, 0, 0.0);
            for _ in 0..DRAWS {
                let sample =
                    Sample { x: vec![vec![0.0]; rows], y: (0..rows).map(|_| rng.sample(&ranks)).collect(), ranks: 5 };
                let metrics = ranker.evaluate(&sample.dataset(), &Context::default()).unwrap();
                covered += usize::from(metrics.cost_upper_95.unwrap() >= expected);
                covered_normally +=
                    usize::from(metrics.cost + 1.645 * metrics.cost_standard_error.unwrap() >= expected);
                slack += (metrics.cost_upper_95.unwrap() - expected) / DRAWS as f64;
            }
            assert!(covered >= DRAWS * 95 / 100, "{rows} rows: {covered} of {DRAWS}");
            assert!(!skewed || rows > 120 || covered_normally < DRAWS * 90 / 100, "{rows} rows: {covered_normally}");
            slack
        });
        assert!(slacks[1] < 0.55 * slacks[0] && slacks[2] < 0.55 * slacks[1], "{slacks:?}");
    }
}
