//! The laws that every learner in the registry obeys. Set `ORDRANK_LEARNER` to check just one.

mod support;

use ordrank::{Column, Context, Cost, Dataset, Domain, ErrorKind, Ranker, Scale, Table, Trainer};
use support::{Sample, assert_close, margins};

const THRESHOLDS: [f64; 3] = [-2.5, 0.0, 2.5];

/// One learner under test.
struct Subject {
    name: &'static str,
    trainer: Trainer,
}

impl Subject {
    fn all() -> impl Iterator<Item = Self> {
        support::learners_under_test().map(|about| {
            let identifiers =
                about.parameters.iter().filter(|parameter| matches!(parameter.domain, Domain::Identifiers));
            let trainer =
                identifiers.fold(Trainer::new(about.name).unwrap(), |trainer, p| trainer.set(p.name, p.name).unwrap());
            Self { name: about.name, trainer }
        })
    }

    /// The learners that have a plain fit, set to run it with given penalties, no sampling and a tight tolerance.
    fn exact() -> impl Iterator<Item = Self> {
        Self::all().filter(|subject| subject.name != "auto").map(|Self { name, trainer }| {
            let settings = [("row_sample", "1"), ("tol", "1e-6"), ("batch_size", "100000")];
            let set = |trainer: Trainer, (name, value)| trainer.clone().set(name, value).unwrap_or(trainer);
            let penalties = trainer.about().parameters.iter().filter(|parameter| parameter.weight_power != 0);
            let penalties = penalties.map(|parameter| (parameter.name, parameter.default));
            Self { name, trainer: settings.into_iter().chain(penalties).fold(trainer, set).folds(0) }
        })
    }

    /// The sample's columns, and any identifier columns that the learner needs, made from the last two.
    fn table(&self, sample: &Sample) -> Table<'static> {
        let values = |j: usize| sample.x.iter().map(move |row| row[j]);
        let width = sample.x[0].len();
        let numbers = (0..width).map(|j| Column::numbers(format!("x{j}"), values(j).collect::<Vec<_>>()));
        let identifier = |(j, name): (usize, &str)| {
            Column::categories(name, values(width - 1 - j).map(|x| format!("{:.0}", 2.0 * x)))
        };
        Table::new(numbers.chain(self.trainer.identifier_columns().into_iter().enumerate().map(identifier))).unwrap()
    }

    fn data(&self, sample: &Sample) -> Dataset<'static> {
        sample.label(self.table(sample))
    }

    fn fit(&self, data: &Dataset<'_>) -> Ranker {
        self.trainer.fit(data, &Context::default()).unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    fn with(&self, change: impl FnOnce(Trainer) -> Trainer) -> Self {
        Self { name: self.name, trainer: change(self.trainer.clone()) }
    }

    fn margins(&self, data: &Dataset<'_>) -> Vec<f64> {
        margins(&self.fit(data), &self.table(&test_rows()))
    }
}

fn training_rows() -> Sample {
    Sample::logistic(200, 4, &THRESHOLDS, 1)
}

fn test_rows() -> Sample {
    Sample::logistic(600, 4, &THRESHOLDS, 2)
}

fn weights(of_row: impl Fn(usize) -> f64, rows: usize) -> Column {
    Column::numbers("w", (0..rows).map(of_row).collect::<Vec<_>>())
}

#[test]
fn it_learns_under_every_cost_and_the_binary_error_bounds_the_cost() {
    let uneven = vec![vec![0., 1., 9., 10.], vec![1., 0., 2., 10.], vec![4., 4., 0., 1.], vec![7., 6., 3., 0.]];
    let costs = [
        Cost::absolute(),
        Cost::squared(),
        Cost::classification(),
        Cost::lopsided(5.0, 1.0).unwrap(),
        Cost::matrix(uneven),
    ];
    for subject in Subject::all() {
        for cost in &costs {
            let ranker = subject.with(|trainer| trainer.cost(cost.clone())).fit(&subject.data(&training_rows()));
            let metrics = ranker.evaluate(&subject.data(&test_rows()), &Context::default()).unwrap();
            let what = format!("{} under {cost}: {metrics:?}", subject.name);
            assert!(metrics.cost < 0.85 * metrics.baseline_cost, "{what}");
            assert!(metrics.log_loss.unwrap() < 4_f64.ln(), "{what}");
            // `cumulative` decides by its probabilities, which is counting only under the absolute cost.
            let counts = subject.name != "cumulative" || *cost == Cost::absolute();
            let is_convex = *cost == Cost::absolute() || *cost == Cost::squared();
            if counts && (metrics.inconsistent_rows == Some(0) || is_convex) {
                assert!(metrics.bound_applies && metrics.cost <= metrics.binary_error.unwrap() + 1e-12, "{what}");
            }
        }
    }
}

#[test]
fn two_ranks_are_plain_weighted_classification() {
    let sample = Sample::logistic(150, 4, &[0.5], 3);
    // The cost has no part in the likelihood of `cumulative`.
    for subject in Subject::exact().filter(|subject| subject.name != "cumulative") {
        // Row weights also reach the scaling of the columns, which costs do not. So it is turned off, or made moot.
        let unscaled = if subject.name == "logistic" { ("l2", "0") } else { ("standardize", "false") };
        let subject = subject.with(|trainer| trainer.clone().set(unscaled.0, unscaled.1).unwrap_or(trainer));
        let by_cost =
            subject.with(|trainer| trainer.cost(Cost::lopsided(3.0, 1.0).unwrap())).fit(&subject.data(&sample));
        let by_weight = subject.data(&sample).with_weights(weights(|row| [1.0, 3.0][sample.y[row]], 150)).unwrap();
        let table = subject.table(&test_rows());
        let [a, b] = [by_cost, subject.fit(&by_weight)]
            .map(|ranker| ranker.predict(&table, &Context::default()).unwrap().ranks());
        // These three always scale, under a penalty or along a path of descent, so their models differ a little.
        let allowed = if ["linear-svm", "mlp", "factor"].contains(&subject.name) { 18 } else { 0 };
        let differing = a.iter().zip(&b).filter(|(a, b)| a != b).count();
        assert!(differing <= allowed, "{}: {differing} of 600 differ", subject.name);
    }
}

#[test]
fn weight_zero_is_a_row_removed() {
    let sample = training_rows();
    for subject in Subject::exact() {
        let weighted = subject.data(&sample).with_weights(weights(|row| f64::from(row % 4 != 0), 200)).unwrap();
        let removed = subject.data(&sample.pick((0..200).filter(|row| row % 4 != 0)));
        assert_close(&subject.margins(&weighted), &subject.margins(&removed), 1e-9, subject.name);
    }
}

#[test]
fn weight_two_is_a_row_repeated() {
    let sample = training_rows();
    let times = |row: usize| 1 + usize::from(row.is_multiple_of(3));
    // An online learner depends on the order in which it meets the rows, which is a kind of sampling.
    for subject in Subject::exact().filter(|subject| !["prank", "factor"].contains(&subject.name)) {
        let weighted = subject.data(&sample).with_weights(weights(|row| times(row) as f64, 200)).unwrap();
        let repeated = subject.data(&sample.pick((0..200).flat_map(|row| std::iter::repeat_n(row, times(row)))));
        assert_close(&subject.margins(&weighted), &subject.margins(&repeated), 2e-3, subject.name);
    }
}

#[test]
fn thresholds_stay_ordered_and_useful_with_a_rare_middle_rank() {
    let [train, test] = [4, 5].map(|seed| Sample::logistic(600, 4, &[-0.15, 0.15], seed));
    // `svm` is the standard algorithm, whose thresholds may cross.
    for subject in Subject::exact().filter(|subject| subject.name != "svm") {
        let ranker = subject.with(|trainer| trainer.cost(Cost::classification())).fit(&subject.data(&train));
        if let Some(thresholds) = ranker.thresholds() {
            assert!(thresholds.is_sorted(), "{}: {thresholds:?}", subject.name);
            let error = ranker.evaluate(&subject.data(&test), &Context::default()).unwrap().cost;
            assert!(error < 0.3, "{}: error {error}", subject.name);
        }
    }
}

#[test]
fn saving_changes_no_bit_and_threads_change_nothing() {
    let sample = Sample::logistic(700, 4, &THRESHOLDS, 6);
    for subject in Subject::all() {
        let (data, table) = (subject.data(&sample), subject.table(&test_rows()));
        let [one, three] =
            [1, 3].map(|threads| subject.trainer.fit(&data, &Context::default().with_threads(threads)).unwrap());
        let bytes = one.to_bytes().unwrap();
        assert!(bytes == three.to_bytes().unwrap(), "{}: threads change the model", subject.name);
        let loaded = Ranker::from_bytes(&bytes).unwrap();
        let answers = |ranker: &Ranker| {
            (margins(ranker, &table), ranker.predict(&table, &Context::default()).unwrap().probabilities().unwrap())
        };
        assert!(answers(&one) == answers(&loaded), "{}: loading changes predictions", subject.name);
        assert!(bytes == loaded.to_bytes().unwrap(), "{}: loading loses something", subject.name);
        assert!(!loaded.describe().is_empty(), "{}", subject.name);
        let alone = margins(&one, &subject.table(&test_rows().pick([555])));
        assert_eq!(alone, margins(&one, &table)[555 * 3..][..3], "{}: a row depends on its neighbours", subject.name);
    }
}

#[test]
fn dense_and_sparse_agree() {
    let [train, test] = [training_rows(), test_rows()].map(|mut sample| {
        sample.x.iter_mut().flatten().filter(|value| value.abs() < 1.0).for_each(|value| *value = 0.0);
        sample
    });
    for subject in Subject::exact().filter(|subject| subject.trainer.identifier_columns().is_empty()) {
        let (dense, sparse) = (subject.fit(&train.dataset()), subject.fit(&train.label(train.sparse_table())));
        let wanted = margins(&dense, &test.table());
        assert_close(&margins(&dense, &test.sparse_table()), &wanted, 1e-5, subject.name);
        assert_close(&margins(&sparse, &test.table()), &wanted, 2e-3, subject.name);
    }
}

#[test]
fn it_takes_categories_gaps_empty_ranks_and_extreme_values() {
    let table = |sample: &Sample, subject: &Subject, unit: f64| {
        let column = |j: usize| sample.x.iter().map(move |row| row[j]);
        let mut columns = vec![
            Column::categories(
                "band",
                column(0).map(|x| if x.abs() < 0.1 { String::new() } else { format!("b{:.0}", x + 5.0) }),
            ),
            Column::numbers("gaps", column(1).map(|x| if x > 1.5 { f64::NAN } else { x * unit }).collect::<Vec<_>>()),
            Column::numbers("constant", vec![7.0; sample.y.len()]),
            Column::numbers("empty", vec![f64::NAN; sample.y.len()]),
        ];
        let identifiers = subject.trainer.identifier_columns();
        columns.extend(identifiers.iter().map(|name| Column::categories(*name, column(2).map(|x| format!("{x:.0}")))));
        Table::new(columns).unwrap()
    };
    let (train, test, cx) = (training_rows(), test_rows(), Context::default());
    for subject in Subject::all() {
        let scale = Scale::new(["-1", "0", "1", "1.5", "2", "3", "4"]).unwrap();
        let ranker = subject.fit(&Dataset::new(table(&train, &subject, 1e200), train.target(), Some(scale)).unwrap());
        let ranker = Ranker::from_bytes(&ranker.to_bytes().unwrap()).unwrap();
        let metrics =
            ranker.evaluate(&ranker.dataset(table(&test, &subject, 1e200), test.target()).unwrap(), &cx).unwrap();
        assert!(
            metrics.cost < 0.8 * metrics.baseline_cost && metrics.log_loss.unwrap() < 1.5,
            "{}: {metrics:?}",
            subject.name
        );
        for row in ranker.predict(&table(&test, &subject, 1e300), &cx).unwrap().probabilities().unwrap().chunks(7) {
            assert!(
                row.iter().all(|p| (0.0..=1.0).contains(p)) && (row.iter().sum::<f64>() - 1.0).abs() < 1e-12,
                "{}",
                subject.name
            );
        }
    }
}

#[test]
fn it_takes_a_handful_of_rows() {
    for subject in Subject::all() {
        for y in [vec![0, 1], vec![0, 0, 0, 2], vec![0, 0, 1, 2, 2, 3]] {
            let sample = Sample { ranks: 4, ..training_rows().pick(0..y.len()) };
            let ranker = subject.fit(&subject.data(&Sample { y, ..sample }));
            assert!(ranker.held_out().unwrap().log_loss.unwrap().is_finite(), "{}", subject.name);
            assert_eq!(margins(&ranker, &subject.table(&test_rows())).len(), 600 * 3);
        }
    }
}

#[test]
fn cancellation_during_the_folds_ends_training() {
    // How often each learner asks is counted in the engine's own tests.
    for subject in Subject::all() {
        let cancelled = Context::default();
        let handle = cancelled.clone();
        let cx = cancelled.on_progress(move |_, _, _| handle.cancel());
        let error = subject.trainer.fit(&subject.data(&training_rows()), &cx).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled, "{}", subject.name);
    }
}
