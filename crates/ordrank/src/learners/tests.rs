//! The law that needs to see inside: no learner goes on for long without asking whether it has been cancelled.

use rand::RngExt;

use super::ALGORITHMS;
use crate::params::{Domain, Params};
use crate::{Column, Context, Dataset, ErrorKind, Table, Trainer};

#[test]
fn every_learner_asks_often_and_stops_at_the_first_refusal() {
    const ROWS: usize = 2000;
    let mut rng = Context::default().rng(0);
    let x: Vec<[f64; 4]> = (0..ROWS).map(|_| std::array::from_fn(|_| rng.random_range(-1.0..1.0))).collect();
    let numbers = (0..3).map(|j| Column::numbers(format!("x{j}"), x.iter().map(|x| x[j]).collect::<Vec<_>>()));
    let names = ["user", "item"].map(|name| Column::identifiers(name, (0..ROWS).map(|row| (row % 23).to_string())));
    let y = Column::numbers("y", x.iter().map(|x| (x[0] + x[1] * x[2] + x[3]).round()).collect::<Vec<_>>());
    let data = Dataset::new(Table::new(numbers.chain(names)).unwrap(), y, None).unwrap();

    // `auto` has no fit of its own, only those of its members.
    for algorithm in ALGORITHMS.iter().filter(|algorithm| algorithm.about().name != "auto") {
        let (name, declared) = (algorithm.about().name, algorithm.about().parameters);
        let identifiers = declared.iter().filter(|parameter| matches!(parameter.domain, Domain::Identifiers));
        let params = identifiers.fold(Params::defaults(declared), |params, p| params.with(p.name, p.name).unwrap());
        let fit = |allowed: u64| {
            let cx = Context::default().with_threads(1).cancelled_after(allowed);
            let trainer = Trainer::new(name).unwrap();
            let fitted =
                cx.run(|| trainer.with_examples(&data, &cx, |examples| algorithm.fit(&examples, &params, &cx)));
            (fitted.err().map(|error| error.kind()), cx.checks())
        };
        let (outcome, checks) = fit(u64::MAX);
        assert!(outcome.is_none() && checks >= 4, "{name} asks only {checks} times");
        for allowed in [0, checks / 2, checks - 1] {
            let (outcome, asked) = fit(allowed);
            assert_eq!(outcome, Some(ErrorKind::Cancelled), "{name} goes on after {allowed} of {checks} checks");
            assert!(asked <= allowed + 3, "{name} asks {asked} times, though refused after {allowed}");
        }
    }
}
