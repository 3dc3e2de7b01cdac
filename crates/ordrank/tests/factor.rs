//! The factor learner and recommendation, against a known truth.

mod support;

use std::io::Write;

use ordrank::{Column, Context, Cost, Dataset, Ranker, Scale, Shortlist, Table, Trainer, Updater};
use rand::RngExt;
use support::{assert_close, assert_mentions, listening, margins, rng};

const USERS: usize = 120;
const ITEMS: usize = 150;

/// Ratings from 0 to 4 by users who differ in taste and in how they use the scale.
struct World {
    tastes: Vec<[f64; 2]>,
    traits: Vec<[f64; 2]>,
}

#[derive(Clone, Copy)]
struct Rating {
    user: usize,
    item: usize,
    rank: usize,
}

impl World {
    fn new() -> Self {
        let mut rng = rng(1);
        let mut vectors = |count| (0..count).map(|_| [(); 2].map(|()| rng.random_range(-2.0..2.0))).collect();
        Self { tastes: vectors(USERS), traits: vectors(ITEMS) }
    }

    fn score(&self, user: usize, item: usize) -> f64 {
        self.tastes[user][0] * self.traits[item][0] + self.tastes[user][1] * self.traits[item][1]
    }

    /// Every other user keeps to the ends of the scale.
    fn thresholds(user: usize) -> [f64; 4] {
        if user.is_multiple_of(2) { [-4.5, -1.5, 1.5, 4.5] } else { [-0.6, -0.2, 0.2, 0.6] }
    }

    fn ratings(&self, rows: usize, items: std::ops::Range<usize>, seed: u64) -> Vec<Rating> {
        let mut rng = rng(seed);
        let rating = |_| {
            let (user, item, chance) =
                (rng.random_range(0..USERS), rng.random_range(items.clone()), rng.random::<f64>());
            let latent = self.score(user, item) + (chance / (1.0 - chance)).ln();
            Rating { user, item, rank: Self::thresholds(user).iter().filter(|&&theta| latent > theta).count() }
        };
        (0..rows).map(rating).collect()
    }

    /// The absolute cost of the best possible ranker.
    fn least_cost(&self, ratings: &[Rating]) -> f64 {
        let best =
            |r: &Rating| Self::thresholds(r.user).iter().filter(|&&theta| self.score(r.user, r.item) > theta).count();
        ratings.iter().map(|r| best(r).abs_diff(r.rank) as f64).sum::<f64>() / ratings.len() as f64
    }

    /// One trait as a number, and the other as a category.
    fn descriptions(&self, ratings: &[Rating]) -> Vec<Column> {
        vec![
            Column::numbers("pace", ratings.iter().map(|r| 1000.0 + 50.0 * self.traits[r.item][0]).collect::<Vec<_>>()),
            Column::categories(
                "genre",
                ratings.iter().map(|r| format!("g{}", (self.traits[r.item][1] + 2.0) as usize)),
            ),
        ]
    }
}

fn table(ratings: &[Rating], others: Vec<Column>) -> Table<'static> {
    let users = Column::categories("who", ratings.iter().map(|r| format!("u{}", r.user)));
    let items = Column::categories("what", ratings.iter().map(|r| r.item.to_string()));
    Table::new([users].into_iter().chain(others).chain([items])).unwrap()
}

fn dataset(ratings: &[Rating], others: Vec<Column>) -> Dataset<'static> {
    let target = Column::numbers("stars", ratings.iter().map(|r| r.rank as f64).collect::<Vec<_>>());
    Dataset::new(table(ratings, others), target, Some(Scale::new(0..5).unwrap())).unwrap()
}

fn trainer(settings: &[(&str, &str)]) -> Trainer {
    let base = [("user", "who"), ("item", "what"), ("factors", "8")];
    base.iter()
        .chain(settings)
        .fold(Trainer::new("factor").unwrap(), |trainer, (name, value)| trainer.set(name, value).unwrap())
}

fn plain_fit(data: &Dataset<'_>, settings: &[(&str, &str)]) -> Ranker {
    trainer(settings).folds(0).fit(data, &Context::default()).unwrap()
}

fn cost(ranker: &Ranker, data: &Dataset<'_>) -> f64 {
    ranker.evaluate(data, &Context::default()).unwrap().cost
}

fn all_items(user: usize) -> Vec<Rating> {
    (0..ITEMS).map(|item| Rating { user, item, rank: 0 }).collect()
}

#[test]
fn it_nears_the_best_ranker_and_needs_both_factors_and_own_thresholds() {
    let world = World::new();
    let (train, test) = (dataset(&world.ratings(24_000, 0..ITEMS, 2), vec![]), world.ratings(8000, 0..ITEMS, 3));
    let (least, test) = (world.least_cost(&test), dataset(&test, vec![]));
    let tuned = trainer(&[]).fit(&train, &Context::default()).unwrap();
    let paid = cost(&tuned, &test);
    assert!(paid < 1.12 * least, "{paid} against {least}");
    assert!((tuned.held_out().unwrap().cost - paid).abs() < 0.06, "{:?}", tuned.held_out());
    for without in [("factors", "0"), ("threshold_l2", "inf")] {
        let poorer = cost(&plain_fit(&train, &[without]), &test);
        assert!(poorer - least > 2.0 * (paid - least), "{without:?}: {poorer} against {paid} and {least}");
    }
}

#[test]
fn held_out_rows_undo_the_shrinking_of_a_strong_penalty() {
    let (world, cx) = (World::new(), Context::default());
    let described = |ratings: &[Rating]| dataset(ratings, world.descriptions(ratings));
    let (train, test) = (described(&world.ratings(8000, 0..ITEMS, 13)), described(&world.ratings(8000, 0..ITEMS, 14)));
    let settings = [("l2", "0.3"), ("epochs", "30"), ("threshold_l2", "inf")];
    let stretched = trainer(&settings).fit(&train, &cx).unwrap();
    let (paid, plain) = (cost(&stretched, &test), cost(&plain_fit(&train, &settings), &test));
    let of_medians = stretched.evaluate_under(&test, &Cost::absolute(), &cx).unwrap().cost;
    assert!(paid < 0.98 * plain && paid < 1.02 * of_medians, "{paid} against {plain} and {of_medians}");
}

#[test]
fn other_columns_give_a_new_item_a_personal_prediction() {
    let world = World::new();
    let (old, new) = (world.ratings(10_000, 0..110, 4), world.ratings(4000, 110..ITEMS, 5));
    let described = plain_fit(&dataset(&old, world.descriptions(&old)), &[]);
    let (paid, least) = (cost(&described, &dataset(&new, world.descriptions(&new))), world.least_cost(&new));
    let blind = cost(&plain_fit(&dataset(&old, vec![]), &[]), &dataset(&new, vec![]));
    assert!(paid < 1.2 * least && blind > 1.5 * least, "{paid} and {blind} against {least}");
}

#[test]
fn a_grid_of_many_blocks_gives_one_model_on_any_number_of_threads() {
    let world = World::new();
    let ratings = world.ratings(70_000, 0..ITEMS, 6);
    for others in [vec![], world.descriptions(&ratings)] {
        let (data, trainer) = (dataset(&ratings, others), trainer(&[("epochs", "4")]).folds(0));
        let [one, three] = [1, 3].map(|threads| trainer.fit(&data, &Context::default().with_threads(threads)).unwrap());
        assert!(one.to_bytes().unwrap() == three.to_bytes().unwrap());
        assert!(cost(&one, &data) < 1.1 * world.least_cost(&ratings));
    }
}

#[test]
fn every_users_thresholds_are_ordered_under_the_classification_cost() {
    let world = World::new();
    let (train, test) =
        (dataset(&world.ratings(10_000, 0..ITEMS, 7), vec![]), dataset(&world.ratings(4000, 0..ITEMS, 8), vec![]));
    let cx = Context::default();
    let ranker = trainer(&[]).cost(Cost::classification()).folds(0).fit(&train, &cx).unwrap();
    assert!(margins(&ranker, test.table()).chunks(4).all(|row| row.is_sorted_by(|a, b| a >= b)));
    let by_absolute = 1.0 - plain_fit(&train, &[]).evaluate(&test, &cx).unwrap().accuracy;
    assert!(cost(&ranker, &test) < by_absolute + 0.01, "{} against {by_absolute}", cost(&ranker, &test));
}

#[test]
fn counts_are_rows_repeated_and_the_unit_of_weights_scales_only_a_given_penalty() {
    let ratings = World::new().ratings(6000, 0..ITEMS, 9);
    let column = |of: &dyn Fn(usize) -> f64| Column::numbers("w", (0..ratings.len()).map(of).collect::<Vec<_>>());
    let weighted = |of: &dyn Fn(usize) -> f64| dataset(&ratings, vec![]).with_weights(column(of)).unwrap();
    let fitted = |data: Dataset<'_>, settings: &[_]| margins(&plain_fit(&data, settings), &table(&ratings, vec![]));
    let plain = fitted(dataset(&ratings, vec![]), &[]);
    assert_close(&fitted(weighted(&|_| 3.0), &[]), &plain, 1e-4, "the default");
    assert_close(&fitted(weighted(&|_| 3.0), &[("threshold_l2", "6")]), &plain, 1e-4, "a penalty three times as large");

    let counted = fitted(dataset(&ratings, vec![]).with_counts(column(&|_| 3.0)).unwrap(), &[]);
    let repeated: Vec<Rating> = ratings.iter().flat_map(|&rating| [rating; 3]).collect();
    assert_close(&counted, &fitted(dataset(&repeated, vec![]), &[]), 1e-4, "counts");
    assert!(fitted(weighted(&|row| if row == 0 { 1e12 } else { 1.0 }), &[]).iter().all(|margin| margin.abs() < 100.0));
}

#[test]
fn heavy_rows_with_other_columns_do_not_diverge() {
    let world = World::new();
    let ratings = world.ratings(6000, 0..ITEMS, 15);
    let weights =
        Column::numbers("w", ratings.iter().map(|r| if r.rank == 2 { 50.0 } else { 1.0 }).collect::<Vec<_>>());
    let [described, bare] = [world.descriptions(&ratings), vec![]].map(|others| {
        let data = dataset(&ratings, others).with_weights(weights.clone()).unwrap();
        cost(&plain_fit(&data, &[("factors", "64")]), &data)
    });
    assert!(described < 1.1 * bare, "{described} against {bare}");
}

#[test]
fn it_trains_where_nearly_all_ratings_have_one_rank() {
    let mut rng = rng(7);
    let (users, items): (Vec<f64>, Vec<f64>) =
        (0..ITEMS).map(|_| (rng.random_range(-2.0..2.0), rng.random_range(-2.0..2.0))).unzip();
    let liking = |rating: &Rating| users[rating.user] + items[rating.item];
    let mut ratings = World::new().ratings(5000, 0..ITEMS, 2);
    let felt: Vec<f64> = ratings.iter().map(|rating| liking(rating) + rng.random_range(-3.0..3.0)).collect();
    let mut sorted = felt.clone();
    sorted.sort_by(f64::total_cmp);
    for cuts in [[50, 100, 200, 500], [400, 420, 440, 460], [4900, 4950, 4980, 4990], [100, 200, 4800, 4900]] {
        let rank = |felt: f64| cuts.iter().filter(|&&cut| felt >= sorted[cut]).count();
        ratings.iter_mut().zip(&felt).for_each(|(rating, &felt)| rating.rank = rank(felt));
        let data = dataset(&ratings, Vec::new());
        let costs = ["absolute", "squared", "under=1,over=20"].map(|cost| trainer(&[]).cost(cost.parse().unwrap()));
        for trainer in costs.into_iter().chain([trainer(&[]).balanced()]) {
            let cx = Context::default();
            let scores = trainer.folds(0).fit(&data, &cx).unwrap().predict(data.table(), &cx).unwrap().scores();
            let agrees = |a: &usize| (scores[*a] > scores[a + 1]) == (liking(&ratings[*a]) > liking(&ratings[a + 1]));
            assert!((0..4999).filter(agrees).count() > 3000, "{cuts:?}");
        }
    }
}

#[test]
fn unknown_users_and_items_fall_back_on_what_is_known() {
    // User 0 and item 0 each raise a rating, and user 1 and item 1 each lower it.
    let lift = |id: usize| [2, 0].get(id).copied().unwrap_or(1);
    let rating = |at: usize| Rating { user: at % 30, item: at / 30, rank: lift(at % 30) + lift(at / 30) };
    let ranker = plain_fit(&dataset(&(0..900).map(rating).collect::<Vec<_>>(), vec![]), &[]);
    let asked = [(99, 0), (99, 1), (0, 99), (1, 99), (99, 99)].map(|(user, item)| Rating { user, item, rank: 0 });
    let (cx, notes) = listening();
    assert_eq!(ranker.predict(&table(&asked, vec![]), &cx).unwrap().ranks(), [3, 1, 3, 1, 2]);
    assert_mentions(notes(), &["\"who\"", "u99", "\"what\""]);
}

#[test]
fn a_few_users_and_items_that_fill_every_batch_are_learned_at_a_high_rate_too() {
    let (world, mut rng) = (World::new(), rng(13));
    let ranks = [[0, 4, 2], [4, 1, 3]];
    let rating = |_| {
        let (user, item) = (rng.random_range(0..2), rng.random_range(0..3));
        Rating { user, item, rank: if rng.random_bool(0.2) { rng.random_range(0..5) } else { ranks[user][item] } }
    };
    let ratings: Vec<Rating> = (0..1003).map(rating).collect();
    let medians: Vec<usize> = ratings.iter().map(|r| ranks[r.user][r.item]).collect();
    for others in [vec![], world.descriptions(&ratings)] {
        let data = dataset(&ratings, others);
        for rate in ["0.1", "0.3"] {
            let ranker = plain_fit(&data, &[("learning_rate", rate), ("l2", "0.01")]);
            assert_eq!(ranker.predict(data.table(), &Context::default()).unwrap().ranks(), medians, "rate {rate}");
        }
    }
}

#[test]
fn columns_that_are_mostly_zero_describe_a_new_item_too() {
    let world = World::new();
    let flags = |ratings: &[Rating]| {
        let flag = |at: usize| {
            let has = |r: &Rating| f64::from((world.traits[r.item][at / 4] + 2.0) as usize == at % 4);
            Column::numbers(format!("flag {at}"), ratings.iter().map(has).collect::<Vec<_>>())
        };
        (0..8).map(flag).collect()
    };
    let (old, new) = (world.ratings(10_000, 0..110, 4), world.ratings(4000, 110..ITEMS, 5));
    let paid = cost(&plain_fit(&dataset(&old, flags(&old)), &[]), &dataset(&new, flags(&new)));
    assert!(paid < 1.2 * world.least_cost(&new), "{paid} against {}", world.least_cost(&new));
}

#[test]
fn recommending_by_rating_is_predicting_every_item_and_sorting() {
    let (world, cx) = (World::new(), Context::default());
    let ratings = world.ratings(10_000, 0..ITEMS, 10);
    for described in [false, true] {
        let others = |ratings: &[Rating]| if described { world.descriptions(ratings) } else { vec![] };
        let ranker = plain_fit(&dataset(&ratings, others(&ratings)), &[]);
        let ranker = Ranker::from_bytes(&ranker.to_bytes().unwrap()).unwrap();
        for user in [7, 999] {
            let all = ranker.predict(&table(&all_items(user), others(&all_items(user))), &cx).unwrap();
            let (scores, mut order) = (all.scores(), (0..ITEMS).collect::<Vec<_>>());
            order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            let respelt = format!("{}.0", order[0]);
            let (cx, notes) = listening();
            let exclude = [&respelt, "no such"];
            let list = Shortlist::top(5).exclude(&exclude).by_rating(true);
            let (items, predictions) = ranker.recommend_with(Some(&format!("U{user}")), &list, &cx).unwrap();
            assert_eq!(items, order[1..6].iter().map(usize::to_string).collect::<Vec<_>>());
            let wanted: Vec<f64> =
                order[1..6].iter().flat_map(|item| all.margins()[4 * item..][..4].to_vec()).collect();
            assert_close(predictions.margins(), &wanted, 1e-5, "margins");
            assert_eq!(notes().contains("new user"), user == 999);
            assert!(!notes().contains("exclude"));
            ranker.recommend("u7", 5, &["m40"], &cx).unwrap();
            assert_mentions(notes(), &["items to exclude", "what"]);
            assert!(user == 999 || items.iter().all(|item| world.score(user, item.parse().unwrap()) > 0.0));
        }
        assert_eq!(ranker.recommend("u7", usize::MAX, &[], &cx).unwrap().0.len(), ITEMS);
        assert!(ranker.recommend("u7", 0, &[], &cx).unwrap().0.is_empty());
    }
}

#[test]
fn a_column_of_the_row_takes_the_users_usual_value_in_recommending() {
    let (world, cx) = (World::new(), Context::default());
    let ratings = world.ratings(8000, 0..ITEMS, 11);
    let ratings: Vec<Rating> = ratings.into_iter().map(|r| Rating { rank: r.rank / 2 + r.user % 3, ..r }).collect();
    let age = |ratings: &[Rating]| {
        vec![Column::numbers("age", ratings.iter().map(|r| (r.user % 3) as f64).collect::<Vec<_>>())]
    };
    let ranker = plain_fit(&dataset(&ratings, age(&ratings)), &[]);
    let (items, recommended) = ranker.recommend("u5", 1, &[], &cx).unwrap();
    let row = [Rating { user: 5, item: items[0].parse().unwrap(), rank: 0 }];
    assert_close(recommended.margins(), &margins(&ranker, &table(&row, age(&row))), 1e-5, "margins");
}

#[test]
fn a_new_users_parameters_minimise_the_penalised_loss() {
    let (world, cx) = (World::new(), Context::default());
    let (old, settings) = (world.ratings(4000, 0..ITEMS, 16), [("factors", "0"), ("threshold_l2", "inf")]);
    let mut ranker = plain_fit(&dataset(&old, vec![]), &settings);
    let new: Vec<Rating> = (0..12).map(|item| Rating { user: 999, item, rank: 2 + item % 3 }).collect();
    let before = margins(&ranker, &table(&new, vec![]));
    let data = dataset(&new, vec![]);
    let mut updater = Updater::new(&mut ranker).unwrap();
    updater.learn(&data, &cx).unwrap();
    assert_eq!(updater.finish(&cx).new_levels, [("who".to_owned(), 1)]);

    // Only the bias is free. The loss is in units that give a typical row a Hessian of one, and the penalty is 4 b² / 2.
    let above = |k: usize| old.iter().filter(|r| r.rank > k).count() as f64 / old.len() as f64;
    let hessian: f64 = (0..4).map(|k| above(k) * (1.0 - above(k))).sum();
    let loss = |bias: f64| {
        let sign = |at: usize| if new[at / 4].rank > at % 4 { -1.0 } else { 1.0 };
        let losses = before.iter().enumerate().map(|(at, margin)| (sign(at) * (margin + bias)).exp().ln_1p());
        losses.sum::<f64>() / hessian + 2.0 * bias * bias
    };
    let best = (0..3000).map(|step| f64::from(step) / 1000.0).min_by(|a, b| loss(*a).total_cmp(&loss(*b))).unwrap();
    let wanted: Vec<f64> = before.iter().map(|margin| margin + best).collect();
    assert_close(&margins(&ranker, data.table()), &wanted, 5e-3, "margins");
}

#[test]
fn a_cancelled_update_leaves_the_model_as_it_was() {
    let (world, cancelled) = (World::new(), Context::default());
    let (old, new) =
        (dataset(&world.ratings(500, 0..50, 17), vec![]), dataset(&world.ratings(900, 0..ITEMS, 18), vec![]));
    cancelled.cancel();
    for trainer in [trainer(&[]).folds(0), Trainer::new("prank").unwrap()] {
        let [mut ranker, mut undisturbed] = [(); 2].map(|()| trainer.start(&old, &Context::default()).unwrap());
        assert!(Updater::new(&mut ranker).unwrap().learn(&new, &cancelled).is_err());
        assert!(ranker.to_bytes().unwrap() == undisturbed.to_bytes().unwrap());
        for each in [&mut ranker, &mut undisturbed] {
            Updater::new(each).unwrap().learn(&new, &Context::default()).unwrap();
        }
        assert!(ranker.to_bytes().unwrap() == undisturbed.to_bytes().unwrap());
    }
}

#[test]
fn mistakes_are_explained() {
    let (world, cx) = (World::new(), Context::default());
    let ratings = world.ratings(100, 0..ITEMS, 12);
    let data = dataset(&ratings, world.descriptions(&ratings));
    let refusal = |trainer: Trainer| trainer.fit(&data, &cx).unwrap_err();
    assert_mentions(refusal(Trainer::new("factor").unwrap()), &["columns of the user and the item", "who"]);
    assert_mentions(refusal(trainer(&[("item", "wat")])), &["wat", "what"]);
    assert_mentions(refusal(trainer(&[("item", "who")])), &["same column"]);
    assert_mentions(refusal(trainer(&[("item", "pace")])), &["pace", "categories"]);
    let other = Trainer::new("prank").unwrap().folds(0).fit(&data, &cx).unwrap();
    assert_mentions(other.recommend("u1", 3, &[], &cx).unwrap_err(), &["factor", "prank"]);
}

/// Needs MovieLens (ml-latest-small), which may not be passed on; `ORDRANK_MOVIELENS` names its ratings.csv.
#[test]
fn movielens_is_predicted_as_well_as_promised() {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/real/movielens/ratings.csv");
    let Ok(text) = std::fs::read_to_string(std::env::var("ORDRANK_MOVIELENS").unwrap_or(beside.to_owned())) else {
        // Unlike `eprintln!`, this is not captured.
        return std::io::stderr().write_all(b"skipped: the MovieLens ratings are not here\n").unwrap();
    };
    let part = |test: bool| {
        let lines = text.lines().skip(1).enumerate().filter(|(row, _)| (row % 5 == 4) == test);
        let rows: Vec<Vec<&str>> = lines.map(|(_, line)| line.split(',').collect()).collect();
        let column = |name, j: usize| Column::categories(name, rows.iter().map(|row| row[j]));
        let stars: Vec<f64> = rows.iter().map(|row| row[2].parse().unwrap()).collect();
        (Table::new([column("who", 0), column("what", 1)]).unwrap(), stars)
    };
    let ((train, stars), (test, truths), cx) = (part(false), part(true), Context::default());
    let trainer = Trainer::new("factor").unwrap().set("user", "who").unwrap().set("item", "what").unwrap();
    let ranker = trainer.fit(&Dataset::new(train, Column::numbers("stars", stars), None).unwrap(), &cx).unwrap();
    let predictions = ranker.predict(&test, &cx).unwrap();
    let mean = |values: Vec<f64>, power| {
        values.iter().zip(&truths).map(|(value, truth)| (value - truth).abs().powi(power)).sum::<f64>()
            / truths.len() as f64
    };
    let mae = mean(predictions.labels().iter().map(|label| label.parse().unwrap()).collect(), 1);
    let rmse = mean(predictions.expected().unwrap(), 2).sqrt();
    assert!(mae <= 0.610 && rmse <= 0.830, "MAE {mae}, RMSE {rmse}");
}
