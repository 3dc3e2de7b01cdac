//! What `auto` chooses, and whether it is honest about it.

mod support;

use ordrank::{Context, Ranker, Trainer};
use rand::seq::SliceRandom;
use support::{Sample, assert_mentions, listening};

fn fit(learner: &str, sample: &Sample) -> Ranker {
    Trainer::new(learner).unwrap().fit(&sample.dataset(), &Context::default()).unwrap()
}

fn test_cost(ranker: &Ranker, test: &Sample) -> f64 {
    ranker.evaluate(&test.dataset(), &Context::default()).unwrap().cost
}

#[test]
fn it_drops_a_member_that_cannot_see_the_pattern() {
    let [train, test] = [1, 2].map(|seed| {
        let sample = Sample::logistic(1200, 3, &[0.0, 1.0], seed);
        let rank = |x: &Vec<f64>| usize::from(x[0] * x[1] > -0.5) + usize::from(x[0] * x[1] > 0.5);
        Sample { y: sample.x.iter().map(rank).collect(), ..sample }
    });
    let trainer = Trainer::new("auto").unwrap().set("members", "logistic").unwrap().set("members", "svor").unwrap();
    let ranker = trainer.fit(&train.dataset(), &Context::default()).unwrap();
    assert!(test_cost(&ranker, &test) < 0.2 * test_cost(&fit("logistic", &train), &test));
    assert_eq!(ranker.record().params["members"], serde_json::json!(["svor"]));
    assert_mentions(serde_json::to_string(&ranker.describe()).unwrap(), &["logistic", "added nothing"]);
}

#[test]
fn it_looks_for_a_rule_only_where_the_labels_are_clean() {
    let members = |sample: &Sample| fit("auto", sample).record().params["members"].to_string();
    let noisy = Sample::logistic(500, 4, &[-1.0, 1.0], 1);
    assert_mentions(serde_json::to_string(&fit("auto", &noisy).describe()).unwrap(), &["rule-boost", "noisy labels"]);

    let x: Vec<Vec<f64>> = noisy.x.iter().map(|row| row.iter().map(|value| value.round()).collect()).collect();
    let points = |row: &Vec<f64>| row.iter().filter(|value| value.abs() == 1.0).count().clamp(1, 3) - 1;
    assert_mentions(members(&Sample { y: x.iter().map(points).collect(), x, ..noisy }), &["rule-boost"]);
}

#[test]
fn it_points_ratings_to_their_own_learner() {
    let sample = Sample::logistic(40, 2, &[0.0], 1);
    for (names, are_ratings) in [(["userId", "movie_id"], true), (["users", "price"], false)] {
        let (cx, notes) = listening();
        let trainer = Trainer::new("auto").unwrap().set("members", "logistic").unwrap();
        trainer.fit(&sample.label(sample.table().with_names(names).unwrap()), &cx).unwrap();
        assert_eq!(notes().contains("factor with `user` = userId `item` = movie_id"), are_ratings, "{}", notes());
    }
}

/// On shuffled labels, half of each, every classifier errs half the time, so any lower estimate is flattery.
#[test]
fn its_estimate_is_not_flattered_on_pure_noise() {
    const REPEATS: u64 = 24;
    let estimate = |seed: u64| {
        let (sample, mut rng) = (Sample::logistic(100, 4, &[0.0], seed), support::rng(1000 + seed));
        let mut noise = Sample { y: (0..100).map(|row| row % 2).collect(), ..sample };
        noise.y.shuffle(&mut rng);
        fit("auto", &noise).held_out().unwrap().cost
    };
    let mean = (0..REPEATS).map(estimate).sum::<f64>() / REPEATS as f64;
    // The standard error of the mean is 0.01.
    assert!(mean > 0.47, "{mean}");
}

#[test]
fn it_needs_folds_and_known_members() {
    let (data, cx) = (Sample::logistic(50, 2, &[0.0], 1).dataset(), Context::default());
    assert_mentions(
        Trainer::new("auto").unwrap().folds(0).fit(&data, &cx).unwrap_err(),
        &["auto", "held-out", "`folds`"],
    );
    assert_mentions(
        Trainer::new("auto").unwrap().set("members", "forest").unwrap().fit(&data, &cx).unwrap_err(),
        &["forest", "joint-boost"],
    );
}
